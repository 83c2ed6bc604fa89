"""Every setting of a flag, with the wait that took it."""

import numpy as np

from npuviz.checks.clocks import Programs
from npuviz.isa.base import Flag


class FlagPairs:
    """Columns, sorted by core and flag and then in order of arrival. `wait` is -1 for a set that no wait took."""

    def __init__(self, programs: Programs) -> None:
        record = programs.record
        numbers: dict[Flag, int] = {}
        alone = [
            numbers.setdefault(source.role.waits[0], len(numbers))
            if len(source.role.waits) == 1 and not source.acquires
            else -1
            for source in programs.sources
        ]
        flag = programs.column(alone, np.int64)
        rows = np.flatnonzero(flag >= 0)
        simple = np.stack([record.core[rows], flag[rows], record.setter[rows], rows], axis=1)

        others = [(setting.core, setting.flag, setting.setters, -1) for setting in record.untaken_sets]
        for row in np.flatnonzero((flag < 0) & (record.setter[: record.steps] >= 0)).tolist():
            waits, setters = record.instructions[row].waits, record.setters(row)
            for wanted in dict.fromkeys(waits):
                own = (
                    setters
                    if len(waits) == 1
                    else tuple(
                        step
                        for step in setters
                        if any(signal.flag == wanted for signal in record.instructions[step].sets)
                    )
                )
                others.append((int(record.core[row]), wanted, own, row))
        # Where several cores signal together, `setter` is the last of them, and these are all.
        self.joint = {max(setters): setters for _, _, setters, _ in others if len(setters) > 1}
        rest = [(core, numbers.setdefault(f, len(numbers)), max(setters), wait) for core, f, setters, wait in others]

        table = np.concatenate([simple, np.array(rest, np.int64).reshape(-1, 4)])
        self.core, self.flag, self.setter, self.wait = table[np.lexsort(table[:, 2::-1].T)].T
        self.flags = list(numbers)

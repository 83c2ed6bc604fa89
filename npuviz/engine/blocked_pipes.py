"""Which pipes are blocked at a position, and what will release them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from npuviz.engine.routing import Router
from npuviz.isa.base import Flag
from npuviz.record.steps import Record


class Blocked(NamedTuple):
    row: int  # of the wait
    setter: int | None  # the row of the set that it needs last; None if the kernel issues none


def head(record: Record, core: int, pipe: str, position: int) -> int | None:
    """Give the row that a pipe has started and not completed, if any."""
    rows = record.rows_of(core, pipe)
    at = np.searchsorted(rows, position)
    if at == len(rows):
        return None
    row = int(rows[at])
    # After the last step time stands still, but whatever was issued has come to rest.
    started = record.start[row] >= 0 and (record.start[row] <= record.time_at(position) or position == record.steps)
    return row if started else None


def blocked(record: Record, core: int, position: int) -> Iterator[Blocked]:
    for pipe in record.launch.target.kinds[record.launch.cores[core].kind].pipes:
        row = head(record, core, pipe, position)
        if row is None or not record.instructions[row].waits:
            continue
        if row >= record.steps:
            yield Blocked(row, _unfinished_setter(record, row))
        elif record.setter[row] >= position:
            yield Blocked(row, int(record.setter[row]))


def lacking(record: Record, row: int) -> Flag:
    """Give the flag that holds a wait up longest: of several, the one that is set last, or never."""
    waits = record.instructions[row].waits
    if len(waits) == 1:
        return waits[0]
    if row < record.steps:
        sets = record.instructions[record.setter[row]].sets if record.setter[row] >= 0 else ()
        return next((signal.flag for signal in sets if signal.flag in waits), waits[0])
    templates, index = record.rows.templates, record.rows.number
    uses = np.bincount(index[record.steps_of(int(record.core[row]))], minlength=len(templates))

    def spare(flag: Flag) -> int:
        gains = [sum(signal.flag == flag for signal in item.sets) - item.waits.count(flag) for item in templates]
        return int(uses @ gains)

    return min(waits, key=spare)


def _unfinished_setter(record: Record, wait: int) -> int | None:
    """Find a set that was issued for a wait that never ended, and that itself never ran."""
    core, flag = int(record.core[wait]), lacking(record, wait)
    crosses = not flag.target
    router = Router(record.launch.cores) if crosses else None
    rows = (
        range(record.steps, len(record.instructions)) if crosses else record.rows_of(core)[len(record.steps_of(core)) :]
    )
    for row in rows:
        for signal in record.instructions[row].sets:
            if signal.flag == flag and (router is None or core in router.parties(int(record.core[row]), signal)[1]):
                return int(row)
    return None

"""The blocked pipes at a position, and the positions at which waits begin to block."""

from dataclasses import dataclass

import numpy as np

from npuviz.engine.blocked_pipes import blocked, lacking
from npuviz.isa.dtypes import Array
from npuviz.record.finding import Site
from npuviz.record.steps import Record


@dataclass(frozen=True)
class Wait:
    """A pipe that is blocked on a flag."""

    core: int
    pipe: str
    source: str  # the pipe that is to set the flag, or "other cores"
    event: int
    file: str
    line: int
    set_flag: (
        Site | None
    )  # the set that will release it; None if the kernel issues none. Its step is None if it never runs.


def _site(record: Record, row: int) -> Site:
    file, line, _ = record.instructions[row].frame
    return Site(file, line, int(record.core[row]), row if row < record.steps else None)


def waits(record: Record, position: int) -> tuple[Wait, ...]:
    found = []
    for core in range(len(record.launch.cores)):
        for row, setter in blocked(record, core, position):
            instruction = record.instructions[row]
            flag, release = lacking(record, row), None if setter is None else _site(record, setter)
            found.append(Wait(core, instruction.pipe, flag.source, flag.event, *instruction.frame[:2], release))
    return tuple(found)


def blocking_positions(record: Record, core: int) -> Array:
    """Give the positions at which a core's waits begin to block."""
    rows = record.rows_of(core)
    forms, index = record.rows.templates, record.rows.number
    waits = rows[np.array([bool(instruction.waits) for instruction in forms], bool)[index[rows]]]
    waits = waits[record.start[waits] >= 0]
    # A wait blocks from the first of this core's steps that ends once it has started, and follows its pipe's last.
    steps = record.steps_of(core)
    counts = np.searchsorted(record.end[steps], record.start[waits]) + 1
    for pipe in set(record.pipe[waits]):
        on_pipe, rows_of_pipe = record.pipe[waits] == pipe, record.rows_of(core, pipe)
        before = np.r_[-1, rows_of_pipe][np.searchsorted(rows_of_pipe, waits[on_pipe])]
        counts[on_pipe] = np.maximum(counts[on_pipe], np.searchsorted(steps, before, "right"))
    positions = np.r_[steps + 1, record.steps][np.minimum(counts - 1, len(steps))]
    return np.unique(positions[(waits >= record.steps) | (record.setter[waits] >= positions)])

"""The blocked pipes at a position, as records for the user."""

from dataclasses import dataclass

from npuviz.engine.blocked_pipes import blocked, lacking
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

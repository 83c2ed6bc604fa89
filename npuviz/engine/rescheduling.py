"""Schedules a record's instructions again with other costs. No kernel code runs, and no memory is touched."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from npuviz.engine.choice import new_scheduler
from npuviz.engine.compiled.windows import Windows
from npuviz.engine.schedule import Schedule
from npuviz.engine.valueless import Valueless
from npuviz.isa.base import Instruction, Item
from npuviz.isa.relocation import moves_on_chip
from npuviz.isa.rows import Rows
from npuviz.record.steps import Record
from npuviz.record.variables import Variables
from npuviz.targets.costs import Costs

_MIN_COMPILED_STEPS = 4096  # fewer are not worth the wait for a first build

# Is given a template, and gives the fields to change in its instructions.
Change = Callable[[Instruction], dict[str, object]]


class _Recorded:
    def __init__(self, instructions: Sequence[Item]) -> None:
        self._instructions = instructions

    def fetch(self, reply: bytes) -> Sequence[Item]:
        batch, self._instructions = self._instructions, ()
        return batch

    def close(self) -> None:
        pass


def end_with(record: Record, change: Change, costs: Costs | None = None) -> int | None:
    """Give the time at which a finished launch would end, or None if it would not."""
    rows = record.rows
    changes = (change(template) | _settled(template) for template in rows.templates)
    templates = [replace(one, **fields) for one, fields in zip(rows.templates, changes, strict=True)]  # type: ignore[arg-type]
    changed = Rows[Item](templates, rows.number, rows.shift * ~rows.column(moves_on_chip))

    def open_stream(core: int) -> _Recorded:
        own = record.rows_of(core)
        return _Recorded(changed.taken(own[np.argsort(record.issued[own])]))

    launch = record.launch
    launch = replace(launch, target=replace(launch.target, costs=costs)) if costs else launch
    windows = Windows() if record.steps >= _MIN_COMPILED_STEPS else None
    scheduler = new_scheduler(launch, open_stream, Valueless(launch), record.steps, Schedule(), windows)
    scheduler.run()
    again = scheduler.record(Variables(launch.cores))
    return again.time_at(again.steps) if again.steps == record.steps else None


def _settled(form: Instruction) -> dict[str, object]:
    """The program has had its answers already."""
    return {"resolve": None, "replies": False} if form.resolve or form.replies else {}

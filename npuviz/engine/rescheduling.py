"""Schedules a record's instructions again with other costs. No kernel code runs, and no memory is touched."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from npuviz.engine.schedule import Schedule
from npuviz.engine.scheduler import Scheduler
from npuviz.engine.valueless import Valueless
from npuviz.isa.base import Instruction, Item
from npuviz.record.steps import Record
from npuviz.record.variables import Variables
from npuviz.targets.costs import Costs

# Is given a form, and gives the fields to change in its instructions.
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
    forms, _ = record.forms
    changes = {form: change(form) | _settled(form) for form in forms}
    distinct, index = record.distinct
    made = [replace(one, **fields) if (fields := changes[one.form or one]) else one for one in distinct]  # type: ignore[arg-type]

    def open_stream(core: int) -> _Recorded:
        rows = record.rows_of(core)
        return _Recorded([made[number] for number in index[rows[np.argsort(record.issued[rows])]].tolist()])

    launch = record.launch
    launch = replace(launch, target=replace(launch.target, costs=costs)) if costs else launch
    scheduler = Scheduler(launch, open_stream, Valueless(launch), record.steps, Schedule())
    scheduler.run()
    again = scheduler.record(Variables(launch.cores))
    return again.time_at(again.steps) if again.steps == record.steps else None


def _settled(form: Instruction) -> dict[str, object]:
    """The program has had its answers already."""
    return {"resolve": None, "replies": False} if form.resolve or form.replies else {}

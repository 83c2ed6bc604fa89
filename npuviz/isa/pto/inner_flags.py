"""The flags inside instructions that PTO builds partly from scalar code. They order pipes as a kernel's own do."""

from dataclasses import replace
from itertools import pairwise
from math import prod
from typing import Any

from npuviz.isa.base import INNER_EVENT, Flag, Instruction, Signal
from npuviz.isa.table import Call


def changed(work: Instruction, **changes: Any) -> Instruction:
    """Change a step, and in the same way the step that it resolves to."""
    if resolve := work.resolve:
        return replace(work, **changes, resolve=lambda *values: replace(resolve(*values), **changes))
    return replace(work, **changes)


def relay(call: Call, *stages: str | Instruction) -> list[Instruction]:
    """Join stages with flags, so that each waits for the one before. A pipe's name is a stage that does no work."""
    pipes = [stage if isinstance(stage, str) else stage.pipe for stage in stages]
    flags = [Flag(source, target, INNER_EVENT) for source, target in pairwise(pipes)]
    steps = []
    for index, stage in enumerate(stages):
        waits, sets = flags[max(index - 1, 0) : index], flags[index : index + 1]
        if isinstance(stage, str):
            doing = f"waits for {waits[0].source}" if waits else f"signals {sets[0].target}"
            stage = Instruction(stage, call.target.costs.sync_cycles, f"{doing} inside {call.op}")
        steps.append(changed(stage, waits=stage.waits + tuple(waits), sets=tuple(map(Signal, sets))))
    return steps


def as_scalar(call: Call, work: Instruction) -> Instruction:
    """Move a step to pipe S, which takes the elements one at a time."""
    elements = max((prod(access.pattern.shape) for access in work.reads + work.writes), default=0)
    return changed(work, pipe="S", barrier=None, cycles=call.target.costs.scalar_access_cycles + elements)

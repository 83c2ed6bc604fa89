"""The flags inside instructions that PTO builds partly from scalar code. They order pipes as a kernel's own do."""

from dataclasses import replace
from itertools import pairwise
from math import prod
from typing import Any

from npuviz.isa.base import INNER_EVENT, Flag, Instruction, Signal
from npuviz.isa.operands import GM, Access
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
        steps.append(changed(stage, waits=stage.waits + tuple(waits), sets=stage.sets + tuple(map(Signal, sets))))
    return steps


def as_scalar(call: Call, work: Instruction) -> Instruction:
    """Move a step to pipe S, which takes the elements one at a time."""
    elements = max((prod(access.pattern.shape) for access in work.reads + work.writes), default=0)
    cycles = call.target.costs.scalar_access_cycles + elements
    return changed(work, pipe="S", barrier=None, cycles=cycles, cached=True)


def scalar_read(call: Call, *operands: Access) -> Instruction:
    """Make the step in which S reads some operands, to tell another pipe what to do."""
    cached = any(access.memory == GM for access in operands)
    phrase = f"reads the operands that steer {call.op}"
    return Instruction("S", call.target.costs.scalar_access_cycles, phrase, reads=operands, cached=cached)


def steered(call: Call, work: Instruction) -> list[Instruction]:
    """Have S read what a deferred step is resolved from, and only then issue it."""
    return relay(call, scalar_read(call, *work.reads), changed(work, fetched=len(work.reads)))

"""A loop over an array issues one instruction at many addresses. Moving it is far cheaper than building it again."""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter

from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM, Access

_VALUES = attrgetter(*(field.name for field in fields(Instruction) if field.init))


def can_move(steps: Sequence[Instruction]) -> bool:
    """Say whether the steps built from one tensor keep its address nowhere but in their accesses."""
    return not any(step.resolve or step.problems for step in steps)


def moved(steps: Sequence[Instruction], by_bytes: int) -> list[Instruction]:
    """Give the same steps with every access to global memory further on."""
    return [_moved(step, by_bytes) for step in steps]


def _moved(step: Instruction, by_bytes: int) -> Instruction:
    copy = Instruction(*_VALUES(step))
    copy.form = step.form or step
    for access in step.reads:
        if access.memory == GM:
            copy.reads = _shifted(step.reads, by_bytes)
    for access in step.writes:
        if access.memory == GM:
            copy.writes = _shifted(step.writes, by_bytes)
    return copy


def _shifted(accesses: tuple[Access, ...], by_bytes: int) -> tuple[Access, ...]:
    return tuple(
        [
            Access._make((GM, access.array, access.address + by_bytes, *access[3:])) if access.memory == GM else access
            for access in accesses
        ]
    )

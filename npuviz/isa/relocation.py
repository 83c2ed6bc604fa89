"""A loop over an array issues one instruction at many addresses. Moving it is far cheaper than building it again."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM, Access

Mover: TypeAlias = Callable[[int], Sequence[Instruction]]
_FIELDS = [field.name for field in fields(Instruction) if field.init]


def can_move(steps: Sequence[Instruction]) -> bool:
    """Say whether the steps built from one tensor keep its address nowhere but in their accesses."""
    return not any(step.resolve or step.problems for step in steps)


def mover(steps: Sequence[Instruction], offset_bytes: int) -> Mover:
    """Take steps whose tensor lies at one offset in its array. Give a function that makes them for another."""
    copiers = [_copier(step, offset_bytes) for step in steps]
    if len(copiers) == 1:
        return lambda offset, copy=copiers[0]: (copy(offset),)  # type: ignore[misc]
    return lambda offset: [copy(offset) for copy in copiers]


def _copier(step: Instruction, offset_bytes: int) -> Callable[[int], Instruction]:
    values: list[Any] = [getattr(step, name) for name in _FIELDS]
    # For each access to global memory: its field, its place there, and its own fields before and after the address.
    moving = [
        (name, at, access[:2], access.address - offset_bytes, access[3:])
        for name in ("reads", "writes")
        for at, access in enumerate(getattr(step, name))
        if access.memory == GM
    ]
    form, new = step.form or step, tuple.__new__

    def copy(offset: int) -> Instruction:
        made = Instruction(*values)
        made.form = form
        for name, at, before, start, after in moving:
            accesses = [*getattr(made, name)]
            accesses[at] = new(Access, (*before, start + offset, *after))
            setattr(made, name, tuple(accesses))
        return made

    return copy

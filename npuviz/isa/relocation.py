"""A loop over an array issues one instruction at many addresses. Moving it is far cheaper than building it again.

The instruction that is moved is a *template*. What moves is its tensor in global memory; or, in a scalar access to one
element, that element, wherever it lies. A scalar store is also given its value.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM, Access

Mover: TypeAlias = Callable[[int], Sequence[Instruction]]
_fields_of = attrgetter(*(field.name for field in fields(Instruction) if field.init))


def can_move(steps: Sequence[Instruction]) -> bool:
    """Say whether the steps built from one tensor keep its address nowhere but in their accesses."""
    return not any(step.resolve or step.problems for step in steps)


def moves(template: Instruction, access: Access) -> bool:
    return access.memory == GM or template.element is not None


def moves_on_chip(template: Instruction) -> bool:
    return template.element is not None and (template.reads or template.writes)[0].memory != GM


def mover(steps: Sequence[Instruction], offset_bytes: int) -> Mover:
    """Take steps whose tensor lies at one offset in its array. Give a function that makes them for another."""
    have_tensor = [any(access.memory == GM for access in step.accesses) for step in steps]
    return lambda offset: [
        moved(step, (offset - offset_bytes) * has_tensor) for step, has_tensor in zip(steps, have_tensor, strict=True)
    ]


def moved(template: Instruction, shift_bytes: int, value: int = 0) -> Instruction:
    """Give the instruction that a template stands for. `value` has the bytes of a scalar store, the first lowest."""
    if template.element is None:
        return _copy(template, shift_bytes) if shift_bytes else template
    if moves_on_chip(template):
        form = element_form(template, shift_bytes)
        if not template.writes:
            return form
        made = _copy(form, 0)
    else:
        made = _copy(template, shift_bytes)
    if template.writes:
        pattern = template.writes[0].pattern
        values = np.frombuffer(value.to_bytes(8, "little")[: pattern.size_bytes], pattern.dtype).reshape(1, -1)
        made.compute, made.moved_from = lambda: values, (template, shift_bytes, value)
    return made


def element_form(template: Instruction, shift_bytes: int) -> Instruction:
    """Each element on chip has a form of its own, since forms differ only in their addresses in global memory."""
    assert template.element
    if not shift_bytes:
        return template
    forms = template.element.forms
    if shift_bytes not in forms:
        made = _copy(template, shift_bytes)
        made.form, made.phrase = None, template.element.phrase(made)
        forms[shift_bytes] = made
    return forms[shift_bytes]


def shifted(access: Access, shift_bytes: int) -> Access:
    return tuple.__new__(Access, (access[0], access[1], access[2] + shift_bytes, *access[3:]))


def _copy(step: Instruction, shift_bytes: int) -> Instruction:
    made = Instruction(*_fields_of(step))
    made.form, made.moved_from = step, (step, shift_bytes, 0)
    if shift_bytes:
        made.reads = tuple([shifted(one, shift_bytes) if moves(step, one) else one for one in step.reads])
        made.writes = tuple([shifted(one, shift_bytes) if moves(step, one) else one for one in step.writes])
    return made

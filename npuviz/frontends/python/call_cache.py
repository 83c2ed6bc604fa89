"""Builds each distinct call once, for all the cores of a launch. Checking operands costs more than all the rest."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum

import numpy as np

from npuviz.isa import relocation
from npuviz.isa.base import Instruction
from npuviz.isa.operands import Tensor, Tile, locate

_MAX_REMEMBERED = 1 << 16
_PLAIN = frozenset({int, str, bytes, Tile, Tensor, type(None)})


def identities(values: Iterable[object]) -> list[Hashable]:
    """Give what tells operands apart. Equality alone does not: 1, 1.0 and True are equal, and so are 0.0 and -0.0."""
    return [value if type(value) in _PLAIN else _identity(value) for value in values]


def _identity(value: object) -> Hashable:
    if isinstance(value, np.generic):
        return value.dtype, value.tobytes()
    if isinstance(value, float):
        return float, value.hex()
    if isinstance(value, tuple):
        return type(value), *identities(value)
    return (type(value), value) if isinstance(value, int | Enum) else object()


class CallCache(dict[tuple[Hashable, ...], Sequence[Instruction]]):
    """Steps, by the call that issued them."""

    def __init__(self) -> None:
        self._movers: dict[Hashable, relocation.Mover] = {}

    def add(self, call: tuple[Hashable, ...], build: Callable[[], Sequence[Instruction]]) -> Sequence[Instruction]:
        """A call that differs from an earlier one only in where its tensor points is moved, not built."""
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        if len(self._movers) > _MAX_REMEMBERED:
            self._movers.clear()
        tensors = [(at, value) for at, value in enumerate(call) if type(value) is Tensor]
        if len(tensors) != 1:
            return self.setdefault(call, build())
        ((at, tensor),) = tensors
        array, address = locate(tensor.pointer)
        anywhere = (*call[:at], array, tensor[2:], *call[at + 1 :])
        if move := self._movers.get(anywhere):
            return self.setdefault(call, move(address))
        steps = self[call] = build()
        if relocation.can_move(steps):
            self._movers[anywhere] = relocation.mover(steps, address)
        return steps

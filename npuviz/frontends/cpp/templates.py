"""Records that differ only in where their one tensor points are decoded once."""

import struct
from collections import defaultdict
from collections.abc import Sequence

from npuviz.isa import relocation
from npuviz.isa.base import Instruction, Item
from npuviz.isa.operands import locate

_POINTER = struct.Struct("<q")
_MAX_TEMPLATES = 1 << 12


class Templates:
    def __init__(self) -> None:
        self._places: dict[int, set[int]] = defaultdict(set)  # where records of each length have had a pointer
        self._known: dict[tuple[bytes, bytes, int], tuple[int, list[Instruction]]] = {}

    def learn(self, record: bytes, pointers_at: Sequence[int], items: Sequence[Item]) -> None:
        """Take what a record meant, and the offsets in it of its tensors' pointers."""
        steps = [item for item in items if isinstance(item, Instruction)]
        if len(pointers_at) == 1 and len(steps) == len(items) and relocation.can_move(steps):
            if len(self._known) > _MAX_TEMPLATES:
                self._known.clear()
            key, address = _split(record, pointers_at[0])
            self._known[key] = address, steps
            self._places[len(record)].add(pointers_at[0])

    def decoded(self, record: bytes) -> Sequence[Item] | None:
        for at in self._places.get(len(record), ()):
            key, address = _split(record, at)
            if known := self._known.get(key):
                return relocation.moved(known[1], address - known[0])
        return None


def _split(record: bytes, at: int) -> tuple[tuple[bytes, bytes, int], int]:
    array, address = locate(_POINTER.unpack_from(record, at)[0])
    return (record[:at], record[at + _POINTER.size :], array), address

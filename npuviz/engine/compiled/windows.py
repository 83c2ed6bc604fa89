"""Lets a program read on from the element that it asked for, without a pause for each of its neighbours.

A window is only a guess that nothing will change its bytes before they are read. Each read is checked when the engine
comes to it, and a wrong one starts the launch again, so a window can cost time but never change a result.
"""

from collections.abc import Iterable
from typing import NamedTuple

from npuviz.engine.state import State
from npuviz.isa.base import Instruction, Reply, is_unknown
from npuviz.isa.operands import GM, Access

_MAX_MISREADS = 2  # after which no memory has windows


class Windows(NamedTuple):
    """Where a launch may have windows."""

    misread: frozenset[tuple[str, int]] = frozenset()  # memories and arrays
    are_barred: bool = False

    def without(self, place: tuple[str, int]) -> "Windows":
        return Windows(self.misread | {place}, len(self.misread) + 1 >= _MAX_MISREADS)

    def allow(self, access: Access) -> bool:
        return not self.are_barred and (access.memory, access.array) not in self.misread


def widened(
    reply: bytes, state: State, core: int, read: Access, size_bytes: int, queued: Iterable[Instruction], lasts: bool
) -> bytes:
    """Add a window to the reply to a read, clear of what the core's `queued` instructions will write."""
    if read.memory == GM and is_unknown(reply):
        return reply
    if read.memory == GM:
        low, high = 0, state.array(read.array).data.size
    else:
        low, high = 0, state.on_chip(core, read.memory).data.size
        if read.tile and read.tile.address is not None:
            low, high = max(low, read.tile.address), min(high, read.tile.address + read.tile.size_bytes)
    low = max(low, read.low - (read.low - low) % size_bytes)
    high = min(high, low + size_bytes)
    for step in queued:
        if step.resolve and not step.writes:
            return reply
        for write in step.writes + step.clobbers:
            if write[:2] == read[:2]:
                low, high = (max(low, write.high), high) if write.low < read.high else (low, min(high, write.low))
    if low > read.low or high < read.high or high - low == len(reply):
        return reply
    wide = Reply.unknown(reply) if is_unknown(reply) else Reply(reply)
    if read.memory == GM:
        wide.window = state.array(read.array).data[low:high].tobytes()
    else:
        wide.window = state.on_chip(core, read.memory).contents(low, high).tobytes()
    wide.before_bytes, wide.lasts = read.low - low, lasts
    return wide

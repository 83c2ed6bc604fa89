"""Bandwidth that all cores share: the way to global memory, and the way to the cache in front of it."""

from collections import OrderedDict
from collections.abc import Sequence
from heapq import heappop, heappush
from math import ceil, inf
from typing import Generic, TypeVar

from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM
from npuviz.targets.costs import Costs

_P = TypeVar("_P")


def always_hits(costs: Costs, array_bytes: Sequence[int]) -> bool:
    return costs.warm and sum(array_bytes) <= costs.cache_bytes


class _Channel(Generic[_P]):
    """Divides its rate equally among the transfers on it, so that cores which do the same stay in step.

    `_served` counts the bytes that a transfer would have been given had it always been on the channel. Each transfer
    ends at a known value of that count, so their order never changes, and only the first needs a time.
    """

    __slots__ = ("_rate", "_served", "_time", "_transfers", "due")

    def __init__(self, bytes_per_cycle: float, opens: int) -> None:
        self._rate = bytes_per_cycle
        self._transfers: list[tuple[float, int, int, _P]] = []
        self._served, self._time = 0.0, float(opens)
        self.due = inf

    def join(self, now: int, size_bytes: int, earliest: int, order: int, pipe: _P) -> None:
        transfers = self._transfers
        if now > self._time:
            if transfers:
                self._served += (now - self._time) * self._rate / len(transfers)
            self._time = now
        heappush(transfers, (self._served + size_bytes, order, earliest, pipe))
        self.due = self._time + (transfers[0][0] - self._served) * len(transfers) / self._rate

    def leave(self) -> tuple[int, int, _P]:
        transfers = self._transfers
        self._served, order, earliest, pipe = heappop(transfers)
        time = self._time = self.due
        self.due = time + (transfers[0][0] - self._served) * len(transfers) / self._rate if transfers else inf
        return earliest if earliest >= time else ceil(time), order, pipe


class SharedBandwidth(Generic[_P]):
    """Holds each transfer back from the scheduler's heap until it has had its share.

    The cache knows a transfer by its array and address, and drops the least recently used. A write goes to the cache
    until that is full, and from then on pays for the bytes that it pushes out.
    """

    def __init__(self, costs: Costs, array_bytes: Sequence[int], heap: list[tuple[int, int, _P]]) -> None:
        self._heap = heap
        self._memory: _Channel[_P] = _Channel(costs.bytes_per_cycle(costs.memory_gb_per_s), costs.launch_cycles)
        self._cache: _Channel[_P] = _Channel(costs.bytes_per_cycle(costs.cache_gb_per_s), costs.launch_cycles)
        self._room_bytes = costs.cache_bytes
        self._always_hits = always_hits(costs, array_bytes)
        self._cached: OrderedDict[tuple[int, int], int] = OrderedDict()
        self.due = inf  # `settle` has nothing to do while the heap holds something earlier

    def start(self, instruction: Instruction, now: int, earliest: int, order: int, pipe: _P) -> None:
        """Take the place of pushing (earliest, order, pipe) on the heap."""
        memory, cache = self._memory, self._cache
        channel = cache if self._always_hits or self._hits(instruction) else memory
        channel.join(now, instruction.shared_bytes, earliest, order, pipe)
        self.due = memory.due if memory.due < cache.due else cache.due

    def settle(self) -> None:
        """Put on the heap every transfer that may end before the heap's first entry."""
        heap, memory, cache = self._heap, self._memory, self._cache
        while self.due <= heap[0][0] if heap else self.due < inf:
            heappush(heap, (memory if memory.due < cache.due else cache).leave())
            self.due = memory.due if memory.due < cache.due else cache.due

    def _hits(self, instruction: Instruction) -> bool:
        for access in instruction.reads + instruction.writes:
            if access.memory == GM:
                break
        else:
            return False  # data will choose its addresses
        cached, key = self._cached, (access.array, access.address)
        if key in cached:
            cached.move_to_end(key)
            return True
        cached[key] = instruction.shared_bytes
        self._room_bytes -= instruction.shared_bytes
        fits = self._room_bytes >= 0
        while self._room_bytes < 0:
            self._room_bytes += cached.popitem(last=False)[1]
        return fits and access not in instruction.reads

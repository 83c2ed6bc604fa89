"""A device's global memory: its allocations, and their addresses."""

from collections import deque

import numpy as np

from npuviz.isa.dtypes import U8, Array
from npuviz.isa.operands import array_address, locate
from npuviz.util.errors import ArgumentError

# An allocation has a slot, and lies where the array of that number would. Lower slots are for a launch's plain arrays,
# and hold the host's own addresses; above these, an address would look like one of a tile.
SLOTS = range(1 << 10, 1 << 16)
MAX_BYTES = 64 << 30  # the most that any of these chips has
UNWRITTEN = 0xFF  # NaN in every float type, so that an output which is never written shows


class Allocation:
    """Runs keep the bytes that they were given, so those are copied before they are next changed."""

    def __init__(self, name: str, size_bytes: int, spare_bytes: int = 0, *, fresh_byte: int = UNWRITTEN) -> None:
        self.name, self.size_bytes = name, size_bytes
        self.spare_bytes = spare_bytes  # that the vendor's allocator would add at its end
        self._fresh_byte = fresh_byte
        self.address = 0
        self.is_freed = False
        self._data: Array | None = None

    def snapshot(self) -> Array:
        """Give all its bytes, which will never change."""
        data = self.to_read()
        data.flags.writeable = False
        return data

    def replace(self, data: Array) -> None:
        """Take bytes that a launch ended with, and that its run keeps."""
        self._data = data.view()
        self._data.flags.writeable = False

    def read(self, start: int, stop: int) -> Array:
        return self.to_read()[start:stop]

    def write(self, start: int, data: Array) -> None:
        if data.size == self.size_bytes and data.flags.owndata:
            self._data = data
        else:
            self.to_write()[start : start + data.size] = data

    def to_write(self) -> Array:
        if not self.to_read().flags.writeable:
            self._data = self.to_read().copy()
        return self.to_read()

    def release(self) -> None:
        self.is_freed, self._data = True, None

    def to_read(self) -> Array:
        if self.is_freed:
            raise ArgumentError(f"`{self.name}` has been freed")
        if self._data is None:
            self._data = np.full(self.size_bytes, self._fresh_byte, U8)
        return self._data


class AddressSpace:
    """A freed allocation keeps its address for as long as can be, so that a pointer to it is known for what it is."""

    def __init__(self) -> None:
        self._by_slot: dict[int, Allocation] = {}
        self._freed: deque[int] = deque()
        self.used_bytes = 0
        self.count = 0  # of all the allocations that there have been

    def add(self, allocation: Allocation) -> Allocation:
        if self.used_bytes + allocation.size_bytes > MAX_BYTES:
            raise ArgumentError(
                f"{allocation.size_bytes:,} bytes do not fit on the device, "
                f"which has {MAX_BYTES >> 30} GiB and already holds {self.used_bytes:,} bytes"
            )
        if self.count >= len(SLOTS) and not self._freed:
            raise ArgumentError(f"a device holds at most {len(SLOTS):,} allocations at once; free some")
        slot = SLOTS[self.count] if self.count < len(SLOTS) else self._freed.popleft()
        allocation.address, self._by_slot[slot] = array_address(slot), allocation
        self.used_bytes += allocation.size_bytes
        self.count += 1
        return allocation

    def free(self, allocation: Allocation) -> None:
        if not allocation.is_freed:
            allocation.release()
            self._freed.append(locate(allocation.address)[0])
            self.used_bytes -= allocation.size_bytes

    def find(self, pointer: int) -> Allocation | None:
        """Give the allocation that a pointer was made from, even if it lies outside it."""
        return self._by_slot.get(locate(pointer)[0])

    def nearest(self, pointer: int) -> Allocation | None:
        live = (allocation for allocation in self._by_slot.values() if not allocation.is_freed)
        return min(live, key=lambda allocation: abs(allocation.address - pointer), default=None)

    def pointed_at(self, data: Array) -> list[Allocation]:
        """List the allocations that the aligned words of these bytes would point into, if they were pointers."""
        words = data[: data.size // 8 * 8].view(np.int64)
        words = words[(words >= array_address(SLOTS.start)) & (words < array_address(SLOTS.stop))]
        return [found for word in np.unique(words >> 32 << 32).tolist() if (found := self.find(word))]

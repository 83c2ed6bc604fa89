"""The host's side of DRAM: buffers at physical addresses, behind a cache that the device cannot see."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npuviz.isa.base import Instruction, Problem
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.util.errors import ArgumentError
from npuviz.vta.isa.encoding import INSTRUCTION_BYTES

PAGE_BYTES = 4096
DRAM_BYTES = 1 << 30
KIND = "stale-cache"

# A byte of a cached buffer is: the same in the cache and in DRAM; written by the host and not flushed; that, and then
# thrown away by an invalidate; or written by the device and not invalidated.
_CLEAN, _DIRTY, _DISCARDED, _STALE = range(4)


class Allocation:
    """A buffer's bytes, in DRAM and in the host's cache. The device works on these; the user holds a `Buffer`."""

    def __init__(self, phy_addr: int, size: int, cached: bool) -> None:
        self.phy_addr, self.size, self.cached = phy_addr, size, cached
        self.dram: Array = np.zeros(size, np.uint8)
        self.host_view = np.zeros(size, np.uint8) if cached else self.dram
        self.cache_state = np.zeros(size, np.uint8)
        self.is_freed = False

    def __repr__(self) -> str:
        sort = "freed" if self.is_freed else "cached" if self.cached else "uncached"
        return f"<npuviz.vta.Buffer of {self.size:,} bytes at {self.phy_addr:#x}, {sort}>"

    def flush(self, part: slice) -> None:
        dirty = self.cache_state[part] == _DIRTY
        self.dram[part][dirty] = self.host_view[part][dirty]
        self.cache_state[part][dirty] = _CLEAN

    def invalidate(self, part: slice) -> None:
        self.host_view[part] = self.dram[part]
        self.cache_state[part] = np.where(np.isin(self.cache_state[part], (_DIRTY, _DISCARDED)), _DISCARDED, _CLEAN)


class Buffer:
    """Contiguous memory from `Device.mem_alloc`. It starts as zeros. `write` and `read` go through the host's cache."""

    def __init__(self, allocation: Allocation, on_stale_read: Callable[[Allocation], None]) -> None:
        self.phy_addr, self.size, self.cached = allocation.phy_addr, allocation.size, allocation.cached
        self._allocation = allocation
        self._on_stale_read = on_stale_read

    def __repr__(self) -> str:
        return repr(self._allocation)

    def _part(self, offset: object, size_bytes: int) -> slice:
        if self._allocation.is_freed:
            raise ArgumentError(f"the buffer at {self.phy_addr:#x} has been freed")
        if not isinstance(offset, int | np.integer) or not 0 <= offset <= self.size - size_bytes:
            raise ArgumentError(f"{size_bytes:,} bytes at offset {offset!r} do not fit in {self.size:,}")
        return slice(int(offset), int(offset) + size_bytes)

    def write(self, data: ArrayLike | bytes, offset: int = 0) -> None:
        """Copy bytes, or an array's bytes, to this byte offset."""
        is_bytes = isinstance(data, bytes | bytearray | memoryview)
        if not is_bytes and (not hasattr(data, "dtype") or np.asarray(data).dtype.kind not in "biuf"):
            raise ArgumentError(f"write takes bytes or an array of numbers, not {type(data).__name__}")
        array = np.frombuffer(bytes(data), np.uint8) if is_bytes else np.asarray(data)  # type: ignore[arg-type]
        raw = np.array(array, array.dtype.newbyteorder("<"), order="C").reshape(-1).view(np.uint8)
        part = self._part(offset, raw.size)
        self._allocation.host_view[part] = raw
        self._allocation.cache_state[part] = _DIRTY if self.cached else _CLEAN

    def read(self, dtype: DTypeLike = "int8", count: int | None = None, offset: int = 0) -> Array:
        """Copy `count` values, or all that there are, from this byte offset."""
        try:
            element = np.dtype(dtype)
        except TypeError:
            raise ArgumentError(f"{dtype!r} is not a dtype") from None
        if element.kind not in "biuf" or not (count is None or (isinstance(count, int | np.integer) and count >= 0)):
            raise ArgumentError(f"read takes a dtype of numbers and a count of 0 or more, not {element} and {count!r}")
        start = self._part(offset, 0).start
        part = self._part(
            offset, element.itemsize * ((self.size - start) // element.itemsize if count is None else count)
        )
        if (self._allocation.cache_state[part] == _STALE).any():
            self._on_stale_read(self._allocation)
        return self._allocation.host_view[part].copy().view(element)


def _bytes_of(access: Access) -> Array:
    starts = access.pattern.offsets().ravel() + access.address
    return np.asarray(starts[:, None] + np.arange(access.pattern.dtype.itemsize)).ravel()


def _unflushed(buffer: Allocation, where: Array | slice, subject: str) -> tuple[Problem, ...]:
    """Report what the host wrote to these bytes and DRAM never got."""
    states, name = buffer.cache_state[where], f"`{buffer.phy_addr:#x}`"
    help = f"after writing the buffer and before the run, call `flush_cache({buffer.phy_addr:#x}, {buffer.size})`"
    if (states == _DIRTY).any():
        return (Problem(KIND, f"{subject} bytes of {name} that the host wrote and never flushed", help),)
    if (states == _DISCARDED).any():
        return (Problem(KIND, f"{subject} bytes of {name} that the host wrote, and invalidated without a flush", help),)
    return ()


def check(instructions: Sequence[Instruction], buffers: Sequence[Allocation]) -> None:
    """Give a problem to the first instruction that meets the host's unflushed bytes in each buffer."""
    suspects = {
        index for index, buffer in enumerate(buffers) if np.isin(buffer.cache_state, (_DIRTY, _DISCARDED)).any()
    }
    stored = {index: np.zeros(buffers[index].size, bool) for index in suspects}
    for instruction in instructions:
        for access in instruction.accesses:
            if access.memory != GM or access.array not in suspects:
                continue
            buffer, where = buffers[access.array], _bytes_of(access)
            if access in instruction.writes:
                stored[access.array][where] = True
                subject = f"a write-back of the cache can undo `{instruction.op}`, which writes"
                problems = _unflushed(buffer, where[buffer.cache_state[where] == _DIRTY], subject)
            else:
                problems = _unflushed(buffer, where[~stored[access.array][where]], f"`{instruction.op}` reads")
            if problems:
                instruction.problems += problems
                suspects.remove(access.array)


def check_stream(
    instructions: Sequence[Instruction], buffers: Sequence[Allocation], holder: Allocation, part: slice
) -> None:
    """Give problems to a stream that is not in DRAM as the host wrote it, or that overwrites itself."""
    if problems := _unflushed(holder, part, "fetch reads the stream from"):
        first = int(np.argmax(np.isin(holder.cache_state[part], (_DIRTY, _DISCARDED))))
        instructions[first // INSTRUCTION_BYTES].problems += problems
    index, message = buffers.index(holder), "`STORE` overwrites the stream, which fetch may or may not have read"
    for instruction in instructions:
        if any(
            write.array == index and write.low < part.stop and part.start < write.high for write in instruction.writes
        ):
            instruction.problems += (Problem("out-of-bounds", message, "check its DRAM address and sizes"),)


def commit(done: Sequence[Instruction], buffers: Sequence[Allocation], final: Sequence[Array]) -> None:
    """Put the results of a run in DRAM."""
    for instruction in done:
        for access in instruction.writes:
            if access.memory == GM:
                buffer, where = buffers[access.array], _bytes_of(access)
                buffer.dram[where] = final[access.array][where]
                if buffer.cached:
                    buffer.cache_state[where[buffer.cache_state[where] != _DIRTY]] = _STALE

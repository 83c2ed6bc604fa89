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


class Buffer:
    """Contiguous memory from `Device.mem_alloc`. It starts as zeros. `write` and `read` go through the host's cache."""

    def __init__(self, phy_addr: int, size: int, cached: bool, on_stale_read: Callable[["Buffer"], None]) -> None:
        self.phy_addr, self.size, self.cached = phy_addr, size, cached
        self._dram: Array = np.zeros(size, np.uint8)
        self._seen = np.zeros(size, np.uint8) if cached else self._dram  # by the host
        self._state = np.zeros(size, np.uint8)
        self._on_stale_read = on_stale_read
        self._is_freed = False

    def __repr__(self) -> str:
        sort = "freed" if self._is_freed else "cached" if self.cached else "uncached"
        return f"<npuviz.vta.Buffer of {self.size:,} bytes at {self.phy_addr:#x}, {sort}>"

    def _part(self, offset: object, size_bytes: int) -> slice:
        if self._is_freed:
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
        self._seen[part] = raw
        self._state[part] = _DIRTY if self.cached else _CLEAN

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
        if (self._state[part] == _STALE).any():
            self._on_stale_read(self)
        return self._seen[part].copy().view(element)


def flush(buffer: Buffer, part: slice) -> None:
    dirty = buffer._state[part] == _DIRTY
    buffer._dram[part][dirty], buffer._state[part][dirty] = buffer._seen[part][dirty], _CLEAN


def invalidate(buffer: Buffer, part: slice) -> None:
    buffer._seen[part] = buffer._dram[part]
    buffer._state[part] = np.where(np.isin(buffer._state[part], (_DIRTY, _DISCARDED)), _DISCARDED, _CLEAN)


def _bytes_of(access: Access) -> Array:
    starts = access.pattern.offsets().ravel() + access.address
    return np.asarray(starts[:, None] + np.arange(access.pattern.dtype.itemsize)).ravel()


def _unflushed(buffer: Buffer, where: Array | slice, subject: str) -> tuple[Problem, ...]:
    """Report what the host wrote to these bytes and DRAM never got."""
    states, name = buffer._state[where], f"`{buffer.phy_addr:#x}`"
    help = f"after writing the buffer and before the run, call `flush_cache({buffer.phy_addr:#x}, {buffer.size})`"
    if (states == _DIRTY).any():
        return (Problem(KIND, f"{subject} bytes of {name} that the host wrote and never flushed", help),)
    if (states == _DISCARDED).any():
        return (Problem(KIND, f"{subject} bytes of {name} that the host wrote, and invalidated without a flush", help),)
    return ()


def check(instructions: Sequence[Instruction], buffers: Sequence[Buffer]) -> None:
    """Give a problem to the first instruction that meets the host's unflushed bytes in each buffer."""
    suspects = {index for index, buffer in enumerate(buffers) if np.isin(buffer._state, (_DIRTY, _DISCARDED)).any()}
    stored = {index: np.zeros(buffers[index].size, bool) for index in suspects}
    for instruction in instructions:
        for access in instruction.accesses:
            if access.memory != GM or access.array not in suspects:
                continue
            buffer, where = buffers[access.array], _bytes_of(access)
            if access in instruction.writes:
                stored[access.array][where] = True
                subject = f"a write-back of the cache can undo `{instruction.op}`, which writes"
                problems = _unflushed(buffer, where[buffer._state[where] == _DIRTY], subject)
            else:
                problems = _unflushed(buffer, where[~stored[access.array][where]], f"`{instruction.op}` reads")
            if problems:
                instruction.problems += problems
                suspects.remove(access.array)


def check_stream(instructions: Sequence[Instruction], buffers: Sequence[Buffer], holder: Buffer, part: slice) -> None:
    """Give problems to a stream that is not in DRAM as the host wrote it, or that overwrites itself."""
    if problems := _unflushed(holder, part, "fetch reads the stream from"):
        first = int(np.argmax(np.isin(holder._state[part], (_DIRTY, _DISCARDED))))
        instructions[first // INSTRUCTION_BYTES].problems += problems
    index, message = buffers.index(holder), "`STORE` overwrites the stream, which fetch may or may not have read"
    for instruction in instructions:
        if any(
            write.array == index and write.low < part.stop and part.start < write.high for write in instruction.writes
        ):
            instruction.problems += (Problem("out-of-bounds", message, "check its DRAM address and sizes"),)


def commit(done: Sequence[Instruction], buffers: Sequence[Buffer], final: Sequence[Array]) -> None:
    """Put the results of a run in DRAM."""
    for instruction in done:
        for access in instruction.writes:
            if access.memory == GM:
                buffer, where = buffers[access.array], _bytes_of(access)
                buffer._dram[where] = final[access.array][where]
                if buffer.cached:
                    buffer._state[where[buffer._state[where] != _DIRTY]] = _STALE

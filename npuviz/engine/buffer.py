"""One memory's bytes, and which of them mean anything."""

from array import array
from functools import cache
from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import UNSIGNED, Array, DType
from npuviz.isa.operands import Access
from npuviz.isa.pattern import Pattern, at_every_byte
from npuviz.record.garbage import DEFINED, NEVER_WRITTEN

POISON = 0xFF  # NaN in every float type, -1 in every signed integer
MARKINGS, IS_CHANGED = range(2)  # a buffer's counters. The second is since its pages were last taken

_PAGE_BYTES = 1024
_MAX_REMEMBERED = 1024
_OVERHEAD_BYTES = 768  # of the Python objects that hold some pages


class Buffer:
    """Bytes. An access that reaches outside reads poison there, and its writes there are dropped."""

    def __init__(self, data: Array) -> None:
        self.data = data

    def read(self, access: Access) -> Array:
        return _gather(self.data, access, access.pattern.dtype, POISON)

    def write(self, access: Access, values: Array) -> None:
        _scatter(self.data, access, values)


class CopiedOnWrite(Buffer):
    """An array argument. Most are only read."""

    def __init__(self, original: Array) -> None:
        super().__init__(original)
        self.original = original

    def write(self, access: Access, values: Array) -> None:
        if self.data is self.original:
            self.data = self.original.copy()
        _scatter(self.data, access, values)


class Pages(NamedTuple):
    """The pages of an on-chip buffer that have been written."""

    numbers: Array
    data: Array
    partly_defined: Array  # the numbers of those with any mark but DEFINED
    marks: Array  # of those

    @property
    def size_bytes(self) -> int:
        return sum(part.nbytes for part in self) + _OVERHEAD_BYTES


class MarkedBuffer(Buffer):
    """An on-chip buffer. It starts as untouched zero pages, so a large launch pays only for what it uses."""

    def __init__(self, size_bytes: int, pages: Pages | None = None, fresh_byte: int = POISON) -> None:
        super().__init__(np.zeros(size_bytes, np.uint8))
        self._fresh_byte = fresh_byte
        self.marks = np.zeros(size_bytes, np.uint8)
        self.counters = array("q", (0, 0))  # compiled code changes these too
        # Regions known to be wholly DEFINED, each with a view of it if its layout allows. A loop reuses the same few,
        # and so never looks at the marks.
        self._defined: dict[tuple[int, Pattern], Array | None] = {}
        self._surveyed: tuple[int, Array, Array, Array] | None = None  # which pages to save, until a mark changes
        if pages:
            self.data.reshape(-1, _PAGE_BYTES)[pages.numbers] = pages.data
            self.marks.reshape(-1, _PAGE_BYTES)[pages.numbers] = DEFINED
            self.marks.reshape(-1, _PAGE_BYTES)[pages.partly_defined] = pages.marks

    @property
    def markings(self) -> int:
        """While this stays the same, so do the marks."""
        return self.counters[MARKINGS]

    def pages(self) -> Pages:
        self.counters[IS_CHANGED] = False
        marks = self.marks.reshape(-1, _PAGE_BYTES)
        if self._surveyed is None or self._surveyed[0] != self.markings:
            written = np.flatnonzero(marks.max(axis=1))
            partly = written[(marks[written] != DEFINED).any(axis=1)]
            self._surveyed = self.markings, written, partly, marks[partly]
        _, written, partly, partial_marks = self._surveyed
        return Pages(written, self.data.reshape(-1, _PAGE_BYTES)[written], partly, partial_marks)

    def contents(self, start: int = 0, stop: int | None = None) -> Array:
        """Copy the bytes, with poison where nothing was written."""
        return np.where(self.marks[start:stop] == NEVER_WRITTEN, np.uint8(self._fresh_byte), self.data[start:stop])

    def defined_view(self, access: Access) -> Array | None:
        """Give a region to read or write in place, if one is at hand and all its bytes are DEFINED."""
        return self._defined.get((access.address, access.pattern))

    def _remember(self, access: Access) -> None:
        if len(self._defined) == _MAX_REMEMBERED:
            self._defined.clear()
        inside = access.pattern.size_bytes and access.low >= 0 and access.high <= self.data.size
        self._defined[access.address, access.pattern] = (
            access.pattern.view(self.data, access.address) if inside else None
        )

    def undefined(self, access: Access) -> Array | None:
        """Give the marks of each element's bytes, or None if all are DEFINED. Call it before reading."""
        if (access.address, access.pattern) in self._defined:
            return None
        itemsize = access.pattern.dtype.itemsize
        packed = np.ascontiguousarray(_gather(self.marks, access, UNSIGNED[itemsize], DEFINED))
        marks = packed.view(np.uint8).reshape(*packed.shape, itemsize)
        if (marks == DEFINED).all():
            self._remember(access)
            return None
        span = slice(max(0, access.low), max(0, access.high))
        self.data[span][self.marks[span] == NEVER_WRITTEN] = self._fresh_byte
        return marks

    def mark_defined(self, access: Access) -> None:
        if (access.address, access.pattern) not in self._defined:
            self._set_marks(access, _repeated(DEFINED, UNSIGNED[access.pattern.dtype.itemsize]))
            self._remember(access)

    def mark(self, access: Access, marks: Array) -> None:
        """Set one mark per element, or one for all."""
        unsigned = UNSIGNED[access.pattern.dtype.itemsize]
        packed = np.asarray(marks.astype(unsigned) * _repeated(1, unsigned))
        if (_gather(self.marks, access, unsigned, DEFINED) != packed).any():
            self._set_marks(access, packed)
            self._defined.clear()

    def _set_marks(self, access: Access, packed: Array) -> None:
        self.counters[MARKINGS] += 1
        _scatter(self.marks, access, packed)


@cache
def _repeated(byte: int, dtype: DType) -> Array:
    return np.full(dtype.itemsize, byte, np.uint8).view(dtype).reshape(())


def _inside(buffer: Array, access: Access) -> tuple[Array, Array]:
    """Give the offsets of the elements that lie in the buffer, and which they are."""
    offsets = access.pattern.offsets() + max(-(2**62), min(access.address, 2**62))
    inside = (offsets >= 0) & (offsets <= buffer.size - access.pattern.dtype.itemsize)
    return offsets[inside], inside


def _gather(buffer: Array, access: Access, dtype: DType, outside: int) -> Array:
    address, pattern = access.address, access.pattern
    if pattern.size_bytes and address + pattern.low >= 0 and address + pattern.high <= buffer.size:
        return pattern.gather(buffer, address, dtype)
    values = np.full(pattern.shape, _repeated(outside, dtype))
    if access.high > 0 and access.low < buffer.size:
        offsets, inside = _inside(buffer, access)
        values[inside] = at_every_byte(buffer, dtype)[offsets]
    return values


def _scatter(buffer: Array, access: Access, values: Array) -> None:
    address, pattern = access.address, access.pattern
    if pattern.size_bytes and address + pattern.low >= 0 and address + pattern.high <= buffer.size:
        pattern.scatter(buffer, address, values)
    elif access.high > 0 and access.low < buffer.size:
        offsets, inside = _inside(buffer, access)
        at_every_byte(buffer, values.dtype)[offsets] = values[inside] if values.ndim else values

"""Which bytes an operand covers, relative to its address, and how they form an array."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from npuviz.isa.dtypes import Array, DType

Window = tuple[int, int, int, int]  # first row, rows, first column, columns


class Pattern(ABC):
    """Elements at offsets from an address, seen as a 2-D array. The bytes touched all lie in [low, high)."""

    strided: tuple[tuple[int, ...], tuple[int, ...], int] | None = None  # what `pattern` makes it from, if anything

    def __init__(self, dtype: DType, shape: tuple[int, int], first_bytes: int, last_bytes: int) -> None:
        self.dtype = dtype
        self.shape = shape
        self.size_bytes = prod(shape) * dtype.itemsize
        self.low, self.high = (first_bytes, last_bytes + dtype.itemsize) if self.size_bytes else (0, 0)

    @abstractmethod
    def offsets(self) -> Array:
        """Give each element's offset in bytes, in the pattern's shape."""

    @abstractmethod
    def gather(self, buffer: Array, address: int, dtype: DType) -> Array:
        """Read the elements from a byte buffer that holds them all. The result may be a view."""

    @abstractmethod
    def scatter(self, buffer: Array, address: int, values: Array) -> None:
        """Write an array of the pattern's shape, or one value everywhere."""

    def view(self, buffer: Array, address: int) -> Array | None:
        """Give the elements in place, if they are evenly spaced down the rows and along the columns."""
        return None

    def _pieces(self) -> tuple[Array, int]:
        """Give the starts of equally long pieces that cover the bytes, and their length."""
        return self.offsets().ravel(), self.dtype.itemsize

    @cached_property
    def runs(self) -> Array:
        """The bytes touched, as sorted and disjoint [start, stop) rows."""
        if not self.size_bytes:
            return np.empty((0, 2), np.int64)
        starts, length = self._pieces()
        return merge_runs(np.stack([starts, starts + length], axis=1))


class _Strided(Pattern):
    """A strided view whose first `row_axes` axes make up the rows, and the rest the columns."""

    def __init__(self, dtype: DType, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int) -> None:
        self.strided = extents, strides, row_axes
        self._extents = extents
        self._strides_bytes = tuple(stride * dtype.itemsize for stride in strides)
        reaches = [(extent - 1) * stride for extent, stride in zip(extents, self._strides_bytes, strict=True)]
        backwards = sum(reach for reach in reaches if reach < 0)
        shape = prod(extents[:row_axes]), prod(extents[row_axes:])
        super().__init__(dtype, shape, backwards, sum(reaches) - backwards)

    def offsets(self) -> Array:
        return _grid(self._extents, self._strides_bytes).reshape(self.shape)

    def _pieces(self) -> tuple[Array, int]:
        length, outer = self.dtype.itemsize, []
        for stride, extent in sorted(zip(self._strides_bytes, self._extents, strict=True)):
            if stride == length:
                length *= extent
            elif extent > 1:
                outer.append((extent, stride))
        return _grid(tuple(extent for extent, _ in outer), tuple(stride for _, stride in outer)).ravel(), length

    @cached_property
    def _plane_strides(self) -> tuple[int, int] | None:
        """The strides of the rows and of the columns, if no more than one axis of each has any extent."""
        assert self.strided
        axes, row_axes = list(zip(self._extents, self._strides_bytes, strict=True)), self.strided[2]
        rows, cols = ([stride for extent, stride in part if extent != 1] for part in (axes[:row_axes], axes[row_axes:]))
        return (sum(rows), sum(cols)) if len(rows) <= 1 and len(cols) <= 1 else None

    def view(self, buffer: Array, address: int) -> Array | None:
        return self._plane_strides and np.ndarray(self.shape, self.dtype, buffer, address, self._plane_strides)

    def gather(self, buffer: Array, address: int, dtype: DType) -> Array:
        return np.ndarray(self._extents, dtype, buffer, address, self._strides_bytes).reshape(self.shape)

    def scatter(self, buffer: Array, address: int, values: Array) -> None:
        view = np.ndarray(self._extents, values.dtype, buffer, address, self._strides_bytes)
        view[...] = values.reshape(self._extents) if values.ndim else values


class _Listed(Pattern):
    def __init__(self, dtype: DType, offsets_bytes: Array) -> None:
        self._offsets = offsets_bytes
        ends = (int(offsets_bytes.min()), int(offsets_bytes.max())) if offsets_bytes.size else (0, 0)
        super().__init__(dtype, offsets_bytes.shape, *ends)

    def offsets(self) -> Array:
        return self._offsets

    def gather(self, buffer: Array, address: int, dtype: DType) -> Array:
        return np.asarray(at_every_byte(buffer, dtype)[self._offsets + address])

    def scatter(self, buffer: Array, address: int, values: Array) -> None:
        at_every_byte(buffer, values.dtype)[self._offsets + address] = values


@lru_cache(maxsize=2048)
def pattern(
    dtype: DType, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int = 1, window: Window | None = None
) -> Pattern:
    """Share one Pattern between all the operands of one shape. Strides count elements.

    A fractal tile is a view over whole boxes, with a window where the wanted region ends inside one.
    """
    whole = _Strided(dtype, extents, strides, row_axes)
    if not window:
        return whole
    row, rows, col, cols = window
    return _Listed(dtype, whole.offsets()[row : row + rows, col : col + cols])


def listed(dtype: DType, offsets_bytes: Array) -> Pattern:
    """Cover the elements at a 2-D array of int64 offsets, such as those that data chooses."""
    return _Listed(dtype, offsets_bytes)


def at_every_byte(buffer: Array, dtype: DType) -> Array:
    """View a byte buffer so that element i is the value that starts at byte i."""
    return np.ndarray((max(0, buffer.size - dtype.itemsize + 1),), dtype, buffer, 0, (1,))


def merge_runs(runs: Array) -> Array:
    """Sort [start, stop) rows and join those that touch."""
    if len(runs) < 2:
        return runs
    runs = runs[np.argsort(runs[:, 0], kind="stable")]
    stops = np.maximum.accumulate(runs[:, 1])
    gaps = np.flatnonzero(runs[1:, 0] > stops[:-1])
    return np.stack([runs[np.r_[0, gaps + 1], 0], stops[np.r_[gaps, len(runs) - 1]]], axis=1)


def _grid(extents: tuple[int, ...], strides_bytes: tuple[int, ...]) -> Array:
    offsets = np.zeros((), np.int64)
    for extent, stride in zip(extents, strides_bytes, strict=True):
        offsets = offsets[..., None] + np.arange(extent, dtype=np.int64) * stride
    return offsets

"""Which bytes an operand covers, relative to its address, and how they form an array."""

from functools import cached_property, lru_cache
from math import prod

import numpy as np

from npuviz.isa.dtypes import Array, DType

Window = tuple[int, int, int, int]  # first row, rows, first column, columns


class Pattern:
    """A strided view, folded to rows and columns and perhaps cut down to a window.

    The first `row_axes` axes of the view make up the rows and the rest the columns. A fractal tile is a view over
    whole boxes, with a window where the wanted region ends inside one.
    """

    def __init__(
        self, dtype: DType, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int, window: Window | None
    ) -> None:
        self.dtype = dtype
        self._extents = extents
        self._strides_bytes = tuple(stride * dtype.itemsize for stride in strides)
        self._folded = (prod(extents[:row_axes]), prod(extents[row_axes:]))
        self._window = window
        self.shape = (window[1], window[3]) if window else self._folded
        self.size_bytes = prod(self.shape) * dtype.itemsize
        # The bytes touched all lie in [low, high).
        if not self.size_bytes:
            self.low = self.high = 0
        elif window:
            self.low, self.high = int(self._window_offsets.min()), int(self._window_offsets.max()) + dtype.itemsize
        else:
            reaches = [(extent - 1) * stride for extent, stride in zip(extents, self._strides_bytes, strict=True)]
            self.low = sum(reach for reach in reaches if reach < 0)
            self.high = sum(reach for reach in reaches if reach > 0) + dtype.itemsize

    def offsets(self) -> Array:
        """Give each element's offset in bytes, in the pattern's shape."""
        return self._window_offsets if self._window else _grid(self._extents, self._strides_bytes).reshape(self._folded)

    @cached_property
    def _window_offsets(self) -> Array:
        assert self._window
        row, rows, col, cols = self._window
        return _grid(self._extents, self._strides_bytes).reshape(self._folded)[row : row + rows, col : col + cols]

    @cached_property
    def runs(self) -> Array:
        """The bytes touched, as sorted and disjoint [start, stop) rows."""
        if not self.size_bytes:
            return np.empty((0, 2), np.int64)
        length = self.dtype.itemsize
        if self._window:
            starts = self._window_offsets.ravel()
        else:
            axes = sorted(zip(self._strides_bytes, self._extents, strict=True))
            outer = []
            for stride, extent in axes:
                if stride == length:
                    length *= extent
                elif extent > 1:
                    outer.append((extent, stride))
            starts = _grid(tuple(extent for extent, _ in outer), tuple(stride for _, stride in outer)).ravel()
        return merge_runs(np.stack([starts, starts + length], axis=1))

    def gather(self, buffer: Array, address: int, dtype: DType) -> Array:
        """Read the elements from a byte buffer that holds them all. The result may be a view."""
        if self._window:
            return np.asarray(at_every_byte(buffer, dtype)[self._window_offsets + address])
        return np.ndarray(self._extents, dtype, buffer, address, self._strides_bytes).reshape(self._folded)

    def scatter(self, buffer: Array, address: int, values: Array) -> None:
        """Write an array of the pattern's shape, or one value everywhere."""
        if self._window:
            at_every_byte(buffer, values.dtype)[self._window_offsets + address] = values
        else:
            view = np.ndarray(self._extents, values.dtype, buffer, address, self._strides_bytes)
            view[...] = values.reshape(self._extents) if values.ndim else values


@lru_cache(maxsize=2048)
def pattern(
    dtype: DType, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int = 1, window: Window | None = None
) -> Pattern:
    """Share one Pattern between all the operands of one shape. Strides count elements."""
    return Pattern(dtype, extents, strides, row_axes, window)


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

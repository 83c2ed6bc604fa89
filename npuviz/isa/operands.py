"""Tiles, global tensors, and the bytes that an instruction touches through them."""

from math import prod
from typing import NamedTuple

import numpy as np

from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import U8, UNSIGNED, Array, DType, is_float
from npuviz.isa.pattern import Pattern, pattern

GM = "GM"
REGISTERS = "Regs"  # where the vector unit leaves results. Its pipe uses them in order, with no barrier
BLOCK_BYTES = 32

# Each array argument gets its own range of the address space, far from the others, so that any pointer made from
# it, even one before its start, can be traced back to it.
_ARRAY_BITS = 40

MEMORY_OF_TILE_TYPE = {"Vec": "UB", "Mat": "L1", "Left": "L0A", "Right": "L0B", "Acc": "L0C"}
MEMORY_OF_TILE_TYPE |= {"Bias": "Bias", "Scaling": "Scaling", "ScaleLeft": "L0A_MX", "ScaleRight": "L0B_MX"}
# Keyed by (BLayout, SLayout).
LAYOUTS = {
    ("RowMajor", "NoneBox"): "ND",
    ("ColMajor", "NoneBox"): "DN",
    ("ColMajor", "RowMajor"): "NZ",
    ("RowMajor", "RowMajor"): "ZZ",
    ("RowMajor", "ColMajor"): "ZN",
    ("ColMajor", "ColMajor"): "NN",
}
# In the order of Layout's values.
TENSOR_LAYOUTS = (
    "ND DN NZ SCALE MX_A_ND MX_A_DN MX_A_ZZ MX_B_ND MX_B_DN MX_B_NN HIF4_A_ZZ HIF4_B_NN "
    "NC1HWC0 GNC1HWC0 NCHW GNCHW NHWC NDC1HWC0 NCDHW FRACTAL_Z FRACTAL_Z_S16S8 FRACTAL_Z_3D MAX"
).split()
ACROSS_CORES = {("L0C", "UB"), ("UB", "L1")}  # the moves, from and to, that reach another core of the block
SLOT_STATES = ("", "free", "allocated", "queued", "dequeued")  # of a queue's buffer, in the order that it takes them
CUSTOM_PAD = 1 << 32  # a PadValue of this plus an element's bits stands for that element


def array_address(array: int) -> int:
    """Give the pointer that a kernel receives for the array with this index."""
    return (array + 1) << _ARRAY_BITS


def locate(pointer: int) -> tuple[int, int]:
    """Split a global pointer into the index of the nearest array, which may not exist, and a byte offset."""
    array = ((pointer + (1 << (_ARRAY_BITS - 1))) >> _ARRAY_BITS) - 1
    return array, pointer - array_address(array)


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


class Holder(NamedTuple):
    """The variable that holds one of Ascend C's tensors. Several may be taken from one buffer."""

    name: str
    scope: int  # the same for the variables of one function


class Access(NamedTuple):
    """Bytes of one buffer, seen as a 2-D array."""

    memory: str
    array: int  # which array, in global memory; else -1
    address: int  # in bytes, from the start of the buffer or array
    pattern: Pattern
    tile: "Tile | None" = None
    peer: tuple[str, int] | None = None  # the kind and subblock of the block's core whose buffer it is, if not its own
    holder: Holder | None = None

    @property
    def low(self) -> int:
        return self.address + self.pattern.low

    @property
    def high(self) -> int:
        return self.address + self.pattern.high


def reserved_scratch(size_bytes: int) -> Access:
    """Cover UB from TMP_UB_OFFSET, which PTO uses when it needs a tmp tile and is given none."""
    return Access("UB", -1, 184 * 1024, pattern(U8, (1, size_bytes), (0, 1)))


class Conv(NamedTuple):
    """What a ConvTile has beyond a plain tile, whose columns are its last axis and whose rows are the others."""

    layout: str
    shape: tuple[int, ...]


class Tile(NamedTuple):
    """A tile variable as it stood when an instruction was issued."""

    name: str
    declared: str  # tells apart variables of one name
    memory: str
    address: int | None  # None before TASSIGN
    dtype: DType
    rows: int
    cols: int
    valid_rows: int
    valid_cols: int
    layout: str = "ND"
    box_bytes: int = 512
    pad: int = 0  # a PadValue
    compact: int = 0  # a CompactMode; 1 packs a tile in L0 as if it were no larger than its valid region
    k_aligned: bool = False  # a float Left tile is packed to 16 columns, not 8
    dynamic: tuple[bool, bool] = (False, False)  # whether the valid rows, and the columns, were set at run time
    conv: Conv | None = None
    packing: tuple[int, int] | None = None  # where an instruction has its own idea of `stored`
    is_allocation: bool = False  # it is a buffer of Ascend C's, as one row, and its tensors must stay inside it
    is_view: bool = False  # in a Binding: the kernel took its address from another tile

    @property
    def valid(self) -> tuple[int, int]:
        return self.valid_rows, self.valid_cols

    @property
    def size_bytes(self) -> int:
        return self.rows * self.cols * self.dtype.itemsize

    @property
    def box(self) -> tuple[int, int]:
        if self.layout in ("ND", "DN"):
            return 1, 1
        if self.box_bytes == 1024:
            return 16, 16
        across = 2 if self.box_bytes == 32 else BLOCK_BYTES // self.dtype.itemsize
        return (16, across) if self.layout in ("NZ", "ZZ") else (across, 16)

    @property
    def stored(self) -> tuple[int, int]:
        """The rows and columns that the layout is computed for."""
        if self.packing:
            return self.packing
        if self.compact == 1 and self.memory.startswith("L0"):
            return round_up(self.valid_rows, self.box[0]), round_up(self.valid_cols, self.box[1])
        return self.rows, self.cols

    def stored_as(self, rows: int, cols: int) -> "Tile":
        return self if (rows, cols) == self.stored else self._replace(packing=(rows, cols))

    def pad_value(self) -> Array:
        """Give the element that the tile's PadValue stands for: 1 is zero, 2 the largest, 3 the smallest."""
        if self.pad >= CUSTOM_PAD:
            return np.array(self.pad - CUSTOM_PAD, np.uint64).astype(UNSIGNED[self.dtype.itemsize]).view(self.dtype)
        # PTO defines no extremes for 8-bit floats and 64-bit integers, and pads them with zero.
        if self.pad < 2 or self.dtype in CODED or self.dtype.itemsize == (1 if is_float(self.dtype) else 8):
            return np.zeros((), self.dtype)
        limits = (np.inf, -np.inf) if is_float(self.dtype) else (np.iinfo(self.dtype).max, np.iinfo(self.dtype).min)
        return np.array(limits[self.pad - 2], self.dtype)

    def region(self, rows: int, cols: int, row: int = 0, col: int = 0) -> Access:
        """Cover `rows` by `cols` logical elements from (row, col), whatever the layout."""
        height, width = self.box
        all_rows, all_cols = self.stored
        # Element (height * a + i, width * b + j) lies at the dot product of (a, i, b, j) with these.
        strides = {
            "ND": (all_cols, 0, 1, 0),
            "DN": (1, 0, all_rows, 0),
            "NZ": (height * width, width, all_rows * width, 1),
            "ZZ": (all_cols * height, width, height * width, 1),
            "ZN": (all_cols * height, 1, height * width, height),
            "NN": (height * width, 1, all_rows * width, height),
        }[self.layout]
        (a, i), (b, j) = divmod(row, height), divmod(col, width)
        address = (self.address or 0) + (a * strides[0] + b * strides[2]) * self.dtype.itemsize
        if height == width == 1:
            return self.strided((rows, cols), strides[::2], 1, address)
        extents = (-(-(i + rows) // height), height, -(-(j + cols) // width), width)
        whole_boxes = (extents[0] * height, extents[2] * width) == (rows, cols)
        window = None if whole_boxes else (i, rows, j, cols)
        return Access(self.memory, -1, address, pattern(self.dtype, extents, strides, 2, window), self)

    def strided(self, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int, address: int) -> Access:
        return Access(self.memory, -1, address, pattern(self.dtype, extents, strides, row_axes), self)

    def packed(self, shape: tuple[int, int], start: int = 0) -> Access:
        """Cover consecutive elements, from the one at offset `start`, as a matrix of this shape."""
        return self.strided(shape, (shape[1], 1), 1, (self.address or 0) + start * self.dtype.itemsize)

    def valid_region(self) -> Access:
        return self.region(self.valid_rows, self.valid_cols)


def conv_tile(
    name: str, declared: str, memory: str, address: int | None, dtype: DType, layout: str, shape: tuple[int, ...]
) -> Tile:
    if layout == "NDC1HWC0" and len(shape) == 5:
        shape += (BLOCK_BYTES // dtype.itemsize,)
    rows, cols = prod(shape[:-1]), shape[-1]
    return Tile(name, declared, memory, address, dtype, rows, cols, rows, cols, conv=Conv(layout, shape))


class Tensor(NamedTuple):
    """A GlobalTensor as it stood when an instruction was issued."""

    name: str  # of the array that it points into
    pointer: int
    dtype: DType
    shape: tuple[int, ...]  # five extents
    strides: tuple[int, ...]  # in elements
    layout: str = "ND"

    def strided(
        self, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int, dtype: DType | None = None
    ) -> Access:
        return Access(GM, *locate(self.pointer), pattern(dtype or self.dtype, extents, strides, row_axes))


class OnChip(NamedTuple):
    """An intrinsic's pointer into one of the core's memories."""

    memory: str
    address: int
    dtype: DType
    buffer: Tile | None = None  # the one that its tensor was taken from, if it has one
    state: str = ""  # of that buffer in its queue, when the instruction was issued
    holder: Holder | None = None

    @property
    def name(self) -> str:
        return self.buffer.name if self.buffer else f"{self.memory} {self.address:#06x}"

    def covering(self, elements: Pattern, offset_bytes: int = 0) -> Access:
        return Access(self.memory, -1, self.address + offset_bytes, elements, self.buffer, holder=self.holder)

    def strided(
        self, extents: tuple[int, ...], strides: tuple[int, ...], row_axes: int, dtype: DType | None = None
    ) -> Access:
        return self.covering(pattern(dtype or self.dtype, extents, strides, row_axes))


class Mask(NamedTuple):
    """The vector unit's mask register: a bit for each lane, or in counter mode, in `low`, a number of elements."""

    high: int
    low: int
    is_counter: bool

"""The objects that a Python kernel works with, spelled as in C++.

Their public members are C++'s and no more. The front end uses special methods, as NumPy uses `__array__`:
`__operand__` gives what the instruction table takes for the object, and `__assign__` does TASSIGN.
"""

import operator
from collections.abc import Callable, Sequence
from enum import Enum, IntEnum
from math import prod
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from npuviz.frontends.python.containers import Opaque
from npuviz.frontends.python.tracing import current
from npuviz.frontends.python.variable_log import Address
from npuviz.isa import dtypes, operands
from npuviz.isa.control import scalar
from npuviz.isa.dtypes import DType
from npuviz.isa.operands import BLOCK_BYTES, CUSTOM_PAD, GM, LAYOUTS, MEMORY_OF_TILE_TYPE
from npuviz.isa.pto.matrix import scales

TileType = Enum("TileType", "Vec Mat Left Right Acc Bias Scaling ScaleLeft ScaleRight")
BLayout = Enum("BLayout", "RowMajor ColMajor")
SLayout = Enum("SLayout", "NoneBox RowMajor ColMajor")
Layout = Enum(
    "Layout",
    "ND DN NZ NC1HWC0 GNC1HWC0 NCHW GNCHW NHWC NDC1HWC0 NCDHW FRACTAL_Z FRACTAL_Z_3D "
    "MX_A_ND MX_A_DN MX_A_ZZ MX_B_ND MX_B_DN MX_B_NN",
)
CompactMode = IntEnum("CompactMode", "Null Normal RowPlusOne RowAlignedPadding", start=0)
PadValue = IntEnum("PadValue", "Null Zero Max Min", start=0)
_ELEMENT_TYPES = {dtype for name, dtype in dtypes.BY_CPP_NAME.items() if name not in ("double", "bool")}


def PadValueCustom(value: float, dtype: DTypeLike) -> int:
    """Make a `pad` that stands for this value in a tile of this type."""
    return CUSTOM_PAD + element_bits(value, element_type(dtype)) % CUSTOM_PAD


def element_bits(value: float, dtype: DType) -> int:
    return int(dtypes.scalar(value, dtype).view(dtypes.UNSIGNED[dtype.itemsize]))


def element_type(dtype: DTypeLike) -> DType:
    result = np.dtype(dtype)
    if result not in _ELEMENT_TYPES:
        raise TypeError(f"a tile or tensor cannot hold {result}; use half, bfloat16_t, float32_t or an integer type")
    return result


class Pointer(Address):
    """An array argument: a pointer into global memory. Add to it to move by elements; index it for scalar access."""

    def __init__(self, address: int, dtype: DType, shape: tuple[int, ...]) -> None:
        self._address = address
        self.dtype = dtype
        self.shape = shape  # of the whole array
        self.size = prod(shape)

    def __add__(self, elements: SupportsIndex) -> "Pointer":
        if isinstance(elements, Pointer):
            raise TypeError("array arguments are pointers, which cannot be added: load them into tiles, and use TADD")
        return Pointer(self._address + operator.index(elements) * self.dtype.itemsize, self.dtype, self.shape)

    __radd__ = __add__
    __array_ufunc__ = None  # so that a NumPy integer on the left defers to __radd__
    __iter__ = None  # indexing never raises, so Python's fallback would loop for ever

    def __sub__(self, elements: SupportsIndex) -> "Pointer":
        return self + -operator.index(elements)

    def view(self, dtype: DTypeLike) -> "Pointer":
        """Cast the pointer to another element type."""
        dtype = np.dtype(dtype)
        return Pointer(self._address, dtype, (self.size * self.dtype.itemsize // dtype.itemsize,))

    def __operand__(self) -> int:
        return self._address

    def _at(self, index: SupportsIndex) -> tuple[str, str, int]:
        if not isinstance(index, SupportsIndex):
            raise TypeError("an array argument is a pointer: index it with one integer, or write `x + offset`")
        address = (self + index).__operand__()
        return GM, current().request.array_name(address), address

    def __getitem__(self, index: SupportsIndex) -> Any:
        reply = current().issue(scalar.LOAD, (*self._at(index), self.dtype.itemsize))
        return dtypes.item(np.frombuffer(reply, self.dtype))

    def __setitem__(self, index: SupportsIndex, value: float) -> None:
        current().issue(scalar.STORE, (*self._at(index), dtypes.scalar(value, self.dtype).tobytes()))


def _five(values: Sequence[SupportsIndex], what: str, filler: int) -> tuple[int, ...]:
    if not 1 <= len(values) <= 5:
        raise ValueError(f"a tensor's {what} has one to five numbers, not {len(values)}")
    return (filler,) * (5 - len(values)) + tuple(map(operator.index, values))


def Shape(*extents: int) -> tuple[int, ...]:
    """Spell a shape as C++ does. A plain tuple does as well."""
    return extents


def Stride(*strides: int) -> tuple[int, ...]:
    """Spell strides, in elements, as C++ does. A plain tuple does as well."""
    return strides


class GlobalTensor(Opaque):
    """A view of global memory. Leading extents of 1 may be left out, and the strides of a packed tensor too."""

    def __init__(
        self, pointer: Pointer, shape: Sequence[int], stride: Sequence[int] | None = None, layout: Layout = Layout.ND
    ) -> None:
        if not isinstance(pointer, Pointer):
            raise TypeError(f"GlobalTensor takes one of the kernel's array arguments, not {type(pointer).__name__}")
        self._pointer, self._dtype, self._layout = pointer, element_type(pointer.dtype), Layout(layout).name
        self._shape = _five(shape, "shape", 1)
        if stride is None:
            _, second, third, rows, cols = self._shape
            inner = (1, rows) if layout is Layout.DN else (cols, 1)
            stride = (second * third * rows * cols, third * rows * cols, rows * cols, *inner)
        self._strides = _five(stride, "stride", 0)

    def data(self) -> Pointer:
        return self._pointer

    def __assign__(self, pointer: Pointer) -> None:
        self._pointer = pointer

    def __operand__(self) -> operands.Tensor:
        address = self._pointer.__operand__()
        name = current().request.array_name(address)
        return operands.Tensor(name, address, self._dtype, self._shape, self._strides, self._layout)


class Tile(Opaque):
    """A view of on-chip memory. It needs an address from TASSIGN before it is used.

    The arguments follow C++'s template arguments. Left, Right and Acc tiles get their own layouts by default, and
    a Mat tile NZ. Its name in the debugger is that of the variable that holds it, unless `name` is given.
    """

    def __init__(
        self,
        loc: TileType,
        dtype: DTypeLike,
        rows: int,
        cols: int,
        blayout: BLayout | None = None,
        valid_rows: int | None = None,
        valid_cols: int | None = None,
        slayout: SLayout | None = None,
        fractal_size: int | None = None,
        pad: int = PadValue.Null,
        compact: CompactMode = CompactMode.Null,
        *,
        name: str | None = None,
    ) -> None:
        memory, rows, cols = MEMORY_OF_TILE_TYPE[TileType(loc).name], operator.index(rows), operator.index(cols)
        if blayout is None and slayout is None:
            left = current().target.rules.left_layout
            usual = {"UB": "ND", "L0A": left, "L0B": "ZN", "Bias": "ND", "Scaling": "ND", **scales.LAYOUT_IN}
            layout = usual.get(memory, "NZ")
        else:
            layout = LAYOUTS[BLayout(blayout or BLayout.RowMajor).name, SLayout(slayout or SLayout.NoneBox).name]
        box_bytes = fractal_size or (1024 if memory == "L0C" else BLOCK_BYTES if memory in scales.LAYOUT_IN else 512)
        self._tile = operands.Tile(
            name or "", "", memory, None, element_type(dtype), rows, cols, rows, cols, layout, box_bytes, int(pad)
        )
        self.SetValidShape(rows if valid_rows is None else valid_rows, cols if valid_cols is None else valid_cols)
        self._tile = self._tile._replace(compact=int(CompactMode(compact)), dynamic=(False, False))
        self.Rows, self.Cols, self.DType = rows, cols, self._tile.dtype
        height, width = self._tile.box
        if rows < 1 or cols < 1:
            raise ValueError(f"a tile cannot be {rows}x{cols}")
        if (
            layout in ("ND", "DN")
            and (length := (cols if layout == "ND" else rows) * self.DType.itemsize) % BLOCK_BYTES
        ):
            lines = "rows" if layout == "ND" else "columns"
            raise ValueError(f"a tile's {lines} must be a multiple of {BLOCK_BYTES} bytes long, but these are {length}")
        if cols % width or (rows % height and rows != 1 and memory != "UB" and box_bytes != BLOCK_BYTES):
            raise ValueError(f"a {rows}x{cols} {layout} tile does not consist of whole {height}x{width} boxes")

    def GetValidRow(self) -> int:
        return self._tile.valid_rows

    def GetValidCol(self) -> int:
        return self._tile.valid_cols

    def SetValidShape(self, rows: int, cols: int) -> None:
        self._tile = self._tile._replace(valid_rows=operator.index(rows), valid_cols=operator.index(cols))
        self._tile = self._tile._replace(dynamic=(True, True))

    def SetKAligned(self, aligned: bool) -> None:
        self._tile = self._tile._replace(k_aligned=bool(aligned))

    def SetValidRow(self, rows: int) -> None:
        self.SetValidShape(rows, self.GetValidCol())

    def SetValidCol(self, cols: int) -> None:
        self.SetValidShape(self.GetValidRow(), cols)

    def GetValue(self, offset: int) -> Any:
        reply = current().issue("GetValue", (self.__operand__(), operator.index(offset)))
        return dtypes.item(np.frombuffer(reply, self.DType, 1))

    def SetValue(self, offset: int, value: float) -> None:
        current().issue("SetValue", (self.__operand__(), operator.index(offset), value))

    def __assign__(self, address: int, *, is_view: bool = False) -> None:
        tile = self._tile = self._tile._replace(address=address)
        # The name is not kept: the tile may be stored somewhere better before its first use.
        found = (tile.name, tile.declared) if tile.name else current().name_of(self)
        if found:
            current().bind(tile._replace(name=found[0], declared=found[1], is_view=is_view))

    def __operand__(self, *, named: bool = True) -> operands.Tile:
        """Describe the tile. The first use that needs its name settles it."""
        if not named:
            return self._tile
        if not self._tile.name and (found := current().name_of(self)):
            self._tile = self._tile._replace(name=found[0], declared=found[1])
        return (
            self._tile
            if self._tile.name
            else self._tile._replace(name=f"{self._tile.memory}@{self._tile.address or 0:#06x}")
        )


def _cube_tile(loc: TileType, compact: CompactMode, role: str) -> Callable[..., Tile]:
    def make(
        dtype: DTypeLike, rows: int, cols: int, valid_rows: int | None = None, valid_cols: int | None = None
    ) -> Tile:
        return Tile(loc, dtype, rows, cols, None, valid_rows, valid_cols, compact=compact)

    name = f"{loc.name.removeprefix('Scale')}Scale" if loc.name.startswith("Scale") else loc.name
    make.__name__ = make.__qualname__ = f"Tile{name}{'Compact' if compact else ''}"
    packing = " It is packed to the boxes that its valid region needs." if compact else ""
    make.__doc__ = f"Make a tile in {MEMORY_OF_TILE_TYPE[loc.name]}, for {role}.{packing}"
    return make


_PACKINGS = (CompactMode.Null, CompactMode.Normal)
TileLeft, TileLeftCompact = (_cube_tile(TileType.Left, mode, "the left operand of a product") for mode in _PACKINGS)
TileRight, TileRightCompact = (_cube_tile(TileType.Right, mode, "the right operand of a product") for mode in _PACKINGS)
TileAcc, TileAccCompact = (_cube_tile(TileType.Acc, mode, "a product") for mode in _PACKINGS)
TileLeftScale, TileLeftScaleCompact = (
    _cube_tile(TileType.ScaleLeft, mode, "a Left tile's scales") for mode in _PACKINGS
)
TileRightScale, TileRightScaleCompact = (
    _cube_tile(TileType.ScaleRight, mode, "a Right tile's scales") for mode in _PACKINGS
)


def TASSIGN(target: Tile | GlobalTensor, address: int | Pointer) -> None:
    """Give a tile its byte address in its buffer, or point a tensor somewhere else. Not a step."""
    if isinstance(target, GlobalTensor) and isinstance(address, Pointer):
        target.__assign__(address)
    elif isinstance(target, Tile) and isinstance(address, SupportsIndex):
        target.__assign__(operator.index(address))
    else:
        raise TypeError("TASSIGN takes a Tile and an integer, or a GlobalTensor and a pointer")


def TGET_SCALE_ADDR(dst: Tile, src: Tile) -> None:
    """Give a scale tile the address at which the cube looks for the scales of a Left or Right tile. Not a step."""
    if not (isinstance(dst, Tile) and isinstance(src, Tile)):
        raise TypeError("TGET_SCALE_ADDR takes a tile of scales, and the tile that they scale")
    if (address := src.__operand__(named=False).address) is None:
        raise ValueError("TGET_SCALE_ADDR needs a source that has an address: call TASSIGN on it first")
    dst.__assign__(address >> scales.ADDRESS_SHIFT)


def _alias(op: str, dst: Tile, src: Tile) -> tuple[operands.Tile, operands.Tile, int]:
    tiles = [tile.__operand__(named=False) for tile in (dst, src) if isinstance(tile, Tile)]
    if len(tiles) != 2 or tiles[0].memory != tiles[1].memory:
        raise TypeError(f"{op} needs two tiles of one TileType")
    new, old = tiles
    if old.address is None:
        raise ValueError(f"{op} needs a source that has an address: call TASSIGN on it first")
    return new, old, old.address


def TRESHAPE(dst: Tile, src: Tile) -> None:
    """Give `dst` the address of `src`, which has as many bytes. Nothing moves. Not a step."""
    new, old, address = _alias("TRESHAPE", dst, src)
    if new.size_bytes != old.size_bytes:
        raise ValueError(f"TRESHAPE needs two tiles of one size, not {new.size_bytes} and {old.size_bytes} bytes")
    if (new.box == (1, 1)) != (old.box == (1, 1)):
        raise ValueError("TRESHAPE cannot turn a fractal tile into a plain one, or back")
    dst.__assign__(address, is_view=True)


def TSUBVIEW(dst: Tile, src: Tile, row: int, col: int) -> None:
    """Give `dst` the address of an element of `src`, as if `src` had no boxes. `dst` keeps its pitch. Not a step."""
    _, old, address = _alias("TSUBVIEW", dst, src)
    offset = row * old.cols + col if old.layout in ("ND", "ZZ", "ZN") else col * old.rows + row
    dst.__assign__(operator.index(address + offset * old.dtype.itemsize), is_view=True)

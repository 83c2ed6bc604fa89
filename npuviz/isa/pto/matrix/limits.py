"""The limits that PTO's moves put on their tiles."""

from npuviz.isa.dtypes import cpp_name
from npuviz.isa.operands import Tensor, Tile
from npuviz.isa.table import Call, shape_text


def insist_same_size(call: Call, tile: Tile, other: Tile | Tensor) -> None:
    call.insist(
        tile.dtype.itemsize == other.dtype.itemsize,
        f"cannot pair {cpp_name(other.dtype)} in `{other.name}` with {cpp_name(tile.dtype)} in `{tile.name}`",
        "it does not convert, so both need elements of one size",
    )


def insist_same_type(call: Call, dst: Tile, src: Tile) -> None:
    call.insist(
        dst.dtype == src.dtype,
        f"cannot convert {cpp_name(src.dtype)} `{src.name}` to {cpp_name(dst.dtype)} `{dst.name}`",
    )


def require_inside(call: Call, tile: Tile, shape: tuple[int, int], row: int, col: int) -> None:
    call.require(
        row + shape[0] <= tile.rows and col + shape[1] <= tile.cols,
        f"covers {shape_text(shape)} elements from ({row}, {col}) of the {tile.rows}x{tile.cols} tile `{tile.name}`",
        "the index plus the valid shape must not exceed the larger tile",
    )


def require_aligned(call: Call, tile: Tile, index: tuple[int, int], units: tuple[int, int]) -> None:
    for axis, value, unit in zip(("row", "column"), index, units, strict=True):
        call.require(value % unit == 0, f"starts at {axis} {value} of `{tile.name}`, which is not a multiple of {unit}")

"""What all the instructions that move data have in common."""

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import Array, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, Tensor, Tile
from npuviz.isa.table import Call, shape_text

_MAX_ELEMENTS = 1 << 24


def unchanged(values: Array) -> Array:
    return values


def copy(call: Call, source: Access, target: Access, phrase: str, form: str = "") -> Instruction:
    """Copy element by element between two accesses of one shape, on the call's pipe. `form` may have its own cost."""
    costs, size_bytes = call.target.costs, target.pattern.size_bytes
    if source.memory == target.memory:
        cycles = costs.vector_cycles("TMOV", "", 1, size_bytes)
    else:
        cycles = costs.transfer_cycles(source.memory, target.memory, size_bytes, form)
    step = Instruction(call.pipe, cycles, phrase, (source,), (target,), compute=unchanged, flow=worst_in_place)
    step.shared_bytes = size_bytes if GM in (source.memory, target.memory) else 0
    return step


def block_elements(operand: Tile | Tensor) -> int:
    """Give C0: the number of elements in a 32-byte block."""
    return BLOCK_BYTES // operand.dtype.itemsize


def insist_plausible(call: Call, *extents: int) -> None:
    """Stop before building an access from sizes that have wrapped or were never set."""
    size = 1
    for extent in extents:
        size *= max(1, extent)
    call.insist(min(extents) >= 0 and size <= _MAX_ELEMENTS, f"would move {shape_text(extents)} elements")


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

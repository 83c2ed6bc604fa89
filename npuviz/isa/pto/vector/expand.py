"""Broadcasting: one value for each row or each column, alone or combined with a whole tile."""

import numpy as np

from npuviz.isa import arithmetic
from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Barrier, Compute, Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile, reserved_scratch, round_up
from npuviz.isa.pto import in_place
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    Steps,
    check_row_major,
    check_tiles,
    check_types,
    check_valid,
    idle,
    scratch,
    step,
)
from npuviz.isa.table import Call, declare, instruction, shape_text
from npuviz.targets import Feature

_MAX_REPEAT_FIELD = 255


def _spread(shape: tuple[int, int]) -> Compute:
    return lambda values: np.broadcast_to(values, shape)


@instruction(pipe="V")
def TROWEXPAND(call: Call, dst: Tile, src: Tile) -> Steps:
    """Fill each row with the first element of that row of src. On A2A3, pipe S usually fetches them while V waits."""
    check_row_major(call, dst)
    call.insist_in("UB", src)
    check_types(call, call.dtypes(), dst, src)
    rows = dst.valid_rows
    # A chip may have a vector instruction for one case: consecutive values, each to fill one block.
    in_blocks = (
        call.rules.vector_broadcasts_blocks
        and dst.cols * dst.dtype.itemsize == BLOCK_BYTES
        and dst.dtype.itemsize > 1
        and not any(dst.dynamic + src.dynamic)
        and (dst.valid, src.valid) == ((dst.rows, dst.cols), (src.rows, src.cols))
        and src.valid == ((1, rows) if src.layout == "ND" else (rows, 1))
    )
    if not in_blocks:
        check_valid(call, (rows, src.valid_cols), src)
    column = src.packed((rows, 1)) if in_blocks else src.region(rows, 1)
    phrase = f"spreads {src.name} along the rows of {dst.name}"
    work = step(call, phrase, [column], [dst.valid_region()], _spread(dst.valid))
    if work.writes and rows > 1 and not in_place.lies_on(work.writes[0], column):
        in_place.check_in_order(call, work.writes[0], [column])
    return work if in_blocks else scalar_handover.scalar_first(call, work)


@instruction(pipe="V")
def TCOLEXPAND(call: Call, dst: Tile, src: Tile) -> Instruction:
    """Copy the first row of src into every row."""
    check_tiles(call, call.dtypes(), dst, src)
    check_valid(call, (src.valid_rows, dst.valid_cols), src)
    phrase = f"copies the first row of {src.name} into every row of {dst.name}"
    return step(call, phrase, [src.region(1, dst.valid_cols)], [dst.valid_region()], _spread(dst.valid))


def _first_is_whole(call: Call, dst: Tile, src0: Tile, src1: Tile) -> bool:
    """Either source may be the broadcast one: it is told by its shape."""
    call.insist(
        dst.valid in (src0.valid, src1.valid),
        f"writes {shape_text(dst.valid)} elements, but `{src0.name}` has {shape_text(src0.valid)} valid "
        f"and `{src1.name}` has {shape_text(src1.valid)}",
        "one source must have the destination's valid region",
    )
    return src0.valid == dst.valid and src0.layout == "ND"


def _per_row(call: Call, dst: Tile, tile: Tile) -> Access:
    """A column-major tile holds one value for each row, and a row-major one a block that repeats along the row."""
    call.insist_in("UB", tile)
    block = BLOCK_BYTES // tile.dtype.itemsize
    width = block if tile.layout == "ND" else 1
    call.require(
        tile.valid_cols == width or 0 in dst.valid,
        f"broadcasts `{tile.name}`, which is {tile.layout} with {tile.valid_cols} valid columns",
        f"make it column-major with one column, or row-major with {block} valid columns",
    )
    check_valid(call, (dst.valid_rows, tile.valid_cols), tile)
    return tile.region(dst.valid_rows, min(width, dst.valid_cols))


def _repeated(function: Function, cols: int) -> Function:
    def widen(x: Array) -> Array:
        return x if x.shape[1] in (1, cols) else x[:, np.arange(cols) % x.shape[1]]

    return lambda a, b: function(widen(a), widen(b))


def _block_room(call: Call, rows: int, tmp: Tile | None) -> list[Access]:
    """Run in stages, it first spreads each row's value over a block, in groups of eight rows."""
    size_bytes = BLOCK_BYTES * (round_up(rows, 8) if rows < 256 else 240)
    if tmp is None and call.rules.vector_stages_in_ub:
        return [reserved_scratch(size_bytes)]
    return scratch(call, tmp, size_bytes)


def _check_row_repeats(call: Call, dst: Tile, whole: Tile) -> None:
    """Where the type of `dst` says that all its columns are valid, each row is a repeat of one vector instruction.

    PTO narrows the count and the strides unchecked (include/pto/npu/a2a3/TColExpandBinOp.hpp).
    """
    if not call.target.has(Feature.VECTOR_REPEATS) or dst.dynamic[1] or dst.valid_cols != dst.cols:
        return
    row_blocks = max(dst.cols, whole.cols) * dst.dtype.itemsize // BLOCK_BYTES if dst.valid_rows > 1 else 0
    for what, value in (("count of rows", dst.valid_rows), ("distance between rows, in blocks", row_blocks)):
        call.require(
            value <= _MAX_REPEAT_FIELD,
            f"has {value:,} as its {what}, which has 8 bits and so becomes {value & _MAX_REPEAT_FIELD}; "
            "the values shown here are those that were meant",
            f"use smaller tiles, or give `{dst.name}` its valid columns at run time, so that PTO goes row by row",
        )


def _combining(suffix: str, function: Function, formula: str, barrier: Barrier | None = None) -> None:
    def phrase(dst: Tile, src0: Tile, src1: Tile, line: str) -> str:
        return f"puts {formula.format(src0.name, src1.name)}, with one value for each {line}, into {dst.name}"

    def by_row(call: Call, dst: Tile, src0: Tile, src1: Tile, tmp: Tile | None = None) -> Instruction:
        check_types(call, call.dtypes(), dst, src0, src1)
        if 0 in dst.valid:
            return idle(call)
        in_order = _first_is_whole(call, dst, src0, src1) and not (src1.valid == dst.valid and src1.cols > src0.cols)
        whole, part = (src0, src1) if in_order else (src1, src0)
        check_row_major(call, dst, whole)
        reads = [whole.region(*dst.valid), _per_row(call, dst, part)]
        staged = part.layout != "ND"
        in_place.check_in_order(call, dst.valid_region(), reads[:1])
        work = step(
            call,
            phrase(dst, src0, src1, "row"),
            reads if in_order else reads[::-1],
            [dst.valid_region()],
            _repeated(function, dst.valid_cols),
            _repeated(np.maximum, dst.valid_cols),
            clobbers=_block_room(call, dst.valid_rows, tmp) if staged else (),
            barrier="inside" if staged else barrier,
        )
        return in_place.check_own_tmp(call, work)

    def by_column(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
        check_tiles(call, call.dtypes(), dst, src0, src1)
        if 0 in dst.valid:
            return idle(call)
        in_order = _first_is_whole(call, dst, src0, src1)
        whole, part = (src0, src1) if in_order else (src1, src0)
        check_valid(call, (part.valid_rows, dst.valid_cols), part)
        reads = [whole.region(*dst.valid), part.region(1, dst.valid_cols)]
        in_place.check_in_order(call, dst.valid_region(), reads[1:])
        _check_row_repeats(call, dst, whole)
        text = phrase(dst, src0, src1, "column")
        return step(call, text, reads if in_order else reads[::-1], [dst.valid_region()], function, barrier=barrier)

    doc = f"Compute {formula.format('src0', 'src1')}, where one source has a single value for each"
    declare(f"TROWEXPAND{suffix}", "V", f"{doc} row. Without tmp, A2A3 overwrites UB from 184 KiB.", by_row)
    declare(f"TCOLEXPAND{suffix}", "V", f"{doc} column.", by_column)


_combining("ADD", np.add, "{} + {}")
_combining("SUB", np.subtract, "{} - {}")
_combining("MUL", np.multiply, "{} * {}")
_combining("DIV", arithmetic.divide, "{} / {}")
_combining("MAX", np.maximum, "max({}, {})")
_combining("MIN", np.minimum, "min({}, {})")
_combining("EXPDIF", arithmetic.exp_of_difference, "exp({} - {})", "inside")

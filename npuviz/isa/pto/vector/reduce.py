"""Sums, products and extremes of each row or each column."""

import numpy as np

from npuviz.isa.base import Barrier, Compute, Instruction
from npuviz.isa.dtypes import F32, Array, is_float
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile
from npuviz.isa.pto import in_place
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    FLOATS,
    REPEAT_BYTES,
    Steps,
    check_row_major,
    check_tiles,
    check_types,
    check_valid,
    rows_of,
    scratch,
    scratch_rows,
    step,
    worst_of_column,
    worst_of_row,
)
from npuviz.isa.table import Call, declare, instruction

_GROUPED_SHAPES = {(64, 128), (32, 256), (16, 512), (8, 1024)}  # PTO reduces their rows by a quicker way


def one_per_row(call: Call, dst: Tile, src: Tile) -> Access:
    """Cover the place of each row's result: the destination's first column."""
    call.insist_in("UB", dst)
    call.require(
        dst.layout == "ND" or (dst.layout == "DN" and dst.cols == 1),
        f"needs `{dst.name}` to be row-major, or column-major with one column",
    )
    check_valid(call, (src.valid_rows, dst.valid_cols), dst)
    return dst.region(src.valid_rows, min(1, src.valid_cols))


def one_per_column(call: Call, dst: Tile, src: Tile) -> Access:
    """Cover the place of each column's result: the destination's first row."""
    check_row_major(call, dst)
    check_valid(call, (dst.valid_rows, src.valid_cols), dst)
    return dst.region(min(1, src.valid_rows), src.valid_cols)


def _folding_room(call: Call, tmp: Tile, src: Tile, pairwise: bool) -> list[Access]:
    """Run in stages, it folds a row longer than one repeat into tmp: a sum pairwise, an extreme onto one repeat."""
    row_bytes = src.valid_cols * src.dtype.itemsize
    if row_bytes <= REPEAT_BYTES or not call.rules.vector_stages_in_ub:
        return scratch(call, tmp, 0)
    needed_bytes = REPEAT_BYTES * (max(1, row_bytes // REPEAT_BYTES // 2) if pairwise else 1)
    call.require(
        src.valid_rows < 2 or tmp.cols * tmp.dtype.itemsize >= needed_bytes,
        f"needs rows of {needed_bytes} bytes in `{tmp.name}`, but they have {tmp.cols * tmp.dtype.itemsize}",
        f"give `{tmp.name}` the shape of `{src.name}`",
    )
    return scratch_rows(call, tmp, src.valid_rows, needed_bytes)


def _check_folding(call: Call, work: Instruction) -> None:
    """A source can be folded onto itself, if it is not needed afterwards."""
    elsewhere = [room for room in work.clobbers if not in_place.lies_on(room, work.reads[0])]
    in_place.check_tmp(call, elsewhere, work.reads, "warning")


def _row_reduction(name: str, function: np.ufunc, noun: str) -> None:
    def compute(x: Array) -> Array:
        return np.asarray(function.reduce(x.astype(F32) if is_float(x.dtype) else x, axis=1, keepdims=True))

    def build(call: Call, dst: Tile, src: Tile, tmp: Tile) -> Steps:
        check_row_major(call, src)
        check_types(call, call.dtypes(), src, dst)
        by_scalar = function is np.multiply or not is_float(src.dtype)
        is_grouped = src.dtype == F32 and dst.layout != "ND" and src.valid == (src.rows, src.cols) in _GROUPED_SHAPES
        if by_scalar:
            used = scratch(call, tmp, BLOCK_BYTES)
        elif is_grouped:  # the first stage leaves one value for each block
            used = scratch(call, tmp, src.size_bytes // BLOCK_BYTES * src.dtype.itemsize)
        else:
            used = _folding_room(call, tmp, src, function is np.add)
        phrase = f"puts the {noun} of each row of {src.name} into {dst.name}"
        out = one_per_row(call, dst, src)
        work = step(call, phrase, [src.valid_region()], [out], compute, worst_of_row, clobbers=used, barrier="pipe")
        if by_scalar:  # tmp is filled afresh before each row
            in_place.check_tmp(call, work.clobbers, work.reads + (work.writes if src.valid_rows > 1 else ()))
            return scalar_handover.scalar_last(call, work)
        _check_folding(call, work)
        if is_grouped:
            work.cycles = call.target.costs.vector_cycles(name, "grouped", 1, src.size_bytes)
        return work

    declare(name, "V", f"Take the {noun} of each row.", build)


_row_reduction("TROWSUM", np.add, "sum")
_row_reduction("TROWPROD", np.multiply, "product")
_row_reduction("TROWMAX", np.maximum, "maximum")
_row_reduction("TROWMIN", np.minimum, "minimum")


def _columns(call: Call, noun: str, compute: Compute, dst: Tile, src: Tile, *clobbers: Access) -> Instruction:
    check_tiles(call, call.dtypes(), src, dst)
    out = one_per_column(call, dst, src)
    phrase = f"puts the {noun} of each column of {src.name} into {dst.name}"
    # The sum of a single row can be a bare copy.
    barrier: Barrier | None = None if call.op == "TCOLSUM" and src.valid_rows == 1 else "pipe"
    work = step(call, phrase, [src.valid_region()], [out], compute, worst_of_column, clobbers=clobbers, barrier=barrier)
    _check_folding(call, work)
    if call.rules.vector_stages_in_ub and not clobbers and src.valid_rows > 1:  # the first row is copied to dst first
        in_place.check_apart(call, out, [src.region(src.valid_rows - 1, src.valid_cols, 1)])
    return work


def _row_by_row(call: Call, function: np.ufunc) -> Compute:
    """Round after each row, as the device does."""

    def compute(rows: Array) -> Array:
        if in_pairs:
            paired = 1 + (len(rows) - 1) // 2 * 2
            rows = np.vstack([rows[:1], function(rows[1:paired:2], rows[2:paired:2]), rows[paired:]])
        return function.accumulate(rows, axis=0, dtype=rows.dtype)[-1:]

    in_pairs = call.rules.reduces_rows_in_pairs
    return compute


def _column_reduction(name: str, function: np.ufunc, noun: str) -> None:
    def build(call: Call, dst: Tile, src: Tile) -> Instruction:
        return _columns(call, noun, _row_by_row(call, function), dst, src)

    declare(name, "V", f"Take the {noun} of each column.", build)


_column_reduction("TCOLPROD", np.multiply, "product")
_column_reduction("TCOLMAX", np.maximum, "maximum")
_column_reduction("TCOLMIN", np.minimum, "minimum")


def _sum_in_pairs(values: Array, odd_row_joins: int) -> Array:
    while len(values) > 1:
        pairs = values[:-1:2] + values[1::2]
        if len(values) % 2:
            pairs[odd_row_joins] += values[-1]
        values = pairs
    return values


@instruction(pipe="V")
def TCOLSUM(call: Call, dst: Tile, src: Tile, tmp: Tile | None = None, isBinary: int = False) -> Instruction:
    """Take the sum of each column: row by row, or with `isBinary` as a tree, in tmp."""
    if not (tmp and isBinary):
        return _columns(call, "sum", _row_by_row(call, np.add), dst, src)
    call.insist_in("UB", tmp)
    used = rows_of(tmp, src.dtype, src.valid_rows // 2, src.valid_cols)
    joins = 0 if call.rules.odd_row_joins_first_pair else -1
    return _columns(call, "sum", lambda values: _sum_in_pairs(values, joins), dst, src, used)


@instruction(pipe="V")
def TPAIRREDUCESUM(call: Call, dst: Tile, src: Tile) -> Instruction:
    """Add neighbouring columns in pairs, into the left half of the destination."""
    check_tiles(call, FLOATS, dst, src)
    check_valid(call, dst.valid, src)
    rows, pairs = dst.valid_rows, dst.valid_cols // 2
    return step(
        call,
        f"adds the columns of {src.name} in pairs into {dst.name}",
        [src.region(rows, 2 * pairs)],
        [dst.region(rows, pairs)],
        lambda x: x[:, ::2] + x[:, 1::2],
        lambda marks: np.maximum(marks[:, ::2], marks[:, 1::2]),
        barrier="pipe",
    )

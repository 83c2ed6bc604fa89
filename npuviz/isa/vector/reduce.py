"""Sums, products and extremes of each row or each column."""

from functools import reduce

import numpy as np

from npuviz.isa.base import Compute, Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access, Tile
from npuviz.isa.table import Call, instruction
from npuviz.isa.vector.common import ARITHMETIC, LONGS, NUMBERS, Types, check_tiles, is_a2a3, step, types


def worst_of_column(marks: Array) -> Array:
    return np.asarray(marks.max(axis=0, keepdims=True, initial=0))


def _columns(
    call: Call, noun: str, compute: Compute, allowed: Types, dst: Tile, src: Tile, *clobbers: Access
) -> Instruction:
    check_tiles(call, allowed, src, dst)
    call.require(
        dst.valid_cols == src.valid_cols,
        f"reduces {src.valid_cols} columns of `{src.name}`, but `{dst.name}` has {dst.valid_cols} valid columns",
        "give the tiles the same number of valid columns",
    )
    out = dst.region(min(1, src.valid_rows), src.valid_cols)
    phrase = f"puts the {noun} of each column of {src.name} into {dst.name}"
    compute = compute if src.valid_rows else np.copy
    return step(call, phrase, [src.valid_region()], [out], compute, worst_of_column, clobbers=clobbers, barrier=True)


def _row_by_row(function: np.ufunc) -> Compute:
    return lambda values: reduce(function, values)[None]


def _sum_in_pairs(values: Array, odd_row_joins: int) -> Array:
    while len(values) > 1:
        pairs = values[:-1:2] + values[1::2]
        if len(values) % 2:
            pairs[odd_row_joins] += values[-1]
        values = pairs
    return values


@instruction(pipe="V")
def TCOLSUM(call: Call, dst: Tile, src: Tile, tmp: Tile | None = None, isBinary: int = False) -> Instruction:
    """Sum each column: row by row, or with `isBinary` as a tree, in tmp."""
    allowed = types(ARITHMETIC, (*NUMBERS, *LONGS))
    if not (tmp and isBinary):
        return _columns(call, "sum", _row_by_row(np.add), allowed, dst, src)
    call.insist_in("UB", tmp)
    as_source = tmp._replace(dtype=src.dtype, cols=tmp.cols * tmp.dtype.itemsize // src.dtype.itemsize)
    used = as_source.region(src.valid_rows // 2, src.valid_cols)._replace(tile=tmp)
    joins = 0 if is_a2a3(call) else -1
    return _columns(call, "sum", lambda values: _sum_in_pairs(values, joins), allowed, dst, src, used)

"""Where in each row or column the extreme lies. Of equal elements, the first wins."""

import numpy as np

from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import I32, U32, Array
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile, round_up
from npuviz.isa.pto import in_place
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    REPEAT_BYTES,
    WORDS,
    Steps,
    check_row_major,
    check_types,
    scratch,
    scratch_rows,
    step,
    worst_of_column,
    worst_of_row,
)
from npuviz.isa.pto.vector.reduce import one_per_column, one_per_row
from npuviz.isa.table import Call, declare


def _search(
    call: Call, find: Function, noun: str, axis: int, src: Tile, outputs: list[Tile], used: list[Access]
) -> Instruction:
    """`outputs` is the tile for the indices, perhaps after one for the values."""
    *values, indices = outputs
    check_row_major(call, src)
    check_types(call, call.dtypes(), src, *values)
    call.require_dtype(indices, WORDS if values and src.dtype.itemsize == 2 else (I32, U32))

    def compute(x: Array) -> list[Array]:
        found = find(x, axis=axis, keepdims=True)
        return [np.take_along_axis(x, found, axis), found] if values else [found]

    writes = [(one_per_row if axis else one_per_column)(call, tile, src) for tile in outputs]
    phrase = f"finds the {noun} of each {'row' if axis else 'column'} of {src.name}, and its index in {indices.name}"
    flow = worst_of_row if axis else worst_of_column
    in_place.check_tmp(call, used, [src.valid_region()], "warning" if axis else "error")
    return step(call, phrase, [src.valid_region()], writes, compute, flow, clobbers=used, barrier="pipe")


def _declare(find: Function, suffix: str, noun: str) -> None:
    def by_row(call: Call, first: Tile, second: Tile, third: Tile, fourth: Tile | None = None) -> Steps:
        outputs, src, tmp = ([first, second], third, fourth) if fourth else ([first], second, third)
        repeats = -(-src.valid_cols * src.dtype.itemsize // REPEAT_BYTES)
        pair_bytes = 2 * src.dtype.itemsize  # tmp holds a value and an index for each repeat
        if repeats > 1:
            used = scratch_rows(call, tmp, src.valid_rows, repeats * pair_bytes)
        else:
            used = scratch(call, tmp, src.valid_rows * pair_bytes if fourth else 0)
        work = _search(call, find, noun, 1, src, outputs, used)
        by_scalar = repeats > 1 or (fourth and any(tile.cols != 1 for tile in outputs))
        return scalar_handover.scalar_last(call, work) if by_scalar else work

    def by_column(call: Call, first: Tile, second: Tile, third: Tile, fourth: Tile | None = None) -> Instruction:
        outputs, src, tmp = ([first, second], third, fourth) if fourth else ([first], second, third)
        strip_bytes = min(REPEAT_BYTES, round_up(src.valid_cols * src.dtype.itemsize, BLOCK_BYTES))
        return _search(call, find, noun, 0, src, outputs, scratch(call, tmp, 2 * strip_bytes))

    forms = "Call it as (dstIdx, src, tmp), or as (dstVal, dstIdx, src, tmp) to get the value as well."
    declare(f"TROWARG{suffix}", "V", f"Find the index of each row's {noun}. {forms}", by_row)
    declare(f"TCOLARG{suffix}", "V", f"Find the index of each column's {noun}. {forms}", by_column)


_declare(np.argmax, "MAX", "maximum")
_declare(np.argmin, "MIN", "minimum")

"""Moves from a Mat tile to the cube's own buffers: Left, Right, Bias and Scaling."""

from functools import partial

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.coded import PAIRS, halves, joined
from npuviz.isa.copying import block_elements, copy
from npuviz.isa.dtypes import Array, cpp_name
from npuviz.isa.operands import Tile, round_up
from npuviz.isa.pairs import in_pairs, index_in_pairs
from npuviz.isa.pto.matrix.convolution import filter_matrix
from npuviz.isa.pto.matrix.limits import insist_same_type, require_aligned, require_inside
from npuviz.isa.table import Call

_BOX_BYTES = 512


def as_cube_sees(call: Call, tile: Tile) -> Tile:
    """Give a Left, Right or Acc tile the layout that the hardware uses, whatever was declared."""
    layout = {"L0A": call.rules.left_layout, "L0B": "ZN", "L0C": "NZ"}[tile.memory]
    return tile._replace(layout=layout, box_bytes=1024 if tile.memory == "L0C" else _BOX_BYTES)


def as_vector(tile: Tile) -> Tile:
    """See a tile as one plain row, as TGEMV does its left operand."""
    return tile._replace(layout="ND").stored_as(1, tile.cols)


def fill_operand(call: Call, dst: Tile, src: Tile, row: int, col: int) -> Instruction:
    """Fill a Left or Right tile. Whole boxes move: all of them, or for a compact tile those with valid elements."""
    call.pipe, phrase = "MTE1", f"moves {src.name} to {dst.name}"
    insist_same_type(call, dst, src)
    from_filter, dst = bool(src.conv), as_cube_sees(call, dst)
    if from_filter:
        call.insist_in("L0B", dst)
        src = filter_matrix(call, src)
    require_inside(call, src, dst.valid, row, col)
    per_byte = 2 if dst.dtype in PAIRS else 1
    if dst.memory == "L0A" and src.rows == 1 and src.layout != "NZ":
        unit = _BOX_BYTES // dst.dtype.itemsize
        require_aligned(call, src, (row, col), (1, unit * per_byte))
        dst, src, col = in_pairs(dst), in_pairs(src), col // per_byte
        cols = round_up(dst.valid_cols, unit)
        return copy(call, as_vector(src).region(1, cols, 0, col), as_vector(dst).region(1, cols), phrase)

    call.insist(
        src.layout in ("NZ", "ZN"),
        f"needs the Mat tile `{src.name}` in layout NZ or ZN, not {src.layout}",
        "declare it with BLayout::ColMajor and SLayout::RowMajor, and TLOAD will convert",
    )
    transposes = (src.layout == "NZ") != (dst.memory == "L0A")
    square = max(16, block_elements(dst))
    units = (dst.box[0], dst.box[1] * per_byte) if dst.memory == "L0A" else (dst.box[0] * per_byte, dst.box[1])
    require_aligned(call, src, (row, col), (square * per_byte,) * 2 if transposes else units)
    dst, src, (row, col) = in_pairs(dst), in_pairs(src), index_in_pairs(src, row, col)
    keeps_whole = call.rules.extract_transposes_whole_byte_tiles and (call.op, dst.memory) == ("TEXTRACT", "L0A")
    packs_bytes = dst.dtype.itemsize == 1 and not keeps_whole
    if from_filter or dst.compact == 1 or (transposes and packs_bytes):
        height, width = dst.box
        if dst.memory == "L0A" and (transposes or dst.k_aligned):
            width = square
        shape = round_up(dst.valid_rows, height), round_up(dst.valid_cols, width)
    else:
        shape = dst.rows, dst.cols
    target, regroups = dst.stored_as(*shape).region(*shape), transposes and dst.dtype in PAIRS
    if regroups:
        shape = (shape[0] // 2, shape[1] * 2) if dst.memory == "L0A" else (shape[0] * 2, shape[1] // 2)
    step = copy(call, src.region(*shape, row, col), target, phrase, "" if shape == (src.rows, src.cols) else "window")
    if regroups:
        axis = int(dst.memory == "L0A")
        step.compute, step.flow = partial(_paired_along, axis), partial(_marks_paired_along, axis)
    return step


def _paired_along(axis: int, pairs: Array) -> Array:
    """Part 4-bit floats that share bytes along one axis, and pair them along the other."""
    return joined(halves(pairs, 1 - axis), pairs.dtype, axis)


def _marks_paired_along(axis: int, marks: Array) -> Array:
    each = marks.repeat(2, axis=1 - axis)
    return np.asarray(np.maximum(each[:, ::2], each[:, 1::2]) if axis else np.maximum(each[::2], each[1::2]))


def fill_row(call: Call, dst: Tile, src: Tile) -> Instruction:
    """Fill a Bias tile on MTE1, or a Scaling tile on FIX, from a whole Mat tile of one row."""
    if dst.memory == "Bias":
        converted = call.target.instructions.bias_conversions.get(cpp_name(src.dtype))
        call.pipe, burst_bytes, allowed = "MTE1", 64, converted == cpp_name(dst.dtype)
    else:
        call.pipe, burst_bytes, allowed = "FIX", 128, src.dtype == dst.dtype and src.dtype.itemsize == 8
    call.insist(
        allowed, f"cannot fill the {cpp_name(dst.dtype)} {dst.memory} tile `{dst.name}` with {cpp_name(src.dtype)}"
    )
    call.insist(src.rows == 1, f"needs one row in `{src.name}`, not {src.rows}")
    size_bytes = (src if call.rules.row_move_follows_source else dst).size_bytes
    call.require(size_bytes % burst_bytes == 0, f"moves {size_bytes} bytes, which is not a multiple of {burst_bytes}")
    return copy(call, src.packed((1, src.cols)), dst.packed((1, src.cols)), f"moves {src.name} to {dst.name}")

"""The way that the scales of an MX format take to the cube: from global memory or UB, through L1, to L0.

A left operand's scales lie in ZZ boxes of 16 rows by 2 groups, and a right operand's in NN boxes of 2 groups by 16
columns. Beside each of L0A and L0B is a buffer for them, a sixteenth of its size.
"""

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.copying import copy, insist_plausible
from npuviz.isa.dtypes import F8_E8M0, U8, Array
from npuviz.isa.operands import BLOCK_BYTES, Access, Tensor, Tile, round_up
from npuviz.isa.pto.matrix.from_l1 import as_vector
from npuviz.isa.pto.matrix.limits import insist_same_type, require_aligned, require_inside
from npuviz.isa.table import Call, shape_text
from npuviz.targets import Feature

LAYOUT_IN = {"L0A_MX": "ZZ", "L0B_MX": "NN"}
ADDRESS_SHIFT = 4  # from an operand's address to that of its scales


def is_load(dst: Tile, src: Tensor) -> bool:
    return src.layout.startswith("MX_") or (dst.memory, dst.layout, dst.rows) == ("L1", "ZZ", 1)


def _insist_boxes(call: Call, tile: Tile, layout: str) -> None:
    order = "RowMajor" if layout == "ZZ" else "ColMajor"
    call.insist(
        (tile.layout, tile.box_bytes) == (layout, BLOCK_BYTES) and tile.dtype.itemsize == 1,
        f"needs the scales in `{tile.name}` to be bytes in {layout} boxes of {BLOCK_BYTES}",
        f"declare it with BLayout::{order}, SLayout::{order} and a fractal size of {BLOCK_BYTES}",
    )


def load(call: Call, dst: Tile, src: Tensor) -> tuple[Access, Access, Access]:
    """Give the scales in global memory, their place in the tile, and the rest of its last boxes, which is zeroed."""
    call.insist_chip_has(Feature.MX_FORMATS, "of scales")
    call.insist_in("L1", dst)
    call.require_dtype(dst, (F8_E8M0,))
    _insist_boxes(call, dst, "NN" if src.layout.startswith("MX_B") else "ZZ")
    (s0, s1, s2, _, _), (t0, t1, t2, t3, _), (rows, cols) = src.shape, src.strides, dst.valid
    if dst.rows == 1 and dst.layout == "ZZ":  # for TGEMV_MX, which takes a plain row
        line = as_vector(dst)
        return src.strided((1, cols), (0, 1), 1, dst.dtype), line.region(1, cols), line.region(0, 0)
    pitch = t2 // (t3 or 1) * 2
    # The extents and strides of the rows' axes, and then those of the columns'.
    down, across = {
        "MX_A_ZZ": (((s0, t0), (s1, t1), (16, 2)), ((s2, 32), (2, 1))),
        "MX_A_ND": (((rows, t2),), ((cols // 2 * 2, 1),)),
        "MX_A_DN": (((rows, 2),), ((cols // 2, pitch), (2, 1))),
        "MX_B_NN": (((s2, 32), (2, 1)), ((s0, t0), (s1, t1), (16, 2))),
        "MX_B_ND": (((rows // 2, pitch), (2, 1)), ((cols, 2),)),
        "MX_B_DN": (((rows // 2 * 2, 1),), ((cols, t2),)),
    }[src.layout]
    extents, strides = zip(*down, *across, strict=True)
    insist_plausible(call, *extents)
    source = src.strided(extents, strides, len(down), dst.dtype)
    rows, cols = source.pattern.shape
    call.require(
        rows <= dst.rows and cols <= dst.cols,
        f"loads {shape_text((rows, cols))} scales into the {dst.rows}x{dst.cols} tile `{dst.name}`",
    )
    tail = dst.region(-rows % 16, cols, rows, 0) if dst.layout == "ZZ" else dst.region(rows, -cols % 16, 0, cols)
    return source, dst.region(rows, cols), tail


def fill(call: Call, dst: Tile, src: Tile, row: int, col: int) -> Instruction:
    """Fill a ScaleLeft or ScaleRight tile. Whole boxes move, as they do to Left and Right."""
    call.pipe, phrase = "MTE1", f"moves {src.name} to {dst.name}"
    insist_same_type(call, dst, src)
    for tile in (dst, src):
        _insist_boxes(call, tile, LAYOUT_IN[dst.memory])
    require_inside(call, src, dst.valid, row, col)
    require_aligned(call, src, (row, col), dst.box)
    if dst.rows == 1 and dst.layout == "ZZ":
        # The chip takes each step of two columns for a whole box.
        source = as_vector(src).region(1, dst.valid_cols, 0, col // 2 * BLOCK_BYTES)
        return copy(call, source, as_vector(dst).region(1, dst.valid_cols), phrase)
    (rows, cols), (height, width) = dst.stored, dst.box
    shape = rows - rows % height, cols - cols % width
    return copy(call, src.region(*shape, row, col), dst.region(*shape), phrase)


def into_boxes(call: Call, dst: Tile, src: Tile, tmp: Tile, axis: int) -> Instruction:
    """Put the scales that TQUANT made into ZZ boxes. Those of groups that run down the columns are transposed."""
    call.pipe, phrase = "V", f"puts the scales in {src.name} into boxes in {dst.name}"
    call.insist_chip_has(Feature.MX_FORMATS, "with a tmp tile")
    call.insist_in("UB", dst, src, tmp)
    call.ignore_valid_region(tmp)
    call.insist(axis in (0, 1), f"is given the axis {axis}, but takes 0 or 1")
    call.insist(src.layout == "ND", f"needs `{src.name}` to be row-major, but it is {src.layout}")
    _insist_boxes(call, dst, "ZZ")
    insist_same_type(call, dst, src)
    rows, groups = dst.valid if axis else (src.valid_cols // 16 * 16, src.valid_rows)
    call.insist(groups % 2 == 0, f"takes groups in twos, but is given {groups}", "pad the data to a multiple of 64")
    padded = round_up(rows, 16)
    target = dst.stored_as(padded, groups).region(padded, groups)
    if not axis:
        return copy(call, src.strided((rows, groups), (1, src.valid_cols), 1, src.address or 0), target, phrase)

    def with_zeros(scales: Array) -> tuple[Array, Array]:
        out = np.zeros((padded, groups), scales.dtype)
        out[:rows] = scales
        return out, out[rows:]

    step = copy(call, src.packed((rows, groups)), target, phrase)
    # PTO zeroes the missing rows in the source, and gathers by indices that it keeps in tmp.
    step.writes += (src.packed((padded - rows, groups), rows * groups),)
    step.compute = step.flow = with_zeros
    step.clobbers = (tmp._replace(dtype=U8).packed((1, 2 * BLOCK_BYTES + padded // 16 * groups))._replace(tile=tmp),)
    return step

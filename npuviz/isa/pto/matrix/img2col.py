"""Unfolds a feature map into the left operand of a convolution's product."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.copying import block_elements, insist_plausible
from npuviz.isa.dtypes import UNSIGNED, Array
from npuviz.isa.operands import Tile, round_up
from npuviz.isa.pto.matrix.convolution import conv_shape
from npuviz.isa.pto.matrix.from_l1 import as_cube_sees
from npuviz.isa.pto.matrix.limits import insist_same_type
from npuviz.isa.table import Call, instruction
from npuviz.isa.windows import Window
from npuviz.targets.families import names_where


class Geometry(NamedTuple):
    """A convolution, as TIMG2COL's operands in the order of conv.hpp."""

    # From the ConvTile:
    filter_h: int
    filter_w: int
    stride_h: int
    stride_w: int
    dilation_h: int
    dilation_w: int
    channels: int
    transpose: int
    # From the registers, which hold what the set-up functions last took from a ConvTile:
    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int
    pad_bits: int
    repeats: int
    dst_stride: int  # in boxes; not every chip takes these two
    dst_row: int


@instruction(pipe="MTE1")
def TIMG2COL(call: Call, dst: Tile, src: Tile, pos_m: int, pos_k: int, *geometry: int) -> Instruction:
    """Fill a Left tile from (pos_m, pos_k) of a feature map's unfolded matrix: a row for each output pixel.

    `src` is a ConvTile in NC1HWC0. The map's size and borders are those that SETFMATRIX last set.
    """
    conv = Geometry(*geometry)
    _check(call, dst, src, conv)
    unit = block_elements(dst)
    rows, cols = dst.valid_rows, round_up(dst.valid_cols, unit)
    window = Window(*conv[:6], *conv[8:14])
    call.insist(window.out_width > 0, f"has a filter wider than the padded map, which is {conv.width} wide")
    call.insist(
        min(pos_m, pos_k) >= 0 and pos_k % unit == 0, f"starts at ({pos_m}, {pos_k}); k must be a multiple of {unit}"
    )

    # A pixel's C0 channels stay together, so index the map by pixels.
    group, tap = np.divmod(np.arange(pos_k, pos_k + cols, unit) // unit, conv.filter_h * conv.filter_w)
    y, x, inside = window.taps(pos_m + np.arange(rows), tap)
    inside &= group * unit < conv.channels
    groups, ys = np.broadcast_to(group, y.shape)[inside], y[inside]
    (first_group, group_count), (first_y, y_count) = _span(groups), _span(ys)
    pixels = ((groups - first_group) * y_count + ys - first_y) * conv.width + x[inside]
    line = conv.width * unit
    insist_plausible(call, group_count, y_count, line)
    address = (src.address or 0) + (first_group * conv.height + first_y) * line * src.dtype.itemsize
    source = src.strided((group_count, y_count, conv.width, unit), (conv.height * line, line, unit, 1), 3, address)

    def unfolded(values: Array, filler: Array) -> Array:
        result = np.full((*inside.shape, unit), filler)
        result[inside] = values[pixels]
        return result.reshape(rows, cols)

    pad = np.array(conv.pad_bits, np.uint64).astype(UNSIGNED[src.dtype.itemsize]).view(src.dtype)
    is_strided = call.rules.img2col_takes_stride
    stored = as_cube_sees(call, dst).stored_as(16 * conv.dst_stride if is_strided else round_up(rows, 16), cols)
    target = stored.region(rows, cols, conv.dst_row if is_strided else 0)
    return Instruction(
        "MTE1",
        call.target.costs.transfer_cycles("L1", "L0A", target.pattern.size_bytes, "window"),
        f"unfolds {src.name} into {dst.name}",
        (source,),
        (target,),
        compute=lambda values: unfolded(values, pad),
        flow=lambda marks: unfolded(marks, np.zeros((), marks.dtype)),
    )


def _span(values: Array) -> tuple[int, int]:
    return (int(values.min()), int(np.ptp(values)) + 1) if values.size else (0, 0)


def _check(call: Call, dst: Tile, src: Tile, conv: Geometry) -> None:
    call.insist_in("L0A", dst)
    call.insist_in("L1", src)
    insist_same_type(call, dst, src)
    call.insist(
        src.conv is not None and src.conv.layout in ("NC1HWC0", "NDC1HWC0"),
        f"needs `{src.name}` to be a ConvTile in layout NC1HWC0 or NDC1HWC0",
    )
    unit = conv_shape(call, src)[-1]
    forgetful = " and ".join(names_where(lambda chip: chip.rules.l0_moves_use_img2col))
    call.insist(
        conv.height > 0 and conv.width > 0,
        "has no size for its feature map",
        f"call SetFmapH, SetFmapW and SETFMATRIX first; on {forgetful}, again after a TMOV or TEXTRACT to L0",
    )
    call.insist(min(conv[:7]) > 0, "has a filter, stride, dilation or channel size of 0", "call SetChannelSize first")
    if call.rules.img2col_takes_stride:
        call.insist(conv.dst_stride > 0, "has no stride for its result", "call SetDstStride and SET_IMG2COL_RPT first")
    if conv.transpose or conv.repeats != 1 or conv.channels % unit:
        raise call.unsupported("with SetTranspose, SetRepeatTime, or a channel size that C0 does not divide")

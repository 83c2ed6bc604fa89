"""Unfolds a feature map in L1 into an operand of the cube: a row for each output pixel, a column for each weight.

With a 1x1 filter the unfolded matrix is the NZ matrix in L1, so kernels also use this to load plain matrices.
"""

from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.cce.cube.fractals import FROM_L1
from npuviz.isa.cce.transfers import (
    FRACTAL_ROWS,
    boxed,
    columns,
    idle,
    insist_known_cube,
    insist_room,
    moved_dtype,
    take_path,
    transfer,
)
from npuviz.isa.dtypes import I4, UNSIGNED, Array, DType, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip, round_up
from npuviz.isa.pattern import listed
from npuviz.isa.table import Call, declare
from npuviz.isa.windows import Window

_FEW_CHANNELS = (4, 8, 16)  # a map with fewer channels than fill a block is packed to one of these


class _Part(NamedTuple):
    """The part of the unfolded matrix that is wanted, and the registers. The order is that of fractals.hpp."""

    cols: int
    rows: int
    first_col: int
    first_row: int
    channels: int
    transposes: int
    pad_bits: int
    repeats: int
    repeat_stride: int
    repeats_across: int
    boundary: int


def _checked(call: Call, dst: OnChip, src: OnChip, part: _Part) -> _Part:
    """Also count four-bit elements by their bytes."""
    names = "kExtension", "mExtension", "kStartPt", "mStartPt", "channelSize"
    cols, rows, first_col, first_row, channels = (call.field(name, part[at], 16) for at, name in enumerate(names))
    if src.dtype == I4:
        cols, first_col, channels = -(-cols // 2), first_col // 2, channels // 2
    call.insist(
        src.dtype.itemsize in (2, 4) or (src.dtype.itemsize == 1 and dst.memory == "L0A" and not part.transposes),
        f"cannot unfold {cpp_name(src.dtype)} into {dst.memory}" + " and transpose it" * bool(part.transposes),
        "8-bit and 4-bit elements go only to L0A, untransposed; use `LoadDataWithTranspose`",
    )
    width = BLOCK_BYTES // src.dtype.itemsize
    call.insist(first_col % width == 0, f"has a kStartPt of {part.first_col}, which is not at the start of a block")
    if channels % width and (channels > width or channels not in _FEW_CHANNELS):
        raise call.unsupported(f"with a channelSize of {part.channels}, which ends inside a block")
    return _Part(round_up(cols, width), rows, first_col, first_row, channels, *part[5:])


def _repeated(first: int, count: int, unit: int, repeats: int, stride: int) -> Array:
    """Give the rows, or the columns, that all the repeats take. They make one matrix."""
    count = count if repeats == 1 else round_up(count, unit)
    return (first + np.arange(repeats)[:, None] * stride * unit + np.arange(count)).ravel()


def _target(dst: OnChip, dtype: DType, shape: tuple[int, int], transposes: bool) -> Access:
    rows, cols = round_up(shape[0], FRACTAL_ROWS), round_up(shape[1], FRACTAL_ROWS)
    if dst.memory == "L0B":
        return boxed(dst, dtype, "ZN", (rows, cols), shape)
    # A matrix in NN is its transpose in ZZ.
    return (
        boxed(dst, dtype, "NN", (rows, cols), shape) if transposes else boxed(dst, dtype, "ZZ", (rows, shape[1]), shape)
    )


def _plain_source(src: OnChip, dtype: DType, window: Window, part: _Part) -> Access | None:
    """Cover the part as a piece of an NZ matrix, if it is one."""
    width, pixels = BLOCK_BYTES // dtype.itemsize, window.height * window.width
    is_inside = part.first_row + part.rows <= pixels and part.first_col + part.cols <= part.channels
    if window[:4] != (1, 1, 1, 1) or any(window[8:]) or part.repeats != 1 or not is_inside:
        return None
    start = src._replace(address=src.address + part.first_row * BLOCK_BYTES + part.first_col * pixels * dtype.itemsize)
    return columns(start, dtype, (1, part.rows, part.cols // width, width), (0, width, pixels * width, 1), 0, part.cols)


def _offsets(window: Window, rows: Array, cols: Array, channels: int, width: int) -> tuple[Array, Array]:
    """Give each element's index in the map, and whether it is inside the map and not padding."""
    width = min(width, channels)
    block, channel = np.divmod(cols, width)
    group, tap = np.divmod(block, window.filter_h * window.filter_w)
    y, x, inside = window.taps(rows, tap)
    return ((group * window.height + y) * window.width + x) * width + channel, inside & (group * width < channels)


def _unfold(call: Call, dst: OnChip, src: OnChip, *numbers: int) -> Instruction:
    take_path(call, dst, src, FROM_L1)
    insist_known_cube(call)
    window = Window(*numbers[: len(Window._fields)])
    part = _checked(call, dst, src, _Part(*numbers[len(Window._fields) :]))
    if 0 in (*window[:2], window.height, window.width, part.cols, part.rows, part.channels, part.repeats):
        return idle(call)
    if 0 in window[2:4]:
        raise call.unsupported("with a stride of 0")
    call.insist(window.out_width > 0, f"has a filter wider than the padded map, which is {window.width} wide")
    dtype = moved_dtype(call, src)
    insist_room(call, dst.memory, (part.rows * part.repeats, part.cols), dtype)
    width = BLOCK_BYTES // dtype.itemsize
    down, across = (1, part.repeats) if part.repeats_across else (part.repeats, 1)
    rows = _repeated(part.first_row, part.rows, FRACTAL_ROWS, down, part.repeat_stride)
    cols = _repeated(part.first_col, part.cols, width, across, part.repeat_stride)
    target = _target(dst, dtype, (len(rows), len(cols)), bool(part.transposes))

    if source := _plain_source(src, dtype, window, part):
        step = transfer(call, dst, src, target, source, form="window")
    else:
        offsets, inside = _offsets(window, rows, cols, part.channels, width)
        used, places = np.unique(offsets[inside], return_inverse=True)
        source = src.covering(listed(dtype, used.reshape(-1, min(width, part.channels)) * dtype.itemsize))
        pad = np.array(part.pad_bits, np.uint64).astype(UNSIGNED[dtype.itemsize]).view(dtype)

        def unfolded(values: Array, filler: Array) -> Array:
            result = np.full(inside.shape, filler)
            result[inside] = values.ravel()[places]
            return result

        step = transfer(call, dst, src, target, source, form="window")
        step.phrase = f"unfolds {src.name} into {dst.name}"
        step.compute = lambda values: unfolded(values, pad)
        step.flow = lambda marks: unfolded(marks, np.zeros((), marks.dtype))
    if 0 < part.boundary < source.high:
        raise call.unsupported("where it wraps round at the boundary that SetLoadDataBoundary set")
    return step


for _name in ("img2colv2_cbuf_to_ca", "img2colv2_cbuf_to_cb", "img2colv2_cbuf_to_ca_s4"):
    declare(_name, "MTE1", "Unfold a feature map.", _unfold, is_intrinsic=True)

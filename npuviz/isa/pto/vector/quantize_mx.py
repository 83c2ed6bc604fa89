"""TQUANT to the MX formats."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from npuviz.isa import microscaling
from npuviz.isa.base import Instruction
from npuviz.isa.coded import F4_E2M1_X2
from npuviz.isa.dtypes import BF16, F8_E4M3, F16, F32, U8, U32, Array, DType, cpp_name
from npuviz.isa.microscaling import GROUP
from npuviz.isa.operands import Access, Tile, round_up
from npuviz.isa.pairs import in_pairs
from npuviz.isa.pto.vector.common import check_row_major, insist_dtype, step
from npuviz.isa.table import Call, choices
from npuviz.targets import Feature

_UNROLLED_ABOVE, _UNROLLED_UNIT = 1024, 256  # elements


@choices
class QuantScaleAlg(IntEnum):
    """How TQUANT chooses a scale. OCP rounds its exponent down, so that large elements saturate; NV rounds it up."""

    OCP, NV = range(2)


class Form(NamedTuple):
    dtype: DType  # of the elements that it makes
    rounds_up: bool
    axis: int  # along which the groups run
    interleaves: bool  # two rows of scales become one


def quantize(call: Call, dst: Tile, src: Tile, exp: Tile, largest: Tile, scaling: Tile, form: Form) -> Instruction:
    form = _checked(call, dst, src, exp, (largest, scaling), form)
    is_flat, per_byte = form.axis == 1 and exp.rows == 1, 2 if form.dtype == F4_E2M1_X2 else 1
    rows, cols = src.valid
    if form.axis == 0:
        rows, cols = round_up(rows, GROUP), round_up(cols, per_byte)
        groups, pitch = (rows // GROUP, cols), src.cols
    else:
        cols = src.cols if is_flat else round_up(cols, GROUP)
        groups, pitch = (rows, cols // GROUP), cols // GROUP
    # 16-bit rows are first zeroed beyond their valid columns, in the source itself.
    kept = cols if src.dtype == F32 else src.valid_cols
    zeroed = src.region(src.valid_rows, 0 if src.dtype == F32 else src.cols - kept, 0, kept)
    copies = 2 if is_flat and src.dtype == F32 and _is_unrolled(src) else 1
    max_type = BF16 if src.dtype == F16 and not form.rounds_up else src.dtype

    dst_pitch = dst.cols if (form.axis, per_byte) == (0, 1) else src.cols // per_byte
    scales_shape = (groups[0] // 2, 2 * cols) if form.interleaves else groups
    has_own_pitch = form.interleaves or (form.axis == 1 and not is_flat)
    writes = [
        _rows(in_pairs(dst) if dst.cols == src.cols else dst, dst.dtype, (rows, cols // per_byte), dst_pitch),
        _rows(exp, exp.dtype, scales_shape, exp.cols if has_own_pitch else pitch),
        _rows(scaling, F32 if src.dtype == F32 else BF16, (groups[0], groups[1] * copies), pitch * copies),
        zeroed,
    ]
    maxima = _rows(largest, max_type, groups, pitch)
    # In this form, PTO goes on to use the tile of maxima as scratch space.
    spoils_maxima = form.axis == 1 and not is_flat and src.dtype != F32

    def grouped(x: Array) -> Array:
        x = np.pad(x, ((0, 0), (0, cols - kept)))
        return x.reshape(*groups, GROUP) if form.axis else x.reshape(groups[0], GROUP, cols)

    def outputs(elements: Array, scales: Array, factors: Array, sizes: Array) -> list[Array]:
        if form.interleaves:
            scales = scales.reshape(-1, 2, cols).swapaxes(1, 2).reshape(scales_shape)
        made = [elements, scales, factors.repeat(copies, axis=1), np.zeros((), U8)]
        return made if spoils_maxima else [sizes, *made]

    def compute(x: Array) -> list[Array]:
        x = grouped(x.astype(F32))
        sizes = np.abs(x).max(axis=form.axis + 1)
        if max_type == BF16:
            sizes = (sizes.view(U32) & 0xFFFF0000).view(F32)
        scales = microscaling.scales_for(sizes, form.dtype, rounds_up=form.rounds_up)
        factors = microscaling.reciprocals(scales)
        elements = microscaling.narrowed((x * np.expand_dims(factors, form.axis + 1)).reshape(rows, cols), form.dtype)
        return outputs(elements.view(dst.dtype), scales.view(exp.dtype), factors, sizes)

    def flow(marks: Array) -> list[Array]:
        worst = grouped(marks).max(axis=form.axis + 1)
        return outputs(worst.repeat(GROUP, axis=form.axis)[:, ::per_byte], worst, worst, worst)

    phrase = f"quantises {src.name} to {cpp_name(form.dtype)} in {dst.name}, with scales in {exp.name}"
    reads = [src.region(rows, kept)]
    if spoils_maxima:
        return step(call, phrase, reads, writes, compute, flow, clobbers=[maxima])
    return step(call, phrase, reads, [maxima, *writes], compute, flow)


def _checked(call: Call, dst: Tile, src: Tile, exp: Tile, per_group: tuple[Tile, Tile], form: Form) -> Form:
    """Give the form that PTO really runs."""
    call.insist_chip_has(Feature.MX_FORMATS, "to an MX format")
    check_row_major(call, dst, src, exp)
    call.insist_in("UB", *per_group)
    insist_dtype(call, src, (F16, BF16, F32) if form.dtype == F8_E4M3 else (F16, BF16))
    if form.dtype == F4_E2M1_X2:
        insist_dtype(call, dst, (F4_E2M1_X2,))
    for tile in (dst, exp):
        call.insist(tile.dtype.itemsize == 1, f"writes bytes to `{tile.name}`, which holds {cpp_name(tile.dtype)}")
    call.insist(src.valid_cols <= src.cols, f"is given more valid columns than `{src.name}` has")
    call.insist(form.axis in (0, 1), f"is given the axis {form.axis}, but takes 0 or 1")
    call.insist(
        not form.interleaves or (form.axis == 0 and src.valid_rows % (2 * GROUP) == 0),
        f"interleaves scales only along axis 0, and for a multiple of {2 * GROUP} rows",
    )
    if form.axis == 1 and src.cols % GROUP:
        raise call.unsupported(f"on a tile whose rows are not whole groups of {GROUP}")
    if form.rounds_up and form.dtype == F4_E2M1_X2 and form.axis == 1 and exp.rows == 1:
        message = f"ignores QuantScaleAlg::NV for 4-bit floats when `{exp.name}` has one row, and scales as OCP does"
        call.require(False, message, f"give `{exp.name}` more rows: one for each row of `{src.name}`", "warning")
        return form._replace(rounds_up=False)
    return form


def _is_unrolled(src: Tile) -> bool:
    """Say whether PTO takes the path for large float tiles, which writes each factor twice."""
    size = src.rows * src.cols
    return size > _UNROLLED_ABOVE and size % _UNROLLED_UNIT == 0 and src.valid_rows * src.cols % _UNROLLED_UNIT == 0


def _rows(tile: Tile, dtype: DType, shape: tuple[int, int], pitch: int) -> Access:
    """Cover rows at a pitch of the instruction's choosing, whatever the tile's shape."""
    return tile._replace(dtype=dtype).strided(shape, (pitch, 1), 1, tile.address or 0)._replace(tile=tile)

"""Quantisation to and from 8-bit integers, and the histogram that a radix selection uses."""

from enum import IntEnum

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.coded import F4_E2M1_X2
from npuviz.isa.dtypes import F8_E4M3, F32, I8, I16, U8, U16, U32, Array
from npuviz.isa.operands import Tile
from npuviz.isa.pto import in_place
from npuviz.isa.pto.vector import quantize_mx, scalar_handover
from npuviz.isa.pto.vector.common import (
    Steps,
    check_row_major,
    check_tiles,
    check_types,
    check_valid,
    choice,
    insist_dtype,
    run_of,
    scratch,
    step,
    worst_of_row,
)
from npuviz.isa.rounding import RoundMode, convert
from npuviz.isa.table import Call, choices, instruction


@choices
class QuantType(IntEnum):
    """What TQUANT makes."""

    MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM = range(4)


@choices
class HistByte(IntEnum):
    """Which byte of each element THISTOGRAM counts. BYTE_0 is the lowest."""

    BYTE_0, BYTE_1, BYTE_2, BYTE_3 = range(4)


@instruction(pipe="V")
def TQUANT(
    call: Call,
    dst: Tile,
    src: Tile,
    scale: Tile,
    first: Tile | None = None,
    second: Tile | None = None,
    *,
    quantType: int,
    scaleAlg: int = 0,
    axis: int = 1,
    interleave: int = 0,
) -> Instruction:
    """Multiply each row by its scale, add its offset for INT8_ASYM, and round to 8 bits. A2A3 overwrites src.

    After the scale come tmp, which only A2A3 needs, and then the offset.

    For an MX format, on A5, it writes three more tiles: the scale of each 32 elements along `axis`, their largest size,
    and the factor that they were multiplied by.
    """
    kind = choice(call, QuantType, quantType)
    if kind < QuantType.INT8_SYM:
        if not (first and second):
            raise TypeError("TQUANT to an MX format needs tiles for the scales, the maxima and the factors")
        rounds_up = choice(call, quantize_mx.QuantScaleAlg, scaleAlg) == quantize_mx.QuantScaleAlg.NV
        form = quantize_mx.Form(F8_E4M3 if kind == QuantType.MXFP8 else F4_E2M1_X2, rounds_up, axis, bool(interleave))
        return quantize_mx.quantize(call, dst, src, scale, first, second, form)
    shifted = kind == QuantType.INT8_ASYM
    extra = [tile for tile in (first, second) if tile]
    call.insist(bool(extra) or not shifted, "needs an offset for INT8_ASYM")
    parameters = [scale, extra.pop()] if shifted else [scale]
    call.insist(bool(extra) or not call.rules.vector_stages_in_ub, f"needs a tmp tile on {call.target.name}")
    check_tiles(call, (F32,), src)
    check_tiles(call, (U8 if shifted else I8,), dst)
    call.insist_in("UB", *parameters)
    check_types(call, (F32,), *parameters)
    check_valid(call, src.valid, dst)
    reads = [src.valid_region(), *(tile.packed((src.valid_rows, 1)) for tile in parameters)]
    used = [reads[0], *scratch(call, extra[0], reads[0].pattern.size_bytes)] if call.rules.vector_stages_in_ub else []
    in_place.check_tmp(call, used[1:], reads[:1], "warning")

    def compute(x: Array, factor: Array, offset: Array | int = 0) -> Array:
        return convert(x * factor + offset, dst.dtype, RoundMode.CAST_RINT, saturate=True)

    phrase = f"quantises {src.name} by {scale.name} into {dst.name}"
    return step(call, phrase, reads, [dst.region(*src.valid)], compute, clobbers=used, barrier="pipe")


@instruction(pipe="V")
def TDEQUANT(call: Call, dst: Tile, src: Tile, scale: Tile, offset: Tile) -> Steps:
    """Compute (src - offset) * scale as float, with one offset and scale for each row. On A2A3, S fetches them."""
    check_tiles(call, (F32,), dst)
    check_tiles(call, (I8, I16), src)
    call.insist_in("UB", scale, offset)
    check_types(call, (F32,), scale, offset)
    check_valid(call, dst.valid, src)
    work = step(
        call,
        f"dequantises {src.name} by {scale.name} and {offset.name} into {dst.name}",
        [src.region(*dst.valid), scale.region(dst.valid_rows, 1), offset.region(dst.valid_rows, 1)],
        [dst.valid_region()],
        lambda x, factor, zero: (x.astype(F32) - zero) * factor,
        barrier="pipe",
    )
    return scalar_handover.scalar_first(call, work)


@instruction(pipe="V")
def THISTOGRAM(call: Call, dst: Tile, src: Tile, idx: Tile, *, byte: int) -> Instruction:
    """Count, cumulatively over 256 bins, one byte of each row's elements whose higher bytes are those in idx."""
    check_tiles(call, (U32,), dst)
    check_row_major(call, src)
    insist_dtype(call, src, (U16, U32))
    call.insist_in("UB", idx)
    call.require_dtype(idx, (U8,))
    higher = src.dtype.itemsize - 1 - choice(call, HistByte, byte)
    call.insist(higher >= 0, f"cannot count byte {byte} of the 16-bit elements of `{src.name}`")
    rows = src.valid_rows
    # With 16-bit elements each row has its own higher byte. With 32 bits, the rows of idx hold them for all.
    if src.dtype == U16:
        filters = [idx.packed((rows, 1))] * higher
    else:
        filters = [run_of(idx, U8, 1, number * idx.cols) for number in range(higher)]

    def compute(x: Array, *wanted: Array) -> Array:
        counted = np.ones(x.shape, bool)
        for number, value in enumerate(wanted):
            counted &= (x >> 8 * (byte + higher - number) & 255) == value
        bins = (x >> 8 * byte & 255) + 256 * np.arange(rows)[:, None]
        return np.bincount(bins[counted], minlength=256 * rows).reshape(rows, 256).cumsum(axis=1)

    return step(
        call,
        f"counts byte {byte} of each row of {src.name} into {dst.name}",
        [src.valid_region(), *filters],
        [dst.region(rows, 256)],
        compute,
        lambda marks, *others: worst_in_place(worst_of_row(marks), *others),
    )

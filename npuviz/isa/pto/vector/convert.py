"""TCVT: conversions between element types, and their defaults."""

from enum import IntEnum

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.coded import HIF8, PAIRS, decode, encode
from npuviz.isa.dtypes import (
    F16,
    F32,
    I4,
    I8,
    I16,
    I32,
    I64,
    U8,
    Array,
    DType,
    cpp_name,
    is_float,
    named,
)
from npuviz.isa.operands import Tile
from npuviz.isa.pairs import in_pairs
from npuviz.isa.pto import in_place
from npuviz.isa.pto.vector.common import check_valid, choice, rows_of, scratch, step
from npuviz.isa.rounding import RoundMode, convert, packed_nibbles, to_whole, unpacked_nibbles
from npuviz.isa.table import Call, choices, instruction

_WRAPPING = {(F16, U8), (F16, I8), (F16, I16), (F32, I16), (I32, I16), (I64, I32)}  # unless asked to saturate
_BY_WAY_OF_TMP = {(F16, I8), (F16, I16), (F32, I16)}


@choices
class SaturationMode(IntEnum):
    """Whether TCVT clamps what is out of range."""

    ON, OFF = range(2)


def _rounding(src: DType, dst: DType, mode: RoundMode) -> RoundMode:
    """Only float to half can round to odd; elsewhere that mode falls back as CAST_NONE does."""
    if mode != RoundMode.CAST_NONE and (mode != RoundMode.CAST_ODD or (src, dst) == (F32, F16)):
        return mode
    return RoundMode.CAST_TRUNC if not is_float(dst) and dst != I4 and dst not in PAIRS else RoundMode.CAST_RINT


def _saturates(call: Call, src: DType, dst: DType, asked: int | None, has_tmp: bool) -> bool:
    wraps = (src, dst) in _WRAPPING
    on = not wraps if asked is None else choice(call, SaturationMode, asked) == SaturationMode.ON
    if is_float(dst):
        return on and call.rules.saturates_16_bit_floats and dst.itemsize == 2
    return on or (call.rules.wrapping_needs_tmp and not wraps and not has_tmp)


@instruction(pipe="V")
def TCVT(
    call: Call, dst: Tile, src: Tile, tmp: Tile | int | None = None, mode: int | None = None, satMode: int | None = None
) -> Instruction:
    """Convert to another element type, with a RoundMode and perhaps a SaturationMode. `tmp` may be left out."""
    if isinstance(tmp, int):
        tmp, mode, satMode = None, tmp, satMode if mode is None else mode
    if mode is None:
        raise TypeError("TCVT needs a RoundMode")
    call.insist_in("UB", dst, src)
    possible = named(call.target.instructions.conversions.get(cpp_name(src.dtype), ""))
    call.insist(
        dst.dtype in possible,
        f"cannot convert {cpp_name(src.dtype)} to {cpp_name(dst.dtype)} on {call.target.name}",
        f"{cpp_name(src.dtype)} converts to {', '.join(map(cpp_name, possible)) or 'nothing'}",
    )
    call.require(dst.layout == src.layout, f"cannot turn {src.layout} `{src.name}` into {dst.layout} `{dst.name}`")
    check_valid(call, dst.valid, src)
    rounding = _rounding(src.dtype, dst.dtype, choice(call, RoundMode, mode))
    saturate = _saturates(call, src.dtype, dst.dtype, satMode, tmp is not None)
    phrase = f"converts {src.name} to {cpp_name(dst.dtype)} in {dst.name}"
    if I4 in (src.dtype, dst.dtype):
        return _nibbles(call, phrase, dst, src, rounding)
    if {src.dtype, dst.dtype} & PAIRS:
        return _pairs(call, phrase, dst, src, rounding)

    def compute(x: Array) -> Array:
        if HIF8 in (x.dtype, dst.dtype):
            return encode(x, HIF8) if dst.dtype == HIF8 else decode(x)
        return to_whole(x, rounding) if x.dtype == dst.dtype else convert(x, dst.dtype, rounding, saturate=saturate)

    staged = not saturate and (src.dtype, dst.dtype) in _BY_WAY_OF_TMP
    used = scratch(call, tmp, 4 * min(dst.valid_cols, 64)) if staged else []
    work = step(call, phrase, [src.region(*dst.valid)], [dst.valid_region()], compute, clobbers=used)
    return in_place.check_own_tmp(call, work)


def _pairs(call: Call, phrase: str, dst: Tile, src: Tile, rounding: RoundMode) -> Instruction:
    """Convert from or to 4-bit floats. On the way to them, an odd last element is dropped and the row ends in zeros."""
    rows, cols = dst.valid
    if src.dtype in PAIRS:
        reads, writes = [in_pairs(src).region(rows, -(-cols // 2))], [dst.valid_region()]
        return step(
            call, phrase, reads, writes, lambda x: decode(x)[:, :cols], lambda marks: marks.repeat(2, 1)[:, :cols]
        )
    dst, cols = in_pairs(dst), cols - cols % 2

    def whole_rows(x: Array) -> Array:
        return np.pad(x, ((0, 0), (0, max(0, 2 * dst.cols - cols))))[:, : 2 * dst.cols]

    return step(
        call,
        phrase,
        [src.region(rows, cols)],
        [dst.region(rows, dst.cols)],
        lambda x: encode(whole_rows(x.astype(F32)), dst.dtype, lambda rank: to_whole(rank, rounding)),
        lambda marks: _worst_of_pairs(whole_rows(marks)),
    )


def _worst_of_pairs(marks: Array) -> Array:
    return np.asarray(np.maximum(marks[:, ::2], marks[:, 1::2]))


def _nibbles(call: Call, phrase: str, dst: Tile, src: Tile, rounding: RoundMode) -> Instruction:
    """An int4b_t tile has a byte for each column, but packs two elements into each, the first in the low bits."""
    rows, pairs = dst.valid_rows, dst.valid_cols // 2

    if dst.dtype == I4:
        reads, writes = [src.region(rows, 2 * pairs)], [rows_of(dst, U8, rows, pairs)]
        return step(
            call,
            phrase,
            reads,
            writes,
            lambda x: packed_nibbles(x, rounding),
            _worst_of_pairs,
        )
    reads, writes = [rows_of(src, U8, rows, pairs)], [dst.region(rows, 2 * pairs)]
    return step(call, phrase, reads, writes, unpacked_nibbles, lambda marks: marks.repeat(2, axis=1))

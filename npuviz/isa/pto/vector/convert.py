"""TCVT: which conversions each chip has, and their defaults."""

from enum import IntEnum

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import (
    BF16,
    F8_E4M3,
    F8_E5M2,
    F16,
    F32,
    I4,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    Array,
    DType,
    cpp_name,
    is_float,
)
from npuviz.isa.operands import Tile
from npuviz.isa.pto.vector.common import check_valid, choice, is_a2a3, rows_of, scratch, step
from npuviz.isa.pto.vector.rounding import RoundMode, convert, to_whole
from npuviz.isa.table import Call, choices, instruction

_DESTINATIONS: dict[str, dict[DType, tuple[DType, ...]]] = {
    "a2a3": {
        F32: (F32, F16, BF16, I16, I32, I64),
        F16: (F32, I32, I16, I8, U8, I4),
        BF16: (F32, I32),
        I64: (F32, I32),
        I32: (F32, F16, I16, I64),
        I16: (F16, F32),
        **dict.fromkeys((I8, U8, I4), (F16,)),
    },
    "a5": {
        F32: (F32, F16, BF16, I16, I32, I64, F8_E4M3, F8_E5M2),
        F16: (F32, I32, I16, I8, U8),
        BF16: (F32, F16, I32),
        I64: (F32, I32),
        I32: (F32, I16, U16, I64, U8),
        U32: (U8, U16, I16),
        I16: (U8, F16, F32, U32, I32),
        I8: (F16, I16, I32),
        U8: (F16, U16),
        **dict.fromkeys((F8_E4M3, F8_E5M2), (F32,)),
    },
}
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
    return RoundMode.CAST_TRUNC if not is_float(dst) and dst != I4 else RoundMode.CAST_RINT


def _saturates(call: Call, src: DType, dst: DType, asked: int | None, has_tmp: bool) -> bool:
    wraps = (src, dst) in _WRAPPING
    on = not wraps if asked is None else choice(call, SaturationMode, asked) == SaturationMode.ON
    if is_float(dst):
        return on and not is_a2a3(call) and dst.itemsize == 2
    return on or (is_a2a3(call) and not wraps and not has_tmp)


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
    possible = _DESTINATIONS[call.target.name].get(src.dtype, ())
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

    def compute(x: Array) -> Array:
        return to_whole(x, rounding) if x.dtype == dst.dtype else convert(x, dst.dtype, rounding, saturate=saturate)

    staged = not saturate and (src.dtype, dst.dtype) in _BY_WAY_OF_TMP
    used = scratch(call, tmp, 4 * min(dst.valid_cols, 64)) if staged else []
    return step(call, phrase, [src.region(*dst.valid)], [dst.valid_region()], compute, clobbers=used)


def _nibbles(call: Call, phrase: str, dst: Tile, src: Tile, rounding: RoundMode) -> Instruction:
    """An int4b_t tile has a byte for each column, but packs two elements into each, the first in the low bits."""
    rows, pairs = dst.valid_rows, dst.valid_cols // 2

    def pack(x: Array) -> Array:
        bits = convert(x, I4, rounding, saturate=True).astype(I8).view(U8) & 15
        return np.asarray(bits[:, ::2] | bits[:, 1::2] << 4)

    def unpack(packed: Array) -> Array:
        return np.stack([(packed << 4).view(I8) >> 4, packed.view(I8) >> 4], axis=-1).reshape(rows, 2 * pairs)

    if dst.dtype == I4:
        reads, writes = [src.region(rows, 2 * pairs)], [rows_of(dst, U8, rows, pairs)]
        return step(call, phrase, reads, writes, pack, lambda marks: np.maximum(marks[:, ::2], marks[:, 1::2]))
    reads, writes = [rows_of(src, U8, rows, pairs)], [dst.region(rows, 2 * pairs)]
    return step(call, phrase, reads, writes, unpack, lambda marks: marks.repeat(2, axis=1))

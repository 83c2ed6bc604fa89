"""Conversion between element types, with a choice of rounding and of what happens out of range."""

from enum import IntEnum

import ml_dtypes
import numpy as np

from npuviz.isa.dtypes import I4, I8, I32, I64, U8, Array, DType, is_float
from npuviz.isa.table import choices


@choices
class RoundMode(IntEnum):
    """How TCVT rounds: RINT breaks ties to even and ROUND away from zero. NONE depends on the types."""

    CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD = range(7)


def to_whole(x: Array, mode: RoundMode) -> Array:
    """Round floats to whole numbers."""
    match mode:
        case RoundMode.CAST_FLOOR:
            whole = np.floor(x)
        case RoundMode.CAST_CEIL:
            whole = np.ceil(x)
        case RoundMode.CAST_TRUNC:
            whole = np.trunc(x)
        case RoundMode.CAST_ROUND:
            whole = np.trunc(x)
            whole = np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)
        case RoundMode.CAST_ODD:
            whole = np.trunc(x)
            whole = np.where((whole != x) & (whole % 2 == 0), whole + np.sign(x), whole)
        case _:
            whole = np.rint(x)
    return np.asarray(whole)


def convert(x: Array, dtype: DType, mode: RoundMode, *, saturate: bool) -> Array:
    """Convert. Out of range, `saturate` clamps; otherwise integers wrap and floats overflow."""
    if is_float(dtype):
        return _to_float(x, dtype, mode, saturate)
    limits = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    if is_float(x.dtype):
        # The device wraps by way of a wider integer, which saturates: so infinity becomes all ones.
        x = _clamped(to_whole(x.astype(np.float64), mode), I32 if dtype.itemsize < 4 else I64)
    wide = x.astype(I64)
    return np.asarray(np.clip(wide, limits.min, limits.max) if saturate else wide).astype(dtype)


def _clamped(whole: Array, dtype: DType) -> Array:
    limit = 2.0 ** (8 * dtype.itemsize - 1)
    inside = np.where(np.abs(whole) < limit, whole, 0).astype(dtype)
    return np.select([whole >= limit, whole <= -limit], [np.iinfo(dtype).max, np.iinfo(dtype).min], inside)


def _to_float(x: Array, dtype: DType, mode: RoundMode, saturate: bool) -> Array:
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    largest = float(info.max)
    if is_float(x.dtype) and mode <= RoundMode.CAST_RINT:
        single = x.astype(np.float32)
        return np.asarray(np.clip(single, -largest, largest) if saturate else single).astype(dtype)
    if x.dtype == I64:
        # Fold the bits that float64 cannot hold into one, so that there is only one rounding.
        x = np.where((x >= 2**53) | (x <= -(2**53)), (x >> 11 | (x & 0x7FF != 0)) << 11, x)
    exact = x.astype(np.float64)
    spacing = np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 1, info.minexp) - info.nmant)
    rounded = to_whole(exact / spacing, mode) * spacing
    # Rounding towards zero never makes an infinity.
    inwards = {RoundMode.CAST_FLOOR: exact > 0, RoundMode.CAST_CEIL: exact < 0}.get(mode, mode >= RoundMode.CAST_TRUNC)
    clamped = saturate | (inwards & np.isfinite(exact))
    return np.asarray(np.where(clamped, np.clip(rounded, -largest, largest), rounded)).astype(dtype)


def packed_nibbles(x: Array, mode: RoundMode) -> Array:
    """Convert each row to int4b_t, two to a byte and the first in the low bits."""
    bits = convert(x, I4, mode, saturate=True).astype(I8).view(U8) & 15
    return np.asarray(bits[:, ::2] | bits[:, 1::2] << 4)


def unpacked_nibbles(packed: Array) -> Array:
    rows, pairs = packed.shape
    return np.stack([(packed << 4).view(I8) >> 4, packed.view(I8) >> 4], axis=-1).reshape(rows, 2 * pairs)

"""The element types that NumPy and ml_dtypes lack: hifloat8_t, and the two that hold a pair of 4-bit floats.

Each is a structured dtype of one byte, which NumPy can move but cannot do arithmetic on by mistake.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

HIF8, F4_E2M1_X2, F4_E1M2_X2 = (
    np.dtype([(name, np.uint8)]) for name in ("hifloat8_t", "float4_e2m1x2_t", "float4_e1m2x2_t")
)
PAIRS = frozenset({F4_E2M1_X2, F4_E1M2_X2})  # the first of the two is in the low bits
HIF8_LARGEST = 2.0**15
_HIF8_INFINITY, _HIF8_NAN = 0x6F, 0x80


def _hifloat8_size(code: int) -> float:
    """After the sign, a prefix says how many bits the exponent has. The exponent's own top bit is its sign."""
    if code < 8:
        return 2.0 ** (code - 23) if code else 0.0
    exponent_bits = (code >= 0x10) + (code >= 0x20) + (code >= 0x40) + (code >= 0x60)
    fraction_bits = min(3, 5 - exponent_bits)
    negative, rest = divmod((code >> fraction_bits) % 2**exponent_bits, 2**exponent_bits // 2 or 1)
    exponent = (2**exponent_bits // 2 + rest) * (-1 if negative else 1)
    return float((1 + code % 2**fraction_bits / 2**fraction_bits) * 2.0**exponent)


# By code, without its sign bit. Infinity is given the size that its code would otherwise have, to round towards.
_SIZES = {
    HIF8: np.array([_hifloat8_size(code) for code in range(128)]),
    F4_E2M1_X2: np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6]),
    F4_E1M2_X2: np.arange(8) / 4,
}
_VALUES = {dtype: np.concatenate([sizes, -sizes]).astype(np.float32) for dtype, sizes in _SIZES.items()}
_VALUES[HIF8][[_HIF8_INFINITY, 0x80 | _HIF8_INFINITY, _HIF8_NAN]] = np.inf, -np.inf, np.nan
CODED = frozenset(_VALUES)


def halves(pairs: NDArray[Any], axis: int = -1) -> NDArray[Any]:
    """Give each 4-bit code a byte of its own, which doubles an axis."""
    codes = np.moveaxis(np.atleast_1d(pairs.view(np.uint8)), axis, -1)
    both = np.stack([codes & 15, codes >> 4], axis=-1)
    return np.moveaxis(both.reshape(*codes.shape[:-1], 2 * codes.shape[-1]), -1, axis)


def joined(codes: NDArray[Any], dtype: np.dtype[Any], axis: int = -1) -> NDArray[Any]:
    """Undo `halves`."""
    codes = np.moveaxis(codes, axis, -1)
    return np.asarray(np.moveaxis(codes[..., ::2] | codes[..., 1::2] << 4, -1, axis).view(dtype))


def decode(values: NDArray[Any], axis: int = -1) -> NDArray[Any]:
    """Give float32 for a coded type, where pairs double an axis. Any other type is left as it is."""
    if values.dtype not in CODED:
        return values
    return np.asarray(_VALUES[values.dtype][halves(values, axis) if values.dtype in PAIRS else values.view(np.uint8)])


def encode(
    values: NDArray[Any], dtype: np.dtype[Any], to_whole: Callable[[NDArray[Any]], NDArray[Any]] = np.rint
) -> NDArray[Any]:
    """Round numbers to a coded type. Pairs halve the last axis.

    hifloat8_t always breaks ties away from zero, and overflows to infinity. A 4-bit float rounds as `to_whole` does,
    and has neither infinity nor NaN, which become its largest value.
    """
    with np.errstate(invalid="ignore"):  # a signalling NaN
        exact = values.astype(np.float64)
    order, is_nan = np.argsort(_SIZES[dtype]), np.isnan(exact)
    is_negative = np.signbit(exact) & ~is_nan
    rank = np.interp(np.where(is_nan, np.inf, np.abs(exact)), _SIZES[dtype][order], np.arange(len(order)))
    if dtype in PAIRS:
        codes = np.abs(to_whole(np.where(is_negative, -rank, rank))).astype(np.uint8)
        return joined(codes | is_negative.astype(np.uint8) << 3, dtype)
    codes = order[np.floor(rank + 0.5).astype(np.intp)]
    codes = np.where(is_nan, _HIF8_NAN, codes | (is_negative & (codes > 0)) << 7)  # it has no negative zero
    return np.asarray(codes.astype(np.uint8).view(dtype))

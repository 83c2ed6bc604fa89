"""The arithmetic of the MX formats, in which each group of 32 small floats shares a scale that is a power of two."""

import ml_dtypes
import numpy as np

from npuviz.isa.base import worst_in_place
from npuviz.isa.coded import F4_E2M1_X2, PAIRS, decode, encode
from npuviz.isa.dtypes import F8_E4M3, F8_E8M0, F32, U8, U32, Array, DType

GROUP = 32
_BIAS, _NAN = 127, 255  # of a scale, which is an exponent alone


def _largest(dtype: DType) -> float:
    element = ml_dtypes.float4_e2m1fn if dtype == F4_E2M1_X2 else dtype
    return float(ml_dtypes.finfo(element).max)  # type: ignore[no-untyped-call]


def scales_for(maxima: Array, dtype: DType, *, rounds_up: bool) -> Array:
    """Give the bits of each group's scale, from the size of its largest element.

    The OCP rule puts that element in the type's top binade, where it may saturate. NV's rounds up, so that it fits.
    """
    if rounds_up:
        bits = (maxima.astype(F32) * np.float32(1 / _largest(dtype))).view(U32).astype(np.int64)
        exponents = np.where(bits <= 1 << 22, 0, np.minimum(-(-bits >> 23), _NAN - 1))
    else:
        exponents = (maxima.astype(F32).view(U32) >> 23).astype(np.int64) - int(np.log2(_largest(dtype)))
    return np.where(np.isnan(maxima), _NAN, np.maximum(exponents, 0)).astype(U8)


def reciprocals(scales: Array) -> Array:
    return np.where(scales == _NAN, np.nan, np.ldexp(1.0, _BIAS - scales.astype(np.int32))).astype(F32)


def narrowed(scaled: Array, dtype: DType) -> Array:
    """Round to the nearest element, and saturate."""
    if dtype in PAIRS:
        return encode(scaled, dtype)
    largest = _largest(F8_E4M3)
    return np.where(np.isnan(scaled), np.nan, np.clip(scaled, -largest, largest)).astype(F8_E4M3)


def scaled_product(depth: int, a: Array, b: Array, a_scales: Array, b_scales: Array, *total: Array) -> Array:
    """Sum `depth` terms. In float64, because an element times its scale need not fit in a float."""

    def widened(elements: Array, scales: Array) -> Array:
        factors = scales.view(F8_E8M0).astype(np.float64).repeat(GROUP, axis=1)
        return np.asarray(decode(elements).astype(np.float64)[:, :depth] * factors[:, :depth])

    return np.asarray(sum(total, (widened(a, a_scales) @ widened(b.T, b_scales.T).T).astype(F32)))


def scaled_product_flow(a: Array, b: Array, a_scales: Array, b_scales: Array, *total: Array) -> Array:
    rows = (marks.max(axis=1, keepdims=True) for marks in (a, a_scales))
    cols = (marks.max(axis=0, keepdims=True) for marks in (b, b_scales))
    return worst_in_place(*rows, *cols, *total)

"""The cube unit's arithmetic."""

import numpy as np

from npuviz.isa.base import worst_in_place
from npuviz.isa.coded import decode
from npuviz.isa.dtypes import BF16, F16, F32, I8, I32, Array, DType
from npuviz.isa.halves import as_float32

ACCUMULATOR_OF: dict[DType, DType] = {F16: F32, BF16: F32, F32: F32, I8: I32}
_CHAINING_BOXES = 10
_TIES_TO_EVEN = 1  # a RoundMode


def chains(rows: int, cols: int) -> bool:
    """Say whether a product has so many result boxes that it is finished before the next one needs them."""
    return rows * cols >= _CHAINING_BOXES * 16 * 16


def product(a: Array, b: Array, total: Array | None = None) -> Array:
    # NumPy multiplies only float32 and float64 quickly, and float64 holds any sum of int8 products exactly.
    result: Array
    if a.dtype == I8:
        result = (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int32)
    else:
        result = as_float32(decode(a)) @ as_float32(decode(b))
    if total is not None:
        result += total
    return result


def tf32_product(dropped: int, rounding: int, a: Array, b: Array, total: Array | None = None) -> Array:
    def shortened(values: Array) -> Array:
        bits = np.ascontiguousarray(values).view(np.uint32)
        half = (1 << dropped - 1) - (~bits >> dropped & 1 if rounding == _TIES_TO_EVEN else 0)
        return np.where(np.isfinite(values), (bits + half >> dropped << dropped).view(F32), values)

    return product(shortened(a), shortened(b), total)


def product_flow(a: Array, b: Array, *total: Array) -> Array:
    return worst_in_place(a.max(axis=1, keepdims=True), b.max(axis=0, keepdims=True), *total)

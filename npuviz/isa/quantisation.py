"""What the FIX pipe does to the values of a product on their way out of L0C: ReLU and quantisation."""

import numpy as np

from npuviz.isa.coded import HIF8, HIF8_LARGEST, encode
from npuviz.isa.dtypes import F8_E4M3, F16, F32, I8, I16, I32, U8, Array, DType, cpp_name
from npuviz.isa.table import Call

_SATURATES_AT: dict[DType, float] = {F16: 65504, F8_E4M3: 448}
_SIGNED_BIT = 46


def require_signedness(call: Call, word: int, dtype: DType) -> None:
    if dtype in (I8, U8):
        call.require(
            (word >> _SIGNED_BIT & 1) == (dtype == I8),
            f"quantises to {cpp_name(dtype)}, but bit {_SIGNED_BIT} of its word asks for the other signedness",
            f"set bit {_SIGNED_BIT} for int8_t, and clear it for uint8_t",
            "warning",
        )


def fixed(dtype: DType, relu: bool, values: Array, words: Array | None = None) -> Array:
    if relu:
        values = np.maximum(values, values.dtype.type(0))
    return values if words is None else _quantised(values, words, dtype)


def _quantised(values: Array, words: Array, dtype: DType) -> Array:
    """Apply quantisation words: bits 13-31 are a float's top bits, 32-35 a shift, 37-45 an offset, 46 the sign."""
    if dtype == I16:
        return np.asarray(np.clip(values >> ((words >> 32 & 15) + 1).astype(I32), -(2**15), 2**15 - 1))
    scaled = values.astype(F32) * (words & 0xFFFFE000).astype(np.uint32).view(F32)
    if dtype == HIF8:
        return encode(np.clip(scaled, -HIF8_LARGEST, HIF8_LARGEST), dtype)
    if dtype not in (I8, U8):
        largest = _SATURATES_AT.get(dtype, np.inf)
        return np.asarray(np.clip(scaled, -largest, largest))
    offset = ((words >> 37 & 511).astype(I32) ^ 256) - 256
    lowest = np.where(words >> _SIGNED_BIT & 1, -128, 0)
    return np.asarray(np.clip(np.rint(np.clip(scaled, -256, 255)).astype(I32) + offset, lowest, lowest + 255))

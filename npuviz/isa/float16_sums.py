"""Sums of float16 arrays, bit for bit as NumPy gives them, in two thirds of the time.

On x86, NumPy converts each half with a branchy scalar routine. Moving the bits with whole-array operations is quicker.
"""

import platform
from collections.abc import Callable

import numpy as np

from npuviz.isa.dtypes import F16, Array

_MIN_ELEMENTS = 4096  # below this, the extra calls cost more than they save
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_LARGE = 0x7800  # the bits of 32768: from here a sum may overflow, or an operand is not finite
_SIGN = 0x8000
_TINY = np.array(1, np.int32).view(np.float32)[()]
_SHIFT, _SIGN_AND_VALUE, _BELOW_HALF, _ONE = (np.array(bits, np.int32) for bits in (13, ~0x70001FFF, 0xFFF, 1))


def _scaled(halves: Array) -> Array:
    """Give float32s that are 2**-112 times as large. Their exponents, subnormals included, then line up."""
    bits = halves.view(np.int16).astype(np.int32)
    bits <<= _SHIFT
    bits &= _SIGN_AND_VALUE
    return bits.view(np.float32)


def _rounded(scaled: Array) -> Array:
    """Undo `_scaled`, to the nearest half and ties to even."""
    bits = scaled.view(np.int32)
    result = bits >> _SHIFT
    result &= _ONE
    result += _BELOW_HALF
    result += bits
    result >>= _SHIFT
    bits >>= 16
    bits &= _SIGN
    result |= bits
    return np.asarray(result.astype(np.uint16).view(F16))


def _is_moderate(halves: Array) -> bool:
    largest = np.maximum.reduce
    return bool(
        largest(halves.view(np.int16), None) < _LARGE and largest(halves.view(np.uint16), None) < _SIGN + _LARGE
    )


def _quickened(function: np.ufunc) -> Callable[[Array, Array], Array]:
    def compute(a: Array, b: Array) -> Array:
        suits = _IS_X86 and a.size >= _MIN_ELEMENTS and a.shape == b.shape and a.dtype == b.dtype == F16
        # Some libraries make the processor take subnormals for zero.
        if suits and _TINY + _TINY and _is_moderate(a) and _is_moderate(b):
            return _rounded(function(_scaled(a), _scaled(b)))
        return np.asarray(function(a, b))

    return compute


add, subtract = _quickened(np.add), _quickened(np.subtract)

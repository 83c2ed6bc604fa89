"""Arrays of the element types that NumPy lacks, to and from plain numbers."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from npuviz.isa import coded
from npuviz.isa.dtypes import Array, cpp_name, is_numeric
from npuviz.query.regions import element_type
from npuviz.util.errors import ArgumentError

_NAMES = "hifloat8_t, float4_e2m1x2_t or float4_e1m2x2_t"


def pack(values: ArrayLike, dtype: DTypeLike) -> Array:
    """Round numbers to "hifloat8_t", "float4_e2m1x2_t" or "float4_e1m2x2_t", as TCVT does.

    Two 4-bit floats share a byte, so for those the last axis is halved.
    """
    numbers, element = np.asarray(values), element_type(dtype)
    if element not in coded.CODED:
        raise ArgumentError(f"pack makes {_NAMES}; for {cpp_name(element)}, use `.astype`")
    if not is_numeric(numbers.dtype):
        raise ArgumentError(f"pack needs numbers, not {cpp_name(numbers.dtype)}")
    if element in coded.PAIRS and (not numbers.ndim or numbers.shape[-1] % 2):
        raise ArgumentError(
            f"4-bit floats go in pairs, so the last axis must be even, but the shape is {numbers.shape}"
        )
    return coded.encode(numbers, element)


def unpack(array: ArrayLike) -> Array:
    """Give the float32 values of an array that `pack` made, or that a launch left in one."""
    values = np.asarray(array)
    if values.dtype not in coded.CODED:
        raise ArgumentError(
            f"unpack needs an array of {_NAMES}, not {values.dtype}; "
            "for bare bytes, say which they are, as in `.view(npuviz.pto.hifloat8_t)`"
        )
    return coded.decode(values)

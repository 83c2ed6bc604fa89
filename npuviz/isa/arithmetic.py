"""Operations on elements, where the device's differ from NumPy's."""

from collections.abc import Callable

import numpy as np

from npuviz.isa.dtypes import I64, U64, Array, is_float

Function = Callable[..., Array]


def in_float32(function: Function) -> Function:
    """Round once, from float32, where NumPy would round a narrow type at every stage."""
    return lambda *values: function(*(value.astype(np.float32) for value in values))


def relu(x: Array) -> Array:
    return np.asarray(np.maximum(x, np.zeros((), x.dtype)))


def leaky_relu(x: Array, slope: Array) -> Array:
    return np.where(x > 0, x, x * slope)


def divide(a: Array, b: Array) -> Array:
    """Integers round towards zero, and give 0 for a divisor of 0."""
    return np.asarray(a / b if is_float(a.dtype) else (a - np.fmod(a, b)) // b)


def remainder(a: Array, b: Array) -> Array:
    """The result has the divisor's sign, except that 64-bit integers keep the dividend's."""
    return np.asarray(np.fmod(a, b) if a.dtype == I64 else np.remainder(a, b))


def power(base: Array, exponent: Array) -> Array:
    if is_float(base.dtype):
        return np.asarray(np.power(base.astype(np.float64), exponent.astype(np.float64)))
    # NumPy refuses negative exponents. Only the powers of 1 and -1 survive them.
    powers = np.power(base.astype(I64), np.abs(exponent.astype(I64)))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, powers)


def shifted(shift: np.ufunc) -> Function:
    """A 64-bit shift uses only the low six bits of its count."""
    return lambda x, count: shift(x, count & 63 if x.dtype in (I64, U64) else count)


def bitwise(function: np.ufunc) -> Function:
    """Work on the bits of any element type."""
    return lambda x, *others: function(*(value.view(f"u{x.itemsize}") for value in (x, *others))).view(x.dtype)


def exp_of_difference(a: Array, b: Array) -> Array:
    return np.asarray(np.exp((a - b).astype(np.float32)))

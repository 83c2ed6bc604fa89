"""The functions of the high-level calls that NumPy lacks. Each takes and gives arrays of float64."""

import math
from collections.abc import Callable

import numpy as np

from npuviz.isa.dtypes import Array


def _each(function: Callable[[float], float]) -> Callable[[Array], Array]:
    return np.vectorize(function, otypes=[np.float64])


erf, erfc = _each(math.erf), _each(math.erfc)


def _is_pole(x: Array) -> Array:
    return np.asarray((x <= 0) & (x == np.floor(x)))


def lgamma(x: Array) -> Array:
    poles = _is_pole(x)
    return np.where(poles, np.inf, _each(math.lgamma)(np.where(poles, 1, x)))


def digamma(x: Array) -> Array:
    """Reflect a negative argument, step it up by 10, and sum the asymptotic series (DLMF 5.5.4, 5.5.2, 5.11.2)."""
    positive = np.where(x < 0, 1 - x, x)
    far = positive + 10
    series = np.log(far) - 1 / (2 * far) - 1 / (12 * far**2) + 1 / (120 * far**4) - 1 / (252 * far**6)
    value = series + 1 / (240 * far**8) - sum(1 / (positive + step) for step in range(10))
    reflected = np.where(_is_pole(x), np.nan, value - np.pi / np.tan(np.pi * x))
    return np.where(x < 0, reflected, value)


def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def swish(x: Array, beta: Array | float = 1.0) -> Array:
    return np.asarray(x * sigmoid(beta * x))


def gelu(x: Array) -> Array:
    """The usual approximation by tanh, which the vendor documents, and not the form with erf."""
    return np.asarray(x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


def faster_gelu_v2(x: Array) -> Array:
    parabola = 0.5 - 0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2
    return np.asarray(x * (np.sign(x) * parabola + 0.5))


def taylor_exp(x: Array, degree: int) -> Array:
    """Take e to the whole part exactly, and to the fraction by its series."""
    whole = np.floor(x)
    fraction = np.where(np.isfinite(x), x - whole, 0)
    return np.asarray(np.exp(whole) * sum(fraction**n / math.gamma(min(n, 170) + 1) for n in range(degree + 1)))


def power(base: Array, exponent: Array) -> Array:
    """Integers wrap, and a negative power of one rounds towards zero."""
    if base.dtype.kind == "f":
        return np.asarray(np.power(base, exponent))
    wrapped = np.power(base.astype(np.uint64), np.abs(exponent.astype(np.int64)).astype(np.uint64))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, wrapped.astype(base.dtype))

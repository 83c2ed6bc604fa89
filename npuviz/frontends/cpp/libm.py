"""Scalar maths for kernels, which are linked without a C library."""

from collections.abc import Callable

import numpy as np

_FUNCTIONS: dict[str, Callable[..., float]] = {
    **{
        name: getattr(np, name)
        for name in "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt fmod fmin fmax hypot".split()
    },
    **{name: getattr(np, f"arc{name[1:]}") for name in "asin acos atan atan2".split()},
    "pow": np.power,
    "ldexp": np.ldexp,
    "fma": lambda a, b, c: a * b + c,
    "round": lambda x: np.copysign(np.floor(abs(x)) + (abs(x) % 1 >= 0.5), x),
}


def lookup(name: str) -> Callable[..., float] | None:
    """Find a function by its C name, such as `expf`. It never raises."""
    function = _FUNCTIONS.get(name) or _FUNCTIONS.get(name.removesuffix("f"))
    if function is None:
        return None

    def call(*arguments: float) -> float:
        with np.errstate(all="ignore"):
            return float(function(*arguments))

    return call

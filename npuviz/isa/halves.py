"""Arithmetic on large arrays of float16, bit for bit as NumPy gives it, and many times as fast.

On x86, NumPy converts each half with a branchy scalar routine, though the processor has instructions for it.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from npuviz.isa.dtypes import F16, F32, Array
from npuviz.util import native

_SOURCE = Path(__file__).with_name("halves.cpp")
_MIN_ELEMENTS = 2048  # below this, the call costs more than it saves
_LANES = 8
_OPERATIONS = (np.add, np.subtract, np.multiply)


@cache
def _is_usable(library: native.Library) -> bool:
    return bool(library.function("has_f16c", 0)())


def _library_for(halves: Array) -> native.Library | None:
    suits = halves.size >= _MIN_ELEMENTS and not halves.size % _LANES and halves.dtype == F16
    library = native.library(_SOURCE) if suits else None
    return library if library and _is_usable(library) else None


def as_float32(values: Array) -> Array:
    """Like `astype`, it keeps the order of the axes in memory, which decides the order of a product's sums."""
    if (values.flags.c_contiguous or values.flags.f_contiguous) and (library := _library_for(values)):
        out = np.empty_like(values, F32)
        if not library.function("widen", 3)(native.address_of(values), native.address_of(out), out.size // _LANES):
            return out
    return values.astype(F32)


def _quickened(function: np.ufunc) -> Callable[[Array, Array], Array]:
    operation = _OPERATIONS.index(function)

    def compute(a: Array, b: Array) -> Array:
        if (library := _library_for(a)) and a.shape == b.shape and a.dtype == b.dtype:
            arrays = np.ascontiguousarray(a), np.ascontiguousarray(b), np.empty(a.shape, F16)
            if not library.function("combine", 5)(operation, *map(native.address_of, arrays), a.size // _LANES):
                return arrays[-1]
        return np.asarray(function(a, b))

    return compute


add, subtract, multiply = map(_quickened, _OPERATIONS)

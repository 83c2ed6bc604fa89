"""A product's result, saved as its distance from an estimate that every machine works out alike.

A GEMM's partial sums would be most of its file. Their last bits depend on the library that added them up, so they
cannot be worked out again when the file is opened; but all their other bits can. docs/run-format.md has the recipe.
"""

from collections.abc import Sequence

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import BF16, F16, F32, I8, I32, Array

_RESULT_OF = {F16: F32, BF16: F32, F32: F32, I8: I32}
_MAX_ELEMENTS = 1 << 18
_EXACT_BITS = 53
_LEAST_EXPONENT = -100  # so that it does not matter whether the processor takes subnormals for zero
_FAR = -128  # in place of a distance that needs more than a byte


def is_product(step: Instruction) -> bool:
    """Say whether a step has the shapes and types of `a @ b`, perhaps with something added."""
    if len(step.writes) != 1 or len(step.reads) not in (2, 3):
        return False
    result, a, b, *added = (access.pattern for access in step.writes + step.reads)
    return (
        _RESULT_OF.get(a.dtype) is not None
        and (a.dtype, _RESULT_OF[a.dtype]) == (b.dtype, result.dtype)
        and (a.shape[1], a.shape[0], b.shape[1]) == (b.shape[0], *result.shape)
        and all(0 < pattern.shape[0] * pattern.shape[1] <= _MAX_ELEMENTS for pattern in (a, b, result))
        and all(one.dtype == result.dtype and one.shape in (result.shape, (1, result.shape[1])) for one in added)
    )


def _whole(values: Array, bits: int, axis: int) -> tuple[Array, Array]:
    """Round each row or column to whole numbers of so many bits, and give the power of two that undoes the scaling."""
    wide = values.astype(np.float64)
    wide[~np.isfinite(wide)] = 0
    exponent = np.maximum(np.frexp(np.abs(wide).max(axis, keepdims=True))[1], _LEAST_EXPONENT) - bits
    return np.rint(wide * np.ldexp(1.0, -exponent)), np.ldexp(1.0, exponent)


def estimate(reads: Sequence[Array]) -> Array:
    """Give its bits. No sum of these whole numbers is rounded, so their order does not matter."""
    a, b, *added = reads
    bits = (_EXACT_BITS - (a.shape[1] - 1).bit_length()) // 2
    (left, row_scale), (right, column_scale) = _whole(a, bits, 1), _whole(b, bits, 0)
    exact = left @ right * row_scale * column_scale
    if a.dtype == I8:
        return np.asarray(sum(added, exact.astype(np.int64)).astype(I32))
    result = sum(added, exact.astype(F32))
    return np.where(np.isfinite(result) & (np.abs(result) >= 2.0**_LEAST_EXPONENT), result.view(I32), 0).astype(I32)


def packed(result: Array, estimated: Array) -> bytes | None:
    """Give None if the estimate was no good."""
    distance = np.ascontiguousarray(result).view(I32) - estimated
    is_far = (distance <= _FAR) | (distance >= -_FAR)
    if np.count_nonzero(is_far) > distance.size // 4:
        return None
    return np.where(is_far, _FAR, distance).astype(I8).tobytes() + distance[is_far].astype("<i4").tobytes()


def unpacked(data: Array, estimated: Array) -> Array:
    """`data` starts with what `packed` gave. Give the result's bits."""
    distance = data[: estimated.size].view(I8).astype(I32)
    far = np.flatnonzero(distance == _FAR)[: (len(data) - estimated.size) // 4]
    distance[far] = data[estimated.size :][: 4 * len(far)].view("<i4")
    return np.asarray(estimated + distance.reshape(estimated.shape))

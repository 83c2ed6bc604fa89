"""How far a run's outputs are from the expected values, and whether rounding would explain that."""

from decimal import ROUND_UP, Context
from typing import NamedTuple

import ml_dtypes
import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array, DType, is_float
from npuviz.record.steps import Record

# The most that counts as rounding, in epsilons of the type. Long sums are kept in float, and their error grows with
# the root of their length; a narrower type only holds results, and rounds each a few times.
_EPSILONS_OF_SUMS, _EPSILONS_OF_RESULTS = 256, 4


class LargestError(NamedTuple):
    element: tuple[int, ...]
    size: float
    rounding: DType | None  # the type whose rounding is as large as every difference, if there is one

    @property
    def sufficient_atol(self) -> float:
        """The size, rounded up to one digit."""
        return float(Context(prec=1, rounding=ROUND_UP).create_decimal(self.size))


def _computed_types(instruction: Instruction) -> list[DType]:
    """A copy from one memory to another rounds nothing, unless it converts."""
    read = {(access.memory, access.pattern.dtype) for access in instruction.reads}
    return [
        access.pattern.dtype
        for access in instruction.writes
        if any(memory == access.memory or dtype != access.pattern.dtype for memory, dtype in read)
    ]


def _epsilon(dtype: DType) -> float:
    return float(ml_dtypes.finfo(dtype).eps)  # type: ignore[no-untyped-call]


def _rounding(record: Record, dtype: DType, errors: Array, expected: Array, wrong: Array) -> DType | None:
    """Give the finest type that explains the errors: the array's own, or a coarser one that the run computes in."""
    if not is_float(dtype) or not np.isfinite(errors).all():
        return None
    sizes = np.abs(expected if expected.dtype.kind in "fc" and expected.itemsize > 2 else expected.astype(np.float32))
    sizes = np.nan_to_num(sizes, copy=False, posinf=0)
    # A sum that cancels keeps the error of its terms, so a small element may be off by as much as a typical one.
    scale = sizes[wrong].astype(float) + np.median(sizes, overwrite_input=True)
    computed = {found for form in record.rows.templates for found in _computed_types(form) if is_float(found)}
    for candidate in sorted({dtype, *computed}, key=_epsilon):
        epsilons = _EPSILONS_OF_SUMS if candidate.itemsize >= 4 else _EPSILONS_OF_RESULTS
        is_possible = candidate.itemsize > 1 and _epsilon(candidate) >= _epsilon(dtype)
        if is_possible and (errors <= epsilons * _epsilon(candidate) * scale).all():
            return candidate
    return None


def largest_error(record: Record, actual: Array, expected: Array, wrong: Array) -> LargestError:
    """Only the `wrong` elements count. Where one side is NaN, the error is infinite."""
    are_whole = actual.dtype.kind in "iub" and expected.dtype.kind in "iub"
    wide = object if are_whole else complex if "c" in (actual.dtype.kind, expected.dtype.kind) else float
    with np.errstate(all="ignore"):
        errors = np.abs(actual[wrong].astype(wide) - expected[wrong].astype(wide)).astype(float)
    errors[np.isnan(errors)] = np.inf
    index = tuple(map(int, np.unravel_index(np.flatnonzero(wrong)[errors.argmax()], wrong.shape)))
    rounding = None if are_whole else _rounding(record, actual.dtype, errors, expected, wrong)
    return LargestError(index, float(errors.max()), rounding)

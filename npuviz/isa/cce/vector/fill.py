"""Vector intrinsics that write numbers of their own."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction
from npuviz.isa.cce.vector.fields import Repeated, insist_dtype
from npuviz.isa.cce.vector.lanes import BLOCKS, Lanes
from npuviz.isa.cce.vector.steps import cycles_like, idle, step, vector_intrinsic
from npuviz.isa.dtypes import UNSIGNED, Array, DType, number_text
from npuviz.isa.table import Call


def _fill(call: Call, fields: Sequence[Any], make: Callable[[Lanes, DType], tuple[Array, str]]) -> Instruction:
    """`make` gives the values, and words for them."""
    given = Repeated.read(fields)
    (dst,) = given.operands
    insist_dtype(call, dst.start)
    lanes, dtype = given.lanes(call), dst.start.dtype
    if not lanes.total:
        return idle(call)
    values, words = make(lanes, dtype)
    cycles = cycles_like(call, "TEXPANDS", dtype, lanes.repeats)
    return step(cycles, f"fills {dst.start.name} with {words}", [], [dst.cover(call, lanes)], lambda: values)


@vector_intrinsic("vector_dup")
def _duplicate(call: Call, *fields: Any) -> Instruction:
    """The value comes as its bits, so that a NaN keeps them all."""

    def make(_: Lanes, dtype: DType) -> tuple[Array, str]:
        value = dtypes.scalar(fields[-1], UNSIGNED[dtype.itemsize]).view(dtype)
        return value, number_text(value)

    return _fill(call, fields[:-1], make)


def _continued(row: Array, rows: int) -> Array:
    """Make each further row by adding the row's length to the one before, which rounds each time."""
    return np.add.accumulate(np.vstack([row, np.full((rows - 1, row.size), row.size, row.dtype)]), dtype=row.dtype)


@vector_intrinsic("count up")
def _count_up(call: Call, *fields: Any) -> Instruction:
    """CreateVecIndex counts through one block, and continues that to a repeat, and that to all the repeats."""

    def make(lanes: Lanes, dtype: DType) -> tuple[Array, str]:
        first = dtypes.scalar(fields[-1], dtype)
        with np.errstate(all="ignore"):
            block = (first + np.arange(lanes.per_repeat // BLOCKS)).astype(dtype)
            values = _continued(_continued(block, BLOCKS).ravel(), lanes.repeats)
        return lanes.pick(values), f"the numbers from {number_text(first)} up"

    return _fill(call, fields[:-1], make)

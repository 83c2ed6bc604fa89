"""Vector intrinsics that write numbers of their own."""

from typing import Any

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction
from npuviz.isa.cce.vector.fields import Repeated, insist_dtype
from npuviz.isa.cce.vector.steps import cycles_like, idle, step, vector_intrinsic
from npuviz.isa.dtypes import UNSIGNED, Array, number_text
from npuviz.isa.operands import Access
from npuviz.isa.table import Call


def _filled(call: Call, phrase: str, write: Access, repeats: int, values: Array) -> Instruction:
    return step(cycles_like(call, "TEXPANDS", write.pattern.dtype, repeats), phrase, [], [write], lambda: values)


@vector_intrinsic("vector_dup")
def _duplicate(call: Call, *fields: Any) -> Instruction:
    """The value comes as its bits, so that a NaN keeps them all."""
    given = Repeated.read(fields[:-1])
    (dst,) = given.operands
    insist_dtype(call, dst.start)
    lanes, dtype = given.lanes(call), dst.start.dtype
    if not lanes.total:
        return idle(call)
    value = dtypes.scalar(fields[-1], UNSIGNED[dtype.itemsize]).view(dtype)
    return _filled(
        call, f"fills {dst.start.name} with {number_text(value)}", dst.cover(call, lanes), lanes.repeats, value
    )


@vector_intrinsic("count up")
def _count_up(call: Call, *fields: Any) -> Instruction:
    """CreateVecIndex makes each block and each repeat by adding to the one before, and so rounds at each."""
    given = Repeated.read(fields[:-1])
    (dst,) = given.operands
    insist_dtype(call, dst.start)
    lanes, dtype = given.lanes(call), dst.start.dtype
    if not lanes.total:
        return idle(call)

    def continued(row: Array, times: int) -> Array:
        rows = np.vstack([row, np.full((times - 1, row.size), row.size, dtype)])
        return np.add.accumulate(rows, dtype=dtype)

    first = dtypes.scalar(fields[-1], dtype)
    with np.errstate(all="ignore"):
        block = (first + np.arange(lanes.per_repeat // 8)).astype(dtype)
        values = lanes.pick(continued(continued(block, 8).ravel(), lanes.repeats))
    phrase = f"fills {dst.start.name} with the numbers from {number_text(first)} up"
    return _filled(call, phrase, dst.cover(call, lanes), lanes.repeats, values)

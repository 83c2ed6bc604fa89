"""Arithmetic progressions and running sums."""

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, accurately, library_call, per_block
from npuviz.isa.base import Instruction, worst_of_all
from npuviz.isa.dtypes import F16, F32, I16, I32, Array
from npuviz.isa.operands import OnChip, round_up


def _terms(first: float, difference: float, start: int, stop: int) -> Array:
    return np.asarray(first + difference * np.arange(start, stop)[None])


@library_call
def ArangeFirstBlock(job: LibraryCall, dst: OnChip, first: float, difference: float, count: int) -> Steps:
    """The scalar unit writes the first block."""
    job.takes(dst, (F16, F32, I16, I32))
    count = min(max(count, 0), per_block(dst.dtype))
    cycles = max(1, count * job.call.target.costs.scalar_access_cycles)
    phrase = f"counts from {first:g} by {difference:g} into {dst.name}"
    write = dst.strided((1, count), (0, 1), 1)
    return [Instruction("S", cycles, phrase, writes=(write,), compute=lambda: _terms(first, difference, 0, count))]


@library_call
def ArangeRest(job: LibraryCall, dst: OnChip, first: float, difference: float, count: int) -> Steps:
    """The vector unit goes on from the first block, to the end of the block that `count` ends in."""
    start, stop = per_block(dst.dtype), round_up(count, per_block(dst.dtype))
    rest = dst._replace(address=dst.address + start * dst.dtype.itemsize)
    return job.steps(
        f"counts on by {difference:g} into {dst.name}",
        [job.row(dst, start)],
        [job.row(rest, stop - start)],
        lambda _: _terms(first, difference, start, stop),
        worst_of_all,
        passes=8,
        barriers="both",
    )


@library_call
def CumSum(job: LibraryCall, along_rows: bool, rows: int, cols: int, dst: OnChip, src: OnChip, *last: OnChip) -> Steps:
    """`last` is the tensor for a copy of the last row, if one is wanted."""
    job.takes(src)
    job.call.insist(rows > 0 and cols > 0, f"is given a source of {rows} rows and {cols} columns")
    job.needs_whole_blocks("`inner`", cols, src.dtype)

    def running(operation: np.ufunc, x: Array) -> list[Array]:
        result = operation.accumulate(x, axis=int(along_rows))
        return [result, *(result[-1:] for _ in last)]

    if along_rows:  # it transposes 16 rows at a time, there and back
        strip_bytes = 16 * cols * (6 if src.dtype == F16 else 8)
        room = Room(strip_bytes, strip_bytes * round_up(rows, 16) // 16)
    else:
        copy_bytes = rows * cols * F32.itemsize if src.dtype == F16 else 0
        room = Room(copy_bytes, copy_bytes)
    return job.steps(
        f"takes the running sum of each {'row' if along_rows else 'column'} of {src.name} into {dst.name}",
        [job.matrix(src, rows, cols)],
        [job.matrix(dst, rows, cols), *(job.row(operand, cols) for operand in last)],
        accurately(lambda x: running(np.add, x)),
        lambda x: running(np.maximum, x),
        passes=6 if along_rows else 2,
        room=room,
    )

"""High-level reductions along the rows of a matrix, or down its columns."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from npuviz.isa.ascendc.library import (
    CALLS,
    REALS,
    LibraryCall,
    Room,
    Steps,
    accurately,
    across,
    down,
    library_call,
    per_block,
)
from npuviz.isa.base import worst_of_all
from npuviz.isa.dtypes import F32, I16, U8, Array, DType
from npuviz.isa.operands import BLOCK_BYTES, OnChip, round_up
from npuviz.targets.costs import REPEAT_BYTES


class _Reduction(NamedTuple):
    function: Callable[..., Array]
    noun: str
    dtypes: tuple[DType, ...]
    by_halves: bool = False  # it folds each row onto itself, where the others fold it a repeat at a time


_SUM, _MEAN = _Reduction(np.sum, "sum", (F32,), by_halves=True), _Reduction(np.mean, "mean", REALS, by_halves=True)
_REDUCTIONS = {
    "ReduceSum": _SUM,
    "ReduceMean": _MEAN,
    "ReduceProd": _Reduction(np.prod, "product", (F32,)),
    "ReduceMax": _Reduction(np.max, "maximum", REALS),
    "ReduceMin": _Reduction(np.min, "minimum", REALS),
    # Their elements must be 0 or 1.
    "ReduceAny": _Reduction(np.max, "logical or", (F32, U8)),
    "ReduceAll": _Reduction(np.min, "logical and", (F32, U8)),
}


def _folded(length: int) -> int:
    """Give the largest power of two below a length: what is left of it after a first fold."""
    return 1 << max(0, (length - 1).bit_length() - 1)


def _room(reduction: _Reduction, along_rows: bool, rows: int, cols: int, dtype: DType) -> Room:
    row_bytes = round_up(cols * dtype.itemsize, BLOCK_BYTES)
    if not along_rows:
        size_bytes = _folded(rows) * row_bytes
    elif reduction.function is np.prod:
        size_bytes = round_up(_folded(cols) * dtype.itemsize, BLOCK_BYTES)
    elif reduction.by_halves:
        size_bytes = rows * _folded(cols) * dtype.itemsize if row_bytes > REPEAT_BYTES else 0
    elif cols * dtype.itemsize >= REPEAT_BYTES:
        size_bytes = rows * REPEAT_BYTES
    else:
        size_bytes = rows * BLOCK_BYTES if row_bytes > BLOCK_BYTES else 0
    return Room(size_bytes, size_bytes, "warning")


def _by_pattern(
    reduction: _Reduction,
    job: LibraryCall,
    along_rows: bool,
    reuses_source: bool,
    is_padded: bool,
    rows: int,
    cols: int,
    dst: OnChip,
    src: OnChip,
) -> Steps:
    job.takes(src, reduction.dtypes)
    job.call.insist(rows > 0 and cols > 0, f"is given a source of {rows} rows and {cols} columns")
    pitch = round_up(cols, per_block(src.dtype))
    message = f"takes rows of {cols} to start {pitch} elements apart, although `srcInnerPad` is false"
    job.call.require(is_padded or pitch == cols or rows == 1, message, "pad each row to whole blocks, and pass true")
    read = job.matrix(src, rows, cols, pitch)
    write = job.column(dst, rows) if along_rows else job.row(dst, cols)
    job.needs_apart(write, read)
    room = _room(reduction, along_rows, rows, cols, src.dtype)
    return job.steps(
        f"takes the {reduction.noun} of each {'row' if along_rows else 'column'} of {src.name} into {dst.name}",
        [read],
        [write],
        accurately(partial(reduction.function, axis=int(along_rows), keepdims=True)),
        across if along_rows else down,
        passes=2,
        room=Room() if reuses_source else room,
        spoils=[read] if reuses_source and room.most_bytes else [],
    )


CALLS.update({name: partial(_by_pattern, reduction) for name, reduction in _REDUCTIONS.items()})


def _of_rows(
    reduction: _Reduction, job: LibraryCall, rows: int, pitch: int, cols: int, as_floats: bool, dst: OnChip, src: OnChip
) -> Steps:
    job.takes(src)
    job.needs_within("`n`", cols, "`inner`", pitch)
    if rows > 1:
        job.needs_whole_blocks("`inner`", pitch, src.dtype)
    read = job.matrix(src, rows, cols, pitch)
    # Each sum is stored by itself, and so needs no alignment.
    write = dst.strided((rows, 1), (1, 1), 1) if reduction is _SUM else job.column(dst, rows)
    job.needs_apart(write, read)
    repeats = ceil(cols * src.dtype.itemsize / REPEAT_BYTES)
    size_bytes = cols * F32.itemsize if as_floats else repeats * src.dtype.itemsize if repeats > 1 else 0
    return job.steps(
        f"takes the {reduction.noun} of each row of {src.name} into {dst.name}",
        [read],
        [write],
        accurately(partial(reduction.function, axis=1, keepdims=True)),
        across,
        passes=2,
        room=Room(size_bytes, size_bytes),
        barriers="inside" if reduction is _MEAN else "after" if repeats > 1 else "none",
    )


CALLS.update(Sum=partial(_of_rows, _SUM), Mean=partial(_of_rows, _MEAN))


@library_call
def ReduceXorSum(job: LibraryCall, reuses_source: bool, count: int, dst: OnChip, a: OnChip, b: OnChip) -> Steps:
    job.takes(dst, (I16,))
    reads, write, limits = [job.row(a, count), job.row(b, count)], job.row(dst, 1), np.iinfo(I16)
    job.needs_apart(write, *reads)
    size_bytes = (2 if reuses_source else 3) * round_up(count, 32) * I16.itemsize
    return job.steps(
        f"sums the exclusive or of {a.name} and {b.name} into {dst.name}",
        reads,
        [write],
        lambda x, y: (x ^ y).sum(dtype=np.int64, keepdims=True).clip(limits.min, limits.max),
        worst_of_all,
        passes=8,
        room=Room(size_bytes, size_bytes),
        spoils=reads[1:] if reuses_source else [],
    )

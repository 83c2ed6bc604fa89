"""Sorting, largest first. A sorted list is of 8-byte entries: a float or half score, then its 32-bit index."""

from collections.abc import Sequence

import numpy as np

from npuviz.isa.dtypes import F32, U32, U64, UNSIGNED, Array, DType

GROUP = 32  # the scores that the vector unit sorts at a time
ENTRY_BYTES = 8


def entries_of(scores: Array, indices: Array) -> Array:
    return np.asarray(scores.view(UNSIGNED[scores.itemsize]).astype(U64) | indices.view(U32).astype(U64) << 32)


def descending(scores: Array) -> Array:
    """Give the order of each row: equal scores keep their places, and NaN comes last."""
    return np.argsort(-scores.astype(F32), axis=-1, kind="stable")


def worst_of_group(marks: Array, size: int) -> Array:
    cols = marks.shape[1]
    return np.maximum.reduceat(marks, np.arange(0, cols, size), axis=1).repeat(size, axis=1)[:, :cols]


def _merge_order(lists: Sequence[Array], dtype: DType) -> Array:
    """Give the order in which a merge takes the entries. Those out of order follow the entry before them."""
    scores = [entries.astype(UNSIGNED[dtype.itemsize]).view(dtype).astype(F32) for entries in lists]
    return descending(np.hstack([np.minimum.accumulate(score, axis=1) for score in scores]))


def merged(lists: Sequence[Array], dtype: DType) -> Array:
    return np.take_along_axis(np.hstack(lists), _merge_order(lists, dtype), axis=1)


def taken(lists: Sequence[Array], dtype: DType) -> Array:
    """Count the entries that each list gives before one of them runs out."""
    lengths = np.array([entries.size for entries in lists])
    origin = np.arange(len(lists)).repeat(lengths)[_merge_order(lists, dtype)[0]]
    stop = min((np.flatnonzero(origin == number)[-1] for number in np.flatnonzero(lengths)), default=-1)
    return np.bincount(origin[: stop + 1], minlength=4)

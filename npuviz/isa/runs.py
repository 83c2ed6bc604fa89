"""The bytes of many accesses at once."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.pattern import Pattern


def runs_of(accesses: Sequence[Access]) -> tuple[Array, Array]:
    """Give all the [start, stop) byte runs of some accesses, and the index of the access that each is from."""
    alike: dict[Pattern, list[int]] = defaultdict(list)
    for index, access in enumerate(accesses):
        alike[access.pattern].append(index)
    runs, owners = [np.empty((0, 2), np.int64)], [np.empty(0, np.int64)]
    for pattern, indices in alike.items():
        addresses = np.array([accesses[index].address for index in indices], np.int64)
        runs.append((addresses[:, None, None] + pattern.runs).reshape(-1, 2))
        owners.append(np.repeat(indices, len(pattern.runs)))
    return np.concatenate(runs), np.concatenate(owners)


def overlap(one: Access, other: Access) -> bool:
    """Say whether two accesses of one core to on-chip memory share a byte."""
    if one.memory != other.memory or one.low >= other.high or other.low >= one.high:
        return False
    ours, theirs = one.pattern.runs + one.address, other.pattern.runs + other.address
    if not len(ours) or not len(theirs):
        return False
    # For each of our runs, the first of theirs that ends after its start.
    following = np.searchsorted(theirs[:, 1], ours[:, 0], side="right")
    exists = following < len(theirs)
    return bool((theirs[following[exists], 0] < ours[exists, 1]).any())


def spread(starts: Array, counts: Array) -> tuple[Array, Array]:
    """Lay ranges end to end, and give for each member its range's index and its own value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]

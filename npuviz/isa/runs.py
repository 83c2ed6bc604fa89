"""The bytes of many accesses at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import overload

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.pattern import Pattern
from npuviz.isa.relocation import shifted


class Accesses(Sequence[Access]):
    """Access i is `originals[which[i]]`, moved by `shift[i]` bytes."""

    def __init__(self, originals: Sequence[Access], which: Array, shift: Array) -> None:
        self.originals, self.which, self.shift = originals, which, shift

    def __len__(self) -> int:
        return len(self.which)

    @overload
    def __getitem__(self, at: int) -> Access: ...

    @overload
    def __getitem__(self, at: slice) -> "Accesses": ...

    def __getitem__(self, at: int | slice) -> "Access | Accesses":
        if isinstance(at, slice):
            return self.taken(at)
        return shifted(self.originals[self.which.item(at)], self.shift.item(at))

    def __iter__(self) -> Iterator[Access]:
        return map(shifted, map(self.originals.__getitem__, self.which.tolist()), self.shift.tolist())

    def taken(self, places: Array | slice) -> "Accesses":
        return Accesses(self.originals, self.which[places], self.shift[places])

    def column(self, of_original: Callable[[Access], object], dtype: type = np.int64) -> Array:
        """Spread over the accesses something that does not depend on the address."""
        return np.asarray(np.array([of_original(access) for access in self.originals], dtype)[self.which])

    @property
    def address(self) -> Array:
        return np.asarray(self.column(lambda access: access.address) + self.shift)


def runs_of(accesses: Sequence[Access]) -> tuple[Array, Array]:
    """Give all the [start, stop) byte runs of some accesses, and the index of the access that each is from."""
    runs, owners = [np.empty((0, 2), np.int64)], [np.empty(0, np.int64)]
    for pattern, indices, addresses in _by_pattern(accesses):
        runs.append((addresses[:, None, None] + pattern.runs).reshape(-1, 2))
        owners.append(np.repeat(indices, len(pattern.runs)))
    return np.concatenate(runs), np.concatenate(owners)


def _by_pattern(accesses: Sequence[Access]) -> Iterator[tuple[Pattern, Array, Array]]:
    """Give each pattern, with the indices and the addresses of the accesses that have it."""
    if isinstance(accesses, Accesses):
        numbers: dict[Pattern, int] = {}
        number = accesses.column(lambda access: numbers.setdefault(access.pattern, len(numbers)))
        order, address = np.argsort(number, kind="stable"), accesses.address
        bounds = np.searchsorted(number[order], np.arange(len(numbers) + 1)).tolist()
        for pattern, start, stop in zip(numbers, bounds, bounds[1:], strict=False):
            if start < stop:
                yield pattern, order[start:stop], address[order[start:stop]]
        return
    alike: dict[Pattern, list[int]] = defaultdict(list)
    for index, access in enumerate(accesses):
        alike[access.pattern].append(index)
    for pattern, indices in alike.items():
        yield pattern, np.array(indices), np.array([accesses[index].address for index in indices], np.int64)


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


def numbered(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows of some columns as they first come. Give each number's first row, and each row's."""
    order = np.lexsort(columns)
    is_new = np.zeros(len(order), bool)
    is_new[:1] = True
    for column in columns:
        in_order = column[order]
        is_new[1:] |= in_order[1:] != in_order[:-1]
    firsts = order[is_new]
    by_first = np.argsort(firsts)
    rank, number = np.empty(len(firsts), np.int32), np.empty(len(order), np.int32)
    rank[by_first] = np.arange(len(firsts))
    number[order] = rank[np.cumsum(is_new) - 1]
    return firsts[by_first], number

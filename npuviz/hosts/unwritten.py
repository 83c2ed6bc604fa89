"""Which bytes of a host's allocations nothing has written yet.

They read as zeros, as fresh memory on a device usually does, and many programs that pass there rely on it. Nothing
promises it, so a read of them is reported.
"""

import numpy as np

from npuviz.api.address_space import Allocation
from npuviz.isa.dtypes import Array
from npuviz.isa.pattern import merge_runs


class Unwritten:
    def __init__(self) -> None:
        self._written: dict[Allocation, Array] = {}  # as [start, stop) runs, for those that are not wholly written

    def __contains__(self, allocation: Allocation) -> bool:
        return allocation in self._written

    def add(self, allocation: Allocation) -> None:
        self._written[allocation] = np.zeros((0, 2), np.int64)

    def forget(self, allocation: Allocation) -> None:
        self._written.pop(allocation, None)

    def note_write(self, allocation: Allocation, runs: Array) -> None:
        if allocation in self:
            self._written[allocation] = self._with(allocation, runs)
            if _length(self._written[allocation]) == allocation.size_bytes:
                self.forget(allocation)

    def count(self, allocation: Allocation, runs: Array) -> int:
        """Count the bytes among these that have never been written."""
        if allocation not in self:
            return 0
        return _length(self._with(allocation, runs)) - _length(self._written[allocation])

    def _with(self, allocation: Allocation, runs: Array) -> Array:
        both = np.concatenate([self._written[allocation], np.clip(runs, 0, allocation.size_bytes)])
        return merge_runs(both[both[:, 0] < both[:, 1]])


def _length(runs: Array) -> int:
    return int(np.diff(runs).sum())

"""An array's bytes at every checkpoint, without a copy for each.

A page that had not been written by a checkpoint is as it was passed, and one that is never written after it is as it
is now. So only a page that is written both before and after a checkpoint takes room, and an output that is written
once takes almost none.
"""

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple
from weakref import WeakMethod

import numpy as np

from npuviz.engine.buffer import Buffer, CopiedOnWrite
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.util.native import address_of

PAGE_BYTES = 4096
_NEVER = 1 << 62
_PASSED, _NOW = -1, -2  # where a page lies if it has no saved copy


class _SavedPage(NamedTuple):
    """A page at the checkpoints after position `since`, up to position `until`."""

    since: int
    until: int
    data: Array


def _page_count(size_bytes: int) -> int:
    return -(-size_bytes // PAGE_BYTES)


def _page_range(access: Access) -> tuple[int, int]:
    return max(0, access.low // PAGE_BYTES), max(0, _page_count(access.high))


def _bytes_of(page: int, count: int = 1) -> slice:
    return slice(page * PAGE_BYTES, (page + count) * PAGE_BYTES)


class CheckpointedArray(CopiedOnWrite):
    """Saves a page before it is overwritten, if a checkpoint needs it."""

    def __init__(self, original: Array, checkpoint: int, on_save: Callable[[int], None]) -> None:
        super().__init__(original)
        self._on_save = WeakMethod(on_save)  # a cycle would keep large arrays until the next collection
        pages = _page_count(original.size)
        # For each page, the checkpoints that its first and last writes followed.
        self._first, self._last = (array("q", [_NEVER]) * pages for _ in range(2))
        self._saved_pages: dict[int, list[_SavedPage]] = defaultdict(list)
        self._written_since_checkpoint = bytearray(pages)
        self._latest = array("q", [checkpoint])

    def shared_state(self) -> tuple[int, ...]:
        """Give the addresses by which compiled code does as `write` does, for a page that need not be saved."""
        flags = address_of(np.frombuffer(self._written_since_checkpoint, np.uint8))
        return flags, *(words.buffer_info()[0] for words in (self._latest, self._first, self._last))

    def note_checkpoint(self, checkpoint: int) -> None:
        """Take note of a new checkpoint."""
        self._latest[0] = checkpoint
        self._written_since_checkpoint[:] = bytes(len(self._first))

    def keep_only(self, checkpoints: list[int]) -> int:
        """Drop what no longer serves one of these, and give the number of bytes that are left."""
        self._latest[0] = checkpoints[-1]
        for copies in self._saved_pages.values():
            copies[:] = [old for old in copies if bisect(checkpoints, old.since) < bisect(checkpoints, old.until)]
        return PAGE_BYTES * sum(map(len, self._saved_pages.values()))

    def write(self, access: Access, values: Array) -> None:
        page, stop = _page_range(access)
        while (page := self._written_since_checkpoint.find(0, page, stop)) >= 0:
            if (since := self._last[page]) < self._latest[0]:
                self._saved_pages[page].append(_SavedPage(since, self._latest[0], self.data[_bytes_of(page)].copy()))
                if on_save := self._on_save():
                    on_save(PAGE_BYTES)
            elif since == _NEVER:
                self._first[page] = self._latest[0]
            self._last[page] = self._latest[0]
            self._written_since_checkpoint[page] = 1
        super().write(access, values)

    def copy_pages(self, pages: range, checkpoint: int, target: Array) -> None:
        """Put some pages, as they were at a checkpoint, in their places in an array of the same size."""

        def place(page: int) -> int:
            return _PASSED if self._first[page] >= checkpoint else _NOW if self._last[page] < checkpoint else page

        for where, group in groupby(pages, place):
            alike = list(group)
            part = _bytes_of(alike[0], len(alike))
            if where in (_PASSED, _NOW):
                target[part] = (self.original if where == _PASSED else self.data)[part]
            else:
                target[part] = next(copy.data for copy in self._saved_pages[where] if checkpoint <= copy.until)


class RestoredArray(Buffer):
    """An array as it was at a checkpoint. A replay touches little of a large one, so pages are fetched as needed."""

    def __init__(self, source: CheckpointedArray, checkpoint: int) -> None:
        self._source, self._checkpoint = source, checkpoint
        self._partial = Buffer(np.empty_like(source.original))
        self._fetched = bytearray(_page_count(source.original.size))

    def _fetch(self, page: int, stop: int) -> Buffer:
        while (page := self._fetched.find(0, page, stop)) >= 0:
            end = self._fetched.find(1, page, stop)
            end = min(stop, len(self._fetched)) if end < 0 else end
            self._source.copy_pages(range(page, end), self._checkpoint, self._partial.data)
            self._fetched[page:end] = b"\1" * (end - page)
        return self._partial

    @property
    def data(self) -> Array:  # type: ignore[override]
        return self._fetch(0, len(self._fetched)).data

    def read(self, access: Access) -> Array:
        return self._fetch(*_page_range(access)).read(access)

    def write(self, access: Access, values: Array) -> None:
        self._fetch(*_page_range(access)).write(access, values)

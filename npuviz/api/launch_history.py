"""A device's runs, in order. Only the latest are held whole, so that memory does not grow with their number."""

import os
import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple, overload

import numpy as np

from npuviz.api.run import Run, record_of
from npuviz.formats.summaries import LaunchSummary, Summaries, summarise
from npuviz.isa.dtypes import U8, Array

Again = Callable[[Sequence[Array]], Run]  # launches again, from the bytes that each array started with
_HELD_WHOLE = 8


class _Extent(NamedTuple):
    start: int
    size_bytes: int


@dataclass(slots=True)
class _Entry:
    again: Again | None  # None for a launch that need not go the same way twice
    held: Run | None
    seen: "weakref.ref[Run]"  # a run that the user still has is given again, where they left it
    inputs: Sequence[_Extent] = ()
    summary: LaunchSummary | None = None  # every run that is no longer held has one


class LaunchHistory(Sequence[Run]):
    """An older run is launched again when it is asked for. Its arguments wait in a temporary file."""

    def __init__(self) -> None:
        self.keeps_runs = True  # if not, it only counts them
        self._count = 0
        self._entries: list[_Entry] = []
        self._held: deque[_Entry] = deque()
        self._file: IO[bytes] | None = None
        self._written: dict[int, _Extent] = {}  # by the id of an array that still lives
        self._summaries = Summaries()

    def add(self, run: Run, again: Again | None) -> None:
        self._count += 1
        if not self.keeps_runs:
            return
        self._entries.append(entry := _Entry(again, run, weakref.ref(run)))
        if again:
            self._held.append(entry)

    def make_room(self) -> None:
        """Let the oldest run go. That checks it, so it comes before a launch, where an interrupt loses nothing."""
        if len(self._held) >= _HELD_WHOLE:
            oldest = self._held[0]
            assert oldest.held
            self._summary(oldest)
            oldest.inputs = [self._put_aside(array.data) for array in record_of(oldest.held).launch.arrays]
            self._held.popleft().held = None

    def summaries(self) -> list[LaunchSummary]:
        """Give one for each launch, and launch nothing again."""
        return [self._summary(entry) for entry in self._entries]

    def _summary(self, entry: _Entry) -> LaunchSummary:
        if entry.summary is None:
            assert entry.held
            entry.summary = self._summaries.shared(summarise(record_of(entry.held), entry.held.findings))
        return entry.summary

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Run: ...
    @overload
    def __getitem__(self, index: slice) -> list[Run]: ...
    def __getitem__(self, index: int | slice) -> Run | list[Run]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        entry = self._entries[index]
        if (run := entry.seen()) is None:
            assert entry.again
            run = entry.again([self._taken_back(extent) for extent in entry.inputs])
            entry.seen = weakref.ref(run)
        return run

    def __repr__(self) -> str:
        return f"<the runs of {len(self):,} launches>"

    def _put_aside(self, data: Array) -> _Extent:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="npuviz-")  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        if id(data) not in self._written:
            self._written[id(data)] = _Extent(self._file.seek(0, os.SEEK_END), data.size)
            self._file.write(data.data)
            weakref.finalize(data, self._written.pop, id(data))
        return self._written[id(data)]

    def _taken_back(self, extent: _Extent) -> Array:
        assert self._file
        self._file.seek(extent.start)
        return np.frombuffer(self._file.read(extent.size_bytes), U8)

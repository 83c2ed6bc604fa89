"""Checks what a host's copies and launches read: that it has been written, and that something has waited for it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from npuviz.api.address_space import AddressSpace, Allocation
from npuviz.hosts.report import Report
from npuviz.hosts.streams import HOST, Extent, Streams, Task
from npuviz.hosts.unwritten import Unwritten
from npuviz.isa.operands import GM, Access
from npuviz.isa.runs import runs_of
from npuviz.record.steps import Record

_SYNC_HELP = "call `aclrtSynchronizeStream` on that stream first"
_ZEROS_HELP = "they are 0 here, as they often are on a device, but nothing promises that: clear them with `aclrtMemset`"


class _Uses(NamedTuple):
    """A launch's accesses to one allocation."""

    reads: list[Access]  # with those that add to what is there
    stores: list[Access]
    additions: list[Access]


class Watcher:
    def __init__(self, space: AddressSpace, streams: Streams, report: Report) -> None:
        self._space, self._streams, self._report = space, streams, report
        self._unwritten = Unwritten()

    def allocated(self, allocation: Allocation) -> None:
        self._unwritten.add(allocation)

    def freed(self, allocation: Allocation) -> None:
        self._unwritten.forget(allocation)
        self._streams.forget(allocation)

    def copied(self, task: Task, read: Extent | None, written: Extent | None) -> None:
        """An end that is None is the host's."""
        if read:
            self._check_order(task, read)
            if count := self._unwritten.count(read.allocation, np.array([read[1:]])):
                message = f"{task.name} copies bytes that nothing has written"
                self._report.of_host("note", message, _ZEROS_HELP, f"{count:,} in `{read.allocation.name}`")
        if written:
            self._streams.note_write(task, written)
            self._unwritten.note_write(written.allocation, np.array([written[1:]]))
        elif read:
            self._streams.note_copy_back(task)

    def launched(self, task: Task, record: Record) -> None:
        for allocation, name, uses in self._uses(record):
            if uses.reads:
                self._check_order(task, _span(allocation, uses.reads))
            if writes := uses.stores + uses.additions:
                self._streams.note_write(task, _span(allocation, writes))
            if allocation in self._unwritten:
                self._unwritten.note_write(allocation, runs_of(uses.stores)[0])
                if count := self._unwritten.count(allocation, runs_of(uses.reads)[0]):
                    kernel = record.launch.name.partition("<")[0]  # a template's instances share the cause
                    message = f"the launch of `{kernel}` reads bytes of `{name}` that nothing has written"
                    self._report.of_host("warning", message, _ZEROS_HELP, f"{count:,} in `{allocation.name}`")
                self._unwritten.note_write(allocation, runs_of(uses.additions)[0])

    def ended(self) -> None:
        for copy in self._streams.unawaited_copies():
            message = f"the host never waits for {copy.name} from the device, so it may read the result too soon"
            self._report.of_host("warning", message, _SYNC_HELP)

    def _check_order(self, reader: Task, extent: Extent) -> None:
        if writer := self._streams.unfinished_writer(reader, extent):
            message = f"{reader.name} reads what {writer.name} writes, and nothing waits for that to finish"
            across = ", or order the two streams with an event" * (reader.stream != HOST)
            self._report.of_host("warning", message, _SYNC_HELP + across, f"in `{extent.allocation.name}`")

    def _uses(self, record: Record) -> Iterator[tuple[Allocation, str, _Uses]]:
        by_array: dict[int, _Uses] = defaultdict(lambda: _Uses([], [], []))
        for instruction in record.distinct[0]:
            for access in instruction.reads:
                if access.memory == GM:
                    by_array[access.array].reads.append(access)
            for access in instruction.writes:
                if access.memory == GM:
                    uses = by_array[access.array]
                    (uses.additions if instruction.atomic else uses.stores).append(access)
        for index, array in enumerate(record.launch.arrays):
            if index in by_array and array.placed and (allocation := self._space.find(array.placed.address)):
                yield allocation, array.name, by_array[index]


def _span(allocation: Allocation, accesses: Sequence[Access]) -> Extent:
    return Extent(allocation, min(access.low for access in accesses), max(access.high for access in accesses))

"""Checks what a host's copies and launches read: that it has been written, and that something has waited for it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from npuviz.api.address_space import AddressSpace, Allocation
from npuviz.hosts.report import Report
from npuviz.hosts.streams import HOST, Extent, Streams, Task
from npuviz.hosts.unwritten import Unwritten
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.isa.runs import numbered, runs_of
from npuviz.record.steps import Record

_SYNC_HELP = "call `aclrtSynchronizeStream` on that stream first"
_ZEROS_HELP = "they are 0 here, as they often are on a device, but nothing promises that: clear them with `aclrtMemset`"


class _Uses(NamedTuple):
    """The byte runs of a launch's accesses to one allocation."""

    reads: Array  # with those that add to what is there
    stores: Array
    additions: Array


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
            if len(uses.reads):
                self._check_order(task, _span(allocation, uses.reads))
            if len(writes := np.concatenate([uses.stores, uses.additions])):
                self._streams.note_write(task, _span(allocation, writes))
            if allocation in self._unwritten:
                self._unwritten.note_write(allocation, uses.stores)
                if count := self._unwritten.count(allocation, uses.reads):
                    kernel = record.launch.name.partition("<")[0]  # a template's instances share the cause
                    message = f"the launch of `{kernel}` reads bytes of `{name}` that nothing has written"
                    self._report.of_host("warning", message, _ZEROS_HELP, f"{count:,} in `{allocation.name}`")
                self._unwritten.note_write(allocation, uses.additions)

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
        arrays = record.launch.arrays
        sorts: list[tuple[int, int]] = []  # for each access of each template: its array, and its field of `_Uses`

        def in_arrays(step: Instruction) -> Iterator[Access]:
            for field, accesses in ((0, step.reads), (1 + step.atomic, step.writes)):
                for access in accesses:
                    if access.memory == GM and 0 <= access.array < len(arrays):
                        sorts.append((access.array, field))
                        yield access

        accesses, _ = record.rows.accesses(in_arrays)
        accesses = accesses.taken(numbered(accesses.which, accesses.shift)[0])
        runs, owners = runs_of(accesses)
        array_of, field_of = np.array(sorts, np.int64).reshape(-1, 2)[accesses.which[owners]].T
        for index in sorted({array for array, _ in sorts}):
            if (placed := arrays[index].placed) and (allocation := self._space.find(placed.address)):
                own = (runs[(array_of == index) & (field_of == field)] for field in range(len(_Uses._fields)))
                yield allocation, arrays[index].name, _Uses(*own)


def _span(allocation: Allocation, runs: Array) -> Extent:
    return Extent(allocation, int(runs.min()), int(runs.max()))

"""The driver's profiling channels, served from a run."""

import heapq
import operator
import os
from enum import IntEnum
from typing import SupportsIndex

import numpy as np

from npuviz.formats.msprof import channel_records
from npuviz.query.spans import Spans
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError, UnsupportedError
from npuviz.util.files import writing
from npuviz.util.numbers import whole_number

_FIRST = 11
_UNITS = ("AIC", "AIV0", "AIV1")

Channel = IntEnum(  # type: ignore[misc]
    "Channel", [f"GROUP{group}_{unit}" for group in range(channel_records.GROUPS) for unit in _UNITS], start=_FIRST
)


def _channel(channel: object) -> Channel:
    if isinstance(channel, str) and channel.upper() in Channel.__members__:
        return Channel[channel.upper()]
    if isinstance(channel, SupportsIndex) and 0 <= operator.index(channel) - _FIRST < len(Channel):
        return Channel(operator.index(channel))
    raise ArgumentError(f"there is no channel {channel!r:.40}; they are 11 to 28, or 'GROUP0_AIC' to 'GROUP5_AIV1'")


def _hosts(record: Record) -> dict[tuple[int, str, int], list[int]]:
    """Give the launch's cores by the (group, kind, subblock) that runs them. A block takes the first to come free."""
    launch = record.launch
    per_block = launch.per_block
    free = [(0, slot) for slot in range(launch.target.resident_blocks(launch.core_type))]
    hosts: dict[tuple[int, str, int], list[int]] = {}
    for block in range(launch.block_dim):
        time, slot = heapq.heappop(free)
        for core in range(block * per_block, (block + 1) * per_block):
            _, kind, subblock = launch.cores[core]
            group, subblock = divmod(slot, 2) if launch.core_type == "vector" else (slot, subblock)
            hosts.setdefault((group, kind, subblock), []).append(core)
            time = max(time, int(record.end[record.steps_of(core)].max(initial=1)))
        heapq.heappush(free, (time, slot))
    return hosts


class Channels:
    """The 18 channels that report which pipes are busy on the first six groups of cores. The times are estimates.

    A channel is given by its number, 11 to 28, or by its name, "GROUP0_AIC" to "GROUP5_AIV1".
    """

    def __init__(self, record: Record) -> None:
        target = record.launch.target
        if not {pipe for kind in target.kinds.values() for pipe in kind.pipes} <= set(channel_records.MASK_PIPES):
            raise UnsupportedError(f"only Ascend chips have profiling channels, and this run is on {target.name}")
        self._record = record
        self._hosts = _hosts(record)
        self._work_starts = Spans(record).began
        self._unread: dict[Channel, memoryview] = {}

    def __repr__(self) -> str:
        return f"<npuviz channels of {self._record.launch.name}: {len(self._unread)} of {len(Channel)} started>"

    @property
    def ids(self) -> tuple[Channel, ...]:
        """All the channels, as numbers that have a `name`."""
        return tuple(Channel)

    @property
    def core_count(self) -> int:
        """The number of AI cores on the chip. Each is a group: one cube core and two vector cores."""
        return self._record.launch.target.kinds["cube"].count

    @property
    def vector_core_count(self) -> int:
        return self._record.launch.target.kinds["vector"].count

    @property
    def frequency_mhz(self) -> float:
        return self._record.launch.target.costs.clock_mhz

    def start(self, channel: int | str, *, mode: int = 0) -> None:
        """Make the whole run's records of a channel ready to read. Mode 0 is the timeline; 1 samples PCs."""
        channel = _channel(channel)
        if whole_number("mode", mode, 1):
            raise UnsupportedError("mode 1 samples program counters, and npuviz runs no machine code")
        if channel in self._unread:
            raise ArgumentError(f"channel {channel.name} is started already; stop it first")
        self._unread[channel] = memoryview(self._records(channel))

    def poll(self) -> tuple[Channel, ...]:
        """Give the started channels that have records left to read. It never waits."""
        return tuple(channel for channel in sorted(self._unread) if self._unread[channel])

    def read(self, channel: int | str, size_bytes: int = 2 << 20) -> bytes:
        """Take the next records, as many whole ones as fit in `size_bytes`; none once they are all read."""
        channel, size_bytes = self._started(channel), whole_number("size_bytes", size_bytes, 2**32 - 1) // 4 * 4
        if not size_bytes:
            raise ArgumentError("size_bytes must be at least 4, the size of one record")
        data = self._unread[channel]
        self._unread[channel] = data[size_bytes:]
        return bytes(data[:size_bytes])

    def stop(self, channel: int | str) -> None:
        """Close a channel, and drop what was not read."""
        del self._unread[self._started(channel)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every channel's records, started or not, as a `timeline.bin` that `load_profile` reads."""
        costs = self._record.launch.target.costs
        with writing(path) as file:
            for channel in Channel:
                group, place = divmod(channel - _FIRST, len(_UNITS))
                file.writelines(channel_records.chunks(group, place, self._records(channel), costs))

    def _started(self, channel: object) -> Channel:
        if (found := _channel(channel)) not in self._unread:
            raise ArgumentError(f"channel {found.name} is not started")
        return found

    def _records(self, channel: Channel) -> bytes:
        record, (group, place) = self._record, divmod(channel - _FIRST, len(_UNITS))
        cores = self._hosts.get((group, *channel_records.PLACES[place]), ())
        busy = {}
        for pipe in channel_records.MASK_PIPES if cores else ():
            steps = np.concatenate([record.steps_of(core, pipe) for core in cores])
            steps = steps[record.works[steps]]
            busy[pipe] = self._work_starts[steps], record.end[steps]
        return channel_records.encoded(busy)

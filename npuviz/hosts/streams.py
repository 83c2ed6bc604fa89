"""What one host's streams and events order. All work here is done at once, so a missing wait would go unseen."""

from collections import defaultdict, deque
from typing import NamedTuple

from npuviz.api.address_space import Allocation

HOST = (1 << 64) - 1  # in place of a stream, for a call that the host waits for
_WRITES_KEPT = 64  # for each allocation

_Clock = dict[int, int]  # by stream, how many of its tasks are known to be complete


class Extent(NamedTuple):
    allocation: Allocation
    low: int
    high: int


class Task(NamedTuple):
    """A launch or a copy that was put on a stream."""

    name: str
    stream: int
    number: int


class Streams:
    def __init__(self) -> None:
        self._clocks: dict[int, _Clock] = defaultdict(dict)
        self._events: dict[int, tuple[_Clock, float]] = {}
        self._writes: dict[Allocation, deque[tuple[Extent, Task]]] = {}
        self._copies_back: dict[int, Task] = {}  # the last on each stream
        self._failures: list[tuple[Task, int]] = []
        self._busy_seconds = 0.0

    def begin(self, stream: int, name: str, seconds: float = 0.0) -> Task:
        """Put a task on a stream. It comes after all that the host has waited for."""
        clock = self._clocks[stream]
        _merge(clock, self._clocks[HOST])
        clock[stream] = clock.get(stream, 0) + 1
        self._busy_seconds += seconds
        return Task(name, stream, clock[stream])

    def unfinished_writer(self, reader: Task, extent: Extent) -> Task | None:
        """Give a task that may still be writing these bytes when `reader` reads them."""
        for written, writer in reversed(self._writes.get(extent.allocation, ())):
            if written.low < extent.high and extent.low < written.high and not self._follows(reader.stream, writer):
                return writer
        return None

    def note_write(self, writer: Task, extent: Extent) -> None:
        if writer.stream != HOST:
            self._writes.setdefault(extent.allocation, deque(maxlen=_WRITES_KEPT)).append((extent, writer))

    def note_copy_back(self, task: Task) -> None:
        self._copies_back[task.stream] = task

    def note_failure(self, task: Task, status: int) -> None:
        self._failures.append((task, status))

    def forget(self, allocation: Allocation) -> None:
        self._writes.pop(allocation, None)

    def unawaited_copies(self) -> list[Task]:
        return [task for task in self._copies_back.values() if not self._follows(HOST, task)]

    def await_stream(self, stream: int) -> int:
        """Let the host wait. Give the error code of a task that it has now waited for, if one failed; else 0."""
        return self._await(self._clocks[stream])

    def await_device(self) -> int:
        return max([self._await(clock) for clock in list(self._clocks.values())], default=0)

    def await_event(self, event: int) -> int:
        return self._await(self._events[event][0]) if event in self._events else 0

    def destroy_stream(self, stream: int) -> None:
        self.await_stream(stream)
        if stream != HOST:
            del self._clocks[stream]

    def record_event(self, event: int, stream: int) -> None:
        self._events[event] = dict(self._clocks[stream]), self._busy_seconds

    def follow_event(self, event: int, stream: int) -> None:
        if event in self._events:
            _merge(self._clocks[stream], self._events[event][0])

    def clear_event(self, event: int) -> None:
        self._events.pop(event, None)

    def seconds_between(self, first: int, second: int) -> float | None:
        """Add up the estimated times of the launches between two events, if both have been recorded."""
        if first not in self._events or second not in self._events:
            return None
        return self._events[second][1] - self._events[first][1]

    def _follows(self, stream: int, task: Task) -> bool:
        return self._clocks[stream].get(task.stream, 0) >= task.number

    def _await(self, clock: _Clock) -> int:
        _merge(self._clocks[HOST], clock)
        statuses = [status for task, status in self._failures if self._follows(HOST, task)]
        self._failures = [failure for failure in self._failures if not self._follows(HOST, failure[0])]
        return statuses[0] if statuses else 0


def _merge(clock: _Clock, other: _Clock) -> None:
    for stream, count in other.items():
        clock[stream] = max(clock.get(stream, 0), count)

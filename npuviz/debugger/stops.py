"""Running on, or back, to the next breakpoint, blocked wait, finding or NaN."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from heapq import merge
from itertools import takewhile
from typing import NamedTuple

from npuviz.debugger.focus import Focus, StopPoint
from npuviz.debugger.visits import depth_of
from npuviz.isa.dtypes import Array
from npuviz.query.changes import non_finite
from npuviz.query.waits import blocking_positions
from npuviz.util.errors import ArgumentError

FORWARDS, BACKWARDS = 1, -1


class Halt(NamedTuple):
    """A place to stop, and why."""

    there: Focus
    reason: str
    point: StopPoint | None = None

    def arrived(self) -> Focus:
        return replace(self.there, notice=f"Stopped at {self.reason}")


def breakpoints_ahead(focus: Focus, direction: int, before: float = float("inf")) -> Iterator[Halt]:
    """Conditions are tested only as the search reaches them, and only at the steps below `before`."""

    def hits(point: StopPoint) -> Iterator[tuple[int, StopPoint]]:
        ahead = _steps_ahead(focus, point, direction)[::direction]
        return ((int(step), point) for step in takewhile(lambda step: step < before, ahead))

    enabled = [hits(point) for point in focus.breakpoints if point not in focus.disabled]
    for step, point in merge(*enabled, key=lambda hit: direction * hit[0]):
        if point.test is None or point.test(focus, step):
            yield Halt(replace(focus.at_step(step), depth=_depth(focus, point, step)), point.text, point)


def _depth(focus: Focus, point: StopPoint, step: int) -> int | None:
    if point.file is None or point.line is None:
        return None
    return depth_of(focus.record.instructions[step].stack, (point.file, point.line))


def _steps_ahead(focus: Focus, point: StopPoint, direction: int) -> Array:
    """After a move by lines, what lies ahead on that core is the rest of its program, even if it completed earlier."""
    record, last = focus.record, focus.last_step()
    steps = point.steps[record.core[point.steps] == focus.core] if point.follows_focus else point.steps
    is_ahead = steps >= focus.position if direction == FORWARDS else steps < focus.position - 1
    if focus.by_lines == "at a line" and focus.depth and last is not None:
        own = record.core[steps] == focus.core
        is_ahead[own] = direction * record.issued[steps[own]] > direction * record.issued[last]
        if last in steps and (depth := _depth(focus, point, last)):  # a call and its first line share a step
            is_ahead[steps == last] = direction * depth > direction * focus.depth
    ahead: Array = steps[is_ahead]
    return ahead


def _waits_ahead(focus: Focus, direction: int) -> Iterator[Halt]:
    positions = focus.derived(blocking_positions, focus.core)[::direction]
    for position in positions[direction * positions > direction * focus.position]:
        yield Halt(focus.at(int(position)), "a blocked wait")


def _findings_ahead(focus: Focus, direction: int) -> Iterator[Halt]:
    end = focus.record.steps
    places = sorted((min(finding.step + 1, end), number) for number, finding in enumerate(focus.findings))[::direction]
    # Several findings may share a position. Going forwards, they come before it is left.
    if (here := (focus.position, focus.finding)) in places:
        ahead = places[places.index(here) + 1 :]
    else:
        counts_here = focus.position == end and focus.finding is None and direction == FORWARDS
        ahead = [place for place in places if direction * place[0] > direction * focus.position - counts_here]
    for _, number in ahead:
        finding = focus.findings[number]
        yield Halt(focus.at_finding(number), f"{finding.severity}[{finding.kind}]: {finding.message}")


def _nans_ahead(focus: Focus, direction: int) -> Iterator[Halt]:
    focus.state()  # refuses a run with no values
    found = (
        non_finite(focus.cache, focus.position, focus.record.steps) if direction == FORWARDS else _nans_before(focus)
    )
    return (Halt(focus.at_step(step), reason) for step, reason in found)


def _nans_before(focus: Focus) -> Iterator[tuple[int, str]]:
    """Replay only goes forwards, so search ever longer ranges, each before the last."""
    stop, length = focus.position - 1, 256
    while stop > 0:
        yield from reversed(list(non_finite(focus.cache, max(0, stop - length), stop)))
        stop, length = stop - length, 4 * length


_SEARCHES: dict[str, tuple[Callable[[Focus, int], Iterator[Halt]], str]] = {
    "breakpoint": (breakpoints_ahead, "breakpoint"),
    "wait": (_waits_ahead, "blocked wait on this core"),
    "finding": (_findings_ahead, "finding"),
    "nan": (_nans_ahead, "NaN or infinity"),
}


def ahead(focus: Focus, until: object, direction: int) -> Iterator[Halt]:
    """Give the places of one kind, the nearest first."""
    if not isinstance(until, str) or until not in _SEARCHES:
        raise ArgumentError(f"until must be one of {', '.join(map(repr, _SEARCHES))}, not {until!r}")
    return _SEARCHES[until][0](focus, direction)


def none_ahead(focus: Focus, until: str, direction: int) -> Focus:
    """With no breakpoint ahead, go to the end of the run. With none of another kind, stay."""
    edge = (focus.record.steps if direction == FORWARDS else 0) if until == "breakpoint" else None
    return focus.at(edge, notice=f"No {'later' if direction == FORWARDS else 'earlier'} {_SEARCHES[until][1]}")

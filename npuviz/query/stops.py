"""Running on, or back, to the next place of some sort."""

from collections.abc import Callable, Iterator
from heapq import merge
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.query.breakpoints import Breakpoint
from npuviz.query.changes import non_finite
from npuviz.query.focus import Focus
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError


class Stop(NamedTuple):
    """Where `resume` or `reverse` stopped, and why."""

    position: int
    core: int
    reason: str
    breakpoint: Breakpoint | None = None


def _after(focus: Focus, step: int, reason: str, point: Breakpoint | None = None) -> Stop:
    return Stop(step + 1, int(focus.record.core[step]), reason, point)


def _breakpoint(focus: Focus, direction: int, before: float = np.inf) -> Stop | None:
    def hits(point: Breakpoint) -> Iterator[tuple[int, Breakpoint]]:
        return ((step, point) for step in takewhile(lambda step: step < before, point._ahead(direction)))

    enabled = [hits(point) for point in focus.breakpoints if point.enabled]
    for step, point in merge(*enabled, key=lambda hit: direction * hit[0]):
        if point._test is None or point._test(step):
            return _after(focus, step, str(point), point)
    return None


def _blocking(record: Record, core: int) -> Array:
    """Give the positions at which a core's waits begin to block."""
    rows = record.rows_of(core)
    forms, index = record.forms
    waits = rows[np.array([bool(instruction.waits) for instruction in forms], bool)[index[rows]]]
    waits = waits[record.start[waits] >= 0]
    # A wait blocks from the first of this core's steps that ends once it has started, and follows its pipe's last.
    steps = record.steps_of(core)
    counts = np.searchsorted(record.end[steps], record.start[waits]) + 1
    for pipe in set(record.pipe[waits]):
        on_pipe, rows_of_pipe = record.pipe[waits] == pipe, record.rows_of(core, pipe)
        before = np.r_[-1, rows_of_pipe][np.searchsorted(rows_of_pipe, waits[on_pipe])]
        counts[on_pipe] = np.maximum(counts[on_pipe], np.searchsorted(steps, before, "right"))
    positions = np.r_[steps + 1, record.steps][np.minimum(counts - 1, len(steps))]
    return np.unique(positions[(waits >= record.steps) | (record.setter[waits] >= positions)])


def _wait(focus: Focus, direction: int) -> Stop | None:
    positions = focus.derived(_blocking, focus.core)[::direction]
    ahead = positions[direction * positions > direction * focus.position]
    return Stop(int(ahead[0]), focus.core, "a blocked wait") if len(ahead) else None


def _finding(focus: Focus, direction: int) -> Stop | None:
    places = sorted((focus.place_of_finding(number)[0], number) for number in range(len(focus.findings)))[::direction]
    # Several findings may share a position. Going forwards, they come before it is left.
    here = (focus.position, focus.finding)
    is_last = focus.position == focus.record.steps and focus.finding is None
    ahead = (
        places[places.index(here) + 1 :]
        if here in places
        else [at for at in places if direction * at[0] > direction * focus.position - (is_last and direction > 0)]
    )
    if not ahead:
        return None
    focus.finding = ahead[0][1]
    finding = focus.findings[focus.finding]
    return Stop(*focus.place_of_finding(focus.finding), f"{finding.severity}[{finding.kind}]: {finding.message}")


def _nan(focus: Focus, direction: int) -> Stop | None:
    focus.state()
    if direction > 0:
        found = next(non_finite(focus, focus.position, focus.record.steps), None)
        return found and _after(focus, *found)
    # Replay only goes forwards, so search backwards in growing stretches.
    stop, length = focus.position - 1, 256
    while stop > 0:
        if last := list(non_finite(focus, max(0, stop - length), stop))[-1:]:
            return _after(focus, *last[0])
        stop, length = stop - length, 4 * length
    return None


_SEARCHES: dict[str, tuple[Callable[[Focus, int], Stop | None], str]] = {
    "breakpoint": (_breakpoint, "breakpoint"),
    "wait": (_wait, "blocked wait on this core"),
    "finding": (_finding, "finding"),
    "nan": (_nan, "NaN or infinity"),
}


def _go(focus: Focus, stop: Stop) -> None:
    focus.go(stop.position, stop.core, notice=f"Stopped at {stop.reason}")


def stop_on_the_way(focus: Focus, position: int) -> bool:
    """Go to the first breakpoint from here up to a position, and say whether there is one."""
    if stop := _breakpoint(focus, 1, position):
        _go(focus, stop)
    return stop is not None


def run_until(focus: Focus, until: object, direction: int) -> Stop | None:
    """Move the focus. With no breakpoint ahead it goes to the end; with none of another kind, it stays."""
    if not isinstance(until, str) or until not in _SEARCHES:
        raise ArgumentError(f"until must be one of {', '.join(map(repr, _SEARCHES))}, not {until!r}")
    search, noun = _SEARCHES[until]
    if stop := search(focus, direction):
        _go(focus, stop)
    else:
        edge = (focus.record.steps if direction > 0 else 0) if until == "breakpoint" else None
        focus.go(edge, notice=f"No {'later' if direction > 0 else 'earlier'} {noun}")
    return stop

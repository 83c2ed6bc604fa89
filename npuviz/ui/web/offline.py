"""One file that plays a run with no Python: the board's own code, and a recording of what it would be sent."""

import os
import warnings
from collections import defaultdict
from typing import Any

import numpy as np

from npuviz.debugger.views import answers, findings
from npuviz.debugger.views.pipes import Data, busy_pipes, core_label
from npuviz.isa.dtypes import Array
from npuviz.query import stops
from npuviz.query.changes import non_finite
from npuviz.query.focus import Focus
from npuviz.ui.jupyter.board import setup_of
from npuviz.ui.jupyter.debugger import _PANELS
from npuviz.ui.web import scope, shell
from npuviz.ui.web.recording import Camera, Reel
from npuviz.util import files
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number

Place = tuple[int, int]  # core and position

_MAX_ARRAYS = 16
_INDEX_BYTES, _INDEX_BYTES_PER_FRAME = 1 << 15, 8


def write(
    shown: Focus, path: str | os.PathLike[str], cores: object, steps: object, max_steps: int, max_bytes: int
) -> None:
    most_steps, most_bytes = whole_number("max_steps", max_steps, 2**62), whole_number("max_bytes", max_bytes, 2**62)
    chosen, window = scope.chosen_cores(shown, cores), scope.chosen_steps(shown, steps)
    focus = _opening(shown, chosen, window)
    with files.writing(path) as file:
        # The reel goes into the page as base64.
        take = _Take(focus, (most_bytes - len(shell.page(focus, None))) * 3 // 4)
        take.record(list(scope.stretches(focus, chosen, window, most_steps)))
        page = shell.page(focus, take.finish())
        if len(page) > most_bytes:
            raise ArgumentError(f"this page needs {len(page):,} bytes at the least; pass a larger max_bytes")
        file.write(page)
    asked = chosen or range(len(focus.record.launch.cores))
    if any(core not in take.held or len(take.held[core]) < _count_in(focus.steps(core), window) for core in asked):
        warnings.warn(
            f"the page holds {scope.described(focus, take.held)}. Choose its part with cores= and steps=, "
            f"or raise max_steps={max_steps:,} and max_bytes={max_bytes:,}; a saved run holds everything",
            stacklevel=3,
        )


def _count_in(steps: Array, window: range) -> int:
    return int(steps.searchsorted(window.stop) - steps.searchsorted(window.start))


def _opening(shown: Focus, cores: list[int] | None, window: range) -> Focus:
    """Give another focus, so that the run stays where it is. It is where the debugger would open, if that is held."""
    focus = Focus(shown.record)
    focus.findings, focus.provenance, focus.comparison = shown.findings, shown.provenance, shown.comparison
    focus.position, focus.core, focus.finding, focus.tab = shown.position, shown.core, shown.finding, shown.tab
    focus.moved = shown.moved
    focus.open()
    core = cores[0] if cores and focus.core not in cores else focus.core
    position = focus.position if window.start <= focus.position <= window.stop else window.start
    if (core, position) != (focus.core, focus.position):
        focus.core, focus.position, focus.finding = core, position, None
    return focus


class _Take:
    """Records what matters most first, until the reel is full."""

    def __init__(self, focus: Focus, room_bytes: int) -> None:
        self.held: dict[int, Array] = {}
        self._focus, self._room_bytes = focus, room_bytes - _INDEX_BYTES
        self._reel = Reel()
        self._camera = Camera(focus, _PANELS["all"], self._reel)
        self._frames: dict[Place, int] = {}
        self._largest_bytes = 0
        self._marked: dict[Place, list[int]] = defaultdict(list)  # the findings that point at each place
        self._index: Data = {
            "setup": setup_of(focus, _PANELS["all"]) | {"offline": True},
            "heading": shell.heading(focus),
            "opens": {"core": focus.core, "position": focus.position, "finding": focus.finding, "tab": focus.tab},
            "steps": focus.record.steps,
            "cores": len(focus.record.launch.cores),
            "lines": self._lines(),
            "finding": [self._finding(number) for number in range(len(findings.listed(focus)["findings"]))],
            "link": {link["number"]: self._place(link["position"]) for link in self._links()},
            "culprit": [self._store(number) for number in range(len(answers.comparison(focus).get("stores", ())))],
            "arrays": {},
        }
        focus.finding = None

    def _place(self, position: int) -> Place:
        return int(self._focus.record.core[position - 1]) if position else self._focus.core, position

    def _links(self) -> list[Data]:
        return [link for link in answers.provenance(self._focus)["links"] if not isinstance(link, str)]

    def _store(self, number: int) -> Place | None:
        assert self._focus.comparison is not None
        step = self._focus.comparison.stores[number].step
        return None if step is None else self._place(step + 1)

    def _finding(self, number: int) -> Place:
        position, core = self._focus.place_of_finding(number)
        sites = (site for site in self._focus.findings[number].sites if site.step is not None)
        for place in dict.fromkeys([(core, position), *((site.core, (site.step or 0) + 1) for site in sites)]):
            self._marked[place].append(number)
        return core, position

    def _lines(self) -> list[list[int]]:
        """List, for each file, the lines that a breakpoint can be on."""
        lines: dict[str, set[int]] = defaultdict(set)
        for stack in {instruction.stack for instruction in self._focus.record.forms[0]}:
            for frame in stack:
                lines[frame.file].add(frame.line)
        return [sorted(lines[file]) for file in self._focus.record.launch.sources]

    def _has_room(self, share: float = 1) -> bool:
        spent_bytes = self._reel.size_bytes + _INDEX_BYTES_PER_FRAME * len(self._frames)
        return spent_bytes + self._largest_bytes < share * self._room_bytes

    def _shoot(self, core: int, position: int) -> None:
        before_bytes = self._reel.size_bytes
        self._frames[core, position] = self._camera.frame(core, position, self._marked.get((core, position), []))
        self._largest_bytes = max(self._largest_bytes, self._reel.size_bytes - before_bytes)

    def record(self, stretches: list[tuple[int, Array]]) -> None:
        focus, index = self._focus, self._index
        self._shoot(focus.core, focus.position)
        for place in dict.fromkeys([*self._marked, *index["link"].values(), *filter(None, index["culprit"])]):
            if self._has_room(0.4):
                self._shoot(*place)
        for array in focus.record.launch.arrays[:_MAX_ARRAYS] if focus.record.has_values else ():
            if self._has_room(0.5):
                index["arrays"][array.name] = self._camera.array(array.name)
        for core, steps in stretches:
            # The frames before its first step and at the end of the run come along with any of a core's steps.
            places = [focus.record.steps, 0, *(steps + 1).tolist()]
            for done, position in enumerate(places):
                if not self._has_room():
                    return
                self._shoot(core, position)
                self.held[core] = steps[: max(0, done - 1)]

    def _track(self, core: int) -> Data:
        focus, steps = self._focus, self.held.get(core, np.zeros(0, int))
        nans: Any = non_finite(focus, steps[0], steps[-1] + 1, core) if len(steps) and focus.record.has_values else ()
        return {
            "label": core_label(focus, core),
            "pipes": busy_pipes(focus, core),
            "total": len(focus.steps(core)),
            "wait": [at for at in stops._blocking(focus.record, core).tolist() if (core, at) in self._frames],
            "nan": [(step + 1, reason) for step, reason in nans],
        }

    def finish(self) -> bytes:
        tracks = {core: self._track(core) for core in sorted({core for core, _ in self._frames})}
        frames = [self._frames[place] for place in sorted(self._frames)]
        holds = scope.described(self._focus, self.held)
        return self._reel.finish(self._index | {"tracks": tracks, "frames": frames, "holds": holds})

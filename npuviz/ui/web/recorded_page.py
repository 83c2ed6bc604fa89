"""One file that plays a run with no Python: the board's own code, and a recording of what it would be sent."""

import os
import warnings
from collections import defaultdict
from dataclasses import replace

from npuviz.debugger import commands
from npuviz.debugger.commands.questions import FollowLink, ShowFinding, ShowWrongStore
from npuviz.debugger.focus import Focus
from npuviz.debugger.screen import PANELS
from npuviz.debugger.views import controls, findings, why, wrong_values
from npuviz.debugger.views.pipes import Data, core_label
from npuviz.isa.dtypes import Array
from npuviz.ui import paint
from npuviz.ui.web import html, scope
from npuviz.ui.web.moves import Moves, Place, outcome, spelled
from npuviz.ui.web.recorder import Recorder
from npuviz.ui.web.recording import Recording
from npuviz.util import files
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number

_MAX_ARRAYS = 16
_INDEX_BYTES, _MOVES_BYTES_PER_FRAME = 1 << 15, 250  # kept free for what is written last


def write(
    shown: Focus, path: str | os.PathLike[str], cores: object, steps: object, max_steps: int, max_bytes: int
) -> None:
    most_steps, most_bytes = whole_number("max_steps", max_steps, 2**62), whole_number("max_bytes", max_bytes, 2**62)
    chosen, window = scope.chosen_cores(shown, cores), scope.chosen_steps(shown, steps)
    focus = _opening(shown, chosen, window)
    with files.writing(path) as file:
        # The recording goes into the page as base64.
        title = focus.record.launch.name
        contents = _Contents(focus, (most_bytes - len(html.page(title, None))) * 3 // 4)
        contents.record(list(scope.wanted_steps(focus, chosen, window, most_steps)))
        page = html.page(title, contents.finish())
        if len(page) > most_bytes:
            raise ArgumentError(f"this page needs {len(page):,} bytes at the least; pass a larger max_bytes")
        file.write(page)
    asked = chosen or range(len(focus.record.launch.cores))
    held = contents.held
    if any(core not in held or len(held[core]) < _count_in(focus.steps(core), window) for core in asked):
        warnings.warn(
            f"the page holds {scope.described(focus, held)}. Choose its part with cores= and steps=, "
            f"or raise max_steps={max_steps:,} and max_bytes={max_bytes:,}; a saved run holds everything",
            stacklevel=3,
        )


def _count_in(steps: Array, window: range) -> int:
    return int(steps.searchsorted(window.stop) - steps.searchsorted(window.start))


def _opening(shown: Focus, cores: list[int] | None, window: range) -> Focus:
    """Give the place where the debugger would open, if the page is to hold that, with nothing picked or zoomed."""
    opened = shown.opened()
    focus = Focus(opened.cache, chain=opened.chain, mismatches=opened.mismatches, tab=opened.tab)
    core = cores[0] if cores and opened.core not in cores else opened.core
    position = opened.position if window.start <= opened.position <= window.stop else window.start
    stays = (core, position) == (opened.core, opened.position)
    return replace(focus, core=core, position=position, finding=opened.finding if stays else None)


class _Contents:
    """Records what matters most first, until the page is full."""

    def __init__(self, opening: Focus, room_bytes: int) -> None:
        self.held: dict[int, Array] = {}  # steps, by core
        self._opening, self._focus = opening, replace(opening, finding=None)
        self._room_bytes, self._largest_bytes = room_bytes - _INDEX_BYTES, 0
        self._recording = Recording()
        self._recorder = Recorder(self._focus, self._recording)
        self._frames: dict[Place, int] = {}
        self._arrays: dict[str, int] = {}
        self._jumps = {command: command.after(self._focus) for command in self._listed_commands()}
        self._marked: dict[Place, list[int]] = defaultdict(list)  # the findings that point at each place
        for command, there in self._jumps.items():
            if isinstance(command, ShowFinding) and command.number is not None:
                spans = there.findings[command.number].evidence.spans
                places = [(span.core, span.step + 1) for span in spans if span.stack and span.step is not None]
                for place in dict.fromkeys([(there.core, there.position), *places]):
                    self._marked[place].append(command.number)

    def _listed_commands(self) -> list[commands.Command]:
        """Give those behind the findings, links and stores that the panes list."""
        focus = self._focus
        return [
            *map(ShowFinding, range(len(findings.listed(focus)["findings"]))),
            *(FollowLink(link["number"]) for link in why.chain(focus)["links"] if not isinstance(link, str)),
            *map(ShowWrongStore, range(len(wrong_values.comparison(focus).get("stores", ())))),
        ]

    def _has_room(self, share: float = 1) -> bool:
        spent_bytes = self._recording.size_bytes + _MOVES_BYTES_PER_FRAME * len(self._frames)
        return spent_bytes + self._largest_bytes < share * self._room_bytes

    def _add_frame(self, core: int, position: int) -> None:
        before_bytes, marked = self._recording.size_bytes, self._marked.get((core, position), [])
        self._frames[core, position] = self._recorder.frame(self._focus.at(position, core), marked)
        self._largest_bytes = max(self._largest_bytes, self._recording.size_bytes - before_bytes)

    def record(self, wanted: list[tuple[int, Array]]) -> None:
        focus = self._focus
        self._add_frame(focus.core, focus.position)
        for place in dict.fromkeys([*self._marked, *((there.core, there.position) for there in self._jumps.values())]):
            if self._has_room(0.4):
                self._add_frame(*place)
        for array in focus.record.launch.arrays[:_MAX_ARRAYS] if focus.record.has_values else ():
            if self._has_room(0.5):
                self._arrays[array.name] = self._recorder.array(focus, array.name)
        for core, steps in wanted:
            # The frames before its first step and at the end of the run come along with any of a core's steps.
            positions = [focus.record.steps, 0, *(steps + 1).tolist()]
            for done, position in enumerate(positions):
                if not self._has_room():
                    return
                self._add_frame(core, position)
                self.held[core] = steps[: max(0, done - 1)]

    def _breakable_lines(self) -> list[list[int]]:
        """List, for each file, the lines that a breakpoint can be on."""
        lines: dict[str, set[int]] = defaultdict(set)
        for stack in {instruction.stack for instruction in self._focus.record.rows.templates}:
            for frame in stack:
                lines[frame.file].add(frame.line)
        return [sorted(lines[file]) for file in self._focus.record.launch.sources]

    def _moves_from(self, moves: Moves, place: Place) -> int:
        focus = self._focus.at(place[1], place[0])
        with_finding = {number: moves.others(replace(focus, finding=number)) for number in self._marked.get(place, ())}
        return self._recording.add(
            {"pipes": moves.by_pipe(focus), "usual": moves.others(focus), "findings": with_finding}
        )

    def finish(self) -> bytes:
        focus, holds = self._opening, scope.described(self._focus, self.held)
        moves = Moves(self._focus, self._frames, is_whole=not holds)
        index: Data = {
            "setup": paint.setup(focus, PANELS["all"]) | {"offline": True},
            "heading": controls.heading(focus) | {"holds": holds},
            "opens": outcome(focus) | {"finding": focus.finding, "tab": focus.tab},
            "steps": focus.record.steps,
            "cores": [(core, core_label(focus, core)) for core in sorted({core for core, _ in self._frames})],
            "lines": self._breakable_lines(),
            "arrays": self._arrays,
            "jumps": {spelled(command): outcome(there) for command, there in self._jumps.items()},
            "keep_playing": [name for name, command in commands.BY_NAME.items() if not command.pauses],
            "frames": [(self._frames[place], self._moves_from(moves, place)) for place in sorted(self._frames)],
        }
        return self._recording.finish(index)

"""Records the debugger's frame at a place, with what each tab, card, zoom and finding would show there."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from npuviz.debugger.focus import Focus, Lens
from npuviz.debugger.frames import FOLLOW_THE_ZOOM, PIECES, pieces_of
from npuviz.debugger.screen import PANELS
from npuviz.debugger.views import controls, memory, source, timeline
from npuviz.debugger.views.pipes import Data
from npuviz.debugger.visits import begins_visit
from npuviz.isa.dtypes import Array
from npuviz.ui.web.recording import Recording

_NAMES = ["toolbar", *pieces_of(PANELS["all"])]
_CLOSEST_ZOOM = 2
# Where many tiles share addresses, one write changes them all. This keeps the work in proportion to the frames.
_SPARE_PICTURES, _PICTURES_PER_FRAME = 400, 4


class Recorder:
    """Its methods give pieces and frames by their numbers in the recording."""

    def __init__(self, opening: Focus, recording: Recording) -> None:
        self._recording = recording
        self._latest: dict[tuple[str, int], tuple[Hashable, int]] = {}  # by piece and zoom
        self._cards: dict[str, tuple[str, int, int]] = {}
        self._tiles: dict[str, int] = {}  # each tile's heat map, at the last frame
        self._last = (-1, 0, 0)  # its core, count and position
        self._pictures_left = _SPARE_PICTURES
        forms, index = opening.record.rows.templates, opening.record.rows.number
        crosses = np.array([any(access.peer for access in item.accesses) for item in forms], bool)
        self._writes_to_other_cores: Array = np.flatnonzero(crosses[index])

    def frame(self, focus: Focus, findings: list[int]) -> int:
        """`findings` are those that may be open here, and mark the picture."""
        recording = self._recording
        tiles, cards = self._each_tile(focus), memory.cards(focus)
        # The heat map is of the selected card, which is seldom new.
        known = {"cards": recording.add_piece(cards), "tile": tiles.get(cards["selected"])}
        pieces = {name: known.get(name) or self._piece(name, focus) for name in _NAMES}
        frame: Data = {"core": focus.core, "pieces": pieces, **controls.status(focus)}
        if (step := focus.last_step()) == focus.position - 1:  # for the page's own breakpoints
            done, files = focus.record.instructions[step], focus.derived(source.file_numbers)
            lines = [(files.get(at.file), at.line, begins_visit(focus, step, at[:2])) for at in done.stack]
            frame["step"] = recording.add({"op": done.op, "lines": lines})
        frame["tiles"] = recording.add(tiles)
        frame["findings"] = {number: self._with_finding(focus, number, pieces) for number in findings}
        frame["zooms"] = recording.add(self._each_zoom(focus))
        return recording.add(frame)

    def array(self, focus: Focus, name: str) -> int:
        """Record the heat map of an array as it ended."""
        picture = PIECES["tile"].make(replace(focus, position=focus.record.steps, lens=Lens(name)))
        return self._recording.add_piece(picture | {"origin": "as it was at the end of the run"})

    def _piece(self, name: str, focus: Focus) -> int:
        key, latest = PIECES[name].depends_on(focus), self._latest.get((name, focus.zoom))
        if latest is None or latest[0] != key:
            latest = self._latest[name, focus.zoom] = key, self._recording.add_piece(PIECES[name].make(focus))
        return latest[1]

    def _with_finding(self, focus: Focus, number: int, usual: Data) -> dict[str, int]:
        marked = replace(focus, finding=number)
        found = {name: self._piece(name, marked) for name in _NAMES if name != "findings"}
        return {name: piece for name, piece in found.items() if piece != usual[name]}

    def _each_zoom(self, focus: Focus) -> dict[int, dict[str, int]]:
        levels = (replace(focus, zoom=zoom) for zoom in range(timeline.zoom_range(focus)[0], _CLOSEST_ZOOM + 1))
        return {zoomed.zoom: {name: self._piece(name, zoomed) for name in FOLLOW_THE_ZOOM} for zoomed in levels}

    def _each_tile(self, focus: Focus) -> dict[str, int]:
        """Record what a click on each card would show. Only the tiles that the step touched can have changed."""
        core, count, position = self._last
        self._last = focus.core, focus.done(), focus.position
        if core != focus.core:
            self._cards = _cards(focus)
        crossed = np.diff(self._writes_to_other_cores.searchsorted([position, focus.position])).item()
        if core != focus.core or position > focus.position or focus.done() > count + 1 or crossed:
            self._tiles = {}
        step = focus.last_step()
        touched = () if step is None or focus.done() == count else focus.record.instructions[step].accesses
        self._pictures_left += _PICTURES_PER_FRAME
        for key, (name, low, high) in self._cards.items():
            if any(access.memory == name and access.low < high and low < access.high for access in touched):
                self._tiles.pop(key, None)
            if key not in self._tiles and self._pictures_left:
                self._pictures_left -= 1
                self._tiles[key] = self._piece("tile", replace(focus, tile=key))
        return dict(sorted(self._tiles.items()))


def _cards(focus: Focus) -> dict[str, tuple[str, int, int]]:
    """Give the memory and the span of each tile that has a card."""
    layout = memory.layout(focus)
    shown = {slot["key"] for group in layout["groups"] for slot in group["slots"]}
    return {
        key: (buffer["name"], address, address + size_bytes)
        for buffer in layout["memories"]
        for address, size_bytes, key in buffer["tiles"]
        if key in shown
    }

"""Frames of view data, each piece kept once and compressed. static/reel.js reads them."""

import hashlib
import json
import zlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from npuviz.debugger.views import memory, timeline
from npuviz.debugger.views.pipes import Data
from npuviz.isa.dtypes import Array
from npuviz.query.focus import Focus, Lens
from npuviz.ui.jupyter.board import _PIECES, _same

_LONG_CHARACTERS = 200  # a value this long is worth sharing between pieces
_GZIP = 31
_HELD_BACK_BYTES = 1 << 16  # that zlib may not have handed over yet
_CLOSEST_ZOOM = 2
# Where many tiles share addresses, one write changes them all. This keeps the work in proportion to the frames.
_SPARE_PICTURES, _PICTURES_PER_FRAME = 400, 4


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.generic.item)


class Reel:
    """Lines of JSON, known by their numbers. The last is the index."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._packer = zlib.compressobj(wbits=_GZIP)
        self._packed = bytearray()

    @property
    def size_bytes(self) -> int:
        return len(self._packed) + _HELD_BACK_BYTES

    def add(self, value: Any) -> int:
        return self._line(_json(value))

    def _line(self, text: str) -> int:
        line = f"{text}\n".encode()
        if (key := hashlib.sha256(line).digest()) not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._packed += self._packer.compress(line)
        return self._numbers[key]

    def add_piece(self, piece: Data) -> int:
        texts = {key: _json(value) for key, value in piece.items()}
        apart = {key: self._line(text) for key, text in texts.items() if len(text) > _LONG_CHARACTERS}
        return self.add([{key: value for key, value in piece.items() if key not in apart}, apart])

    def finish(self, index: Data) -> bytes:
        return bytes(self._packed) + self._packer.compress(_json(index).encode()) + self._packer.flush()


class Camera:
    """Moves a focus of its own, and records all that the board would be sent, on every tab."""

    def __init__(self, focus: Focus, panels: tuple[str, ...], reel: Reel) -> None:
        self._focus, self._reel = focus, reel
        self._pieces = {name: piece for panel in panels for name, piece in _PIECES[panel].items()}
        self._files = {file: number for number, file in enumerate(focus.record.launch.sources)}
        self._latest: dict[tuple[str, int], tuple[Hashable, int]] = {}  # by piece and zoom
        self._cards: dict[str, tuple[str, int, int]] = {}
        self._tiles: dict[str, int] = {}  # each tile's heat map, at the last frame
        self._last = (-1, 0, 0)  # its core, count and position
        self._pictures_left = _SPARE_PICTURES
        forms, index = focus.record.forms
        crosses = np.array([any(access.peer for access in item.accesses) for item in forms], bool)
        self._crossings: Array = np.flatnonzero(crosses[index])

    def frame(self, core: int, position: int, findings: list[int]) -> int:
        """`findings` are those that may be open here, and mark the picture."""
        focus, reel = self._focus, self._reel
        focus.core, focus.position = core, position
        tiles, cards = self._each_tile(), self._pieces["cards"][1](focus)
        # The heat map is of the selected card, which is seldom new.
        pieces = {"cards": reel.add_piece(cards), "tile": tiles.get(cards["selected"])}
        pieces = {name: pieces.get(name) or self._piece(name) for name in self._pieces}
        frame: Data = {"core": core, "position": position, "count": focus.done(), "pieces": pieces}
        if (step := focus.last_step()) == position - 1:
            done = focus.record.instructions[step]
            lines = [(self._files.get(file), line) for file, line, _ in done.stack]
            frame["step"] = reel.add({"op": done.op, "pipe": done.pipe, "lines": lines, "works": done.works})
        frame["tiles"] = reel.add(tiles)
        frame["findings"] = {number: self._with_finding(number, pieces) for number in findings}
        frame["zooms"] = reel.add(self._each_zoom())
        return reel.add(frame)

    def array(self, name: str) -> int:
        """Record the heat map of an array as it ended."""
        focus = self._focus
        focus.position, focus.lens = focus.record.steps, Lens(name)
        picture = self._pieces["tile"][1](focus) | {"origin": "as it was at the end of the run"}
        focus.lens = Lens()
        return self._reel.add_piece(picture)

    def _piece(self, name: str) -> int:
        focus, (depends, make) = self._focus, self._pieces[name]
        if depends is None:
            return self._reel.add_piece(make(focus))
        key, latest = depends(focus), self._latest.get((name, focus.zoom))
        if latest is None or not _same(latest[0], key):
            latest = self._latest[name, focus.zoom] = key, self._reel.add_piece(make(focus))
        return latest[1]

    def _with_finding(self, number: int, usual: Data) -> dict[str, int]:
        self._focus.finding = number
        found = {name: self._piece(name) for name, (depends, _) in self._pieces.items() if depends is None}
        self._focus.finding = None
        return {name: piece for name, piece in found.items() if piece != usual[name]}

    def _each_zoom(self) -> dict[int, dict[str, int]]:
        focus = self._focus
        keys = {name: (depends, depends(focus)) for name, (depends, _) in self._pieces.items() if depends}
        zooms = {}
        for zoom in range(timeline.zoom_range(focus)[0], _CLOSEST_ZOOM + 1):
            focus.zoom = zoom
            changed = (name for name, (depends, key) in keys.items() if not _same(key, depends(focus)))
            zooms[zoom] = {name: self._piece(name) for name in changed}
        focus.zoom = 0
        return zooms

    def _each_tile(self) -> dict[str, int]:
        """Record what a click on each card would show. Only the tiles that the step touched can have changed."""
        focus, (core, count, position) = self._focus, self._last
        self._last = focus.core, focus.done(), focus.position
        if core != focus.core:
            self._cards = _cards(focus)
        crossed = np.diff(self._crossings.searchsorted([position, focus.position])).item()
        if core != focus.core or position > focus.position or self._last[1] > count + 1 or crossed:
            self._tiles = {}
        step = focus.last_step()
        touched = () if step is None or self._last[1] == count else focus.record.instructions[step].accesses
        self._pictures_left += _PICTURES_PER_FRAME
        for key, (name, low, high) in self._cards.items():
            if any(access.memory == name and access.low < high and low < access.high for access in touched):
                self._tiles.pop(key, None)
            if key not in self._tiles and self._pictures_left:
                self._pictures_left -= 1
                focus.tile = key
                self._tiles[key] = self._piece("tile")
        focus.tile = None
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

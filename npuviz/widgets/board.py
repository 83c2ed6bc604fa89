"""The one widget that paints the panels. Each piece of view data is a trait, so only what changed is sent."""

import re
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from npuviz.query.focus import Focus
from npuviz.views import chip, findings, memory, palette, sentence, source, tiling, timeline
from npuviz.views.pipes import Data
from npuviz.widgets import figures

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = "dom bridge shades sentence source cards flows heat timeline tiling findings chip keys board".split()

# For each panel's traits: what the value depends on, if not on every step, and how it is made.
_Piece = tuple[Callable[[Focus], Hashable] | None, Callable[[Focus], Data]]
_PIECES: dict[str, dict[str, _Piece]] = {
    "sentence": {"sentence": (None, lambda focus: {"parts": sentence.sentence(focus)})},
    "source": {"listing": (lambda focus: 0, source.listing), "marks": (None, source.marks)},
    "memory": {
        "slots": (lambda focus: focus.core, memory.layout),
        "cards": (None, memory.cards),
        "tile": (None, memory.selected_tile),
    },
    "timeline": {
        "bars": (
            lambda focus: (focus.core, timeline.window(focus)),
            lambda focus: timeline.bars(focus, timeline.window(focus)),
        ),
        "cursor": (None, timeline.cursor),
    },
    "tiling": {"maps": (lambda focus: focus.core, tiling.maps), "progress": (None, tiling.progress)},
    "chip": {"diagram": (lambda focus: 0, chip.diagram), "lights": (None, chip.lights)},
    "findings": {"findings": (lambda focus: focus.finding, findings.listed)},
}


def _script() -> str:
    """Join the modules into one, because anywidget takes a single file."""
    text = "\n".join((_STATIC / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return re.sub(r"^import .*?;\n|^export (?!default)", "", text, flags=re.MULTILINE | re.DOTALL)


def _synced() -> Any:
    return traitlets.Dict().tag(sync=True)


class Board(anywidget.AnyWidget):
    _esm = _script()
    _css = "\n".join(path.read_text("utf-8") for path in sorted(_STATIC.glob("*.css")))

    setup, status, diagram, lights = _synced(), _synced(), _synced(), _synced()
    sentence, listing, marks, slots, cards, tile = _synced(), _synced(), _synced(), _synced(), _synced(), _synced()
    bars, cursor, maps, progress, findings = _synced(), _synced(), _synced(), _synced(), _synced()

    def __init__(self, focus: Focus, panels: Sequence[str]) -> None:
        self._focus = focus
        self._pieces = {name: piece for panel in panels for name, piece in _PIECES[panel].items()}
        self._depends: dict[str, Hashable] = {}
        setup = {
            "panels": list(panels),
            "pipes": {pipe: [palette.colour(pipe), palette.ink(pipe)] for pipe in palette.PIPES},
            "fault": palette.FAULT,
            "lanes": len(timeline.lanes(focus.record, focus.core)),
            "timeline": figures.timeline() if "timeline" in panels else None,
            "heat": figures.heat_map() if "memory" in panels else None,
        }
        super().__init__(setup=setup, **self._changes())

    def follow(self, focus: Focus) -> None:
        self._focus = focus
        self._depends.clear()

    def _changes(self) -> dict[str, Data]:
        changes = {}
        for name, (depends, make) in self._pieces.items():
            key = depends(self._focus) if depends else object()
            if name not in self._depends or self._depends[name] != key:
                changes[name] = make(self._focus)
                self._depends[name] = key
        return changes

    def paint(self, status: Data) -> None:
        """Send the present state as one message."""
        changes = self._changes()
        with self.hold_sync():
            for name, value in {**changes, "status": status}.items():
                setattr(self, name, value)

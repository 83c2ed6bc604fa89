"""The one widget that paints the panels. Each piece of view data is a trait, so only what changed is sent."""

import re
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from npuviz.debugger.views import (
    answers,
    chip,
    findings,
    lifetimes,
    memory,
    palette,
    sentence,
    source,
    tiling,
    timeline,
    values,
)
from npuviz.debugger.views.pipes import Data
from npuviz.query.focus import Focus
from npuviz.ui.jupyter import figures

STATIC = Path(__file__).parent.parent / "paint"
_SCRIPTS = """dom bridge shades sentence source variables cards flows lens heat cursor timeline tiling findings
chip lifetimes why compare stops tables tabs keys board""".split()

# The whole debugger shows one of these at a time, and works out only that one's panels.
TABS = {"pipes": ("timeline", "tiling"), **{name: (name,) for name in ("map", "why", "compare", "stops", "tables")}}


def _tabs(focus: Focus) -> Data:
    titles = {"pipes": "Pipes and cores", "map": "Memory over time", "why": "Why this value"}
    titles |= {"compare": "Wrong values"} if focus.comparison is not None else {}
    titles["stops"] = f"Breakpoints ({len(focus.breakpoints)})" if focus.breakpoints else "Breakpoints"
    titles |= {"tables": "Launch"} if focus.record.launch.tables else {}
    return {"titles": titles, "open": focus.tab, "notice": focus.notice}


# For each panel's traits: what the value depends on, if not on every step, and how it is made.
_Piece = tuple[Callable[[Focus], Hashable] | None, Callable[[Focus], Data]]
_BREAKPOINTS: _Piece = (None, answers.breakpoints)
_PIECES: dict[str, dict[str, _Piece]] = {
    "sentence": {"sentence": (None, lambda focus: {"parts": sentence.sentence(focus)})},
    "source": {
        "listing": (lambda focus: 0, source.listing),
        "marks": (None, source.marks),
        "variables": (Focus.last_step, answers.variables),
        "breakpoints": _BREAKPOINTS,
    },
    "memory": {
        "slots": (lambda focus: focus.core, memory.layout),
        "cards": (None, memory.cards),
        "choices": (lambda focus: focus.core, values.choices),
        "tile": (None, values.picture),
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
    "tabs": {"tabs": (None, _tabs)},
    "map": {
        "lifetimes": (lambda focus: (focus.core, timeline.window(focus)), lifetimes.picture),
        "now": (None, lambda focus: {"time": focus.record.time_at(focus.position)}),
    },
    "why": {"chain": (lambda focus: focus.provenance, answers.provenance)},
    "compare": {"comparison": (lambda focus: focus.comparison, answers.comparison)},
    "stops": {"breakpoints": _BREAKPOINTS},
    "tables": {"tables": (lambda focus: 0, answers.tables)},
}


def script(names: Sequence[str]) -> str:
    """Join the modules into one, because anywidget takes a single file."""
    text = "\n".join((STATIC / f"{name}.js").read_text("utf-8") for name in names)
    return re.sub(r"^import .*?;\n|^export (?!default)", "", text, flags=re.MULTILINE | re.DOTALL)


def setup_of(focus: Focus, panels: Sequence[str]) -> Data:
    words = focus.record.launch.target.words
    return {
        "panels": list(panels),
        "pipes": palette.pipes(words),
        "global_memory": words.global_memory,
        "fault": palette.FAULT,
        "lanes": len(timeline.lanes(focus.record, focus.core)),
        "timeline": figures.timeline() if "timeline" in panels else None,
        "heat": figures.heat_map() if "memory" in panels else None,
    }


def _same(old: object, new: object) -> bool:
    # Two comparisons are Mappings of Datasets, which `==` would compare value by value.
    return old is new or (isinstance(new, int | tuple) and old == new)


def _synced() -> Any:
    return traitlets.Dict().tag(sync=True)


class Board(anywidget.AnyWidget):
    _esm = script(_SCRIPTS)
    _css = "\n".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css")))

    setup, status, diagram, lights = _synced(), _synced(), _synced(), _synced()
    sentence, listing, marks, slots, cards, tile = _synced(), _synced(), _synced(), _synced(), _synced(), _synced()
    bars, cursor, maps, progress, findings = _synced(), _synced(), _synced(), _synced(), _synced()
    variables, breakpoints, choices, tabs, tables = _synced(), _synced(), _synced(), _synced(), _synced()
    lifetimes, now, chain, comparison = _synced(), _synced(), _synced(), _synced()

    def __init__(self, focus: Focus, panels: Sequence[str]) -> None:
        self._focus = focus
        self._panels = panels
        self._depends: dict[str, Hashable] = {}
        super().__init__(setup=setup_of(focus, panels), **self._changes())

    def follow(self, focus: Focus) -> None:
        self._focus = focus
        self._depends.clear()

    def _changes(self) -> dict[str, Data]:
        changes = {}
        tabs = TABS.items() if "tabs" in self._panels else ()
        # The first tab gives the others their height, so it is always drawn once.
        hidden = {panel for tab, panels in tabs for panel in panels if tab != self._focus.tab}
        hidden -= set() if self._depends else set(TABS["pipes"])
        pieces = {
            name: piece for panel in self._panels if panel not in hidden for name, piece in _PIECES[panel].items()
        }
        for name, (depends, make) in pieces.items():
            key = depends(self._focus) if depends else object()
            if name not in self._depends or not _same(self._depends[name], key):
                changes[name] = make(self._focus)
                self._depends[name] = key
        return changes

    def paint(self, status: Data) -> None:
        """Send the present state as one message."""
        changes = self._changes()
        with self.hold_sync():
            for name, value in {**changes, "status": status}.items():
                setattr(self, name, value)

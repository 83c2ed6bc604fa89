"""What the debugger gives its screens: named pieces of plain data, each made by one view."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import (
    chip,
    controls,
    findings,
    lifetimes,
    lists,
    memory,
    origin,
    repair,
    sentence,
    source,
    tiling,
    timeline,
    values,
    why,
    wrong_values,
)
from npuviz.debugger.views.pipes import Data

Made = dict[str, tuple[Hashable, Data]]  # by piece: what it depended on when it was last made, and its data


def _anything(focus: Focus) -> Hashable:
    return focus


def _nothing(focus: Focus) -> Hashable:
    return None


def _core(focus: Focus) -> Hashable:
    return focus.core


def _core_and_times(focus: Focus) -> Hashable:
    return focus.core, timeline.window(focus)


def _files(focus: Focus) -> Hashable:
    return tuple(origin.changed(focus)), tuple(origin.unsaved(focus))


class Piece(NamedTuple):
    make: Callable[[Focus], Data]
    depends_on: Callable[[Focus], Hashable] = _anything  # it is made again only when this changes


PIECES = {
    "heading": Piece(controls.heading, _nothing),
    "origin": Piece(origin.origin, _files),
    "toolbar": Piece(controls.toolbar),
    "tabs": Piece(controls.tabs),
    "sentence": Piece(lambda focus: {"parts": sentence.sentence(focus)}),
    "listing": Piece(source.listing, _nothing),
    "marks": Piece(source.marks),
    "variables": Piece(lists.variables, Focus.last_step),
    "breakpoints": Piece(lists.breakpoints),
    "tables": Piece(lists.tables, _nothing),
    "slots": Piece(memory.layout, _core),
    "cards": Piece(memory.cards),
    "choices": Piece(values.choices, _core),
    "tile": Piece(values.picture),
    "bars": Piece(lambda focus: timeline.bars(focus, timeline.window(focus)), _core_and_times),
    "cursor": Piece(timeline.cursor),
    "maps": Piece(tiling.maps, _core),
    "progress": Piece(tiling.progress),
    "diagram": Piece(chip.diagram, _nothing),
    "lights": Piece(chip.lights),
    "findings": Piece(findings.listed, lambda focus: (focus.finding, focus.offers_fix)),
    "lifetimes": Piece(lifetimes.picture, _core_and_times),
    "now": Piece(lambda focus: {"time": timeline.now(focus)}),
    "chain": Piece(why.chain, lambda focus: focus.chain),
    "comparison": Piece(wrong_values.comparison, lambda focus: focus.mismatches),
    "repair": Piece(repair.proof, lambda focus: (focus.repair, focus.core)),
}
FOLLOW_THE_ZOOM = [name for name, piece in PIECES.items() if piece.depends_on is _core_and_times]

# The pieces that each pane paints.
PANES = {
    "sentence": ("sentence",),
    "source": ("listing", "marks", "variables", "breakpoints"),
    "memory": ("slots", "cards", "choices", "tile"),
    "findings": ("findings",),
    "tabs": ("tabs",),
    "timeline": ("bars", "cursor"),
    "tiling": ("maps", "progress"),
    "map": ("lifetimes", "now"),
    "why": ("chain",),
    "compare": ("comparison",),
    "stops": ("breakpoints",),
    "tables": ("tables",),
    "repair": ("repair",),
    "chip": ("diagram", "lights"),
}


def pieces_of(panes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for pane in panes for name in PANES[pane]))


class Frame(Mapping[str, Data]):
    """All that can be shown of one focus. A piece is made only when it is looked up, so a frame itself is free."""

    def __init__(self, focus: Focus, made: Made) -> None:
        self._focus, self._made = focus, made

    def __getitem__(self, name: str) -> Data:
        make, depends_on = PIECES[name]
        key = depends_on(self._focus)
        if name not in self._made or self._made[name][0] != key:
            self._made[name] = key, make(self._focus)
        return self._made[name][1]

    def __iter__(self) -> Iterator[str]:
        return iter(PIECES)

    def __len__(self) -> int:
        return len(PIECES)

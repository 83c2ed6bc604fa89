"""Commands that change the picture, and not the position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from npuviz.debugger.commands.base import Command
from npuviz.debugger.focus import Focus, Lens
from npuviz.debugger.views import timeline


@dataclass(frozen=True)
class OpenTab(Command):
    tab: str
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return replace(focus, tab=self.tab)


@dataclass(frozen=True)
class ZoomTimeline(Command):
    by: int  # doublings
    pauses = False

    def after(self, focus: Focus) -> Focus:
        lowest, highest = timeline.zoom_range(focus)
        return replace(focus, zoom=min(highest, max(lowest, focus.zoom + self.by)))


@dataclass(frozen=True)
class PickTile(Command):
    """Keep one card's tile in the heat map. Picking it again lets the heat map follow the run."""

    card: str
    pauses = False

    def after(self, focus: Focus) -> Focus:
        is_on_show = focus.tile == self.card and not focus.lens.subject
        lens = replace(focus.lens, subject=None, window=None)
        return replace(focus, tile=None if is_on_show else self.card, lens=lens)


@dataclass(frozen=True)
class ShowValuesOf(Command):
    """Put an array or a whole buffer in the heat map."""

    name: str  # empty to go back to the tile
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return replace(focus, lens=Lens(self.name or None, changes=focus.lens.changes))


@dataclass(frozen=True)
class ReadAs(Command):
    dtype: str  # empty for the values' own
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return replace(focus, lens=replace(focus.lens, dtype=self.dtype or None, window=None))


@dataclass(frozen=True)
class ShowAsStored(Command):
    is_on: bool
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return replace(focus, lens=replace(focus.lens, as_stored=self.is_on, window=None))


@dataclass(frozen=True)
class ShowChanges(Command):
    is_on: bool
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return replace(focus, lens=replace(focus.lens, changes=self.is_on))


@dataclass(frozen=True)
class ScaleColours(Command):
    by: str  # "tile" or "run"
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return replace(focus, has_one_scale=self.by == "run")


@dataclass(frozen=True)
class ZoomValues(Command):
    window: Sequence[int] | None  # first row, end row, first column, end column; None for all
    pauses = False

    def after(self, focus: Focus) -> Focus:
        if self.window is None:
            return replace(focus, lens=replace(focus.lens, window=None))
        top, bottom, left, right = self.window
        return replace(focus, lens=replace(focus.lens, window=(top, bottom, left, right)))

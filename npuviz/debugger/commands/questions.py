"""Commands about what is wrong: the findings, where a value came from, and which stores left wrong values."""

from dataclasses import dataclass, replace

from npuviz.debugger.commands.base import Command
from npuviz.debugger.focus import Focus, Lens
from npuviz.debugger.views import values
from npuviz.query import provenance, regions


@dataclass(frozen=True)
class ShowFinding(Command):
    number: int | None  # None closes the one on show

    def after(self, focus: Focus) -> Focus:
        return replace(focus.at(), finding=None) if self.number is None else focus.at_finding(self.number)


@dataclass(frozen=True)
class ToggleFindings(Command):
    def after(self, focus: Focus) -> Focus:
        return ShowFinding(0 if focus.finding is None and focus.findings else None).after(focus)


@dataclass(frozen=True)
class TraceNamed(Command):
    """Ask where some elements came from."""

    text: str  # such as "z[3, 7]"

    def after(self, focus: Focus) -> Focus:
        part = regions.parsed(focus.cache, self.text, focus.core, focus.position)
        position = provenance.usual_position(focus.record, part.region, focus.position)
        return replace(focus, chain=provenance.trace(focus.cache, part, position), tab="why")


@dataclass(frozen=True)
class TracePoint(Command):
    """Ask where one point of the heat map came from."""

    row: int
    col: int

    def after(self, focus: Focus) -> Focus:
        part = values.element(focus, self.row, self.col)
        return replace(focus, chain=provenance.trace(focus.cache, part, focus.position), tab="why") if part else focus


@dataclass(frozen=True)
class FollowLink(Command):
    """Go to one of the writes that the traced value came from."""

    number: int

    def after(self, focus: Focus) -> Focus:
        link = focus.chain.links[self.number] if focus.chain else None
        return focus.at(link.position, link.core) if link else focus


@dataclass(frozen=True)
class ShowWrongStore(Command):
    """Go to one of the stores that `compare` blamed, with the map of its array's wrong elements on show."""

    number: int = 0

    def after(self, focus: Focus) -> Focus:
        if not focus.mismatches or not focus.mismatches.stores:
            return focus
        store = focus.mismatches.stores[self.number]
        there = focus.at() if store.step is None else focus.at_step(store.step)
        return replace(there, tab="compare", lens=Lens(store.array, is_for_one_step=True), finding=None)

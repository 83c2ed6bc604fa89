"""Commands that add, switch and remove breakpoints and watchpoints."""

from dataclasses import dataclass, replace

from npuviz.debugger import breakpoints
from npuviz.debugger.commands.base import Command
from npuviz.debugger.focus import Focus
from npuviz.query import regions


@dataclass(frozen=True)
class ToggleBreakpoint(Command):
    """A click in the margin of the source."""

    file: int  # its place in the listing
    line: int
    pauses = False

    def after(self, focus: Focus) -> Focus:
        file, line = breakpoints.line_of(focus, list(focus.record.launch.sources)[self.file], self.line)
        if there := [point for point in focus.breakpoints if (point.file, point.line) == (file, line)]:
            return breakpoints.removed(focus, *there)
        return breakpoints.added(focus, breakpoints.line_breakpoint(focus, line, file))


@dataclass(frozen=True)
class AddBreakpoint(Command):
    """The fields are as the user typed them, and any may be empty."""

    line: str = ""  # "12" or "add.cpp:12"
    op: str = ""
    core: str = ""  # a number, or "focus"
    condition: str = ""  # in Python

    def after(self, focus: Focus) -> Focus:
        file, _, line = self.line.strip().rpartition(":")
        given = (_typed(line), file or None, self.op or None, _typed(self.core), self.condition.strip() or None)
        return breakpoints.added(focus, breakpoints.breakpoint_at(focus, *given))


def _typed(text: str) -> int | str | None:
    text = text.strip()
    return int(text) if text.isdecimal() else text or None


@dataclass(frozen=True)
class AddWatchpoint(Command):
    text: str  # such as "xs[0]" or "UB[0x100:0x200]"
    on: str = "write"

    def after(self, focus: Focus) -> Focus:
        part = regions.parsed(focus.cache, self.text, focus.core, focus.position)
        return breakpoints.added(focus, breakpoints.watchpoint_on(focus, part, self.on))


@dataclass(frozen=True)
class WatchTraced(Command):
    """Stop at each write to the elements that were traced last."""

    def after(self, focus: Focus) -> Focus:
        if focus.chain is None:
            return focus
        point = breakpoints.watchpoint_on(focus, focus.chain.asked, "write")
        return replace(breakpoints.added(focus, point), tab="stops")


@dataclass(frozen=True)
class SwitchBreakpoint(Command):
    number: int
    is_enabled: bool

    def after(self, focus: Focus) -> Focus:
        return breakpoints.switched(focus, focus.breakpoints[self.number], self.is_enabled)


@dataclass(frozen=True)
class RemoveBreakpoint(Command):
    number: int

    def after(self, focus: Focus) -> Focus:
        return breakpoints.removed(focus, focus.breakpoints[self.number])

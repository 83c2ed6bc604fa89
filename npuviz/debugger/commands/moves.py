"""Commands that change the position or the core."""

import math
from dataclasses import dataclass, replace

from npuviz.debugger import breakpoints, stops, visits
from npuviz.debugger.commands.base import Command
from npuviz.debugger.focus import Focus
from npuviz.util.errors import ArgumentError


@dataclass(frozen=True)
class Step(Command):
    """Complete an instruction of the core in focus, or with -1 undo one. It keeps to the chosen pipe, if any."""

    by: int = 1

    def after(self, focus: Focus) -> Focus:
        return focus.stepped(self.by, focus.pipe)


@dataclass(frozen=True)
class StepOnPipe(Command):
    """Like `Step`; but with no pipe chosen, it keeps to that of the last instruction."""

    by: int = 1

    def after(self, focus: Focus) -> Focus:
        last = focus.last_step()
        return focus.stepped(self.by, focus.pipe or (None if last is None else focus.record.instructions[last].pipe))


def _checked(direction: int) -> int:
    if direction not in (stops.FORWARDS, stops.BACKWARDS):
        raise ArgumentError(f"the direction must be 1 or -1, not {direction!r}")
    return direction


@dataclass(frozen=True)
class StepOver(Command):
    """Go to the next line that the core in focus runs, or with -1 to the one before, and pass over calls."""

    direction: int = stops.FORWARDS

    def after(self, focus: Focus) -> Focus:
        return visits.stepped(focus, _checked(self.direction), levels=0)


@dataclass(frozen=True)
class StepInto(Command):
    """Like `StepOver`, but enter a call: at its first line, or backwards at its last."""

    direction: int = stops.FORWARDS

    def after(self, focus: Focus) -> Focus:
        return visits.stepped(focus, _checked(self.direction), levels=math.inf)


@dataclass(frozen=True)
class StepOut(Command):
    """Leave the present function: for its caller's next line, or backwards for the line that called it."""

    direction: int = stops.FORWARDS

    def after(self, focus: Focus) -> Focus:
        return visits.stepped(focus, _checked(self.direction), levels=-1)


@dataclass(frozen=True)
class RunToLine(Command):
    """Go to where the core in focus next runs a line; or if it does not, to where another core does."""

    file: int  # its place in the listing
    line: int
    direction: int = stops.FORWARDS

    def after(self, focus: Focus) -> Focus:
        direction = _checked(self.direction)
        file, line = breakpoints.line_of(focus, list(focus.record.launch.sources)[self.file], self.line)
        if there := visits.at_line(focus, (file, line), direction):
            return there
        point = breakpoints.line_breakpoint(focus, line, file)
        elsewhere = replace(point, steps=point.steps[focus.record.core[point.steps] != focus.core])
        if halt := next(stops.breakpoints_ahead(replace(focus, breakpoints=[elsewhere]), direction), None):
            return replace(halt.arrived(), breakpoints=focus.breakpoints)
        when = "later" if direction == stops.FORWARDS else "earlier"
        return replace(focus, notice=f"No core runs {point.text} {when}")


@dataclass(frozen=True)
class ChoosePipe(Command):
    pipe: str  # empty for all

    def after(self, focus: Focus) -> Focus:
        return replace(focus, pipe=self.pipe if len(focus.record.steps_of(focus.core, self.pipe)) else None)


@dataclass(frozen=True)
class GoToStart(Command):
    def after(self, focus: Focus) -> Focus:
        return focus.at(0)


@dataclass(frozen=True)
class GoToEnd(Command):
    def after(self, focus: Focus) -> Focus:
        return focus.at(focus.record.steps)


@dataclass(frozen=True)
class GoToCount(Command):
    """Go to where the core in focus has completed this many instructions."""

    count: int

    def after(self, focus: Focus) -> Focus:
        return focus.at_count(self.count)


@dataclass(frozen=True)
class GoToStep(Command):
    step: int

    def after(self, focus: Focus) -> Focus:
        return focus.at_step(self.step)


@dataclass(frozen=True)
class GoToCore(Command):
    core: int
    pauses = False

    def after(self, focus: Focus) -> Focus:
        return focus.at(core=focus.checked_core(self.core))


@dataclass(frozen=True)
class NextCore(Command):
    by: int = 1

    def after(self, focus: Focus) -> Focus:
        return focus.at(core=(focus.core + self.by) % len(focus.record.launch.cores))


@dataclass(frozen=True)
class RunUntil(Command):
    until: str  # "breakpoint", "wait", "finding" or "nan"
    direction: int = stops.FORWARDS

    def after(self, focus: Focus) -> Focus:
        halt = next(stops.ahead(focus, self.until, self.direction), None)
        return halt.arrived() if halt else stops.none_ahead(focus, self.until, self.direction)


def _is_at_end(focus: Focus) -> bool:
    return focus.done(focus.pipe) == len(focus.steps(focus.core, focus.pipe))


@dataclass(frozen=True)
class Play(Command):
    """Start or pause. The screen keeps the time: while the run is playing, it sends a `Tick` after each frame."""

    pauses = False

    def after(self, focus: Focus) -> Focus:
        starts_again = not focus.is_playing and _is_at_end(focus)
        return replace(focus.at(0 if starts_again else None), is_playing=not focus.is_playing)


@dataclass(frozen=True)
class Tick(Command):
    """Take one step of a run that is playing, and pause at a breakpoint or at the end."""

    pauses = False

    def after(self, focus: Focus) -> Focus:
        stepped = focus.stepped(1, focus.pipe)
        if halt := next(stops.breakpoints_ahead(focus, stops.FORWARDS, before=stepped.position), None):
            return replace(halt.arrived(), is_playing=False)
        return replace(stepped, is_playing=not _is_at_end(focus))

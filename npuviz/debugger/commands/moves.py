"""Commands that change the position or the core."""

from dataclasses import dataclass, replace

from npuviz.debugger import stops
from npuviz.debugger.commands.base import Command
from npuviz.debugger.focus import Focus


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

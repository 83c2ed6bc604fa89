"""Asks the debugger where each move leads from each recorded place, so that the page only has to look it up."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import astuple, replace
from operator import attrgetter

from npuviz.debugger import stops
from npuviz.debugger.commands import Command
from npuviz.debugger.commands.moves import GoToEnd, GoToStart, Play, RunUntil, Step, StepOnPipe, Tick
from npuviz.debugger.focus import Focus
from npuviz.debugger.stops import BACKWARDS, FORWARDS, Halt
from npuviz.debugger.views.pipes import Data, busy_pipes
from npuviz.query.changes import non_finite

Place = tuple[int, int]  # core and position

_STEPS = (Step(1), Step(-1), StepOnPipe(1), StepOnPipe(-1), Tick())
_POSITION = attrgetter("there.position")


def spelled(command: Command) -> str:
    """Give the name under which player.js looks a command up."""
    return " ".join([type(command).__name__, *map(str, astuple(command))])  # type: ignore[call-overload]


def outcome(there: Focus) -> Data:
    return {"core": there.core, "position": there.position, "notice": there.notice, "playing": there.is_playing}


class Moves:
    """A move that leads to a place which the page does not hold goes on to the next that it does."""

    def __init__(self, opening: Focus, places: Collection[Place], is_whole: bool) -> None:
        self._opening, self._places, self._is_whole = opening, places, is_whole
        self._positions: dict[int, list[int]] = defaultdict(list)  # by core, in order
        self._after_steps: dict[tuple[int, str | None], list[int]] = defaultdict(list)  # by core and pipe
        record = opening.record
        for core, position in sorted(places):
            self._positions[core].append(position)
            if position and record.core[position - 1] == core:
                for pipe in (None, record.pipe[position - 1]):
                    self._after_steps[core, pipe].append(position)
        self._waits = {core: self._held(stops.ahead(opening.at(0, core), "wait", FORWARDS)) for core in self._positions}
        self._nans = sorted(
            (halt for core in self._positions for halt in self._held(self._nans_of(core))), key=_POSITION
        )

    def _held(self, halts: Iterator[Halt]) -> list[Halt]:
        return [halt for halt in halts if (halt.there.core, halt.there.position) in self._places]

    def _nans_of(self, core: int) -> Iterator[Halt]:
        """Only the recorded steps are searched, because the search replays them."""
        focus, recorded = self._opening, self._after_steps[core, None]
        breaks = [at for at in range(1, len(recorded)) if self._skipped(core, recorded[at - 1], recorded[at])]
        for first, stop in zip([0, *breaks], [*breaks, len(recorded)], strict=True):
            if first < stop and focus.record.has_values:
                for step, reason in non_finite(focus.cache, recorded[first] - 1, recorded[stop - 1], core):
                    yield Halt(focus.at_step(step), reason)

    def by_pipe(self, focus: Focus) -> dict[str, Data]:
        """Give the moves that depend on the toolbar's pipe."""
        choices = (replace(focus, pipe=pipe) for pipe in (None, *busy_pipes(focus, focus.core)))
        return {chosen.pipe or "": dict(self._on_pipe(chosen)) for chosen in choices}

    def _on_pipe(self, focus: Focus) -> Iterator[tuple[str, Data]]:
        yield spelled(Play()), outcome(self._nearest(focus, Play().after(focus)))
        for command in _STEPS:
            there = self._nearest(focus, command.after(focus))
            if skipped := self._skipped(focus.core, focus.position, there.position):
                there = replace(there, notice=f"Skipped {skipped:,} instructions that this page does not hold")
            yield (
                spelled(command),
                outcome(replace(there, is_playing=False) if there.position == focus.position else there),
            )

    def others(self, focus: Focus) -> Data:
        moves = {spelled(edge): outcome(self._nearest(focus, edge.after(focus))) for edge in (GoToStart(), GoToEnd())}
        for until in ("breakpoint", "wait", "finding", "nan"):
            for direction in (FORWARDS, BACKWARDS):
                there = self._run_until(focus, until, direction)
                opens = {"finding": there.finding} if until == "finding" and there.finding is not None else {}
                moves[spelled(RunUntil(until, direction))] = outcome(there) | opens
        return moves

    def _run_until(self, focus: Focus, until: str, direction: int) -> Focus:
        if until in ("wait", "nan"):
            halts = self._waits[focus.core] if until == "wait" else self._nans
            before, after = (bisect(halts, focus.position, key=_POSITION) for bisect in (bisect_left, bisect_right))
            halt = next(
                iter(halts[after : after + 1] if direction == FORWARDS else halts[max(0, before - 1) : before]), None
            )
        else:
            ahead = stops.ahead(focus, until, direction)
            halt = next((halt for halt in ahead if (halt.there.core, halt.there.position) in self._places), None)
        if halt:
            return halt.arrived()
        there = self._nearest(focus, stops.none_ahead(focus, until, direction))
        return there if self._is_whole else replace(there, notice=f"{there.notice} in this page")

    def _nearest(self, origin: Focus, wanted: Focus) -> Focus:
        if (wanted.core, wanted.position) in self._places:
            return wanted
        steps, positions = self._after_steps[wanted.core, wanted.pipe], self._positions[wanted.core]
        at = bisect_left(steps, wanted.position)
        if wanted.position > origin.position:
            return replace(wanted, position=steps[at] if at < len(steps) else positions[-1])
        return replace(wanted, position=steps[at - 1] if at else positions[0])

    def _skipped(self, core: int, one: int, other: int) -> int:
        """Count a core's steps between two positions that are not recorded."""
        if self._is_whole:
            return 0
        low, high = sorted((one, other))
        steps, recorded = self._opening.steps(core), self._after_steps[core, None]
        passed = int(steps.searchsorted(high) - steps.searchsorted(low))
        return passed - (bisect_right(recorded, high) - bisect_right(recorded, low))

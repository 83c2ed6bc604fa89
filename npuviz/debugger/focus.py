"""One person's place in a run. Every view is a function of it, and every command gives a new one."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

from npuviz.checks import check
from npuviz.engine.state import State
from npuviz.isa.base import Stack
from npuviz.isa.dtypes import Array
from npuviz.query import regions
from npuviz.query.cache import RecordCache
from npuviz.query.comparison import Mismatches
from npuviz.query.provenance import Chain
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number

_T = TypeVar("_T")


class CheckedRecord(RecordCache):
    """The checks run when the findings are first asked for, unless those are known already, as a saved run's are."""

    def __init__(self, record: Record, findings: Findings | None = None) -> None:
        super().__init__(record)
        if findings is not None:
            self.findings = findings

    @cached_property
    def findings(self) -> Findings:
        return check(self.record)


@dataclass(frozen=True)
class Lens:
    """How the heat map shows values."""

    subject: str | None = None  # an array or a whole buffer, in place of a tile
    dtype: str | None = None  # in place of its own
    as_stored: bool = False
    changes: bool = False  # pick out what the last step changed
    window: tuple[int, int, int, int] | None = None  # first row, end row, first column, end column
    is_for_one_step: bool = False  # the next move gives the heat map back to the tile that was written last


@dataclass(frozen=True, eq=False)
class StopPoint:
    """A breakpoint or a watchpoint: the steps that it may stop after, and perhaps a test to make at them."""

    text: str
    steps: Array
    follows_focus: bool = False  # it stops only on whichever core is in focus
    test: "Callable[[Focus, int], bool] | None" = None
    file: str | None = None
    line: int | None = None  # which may be below the one asked for, if that one issues nothing
    make_again: "Callable[[Focus, int | None], StopPoint] | None" = None  # for another run, with its line there


@dataclass(frozen=True, eq=False)
class Proof:
    """What came of looking for a repair."""

    verdict: str
    texts: Mapping[str, tuple[str, str]]  # each file that it changes, before and after
    run: CheckedRecord | None  # of the repaired kernel; None if no repair was found


@dataclass(frozen=True, eq=False)
class Focus:
    cache: CheckedRecord
    # For a breakpoint's condition: moves the user's `Run` to another focus for a moment, and gives it.
    run_at: "Callable[[Focus], AbstractContextManager[object]]" = nullcontext

    position: int = 0  # the steps that are done, on all cores together
    core: int = 0
    pipe: str | None = None  # the toolbar moves by this pipe's instructions only
    is_playing: bool = False
    has_moved: bool = False
    notice: str = ""  # why it is here; the next move clears it
    depth: int | None = None  # of the line that it stopped at, among the last step's calls; 1 is the kernel's entry
    # Whether it came by source lines, which follow the core's program and not the time; and went past the last.
    by_lines: Literal["", "at a line", "past the end"] = ""

    tab: str = "pipes"
    tile: str | None = None  # the card that the user picked; None follows the run
    lens: Lens = Lens()
    has_one_scale: bool = False  # values are coloured on the run's scale, and not each tile on its own
    zoom: int = 0  # doublings of the timeline's scale, from the one chosen for the run
    finding: int | None = None  # the index of the one on show
    chain: Chain | None = None  # the latest answer to "why this value"
    mismatches: Mismatches | None = None  # and to `compare`
    repair: Proof | None = None  # and to the Fix button

    breakpoints: Sequence[StopPoint] = ()
    disabled: frozenset[StopPoint] = frozenset()

    files_read: Mapping[str, str] | None = None  # as last read or written; None if the run cannot be launched again
    is_successor: bool = False  # the debugger launched this run itself, from other text
    offers_fix: bool = True  # not in a puzzle, where finding the repair is the user's job

    @property
    def record(self) -> Record:
        return self.cache.record

    @property
    def findings(self) -> Findings:
        return self.cache.findings

    def derived(self, make: Callable[..., _T], *arguments: Hashable) -> _T:
        return self.cache.derived(make, *arguments)

    def state(self) -> State:
        return self.cache.state(self.position)

    def region(self, name: object, core: int | None = None) -> regions.Region:
        return regions.find(self.cache, name, self.checked_core(core), self.position)

    def checked_core(self, core: object) -> int:
        return self.core if core is None else whole_number("core", core, len(self.record.launch.cores) - 1)

    def steps(self, core: int, pipe: str | None = None) -> Array:
        launch = self.record.launch
        kind = launch.cores[core].kind
        if pipe is not None and pipe not in (pipes := launch.target.kinds[kind].pipes):
            raise ArgumentError(f"a {kind} core has no pipe {pipe!r}; its pipes are {', '.join(pipes)}")
        return self.record.steps_of(core, pipe)

    def done(self, pipe: str | None = None) -> int:
        """Count the steps that the core in focus, or one of its pipes, has completed."""
        return int(self.steps(self.core, pipe).searchsorted(self.position))

    def last_step(self) -> int | None:
        """Give the step that the core in focus completed last."""
        done = self.done()
        return int(self.steps(self.core)[done - 1]) if done else None

    def lead(self, stack: Stack) -> int:
        """Give the index of the frame to show first: the line that it stopped at, or else the user's own."""
        step = self.last_step() if self.depth else None
        if self.depth and step is not None and self.record.instructions[step].stack == stack:
            return max(0, len(stack) - self.depth)
        return self.record.own_code.lead(stack)

    def at(self, position: int | None = None, core: int | None = None, *, notice: str = "") -> "Focus":
        """Go to another position, or core, or both."""
        position, core = self.position if position is None else position, self.core if core is None else core
        pipe = self.pipe if self.pipe and len(self.record.steps_of(core, self.pipe)) else None
        lens = Lens() if self.lens.is_for_one_step and position != self.position else self.lens
        moved = replace(self, position=position, core=core, pipe=pipe, lens=lens, notice=notice)
        return replace(moved, has_moved=True, depth=None, by_lines="")

    def at_step(self, step: int, *, notice: str = "") -> "Focus":
        """Go to just after a step, on its core. One that never completed is looked at from the end of the run."""
        return self.at(min(step + 1, self.record.steps), int(self.record.core[step]), notice=notice)

    def at_count(self, count: int, pipe: str | None = None) -> "Focus":
        """Go to just after this many steps of the core in focus, or of one pipe; past the last, to the run's end."""
        steps = self.steps(self.core, pipe)
        return self.at(0 if count <= 0 else self.record.steps if count > len(steps) else int(steps[count - 1]) + 1)

    def stepped(self, by: int, pipe: str | None = None) -> "Focus":
        return self.at_count(self.done(pipe) + by, pipe)

    def at_finding(self, index: int) -> "Focus":
        finding = self.findings[index]
        core = next((site.core for site in finding.sites if site.step in (finding.step, None)), self.core)
        return replace(self.at(min(finding.step + 1, self.record.steps), core), finding=index)

    def opened(self) -> "Focus":
        """Go to the first error, unless the user has moved already."""
        has_error = not self.has_moved and self.findings and self.findings[0].severity == "error"
        return self.at_finding(0) if has_error else self

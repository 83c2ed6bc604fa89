"""The one position, core and selection that every view of a run shows."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakMethod

import numpy as np

from npuviz.checks import check
from npuviz.engine.history import History
from npuviz.engine.state import State
from npuviz.isa.dtypes import Array
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number

if TYPE_CHECKING:
    from npuviz.query.breakpoints import Breakpoint
    from npuviz.query.comparison import Comparison
    from npuviz.query.provenance import Provenance

_T = TypeVar("_T")


@dataclass(frozen=True)
class Lens:
    """How the heat map shows values."""

    subject: str | None = None  # an array or a whole buffer, in place of a tile
    dtype: str | None = None  # in place of its own
    as_stored: bool = False
    changes: bool = False  # pick out what the last step changed
    window: tuple[int, int, int, int] | None = None  # first row, end row, first column, end column


class Focus:
    """Moves through a record, and tells its watchers when it has."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.position = 0
        self.core = 0
        self.tile: Hashable = None  # the tile that the user picked; None follows the run
        self.zoom = 0  # doublings of the timeline's scale, from the one chosen for the run
        self.finding: int | None = None  # the index of the one on show
        self.lens = Lens()
        self.tab = "pipes"
        self.breakpoints: list[Breakpoint] = []
        self.provenance: Provenance | None = None  # the latest answers, which the debugger shows
        self.comparison: Comparison | None = None
        self.notice = ""  # why it is here; the next move clears it
        self.owner: Callable[[], object] = lambda: None  # gives the run, for conditions
        self.moved = False
        self._history = History(record)
        self._watchers: list[WeakMethod[Callable[[], None]]] = []
        self._derived: dict[Hashable, Any] = {}

    @cached_property
    def findings(self) -> Findings:
        return check(self.record)

    def state(self, position: int | None = None) -> State:
        return self._history.at(self.position if position is None else position)

    def derived(self, make: Callable[..., _T], *arguments: Hashable) -> _T:
        """Give `make(record, *arguments)`, worked out once."""
        key = (make, *arguments)
        if key not in self._derived:
            self._derived[key] = make(self.record, *arguments)
        result: _T = self._derived[key]
        return result

    def watch(self, method: Callable[[], None]) -> None:
        """Call a bound method after every change, for as long as its object lives."""
        self._watchers.append(WeakMethod(method))

    def changed(self) -> None:
        self.moved = True
        self.redraw()

    def redraw(self) -> None:
        self._watchers = [watcher for watcher in self._watchers if watcher()]
        for watcher in self._watchers:
            if method := watcher():
                method()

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
        return int(np.searchsorted(self.steps(self.core, pipe), self.position))

    def last_step(self) -> int | None:
        """Give the step that the core in focus completed last."""
        done = self.done()
        return int(self.steps(self.core)[done - 1]) if done else None

    @contextmanager
    def visiting(self, position: int, core: int) -> Iterator[None]:
        """Be somewhere else for a moment, and tell nobody."""
        kept = self.position, self.core, self._watchers
        self.position, self.core, self._watchers = position, core, []
        try:
            yield
        finally:
            self.position, self.core, self._watchers = kept

    def go(self, position: int | None = None, core: int | None = None, *, notice: str = "") -> None:
        self.notice = notice
        self.position = self.position if position is None else position
        self.core = self.core if core is None else core
        self.changed()

    def after(self, count: int, core: int, pipe: str | None = None) -> int:
        """Give the position just after this many steps of a core or pipe; past its last, the end of the run."""
        steps = self.steps(core, pipe)
        return 0 if count <= 0 else self.record.steps if count > len(steps) else int(steps[count - 1]) + 1

    def go_to_count(self, count: int, core: int, pipe: str | None = None) -> None:
        self.go(self.after(count, core, pipe), core)

    def move(self, by: int, core: int | None = None, pipe: str | None = None) -> None:
        core = self.checked_core(core)
        self.go_to_count(int(np.searchsorted(self.steps(core, pipe), self.position)) + by, core, pipe)

    def place_of_finding(self, index: int) -> tuple[int, int]:
        """Give the position and the core at which to look at a finding."""
        finding = self.findings[index]
        core = next((site.core for site in finding.sites if site.step in (finding.step, None)), self.core)
        return min(finding.step + 1, self.record.steps), core

    def show_finding(self, index: int | None) -> None:
        self.finding = index
        self.go(*(() if index is None else self.place_of_finding(index)))

    def open(self) -> None:
        """Go to the first error, unless the user has moved already."""
        if not self.moved and self.findings and self.findings[0].severity == "error":
            self.show_finding(0)

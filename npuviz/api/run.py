"""A finished launch, to be moved through in both directions."""

import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import xarray as xr
from numpy.typing import DTypeLike

from npuviz.api.breakpoints import Breakpoint, Stop
from npuviz.api.comparison import Comparison
from npuviz.api.profile import Profile
from npuviz.api.provenance import Provenance
from npuviz.checks.repairing import repaired
from npuviz.debugger import breakpoints, stops
from npuviz.debugger.commands.questions import ShowWrongStore
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.focus import Focus, StopPoint
from npuviz.debugger.views import still
from npuviz.formats import saved
from npuviz.formats.msprof import export
from npuviz.formats.msprof.channels import Channels
from npuviz.query import changes, comparison, labelled, printed, provenance, regions, stack
from npuviz.query.occupancy import held
from npuviz.query.tiles import TileIndex
from npuviz.query.waits import Wait, waits
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number

if TYPE_CHECKING:
    from npuviz.api.repair import Repair
    from npuviz.ui.jupyter.panel import Panel


class Run:
    """What `Kernel.launch` gives. In a notebook it displays as the debugger.

    `outputs`, `findings` and `timeline` cover the whole run. `gm`, `memory`, `tile` and `waits` are the state at
    `position`. Step numbers, estimated times and the values that a race produces may change between versions.
    """

    def __init__(self, record: Record, findings: Findings | None = None) -> None:
        self._record = record
        self._debugger = Debugger(record, findings, weakref.ref(self), _debugger_with_run)
        self._breakpoints: dict[StopPoint, Breakpoint] = {}
        self._panels: dict[str, Panel] = {}

    @property
    def _focus(self) -> Focus:
        return self._debugger.focus

    @property
    def core_type(self) -> str:
        """The kind of launch, given or inferred: "vector", "cube" or "mix"."""
        return self._record.launch.core_type

    @property
    def outputs(self) -> Mapping[str, xr.DataArray]:
        """Every array argument as it ended, by parameter name."""
        final = self._record.final_arrays
        return (
            self._arrays_at(self._record.steps)
            if final is None
            else labelled.Arrays(self._record.launch, final.__getitem__)
        )

    @property
    def findings(self) -> Findings:
        """The kernel's faults, errors first."""
        return self._focus.findings

    @property
    def timeline(self) -> xr.Dataset:
        """Every step: core, pipe, op, file, line, and estimated start and end in cycles. A wait spans its stall."""
        return labelled.timeline(self._record)

    @property
    def tables(self) -> Mapping[str, xr.DataArray]:
        """What a runtime or a driver set up for the launch, by title: text over (row, column)."""
        return {table.title: labelled.table(table) for table in self._record.launch.tables}

    def repair(self, *, tidy: bool = False) -> "Repair":
        """Make the findings' edits on a copy of the source, and prove them by launching it with the same arguments.

        No file is written. With `tidy`, sync that orders nothing goes too, and barriers on all pipes are narrowed.
        """
        from npuviz.api.repair import Repair  # which has a run of its own

        return Repair(self, repaired(self._record, self.findings, tidy=bool(tidy)))

    def profile(self) -> Profile:
        """Say where the time goes: by pipe, core and line, along the critical path, and in one sentence."""
        return Profile.of(self._record)

    @property
    def position(self) -> int:
        """The number of steps done, on all cores together."""
        return self._focus.position

    @property
    def core(self) -> int:
        """The core in focus, which `step`, `back`, `tile` and the debugger follow. It can be set."""
        return self._focus.core

    @core.setter
    def core(self, core: int) -> None:
        self._debugger.show(self._on(core))

    def _on(self, core: int | None) -> Focus:
        return self._focus.at(core=self._focus.checked_core(core))

    def step(self, *, core: int | None = None, pipe: str | None = None) -> None:
        """Complete one more instruction of the core in focus, or of `core`, which takes the focus; or of one pipe."""
        self._debugger.show(self._on(core).stepped(1, pipe))

    def back(self, *, core: int | None = None, pipe: str | None = None) -> None:
        """Undo one instruction of the core in focus, or of `core`, which takes the focus; or of one pipe."""
        self._debugger.show(self._on(core).stepped(-1, pipe))

    def seek(self, position: int) -> None:
        """Go to where this many steps are done."""
        self._debugger.show(self._focus.at(whole_number("the position", position, self._record.steps)))

    def break_at(
        self,
        line: int | None = None,
        *,
        file: str | os.PathLike[str] | None = None,
        op: str | None = None,
        core: int | str | None = None,
        when: "str | Callable[[Run], object] | None" = None,
    ) -> Breakpoint:
        """Add a breakpoint on the instructions that meet all that is given.

        Args:
            line: of the instruction, or of a call that leads to it. One that issues nothing moves down to the next.
            file: the name of the line's file, or the end of its path; the kernel's own file if left out.
            op: the instruction's name, such as "TADD".
            core: a core's number, or "focus" for whichever is in focus; any core if left out.
            when: a function of the run, which stands just after the instruction; or a Python expression in the
                kernel's variables and `run`, `np`, `core`, `step`, `op` and `pipe`.
        """
        return self._added(breakpoints.breakpoint_at(self._focus, line, file, op, core, when))

    def watch(self, name: str, index: object = None, *, core: int | None = None, on: str = "write") -> Breakpoint:
        """Add a breakpoint on the bytes of an array, a tile or a buffer such as "UB".

        Args:
            name: a tile or a buffer is that of `core`, or of the core in focus; a tile's address is its present one.
            index: integers and slices that pick elements; in a buffer, bytes.
            core: for an array, stop only at this core's accesses.
            on: "write", "read", or "change" for a write that leaves other values.
        """
        part = regions.select(self._focus.region(name, core), index)
        return self._added(breakpoints.watchpoint_on(self._focus, part, on, core))

    def _added(self, point: StopPoint) -> Breakpoint:
        self._debugger.show(breakpoints.added(self._focus, point))
        return self._breakpoint(point)

    def _breakpoint(self, point: StopPoint) -> Breakpoint:
        return self._breakpoints.setdefault(point, Breakpoint(self._debugger, point))

    @property
    def breakpoints(self) -> tuple[Breakpoint, ...]:
        """The breakpoints and watchpoints, whether set here or in the debugger."""
        return tuple(map(self._breakpoint, self._focus.breakpoints))

    def resume(self, until: str = "breakpoint") -> Stop | None:
        """Run on to the next "breakpoint", blocked "wait", "finding", or "nan" (or infinity). None if there is none."""
        return self._run_until(until, stops.FORWARDS)

    def reverse(self, until: str = "breakpoint") -> Stop | None:
        """Like `resume`, backwards."""
        return self._run_until(until, stops.BACKWARDS)

    def _run_until(self, until: str, direction: int) -> Stop | None:
        halt = next(stops.ahead(self._focus, until, direction), None)
        self._debugger.show(halt.arrived() if halt else stops.none_ahead(self._focus, until, direction))
        if halt is None:
            return None
        return Stop(self.position, self.core, halt.reason, self._breakpoint(halt.point) if halt.point else None)

    @property
    def stack(self) -> "tuple[stack.StackFrame, ...]":
        """The calls that led to the last instruction of the core in focus, innermost first, with their variables."""
        return stack.stack(self._record, self._focus.last_step())

    @property
    def locals(self) -> "Mapping[str, bool | int | float | str]":
        """The scalar variables as they were when that instruction was issued: its function's, then its callers'."""
        return stack.visible(self.stack)

    def why(
        self,
        name: str,
        index: object = None,
        *,
        core: int | None = None,
        position: int | None = None,
        max_links: int = provenance.USUAL_MAX_LINKS,
    ) -> Provenance:
        """Follow elements of an array, a tile or a buffer back to the inputs.

        An array is taken as it ended, and a tile or a buffer as it is now, unless `position` says when.
        """
        region = self._focus.region(name, core)
        if index is None and region.shape:
            raise ArgumentError(f"say which element of `{name}`, whose shape is {region.shape}")
        if position is None:
            position = provenance.usual_position(self._record, region, self.position)
        position = whole_number("the position", position, self._record.steps)
        max_links = whole_number("max_links", max_links, 2**62)
        chain = provenance.trace(self._focus.cache, regions.select(region, index), position, max_links)
        self._debugger.show(replace(self._focus, chain=chain, tab="why"))
        return Provenance(self._debugger, chain)

    def compare(
        self, expected: Mapping[str, object], *, rtol: float | None = None, atol: float | None = None
    ) -> Comparison:
        """Check outputs as `numpy.isclose` does, with NaN equal to NaN, and go to the store of the first wrong one.

        Left out, the tolerances suit the array's type: integers must be exact.
        """
        mismatches = comparison.compare(self._focus.cache, self.outputs, expected, rtol, atol)
        self._debugger.show(ShowWrongStore(0).after(replace(self._focus, mismatches=mismatches, tab="compare")))
        return Comparison(mismatches)

    @property
    def gm(self) -> Mapping[str, xr.DataArray]:
        """Every array argument at `position`, by parameter name."""
        return self._arrays_at(self.position)

    def _arrays_at(self, position: int) -> labelled.Arrays:
        return labelled.Arrays(self._record.launch, lambda index: self._focus.cache.state(position).array(index).data)

    def memory(self, name: str, dtype: DTypeLike = "uint8") -> xr.DataArray:
        """Read "UB", "L1", "L0A", "L0B" or "L0C" over (core, address). The `written` coord is false for poison."""
        return labelled.memory(self._record.launch, self._focus.state(), name, dtype)

    def tile(self, name: str, core: int | None = None, *, order: str = "logical") -> xr.DataArray:
        """Read a tile's valid region over (row, col), by the kernel's own name for it, with its layout undone.

        With order="memory", read all of it over (address), as it lies, with `row` and `col` as coords.
        """
        core = self._focus.checked_core(core)
        tile = self._focus.derived(TileIndex, core).find(name, self.position)
        return labelled.tile(self._focus.state(), core, tile, order)

    def read(
        self, name: str, dtype: DTypeLike, start: int = 0, stop: int | None = None, *, core: int | None = None
    ) -> xr.DataArray:
        """Read any bytes of an array, a tile or a buffer as any type. `start` and `stop` count bytes from its own."""
        return labelled.read(self._focus.state(), self._focus.region(name, core), dtype, start, stop)

    @property
    def changes(self) -> Mapping[str, xr.Dataset]:
        """What the last instruction of the core in focus wrote, by tile or array: `before`, `after` and `changed`."""
        step = self._focus.last_step()
        return {} if step is None else changes.changes_by(self._focus.cache, step)

    def history(self, name: str, core: int | None = None, *, steps: slice | None = None) -> xr.DataArray:
        """Give a tile over (step, row, col), as each step that wrote to it left it; or only those within `steps`."""
        return changes.history(self._focus.cache, name, self._focus.checked_core(core), steps)

    def memory_map(self, name: str, core: int | None = None) -> xr.Dataset:
        """List what a core's buffer holds in the whole run: each write, until the last read of its bytes."""
        region = self._focus.region(name, core)
        if region.store.memory != name:
            raise ArgumentError(f"`{name}` is in {region.store.memory}; a map is of a whole on-chip buffer")
        return labelled.memory_map(self._record, held(self._focus.cache, region.store), name, region.core)

    @property
    def waits(self) -> tuple[Wait, ...]:
        """The pipes, on all cores, that are blocked on a flag at `position`."""
        return waits(self._record, self.position)

    def panel(self, name: str) -> "Panel":
        """Give a part of the debugger as a widget, which follows the run as it moves.

        The names are "controls", "source", "memory", "timeline", "tiling", "findings", "map", "why", "compare",
        "stops" and "tables"; "all" for the whole debugger; and "chip" for a picture of the chip, with controls.
        """
        from npuviz.ui.jupyter.panel import Panel  # loads Jupyter

        panel = self._panels.get(name) if isinstance(name, str) else None
        if panel is None or panel.comm is None or panel.debugger is not self._debugger:
            panel = self._panels[name] = Panel(self._debugger, name)
        panel.lend()
        return panel

    def save(self, path: str | os.PathLike[str], *, values: bool = True, max_bytes: int = saved.MAX_BYTES) -> None:
        """Keep the whole run, with its source, in one file for `npuviz.open_run`.

        Args:
            path: by custom, it ends in ".npuviz". A file that is there is replaced only once the new one is whole.
            values: False leaves out the contents of every array and buffer, which is most of a large file.
            max_bytes: refuse a run that would take more memory than this once opened.
        """
        saved.save(self._record, self.findings, path, values, max_bytes)

    def to_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the estimated timeline as a `trace.json` in msprof's dialect, which Perfetto opens."""
        export.write(self._record, path)

    def channels(self) -> Channels:
        """Serve the run as the driver's profiling channels would: start, poll, read and stop."""
        return Channels(self._record)

    def to_html(
        self,
        path: str | os.PathLike[str],
        *,
        cores: int | Iterable[int] | None = None,
        steps: range | slice | None = None,
        max_steps: int = 4000,
        max_bytes: int = 20_000_000,
    ) -> None:
        """Write the debugger as one web page, which needs no Python and no network. It opens where the run is now.

        Of a run beyond the limits, the page holds the findings' steps and as much as fits from the core in focus on,
        and says so, as does a warning.

        Args:
            path: of the page. A file that is there is replaced only once the new one is whole.
            cores: only these cores.
            steps: only these steps of the run.
            max_steps: the most steps to record.
            max_bytes: the largest that the page may be.
        """
        from npuviz.ui.web import recorded_page  # loads Bokeh

        recorded_page.write(self._focus, path, cores, steps, max_steps, max_bytes)

    def __repr__(self) -> str:
        return still.summary(self._focus)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return still.bundle(self._focus)

    def _ipython_display_(self) -> None:
        from npuviz.ui.jupyter.display import display
        from npuviz.ui.jupyter.panel import own_panel

        self._debugger.show(self._focus.opened())
        display(still.bundle(self._focus), lambda: own_panel(self._debugger))


def debugger_of(run: Run) -> Debugger:
    """For npuviz's own packages: what lies behind a run, which users are not offered."""
    return run._debugger  # noqa: SLF001


def _debugger_with_run(record: Record) -> Debugger:
    """For a launch that the debugger made itself. Nothing else holds the run, which a condition may ask for."""
    run = Run(record)
    debugger = debugger_of(run)
    debugger.run = lambda: run
    return debugger


def record_of(run: Run) -> Record:
    return debugger_of(run).focus.record


def open_run(path: str | os.PathLike[str], *, max_bytes: int = saved.MAX_BYTES) -> Run:
    """Open what `Run.save` wrote, and print what its kernel printed. Nothing is compiled or run.

    A file that would take more than `max_bytes` of memory is refused.
    """
    record, findings = saved.load(path, max_bytes)
    printed.show(record)
    return Run(record, findings)

"""A profile from the vendor's `msprof op`, as labelled data that is drawn as a run's is."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xarray as xr

from npuviz.api.profile import Profile, SideBySide, side_by_side
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.focus import CheckedRecord
from npuviz.debugger.views import msprof_summary
from npuviz.formats.msprof import clock, datasets, reading, timeline
from npuviz.formats.msprof.capture import Capture
from npuviz.query import usage
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.targets import A2A3
from npuviz.util.errors import ArgumentError
from npuviz.util.files import as_path
from npuviz.util.numbers import real_number

if TYPE_CHECKING:
    from npuviz.ui.jupyter.panel import Panel


class LoadedProfile:
    """What `load_profile` gives. Each Dataset is empty where the files do not hold it, and is a copy.

    Times are in cycles. Every Dataset's `unit` says who measured them, and `clock_mhz` turns them into microseconds.
    """

    def __init__(self, path: Path, capture: Capture, clock_mhz: float | None) -> None:
        clock_mhz, self._clock_source = (clock_mhz, "given") if clock_mhz else clock.clock_of(capture)
        events = timeline.in_cycles(capture, clock_mhz)
        self._capture = replace(capture, events=events)
        self._steps = [event for event in events if event.kind != "mark"]
        costs = replace(A2A3.costs, clock_mhz=clock_mhz, basis=clock.basis_of(capture), launch_us=0)
        name = capture.info.get("name") or path.absolute().name
        self._launch = timeline.launch_of(name, capture, self._steps, costs)

    @property
    def timeline(self) -> xr.Dataset:
        """Over step, in order of completion: `Run.timeline`'s variables, `start_us`, `end_us`, `kind` and more."""
        return datasets.events(self._launch, "step", self._steps)

    @property
    def waits(self) -> xr.Dataset:
        """The timeline's waits, each with its `step`, its flag's `source`, `target` and `event`, and `set_step`."""
        return datasets.waits(self._launch, self._steps, self._record.setter.tolist())

    @property
    def marks(self) -> xr.Dataset:
        """What has a time but is not a whole instruction: cache misses, the user's marks, and unmatched halves."""
        marks = [event for event in self._capture.events if event.kind == "mark"]
        return datasets.events(self._launch, "mark", marks).drop_vars("kind")

    @property
    def instructions(self) -> xr.Dataset:
        """The simulator's `calls`, summed `cycles` and `running_us` for each machine instruction on each core."""
        return datasets.totals(self._launch, "instruction", self._capture.instructions)

    @property
    def lines(self) -> xr.Dataset:
        """The same for each source line. A line is charged for all that it calls, so rows must not be added up."""
        return datasets.totals(self._launch, "row", self._capture.lines)

    @property
    def counters(self) -> xr.Dataset:
        """A board's counters over core, under the names of their columns."""
        return datasets.counters(self._launch, self._capture)

    @property
    def cores(self) -> xr.Dataset:
        """The `block`, `kind`, `subblock` and msprof `name` of each core number."""
        return datasets.cores(self._launch, self._capture)

    @property
    def info(self) -> Mapping[str, Any]:
        """What the files say of the operator, and `clock_mhz` with its `clock_source`."""
        facts = {"clock_mhz": self._launch.target.costs.clock_mhz, "clock_source": self._clock_source}
        return self._capture.info | facts

    @property
    def details(self) -> Mapping[str, Any]:
        """A board's blocks of `visualize_data.bin`, by name, as their JSON has them."""
        return self._capture.details

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or assumed."""
        notes = tuple(self._capture.notes)
        if self._clock_source != "assumed" or not self._steps:
            return notes
        guessed = "cycles" if self._capture.in_microseconds else "microseconds"
        mhz = self._launch.target.costs.clock_mhz
        return (*notes, f"The files name no clock, so {guessed} assume {mhz:g} MHz; give `clock_mhz` to change it.")

    def profile(self) -> Profile:
        """Give busy and stall time by pipe and core, and the bottleneck, as `Run.profile` does."""
        if self._profile is None:
            raise ArgumentError(
                f"{self._launch.name} has neither a timeline nor a board's pipe times; "
                "load the whole OPPROF folder, its trace.json or its PipeUtilization.csv"
            )
        return self._profile

    def beside(self, other: object) -> SideBySide:
        """Display this and a run, or another profile, side by side."""
        return side_by_side(self, other)

    def panel(self) -> "Panel":
        """Give the debugger's controls and timeline, to step and zoom through the instructions."""
        from npuviz.ui.jupyter.panel import Panel  # loads Bokeh and Jupyter

        if not self._steps:
            raise ArgumentError(f"{self._launch.name} has no timeline to step through")
        debugger = Debugger(self._record, Findings(()))
        debugger.show(debugger.focus.at(core=int(self._record.core.min())))
        return Panel(debugger, "pipes")

    @cached_property
    def _record(self) -> Record:
        return timeline.record_of(self._launch, self._steps)

    @cached_property
    def _profile(self) -> Profile | None:
        counted = datasets.counted_usage(self._launch, self._capture)
        if not self._steps:
            return None if counted is None else Profile(counted)
        cores = usage.by_core(self._record).sel(core=sorted(set(self._record.core.tolist())))
        if all(event.kind == "work" for event in self._steps):  # channels record no waits, and traces may omit them
            cores["stall"] = xr.full_like(cores["stall"], nan)
        if self._capture.clock_mhz:  # a file of our own, whose time starts with the launch
            cores.attrs["launch_cycles"] = int(self._record.start.min())
        return Profile(cores, CheckedRecord(self._record))

    def _summary(self) -> msprof_summary.Summary:
        sizes = {name: getattr(self._capture, name) for name in ("instructions", "lines", "counters")}
        held = {"timeline": len(self._steps), "marks": len(self._capture.events) - len(self._steps)}
        held |= {name: len(rows) for name, rows in sizes.items()}
        return msprof_summary.Summary(
            self._launch, self._capture, held, self.notes, has_profile=self._profile is not None
        )

    def __repr__(self) -> str:
        return "\n\n".join([*([repr(self._profile)] if self._profile else []), msprof_summary.text(self._summary())])

    def _repr_html_(self) -> str:
        profile = self._profile._repr_html_() if self._profile else ""
        return profile + msprof_summary.html(self._summary())


def load_profile(path: str | os.PathLike[str], *, clock_mhz: float | None = None) -> LoadedProfile:
    """Read what `msprof op` or `msprof op simulator` wrote.

    Args:
        path: an `OPPROF_*` folder, or one `trace.json`, `visualize_data.bin`, CSV, instruction dump or `timeline.bin`.
        clock_mhz: the chip's clock; taken from the files if left out, and assumed if they do not show it.
    """
    if clock_mhz is not None:
        clock_mhz = float(real_number("clock_mhz, in megahertz,", clock_mhz, 100_000, lowest=1))
    given = as_path(path)
    return LoadedProfile(given, reading.read(given), clock_mhz)

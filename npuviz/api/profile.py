"""Why a run takes as long as it does."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from npuviz.debugger.views import bottleneck, report
from npuviz.isa.dtypes import Array
from npuviz.query import critical, labelled, usage
from npuviz.query.focus import Focus
from npuviz.query.spans import Spans
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError


class Profile:
    """What `Run.profile` gives. In a notebook it displays as tables and a timeline.

    Times are in cycles, and each Dataset's `unit` says whether they are estimated or measured.
    """

    def __init__(self, cores: xr.Dataset, record: Record | None = None) -> None:
        self._cores = cores
        self._focus = Focus(record) if record else None

    @classmethod
    def of(cls, record: Record) -> "Profile":
        """For use inside npuviz; call `Run.profile`."""
        focus = Focus(record)
        profile = cls(usage.by_core(record, focus.derived(Spans)))
        profile._focus = focus
        return profile

    @property
    def cycles(self) -> int:
        """The whole time, with the launch overhead."""
        return usage.total_cycles(self._cores)

    @property
    def microseconds(self) -> float:
        """`cycles`, at the chip's clock."""
        return self.cycles / float(self._cores.attrs["clock_mhz"])

    @property
    def cores(self) -> xr.Dataset:
        """`busy` and `stall` over (core, pipe); `elapsed`, and `working` up to the end of its last work, over core."""
        return self._cores.copy(deep=True)

    @property
    def pipes(self) -> xr.Dataset:
        """The average core's `busy` and `stall` over pipe, and `share`: the busy part of `cycles`."""
        return usage.by_pipe(self._cores)

    @property
    def lines(self) -> xr.Dataset | None:
        """`count`, `busy`, `stall`, `contention` and `critical` over line, for all cores; None with no timeline."""
        return None if self._lines is None else self._lines.copy(deep=True)

    @property
    def critical_path(self) -> xr.Dataset | None:
        """The steps of the timeline that set the time, with the `cycles` that each adds; None unless estimated."""
        if not self._spans or not len(self._path):
            return None
        steps = labelled.timeline(self._spans.record).isel(step=self._path)
        return steps.assign(cycles=("step", critical.lengths(self._spans, self._path), steps["end"].attrs))

    @property
    def balance(self) -> float:
        """The time for which the average core has work, as a share of the longest: 1 is even."""
        return usage.balance(self._cores)

    @cached_property
    def bottleneck(self) -> str:
        """One sentence on what sets the time."""
        return bottleneck.sentence(self._cores, self._spans, self._path)

    def beside(self, other: object) -> "Comparison":
        """Display this and another run or profile side by side."""
        return side_by_side(self, other)

    @property
    def _spans(self) -> Spans | None:
        return self._focus.derived(Spans) if self._focus else None

    @cached_property
    def _path(self) -> Array:
        spans = self._spans
        if not spans or not spans.record.steps or spans.record.launch.target.costs.basis != "estimated":
            return np.zeros(0, np.int64)
        return critical.path_to(spans, critical.last_step(spans))

    @cached_property
    def _lines(self) -> xr.Dataset | None:
        return usage.by_line(self._spans, self._path) if self._spans else None

    def _side(self, title: str | None = None) -> report.Side:
        if self._focus and self._spans and self._focus.record.steps:
            self._focus.core = int(self._focus.record.core[critical.last_step(self._spans)])
        return report.Side(title or self._cores.attrs["name"], self._cores, self.bottleneck, self._lines, self._focus)

    def __repr__(self) -> str:
        return report.text([self._side()])

    def _repr_html_(self) -> str:
        return report.html([self._side()])

    def _repr_svg_(self) -> str | None:
        return report.picture([self._side()])


class Comparison:
    """What `side_by_side` gives, to be displayed or printed."""

    def __init__(self, profiles: Mapping[str, Profile]) -> None:
        self._sides = [profile._side(title) for title, profile in profiles.items()]

    def __repr__(self) -> str:
        return report.text(self._sides)

    def _repr_html_(self) -> str:
        return report.html(self._sides)

    def _repr_svg_(self) -> str | None:
        return report.picture(self._sides)


def _profile(run: Any) -> Profile:
    profile = run.profile() if callable(getattr(run, "profile", None)) else run
    if not isinstance(profile, Profile):
        raise ArgumentError(f"only runs and profiles can stand side by side, not {type(run).__name__}")
    return profile


def side_by_side(*runs: object) -> Comparison:
    """Display the profiles of two or more runs together, on one time scale.

    Args:
        runs: runs, profiles or loaded msprof files; or one dict of them, by title.
    """
    if len(runs) == 1 and isinstance(runs[0], Mapping):
        profiles = {str(title): _profile(run) for title, run in runs[0].items()}
    else:
        found = [_profile(run) for run in runs]
        names = [str(profile._cores.attrs["name"]) for profile in found]
        profiles = {
            name if names.count(name) == 1 else f"{name} ({number})": profile
            for number, (name, profile) in enumerate(zip(names, found, strict=True), 1)
        }
    if len(profiles) < 2:
        raise ArgumentError("side_by_side takes two or more runs, or one dict of them by title")
    return Comparison(profiles)

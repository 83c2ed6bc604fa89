"""Why a run takes as long as it does."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from npuviz.debugger.focus import CheckedRecord, Focus
from npuviz.debugger.views import bottleneck, report
from npuviz.isa.dtypes import Array
from npuviz.query import critical, labelled, usage
from npuviz.query.gains import Gain, gains
from npuviz.query.spans import Spans
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError

_MAX_STEPS_FOR_GAINS = 200_000  # in a display; beyond it, they take seconds and must be asked for


class Profile:
    """What `Run.profile` gives. In a notebook it displays as tables and a timeline.

    Times are in cycles, and each Dataset's `unit` says whether they are estimated or measured.
    """

    def __init__(self, cores: xr.Dataset, cache: CheckedRecord | None = None) -> None:
        self._cores, self._cache = cores, cache

    @classmethod
    def of(cls, record: Record) -> "Profile":
        """For use inside npuviz; call `Run.profile`."""
        cache = CheckedRecord(record)
        return cls(usage.by_core(record, cache.derived(Spans)), cache)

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
        """`count`, and cycles such as `busy`, `stall` and `critical`, over line; None with no timeline."""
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

    @cached_property
    def gains(self) -> tuple[Gain, ...] | None:
        """What would be saved without the chief pipe, waits and bank conflicts; None unless finished and estimated.

        The run is scheduled again for each, when this is first read.
        """
        return gains(self._spans, self._path) if self._spans else None

    def beside(self, other: object) -> "SideBySide":
        """Display this and another run or profile side by side."""
        return side_by_side(self, other)

    @property
    def _spans(self) -> Spans | None:
        return self._cache.derived(Spans) if self._cache else None

    @cached_property
    def _path(self) -> Array:
        spans = self._spans
        if not spans or not spans.record.steps or spans.record.launch.target.costs.basis != "estimated":
            return np.zeros(0, np.int64)
        return critical.path_to(spans, critical.last_step(spans))

    @cached_property
    def _lines(self) -> xr.Dataset | None:
        return usage.by_line(self._spans, self._path) if self._spans else None

    def _side(self) -> report.Side:
        focus = Focus(self._cache) if self._cache else None
        if focus and self._spans and focus.record.steps:
            focus = focus.at(core=int(focus.record.core[critical.last_step(self._spans)]))
        return report.Side(str(self._cores.attrs["name"]), self._cores, self.bottleneck, self._lines, focus)

    def _side_with_gains(self) -> report.Side:
        is_long = self._cache and self._cache.record.steps > _MAX_STEPS_FOR_GAINS
        if is_long and len(self._path) and "gains" not in vars(self):
            return self._side()._replace(more="Read this profile's `gains` to estimate what a change would save.")
        return self._side()._replace(gains=self.gains or ())

    def __repr__(self) -> str:
        return report.text([self._side_with_gains()])

    def _repr_html_(self) -> str:
        return report.html([self._side_with_gains()])

    def _repr_svg_(self) -> str | None:
        return report.picture([self._side()])


class SideBySide:
    """What `side_by_side` gives, to be displayed or printed."""

    def __init__(self, sides: list[report.Side]) -> None:
        self._sides = sides

    def __repr__(self) -> str:
        return report.text(self._sides)

    def _repr_html_(self) -> str:
        return report.html(self._sides)

    def _repr_svg_(self) -> str | None:
        return report.picture(self._sides)


def _side_of(run: Any) -> report.Side:
    profile = run.profile() if callable(getattr(run, "profile", None)) else run
    if not isinstance(profile, Profile):
        raise ArgumentError(f"only runs and profiles can stand side by side, not {type(run).__name__}")
    return profile._side()  # noqa: SLF001 (users are not offered it)


def side_by_side(*runs: object) -> SideBySide:
    """Display the profiles of two or more runs together, on one time scale.

    Args:
        runs: runs, profiles or loaded msprof files; or one dict of them, by title.
    """
    if len(runs) == 1 and isinstance(runs[0], Mapping):
        sides = [_side_of(run)._replace(title=str(title)) for title, run in runs[0].items()]
    else:
        sides = [_side_of(run) for run in runs]
        titles = [side.title for side in sides]
        sides = [
            side if titles.count(side.title) == 1 else side._replace(title=f"{side.title} ({number})")
            for number, side in enumerate(sides, 1)
        ]
    if len(sides) < 2:
        raise ArgumentError("side_by_side takes two or more runs, or one dict of them by title")
    return SideBySide(sides)

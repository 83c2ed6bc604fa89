"""The launches of a program or of a device, and the causes of their findings."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from npuviz.formats.summaries import FindingSummary, LaunchSummary
from npuviz.isa.base import SEVERITIES


@dataclass
class Cause:
    finding: FindingSummary  # as it first appeared
    launches: list[int] = field(default_factory=list)  # none for one of the host's own


@dataclass(frozen=True)
class Listing:
    title: str
    launches: Sequence[LaunchSummary]
    host_findings: Sequence[FindingSummary] = ()
    notice: str = ""

    @cached_property
    def causes(self) -> list[Cause]:
        """One for each fault, however many launches show it. The worst come first, and then the earliest."""
        causes: dict[Hashable, Cause] = {}
        for number, launch in enumerate(self.launches):
            for finding in launch.findings:
                shown_by = causes.setdefault(finding.cause, Cause(finding)).launches
                if shown_by[-1:] != [number]:
                    shown_by.append(number)
        for finding in self.host_findings:
            causes.setdefault(finding.cause, Cause(finding))
        return sorted(causes.values(), key=lambda cause: SEVERITIES.index(cause.finding.severity))

    @cached_property
    def estimated_us(self) -> float:
        return sum(launch.estimated_us for launch in self.launches)

    @property
    def first_to_show(self) -> int | None:
        """The first launch that has an error; else a warning; else the first of all."""
        faults = (cause.launches[0] for cause in self.causes if cause.launches and cause.finding.severity != "note")
        return next(faults, 0 if self.launches else None)

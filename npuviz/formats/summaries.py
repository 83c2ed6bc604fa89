"""A launch and its findings in brief, as plain data that holds on to no run."""

from collections.abc import Hashable
from typing import NamedTuple

from npuviz.isa.base import Severity
from npuviz.record.finding import Finding, Findings
from npuviz.record.steps import Record


class FindingSummary(NamedTuple):
    kind: str
    severity: Severity
    message: str
    help: str
    sites: tuple[tuple[str, int], ...]  # files and lines
    text: str

    @property
    def cause(self) -> Hashable:
        """The same for two launches that show one fault, whatever their sizes."""
        return self.kind, self.severity, frozenset(self.sites) or self.message


class LaunchSummary(NamedTuple):
    kernel: str
    chip: str
    core_type: str
    block_dim: int
    steps: int
    estimated_us: float
    findings: tuple[FindingSummary, ...]
    silenced: int = 0  # the number of other findings, which comments silence


def in_brief(finding: Finding) -> FindingSummary:
    sites = tuple(site[:2] for site in finding.sites)
    return FindingSummary(finding.kind, finding.severity, finding.message, finding.help, sites, str(finding))


def summarise(record: Record, findings: Findings) -> LaunchSummary:
    launch = record.launch
    return LaunchSummary(
        launch.name,
        launch.target.chip or launch.target.name,
        launch.core_type,
        launch.block_dim,
        record.steps,
        record.time_at(record.steps) / launch.target.costs.clock_mhz,
        tuple(map(in_brief, findings)),
        len(findings.silenced),
    )


class Summaries:
    """Keeps one copy of what repeats, since a loop of launches gives the same findings again and again."""

    def __init__(self) -> None:
        self._findings: dict[FindingSummary, FindingSummary] = {}
        self._launches: dict[LaunchSummary, LaunchSummary] = {}

    def shared(self, launch: LaunchSummary) -> LaunchSummary:
        launch = launch._replace(findings=tuple(self._findings.setdefault(item, item) for item in launch.findings))
        return self._launches.setdefault(launch, launch)

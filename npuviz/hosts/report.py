"""Tells the user what a program's launches drew. One cause is printed once, however many launches show it."""

import sys
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from npuviz.api.run import Run, record_of
from npuviz.formats.launch_folder import LaunchFolder
from npuviz.formats.sarif import SarifLog
from npuviz.formats.summaries import FindingSummary, in_brief, summarise
from npuviz.isa.base import SEVERITIES, Severity
from npuviz.util.errors import Error
from npuviz.util.paths import short_name
from npuviz.util.phrases import counted, listed

_MAX_LINES = 8  # of the summary, beyond which notes are only counted


@dataclass
class Cause:
    finding: FindingSummary  # as it first appeared
    first_launch: int | None  # None for one of the host's own
    count: int = 0

    def __str__(self) -> str:
        finding = self.finding
        where = "the host" if self.first_launch is None else f"launch {self.first_launch}"
        again = f" and {self.count - 1:,} more" * (self.count > 1 and self.first_launch is not None)
        site = "".join(f", at {short_name(file)}:{line}" for file, line in finding.sites[:1])
        return f"{finding.severity}[{finding.kind}] in {where}{again}{site}: {finding.message}"


@dataclass
class Report:
    folder: LaunchFolder | None = None
    sarif: SarifLog | None = None
    launches: int = 0
    causes: dict[Hashable, Cause] = field(default_factory=dict)
    silenced: dict[Hashable, Cause] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)  # what could not be run, or saved
    host_findings: list[FindingSummary] = field(default_factory=list)  # one for each cause
    _notes: set[str] = field(default_factory=set)

    def of_launch(self, run: Run) -> None:
        sys.stdout.flush()
        summary = summarise(record_of(run), run.findings)
        for whole, finding in zip(run.findings, summary.findings, strict=True):
            if self.sarif and finding.cause not in self.causes:
                self.sarif.add(whole)
            self._add(finding.cause, finding, self.launches, f"in launch {self.launches}, of `{summary.kernel}`:\n")
        for whole in run.findings.silenced:
            finding = in_brief(whole)
            if self.sarif and finding.cause not in self.silenced:
                self.sarif.add(whole, is_silenced=True)
            self.silenced.setdefault(finding.cause, Cause(finding, self.launches)).count += 1
        if self.folder:
            try:
                self.folder.add(record_of(run), run.findings, summary)
            except Error as error:
                self.refusal(f"launch {self.launches} was not saved: {error}")
        self.launches += 1

    def of_host(self, severity: Severity, message: str, help: str, detail: str = "") -> None:
        """Report a fault of the host's own. Those that differ only in their detail have one cause."""
        shown = message + (detail and f" ({detail})")
        finding = FindingSummary("host", severity, shown, help, (), f"{severity}[host]: {shown}\n     = help: {help}")
        if message not in self.causes:
            self.host_findings.append(finding)
            if self.folder:
                self.folder.add_host_finding(finding)
        self._add(message, finding, None, "in the host program:\n")

    def refusal(self, text: str) -> None:
        if text not in self.refusals:
            self.refusals.append(text)
            _say(text)

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            _say(f"note: {text}")

    @property
    def counts(self) -> dict[Severity, int]:
        """The number of causes of each severity."""
        counts = Counter(cause.finding.severity for cause in self.causes.values())
        return {severity: counts[severity] for severity in SEVERITIES}

    def summary(self) -> str:
        tally = [counted(count, severity) for severity, count in self.counts.items() if count]
        tally += [f"{counted(len(self.refusals), 'thing')} that npuviz could not do"] * bool(self.refusals)
        tally = (tally or ["no findings"]) + [f"{len(self.silenced)} silenced"] * bool(self.silenced)
        lines = [f"{self.launches:,} launch{'es' * (self.launches != 1)}: {listed(tally)}"]
        for cause in sorted(self.causes.values(), key=lambda cause: SEVERITIES.index(cause.finding.severity)):
            lines.append(f"  {cause}")
        if (more := len(lines) - 1 - max(_MAX_LINES, len(self.causes) - self.counts["note"])) > 0:
            lines[-more:] = [f"  and {counted(more, 'more note')}, which --json and --save keep"]
        return "\n".join(lines)

    def _add(self, key: Hashable, finding: FindingSummary, launch: int | None, heading: str) -> None:
        if key not in self.causes and finding.severity != "note":
            _say(f"{heading}{finding.text}\n")
        self.causes.setdefault(key, Cause(finding, launch)).count += 1


def _say(text: str) -> None:
    print(f"npuviz: {text}", file=sys.stderr, flush=True)

"""Record in, findings out."""

from npuviz.checks import bounds, deadlock, reported
from npuviz.checks.finding import Finding, Findings, Site
from npuviz.engine.record import Record

__all__ = ["Finding", "Findings", "Site", "check"]

_CHECKS = (reported.remarks, reported.problems, bounds.out_of_bounds, deadlock.deadlocks, reported.empty_kernel)
_SEVERITIES = ("error", "warning", "note")


def check(record: Record) -> Findings:
    """Run every check. Errors come first, and within one severity the order is that of the checks."""
    findings = [finding for one_check in _CHECKS for finding in one_check(record)]
    return Findings(sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity)))

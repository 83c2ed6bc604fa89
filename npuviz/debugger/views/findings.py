"""The list of findings."""

from collections import Counter

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.record.finding import cores_text
from npuviz.util.paths import short_name

_MAX_LISTED = 200


def tally(focus: Focus) -> list[str]:
    """Count the findings by severity, worst first: ["1 error", "2 notes"]."""
    counts = Counter(finding.severity for finding in focus.findings)
    return [f"{count} {severity}{'s' if count > 1 else ''}" for severity, count in counts.items()]


def listed(focus: Focus) -> Data:
    return {
        "open": focus.finding,
        "tally": ", ".join(tally(focus)) or "No findings",
        "findings": [
            {
                "title": f"{finding.severity}[{finding.kind}]",
                "severity": finding.severity,
                "message": finding.message,
                "help": finding.help,
                "cores": cores_text(finding.cores) if finding.cores else "",
                "spans": [
                    {
                        "where": f"{short_name(span.stack[0].file)}:{span.stack[0].line}",
                        "label": span.label,
                        "step": span.step,
                    }
                    for span in finding.evidence.spans
                    if span.stack
                ],
            }
            for finding in focus.findings[:_MAX_LISTED]
        ],
    }

"""The list of findings."""

from collections import Counter

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.record.finding import Finding, Span, cores_text
from npuviz.util.paths import short_name

_MAX_LISTED = 200


def tally(focus: Focus) -> list[str]:
    """Count the findings by severity, worst first: ["1 error", "2 notes", "1 silenced"]."""
    counts = Counter(finding.severity for finding in focus.findings)
    words = [f"{count} {severity}{'s' if count > 1 else ''}" for severity, count in counts.items()]
    return [*words, f"{len(focus.findings.silenced)} silenced"] if focus.findings.silenced else words


def _where(finding: Finding, span: Span) -> Data:
    """Name the user's own line, and the instruction's too if that is inside a helper."""
    lead, inner = span.stack[finding.evidence.lead(span)], span.stack[0]
    inside = f" (in `{inner.function}`, at {short_name(inner.file)}:{inner.line})" if inner != lead else ""
    return {"where": f"{short_name(lead.file)}:{lead.line}", "label": span.label + inside}


def can_fix(focus: Focus) -> bool:
    """A repair is proved by launching again, which a saved run cannot be."""
    has_faults = any(finding.severity != "note" for finding in focus.findings)
    return focus.offers_fix and focus.files_read is not None and has_faults


def listed(focus: Focus) -> Data:
    return {
        "open": focus.finding,
        "offers_fix": can_fix(focus),
        "tally": ", ".join(tally(focus)) or "No findings",
        "findings": [
            {
                "title": f"{finding.severity}[{finding.kind}]",
                "severity": finding.severity,
                "message": finding.message,
                "help": finding.help if focus.offers_fix or not finding.edits else "",  # it spells out the fix
                "cores": cores_text(finding.cores) if finding.cores else "",
                "spans": [
                    {
                        **_where(finding, span),
                        "step": span.step,
                    }
                    for span in finding.evidence.spans
                    if span.stack
                ],
            }
            for finding in focus.findings[:_MAX_LISTED]
        ],
    }

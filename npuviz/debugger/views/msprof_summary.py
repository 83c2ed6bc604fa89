"""What a profile from msprof holds beyond its pipes' times: its costliest instructions and lines, and its notes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from npuviz.debugger.views import report
from npuviz.debugger.views.still import prose
from npuviz.formats.msprof.capture import Capture
from npuviz.record.launch import Launch
from npuviz.util.paths import short_name

_MAX_ROWS, _MAX_NOTES = 8, 5


class Summary(NamedTuple):
    launch: Launch
    capture: Capture
    held: Mapping[str, int]  # rows, by the name of the Dataset
    notes: Sequence[str]
    has_profile: bool


def _sentences(summary: Summary) -> list[str]:
    held = ", ".join(f"`{name}` ({count:,})" for name, count in summary.held.items() if count) or "only `info`"
    more = len(summary.notes) - _MAX_NOTES
    notes = [*summary.notes[:_MAX_NOTES], *[f"There are {more} more in `notes`."] * (more > 0)]
    return [f"{'The profile' if summary.has_profile else summary.launch.name} holds {held}.", *notes]


def _tables(summary: Summary) -> Iterator[list[tuple[str, ...]]]:
    """Give tables with two columns of words and then numbers, where there is no timeline to say more."""
    capture, unit = summary.capture, summary.launch.target.costs.unit
    if summary.has_profile:
        return
    groups = {
        ("instruction", "pipe"): [((row.op, row.pipe), row) for row in capture.instructions],
        ("line, with all it calls", ""): [((f"{short_name(row.file)}:{row.line}", ""), row) for row in capture.lines],
    }
    for heading, rows in groups.items():
        calls, cycles = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for name, row in rows:  # type: ignore[attr-defined]
            calls[name] += row.calls
            cycles[name] += row.cycles
        if cycles:
            top = [(*name, f"{calls[name]:,}", f"{total:,}") for name, total in cycles.most_common(_MAX_ROWS)]
            yield [(*heading, "runs", f"{unit}, summed"), *top]
    if capture.info:
        yield [(name, str(value)) for name, value in capture.info.items()]


def text(summary: Summary) -> str:
    return "\n\n".join(
        "\n".join(lines) for lines in (_sentences(summary), *(report.aligned(t, 2) for t in _tables(summary)))
    )


def html(summary: Summary) -> str:
    sentences = "".join(f"<div>{prose(sentence)}</div>" for sentence in _sentences(summary))
    tables = "".join(f"<pre>{escape(chr(10).join(report.aligned(table, 2)))}</pre><br>" for table in _tables(summary))
    return f'<div class="npuviz-msprof" style="font-size:12px">{sentences}{tables}</div>'

"""What a run would gain without its chief costs, as text and as HTML."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from npuviz.debugger.views.still import prose
from npuviz.query.gains import Gain
from npuviz.record.finding import source_line
from npuviz.record.steps import Record
from npuviz.util.paths import is_cell, printable, short_name

_WORTH_SAYING = 0.01
_HEADING = "Estimated gains, each by itself, from scheduling the run again:"
_HINTS = {
    "wait": "Deleting it may leave a race, so check the findings afterwards.",
    "buffers": "Use two of each by turns, which is ping-pong.",
    "bank conflicts": "Start two sources an odd multiple of 256 bytes apart, and give blocks an odd stride.",
    "blocks": "Launch no more blocks than the chip has room for, and loop inside the kernel.",
}


def _condition(record: Record, gain: Gain) -> str:
    job = record.launch.target.words.jobs.get(gain.name, "")
    pipe = f"{gain.name} ({job})" if job and job not in gain.name else gain.name
    return {
        "pipe": f"if {pipe} took no time",
        "wait": f"without the wait for {gain.name}",
        "buffers": "if no pipe waited for buffers to come free",
        "bank conflicts": "without bank conflicts in UB",
        "blocks": "if blocks started at once",
    }[gain.obstacle]


def _sentence(record: Record, gain: Gain) -> str:
    hint = _HINTS.get(gain.obstacle, "")
    return f"{gain.share:.0%} ({gain.cycles:,} cycles) {_condition(record, gain)}. {hint}".strip()


def _shown(gains: Sequence[Gain]) -> list[Gain]:
    """Leave out a wait where ping-pong, which is the way to be rid of it, has the same line and gain."""
    buffers = [gain for gain in gains if gain.obstacle == "buffers"]

    def is_repeated(gain: Gain) -> bool:
        alike = (other for other in buffers if (other.file, other.line) == (gain.file, gain.line))
        return gain.obstacle == "wait" and any(abs(other.share - gain.share) < _WORTH_SAYING for other in alike)

    return [gain for gain in gains if gain.share >= _WORTH_SAYING and not is_repeated(gain)]


def _code(record: Record, gain: Gain) -> str:
    return source_line(record.launch.sources, gain.file, gain.line).strip()


def text(record: Record, gains: Sequence[Gain]) -> list[str]:
    lines = []
    for gain in _shown(gains):
        lines.append(f"- {_sentence(record, gain)}")
        if gain.line:
            file = "cell" if is_cell(gain.file) else _nearby(gain.file) or gain.file
            lines.append(f"  --> {printable(file)}:{gain.line}  {_code(record, gain)}")
    return [_HEADING, *lines] if lines else []


def _nearby(file: str) -> str:
    """Give the path from the working folder, which is a notebook's own, to a file below it; else nothing."""
    path, here = Path(file), Path.cwd()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) and not is_cell(file) else ""


def _link(gain: Gain) -> str:
    """JupyterLab opens a relative link in its editor. As in RFC 5147, lines are counted from 0."""
    label = escape(f"{short_name(gain.file)}:{gain.line}")
    path = _nearby(gain.file)
    return f'<a href="./{quote(path, errors="surrogateescape")}#line={gain.line - 1}">{label}</a>' if path else label


def html(record: Record, gains: Sequence[Gain]) -> str:
    items = []
    for gain in _shown(gains):
        place = f"<br>{_link(gain)} <code>{escape(_code(record, gain))}</code>" if gain.line else ""
        items.append(f'<li style="margin:2px 0">{prose(_sentence(record, gain))}{place}</li>')
    return f'{_HEADING}<ul style="margin:0;padding-left:18px">{"".join(items)}</ul>' if items else ""

"""A list of launches: as data for a screen, and as text. Its words may be a stranger's, so each is cut to fit."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from html import escape

from npuviz.debugger.listing import Cause, Listing
from npuviz.debugger.views.pipes import Data
from npuviz.formats.summaries import FindingSummary, LaunchSummary
from npuviz.isa.base import SEVERITIES
from npuviz.util import phrases
from npuviz.util.paths import short_name

_MAX_CAUSES = 200
_MAX_KINDS = 4  # of findings, in a launch's row
# In the text:
_MAX_ROWS = 30
_MAX_IN_FULL = 5
_MAX_FULL_CHARACTERS = 8000
_COLUMNS = ("launch", "kernel", "blocks", "steps", "estimated µs", "findings")
_NUMERIC_COLUMNS = ("steps", "estimated µs")


def _line(text: str, characters: int) -> str:
    line = " ".join(text[: characters + 1].splitlines())
    return line if len(text) <= characters else line[: characters - 1] + "…"


def _title(finding: FindingSummary) -> str:
    return f"{finding.severity}[{_line(finding.kind, 30)}]"


def _place(finding: FindingSummary) -> str:
    if not finding.sites:
        return ""
    file, line = finding.sites[0]
    return f"{_line(short_name(file), 60)}:{line}"


def _shown_by(cause: Cause) -> str:
    if not cause.launches:
        return "the host"
    more = len(cause.launches) - 1
    return f"launch {cause.launches[0]}" + f" and {more:,} more" * bool(more)


def _blocks(launch: LaunchSummary) -> str:
    return f"{launch.block_dim:,} {_line(launch.core_type, 10)}"


def _findings(launch: LaunchSummary) -> str:
    """Name the errors and warnings, and count the notes."""
    titles = list(dict.fromkeys(_title(finding) for finding in launch.findings if finding.severity != "note"))
    notes = sum(finding.severity == "note" for finding in launch.findings)
    more = ["…"] * (len(titles) > _MAX_KINDS)
    silenced = [f"{launch.silenced} silenced"] * bool(launch.silenced)
    return ", ".join([*titles[:_MAX_KINDS], *more, *[phrases.counted(notes, "note")] * bool(notes), *silenced])


def _is_fault(launch: LaunchSummary) -> bool:
    return any(finding.severity == "error" for finding in launch.findings)


def heading(listing: Listing) -> str:
    count = len(listing.launches)
    causes = Counter(cause.finding.severity for cause in listing.causes)
    tally = [phrases.counted(causes[severity], severity) for severity in SEVERITIES if causes[severity]]
    time = f", an estimated {listing.estimated_us:,.1f} µs in all" * bool(count)
    return f"{count:,} launch{'es' * (count != 1)}{time}: {phrases.listed(tally or ['no findings'])}"


def listed(listing: Listing, numbers: Iterable[int]) -> Data:
    """Give the causes, and the rows of these launches."""
    page = [(number, listing.launches[number]) for number in numbers]
    longest_us = max((launch.estimated_us for _, launch in page), default=0)
    return {
        "title": listing.title,
        "heading": heading(listing),
        "notice": listing.notice,
        "causes": [
            {
                "title": _title(cause.finding),
                "severity": cause.finding.severity,
                "message": _line(cause.finding.message, 400),
                "help": _line(cause.finding.help, 400),
                "place": _place(cause.finding),
                "shown_by": _shown_by(cause),
                "is_hosts": not cause.launches,
            }
            for cause in listing.causes[:_MAX_CAUSES]
        ],
        "more_causes": max(0, len(listing.causes) - _MAX_CAUSES),
        "launches": [
            {
                "number": number,
                "kernel": _line(launch.kernel, 200),
                "blocks": _blocks(launch),
                "steps": f"{launch.steps:,}",
                "time": f"{launch.estimated_us:,.2f}",
                "share": launch.estimated_us / longest_us if longest_us > 0 else 0,
                "findings": _findings(launch),
                "is_fault": _is_fault(launch),
            }
            for number, launch in page
        ],
    }


def _groups(listing: Listing) -> list[list[int]]:
    """Give a row to each launch; or in a long list, to the launches of one kernel that have the same findings."""
    if len(listing.launches) <= _MAX_ROWS:
        return [[number] for number in range(len(listing.launches))]
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for number, launch in enumerate(listing.launches):
        groups[launch.kernel, _blocks(launch), _findings(launch)].append(number)
    return list(groups.values())


def _numbers(group: Sequence[int]) -> str:
    if len(group) > 2 and group[-1] - group[0] == len(group) - 1:
        return f"{group[0]} to {group[-1]}"
    return ", ".join(map(str, group[:3])) + f" and {len(group) - 3:,} more" * (len(group) > 3)


def _span(values: Sequence[float], form: str) -> str:
    return " to ".join(dict.fromkeys(format(value, form) for value in (min(values), max(values))))


def _row(listing: Listing, group: Sequence[int]) -> tuple[str, ...]:
    launches = [listing.launches[number] for number in group]
    steps = _span([launch.steps for launch in launches], ",")
    time = _span([launch.estimated_us for launch in launches], ",.2f")
    first = launches[0]
    return _numbers(group), _line(first.kernel, 48), _blocks(first), steps, time, _findings(first)


def _table(listing: Listing) -> Iterator[str]:
    def worst(group: Sequence[int]) -> int:
        ranks = (SEVERITIES.index(finding.severity) for finding in listing.launches[group[0]].findings)
        return min(ranks, default=len(SEVERITIES))

    groups = sorted(_groups(listing), key=worst)
    rows = [_COLUMNS, *(_row(listing, group) for group in sorted(groups[:_MAX_ROWS]))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(_COLUMNS, row, widths, strict=True)
        padded = (cell.rjust(width) if name in _NUMERIC_COLUMNS else cell.ljust(width) for name, cell, width in cells)
        yield "  ".join(padded).rstrip()
    if left_out := sum(map(len, groups[_MAX_ROWS:])):
        yield f"... and {left_out:,} more"


def _causes(listing: Listing) -> Iterator[str]:
    """Give the first errors and warnings in full, and then a line for each other cause."""
    in_full = [cause for cause in listing.causes[:_MAX_IN_FULL] if cause.finding.severity != "note"]
    for cause in in_full:
        yield f"In {_shown_by(cause)}:\n{cause.finding.text[:_MAX_FULL_CHARACTERS]}\n"
    for cause in listing.causes[len(in_full) : _MAX_ROWS]:
        at = f", at {_place(cause.finding)}" * bool(cause.finding.sites)
        yield f"{_title(cause.finding)} in {_shown_by(cause)}{at}: {_line(cause.finding.message, 400)}"
    if len(listing.causes) > _MAX_ROWS:
        yield f"... and {len(listing.causes) - _MAX_ROWS:,} more"


def text(listing: Listing) -> str:
    parts = [
        f"{listing.title}: {heading(listing)}",
        listing.notice,
        "\n".join(_table(listing)) if listing.launches else "",
        "\n".join(_causes(listing)).rstrip(),
    ]
    return "\n\n".join(filter(None, parts))


def bundle(listing: Listing) -> Data:
    """Give the text as a MIME bundle, for wherever no kernel is running."""
    words = text(listing)
    return {"text/plain": words, "text/html": f'<pre class="npuviz-still">{escape(words)}</pre>'}

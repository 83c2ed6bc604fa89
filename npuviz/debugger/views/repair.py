"""A repair: its diff, and the run that proves it."""

import difflib
from collections.abc import Iterator
from itertools import islice

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import findings, timeline
from npuviz.debugger.views.pipes import Data
from npuviz.util.paths import short_name

_MAX_DIFF_LINES, _LINES_AROUND = 2000, 2
_MAX_LEFT = 5


def _diff(file: str, old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Give each line with its sort."""
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_LINES_AROUND):
        yield "place", f"{short_name(file)}:{group[0][1] + 1}"
        for change, old_start, old_end, start, end in group:
            if change == "equal":
                yield from (("kept", f" {line}") for line in old[old_start:old_end])
            else:
                yield from (("removed", f"-{line}") for line in old[old_start:old_end])
                yield from (("added", f"+{line}") for line in new[start:end])


def proof(focus: Focus) -> Data:
    if (repair := focus.repair) is None:
        return {}
    if repair.run is None:
        return {"sentence": repair.verdict}
    lines = (
        line for file, (old, new) in repair.texts.items() for line in _diff(file, old.split("\n"), new.split("\n"))
    )
    diff = list(islice(lines, _MAX_DIFF_LINES))
    if next(lines, None):
        diff.append(("place", "... and more, which `run.repair().diff` has"))
    record = repair.run.record
    ended = Focus(repair.run).at(record.steps, min(focus.core, len(record.launch.cores) - 1))
    first, last, _ = ended.derived(timeline.extent, ended.core)
    time = f"{timeline.now(ended):,} {record.launch.target.costs.unit}"
    left = [f"{item.severity}[{item.kind}]: {item.message}." for item in ended.findings if item.severity != "note"]
    return {
        "sentence": " ".join([repair.verdict, *left[:_MAX_LEFT]]),
        "diff": diff,
        "verdict": f"The repaired run: {', '.join(findings.tally(ended)) or 'no findings'}, {time}",
        "bars": timeline.bars(ended, (first, max(last, first + 1))),
        "cursor": timeline.cursor(ended),
    }

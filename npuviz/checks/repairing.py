"""Makes the findings' edits, launches the result, and keeps it only if the faults that they were for are gone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from npuviz.checks import check
from npuviz.record.edits import Edit, apply_edits
from npuviz.record.finding import Finding, Findings
from npuviz.record.steps import Record
from npuviz.util.errors import Error, UnsupportedError
from npuviz.util.phrases import counted

_MAX_ROUNDS = 4  # a deadlock or a race can hide other faults, which the next launch shows
_OF_ORDER = ("race", "deadlock", "flag-overflow", "flag-leak", "data-cache", "queue")


class Repaired(NamedTuple):
    """With no repair, `record` is the original's."""

    original: Record
    record: Record
    findings: Findings
    verdict: str

    @property
    def texts(self) -> dict[str, tuple[str, str]]:
        """Each changed file's text, before and after."""
        old, new = self.original.launch.sources, self.record.launch.sources
        return {file: (text, new[file]) for file, text in old.items() if new.get(file, text) != text}

    @property
    def remaining(self) -> Findings:
        return _faults(self.findings)


def repaired(record: Record, findings: Findings, *, tidy: bool = False) -> Repaired:
    if record.relaunch is None:
        raise UnsupportedError(
            "a repair is proved by launching the kernel again, and this run cannot be: it was opened from a file, or "
            "interrupted. Its findings' `edits` say what to change"
        )
    best = state = record, findings
    trouble = "no mechanical fix is known for these findings" if _faults(findings) else ""
    for _ in range(_MAX_ROUNDS):
        if not (edits := _compatible(_faults(state[1]))):
            break
        try:
            state = _with_edits(state[0], edits)
        except Error as error:
            trouble = f"the edits that were planned do not run ({str(error).splitlines()[0]})"
            break
        trouble = "the edits that were planned did not remove the fault"
        if _is_better(state[1], best[1], findings):
            best = state
    if tidy and not _faults(best[1]):
        best = _tidied(*best)
    return Repaired(record, *best, _verdict(best[0] is not record, best[1], trouble))


def _faults(findings: Findings) -> Findings:
    return Findings(finding for finding in findings if finding.severity != "note")


def _with_edits(record: Record, edits: Sequence[Edit]) -> tuple[Record, Findings]:
    assert record.relaunch
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.file].append(edit)
    sources = record.launch.sources
    again = record.relaunch.edited({file: apply_edits(sources[file], own) for file, own in by_file.items()})
    return again, check(again)


def _compatible(findings: Sequence[Finding]) -> list[Edit]:
    """Give their edits. A finding that rewrites a line which an earlier one does must wait for the next round."""
    edits: list[Edit] = []
    rewritten: set[tuple[str, int]] = set()
    imports: set[Edit] = set()
    for finding in findings:
        lines = {(edit.file, edit.line) for edit in finding.edits if edit.action in ("replace", "delete")}
        if rewritten.isdisjoint(lines):
            rewritten |= lines
            edits += (edit for edit in finding.edits if edit not in imports)
            imports.update(edit for edit in finding.edits if edit.text.startswith("from "))
    return edits


def _of_order(findings: Findings) -> Counter[tuple[str, str]]:
    return Counter((item.kind, item.severity) for item in _faults(findings) if item.kind in _OF_ORDER or item.edits)


def _is_better(new: Findings, best: Findings, original: Findings) -> bool:
    """What had no edits may remain, and so may what a hang had hidden. Nothing else may be left or new."""
    unmendable = _of_order(Findings(finding for finding in original if not finding.edits))
    had_hung = any(finding.kind in ("deadlock", "queue") for finding in original)
    errors = [{item.kind for item in own if item.severity == "error"} for own in (new, original)]
    left = _of_order(new) - unmendable
    if any(severity == "error" for _, severity in left) or not (had_hung or errors[0] <= errors[1]):
        return False

    def weight(findings: Findings) -> tuple[int, int]:
        counts = _of_order(findings)
        return sum(count for (_, severity), count in counts.items() if severity == "error"), counts.total()

    return weight(new) < weight(best)


def _tidied(record: Record, findings: Findings) -> tuple[Record, Findings]:
    for _ in range(_MAX_ROUNDS):
        if not (edits := _compatible([finding for finding in findings if finding.kind == "unneeded-sync"])):
            break
        try:
            again = _with_edits(record, edits)
        except Error:
            break
        if _faults(again[1]):
            break
        record, findings = again
    return record, findings


def _verdict(is_changed: bool, findings: Findings, trouble: str) -> str:
    counts = Counter(finding.severity for finding in _faults(findings))
    left = " and ".join(counted(count, severity) for severity, count in counts.items())
    if not is_changed:
        return f"No repair was found for {left}: {trouble}." if left else "There is nothing to repair."
    result = f"has {left} left, for which no repair was found" if left else "has no error or warning"
    return (
        f"The edited kernel was built and launched, and {result}. "
        "That holds for these arguments; check it with others too."
    )

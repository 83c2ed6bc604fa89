"""A comment such as `// npuviz: ignore[race]` silences the findings of that kind which involve its line."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from npuviz.isa.base import SEVERITIES, Frame
from npuviz.record.finding import Finding, Findings, Span, make
from npuviz.record.kinds import KINDS
from npuviz.record.outline import Lines
from npuviz.record.steps import Record

_IGNORE = re.compile(r"\bnpuviz:[ \t]*ignore\b(?:[ \t]*\[([^\]\n]*)\])?")


class _Comment(NamedTuple):
    kind: str  # as written; empty if it names none
    file: str
    line: int
    statement: Lines  # which it applies to


def with_comments_applied(record: Record, findings: Findings) -> Findings:
    comments = list(_comments(record))
    if not comments:
        return findings
    known = {*KINDS, *(finding.kind for finding in findings)}
    ignored = {
        (comment.kind, comment.file, line)
        for comment in comments
        for line in range(comment.statement.first, comment.statement.last + 1)
    }
    kept = [_unknown(record, comment) for comment in comments if comment.kind not in known]
    silenced: list[Finding] = []
    for finding in findings:
        places = {
            (finding.kind, frame.file, frame.line)
            for span in finding.evidence.spans
            if not span.effect
            for frame in span.stack
        }
        (silenced if places & ignored else kept).append(finding)
    return Findings(sorted(kept, key=lambda finding: SEVERITIES.index(finding.severity)), silenced)


def _comments(record: Record) -> Iterator[_Comment]:
    language = record.launch.language
    for file, source in record.launch.sources.items():
        if not _IGNORE.search(source):
            continue
        outline = language.outline(file, source)
        for line, text in language.comments(source):
            for kinds in _IGNORE.findall(text):
                simple = [outline.lines(node) for node in outline.on_line(line) if not node.blocks]
                for kind in kinds.split(","):
                    yield _Comment(kind.strip(), file, line, simple[-1] if simple else Lines(line, line))


def _unknown(record: Record, comment: _Comment) -> Finding:
    trouble = f"no finding has the kind `{comment.kind}`" if comment.kind else "it names no kind in brackets"
    if close := get_close_matches(comment.kind.lower(), KINDS, n=1):
        help = f"write `npuviz: ignore[{close[0]}]`"
    else:
        help = "name the kind that a finding shows in its brackets, as in `npuviz: ignore[race]`"
    span = Span((Frame(comment.file, comment.line, ""),), core=0, step=None)
    return make(record, "ignore-comment", "warning", f"this comment silences nothing: {trouble}", help, [span], ())

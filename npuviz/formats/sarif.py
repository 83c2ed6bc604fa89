"""Findings as a SARIF 2.1.0 log. The section numbers here are those of the OASIS standard."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from npuviz.formats.summaries import FindingSummary
from npuviz.record.edits import Edit, apply_edits
from npuviz.record.finding import Finding
from npuviz.record.kinds import KINDS
from npuviz.util import files
from npuviz.util.line_changes import stretches
from npuviz.util.paths import short_name
from npuviz.util.source_files import as_saved

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT_NAME = "%SRCROOT%"
_PACKAGE = Path(__file__).parents[1]
# A wheel has the manual's pages inside the package, and a checkout has them beside it.
_PAGES = _PACKAGE / "findings" if (_PACKAGE / "findings").is_dir() else _PACKAGE.parent / "docs/findings"


class SarifLog:
    """Paths are relative to the top of the git repository that holds the present folder, or else to that folder."""

    def __init__(self) -> None:
        here = Path.cwd()
        self._root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
        self._rules: dict[str, int] = {}  # the index of each kind
        self._results: list[Json] = []

    def add(self, finding: Finding, is_silenced: bool = False) -> None:
        evidence = finding.evidence
        labels: dict[tuple[str, int], str] = {}
        shown = [(evidence.frames(span), span) for span in evidence.spans if span.stack]
        for frames, span in shown:
            labels.setdefault(frames[0][:2], span.label or span.op)
        for frames, _ in shown:
            for frame in frames[1:]:
                labels.setdefault(frame[:2], f"in {frame.function}")
        # GitHub shows no result that lacks a location, so one about the whole kernel goes at the top of its file.
        result = self._result(finding, labels or {(file, 1): "" for file in list(evidence.sources)[:1]})
        if changes := self._changes(finding):
            result["fixes"] = [{"description": _message(finding.help), "artifactChanges": changes}]
        if is_silenced:
            result["suppressions"] = [{"kind": "inSource"}]
        self._results.append(result)

    def add_of_host(self, finding: FindingSummary, program: str) -> None:
        """A fault of the host's has no line, so it goes at the top of the program's file."""
        self._results.append(self._result(finding, {(program, 1): ""}))

    def write(self, path: Path, refusals: Sequence[str] = ()) -> None:
        """`refusals` say what could not be checked."""
        driver = {"name": "npuviz", "version": version("npuviz"), "rules": [_rule(kind) for kind in self._rules]}
        notifications = [{"level": "error", "message": _message(text)} for text in refusals]
        run = {
            "tool": {"driver": driver},
            "invocations": [{"executionSuccessful": not refusals, "toolExecutionNotifications": notifications}],
            "originalUriBaseIds": {_ROOT_NAME: {"uri": self._root.as_uri().removesuffix("/") + "/"}},
            "columnKind": "utf16CodeUnits",
            "results": self._results,
        }
        with files.writing(path) as file:
            file.write(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2).encode())

    def _result(self, finding: Finding | FindingSummary, labels: dict[tuple[str, int], str]) -> Json:
        locations = [self._location(file, line, label) for (file, line), label in labels.items()]
        text = finding.message + (finding.help and f"\nHelp: {finding.help}")
        # GitHub shows a related location only where the message links to it (3.11.6).
        names = (re.sub(r"[\\\[\]]", r"\\\g<0>", f"{short_name(file)}:{line}") for file, line in list(labels)[1:])
        if links := [f"[{name}]({number})" for number, name in enumerate(names, 1)]:
            text += f"\nSee also {', '.join(links)}."
        return {
            "ruleId": finding.kind,
            "ruleIndex": self._rules.setdefault(finding.kind, len(self._rules)),
            "level": finding.severity,
            "message": _message(text),
            "locations": locations[:1],
            "relatedLocations": [{"id": number} | other for number, other in enumerate(locations[1:], 1)],
        }

    def _location(self, file: str, line: int, label: str) -> Json:
        physical = {"artifactLocation": self._artifact(file), "region": {"startLine": max(line, 1)}}
        return {"physicalLocation": physical} | ({"message": _message(label)} if label else {})

    def _artifact(self, file: str) -> Json:
        path = Path(file).resolve()
        if not path.is_relative_to(self._root):
            return {"uri": path.as_uri()}
        return {"uri": quote(os.fsencode(path.relative_to(self._root).as_posix())), "uriBaseId": _ROOT_NAME}

    def _changes(self, finding: Finding) -> list[Json]:
        """Give a finding's edits, or none if a file is no longer as it was launched."""
        changes = []
        for file in dict.fromkeys(edit.file for edit in finding.edits):
            text = as_saved(file, finding.evidence.sources[file])  # with no BOM, which takes no column (3.30.2)
            if text is None or re.search(r"\r(?!\n)", text):  # edits know no other line endings than LF and CRLF
                return []
            if replacements := list(_replacements(text, [edit for edit in finding.edits if edit.file == file])):
                changes.append({"artifactLocation": self._artifact(file), "replacements": replacements})
        return changes


def _message(text: str) -> Json:
    return {"text": text.replace("{", "{{").replace("}", "}}")}  # single braces mark placeholders (3.11.5)


def _rule(kind: str) -> Json:
    """The manual has no address on the web, so a rule carries its page, and links to the installed copy."""
    words, page = KINDS.get(kind, kind), _PAGES / f"{kind}.md"
    help = {"text": words}
    if page.is_file():
        help["markdown"] = re.sub(r"\[([^\[\]]+)\]\([\w./-]*(?:\.md|#)[^)\s]*\)", r"\1", page.read_text("utf-8"))
    return {
        "id": kind,
        "shortDescription": {"text": words},
        "fullDescription": {"text": f"{words}."},
        "help": help,
        "helpUri": (page if page.is_file() else _PAGES / "README.md").as_uri(),
    }


def _replacements(text: str, edits: Sequence[Edit]) -> Iterator[Json]:
    """Each replaces whole lines, at their place in the unchanged file (3.57.1)."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", side) for side in (text, apply_edits(text, edits)))
    for deleted, inserted, is_same in stretches(old, new):
        if not is_same:
            (start_line, start_column), (end_line, end_column) = _after(old, deleted.start), _after(old, deleted.stop)
            region = {
                "startLine": start_line,
                "startColumn": start_column,
                "endLine": end_line,
                "endColumn": end_column,
            }
            yield {"deletedRegion": region, "insertedContent": {"text": "".join(new[inserted.start : inserted.stop])}}


def _after(lines: Sequence[str], count: int) -> tuple[int, int]:
    """Give the line and the column that come after so many lines."""
    if count and not lines[count - 1].endswith("\n"):
        return count, len(lines[count - 1].encode("utf-16-le")) // 2 + 1
    return count + 1, 1

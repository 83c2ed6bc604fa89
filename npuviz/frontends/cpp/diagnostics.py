"""Turns the compiler's output into an error that starts at the user's own line."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from npuviz.frontends.cpp import toolchain
from npuviz.isa.catalog import is_unmodelled
from npuviz.util.errors import CompileError, Error, SourceError, UnsupportedError

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_UNKNOWN_NAME = re.compile(
    r"(?:undeclared identifier|no (?:member|template|type) named|unknown type name|"
    r"no matching function for call to) '(\w+)'"
)
_MAX_OUTPUT_LINES = 30


class Diagnostic(NamedTuple):
    file: str
    line: int
    column: int
    message: str


def first_error(output: str) -> list[Diagnostic]:
    """Give the first error, followed by its notes."""
    found: list[Diagnostic] = []
    for file, line, column, level, message in _DIAGNOSTIC.findall(output):
        if level == "error" and found:
            break
        found.append(Diagnostic(file, int(line), int(column), message))
    return found


def is_about_entry(output: str) -> bool:
    """Say whether the user's file compiled, and only our use of the entry did not."""
    diagnostics = first_error(output)
    return bool(diagnostics) and diagnostics[0].file == toolchain.ENTRY_FILE


def explain(output: str, texts: Mapping[Path, str], context: str = "") -> Error:
    diagnostics = first_error(output)
    place = next((item for item in diagnostics if not toolchain.is_ours(item.file) and item.file[0] != "<"), None)
    if place is None:
        return CompileError(f"{next(iter(texts))} did not compile{context}:\n{_shortened(output)}")
    message = diagnostics[0].message
    source = _quoted_line(output, place, texts)
    where, quoted = f"{place.file}:{place.line}", f"\n{place.line:5} | {source}" if source else ""
    if missing := re.fullmatch(r"'(.+)' file not found.*", message):
        advice = "npuviz has no such header" if missing[1].startswith("pto/") else "pass its folder in `include_dirs`"
        return SourceError(f"{where}: cannot find the include file {missing[1]!r}; {advice}{quoted}")
    if (name := _UNKNOWN_NAME.search(message)) and is_unmodelled(name[1]):
        return UnsupportedError(f"{where}: npuviz does not model `{name[1]}`{quoted}")
    return CompileError(
        f"{where}:{place.column}: {message}{quoted}\n\nThe compiler said{context}:\n{_shortened(output)}"
    )


def _quoted_line(output: str, place: Diagnostic, texts: Mapping[Path, str]) -> str:
    """Prefer the compiler's own quotation, which follows `#line`, unless it shows our rewriting of `<<<>>>`."""
    quoted = re.search(rf"^{re.escape(place.file)}:{place.line}:.*\n *{place.line} \| (.*)", output, re.MULTILINE)
    if quoted and "npuviz::Launch" not in quoted[1]:
        return quoted[1].strip()
    lines = texts.get(Path(place.file).resolve(), "").split("\n")
    return lines[place.line - 1].strip() if place.line <= len(lines) else ""


def _shortened(output: str) -> str:
    lines = [line[:300] for line in output.splitlines() if not line.startswith("In file included from <built-in>")]
    return "\n".join(lines[:_MAX_OUTPUT_LINES] + (["..."] if len(lines) > _MAX_OUTPUT_LINES else []))

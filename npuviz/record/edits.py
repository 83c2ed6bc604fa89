"""A fix is data: the sync statements to write, and the lines that change."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from npuviz.util.errors import ArgumentError

Event: TypeAlias = int | str  # a number, or the kernel's own expression for one, such as "slot"


@dataclass(frozen=True)
class SetFlag:
    source: str
    target: str
    event: Event


@dataclass(frozen=True)
class WaitFlag:
    source: str
    target: str
    event: Event


@dataclass(frozen=True)
class PipeBarrier:
    pipe: str = "ALL"


@dataclass(frozen=True)
class CrossCoreSet:
    pipe: str  # whose earlier work the signal announces
    route: str  # "peers", "siblings" or "partners", as in a Signal
    event: Event


@dataclass(frozen=True)
class CrossCoreWait:
    event: Event


@dataclass(frozen=True)
class FlushCache:
    """Write the scalar unit's whole data cache back, and drop it. Unlike a flush of one line, it needs no pointer."""


Statement: TypeAlias = SetFlag | WaitFlag | PipeBarrier | CrossCoreSet | CrossCoreWait | FlushCache
Action: TypeAlias = Literal["insert_before", "insert_after", "replace", "delete"]


@dataclass(frozen=True)
class Edit:
    """A change to one whole line. Lines count from 1, in the file as it was launched."""

    file: str
    line: int
    action: Action
    text: str = ""  # the new line, without its indentation
    statements: tuple[Statement, ...] = ()  # the sync that `text` adds
    indent: str = ""


def apply_edits(source: str, edits: Sequence[Edit]) -> str:
    """Give one file's text with these edits made. Insertions at one place keep their order."""
    if len({edit.file for edit in edits}) > 1:
        raise ArgumentError("these edits are for more than one file")
    newline = "\r\n" if "\r\n" in source else "\n"
    # Every line has an ending while lines are added. If the last one had none, it is taken off again.
    missing_ending = "" if source.endswith("\n") else newline
    lines = [line + "\n" for line in (source + missing_ending).split("\n")[:-1]]
    by_line = defaultdict(list)
    for edit in edits:
        if not 1 <= edit.line <= len(lines):
            raise ArgumentError(f"an edit is for line {edit.line}, but {edit.file} ends at line {len(lines)}")
        by_line[edit.line].append(edit)
    for number, own in by_line.items():
        lines[number - 1] = _edited(lines[number - 1], own, newline)
    return "".join(lines).removesuffix(missing_ending)


def _edited(line: str, edits: Sequence[Edit], newline: str) -> str:
    before, after, replacements = "", "", set()
    for edit in edits:
        written = edit.indent + edit.text + newline
        match edit.action:
            case "insert_before":
                before += written
            case "insert_after":
                after += written
            case "replace":
                replacements.add(written)
            case "delete":
                replacements.add("")
    if len(replacements) > 1:
        raise ArgumentError(f"two edits change line {edits[0].line} of {edits[0].file} in different ways")
    return before + (replacements.pop() if replacements else line) + after

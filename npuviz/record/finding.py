"""A finding is data, and reads like a compiler's diagnostic."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from npuviz.isa.base import Frame, Severity, Stack
from npuviz.record.edits import Edit
from npuviz.record.own_code import OwnCode, lead_first
from npuviz.record.steps import Record
from npuviz.util.errors import UnsupportedError
from npuviz.util.paths import short_name


class Site(NamedTuple):
    """A place in the user's source. `step` is None where the instruction never completed."""

    file: str
    line: int
    core: int
    step: int | None


class Span(NamedTuple):
    """What to say at a site."""

    stack: Stack
    core: int
    step: int | None
    label: str = ""
    op: str = ""
    effect: str = ""  # the kind of a fault that is folded under the finding, if the span shows only that


@dataclass(frozen=True)
class Evidence:
    """What a finding's sites, text and witness are made from. It is for npuviz's own use, and may change."""

    spans: tuple[Span, ...]
    sources: Mapping[str, str] = field(compare=False)
    shared_callers: Stack = field(default=(), compare=False)
    make_witness: Callable[[], Any] | None = field(default=None, compare=False)
    own_code: OwnCode | None = field(default=None, compare=False)

    def lead(self, span: Span) -> int:
        """Give the index, in a span's stack, of the user's own line."""
        return self.own_code.lead(span.stack) if self.own_code else 0

    def frames(self, span: Span) -> Stack:
        """Give a span's lines as they are shown: the user's own, those inside its call, and then its callers.

        The calls that lead to the whole kernel are left out, unless they lead there from another file.
        """
        lead, stack = self.lead(span), span.stack
        while len(stack) > lead + 1 and stack[-1] in self.shared_callers and stack[-1].file == stack[0].file:
            stack = stack[:-1]
        return lead_first(stack, lead)


@dataclass(frozen=True, repr=False)
class Finding:
    """One cause of trouble, however many cores and iterations show it."""

    kind: str
    severity: Severity
    message: str
    help: str
    cores: tuple[int, ...]
    step: int  # where to look: the faulty step, or the number of steps done if it never completed
    evidence: Evidence
    edits: tuple[Edit, ...] = ()  # what the help advises; empty where no mechanical fix is known

    @property
    def sites(self) -> tuple[Site, ...]:
        """The user's own line for each instruction involved; then the lines inside helpers, and the calls."""
        shown = [(self.evidence.frames(span), span) for span in self.evidence.spans if span.stack and not span.effect]
        others: dict[Frame, Span] = {}
        for frames, span in shown:
            for frame in frames[1:]:
                others.setdefault(frame, span)
        places = [*((frames[0], span) for frames, span in shown), *others.items()]
        return tuple(Site(frame.file, frame.line, span.core, span.step) for frame, span in places)

    @property
    def lines(self) -> tuple[int, ...]:
        return tuple(site.line for site in self.sites)

    def witness(self) -> Any:
        """For a race, launch again under a legal schedule in which the two accesses swap, and give that `Witness`.

        Raises UnsupportedError, with the reason, where the model has no such schedule.
        """
        if self.evidence.make_witness is None:
            raise UnsupportedError(f"only a race has a witness, and this finding's kind is {self.kind}")
        return self.evidence.make_witness()

    def __repr__(self) -> str:
        where = ", ".join(f"{short_name(site.file)}:{site.line}" for site in self.sites)
        return f"<{self.severity}[{self.kind}]{where and ' '}{where}: {self.message}>"

    def __str__(self) -> str:
        return "\n".join(self._text())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _text(self) -> Iterator[str]:
        yield f"{self.severity}[{self.kind}]: {self.message}"
        file = None
        for span in (span for span in self.evidence.spans if span.stack):
            lead, (frame, *others) = self.evidence.lead(span), self.evidence.frames(span)
            if frame.file != file:
                cores = f" ({cores_text(self.cores)})" if file is None and self.cores else ""
                yield f"    --> {short_name(frame.file)}:{frame.line}{cores}"
            file = frame.file
            code = source_line(self.evidence.sources, file, frame.line).strip()
            yield f"{frame.line:4} | {code}"
            if span.label:
                yield f"     | {_underline(code, span.stack[lead - 1].function if lead else span.op)} {span.label}"
            for at, other in enumerate(others):
                code = source_line(self.evidence.sources, other.file, other.line).strip()
                relation = f"in {other.function}, at" if at < lead else "called from"
                yield f"     |   {relation} {short_name(other.file)}:{other.line}: {code}"
        if self.help:
            yield f"     = help: {self.help}"


class Findings(tuple[Finding, ...]):
    """A run's findings, errors first. Printing it gives their full text.

    Those that a comment in the source silences are not among them, but in `silenced`.
    """

    silenced: tuple[Finding, ...]

    def __new__(cls, findings: Iterable[Finding] = (), silenced: Iterable[Finding] = ()) -> "Findings":
        self = super().__new__(cls, findings)
        self.silenced = tuple(silenced)
        return self

    def __str__(self) -> str:
        text = "\n\n".join(map(str, self)) or "no findings"
        return f"{text}\n\n{len(self.silenced)} silenced" if self.silenced else text

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def make(
    record: Record,
    kind: str,
    severity: Severity,
    message: str,
    help: str,
    spans: Sequence[Span],
    cores: Iterable[int],
    edits: tuple[Edit, ...] = (),
) -> Finding:
    """Make a finding that is to be looked at where the last of its spans completed."""
    steps = [span.step for span in spans]
    step = record.steps if None in steps or not steps else max(step for step in steps if step is not None)
    evidence = Evidence(tuple(spans), record.launch.sources, record.shared_callers, own_code=record.own_code)
    return Finding(kind, severity, message, help, tuple(sorted(set(cores))), step, evidence, edits)


def span_of(record: Record, row: int, label: str = "") -> Span:
    instruction, step = record.instructions[row], int(row) if row < record.steps else None
    return Span(instruction.stack, int(record.core[row]), step, label, instruction.op)


def _underline(code: str, op: str) -> str:
    """Point at the instruction's name, or at the whole line if it is not spelled there."""
    name = re.search(rf"\b{re.escape(op)}\b", code) if op else None
    return " " * name.start() + "^" * len(op) if name else "^" * max(1, len(code.partition("//")[0].rstrip()))


def source_line(sources: Mapping[str, str], file: str, line: int) -> str:
    lines = _lines(sources.get(file, ""))
    return lines[line - 1] if 0 < line <= len(lines) else ""


@lru_cache(maxsize=16)
def _lines(source: str) -> list[str]:
    return source.split("\n")


def cores_text(cores: Sequence[int]) -> str:
    more = len(cores) - 1
    return f"core {cores[0]}" + (f", and {more} more core{'s' if more > 1 else ''}" if more else "")

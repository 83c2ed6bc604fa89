"""Turns changes to statements into edits of whole lines, and those into words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from npuviz.checks.placement import Piece
from npuviz.record.edits import Edit, Statement
from npuviz.record.language import Language
from npuviz.record.launch import Launch
from npuviz.record.outline import Node
from npuviz.util.paths import short_name
from npuviz.util.phrases import listed

Side: TypeAlias = Literal["before", "after"]
SIDES: tuple[Side, ...] = ("before", "after")
_MAX_CLAUSES = 12  # of one help; its edits are all there


class Insertion(NamedTuple):
    piece: Piece
    side: Side
    text: str
    statement: Statement | None = None  # if the text is not copied from the kernel


@dataclass
class _Work:
    """All that is to be done to one piece."""

    before: list[Insertion] = field(default_factory=list)
    after: list[Insertion] = field(default_factory=list)
    is_deleted: bool = False


def edits_for(language: Language, insertions: Sequence[Insertion], deleted: Iterable[Piece] = ()) -> tuple[Edit, ...]:
    """Insertions at one place keep their order. A piece that is both deleted and added to is replaced."""
    work: dict[Piece, _Work] = defaultdict(_Work)
    for insertion in insertions:
        own = work[insertion.piece]
        (own.before if insertion.side == "before" else own.after).append(insertion)
    for piece in deleted:
        work[piece if piece in work else _with_its_condition(piece)].is_deleted = True
    edits: list[Edit] = []
    for outline in dict.fromkeys(piece.outline for piece in work):
        own_work = {piece: item for piece, item in work.items() if piece.outline is outline}
        texts = [item.text for item in insertions if item.piece.outline is outline and item.statement]
        edits += language.imports_for(texts, outline)
        edits += sorted(_File(language, own_work).edits(), key=lambda edit: edit.line)
    return tuple(edits)


def _with_its_condition(piece: Piece) -> Piece:
    """Give the `if` in place of its only statement, unless the condition may do something."""
    block = piece.first.block
    owner = block.owner
    if not (block.is_bare and owner and owner.sort == "branch" and len(owner.blocks) == 1) or owner.block.is_closed:
        return piece
    condition = piece.outline.own_code(owner)
    is_plain = len(block.nodes) == 1 and not any(sign in condition for sign in ("++", "--", " = ", ":="))
    return _with_its_condition(Piece(piece.outline, owner, owner)) if is_plain else piece


class _File:
    def __init__(self, language: Language, work: dict[Piece, _Work]) -> None:
        self._language, self._work = language, work
        self._outline = next(iter(work)).outline
        self._splices: dict[tuple[int, int], str] = defaultdict(str)  # new text, by the characters that it replaces
        self._spliced: dict[int, tuple[Statement, ...]] = defaultdict(tuple)  # by line
        self._gone = {
            node
            for piece, item in work.items()
            if item.is_deleted and not item.before + item.after
            for node in piece.first.block.nodes[piece.first.index : piece.last.index + 1]
        }

    def edits(self) -> Iterator[Edit]:
        for piece, work in self._work.items():
            if work.is_deleted:
                yield from self._replace(piece, work.before + work.after)
            else:
                yield from self._insert(piece, work)
        yield from self._spliced_lines()

    def _starts_line(self, node: Node) -> bool:
        start, _ = self._outline.line_span(self._outline.line_at(node.start))
        return not self._outline.text[start : node.start].strip() and not self._follows_comma(node)

    def _ends_line(self, node: Node) -> bool:
        _, end = self._outline.line_span(self._outline.line_at(node.end - 1))
        rest = self._outline.text[node.end : end]
        is_in_comment = rest.count("/*") > rest.count("*/")
        return not self._outline.code[node.end : end].strip("; \t") and not node.ends_in_comma and not is_in_comment

    def _follows_comma(self, node: Node) -> bool:
        return node.index > 0 and node.block.nodes[node.index - 1].ends_in_comma

    def _indent(self, node: Node) -> str:
        # A directive is often at the margin, wherever the code around it is.
        while self._outline.text[node.start] == "#" and (inner := [b.nodes[0] for b in node.blocks if b.nodes]):
            node = inner[0]
        line = self._outline.text[slice(*self._outline.line_span(self._outline.line_at(node.start)))]
        return line.removesuffix(line.lstrip())

    def _lines(self, insertions: Sequence[Insertion], line: int, side: Side, indent: str) -> Iterator[Edit]:
        for item in insertions:
            added = (item.statement,) if item.statement else ()
            yield Edit(self._outline.file, line, f"insert_{side}", item.text, added, indent)  # type: ignore[arg-type]

    def _splice(self, start: int, end: int, text: str, insertions: Sequence[Insertion] = ()) -> None:
        self._splices[start, end] += text
        self._spliced[self._outline.line_at(start)] += tuple(item.statement for item in insertions if item.statement)

    def _end_comma_before(self, node: Node) -> None:
        if self._follows_comma(node) and (earlier := node.block.nodes[node.index - 1]) not in self._gone:
            self._splices[earlier.end - 1, earlier.end] = ";"

    def _joined(self, insertions: Sequence[Insertion]) -> str:
        return self._language.separator.join(item.text for item in insertions)

    def _insert(self, piece: Piece, work: _Work) -> Iterator[Edit]:
        _, first, last = piece
        is_bare, separator, (opening, closing) = first.block.is_bare, self._language.separator, self._language.braces
        if is_bare:
            self._splice(first.start, first.start, opening)
        if work.before and not is_bare and self._starts_line(first):
            yield from self._lines(work.before, piece.line, "before", self._indent(first))
        elif work.before:
            self._end_comma_before(first)
            self._splice(first.start, first.start, self._joined(work.before) + separator, work.before)
        if work.after and not is_bare and self._ends_line(last):
            yield from self._lines(work.after, self._outline.lines(last).last, "after", self._indent(first))
        elif work.after:
            if last.ends_in_comma:
                self._splices[last.end - 1, last.end] = ";"
            self._splice(last.end, last.end, separator + self._joined(work.after), work.after)
        if is_bare:
            self._splice(last.end, last.end, closing)

    def _replace(self, piece: Piece, insertions: Sequence[Insertion]) -> Iterator[Edit]:
        outline, first, last = piece
        block, text = first.block, self._joined(insertions)
        if block.is_bare and len(insertions) > 1:
            text = text.join(self._language.braces)
        is_emptied = last is block.nodes[-1] and self._gone.issuperset(block.nodes)
        if is_emptied and (block.is_bare or not self._language.braces[0]):
            text = self._language.empty_block
        lines = range(piece.line, outline.lines(last).last + 1)
        if not text and self._starts_line(first) and self._ends_line(last):
            yield from (Edit(outline.file, line, "delete") for line in lines)
            return
        self._end_comma_before(first)
        end = last.end
        if not text:  # with what parts it from the next statement
            rest = outline.code[end : outline.line_span(lines[-1])[1]]
            end += len(rest) - len(rest.lstrip("; ")) if rest.strip("; ") else 0
        for line in lines:
            low, high = outline.line_span(line)
            is_first = line == lines[0]
            self._splice(max(low, first.start), min(high, end), text * is_first, insertions if is_first else ())

    def _spliced_lines(self) -> Iterator[Edit]:
        outline = self._outline
        spans = sorted(span for span, text in self._splices.items() if text or span[0] < span[1])
        for line, own in groupby(spans, key=lambda span: outline.line_at(span[0])):
            at, stop = outline.line_span(line)
            text = ""
            for start, end in own:
                text += outline.text[at:start] + self._splices[start, end]
                at = max(at, end)
            text = (text + outline.text[at:stop]).rstrip()
            indent = text.removesuffix(text.lstrip())
            if text:
                yield Edit(outline.file, line, "replace", text.lstrip(), self._spliced[line], indent)
            else:
                yield Edit(outline.file, line, "delete")


def line_name(launch: Launch, file: str, line: int) -> str:
    return f"line {line}" + ("" if file == next(iter(launch.sources), "") else f" of {short_name(file)}")


def in_words(launch: Launch, edits: Sequence[Edit]) -> str:
    """Say what the edits do. One text that is added in several places is given once."""
    texts: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for edit in edits:
        texts[edit.file, edit.line, edit.action].append(edit.text)
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (file, line, action), own in texts.items():
        places[action, launch.language.separator.join(own)].append(line_name(launch, file, line))
    clauses = []
    for (action, text), lines in list(places.items())[:_MAX_CLAUSES]:
        shown = listed([*lines[:_MAX_CLAUSES], *[f"{len(lines) - _MAX_CLAUSES:,} more"] * (len(lines) > _MAX_CLAUSES)])
        if action == "delete":
            clauses.append(f"delete {shown}")
        elif action == "replace":
            clauses.append(f"replace {shown} with `{text}`")
        else:
            clauses.append(f"just {action.removeprefix('insert_')} {shown}, add `{text}`")
    if len(places) > _MAX_CLAUSES:
        clauses.append(f"and make {len(places) - _MAX_CLAUSES:,} more changes, which `npuviz fix` shows")
    return "; ".join(clauses)

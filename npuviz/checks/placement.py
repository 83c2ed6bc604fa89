"""Finds the statement that made a call."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from npuviz.isa.base import Frame, Stack
from npuviz.record.language import Language
from npuviz.record.launch import Launch
from npuviz.record.outline import Node, Outline

_CALLEE = re.compile(r"(\w+)\s*(?:<[^()]*>)?\s*\(")
_RENUMBERS = re.compile(r"^[ \t]*#[ \t]*line[ \t]+\d+[ \t]*(?:\"[^\"\n]*\")?[ \t]*$", re.MULTILINE)
_ASSIGNS = re.compile(r"\+\+|--|[^=!<>]=(?!=)")


class Piece(NamedTuple):
    """A statement; or neighbours on one line, where a call's line does not tell them apart."""

    outline: Outline
    first: Node
    last: Node

    @property
    def code(self) -> str:
        return self.outline.code[self.first.start : self.last.end]

    @property
    def line(self) -> int:
        return self.outline.line_at(self.first.start)

    @property
    def is_plain_call(self) -> bool:
        """Whether it does nothing but call, so that it can go once those calls are not wanted."""
        nodes = self.first.block.nodes[self.first.index : self.last.index + 1]
        is_plain = all(node.sort == "simple" and not (node.declares or node.jumps or node.blocks) for node in nodes)
        return is_plain and not _ASSIGNS.search(self.code)


@lru_cache(maxsize=32)  # a kernel is launched again and again
def _outline(language: Language, file: str, source: str) -> Outline:
    """Where a directive renumbers the lines, a call's line does not say which statement made it."""
    return language.outline(file, "" if _RENUMBERS.search(source) else source)


class Placement:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._outlines: dict[str, Outline] = {}
        self._pieces: dict[tuple[Frame, str], Piece | None] = {}

    def outline(self, file: str) -> Outline:
        if file not in self._outlines:
            self._outlines[file] = _outline(self._launch.language, file, self._launch.sources.get(file, ""))
        return self._outlines[file]

    def piece(self, frame: Frame, callee: str = "") -> Piece | None:
        """`callee` is the function or the instruction that was called, to choose among the statements of a line."""
        key = frame, callee
        if key not in self._pieces:
            is_lambda = frame.function == "<lambda>"  # its statement runs when it is made, and not when it is called
            self._pieces[key] = None if is_lambda else _find(self.outline(frame.file), frame.line, callee)
        return self._pieces[key]

    def pieces(self, stack: Stack, op: str) -> list[Piece | None]:
        """Give the statement of each frame."""
        callees = [op, *(frame.function for frame in stack)]
        return [self.piece(frame, callee) for frame, callee in zip(stack, callees, strict=False)]


def _find(outline: Outline, line: int, callee: str) -> Piece | None:
    nodes = outline.on_line(line)
    if len(nodes) < 2:
        return Piece(outline, nodes[0], nodes[0]) if nodes else None
    calls = {node: set(_CALLEE.findall(outline.own_code(node))) for node in nodes}
    name = callee.partition("<")[0].rpartition("::")[2]
    chosen = [node for node in nodes if name in calls[node]] or [node for node in nodes if node.sort == "simple"]
    # Two statements that begin with the same call are one piece, together with all between them.
    heads = {node: head[1] for node in nodes if (head := _CALLEE.search(outline.own_code(node))) and not node.blocks}
    counts = Counter(heads.values())
    twins = [node for node, head in heads.items() if counts[head] > 1]
    if twins and any(twins[0].start <= node.start <= twins[-1].start for node in chosen):
        chosen = sorted({*chosen, *twins}, key=lambda node: node.start)
    return _covering(outline, chosen or nodes)


def _covering(outline: Outline, nodes: list[Node]) -> Piece | None:
    lasts = {node.block: node for node in nodes[-1].around()}
    first = next((node for node in nodes[0].around() if node.block in lasts), None)
    return Piece(outline, first, lasts[first.block]) if first else None

"""The statements of a source file as a tree, which is what an edit needs to know of it. Each front end has a parser."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

# A "group" runs its block once, a "branch" at most one of its blocks, and a "definition" none.
Sort: TypeAlias = Literal["simple", "loop", "branch", "group", "definition"]


class Lines(NamedTuple):
    """From one line of a file to another, both included."""

    first: int
    last: int


@dataclass(eq=False)
class Block:
    nodes: list["Node"] = field(default_factory=list)
    is_body: bool = False  # of a function
    is_bare: bool = False  # one statement with no braces, or Python's statements on their header's line
    is_closed: bool = False  # nothing can be added to it, as with the `if` of an `elif`
    owner: "Node | None" = None

    def add(self, node: "Node") -> None:
        node.block, node.index = self, len(self.nodes)
        self.nodes.append(node)
        for block in node.blocks:
            block.owner = node

    def jumps_before(self, index: int) -> list[int]:
        """Give the indices of the statements before this one that may leave the block."""
        return self._jumps[: bisect_left(self._jumps, index)]

    @cached_property
    def _jumps(self) -> list[int]:
        return [node.index for node in self.nodes if node.jumps]


@dataclass(eq=False)
class Node:
    """A statement. `start` and `end` count characters of the file."""

    sort: Sort
    start: int
    end: int
    spans: list[tuple[int, int]]  # of its own code, outside its blocks
    blocks: list[Block] = field(default_factory=list)
    declares: frozenset[str] = frozenset()
    jumps: frozenset[str] = frozenset()  # those of "return", "break" and "continue" that can leave it
    is_conditional: bool = False  # a call in its own code may be skipped
    ends_in_comma: bool = False  # it is one of several calls in a C++ comma expression
    block: Block = field(init=False, repr=False)
    index: int = field(init=False)

    def around(self) -> Iterator["Node"]:
        """Give itself and then the statements that it is in, as far as its function's body."""
        node: Node | None = self
        while node:
            yield node
            node = None if node.block.is_body else node.block.owner


def jumps_out_of(sort: Sort, blocks: list[Block]) -> frozenset[str]:
    jumps = frozenset(jump for block in blocks if not block.is_body for node in block.nodes for jump in node.jumps)
    return jumps & {"return"} if sort == "loop" else jumps


class Outline:
    def __init__(self, file: str, text: str, code: str = "", root: Block | None = None) -> None:
        """`code` is the text with its comments blanked out. With no `root`, nothing is known of the file."""
        self.file, self.text, self.code, self.root = file, text, code or text, root or Block()
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_span(self, line: int) -> tuple[int, int]:
        """Give where a line starts, and where its newline is."""
        is_last = line == len(self.line_starts)
        return self.line_starts[line - 1], len(self.text) if is_last else self.line_starts[line] - 1

    def lines(self, node: Node) -> Lines:
        return Lines(self.line_at(node.start), self.line_at(node.end - 1))

    def own_code(self, node: Node) -> str:
        return " ".join(self.code[start:end] for start, end in node.spans)

    def on_line(self, line: int) -> list[Node]:
        """Give the statements that have code of their own on a line, from left to right."""
        return self._by_line.get(line, [])

    @cached_property
    def _by_line(self) -> dict[int, list[Node]]:
        found: dict[int, dict[Node, None]] = defaultdict(dict)
        unread = list(self.root.nodes)
        while unread:
            node = unread.pop()
            unread += (inner for block in node.blocks for inner in block.nodes)
            for start, end in node.spans if node.sort != "definition" else ():
                for line in range(self.line_at(start), self.line_at(max(start, end - 1)) + 1):
                    found[line][node] = None
        return {line: sorted(nodes, key=lambda node: node.start) for line, nodes in found.items()}

    def declaration(self, name: str, place: Node) -> Node | None:
        """Give the statement that declares a name which is in scope just before another."""
        node: Node | None = place
        while node:
            if node is not place and name in node.declares:
                return node
            earlier = [item for item in self._declarers(node.block).get(name, ()) if item.index < node.index]
            if earlier:
                return earlier[-1]
            node = node.block.owner
        return None

    def _declarers(self, block: Block) -> dict[str, list[Node]]:
        if block not in self._declared:
            self._declared[block] = defaultdict(list)
            for node in block.nodes:
                for name in node.declares if node.sort == "simple" else ():
                    self._declared[block][name].append(node)
        return self._declared[block]

    @cached_property
    def _declared(self) -> dict[Block, dict[str, list[Node]]]:
        return {}

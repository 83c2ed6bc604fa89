"""Reads, from the source, what each function does with the tensors that it takes from queues.

A misuse often stops the core, so the steps do not show the rest of the function. Its text does.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from npuviz.record.outline import Block, Node, Outline

ALLOC, ENQUE, DEQUE, FREE = "AllocTensor", "EnQue", "DeQue", "FreeTensor"
_QUEUE = r"(?:this\s*->\s*)?(?P<queue>(?:\w|\.|->|\[[^\]]*\])+?)\s*(?:\.|->)\s*(?:template\s+)?"
_ARGUMENTS = r"\s*(?:<[^()]*>)?\s*"
_TAKES = re.compile(rf"[^=]*?\b(?P<tensor>\w+)\s*=\s*{_QUEUE}(?P<op>{ALLOC}|{DEQUE}){_ARGUMENTS}\(\s*\)\s*;")
_GIVES = re.compile(rf"{_QUEUE}(?P<op>{ENQUE}|{FREE}){_ARGUMENTS}\(\s*(?P<tensor>\w+)\s*\)\s*;")
_ANY_CALL = re.compile(rf"{_QUEUE}(?P<op>{ALLOC}|{ENQUE}|{DEQUE}|{FREE})\b")
_NAME = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")
# A statement that gives a tensor, or a part of it, another name; or that returns it.
_HANDS_ON = re.compile(
    r"(?:return\b|[^=(]*?(?P<name>\w+)\s*(?:\[[^=]*\])?\s*=)\s*(?P<tensor>\w+)\s*(?:\[.*\])?"
    r"(?:\.(?:template\s+)?ReinterpretCast.*)?\s*;",
    re.DOTALL,
)


class QueueCall(NamedTuple):
    """A statement that is one call of a queue's, on a variable."""

    node: Node
    op: str
    queue: str
    tensor: str
    queue_span: tuple[int, int]  # in the file


@dataclass(eq=False)
class Life:
    """One variable, from the call that gives it a buffer to the next such call."""

    outline: Outline
    first: QueueCall
    calls: list[QueueCall] = field(default_factory=list)  # after the first
    uses: list[Node] = field(default_factory=list)
    is_plain: bool = True  # the tensor is not carried round a loop, and does not leave its block

    def of(self, op: str) -> list[QueueCall]:
        return [call for call in self.calls if call.op == op]

    def beside_first(self, node: Node) -> Node | None:
        """Give the statement that holds this one and is in the first call's own block."""
        return next((outer for outer in node.around() if outer.block is self.first.node.block), None)


class QueueCode:
    """One file's use of queues."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.lives: list[Life] = []
        self.strays: list[QueueCall] = []  # they give back a tensor that their own function did not take
        self.sites: list[tuple[str, str]] = []  # the queue and the op of every call, whatever its form
        self._current: dict[tuple[str, Node | None], Life] = {}
        self._mentioned: set[tuple[str, Node | None]] = set()
        bodies = [outline.root]
        while bodies:
            self._current, self._mentioned = {}, set()
            for node in _statements(bodies.pop(), bodies):
                self._read(node)

    def is_called_by(self, stray: QueueCall, code: str) -> bool:
        """Say whether some code calls the function that a stray is in."""
        function = _body_of(stray.node).owner
        name = re.search(r"(\w+)\s*\(", self.outline.own_code(function)) if function else None
        return bool(name and re.search(rf"\b{name[1]}\b", code))

    def _variable(self, name: str, node: Node) -> tuple[str, Node | None]:
        return name, node if name in node.declares else self.outline.declaration(name, node)

    def _read(self, node: Node) -> None:
        code = self.outline.own_code(node)
        calls_queue = any(op in code for op in (ALLOC, ENQUE, DEQUE, FREE))
        if calls_queue:
            self.sites += [(match["queue"], match["op"]) for match in _ANY_CALL.finditer(code)]
        if calls_queue and node.sort == "simple" and (match := _TAKES.fullmatch(code) or _GIVES.fullmatch(code)):
            span = node.start + match.start("queue"), node.start + match.end("queue")
            self._call(QueueCall(node, match["op"], match["queue"], match["tensor"], span))
            return
        names = set(_NAME.findall(code))
        for name in names:
            variable = self._variable(name, node)
            if life := self._current.get(variable):
                life.uses += [node] * (node not in life.uses[-1:])
                passes_queue = calls_queue or life.first.queue in names
                life.is_plain &= bool(life.beside_first(node)) and not passes_queue
            elif name not in node.declares:
                self._mentioned.add(variable)
        if (match := _HANDS_ON.fullmatch(code)) and (life := self._current.get(self._variable(match["tensor"], node))):
            if match["name"] in node.declares:
                self._current[match["name"], node] = life
            else:
                life.is_plain = False

    def _call(self, call: QueueCall) -> None:
        variable = self._variable(call.tensor, call.node)
        life = self._current.get(variable)
        comes_back = call.op == DEQUE and life and life.first.op == ALLOC and not life.of(DEQUE)
        if call.op in (ALLOC, DEQUE) and not comes_back:
            declaration = variable[1]
            is_local = declaration is not None and _body_of(declaration) is _body_of(call.node)
            life = Life(self.outline, call, is_plain=is_local and variable not in self._mentioned)
            self._current[variable] = life
            self.lives.append(life)
        elif life:
            life.calls.append(call)
            life.is_plain &= bool(life.beside_first(call.node))
        else:
            self.strays.append(call)
            self._mentioned.add(variable)


def _body_of(node: Node) -> Block:
    return [*node.around()][-1].block


def _statements(block: Block, bodies: list[Block]) -> Iterator[Node]:
    """Give a function's statements in order. The functions inside it are added to `bodies`."""
    for node in block.nodes:
        if node.sort != "definition":
            yield node
        for inner in node.blocks:
            if inner.is_body:
                bodies.append(inner)
            else:
                yield from _statements(inner, bodies)

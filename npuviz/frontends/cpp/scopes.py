"""Follows a function's IR from top to bottom, to know which variables are in scope at each line."""

from collections.abc import Iterator

from npuviz.frontends.cpp.debuginfo import DebugInfo, Node
from npuviz.frontends.cpp.scalars import Scalars, Shapes


class Scopes:
    """The scalars of one function. They are added to a table for the whole module."""

    def __init__(self, debug: DebugInfo, function: str, shapes: Shapes, table: list[Scalars]) -> None:
        self._debug = debug
        self._function = function
        self._shapes = shapes
        self._table = table
        self._open: list[tuple[int, str]] = []  # variables that may be in scope, each with its block
        self._blocks: dict[str, set[str]] = {}
        self._parameters: dict[str, list[int]] = {}  # places in the table, by name
        self.slots = 0

    def _around(self, block: str) -> set[str]:
        if block not in self._blocks:
            outer = self._debug.node(block).get("scope") if block != self._function else None
            self._blocks[block] = {block} | (self._around(outer) if outer else set())
        return self._blocks[block]

    def encloses(self, outer: str, block: str) -> bool:
        return outer in self._around(block)

    def last_in(self, block: str) -> int:
        """Give the number of the latest variable that a block can see, or 0."""
        around = self._around(block)
        return next((number for number, own in reversed(self._open) if own in around), 0)

    def add(self, variable: Node, expression: str = "") -> int | None:
        """Bring a variable into scope. Give its slot, if it has anything to show."""
        name, block = variable.get("name", ""), variable.get("scope", self._function)
        if not name or (name != "this" and "Artificial" in variable.get("flags", "")):
            return None
        shape, around = self._shapes.of(variable, expression), self._around(block)
        self._open = [(number, own) for number, own in self._open if own in around]
        if name == "this" and self._shapes.is_closure(variable["type"]):
            name = ""
        elif "arg" in variable:
            name = self._parameter_name(name)
        # One with nothing to show is listed too, because it may hide another.
        self._table.append(Scalars(name, self.last_in(block), self.slots, shape))
        self._open.append((len(self._table), block))
        if not self._shapes.leaves[shape]:
            return None
        self.slots += 1
        return self.slots - 1

    def _parameter_name(self, name: str) -> str:
        """The parameters of a pack share a name, and are told apart as its elements."""
        earlier = self._parameters.setdefault(name, [])
        earlier.append(len(self._table))
        if len(earlier) == 2:
            self._table[earlier[0]] = self._table[earlier[0]]._replace(name=f"{name}[0]")
        return name if len(earlier) == 1 else f"{name}[{len(earlier) - 1}]"

    def template_arguments(self) -> Iterator[Node]:
        """List the numbers that the function and its class were instantiated with."""
        function = self._debug.node(self._function)
        for owner in (self._debug.node(function.get("scope", "")), function):
            for ref in self._debug.members(owner.get("templateParams", "")):
                if (node := self._debug.node(ref)).get("value", "").startswith("i") and "type" in node:
                    yield node

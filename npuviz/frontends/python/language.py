"""How a Python kernel spells sync statements, with the names that its file has imported."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from npuviz.frontends.python import outline
from npuviz.record.edits import Edit, Statement
from npuviz.record.language import Language
from npuviz.record.outline import Outline

_MODULE = "npuviz.pto"
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")


class _Imported(NamedTuple):
    names: frozenset[str] = frozenset()
    module: str = ""  # what the file calls the module itself, if it has it


class Python(Language):
    empty_block = "pass"
    separator = "; "

    def __init__(self) -> None:
        self._imported: dict[str, _Imported] = {}

    def has_met(self, file: str) -> bool:
        return file in self._imported

    def meet(self, file: str, names: Mapping[str, object]) -> None:
        """Note the globals of a file that the kernel runs in."""
        if module := sys.modules.get(_MODULE):
            own = frozenset(name for name, value in vars(module).items() if name in names and names[name] is value)
            self._imported[file] = _Imported(own, next((name for name, item in names.items() if item is module), ""))

    def spell(self, statement: Statement, where: Outline) -> str:
        imported = self._imported.get(where.file, _Imported())

        def qualified(match: re.Match[str]) -> str:
            name = match[0]
            if name in imported.names or not _is_ours(name):
                return name
            return f"{imported.module}.{name}" if imported.module else name.removeprefix("EVENT_ID")

        return _NAME.sub(qualified, super().spell(statement, where).removesuffix(";"))

    def as_event(self, expression: str) -> str:
        return expression

    def imports_for(self, texts: Sequence[str], where: Outline) -> tuple[Edit, ...]:
        names = {name for text in texts for name in _NAME.findall(text) if _is_ours(name)}
        missing = names - self._imported.get(where.file, _Imported()).names
        places = [node for node in where.root.nodes if where.code.startswith(f"from {_MODULE} import", node.start)]
        # A docstring and `from __future__` must stay first.
        places += (node for node in where.root.nodes if not re.match(r"r?['\"]|from __future__", where.own_code(node)))
        if not missing or not places:
            return ()
        line = f"from {_MODULE} import {', '.join(sorted(missing))}"
        return (Edit(where.file, where.lines(places[0]).first, "insert_before", line),)

    def outline(self, file: str, source: str) -> Outline:
        return outline.outline(file, source)

    def comments(self, source: str) -> Iterator[tuple[int, str]]:
        return ((token.start[0], token.string) for token in outline.comments(source))


def _is_ours(name: str) -> bool:
    return name in getattr(sys.modules.get(_MODULE), "__all__", ())

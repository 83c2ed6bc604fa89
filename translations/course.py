"""What the course says while it runs: hints, and the sentences of verdicts."""

import ast
from collections.abc import Iterator
from pathlib import Path

from translations.pages import ROOT


def messages() -> Iterator[tuple[str, Path]]:
    """Give each English text, with its file."""
    for path in sorted((ROOT / "npuviz/course").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            for expression in _wordings(node):
                yield from ((text, path) for text in _literals(expression))


def _wordings(node: ast.AST) -> list[ast.expr]:
    """A text is given to `say`, directly or in a variable called `text`; or it is in a puzzle's hints or edge cases."""
    match node:
        case ast.Call(func=ast.Name(id="say"), args=[text]) | ast.Assign(targets=[ast.Name(id="text")], value=text):
            return [text]
        case ast.keyword(arg="hints", value=ast.List(elts=hints)):
            return hints
        case ast.keyword(arg="edge_cases", value=ast.List(elts=cases)):
            return [case.elts[1] for case in cases if isinstance(case, ast.Tuple)]
    return []


def _literals(expression: ast.expr) -> list[str]:
    match expression:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp(body=one, orelse=other):
            return [*_literals(one), *_literals(other)]
        case ast.Name(id="text"):
            return []
    raise ValueError(f"only a plain string can be translated, not {ast.unparse(expression)}")

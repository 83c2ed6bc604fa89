"""Where a Python file has room for a sync statement."""

import ast
import io
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from npuviz.record.language import Language, Lines, Outline, PlainLines

_SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign)
# A call inside one of these need not run exactly once for each time that its statement does.
_CONDITIONAL = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.comprehension)


class Python(Language):
    def outline(self, source: str) -> Outline:
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except SyntaxError:  # as in a notebook's cell with a magic
            return Outline()
        text = source.split("\n")
        blocks = (value for node in nodes for _, value in ast.iter_fields(node) if _is_block(value))
        return Outline(
            [plain for block in blocks for plain in _plain_lines(block, text)],
            [_lines([node]) for node in nodes if isinstance(node, ast.For | ast.While)],
        )

    def comments(self, source: str) -> Iterator[tuple[int, str]]:
        with suppress(SyntaxError, tokenize.TokenError):  # as in a notebook's cell with a magic
            for token in tokenize.generate_tokens(io.StringIO(source).readline):
                if token.type == tokenize.COMMENT:
                    yield token.start[0], token.string


def _is_block(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], ast.stmt)


def _plain_lines(block: Sequence[ast.stmt], text: Sequence[str]) -> Iterator[PlainLines]:
    for line, group in groupby(block, key=lambda statement: statement.lineno):
        statements = list(group)
        starts_the_line = not text[line - 1][: statements[0].col_offset].strip()
        if starts_the_line and all(map(_is_plain, statements)):
            yield PlainLines(_lines(statements), len(statements), _lines(block))


def _is_plain(statement: ast.stmt) -> bool:
    return isinstance(statement, _SIMPLE) and not any(isinstance(node, _CONDITIONAL) for node in ast.walk(statement))


def _lines(statements: Sequence[ast.stmt]) -> Lines:
    return Lines(statements[0].lineno, statements[-1].end_lineno or statements[-1].lineno)

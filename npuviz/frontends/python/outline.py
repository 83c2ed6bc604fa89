"""Finds the statements of a Python file."""

import ast
import io
import tokenize
from collections.abc import Iterator, Sequence
from contextlib import suppress

from npuviz.record.outline import Block, Node, Outline, Sort, jumps_out_of

_SORTS: dict[type[ast.stmt], Sort] = {
    **dict.fromkeys((ast.For, ast.While), "loop"),
    **dict.fromkeys((ast.If, ast.Try, ast.Match), "branch"),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), "definition"),
    ast.With: "group",
}
_JUMPS: dict[type[ast.stmt], str] = {ast.Return: "return", ast.Break: "break", ast.Continue: "continue"}
_CONDITIONAL = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.comprehension)


def comments(source: str) -> Iterator[tokenize.TokenInfo]:
    with suppress(SyntaxError, tokenize.TokenError):  # as in a notebook's cell with a magic
        tokens = tokenize.generate_tokens(io.StringIO(source).readline)
        yield from (token for token in tokens if token.type == tokenize.COMMENT)


def outline(file: str, source: str) -> Outline:
    lines = source.split("\n")
    for comment in comments(source):
        row, column = comment.start
        lines[row - 1] = lines[row - 1][:column].ljust(len(lines[row - 1]))
    result = Outline(file, source, "\n".join(lines))
    with suppress(SyntaxError, ValueError, RecursionError):
        result.root = _Converter(result).block(ast.parse(source).body, is_body=True)
    return result


class _Converter:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    def _offset(self, line: int, column_bytes: int) -> int:
        start, end = self._outline.line_span(line)
        return start + len(self._outline.text[start:end].encode()[:column_bytes].decode())

    def block(self, statements: Sequence[ast.stmt], *, is_body: bool) -> Block:
        block = Block(is_body=is_body)
        for statement in statements:
            block.add(self._node(statement))
        if statements:
            start, text = block.nodes[0].start, self._outline.text
            block.is_bare = bool(text[self._outline.line_starts[self._outline.line_at(start) - 1] : start].strip())
            block.is_closed = isinstance(statements[0], ast.If) and text.startswith("elif", start)
        return block

    def _node(self, statement: ast.stmt) -> Node:
        sort = _SORTS.get(type(statement), "simple")
        start = self._offset(statement.lineno, statement.col_offset)
        if decorators := getattr(statement, "decorator_list", None):
            start = self._outline.text.rindex("@", 0, self._offset(decorators[0].lineno, decorators[0].col_offset))
        end = self._offset(statement.end_lineno or statement.lineno, statement.end_col_offset or 0)
        blocks = [self.block(body, is_body=sort == "definition") for body in _bodies(statement)]
        own = [inner for part in _own_parts(statement) for inner in ast.walk(part)]
        ends = [(part.end_lineno, part.end_col_offset) for part in own if isinstance(part, ast.expr)]
        own_end = end if sort == "simple" else self._offset(*max(ends)) if ends else start  # type: ignore[arg-type]
        declares = {part.id for part in own if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
        declares |= {part.arg for part in own if isinstance(part, ast.arg)}
        jumps = jumps_out_of(sort, blocks) | ({_JUMPS[type(statement)]} if type(statement) in _JUMPS else set())
        is_conditional = any(isinstance(part, _CONDITIONAL) for part in own)
        return Node(sort, start, end, [(start, own_end)], blocks, frozenset(declares), jumps, is_conditional)


def _bodies(node: ast.AST) -> Iterator[list[ast.stmt]]:
    for _, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            yield value
        elif isinstance(value, list) and value and isinstance(value[0], ast.ExceptHandler | ast.match_case):
            yield from (body for clause in value for body in _bodies(clause))


def _own_parts(statement: ast.stmt) -> Iterator[ast.AST]:
    parts = ast.iter_child_nodes(statement)
    return (part for part in parts if not isinstance(part, ast.stmt | ast.ExceptHandler | ast.match_case))

"""Which parts of a source file are keywords, comments and so on."""

import re

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Number, Operator, String, is_token_subtype

_MAX_CHARACTERS = 300_000  # Pygments takes about a second for this many
_MAX_LINE = 2000
# The first that fits a token names its colour.
_SORTS = (
    (Comment.Preproc, "meta"),
    (Comment.PreprocFile, "string"),
    (Comment, "comment"),
    (Keyword.Type, "type"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (String, "string"),
    (Number, "number"),
)


def _lexer(text: str) -> Lexer | None:
    """Go by the text, because a kernel's file may have any name and a cell has none."""
    if re.search(r"^[ \t]*(?:def \w+\(|import \w|from [\w.]+ import )", text, re.MULTILINE):
        return get_lexer_by_name("python")
    return get_lexer_by_name("cpp") if re.search(r"^#[ \t]*(?:include|define|pragma)|\);", text, re.MULTILINE) else None


def spans(text: str, ops: frozenset[str]) -> dict[int, list[tuple[int, int, str]]]:
    """Give (start, stop, sort) by line, counted from 0. Columns count code points."""
    lexer, found = _lexer(text), dict[int, list[tuple[int, int, str]]]()
    if lexer is None or len(text) > _MAX_CHARACTERS or max(map(len, text.split("\n"))) > _MAX_LINE:
        return found
    line = column = 0
    for _, token, piece in lexer.get_tokens_unprocessed(text + "\n"):
        sort = next((sort for family, sort in _SORTS if is_token_subtype(token, family)), "op" if piece in ops else "")
        for number, part in enumerate(piece.split("\n")):
            line, column = (line + 1, 0) if number else (line, column)
            if sort and part.strip():
                found.setdefault(line, []).append((column, column + len(part), sort))
            column += len(part)
    return found

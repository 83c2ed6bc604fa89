"""The passages of a Markdown text that get translated, and putting others in their places."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark").enable("table")
CODE = re.compile(r"`[^`]+`")
LINK = re.compile(r"(?<=\]\()[^)]+")
# Code stays as it is, but for the comments of a page's examples. So does HTML, but for the title of a folded part.
_WORDS_INSIDE = {"fence": re.compile(r"(?<=  # ).+"), "html_block": re.compile(r"(?<=<summary>).+?(?=</summary>)")}


class Passage(NamedTuple):
    """A paragraph, a heading, an item of a list, a cell of a table, or a comment."""

    start: int
    end: int
    text: str  # on one line, so that wrapping the English anew outdates nothing


def passages(source: str) -> Iterator[Passage]:
    end = 0
    for token in PARSER.parse(source):
        if token.type == "inline":
            contents = [token.content]
        elif token.type in _WORDS_INSIDE:
            contents = _WORDS_INSIDE[token.type].findall(token.content)
        else:
            continue
        if token.map:
            end = max(end, sum(map(len, source.splitlines(keepends=True)[: token.map[0]])))
        for words in filter(None, map(str.split, contents)):
            found = re.compile(r"\s+".join(map(re.escape, words))).search(source, end)
            if not found:
                raise ValueError(f"cannot find this passage again, perhaps for an escape in it: {' '.join(words)}")
            end = found.end()
            if re.search("[a-z]", CODE.sub("", found[0])):  # else it is only names
                yield Passage(found.start(), end, " ".join(words))


def translated(source: str, translate: Callable[[str], str]) -> str:
    for start, end, text in reversed(list(passages(source))):
        source = source[:start] + translate(text) + source[end:]
    return source

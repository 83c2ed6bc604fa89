"""Where a C++ file has room for a sync statement."""

import re
from collections.abc import Iterator

from npuviz.frontends.cpp.text import code_only
from npuviz.record.language import Language, Lines, Outline, PlainLines

_LOOP = re.compile(r"(for|while|do)\b")
_CONTROL = re.compile(r"\b(if|else|for|while|do|switch|case|default|return|break|continue|goto)\b")


class Cpp(Language):
    def outline(self, source: str) -> Outline:
        plain, loops = [], []
        open_braces: list[int | None] = []  # for each, the first line of the loop that it is the body of
        for lines, code in _pieces(source):
            loop_start = lines.first if _LOOP.match(code) else None
            opened = code.count("{") - code.count("}")
            if opened > 0:
                open_braces += [loop_start] + [None] * (opened - 1)
            elif opened < 0:
                loops += [Lines(start, lines.last) for start in open_braces[opened:] if start]
                del open_braces[opened:]
            elif loop_start:
                loops.append(lines)
            elif code.endswith(";") and not _CONTROL.search(code):
                plain.append(PlainLines(lines, code.count(";")))
        return Outline(plain, loops)


def _pieces(source: str) -> Iterator[tuple[Lines, str]]:
    """Cut the code after each line that ends a statement, or that opens or closes a block."""
    first, depth, parts = 0, 0, []
    in_directive = False
    for number, text in enumerate(code_only(source).split("\n"), 1):
        line = text.strip()
        if in_directive or line.startswith("#"):
            in_directive = line.endswith("\\")
            if re.match(r"#\s*pragma\s+(unroll|nounroll|clang\s+loop)\b", line):
                first = first or number  # nothing may come between it and its loop
        elif line:
            first = first or number
            depth += line.count("(") - line.count(")")
            parts.append(line)
            if depth <= 0 and line.endswith((";", "{", "}")):
                yield Lines(first, number), " ".join(parts)
                first, depth, parts = 0, 0, []

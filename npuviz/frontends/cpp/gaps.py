"""Cuts out the blocks of a file that name something we do not model, so that the rest of it still compiles."""

import re
from collections.abc import Mapping
from pathlib import Path

from npuviz.errors import UnsupportedError
from npuviz.frontends.cpp import text
from npuviz.frontends.cpp.ir import Module
from npuviz.isa.catalog import is_unmodelled

_UNKNOWN_NAME = re.compile(
    r"^(.+?):(\d+):(\d+): error: (?:use of undeclared identifier|no \w+ named|unknown type name) '(\w+)'", re.MULTILINE
)
# What comes before the brace of a function's body or of a compound statement, and of nothing else.
_BEFORE_BLOCK = re.compile(r"(?:[){};:]|\b(?:else|do|const|noexcept|mutable|__VEC_SCOPE__))\s*$")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_GAP = re.compile(r"@_ZN6npuviz3gapILi(\d+)E")


def _spaces(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _row(source: str, line: int) -> int | None:
    """Find the index of the last line that the compiler gives this number, after any `#line`."""
    found, number = None, 1
    for row, content in enumerate(source.split("\n")):
        found = row if number == line else found
        number = int(reset[1]) if (reset := re.match(r"\s*#\s*line\s+(\d+)", content)) else number + 1
    return found


def _block_around(code: str, at: int) -> tuple[int, int] | None:
    """Give the inside of the innermost block that holds a position."""
    opened: list[int] = []
    for brace in re.finditer(r"[{}]", code):
        if brace[0] == "{":
            opened.append(brace.start())
        elif (
            opened
            and (start := opened.pop()) < at < brace.start()
            and _BEFORE_BLOCK.search(code[:start].rstrip()[-20:])
        ):
            return start + 1, brace.start()
    return None


def _emptied(block: str) -> str:
    """Blank out all but the preprocessor's lines, whose other halves may lie outside."""
    kept = list(re.sub(r"[^\n]", " ", block))
    for directive in _DIRECTIVE.finditer(text.code_only(block)):
        kept[directive.start() : directive.end()] = block[directive.start() : directive.end()]
    return "".join(kept)


class Gaps:
    def __init__(self, originals: Mapping[Path, str]) -> None:
        self._originals = originals
        self._gaps: list[tuple[Path, int, str]] = []  # file, line and name

    def cut_out(self, texts: dict[Path, str], compiler_output: str) -> bool:
        """Change `texts` so that each such block refuses when it is run. Say whether there was one."""
        before = len(self._gaps)
        for file, line, column, name in _UNKNOWN_NAME.findall(compiler_output):
            if is_unmodelled(name) and (path := Path(file).resolve()) in texts:
                texts[path] = self._cut(texts[path], path, int(line), int(column), name)
        return len(self._gaps) > before

    def _cut(self, source: str, path: Path, line: int, column: int, name: str) -> str:
        row = _row(source, line)
        if row is None or (path, line, name) in self._gaps:
            return source
        *before, own = source.split("\n")[: row + 1]
        at = sum(map(len, before)) + row + len(own.encode()[: column - 1].decode(errors="ignore"))
        code = _DIRECTIVE.sub(_spaces, text.code_only(source))
        # An earlier cut may have taken this place with it.
        is_cut = not code[at : at + 1].strip() or "::npuviz::gap<" in own
        if is_cut or not (block := _block_around(code, at)):
            return source
        start, end = block
        inside = _emptied(source[start:end])
        call = f'::npuviz::gap<{len(self._gaps)}>("`{name}`");'
        self._gaps.append((path, line, name))
        return source[:start] + inside[: at - start] + call + inside[at - start :] + source[end:]

    @staticmethod
    def unmarked(compiler_output: str) -> str:
        """Take our own calls out of the lines that the compiler quotes."""
        return re.sub(r' *::npuviz::gap<\d+>\("[^"]*"\); *', " ... ", compiler_output)

    def refuse_if_reached(self, module: Module) -> None:
        reached = module.reachable(module.entry) if self._gaps and module.entry else set()
        if numbers := [int(match[1]) for symbol in reached if (match := _GAP.match(symbol))]:
            path, line, name = self._gaps[min(numbers)]
            source = self._originals[path].split("\n")[_row(self._originals[path], line) or 0].strip()
            raise UnsupportedError(f"{path}:{line}: npuviz does not model `{name}`\n{line:5} | {source}")

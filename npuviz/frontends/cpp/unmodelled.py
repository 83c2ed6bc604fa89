"""Cuts out the parts of a file that name something we do not model, so that the rest of it still compiles."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from npuviz.frontends.cpp import text, vendor_names
from npuviz.frontends.cpp.ir import Module
from npuviz.util.errors import UnsupportedError

_ERROR = re.compile(r"^(.+?):(\d+):(\d+): error: (.*)", re.MULTILINE)
# What comes before the brace of a function's body or of a compound statement, and of nothing else.
_BEFORE_BLOCK = re.compile(r"(?:[){};:]|\b(?:else|do|const|noexcept|mutable|__VEC_SCOPE__))$")
_BEFORE_NAMESPACE = re.compile(r"\b(?:namespace(?:\s+[\w:]+)?|extern)$")
_SIGNATURE = re.compile(r"[^;{}]*?(\w+)\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*(?:noexcept\s*)?\{")
_CALL = re.compile(r' *::npuviz::unmodelled<\d+>\("[^"]*"\); *')
_MAX_SHOWN = 40
_SYMBOL = re.compile(r"@_ZN6npuviz10unmodelledILi(\d+)E")


class _Use(NamedTuple):
    """A place where the source names something that we do not model."""

    path: Path
    line: int
    name: str


def _row(source: str, line: int) -> int | None:
    """Find the index of the last line that the compiler gives this number, after any `#line`."""
    found, number = None, 1
    for row, content in enumerate(source.split("\n")):
        found = row if number == line else found
        number = int(reset[1]) if (reset := re.match(r"\s*#\s*line\s+(\d+)", content)) else number + 1
    return found


def _braces_around(code: str, at: int) -> Iterator[tuple[str, int, int]]:
    """Give what precedes each pair of braces around a position, and the span inside it, innermost first."""
    opened: list[int] = []
    for brace in re.finditer(r"[{}]", code):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened and (start := opened.pop()) < at <= brace.start():
            yield code[:start].rstrip()[-200:], start + 1, brace.start()


def _function_around(code: str, at: int) -> tuple[str, int, int] | None:
    """Give the name and span of the free function whose signature holds a position."""
    start = max(code.rfind(mark, 0, at) for mark in ";{}") + 1
    signature = _SIGNATURE.match(code, start)
    if not signature or not all(_BEFORE_NAMESPACE.search(before) for before, _, _ in _braces_around(code, at)):
        return None
    body = next(_braces_around(code, signature.end()), None)
    return (signature[1], start, body[2] + 1) if body else None


class _Cut(NamedTuple):
    """A block that was emptied, with the rows that it spans."""

    cause: _Use
    path: Path
    rows: range


class UnmodelledCode:
    """The parts that have been cut out of one build."""

    def __init__(self, originals: Mapping[Path, str], *, is_ascendc: bool, advice: str) -> None:
        self._originals, self._is_ascendc, self._advice = originals, is_ascendc, advice
        self._uses: list[_Use] = []
        self._cuts: list[_Cut] = []
        self._removed: dict[str, _Use] = {}  # functions whose very signatures name one

    def cut_out(self, texts: dict[Path, str], compiler_output: str) -> bool:
        """Change `texts` so that each such block refuses when it is run. Say whether there was one.

        Raises UnsupportedError if the first error is such a name, and nothing more can be cut out.
        """
        before, is_first_lacked = dict(texts), False
        for number, (file, line, column, message) in enumerate(_ERROR.findall(compiler_output)):
            path, name = Path(file).resolve(), vendor_names.lacked(message, is_ascendc=self._is_ascendc)
            use = _Use(path, int(line), name) if name else self._removed.get(vendor_names.unknown_name(message))
            if use and path in texts:
                self._uses.append(use)
                is_first_lacked |= number == 0
                texts[path] = self._cut(path, texts[path], int(line), int(column), use)
        if texts == before and is_first_lacked:
            raise self._refusal(self._uses)
        return texts != before

    def _cut(self, path: Path, source: str, line: int, column: int, use: _Use) -> str:
        if (row := _row(source, line)) is None:
            return source
        *above, own = source.split("\n")[: row + 1]
        at = sum(map(len, above)) + row + len(own.encode()[: column - 1].decode(errors="ignore"))
        # An earlier cut has taken this place, or moved it; the next round will tell.
        if not source[at : at + 1].strip() or _CALL.search(own):
            return source
        code = text.without_directives(text.code_only(source))
        if not code[at : at + 1].strip():
            return source
        for before, start, end in _braces_around(code, at):
            if _BEFORE_BLOCK.search(before):
                inside = text.emptied(source[start:end])
                call = f'::npuviz::unmodelled<{len(self._cuts)}>("`{use.name}`");'
                self._cuts.append(_Cut(use, path, range(code.count("\n", 0, start), code.count("\n", 0, end) + 1)))
                return source[:start] + inside[: at - start] + call + inside[at - start :] + source[end:]
        # A kernel stays, so that asking for it as the entry gives this error rather than "no such entry".
        if not (function := _function_around(code, at)) or "__global__" in code[function[1] : function[2]]:
            return source
        name, start, end = function
        self._removed[name] = use
        return source[:start] + text.emptied(source[start:end]) + source[end:]

    @staticmethod
    def unmarked(compiler_output: str) -> str:
        """Take our own calls out of the lines that the compiler quotes."""
        return _CALL.sub(" ... ", compiler_output)

    def refuse_if_reached(self, module: Module) -> None:
        reached = module.reachable(module.entry) if self._cuts and module.entry else set()
        if cuts := [self._cuts[int(match[1])] for symbol in reached if (match := _SYMBOL.match(symbol))]:
            causes = {cut.cause for cut in cuts}
            raise self._refusal(use for use in self._uses if use in causes or self._lies_in(use, cuts))

    def _lies_in(self, use: _Use, cuts: Iterable[_Cut]) -> bool:
        row = _row(self._originals[use.path], use.line)
        return any(cut.path == use.path and row in cut.rows for cut in cuts)

    def _refusal(self, uses: Iterable[_Use]) -> UnsupportedError:
        """Name each thing once, at its first use."""
        firsts: dict[str, _Use] = {}
        for use in uses:
            firsts.setdefault(use.name.removeprefix("AscendC::"), use)
        parts = []
        for path, line, name in list(firsts.values())[:_MAX_SHOWN]:
            source = self._originals[path].split("\n")[_row(self._originals[path], line) or 0].strip()
            parts.append(f"{path}:{line}: npuviz does not model `{name}`\n{line:5} | {source}")
        if rest := list(firsts)[_MAX_SHOWN:]:
            parts.append(f"Nor does it model {', '.join(f'`{name}`' for name in rest)}.")
        return UnsupportedError("\n".join(filter(None, [*parts, self._advice])))

"""Leaves out of an Ascend C program what only its host runs, so that its kernels load whatever the host code uses."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from npuviz.frontends.cpp import text

_HOST_SIGN = re.compile(r"\bmain\s*\(|<<<|\bacl[A-Z]|\baclrt|\b(?:at|torch|gert|optiling|testing)::|\bICPU_RUN_KF\b")
_ON_DEVICE = re.compile(r"\b(?:__global__|__aicore__|operator)\b")
_OPENS_SCOPE = re.compile(r"\b(?:namespace(?:\s+[\w:]+)?|extern)\s*$")
_TEMPLATE = r"(?:template\s*<[^;{}()]*>\s*)?"
_FUNCTION = re.compile(r"[^()]*?(\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*(?:const\s*|noexcept\s*)*(?:->[^()]*)?")
_CLASS = re.compile(rf"{_TEMPLATE}(?:struct|class)\s+(\w+)[^()=]*")
_VARIABLE = re.compile(r"[^()=,]*?\w[\s&*>]+(\w+)\s*(?:\[[^\]]*\]\s*)*=[^;]*;")
_GTEST_MACRO = re.compile(r"((?:INSTANTIATE|TYPED)_\w*TEST_\w+)\s*\(.*\)\s*;", re.DOTALL)
_HEAVY_INCLUDE = re.compile(
    r"^[ \t]*#[ \t]*include[ \t]*<(?:[a-z]*stream|iomanip|vector|string|random|chrono|iterator|algorithm|map|memory)>",
    re.MULTILINE,
)
# Any use of the standard library but for its traits and integer types, which the prelude has.
_LIBRARY_USE = re.compile(
    r"\bstd\b(?!::(?:is_|enable_if|conditional|remove_|decay|size_t|u?int\d|(?:true|false)_type))"
)


class Definition(NamedTuple):
    """A function, a class or a variable, outside any other."""

    name: str
    start: int
    end: int
    code: str


def definitions(source: str) -> list[Definition]:
    """List those that can be told for certain from the text. Give none if `#if`s leave its braces unpaired."""
    code = text.without_directives(text.code_only(source))
    if code.count("{") != code.count("}"):
        return []
    found = []
    for start, end in _statements(code):
        statement = code[start:end].lstrip()
        head, brace, _ = statement.partition("{")
        match = _CLASS.fullmatch(head) or _FUNCTION.fullmatch(head) if brace else None
        if match and match.re is _CLASS and not re.search(r"}\s*;$", statement):
            continue  # it declares a variable too
        if match := match or _GTEST_MACRO.fullmatch(statement) or _VARIABLE.fullmatch(statement):
            owner = re.search(r"(\w+)\s*(?:<[^()]*>)?::~?$", head[: match.start(1)])
            found.append(Definition(owner[1] if owner else match[1], end - len(statement), end, statement))
    return found


def _statements(code: str) -> Iterator[tuple[int, int]]:
    """Give the span of each declaration in the file's namespaces."""
    start, depth, is_function = 0, 0, False
    for mark in re.finditer(r"[{};]", code):
        if mark[0] == "{":
            if not depth and _OPENS_SCOPE.search(code, max(start, mark.start() - 200), mark.start()):
                start = mark.end()
                continue
            if not depth:
                head = code[start : mark.start()]
                is_function = ")" in head and head.count("(") == head.count(")") and not _CLASS.fullmatch(head.strip())
            depth += 1
        elif mark[0] == "}" and not depth:
            start = mark.end()
        else:
            depth -= mark[0] == "}"
            if not depth and (mark[0] == ";" or is_function):
                yield start, mark.end()
                start, is_function = mark.end(), False


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def left_out(texts: Mapping[Path, str], wanted: str, *, keep_launches: bool = False) -> dict[Path, str]:
    """Blank out each definition that neither device code nor the C++ text `wanted` leads to, by name."""
    if not any(_HOST_SIGN.search(text.code_only(source)) for source in texts.values()):
        return dict(texts)
    kept = without_unreached(
        texts, lambda code: not _ON_DEVICE.search(code) and not (keep_launches and "<<<" in code), wanted
    )
    if any(_LIBRARY_USE.search(text.without_directives(text.code_only(source))) for source in kept.values()):
        return kept
    return {path: _HEAVY_INCLUDE.sub("", source) for path, source in kept.items()}  # each takes about a second


def without_unreached(texts: Mapping[Path, str], may_go: Callable[[str], bool], wanted: str = "") -> dict[Path, str]:
    """Blank out each definition whose code `may_go`, unless the rest, or `wanted`, leads to it by name."""
    unused = {path: [item for item in definitions(source) if may_go(item.code)] for path, source in texts.items()}
    by_name: dict[str, list[Definition]] = {}
    for item in (item for items in unused.values() for item in items):
        by_name.setdefault(item.name, []).append(item)
    unvisited = _words(wanted).union(*(_words(text.code_only(_without(texts[path], unused[path]))) for path in texts))
    while unvisited:
        for item in by_name.pop(unvisited.pop(), ()):
            unvisited |= _words(item.code)
    return {path: _without(texts[path], [item for item in unused[path] if item.name in by_name]) for path in texts}


def _without(source: str, items: list[Definition]) -> str:
    parts, done = [], 0
    for item in items:
        parts += [source[done : item.start], text.emptied(source[item.start : item.end])]
        done = item.end
    return "".join([*parts, source[done:]])

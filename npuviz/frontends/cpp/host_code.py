"""Leaves out of an Ascend C program what only its host runs, so that its kernels load whatever the host code uses."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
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
# A name in capitals is a macro, which may stand for anything.
_PROTOTYPE = re.compile(_TEMPLATE + r"\w[\w\s:<>*&]*[\s*&](?![A-Z_\d]+\b)(\w+)\s*\([^()]*\)\s*;")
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
        if (
            match := match
            or _GTEST_MACRO.fullmatch(statement)
            or _PROTOTYPE.fullmatch(statement)
            or _VARIABLE.fullmatch(statement)
        ):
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


def left_out(
    texts: Mapping[Path, str],
    wanted: str,
    *,
    keep_launches: bool = False,
    keep_main: bool = False,
    keep_kernels: bool = True,
) -> dict[Path, str]:
    """Blank out each definition that neither device code nor the C++ text `wanted` leads to, by name.

    With `keep_launches`, the functions that lead to a launch stay too, and the others that they call lose their bodies.
    `main` is one of the first only with `keep_main`. Without `keep_kernels`, kernels go as host code does.
    """
    if not any(_HOST_SIGN.search(text.code_only(source)) for source in texts.values()):
        return dict(texts)
    hosts = _Removable(texts, lambda code: not _ON_DEVICE.search(code) or (not keep_kernels and "__global__" in code))
    whole = named = hosts.needed(wanted)
    if keep_launches:
        launchers = hosts.leading_to("<<<") - (set() if keep_main else {"main"})
        whole, named = whole | launchers, hosts.needed(" ".join((wanted, *launchers)))
    kept = hosts.keeping(named, hollow=named - whole)
    if any(_LIBRARY_USE.search(text.without_directives(text.code_only(source))) for source in kept.values()):
        return kept
    return {path: _HEAVY_INCLUDE.sub("", source) for path, source in kept.items()}  # each takes about a second


def without_unreached(texts: Mapping[Path, str], may_go: Callable[[str], bool], wanted: str = "") -> dict[Path, str]:
    """Blank out each definition whose code `may_go`, unless the rest, or `wanted`, leads to it by name."""
    removable = _Removable(texts, may_go)
    return removable.keeping(removable.needed(wanted), hollow=set())


class _Removable:
    """The definitions that may go, and which of them name which."""

    def __init__(self, texts: Mapping[Path, str], may_go: Callable[[str], bool]) -> None:
        self._texts = texts
        self._items = {path: [item for item in definitions(texts[path]) if may_go(item.code)] for path in texts}
        self._uses: dict[str, set[str]] = {}
        for item in chain(*self._items.values()):
            self._uses.setdefault(item.name, set()).update(_words(item.code))

    def needed(self, wanted: str) -> set[str]:
        """Give the names that the code which stays, or `wanted`, leads to."""
        rest = (text.code_only(source) for source in self.keeping(set(), hollow=set()).values())
        return _reached(_words(wanted).union(*map(_words, rest)), self._uses)

    def leading_to(self, code: str) -> set[str]:
        return _reached(
            {item.name for item in chain(*self._items.values()) if code in item.code}, _reversed(self._uses)
        )

    def keeping(self, names: set[str], hollow: set[str]) -> dict[Path, str]:
        """Give the texts with only these of the definitions. Functions named in `hollow` lose their bodies."""
        return {
            path: _without(
                self._texts[path],
                [item for item in items if item.name not in names],
                [item for item in items if item.name in hollow and _has_plain_body(item)],
            )
            for path, items in self._items.items()
        }


def _reached(start: set[str], edges: Mapping[str, set[str]]) -> set[str]:
    seen, unvisited = set(start), list(start)
    while unvisited:
        new = edges.get(unvisited.pop(), set()) - seen
        seen |= new
        unvisited += new
    return seen


def _reversed(edges: Mapping[str, set[str]]) -> dict[str, set[str]]:
    result: dict[str, set[str]] = {}
    for source, targets in edges.items():
        for target in targets:
            result.setdefault(target, set()).add(source)
    return result


def _has_plain_body(item: Definition) -> bool:
    """Say whether this is a function whose callers compile without its body."""
    return item.code.endswith("}") and not re.search(r"\b(?:constexpr|auto)\b", item.code.partition("{")[0])


def _without(source: str, items: Sequence[Definition], bodies_of: Sequence[Definition]) -> str:
    spans = [(item.start, item.end) for item in items]
    spans += [(item.start + item.code.index("{") + 1, item.end - 1) for item in bodies_of]
    parts, done = [], 0
    for start, end in sorted(spans):
        parts += [source[done:start], text.emptied(source[start:end])]
        done = end
    return "".join([*parts, source[done:]])

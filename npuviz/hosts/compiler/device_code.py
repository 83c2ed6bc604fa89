"""Leaves out of a file what only its kernels run. The device builds that itself, when a kernel is first launched."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from npuviz.frontends.cpp import dialect, host_code, text

_ALIAS = re.compile(
    r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:[^{;\n]|\\\n)*?\b__global__\b(?:[^{;\n\\]|\\\n)*$", re.MULTILINE
)
_ON_DEVICE = re.compile(r"\b(?:__aicore__|AICORE|PTO_INTERNAL|PTO_INST|__tf__|__simd_vf__|__simt_vf__)\b")
_ABOUT_THE_WORD = re.compile(r"\b(?:define|undef|ifn?def|defined)[\s(]*$")
_END_OF_DIRECTIVE = re.compile(r"(?<!\\)\n|\Z")


def left_out(texts: Mapping[Path, str]) -> dict[Path, str]:
    """Empty each kernel, then blank out the device's functions and classes that nothing names any more."""
    aliases = [name for source in texts.values() for name in _ALIAS.findall(text.code_only(source))]
    marker = re.compile(rf"\b(?:{'|'.join(['__global__', *aliases])})\b")
    emptied = {path: _without_kernel_bodies(source, marker) for path, source in texts.items()}
    return host_code.without_unreached(emptied, lambda code: bool(_ON_DEVICE.search(code) and not marker.search(code)))


def _without_kernel_bodies(source: str, marker: re.Pattern[str]) -> str:
    code = text.code_only(source)
    outside_macros = text.without_directives(code)
    parts, done = [], 0
    for start, end, is_in_macro in _bodies(code, outside_macros, marker):
        if start >= done:
            body = source[start:end]
            parts += [
                source[done:start],
                dialect.blank_keeping_continuations(body) if is_in_macro else text.emptied(body),
            ]
            done = end
    return "".join([*parts, source[done:]])


def _bodies(code: str, outside_macros: str, marker: re.Pattern[str]) -> Iterator[tuple[int, int, bool]]:
    """Give the span inside each kernel's braces, and whether a macro holds it."""
    for kernel in marker.finditer(code):
        if _ABOUT_THE_WORD.search(code, max(0, kernel.start() - 20), kernel.start()):
            continue
        is_in_macro = outside_macros[kernel.start()] == " "
        directive_end = _END_OF_DIRECTIVE.search(code, kernel.end())
        limit = directive_end.start() if is_in_macro and directive_end else len(code)
        start, depth = 0, 0
        for mark in re.compile(r"[{};]").finditer(code if is_in_macro else outside_macros, kernel.end(), limit):
            if mark[0] == ";" and not depth:
                break
            start = start or mark.end()
            depth += {"{": 1, "}": -1}.get(mark[0], 0)
            if depth <= 0:
                yield start, mark.start(), is_in_macro
                break

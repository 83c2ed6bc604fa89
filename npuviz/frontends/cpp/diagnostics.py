"""Turns the compiler's output into an error that starts at the user's own line."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from npuviz.frontends.cpp import operator_project, toolchain, vendor_names
from npuviz.frontends.cpp.build import Unit
from npuviz.isa.catalog import is_unmodelled
from npuviz.util.errors import CompileError, Error, SourceError, UnsupportedError

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_CALL_AS_POINTER = re.compile(r"value of type '<overloaded function type>' is not implicitly convertible.*LocalTensor<")
_MAX_OUTPUT_LINES = 30


class Diagnostic(NamedTuple):
    file: str
    line: int
    column: int
    message: str


def first_error(output: str) -> list[Diagnostic]:
    """Give the first error, followed by its notes."""
    found: list[Diagnostic] = []
    for file, line, column, level, message in _DIAGNOSTIC.findall(output):
        if level == "error" and found:
            break
        found.append(Diagnostic(file, int(line), int(column), message))
    return found


def is_about_entry(output: str) -> bool:
    """Say whether the user's file compiled, and only our use of the entry did not."""
    diagnostics = first_error(output)
    return bool(diagnostics) and diagnostics[0].file == toolchain.ENTRY_FILE


def explain(output: str, unit: Unit, context: str = "") -> Error:
    texts, output = unit.texts, output.replace(f"{operator_project.HOST_NAMESPACE}::", "")
    diagnostics = first_error(output)
    place = next((item for item in diagnostics if not toolchain.is_ours(item.file) and item.file[0] != "<"), None)
    if place is None:
        return CompileError(f"{next(iter(texts))} did not compile{context}:\n{_shortened(output)}")
    message = diagnostics[0].message
    source = _quoted_line(output, place, texts)
    where, quoted = f"{place.file}:{place.line}", f"\n{place.line:5} | {source}" if source else ""
    if missing := re.fullmatch(r"'(.+)' file not found.*", message):
        advice = "npuviz has no such header" if missing[1].startswith("pto/") else "pass its folder in `include_dirs`"
        return SourceError(f"{where}: cannot find the include file {missing[1]!r}; {advice}{quoted}")
    if unit.is_ascendc and (needed := _needed_from_build(unit, message)):
        return CompileError(f"{where}: {needed}{quoted}")
    if name := vendor_names.lacked(message, is_ascendc=unit.is_ascendc) or _unmatched_intrinsic(diagnostics):
        return UnsupportedError(f"{where}: npuviz does not model `{name}`{quoted}")
    if _CALL_AS_POINTER.match(message):
        advice = "our calls take wider integers than the vendor's, so wrap the call in a function with that signature"
        return UnsupportedError(f"{where}: npuviz does not model a pointer to a call of Ascend C's; {advice}{quoted}")
    output = _without_our_lines(output) if unit.is_ascendc else output
    return CompileError(
        f"{where}:{place.column}: {message}{quoted}\n\nThe compiler said{context}:\n{_shortened(output)}"
    )


def _unmatched_intrinsic(diagnostics: list[Diagnostic]) -> str:
    match = re.search(r"no matching function for call to '(\w+)'", diagnostics[0].message)
    is_own = any(item.message.startswith("candidate") and not toolchain.is_ours(item.file) for item in diagnostics)
    return match[1] if match and is_unmodelled(match[1]) and not is_own else ""


def _without_our_lines(output: str) -> str:
    """Keep what the compiler says about our headers, such as why an overload does not fit, but not their lines."""
    kept, is_ours = [], False
    for line in output.splitlines():
        if match := _DIAGNOSTIC.fullmatch(line):
            is_ours = toolchain.is_ours(match[1])
            if not is_ours or "candidate" in match[5] or match[4] == "error":
                kept.append(f"{match[4]}: {match[5]}" if is_ours else line)
        elif not line.startswith("In file included from") and not is_ours:
            kept.append(line)
    return "\n".join(kept)


def _needed_from_build(unit: Unit, message: str) -> str:
    """Say what to pass, if the compiler misses something that the build of an operator project gives."""
    if re.search(r"unknown type name '(?:NPUVIZ_TILING|\w*TilingData)'", message) and "GET_TILING_DATA" in unit.code:
        subject = "`GET_TILING_DATA` has no struct" if "NPUVIZ_TILING" in message else message
        return (
            f"{subject}; if the host defines it with `BEGIN_TILING_DATA_DEF`, keep that header in `op_host`, beside "
            "`op_kernel`, or pass its folder in `include_dirs`; a plain struct needs `REGISTER_TILING_DEFAULT`"
        )
    if not re.search(
        rf"'(?:{operator_project.MISSING}|{operator_project.KEY}|(?:ORIG_)?DTYPE_\w+|FORMAT_\w+)'", message
    ):
        return ""
    wanted: dict[str, object] = dict.fromkeys(operator_project.missing_types(unit.code, unit.macros), "half")
    stand_ins = [
        macro for macro in operator_project.macros(unit.code, unit.macros) if operator_project.MISSING in macro
    ]
    names = [macro.partition("=")[0] for macro in stand_ins]
    wanted |= {name: "FORMAT_ND" for name in names if name.startswith("FORMAT_")}
    keys = operator_project.tiling_keys(unit.code) if operator_project.KEY in names else []
    if keys:
        wanted[operator_project.KEY] = int(keys[0]) if keys[0].isdigit() else keys[0]
    if not wanted:
        return ""
    choice = f"; the kernel's tiling keys are {', '.join(keys[:20])}{', ...' * (len(keys) > 20)}" if keys else ""
    return f"the kernel needs macros from its project's build; pass your own values, as in `defines={wanted}`{choice}"


def _quoted_line(output: str, place: Diagnostic, texts: Mapping[Path, str]) -> str:
    """Prefer the compiler's own quotation, which follows `#line`, unless it shows our rewriting of `<<<>>>`."""
    quoted = re.search(rf"^{re.escape(place.file)}:{place.line}:.*\n *{place.line} \| (.*)", output, re.MULTILINE)
    if quoted and "npuviz::Launch" not in quoted[1]:
        return quoted[1].strip()
    lines = texts.get(Path(place.file).resolve(), "").split("\n")
    return lines[place.line - 1].strip() if place.line <= len(lines) else ""


def _shortened(output: str) -> str:
    lines = [line[:300] for line in output.splitlines() if not line.startswith("In file included from <built-in>")]
    return "\n".join(lines[:_MAX_OUTPUT_LINES] + (["..."] if len(lines) > _MAX_OUTPUT_LINES else []))

"""Builds an operator's host code, with driver/main.cpp, into a program for this machine."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from npuviz.frontends.cpp import dialect, text, toolchain
from npuviz.frontends.cpp.compile_limits import Rejection
from npuviz.hosts.compiler import native
from npuviz.hosts.operators.project import MAX_SOURCE_BYTES
from npuviz.util import build_cache
from npuviz.util.errors import CompileError, Error, SourceError, UnsupportedError

_HERE = Path(__file__).resolve().parent
# Unoptimised, it builds sooner and a crash has its own line. As with g++, a function may lack its `return`.
_LANGUAGE = ("-std=gnu++17", "-O0", "-gline-tables-only", "-gdwarf-4", "-fno-strict-return", f"-I{_HERE / 'include'}")
_IN_PRELUDE = re.compile(
    r"register/(?:op_def\w*|op_impl_registry|op_config_registry|device_op_impl_registry|register)\.h"
    r"|exe_graph/runtime/\w+\.h|runtime/(?:\w+_context|storage_shape|shape)\.h"
    r"|graph/(?:utils/type_utils|operator|ge_error_codes|ascend_string)\.h"
    r"|platform/platform_info(?:s_def)?\.h|ascendc/host_api/tiling/template_argument\.h"
)
# Headers of ours that stand in for the vendor's, unless the project has a file of that name.
_STAND_INS = {
    "logging": re.compile(r"(?:op_common/)?log/log\.h|(?:aclnn/)?opdev/op_log\.h"),
    "system_log": re.compile(r"(?:base|toolchain)/(?:alog_pub|dlog_pub|err_msg|slog)\.h"),
    "utilities": re.compile(
        r"(?:op_common/)?(?:op_host/)?"
        r"(?:util/(?:math|platform|shape)_util|infershape_(?:elewise|broadcast)_util|tiling_(?:base_)?util)\.h"
    ),
}
_VENDORS_HEADER = re.compile(
    r"(?:register|graph|exe_graph|platform|tiling|runtime|op_common|opdev|aclnn\w*|acl|hccl|atvoss|base|util|op_host)/.*"
)
_VENDORS_SCOPE = re.compile(r"(?:ge|gert|fe|Ops::Base|ops::Op\w+|platform_ascendc|matmul_tiling)(?:::.*)?|AscendC")
_VENDORS_NAME = re.compile(
    r"ASCENDC_TPL_\w+|OP_LOG\w+|OP_CHECK\w+|IMPL_OP\w+|REGISTER_OP\w+|REG_OP|ScalarType|ScalarVar"
)
_ERROR = re.compile(r"^(.+?:\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_MAX_LINES = 30


class Built(NamedTuple):
    program: Path
    texts: Mapping[Path, str]  # all the user's files that went into it


def build(sources: Sequence[Path], macros: Sequence[str], folders: Sequence[Path]) -> Built:
    texts: dict[Path, str] = {}
    for source in sources:
        texts |= text.read_with_includes(source, folders, _is_provided, MAX_SOURCE_BYTES)
    key = build_cache.digest(_fingerprint(), sources, list(texts.items()), macros, folders)
    try:
        program = build_cache.obtain(f"operator-{key}", lambda out: _build(sources, texts, macros, folders, out))
    except Rejection as rejection:
        raise _explained(str(rejection)) from None
    return Built(program, texts)


@cache
def _fingerprint() -> str:
    """Identify all of ours that goes into a build."""
    folders = (native.INCLUDE, _HERE / "include", _HERE / "driver")
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    compiler = Path(native.system_compiler()).resolve()
    contents = [path.read_bytes() for path in (*files, Path(__file__), Path(native.__file__))]
    return build_cache.digest(toolchain.fingerprint(), compiler, compiler.stat().st_mtime_ns, contents)


def _is_provided(header: str) -> bool:
    return bool(_IN_PRELUDE.fullmatch(header)) or (".." not in header and (native.INCLUDE / header).is_file())


def _build(
    sources: Sequence[Path], texts: Mapping[Path, str], macros: Sequence[str], folders: Sequence[Path], out: Path
) -> None:
    language: tuple[str | Path, ...] = (*_LANGUAGE, "-include-pch", _prelude())
    with tempfile.TemporaryDirectory(prefix="npuviz-") as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        scratch = Path(name)
        for header, content in _stand_ins(texts):
            (scratch / header).parent.mkdir(parents=True, exist_ok=True)
            (scratch / header).write_text(content, "utf-8", "surrogateescape")
        options: list[str | Path] = [
            *("-x", "c++", *language, "-ivfsoverlay", toolchain.overlay(texts, folders, scratch)),
            *(f"-D{macro}" for macro in macros),
            *(f"-I{folder}" for folder in (scratch / "first", *folders, scratch / "last")),
        ]
        driver = pool.submit(_driver, language)
        objects = {source: scratch / f"{number}.o" for number, source in enumerate(sources)}
        list(pool.map(lambda source: native.clang(*options, "-c", source, "-o", objects[source]), objects))
        # At fixed addresses, those of a crash can be looked up in the file.
        native.link("-no-pie", "-pthread", *objects.values(), driver.result(), "-o", out)


def _prelude() -> Path:
    def make(out: Path) -> None:
        header = _HERE / "include/npuviz_operator/prelude.hpp"
        native.clang("-x", "c++-header", *_LANGUAGE, "-Xclang", "-fno-pch-timestamp", header, "-o", out)

    return build_cache.obtain(f"operator-{_fingerprint()}.pch", make)


def _driver(language: Sequence[str | Path]) -> Path:
    def make(out: Path) -> None:
        native.clang(*language, "-c", _HERE / "driver/main.cpp", "-o", out)

    return build_cache.obtain(f"operator-{_fingerprint()}.o", make)


def _stand_ins(texts: Mapping[Path, str]) -> Iterator[tuple[str, str]]:
    """Give headers to write. Those in first/ hide the vendor's, and those in last/ yield to the user's."""
    for header in {name for source in texts.values() for name in dialect.includes(source)}:
        if _IN_PRELUDE.fullmatch(header):
            yield f"first/{header}", ""
        for ours, pattern in _STAND_INS.items():
            if pattern.fullmatch(header):
                yield f"last/{header}", f'#include "npuviz_operator/{ours}.hpp"\n'


def _explained(output: str) -> Error:
    """Refuse by name what we lack of the vendor's, and pass the user's own errors on."""
    errors = _ERROR.findall(output)
    lacked = {name: where for where, message in reversed(errors) if (name := _lacked(message))}
    if errors and _lacked(errors[0][1]):  # later errors may only follow from the first
        lines = [f"{where}: npuviz does not model `{name}`" for name, where in reversed(lacked.items())]
        return UnsupportedError("\n".join(lines))
    if errors and (missing := re.match(r"'(.+)' file not found", errors[0][1])):
        return SourceError(
            f"{errors[0][0]}: cannot find the include file {missing[1]!r}; pass its folder in `include_dirs`"
        )
    lines = [line[:300] for line in output.splitlines()[:_MAX_LINES]]
    return CompileError("\n".join(["the operator's host code did not build:", *lines]))


def _lacked(message: str) -> str:
    if match := re.match(r"'(.+)' file not found", message):
        return match[1] if _VENDORS_HEADER.fullmatch(match[1]) else ""
    if match := re.match(r"'(\w+)' is unavailable: npuviz", message):
        return match[1]
    if match := re.match(r"no \w+ named '(\w+)' in (?:namespace )?'([^']+)'", message):
        return f"{match[2]}::{match[1]}" if _VENDORS_SCOPE.fullmatch(match[2]) else ""
    if match := re.match(r"use of undeclared identifier '(\w+)'", message):
        return match[1] if _VENDORS_NAME.fullmatch(match[1]) else ""
    return ""

"""Compiles one source file of a host program to an object file."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from npuviz import targets
from npuviz.frontends.cpp import dialect, text, toolchain
from npuviz.hosts.compiler import device_code, native
from npuviz.hosts.compiler.module import Module
from npuviz.hosts.compiler.options import Options, Source
from npuviz.util import build_cache

_MAX_SOURCE_BYTES = 64 << 20
_DEVICE_INCLUDE = toolchain.HERE / "include"
_HAS_KERNELS = re.compile(r"\b(?:__global__|__aicore__|AICORE|ICPU_RUN_KF)\b|<<<.*>>>")
_LAUNCH_HEADER = re.compile(r"aclrtlaunch_(\w+)\.h")
_FOR_KERNELS = re.compile(r"(?:lib|impl|dav_\w+)/.*|kernel_\w+\.h|cpu_debug_launch\.h")
# With no CUDA installation and this version, clang makes the simplest stubs. See include/npuviz/host_half.hpp.
_AS_CUDA = (
    *("-x", "cuda", "--cuda-host-only", "-nogpuinc", "-nogpulib", "--cuda-path=/dev/null", "-U__CUDA__"),
    *("-Xclang", "-target-sdk-version=8.0", "-std=gnu++20", "-D__CCE__"),
)


def compile_source(source: Source, options: Options, arch: str, output: Path) -> None:
    """Raises Rejection if the compiler does."""
    path, folders, texts = source.path.resolve(), _folders(options), read(source, options)
    includes = {name for content in texts.values() for name in dialect.includes(content)}
    has_kernels = (
        path.suffix in (".asc", ".cce")
        or any(map(_is_for_kernels, includes))
        or any(_HAS_KERNELS.search(text.code_only(content)) for content in texts.values())
    )
    with tempfile.TemporaryDirectory(prefix="npuviz-") as name:
        scratch = Path(name)
        for header, content in _stand_ins(includes):
            (scratch / header).parent.mkdir(parents=True, exist_ok=True)
            (scratch / header).write_text(content, "utf-8", "surrogateescape")
        if has_kernels:
            as_text = {str(file): content for file, content in texts.items()}
            module = Module(
                as_text, arch, options.macros, list(map(str, folders)), options.core_type, options.auto_sync
            )
            (scratch / "module").write_bytes(module.packed())
            language = _host_half(texts, options, arch, scratch)
            texts = {file: dialect.for_host(content) for file, content in device_code.left_out(texts).items()}
        else:
            is_c = source.language == "c" or (path.suffix == ".c" and not source.language)
            language = ["-x", "c" if is_c else "c++", *filter(None, [options.standard]), *options.for_clang]
        native.clang(
            *language,
            *("-ivfsoverlay", toolchain.overlay(texts, folders, scratch)),
            *(f"-D{macro}" for macro in options.macros),
            *(f"-I{folder}" for folder in (scratch / "first", *folders)),
            *(f"-idirafter{folder}" for folder in (scratch / "last", _DEVICE_INCLUDE / "pypto")),
            *("-c", path, "-o", output),
        )
    _write_dependencies(options, texts, output)


def read(source: Source, options: Options) -> dict[Path, str]:
    return text.read_with_includes(source.path.resolve(), _folders(options), _is_provided, _MAX_SOURCE_BYTES)


def _folders(options: Options) -> list[Path]:
    return [folder for folder in options.include_dirs if folder.is_dir() and not folder.is_relative_to(native.INCLUDE)]


def _is_provided(header: str) -> bool:
    return (native.INCLUDE / header).is_file() or toolchain.provides(header)


def _is_for_kernels(header: str) -> bool:
    """Say whether this is a header that we have for kernels, and not for hosts."""
    is_hosts = (native.INCLUDE / header).is_file() or header == "iostream" or header.startswith(("acl/", "runtime/"))
    return toolchain.provides(header) and not is_hosts and ".." not in header


def _stand_ins(includes: set[str]) -> Iterator[tuple[str, str]]:
    """Give headers to write. Those in first/ hide the vendor's, and those in last/ yield to the user's."""
    for header in includes:
        if dialect.is_matmul_header(header):
            yield f"first/{header}", f'#include "{_DEVICE_INCLUDE}/ascendc/matmul.hpp"\nnamespace matmul = AscendC;\n'
        elif _is_for_kernels(header):
            ours = _DEVICE_INCLUDE / header
            yield f"first/{header}", f'#include "{ours}"\n' if ours.is_file() else ""
        elif kernel := _LAUNCH_HEADER.fullmatch(header):
            named = f'inline constexpr npuviz::KernelNamed aclrtlaunch_{kernel[1]}{{"{kernel[1]}"}};'
            yield f"first/{header}", f'#pragma once\n#include "npuviz/launch_by_name.hpp"\n{named}\n'
        elif _FOR_KERNELS.fullmatch(header) and ".." not in header:
            yield f"last/{header}", ""


def _host_half(texts: Mapping[Path, str], options: Options, arch: str, scratch: Path) -> list[str | Path]:
    """Give the options that make each kernel a stub, with the module packed in beside it."""
    path = next(iter(texts))
    is_ascendc = path.suffix == ".asc" or any(
        dialect.is_ascendc(source) or "tikicpulib.h" in dialect.includes(source) for source in texts.values()
    )
    prelude = _DEVICE_INCLUDE / "npuviz" / ("ascendc_prelude.hpp" if is_ascendc else "prelude.hpp")
    macros = [f'NPUVIZ_DEVICE_PRELUDE="{prelude}"', *toolchain.chip_macros(targets.by_name(arch))]
    macros += [macro for macro in options.macros if macro.startswith("_GLIBCXX")]  # the prelude has the library in it
    language = [*_AS_CUDA, *(f"-D{macro}" for macro in macros)]

    def precompile(out: Path) -> None:
        header = native.INCLUDE / "npuviz/host_half.hpp"
        native.clang(*language, "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp", "-S", header, "-o", out)

    precompiled = build_cache.obtain(f"host-{build_cache.digest(native.fingerprint(), macros)}.pch", precompile)
    first = [
        _DEVICE_INCLUDE / "ascendc/this_build.hpp",
        Path("assert.h"),
    ] * is_ascendc  # the host keeps its own `assert`
    return [
        *language,
        *("-include-pch", precompiled, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", scratch / "module"),
        *(word for header in first for word in ("-Xclang", "-include", "-Xclang", header)),
    ]


def _write_dependencies(options: Options, texts: Mapping[Path, str], output: Path) -> None:
    """Write the rule for `make` that -MD asks for. clang's own would name our temporary files."""
    words = options.dependency_file
    if "-MD" in words or "-MMD" in words:
        values = dict(pairwise(words))
        target = values.get("-MT") or values.get("-MQ") or _for_make(output)
        rule = f"{target}: {' '.join(map(_for_make, texts))}\n"
        Path(values.get("-MF") or output.with_suffix(".d")).write_text(rule, "utf-8", "surrogateescape")


def _for_make(path: Path) -> str:
    return re.sub(r"[ #]", r"\\\g<0>", str(path)).replace("$", "$$")

"""Driving the clang and wasm-ld that come in the ziglang wheel.

Source is parsed as for 64-bit Arm, which has the chip's type sizes and a built-in half. The resulting LLVM IR is
instrumented and only then compiled for WebAssembly.
"""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import Lock

from npuviz.frontends.cpp import dialect
from npuviz.frontends.cpp.compile_limits import CompileLimits
from npuviz.frontends.cpp.text import without_split_characters
from npuviz.frontends.pypto.context import Timer
from npuviz.targets import Target
from npuviz.util import build_cache
from npuviz.util.native import zig_folder

HERE = Path(__file__).resolve().parent
ENTRY_FILE = "<entry>"
PREAMBLE_FILE = "<preamble>"
_STACK_TOP = 4 << 20
_WASM = ("--target=wasm64-unknown-unknown",)
_LIBCXX_SETTINGS = (
    "ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=0 HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC=1 HAS_FILESYSTEM=0 "
    "DISABLE_VISIBILITY_ANNOTATIONS HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 HAS_RANDOM_DEVICE HAS_LOCALIZATION "
    "HAS_UNICODE HAS_WIDE_CHARACTERS PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE "
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"
)
_SYSTEM_HEADERS = (
    "libcxx/include libcxxabi/include include libc/include/aarch64-linux-musl libc/include/generic-musl "
    "libc/include/aarch64-linux-any libc/include/any-linux-any"
)
_BUFFERS = {"UBUF": "UB", "CBUF": "L1", "L0A": "L0A", "L0B": "L0B", "L0C": "L0C", "BIAS": "Bias", "FBUF": "Scaling"}
_shared_files = Lock()  # the builds for two kinds of core run side by side


@cache
def fingerprint() -> str:
    """Identify everything on our side that goes into a build."""
    files = sorted(path for path in HERE.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return build_cache.digest(version("ziglang"), zig_folder(), HERE, [path.read_bytes() for path in files])


def is_ours(file: str) -> bool:
    return (
        file in (ENTRY_FILE, PREAMBLE_FILE)
        or Path(file).is_relative_to(HERE)
        or Path(file).is_relative_to(zig_folder())
    )


def provides(header: str) -> bool:
    """Say whether an include finds a header of ours before any in the user's folders."""
    return dialect.is_vendor_header(header) or (not os.path.isabs(header) and os.path.isfile(HERE / "include" / header))


def _run(limits: CompileLimits, *arguments: str | Path, cwd: Path | None = None) -> str:
    return limits.run([zig_folder() / "zig", *arguments], cwd)


def own_limits() -> CompileLimits:
    """Give the limits for building what all kernels share. It is not charged to the one that comes first."""
    return CompileLimits(1, 600, 8 << 30)


def build_our_own(*arguments: str | Path) -> None:
    _run(own_limits(), *arguments)


def chip_macros(target: Target) -> list[str]:
    """Give all that the compiler is told of a chip: the vendor's macros, and the rules that our headers follow."""
    rules = target.rules
    return [
        *target.macros,
        *(f"PTO_{name}_SIZE_BYTES={target.memories[memory].size_bytes}u" for name, memory in _BUFFERS.items()),
        f"NPUVIZ_LEFT_BLOCKS=BLayout::{'RowMajor' if rules.left_layout == 'ZZ' else 'ColMajor'}",
        f"NPUVIZ_IMG2COL_SHARES_REGISTERS={rules.img2col_shares_registers:d}",
        f"NPUVIZ_L0_MOVES_USE_IMG2COL={rules.l0_moves_use_img2col:d}",
        f"NPUVIZ_START_TIMEOUT_TICKS={Timer.of(target).limit_ticks}",
    ]


def scalar_flags(*, is_cpp: bool = True) -> list[str]:
    """Give the flags that a kernel shares with the libraries that it is linked to."""
    folders = [folder for folder in _SYSTEM_HEADERS.split() if is_cpp or not folder.startswith("libcxx")]
    return [
        *("--target=aarch64-unknown-linux-musl", "-O0", "-nostdinc", "-fno-color-diagnostics"),
        *("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-stack-protector", "-fsigned-char"),
        *("-ffp-contract=off", "-fno-math-errno"),
        *(f"-D_LIBCPP_{setting}" for setting in _LIBCXX_SETTINGS.split()),
        *(f"-isystem{zig_folder() / 'lib' / folder}" for folder in folders),
    ]


def _language(target: Target) -> list[str]:
    return [
        *scalar_flags(),
        *("-std=c++20", "-g", "-fstandalone-debug", "-Wno-c++11-narrowing"),
        "-Wno-missing-template-arg-list-after-template-kw",  # the vendor's older clang takes `x.template f()`
        *(f"-D{macro}" for macro in chip_macros(target)),
        f"-I{HERE / 'include'}",  # before the user's folders, which may hold the vendor's headers
    ]


def _prelude(target: Target, name: str) -> Path:
    def make(out: Path) -> None:
        header = HERE / f"include/npuviz/{name}.hpp"
        build_our_own(
            "clang", "-x", "c++-header", "-w", *_language(target), "-Xclang", "-fno-pch-timestamp", header, "-o", out
        )

    with _shared_files:
        return build_cache.obtain(f"{name}-{build_cache.digest(fingerprint(), chip_macros(target))}.pch", make)


def _runtime() -> Path:
    def make(out: Path) -> None:
        unit = out.with_suffix(".cpp")
        unit.write_text("".join(f'#include "{path.name}"\n' for path in sorted((HERE / "runtime").glob("*.cpp"))))
        flags = ("-std=c++20", "-O2", "-nostdinc", "-ffreestanding", "-fno-exceptions", "-mbulk-memory")
        build_our_own("clang", *_WASM, *flags, f"-I{HERE / 'runtime'}", "-c", unit, "-o", out)

    with _shared_files:
        return build_cache.obtain(f"runtime-{fingerprint()}.o", make)


def _make_empty(folder: Path, headers: Sequence[str]) -> None:
    for header in headers:
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        (folder / header).touch()


def overlay(texts: Mapping[Path, str], include_dirs: Sequence[Path], scratch: Path) -> Path:
    """Give a file for -ivfsoverlay, by which the compiler sees our decoded copies under the user's own paths."""
    copies = {}
    for number, (path, text) in enumerate(texts.items()):
        copies[path] = scratch / f"{number}.txt"
        copies[path].write_bytes(without_split_characters(text).encode())
    files = [
        {"type": "file", "name": str(spelled), "external-contents": str(copies[path])}
        for spelled, path in dialect.spellings(texts, include_dirs).items()
    ]
    listing = {"version": 0, "use-external-names": False, "roots": files}
    (scratch / "overlay.json").write_bytes(json.dumps(listing, ensure_ascii=False).encode(errors="surrogateescape"))
    return scratch / "overlay.json"


def to_ir(
    texts: Mapping[Path, str],
    tail: str,
    target: Target,
    macros: Sequence[str],
    include_dirs: Sequence[Path],
    limits: CompileLimits,
    *,
    preamble: str | None,
) -> tuple[str, str, list[Path]]:
    """Compile the first of `texts`, then `tail`. Give the IR, the warnings, and the user's other files that it read.

    Ascend C, and only it, has a `preamble`, which comes first.
    """
    is_ascendc = preamble is not None
    with limits.paused():
        prelude = _prelude(target, "ascendc_prelude" if is_ascendc else "prelude")
    included = [HERE / "include/ascendc/this_build.hpp", Path("preamble.hpp")] * is_ascendc + [next(iter(texts))]
    with tempfile.TemporaryDirectory(prefix="npuviz-") as name:
        scratch = Path(name)
        for text in texts.values():
            _make_empty(scratch / "vendor", dialect.vendor_headers(text))
            _make_empty(scratch / "toolkit", dialect.toolkit_headers(text) if is_ascendc else ())
        (scratch / "preamble.hpp").write_bytes(
            f'#line 1 "{PREAMBLE_FILE}"\n{preamble or ""}\n'.encode(errors="surrogateescape")  # it may name files
        )
        (scratch / "unit.cpp").write_bytes(f'#line 1 "{ENTRY_FILE}"\n{tail}\n'.encode())
        warnings = _run(
            limits,
            *("clang", "-x", "c++", *_language(target), "-include-pch", str(prelude)),
            *("-Wpre-c++20-compat", "-Wc++20-extensions"),  # for newer_cpp.py
            *("-ivfsoverlay", overlay(texts, include_dirs, scratch), "-fno-crash-diagnostics"),
            *(f"-D{macro}" for macro in macros),
            *(f"-I{folder}" for folder in ("vendor", *include_dirs, HERE / "include/pypto", "toolkit")),
            *(word for file in included for word in ("-Xclang", "-include", "-Xclang", str(file))),
            *("-MMD", "-MF", "unit.d", "-ferror-limit=200"),
            *("-fdebug-compilation-dir=.", "-Xclang", "-disable-llvm-passes"),
            *("-S", "-emit-llvm", "unit.cpp", "-o", "unit.ll"),
            cwd=scratch,
        )
        listed = re.findall(r"(?:\\[ #]|\S)+", os.fsdecode((scratch / "unit.d").read_bytes()))
        read = {Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in listed}
        others = {path.resolve() for path in read if path.is_absolute() and path.is_file() and not is_ours(str(path))}
        ir = limits.read(scratch / "unit.ll").decode(errors="replace").replace("\r\n", "\n")
        return ir, warnings, sorted(others - set(texts) - {prelude.resolve()})


def to_object(ir: str, out: Path, limits: CompileLimits) -> None:
    """Compile instrumented IR for WebAssembly."""
    out.with_suffix(".ll").write_bytes(ir.encode())
    flags = ("-O0", "-w", "-fno-crash-diagnostics")
    _run(limits, "clang", *_WASM, *flags, "-c", f"{out.stem}.ll", "-o", out.name, cwd=out.parent)


def link(unit: Path, libraries: Sequence[Path], limits: CompileLimits, *, imports_the_rest: bool = False) -> bytes:
    """Link a kernel to the runtime. A Rejection lists every symbol that is still undefined."""
    with limits.paused():
        runtime = _runtime()
    undefined = ["--import-undefined"] if imports_the_rest else ["--error-limit=0", "--no-demangle"]
    _run(
        limits,
        *("wasm-ld", "-mwasm64", "--no-entry", "--threads=1", "--fatal-warnings", *undefined),
        *("--stack-first", "-z", f"stack-size={_STACK_TOP}", "--no-growable-memory", "--strip-all"),
        "--allow-multiple-definition",  # the first is taken, so a kernel may have a function that a library has too
        *map(str, (unit.name, runtime, *libraries, "-o", "unit.wasm")),
        cwd=unit.parent,
    )
    return limits.read(unit.with_name("unit.wasm"))

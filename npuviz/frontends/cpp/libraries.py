"""Links a kernel to the runtime, and to the C library, compiler runtime and C++ library that the ziglang wheel ships.

The wheel has them as source. A piece is built when a kernel first needs it, and is instrumented as a kernel is, so it
can be given pointers to global memory. What would need an operating system is left out, and so is refused by name.
"""

import re
import tempfile
from functools import cache, partial
from pathlib import Path
from threading import Lock

from npuviz.frontends.cpp import text, toolchain
from npuviz.frontends.cpp.compile_limits import CompileLimits, Rejection
from npuviz.frontends.cpp.instrument import instrument
from npuviz.frontends.cpp.ir import Module
from npuviz.util import build_cache
from npuviz.util.errors import UnsupportedError
from npuviz.util.native import zig_folder

# Paths are under the wheel's `lib`. Each of musl's files is a piece; Zig's two libraries can only be built whole.
_MUSL_FILES = ("libc/musl/src/math/*.c", "libc/musl/src/complex/*.c")
_ZIG_FILES = {
    "compiler_rt.zig": ["compiler_rt.zig", "compiler_rt/*.zig"],
    "c.zig": [f"c/{name}.zig" for name in "ctype inttypes math stdlib stdlib/* string strings wchar".split()],
}
_ZIG_TARGETS = {"compiler_rt.zig": ("-target", "wasm64-freestanding"), "c.zig": ("-target", "wasm64-wasi-musl", "-lc")}
_IN_RUNTIME = ("acosh", "acoshf", "div", "memcpy", "memmove", "memset", "strlen")
_LIBCXX_FILES = {
    "libcxx/src/algorithm.cpp": r"6__sortI",
    "libcxx/src/functional.cpp": r"13__hash_memory",
    "libcxx/src/hash.cpp": r"12__next_prime",
    "libcxx/src/memory.cpp": r"14__shared_count|19__shared_weak_count|5alignE",
    "libcxx/src/string.cpp": r"12basic_stringI|9to_stringE|plIcNS_11char_traits|\dsto[a-z]+E",
}
_C_DEFINITION = re.compile(
    r"^(?!static)\w[\w *]*?(\w+)(?:\(.*[^;\n]$|(?:\[.*\])? *=)|^weak_alias\(\w+, *(\w+)\)", re.MULTILINE
)
_ZIG_EXPORT = re.compile(r'\bsymbol\(.*, "(\w+)"\)')
_ZIG_ALIAS = re.compile(r"^@(\w+) = .* alias (.+?) (\(.*\)), ptr (@.*)", re.MULTILINE)
# Zig's comparisons of two long doubles give 64 bits, and the calls that LLVM makes take 32.
_COMPARISON = """define i32 @{}(fp128 %a, fp128 %b) {{
  %wide = call i64 {}(fp128 %a, fp128 %b)
  %narrow = trunc i64 %wide to i32
  ret i32 %narrow
}}"""
_building = Lock()  # the builds for two kinds of core run side by side


def to_wasm(ir: str, limits: CompileLimits) -> bytes:
    """Compile instrumented IR and link it. Functions that nothing defines become imports."""
    with tempfile.TemporaryDirectory(prefix="npuviz-") as name:
        unit = Path(name, "unit.o")
        toolchain.to_object(ir, unit, limits)
        pieces: dict[str, Path] = {}
        while True:
            try:
                return toolchain.link(unit, [pieces[source] for source in sorted(pieces)], limits)
            except Rejection as rejection:
                output = str(rejection)
            if mismatch := re.search(r"function signature mismatch: (\S+)", output):
                raise UnsupportedError(f"the kernel declares `{mismatch[1]}` with other types than its library has")
            sources = {_source_of(symbol) for symbol in re.findall(r"undefined symbol: (\S+)", output)}
            if not (wanted := sources - {"", *pieces}):
                return toolchain.link(unit, list(pieces.values()), limits, imports_the_rest=True)
            with limits.paused():
                pieces |= {source: _piece(source) for source in wanted}


def _source_of(symbol: str) -> str:
    for source, names in _LIBCXX_FILES.items():
        if re.match(rf"_Z(?:T[VI])?NK?St3__1(?:{names})", symbol):
            return source
    return _c_sources().get(symbol, "")


@cache
def _c_sources() -> dict[str, str]:
    """Give the piece that defines each C name. Where two do, as with `fma`, musl's is taken."""
    folder = zig_folder() / "lib"
    sources: dict[str, str] = {}
    for piece, patterns in _ZIG_FILES.items():
        for path in (path for pattern in patterns for path in folder.glob(pattern) if "_test" not in path.name):
            sources |= dict.fromkeys(_ZIG_EXPORT.findall(path.read_text("utf-8")), piece)
    for path in sorted(path for pattern in _MUSL_FILES for path in folder.glob(pattern)):
        code = text.without_disabled(path.read_text("utf-8"))
        names = (defined or alias for defined, alias in _C_DEFINITION.findall(code))
        sources |= dict.fromkeys(names, path.relative_to(folder).as_posix())
    return {name: source for name, source in sources.items() if name not in _IN_RUNTIME}


def _piece(source: str) -> Path:
    def make(out: Path) -> None:
        limits = toolchain.own_limits()
        toolchain.to_object(instrument(Module(_ir_of(source, out.parent)), limits)[0], out, limits)

    with _building:
        return build_cache.obtain(f"library-{toolchain.fingerprint()}/{source.replace('/', '-')}.o", make)


def _if_own(source: str, alias: re.Match[str]) -> str:
    """Keep one of Zig's exports only if it is to come from this piece, whatever else is linked."""
    name, result, parameters, function = alias.groups()
    if _c_sources().get(name) != source:
        return f"declare {result} @{name}{parameters}"
    return _COMPARISON.format(name, function) if (result, parameters) == ("i64", "(fp128, fp128)") else alias[0]


def _ir_of(source: str, scratch: Path) -> str:
    folder, out = zig_folder() / "lib", scratch / "piece.ll"
    if source in _ZIG_TARGETS:
        caches = ("--cache-dir", scratch, "--global-cache-dir", scratch, "--zig-lib-dir", folder)
        flags = ("-O", "ReleaseSmall", "-fno-builtin", "-fstrip", "-fno-emit-bin", f"-femit-llvm-ir={out}")
        toolchain.build_our_own("build-obj", *_ZIG_TARGETS[source], *flags, *caches, folder / source)
        return _ZIG_ALIAS.sub(partial(_if_own, source), out.read_text("utf-8"))
    if source in _LIBCXX_FILES:
        language = ["-std=c++23", "-D_LIBCPP_BUILDING_LIBRARY"]
    else:
        # The generic headers have no assembly, and no rounding modes. `fma` wants one thing of musl's atomic.h.
        includes = [f"-I{folder / 'libc/musl' / name}" for name in ("arch/generic", "src/include", "src/internal")]
        language = ["-std=c99", "-D_XOPEN_SOURCE=700", "-D_ATOMIC_H", "-Da_clz_64=__builtin_clzl", *includes]
    # WebAssembly has no floating-point environment, and the back end crashes on code that asks for one.
    copy = scratch / Path(source).name
    copy.write_bytes((folder / source).read_bytes().replace(b"#pragma STDC FENV_ACCESS ON", b""))
    language += [f"-I{(folder / source).parent}", *toolchain.scalar_flags(is_cpp=source in _LIBCXX_FILES)]
    toolchain.build_our_own("clang", *language, "-S", "-emit-llvm", copy, "-o", out)
    return out.read_text("utf-8")

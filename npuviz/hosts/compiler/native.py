"""Compiling and linking for this machine: the `ziglang` wheel's clang, with the system's C++ library and linker."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from npuviz.frontends.cpp import toolchain
from npuviz.frontends.cpp.compile_limits import Rejection
from npuviz.util import build_cache
from npuviz.util.errors import UnsupportedError
from npuviz.util.native import zig_folder

HOSTS = Path(__file__).resolve().parents[1]
INCLUDE = HOSTS / "include"


@cache
def system_compiler() -> str:
    if found := shutil.which("g++"):
        return found
    raise UnsupportedError("a host program needs this system's C++ library and linker: install g++")


@cache
def fingerprint() -> str:
    """Identify everything that goes into what is built for hosts."""
    files = sorted(path for path in HOSTS.rglob("*") if path.suffix in (".h", ".hpp", ".cpp"))
    files += sorted(Path(__file__).parent.glob("*.py"))
    compiler = Path(system_compiler()).resolve()
    sources = [path.read_bytes() for path in files]
    return build_cache.digest(toolchain.fingerprint(), compiler, compiler.stat().st_mtime_ns, sources)


def clang(*arguments: str | Path) -> None:
    """Raises Rejection if the compiler does."""
    system_compiler()
    arguments = ("-Wno-missing-template-arg-list-after-template-kw", *arguments)  # the vendor's older clang takes it
    zig = zig_folder()
    common = ("-fPIC", "-O1", "-w", "-fno-color-diagnostics", "-fno-crash-diagnostics", "-Wno-c++11-narrowing")
    _run([zig / "zig", "clang", *common, f"-I{INCLUDE}", "-resource-dir", zig / "lib", *arguments])


def link(*arguments: str | Path) -> None:
    _run([system_compiler(), *arguments])


def _run(command: Sequence[str | Path]) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Rejection(done.stderr or f"{command[0]} stopped with status {done.returncode}")

"""Our own inner loops, compiled for this machine on first use by the compiler in the ziglang wheel.

Each has a twin in Python that gives the same results. The twin is the oracle in tests, and it runs where the compiled
loop cannot be built or loaded, or where NPUVIZ_PLAIN is set.
"""

import ctypes
import importlib.util
import os
import platform
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from npuviz.util import build_cache
from npuviz.util.errors import Error

_HERE = Path(__file__).resolve().parent
# No library is linked: the few C functions that the loops call are Python's own. Any processor of this kind will do,
# since a cache may be shared between machines.
_FLAGS = "-shared -nostdlib -std=c++20 -O2 -g0 -fPIC -mcpu=baseline -fno-exceptions -fno-rtti -ffp-contract=off"
_BUILD_SECONDS = 300


@cache
def zig_folder() -> Path:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise Error("C++ kernels need the ziglang package: reinstall npuviz with its dependencies")
    return Path(spec.origin).resolve().parent


class Library:
    """Its functions take and give 64-bit integers, which may be addresses."""

    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))
        self._functions: dict[str, Any] = {}

    def function(self, name: str, arguments: int) -> Any:
        if name not in self._functions:
            prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * arguments)
            self._functions[name] = prototype((name, self._library))
        return self._functions[name]


def library(source: Path) -> Library | None:
    """Give the compiled form of a C++ file, or None if its twin must run."""
    return None if os.environ.get("NPUVIZ_PLAIN") else _loaded(source)


@cache
def _loaded(source: Path) -> Library | None:
    def make(out: Path) -> None:
        command = [str(zig_folder() / "zig"), "cc", *_FLAGS.split(), f"-I{_HERE}", str(source), "-o", str(out)]
        scratch = {"ZIG_GLOBAL_CACHE_DIR": str(out.parent), "ZIG_LOCAL_CACHE_DIR": str(out.parent)}
        subprocess.run(command, env=os.environ | scratch, check=True, capture_output=True, timeout=_BUILD_SECONDS)

    texts = [path.read_bytes() for path in (source, _HERE / "native.hpp", *sorted(source.parent.glob("*.hpp")))]
    digest = build_cache.digest(version("ziglang"), platform.system(), platform.machine(), _FLAGS, texts)
    try:
        return Library(build_cache.obtain(f"{source.stem}-{digest}.so", make))
    except (OSError, subprocess.SubprocessError):
        return None


def address_of(array: Any) -> int:
    """Give where a NumPy array starts. It must be contiguous, and be kept for as long as the address is used."""
    address: int = array.ctypes.data
    return address


def checked(result: int) -> int:
    """A function that could not get memory gives -1."""
    if result == -1:
        raise MemoryError
    return result

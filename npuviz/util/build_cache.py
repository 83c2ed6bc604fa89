"""Files that are slow to make, kept by the hash of what they are made from."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

from npuviz.util.files import staged


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="surrogatepass")).hexdigest()[:32]


def folder() -> Path:
    """Give the user's cache folder, or a temporary one where that cannot be written."""
    return _usable(os.environ.get("NPUVIZ_CACHE_DIR") or platformdirs.user_cache_dir("npuviz"))


@cache
def _usable(wanted: str) -> Path:
    try:
        Path(wanted).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=wanted).close()
        return Path(wanted).absolute()
    except OSError:
        fallback = tempfile.mkdtemp(prefix="npuviz-")
        atexit.register(shutil.rmtree, fallback, ignore_errors=True)
        return Path(fallback)


def store(name: str, make: Callable[[Path], object]) -> Path:
    """Have `make` write a file, and publish it whole or not at all."""
    path = folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path) as scratch:
        make(scratch)
    return path


def obtain(name: str, make: Callable[[Path], object]) -> Path:
    path = folder() / name
    return path if path.is_file() else store(name, make)

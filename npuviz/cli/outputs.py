"""The files that a command is asked to write."""

from collections.abc import Iterable
from pathlib import Path

from npuviz.util import files
from npuviz.util.errors import ArgumentError

# `--html add.cpp x.npy`, with the page's name forgotten, must not cost the user a file.
_INPUT_SUFFIXES = ".cpp .cc .cxx .cce .asc .c .h .hpp .py .npy .bin".split()


def check_outputs(paths: Iterable[Path | None], source: Path) -> None:
    """Refuse, before the work, a path that cannot be written or that holds an input."""
    taken = {source.expanduser().resolve()}
    for path in filter(None, paths):
        final = files.writable(path)
        if final in taken or (final.suffix.lower() in _INPUT_SUFFIXES and final.exists()):
            raise ArgumentError(f"writing {path} would replace an input or another output; give it a name of its own")
        taken.add(final)

"""Edits to a kernel's files as a patch."""

import difflib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from npuviz.util import source_files
from npuviz.util.errors import SourceError
from npuviz.util.paths import short_name


def unified(texts: Mapping[str, tuple[str, str]]) -> bytes:
    """Take each file's text as it was read and as it is to be. Paths start at the current folder if it holds them all.

    A patch must match a file's own bytes, so it has that file's encoding and line endings.
    """
    paths = [os.path.realpath(file) for file in texts]
    here = os.path.realpath(os.getcwd())
    is_inside = all(os.path.commonpath([here, path]) == here for path in paths)
    folder = here if is_inside else os.path.commonpath([os.path.dirname(path) for path in paths])
    patch = b""
    for path, (file, (old, new)) in zip(paths, texts.items(), strict=True):
        name = Path(os.path.relpath(path, folder)).as_posix() if os.path.isfile(path) else short_name(file)
        patch += b"".join(_diff(os.fsencode(name), *_as_stored(file, old, new)))
    return patch


def _as_stored(file: str, old: str, new: str) -> tuple[bytes, bytes]:
    with suppress(SourceError, OSError):  # it is a cell, or has changed
        stored = Path(file).read_bytes()
        if b"\0" not in stored:  # no patch applies to UTF-16
            return stored, source_files.edited_bytes(file, old, new)
    return old.encode(), new.encode()


def _diff(name: bytes, old: bytes, new: bytes) -> Iterator[bytes]:
    name += b"\t" * (b" " in name)  # which tells git where such a name ends
    for line in difflib.diff_bytes(difflib.unified_diff, _lines(old), _lines(new), b"a/" + name, b"b/" + name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[bytes]:
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + [rest] * bool(rest)

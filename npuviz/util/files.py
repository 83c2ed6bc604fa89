"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from npuviz.util.errors import ArgumentError, SourceError


def as_path(path: object) -> Path:
    """Check a path that the user gave, and expand its `~`."""
    if not isinstance(path, str | os.PathLike) or not (text := os.fsdecode(path)) or "\0" in text:
        raise ArgumentError(f"the path must be a str or a Path that names a file, not {path!r:.80}")
    return Path(os.path.expanduser(text))


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Give a scratch path to make a file at. It takes the place of `path` if the block ends well."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)


def writable(path: str | os.PathLike[str]) -> Path:
    """Give the file that writing to a path would make or replace: through a link, as `open` goes."""
    final = Path(os.path.realpath(given := as_path(path)))
    if os.path.exists(final) and not final.is_file():
        raise SourceError(f"cannot write {given}: it is {'a folder' if final.is_dir() else 'not a regular file'}")
    if os.path.exists(final) and not os.access(final, os.W_OK):
        raise SourceError(f"cannot write {given}: it is read-only")
    if not os.path.isdir(final.parent):
        raise SourceError(f"cannot write {given}: there is no folder {final.parent}")
    return final


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that the user asked for. Whatever goes wrong, the file that was there is kept."""
    final = writable(path)
    try:
        with staged(final) as scratch, scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if final.exists():
                shutil.copymode(final, scratch)
    except OSError as error:
        raise SourceError(f"cannot write {os.fspath(path)}: {error.strerror or error}") from None

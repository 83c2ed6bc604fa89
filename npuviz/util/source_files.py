"""A kernel's files as they are on disk now, against the text that was read from them, whose lines end in newlines."""

import io
import os
import re
import tokenize
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from npuviz.util import files, text
from npuviz.util.errors import SourceError, errors_in
from npuviz.util.line_changes import stretches

_LINE_END = re.compile(r"(\r+\n|\r|\n)")
_END_OF_FILE = "\x1a"  # Ctrl-Z ends old DOS files
_MAX_BYTES_PER_CHARACTER = 12  # a line ending of three characters, in UTF-32


def _declared_encoding(path: str, data: bytes) -> str | None:
    """A Python file says what its encoding is."""
    try:
        return tokenize.detect_encoding(io.BytesIO(data).readline)[0] if path.endswith(".py") else None
    except SyntaxError as error:
        raise SourceError(error.msg) from None


def _decoded(path: str, data: bytes) -> str:
    encoding = _declared_encoding(path, data)
    return data.decode(encoding, "replace") if encoding else text.decode(data)


def _with_newlines(source: str) -> str:
    return _LINE_END.sub("\n", source.rstrip(_END_OF_FILE))


def _is_same(source: str, read: str) -> bool:
    """Python adds a newline to a last line that has none."""
    return _with_newlines(source).removesuffix("\n") == read.removesuffix("\n")


def present_text(path: str) -> str:
    with errors_in(path):
        return _with_newlines(_decoded(path, Path(path).read_bytes()))


@lru_cache(256)
def _differs(path: str, read: str, size_bytes: int, *stamps: int) -> bool:
    """The size and the stamps tell when to read the file again."""
    try:
        return size_bytes > _MAX_BYTES_PER_CHARACTER * (len(read) + 2) or not _is_same(present_text(path), read)
    except SourceError:
        return True


def changed(files_read: Mapping[str, str]) -> list[str]:
    """List the files whose text is no longer what was read. One that is gone, or was a cell, has no newer text."""
    found = []
    for path, read in files_read.items():
        if os.path.isfile(path):
            status = os.stat(path)
            if _differs(path, read, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino):
                found.append(path)
    return found


def as_saved(path: str, read: str) -> str | None:
    """Give a file's text with its own line endings; or None if it is gone, or is no longer what was read."""
    if not os.path.isfile(path) or changed({path: read}):
        return None
    with errors_in(path):
        return _decoded(path, Path(path).read_bytes())


def _with_endings_of(original: str, edited: str) -> str:
    """Give each line that stays its own ending, and a new line the commonest."""
    body = original.rstrip(_END_OF_FILE)
    parts, lines = _LINE_END.split(body), edited.split("\n")
    old_lines, old_endings = parts[::2], [*parts[1::2], ""]
    usual = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    endings = [usual] * len(lines)
    for stretch in stretches(old_lines, lines):
        for old, new in zip(stretch.old, stretch.new, strict=False):
            endings[new] = old_endings[old] or usual
    endings[-1] = ""
    return "".join(line + ending for line, ending in zip(lines, endings, strict=True)) + original[len(body) :]


def edited_bytes(path: str, read: str, edited: str) -> bytes:
    with errors_in(path):
        data = Path(path).read_bytes()
        original = _decoded(path, data)
    if not _is_same(original, read):
        raise SourceError(f"{path} has changed on disk since it was read, so nothing was written")
    edited, encoding = _with_endings_of(original, edited), _declared_encoding(path, data)
    try:
        return edited.encode(encoding) if encoding else text.encode_like(data, edited)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise SourceError(f"the encoding of {path} has no {character!r}, so nothing was written") from None


def rewrite(files_read: Mapping[str, str], edited: Mapping[str, str]) -> None:
    """Write in each file's own encoding and line endings. If one has changed since it was read, write none."""
    for path in edited:
        files.writable(path)
    contents = {path: edited_bytes(path, files_read[path], source) for path, source in edited.items()}
    for path, data in contents.items():
        with files.writing(path) as file:
            file.write(data)

"""The container of a saved run: a ZIP file of one JSON document and one pool of bytes. See docs/run-format.md."""

import hashlib
import json
import zipfile
import zlib
from importlib.metadata import version
from typing import Any, BinaryIO

import numpy as np

from npuviz.isa.dtypes import Array

VERSION = 2  # the newest

_LABEL, _DOCUMENT = "npuviz-run", "run.json"
_FIRST_NAME_AT = 30  # in a ZIP file
_LABEL_BYTES = 4096
_PIECE_BYTES = 4 << 20
_ALIGNMENT_BYTES = 8
_JSON_GROWTH = 24  # Python needs this many bytes for each one of `[{},{},...]`


class Unreadable(Exception):
    """Why a file cannot be opened."""


class Damaged(Exception):
    """What is wrong with a file that says it is a saved run."""


class TooLarge(Exception):
    """A run needs more memory than the limit allows."""


class Budget:
    """The memory that an opened run may take. Saving counts as opening does, so what is saved also opens."""

    def __init__(self, limit_bytes: int) -> None:
        self.limit_bytes = limit_bytes
        self._spent_bytes = 0

    def spend(self, size_bytes: int, what: str) -> None:
        self._spent_bytes += size_bytes
        self.allow(self._spent_bytes, what)

    def allow(self, size_bytes: int, what: str) -> None:
        """Check a size that is only needed for a moment."""
        if size_bytes > self.limit_bytes:
            raise TooLarge(f"{what} would take more than max_bytes={self.limit_bytes:,} of memory")


class Packer:
    """Writes the pool as it fills, so that saving holds little of it in memory."""

    def __init__(self, archive: zipfile.ZipFile, budget: Budget, format_version: int) -> None:
        self.budget, self.version = budget, format_version
        self._archive = archive
        self._offsets: dict[bytes, int] = {}
        self._pending = bytearray()
        self._pieces = 0
        label = {"version": format_version, "writer": f"npuviz {version('npuviz')}"}
        self._put(_LABEL, json.dumps(label).encode(), 0)

    def add(self, data: bytes | memoryview) -> int:
        """Give the offset of these bytes in the pool. Equal bytes are kept once."""
        key = hashlib.sha256(data).digest()
        if key not in self._offsets:
            self._offsets[key] = self._pieces * _PIECE_BYTES + len(self._pending)
            padding = -len(data) % _ALIGNMENT_BYTES
            self.budget.spend(len(data) + padding, "its values")
            for start in range(0, len(data), _PIECE_BYTES):
                self._pending += data[start : start + _PIECE_BYTES]
                if len(self._pending) >= _PIECE_BYTES:
                    self._flush()
            self._pending += bytes(padding)
        return self._offsets[key]

    def finish(self, document: dict[str, Any]) -> None:
        size_bytes = self._pieces * _PIECE_BYTES + len(self._pending)
        while self._pending:
            self._flush()
        text = json.dumps({"pool_bytes": size_bytes, **document}, separators=(",", ":"), allow_nan=False).encode()
        self.budget.spend(len(text) * _JSON_GROWTH, "its description")
        self._put(_DOCUMENT, text, 6)

    def _flush(self) -> None:
        piece = bytes(self._pending[:_PIECE_BYTES])
        del self._pending[:_PIECE_BYTES]
        # Computed floats hardly shrink, and deflating them would be most of the time that saving takes.
        sample = b"".join(piece[start : start + 4096] for start in range(0, len(piece), 1 << 17))
        is_worth_it = len(piece) < _PIECE_BYTES or len(zlib.compress(sample, 1)) < 0.85 * len(sample)
        self._put(f"pool/{self._pieces}", piece, 3 if is_worth_it else 0)
        self._pieces += 1

    def _put(self, name: str, data: bytes, level: int) -> None:
        member = zipfile.ZipInfo(name)  # which has no date, so that one run always gives the same file
        member.external_attr = 0o644 << 16
        self._archive.writestr(member, data, zipfile.ZIP_DEFLATED if level else zipfile.ZIP_STORED, level)


def unpack(file: BinaryIO, budget: Budget) -> tuple[dict[str, Any], Array]:
    """Give the document, and the pool, read-only."""
    start = file.read(_FIRST_NAME_AT + len(_LABEL))
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise _not_an_archive(start) from None
    with archive:
        if _LABEL not in archive.namelist():
            raise _not_an_archive(start) if start.endswith(_LABEL.encode()) else _foreign("another kind of ZIP file")
        _check_version(_object(_LABEL, _member(archive, _LABEL, _LABEL_BYTES)))
        budget.spend(_info(archive, _DOCUMENT).file_size * _JSON_GROWTH, "its description")
        document = _object(_DOCUMENT, _member(archive, _DOCUMENT, budget.limit_bytes))
        size_bytes = document.get("pool_bytes")
        if type(size_bytes) is not int or size_bytes < 0:
            raise Damaged(f"pool_bytes is {size_bytes!r:.40}, not a size")
        budget.spend(size_bytes, f"its {size_bytes:,} bytes of values")
        pool = np.empty(size_bytes, np.uint8)
        for number, offset in enumerate(range(0, size_bytes, _PIECE_BYTES)):
            place = pool[offset : offset + _PIECE_BYTES]
            if len(piece := _member(archive, f"pool/{number}", len(place))) != len(place):
                raise Damaged(f"pool/{number} has {len(piece):,} bytes, not {len(place):,}")
            place[:] = np.frombuffer(piece, np.uint8)
    pool.flags.writeable = False
    return document, pool


def _not_an_archive(start: bytes) -> Exception:
    if not start:
        return Unreadable("it is empty")
    if start.startswith(b"PK\3\4"[: len(start)]) and _LABEL.encode().startswith(start[_FIRST_NAME_AT:]):
        return Unreadable("it is truncated, or its end is damaged; copy or save it again")
    if start.lower().startswith(b"<!doctype html"):
        return _foreign("a web page, which opens in a browser")
    return _foreign(f"a file that starts with {start[:16]!r}")


def _foreign(what: str) -> Unreadable:
    return Unreadable(f"it is not a run that npuviz saved, but {what}")


def _check_version(label: dict[str, Any]) -> None:
    found = label.get("version")
    if type(found) is not int or found < 1:
        raise Damaged(f"its version is {found!r:.40}")
    if found > VERSION:
        raise Unreadable(
            f"it is in version {found} of the format, from {label.get('writer')!r:.40}, which is newer than the "
            f"version {VERSION} that this npuviz reads; upgrade npuviz"
        )


def _info(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    try:
        return archive.getinfo(name)
    except KeyError:
        raise Damaged(f"{name} is missing") from None


def _member(archive: zipfile.ZipFile, name: str, most_bytes: int) -> bytes:
    info = _info(archive, name)
    if info.file_size > most_bytes:
        raise Damaged(f"{name} is too large: it would unpack to {info.file_size:,} bytes, not {most_bytes:,} or fewer")
    # Python inflates these two a little at a time, but other methods without bound.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Damaged(f"{name} is neither stored nor deflated")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError) as error:
        raise Damaged(f"{name} cannot be unpacked ({str(error) or 'it ends early':.80})") from None


def _object(name: str, text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Damaged(f"{name} is not JSON ({error})") from None
    if not isinstance(value, dict):
        raise Damaged(f"{name} is not a JSON object")
    return value

"""Reads the folder that launch_folder.py writes. It may be a stranger's, or cut short by a crash."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from npuviz.formats import saved
from npuviz.formats.launch_folder import INDEX, LABEL, VERSION
from npuviz.formats.saved import codecs
from npuviz.formats.saved.archive import Budget, Damaged
from npuviz.formats.saved.codecs import COUNT, NUMBER, TEXT, Field, Struct, many, one_of, optional, plain, row
from npuviz.formats.summaries import FindingSummary, LaunchSummary, Summaries
from npuviz.isa.base import SEVERITIES
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util.errors import SourceError, errors_in

MAX_LINE_BYTES = 16 << 20
MAX_INDEX_BYTES = 1 << 30

_FINDING = Struct(
    FindingSummary,
    kind=TEXT,
    severity=one_of(*SEVERITIES),
    message=TEXT,
    help=TEXT,
    sites=many(row(TEXT, COUNT)),
    text=TEXT,
)
_LAUNCH = Struct(
    LaunchSummary,
    kernel=TEXT,
    chip=TEXT,
    core_type=TEXT,
    block_dim=COUNT,
    steps=COUNT,
    estimated_us=NUMBER,
    findings=many(_FINDING.codec),
    silenced=Field(COUNT, 0),
)
_ENTRY = plain(launch=Field(_LAUNCH.codec, None), file=Field(optional(TEXT), None), host=Field(_FINDING.codec, None))
_NO_POOL = codecs.Reader(np.zeros(0, np.uint8), {}, Budget(0))


class LaunchIndex:
    """What a folder lists. No run is read until it is asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.launches: list[LaunchSummary] = []
        self.host_findings: list[FindingSummary] = []
        self.is_torn = False  # its last line was never finished
        self._files: list[str | None] = []
        index = folder / INDEX
        with errors_in(index):
            if not os.path.lexists(index):
                raise SourceError("there is no such file, so `npuviz run --save` did not write this folder")
            if not self._holds(INDEX) or not index.is_file():
                raise SourceError("it is not a regular file inside the folder")
            if index.stat().st_size > MAX_INDEX_BYTES:
                raise SourceError(f"it is larger than {MAX_INDEX_BYTES >> 30} GiB; open its runs one by one")
            with index.open("rb") as file:
                self._read(_lines(file))

    def load(self, number: int, max_bytes: int) -> tuple[Record, Findings]:
        name, listed = self._files[number], self.launches[number]
        with errors_in(f"launch {number}"):
            if name is None:
                raise SourceError("it is listed, but `npuviz run` could not save it")
            if not self._holds(name):
                raise SourceError(f"its file, {name!r:.80}, is not one inside the folder")
            record, findings = saved.load(self._folder / name, max_bytes)
            if (record.launch.name, record.steps, len(findings)) != (listed.kernel, listed.steps, len(listed.findings)):
                raise SourceError(f"{name} is not the run that is listed; the folder may have been saved again since")
        return record, findings

    def _holds(self, name: str) -> bool:
        """Say whether a name leads to no other folder, by a link or otherwise."""
        if not name.isprintable() or name != Path(name).name:
            return False
        return os.path.dirname(os.path.realpath(self._folder / name)) == os.path.realpath(self._folder)

    def _read(self, lines: Iterator[tuple[int, bytes]]) -> None:
        _check_label(next(lines, (0, b""))[1])
        known = Summaries()
        for number, line in lines:
            try:
                entry = _ENTRY.read(json.loads(line), _NO_POOL)
            except (ValueError, RecursionError, Damaged) as error:
                self.is_torn = not line.endswith(b"\n") and not isinstance(error, Damaged)
                if self.is_torn:
                    return
                reason = error.msg if isinstance(error, json.JSONDecodeError) else error
                raise SourceError(f"line {number:,} is damaged ({reason}); its runs still open one by one") from None
            if entry["launch"]:
                self.launches.append(known.shared(entry["launch"]))
                self._files.append(entry["file"])
            if entry["host"]:
                self.host_findings.append(entry["host"])


def _lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Give the lines that are not blank, with their numbers."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > MAX_LINE_BYTES:
            raise SourceError(f"line {number:,} is over {MAX_LINE_BYTES >> 20} MiB long; open its runs one by one")
        if line.strip():
            yield number, line


def _check_label(line: bytes) -> None:
    try:
        label: Any = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        label = None
    version = label.get(LABEL) if isinstance(label, dict) else None
    if type(version) is not int or version < 1:
        found = f"it starts with {line[:24]!r}" if line else "it is empty"
        raise SourceError(f"it is not the list, in UTF-8, that `npuviz run --save` writes: {found}")
    if version > VERSION:
        raise SourceError(
            f"it is in version {version!s:.20} of the format, which is newer than the version {VERSION} that this "
            "npuviz reads; upgrade npuviz"
        )

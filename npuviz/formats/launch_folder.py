"""A folder of saved runs, one for each launch of a program. Each is whole on disk before the next launch begins."""

import json
import re
from pathlib import Path

from npuviz.formats import saved
from npuviz.formats.summaries import FindingSummary, LaunchSummary
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError, Error, SourceError

INDEX = "launches.jsonl"
LABEL, VERSION = "npuviz-launches", 1
_RUN_NAME = re.compile(r"\d{4,}-\w*\.npuviz")


class LaunchFolder:
    """The index has one JSON object on each line: the version, and then a launch or a finding of the host's."""

    def __init__(self, path: Path) -> None:
        """Start the folder afresh. Only what an earlier program's launches left in it is removed."""
        self._path, self._count = path, 0
        try:
            path.mkdir(parents=True, exist_ok=True)
            runs = [file for file in path.iterdir() if _RUN_NAME.fullmatch(file.name)]
            if runs and not (path / INDEX).is_file():
                raise ArgumentError(f"saving in {path} could replace {runs[0].name}; give the launches a new folder")
            for file in runs:
                file.unlink()
            (path / INDEX).write_text(json.dumps({LABEL: VERSION}) + "\n")
        except OSError as error:
            raise SourceError(f"cannot save launches in {path}: {error.strerror}") from None

    def add(self, record: Record, findings: Findings, summary: LaunchSummary) -> None:
        """Raises Error if the run cannot be saved. It is listed even so."""
        name = re.sub(r"\W+", "_", summary.kernel.partition("<")[0])[:60]
        file, self._count = f"{self._count:04}-{name}.npuviz", self._count + 1
        entry = summary._asdict() | {"findings": [finding._asdict() for finding in summary.findings]}
        try:
            saved.save(record, findings, self._path / file, True, saved.MAX_BYTES)
        except Error:
            self._append({"launch": entry, "file": None})
            raise
        self._append({"launch": entry, "file": file})

    def add_host_finding(self, finding: FindingSummary) -> None:
        self._append({"host": finding._asdict()})

    def _append(self, entry: dict[str, object]) -> None:
        try:
            with (self._path / INDEX).open("a") as index:
                index.write(json.dumps(entry) + "\n")
        except OSError as error:
            raise SourceError(f"cannot write {self._path / INDEX}: {error.strerror}") from None

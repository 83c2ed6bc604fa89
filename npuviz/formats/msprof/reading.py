"""Finding out what a file or an `OPPROF_*` folder holds, and reading each thing from its best source."""

import re
from collections import defaultdict
from pathlib import Path

from npuviz.formats.msprof import channel_records, dumps, names, tables, traces, visualize_data
from npuviz.formats.msprof.capture import Capture, json_in
from npuviz.formats.msprof.csv_files import UnknownTable
from npuviz.util.errors import SourceError, errors_in
from npuviz.util.text import decode

# In a folder, names pick the files out from the many others that the profiler leaves there.
_NAMES = {
    "trace": re.compile(r".*trace.*\.json", re.IGNORECASE),
    "table": re.compile(r".*\.[ct]sv", re.IGNORECASE),
    "blocks": re.compile(r"visualize_data.*\.bin", re.IGNORECASE),
    "dump": dumps.FILE_NAME,
    "records": re.compile(r"timeline\.bin(\.\d+)?", re.IGNORECASE),
}
_MAIN_TABLES = re.compile(r"_exe|OpBasicInfo|PipeUtilization", re.IGNORECASE)
_ARCHIVES = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"\xd0\xcf": "a workbook",
}
_DEEPEST = 6  # device, operator, launch, `simulator`, core, file


def read(path: Path) -> Capture:
    capture = Capture()
    with errors_in(path):
        if not path.exists():
            raise SourceError("there is no such file or folder")
        if not path.is_dir() and not path.is_file():
            raise SourceError("it is not a regular file")
        files = _operator_files(path) if path.is_dir() else _one_file(path)
    _read_files(capture, files, is_folder=path.is_dir())
    if not capture.cores and not capture.details and set(capture.info) <= {"blocks"}:
        raise SourceError(f"{path}: it holds no instructions or counters. {' '.join(capture.notes)}".strip())
    return capture


def _format(name: str) -> str | None:
    return next((kind for kind, pattern in _NAMES.items() if pattern.fullmatch(name)), None)


def _one_file(path: Path) -> dict[str, list[Path]]:
    with path.open("rb") as file:
        head = file.read(4096)
    if not head.strip():
        raise SourceError("it is empty")
    for magic, what in _ARCHIVES.items():
        if head.startswith(magic):
            raise SourceError(f"it is {what}; unpack it, or save it as CSV")
    letters = re.sub(rb"[^\t-~]", b"", head).decode()  # whatever the encoding
    named = _format(path.name)
    if visualize_data.is_one(head):
        return {"blocks": [path]}
    if channel_records.is_one(head):
        return {"records": [path]}
    if named == "dump" or dumps.LINE.search(letters):
        found = dumps.FILE_NAME.fullmatch(path.name)
        others = (dumps.FILE_NAME.fullmatch(other.name) for other in sorted(path.parent.iterdir()))
        return {"dump": [path.with_name(it[0]) for it in others if it and it[1] == found[1]] if found else [path]}
    if re.match(r'\s*(\{\s*["}]|\[\s*[\]{])', letters):
        return {"trace": [path]}
    return {named or "table": [path]}


def _operator_files(folder: Path) -> dict[str, list[Path]]:
    launches: dict[Path, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for depth in range(_DEEPEST):
        for path in sorted(folder.glob("*/" * depth + "*")):
            parts = path.relative_to(folder).parts
            if (kind := _format(path.name)) and path.is_file() and not any(part.startswith(".") for part in parts):
                own = [
                    part for part in parts[:-1] if part not in ("dump", "simulator") and not names.names_a_core(part)
                ]
                launches[Path(*own)][kind].append(path)
    # An operator's own `dump` folder, beside those of its launches, holds only what is left over.
    found = [place for place, files in launches.items() if set(files) != {"dump"}] or list(launches)
    if not found:
        raise SourceError(
            "there is no trace.json, visualize_data.bin, CSV file, instruction dump or timeline.bin in this folder"
        )
    if len(found) > 1:
        listed = ", ".join(map(str, found[:8])) + ", ..." * (len(found) > 8)
        raise SourceError(f"it holds {len(found)} profiles; load the folder of one of them: {listed}")
    return launches[found[0]]


def _core_text(path: Path) -> str:
    """Give the part of a path that may name a core: the file's name, or else its folder's."""
    return path.name if names.names_a_core(path.name) else path.absolute().parent.name


def _read_traces(capture: Capture, paths: list[Path]) -> None:
    for path in paths:
        before = {event.core for event in capture.events}
        count = len(capture.events)
        with errors_in(path):
            traces.read(capture, json_in(decode(path.read_bytes())), _core_text(path))
            if before & {event.core for event in capture.events[count:]}:
                raise SourceError("another trace here covers the same cores; load one of the files")


def _read_files(capture: Capture, files: dict[str, list[Path]], is_folder: bool) -> None:
    # The board's tables come from different replays. Where they share a column, keep the one that pipe times go with.
    for path in sorted(files.get("table", ()), key=lambda path: "pipeutilization" in path.name.lower()):
        with errors_in(path):
            if "_code_exe" in path.name and not path.stat().st_size:
                capture.notes.append(f"{path.name} is empty.{tables.NEEDS_DEBUG_INFO}")
                continue
            try:
                tables.read(capture, decode(path.read_bytes()), path.name, _core_text(path))
            except UnknownTable:
                if not is_folder or _MAIN_TABLES.search(path.name):
                    raise
                capture.notes.append(f"{path.name} is not a table that npuviz knows, and is left out.")
    per_core = [path for path in files.get("trace", ()) if names.names_a_core(_core_text(path))]
    _read_traces(capture, [path for path in files.get("trace", ()) if path not in per_core])
    for path in files.get("blocks", ()):
        with errors_in(path):
            visualize_data.read(capture, path.read_bytes())
    if not capture.events:
        _read_traces(capture, per_core)
    if not capture.events and "dump" in files:
        dumps.read(capture, files["dump"])
    if not capture.events and "records" in files:
        channel_records.read(capture, files["records"])

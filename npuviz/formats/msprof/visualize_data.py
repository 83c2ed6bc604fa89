"""`visualize_data.bin`: blocks of JSON or source text, each behind a header of 12 bytes."""

import re
import struct
from collections.abc import Iterator
from math import isnan, nan
from typing import Any

from npuviz.formats.msprof import names, traces
from npuviz.formats.msprof.capture import Capture, InstructionTotal, LineTotal, json_in
from npuviz.targets import Core
from npuviz.util.errors import SourceError, errors_in
from npuviz.util.text import decode

_HEADER = struct.Struct("<QBBBB")  # size with padding, type, padding, version, signature
_SIGNATURE = 0x5A
_PATH_BYTES = 4096  # before source text, and not counted in its size
_SOURCE, _TRACE, _LINES, _INSTRUCTIONS = 1, 2, 3, 4
_DETAILS = {
    5: "basic info",
    6: "compute load figure",
    7: "compute load table",
    8: "memory map",
    9: "memory tables",
    12: "occupancy",
    13: "roofline",
    14: "cache",
    15: "stalls",
}
_FACTS = {"duration": "duration_us", "cur_freq": "current_mhz", "rated_freq": "rated_mhz"} | {
    name: name for name in ("block_dim", "mix_block_dim", "device_id", "pid")
}


def is_one(data: bytes) -> bool:
    return len(data) >= _HEADER.size and data[11] == _SIGNATURE and data[6:8] == b"\0\0"


def _split(data: bytes) -> Iterator[tuple[int, int, str, bytes]]:
    """Give each block's type, size, path and content."""
    at = 0
    while at < len(data):
        if len(data) - at < _HEADER.size:
            raise SourceError(f"it is cut short, inside the header at byte {at:,}")
        size, kind, _, _, signature = _HEADER.unpack_from(data, at)
        if signature != _SIGNATURE:
            raise SourceError(f"it is damaged: the header at byte {at:,} ends in {signature:#04x}, not 0x5a")
        start = at + _HEADER.size + _PATH_BYTES * (kind == _SOURCE)
        if start + size > len(data):
            raise SourceError(
                f"it is cut short: the block at byte {at:,} has {size:,} bytes, "
                f"and only {max(0, len(data) - start):,} are left"
            )
        path, content = data[at + _HEADER.size : start].partition(b"\0")[0], data[start : start + size].rstrip(b"\0")
        yield kind, size, path.decode(errors="replace"), content
        at = start + size


def read(capture: Capture, data: bytes) -> None:
    """Add what the capture does not have yet: in a folder, the other files say the same and more."""
    blocks = list(_split(data))
    capture.info["blocks"] = tuple((kind, size) for kind, size, _, _ in blocks)
    held = {_TRACE: bool(capture.events), _LINES: bool(capture.lines), _INSTRUCTIONS: bool(capture.instructions)}
    counted = Capture()
    for kind, _, path, content in blocks:
        if kind == _SOURCE:
            with errors_in(f"its copy of {path}"):
                capture.sources[path] = decode(content)
        elif not held.get(kind) and (kind in held or kind in _DETAILS):
            with errors_in(f"its block of type {kind}"):
                _add(capture, counted, kind, json_in(content.decode(errors="replace")))
    if not capture.counters:
        capture.counters = counted.counters


def _add(capture: Capture, counted: Capture, kind: int, block: Any) -> None:
    if kind == _TRACE:
        traces.read(capture, block, "")
        return
    if kind in _DETAILS:
        capture.details[_DETAILS[kind]] = block
    try:
        if kind == _LINES:
            capture.lines += _lines(block)
        elif kind == _INSTRUCTIONS:
            capture.instructions += _instructions(block)
        elif kind in _COUNTERS:
            if _DETAILS[kind] == "basic info":
                capture.info = _operator(block) | capture.info
            for core, name, value in _COUNTERS[kind](block, capture.info.get("op_type", "mix")):
                unit = "aic" if core.kind == "cube" else "aiv"
                counted.counters.setdefault(core, {})[f"{unit}_{name}"] = value
    except KeyError as error:
        raise SourceError(f"it has no {error}") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise SourceError(f"it is not laid out as expected ({error})") from None


def _number(value: Any) -> float:
    return nan if value in (None, "", "NA") else float(value)


def _per_core(block: Any, row: Any) -> Iterator[tuple[Core, int, int]]:
    """Give the calls and cycles of the cores that ran something. A board's rows have no cycles."""
    for name, calls, cycles in zip(block["Cores"], row["Instructions Executed"], row.get("Cycles", ()), strict=False):
        if int(calls) > 0:
            yield names.core_named(name), int(calls), int(cycles)


def _lines(block: Any) -> Iterator[LineTotal]:
    for file in block.get("Files") or ():
        for row in file["Lines"] or ():
            for core, calls, cycles in _per_core(block, row) if "Cycles" in row else ():
                yield LineTotal(core, str(file["Source"]), int(row["Line"]), calls, cycles)


def _instructions(block: Any) -> Iterator[InstructionTotal]:
    for row in block.get("Instructions") or ():
        for core, calls, cycles in _per_core(block, row) if "Cycles" in row else ():
            op, _, detail = row["Source"].partition(" ")
            pipe = names.our_pipe(row["Pipe"])
            yield InstructionTotal(core, op, int(row["Address"], 16), pipe, calls, cycles, detail=detail.strip())


def _operator(block: Any) -> dict[str, Any]:
    facts: dict[str, Any] = {name: str(block[name]) for name in ("name", "op_type", "soc") if name in block}
    for field, name in _FACTS.items():
        if not isnan(value := _number(block.get(field))):
            facts[name] = value if name == "duration_us" else int(value)
    return facts


# The functions below give a board's counters under the names that its CSV files use.
_Counters = Iterator[tuple[Core, str, float]]


def _durations(block: Any, op_type: str) -> _Counters:
    table = block.get("mix_block_detail") or block.get("block_detail") or {}
    for row in table.get("row") or ():
        cells = dict(zip(table["head_name"], row["value"], strict=False))
        for column, value in cells.items():
            name = column.partition("Duration")[0].strip() or op_type
            if "Duration" in column and "Block ID" in cells and not isnan(_number(value)):
                yield names.counted_core(int(cells["Block ID"]), name), "time(us)", _number(value)


def _units(block: Any, op_type: str) -> _Counters:
    for entry in block["core_memory_map"]:
        for name in ("Cube", "Vector", "Vector1"):
            unit = entry.get(name) or {}
            if op_type in ("mix", name.lower()) and (total := _number(unit.get("total_cycles"))) > 0:
                core = names.counted_core(int(entry["core_no"]), name)
                yield core, "total_cycles", total
                yield core, "cube_ratio" if name == "Cube" else "vec_ratio", _number(unit["cycle"]) / total


def _pipes(block: Any, op_type: str) -> _Counters:
    for entry in block["table_per_block"]:
        for table in entry["table_detail"]:
            found = re.fullmatch(r"Pipe(?: (Cube|Vector)(?: Core(\d))?)?", table["table_name"])
            if not found or not (found[1] or op_type in ("cube", "vector")):
                continue
            core = names.counted_core(int(entry["block_id"]), (found[1] or op_type) + (found[2] or ""))
            for row in table["row"]:
                cells, pipe = dict(zip(table["header_name"][1:], row["value"], strict=False)), row["name"].lower()
                if core.kind == "cube" or pipe not in ("mte1", "fixp"):
                    pipe = "fixpipe" if pipe == "fixp" else pipe
                    yield core, f"{pipe}_ratio", _number(cells.get("active rate(%)")) / 100
                    yield core, f"{pipe}_instructions", _number(cells.get("instructions"))
                    yield core, f"{pipe}_wait_cycles", _number(cells.get("wait cycles"))


_COUNTERS = {5: _durations, 8: _units, 9: _pipes}

"""The CSV files: the simulator's totals by instruction and by line, and a board's counters."""

from math import isnan

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import Capture, InstructionTotal, LineTotal
from npuviz.formats.msprof.csv_files import CsvTable, key
from npuviz.util.errors import SourceError, errors_in

_HEADERS = {
    "instructions": ("instr", "pipe", "call_count", "cycles"),
    "lines": ("code", "call_count", "cycles"),
    "counters": ("block_id", "sub_block_id"),
    "operator": ("Op Name", "Task Duration(us)"),
}
NEEDS_DEBUG_INFO = " Source lines need a kernel built with `-g`."
_UNITS = {"us)": "us)", "gb/s)": "GB/s)", "kb)": "KB)"}
_WORDS = {"Op Name": "name", "Op Type": "op_type"}
_NUMBERS = {
    "Task Duration(us)": "duration_us",
    "Block Dim": "block_dim",
    "Mix Block Dim": "mix_block_dim",
    "Device Id": "device_id",
    "Pid": "pid",
    "Current Freq": "current_mhz",
    "Rated Freq": "rated_mhz",
}


def read(capture: Capture, text: str, file_name: str, core_text: str) -> None:
    """Add a table, of whichever kind its header shows. The simulator's take their core from `core_text`."""
    table = CsvTable(text, _HEADERS)
    if not len(table):
        capture.notes.append(f"{file_name} has no rows." + NEEDS_DEBUG_INFO * (table.kind == "lines"))
    elif table.kind == "counters":
        _counters(capture, table)
    elif table.kind == "operator":
        _operator(capture, table)
    else:
        _totals(capture, table, core_text)


def _totals(capture: Capture, table: CsvTable, core_text: str) -> None:
    pipes = [names.our_pipe(pipe) for pipe in table.texts("pipe")]
    core = names.core_named(core_text, set(pipes))
    if any(row.core == core for row in (capture.lines if table.kind == "lines" else capture.instructions)):
        raise SourceError(f"another file here also has the {table.kind} of {names.core_name(core)}; load one of them")
    totals = zip(table.counts("call_count"), table.counts("cycles"), table.numbers("running_time(us)"), strict=True)
    if table.kind == "lines":
        places = map(names.place, table.texts("code"))
        capture.lines += [LineTotal(core, at.file, at.line, *total) for at, total in zip(places, totals, strict=True)]
        return
    addresses = table.counts("addr") if table.has("addr") else [0] * len(table)
    rows = zip(table.texts("instr"), addresses, pipes, totals, table.texts("detail"), strict=True)
    capture.instructions += [
        InstructionTotal(core, op, pc, pipe, *total, detail) for op, pc, pipe, total, detail in rows
    ]


def _counters(capture: Capture, table: CsvTable) -> None:
    rows = {}
    for row, (block, name) in enumerate(zip(table.counts("block_id"), table.texts("sub_block_id"), strict=True)):
        with errors_in(f"line {table.line(row)}"):
            if (core := names.counted_core(block, name)) in rows:
                raise SourceError(f"block {block}, {name} has a row already")
        rows[core] = capture.counters.setdefault(core, {})
    for column in dict.fromkeys(table.columns):
        if not column or key(column) in map(key, _HEADERS["counters"]):
            continue
        try:
            values = table.numbers(column)
        except SourceError:
            if key(column).startswith(("aic", "aiv")):
                raise
            capture.notes.append(f"The column {column!r:.40} does not hold numbers, and is left out.")
            continue
        for counters, value in zip(rows.values(), values, strict=True):
            counters[_counter_name(column)] = value


def _counter_name(column: str) -> str:
    """Spell the profiler's own columns as it does, however they were retyped."""
    if not key(column).startswith(("aic", "aiv")):
        return column
    name, bracket, unit = column.partition("(")
    return "_".join(name.lower().split()) + bracket + _UNITS.get(key(unit), unit)


def _operator(capture: Capture, table: CsvTable) -> None:
    if len(table) > 1:
        raise SourceError(f"it lists {len(table)} operators, but `msprof op` writes one to a file")
    capture.info |= {name: table.texts(column)[0] for column, name in _WORDS.items() if table.has(column)}
    for column, name in _NUMBERS.items():
        if not isnan(value := table.numbers(column)[0]):
            capture.info[name] = int(value) if value.is_integer() and name != "duration_us" else value

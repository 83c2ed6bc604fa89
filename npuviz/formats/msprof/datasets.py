"""A profile's contents as xarray objects."""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan, nan
from typing import Any

import numpy as np
import xarray as xr

from npuviz.formats.msprof import names
from npuviz.formats.msprof.capture import Capture, Event, InstructionTotal, LineTotal
from npuviz.record.launch import Launch
from npuviz.targets import Core

_COUNTED_PIPES = {
    "S": "scalar",
    "MTE2": "mte2",
    "MTE1": "mte1",
    "M": "cube",
    "V": "vec",
    "FIX": "fixpipe",
    "MTE3": "mte3",
}
_DTYPES = {"pipe": str, "op": str, "kind": str, "source": str, "file": object, "detail": object, "pc": np.uint64}


def _table(launch: Launch, dimension: str, cores: Iterable[Core], columns: Mapping[str, Sequence[Any]]) -> xr.Dataset:
    numbers = {core: number for number, core in enumerate(launch.cores)}
    columns = {"core": [numbers[core] for core in cores], **columns}
    variables: dict[str, Any] = {
        name: (dimension, np.array(values, _DTYPES.get(name, float if name.endswith("_us") else np.int64)))
        for name, values in columns.items()
    }
    return xr.Dataset(variables, {dimension: np.arange(len(columns["core"]))}, attributes(launch))


def attributes(launch: Launch) -> dict[str, Any]:
    costs = launch.target.costs
    return {"name": launch.name, "chip": launch.target.chip, "clock_mhz": costs.clock_mhz, "unit": costs.unit}


def events(launch: Launch, dimension: str, rows: Sequence[Event]) -> xr.Dataset:
    frames = [(names.stack_in(event.code) or (names.place(""),))[0] for event in rows]
    columns: dict[str, Sequence[Any]] = {name: [getattr(event, name) for event in rows] for name in ("pipe", "op")}
    columns |= {"file": [frame.file for frame in frames], "line": [frame.line for frame in frames]}
    others = ("start", "end", "start_us", "end_us", "kind", "pc", "detail")
    columns |= {name: [getattr(event, name) for event in rows] for name in others}
    table = _table(launch, dimension, (event.core for event in rows), columns)
    for name in ("start", "end"):
        table[name].attrs = {"units": "cycles", "note": launch.target.costs.unit}
    return table


def waits(launch: Launch, rows: Sequence[Event], setters: Sequence[int]) -> xr.Dataset:
    steps = [step for step, event in enumerate(rows) if event.kind == "wait"]
    flags = [names.flag_in(rows[step].detail) for step in steps]
    return (
        events(launch, "wait", [rows[step] for step in steps])
        .drop_vars("kind")
        .assign(
            step=("wait", np.array(steps, np.int64)),
            source=("wait", np.array([flag.source for flag in flags], str)),
            target=("wait", np.array([flag.target for flag in flags], str)),
            event=("wait", np.array([flag.event for flag in flags], np.int64)),
            set_step=("wait", np.array([setters[step] for step in steps], np.int64)),
        )
    )


def totals(launch: Launch, dimension: str, rows: Sequence[InstructionTotal] | Sequence[LineTotal]) -> xr.Dataset:
    fields = (InstructionTotal if dimension == "instruction" else LineTotal)._fields
    columns = {name: [getattr(row, name) for row in rows] for name in fields[1:]}
    return _table(launch, dimension, (row.core for row in rows), columns)


def _core_coords(launch: Launch, present: Iterable[Core]) -> tuple[list[Core], dict[str, Any]]:
    wanted = set(present)
    found = {number: core for number, core in enumerate(launch.cores) if core in wanted}
    coords = {name: ("core", [getattr(core, name) for core in found.values()]) for name in Core._fields}
    return list(found.values()), {"core": list(found), **coords}


def counters(launch: Launch, capture: Capture) -> xr.Dataset:
    cores, coords = _core_coords(launch, capture.counters)
    columns = dict.fromkeys(name for row in capture.counters.values() for name in row if name not in coords)
    variables = {name: ("core", [capture.counters[core].get(name, nan) for core in cores]) for name in columns}
    return xr.Dataset(variables, coords, attributes(launch))


def counted_usage(launch: Launch, capture: Capture) -> xr.Dataset | None:
    """Give each pipe's busy cycles from a board's counters, laid out as for a run; None if they do not say."""
    clock_mhz = launch.target.costs.clock_mhz
    elapsed, busy = {}, {}
    for core, row in capture.counters.items():
        unit = "aic" if core.kind == "cube" else "aiv"
        total = _known(row.get(f"{unit}_total_cycles", nan), row.get(f"{unit}_time(us)", nan) * clock_mhz)
        if total > 0:
            elapsed[core] = total
            busy[core] = [
                _known(
                    row.get(f"{unit}_{name}_ratio", nan) * total, row.get(f"{unit}_{name}_time(us)", nan) * clock_mhz
                )
                for name in _COUNTED_PIPES.values()
            ]
    if not elapsed:
        return None
    cores, coords = _core_coords(launch, elapsed)
    cycles = np.array([busy[core] for core in cores]).round()
    longest = round(max(elapsed.values()))
    overhead = max(0, round(capture.info.get("duration_us", 0) * clock_mhz) - longest)
    usage = xr.Dataset(
        {
            "busy": (("core", "pipe"), cycles),
            "stall": (("core", "pipe"), np.full_like(cycles, nan)),
            "elapsed": ("core", [round(elapsed[core]) for core in cores]),
        },
        coords | {"pipe": list(_COUNTED_PIPES)},
        attributes(launch) | {"cycles": longest, "launch_cycles": overhead},
    )
    return usage.isel(pipe=~np.isnan(cycles).all(axis=0))


def _known(value: float, otherwise: float) -> float:
    return otherwise if isnan(value) else value


def cores(launch: Launch, capture: Capture) -> xr.Dataset:
    present, coords = _core_coords(launch, capture.cores)
    return xr.Dataset({"name": ("core", [names.core_name(core) for core in present])}, coords)

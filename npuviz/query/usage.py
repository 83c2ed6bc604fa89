"""Where a run's time went, as labelled arrays."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from npuviz.isa.base import Frame, Instruction
from npuviz.isa.dtypes import Array
from npuviz.query import critical
from npuviz.query.spans import Spans
from npuviz.record.steps import Record


def working_frame(record: Record, instruction: Instruction) -> Frame:
    """Give an instruction's place in the source. That of a helper which only wraps a flag is its caller's."""
    working = record.working_functions
    return next((frame for frame in instruction.stack if (frame.file, frame.function) in working), instruction.frame)


def by_core(record: Record, spans: Spans | None = None) -> xr.Dataset:
    """Give the cycles for which each core's pipes are busy and stalled, and those for which the core runs."""
    spans, launch = spans or Spans(record), record.launch
    kinds, costs = launch.target.kinds, launch.target.costs
    used = {instruction.pipe for instruction in record.forms[0]}
    used |= {launch.target.issue_pipe} if spans.scalar.any() else set()
    # In the order that data flows, on every kind of core.
    places = sorted((at / len(kind.pipes), pipe) for kind in kinds.values() for at, pipe in enumerate(kind.pipes, 1))
    pipes = list(dict.fromkeys(pipe for _, pipe in places if pipe in used))
    forms, index = record.forms
    core, count = record.core[: record.steps].astype(np.int64), len(launch.cores)
    column = np.array([pipes.index(form.pipe) for form in forms], np.int64)[index[: record.steps]]
    has = {name: [pipe in kind.pipes for pipe in pipes] for name, kind in kinds.items()}
    busy, stall = (
        np.where([has[core.kind] for core in launch.cores], totals.reshape(count, len(pipes)), np.nan)
        for totals in spans.totals(core * len(pipes) + column, count * len(pipes))
    )
    if spans.scalar.any():
        busy[:, pipes.index(launch.target.issue_pipe)] += np.bincount(core, spans.scalar, count)
    starts, ends, work_ends = np.full(count, spans.end.max(initial=0)), *np.zeros((2, count), np.int64)
    np.minimum.at(starts, core, spans.start - spans.scalar)
    np.maximum.at(ends, core, spans.end)
    np.maximum.at(work_ends, core, spans.end * spans.works)
    elapsed, working = np.maximum(0, [ends - starts, work_ends - starts])
    first, last = (int((spans.start - spans.scalar).min()), int(spans.end.max())) if record.steps else (0, 0)
    variables = {
        "busy": (("core", "pipe"), busy),
        "stall": (("core", "pipe"), stall),
        "elapsed": ("core", elapsed),
        "working": ("core", working),
    }
    coords = {
        "core": np.arange(len(launch.cores)),
        "pipe": np.array(pipes, str),
        "kind": ("core", [core.kind for core in launch.cores]),
    }
    is_ours = costs.basis in ("estimated", "random")
    attrs = {
        "name": launch.name,
        "chip": launch.target.chip or launch.target.name,
        "clock_mhz": costs.clock_mhz,
        "unit": costs.unit,
        "cycles": last - first,
        "launch_cycles": first if is_ours else 0,
        "waves": max(1, launch.block_dim / launch.target.resident_blocks(launch.core_type)) if is_ours else 1,
        "next_block_cycles": costs.next_block_cycles if is_ours else 0,
    }
    return xr.Dataset(variables, coords, attrs)


def total_cycles(cores: xr.Dataset) -> int:
    return int(cores.attrs["cycles"] + cores.attrs.get("launch_cycles", 0))


def lanes(cores: xr.Dataset) -> list[tuple[str, str, str]]:
    """List the pipes that work or stall on some kind of core: a name for each, the kind and the pipe."""
    kinds = list(dict.fromkeys(cores["kind"].values.tolist()))
    used = (cores["busy"].values > 0) | (cores["stall"].values > 0)
    return [
        (f"{kind} {pipe}" if len(kinds) > 1 else pipe, kind, pipe)
        for kind in kinds
        for column, pipe in enumerate(cores["pipe"].values.tolist())
        if used[cores["kind"].values == kind, column].any()
    ]


def by_pipe(cores: xr.Dataset) -> xr.Dataset:
    """Average over the chip's cores that were used. One that ran several blocks counts once, with their sum."""
    names = lanes(cores)

    def mean(variable: str, kind: str, pipe: str) -> float:
        values = cores[variable].sel(pipe=pipe).values[cores["kind"].values == kind]
        known = values[~np.isnan(values)]
        return float(known.mean() * cores.attrs.get("waves", 1)) if len(known) else np.nan

    busy, stall = (np.array([mean(variable, *lane[1:]) for lane in names]) for variable in ("busy", "stall"))
    variables = {"busy": busy, "stall": stall, "share": busy / max(1, total_cycles(cores))}
    return xr.Dataset(
        {name: ("pipe", values) for name, values in variables.items()},
        {"pipe": np.array([lane[0] for lane in names], str)},
        {"unit": cores.attrs["unit"]},
    )


def balance(cores: xr.Dataset) -> float:
    """Give the time for which the average core has work, as a share of the longest. Kinds are not compared."""
    working, kinds = cores["working" if "working" in cores else "elapsed"].values, cores["kind"].values
    if not len(working) or not np.nanmax(working):
        return 1.0
    mine, waves = working[kinds == kinds[np.nanargmax(working)]], cores.attrs.get("waves", 1)
    starting = (waves - 1) * cores.attrs.get("next_block_cycles", 0)
    longest = cores.attrs["cycles"] if waves > 1 else np.nanmax(mine)
    return min(1.0, float((np.nanmean(mine) * waves + starting) / longest))


def _joined(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def by_line(spans: Spans, path: Array) -> xr.Dataset:
    """Sum over all cores, but for `critical`, the cycles that a line adds to the critical path."""
    record = spans.record
    forms, index = record.forms
    numbers: dict[tuple[object, ...], int] = {}
    examples: list[Instruction] = []
    sorts = []
    for instruction in forms:
        sorts.append(numbers.setdefault((instruction.stack, instruction.op, instruction.pipe), len(numbers)))
        if len(numbers) > len(examples):
            examples.append(instruction)
    places = [working_frame(record, instruction)[:2] for instruction in examples]
    sites = {place: number for number, place in enumerate(sorted(set(places)))}
    members: list[list[Instruction]] = [[] for _ in sites]
    sort = np.array(sorts, np.int64)[index[: record.steps]]
    for at in np.argsort(-np.bincount(sort, spans.end - spans.start, len(examples)), kind="stable"):  # longest first
        members[sites[places[at]]].append(examples[at])
    site = np.array([sites[place] for place in places], np.int64)[sort]

    def summed(cycles: Array | None, steps: Array | slice = slice(None)) -> tuple[str, Array]:
        return "line", np.bincount(site[steps], cycles, len(sites)).astype(np.int64)

    variables = {
        "count": summed(None),
        "busy": summed(spans.busy),
        "stall": summed(spans.stall),
        "contention": summed(spans.contention),
        "conflicts": summed(spans.conflicts),
        "scalar": summed(spans.scalar),
        "critical": summed(critical.lengths(spans, path), path),
    }
    coords = {
        "line": np.array([line for _, line in sites], np.int64),
        "file": ("line", np.array([file for file, _ in sites], object)),
        "op": ("line", np.array([_joined(item.op for item in items) for items in members], str)),
        "pipe": ("line", np.array([_joined(item.pipe for item in items) for items in members], str)),
    }
    return xr.Dataset(variables, coords, {"unit": record.launch.target.costs.unit})

"""A run's state as xarray objects. Each is a copy, which the caller may change."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from npuviz.engine.state import State
from npuviz.isa.coded import decode
from npuviz.isa.dtypes import Array, numpy_name
from npuviz.isa.operands import GM, Access, Tile
from npuviz.query import regions
from npuviz.query.occupancy import Occupancy, name_of
from npuviz.record.garbage import NEVER_WRITTEN
from npuviz.record.launch import GlobalArray, Launch, Table
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number


def like(array: GlobalArray, data: Array) -> xr.DataArray:
    """Give one value per element an argument's shape and labels."""
    return xr.DataArray(data.reshape(array.shape), coords=array.coords or None, dims=array.dims, name=array.name)


def number_text(value: Any) -> str:
    """Give the fewest digits that tell a value from its neighbours in its own type."""
    return str(value).replace("nan", "NaN")


class Arrays(Mapping[str, xr.DataArray]):
    """Array arguments by parameter name."""

    def __init__(self, launch: Launch, data: Callable[[int], Array]) -> None:
        self._launch, self._named = launch, launch.named
        self._data = data

    def __getitem__(self, name: str) -> xr.DataArray:
        if name not in self._named:
            raise KeyError(f"no array argument is named {name!r}; they are: {', '.join(self._named) or 'none'}")
        view = self._named[name]
        data = self._data(view.array)[view.offset_bytes : view.offset_bytes + view.size_bytes]
        return like(self._launch.as_array(view), data.copy().view(view.dtype))

    def __iter__(self) -> Iterator[str]:
        return iter(self._named)

    def __len__(self) -> int:
        return len(self._named)

    def __contains__(self, name: object) -> bool:
        return name in self._named

    def __repr__(self) -> str:
        views = self._named.values()
        return (
            "{" + ", ".join(f"{view.name!r}: <DataArray {numpy_name(view.dtype)} {view.shape}>" for view in views) + "}"
        )


def _core_coords(launch: Launch, cores: Sequence[int]) -> dict[str, Any]:
    block, kind, subblock = zip(*(launch.cores[core] for core in cores), strict=True)
    return {
        "core": list(cores),
        "block": ("core", list(block)),
        "kind": ("core", list(kind)),
        "subblock": ("core", list(subblock)),
    }


def memory(launch: Launch, state: State, name: str, dtype: DTypeLike) -> xr.DataArray:
    kinds = launch.target.kinds
    cores = [index for index, core in enumerate(launch.cores) if name in kinds[core.kind].memories]
    if not cores:
        present = dict.fromkeys(memory for core in launch.cores for memory in kinds[core.kind].memories)
        raise ArgumentError(
            f"the cores of this {launch.core_type} launch have no {name!r}; they have {', '.join(present)}"
        )
    element, size_bytes = regions.element_type(dtype), launch.target.memories[name].size_bytes
    if size_bytes % element.itemsize:
        raise ArgumentError(f"{name} cannot be read as {element}")
    buffers = [state.on_chip(core, name) for core in cores]
    written = np.stack([buffer.marks != NEVER_WRITTEN for buffer in buffers]).reshape(len(cores), -1, element.itemsize)
    coords = _core_coords(launch, cores)
    coords["address"] = ("address", np.arange(0, size_bytes, element.itemsize), {"units": "bytes"})
    coords["written"] = (("core", "address"), written.all(axis=-1))
    values = np.stack([buffer.contents() for buffer in buffers]).view(element)
    return xr.DataArray(values, coords, ("core", "address"), name, {"memory": name, "size_bytes": size_bytes})


def values(state: State, core: int, access: Access, part: tuple[slice, ...] = ()) -> tuple[Array, Array]:
    """Copy an access's elements, or part of them, and say which have been written."""
    marks = None if access.memory == GM else state.on_chip(core, access.memory).undefined(access)
    data = np.array(state.peek(core, access)[part])
    return data, np.ones(data.shape, bool) if marks is None else (marks[part] != NEVER_WRITTEN).all(axis=-1)


def numbers(state: State, region: regions.Region, part: tuple[slice, slice] = np.s_[:, :]) -> tuple[Array, Array]:
    """Like `values`, but with coded types as float32, and with `part` counting 4-bit floats singly."""
    if (axis := region.paired_axis) is None:
        data, written = values(state, region.core, region.access, part)
        return decode(data), written
    start, stop, step = part[axis].indices(region.extents[axis])
    pairs, wanted = list(part), [slice(None)] * 2
    pairs[axis], wanted[axis] = slice(start // 2, -(-stop // 2)), slice(start % 2, stop - start // 2 * 2, step)
    data, written = values(state, region.core, region.access, tuple(pairs))
    return decode(data, axis)[tuple(wanted)], written.repeat(2, axis)[tuple(wanted)]


def tile(state: State, core: int, tile: Tile, order: object) -> xr.DataArray:
    attrs = {"memory": tile.memory, "address": tile.address, "layout": tile.layout, "size_bytes": tile.size_bytes}
    if order == "memory":
        access = regions.as_stored(tile)
        offsets = access.pattern.offsets().ravel()
        row, col = divmod(regions.logical_order(tile), regions.stored_shape(tile)[1])
        data, written = map(np.ravel, values(state, core, access))
        valid = (row < tile.valid_rows) & (col < tile.valid_cols)
        along = {"row": row, "col": col, "valid": valid, "written": written}
        coords: dict[str, Any] = {name: ("address", column) for name, column in along.items()}
        coords |= {"address": ("address", offsets + access.address, {"units": "bytes"}), "core": core}
        return xr.DataArray(data, coords, ("address",), tile.name, attrs)
    if order != "logical":
        raise ArgumentError(f'order must be "logical" or "memory", not {order!r}')
    region = regions.of_tile(core, tile)
    (data, written), (rows, cols) = numbers(state, region), region.extents
    coords = {"row": np.arange(rows), "col": np.arange(cols), "core": core, "written": (("row", "col"), written)}
    return xr.DataArray(data, coords, ("row", "col"), tile.name, attrs)


def read(state: State, region: regions.Region, dtype: DTypeLike, start: object, stop: object) -> xr.DataArray:
    element, size_bytes = regions.element_type(dtype), regions.size_bytes(region)
    first = whole_number(f"the start, in bytes from that of `{region.name}`,", start, size_bytes)
    end = size_bytes if stop is None else whole_number(f"the stop, in bytes into `{region.name}`,", stop, size_bytes)
    count, rest = divmod(end - first, element.itemsize)
    if count < 0 or (rest and stop is not None):
        raise ArgumentError(f"bytes {first} to {end} are not a whole number of {element} values")
    access = regions.dense(region.store, regions.start(region) + first, element, 1, count)
    data, written = map(np.ravel, values(state, region.core, access))
    addresses = access.address + element.itemsize * np.arange(count)
    coords = {"address": ("address", addresses, {"units": "bytes"}), "written": ("address", written)}
    return xr.DataArray(data, coords, ("address",), region.name, {"memory": region.store.memory})


def memory_map(record: Record, held: Occupancy, name: str, core: int) -> xr.Dataset:
    names = [name_of(access) for access in held.writes]
    time = time_attrs(record)
    variables: dict[str, Any] = {
        "name": ("lifetime", np.array(names, str)),
        "address": ("lifetime", np.array([access.low for access in held.writes], np.int64), {"units": "bytes"}),
        "size_bytes": ("lifetime", np.array([access.high - access.low for access in held.writes], np.int64)),
        "start": ("lifetime", held.start.copy(), time),
        "end": ("lifetime", held.end.copy(), time),
        "written": ("lifetime", held.written.copy()),
        "last_read": ("lifetime", held.last_read.copy()),
        "aliased": ("lifetime", np.array([name in held.aliases for name in names], bool)),
    }
    attrs = {
        "memory": name,
        "core": core,
        "capacity_bytes": record.launch.target.memories[name].size_bytes,
        "high_water_bytes": held.high_water_bytes,
        "peak_live_bytes": held.peak_live_bytes,
        "aliases": {name: sorted(others) for name, others in held.aliases.items()},
    }
    return xr.Dataset(variables, attrs=attrs)


def table(facts: Table) -> xr.DataArray:
    cells = np.array(facts.rows, object).reshape(len(facts.rows), len(facts.columns))
    return xr.DataArray(cells, {"column": list(facts.columns)}, ("row", "column"), facts.title)


def time_attrs(record: Record) -> dict[str, str]:
    costs = record.launch.target.costs
    estimate = "an estimate" if costs.calibrated else "an uncalibrated estimate"
    return {"units": "cycles", "note": estimate if costs.basis == "estimated" else costs.unit}


def timeline(record: Record) -> xr.Dataset:
    forms, index = record.forms
    steps = record.steps

    def column(values: list[Any], dtype: DTypeLike) -> tuple[str, Array]:
        return "step", np.array(values, dtype)[index[:steps]]

    costs = record.launch.target.costs
    time = time_attrs(record)
    variables: dict[str, Any] = {
        "core": ("step", record.core[:steps].copy()),
        "pipe": column([instruction.pipe for instruction in forms], str),
        "op": column([instruction.op for instruction in forms], str),
        "file": column([instruction.frame.file for instruction in forms], object),
        "line": column([instruction.frame.line for instruction in forms], np.int64),
        "start": ("step", record.start[:steps].copy(), time),
        "end": ("step", record.end[:steps].copy(), time),
    }
    attrs = {"arch": record.launch.target.name, "core_type": record.launch.core_type, "clock_mhz": costs.clock_mhz}
    return xr.Dataset(variables, {"step": np.arange(steps)}, attrs)

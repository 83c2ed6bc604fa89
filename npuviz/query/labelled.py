"""A run's state as xarray objects. Each is a copy, which the caller may change."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike

from npuviz.engine.buffer import NEVER_WRITTEN
from npuviz.engine.record import Launch, Record
from npuviz.engine.state import State
from npuviz.errors import ArgumentError
from npuviz.isa.dtypes import BY_CPP_NAME, Array
from npuviz.isa.operands import Tile


class Arrays(Mapping[str, xr.DataArray]):
    """Array arguments by parameter name."""

    def __init__(self, launch: Launch, data: Callable[[int], Array]) -> None:
        self._arrays = launch.arrays
        self._index = {array.name: index for index, array in enumerate(launch.arrays)}
        self._data = data

    def __getitem__(self, name: str) -> xr.DataArray:
        if name not in self._index:
            raise KeyError(f"no array argument is named {name!r}; they are: {', '.join(self._index) or 'none'}")
        array = self._arrays[self._index[name]]
        values = self._data(self._index[name]).copy().view(array.dtype).reshape(array.shape)
        return xr.DataArray(values, coords=array.coords or None, dims=array.dims, name=name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __contains__(self, name: object) -> bool:
        return name in self._index

    def __repr__(self) -> str:
        return (
            "{" + ", ".join(f"{array.name!r}: <DataArray {array.dtype} {array.shape}>" for array in self._arrays) + "}"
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
    try:
        element = np.dtype(BY_CPP_NAME.get(dtype, dtype) if isinstance(dtype, str) else dtype)
    except TypeError:
        raise ArgumentError(f"{dtype!r} is not a dtype") from None
    size_bytes = launch.target.memories[name].size_bytes
    if element.hasobject or not element.itemsize or size_bytes % element.itemsize:
        raise ArgumentError(f"{name} cannot be read as {element}")
    buffers = [state.on_chip(core, name) for core in cores]
    written = np.stack([buffer.marks != NEVER_WRITTEN for buffer in buffers]).reshape(len(cores), -1, element.itemsize)
    coords = _core_coords(launch, cores)
    coords["address"] = ("address", np.arange(0, size_bytes, element.itemsize), {"units": "bytes"})
    coords["written"] = (("core", "address"), written.all(axis=-1))
    values = np.stack([buffer.contents() for buffer in buffers]).view(element)
    return xr.DataArray(values, coords, ("core", "address"), name, {"memory": name, "size_bytes": size_bytes})


def tile_values(state: State, core: int, tile: Tile) -> tuple[Array, Array]:
    """Give a tile's valid region, and which of its elements have been written."""
    access = tile.region(min(max(tile.valid_rows, 0), tile.rows), min(max(tile.valid_cols, 0), tile.cols))
    buffer = state.on_chip(core, tile.memory)
    marks = buffer.undefined(access)
    written = np.ones(access.pattern.shape, bool) if marks is None else (marks != NEVER_WRITTEN).all(axis=-1)
    return np.array(buffer.read(access)), written


def tile(state: State, core: int, tile: Tile) -> xr.DataArray:
    values, written = tile_values(state, core, tile)
    rows, cols = values.shape
    coords = {"row": np.arange(rows), "col": np.arange(cols), "core": core, "written": (("row", "col"), written)}
    attrs = {"memory": tile.memory, "address": tile.address, "layout": tile.layout, "size_bytes": tile.size_bytes}
    return xr.DataArray(values, coords, ("row", "col"), tile.name, attrs)


def timeline(record: Record) -> xr.Dataset:
    distinct, index = record.distinct
    steps = record.steps

    def column(values: list[Any], dtype: DTypeLike) -> tuple[str, Array]:
        return "step", np.array(values, dtype)[index[:steps]]

    costs = record.launch.target.costs
    time = {"units": "cycles", "note": "an estimate" if costs.calibrated else "an uncalibrated estimate"}
    variables: dict[str, Any] = {
        "core": ("step", record.core[:steps].copy()),
        "pipe": column([instruction.pipe for instruction in distinct], str),
        "op": column([instruction.op for instruction in distinct], str),
        "file": column([instruction.frame.file for instruction in distinct], object),
        "line": column([instruction.frame.line for instruction in distinct], np.int64),
        "start": ("step", record.start[:steps].copy(), time),
        "end": ("step", record.end[:steps].copy(), time),
    }
    attrs = {"arch": record.launch.target.name, "core_type": record.launch.core_type, "clock_mhz": costs.clock_mhz}
    return xr.Dataset(variables, {"step": np.arange(steps)}, attrs)

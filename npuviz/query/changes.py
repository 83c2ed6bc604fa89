"""What steps did to memory: one step's writes, a tile's history, and where NaN or infinity first appears."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from npuviz.engine.state import State
from npuviz.isa.dtypes import Array, is_float
from npuviz.isa.operands import GM, Access
from npuviz.isa.pattern import merge_runs
from npuviz.query import labelled, regions
from npuviz.query.cache import RecordCache
from npuviz.query.tiles import TileIndex, valid_access
from npuviz.query.touches import Store, Touches, byte_runs, meets, store_of
from npuviz.record.garbage import DEFINED
from npuviz.util.errors import ArgumentError

_MAX_HISTORY_BYTES = 1 << 30


class Written(NamedTuple):
    store: Store
    access: Access  # as the buffer's own core sees it
    before: Array
    after: Array
    changed: Array  # its bits differ, or it had never been written


def differs(before: Array, after: Array) -> Array:
    """Compare bits, so that a NaN equals itself."""
    old, new = (
        np.ascontiguousarray(data).view(np.uint8).reshape(*data.shape, data.itemsize) for data in (before, after)
    )
    return np.asarray((old != new).any(axis=-1))


def written(cache: RecordCache, step: int) -> list[Written]:
    instruction, core = cache.record.instructions[step], int(cache.record.core[step])
    places = [(store_of(cache.record, core, access), access._replace(peer=None)) for access in instruction.writes]
    before, after = (
        [labelled.values(state, store.number, access) for store, access in places]
        for state in map(cache.state, (step, step + 1))
    )
    return [
        Written(*place, old[0], new[0], differs(old[0], new[0]) | (old[1] != new[1]))
        for place, old, new in zip(places, before, after, strict=True)
    ]


def changes_by(cache: RecordCache, step: int) -> dict[str, xr.Dataset]:
    """Give what a step wrote, by the name of the tile or array."""
    found = {}
    for store, access, before, after, changed in written(cache, step):
        if not access.pattern.size_bytes:
            continue
        name, index = regions.locate(cache.record, store, access.tile, byte_runs(access))
        columns = {"before": before, "after": after, "changed": changed}
        found[regions.spelled(name, index) if name in found else name] = xr.Dataset(
            {key: (("row", "col"), data) for key, data in columns.items()},
            {"address": (("row", "col"), access.pattern.offsets() + access.address, {"units": "bytes"})},
            {"step": step, "memory": access.memory, "part": regions.spelled(name, index)},
        )
    return found


def history(cache: RecordCache, name: str, core: int, within: slice | None) -> xr.DataArray:
    record, tiles = cache.record, cache.derived(TileIndex, core)
    if within is not None and not (isinstance(within, slice) and within.step is None):
        raise ArgumentError(f"steps must be a range of step numbers such as slice(0, 1000), not {within!r}")
    last = tiles.find(name, record.steps)
    key = next(key for key in tiles.keys_named(name) if tiles.at(key, record.steps)[2:] == last[2:])
    forms = {tile: valid_access(tile) for tile in dict.fromkeys([last, *tiles.variables[key].tiles])}
    runs = merge_runs(np.concatenate([byte_runs(access) for access in forms.values()]))
    steps = cache.derived(Touches).steps(Store(last.memory, core), runs, writes=True).tolist()
    wanted = range(record.steps)[within or slice(None)]
    # A name may move from place to place. Only the writes to where it then was are its own.
    moments = [(step, forms.get(tile) or valid_access(tile)) for step in steps for tile in [tiles.at(key, step + 1)]]
    moments = [
        (step, access)
        for step, access in moments
        if step in wanted and (len(forms) == 1 or _writes_to(cache, step, Store(last.memory, core), access))
    ]
    shape = (len(moments), *map(max, zip(*(access.pattern.shape for access in forms.values()), strict=True)))
    if (size_bytes := np.prod(shape, dtype=np.int64) * (last.dtype.itemsize + 1)) > _MAX_HISTORY_BYTES:
        raise ArgumentError(
            f"the {len(moments):,} versions of `{name}` would take {size_bytes / 2**30:.1f} GiB; "
            f"ask for fewer, as in steps=slice(0, {moments[len(moments) * _MAX_HISTORY_BYTES // size_bytes][0]})"
        )
    data = np.full((*shape[:2], shape[2] * last.dtype.itemsize), 0xFF, np.uint8).view(last.dtype)
    is_written = np.zeros(shape, bool)
    for number, (step, access) in enumerate(moments):
        area = np.s_[number, : access.pattern.shape[0], : access.pattern.shape[1]]
        data[area], is_written[area] = labelled.values(cache.state(step + 1), core, access)
    writers = [record.instructions[step] for step, _ in moments]
    coords = {
        "step": np.array([step for step, _ in moments], np.int64),
        "op": ("step", np.array([writer.op for writer in writers], str)),
        "line": ("step", np.array([writer.frame.line for writer in writers], np.int64)),
        "row": np.arange(shape[1]),
        "col": np.arange(shape[2]),
        "core": core,
        "written": (("step", "row", "col"), is_written),
    }
    return xr.DataArray(data, coords, ("step", "row", "col"), last.name, {"memory": last.memory, "layout": last.layout})


def _writes_to(cache: RecordCache, step: int, store: Store, access: Access) -> bool:
    instruction, core, runs = cache.record.instructions[step], int(cache.record.core[step]), byte_runs(access)
    writes = instruction.writes + instruction.clobbers
    return any(store_of(cache.record, core, write) == store and meets(write, runs) for write in writes)


def _badness(state: State, store: Store, access: Access) -> Array:
    """Give 2 for a NaN, 1 for an infinity and 0 for the rest, and for whatever comes of never-written bytes."""
    access = access._replace(peer=None)
    if not is_float(access.pattern.dtype):
        return np.zeros((1, 1), np.int8)
    values = state.peek(store.number, access)
    with np.errstate(all="ignore"):
        bad = ~np.isfinite(values)
    if not bad.any():
        return np.zeros((1, 1), np.int8)
    if access.memory != GM and (marks := state.on_chip(store.number, access.memory).undefined(access)) is not None:
        bad &= (marks == DEFINED).all(axis=-1)
    with np.errstate(all="ignore"):
        return np.asarray(bad * (1 + np.isnan(values)), np.int8)


def non_finite(cache: RecordCache, start: int, stop: int, on: int | None = None) -> Iterator[tuple[int, str]]:
    """Give the steps that make or load a NaN or an infinity, rather than pass one on, and the element's name."""
    record, (forms, index) = cache.record, cache.record.forms
    floats = np.array([any(is_float(access.pattern.dtype) for access in item.writes) for item in forms], bool)
    steps = start + np.flatnonzero(floats[index[start:stop]])
    for step in (steps if on is None else steps[record.core[steps] == on]).tolist():
        instruction, core = record.instructions[step], int(record.core[step])
        state = cache.state(step)
        reads = (access for access in instruction.reads if access.memory != GM)
        worst = max((_badness(state, store_of(record, core, read), read).max() for read in reads), default=0)
        state = cache.state(step + 1)
        for access in instruction.writes:
            store = store_of(record, core, access)
            if (bad := _badness(state, store, access)).max() > worst:
                first = np.unravel_index(bad.argmax(), bad.shape)
                element = regions.locate(record, store, access.tile, regions.element_runs(access, first))
                yield step, f"{'NaN' if bad.max() == 2 else 'infinity'} in {regions.spelled(*element)}"
                break

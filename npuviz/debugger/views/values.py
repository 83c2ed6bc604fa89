"""What the heat map is of: a tile, an array or a whole buffer, through the lens that the user chose."""

from math import prod

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import heat, memory
from npuviz.debugger.views.pipes import Data
from npuviz.engine.history import NO_VALUES
from npuviz.isa.coded import CODED, PAIRS
from npuviz.isa.dtypes import BY_CPP_NAME, I4, U8, Array, is_numeric
from npuviz.isa.operands import GM, Tile, round_up
from npuviz.isa.pairs import paired_axis
from npuviz.query import changes, regions
from npuviz.query.occupancy import high_water, used_memories
from npuviz.query.regions import Region

_LINE_BYTES = 256  # to a row of the picture of a whole buffer


def choices(focus: Focus) -> Data:
    """List what there is to look at on the core in focus, besides its tiles."""
    return {
        "subjects": [*(array.name for array in focus.record.launch.arrays), *used_memories(focus.cache, focus.core)],
        "dtypes": [name for name, dtype in BY_CPP_NAME.items() if dtype != I4 and dtype.kind != "b"],
    }


def shown(focus: Focus) -> tuple[Region, str] | None:
    """Give what is on show, with one element to each point of the picture, and where its contents came from."""
    lens, origin = focus.lens, ""
    if lens.subject in choices(focus)["subjects"]:
        region = focus.region(lens.subject)
    elif selected := memory.selected(focus):
        region, origin = regions.of_tile(focus.core, selected[0]), selected[1]
    else:
        return None
    store, access, tile = region.store, region.access, region.access.tile
    if tile and (lens.as_stored or lens.dtype):
        access = regions.as_stored(tile)
    elif not tile and store.memory != GM:
        size_bytes = min(access.pattern.size_bytes, round_up(focus.derived(high_water)[store.memory], _LINE_BYTES))
        access = regions.dense(store, 0, U8, max(0, size_bytes) // _LINE_BYTES, _LINE_BYTES)
    if lens.dtype or not (is_numeric(access.pattern.dtype) or access.pattern.dtype in CODED):
        dtype, (rows, _) = regions.element_type(lens.dtype or U8), access.pattern.shape
        rows = rows if rows and access.pattern.size_bytes % (rows * dtype.itemsize) == 0 else 1
        cols = access.pattern.size_bytes // dtype.itemsize // rows
        access = regions.dense(store, access.address, dtype, rows, cols)._replace(tile=tile)
    if access is not region.access:
        region = region._replace(access=access, paired_axis=1 if access.pattern.dtype in PAIRS else None)
    return region, origin


def element(focus: Focus, row: int, col: int) -> regions.Part | None:
    """Give one point of the picture on show."""
    if not (found := shown(focus)):
        return None
    region = found[0]
    access, (rows, cols) = region.access, region.extents
    if not (0 <= row < rows and 0 <= col < cols):
        return None
    row, col = row // 2 if region.paired_axis == 0 else row, col // 2 if region.paired_axis == 1 else col
    size, cols = access.pattern.dtype.itemsize, access.pattern.shape[1]
    start = access.address + (access.pattern.offsets()[row, col] if access.tile else (row * cols + col) * size)
    runs = np.array([[start, start + size]], np.int64)
    return regions.Part(region, regions.spelled(*regions.locate(focus.record, region.store, access.tile, runs)), runs)


def _logical_order(tile: Tile) -> tuple[Array, int]:
    """Give each stored element's flat index in the logical tile, and that tile's width."""
    offsets = tile.region(*regions.stored_shape(tile)).pattern.offsets()
    if (axis := paired_axis(tile)) is not None:
        offsets = offsets.repeat(2, axis)
    return np.argsort(offsets, axis=None, kind="stable"), offsets.shape[1]


def _last_change(focus: Focus) -> str:
    step = focus.last_step()
    if step is None:
        return "no step is done yet"
    parts = [
        f"{int(data['changed'].sum()):,} of {data['changed'].size:,} in {name}"
        for name, data in changes.changes_by(focus.cache, step).items()
    ]
    return f"{focus.record.instructions[step].op} changed {', '.join(parts) or 'nothing'}"


def picture(focus: Focus) -> Data:
    if not focus.record.has_values:
        return {"missing": NO_VALUES}
    if not (found := shown(focus)):
        return {"missing": ""}
    (region, origin), lens = found, focus.lens
    access, tile = region.access, region.access.tile
    data = heat.heat_map(focus, region)
    rows, cols = region.extents
    element_bytes = access.pattern.dtype.itemsize if region.paired_axis is None else 0.5
    # An array of structs is shown as its bytes, which its own index does not count.
    is_raw = bool(lens.dtype) or (not tile and (access.memory != GM or rows * cols != prod(region.shape)))
    data |= {
        "name": region.name,
        "subject": None if tile else region.name,
        "lens": {"dtype": lens.dtype, "as_stored": lens.as_stored, "changes": lens.changes},
        "about": f"(row: {rows}, col: {cols})",
        "origin": _last_change(focus) if lens.changes else origin,
        # How to name a point: by its address, by its place in a logical tile, or by an array's own index.
        "address": access.address if is_raw or (tile and lens.as_stored) else None,
        "line_bytes": [cols * element_bytes, element_bytes],
        "shape": None if tile or is_raw else region.shape,
    }
    if tile and (lens.as_stored or lens.dtype):
        line = "column" if tile.layout == "DN" else "row" if tile.layout == "ND" else f"{tile.box[0]}x{tile.box[1]} box"
        data["about"] = f"as stored, a {line} to a line,"
    if tile and lens.as_stored and not lens.dtype and data["grid"][4:] == (1, 1):
        top, bottom, left, right, *_ = data["grid"]
        order, width = _logical_order(tile)
        order = order.reshape(rows, cols)[top:bottom, left:right]
        data["logical"] = {"order": heat.packed(order.astype(np.uint32)), "cols": width}
    if tile:
        data["about"] += f" at {tile.memory} {tile.address or 0:#06x}, {tile.layout}"
    elif access.memory == GM and not is_raw:
        data["about"] = f"{region.shape} in global memory"
    return data

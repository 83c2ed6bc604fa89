"""Values as shades: a card's thumbnail, and the heat map of a tile, an array or a buffer at the current zoom."""

import base64
from typing import NamedTuple

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.isa.coded import CODED, decode
from npuviz.isa.dtypes import F32, Array, DType, cpp_name, is_numeric
from npuviz.isa.operands import GM, Tile
from npuviz.query import changes, labelled, regions
from npuviz.query.tiles import valid_access
from npuviz.query.touches import READ, Store, Touches
from npuviz.record.steps import Record

_SAMPLE = 1 << 16
_THUMBNAIL = (6, 64)
_MAX_THUMBNAILS = 2048
_MAX_CELLS = 1 << 14  # sent to the page
_MAX_SCANNED = 1 << 20  # elements that are looked at; of more, a regular sample is
# Shades 0 to 252 run from the most negative value to the most positive.
_LAST_SHADE, _NOT_FINITE, _UNWRITTEN = 252, 254, 255
_CHANGED, _WRONG = 1, 2


def packed(values: Array) -> str:
    return base64.b64encode(np.ascontiguousarray(values).tobytes()).decode()


def _limit(values: Array) -> float:
    with np.errstate(all="ignore"):
        sizes = np.abs(decode(values[:: values.size // _SAMPLE | 1]).astype(np.float64))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]  # zeros would hide the few values of a sparse tile
    return float(f"{np.quantile(sizes, 0.99):.2g}") if sizes.size else 0.0


def scale(record: Record, dtype: DType) -> float:
    """Give the size of value at which the colours end if the run has one scale. It is from the arrays' own values."""
    arrays = record.launch.arrays
    versions = [
        *zip(arrays, (array.data for array in arrays), strict=True),
        *zip(arrays, record.final_arrays or (), strict=False),
    ]
    numeric = [(array, data) for array, data in versions if is_numeric(array.dtype) or array.dtype in CODED]
    # Values of a type that no array has are on their way to the outputs.
    written = {access.array for form in record.rows.templates for access in form.writes if access.memory == GM}
    names = {array.name for number, array in enumerate(arrays) if number in written}
    outputs = [version for version in numeric if version[0].name in names]
    alike = [version for version in numeric if version[0].dtype == dtype] or outputs or numeric
    return max((_limit(data.view(array.dtype)) for array, data in alike), default=0.0) or 1.0


def _own_scale(values: Array, written: Array) -> float:
    return _limit(values[written]) or 1.0


def _shades(values: Array, written: Array, limit: float) -> Array:
    with np.errstate(all="ignore"):
        real = values.astype(np.float64)
        shades = np.rint((np.clip(real / limit, -1, 1) + 1) * (_LAST_SHADE / 2))
    return np.where(written, np.where(np.isfinite(real), shades, _NOT_FINITE), _UNWRITTEN).astype(np.uint8)


def _thumbnails(record: Record, has_one_scale: bool) -> dict[tuple[int, Tile], tuple[int, Data]]:
    return {}


def thumbnail(focus: Focus, tile: Tile) -> Data:
    """Draw it again only after a write to its bytes, which most steps are not."""
    if not focus.record.has_values:
        return {"rows": 0, "cols": 0, "shades": ""}
    kept, key = focus.derived(_thumbnails, focus.has_one_scale), (focus.core, tile)
    if len(kept) > _MAX_THUMBNAILS:
        kept.clear()
    writes = focus.derived(_writes_near, focus.derived(Touches), focus.core, tile)
    if (done := int(writes.searchsorted(focus.position))) != kept.get(key, (None,))[0]:
        kept[key] = done, _thumbnail(focus, tile)
    return kept[key][1]


def _writes_near(record: Record, touches: Touches, core: int, tile: Tile) -> Array:
    uses, access = touches.of(Store(tile.memory, core)), valid_access(tile)
    return np.asarray(uses.step[(uses.role != READ) & (uses.low < access.high) & (uses.high > access.low)])


def _thumbnail(focus: Focus, tile: Tile) -> Data:
    values, written = labelled.numbers(focus.state(), regions.of_tile(focus.core, tile))
    rows, cols = (
        np.arange(min(size, most)) * size // max(1, min(size, most))
        for size, most in zip(values.shape, _THUMBNAIL, strict=True)
    )
    picked = rows[:, None], cols
    limit = focus.derived(scale, tile.dtype) if focus.has_one_scale else _own_scale(values, written)
    shades = _shades(values[picked], written[picked], limit)
    return {"rows": len(rows), "cols": len(cols), "shades": packed(shades), "any": bool(written.any())}


class Grid(NamedTuple):
    """The elements on show, and how many of them make one cell."""

    top: int
    bottom: int
    left: int
    right: int
    down: int
    across: int


def grid(shape: tuple[int, int], window: tuple[int, int, int, int] | None) -> Grid:
    top, bottom, left, right = window or (0, shape[0], 0, shape[1])
    bottom, right = min(bottom, shape[0]), min(right, shape[1])
    if top >= bottom or left >= right:  # the window was chosen on something larger
        top, bottom, left, right = 0, shape[0], 0, shape[1]
    down = across = 1
    while (rows := -((top - bottom) // down)) * (cols := -((left - right) // across)) > _MAX_CELLS:
        down, across = (down, 2 * across) if cols > 2 * rows else (2 * down, across)
    return Grid(top, bottom, left, right, down, across)


def _in_cells(values: Array, down: int, across: int) -> Array:
    """Give (row, column, element of the cell). The last cells are made up with copies of their edges."""
    values = np.pad(values, ((0, -len(values) % down), (0, -values.shape[1] % across)), "edge")
    rows, cols = len(values) // down, values.shape[1] // across
    return values.reshape(rows, down, cols, across).swapaxes(1, 2).reshape(rows, cols, -1)


def any_in_cells(mask: Array, cut: Grid) -> Array:
    mask = mask[cut.top : cut.bottom, cut.left : cut.right]
    for axis, size in enumerate((cut.down, cut.across)):
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], size), axis) if size > 1 else mask
    return mask


def _largest(values: Array, written: Array, down: int, across: int) -> tuple[Array, Array]:
    """Stand each cell's largest value for it, so that an outlier or a NaN still shows."""
    with np.errstate(all="ignore"):
        sizes = np.where(written, np.nan_to_num(np.abs(values.astype(F32)), nan=np.inf, posinf=np.inf), -1)
    chosen = _in_cells(sizes, down, across).argmax(axis=-1)
    rows = np.minimum(np.arange(len(chosen))[:, None] * down + chosen // across, len(values) - 1)
    cols = np.minimum(np.arange(chosen.shape[1]) * across + chosen % across, values.shape[1] - 1)
    return values[rows, cols], written[rows, cols]


def _wrong(focus: Focus, region: regions.Region) -> Array | None:
    compared = focus.mismatches.arrays if focus.mismatches else {}
    if region.store.memory != GM or region.name not in compared or focus.lens.dtype:
        return None
    return np.asarray(compared[region.name]["wrong"].values.reshape(region.access.pattern.shape))


def heat_map(focus: Focus, region: regions.Region) -> Data:
    access, lens = region.access, focus.lens
    dtype, cut = access.pattern.dtype, grid(region.extents, lens.window)
    skips = [1, 1]
    while (cut.bottom - cut.top) * (cut.right - cut.left) > _MAX_SCANNED * skips[0] * skips[1]:
        skips[cut.across // skips[1] > cut.down // skips[0]] *= 2
    part = np.s_[cut.top : cut.bottom : skips[0], cut.left : cut.right : skips[1]]
    down, across = cut.down // skips[0], cut.across // skips[1]

    changed = None
    if lens.changes and (step := focus.last_step()) is not None:
        (before, was_written), (after, is_written) = (
            labelled.numbers(focus.cache.state(at), region, part) for at in (step, step + 1)
        )
        changed = changes.differs(before, after) | (was_written != is_written)
    values, written = labelled.numbers(focus.state(), region, part)
    if down * across > 1:
        values, written = _largest(values, written, down, across)
    flags = np.zeros(values.shape, np.uint8)
    if changed is not None:
        flags[any_in_cells(changed, Grid(0, len(changed), 0, changed.shape[1], down, across))] |= _CHANGED
    if (wrong := _wrong(focus, region)) is not None:
        flags[any_in_cells(wrong, cut)] |= _WRONG

    limit = focus.derived(scale, dtype) if focus.has_one_scale and not lens.dtype else _own_scale(values, written)
    # The narrowest type that JavaScript has and that holds every value exactly.
    carrier = dtype if dtype.kind in "iu" or dtype == np.float64 else F32
    with np.errstate(all="ignore"):
        exact = values.astype(carrier)
    return {
        "type": cpp_name(dtype),
        "rows": values.shape[0],
        "cols": values.shape[1],
        "grid": cut,
        "zoomed": cut[:4] != (0, region.extents[0], 0, region.extents[1]),
        "sampled": skips != [1, 1],
        "limit": limit,
        "scale": "run" if focus.has_one_scale else "tile",
        "shades": packed(_shades(values, written, limit)),
        "values": packed(exact),
        "flags": packed(flags) if flags.any() else "",
        "carrier": carrier.name,
        "shortest": dtype == F32,  # narrower floats are short enough to print in full
    }

"""A tile's values, for a heat map."""

import base64

import numpy as np

from npuviz.engine.record import Record
from npuviz.isa.dtypes import Array, DType, cpp_name, is_float
from npuviz.isa.operands import Tile
from npuviz.query import labelled
from npuviz.query.focus import Focus
from npuviz.query.tiles import valid_access
from npuviz.views.pipes import Data

_SAMPLE = 1 << 16
_THUMBNAIL = (6, 64)
# Shades 0 to 252 run from the most negative value to the most positive.
_LAST_SHADE, _NOT_FINITE, _UNWRITTEN = 252, 254, 255


def packed(values: Array) -> str:
    return base64.b64encode(np.ascontiguousarray(values).tobytes()).decode()


def scale(record: Record, dtype: DType) -> float:
    """Give the size of value at which the colours end. It is fixed for the run, from the arrays' own values."""
    arrays = record.launch.arrays
    versions = [
        *zip(arrays, (array.data for array in arrays), strict=True),
        *zip(arrays, record.final_arrays or (), strict=False),
    ]
    numeric = [(array, data) for array, data in versions if array.dtype.kind in "iub" or is_float(array.dtype)]
    largest = 0.0
    for array, data in [version for version in numeric if version[0].dtype == dtype] or numeric:
        values = data.view(array.dtype)
        with np.errstate(all="ignore"):
            sizes = np.abs(values[:: values.size // _SAMPLE | 1].astype(np.float64))
        if (sizes := sizes[np.isfinite(sizes)]).size:
            largest = max(largest, float(np.quantile(sizes, 0.99)))
    return float(f"{largest:.2g}") or 1.0


def _shades(values: Array, written: Array, limit: float) -> Array:
    with np.errstate(all="ignore"):
        real = values.astype(np.float64)
        shades = np.rint((np.clip(real / limit, -1, 1) + 1) * (_LAST_SHADE / 2))
    return np.where(written, np.where(np.isfinite(real), shades, _NOT_FINITE), _UNWRITTEN).astype(np.uint8)


def thumbnail(focus: Focus, tile: Tile) -> Data:
    values, written = labelled.values(focus.state(), focus.core, valid_access(tile))
    rows, cols = (
        np.linspace(0, size, min(size, most), endpoint=False, dtype=int)
        for size, most in zip(values.shape, _THUMBNAIL, strict=True)
    )
    picked = np.ix_(rows, cols)
    shades = _shades(values[picked], written[picked], focus.derived(scale, tile.dtype))
    return {"rows": len(rows), "cols": len(cols), "shades": packed(shades), "any": bool(written.any())}


def heat_map(focus: Focus, tile: Tile) -> Data:
    values, written = labelled.values(focus.state(), focus.core, valid_access(tile))
    limit = focus.derived(scale, tile.dtype)
    # The narrowest type that JavaScript has and that holds every value exactly.
    carrier = np.dtype("float32") if is_float(tile.dtype) else tile.dtype
    with np.errstate(all="ignore"):
        exact = values.astype(carrier)
    return {
        "name": tile.name,
        "about": f"{cpp_name(tile.dtype)} (row: {values.shape[0]}, col: {values.shape[1]})",
        "where": f"{tile.memory} {tile.address or 0:#06x}, {tile.layout}",
        "rows": values.shape[0],
        "cols": values.shape[1],
        "limit": limit,
        "shades": packed(_shades(values, written, limit)),
        "values": packed(exact),
        "carrier": carrier.name,
        "shortest": tile.dtype == carrier,  # narrower floats are short enough to print in full
    }

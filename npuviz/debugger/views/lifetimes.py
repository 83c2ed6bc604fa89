"""A buffer's addresses against time. Stretches that nothing uses are folded up, or small tiles would not show."""

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import timeline
from npuviz.debugger.views.pipes import Data, launch_overhead
from npuviz.isa.dtypes import Array
from npuviz.isa.pattern import merge_runs
from npuviz.query.dependence import summed
from npuviz.query.occupancy import Occupancy, held, name_of, used_memories
from npuviz.query.touches import Store, overlap
from npuviz.record.steps import Record

_MAX_BOXES, _MAX_BANDS = 1200, 60
_ROWS, _COLUMNS = 100, 400  # of the picture that stands in for more boxes than that
_GAP = 0.3  # of the least height, for each folded stretch


def _heights(extents: Array) -> Array:
    """Map the addresses onto 0 to 1. No stretch between two of them gets less than a share that can be seen."""
    edges = np.unique(extents)
    is_used = overlap(edges[:-1], edges[1:], merge_runs(extents))
    sizes = np.diff(edges) * is_used
    least = sizes.sum() / (is_used.sum() + 4)
    ends = np.r_[0, np.where(is_used, np.maximum(sizes, least), _GAP * least).cumsum()]
    return np.asarray((ends / ends[-1]).round(4)[np.searchsorted(edges, extents)])


def _raster(ys: Array, starts: Array, ends: Array, window: tuple[float, float]) -> list[tuple[int, int, int]]:
    """Give (row, first column, end column) for the stretches of a coarse picture in which something is live."""
    top, left = (ys[:, 0] * _ROWS).astype(int), ((starts - window[0]) / (window[1] - window[0]) * _COLUMNS).astype(int)
    bottom, right = np.ceil(ys[:, 1] * _ROWS), np.ceil((ends - window[0]) / (window[1] - window[0]) * _COLUMNS)
    left, right, bottom = left.clip(0, _COLUMNS), right.astype(int).clip(0, _COLUMNS), bottom.astype(int)
    live = np.diff(
        summed((_ROWS, _COLUMNS), np.stack([top, bottom, left, right], axis=1)) > 0, prepend=False, append=False
    )
    rows, edges = np.nonzero(live)
    return list(zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def _bands(holdings: Occupancy, extents: Array, ys: Array) -> list[Data]:
    names: dict[tuple[int, int], dict[str, int]] = {}
    for number, (extent, access) in enumerate(zip(extents.tolist(), holdings.writes, strict=True)):
        names.setdefault(tuple(extent), {}).setdefault(name_of(access), number)
    largest = sorted(names, key=lambda extent: extent[0] - extent[1])[:_MAX_BANDS]
    return [
        {
            "address": low,
            "ys": ys[next(iter(names[low, high].values()))].tolist(),
            "names": list(names[low, high])[:4],
            "shares": sorted({other for name in names[low, high] for other in holdings.aliases.get(name, ())})[:6],
        }
        for low, high in sorted(largest)
    ]


def _frame(record: Record, holdings: Occupancy) -> tuple[Array, list[Data]]:
    extents = np.array([(access.low, access.high) for access in holdings.writes], np.int64).reshape(-1, 2)
    ys = _heights(extents) if len(extents) else extents
    return ys, _bands(holdings, extents, ys)


def _highest(record: Record, holdings: Occupancy) -> str:
    """Say what lies at the highest address, which may be far above the kernel's own tiles."""
    if not holdings.writes:
        return ""
    access, step = max(zip(holdings.writes, holdings.written.tolist(), strict=True), key=lambda write: write[0].high)
    instruction = record.instructions[step]
    if access.high < holdings.high_water_bytes:
        return "a read"
    is_scratch = not access.tile and access in instruction.clobbers
    return f"{instruction.op}'s own scratch" if is_scratch else name_of(access)


def _memory(focus: Focus, name: str, window: tuple[float, float]) -> Data:
    record, holdings = focus.record, held(focus.cache, Store(name, focus.core))
    ys, bands = focus.derived(_frame, holdings)
    shown = np.flatnonzero((holdings.end >= window[0]) & (holdings.start <= window[1]))
    data: Data = {
        "name": name,
        "capacity": record.launch.target.memories[name].size_bytes,
        "high_water": holdings.high_water_bytes,
        "highest": focus.derived(_highest, holdings),
        "peak": holdings.peak_live_bytes,
        "aliased": len(holdings.aliases),
        "bands": bands,
        "boxes": [],
    }
    if len(shown) > _MAX_BOXES:
        stretches = _raster(ys[shown], holdings.start[shown], holdings.end[shown], window)
        return data | {"raster": {"rows": _ROWS, "cols": _COLUMNS, "stretches": stretches}}
    for number in shown.tolist():
        access, step = holdings.writes[number], int(holdings.written[number])
        instruction, times = record.instructions[step], (holdings.start[number], record.end[step], holdings.end[number])
        data["boxes"].append(
            {
                "name": name_of(access),
                "bytes": (access.low, access.high),
                "ys": ys[number].tolist(),
                "times": [int(time) - launch_overhead(record) for time in times],
                "pipe": instruction.pipe,
                "by": f"{instruction.op}, line {instruction.frame.line}",
                "step": step,
                "read": bool(holdings.last_read[number] >= 0),
            }
        )
    return data


def picture(focus: Focus) -> Data:
    window = timeline.window(focus)
    unit = focus.record.launch.target.costs.unit
    memories = [_memory(focus, name, window) for name in used_memories(focus.cache, focus.core)]
    return {"window": [time - launch_overhead(focus.record) for time in window], "unit": unit, "memories": memories}

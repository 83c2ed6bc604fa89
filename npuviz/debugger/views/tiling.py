"""The arrays in global memory, coloured by the core that touches each part."""

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data, activities, core_role
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.query.coverage import NOBODY, SEVERAL, Coverage, coverages, rectangles
from npuviz.record.launch import SYSTEM_WORKSPACE, GlobalArray
from npuviz.util.phrases import counted

_MAX_FLAT_CELLS, _MAX_MATRIX_CELLS = (1, 720), (48, 96)
_MAX_CHIPS = 72
_GAP, _REWRITTEN, _CLASH, _MINE = 1, 2, 4, 8


def _coarse(edges: Array, most: int) -> Array:
    """Choose the cells that start the drawn cells."""
    if len(edges) - 1 <= most:
        return np.arange(len(edges) - 1)
    return np.unique(np.searchsorted(edges, np.linspace(0, edges[-1], most, endpoint=False), "right") - 1)


def _verdict(cover: Coverage, flags: Array) -> tuple[str, bool]:
    """Say in words what the picture shows, and whether that looks like a fault."""
    gap, again, clash = (cover.elements(flags & bit > 0) for bit in (_GAP, _REWRITTEN, _CLASH))
    words = [
        f"{count:,} {what}"
        for count, what in (
            (clash, "written by 2+ cores"),
            (gap, "never written"),
            (again, "rewritten"),
        )
        if count
    ]
    if not cover.written:
        unread = cover.elements(cover.owner == NOBODY)
        return f"read; {unread:,} never" if unread else "read", False
    return ", ".join(words) or ("added to atomically" if not cover.times.all() else "each written once"), bool(
        gap or clash
    )


def _map(array: GlobalArray, cover: Coverage | None, core: int) -> Data:
    data: Data = {"name": array.name, "shape": "\N{MULTIPLICATION SIGN}".join(map(str, array.shape))}
    if cover is None:
        return data | {
            "verdict": "too many separate transfers to draw",
            "xs": [0, 1],
            "ys": [0, 1],
            "owner": [NOBODY],
            "step": [-1],
            "flags": [0],
        }
    flags = np.zeros(cover.owner.shape, np.uint8)
    is_scratch = array.name == SYSTEM_WORKSPACE
    if cover.written and not is_scratch:
        flags[cover.owner == NOBODY] = _GAP
        flags[cover.times > 1] = np.where(cover.owner == SEVERAL, _CLASH, _REWRITTEN)[cover.times > 1]
    data["verdict"], data["fault"] = ("scratch space", False) if is_scratch else _verdict(cover, flags)
    for top, bottom, left, right in cover.cells_of.get(core, ()):
        flags[top:bottom, left:right] |= _MINE
    most = _MAX_FLAT_CELLS if len(cover.row_edges) == 2 else _MAX_MATRIX_CELLS
    rows, cols = _coarse(cover.row_edges, most[0]), _coarse(cover.col_edges, most[1])
    return data | {
        "written": cover.written,
        "ys": cover.row_edges[np.r_[rows, -1]].tolist(),
        "xs": cover.col_edges[np.r_[cols, -1]].tolist(),
        "owner": cover.owner[np.ix_(rows, cols)].ravel().tolist(),
        "step": cover.step[np.ix_(rows, cols)].ravel().tolist(),
        # A fault shows however small it is.
        "flags": np.bitwise_or.reduceat(np.bitwise_or.reduceat(flags, rows, 0), cols, 1).ravel().tolist(),
    }


def _chips(focus: Focus) -> range:
    first = focus.core // _MAX_CHIPS * _MAX_CHIPS
    return range(first, min(first + _MAX_CHIPS, len(focus.record.launch.cores)))


def maps(focus: Focus) -> Data:
    """Give what does not change while stepping on one core."""
    launch = focus.record.launch
    is_mixed = launch.core_type == "mix"
    noun = "mixed block" if is_mixed else f"{launch.core_type} core"
    return {
        "title": f"{counted(launch.block_dim, noun)}, {launch.target.name.upper()}",
        "core": focus.core,
        "arrays": [_map(launch.arrays[index], cover, focus.core) for index, cover in focus.derived(coverages).items()],
        "chips": [
            {
                "core": core,
                "tip": f"core {core}"
                + (f": block {launch.cores[core].block}, {core_role(launch, core)}" if is_mixed else ""),
            }
            for core in _chips(focus)
        ],
    }


def progress(focus: Focus) -> Data:
    record, covers = focus.record, focus.derived(coverages)
    moving = []
    for item in activities(focus, focus.core):
        for access in item.instruction.accesses if item.is_work else ():
            if access.memory == GM and (cover := covers.get(access.array)):
                pieces = rectangles(record.launch.arrays[access.array], access, int(cover.col_edges[-1]))[:64]
                moving.append(
                    {"array": list(covers).index(access.array), "pipe": item.instruction.pipe, "pieces": pieces}
                )
    done = [
        int(np.searchsorted(rows := record.rows_of(core), focus.position)) / max(1, len(rows)) for core in _chips(focus)
    ]
    return {"position": focus.position, "moving": moving, "done": [round(share, 2) for share in done]}

"""Which core touches which part of an array in global memory, and when."""

from collections import defaultdict
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from npuviz.engine.record import GlobalArray, Record
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access

NOBODY, SEVERAL = -1, -2
_MAX_CELLS = 1 << 21
_MAX_RECTANGLES = 200_000

Rectangle = tuple[int, int, int, int]  # first row, end row, first column, end column


class Use(NamedTuple):
    """One core's uses of one access."""

    access: Access
    core: int
    step: int  # the first
    times: int
    atomic: bool


@dataclass(frozen=True)
class Coverage:
    """An array cut along the edges of its accesses, so that each cell is touched whole or not at all.

    For an array that is written it describes the writes, and otherwise the reads.
    """

    written: bool
    row_edges: Array
    col_edges: Array  # in elements; with one row, the array is taken flat
    owner: Array  # a core, NOBODY or SEVERAL
    step: Array  # at which it is first touched
    times: Array  # how often it is written, atomic adds aside
    cells_of: dict[int, list[Rectangle]]  # by core, in cells

    def elements(self, cells: Array) -> int:
        return int(np.outer(np.diff(self.row_edges), np.diff(self.col_edges))[cells].sum())


def uses(record: Record) -> dict[tuple[int, bool], list[Use]]:
    """List the completed accesses to global memory, by array and by whether they write."""
    distinct, index = record.distinct
    touches = np.array([any(access.memory == GM for access in item.accesses) for item in distinct], bool)
    steps = np.flatnonzero(touches[index[: record.steps]])
    pairs = index[steps].astype(np.int64) * len(record.launch.cores) + record.core[steps]
    _, firsts, counts = np.unique(pairs, return_index=True, return_counts=True)
    found: dict[tuple[int, bool], list[Use]] = defaultdict(list)
    for step, count in sorted(zip(steps[firsts].tolist(), counts.tolist(), strict=True)):
        instruction = record.instructions[step]
        for writes, accesses in ((False, instruction.reads), (True, instruction.writes)):
            for access in accesses:
                if access.memory == GM:
                    found[access.array, writes].append(
                        Use(access, int(record.core[step]), step, count, instruction.atomic)
                    )
    return found


def rectangles(array: GlobalArray, access: Access, width: int) -> list[Rectangle]:
    """Cover the elements that an access touches, in the array seen as rows of this width."""
    unit, size = array.dtype.itemsize, prod(array.shape)
    if access.low >= array.data.size or access.high <= 0:
        return []
    if len(access.pattern.runs) == 1:  # the usual case, for which NumPy is slower than plain Python
        runs = [(max(0, access.low // unit), min(size, -(-access.high // unit)))]
    else:
        edges = access.pattern.runs + access.address
        starts, stops = np.clip(edges[:, 0] // unit, 0, size), np.clip(-(-edges[:, 1] // unit), 0, size)
        starts, stops = starts[starts < stops], stops[starts < stops]
        runs = list(zip(starts.tolist(), stops.tolist(), strict=True))
        if runs:
            row, col, length = *divmod(runs[0][0], width), runs[0][1] - runs[0][0]
            if col + length <= width and (np.diff(starts) == width).all() and (stops - starts == length).all():
                return [(row, row + len(runs), col, col + length)]
    found = []
    for start, stop in runs:
        while start < stop:
            row, col = divmod(start, width)
            whole_rows = 0 if col else (stop - start) // width
            end = min(width, col + stop - start)
            found.append((row, row + max(whole_rows, 1), col, end))
            start += max(whole_rows, 1) * (end - col)
    return found


def coverage(array: GlobalArray, used: list[Use], written: bool) -> Coverage | None:
    """Give None where the accesses are too many and too scattered to map."""
    size = max(1, prod(array.shape))
    # Where every access is one stretch of memory, the flat array shows the split best.
    is_matrix = len(array.shape) > 1 and any(len(use.access.pattern.runs) > 1 for use in used)
    for width in (max(1, array.shape[-1]), size) if is_matrix else (size,):
        pieces: list[tuple[Use, Rectangle]] = []
        for use in used:
            pieces += ((use, rectangle) for rectangle in rectangles(array, use.access, width))
            if len(pieces) > _MAX_RECTANGLES:
                return None
        corners = np.array([rectangle for _, rectangle in pieces], np.int64).reshape(-1, 4)
        row_edges, col_edges = np.union1d(corners[:, :2], [0, size // width]), np.union1d(corners[:, 2:], [0, width])
        if len(row_edges) * len(col_edges) <= _MAX_CELLS:
            break
    cells = np.hstack([np.searchsorted(row_edges, corners[:, :2]), np.searchsorted(col_edges, corners[:, 2:])])
    shape = (len(row_edges) - 1, len(col_edges) - 1)
    owner, step, times = np.full(shape, NOBODY), np.full(shape, -1), np.zeros(shape, np.int64)
    cells_of: dict[int, list[Rectangle]] = defaultdict(list)
    for (use, _), (top, bottom, left, right) in zip(pieces, cells.tolist(), strict=True):
        area = np.s_[top:bottom, left:right]
        fresh = owner[area] == NOBODY
        step[area][fresh] = use.step
        owner[area] = np.where(fresh | (owner[area] == use.core), use.core, SEVERAL)
        times[area] += use.times if written and not use.atomic else 0
        cells_of[use.core].append((top, bottom, left, right))
    return Coverage(written, row_edges, col_edges, owner, step, times, dict(cells_of))


def coverages(record: Record) -> dict[int, Coverage | None]:
    """Map each array that the kernel touches, by its index."""
    found = uses(record)
    return {
        index: coverage(array, found.get((index, True)) or found[index, False], (index, True) in found)
        for index, array in enumerate(record.launch.arrays)
        if (index, True) in found or (index, False) in found
    }

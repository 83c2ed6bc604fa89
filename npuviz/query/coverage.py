"""Which core touches which part of an array in global memory, and when."""

from dataclasses import dataclass
from math import prod

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.isa.runs import numbered
from npuviz.query.dependence import summed
from npuviz.query.touches import READ, Store, Touches, Uses
from npuviz.record.launch import GlobalArray
from npuviz.record.steps import Record

NOBODY, SEVERAL = -1, -2
_MAX_CELLS = 1 << 21
_MAX_RECTANGLES = 200_000

Rectangle = tuple[int, int, int, int]  # first row, end row, first column, end column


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
    cells_of: dict[int, Array]  # by core, its rectangles in cells

    def elements(self, cells: Array) -> int:
        return int(np.outer(np.diff(self.row_edges), np.diff(self.col_edges))[cells].sum())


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


def _pieces(array: GlobalArray, used: list[Access], width: int) -> Array | None:
    """Give rows of (which access, rectangle)."""
    pieces: list[tuple[int, ...]] = []
    for number, access in enumerate(used):
        pieces += ((number, *rectangle) for rectangle in rectangles(array, access, width))
        if len(pieces) > _MAX_RECTANGLES + len(used):
            return None
    return np.array(pieces, np.int64).reshape(-1, 5)


def _stretches(array: GlobalArray, low: Array, high: Array) -> Array:
    """Like `_pieces`, for accesses that are each one stretch of the flat array."""
    left, right = (
        np.clip(edge, 0, prod(array.shape)) for edge in (low // array.dtype.itemsize, -(-high // array.dtype.itemsize))
    )
    return np.asarray(np.stack([np.arange(len(low)), 0 * left, 0 * left + 1, left, right], axis=1)[left < right])


def _coverage(record: Record, array: GlobalArray, uses: Uses) -> Coverage | None:
    """Give None where the accesses are too many and too scattered to map."""
    written = bool((uses.role != READ).any())
    uses = Uses(*(column[(uses.role != READ) == written] for column in uses))
    # One core's repeats of one access count as one use, at the first.
    firsts, which = numbered(record.rows.number[uses.step], uses.low, uses.place, record.core[uses.step])
    uses, repeats = Uses(*(column[firsts] for column in uses)), np.bincount(which)
    forms, index = record.rows.templates, record.rows.number
    places = set(zip(index[uses.step].tolist(), uses.place.tolist(), strict=True))
    size = max(1, prod(array.shape))
    # Where every access is one stretch of memory, the flat array shows the split best.
    is_flat = all(len(forms[form].accesses[place].pattern.runs) == 1 for form, place in places)
    used = [] if is_flat else [record.instructions[step].accesses[place] for step, place in zip(*uses[:2], strict=True)]
    for width in (max(1, array.shape[-1]), size) if len(array.shape) > 1 and not is_flat else (size,):
        pieces = _stretches(array, uses.low, uses.high) if is_flat else _pieces(array, used, width)
        if pieces is None:
            return None
        row_edges, col_edges = np.union1d(pieces[:, 1:3], [0, size // width]), np.union1d(pieces[:, 3:], [0, width])
        if len(row_edges) * len(col_edges) <= _MAX_CELLS:
            break
    assert pieces is not None
    cells = np.hstack([np.searchsorted(row_edges, pieces[:, 1:3]), np.searchsorted(col_edges, pieces[:, 3:])])
    steps = uses.step[pieces[:, 0]]
    cores, shape = record.core[steps].astype(np.int64), (len(row_edges) - 1, len(col_edges) - 1)
    step = np.full(shape, -1)
    for first, (top, bottom, left, right) in zip(steps[::-1].tolist(), cells[::-1].tolist(), strict=True):
        step[top:bottom, left:right] = first
    # A cell has one owner if its cores' numbers differ from the first's by a sum of squares of zero.
    first_core = record.core[step].astype(np.int64)
    count, total, squares = (summed(shape, cells, cores**power) for power in range(3))
    is_alone = squares - 2 * first_core * total + count * first_core**2 == 0
    counts = np.array([written and not form.atomic for form in forms])[index[steps]] * repeats[pieces[:, 0]]
    by_core = np.argsort(cores, kind="stable")
    owners, starts = np.unique(cores[by_core], return_index=True)
    return Coverage(
        written,
        row_edges,
        col_edges,
        owner=np.where(count == 0, NOBODY, np.where(is_alone, first_core, SEVERAL)),
        step=step,
        times=summed(shape, cells, counts),
        cells_of=dict(zip(owners.tolist(), np.split(cells[by_core], starts[1:]), strict=False)),
    )


def coverages(record: Record) -> dict[int, Coverage | None]:
    """Map each array that the kernel touches, by its index."""
    touches, arrays = Touches(record), enumerate(record.launch.arrays)
    used = ((number, array, touches.of(Store(GM, number))) for number, array in arrays)
    return {number: _coverage(record, array, uses) for number, array, uses in used if len(uses.step)}

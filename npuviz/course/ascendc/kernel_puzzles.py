"""The Ascend C puzzles that are answered with one kernel. Their lengths are fixed, so a verdict never varies."""

from collections.abc import Callable
from typing import Any

import numpy as np

from npuviz.api.run import Run
from npuviz.course import conditions
from npuviz.course.ascendc.conditions import double_buffered, queues_do_the_sync, vector_unit_reduces
from npuviz.course.conditions import Condition
from npuviz.course.puzzle import Inputs, Puzzle
from npuviz.isa.dtypes import Array

_TILE = 64  # floats, as in the starters
_LARGE_TILE = 16384  # three of these fill UB
_BUDGET_BYTES = 4 * _TILE * 4  # for one array's buffers: twice what the solutions take
_REDUCTION_CORES = 4


def _values(rng: np.random.Generator, n: int) -> Array:
    """Give whole numbers that all differ, so that no wrong element is right by chance."""
    return (rng.permutation(n) + 2).astype("float32")


def _arrays_of(n: int, *names: str) -> Inputs:
    return lambda rng: {**{name: _values(rng, n) for name in names}, "z": np.zeros(n, "float32"), "n": n}


def _twice_the_tiles(name: str, tile: int) -> Callable[[Run], int]:
    def most(run: Run) -> int:
        array = run.outputs[name]
        rows, cols = array.size // array.shape[-1], array.shape[-1]
        return int(2 * rows * -(-cols // tile))

    return most


def _in_tiles_of(tile: int, *names: str) -> list[Condition]:
    return [conditions.at_most_transfers(name, _twice_the_tiles(name, tile)) for name in names]


def _within_budget(*names: str) -> list[Condition]:
    return [conditions.reuses_buffers(name, _BUDGET_BYTES) for name in names]


queues = Puzzle(
    "A second input",
    _arrays_of(3 * _TILE, "x", "y"),
    lambda x, y, **_: {"z": x + y},
    edge_cases=[_arrays_of(tiles * _TILE, "x", "y") for tiles in (1, 10)],
    rules=[conditions.no_scalar_work("x", "y", "z"), conditions.no_full_barrier, queues_do_the_sync],
    conditions=[
        conditions.each_written_once("z"),
        conditions.never_written("x", "y"),
        *_in_tiles_of(_TILE, "x", "y", "z"),
        *_within_budget("x", "y", "z"),
    ],
    hints=[
        "Find every line that names `xQueue`. Which of them have no twin for `yQueue`?",
        "A buffer goes round four calls: `AllocTensor`, `EnQue`, `DeQue` and `FreeTensor`. `yLocal` gets just one.",
        "`EnQue` goes after the copy, `DeQue` before the `Add`, and `FreeTensor` after the `Add`.",
    ],
)

two_buffers = Puzzle(
    "Two buffers in a full UB",
    _arrays_of(3 * _LARGE_TILE, "x", "y"),
    lambda x, y, **_: {"z": x + y},
    edge_cases=[_arrays_of(tiles * _LARGE_TILE, "x", "y") for tiles in (2, 5)],
    rules=[conditions.no_scalar_work("x", "y", "z"), conditions.no_full_barrier],
    conditions=[
        conditions.each_written_once("z"),
        conditions.never_written("x", "y"),
        double_buffered("x", "y", "z"),
        conditions.loads_overlap_compute,
        *_in_tiles_of(_LARGE_TILE // 8, "x", "y", "z"),
    ],
    hints=[
        "The number of buffers is set by `InitBuffer`, and not by the 1 in `TQue<..., 1>`. All three queues need two.",
        "UB has 196,608 bytes, and a float takes 4. How many floats fit in each of six buffers?",
        "Halve `TILE`. It then still divides every `n`.",
    ],
)

tails = Puzzle(
    "Any length",
    _arrays_of(203, "x"),
    lambda x, **_: {"z": x * x},
    edge_cases=[_arrays_of(n, "x") for n in (1, 7, 8, 63, 64, 65, 136, 640, 1001)],
    rules=[conditions.no_scalar_work("x", "z"), conditions.no_full_barrier],
    conditions=[
        conditions.each_written_once("z"),
        conditions.never_written("x"),
        double_buffered("x", "z"),
        *_in_tiles_of(_TILE, "x", "z"),
        *_within_budget("x", "z"),
    ],
    hints=[
        "How many elements are left when the loop is at `start`? `min(a, b)` gives the smaller of two numbers.",
        "With the right `count`, `DataCopy` still drops up to 7 floats. Both copies must become `DataCopyPad`.",
        "Use `count = min(TILE, n - start)`, and take the `piece` line and the two copies from the example above. "
        "The length in `piece` counts bytes.",
    ],
)


def _rows_of(rows: int, cols: int, *, shift: float = 0, scale: float = 1) -> Inputs:
    """Each row is smaller than the one before, and has its maximum in a place of its own."""

    def inputs(rng: np.random.Generator) -> dict[str, Any]:
        x = np.empty((rows, cols))
        for row in range(rows):
            values = rng.permutation(cols)
            place = np.linspace(0, cols - 1, rows)[row]
            x[row] = np.roll(values, int(place) - values.argmax()) + (rows - row) * cols
        x = (x + shift) * scale
        return {"x": x.astype("float32"), "z": np.zeros(rows, "float32"), "rows": rows, "cols": cols}

    return inputs


def _even_share_of_rows(run: Run) -> int:
    rows, cols = run.outputs["x"].shape
    return int(-(-rows // _REDUCTION_CORES) * cols)


reduction = Puzzle(
    "The largest value of each row",
    _rows_of(9, 150),
    lambda x, **_: {"z": x.max(axis=1)},
    block_dim=_REDUCTION_CORES,
    edge_cases=[
        (_rows_of(5, 70, shift=-1000), "Here every value is negative."),
        (_rows_of(2, 70, shift=-1000, scale=1e35), "Here every value is close to the lowest float."),
        *(_rows_of(rows, cols) for rows, cols in ((5, 1), (1, 7), (4, 64), (2, 650))),
    ],
    rules=[vector_unit_reduces(_TILE), conditions.no_full_barrier],
    conditions=[
        conditions.each_written_once("z"),
        conditions.never_written("x"),
        conditions.each_read_once("x"),
        conditions.at_most_per_core("x", _even_share_of_rows),
        double_buffered("x"),
        *_in_tiles_of(_TILE, "x"),
        *_within_budget("x"),
    ],
    hints=[
        "Each `ReduceMax` overwrites the one before, so only the last tile of a row counts.",
        "Fold every tile into `best` with `Max(best, best, xLocal, count)`, and reduce `best` once, after the last.",
        "`best` must start afresh for each row, with a value that loses to any other: `Duplicate(best, LOWEST, TILE)`.",
    ],
)

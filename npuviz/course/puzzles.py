"""The puzzles of the shipped lessons. Their starters are in the notebooks, and their solutions beside those."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from npuviz import pto
from npuviz.api.kernel import kernel
from npuviz.course import conditions
from npuviz.course.puzzle import Puzzle
from npuviz.isa.dtypes import Array

Rng = np.random.Generator


def _digits(rng: Rng, *shape: int, dtype: str = "float32") -> Array:
    """Give values that are easy to check by eye, and never 0, which is what an output starts as."""
    return rng.integers(1, 10, shape).astype(dtype)


def _x_and_out(*shape: int) -> Callable[[Rng], dict[str, Any]]:
    return lambda rng: {"x": _digits(rng, *shape), "out": np.zeros(shape, "float32")}


def _x_y_and_out(rng: Rng) -> dict[str, Any]:
    return {"x": _digits(rng, 4, 8), "y": _digits(rng, 4, 8), "out": np.zeros((4, 8), "float32")}


def _softmax(x: Array) -> Array:
    weights = np.exp(x.astype("float64") - x.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


_BLOCK = np.s_[2:6, 8:16]


def _block_only(x: Array, out: Array) -> dict[str, Array]:
    result = out.copy()
    result[_BLOCK] = x[_BLOCK]
    return {"out": result}


tiles = Puzzle(
    "Copy a block",
    _x_and_out(8, 16),
    _block_only,
    conditions=[conditions.writes_only("out", _BLOCK)],
    hints=[
        "`x + n` moves the pointer by n elements. How many elements come before `x[2, 8]`?",
        "The first stride is the distance from one row to the next in the whole array, not in the block.",
        "The block starts at element `2 * 16 + 8`, and its strides are `(16, 1)`.",
    ],
)

addresses = Puzzle(
    "Three tiles, no overlap",
    _x_y_and_out,
    lambda x, y, out: {"out": x + y},
    conditions=[conditions.fits_in("UB", 384)],
    hints=[
        "Step past the second load and look at `a`. Which of its rows changed?",
        "Addresses count bytes. A tile of 4 x 8 float32 values takes 128 of them.",
    ],
)

pipes = Puzzle(
    "Order three pipes",
    _x_y_and_out,
    lambda x, y, out: {"out": x + y},
    conditions=[conditions.no_full_barrier],
    hints=[
        "Data goes from MTE2 to V, and then from V to MTE3. Each hand-over needs a set and a wait.",
        "`set_flag(PIPE_MTE2, PIPE_V, 0)` goes after both loads, and the matching `wait_flag` before the add.",
    ],
)

deadlock = Puzzle(
    "Prime and drain",
    _x_and_out(3, 8),
    lambda x, out: {"out": -x},
    conditions=[conditions.no_full_barrier],
    hints=[
        "Count the sets and the waits of MTE3→MTE2. Which comes first?",
        "Set the flag once before the loop: the tile starts out free.",
        "Then there is one set too many. Wait for it after the loop.",
    ],
)

reuse = Puzzle(
    "Right by luck",
    _x_and_out(4, 8),
    lambda x, out: {"out": x * x},
    conditions=[conditions.no_full_barrier],
    hints=[
        "Two tiles are reused, so there are two overwrites. For each, who reads it last, and who writes it next?",
        "V must hand `source` back to MTE2, and MTE3 must hand `result` back to V.",
        "Each hand-back is a set after the last read and a wait before the next write, primed and drained.",
    ],
)


@cache
def _one_buffer_cycles() -> int:
    @kernel
    def one_buffer(x: Any) -> None:
        tile = pto.Tile(pto.TileType.Vec, pto.float32_t, 1, 8)
        pto.TASSIGN(tile, 0)
        for row in range(6):
            pto.TLOAD(tile, pto.GlobalTensor(x + 8 * row, (8,)))
            pto.pipe_barrier(pto.PIPE_ALL)
            pto.TMULS(tile, tile, 2)
            pto.pipe_barrier(pto.PIPE_ALL)
            pto.TSTORE(pto.GlobalTensor(x + 8 * row, (8,)), tile)
            pto.pipe_barrier(pto.PIPE_ALL)

    return conditions.working_cycles(one_buffer.launch(np.zeros(48, "float32")))


ping_pong = Puzzle(
    "Two buffers",
    _x_and_out(6, 8),
    lambda x, out: {"out": 2 * x},
    conditions=[conditions.loads_overlap_compute, conditions.at_most_cycles(lambda: _one_buffer_cycles() * 3 // 4)],
    hints=[
        "Make a list of two tiles, at addresses 0 and 32, and use `tiles[row % 2]`.",
        "Each buffer needs flags of its own: use `row % 2` as the event id too.",
        "Prime and drain both ids.",
    ],
)


def _ragged(rng: Rng) -> dict[str, Any]:
    n = 20 * int(rng.integers(4, 8)) + int(rng.integers(1, 20))
    return {"x": _digits(rng, n), "out": np.zeros(n, "float32"), "n": n}


cores = Puzzle(
    "A ragged length on twenty cores",
    _ragged,
    lambda x, out, n: {"out": 2 * x},
    block_dim=20,
    conditions=[conditions.each_written_once("out")],
    hints=[
        "Look at the right-hand end of `out` in the bottom panel. Where did the remainder of `n // cores` go?",
        "The cores need not have equal shares. Let each one end exactly where the next one starts.",
        "Try `start = n * core // cores`, and the same with `core + 1` for the end.",
    ],
)

softmax = Puzzle(
    "Softmax in half precision",
    lambda rng: {"x": rng.integers(20, 27, (4, 16)).astype("float16"), "out": np.zeros((4, 16), "float16")},
    lambda x, out: {"out": _softmax(x)},
    conditions=[conditions.each_read_once("x")],
    tolerance=2e-3,
    hints=[
        "Step back to the `TEXP`. The largest half is 65,504, which is about e to the 11.",
        "Subtracting a constant from a row does not change its softmax. Which constant makes every exponent 0 or less?",
        "`TROWMAX` and `TROWEXPANDSUB` take the same operands as the sum and the division do.",
    ],
)

cube = Puzzle(
    "A product split along K",
    lambda rng: {
        "a": _digits(rng, 16, 48, dtype="float16"),
        "b": _digits(rng, 48, 16, dtype="float16"),
        "c": np.zeros((16, 16), "float32"),
    },
    lambda a, b, c: {"c": a.astype("float32") @ b.astype("float32")},
    conditions=[conditions.each_written_once("c")],
    hints=[
        "Watch `total` across the three products. Does it grow?",
        "`TMATMUL` overwrites. `TMATMUL_ACC(total, total, left, right)` adds.",
        "The first slice must overwrite, because L0C starts out holding garbage.",
    ],
)

bug_hunt = Puzzle(
    "One flag line is missing",
    lambda rng: {name: _digits(rng, 96, dtype="float16") * (name != "z") for name in "xyz"},
    lambda x, y, z: {"z": x + y},
    conditions=[conditions.no_full_barrier],
    answer="race",
    hints=[
        "Go through the four kinds of flag. Each should be set once and waited for once in the loop.",
        "A missing set leaves a wait that never ends. A missing wait lets a pipe run ahead.",
        "What stops V from overwriting `zs[s]` while MTE3 is still storing it?",
    ],
)

attention = Puzzle(
    "Attention on a mixed block",
    lambda rng: {
        **{name: rng.uniform(-1, 1, (16, 16)).astype("float16") for name in "qkv"},
        "scores": np.zeros((16, 16), "float32"),
        "weights": np.zeros((16, 16), "float16"),
        "out": np.zeros((16, 16), "float32"),
    },
    lambda q, k, v, **_: {"out": _softmax(q.astype("float32") @ k.astype("float32").T) @ v},
    tolerance=2e-3,
    hints=[
        "The scores are announced. What tells the cube that the weights are ready?",
        "Each vector core signals on the pipe that stored its rows. The cube's one wait needs both signals.",
        "Use a second id: `ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 1))`, and `wait_flag_dev(1)`.",
    ],
)


def _for_wrapper(rng: Rng) -> dict[str, Any]:
    n = 32 * int(rng.integers(2, 6)) + int(rng.integers(1, 32))
    return {"stream": None, "x": _digits(rng, n), "out": np.zeros(n, "float32"), "n": n}


own_kernel = Puzzle(
    "Somebody else's kernel",
    _for_wrapper,
    lambda x, **_: {"out": 3 * x},
    conditions=[conditions.each_written_once("out")],
    hints=[
        "Which core is at fault, and how many elements are left for it?",
        "The tile and the tensor both take their length at run time. Give them `std::min(WIDTH, n - start)`.",
    ],
)

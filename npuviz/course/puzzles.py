"""The puzzles of the shipped lessons. Their starters are in the notebooks, and their solutions beside those."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from npuviz import pto
from npuviz.api.kernel import kernel
from npuviz.api.run import Run, record_of
from npuviz.course import conditions, traffic
from npuviz.course.conditions import Complaint, Condition
from npuviz.course.own_lines import line_of
from npuviz.course.puzzle import Puzzle
from npuviz.course.wording import say
from npuviz.isa.dtypes import Array

Rng = np.random.Generator


def _shuffled(rng: Rng, *shape: int, dtype: str = "float32") -> Array:
    """Give small whole numbers that all differ, so that no wrong element is right by chance. An output starts as 0."""
    return (rng.permutation(int(np.prod(shape))) + 1).reshape(shape).astype(dtype)


def _usual(*inputs: str, out: str = "out") -> list[Condition]:
    """Give what nearly every lesson asks for."""
    return [conditions.no_full_barrier, conditions.each_written_once(out), conditions.never_written(*inputs)]


def _x_and_out(*shape: int) -> Callable[[Rng], dict[str, Any]]:
    return lambda rng: {"x": _shuffled(rng, *shape), "out": np.zeros(shape, "float32")}


def _x_y_and_out(rng: Rng) -> dict[str, Any]:
    x, y = _shuffled(rng, 2, 4, 8)
    return {"x": x, "y": y, "out": np.zeros((4, 8), "float32")}


def _softmax(x: Array) -> Array:
    weights = np.exp(x.astype("float64") - x.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


# The timeline, with its cycles and critical path, is taught in lesson 3.
_FIRST_PANELS = ("controls", "source", "memory", "tiling")
_BLOCK = np.s_[2:6, 8:16]


def _block_only(x: Array, out: Array) -> dict[str, Array]:
    result = out.copy()
    result[_BLOCK] = x[_BLOCK]
    return {"out": result}


tiles = Puzzle(
    "Copy a block",
    _x_and_out(8, 16),
    _block_only,
    panels=_FIRST_PANELS,
    rules=[conditions.no_scalar_work("x", "out")],
    conditions=[
        conditions.no_full_barrier,
        conditions.writes_only("out", _BLOCK),
        conditions.never_written("x"),
        conditions.at_most_transfers("x", 1),
        conditions.at_most_transfers("out", 1),
    ],
    hints=[
        "`x + n` moves the pointer by n elements. How many elements come before `x[2, 8]`?",
        "The first stride is the distance from one row to the next in the whole array, not in the block.",
        "The block starts at element `2 * 16 + 8`, and its strides are `(16, 1)`.",
    ],
)


def three_tiles(run: Run) -> Complaint:
    if len(conditions.tiles_used(run)) >= 3:
        return None
    return say("This puzzle is about placing three tiles, so give `x`, `y` and their sum a tile each.")


addresses = Puzzle(
    "Three tiles, no overlap",
    _x_y_and_out,
    lambda x, y, out: {"out": x + y},
    panels=_FIRST_PANELS,
    rules=[conditions.no_scalar_work("x", "y", "out"), conditions.tiles_apart],
    conditions=[*_usual("x", "y"), three_tiles, conditions.fits_in("UB", 384)],
    hints=[
        "Step past the second load and look at `a`. Which of its rows changed?",
        "Addresses count bytes. A tile of 4 x 8 float32 values takes 128 of them.",
        "Start each tile where the one before it ends.",
    ],
)

pipes = Puzzle(
    "Order three pipes",
    _x_y_and_out,
    lambda x, y, out: {"out": x + y},
    rules=[conditions.no_scalar_work("x", "y", "out")],
    conditions=_usual("x", "y"),
    hints=[
        "Data goes from MTE2 to V, and then from V to MTE3. Each hand-over needs a set and a wait.",
        "`set_flag(PIPE_MTE2, PIPE_V, 0)` goes after both loads, and the matching `wait_flag` before the add.",
    ],
)

deadlock = Puzzle(
    "Prime and drain",
    _x_and_out(3, 8),
    lambda x, out: {"out": -x},
    rules=[conditions.no_scalar_work("x", "out")],
    conditions=[*_usual("x"), conditions.reuses_buffers("x", 64), conditions.reuses_buffers("out", 64)],
    hints=[
        "Find the set and the wait that name `PIPE_MTE3, PIPE_MTE2`. Which comes first?",
        "Set the flag once before the loop: the tile starts out free.",
        "Then there is one set too many. Wait for it after the loop.",
    ],
)

reuse = Puzzle(
    "Right by luck",
    _x_and_out(4, 8),
    lambda x, out: {"out": x * x},
    rules=[conditions.no_scalar_work("x", "out")],
    conditions=[*_usual("x"), conditions.reuses_buffers("x", 64), conditions.reuses_buffers("out", 64)],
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

    return traffic.working_cycles(one_buffer.launch(np.zeros(48, "float32")))


ping_pong = Puzzle(
    "Two buffers",
    _x_and_out(6, 8),
    lambda x, out: {"out": 2 * x},
    rules=[conditions.no_scalar_work("x", "out")],
    conditions=[
        *_usual("x"),
        conditions.reuses_buffers("x", 96),
        conditions.reuses_buffers("out", 96),
        conditions.loads_overlap_compute,
        conditions.at_most_cycles(lambda: _one_buffer_cycles() * 3 // 4),
    ],
    hints=[
        "Make a list of two tiles, at addresses 0 and 32, and use `tiles[row % 2]`.",
        "Each buffer needs flags of its own: use `row % 2` as the event id too.",
        "Prime and drain both ids.",
    ],
)


def _of_length(n: int, rng: Rng) -> dict[str, Any]:
    return {"x": _shuffled(rng, n), "out": np.zeros(n, "float32"), "n": n}


def _in_tiles(elements: int) -> Condition:
    """`out` is stored in pieces of at least so many elements, on average."""
    return conditions.at_most_transfers("out", lambda run: -(-run.outputs["out"].size // elements))


cores = Puzzle(
    "A ragged length on twenty cores",
    partial(_of_length, 137),
    lambda x, out, n: {"out": 2 * x},
    block_dim=20,
    # The ends of the range; a multiple of 20 and its neighbours; and half way between two.
    edge_cases=[partial(_of_length, n) for n in (81, 159, 119, 120, 121, 110)],
    rules=[conditions.no_scalar_work("x", "out")],
    conditions=[*_usual("x"), conditions.at_most_per_core("out", 8), conditions.at_most_per_core("x", 8), _in_tiles(4)],
    hints=[
        "Look at the right-hand end of `out` in the bottom panel. Where did the remainder of `n // cores` go?",
        "The cores need not have equal shares. Let each one end exactly where the next one starts.",
        "Try `start = n * core // cores`, and the same with `core + 1` for the end.",
    ],
)


def _scores(rng: Rng, by_row: bool = False, within_rows: bool = False) -> dict[str, Any]:
    x = rng.integers(20, 27, (4, 16))
    if by_row:  # beyond what float32 can take the exponential of, either way
        x += rng.permutation([-900, -300, 300, 900])[:, None] + rng.integers(-100, 100, (4, 1))
    if within_rows:  # like a chessboard, so that no one column and no average can stand in for the maximum
        x -= 400 * (np.indices(x.shape).sum(axis=0) % 2)
    return {"x": x.astype("float16"), "out": np.zeros((4, 16), "float16")}


softmax = Puzzle(
    "Softmax in half precision",
    _scores,
    lambda x, out: {"out": _softmax(x)},
    edge_cases=[
        (
            partial(_scores, by_row=True),
            "It fails where the rows lie far apart, so that no one constant suits them all.",
        ),
        (
            partial(_scores, by_row=True, within_rows=True),
            "It fails where the values within a row lie far apart. No exponent may be left much above 0.",
        ),
    ],
    rules=[conditions.no_scalar_work("x", "out", tile_reads=8)],  # each row's maximum and sum
    conditions=[*_usual("x"), conditions.each_read_once("x")],
    tolerance=2e-3,
    hints=[
        "Step back to the `TEXP`. The largest half is 65,504, which is about e to the 11.",
        "Subtracting a constant from a row does not change its softmax. Which constant makes every exponent 0 or less?",
        "`TROWMAX` and `TROWEXPANDSUB` take the same operands as the sum and the division do.",
        "`TEXP` depends on the subtraction, so put a `pipe_barrier(PIPE_V)` between them.",
    ],
)


def split_along_k(run: Run) -> Complaint:
    for step, instruction in traffic.steps(run):
        if any(access.memory == "L0A" and access.pattern.shape[1] >= 48 for access in instruction.reads):
            text = (
                "Line {line} multiplies along the whole of K at once. A real K is far too long for L0A and L0B, "
                "so take it in slices, and add up their products in L0C."
            )
            return say(text, line=line_of(record_of(run), step)), step
    return None


cube = Puzzle(
    "A product split along K",
    lambda rng: {
        "a": rng.integers(1, 10, (16, 48)).astype("float16"),
        "b": rng.integers(1, 10, (48, 16)).astype("float16"),
        "c": np.zeros((16, 16), "float32"),
    },
    lambda a, b, c: {"c": a.astype("float32") @ b.astype("float32")},
    rules=[conditions.no_scalar_work("a", "b", "c")],
    conditions=[*_usual("a", "b", out="c"), conditions.stored_from("c", "L0C"), split_along_k],
    hints=[
        "Watch `total` across the three products. Does it grow?",
        "`TMATMUL` overwrites. `TMATMUL_ACC(total, total, left, right)` adds.",
        "The first slice must overwrite, because L0C starts out holding garbage.",
    ],
)

bug_hunt = Puzzle(
    "One flag line is missing",
    lambda rng: {name: _shuffled(rng, 96, dtype="float16") * (name != "z") for name in "xyz"},
    lambda x, y, z: {"z": x + y},
    rules=[conditions.no_scalar_work("x", "y", "z")],
    conditions=[
        *_usual("x", "y", out="z"),
        *(conditions.reuses_buffers(name, 64) for name in "xyz"),
        conditions.loads_overlap_compute,
    ],
    answer="race",
    hints=[
        "Go through the four kinds of flag. Each should be set once and waited for once in the loop.",
        "A missing set leaves a wait that never ends. A missing wait lets a pipe run ahead.",
        "What stops V from overwriting `zs[s]` while MTE3 is still storing it?",
    ],
)


def both_vector_cores(run: Run) -> Complaint:
    record = record_of(run)
    stores = traffic.transfers(run, "weights", writes=True)
    if len({store.core for store in stores if record.launch.cores[store.core].kind == "vector"}) == 2:
        return None
    return say("The block has two vector cores, and each should work out and store its own rows of `weights`.")


attention = Puzzle(
    "Attention on a mixed block",
    lambda rng: {
        **{name: rng.uniform(-1, 1, (16, 16)).astype("float16") for name in "qkv"},
        "scores": np.zeros((16, 16), "float32"),
        "weights": np.zeros((16, 16), "float16"),
        "out": np.zeros((16, 16), "float32"),
    },
    lambda q, k, v, **_: {"out": _softmax(q.astype("float32") @ k.astype("float32").T) @ v},
    rules=[conditions.no_scalar_work("q", "k", "v", "scores", "weights", "out")],
    conditions=[
        *_usual("q", "k", "v"),
        conditions.stored_from("out", "L0C"),
        both_vector_cores,
    ],
    tolerance=2e-3,
    hints=[
        "The scores are announced. What tells the cube that the weights are ready?",
        "Each vector core signals on the pipe that stored its rows. The cube's one wait needs both signals.",
        "Use a second id: `ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 1))`, and `wait_flag_dev(1)`.",
    ],
)


def _for_wrapper(n: int, rng: Rng) -> dict[str, Any]:
    return {"stream": None, **_of_length(n, rng)}


own_kernel = Puzzle(
    "Somebody else's kernel",
    partial(_for_wrapper, 137),
    lambda x, **_: {"out": 3 * x},
    edge_cases=[partial(_for_wrapper, n) for n in (1, 31, 32, 33, 128, 191)],
    rules=[conditions.no_scalar_work("x", "out")],
    conditions=[*_usual("x"), conditions.at_most_per_core("out", 32), _in_tiles(8)],
    hints=[
        "Which core is at fault, and how many elements are left for it?",
        "The tile and the tensor both take their length at run time. Give them `std::min(WIDTH, n - start)`.",
    ],
)

"""Each shortcut gives what the plain way gives."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import KERNELS, hand_over

import npuviz
from npuviz import examples, pto
from npuviz.engine import array_checkpoints, checkpoints, plain_scheduler
from npuviz.engine.buffer import MarkedBuffer
from npuviz.engine.compiled import scheduler
from npuviz.engine.history import History
from npuviz.engine.state import Snapshot, State
from npuviz.isa import halves, relocation
from npuviz.pto import PIPE_MTE2, PIPE_MTE3, PIPE_V

WIDTH, ROWS = 8, 12


@pytest.fixture(scope="module")
def dense_checkpoints():
    """Make small runs meet all that large ones do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain_scheduler, "_ROUND_STEPS", 3)
        patch.setattr(scheduler, "_ROUND_STEPS", 3)
        patch.setattr(checkpoints, "_SPACING_STEPS", 5)
        patch.setattr(checkpoints, "_MAX_CHECKPOINTS", 16)
        patch.setattr(array_checkpoints, "PAGE_BYTES", 40)
        yield


def assert_history_is_plain_replay(history, record, positions, random):
    launch, kinds = record.launch, record.launch.target.kinds
    buffers = [(number, memory) for number, core in enumerate(launch.cores) for memory in kinds[core.kind].memories]
    used = {access.memory for instruction in record.forms[0] for access in instruction.writes}
    buffers = [key for key in buffers if key[1] in used]

    def look(state, what):
        if isinstance(what, int):
            return state.array(what).data.tobytes()
        return state.on_chip(*what).contents().tobytes(), state.on_chip(*what).marks.tobytes()

    things = [*range(len(launch.arrays)), *buffers]
    asked = {position: random.sample(things, min(len(things), random.choice([1, 2, 8]))) for position in positions}
    plain, expected = State(launch.target, Snapshot.before(launch), record.garbage, replaying=True), {}
    with np.errstate(all="ignore"):
        for step in range(record.steps + 1):
            expected |= {(step, what): look(plain, what) for what in asked.get(step, ())}
            if step < record.steps:
                plain.apply(step, int(record.core[step]), record.instructions[step])
    for position in positions:
        state = history.at(position)
        assert all(look(state, what) == expected[position, what] for what in asked[position]), position


@npuviz.kernel
def shuffler(data, program, spread):
    """Cores pass rows to each other through `data`, unless `spread` gives each its own."""
    tiles = [pto.Tile(pto.TileType.Vec, "int32", 1, WIDTH) for _ in range(2)]
    pto.TASSIGN(tiles[0], 0)
    pto.TASSIGN(tiles[1], 1024 - 32)
    block = pto.get_block_idx()
    for source, target, tile in program[: len(program) - block % 3]:
        rows = [block * ROWS + row if spread else (row + block) % ROWS for row in (source, target)]
        pto.TLOAD(tiles[tile], pto.GlobalTensor(data + rows[0] * WIDTH, (WIDTH,)))
        hand_over(PIPE_MTE2, PIPE_V)
        pto.TADD(tiles[0], tiles[0], tiles[1])
        hand_over(PIPE_V, PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(data + rows[1] * WIDTH, (WIDTH,)), tiles[tile])


@settings(max_examples=24)
@given(
    st.lists(st.tuples(st.integers(0, ROWS - 1), st.integers(0, ROWS - 1), st.integers(0, 1)), min_size=3, max_size=12),
    st.sampled_from([1, 2, 3, 5, 50]),
    st.booleans(),
    st.sampled_from([0, 3_000, 20_000, 1 << 30]),
    st.randoms(use_true_random=True),
)
@pytest.mark.slow
def test_seeking_agrees_with_replay_from_the_start(dense_checkpoints, program, blocks, spread, budget_bytes, random):
    data = np.arange(blocks * ROWS * WIDTH, dtype="int32")
    record = shuffler.launch(data, program, spread, block_dim=blocks, history_bytes=budget_bytes)._record
    assert record.checkpoints.size_bytes <= budget_bytes
    assert len(record.checkpoints.kept) > 1 or budget_bytes < 1 << 30
    positions = random.choices(range(record.steps + 1), k=8)
    positions += [record.steps, *range(min(12, record.steps))]
    for history in History(record), History(replace(record, checkpoints=None)):
        assert_history_is_plain_replay(history, record, positions, random)


@pytest.fixture(scope="module")
def launches():
    """Sound kernels, one that runs out of bounds, and one that races."""
    return list(_launches(np.random.default_rng(0)))


def _launches(rng):
    a, x = rng.standard_normal((512, 512)).astype("float16"), rng.standard_normal(8192 * 12).astype("float16")
    yield npuviz.load(KERNELS / "bench/tiled_gemm.cpp"), (a, a, np.zeros(a.shape, "float32"), 512)
    yield npuviz.load(KERNELS / "bench/stream_add.cpp"), (x, x, x, x.size + 8192)
    yield npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64}), (x, x, x, 64 * 90)
    yield (
        shuffler,
        (np.arange(ROWS * WIDTH, dtype="int32"), [(row, row * 5 % ROWS, row % 2) for row in range(9)], False),
    )


@pytest.mark.slow
def test_seeking_in_real_kernels(dense_checkpoints, launches, rng):
    for kernel, arguments in launches:
        record = kernel.launch(*arguments, block_dim=3)._record
        assert_history_is_plain_replay(History(record), record, rng.integers(0, record.steps, 12).tolist(), Random(0))


@npuviz.kernel
def churn(data, program):
    """Loop over tiles that overlap and start partly written."""
    tiles = [pto.Tile(pto.TileType.Vec, "int32", 1, 2 * WIDTH) for _ in range(4)]
    for number, tile in enumerate(tiles):
        pto.TASSIGN(tile, (0, 64, 96, 192)[number])
    for lap in range(5):
        for op, one, other in program:
            if op == "add":
                pto.TADD(tiles[one], tiles[other], tiles[0])
            elif op == "spoil":
                pto.TPREFETCH(tiles[one], pto.GlobalTensor(data, (WIDTH,)))
            elif lap % 4 == other:
                pto.TLOAD(tiles[one], pto.GlobalTensor(data + lap, (2 * WIDTH,)))
            pto.pipe_barrier(pto.PIPE_ALL)
    for number, tile in enumerate(tiles):
        pto.TSTORE(pto.GlobalTensor(data + 2 * WIDTH * number, (2 * WIDTH,)), tile)


@given(st.lists(st.tuples(st.sampled_from(["add", "add", "load", "spoil"]), *[st.integers(0, 3)] * 2), max_size=6))
@pytest.mark.slow
def test_marks_that_have_settled_need_no_following(program):
    data = np.arange(8 * WIDTH, dtype="int32")
    fast = churn.launch(data, program)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(State, "_settle", lambda *_: None)
        plain = churn.launch(data, program)
    assert fast.outputs["data"].equals(plain.outputs["data"])
    assert fast._record.garbage.exposures == plain._record.garbage.exposures and fast.findings == plain.findings


def test_moved_instructions_and_kept_views_change_nothing(launches, monkeypatch):
    def described(run):
        rows = [
            (item.phrase, item.cycles, item.stack, item.problems, item.accesses) for item in run._record.instructions
        ]
        return rows, [output.values.tobytes() for output in run.outputs.values()], run.findings

    for kernel, arguments in launches:
        fast = kernel.launch(*arguments, block_dim=3)
        with monkeypatch.context() as patch:
            patch.setattr(relocation, "can_move", lambda steps: False)
            patch.setattr(MarkedBuffer, "defined_view", lambda self, access: None)
            plain = kernel.launch(*arguments, block_dim=3)
        assert len(fast._record.forms[0]) < len(plain._record.forms[0])
        assert described(fast) == described(plain)
        assert fast.timeline.identical(plain.timeline)


@pytest.mark.parametrize(
    ("quick", "plain"), [(halves.add, np.add), (halves.subtract, np.subtract), (halves.multiply, np.multiply)]
)
def test_arithmetic_on_halves_has_numpys_bits(quick, plain, rng):
    every = np.arange(1 << 16, dtype=np.uint16).view("float16")
    finite = every[np.isfinite(every)]
    partners = [finite, -finite, *(np.full_like(finite, value) for value in (0, -0.0, 6e-8, 1, 32752, 65504))]
    partners += [rng.permutation(finite) for _ in range(20)] + [np.roll(finite, 1 << bit) for bit in range(15)]
    pairs = [(finite, partner) for partner in partners] + [(every, every), (every, rng.permutation(every))]
    pairs += [(finite[1:-7], finite[3:-5]), (finite.reshape(16, -1)[:, ::2], finite.reshape(16, -1)[::-1, 1::2])]
    with np.errstate(all="ignore"):
        for a, b in pairs:
            np.testing.assert_array_equal(quick(a, b).view(np.uint16), plain(a, b).view(np.uint16))


def test_widened_halves_have_numpys_bits_and_layout():
    every = np.arange(1 << 16, dtype=np.uint16).view("float16")
    square = every[np.isfinite(every)].reshape(64, -1)
    for values in (every, square, square.T, square[:, ::2], square.ravel()[1:-7]):
        quick, plain = halves.as_float32(values), values.astype("float32")
        assert quick.tobytes() == plain.tobytes() and quick.strides == plain.strides

"""Pipes, flags and time travel, on small random programs checked against plain Python."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import hand_over, kinds

import npuviz
from npuviz import examples, pto
from npuviz.engine.history import History
from npuviz.pto import PIPE_ALL, PIPE_MTE2, PIPE_MTE3, PIPE_S, PIPE_V

WIDTH, TILES, ROWS = 8, 3, 4
PIPES = {"MTE2": PIPE_MTE2, "V": PIPE_V, "MTE3": PIPE_MTE3, "S": PIPE_S}
tile_numbers, row_numbers = st.integers(0, TILES - 1), st.integers(0, ROWS - 1)
flags = st.tuples(st.permutations(list(PIPES)), st.integers(0, 1)).map(lambda pick: (*pick[0][:2], pick[1]))
work = st.one_of(
    st.tuples(st.just("TLOAD"), tile_numbers, row_numbers),
    st.tuples(st.just("TSTORE"), tile_numbers, row_numbers),
    st.tuples(st.just("TADD"), tile_numbers, tile_numbers, tile_numbers),
)
syncs = st.tuples(st.sampled_from(["set_flag", "set_flag", "wait_flag"]), flags) | st.just(("pipe_barrier",))
programs = st.lists(work | syncs, max_size=25)


@npuviz.kernel
def interpreter(data, program):
    tiles = [pto.Tile(pto.TileType.Vec, "int32", 1, WIDTH) for _ in range(TILES)]
    for number, tile in enumerate(tiles):
        pto.TASSIGN(tile, number * 32)
    for op, *operands in program:
        if op == "TLOAD":
            pto.TLOAD(tiles[operands[0]], pto.GlobalTensor(data + operands[1] * WIDTH, (WIDTH,)))
        elif op == "TSTORE":
            pto.TSTORE(pto.GlobalTensor(data + operands[1] * WIDTH, (WIDTH,)), tiles[operands[0]])
        elif op == "TADD":
            pto.TADD(*(tiles[number] for number in operands))
        elif op == "pipe_barrier":
            pto.pipe_barrier(PIPE_ALL)
        else:
            source, target, event = operands[0]
            getattr(pto, op)(PIPES[source], PIPES[target], event)


def launch(program, cores=1):
    return interpreter.launch(np.arange(ROWS * WIDTH, dtype="int32").reshape(ROWS, WIDTH), program, block_dim=cores)


def pipe_of(call):
    if call[0].endswith("_flag"):
        return call[1][call[0] == "wait_flag"]
    return {"TLOAD": "MTE2", "TADD": "V", "TSTORE": "MTE3", "pipe_barrier": "S"}[call[0]]


def completable(program):
    """Find the calls that can ever complete, with no notion of time."""
    done, tokens = set(), defaultdict(int)
    for _ in program:
        for at, call in enumerate(program):
            ahead = [i for i in range(at) if call[0] == "pipe_barrier" or pipe_of(program[i]) in ("S", pipe_of(call))]
            if at not in done and done.issuperset(ahead) and (call[0] != "wait_flag" or tokens[call[1]]):
                done.add(at)
                if call[0].endswith("_flag"):
                    tokens[call[1]] += 1 if call[0] == "set_flag" else -1
    return done


def calls_by_step(run, program):
    """Pipes keep their order, so a core's k-th step on a pipe is the program's k-th call on it."""
    queues = defaultdict(lambda: None)
    for core, pipe in zip(run.timeline["core"].values, run.timeline["pipe"].values, strict=True):
        queues[core, pipe] = queues[core, pipe] or iter([call for call in program if pipe_of(call) == pipe])
        yield core, next(queues[core, pipe])


@given(programs)
@pytest.mark.slow
def test_exactly_the_calls_that_can_complete_do(program):
    run, done = launch(program), completable(program)
    assert sorted(call for _, call in calls_by_step(run, program)) == sorted(program[at] for at in done)
    assert ("deadlock" in kinds(run)) == (len(done) < len(program))


@given(programs)
def test_times_respect_pipes_and_flags(program):
    run = launch(program)
    timeline, sets, free = run.timeline, defaultdict(list), defaultdict(int)
    assert (np.diff(timeline.end) >= 0).all()
    for (_, call), start, end in zip(
        calls_by_step(run, program), timeline.start.values, timeline.end.values, strict=True
    ):
        assert free[pipe_of(call)] <= start < end
        free[pipe_of(call)] = end
        if call[0] == "set_flag":
            sets[call[1]].append(end)
        elif call[0] == "wait_flag":
            assert sets[call[1]].pop(0) < end


@given(programs, st.integers(1, 3), st.randoms())
@pytest.mark.slow
def test_state_is_the_same_however_a_step_is_reached(program, cores, random):
    run = launch(program, cores)
    gm, ub = np.arange(ROWS * WIDTH, dtype="int32").reshape(ROWS, WIDTH), np.full((cores, TILES, WIDTH), -1, "int32")
    expected = [(gm.copy(), ub.copy())]
    for core, (op, *operands) in calls_by_step(run, program):
        if op == "TLOAD":
            ub[core, operands[0]] = gm[operands[1]]
        elif op == "TSTORE":
            gm[operands[1]] = ub[core, operands[0]]
        elif op == "TADD":
            ub[core, operands[0]] = ub[core, operands[1]] + ub[core, operands[2]]
        expected.append((gm.copy(), ub.copy()))
    np.testing.assert_array_equal(run.outputs["data"], gm)
    for position in random.choices(range(len(expected)), k=6):
        run.seek(position)
        np.testing.assert_array_equal(run.gm["data"], expected[position][0])
        np.testing.assert_array_equal(
            run.memory("UB", "int32")[:, : TILES * WIDTH], expected[position][1].reshape(cores, -1)
        )


@pytest.fixture(scope="module")
def long_add():
    x = np.random.default_rng(0).standard_normal(64 * 90).astype("float16")
    kernel = npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64})
    return lambda: kernel.launch(x, x, np.zeros_like(x), x.size, block_dim=3)


@pytest.mark.parametrize("budget_bytes", [0, 40_000, 1 << 30])
@pytest.mark.slow
def test_checkpoints_agree_with_replay_from_the_start(long_add, rng, budget_bytes):
    record = long_add()._record
    history = History(record, budget_bytes)
    for position in rng.integers(0, record.steps + 1, 25).tolist():
        state, fresh = history.at(position), History(record, 0).at(position)
        np.testing.assert_array_equal(state.array(2).data, fresh.array(2).data)
        for core in range(3):
            np.testing.assert_array_equal(state.on_chip(core, "UB").contents(), fresh.on_chip(core, "UB").contents())


def test_step_and_back_move_by_one_instruction_of_a_core_or_pipe(long_add):
    run = long_add()
    timeline = run.timeline
    mine = np.flatnonzero(timeline.core == 1)
    run.step(core=1)
    visited = [run.position]
    for _ in range(20):
        run.step()
        visited.append(run.position)
    assert (run.core, visited) == (1, (mine[:21] + 1).tolist())
    for position in [*visited[-2::-1], 0, 0]:
        run.back()
        assert run.position == position
    run.step(pipe="V")
    assert run.position == np.flatnonzero((timeline.core == 1) & (timeline["pipe"] == "V"))[0] + 1
    for _ in range(len(mine) + 2):
        run.step()
    assert run.position == timeline.sizes["step"]


def test_waits_name_the_set_that_releases_them(long_add):
    run, seen = long_add(), 0
    timeline = run.timeline
    for position in range(0, 200, 7):
        run.seek(position)
        for wait in run.waits:
            release = timeline.isel(step=wait.set_flag.step)
            assert wait.set_flag.step >= position
            assert (release.op, release["pipe"], release.core, release.line) == (
                "set_flag",
                wait.source,
                wait.core,
                wait.set_flag.line,
            )
            later = timeline.isel(step=slice(position, None))
            blocked = later.isel(step=(later.core == wait.core) & (later["pipe"] == wait.pipe)).isel(step=0)
            assert (blocked.op, blocked.line) == ("wait_flag", wait.line)
            assert blocked.start <= release.end < blocked.end
            seen += 1
    assert seen > 50
    run.seek(timeline.sizes["step"])
    assert run.waits == ()


def test_a_missing_flag_lets_a_pipe_run_ahead():
    racy = launch([("TLOAD", 0, 1), ("TADD", 1, 0, 0), ("pipe_barrier",), ("TSTORE", 1, 0)])
    assert (racy.outputs["data"][0] == -2).all()  # twice the poison


def test_a_deadlocked_run_can_be_inspected():
    run = launch([("TLOAD", 0, 1), ("wait_flag", ("MTE2", "V", 1)), ("TADD", 1, 0, 0)], cores=2)
    assert (kinds(run), run.findings[0].cores, run.timeline.sizes["step"]) == (["deadlock"], (0, 1), 2)
    run.seek(2)
    assert [(w.core, w.pipe, w.source, w.event, w.set_flag) for w in run.waits] == [
        (c, "V", "MTE2", 1, None) for c in (0, 1)
    ]
    np.testing.assert_array_equal(run.tile("tiles[0]", core=1), [np.arange(8, 16)])
    assert not run.tile("tiles[1]").written.any()


@pytest.mark.parametrize(
    ("arch", "loc", "memory", "kib"),
    [
        *[("a2a3", "Vec", "UB", 192), ("a2a3", "Mat", "L1", 512), ("a5", "Vec", "UB", 256), ("a5", "Mat", "L1", 512)],
    ],
)
def test_a_tile_fits_up_to_the_true_capacity(arch, loc, memory, kib):
    @npuviz.kernel(arch=arch)
    def load(x, address):
        tile = pto.Tile(pto.TileType[loc], pto.half, 16, 16)
        pto.TASSIGN(tile, address)
        pto.TLOAD(tile, pto.GlobalTensor(x, (16, 16)))

    x = np.ones(256, "float16")
    assert kinds(load.launch(x, kib * 1024 - 512)) == []
    run = load.launch(x, kib * 1024 - 480)
    assert kinds(run) == ["out-of-bounds"]
    run.seek(1)
    assert int(run.memory(memory).written.sum()) == 480


@pytest.mark.parametrize(("arch", "l0c"), [("a2a3", 128), ("a5", 256)])
def test_cube_memories_have_their_true_sizes(arch, l0c):
    run = npuviz.kernel(arch=arch)(lambda: None).launch(core_type="mix")
    assert [run.memory(name).sizes["address"] >> 10 for name in ("L0A", "L0B", "L0C")] == [64, 64, l0c]
    assert (run.memory("L1").core.values.tolist(), run.memory("UB").subblock.values.tolist()) == ([0], [0, 1])


@pytest.mark.parametrize(("offset", "written"), [(4, slice(4, 8)), (-6, slice(0, 2)), (1 << 50, slice(0))])
def test_a_store_outside_its_array_keeps_only_what_is_inside(offset, written):
    @npuviz.kernel
    def fill(before, out, after):
        tile = pto.Tile(pto.TileType.Vec, "int32", 1, 8)
        pto.TASSIGN(tile, 0)
        pto.TEXPANDS(tile, 7)
        hand_over(PIPE_V, PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(out + offset, (8,)), tile)

    zeros, expected = np.zeros(8, "int32"), np.zeros(8, "int32")
    expected[written] = 7
    run = fill.launch(zeros, zeros, zeros)
    assert kinds(run) == ["out-of-bounds"]
    np.testing.assert_array_equal(run.outputs["out"], expected)
    assert not run.outputs["before"].any() and not run.outputs["after"].any()


def test_blocks_beyond_the_chips_cores_wait_their_turn():
    timeline = launch([("TLOAD", 0, 0)], cores=50).timeline
    assert (timeline.start[:48] == timeline.start.min()).all() and (timeline.start[48:] >= timeline.end[0]).all()


def test_a_full_queue_stalls_issue():
    @npuviz.kernel
    def flood(queued):
        pto.wait_flag(PIPE_MTE2, pto.PIPE_M, 0)
        for _ in range(queued - 1):
            pto.pipe_barrier(pto.PIPE_M)
        pto.set_flag(PIPE_MTE2, pto.PIPE_M, 0)

    assert (kinds(flood.launch(32)), kinds(flood.launch(33))) == ([], ["deadlock"])

"""Races, polls and hangs that involve several cores."""

import numpy as np
import pytest
from support import hand_over, kinds

import npuviz
from npuviz import pto
from npuviz.pto import PIPE_ALL, PIPE_MTE2, PIPE_MTE3, PIPE_S, TLOAD, TSTORE, GlobalTensor, get_block_idx

X = np.arange(1, 257, dtype="f4")


def row(rows=1):
    tile = pto.Tile(pto.TileType.Vec, "float32", rows, 8, name="row")
    pto.TASSIGN(tile, 0)
    return tile


def copy(to, source, **options):
    tile = row()
    TLOAD(tile, GlobalTensor(source, (8,)))
    hand_over(PIPE_MTE2, PIPE_MTE3)
    TSTORE(GlobalTensor(to, (8,)), tile, **options)


def meet(event=0):
    pto.ffts_cross_core_sync(PIPE_MTE3, pto.getFFTSMsg(0, event))
    pto.wait_flag_dev(event)


def launch(function, *values, block_dim=2, core_type="vector", **options):
    return npuviz.kernel(function).launch(*values, block_dim=block_dim, core_type=core_type, **options)


@pytest.mark.parametrize(("stride", "severity"), [(8, "error"), (0, "warning")])
def test_two_writers_are_an_error_only_if_their_values_differ(stride, severity):
    (finding,) = launch(
        lambda x, y: copy(y, x + stride * get_block_idx()), np.arange(800, dtype="f4"), X[:8], block_dim=100
    ).findings
    assert (finding.kind, finding.severity, len(finding.cores)) == ("race", severity, 100)
    assert bool(finding.witness().changed) == (severity == "error")


def test_atomic_adds_commute():
    def total(x, y):
        copy(y, x + 8 * get_block_idx(), atomic=pto.AtomicType.AtomicAdd)

    run = launch(total, X, np.zeros(8, "f4"), block_dim=32)
    assert not run.findings
    np.testing.assert_array_equal(run.outputs["y"], X.reshape(32, 8).sum(axis=0))


@pytest.mark.parametrize(("step", "expected"), [(8, []), (7, ["race"])])
def test_interleaved_columns_race_only_where_bytes_are_shared(step, expected):
    def columns(x, y):
        tile = row(4)
        TLOAD(tile, GlobalTensor(x, (4, 8)))
        hand_over(PIPE_MTE2, PIPE_MTE3)
        TSTORE(GlobalTensor(y + step * get_block_idx(), (4, 8), (64, 1)), tile)

    assert kinds(launch(columns, X, X.copy(), block_dim=8)) == expected


@pytest.mark.parametrize("synchronised", [True, False])
def test_reading_a_neighbours_result(synchronised):
    def rotate(x, middle, y):
        core = get_block_idx()
        copy(middle + 8 * core, x + 8 * core)
        pto.pipe_barrier(PIPE_ALL)
        if synchronised:
            meet()
        copy(y + 8 * core, middle + 8 * ((core + 1) % 4))

    run = launch(rotate, X, np.zeros(32, "f4"), np.zeros(32, "f4"), block_dim=4)
    assert kinds(run) == ([] if synchronised else ["race"])
    if not synchronised:
        assert run.repair().run.outputs["y"].values.tolist() == np.roll(X.ravel()[:32], -8).tolist()
        assert run.findings[0].witness().changed["y"].sum() == 8


@pytest.mark.parametrize("delay", [0, 3000], ids=["spins", "succeeds at once"])
@pytest.mark.parametrize(
    ("drains", "polls", "racing"), [(True, True, []), (False, True, ["middle"]), (True, False, ["middle", "ready"])]
)
@pytest.mark.slow
def test_polling_synchronises(delay, drains, polls, racing):
    def relay(x, middle, y, ready):
        if get_block_idx() == 0:
            copy(middle, x)
            if drains:
                hand_over(PIPE_MTE3, PIPE_S)
            ready[0] = 1
            pto.dcci(ready, pto.SINGLE_CACHE_LINE)
            return
        for _ in range(delay):
            pto.pipe_barrier(pto.PIPE_V)
        while not ready[0] and polls:
            pto.dcci(ready, pto.SINGLE_CACHE_LINE)
        copy(y, middle)

    run = launch(relay, X, np.zeros(8, "f4"), np.zeros(8, "f4"), np.zeros(1, "i4"))
    assert kinds(run) == ["race"] * len(racing)
    assert [name for name in ("middle", "ready") if f"write `{name}`" in str(run.findings)] == racing


def test_a_poll_that_never_ends_is_a_limit():
    def stuck(ready):
        ready[16 * get_block_idx()] = 1
        while ready[16 - 16 * get_block_idx()] < 2:
            pto.dcci(0, pto.ENTIRE_DATA_CACHE)

    assert kinds(launch(stuck, np.zeros(32, "i4"), max_steps=500)) == ["limit"]


@pytest.mark.parametrize(("rounds", "expected"), [(15, []), (16, ["flag-overflow"])])
def test_a_cross_core_flag_counts_to_fifteen(rounds, expected):
    def ahead():
        for _ in range(rounds):
            pto.ffts_cross_core_sync(pto.PIPE_FIX, pto.getFFTSMsg(2, 0)) if pto.is_cube() else pto.wait_flag_dev(0)

    assert kinds(launch(ahead, block_dim=1, core_type="mix")) == expected


def test_a_signal_that_nobody_takes_is_a_leak():
    (finding,) = launch(lambda: pto.ffts_cross_core_sync(PIPE_MTE3, pto.getFFTSMsg(0, 3))).findings
    assert (finding.kind, finding.cores) == ("flag-leak", (0, 1))
    assert "cross-core flag 3 is still set" in finding.message


def skips():
    if get_block_idx() != 2:
        meet()


def each_waits_first():
    cube = pto.is_cube()
    pto.wait_flag_dev(int(cube))
    pto.ffts_cross_core_sync(PIPE_MTE2, pto.getFFTSMsg(2, 1 - cube))


def one_hangs_inside():
    if get_block_idx() == 1:
        pto.wait_flag(pto.PIPE_V, PIPE_MTE3, 0)
    meet()


@pytest.mark.parametrize(
    ("function", "options", "reason", "cores"),
    [
        (skips, {"block_dim": 4}, "core 2 ended without sending", 3),
        (meet, {"block_dim": 50}, "needs all 50 blocks, but only 48 run at once", 48),
        (each_waits_first, {"core_type": "mix"}, "the cores are waiting for each other", 6),
        (one_hangs_inside, {"block_dim": 3}, "MTE3 waits for ever for V→MTE3 #0", 3),
        (lambda: pto.wait_flag_dev(5), {}, "no core signals it", 2),
    ],
)
def test_a_hang_is_one_finding_that_names_its_cause(function, options, reason, cores):
    (finding,) = launch(function, **options).findings
    assert (finding.kind, len(finding.cores)) == ("deadlock", cores)
    assert reason in finding.message

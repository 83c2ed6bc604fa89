"""A profile's gains, against making the change to the kernel and launching it again."""

import numpy as np
import pytest
from api.test_profile import add
from support import KERNELS, hand_over

import npuviz
from npuviz import pto
from npuviz.query import gains


def gain_of(run, obstacle):
    return next(gain for gain in run.profile().gains if gain.obstacle == obstacle)


def saved(before, after):
    return before.profile().cycles - after.profile().cycles


@npuviz.kernel
def sums(x, gap_bytes):
    a, b, c = (pto.Tile(pto.TileType.Vec, "float32", 1, 4096) for _ in range(3))
    for tile, address in ((a, 0), (b, 16384 + gap_bytes), (c, 65536)):
        pto.TASSIGN(tile, address)
    for tile in (a, b):
        pto.TLOAD(tile, pto.GlobalTensor(x, (4096,)))
    hand_over(pto.PIPE_MTE2, pto.PIPE_V)
    for _ in range(20):
        pto.TADD(c, a, b)
        pto.pipe_barrier(pto.PIPE_V)


def test_moving_a_tile_as_advised_gains_what_was_estimated():
    before, after = (sums.launch(np.zeros(4096, "float32"), gap_bytes) for gap_bytes in (0, 256))
    assert gain_of(before, "bank conflicts").cycles == saved(before, after) > 1000
    assert "to bank conflicts" in before.profile().bottleneck
    assert "pto.TADD(c, a, b)" in repr(before.profile()) and "odd multiple of 256 bytes" in repr(before.profile())
    assert not after.findings and "bank conflicts" not in repr(after.profile())


def add_without(tmp_path, words):
    lines, x = (KERNELS / "bench/stream_add.cpp").read_text().splitlines(), np.zeros(2**19, "float16")
    (tmp_path / "add.cpp").write_text("\n".join(line for line in lines if words not in line))
    return npuviz.load(tmp_path / "add.cpp", defines={"SLOTS": 1}).launch(x, x, x, x.size, block_dim=4, values=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("obstacle", "name", "line", "words"), [("wait", "V→MTE2", 24, "PIPE_V, PIPE_MTE2"), ("pipe", "MTE2", 25, "TLOAD")]
)
def test_deleting_a_flag_or_a_pipes_work_gains_what_was_estimated(obstacle, name, line, words, tmp_path):
    run = add(1)
    gain = gain_of(run, obstacle)
    assert (gain.name, gain.line) == (name, line)
    assert gain.cycles == pytest.approx(saved(run, add_without(tmp_path, words)), rel=0.05)


def test_a_second_buffer_gains_what_was_estimated():
    one, two = add(1), add(2)
    gain = gain_of(one, "buffers")
    assert gain.cycles == pytest.approx(saved(one, two), rel=0.05)
    assert gain.share == gain.cycles / (one.profile().cycles - 18_500)
    assert all(gain.share < 0.01 for gain in two.profile().gains if gain.obstacle == "wait")


def test_a_flag_in_place_of_a_full_barrier_gains_what_was_estimated():
    @npuviz.kernel
    def kernel(x, has_barrier):
        for turn in range(8):
            tile = pto.Tile(pto.TileType.Vec, "float32", 1, 4096)
            pto.TASSIGN(tile, turn * 16384)
            pto.TLOAD(tile, pto.GlobalTensor(x, (4096,)))
            hand_over(pto.PIPE_MTE2, pto.PIPE_V, turn)
            pto.TEXP(tile, tile)
            if has_barrier:
                pto.pipe_barrier(pto.PIPE_ALL)

    before, after = (kernel.launch(np.zeros(4096, "float32"), has_barrier) for has_barrier in (1, 0))
    gain = gain_of(before, "wait")
    assert gain.name == "all pipes" and gain.cycles == pytest.approx(saved(before, after), rel=0.02)


def test_gains_are_found_only_when_asked_for(monkeypatch):
    calls, end_with = [], gains.end_with
    monkeypatch.setattr(gains, "end_with", lambda *arguments: calls.append(1) or end_with(*arguments))
    monkeypatch.setattr("npuviz.api.profile._MAX_STEPS_FOR_GAINS", 10)
    profile = add(1).profile()
    assert profile.bottleneck and "`gains`" in repr(profile) and not calls
    assert profile.gains and calls and "without the wait" in repr(profile)


def test_a_run_with_no_meaningful_end_has_no_gains():
    assert add(2, max_steps=300).profile().gains is None
    assert add(2, schedule="random").profile().gains is None


def test_gains_link_to_their_lines_and_survive_saving(tmp_path, monkeypatch):
    run = add(1, arch="910B4")
    monkeypatch.chdir(KERNELS)
    assert "--> bench/stream_add.cpp:24  wait_flag(" in repr(run.profile())
    assert '<a href="./bench/stream_add.cpp#line=23">stream_add.cpp:24</a>' in run.profile()._repr_html_()
    run.save(tmp_path / "run.npuviz")
    assert npuviz.open_run(tmp_path / "run.npuviz").profile().gains == run.profile().gains


def test_the_launch_overhead_changes_no_judgement():
    cold, warm = (add(1, arch=npuviz.Chip(cold_start_us=us)).profile() for us in (900, 0))
    assert (cold.bottleneck, cold.gains, cold.balance) == (warm.bottleneck, warm.gains, warm.balance)

"""A device takes findings over from a launch with the same steps, and still sees whatever has changed."""

import numpy as np
import pytest
from support import hand_over, kinds

import npuviz
from npuviz import pto
from npuviz.api.run import record_of
from npuviz.checks import check

ONES = np.ones(128, "float32")


@npuviz.kernel
def root(x, y, stride: int):
    tile = pto.Tile(pto.TileType.Vec, "float32", 1, 64)
    pto.TASSIGN(tile, 0)
    pto.TLOAD(tile, pto.GlobalTensor(x + 64 * pto.get_block_idx(), (1, 64)))
    hand_over(pto.PIPE_MTE2, pto.PIPE_V)
    pto.pipe_barrier(pto.PIPE_V)
    pto.TSQRT(tile, tile)
    hand_over(pto.PIPE_V, pto.PIPE_MTE3)
    pto.TSTORE(pto.GlobalTensor(y + stride * pto.get_block_idx(), (1, 64)), tile)


@npuviz.kernel
def leak(x):
    pto.set_flag(pto.PIPE_MTE2, pto.PIPE_V, 0)


@pytest.fixture
def warm():
    device = npuviz.Device()
    x, y = device.array(ONES), device.array(ONES)
    return device, x, y, [root.launch(x, y, 64, block_dim=2) for _ in range(3)][-1]


def launch(*arguments):
    run = root.launch(*arguments, block_dim=2)
    assert str(run.findings) == str(check(record_of(run)))
    return run


def test_other_data_at_other_addresses_takes_the_findings_over(warm):
    device, _, _, earlier = warm
    y = device.array(ONES)
    assert launch(device.array(9 * ONES), y, 64).findings is earlier.findings
    assert [finding.kind for finding in earlier.findings] == ["unneeded-sync"] and (y.numpy() == 3).all()


def test_data_that_makes_nan_is_seen(warm):
    _, x, y, _ = warm
    x[5] = -1
    assert kinds(launch(x, y, 64)) == ["nan"]


def test_other_offsets_and_sizes_are_seen(warm):
    device, x, y, _ = warm
    assert kinds(launch(x, y, 32)) == ["race"]
    assert kinds(launch(x, device.array(ONES[:72]), 64)) == ["out-of-bounds"]
    y.free()
    assert kinds(launch(x, y, 64)) == ["use-after-free"]


def test_a_flag_that_was_left_behind_is_seen(warm):
    _, x, y, _ = warm
    leak.launch(x)
    assert kinds(launch(x, y, 64)) == ["flag-leak"]
    assert not kinds(launch(x, y, 64))


def test_a_race_that_was_harmless_is_judged_again(warm):
    _, x, y, _ = warm
    assert [launch(x, y, 32).findings[0].severity for _ in range(3)] == ["warning"] * 3
    x[64:] = 4
    assert launch(x, y, 32).findings[0].severity == "error"

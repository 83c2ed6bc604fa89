"""`values=False` gives the same order, times and sync findings, and never a wrong value."""

import numpy as np
import pytest
from support import KERNELS, hand_over, kinds

import npuviz
from npuviz import pto
from npuviz.pto import PIPE_MTE2, PIPE_MTE3, PIPE_S, PIPE_V


def tiles(count, dtype="int32"):
    made = [pto.Tile(pto.TileType.Vec, dtype, 1, 8) for _ in range(count)]
    for number, tile in enumerate(made):
        pto.TASSIGN(tile, 32 * number)
    return made


@npuviz.kernel
def copy(x, z, count, synchronised=True):
    (tile,) = tiles(1)
    for at in range(0, 8 * count[0], 8):
        pto.TLOAD(tile, pto.GlobalTensor(x + at, (8,)))
        if synchronised:
            hand_over(PIPE_MTE2, PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(z + at, (8,)), tile)
        hand_over(PIPE_MTE3, PIPE_MTE2)


X, THREE = np.arange(24, dtype="int32"), np.array([3], "int32")


def test_a_gemm_has_the_same_timeline_and_says_what_was_left_out():
    kernel, a = npuviz.load(KERNELS / "bench/tiled_gemm.cpp"), np.broadcast_to(np.float16(1), (256, 256))
    full, bare = (
        kernel.launch(a, a, np.zeros((256, 256), "float32"), 256, block_dim=2, values=values)
        for values in (True, False)
    )
    assert bare.timeline.identical(full.timeline)
    (note,) = set(bare.findings) - set(full.findings)
    assert (note.kind, note.severity) == ("unchecked", "note")
    assert "uninitialized" in note.message


def test_races_are_found_and_arrays_that_are_only_read_can_steer_the_program():
    full, bare = (copy.launch(X, X, THREE, False, values=values) for values in (True, False))
    assert "race" in kinds(bare)
    assert bare.findings[:-1] == full.findings
    with pytest.raises(npuviz.Error, match="has none"):
        bare.findings[0].witness()


def test_two_writers_are_not_said_to_differ():
    (race,) = (item for item in copy.launch(X, X, THREE, block_dim=2, values=False).findings if item.kind == "race")
    assert "write the same elements" in race.message


@pytest.mark.parametrize(
    "look",
    [lambda run: run.outputs["z"], lambda run: run.gm["x"], lambda run: run.tile("tile"), lambda run: run.memory("UB")],
)
def test_no_value_is_shown(look):
    run = copy.launch(X, X, THREE, values=False)
    run.seek(4)
    with pytest.raises(npuviz.Error, match="no values"):
        look(run)


@npuviz.kernel
def needs_data(x, how):
    data, indices, picked, tmp = tiles(4)
    pto.TLOAD(data, pto.GlobalTensor(x, (8,)))
    pto.TLOAD(indices, pto.GlobalTensor(x, (8,)))
    hand_over(PIPE_MTE2, PIPE_S)
    hand_over(PIPE_MTE2, PIPE_V)
    if how == "tile":
        data.GetValue(0)
    elif how == "gather":
        pto.TGATHER(picked, data, indices, tmp)
    else:
        x[0] = 1
        assert x[0] == 1


@pytest.mark.parametrize(("how", "cause"), [("tile", "`data` in UB"), ("gather", "`indices`"), ("array", "written")])
def test_what_needs_data_is_refused(how, cause):
    with pytest.raises(npuviz.Error, match=f"values=False.*{cause}"):
        needs_data.launch(X, how, values=False)
    assert not kinds(needs_data.launch(X, how), ("error",))


def test_the_option_is_not_a_parameter():
    with pytest.raises(npuviz.Error, match="True or False"):
        copy.launch(X, X, THREE, values=X)

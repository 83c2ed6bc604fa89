"""A device's memory lasts from launch to launch, and its arrays alias."""

import gc
import weakref

import numpy as np
import pytest
import xarray as xr
from support import hand_over, kinds
from support.hammer import hammer
from support.saved import assert_same, reopened

import npuviz
from npuviz import ArgumentError, examples
from npuviz.api import address_space
from npuviz.pto import (
    PIPE_MTE2,
    PIPE_MTE3,
    TASSIGN,
    TLOAD,
    TSTORE,
    GlobalTensor,
    Tile,
    TileType,
    float32_t,
    get_block_idx,
    set_flag,
    wait_flag,
)

X = np.arange(256, dtype="float16")


@pytest.fixture(scope="module")
def add():
    return npuviz.load(examples.path("pingpong_add"), defines={"TILE": 64})


def copier(is_last_flag_left=False):
    @npuviz.kernel
    def copy(source, target, tiles=1):
        tile = Tile(TileType.Vec, float32_t, 1, 8)
        TASSIGN(tile, 0)
        for at in range(8 * tiles * get_block_idx(), 8 * tiles * (get_block_idx() + 1), 8):
            TLOAD(tile, GlobalTensor(source + at, (8,)))
            set_flag(PIPE_MTE2, PIPE_MTE3, 0)
            wait_flag(PIPE_MTE2, PIPE_MTE3, 0)
            TSTORE(GlobalTensor(target + at, (8,)), tile)
            hand_over(PIPE_MTE3, PIPE_MTE2)
        if is_last_flag_left:
            set_flag(PIPE_MTE2, PIPE_MTE3, 0)

    return copy


def test_arrays_change_in_place_and_each_run_keeps_what_it_saw(add):
    device = npuviz.Device("910B4")
    x = device.array(xr.DataArray(X, dims="sample"))
    runs = [add.launch(x, x, x, x.size, block_dim=2) for _ in range(3)]
    x[:4] = 1
    assert (x.numpy() == np.r_[1, 1, 1, 1, 8 * X[4:]]).all() and list(device.runs) == runs
    for number, run in enumerate(runs):
        assert kinds(run) == [] and (run.gm["x"] == 2**number * X).all()
        assert all((run.outputs[name] == 2 ** (number + 1) * X).all() for name in "xyz")
    assert runs[0].outputs["x"].dims == ("sample",)
    on_chip = npuviz.load(examples.path("pingpong_add"), defines={"TILE": 64}, arch="910B4")
    assert runs[0].timeline.equals(on_chip.launch(X, X + 0, X + 0, 256, block_dim=2).timeline)


def test_views_are_asked_every_question_and_saved(add, tmp_path, rng):
    device = npuviz.Device()
    rows = device.array(np.stack([X, X + 1, 0 * X, 0 * X]), name="rows")
    run = add.launch(rows[0], rows[1], rows[2], 256)
    assert not run.findings and (rows.numpy()[2:] == [2 * X + 1, 0 * X]).all()
    assert_same(run, reopened(run, tmp_path))
    for copy in (run, reopened(run, tmp_path)):
        assert list(copy.outputs) == ["rows", "x", "y", "z"] and (copy.outputs["z"] == 2 * X + 1).all()
        assert "rows[263]" in str(copy.why("z", 7))
        assert "z[200]" in str(copy.compare({"z": 2 * X + 1 + (X == 200) * 9}))
        assert copy.locals["z"] == "rows + 512"
    hammer(run, rng)


def test_views_agree_with_numpy(rng):
    values = rng.integers(0, 99, (4, 5, 6))
    array = npuviz.Device().array(values)
    for index in (1, -1, (2, 3, 4), np.s_[1:3], np.s_[:, ::-2, 1], np.s_[..., 2:], np.s_[4:], np.s_[None, 0]):
        np.testing.assert_array_equal(array[index], values[index], strict=True)
        array[index][...] = values[index] = values[index] + 1
        assert (array.numpy() == values).all()
    assert (array[1:][:, 2][1].numpy() == values[2, 2]).all()


def test_overlapping_views_race_between_cores():
    x = npuviz.Device().array(np.arange(24, dtype="float32"))
    assert kinds(copier().launch(x, x[8:], block_dim=2)) == ["race"]


def test_use_after_free_and_its_help(add):
    device = npuviz.Device()
    x, z = device.array(X), device.array(X)
    assert kinds(add.launch(x, x, z, 256)) == []
    z.free()
    other = device.array(X)
    (finding,) = add.launch(x, x, z, 256).findings
    assert (finding.kind, finding.severity) == ("use-after-free", "error") and "writes `z` after" in finding.message
    assert (other.numpy() == X).all()
    with pytest.raises(ArgumentError, match="has been freed"):
        z.numpy()


POINTERS = """
struct Pair { __gm__ int* first; long step; };
__global__ AICORE void follow(Pair pair, __gm__ long* table, __gm__ int* out) {
  out[0] = pair.first[1] + ((__gm__ int*)table[0])[2];
  *(__gm__ int*)(table[1] + pair.step) = 7;
  table[2] = (long)out;
}
"""


def test_stored_pointers_are_followed_and_a_wild_one_names_the_nearest_allocation(load_cpp):
    kernel, device = load_cpp(POINTERS), npuviz.Device()
    a, b, out = (device.array(np.arange(4, dtype="int32") * scale) for scale in (10, 100, 0))
    table = device.array(np.array([b.address, a.address, 0]))
    c = device.array(np.zeros(4, "int32"), name="last")
    pair = np.array([a.address, 12]).tobytes()
    assert kinds(kernel.launch(pair, table, out)) == []
    assert (out.numpy()[0], a.numpy()[3], table.numpy()[2]) == (210, 7, out.address)

    table[1] = c.address
    (finding, *_) = kernel.launch(np.array([a.address, 5 << 40]).tobytes(), table, out).findings
    assert finding.kind == "out-of-bounds" and "the nearest is `last`, 16 bytes" in finding.message


def test_on_chip_memory_does_not_last(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void move(__gm__ float* x, int stores) {
          Tile<TileType::Vec, float, 1, 8> tile;
          TASSIGN(tile, 0);
          GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>> all(x);
          if (stores) TSTORE(all, tile);
          else TLOAD(tile, all);
        }""")
    x = npuviz.Device().array(np.ones(8, "float32"))
    assert [kinds(kernel.launch(x, stores)) for stores in (0, 1)] == [[], ["uninitialized"]]


def test_a_flag_left_set_carries_over_to_the_next_launch_that_waits_for_it(add):
    device = npuviz.Device()
    x, y, halves = device.array(np.ones(8, "float32")), device.array(np.ones(8, "float32")), device.array(X)
    assert kinds(copier(is_last_flag_left=True).launch(x, y)) == ["flag-leak"]
    assert kinds(add.launch(halves, halves, halves, 256)) == []
    (finding,) = copier().launch(x, y).findings
    assert finding.severity == "error" and finding.message.startswith("launch 0 (`copy`) left MTE2→MTE3 #0 set")
    assert kinds(copier().launch(x, y)) == []


@pytest.mark.slow
def test_old_runs_are_let_go_and_come_back_the_same(add):
    device = npuviz.Device()
    x, ones = device.array(X), device.array(0 * X + 1)
    kept, first = add.launch(x, ones, x, 256), weakref.ref(add.launch(x, ones, x, 256))
    for _ in range(20):
        add.launch(x, ones, x, 256)
    gc.collect()
    assert first() is None and device.runs[0] is kept and len(device.runs) == 22
    for number, run in enumerate(device.runs):
        assert (run.outputs["z"] == X + number + 1).all() and not run.findings
    assert (x.numpy() == X + 22).all() and len(device.runs[-3:]) == 3


def test_addresses_are_used_again_only_when_all_have_been(monkeypatch):
    monkeypatch.setattr(address_space, "SLOTS", range(1024, 1027))
    device = npuviz.Device()
    first = device.array(X).address
    held = [device.array(X) for _ in range(3)]
    assert [array.address == first for array in held] == [False, False, True]
    with pytest.raises(ArgumentError, match="at most 3 allocations"):
        device.array(X)


def test_what_cannot_run_on_a_device_is_refused_and_changes_nothing(add):
    device = npuviz.Device()
    x = device.array(X)
    for arguments, options, words in (
        ((x, npuviz.Device().array(X), x, 256), {}, "`y` is on another device"),
        ((x[::2], x, x, 128), {}, "gaps"),
        ((x, x, device.array(X.astype("float32")), 256), {}, "needs an array of float16, not float32"),
        ((x, x, x, x), {}, "needs a number, not an array"),
        ((x, x, x, 256), {"values": False}, "values=False"),
        ((npuviz.Device("a5").array(X), X, X, 256), {}, "on an a5 device"),
    ):
        with pytest.raises(ArgumentError, match=words):
            add.launch(*arguments, **options)
    assert not device.runs and (x.numpy() == X).all()


def test_plain_arguments_that_share_memory_draw_a_warning_only_if_sharing_would_matter(add):
    assert kinds(add.launch(X, X, X, 256, block_dim=2)) == []
    x = np.arange(24, dtype="float32")
    for options, words in (({"block_dim": 2}, "would race"), ({"args": {"tiles": 2}}, "8 elements of `target` would")):
        run = copier().launch(x, x[8:], **options)
        (finding,) = [finding for finding in run.findings if finding.severity != "note"]
        assert finding.kind == "shared-memory" and words in finding.message and "npuviz.Device" in finding.help
        assert (run.outputs["target"] == x[:16]).all() and (x == np.arange(24)).all()
        assert kinds(copier().launch(x, x[8:].copy(), **options)) == []
    on_device = npuviz.Device().array(x)
    assert kinds(copier().launch(on_device, on_device[8:], 2)) == []
    assert (on_device.numpy() == np.tile(x[:8], 3)).all()


def test_chosen_blocks_of_a_large_grid(add, tmp_path, rng):
    x = rng.standard_normal(4096 * 64).astype("float16")
    run = add.launch(x, x, 0 * x, x.size, block_dim=4096, blocks=[4095, 0])
    expected = np.r_[2 * x[:64], 0 * x[64:-64], 2 * x[-64:]]
    for copy in (run, reopened(run, tmp_path)):
        assert (copy.outputs["z"] == expected).all() and list(copy.memory("UB").block) == [0, 4095]
        (note,) = copy.findings
        assert note.kind == "unchecked" and "only 2 of the 4,096 blocks ran" in note.message
        copy.seek(copy.timeline.sizes["step"] - 1)
        assert (copy.tile("zs[0]", core=1) == 2 * x[-64:]).all()
    hammer(run, rng)
    for blocks in ([4096], [], 3, [0.5]):
        with pytest.raises(ArgumentError, match="blocks"):
            add.launch(x, x, x, x.size, block_dim=4096, blocks=blocks)

"""The vendor's own ping-pong add, unmodified, and the two benchmark kernels."""

from collections import Counter

import numpy as np
import pytest
from support import KERNELS, kinds, reference_kernel

import npuviz

N = 40960


@pytest.fixture
def xyz(rng):
    x, y = rng.standard_normal((2, N)).astype("float16")
    return x, y, np.zeros(N, "float16")


def test_result_and_timeline(xyz):
    x, y, z = xyz
    run = npuviz.load(reference_kernel(), entry="add_custom").launch(x, y, z, N, block_dim=20)
    assert run.outputs["z"].values.tobytes() == (x + y).tobytes()
    assert not z.any()
    assert (kinds(run), run.core_type, run.position) == ([], "vector", 0)
    timeline = run.timeline
    assert timeline.sizes["step"] == 1120
    for core in range(20):
        mine = timeline.isel(step=timeline.core == core)
        assert Counter(mine.op.values) == {"TLOAD": 8, "TADD": 4, "TSTORE": 4, "set_flag": 20, "wait_flag": 20}
        assert Counter(mine["pipe"].values) == {"MTE2": 18, "V": 24, "MTE3": 14}
    assert set(timeline.line.values[timeline.op == "TADD"]) == {100}


def test_tiles_have_the_kernels_names_and_addresses(xyz):
    x, y, z = xyz
    run = npuviz.load(reference_kernel()).launch(x, y, z, N, block_dim=20)
    run.seek(1120)
    pong = run.tile("xTiles[1]", core=3)
    assert (pong.attrs["memory"], pong.attrs["address"], pong.attrs["layout"]) == ("UB", 0x8100, "ND")
    np.testing.assert_array_equal(pong, x[None, 3 * 2048 + 1536 : 4 * 2048])
    ub = run.memory("UB", dtype="float16")
    assert ub.shape == (20, 96 * 1024)
    np.testing.assert_array_equal(ub.sel(core=3, address=slice(0x8100, 0x84FF)), pong[0])
    assert int(ub.written.sum()) == 20 * 6 * 512


@pytest.mark.parametrize("entry", ["call_kernel", "runTAdd<half,20,2048>"])
@pytest.mark.slow
def test_other_entries(xyz, entry):
    x, y, z = xyz
    kernel = npuviz.load(reference_kernel(), entry)
    run = kernel.launch(20, None, x, y, z, N) if entry == "call_kernel" else kernel.launch(z, x, y, N, block_dim=20)
    assert run.outputs["z"].values.tobytes() == (x + y).tobytes()
    assert run.timeline.sizes["step"] == 1120


def test_its_guard_leaves_nothing_on_a5(xyz):
    run = npuviz.load(reference_kernel(), arch="a5").launch(*xyz, N, block_dim=20)
    assert kinds(run) == ["empty-kernel"]


@pytest.mark.parametrize(("arch", "slots", "cores"), [("a2a3", 1, 1), ("a2a3", 2, 20), ("a5", 3, 48), ("a2a3", 2, 70)])
@pytest.mark.slow
def test_stream_add(rng, arch, slots, cores):
    x, y = rng.standard_normal((2, 8192 * 75)).astype("float16")
    kernel = npuviz.load(KERNELS / "bench/stream_add.cpp", arch=arch, defines={"SLOTS": slots})
    run = kernel.launch(x, y, np.zeros_like(x), x.size, block_dim=cores)
    assert run.outputs["z"].values.tobytes() == (x + y).tobytes()
    assert kinds(run) == []


@pytest.mark.parametrize(("arch", "left_layout"), [("a2a3", "ZZ"), ("a5", "NZ")])
@pytest.mark.slow
def test_tiled_gemm(rng, arch, left_layout):
    a, b = rng.integers(-4, 5, (2, 256, 256)).astype("float16")
    run = npuviz.load(KERNELS / "bench/tiled_gemm.cpp", arch=arch).launch(
        a, b, np.zeros((256, 256), "f4"), 256, block_dim=2
    )
    product = a.astype("f4") @ b.astype("f4")
    np.testing.assert_array_equal(run.outputs["c"], product)
    assert (kinds(run), run.core_type) == ([], "cube")

    run.seek(run.timeline.sizes["step"])
    last_a, last_b = a[128:, 192:], b[192:]
    expected = {
        "a1[1]": ("L1", "NZ", last_a),
        "a0[1]": ("L0A", left_layout, last_a),
        "b0[1]": ("L0B", "ZN", last_b),
        "acc": ("L0C", "NZ", product[128:]),
    }
    box_order = {"NZ": (2, 0, 1, 3), "ZZ": (0, 2, 1, 3), "ZN": (0, 2, 3, 1)}
    for name, (memory, layout, values) in expected.items():
        tile = run.tile(name, core=1)
        assert (tile.attrs["memory"], tile.attrs["layout"]) == (memory, layout)
        np.testing.assert_array_equal(tile, values)
        boxes = values.reshape(values.shape[0] // 16, 16, -1, 16).transpose(box_order[layout])
        stored = run.memory(memory, values.dtype).sel(core=1, address=slice(tile.attrs["address"], None))
        np.testing.assert_array_equal(stored[: values.size], boxes.ravel())

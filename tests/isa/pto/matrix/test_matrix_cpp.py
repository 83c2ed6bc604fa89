"""The C++ declarations of the moves and products reach the same instructions as Python's."""

import numpy as np
import pytest
from support import KERNELS, kinds
from support.matrix import offsets, random

import npuviz


def outcome(entry, *arrays, arch="a2a3"):
    run = npuviz.load(KERNELS / "matrix/forms.cpp", entry, arch=arch).launch(*arrays, block_dim=1)
    assert kinds(run) == []
    return run.outputs["out"].values


@pytest.mark.slow
def test_bias_and_quantisation(rng):
    a, b, bias = random(rng, (32, 32), np.int8), random(rng, (32, 32), np.int8), random(rng, 32, np.int32)
    scales = np.arange(1, 33, dtype=np.float32) / 4
    out = outcome("quantise", a, b, bias, scales.view(np.uint32).astype(np.uint64), np.ones(3328, np.half))
    c = a.astype(int) @ b + bias
    np.testing.assert_array_equal(out[:1024].reshape(32, 32), 1 + c.clip(0) / 2)
    np.testing.assert_array_equal(out[1024:2048].reshape(32, 32), (c * scales).astype(np.half))
    np.testing.assert_array_equal(out[2048:][offsets("NZ", 32, 32, 16)], c.clip(0) / 2)
    np.testing.assert_array_equal(out[3072:].reshape(16, 16), (c * scales).astype(np.half)[16:, 16:])


@pytest.mark.slow
def test_unit_flags_and_tf32():
    a = np.full((32, 32), 1 + 2**-14, np.float32)
    out = outcome("take_turns", a, np.eye(32, dtype=np.float32), np.zeros((2, 32, 32), np.float32))
    np.testing.assert_array_equal(out, [2 * a, np.full_like(a, 2)])


@pytest.mark.slow
def test_convolution(rng):
    x, w = random(rng, (4, 4, 16), np.half), random(rng, (3, 3, 16, 16), np.half)
    padded = np.pad(x.astype(float), [(1, 1), (1, 1), (0, 0)], constant_values=2)
    expected = sum(padded[i : i + 4, j : j + 4] @ w[i, j].T for i in range(3) for j in range(3))
    np.testing.assert_array_equal(outcome("convolve", x, w, np.zeros((4, 4, 16), np.float32)), expected)


@pytest.mark.slow
def test_windows_views_and_custom_padding():
    x = np.arange(512, dtype=np.float32).reshape(32, 16)
    expected = [[0, 1, 2, -2, -2, -2, -2, -2], *x[:16, 8:], *x[16:, :8]]
    np.testing.assert_array_equal(outcome("windows", x, np.zeros((33, 8), np.float32)), expected)


@pytest.mark.slow
def test_a_product_goes_round_a_block_on_a5(rng):
    a, b = random(rng, (32, 32), np.float32), random(rng, (32, 32), np.float32)
    np.testing.assert_array_equal(outcome("round_trip", a, b, np.zeros_like(a), arch="a5"), (a @ b).clip(0) @ b)


@pytest.mark.slow
def test_the_hif4_format_is_refused_by_name(load_cpp):
    statement = "GlobalTensor<half, Shape<1,1,1,16,16>, Stride<1,1,1,16,1>, Layout::HIF4_A_ZZ> g(x); TLOAD(m, g);"
    text = f"__global__ AICORE void k(half* x) {{\nTile<TileType::Mat, half, 16, 16> m; TASSIGN(m, 0);\n{statement}\n}}"
    with pytest.raises(npuviz.UnsupportedError, match=r"kernel.cpp:3: .*HIF4_A_ZZ"):
        load_cpp(text, arch="a5").launch(np.zeros(256, np.half), block_dim=1)

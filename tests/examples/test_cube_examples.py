import numpy as np
import pytest

import npuviz
from npuviz import examples
from npuviz.testing import assert_clean


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
@pytest.mark.slow
def test_double_buffered_gemm(rng, arch):
    a, b = rng.integers(-4, 5, (256, 192)).astype("float16"), rng.integers(-4, 5, (192, 384)).astype("float16")
    kernel = npuviz.load(examples.path("double_buffered_gemm.cpp"), arch=arch)
    run = kernel.launch(a, b, np.zeros((256, 384), "float32"), 256, 192, 384, block_dim=4)
    np.testing.assert_array_equal(run.outputs["c"], a.astype("float32") @ b.astype("float32"))
    assert_clean(run)


@pytest.mark.parametrize("schedule", ["estimated", "random"])
def test_flash_attention(rng, schedule):
    q, k, v = (rng.standard_normal((3, 192, 64)) * [[[6]], [[6]], [[1]]]).astype("float16")
    written = [np.zeros((192, 64), dtype) for dtype in ("float32", "float32", "float16", "float32")]
    run = npuviz.load(examples.path("flash_attention.cpp")).launch(
        q, k, v, *written, 192, block_dim=3, schedule=schedule
    )
    scores = q.astype("float64") @ k.T / 8
    assert scores.max() > 89  # beyond float32's exp, so the running maximum matters
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    np.testing.assert_allclose(run.outputs["out"], weights / weights.sum(axis=1, keepdims=True) @ v, atol=2e-3)
    assert run.core_type == "mix"
    assert_clean(run)


@pytest.mark.parametrize(("m", "k", "n"), [(256, 384, 384), (129, 150, 203), (1, 1, 1)])
@pytest.mark.parametrize("schedule", ["estimated", "random"])
@pytest.mark.slow
def test_cube_matmul(rng, m, k, n, schedule):
    a, b = rng.integers(-4, 5, (m, k)).astype("float16"), rng.integers(-4, 5, (k, n)).astype("float16")
    kernel = npuviz.load(examples.path("cube_matmul.cpp"))
    run = kernel.launch(a, b, np.zeros((m, n), "float32"), m, k, n, block_dim=2, schedule=schedule)
    np.testing.assert_array_equal(run.outputs["c"], a.astype("float32") @ b.astype("float32"))
    assert run.core_type == "cube"
    assert_clean(run)
    sources = run.why("c", (m - 1, n - 1)).inputs
    assert sources["a"][-1].sum() == sources["a"].sum() == sources["b"][:, -1].sum() == sources["b"].sum() == k

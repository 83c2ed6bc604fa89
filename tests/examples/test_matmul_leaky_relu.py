import numpy as np
import pytest

import npuviz
from npuviz import examples


@pytest.fixture(scope="module")
def kernel():
    return npuviz.load(examples.path("matmul_leaky_relu.cpp"))


def launch(kernel, rng, m, n, k, blocks):
    a, b = (rng.standard_normal(shape).astype(np.float16) for shape in ((m, k), (k, n)))
    bias = rng.standard_normal(n).astype(np.float32)
    run = kernel.launch(a, b, bias, np.zeros((m, n), np.float32), m, n, k, block_dim=blocks)
    product = a.astype(float) @ b.astype(float) + bias
    return run, np.where(product > 0, product, 0.1 * product)


@pytest.mark.parametrize(("m", "n", "k", "blocks"), [(256, 128, 256, 1), (301, 72, 300, 2), (1, 8, 1, 2)])
@pytest.mark.slow
def test_it_is_clean_and_right(kernel, rng, m, n, k, blocks):
    run, expected = launch(kernel, rng, m, n, k, blocks)
    assert not run.findings
    np.testing.assert_allclose(run.outputs["y"], expected, atol=1e-3)
    assert {"MTE1", "M", "FIX", "V"} <= set(run.timeline["pipe"].values)


@pytest.mark.slow
def test_a_saved_run_opens_whole(kernel, rng, tmp_path):
    run, _ = launch(kernel, rng, 100, 72, 80, 1)
    run.save(tmp_path / "matmul.npuviz")
    opened = npuviz.open_run(tmp_path / "matmul.npuviz")
    assert not opened.findings and (opened.outputs["y"] == run.outputs["y"]).all()

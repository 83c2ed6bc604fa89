import numpy as np
import pytest

import npuviz
from npuviz import examples


@pytest.fixture(scope="module")
def kernel():
    return npuviz.load(examples.path("row_softmax.cpp"))


@pytest.mark.parametrize(("rows", "cols"), [(137, 301), (8, 4096), (700, 5), (1, 1)])
def test_it_is_clean_and_right(kernel, rng, rows, cols):
    x = rng.normal(200, 3, (rows, cols)).astype(np.float32)
    powers = np.exp(x.astype(float))
    run = kernel.launch(x, np.zeros_like(x), rows, cols, block_dim=3)
    assert not run.findings
    np.testing.assert_allclose(run.outputs["y"], powers / powers.sum(1, keepdims=True), 1e-5)


def test_a_saved_run_opens_whole(kernel, rng, tmp_path):
    x = rng.normal(size=(40, 301)).astype(np.float32)
    run = kernel.launch(x, np.zeros_like(x), 40, 301, block_dim=2)
    run.save(tmp_path / "softmax.npuviz")
    opened = npuviz.open_run(tmp_path / "softmax.npuviz")
    assert not opened.findings and (opened.outputs["y"] == run.outputs["y"]).all()

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import examples

pytestmark = [
    pytest.mark.parametrize(("rows", "cols"), [(37, 301), (8, 512), (1, 5)]),
    pytest.mark.parametrize("arch", ["a2a3", "a5"]),
]


def launch(name, arch, *arguments):
    run = npuviz.load(examples.path(name), arch=arch).launch(*arguments, block_dim=2)
    assert not kinds(run), run.findings
    return run.outputs


@pytest.mark.slow
def test_softmax(rng, arch, rows, cols):
    x = rng.normal(200, 3, (rows, cols)).astype(np.float32)
    powers = np.exp(x.astype(float))
    got = launch("softmax", arch, x, np.zeros_like(x), rows, cols)
    np.testing.assert_allclose(got["y"], powers / powers.sum(1, keepdims=True), 1e-5)


@pytest.mark.slow
def test_layer_norm(rng, arch, rows, cols):
    x, gamma, beta = (rng.normal(1, 2, shape).astype(np.float32) for shape in ((rows, cols), cols, cols))
    wanted = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-3) * gamma + beta
    got = launch("layer_norm", arch, x, gamma, beta, np.zeros_like(x), rows, cols, 1e-3)
    np.testing.assert_allclose(got["y"], wanted, atol=1e-5)


@pytest.mark.slow
def test_top_k(rng, arch, rows, cols):
    x, k = rng.normal(-5, 1, (rows, cols)).astype(np.float32), min(cols, 11)
    got = launch("top_k", arch, x, np.zeros((rows, k), np.float32), np.zeros((rows, k), np.uint32), rows, cols, k)
    np.testing.assert_array_equal(got["indices"], np.argsort(-x, 1)[:, :k])
    np.testing.assert_array_equal(got["values"], -np.sort(-x, 1)[:, :k])

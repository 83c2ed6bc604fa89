"""The launches that are measured."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from support import KERNELS, reference_kernel

import npuviz
from npuviz import examples

CORES = 20


class Workload(NamedTuple):
    kernel: npuviz.Kernel
    arguments: tuple
    output: str
    tile: str
    memory: str
    numpy: Callable[[], np.ndarray]
    cores: int = CORES

    def launch(self):
        return self.kernel.launch(*self.arguments, block_dim=self.cores, progress=False)

    def whole(self):
        run = self.launch()
        return run.outputs[self.output], run.findings

    def verify(self, run=None):
        """A quick wrong answer is no result."""
        run = run or self.launch()
        assert np.allclose(run.outputs[self.output], self.numpy(), atol=0.01), "the output is wrong"
        assert not [finding for finding in run.findings if finding.severity != "note"], str(run.findings)


def _halves(*shape):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, "float32").astype("float16") for _ in range(2)]


def gemm(n):
    a, b = _halves(n, n)
    kernel, c = npuviz.load(KERNELS / "bench/tiled_gemm.cpp"), np.zeros((n, n), "float32")
    return Workload(kernel, (a, b, c, n), "c", "acc", "L0C", lambda: a.astype("float32") @ b.astype("float32"))


def _add(kernel, n, tile, cores=CORES):
    x, y = _halves(n)
    return Workload(kernel, (x, y, np.zeros_like(x), n), "z", tile, "UB", lambda: x + y, cores)


def stream_add(n):
    return _add(npuviz.load(KERNELS / "bench/stream_add.cpp"), n, "sum[0]")


def small_tiles(cores=CORES):
    """A million steps: 12 for each tile."""
    return _add(npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64}), 64 * 83_340, "zs[0]", cores)


def queue_add(name):
    """`queue_add.cpp` or `pingpong_add.cpp`, whose tiles are the same."""
    return _add(npuviz.load(examples.path(name)), CORES * 4096 * 52, "")


def scalar_loop(n=20_480):
    x = np.random.default_rng(0).standard_normal(n, "float32")
    kernel = npuviz.load(KERNELS / "bench/scalar_loop.cpp")
    return Workload(kernel, (x, np.zeros_like(x), n), "out", "sums", "UB", lambda: np.cumsum(x), 1)


def example_add(path):
    return _add(npuviz.load(path), CORES * 4 * 4096, "")


def reference_source():
    """Give a name for it, its path and its entry. The vendor's kernel is not ours to ship, so ours can stand in."""
    try:
        return "the reference kernel", reference_kernel(), "add_custom"
    except pytest.skip.Exception:
        return "`pingpong_add.cpp`", examples.path("pingpong_add.cpp"), None


def reference(path=None):
    _, usual_path, entry = reference_source()
    return _add(npuviz.load(path or usual_path, entry), 40_960, "")

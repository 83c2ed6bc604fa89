"""Provenance, the panes and saved runs, on steps with masks, strides and registers."""

import numpy as np
import pytest
from support import kinds
from support.hammer import hammer
from support.saved import assert_same, reopened

import npuviz

KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void kernel(GM_ADDR x, GM_ADDR out) {
  GlobalTensor<float> xGm, outGm;
  xGm.SetGlobalBuffer((__gm__ float*)x);
  outGm.SetGlobalBuffer((__gm__ float*)out);
  LocalMemAllocator<Hardware::UB> allocator;
  auto rows = allocator.Alloc<float, 256>(), result = allocator.Alloc<float, 256>();
  auto work = allocator.Alloc<float, 64>();
  auto bits = allocator.Alloc<uint8_t, 32>();
  DataCopy(rows, xGm, 256);
  PipeBarrier<PIPE_ALL>();
  Duplicate(result, 0.0f, 256);
  uint64_t odd_lanes[2] = {0xAAAAAAAAAAAAAAAA, 0}, kept;
  Add(result, rows, result, odd_lanes, 4, {1, 1, 1, 0, 8, 0});
  BlockReduceMax(result[64], rows, 4, 64, 1, 1, 8);
  ReduceSum(result[96], rows, work, 70);
  ReduceMax(result[104], rows, work, 200, true);
  CompareScalar(bits, rows, 10.0f, CMPMODE::LT, 64);
  Select(result[128], bits, rows[64], rows[128], SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
  GatherMask(result[192], rows[192], bits.ReinterpretCast<uint32_t>(), false, 0, {1, 1, 8, 0}, kept);
  PipeBarrier<PIPE_ALL>();
  DataCopy(outGm, result, 256);
}
"""
X = np.arange(256, dtype="float32")


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    path = tmp_path_factory.mktemp("debugging") / "kernel.cpp"
    path.write_text(KERNEL)
    return npuviz.load(path)


@pytest.mark.parametrize(
    ("element", "sources"),
    [
        (2, []),
        (3, [3, 67, 131, 195]),
        (64 + 9, range(72, 80)),
        (96, range(70)),
        (128 + 3, [*range(8), 64 + 3]),
        (128 + 20, [*range(16, 24), 128 + 20]),
    ],
)
@pytest.mark.slow
def test_an_element_is_traced_to_just_its_sources(kernel, element, sources):
    run = kernel.launch(X, 0 * X)
    run.seek(run.timeline.sizes["step"])
    inputs = run.why("out", element).inputs
    assert (np.flatnonzero(inputs["x"]).tolist() if "x" in inputs else []) == list(sources)


def test_every_pane_works_and_the_run_can_be_saved(kernel, rng, tmp_path):
    run = kernel.launch(X, 0 * X)
    assert not kinds(run)
    assert_same(run, reopened(run, tmp_path))
    hammer(run, rng)

"""Ascend C files as people write them: with their hosts, and with the cores that they ask for."""

import numpy as np
import pytest

import npuviz

PROGRAM = """
#include <fstream>
#include <iostream>
#include <vector>
#include <torch/extension.h>
#include "acl/acl.h"
#include "basic_api/kernel_basic_intf.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tiling/tiling_api.h"

constexpr int SCALE = 3;
int scaled(int value) { return value * SCALE; }
struct Reader { std::ifstream file; at::Tensor tensor; };
static const std::vector<int> SIZES = {1, 2};

template <typename T>
__global__ __vector__ void fill(__gm__ T* out) {
    AscendC::InitSocState();
    out[16 * AscendC::GetBlockIdx()] = scaled(AscendC::GetBlockIdx() + 1);
}

void fill_do(uint32_t blocks, void* stream, int32_t* out) { fill<int32_t><<<blocks, nullptr, stream>>>(out); }

TORCH_LIBRARY(ops, m) { m.def("fill", [](at::Tensor x) { return x; }); }

int main() {
#if 1
    aclInit(nullptr);
#endif
    auto platform = platform_ascendc::PlatformAscendCManager::GetInstance();
    try { std::cout << Reader().file.good() << SIZES[0]; } catch (...) {}
    fill_do(2, nullptr, nullptr);
}
"""


def test_a_kernel_and_its_wrapper_load_whatever_the_rest_of_the_host_uses(tmp_path):
    path = tmp_path / "fill.asc"
    path.write_text(PROGRAM)
    out = np.zeros(32, np.int32)
    for run in npuviz.load(path).launch(out, block_dim=2), npuviz.load(path, "fill_do").launch(2, None, out):
        assert run.outputs["out"].values[::16].tolist() == [3, 6]
        assert not [finding for finding in run.findings if finding.severity != "note"]


WHO = """
__aicore__ inline void sign(__gm__ int32_t* out) {
    if ASCEND_IS_AIC { out[16 * GetBlockIdx()] = 100 + GetBlockIdx(); }
    if constexpr (g_coreType == AIV) { out[32 + 16 * GetBlockIdx()] = 200 + GetBlockIdx(); }
}
__global__ %s void who(__gm__ int32_t* out) { %s; sign(out); }
"""


@pytest.mark.parametrize(
    ("qualifier", "statement", "expected"),
    [
        ("__cube__", "", [100, 101, 0, 0, 0, 0]),
        ("__mix__(1, 2)", "", [100, 101, 200, 201, 202, 203]),
        ("__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1)", [100, 101, 200, 201, 0, 0]),
    ],
)
def test_a_kernel_runs_on_the_cores_that_it_declares(load_ascendc, qualifier, statement, expected):
    run = load_ascendc(WHO % (qualifier, statement)).launch(np.zeros(96, np.int32), block_dim=2)
    assert run.outputs["out"].values[::16].tolist() == expected

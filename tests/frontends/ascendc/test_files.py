"""Ascend C files as people write them: with their hosts, and with the cores that they ask for."""

import numpy as np
import pytest

import npuviz
from npuviz.cli.magic import compile_cell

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
extern void prepare(at::Tensor tensor);
void prepare(at::Tensor tensor) { tensor.zero_(); }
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


@pytest.mark.slow
def test_a_kernel_and_its_wrapper_load_whatever_the_rest_of_the_host_uses(tmp_path):
    path = tmp_path / "fill.asc"
    path.write_text(PROGRAM)
    out = np.zeros(32, np.int32)
    for run in npuviz.load(path).launch(out, block_dim=2), npuviz.load(path, "fill_do").launch(2, None, out):
        assert run.outputs["out"].values[::16].tolist() == [3, 6]
        assert not [finding for finding in run.findings if finding.severity != "note"]


@pytest.mark.parametrize("parameters", ["int Rows", "bool Split = false", "int Rows, bool Split = false"])
def test_a_host_template_that_is_declared_ahead_is_left_out_too(parameters, tmp_path):
    (tmp_path / "k.asc").write_text(f"""
        #include "kernel_operator.h"
        template <{parameters}> void split(optiling::TCubeTiling& tiling);
        template <{parameters.removesuffix(" = false")}> void split(optiling::TCubeTiling& tiling) {{}}
        __global__ __vector__ void put(__gm__ int* y) {{ *y = 42; }}""")
    assert npuviz.load(tmp_path / "k.asc").launch(np.zeros(1, np.int32)).outputs["y"][0] == 42


def test_the_instance_that_main_launches_is_the_kernel(tmp_path):
    (tmp_path / "k.asc").write_text("""
        #include "acl/acl.h"
        template <int Value> __global__ __vector__ void put(__gm__ int* y) { *y = Value; }
        void read_file() { std::ifstream file; }
        int main() {
            read_file();
            constexpr int value = 6 * 7;
            aclrtStream stream;
            aclInit(nullptr);
            aclrtCreateStream(&stream);
            put<value><<<1, 0, stream>>>(nullptr);
        }""")
    assert npuviz.load(tmp_path / "k.asc").launch(np.zeros(1, np.int32)).outputs["y"][0] == 42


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
@pytest.mark.slow
def test_a_kernel_runs_on_the_cores_that_it_declares(load_ascendc, qualifier, statement, expected):
    run = load_ascendc(WHO % (qualifier, statement)).launch(np.zeros(96, np.int32), block_dim=2)
    assert run.outputs["out"].values[::16].tolist() == expected


def test_a_kernel_may_be_named_after_a_function_of_c_and_place_tensors_by_hand(load_ascendc):
    kernel = load_ascendc("""
        extern "C" __global__ __aicore__ void abs(__gm__ float* x) {
            GlobalTensor<float> data;
            data.SetGlobalBuffer(x);
            LocalTensor<float> first, second;
            first.InitBuffer(64, 8);
            first.address_.logicPos = uint8_t(TPosition::VECIN);
            second.address_.logicPos = uint8_t(TPosition::VECOUT);
            second.address_.bufferAddr = 64;
            DataCopy(first, data, 8);
            TQueSync<PIPE_MTE2, PIPE_V> loaded;
            loaded.SetFlag(0);
            loaded.WaitFlag(0);
            Abs(first, first, std::abs(-8));
            PipeBarrier<PIPE_ALL>();
            DataCopy(data, second, 8);
        }""")
    run = kernel.launch(-np.arange(8, dtype=np.float32))
    assert run.outputs["x"].values.tolist() == list(range(8))
    assert not [finding for finding in run.findings if finding.severity != "note"]


def test_a_call_that_our_guess_of_the_cores_drops_is_reported(load_ascendc):
    source = """
        __global__ %s void k(__gm__ half* x) {
            GlobalTensor<half> data;
            data.SetGlobalBuffer(x);
            DataCopy(LocalTensor<half>(TPosition::A1, 0, 16), data, 16);
            x[16] = 1;
        }"""
    x = np.zeros(17, np.float16)
    guessed = load_ascendc(source % "__aicore__").launch(x)
    assert [(item.severity, item.sites[0].line) for item in guessed.findings if item.kind == "core-type"] == [
        ("warning", 4)
    ]
    followed = load_ascendc(source % "__cube__").launch(x)
    assert "DataCopy" in followed.timeline.op.values and "core-type" not in [item.kind for item in followed.findings]


def test_a_cell_of_ascend_c_needs_no_include():
    name, kernel = compile_cell("-D N=5", "__global__ __vector__ void k(__gm__ int* y) { *y = N; }", "ascendc")
    assert (name, kernel.launch(np.zeros(1, np.int32)).outputs["y"][0]) == ("k", 5)

"""What we lack of Ascend C is refused by name, all at once. The user's own mistakes are reported as theirs."""

import re

import numpy as np
import pytest

import npuviz

LACKING = """
__global__ __aicore__ void lacking(GM_ADDR x) {
    AscendC::MicroAPI::RegTensor<float> values;
    Simt::ThreadBarrier();
    if ASCEND_IS_AIC { auto context = GetHcclContext<0>(); }
    TPipe pipe;
    REGISTER_CONV3D_API(&pipe, x);
    pipe.InitSpmBuffer(1);
}
__global__ __aicore__ void plain(__gm__ int* y) { y[0] = 7; }
"""


def refused(error):
    return {name: int(line) for line, name in re.findall(r":(\d+): npuviz does not model `(.*)`", str(error.value))}


@pytest.mark.slow
def test_one_error_names_all_that_a_kernel_lacks(load_ascendc):
    with pytest.raises(npuviz.UnsupportedError) as error:
        load_ascendc(LACKING, "lacking")
    assert refused(error) == {
        "MicroAPI::RegTensor": 2,
        "Simt::ThreadBarrier": 3,
        "GetHcclContext": 4,
        "REGISTER_CONV3D_API": 6,
        "TPipe::InitSpmBuffer": 7,
    }
    assert load_ascendc(LACKING, "plain").launch(np.zeros(1, np.int32)).outputs["y"][0] == 7


def test_a_member_that_cannot_be_cut_out_is_refused_with_the_rest(load_ascendc):
    with pytest.raises(npuviz.UnsupportedError) as error:
        load_ascendc("""
            using namespace matmul;
            struct Op { Hccl<> hccl; };
            __global__ __aicore__ void k() { Op op; AscendC::asc_vf_call<k>(); }""")
    assert refused(error) == {"Hccl": 2, "AscendC::asc_vf_call": 3}


@pytest.mark.parametrize(
    "statement",
    ["AscendC::DataCopyy(x);", "load_row_to_ubuf(x);", "TPipe().InitBufer();", "Own().Matmul();", "Add(x);"],
)
def test_a_mistake_is_the_users_own_and_cites_no_header_of_ours(load_ascendc, statement):
    with pytest.raises(npuviz.CompileError, match=r"kernel.cpp:2:") as error:
        load_ascendc(f"struct Own {{}};\n__global__ __aicore__ void k(GM_ADDR x) {{ {statement} }}")
    assert ".hpp" not in str(error.value)


def test_a_name_without_its_namespace_is_not_refused(tmp_path):
    (tmp_path / "k.asc").write_text("__global__ __vector__ void k() { TPipe pipe; }")
    with pytest.raises(npuviz.CompileError, match="did you mean 'AscendC::TPipe'"):
        npuviz.load(tmp_path / "k.asc")


@pytest.mark.slow
def test_another_chip_has_only_what_pto_kernels_use(load_ascendc):
    with pytest.raises(npuviz.UnsupportedError, match='only for arch="a2a3"') as error:
        load_ascendc("__global__ __aicore__ void k() { GetBlockIdx(); AscendC::LocalTensor<half> x; }", arch="a5")
    assert refused(error) == {"AscendC::LocalTensor": 1}


def test_a_call_as_a_function_pointer_is_refused_and_its_wrapper_loads(load_ascendc):
    source = """
        using Row = const LocalTensor<half>&;
        __aicore__ void wrapped(Row y, Row x, uint64_t m, uint8_t n, const UnaryRepeatParams& p) { Abs(y, x, m, n, p); }
        template <void (*call)(Row, Row, uint64_t, uint8_t, const UnaryRepeatParams&)> struct Op {};
        __global__ __vector__ void k() { Op<%s> op; }"""
    with pytest.raises(npuviz.UnsupportedError, match=r"kernel.cpp:4: .*wrap the call"):
        load_ascendc(source % "Abs")
    assert "k()" in repr(load_ascendc(source % "wrapped"))

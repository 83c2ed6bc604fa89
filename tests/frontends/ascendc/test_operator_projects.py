"""Kernels that get their tiling struct, their tiling key and their types from their project's build."""

import ast
import json
import re

import numpy as np
import pytest

import npuviz
from npuviz.cli import values

HOST = """
#include "register/tilingdata_base.h"
#if 0
BEGIN_TILING_DATA_DEF(TilingData)
  TILING_DATA_FIELD_DEF(uint32_t, size);
END_TILING_DATA_DEF;
#endif
namespace optiling {
constexpr uint32_t HALF = 2, UNUSED = missing();
#define WIDTH (HALVES * 2)
const int HALVES = 2;
BEGIN_TILING_DATA_DEF(Range)
  TILING_DATA_FIELD_DEF(uint8_t, first);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(RangeOp, Range)

BEGIN_TILING_DATA_DEF(TilingData)
  TILING_DATA_FIELD_DEF(uint16_t, count);
  TILING_DATA_FIELD_DEF_ARR(int64_t, WIDTH, steps);
  TILING_DATA_FIELD_DEF_STRUCT(Range, range);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(RampCustom, TilingData)
}
"""
OTHER_HOST = """
BEGIN_TILING_DATA_DEF(OtherTilingData)
  TILING_DATA_FIELD_DEF(Unknown, count);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Other, OtherTilingData)
"""
KERNEL = """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void ramp_custom(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_MEMBER(TilingData, range, range, tiling);
#if ORIG_DTYPE_Y == DT_FLOAT
    const int extra = 100;
#else
    const int extra = 0;
#endif
    for (int i = 0; i < data.count; ++i) {
        if (TILING_KEY_IS(1)) ((__gm__ DTYPE_Y*)y)[i] = range.first + data.steps[i] + extra;
        if (TILING_KEY_IS(2)) ((__gm__ DTYPE_Y*)y)[i] = -data.steps[i];
    }
}
"""
TILING = {"count": 3, "steps": [1, 2, 3, 4], "range": {"first": 10}}


@pytest.fixture
def ramp(tmp_path):
    for name, text in {
        "op_host/ramp_tiling.h": HOST,
        "op_host/a_tiling.h": OTHER_HOST,
        "op_kernel/k.cpp": KERNEL,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path / "op_kernel/k.cpp"


def test_the_error_names_the_defines_and_they_work(ramp):
    with pytest.raises(npuviz.CompileError, match=r"k.cpp:5: .*tiling keys are 1, 2") as error:
        npuviz.load(ramp)
    defines = ast.literal_eval(re.search(r"defines=(.*?)`", str(error.value))[1])
    assert defines == {"DTYPE_Y": "half", "TILING_KEY_VAR": 1}
    run = npuviz.load(ramp, defines=defines).launch(np.zeros(3, np.float16), None, TILING)
    assert run.outputs["y"].values.tolist() == [11, 12, 13] and not run.findings


def test_the_struct_takes_a_dict_or_its_bytes(ramp):
    kernel, y = npuviz.load(ramp, defines={"DTYPE_Y": "float", "TILING_KEY_VAR": 1}), np.zeros(3, np.float32)
    for tiling in TILING, np.int64([3, 1, 2, 3, 4, 10]):
        assert kernel.launch(y, None, tiling).outputs["y"].values.tolist() == [111, 112, 113]
    with pytest.raises(npuviz.ArgumentError, match="nearest is `TilingData`, with count, steps, range"):
        kernel.launch(y, None, {"count": 3, "step": 1})


def test_the_command_line_takes_the_struct_as_json():
    assert values.parse([f"tiling={json.dumps(TILING)}"], []) == ([], {"tiling": TILING})
    with pytest.raises(npuviz.ArgumentError, match="as JSON"):
        values.parse(["{count: 3}"], [])


def test_a_struct_that_is_elsewhere_is_asked_for_and_found(ramp):
    folder = (ramp.parent.parent / "op_host").rename(ramp.parent.parent / "common")
    defines = {"DTYPE_Y": "float", "TILING_KEY_VAR": 2}
    with pytest.raises(npuviz.CompileError, match=r"k.cpp:3: .*BEGIN_TILING_DATA_DEF.*include_dirs"):
        npuviz.load(ramp, defines=defines)
    run = npuviz.load(ramp, defines=defines, include_dirs=[folder]).launch(np.zeros(3, np.float32), None, TILING)
    assert run.outputs["y"].values.tolist() == [-1, -2, -3]


def test_a_struct_that_depends_on_a_macro_is_not_guessed(ramp):
    (ramp.parent.parent / "op_host/ramp_tiling.h").write_text(HOST.replace("#if 0", "#ifdef OLD"))
    with pytest.raises(npuviz.CompileError, match=r"ramp_tiling.h:\d+:.*TilingData is defined in two ways"):
        npuviz.load(ramp, defines={"DTYPE_Y": "float", "TILING_KEY_VAR": 1})


REGISTERED = """
struct Common { int32_t first; };
struct Wide : Common { int64_t second; };
__global__ __aicore__ void pick(__gm__ int64_t* y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Common);
    REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR > 1", Wide);
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    KERNEL_TASK_TYPE(2, KERNEL_TYPE_AIC_ONLY);
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_LIST(1, 2)) y[0] = data.first + sizeof data;
}
"""


@pytest.mark.parametrize(
    ("key", "tiling", "result", "core_type"),
    [(1, {"first": 1}, 5, "vector"), (2, {"first": 1, "second": 0}, 17, "cube")],
)
def test_the_key_chooses_the_struct_and_the_cores(load_ascendc, key, tiling, result, core_type):
    run = load_ascendc(REGISTERED, defines={"TILING_KEY_VAR": key}).launch(np.zeros(1, np.int64), tiling)
    assert (run.outputs["y"][0], run.core_type) == (result, core_type)


def test_a_dict_fills_a_struct_that_the_kernel_only_casts_to(load_ascendc):
    kernel = load_ascendc("""
        struct Sizes { uint8_t count; float step; };
        __global__ __aicore__ void k(__gm__ float* y, GM_ADDR sizes) { y[0] = ((__gm__ Sizes*)sizes)->step; }""")
    assert kernel.launch(np.zeros(1, np.float32), {"step": 0.5, "count": 1}).outputs["y"][0] == 0.5

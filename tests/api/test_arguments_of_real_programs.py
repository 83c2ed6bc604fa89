"""Tiling structs, and the `kernel_entry(args)` of generated code."""

import numpy as np
import pytest

import npuviz

TILING = """
    struct Part { int16_t start; float scale; };
    struct Tiling { uint8_t count; int64_t base; Part parts[2]; };
    __global__ AICORE void apply(float* out, Tiling given, __gm__ const Tiling* pointed) {
        for (int i = 0; i < given.count; ++i)
            out[given.parts[i].start] = given.base * pointed->parts[i].scale;
    }
"""
AS_DICT = {"count": 2, "base": 10, "parts": [{"start": 2, "scale": 0.5}, {"start": 0, "scale": 3}]}


def test_structs_are_filled_by_field_name(load_cpp):
    kernel = load_cpp(TILING)
    unpadded = np.dtype([("base", "i4"), ("count", "i8"), ("parts", [("start", "i2"), ("scale", "f8")], 2)])
    record = np.array([(10, 2, [(2, 0.5), (0, 3)])], unpadded)
    for given, pointed in [(AS_DICT, AS_DICT), (record[0], record[0]), (record, record)]:
        np.testing.assert_array_equal(kernel.launch(np.zeros(3, "f4"), given, pointed).outputs["out"], [30, 0, 5])
    for wrong, message in [
        ({"count": 2}, "needs the fields count, base, parts"),
        (AS_DICT | {"count": 256}, "given.count"),
    ]:
        with pytest.raises(npuviz.ArgumentError, match=message):
            kernel.launch(np.zeros(3, "f4"), wrong, AS_DICT)


GENERATED = """
    #include "tensor.h"
    #include "intrinsic.h"
    #include "pipe_sync.h"
    [[block_local]] static int32_t row;
    extern "C" __aicore__ __attribute__((always_inline)) void kernel_entry(__gm__ int64_t *args) {
        row = get_block_idx(args);
        __gm__ ChipTensor *y_tensor = reinterpret_cast<__gm__ ChipTensor *>(args[0]);
        __gm__ float *y = reinterpret_cast<__gm__ float *>(y_tensor->buffer.addr) + y_tensor->start_offset;
        union { uint64_t u64; float val; } scale_conv;
        scale_conv.u64 = args[1];
        y[row * y_tensor->strides[0]] = scale_conv.val * y_tensor->shapes[1] + get_block_num(args);
        pipe_sync();
    }
"""


def test_kernel_entry_takes_plain_arrays_and_numbers(load_cpp):
    kernel = load_cpp(GENERATED)
    assert "kernel_entry(float* y, float scale)" in repr(kernel)
    run = kernel.launch(np.zeros((3, 16), "f4"), 2, block_dim=3)
    np.testing.assert_array_equal(run.outputs["y"][:, 0], [35] * 3)
    with pytest.raises(npuviz.ArgumentError, match="needs an array of float32"):
        kernel.launch(np.zeros(3), 2)


def test_kernel_entry_that_computes_its_indices_takes_any_arguments(load_cpp):
    kernel = load_cpp("""
        #include "tensor.h"
        extern "C" void kernel_entry(__gm__ int64_t* args) {
            int at = 0;
            long* out = (long*)((Tensor*)args[at++])->buffer.addr;
            out[0] = args[at++];
            out[1] = from_u64<float>(args[at]);
        }
    """)
    assert list(kernel.launch(np.zeros(2, "i8"), np.int32(-7), 3.0).outputs["arg0"]) == [-7, 3]


PREPARING = """
    #include <acl/acl.h>
    #include <vector>
    __global__ AICORE void total(int* sum, int* values, int n) { while (n--) *sum += min(values[n], 3L); }
    void wrapper(int* sum, int n, int spare, bool again) {
        std::vector<int> values;
        for (int i = 0; i < n; ++i) values.push_back(i);
        void* table;
        aclrtMalloc(&table, 4 * (n + spare), ACL_MEM_MALLOC_HUGE_FIRST);
        aclrtMemcpy(table, 4 * n, values.data(), 4 * n, ACL_MEMCPY_HOST_TO_DEVICE);
        aclrtMemset(sum, 4, 0, 4);
        total<<<1, nullptr, nullptr>>>(sum, (int*)table, n);
        if (again) aclrtMemset(sum, 4, 0, 4);
        aclrtFree(table);
    }
"""


@pytest.mark.slow
def test_a_wrapper_allocates_and_fills_device_memory(load_cpp):
    kernel, given = load_cpp(PREPARING, "wrapper"), np.array([99], "i4")
    run = kernel.launch(given, 1100, 0, False)
    assert (run.outputs["sum"], given) == (np.minimum(np.arange(1100), 3).sum(), 99)
    np.testing.assert_array_equal(run.outputs["aclrtMalloc#0"].values.view("i4"), np.arange(1100))
    with pytest.raises(npuviz.CompileError, match=r":9: .*20 bytes are written that do not lie inside"):
        kernel.launch(given, 5, -1, False)
    with pytest.raises(npuviz.UnsupportedError, match=r":12: .*changes an array after a launch"):
        kernel.launch(given, 5, 0, True)


def test_the_halves_of_a_mixed_task_are_loaded_together(tmp_path):
    bodies = {
        "aic": "y[0] = 5; ffts_cross_core_sync(PIPE_S, pto::getFFTSMsg(2, 1));",
        "aiv": "wait_flag_dev(1); y[16 + 16 * get_sub_block_id(args)] = y[0] + 1;",
    }
    for unit, body in bodies.items():
        (tmp_path / unit).mkdir()
        (tmp_path / f"{unit}/pair_{unit}.cpp").write_text(f"""
            #include "tensor.h"
            #include "intrinsic.h"
            extern "C" void kernel_entry(int64_t* args) {{
                ChipTensor* y_tensor = reinterpret_cast<ChipTensor*>(args[0]);
                int* y = (int*)y_tensor->buffer.addr;
                {body}
            }}
        """)
    for unit in bodies:
        run = npuviz.load(tmp_path / f"{unit}/pair_{unit}.cpp").launch(np.zeros(48, "i4"))
        assert list(run.outputs["y"][::16]) == [5, 6, 6]

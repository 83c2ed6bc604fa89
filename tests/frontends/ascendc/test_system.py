"""Ascend C's scalar calls, printing, assertions, workspace and tensor lists."""

import ml_dtypes
import numpy as np
import pytest

import npuviz

SCALARS = """
__global__ __vector__ void scalars(__gm__ float* x, __gm__ int32_t* whole, __gm__ half* odd, __gm__ float* narrow,
                                   __gm__ int64_t* bits, int n) {
    static_assert(IsSameType<Conditional<false, int, half>::type, half>::value && SupportType<half, float, half>());
    static_assert(Std::is_floating_point_v<half> && Std::min(3, 2u) == 2 && AlignUp(33, ONE_BLK_SIZE) == 64);
    static_assert(NumericLimits<half>::Lowest() == -65504 && NumericLimits<int8_t>::Max() == 127);
    static_assert(Std::get<1>(Std::make_tuple(1, 2)) == 2 && DT_BF16 == 27 && FORMAT_FRACTAL_NZ == 29);
    for (int i = 0; i < n; ++i) {
        whole[4 * i] = ScalarCast<float, int32_t, RoundMode::CAST_RINT>(x[i]);
        whole[4 * i + 1] = ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(x[i]);
        whole[4 * i + 2] = ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(x[i]);
        whole[4 * i + 3] = ScalarCast<float, int32_t, RoundMode::CAST_CEIL>(x[i]);
        odd[i] = ScalarCast<float, half, RoundMode::CAST_ODD>(x[i]);
        narrow[i] = ToFloat(ToBfloat16(x[i]));
        const uint64_t word = GetScalarBitcodeValue(x[i]);
        bits[4 * i] = ScalarGetCountOfValue<1>(word);
        bits[4 * i + 1] = ScalarCountLeadingZero(word);
        bits[4 * i + 2] = ScalarGetSFFValue<1>(word);
        bits[4 * i + 3] = CountBitsCntSameAsSignBit(-int64_t(word));
    }
}
"""


def test_scalar_calls_agree_with_numpy(load_ascendc):
    x = np.float32([0.5, 1.5, 2.5, -2.5, -0.5, 3, *np.random.default_rng(0).normal(0, 100, 26)])
    outs = np.zeros((32, 4), np.int32), np.zeros(32, np.float16), np.zeros(32, np.float32), np.zeros((32, 4), np.int64)
    outputs = load_ascendc(SCALARS).launch(x, *outs, 32).outputs
    away = np.sign(x) * np.floor(np.abs(x) + 0.5)
    assert np.array_equal(outputs["whole"], np.stack([np.rint(x), away, np.floor(x), np.ceil(x)], 1))
    assert np.array_equal(outputs["narrow"], x.astype(ml_dtypes.bfloat16).astype(np.float32))
    odd = outputs["odd"].values
    assert np.all((odd == x) | ((odd.view(np.uint16) % 2 == 1) & (np.abs(odd - x) < np.abs(np.spacing(odd)))))
    words = x.view(np.uint32).tolist()
    counts = [[w.bit_count(), 64 - w.bit_length(), (w & -w).bit_length() - 1, 63 - (w - 1).bit_length()] for w in words]
    assert outputs["bits"].values.tolist() == counts


DEBUGGING = """
__global__ __vector__ void debugging(GM_ADDR x, GM_ADDR workspace, int n) {
    GlobalTensor<half> in;
    in.SetGlobalBuffer((__gm__ half*)x);
    LocalTensor<half> local = LocalMemAllocator<>().Alloc<half>(32);
    DataCopy(local, in, 32);
    uint32_t shape[] = {2, 2};
    DumpTensor(local, 7, 4, ShapeInfo(2, shape));
    DumpAccChkPoint(in, 8, 16, 2); asc_dump_gm((__gm__ half*)x + 31, 9, 1);
    ASSERT(n != 1 && "one is too few");
    ascendc_assert(n != 2, "n is %d\\n", n);
    if (GetSysWorkSpacePtr() == nullptr) return;
    *GetUserWorkspace(workspace) = 9;
    if (n == 3) *GetSysWorkSpacePtr() = 1;
    if (n == 4) SetCtrlSpr<48, 48>(0);
    PRINTF("done %f\\n", half(1.5));
}
"""


def test_printing_assertions_and_the_workspace(load_ascendc, capsys):
    kernel, x = load_ascendc(DEBUGGING), np.arange(32, dtype=np.float16) / 2

    def launch(n, size=1):
        run = kernel.launch(x, np.zeros(size, np.uint8), n)
        found = [(item.severity, item.kind, item.sites[0].line) for item in run.findings if item.kind != "unwritten"]
        return found, int(run.outputs["workspace"][0]), capsys.readouterr().out

    found, written, printed = launch(0)
    assert (found, written) == ([], 9)
    for part in (
        "desc=7, 4 half of local in UB",
        "[0, 0.5]",
        "[1, 1.5]",
        "desc=8",
        "[8, 8.5]",
        "[15.5]",
        "done 1.500000",
    ):
        assert part in printed
    assert launch(1)[:2] == ([("warning", "trap", 9)], 9)
    found, written, printed = launch(2)
    assert (found, written) == ([("error", "trap", 10)], 0) and "n is 2" in printed
    assert launch(3)[0] == [("error", "out-of-bounds", 13)]
    assert launch(0, (16 << 20) + 1)[:2] == ([("note", "workspace", 12)], 9)
    assert launch(4)[0] == [("warning", "saturation", 14)]


def test_an_assertion_that_a_device_build_never_reads_need_not_compile(load_ascendc):
    kernel = load_ascendc("__global__ __vector__ void k(__gm__ int* y) { ASSERT(renamed > 0) y[0] = 1; }")
    assert kernel.launch(np.zeros(1, np.int32)).outputs["y"][0] == 1


def test_a_list_of_arrays_is_a_tensor_list(load_ascendc):
    kernel = load_ascendc("""
        __global__ __vector__ void last(GM_ADDR xs, __gm__ float* y) {
            ListTensorDesc list(xs);
            for (uint32_t i = 0; i < list.GetSize(); ++i) {
                uint64_t shape[2];
                TensorDesc<float> desc;
                desc.SetShapeAddr(shape);
                list.GetDesc(desc, i);
                y[i] = desc.GetDataPtr()[desc.GetShape(0) * desc.GetShape(1) - 1];
            }
        }""")
    xs = [np.arange(rows * 3, dtype=np.float32).reshape(rows, 3) for rows in (1, 4, 2)]
    run = kernel.launch(xs, np.zeros(3, np.float32))
    assert run.outputs["y"].values.tolist() == [2, 11, 5] and np.array_equal(run.outputs["xs[1]"], xs[1])
    with pytest.raises(npuviz.ArgumentError, match="one number of dimensions"):
        kernel.launch([xs[0], xs[1].ravel()], np.zeros(3, np.float32))


def test_a_pool_of_the_kernels_own_gives_out_buffers(load_ascendc):
    kernel = load_ascendc("""
        struct Own {
            template <class Que> __aicore__ void InitBuffer(Que& que, uint32_t gap) {
                auto handle = GetBufHandle(GetCurBufSize());
                que.InitStartBufHandle(handle, 1, 64);
                que.InitBufHandle(this, 0, handle, GetCurAddr() + gap, 64);
                SetCurAddr(GetCurAddr() + 64);
                SetCurBufSize(GetCurBufSize() + 1);
            }
            EXTERN_IMPL_BUFPOOL(Own, TPosition::VECCALC, 4);
        };
        __global__ __vector__ void k(__gm__ int64_t* places, uint32_t gap) {
            TPipe pipe;
            Own pool;
            TBuf<> before, buffer;
            TQue<TPosition::VECIN, 1> queue;
            pipe.InitBuffer(before, 32);
            pipe.InitBufPool(pool, 128);
            pool.InitBuffer(buffer, 0);
            pool.InitBuffer(queue, gap);
            auto tensor = queue.AllocTensor<half>();
            places[0] = buffer.Get<half>().GetPhyAddr();
            places[1] = tensor.GetPhyAddr();
            queue.FreeTensor(tensor);
        }""")
    run = kernel.launch(np.zeros(2, np.int64), 0)
    assert run.outputs["places"].values.tolist() == [32, 96] and not run.findings
    with pytest.raises(npuviz.UnsupportedError, match="end to end"):
        kernel.launch(np.zeros(2, np.int64), 32)


def test_a_call_takes_its_numbers_straight_from_a_struct_in_global_memory(load_ascendc):
    kernel = load_ascendc("""
        struct Tiling { float value; int32_t count; __bf16 unused; };
        __global__ __vector__ void k(__gm__ float* y, __gm__ Tiling* tiling) {
            GlobalTensor<float> out;
            out.SetGlobalBuffer(y);
            LocalTensor<float> local(TPosition::VECOUT, 0, 8);
            Duplicate(local, tiling->value, tiling->count);
            Muls(local, local, tiling->value, tiling->count);
            PipeBarrier<PIPE_ALL>();
            DataCopy(out, local, 8);
        }""")
    run = kernel.launch(np.zeros(8, np.float32), {"value": 3, "count": 8, "unused": 0})
    assert run.outputs["y"].values.tolist() == [9] * 8 and not [
        item for item in run.findings if item.severity != "note"
    ]

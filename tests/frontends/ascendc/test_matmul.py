"""Matmul against NumPy, in mixed kernels and on cube cores alone; and its users' faults, each at its own line."""

import ml_dtypes
import numpy as np
import pytest

import npuviz

HEAD = """
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;
template <typename T, bool trans = false, CubeFormat format = CubeFormat::ND, LayoutMode layout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, format, T, trans, layout>;
template <typename T> __aicore__ GlobalTensor<T> at(GM_ADDR pointer, int offset = 0) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)pointer + offset);
    return tensor;
}
__aicore__ TCubeTiling tiled(int m, int n, int k, int bias) {
    TCubeTiling t;
    t.M = t.singleCoreM = m, t.N = t.singleCoreN = n, t.Ka = t.Kb = t.singleCoreK = k, t.isBias = bias;
    t.baseM = 32, t.baseN = t.baseK = 64, t.stepKa = 2, t.stepKb = 1, t.depthA1 = 4, t.depthB1 = 1;
    t.dbL0A = t.dbL0B = t.dbL0C = 2;
    return t;
}
"""

CUBE_ONLY = """
template <typename T, typename C, typename Bias, CubeFormat format = CubeFormat::ND>
__aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR scales, TCubeTiling t, int trans) {
    TPipe pipe;
    Matmul<InGm<T, true, format>, InGm<T, true, format>, InGm<C, false, format>, InGm<Bias>, CFG_MDL> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    mm.SetTensorA(at<T>(a), trans & 1);
    mm.SetTensorB(at<T>(b), trans & 2);
    mm.SetBias(at<Bias>(bias));
    if (scales) mm.SetQuantVector(at<uint64_t>(scales));
    if (trans == 1) while (mm.Iterate()) mm.GetTensorC(at<C>(c));
    else mm.IterateAll(at<C>(c));
    mm.End();
}
__global__ __aicore__ void k(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR scales, int which, int m, int n,
                             int k, int trans) {
    const TCubeTiling t = tiled(m, n, k, 1);
    if (which == 0) product<half, half, half>(a, b, bias, c, scales, t, trans);
    if (which == 1) product<bfloat16_t, float, float>(a, b, bias, c, scales, t, trans);
    if (which == 2) product<float, float, float>(a, b, bias, c, scales, t, trans);
    if (which == 3) product<int8_t, int32_t, int32_t>(a, b, bias, c, scales, t, trans);
    if (which == 4) product<int8_t, half, int32_t>(a, b, bias, c, scales, t, trans);
    if (which == 5) product<half, float, float, CubeFormat::NZ>(a, b, bias, c, scales, t, trans);
    if (which == 6) product<int4b_t, int32_t, int32_t>(a, b, bias, c, scales, t, trans);
}
"""

MIXED = """
enum { ROUNDS, PARTIAL, ASYNC, FROM_UB, BATCH, NO_BIAS, ONE_BIAS, NO_WORKSPACE, NO_FLAG, OFFSET, NO_WAIT, NO_PROMISE,
       EARLY_RETURN };
constexpr int M = 48, N = 80, K = 96;
using Plain = Matmul<InGm<half>, InGm<half>, InGm<float>>;
template <typename T> using Batched = InGm<T, false, CubeFormat::ND, LayoutMode::NORMAL>;

__global__ __aicore__ void k(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR work, int which, int rounds) {
    const int core = GetBlockIdx();
    if ASCEND_IS_AIV { if (which == EARLY_RETURN && core == 1) return; }
    TPipe pipe;
    Plain mm, other;
    Matmul<Batched<half>, Batched<half>, Batched<float>> batched;
    TCubeTiling t = tiled(M, N, K, which == NO_BIAS || which == ONE_BIAS), one = tiled(32, 64, K, 0);
    t.ALayoutInfoN = t.ALayoutInfoG = t.BLayoutInfoN = t.BLayoutInfoG = t.CLayoutInfoN = t.CLayoutInfoG = 1;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t, other, &one, batched, &t);  // registers
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, M * N * 4);
    const auto own = at<float>(c, core * M * N);
    const auto ub = buffer.Get<float>();
    if (which != ROUNDS && core) return;
    mm.SetTensorA(at<half>(a, which == OFFSET ? 2 * M * K - K : core * M * K));
    mm.SetTensorB(at<half>(b));
    if (which == ROUNDS) for (int round = 0; round < (rounds >> 4 * core & 15); ++round) {
        mm.SetTensorB(at<half>(b));
        while (mm.Iterate()) mm.GetTensorC(own, 1);
    }
    if (which == PARTIAL) {
        other.SetOrgShape(M, N, K);
        other.SetTail(-1, -1, K / 2);
        for (int part = 0; part < 2; ++part) {
            other.SetTensorA(at<half>(a, part * K / 2));
            other.SetTensorB(at<half>(b, part * K / 2 * N));
            other.Iterate(part > 0);
            if (!part) mm.IterateAll(at<float>(c, M * N));
        }
        other.GetTensorC(own);
    }
    if (which == ASYNC || which == NO_WORKSPACE || which == NO_FLAG) {
        if (which != NO_WORKSPACE) mm.SetWorkspace((__gm__ float*)work, 4 * 32 * 64);
        mm.Iterate<false>();  // lacks a workspace
        mm.GetTensorC<false>(ub);
        if (which == NO_WORKSPACE) return;
        if (which == ASYNC) { SetFlag<HardEvent::MTE2_MTE3>(0); WaitFlag<HardEvent::MTE2_MTE3>(0); }
        DataCopy(own, ub, DataCopyParams(32, 8, 0, 2));  // lacks a flag
    }
    if (which == FROM_UB) {
        DataCopy(buffer.Get<half>(), at<half>(a), M * K);
        SetFlag<HardEvent::MTE2_MTE3>(0); WaitFlag<HardEvent::MTE2_MTE3>(0);
        mm.SetTensorA(buffer.Get<half>());
        mm.IterateAll(ub);
        SetFlag<HardEvent::MTE2_MTE3>(0); WaitFlag<HardEvent::MTE2_MTE3>(0);
        DataCopy(own, ub, M * N);
    }
    if (which == BATCH) {
        batched.SetTensorA(at<half>(a));
        batched.SetTensorB(at<half>(b));
        batched.IterateBatch(own, 2, 1, false);
    }
    if (which == ONE_BIAS) { mm.SetBias(at<float>(bias)); mm.IterateAll(own); }
    if (which == NO_BIAS || which == ONE_BIAS || which == OFFSET) mm.IterateAll(own);  // multiplies
    if (which == NO_WAIT || which == NO_PROMISE) {
        mm.IterateAll<false>(own, 0, false, which == NO_WAIT);  // does not wait
        if (which == NO_PROMISE) mm.WaitIterateAll();  // waits in vain
        else DataCopy(ub, own, 64);
    }
}
"""
CASES = (
    "ROUNDS PARTIAL ASYNC FROM_UB BATCH NO_BIAS ONE_BIAS NO_WORKSPACE NO_FLAG OFFSET NO_WAIT NO_PROMISE EARLY_RETURN"
)
M, N, K = 48, 80, 96


def load(folder, body, **options):
    (folder / "kernel.cpp").write_text(HEAD + body)
    return npuviz.load(folder / "kernel.cpp", **options)


@pytest.fixture(scope="module")
def cube_only(tmp_path_factory):
    return load(tmp_path_factory.mktemp("cube"), CUBE_ONLY, defines={"ASCENDC_CUBE_ONLY": None})


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return load(tmp_path_factory.mktemp("mixed"), MIXED)


def small(rng, *shape):
    """Whole numbers, which every type holds and adds up exactly."""
    return rng.integers(-3, 4, shape)


def faults(run):
    return [finding for finding in run.findings if finding.severity != "note"]


def as_nz(matrix):
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, 16).swapaxes(0, 1))


def as_nibbles(matrix):
    bits = matrix.astype(np.uint8) & 15
    return bits[:, 0::2] | bits[:, 1::2] << 4


TYPES = [
    (np.float16, np.float16, np.float16),
    (ml_dtypes.bfloat16, np.float32, np.float32),
    (np.float32, np.float32, np.float32),
    (np.int8, np.int32, np.int32),
    (np.int8, np.float16, np.int32),
    (np.float16, np.float32, np.float32),
    (np.int8, np.int32, np.int32),
]
SCALED, NZ, NIBBLES = 4, 5, 6


@pytest.mark.parametrize("which", range(len(TYPES)))
@pytest.mark.slow
def test_each_type_and_transposition_on_a_cube_core(cube_only, rng, which):
    operand, result, bias_type = TYPES[which]
    shapes = {NZ: [(48, 80, 208)], NIBBLES: [(37, 70, 150)]}.get(which, [(65, 77, 203), (1, 3, 5)])
    for m, n, k in shapes:
        for trans in (0, 2) if which == NIBBLES else range(4):
            a, b, bias = small(rng, m, k), small(rng, k, n), small(rng, n)
            factors = 2.0 ** small(rng, n) if which == SCALED else np.ones(n)
            scales = factors.astype(np.float32).view(np.uint32).astype(np.uint64) if which == SCALED else None
            stored = {NZ: as_nz, NIBBLES: as_nibbles}.get(which, np.ascontiguousarray)
            inputs = [stored((x.T if trans & bit else x).astype(operand)) for x, bit in ((a, 1), (b, 2))]
            c = np.zeros(m * n, result)
            run = cube_only.launch(*inputs, bias.astype(bias_type), c, scales, which, m, n, k, trans)
            expected = ((a @ b + bias) * factors).astype(result)
            assert not run.findings
            np.testing.assert_array_equal(run.outputs["c"], (as_nz(expected) if which == NZ else expected).ravel())


def run_mixed(kernel, rng, case, rounds=0, **options):
    a, b = small(rng, 2, M, K).astype(np.float16), small(rng, K, N).astype(np.float16)
    c, work = np.zeros((2, M, N), np.float32), np.zeros(4 * 32 * 64, np.float32)
    run = kernel.launch(a, b, np.ones(N, np.float32), c, work, CASES.split().index(case), rounds, **options)
    return run, a.astype(float) @ b.astype(float)


@pytest.mark.parametrize("counts", [(0, 0), (2, 0), (0, 1), (1, 3), (5, 5)])
@pytest.mark.slow
def test_two_vector_cores_may_ask_any_number_of_times(mixed, rng, counts):
    run, product = run_mixed(mixed, rng, "ROUNDS", counts[0] | counts[1] << 4)
    assert not faults(run)
    np.testing.assert_array_equal(run.outputs["c"], product * np.reshape(counts, (2, 1, 1)))


def test_a_partial_sum_outlasts_another_objects_product(mixed, rng):
    run, product = run_mixed(mixed, rng, "PARTIAL")
    assert not faults(run)
    np.testing.assert_array_equal(run.outputs["c"][0, :32, :64], product[0, :32, :64])
    np.testing.assert_array_equal(run.outputs["c"][1], product[0])


@pytest.mark.parametrize(("case", "part"), [("ASYNC", np.s_[0, :32, :64]), ("FROM_UB", np.s_[0]), ("BATCH", np.s_[:])])
def test_other_ways_to_ask(mixed, rng, case, part):
    run, product = run_mixed(mixed, rng, case)
    assert not faults(run)
    np.testing.assert_array_equal(run.outputs["c"][part], product[part])


@pytest.mark.parametrize(
    ("case", "kind", "words", "comment"),
    [
        ("NO_BIAS", "invalid-instruction", "isBias is 1", "multiplies"),
        ("ONE_BIAS", "invalid-instruction", "only one product", "multiplies"),
        ("NO_WORKSPACE", "invalid-instruction", "workspace", "lacks a workspace"),
        ("NO_FLAG", "race", "`GetTensorC`", "lacks a flag"),
        ("OFFSET", "out-of-bounds", "`IterateAll` reads", "multiplies"),
        ("NO_WAIT", "race", "`IterateAll`", "does not wait"),
        ("NO_PROMISE", "invalid-instruction", "wait for ever", "waits in vain"),
        ("EARLY_RETURN", "deadlock", "without registering", "registers"),
    ],
)
def test_a_fault_is_one_finding_at_the_users_line(mixed, rng, case, kind, words, comment):
    (finding,) = faults(run_mixed(mixed, rng, case)[0])
    assert finding.kind == kind and words in finding.message
    assert f"// {comment}" in str(finding)


def test_a_served_kernel_needs_both_kinds_of_core(mixed, rng):
    (finding,) = faults(run_mixed(mixed, rng, "ROUNDS", core_type="vector")[0])
    assert finding.kind == "core-type" and "ASCENDC_CUBE_ONLY" in finding.help

"""What all high-level calls share: temporary space, barriers, labels, and findings whose help can be followed."""

import re

import numpy as np
import pytest
from support.high_level import Bench

from npuviz.api.run import record_of
from npuviz.testing import assert_clean

bench = Bench("constexpr SoftmaxConfig TRUSTING{false};\n#define SHAPE SoftMaxShapeInfo{8, 64, 8, 64}")
X = np.linspace(1, 2, 1024, dtype="f")
NORM = "RmsNorm(F(u), F(a), F(b), tmp, 0.5f, {%s})"
FLASH = (
    "SoftmaxFlashV2<float, false, false, false, false, TRUSTING>(F(u), F(v), F(w), F(a), {}, {}, {}, tmp, %s, SHAPE)"
)
REDUCE = "const uint32_t shape[] = {4, 6}; ReduceMax<float, Pattern::Reduce::AR>(F(u), F(a), shape, %s)"
BROADCAST = "const uint32_t to[] = {4, %d}, from[] = {%s}; Broadcast<float, 2, 0>(F(u), F(a), to, from)"

# A fault, its severity, its words, and the snippet after following its help.
FAULTS = {
    "tmp on an operand": (
        "Sin(F(u), F(a), a, 64)",
        "error",
        "on top of its operand in `inputs",
        "Sin(F(u), F(a), tmp, 64)",
    ),
    "in place": ("Tanh(F(u), F(u), 64)", "warning", "the vendor does not support", "Tanh(F(u), F(a), 64)"),
    "broken in place": ("Silu(F(u), F(u), 64)", "error", "a source that it still needs", "Silu(F(u), F(a), 64)"),
    "type": (
        "Erf(AS(int32_t, u), AS(int32_t, a), 64)",
        "error",
        "`Erf` cannot work on int32_t",
        "Erf(F(u), F(a), 64)",
    ),
    "alignment": ("Cos(F(u), F(a)[2], 64)", "error", "8 bytes past a 32-byte", "Cos(F(u), F(a)[8], 64)"),
    "wrapped count": ("Cos(F(u), F(a), n - 1)", "error", "which UB cannot hold", "Cos(F(u), F(a), n)"),
    "no shape": (
        "SoftMax(F(u), F(a), tmp, {})",
        "error",
        "`SoftMax` is given no shape",
        "SoftMax(F(u), F(a), tmp, {}, SHAPE)",
    ),
    "ragged rows": (
        "SoftMax(F(u), F(a), tmp, {}, {2, 30, 2, 30})",
        "error",
        "30 as its `srcK`, which is not a whole number",
        "SoftMax(F(u), F(a), tmp, {}, {2, 32, 2, 30})",
    ),
    "no basic block": (
        "SoftMax<float, false, true>(F(u), F(v), F(w), F(a), tmp, {}, {3, 64, 3, 64})",
        "error",
        "`isBasicBlock` set for 3 rows of 64",
        "SoftMax<float, false, true>(F(u), F(v), F(w), F(a), tmp, {}, SHAPE)",
    ),
    "trusted tiling": (
        FLASH % "{}",
        "error",
        "an empty `SoftMaxTiling`",
        FLASH % "SoftMaxFlashV2TilingFunc(SHAPE, 4, 4, tmp.GetSize())",
    ),
    "empty tiling": (
        NORM % "1, 4",
        "error",
        "a `RmsNormTiling` with 0 in `hLength` and `originalHLength`",
        NORM % "1, 4, 64, 64",
    ),
    "unpadded rows": (REDUCE % "false", "error", "rows of 6 to start 8 elements apart", REDUCE % "true"),
    "wrong axis": (BROADCAST % (8, "4, 1"), "error", "cannot stretch axis 0 of 4x1", BROADCAST % (8, "1, 8")),
    "ragged broadcast": (BROADCAST % (6, "1, 6"), "error", "not a whole number", BROADCAST % (8, "1, 8")),
}
RUNS = {name: (bench.case(fault[0]), bench.case(fault[3])) for name, fault in FAULTS.items()}


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.slow
def test_a_fault_is_one_finding_and_its_help_leads_to_a_clean_run(name):
    broken, mended = RUNS[name]
    (finding,) = broken(X, X).findings
    assert finding.severity == FAULTS[name][1] and FAULTS[name][2] in finding.message
    assert not mended(X, X).findings


CRAMPED = [
    bench.case(snippet.replace("tmp", "first(tmp, n)"))
    for snippet in ("Sin(F(u), F(a), tmp, 1024)", "SoftMax(H(u), H(a), tmp, {}, SHAPE)", NORM % "1, 4, 64, 64")
]


@pytest.mark.parametrize("which", range(len(CRAMPED)))
def test_too_little_temporary_space_says_how_much_is_enough(which):
    (finding,) = CRAMPED[which](X, X, n=64).findings
    enough = int(re.search(r"of ([\d,]+) bytes", finding.help)[1].replace(",", ""))
    assert "but has 64 in `room`" in finding.message
    assert CRAMPED[which](X, X, n=enough - 32).findings and not CRAMPED[which](X, X, n=enough).findings


def our_steps(result):
    return [step for step in record_of(result.run).instructions if step.origin == "ours"]


def test_a_step_is_labelled_and_takes_longer_in_less_room():
    (cramped,), (roomy,) = (our_steps(CRAMPED[0](X, n=size)) for size in (768, 12288))
    assert cramped.op == "Sin" and cramped.phrase.endswith("(npuviz's own step inside Sin)")
    assert cramped.cycles > 2 * roomy.cycles


SPOILED = {
    "tmp": "Sin(F(v), F(a), u, 64)",
    "source": "Sin<float, true>(F(v), F(u), 64)",
    "free UB": """
        LocalTensor<float> free;
        PopStackBuffer<float, TPosition::LCM>(free);
        Floor(free, F(a), 64), Sin(F(v), F(a), 64), Ceil(F(u), free, 64)""",
}
SPOILED = {name: bench.case(snippet) for name, snippet in SPOILED.items()}


@pytest.mark.parametrize("name", SPOILED)
def test_what_a_call_works_in_is_garbage_afterwards(name):
    assert [finding.kind for finding in SPOILED[name](X).findings] == ["overlap"]


by_hand = Bench(auto_sync=False)
ORDERS = {
    "Tanh(F(u), F(a), 64); Add(F(v), F(u), F(u), 64)": [],
    "Add(F(u), F(a), F(a), 64); Tanh(F(v), F(u), 64)": ["race"],
    "Add(F(u), F(a), F(a), 64); Sigmoid(F(v), F(u), 64)": [],
    "Log(F(u), F(a), 64); Add(F(v), F(u), F(u), 64)": ["race"],
    "Arange(F(u), 0.0f, 1.0f, 64); Add(F(v), F(u), F(u), 64)": [],
}
ORDERED = {snippet: by_hand.case(snippet) for snippet in ORDERS}


@pytest.mark.parametrize("snippet", ORDERS)
@pytest.mark.slow
def test_a_call_has_only_the_vendors_barriers(snippet):
    assert [finding.kind for finding in ORDERED[snippet](X).findings] == ORDERS[snippet]


def test_a_full_ub_leaves_no_free_space_and_a_cube_core_does_nothing(load_ascendc):
    kernel = load_ascendc("""
        extern "C" __global__ __aicore__ void full(uint32_t size) {
          KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
          TPipe pipe;
          TBuf<> all;
          pipe.InitBuffer(all, size);
          auto x = all.Get<float>();
          Arange(x, 0.0f, 1.0f, 64);
          Sigmoid(x[64], x, 64);
        }""")
    (finding,) = [item for item in kernel.launch(190 * 1024).findings if item.severity != "note"]
    assert finding.severity == "error" and "a `TPipe` leaves it 0 free" in finding.message
    assert_clean(kernel.launch(180 * 1024))


def test_a_tiling_can_come_from_a_dict(load_ascendc):
    kernel = load_ascendc("""
        struct Tiling { float epsilon; RmsNormTiling norm; };
        extern "C" __global__ __aicore__ void norm(GM_ADDR y, GM_ADDR tiling) {
          GET_TILING_DATA_WITH_STRUCT(Tiling, given, tiling);
          TPipe pipe;
          TBuf<> all;
          pipe.InitBuffer(all, 1024);
          auto x = all.Get<float>();
          Arange(x, 0.0f, 1.0f, 16);
          RmsNorm(x[16], x, x, given.epsilon, given.norm);
          GlobalTensor<float> yGm;
          yGm.SetGlobalBuffer((__gm__ float*)y);
          PipeBarrier<PIPE_ALL>();
          DataCopy(yGm, x[16], 16);
        }""")
    shape, x = {"bLength": 1, "sLength": 2, "hLength": 8, "originalHLength": 8}, np.arange(16.0).reshape(2, 8)
    unused = "reciprocalOfHLength mainBshLength mainBsLength mainBsLengthAlign loopRound inputTailPos tailBshLength"
    norm = shape | dict.fromkeys([*unused.split(), "tailBsLength"], 0)
    run = kernel.launch(np.zeros((2, 8), "f"), {"epsilon": 0.5, "norm": norm})
    assert_clean(run)
    np.testing.assert_allclose(run.outputs["y"], x * x[0] / np.sqrt((x**2).mean(1, keepdims=True) + 0.5), 1e-6)

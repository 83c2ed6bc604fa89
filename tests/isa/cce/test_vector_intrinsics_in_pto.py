"""The vector intrinsics on plain pointers, and the mask that they leave for tile instructions."""

import numpy as np
import pytest
from support import hand_over, kinds

import npuviz
from npuviz import pto

X = np.arange(512, dtype="float32") - 100
CASES = {
    "arithmetic": """
        SetContinuousMask(10);
        vmuls(z, x, 2.0f, 8, 1, 1, 8, 8); BARRIER;
        set_mask_count(); SetVectorCount(100);
        vadd(z, z, x, 0, 1, 1, 1, 8, 8, 8);
        set_mask_norm(); SetFullVecMaskByDType<float>()""",
    "conversion": """
        vconv_f322f16r((__ubuf__ half*)t, x, 8, 1, 1, 4, 8); BARRIER;
        vconv_f162s32f((__ubuf__ int32_t*)t + 512, (__ubuf__ half*)t, 8, 1, 1, 8, 4); BARRIER;
        vconv_s322f32(z, (__ubuf__ int32_t*)t + 512, 8, 1, 1, 8, 8)""",
    "reduction": """
        vcmax(t, x, 8, 1, 1, 8, ONLY_VALUE); BARRIER;
        vbrcb((__ubuf__ uint32_t*)z, (__ubuf__ uint32_t*)t, 1, 8, 1); BARRIER;
        vcadd(t, x, 8, 1, 1, 8, 1);
        set_flag(PIPE_V, PIPE_S, EVENT_ID0); wait_flag(PIPE_V, PIPE_S, EVENT_ID0);
        const int64_t bits = get_acc_val();
        vector_dup(z + 64, *(const float*)&bits, 7, 1, 1, 8, 0)""",
    "choice": """
        vcmpvs_lt((__ubuf__ uint8_t*)t, x, 0.0f, 8, 1, 1, 8, 8);
        vector_dup(t + 64, 5.0f, 1, 1, 1, 8, 0); BARRIER;
        set_cmpmask(t + 64); BARRIER;
        vsel(z, x, t, 8, 1, 1, 1, 8, 8, 8, 1)""",
    "gather": """
        vector_dup((__ubuf__ uint32_t*)t, 12, 8, 1, 1, 8, 0); BARRIER;
        vgather((__ubuf__ uint32_t*)z, (__ubuf__ uint32_t*)t, (uint64_t)(x + 1), 8, 8)""",
    "transposition": """
        uint64_t rows[16], columns[16];
        for (int i = 0; i < 16; ++i) rows[i] = uint64_t(x + 32 * i), columns[i] = uint64_t(z + 8 * i);
        set_va_reg_sb(VA0, columns); set_va_reg_sb(VA1, columns + 8);
        set_va_reg_sb(VA2, rows); set_va_reg_sb(VA3, rows + 8);
        scatter_vnchwconv_b32(VA0, VA2, 4, 16, 1)""",
    "no barrier": "vabs(t, x, 8, 1, 1, 8, 8); vsqrt(z, t, 8, 1, 1, 8, 8)",
    "left counting": "set_mask_count(); set_vector_mask(0, 96); TADD(out, in, in)",
    "left partial": "SetContinuousMask(9); TMOV(out, in); BARRIER; TADD(out, in, in); BARRIER; TADD(out, in, in)",
    "restored": """
        set_mask_count(); set_vector_mask(0, 96);
        set_mask_norm(); set_vector_mask(-1, -1); TADD(out, in, in)""",
    "restored by the control register": """
        const uint64_t before = get_ctrl();
        set_ctrl(sbitset0(before, 59));
        set_ctrl(sbitset1(get_ctrl(), 56)); set_vector_mask(0, 100);
        vadd(z, x, x, 0, 1, 1, 1, 8, 8, 8);
        set_atomic_f32(); set_ctrl(before); set_vector_mask(-1, -1)""",
    "wrapping conversions": "set_ctrl(sbitset1(get_ctrl(), 59))",
    "another control bit": "set_ctrl(sbitset1(get_ctrl(), 53))",
    "enough for floats": "SetContinuousMask(64); TADD(out, in, in)",
    "too few for halves": """
        Tile<TileType::Vec, half, 1, 128> halves; TASSIGN(halves, 0);
        SetContinuousMask(64); TADD(out, in, in); BARRIER; TABS(halves, halves)""",
    "narrow rows": """
        Tile<TileType::Vec, float, 32, 16> a, b; TASSIGN(a, 0); TASSIGN(b, 0x800);
        SetContinuousMask(9); TADD(b, a, a)""",
    "reset by a tile instruction": """
        set_mask_count(); set_vector_mask(0, 3); TEXPANDS(out, 1.0f); BARRIER;
        vadd(z, x, x, 8, 1, 1, 1, 8, 8, 8)""",
    "path unknown": """
        Tile<TileType::Vec, float, 1, 64> row; TASSIGN(row, 0x800);
        SetContinuousMask(9); TCOLMAX(row, in)""",
}
KERNEL = """
#include <pto/pto-inst.hpp>
using namespace pto;
#define BARRIER pipe_barrier(PIPE_V)
__global__ AICORE void kernel(__gm__ float* source, __gm__ float* result, int which) {{
  GlobalTensor<float, pto::Shape<1, 1, 1, 8, 64>, pto::Stride<1, 1, 1, 64, 1>> from(source), to(result);
  Tile<TileType::Vec, float, 8, 64> in, out;
  TASSIGN(in, 0); TASSIGN(out, 0x800);
  __ubuf__ float *x = in.data(), *z = out.data(), *t = (__ubuf__ float*)0x1000;
  TLOAD(in, from); TLOAD(out, from);
  pipe_barrier(PIPE_ALL);
  {}
  pipe_barrier(PIPE_ALL);
  TSTORE(to, out);
}}
"""


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    path = tmp_path_factory.mktemp("intrinsics") / "kernel.cpp"
    branches = (f"if (which == {at}) {{ {code}; }}" for at, code in enumerate(CASES.values()))
    path.write_text(KERNEL.format("\n".join(branches)))
    kernel = npuviz.load(path)
    return lambda case: kernel.launch(X, 0 * X, list(CASES).index(case))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("arithmetic", X * (1 + (np.arange(512) % 64 < 10) + (np.arange(512) < 100))),
        ("conversion", X),
        ("restored by the control register", X * (1 + (np.arange(512) < 100))),
        ("reduction", np.r_[X[63::64].repeat(8), np.full(448, X.sum())]),
        ("choice", np.where(X < 0, X, 5)),
        ("gather", np.full(512, X[4])),
        ("transposition", X.reshape(16, 32).T.ravel()),
        *((case, 2 * X) for case in ("restored", "enough for floats", "narrow rows", "reset by a tile instruction")),
    ],
)
@pytest.mark.slow
def test_it_is_clean_and_right(launch, case, expected):
    run = launch(case)
    assert not kinds(run) and (run.outputs["result"] == expected).all()


@pytest.mark.parametrize(("case", "words"), [("wrapping conversions", "bit 59"), ("another control bit", "any bit")])
def test_a_control_bit_that_we_lack_is_refused(launch, case, words):
    with pytest.raises(npuviz.UnsupportedError, match=f"`set_ctrl` with {words}"):
        launch(case)


def test_intrinsics_race_like_any_instruction(launch):
    assert kinds(launch("no barrier")) == ["race"]


@pytest.mark.parametrize(
    ("case", "severity", "words"),
    [
        ("left counting", "error", "`TADD` relies on a full vector mask, but the mask was left counting 96 elements"),
        ("left partial", "error", "with 9 of its 128 lanes active"),
        ("too few for halves", "error", "`TABS` relies"),
        ("path unknown", "warning", "`TCOLMAX` may rely"),
    ],
)
def test_a_mask_that_is_left_set_is_reported_once(launch, case, severity, words):
    (finding,) = [finding for finding in launch(case).findings if finding.severity != "note"]
    assert finding.severity == severity and words in finding.message and "set_vector_mask(-1, -1)" in finding.help


@pytest.mark.parametrize(
    ("arch", "high", "low", "found"),
    [("a2a3", 0, 255, ["invalid-instruction"]), ("a2a3", -1, -1, []), ("a2a3", 0, -1, []), ("a5", 0, 255, [])],
)
def test_in_a_python_kernel(arch, high, low, found):
    @npuviz.kernel(arch=arch)
    def fill(out):
        tile = pto.Tile(pto.TileType.Vec, "float32", 1, 64)
        pto.TASSIGN(tile, 0)
        pto.TEXPANDS(tile, 1)
        pto.pipe_barrier(pto.PIPE_V)
        pto.set_vector_mask(high, low)
        pto.TADD(tile, tile, tile)
        hand_over(pto.PIPE_V, pto.PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(out, (1, 64)), tile)

    assert kinds(fill.launch(X[:64])) == found


def test_a5_lacks_them(load_cpp):
    body = "__global__ AICORE void kernel() { vector_dup((__ubuf__ float*)0, 1.0f, 1, 1, 1, 8, 0); }"
    messages = [finding.message for finding in load_cpp(body, arch="a5").launch().findings]
    assert any("exists on a2a3, but not on a5" in message for message in messages)

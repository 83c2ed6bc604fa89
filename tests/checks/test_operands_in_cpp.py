"""Masks, overlaps, unit flags, NaN and offsets that wrap, in Ascend C; and views in PTO C++."""

import numpy as np
import pytest
from support import kinds
from support.ascendc_cases import Cases

pytestmark = pytest.mark.slow

ADD = "Add<float, false>(b, a, a, MASK_PLACEHOLDER, 1, {});"
COUNT = "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(128);"
NORMAL = "SetMaskNorm(); ResetMask();"
PLACED = "LocalTensor<float> c(TPosition::VECCALC, {}, 128); Abs(c, a, 128); Add(b, a, c, 128);"
CARVED = """TPipe pipe; TBuf<> before, room; pipe.InitBuffer(before, 1024); pipe.InitBuffer(room, 1024);
    LocalTensor<float> c = room.Get<float>(), d = {}; Abs(c, a, 128); """
BOTH = "Exp(d, a, 128); Add(b, c, d, 128);"
VECTOR = {
    CARVED.format("room.Get<float>()") + BOTH: ["overlap"],
    CARVED.format("room.GetWithOffset<float>(128, 256)") + BOTH: ["overlap"],
    CARVED.format("c[64]") + BOTH: ["overlap"],
    CARVED.format("c[128]") + BOTH: [],
    CARVED.format("c") + "Exp(d, d, 128); Add(b, c, d, 128);": [],
    CARVED.format("c[64]") + "Exp(d, a, 64); Abs(b, c, 128);": [],
    CARVED.format("c[64]") + "Duplicate(c, 0.0f, 128); Exp(d, a, 64); Abs(b, d, 64); Add(b, b, c, 128);": [],
    f"{COUNT} {ADD} {NORMAL}": [],
    f"{COUNT} {ADD}": ["vector-mask"],
    f"{COUNT} {ADD} Abs(b, b, 128); {ADD} {NORMAL}": ["vector-mask"],
    f"{COUNT} Add<float, false>(b, a, a, 64, 8, {{}}); {NORMAL}": ["vector-mask"],
    f"SetVectorMask<float>(32); Abs(b, a, 128); {ADD}": ["vector-mask"],
    f"Abs(b, a, 128); SetVectorMask<float>(32); {ADD}": [],
    f"Add(b, a, a, 32, 1, {{}}); {ADD}": [],
    PLACED.format(0): ["overlap"],
    PLACED.format(1024): [],
    "Sub(b, a, a, 128); Div(b, b, b, 128);": ["nan"],
    "Sub(b, a, a, 128); Div(b, a, b, 128);": [],
    "uint32_t row = 0; DataCopy(b, xGm[(row - 1) * 128], 128);": ["out-of-bounds"],
}
STORE = "PipeBarrier<PIPE_ALL>(); DataCopy(outGm, b, 128);"
vector = Cases(
    """GlobalTensor<float> xGm, outGm;
    xGm.SetGlobalBuffer((__gm__ float*)x); outGm.SetGlobalBuffer((__gm__ float*)out);
    LocalTensor<float> a(TPosition::VECCALC, 0, 128);
    LocalTensor<float> b(TPosition::VECCALC, 512, 128);
    DataCopy(a, xGm, 128); DataCopy(b, xGm, 128); PipeBarrier<PIPE_ALL>();""",
    **{code: f"{code} {STORE}" for code in VECTOR},
)
cube = Cases(
    """GlobalTensor<float> outGm; outGm.SetGlobalBuffer((__gm__ float*)out);
    LocalTensor<half> a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
    LocalTensor<float> c(TPosition::CO1, 0, 256);""",
    product="""Mmad(c, a, b, MmadParams(16, 16, 16, p[0], false, true)); PipeBarrier<PIPE_ALL>();
    FixpipeParamsV220 move(16, 16, 16, 16, false); move.unitFlag = p[1]; Fixpipe(outGm, c, move);""",
)
tiles = Cases(
    """Tile<TileType::Vec, float, 2, 64> whole; Tile<TileType::Vec, float, 1, 64> part; TASSIGN(whole, 0);
    GlobalTensor<float, Shape<1, 1, 1, 2, 64>, Stride<1, 1, 1, 64, 1>> both((__gm__ float*)x);
    GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>> one((__gm__ float*)out);""",
    header="#include <pto/pto-inst.hpp>\nusing namespace pto;",
    part="""if (p[0]) TSUBVIEW(part, whole, 1, 0); else TASSIGN(part, 256);
    TLOAD(whole, both); pipe_barrier(PIPE_ALL); TLOAD(part, one); pipe_barrier(PIPE_ALL);
    TSTORE(one, part); TSTORE(both, whole);""",
)
vector_loaded, cube_loaded, tiles_loaded = vector.fixture(), cube.fixture(), tiles.fixture()
X = np.linspace(1, 2, 256, dtype="f4").view("u1")


@pytest.mark.parametrize("code", VECTOR)
def test_vector_calls(code):
    run = vector.launch(code, [], X, X.copy(), np.zeros_like(X))
    assert kinds(run) == VECTOR[code]
    assert ("wrapped" in str(run.findings)) == ("row - 1" in code)


@pytest.mark.parametrize(("product", "store", "leaks"), [(3, 3, False), (3, 2, True), (3, 0, True), (0, 0, False)])
def test_only_a_final_fixpipe_lowers_unit_flags(product, store, leaks):
    run = cube.launch("product", [product, store], X, X.copy(), np.zeros_like(X), core_type="cube")
    assert any(finding.kind == "flag-leak" and "`unitFlag`" in finding.help for finding in run.findings) == leaks


@pytest.mark.parametrize(("is_view", "expected"), [(True, []), (False, ["overlap"])])
def test_a_declared_view_may_replace_part_of_its_tile(is_view, expected):
    assert kinds(tiles.launch("part", [is_view], X, X.copy(), np.zeros_like(X))) == expected

"""What the vendor's compiler rejects is a finding, whether or not it runs."""

import numpy as np
import pytest
from support import KERNELS

import npuviz

FOLDER = KERNELS / "vendors_compiler"
pytestmark = pytest.mark.slow


def ones(count, dtype="float32"):
    return np.ones(count, dtype)


def lines(run, kind="invalid-instruction"):
    return sorted(site.line for finding in run.findings if finding.kind == kind for site in finding.sites)


@pytest.mark.parametrize(
    ("name", "arguments", "words", "fix"),
    [
        ("untaken_branch", (ones(64, "i4"), 0), "`TEXP` cannot work on int32_t", ("if (enabled)", "if constexpr (0)")),
        (
            "left_layout",
            (ones(1024, "f2"), ones(1024)),
            "`left` in layout ZZ, not NZ",
            (
                "Tile<TileType::Left, half, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor>",
                "TileLeft<half, 32, 32>",
            ),
        ),
        ("sort_indices", (ones(32), ones(32, "i4"), ones(64)), "it takes uint32_t", ("Vec, int32_t", "Vec, uint32_t")),
        ("prelu_tmp", (ones(512), ones(512)), "`tmp`", ("b, tmp;", "b; Tile<TileType::Vec, uint8_t, 9, 32> tmp;")),
    ],
)
def test_a_broken_rule_is_one_error_and_its_fix_is_clean(tmp_path, name, arguments, words, fix):
    (finding,) = npuviz.load(FOLDER / f"{name}.cpp").launch(*arguments).findings
    assert (finding.kind, finding.severity) == ("invalid-instruction", "error")
    assert words in str(finding)
    (tmp_path / "fixed.cpp").write_text((FOLDER / f"{name}.cpp").read_text().replace(*fix))
    assert not npuviz.load(tmp_path / "fixed.cpp").launch(*arguments).findings


def test_a_call_that_runs_is_reported_once_and_a_saved_run_keeps_one_that_does_not(tmp_path):
    kernel = npuviz.load(FOLDER / "untaken_branch.cpp")
    assert lines(kernel.launch(ones(64, "i4"), 1)) == [20]
    kernel.launch(ones(64, "i4"), 0, block_dim=3).save(tmp_path / "run.npuviz")
    assert lines(npuviz.open_run(tmp_path / "run.npuviz")) == [20]


@pytest.mark.parametrize(
    ("shape", "severities"), [("8, 32", ["error"]), ("9, 32, BLayout::RowMajor, 8, 32", ["warning"]), ("9, 32", [])]
)
def test_the_tmp_of_tprelu_needs_a_row_more(shape, severities, tmp_path):
    tmp = f"b; Tile<TileType::Vec, uint8_t, {shape}> tmp;"
    (tmp_path / "short.cpp").write_text((FOLDER / "prelu_tmp.cpp").read_text().replace("b, tmp;", tmp))
    findings = npuviz.load(tmp_path / "short.cpp").launch(ones(512), ones(512)).findings
    assert [finding.severity for finding in findings if "more valid rows in `tmp`" in finding.message] == severities
    assert severities or not findings


TYPES = """
    template <typename T, int R = 16, int C = 64, int VR = R, int VC = C>
    using V = Tile<TileType::Vec, T, R, C, BLayout::RowMajor, VR, VC>;
    template <typename T, int R = 16, int C = 1> using Column = Tile<TileType::Vec, T, R, C, BLayout::ColMajor>;
    template <typename T, int R = 32, int C = 32>
    using M = Tile<TileType::Mat, T, R, C, BLayout::ColMajor, R, C, SLayout::RowMajor>;
    template <typename T, int R = 16, int C = 64, Layout L = Layout::ND>
    using G = GlobalTensor<T, Shape<1, 1, 1, R, C>, Stride<1, 1, 1, C, 1>, L>;
    template <typename T> T& a() { static T object; return object; }
"""
# Each call, and the chips whose headers reject it.
CALLS = [
    ("TADD(a<V<float>>(), a<V<float>>(), a<V<float>>())", ""),
    ("TADD(a<V<float>>(), a<V<half>>(), a<V<float>>())", "a2a3 a5"),
    ("TADD(a<V<uint8_t>>(), a<V<uint8_t>>(), a<V<uint8_t>>())", "a2a3"),
    ("TADD(a<Column<float>>(), a<Column<float>>(), a<Column<float>>())", "a2a3 a5"),
    ("TADDS(a<V<float>>(), a<V<half>>(), 1)", "a2a3"),
    ("TROWSUM(a<Column<float>>(), a<V<float>>(), a<V<float>>())", ""),
    ("TROWSUM(a<Column<float, 16, 2>>(), a<V<float>>(), a<V<float>>())", "a2a3 a5"),
    ("TROWEXPAND(a<V<float>>(), a<V<float, 16, 8>>())", "a5"),
    ("TCOLARGMAX(a<V<int32_t, 1>>(), a<V<float>>(), a<V<half>>())", "a2a3"),
    ("TGATHER(a<V<float>>(), a<V<float>>(), a<V<int32_t>>(), a<V<float>>())", "a2a3"),
    ("TSCATTER(a<V<half>>(), a<V<half>>(), a<V<int32_t>>())", "a2a3 a5"),
    ("TFILLPAD(a<V<float>>(), a<V<float>>())", "a2a3 a5"),
    ("TMRGSORT(a<V<float, 2>>(), a<V<float, 2>>(), 64)", "a2a3 a5"),
    ("TCI<V<int32_t, 1>, int16_t, 0>(a<V<int32_t, 1>>(), 0)", "a2a3 a5"),
    ("TINTERLEAVE(a<V<float>>(), a<V<float>>(), a<V<float>>(), a<V<float>>())", "a2a3"),
    ("TTRANS(a<V<half, 512, 256>>(), a<V<half, 256, 512>>(), a<V<half>>())", "a5"),
    ("MGATHER(a<V<float>>(), a<G<float, 99>>(), a<V<int32_t, 1, 16>>())", ""),
    ("MGATHER(a<V<float>>(), a<G<float, 99>>(), a<Column<int32_t>>())", "a2a3"),
    ("TLOAD(a<V<float>>(), a<G<float, -1, -1>>())", ""),
    ("TLOAD(a<V<float>>(), a<G<half>>())", "a2a3 a5"),
    ("TLOAD(a<V<float>>(), a<G<float, 16, 32>>())", "a5"),
    ("TLOAD(a<V<float>>(), a<G<float, 16, 64, Layout::DN>>())", "a2a3 a5"),
    ("TLOAD(a<M<half>>(), a<G<half, 32, 32, Layout::DN>>())", "a2a3"),
    ("TLOAD(a<M<half>>(), a<GlobalTensor<half, Shape<>, Stride<>>>())", "a2a3 a5"),
    ("TSTORE(a<G<double>>(), a<TileAcc<float, 16, 64>>())", "a2a3 a5"),
    ("TSTORE<V<uint32_t>, G<uint32_t>, AtomicType::AtomicAdd>(a<G<uint32_t>>(), a<V<uint32_t>>())", "a2a3 a5"),
    ("TMOV(a<TileLeft<half, 32, 32>>(), a<M<half>>())", ""),
    ("TMOV(a<TileLeft<half, 16, 32>>(), a<M<half>>())", "a2a3 a5"),
    ("TMOV(a<M<float>>(), a<TileAcc<float, 32, 32>>())", "a2a3"),
    ("TEXTRACT(a<TileRight<int16_t, 32, 32>>(), a<M<int16_t>>(), 0, 0)", "a2a3 a5"),
    ("TINSERT(a<V<float, 8>>(), a<V<float>>(), 0, 0)", "a2a3 a5"),
    ("TMATMUL(a<TileAcc<float, 32, 32>>(), a<TileLeft<int8_t, 32, 32>>(), a<TileRight<int8_t, 32, 32>>())", "a2a3 a5"),
    ("TASSIGN(a<V<float>>(), (float*)nullptr)", "a2a3 a5"),
    ("TASSIGN<190 * 1024>(a<V<float>>())", "a2a3"),
    ("a<M<half>>().GetValue(0)", "a2a3 a5"),
    ("TSYNC<Op::TADD>()", "a5"),
]


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
def test_each_chip_has_its_own_rules(load_cpp, arch):
    body = "".join(f"{call};\n" for call, _ in CALLS)
    kernel = load_cpp(f"{TYPES}__global__ AICORE void k(int run) {{ if (run) {{\n#line 100\n{body}}} }}", arch=arch)
    found = lines(kernel.launch(0))
    assert [CALLS[line - 100][0] for line in found] == [call for call, chips in CALLS if arch in chips]


def test_a_constant_condition_does_not_leave_a_call_out_unless_it_is_constexpr(load_cpp):
    kernel = load_cpp("""
        template <typename Row> AICORE void root(Row& row) { TSQRT(row, row); }
        template <typename T> AICORE void work() {
            Tile<TileType::Vec, T, 1, 64> row;
            if (std::is_same_v<T, float>) TEXP(row, row);
            if constexpr (std::is_same_v<T, float>) TLOG(row, row);
            switch (sizeof(T)) { case 2: root(row); break; default: break; }
            if (const int size = sizeof(T); size) {}
            if constexpr (std::is_integral_v<T>) return;
            TRSQRT(row, row);
        }
        __global__ AICORE void k() { work<int32_t>(); }
    """)
    run = kernel.launch()
    named = [op for op in ("TEXP", "TLOG", "TSQRT", "TRSQRT") if f"`{op}`" in str(run.findings)]
    assert named == ["TEXP", "TSQRT", "TRSQRT"]


def test_other_kernels_and_the_other_kind_of_core_are_left_alone(load_cpp):
    source = """
        Tile<TileType::Vec, int32_t, 1, 64> row;
        __global__ AICORE void other() { TLOG(row, row); }
        __global__ AICORE void k(int run) {
        #ifdef __DAV_CUBE__
            if (run) TEXP(row, row);
        #endif
        }
    """
    kernel = load_cpp(source, "k")
    assert lines(kernel.launch(0, core_type="vector")) == []
    assert lines(kernel.launch(0, core_type="mix")) == [5]


SHARED_SHAPE = """
    __global__ AICORE void k(__gm__ float* x) {{
        Tile<TileType::Vec, float, 1, 64, BLayout::RowMajor, 1, {valid}> row{given};
        GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>> data(x);
        TASSIGN(row, 0);
        TLOAD(row, data);
        pipe_barrier(PIPE_ALL);
        TSTORE(data, row);
    }}
"""


@pytest.mark.parametrize(("valid", "given", "blamed"), [(32, "", ("error", 5)), (-1, "(32)", ("warning", 7))])
def test_a_shape_that_is_wrong_for_a_load_and_a_store_is_blamed_on_the_one_with_a_rule(load_cpp, valid, given, blamed):
    """A5's TLOAD compares the shapes only where the types fix them. Its TSTORE always does, in a debug build."""
    first = load_cpp(SHARED_SHAPE.format(valid=valid, given=given), arch="a5").launch(ones(64)).findings[0]
    assert (first.severity, *(site.line for site in first.sites)) == blamed


def test_a_concept_is_a_warning():
    (finding,) = npuviz.load(FOLDER / "concept.cpp").launch(ones(1)).findings
    assert (finding.kind, finding.severity, finding.sites[0].line) == ("newer-cpp", "warning", 6)


def test_what_only_cpp20_has_is_named_and_what_the_vendors_compiler_takes_is_not(load_cpp):
    kernel = load_cpp("""
        #include <bit>
        struct Pair { int a, b; };
        template <typename T> int size() { using Element = T::value_type; return sizeof(Element); }
        template <float Scale> float scaled(float x) { return x * Scale; }
        int twice(const auto& x) { return 2 * x; }
        consteval int one() { return 1; }
        int bits(float x) { return std::bit_cast<int>(x); }
        Pair made() { return Pair(1, 2); }
        template <typename T> requires(sizeof(T) > 1) void wide() {}
        #if __cplusplus >= 202002L
        constinit int guarded = std::popcount(3u);
        #endif
        // concept
        __global__ AICORE void k(__gm__ int* out) {
            Pair pair{.a = 1, .b = 2};
            auto add = [](auto x, auto y) { return x + y; };
            for (auto& x : {1, 2}) *out = add(x, pair.a) + scaled<2.f>(1);
            decltype(auto) unused = 1;
        }
    """)
    assert lines(kernel.launch(ones(1, "i4")), "newer-cpp") == [3, 4, 5, 6, 7, 8, 9]


def test_warnings_stay_out_of_a_compile_error(load_cpp):
    with pytest.raises(npuviz.CompileError, match="missing") as caught:
        load_cpp("__global__ AICORE void k(int n) {\n n == 1;\n missing();\n n == 2; }")
    assert "warning:" not in str(caught.value)

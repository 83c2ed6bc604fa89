"""What built with some version of PTO loads here, and what does not is called by its right name."""

import numpy as np
import pytest
from support import KERNELS

import npuviz

FOLDER = KERNELS / "vendors_compiler"
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
def test_tgather_and_tsels_without_tmp(rng, arch):
    x, at = rng.standard_normal(256).astype("f4"), rng.permutation(64).astype("i4")
    gathered = npuviz.load(FOLDER / "gather_without_tmp.cpp", arch=arch).launch(x[:64], at, np.zeros(64, "f4"))
    selected = npuviz.load(FOLDER / "select_without_tmp.cpp", arch=arch).launch(x, np.zeros(256, "f4"))
    np.testing.assert_array_equal(gathered.outputs["y"], x[at])
    np.testing.assert_array_equal(selected.outputs["y"], np.maximum(x, 0))
    assert [item for run in (gathered, selected) for item in run.findings if item.severity != "note"] == []


OLDER = [
    ("TCMP(mask, a, b, CmpMode::GT); pipe_barrier(PIPE_ALL); TSEL(c, mask, a, b)", np.maximum),
    ("TSELS(c, a, b, 1)", lambda a, b: a),
    ("TSELS(c, a, b, 0)", lambda a, b: b),
    ("TREM(c, a, b)", np.mod),
    ("TREMS(c, a, 3)", lambda a, b: a % 3),
    ("TSQRT<Rows, Rows>(c, a)", lambda a, b: np.sqrt(a)),
    ("TDIV<Rows, Rows, Rows>(c, a, b)", np.divide),
    ("TCVT<Rows, Rows>(c, a, RoundMode::CAST_FLOOR)", lambda a, b: np.floor(a)),
    ("TTRI<Rows, 0, 3>(c)", lambda a, b: np.tri(4, 64, 3)),
    ("TCopy<Rows, Rows, 8, 64, 64>(c.data(), b.data(), 4, 64)", lambda a, b: b),
    (
        "using Part = Tile<TileType::Vec, float, 4, 64, BLayout::RowMajor, -1, -1>;"
        "TMOV(c, a); pipe_barrier(PIPE_ALL); TCopy<Part, Rows, 8, 64, 64>(c.data(), b.data(), 4, 16)",
        lambda a, b: np.hstack([b[:, :16], a[:, 16:]]),
    ),
]


def test_older_vector_forms_give_numpys_values(load_cpp, rng):
    branches = "".join(f"if (which == {number}) {{ {code}; }}\n" for number, (code, _) in enumerate(OLDER))
    kernel = load_cpp(f"""
        #include <pto/npu/a2a3/TCopy.hpp>
        using Rows = Tile<TileType::Vec, float, 4, 64>;
        __global__ AICORE void k(__gm__ float* x, __gm__ float* y, __gm__ float* z, int which) {{
            GlobalTensor<float, Shape<1, 1, 1, 4, 64>, Stride<1, 1, 1, 64, 1>> gx(x), gy(y), gz(z);
            Rows a, b, c;
            Tile<TileType::Vec, uint8_t, 4, 32, BLayout::RowMajor, 4, 8> mask;
            TASSIGN(a, 0), TASSIGN(b, 0x1000), TASSIGN(c, 0x2000), TASSIGN(mask, 0x3000);
            TLOAD(a, gx), TLOAD(b, gy), pipe_barrier(PIPE_ALL);
            {branches}
            pipe_barrier(PIPE_ALL), TSTORE(gz, c);
        }}
    """)
    a, b = (rng.integers(4, 99, (2, 4, 64)) / 4).astype("f4")
    for number, (code, expected) in enumerate(OLDER):
        run = kernel.launch(a, b, np.zeros_like(a), number)
        np.testing.assert_allclose(run.outputs["z"], expected(a, b), 1e-6, err_msg=code)
        assert [item for item in run.findings if item.severity != "note"] == [], code


# The cube core squares a matrix, each vector core doubles half of its rows, and the cube core multiplies that again.
THROUGH_TMPIPES = """
    template <typename T, int R> using Matrix = GlobalTensor<T, Shape<1, 1, 1, R, 32>, Stride<1, 1, 1, 32, 1>>;
    using Product = TileAcc<float, 32, 32>;
    using Half = Tile<TileType::Vec, float, 16, 32>;
    using Staged = Tile<TileType::Mat, float, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor>;
    __global__ AICORE void k(__gm__ float* x, __gm__ float* y, __gm__ float* down, __gm__ float* up) {
    #if ON_CHIP
        TMPipe<0, FIFOType::VEC_FIFO, 2, 1, Product, Half> products(0);
    #else
        TMPipe<0, FIFOType::GM_FIFO, 2, 1, Product, Half> products(down, 0);
    #endif
        TMPipe<2, FIFOType::GM_FIFO, 2, 1, Half, Staged> doubles(up, 0x8000);
    #ifdef __DAV_CUBE__
        Staged staged, returned;
        TileLeft<float, 32, 32> left;
        TileRight<float, 32, 32> right;
        Product product;
        Matrix<float, 32> in(x), out(y);
        TASSIGN(staged, 0), TASSIGN(left, 0), TASSIGN(right, 0), TASSIGN(product, 0);
        TLOAD(staged, in), pipe_barrier(PIPE_ALL);
        TMOV(left, staged), TMOV(right, staged), pipe_barrier(PIPE_ALL);
        TMATMUL(product, left, right), pipe_barrier(PIPE_ALL);
        TPUSH(product, products);
        TPOP(returned, doubles), pipe_barrier(PIPE_ALL);
        TMOV(left, returned), pipe_barrier(PIPE_ALL);
        TMATMUL(product, left, right), pipe_barrier(PIPE_ALL);
        TSTORE(out, product);
    #else
        Half half_rows;
        const int offset = get_subblockid() * 16 * 32 * sizeof(float);
        if (ON_CHIP) TASSIGN(half_rows, 0);
        else products.cons.setEntryOffset(offset);
        TPOP(half_rows, products), pipe_barrier(PIPE_ALL);
        TADD(half_rows, half_rows, half_rows), pipe_barrier(PIPE_ALL);
        doubles.prod.setEntryOffset(offset);
        TPUSH(half_rows, doubles);
        if (ON_CHIP) TFREE(products);
    #endif
    }
"""


@pytest.mark.parametrize(("arch", "on_chip"), [("a2a3", 0), ("a5", 0), ("a5", 1)])
def test_tmpipe_carries_tiles_both_ways(load_cpp, rng, arch, on_chip):
    x = rng.integers(-3, 4, (32, 32)).astype("f4")
    kernel = load_cpp(THROUGH_TMPIPES, arch=arch, defines={"ON_CHIP": on_chip})
    run = kernel.launch(x, np.zeros_like(x), np.zeros(2048, "f4"), np.zeros(2048, "f4"))
    np.testing.assert_array_equal(run.outputs["y"], 2 * x @ x @ x)
    assert [item for item in run.findings if item.severity != "note"] == []


def test_a_kernel_may_have_names_that_pto_took_later(load_cpp):
    assert " meet(" in repr(npuviz.load(FOLDER / "own_sync_constant.cpp"))
    kernel = load_cpp("""
        enum SyncCoreType { FEW = 5 };
        constexpr int SYNC_AIC_FLAG = 2;
        namespace pto { struct DataFIFO { int depth = 30; }; }
        __global__ AICORE void k(__gm__ int* out) { *out = SyncCoreType(FEW) + SYNC_AIC_FLAG + DataFIFO().depth; }
    """)
    assert kernel.launch(np.zeros(1, "i4")).outputs["out"] == 37


def test_a_name_that_pto_has_always_had_is_ambiguous_here_too(load_cpp):
    with pytest.raises(npuviz.CompileError, match="'REPEAT_BYTE' is ambiguous"):
        load_cpp("constexpr int REPEAT_BYTE = 2;\n__global__ AICORE void k(__gm__ int* out) { *out = REPEAT_BYTE; }")


def test_a_kernel_has_the_name_that_its_macro_gives(load_cpp):
    assert " fill(" in repr(npuviz.load(FOLDER / "named_by_macro.cpp"))
    assert " given(" in repr(load_cpp("__global__ AICORE void NAME() {}", defines={"NAME": "given"}))
    assert " add_f32(" in repr(load_cpp("#define TYPED(name) name##_f32\n__global__ AICORE void TYPED(add)() {}"))


def test_a_misspelt_helper_is_the_users_own():
    with pytest.raises(npuviz.CompileError, match="undeclared identifier 'load_row_to_ubuf'"):
        npuviz.load(FOLDER / "misspelt_helper.cpp")


@pytest.mark.parametrize("name", ["copy_gm_to_ubuf_row", "set_max_val", "set_loop_count", "vconv_rows", "rtScale"])
def test_a_name_that_only_looks_like_an_intrinsic_is_the_users_own(load_cpp, name):
    with pytest.raises(npuviz.CompileError, match=f"undeclared identifier '{name}'"):
        load_cpp(f"__global__ AICORE void k() {{ {name}(1); }}")


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("using Manager = pto::comm::sdma::SdmaWorkspaceManager;", "comm::sdma::SdmaWorkspaceManager"),
        ("using namespace pto::comm::sdma; SdmaWorkspaceManager manager;", "SdmaWorkspaceManager"),
        ("using namespace pto::comm; Signal signal;", "Signal"),
    ],
)
def test_communication_between_devices_is_refused_by_name(load_cpp, code, name):
    with pytest.raises(npuviz.UnsupportedError, match=f":1: npuviz does not model `{name}`"):
        load_cpp(f"{code}\n__global__ AICORE void k() {{}}")


@pytest.mark.parametrize("name", ["nothing.pto", "nothing.cpp"])
def test_mlir_is_sent_to_ptoas(tmp_path, name):
    (tmp_path / name).write_text((FOLDER / "nothing.pto").read_text())
    with pytest.raises(npuviz.SourceError, match=r"is PTO's MLIR, not C\+\+.*ptoas"):
        npuviz.load(tmp_path / name)

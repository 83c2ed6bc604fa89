"""LoadData, Mmad and Fixpipe, against NumPy on matrices that the test lays out itself."""

import ml_dtypes
import numpy as np
import pytest
from support.ascendc_cases import Cases, complaints

import npuviz

HELPERS = """
    void drain() { PipeBarrier<PIPE_ALL>(); }
    template <typename T> GlobalTensor<T> global(void* pointer) {
      GlobalTensor<T> tensor;
      tensor.SetGlobalBuffer((T*)pointer);
      return tensor;
    }
    template <typename T> LocalTensor<T> local(TPosition at, int start = 0) {
      return LocalTensor<uint8_t>(at, start, 32768).ReinterpretCast<T>();
    }
    // x is in L1 as it is, and so is y, from 32 KiB. Both are in L0 too, x in L0A and y in L0B.
    template <typename T, typename Sum> struct Cube {
      LocalTensor<T> a1 = local<T>(TPosition::A1), b1 = local<T>(TPosition::B1, 32768);
      LocalTensor<T> a = local<T>(TPosition::A2), b = local<T>(TPosition::B2);
      LocalTensor<Sum> c = local<Sum>(TPosition::CO1);
      const int* p;
      void multiply(int flag = 0) {
        MmadParams params(p[0], p[2], p[1], flag, false, true);
        params.kDirectionAlign = p[11];
        drain();
        Mmad(c, a, b, params);
        if (!flag) drain();
      }
      FixpipeParamsV220 whole() { return {p[2], p[0], (p[0] + 15) / 16 * 16, uint32_t(p[2]), false}; }
      void store(void* out) { Fixpipe(global<Sum>(out), c, whole()); }
      void product(void* out) { multiply(); store(out); }
      // p[3] squares, with the gaps p[4] and p[5].
      void transposed(void* out) {
        LoadDataWithTranspose(b, b1, LoadData2dTransposeParams(0, p[3], 1, p[4], p[5]));
        product(out);
      }
    };
"""
CASES = Cases(
    """
    DataCopy(local<uint8_t>(TPosition::A1), global<uint8_t>(x), 32768);
    DataCopy(local<uint8_t>(TPosition::B1, 32768), global<uint8_t>(y), 32768);
    LoadData(local<uint8_t>(TPosition::A2), global<uint8_t>(x), {0, 64, 1, 0, 0, false, 0});
    LoadData(local<uint8_t>(TPosition::B2), global<uint8_t>(y), {0, 64, 1, 0, 0, false, 0});
    drain();
    Cube<half, float> h{.p = p};
    Cube<float, float> f{.p = p};
    Cube<int8_t, int32_t> i{.p = p};
    Cube<int4b_t, int32_t> q{.p = p};
    auto show = [&] { drain(); DataCopy(global<half>(out), h.a1, 16384); };
    """,
    HELPERS,
    float16="h.product(out);",
    bfloat16="Cube<bfloat16_t, float>{.p = p}.product(out);",
    float32="f.product(out);",
    int8="i.product(out);",
    int4="q.product(out);",
    hf32="SetHF32Mode(true); SetHF32TransMode(bool(p[3])); f.product(out);",
    biased="""
        auto bias = LocalTensor<float>(TPosition::C2, 128, 32);
        DataCopy(bias, h.a1[8192], DataCopyParams(1, 1, 0, 0));
        drain();
        Mmad(h.c, h.a, h.b, bias, MmadParams(p[0], p[2], p[1], 2, false, false));
        PipeBarrier<PIPE_M>();
        Mmad(h.c, h.a, h.b, MmadParams(p[0], p[2], p[1], 3, false, false));
        auto params = h.whole();
        params.unitFlag = 3;
        Fixpipe(global<float>(out), h.c, params);
        h.multiply(3);
        Fixpipe(global<float>(out)[p[0] * p[2]], h.c, params);
        SetFixPipeConfig(h.c, true);""",
    sparse="""
        LoadDataWithSparse(i.b[1024], i.b1, local<uint8_t>(TPosition::B1, 49152), {1, 4, 0, 0, 0, false, 0});
        drain();
        MmadWithSparse(i.c, i.a, i.b[1024], MmadParams(p[0], p[2], p[1], 0, false, true));
        drain();
        i.store(out);""",
    uncleared="h.multiply(3); SetFixPipeConfig(h.c, true);",
    transposed_float16="h.transposed(out);",
    transposed_float32="f.transposed(out);",
    transposed_int8="i.transposed(out);",
    transposed_int4="q.transposed(out);",
    to_nz="DataCopy(h.a1, global<half>(y), Nd2NzParams(2, 3, 20, 100, 30, 11, 2, 640)); show();",
    backwards="LoadData(h.a1, global<half>(y), {6, 3, 2, 0, 1, false, 1}); show();",
    filled="InitConstValue(h.a1, InitConstValueParams<half>(3, 2, 1, 1.5)); show();",
    filled_l0="Fill(f.a, InitConstValueParams<float>(1, 64, 0, 2.f)); f.product(out);",
    unfolded="""
        const uint8_t borders[] = {1, 2, 1, 0};
        LoadData(h.a, h.a1, LoadData3DParamsV2<half>(borders, 6, 7, p[3], p[1], p[0], p[4], p[5], 2, 1, 3, 2, 1, 2,
                                                     false, false, 3));
        h.product(out);""",
    plain_3d="""
        const uint8_t none[4] = {};
        LoadData3DParamsV2Pro params;
        params.channelSize = 48, params.extConfig = 32 | 16 << 16 | 16LL << 32 | 16LL << 48, params.enTranspose = p[3];
        SetFmatrix(1, 64, none, FmatrixMode::FMATRIX_LEFT);
        SetLoadDataRepeat({2, uint8_t(p[4]), 0});
        LoadData(f.a, f.a1, params);
        f.product(out);""",
    as_nz="""
        h.multiply();
        FixpipeParamsV220 params(p[2], p[0], 32, p[3], true);
        params.isChannelSplit = p[4];
        Fixpipe<float, float, CFG_NZ>(global<float>(out), h.c, params);""",
    older="""
        h.multiply();
        FixpipeParams<float> params(p[2] / 16, p[0] * 2, 0, 0);
        params.quantParams = {F322F16};
        Fixpipe(h.a1, h.c, params);
        show();""",
    quantised="""
        i.multiply();
        FixpipeParamsV220 params(p[2], p[0], 16, 20, false, REQ8, int64_t(p[4]) << 32 | uint32_t(p[3]));
        Fixpipe<int8_t, int32_t, CFG_NZ>(global<int8_t>(out), i.c, params);""",
    by_column="""
        i.multiply();
        auto params = i.whole();
        params.quantPre = VDEQF16;
        Fixpipe(global<half>(out), i.c, local<uint64_t>(TPosition::C1, 16384), params);""",
    by_registers="""
        i.multiply();
        auto words = LocalTensor<uint64_t>(TPosition::C2PIPE2GM, 256, 32);
        DataCopy(words, local<uint64_t>(TPosition::C1, 16384), 32);
        SetFixPipeConfig(words);
        if (!p[3]) SetFixpipeNz2ndFlag(2, 1, 16);
        DataCopy(global<half>(out), i.c, DataCopyCO12DstParams(16, p[0], 32, 16, VDEQF16, 0, false, true));""",
    atomic="h.multiply(); SetAtomicAdd<float>(); h.store(out); h.store(out);",
    to_half="h.multiply(); auto params = h.whole(); params.quantPre = QuantMode_t(p[3]); "
    "Fixpipe(global<half>(out), h.c, params);",
    bad_load="LoadData(i.a[p[0]], i.a1, {0, p[1], 1, 0, 0, bool(p[2]), 0});",
    swapped="Mmad(h.c, h.b, h.a, MmadParams(16, 16, 16, 0, false, true));",
)
loaded = CASES.fixture()
DTYPES = {"float16": "f2", "bfloat16": ml_dtypes.bfloat16, "float32": "f4", "int8": "i1", "int4": "i1"}


def memory(*parts):
    """Lay arrays into 32 KiB, 16 KiB apart."""
    whole = np.zeros(32768, "u1")
    for at, part in enumerate(parts):
        whole[at * 16384 :][: part.nbytes] = np.ascontiguousarray(part).view("u1").ravel()
    return whole


def fractals(matrix, height=16, width=None):
    """Pad a matrix and cut it up. The axes are: row of fractals, column of fractals, row, column."""
    width = width or 32 // matrix.itemsize
    matrix = np.pad(matrix, [(0, -matrix.shape[0] % height), (0, -matrix.shape[1] % width)])
    return matrix.reshape(-1, height, matrix.shape[1] // width, width).swapaxes(1, 2)


def nibbles(matrix):
    matrix = np.pad(matrix, [(0, 0), (0, matrix.shape[1] % 2)]).astype("u1") & 15
    return matrix[:, ::2] | matrix[:, 1::2] << 4


def left(matrix, pack=np.asarray):
    return fractals(pack(matrix))


def right(matrix, pack=np.asarray):
    return fractals(pack(matrix.T)).swapaxes(0, 1)


def operands(rng, dtype, m, k, n):
    a, b = rng.integers(-8, 8, (m, k)), rng.integers(-8, 8, (k, n))
    return a.astype(dtype), b.astype(dtype), a @ b


def launch(case, numbers, x=(), y=()):
    return CASES.launch(case, numbers, memory(*x), memory(*y), memory(), core_type="cube")


def result(run, dtype, *shape):
    assert complaints(run) == []
    return np.asarray(run.outputs["out"]).view(dtype)[: np.prod(shape)].reshape(shape)


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("shape", [(32, 64, 48), (19, 71, 21), (1, 100, 33)])
@pytest.mark.slow
def test_products_of_each_type(rng, name, shape):
    a, b, expected = operands(rng, DTYPES[name], *shape)
    pack = nibbles if name == "int4" else np.asarray
    run = launch(name, shape, [pack(a) if len(a) == 1 else left(a, pack)], [right(b, pack)])
    np.testing.assert_array_equal(result(run, "i4" if "int" in name else "f4", *expected.shape), expected)


def test_floats_may_be_packed_to_16_terms(rng):
    a, b, expected = operands(rng, "f4", 32, 20, 16)
    run = launch("float32", (32, 20, 16, *[0] * 8, 1), [left(np.pad(a, [(0, 0), (0, 12)]))], [right(b)])
    np.testing.assert_array_equal(result(run, "f4", 32, 16), expected)


@pytest.mark.parametrize(("ties_away", "expected"), [(0, 1), (1, 1 + 2**-11)])
def test_hf32_rounds_the_operands(ties_away, expected):
    run = launch("hf32", (2, 1, 1, ties_away), [np.float32([1 + 2**-12])], [np.float32([1])])
    assert result(run, "f4", 1) == expected


def test_a_bias_and_unit_flags_with_ragged_rows(rng):
    a, b, product = operands(rng, "f2", 17, 32, 32)
    bias = rng.integers(-9, 9, 32).astype("f2")
    run = launch("biased", (17, 32, 32), [left(a), bias], [right(b)])
    np.testing.assert_array_equal(result(run, "f4", 2, 17, 32), [2 * product + bias, product])


def test_a_sparse_product_takes_two_terms_of_every_four(rng):
    a, b, _ = operands(rng, "i1", 20, 128, 32)
    chosen = np.sort(rng.random((32, 32, 4)).argsort()[..., :2])  # by column and group of terms
    terms = (chosen + 4 * np.arange(32)[:, None]).reshape(32, 64)
    kept, sparse = np.take_along_axis(b.T, terms, 1), np.zeros((32, 128), int)
    np.put_along_axis(sparse, terms, kept, 1)
    indices = ((chosen - [0, 1]).reshape(32, 16, 4) << [0, 2, 4, 6]).sum(axis=2).astype("u1")
    both = right(kept.T), fractals(indices, 16, 8).swapaxes(0, 1)
    after_one_fractal = [np.r_[part[0, 0].ravel() * 0, part.ravel()] for part in both]
    run = launch("sparse", (20, 128, 32), [left(a)], after_one_fractal)
    np.testing.assert_array_equal(result(run, "i4", 20, 32), a @ sparse.T)


def test_clearing_raised_unit_flags_is_refused():
    with pytest.raises(npuviz.UnsupportedError, match="unit flags that are still raised"):
        launch("uncleared", (16, 16, 16))


@pytest.mark.parametrize(
    ("name", "side", "gaps"),
    [("float16", 16, (0, 0)), ("float32", 16, (0, 1)), ("int8", 32, (1, 0)), ("int4", 64, (3, 0))],
)
def test_a_transposing_load_makes_a_right_operand(rng, name, side, gaps):
    a, b, expected = operands(rng, DTYPES[name], 16, side, 2 * side)
    pack = nibbles if name == "int4" else np.asarray
    in_nz = fractals(pack(b)).swapaxes(0, 1)
    run = launch(f"transposed_{name}", (16, side, 2 * side, 2, *gaps), [left(a, pack)], [in_nz])
    np.testing.assert_array_equal(result(run, "i4" if "int" in name else "f4", *expected.shape), expected)


def test_loads_and_fills_of_l1(rng):
    x, y = rng.integers(1, 999, (2, 8192)).astype("f2")
    to_nz, backwards, filled = x.copy(), x.reshape(-1, 256).copy(), x.reshape(-1, 16).copy()
    for matrix, row, col in np.ndindex(2, 3, 32):
        value = y[matrix * 100 + row * 30 + col] if col < 20 else 0
        to_nz[matrix * 640 + 16 * (col // 16 * 11 + row * 2) + col % 16] = value
    backwards[[0, 2, 4]] = y.reshape(-1, 256)[[6, 4, 2]]
    filled[[0, 1, 3, 4, 6, 7]] = 1.5
    for case, expected in {"to_nz": to_nz, "backwards": backwards, "filled": filled}.items():
        np.testing.assert_array_equal(result(launch(case, (), [x], [y]), "f2", 8192), expected.ravel())


def test_a_fill_of_l0(rng):
    _, b, _ = operands(rng, "f4", 16, 24, 16)
    run = launch("filled_l0", (16, 24, 16), [], [right(b)])
    np.testing.assert_array_equal(result(run, "f4", 16, 16), np.full((16, 24), 2) @ b)


@pytest.mark.parametrize(
    ("channels", "first_col", "cols", "first_row"), [(32, 0, 192, 0), (32, 48, 64, 3), (4, 0, 24, 0)]
)
def test_a_feature_map_unfolds(rng, channels, first_col, cols, first_row):
    width = min(channels, 16)
    image = rng.integers(-8, 8, (channels // width, 6, 7, width)).astype("f2")
    padded = np.pad(image, [(0, 0), (1, 0), (1, 2), (0, 0)], constant_values=3)
    unfolded = np.array([padded[:, y : y + 3 : 2, x : x + 3].ravel() for y in range(5) for x in range(0, 8, 2)])
    expected = unfolded[first_row:, first_col : first_col + cols]
    b = rng.integers(-2, 3, (cols, 16)).astype("f2")
    run = launch("unfolded", (len(expected), cols, 16, channels, first_col, first_row), [image], [right(b)])
    np.testing.assert_array_equal(result(run, "f4", len(expected), 16), expected.astype("f4") @ b)


@pytest.mark.parametrize(("transposes", "repeats"), [(0, 1), (1, 1), (0, 2), (1, 2)])
def test_the_unfolding_load_takes_part_of_a_plain_matrix(rng, transposes, repeats):
    whole = rng.integers(-8, 8, (64, 48)).astype("f4")
    part = whole[np.r_[16:32, 48:64][: 16 * repeats], 16:]
    part = part.T if transposes else part
    b = rng.integers(-8, 8, (part.shape[1], 16)).astype("f4")
    run = launch("plain_3d", (*part.shape, 16, transposes, repeats), [fractals(whole).swapaxes(0, 1)], [right(b)])
    np.testing.assert_array_equal(result(run, "f4", len(part), 16), part @ b)


@pytest.mark.parametrize("splits", [0, 1])
def test_a_result_is_stored_as_nz_with_relu(rng, splits):
    a, b, product = operands(rng, "f2", 20, 16, 32)
    width = 8 if splits else 16
    run = launch("as_nz", (20, 16, 32, 24 * width // 8, splits), [left(a)], [right(b)])
    np.testing.assert_array_equal(np.hstack(result(run, "f4", 32 // width, 24, width))[:20], np.maximum(product, 0))


def test_the_older_parameters_move_a_result_to_l1(rng):
    a, b, product = operands(rng, "f2", 32, 16, 48)
    run = launch("older", (32, 16, 48), [left(a)], [right(b)])
    np.testing.assert_array_equal(np.hstack(result(run, "f2", 3, 32, 16)), product)


@pytest.mark.parametrize("shift", [0, 3])
def test_8_bit_results_merge_fractals_in_pairs(rng, shift):
    a, b, product = operands(rng, "i1", 16, 32, 48)
    upper = 1 << 14 | 5 << 5 | (16 | shift - 1 if shift else 0)  # signed, an offset of 5, and perhaps a shift
    run = launch("quantised", (16, 32, 48, np.float32(0.75).view("i4"), upper), [left(a)], [right(b)])
    got = result(run, "i1", 2, 640)
    expected = np.clip(np.rint((product >> shift) * 0.75) + 5, -128, 127)
    np.testing.assert_array_equal(np.hstack([got[0, :512].reshape(16, 32), got[1, :256].reshape(16, 16)]), expected)


@pytest.mark.parametrize(("case", "n"), [("by_column", 40), ("by_column", 300), ("by_registers", 32)])
def test_each_column_may_have_its_own_scale(rng, case, n):
    a, b, product = operands(rng, "i1", 9, 32, n)
    scales = np.resize(rng.integers(1, 9, 16 if case == "by_registers" else n), n).astype("f4") / 8
    run = launch(case, (9, 32, n), [left(a), scales.view("u4").astype("u8")], [right(b)])
    np.testing.assert_array_equal(result(run, "f2", 9, n), (product * scales).astype("f2"))


def test_results_add_atomically(rng):
    a, b, product = operands(rng, "f2", 16, 16, 16)
    np.testing.assert_array_equal(
        result(launch("atomic", (16, 16, 16), [left(a)], [right(b)]), "f4", 16, 16), 2 * product
    )


def test_a_conversion_must_be_asked_for(rng):
    a, b, product = operands(rng, "f2", 16, 16, 16)
    finding = launch("to_half", (16, 16, 16, 0)).findings[0]
    assert "turns float into half" in finding.message and "`QuantMode_t::F322F16`" in finding.help
    np.testing.assert_array_equal(
        result(launch("to_half", (16, 16, 16, 1), [left(a)], [right(b)]), "f2", 16, 16), product
    )


@pytest.mark.parametrize(
    ("case", "numbers", "words"),
    [
        ("bad_load", (0, 257), "257 as its repeatTimes"),
        ("bad_load", (32, 1), "32 bytes past a 512-byte boundary"),
        ("bad_load", (0, 1, 1), "transposes only 16-bit elements"),
        ("float16", (16, 4000, 16), "needs 128,000 bytes of L0A, which has 65,536"),
        ("swapped", (), "in L0A, but it is in L0B"),
        ("float16", (16, 4096 + 16, 16), "4,112 as its k"),
        ("by_registers", (16, 32, 32, 1), "has not been told how many matrices"),
    ],
)
def test_a_broken_limit_is_named(case, numbers, words):
    assert words in complaints(launch(case, numbers))[0]

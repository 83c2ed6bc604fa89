"""DataCopy and DataCopyPad on a vector core, against plain indexing."""

import numpy as np
import pytest
from support.ascendc_cases import Cases, complaints

import npuviz

# Each case works between x, the 2,048 floats of `a` and of `b` in UB, and out. `a` starts as a copy of `fill`.
CASES = Cases(
    """
    GlobalTensor<float> xGm, fillGm, outGm;
    xGm.SetGlobalBuffer((float*)x), fillGm.SetGlobalBuffer((float*)y), outGm.SetGlobalBuffer((float*)out);
    TPipe pipe;
    TBuf<> aBuf, bBuf;
    pipe.InitBuffer(aBuf, 8192), pipe.InitBuffer(bBuf, 8192);
    auto a = aBuf.Get<float>(), b = bBuf.Get<float>();
    DataCopy(a, fillGm, 2048);
    PipeBarrier<PIPE_ALL>();
    auto show = [&] { PipeBarrier<PIPE_ALL>(); DataCopy(outGm, a, 2048); };
    const DataCopyParams bursts(p[0], p[1], p[2], p[3]);
    const DataCopyExtParams bytes(p[0], p[1], p[2], p[3], 0);
    """,
    load="DataCopy(a, xGm, bursts); show();",
    store="DataCopy(outGm, a, bursts, DataCopyEnhancedParams());",
    move="DataCopy(b, xGm, 2048); PipeBarrier<PIPE_ALL>(); DataCopy(a, b, bursts); show();",
    counted="DataCopy(a[p[1]], xGm, p[0]); show();",
    doubles="GlobalTensor<double> wide; wide.SetGlobalBuffer((double*)x); "
    "DataCopy(a.ReinterpretCast<double>(), wide, 8); show();",
    padded="DataCopyPad(a, xGm, bytes, {bool(p[4]), p[5], p[6], -7.f}); show();",
    preset="SetPadValue(-7.f); DataCopyPad(a, xGm, bytes, {false, p[5], p[6], 3.f}); show();",
    short_padded="DataCopyPad(a, xGm, bursts, {true, p[5], p[6], 0xC0E00000}); show();",
    padded_store="DataCopyPad(outGm, a, bytes);",
    to_nz="DataCopy(a, xGm, Nd2NzParams(1, p[0], p[1], 0, p[2], p[3], p[4], 0)); show();",
    from_nz="DataCopy(outGm, a, Nz2NdParamsFull(2, 4, 24, 1, 5, 60, 28));",
    slice_in="""
        SliceInfo to[] = {{0, 47, 0, 3, 48}, {0, 1, 0, 1, 2}}, from[] = {{16, 70, 7, 3, 87}, {0, 2, 1, 1, 3}};
        DataCopy(a, xGm, to, from, 2); show();""",
    atomic="""
        p[0] == 0 ? SetAtomicAdd<float>() : p[0] == 1 ? SetAtomicMax<float>() : SetAtomicMin<float>();
        DataCopy(outGm, a, 8);
        DataCopyPad(outGm[8], a[8], DataCopyExtParams{1, 12, 0, 0, 0});
        SetAtomicNone();
        if (GetBlockIdx() == 0) DataCopy(outGm[16], a[16], 8);""",
    other_type="SetAtomicAdd<int32_t>(); DataCopy(outGm, a, 8);",
    no_type="SetAtomicAdd<int64_t>();",
    to_l1="DataCopy(LocalTensor<float>(TPosition::A1, 0, 8), a, 8);",
)
loaded = CASES.fixture()
X, FILL = np.arange(2048, dtype="f4"), -np.arange(1000, 3048, dtype="f4")


def launch(case, *numbers, out=None, **options):
    out = np.zeros(2048, "f4") if out is None else out
    return CASES.launch(case, numbers, X, FILL, out, core_type="vector", **options)


def result(run):
    assert complaints(run) == []
    return np.asarray(run.outputs["out"])


@pytest.mark.parametrize("case", ["load", "store", "move"])
@pytest.mark.slow
def test_bursts_have_gaps_in_blocks(case, rng):
    for count, length, src_gap, dst_gap in rng.integers(0, 6, (6, 4)).tolist():
        source, expected = (FILL, np.zeros(2048, "f4")) if case == "store" else (X, FILL.copy())
        for burst in range(count):
            at, to = 8 * burst * (length + src_gap), 8 * burst * (length + dst_gap)
            expected[to : to + 8 * length] = source[at : at + 8 * length]
        np.testing.assert_array_equal(result(launch(case, count, length, src_gap, dst_gap)), expected)


def test_a_count_is_rounded_down_and_either_advice_mends_it():
    run = launch("counted", 20)
    np.testing.assert_array_equal(run.outputs["out"][:24], [*X[:16], *FILL[16:24]])
    finding = run.findings[0]
    assert (finding.severity, "drops the last 4" in finding.message) == ("warning", True)
    assert "`DataCopyPad`" in finding.help and "up to 24" in finding.help
    for mended in (launch("counted", 24), launch("padded", 1, 80)):
        np.testing.assert_array_equal(result(mended)[:20], X[:20])


def test_doubles_are_counted_as_elements():
    np.testing.assert_array_equal(result(launch("doubles")), [*X[:16], *FILL[16:]])


@pytest.mark.parametrize("case", ["padded", "preset", "short_padded"])
def test_a_padded_load_fills_its_blocks(case, rng):
    for count, length, src_gap, dst_gap, left, right in [(3, 5, 2, 1, 0, 0), *rng.integers(1, 9, (6, 6)).tolist()]:
        expected, width = FILL.copy(), -(-(left + length + right) // 8) * 8
        for burst in range(count):
            row, values = expected[burst * (width + 8 * dst_gap) :][:width], X[burst * (length + src_gap) :][:length]
            row[:] = -7 if left + right else values[0]
            row[left : left + length] = values
        run = launch(case, count, 4 * length, 4 * src_gap, dst_gap, 1, left, right)
        np.testing.assert_array_equal(result(run), expected)


def test_filler_comes_from_the_first_element_or_from_nothing():
    repeated, constant = launch("padded", 2, 20, 4), launch("padded", 2, 20, 4, 0, 1, 0, 1)
    assert np.flatnonzero(repeated.why("out", 15).inputs["x"]).tolist() == [6]
    assert not any(mask.any() for mask in constant.why("out", 15).inputs.values())


def test_padding_with_no_value_counts_as_never_written():
    assert launch("padded", 1, 20, 0, 0, 0, 1, 0).findings[0].kind == "uninitialized"


def test_a_padded_store_writes_only_its_bytes_even_between_elements():
    expected = np.zeros(8192, "u1")
    for burst in range(3):
        expected[burst * 23 :][:20] = FILL[burst * 16 :][:5].view("u1")
    np.testing.assert_array_equal(result(launch("padded_store", 3, 20, 1, 3)).view("u1"), expected)


def test_floats_convert_to_and_from_nz_in_groups_of_16():
    nz = result(launch("to_nz", 6, 32, 40, 12, 2))[:192].reshape(2, 6, 16)
    np.testing.assert_array_equal(np.hstack(nz), X[:240].reshape(6, 40)[:, :32])
    expected = np.zeros(2048, "f4")
    for matrix, row, col in np.ndindex(2, 4, 24):
        expected[matrix * 28 + row * 60 + col] = FILL[matrix * 256 + col // 16 * 80 + row * 16 + col % 16]
    np.testing.assert_array_equal(result(launch("from_nz")), expected)


def test_a_slice_takes_bursts_from_every_other_row():
    expected = X[: 3 * 87].reshape(3, 87)[::2][:, np.r_[16:40, 47:71]]
    np.testing.assert_array_equal(result(launch("slice_in"))[:96], expected.ravel())


@pytest.mark.parametrize(("mode", "combine"), [(0, lambda old, new: old + 3 * new), (1, np.maximum), (2, np.minimum)])
def test_atomic_stores_of_several_cores_combine(mode, combine):
    out = np.full(2048, -1004, "f4")
    expected = out.copy()
    expected[:11], expected[16:24] = combine(out[:11], FILL[:11]), FILL[16:24]
    np.testing.assert_array_equal(result(launch("atomic", mode, out=out, block_dim=3)), expected)


@pytest.mark.parametrize(
    ("case", "numbers", "words"),
    [
        ("load", (4097, 1), "4,097 as its blockCount, which has 12 bits and so becomes 1"),
        ("load", (2, 1, 65536), "65,536 as its srcStride"),
        ("short_padded", (1, 65540), "65,540 as its blockLen"),
        ("counted", (8, 3), "12 bytes past a 32-byte boundary"),
        ("padded", (1, 32, 0, 0, 1, 9), "leftPadding of 9 elements"),
        ("padded_store", (1, 5), "not a whole number of float"),
        ("to_nz", (2, 16, 16, 8, 4), "manual and its code for this chip disagree"),
        ("other_type", (), "combines the bytes as int32_t"),
        ("no_type", (), "`SetAtomicAdd` is given a type that a2a3 cannot store atomically"),
    ],
)
def test_a_broken_limit_is_named(case, numbers, words):
    (message,) = complaints(launch(case, *numbers))
    assert words in message


def test_the_gaps_of_a_single_burst_do_not_matter():
    np.testing.assert_array_equal(result(launch("load", 1, 1, -5, 70000))[:8], X[:8])


def test_a_copy_from_ub_to_l1_is_refused():
    with pytest.raises(npuviz.UnsupportedError, match="between UB and a cube core's buffers"):
        launch("to_l1")

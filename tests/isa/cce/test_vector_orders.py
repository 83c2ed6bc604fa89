"""Broadcasts, transpositions and sorting."""

import numpy as np
import pytest
from support.lanes import DST, A, B, Calls, faults, filled, get, put

ENTRY = np.dtype([("score", "float32"), ("index", "uint32")])


def tensors(cpp_type):
    return f"""
        LocalTensor<{cpp_type}> to[16], from[16];
        for (int i = 0; i < 16; ++i)
          to[i] = at<{cpp_type}>(ub, dst + 32 * i * dst_block), from[i] = at<{cpp_type}>(ub, a + 32 * i * a_block);
        TransDataTo5HD(to, from, {{mode, false, repeats, dst_repeat, a_repeat}})"""


CASES = {
    "Brcb": "Brcb(D(half), A(half), repeats, {dst_block, dst_repeat})",
    "Transpose": "Transpose(D(half), A(half))",
    "channels": """
        Transpose(D(float), A(float), LocalTensor<uint8_t>(TPosition::VECCALC, 65536, 8192),
                  {2, 3, 4, 6, mode ? TransposeType::TRANSPOSE_NHWC2NCHW : TransposeType::TRANSPOSE_NCHW2NHWC})""",
    **{name: tensors(name) for name in ("half", "float", "uint8_t")},
    "addresses": """
        uint64_t to[16], from[16];
        for (int i = 0; i < 16; ++i) to[i] = D(half)[16 * i].GetPhyAddr(), from[i] = A(half)[16 * i].GetPhyAddr();
        TransDataTo5HD<half>(to, from, {})""",
    "addresses in UB": """
        auto to = B(uint64_t), from = to[16];
        for (int i = 0; i < 16; ++i) to.SetValue(i, dst + 32 * i), from.SetValue(i, a + 32 * i);
        TransDataTo5HD<half>(to, from, {})""",
    "Sort32": "Sort32(D(float), A(float), B(uint32_t), repeats)",
    "MrgSort": """
        const uint16_t lengths[4] = {count, count, count, count};
        const auto first = A(float);
        MrgSort(D(float), MrgSortSrcList<float>(first, first[2 * count], first[4 * count], first[6 * count]),
                {lengths, mode, lanes, repeats});
        uint16_t taken[4];
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
        for (int i = 0; i < 4; ++i) told[i] = taken[i]""",
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Calls(tmp_path_factory.mktemp("orders"), CASES)


def test_brcb_fills_a_block_with_each_element(calls, rng):
    memory = filled(rng, "float16")
    expected = memory.copy().view("float16").reshape(-1, 16)
    for number, value in enumerate(get(memory, A, "float16", 24)):
        expected[number // 8 * 17 + number % 8 * 2] = value
    assert (calls.after("Brcb", memory, repeats=3, dst_block=2, dst_repeat=17) == expected.view("uint8").ravel()).all()
    assert "its own source" in faults(calls.launch("Brcb", memory, dst=A))[0].message


@pytest.mark.parametrize("case", ["Transpose", "addresses", "addresses in UB"])
@pytest.mark.parametrize("dst", [DST, A])
def test_16_by_16(calls, rng, case, dst):
    memory = filled(rng, "float16")
    result = calls.after(case, memory, dst=dst)
    assert (get(result, dst, "float16", 256) == get(memory, A, "float16", 256).reshape(16, 16).T.ravel()).all()


def test_between_nchw_and_nhwc(calls, rng):
    memory = filled(rng, "float32")
    x = get(memory, A, "float32", 144)
    for mode, expected in enumerate(
        (x.reshape(2, 3, 4, 6).transpose(0, 2, 3, 1), x.reshape(2, 4, 6, 3).transpose(0, 3, 1, 2))
    ):
        assert (calls.after("channels", memory, mode=mode) == put(memory.copy(), DST, expected)).all()


@pytest.mark.parametrize(("case", "dtype"), [("half", "float16"), ("float", "float32")])
def test_repeats_transpose_16_long_rows(calls, rng, case, dtype):
    memory = filled(rng, dtype)
    rows = get(memory, A, dtype, 16 * 3 * 32 // np.dtype(dtype).itemsize).reshape(16, -1)
    result = calls.after(case, memory, repeats=3, a_block=3, a_repeat=1, dst_repeat=16)
    assert (result == put(memory.copy(), DST, rows.T)).all()


def test_bytes_take_half_of_each_block_and_one_repeat_is_displaced_by_its_stride(calls, rng):
    memory = filled(rng, "uint8", 0, 256)
    expected = memory.copy()
    expected[:512].reshape(16, 32)[:, 16:] = memory[A + 64 :][:512].reshape(16, 32)[:, :16].T
    assert (calls.after("uint8_t", memory, mode=1, dst_repeat=0, a_repeat=2) == expected).all()


def in_order(entries):
    return np.array(sorted(entries.tolist(), key=lambda entry: -entry[0]), ENTRY)


def test_each_32_are_sorted_and_ties_keep_their_order(calls, rng):
    entries = np.rec.fromarrays([rng.integers(1, 20, 96), rng.permutation(96)], ENTRY)
    memory = put(put(filled(rng, "float32"), A, entries["score"]), B, entries["index"])
    expected = np.concatenate([in_order(group) for group in entries.reshape(3, 32)])
    assert (calls.after("Sort32", memory, repeats=3) == put(memory.copy(), DST, expected)).all()


@pytest.mark.parametrize(("lists", "repeats", "stops"), [(2, 1, 0), (3, 1, 1), (4, 2, 0), (4, 1, 1)])
def test_merges(calls, rng, lists, repeats, stops):
    entries = np.rec.fromarrays([rng.integers(1, 99, 160), np.arange(160)], ENTRY).reshape(8, 20)
    sources = np.stack([in_order(group) for group in entries])
    memory = put(filled(rng, "float32"), A, sources)
    merged = np.concatenate([in_order(sources[4 * turn :][:lists].ravel()) for turn in range(repeats)])
    if stops:
        ends = [merged["index"].tolist().index(source["index"][-1]) for source in sources[:lists]]
        merged = merged[: min(ends) + 1]
    run = calls.launch("MrgSort", memory, count=20, lanes=2**lists - 1, repeats=repeats, mode=stops)
    assert not faults(run) and (run.outputs["memory"] == put(memory.copy(), DST, merged)).all()
    assert (run.outputs["told"][:4] == np.bincount(merged["index"] // 20, minlength=4)[:4]).all()
    assert "3, 7 or 15" in faults(calls.launch("MrgSort", memory, count=20, lanes=5))[0].help

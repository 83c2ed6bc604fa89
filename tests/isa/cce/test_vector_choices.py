"""Comparisons, selections and gathers: the calls in which data chooses."""

import operator

import numpy as np
import pytest
from support.lanes import DST, UB_BYTES, A, B, Calls, active_lanes, element, faults, filled, get, put, random_bits

TESTS = (operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne)
BITS = 4096  # where the tests keep bits and offsets
SEL = f"at<uint8_t>(ub, {BITS})"
TABLE = f"at<uint32_t>(ub, {BITS})"
ANYWHERE = "LocalTensor<float>(TPosition::VECCALC, b, 128)"
KEEP = "{a_block, repeats, a_repeat, b_repeat}, kept); told[0] = kept"
CASES = {
    "Compare": "Compare(D(uint8_t), A(float), B(float), CMPMODE(mode), count)",
    "strided": "Compare(D(uint8_t), A(half), B(half), CMPMODE::LT, 5, repeats, two)",
    "scalar": "CompareScalar(D(uint8_t), A(half), half(1), CMPMODE(mode), count)",
    "integers": "Compares(D(uint8_t), A(int32_t), 1, CMPMODE(mode), 64, 1, one)",
    "register": """
        Compare(A(float), B(float), CMPMODE::GT, 64, two);
        GetCmpMask(at<uint8_t>(ub, 1024));
        Select<float, SELMODE::VSEL_CMPMASK_SPR>(D(float), A(float), B(float), 2, two)""",
    "Select": f"Select(D(float), {SEL}, A(float), B(float), SELMODE(mode), count)",
    "Select bits": f"Select(D(half), {SEL}, A(half), B(half), SELMODE(mode), bits, repeats, two)",
    "Select scalar": f"Select(D(float), {SEL}, A(float), 7.0f, SELMODE(mode), count)",
    "scalar in register": f"SetCmpMask(B(float)); Select(D(float), {SEL}, A(float), 2, two)",
    "address in register": f"""
        Duplicate(at<uint32_t>(ub, 1024), {SEL}.GetPhyAddr(), 8);
        SetCmpMask(at<uint32_t>(ub, 1024));
        Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(D(float), A(float), {ANYWHERE}, 2, two)""",
    "garbage": f"""
        Select(D(float), {SEL}, A(float), {ANYWHERE}, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64)""",
    "Gather": f"Gather(D(half), A(half), {TABLE}, mode, count)",
    "Gather bits": f"Gather(D(float), A(float), {TABLE}, 0, bits, repeats, dst_repeat)",
    "Gatherb": f"Gatherb(D(uint16_t), A(uint16_t), {TABLE}, repeats, {{dst_block, dst_repeat}})",
    "interpolation": f"""
        LocalTensor<uint8_t> work(TPosition::VECCALC, 65536, 8192);
        BilinearInterpolation(D(half), A(half), {TABLE}, B(half), lanes, 3, mode, 1, 160, 2, work)""",
    "fixed pattern": f"uint64_t kept; GatherMask(D(half), A(half), mode, count > 0, count, {KEEP}",
    "own pattern": f"uint64_t kept; GatherMask(D(float), A(float), {TABLE}, count > 0, count, {KEEP}",
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Calls(tmp_path_factory.mktemp("choices"), CASES)


def packed(truths):
    return np.packbits(truths, bitorder="little")


def with_bits(rng, dtype):
    truths = rng.random(4096) < 0.5
    return put(filled(rng, dtype), BITS, packed(truths)), truths


@pytest.mark.parametrize("mode", range(6))
@pytest.mark.slow
def test_each_comparison(calls, rng, mode):
    memory = np.rint(filled(rng, "float32").view("float32")).view("uint8")
    a, b = (get(memory, start, "float32", 192) for start in (A, B))
    expected = put(memory.copy(), DST, packed(TESTS[mode](a, b)))
    assert (calls.after("Compare", memory, mode=mode, count=192) == expected).all()
    memory = np.rint(filled(rng, "float16").view("float16")).view("uint8")
    expected = put(memory.copy(), DST, packed(TESTS[mode](get(memory, A, "float16", 256), 1)))
    assert (calls.after("scalar", memory, mode=mode, count=256) == expected).all()


def test_a_comparison_ignores_its_mask_and_packs_its_repeats(calls, rng):
    memory, given = filled(rng, "float16"), {"repeats": 3, "a_block": 2, "a_repeat": 17, "b_repeat": 0}
    truths = [
        operator.lt(*(element(memory, given, name, "float16", repeat, lane)[0] for name in "ab"))
        for repeat in range(3)
        for lane in range(128)
    ]
    assert (calls.after("strided", memory, **given) == put(memory.copy(), DST, packed(truths))).all()


def test_a_comparison_drops_the_part_of_a_repeat_and_says_so(calls, rng):
    memory = filled(rng, "float32")
    run = calls.launch("Compare", memory, count=100)
    (finding,) = faults(run)
    assert "last 36 of its 100" in finding.message and "multiple of 64" in finding.help
    assert (run.outputs["memory"][8:] == memory[8:]).all()
    calls.after("Compare", memory, count=128)


def test_integers_are_only_tested_for_equality(calls, rng):
    memory = filled(rng, "int32")
    expected = put(memory.copy(), DST, packed(get(memory, A, "int32", 64) == 1))
    assert (calls.after("integers", memory, mode=2) == expected).all()
    run = calls.launch("integers", memory, mode=0)
    assert "although LT" in faults(run)[0].message and (run.outputs["memory"] == expected).all()


def test_the_compare_mask_serves_every_repeat(calls, rng):
    memory = filled(rng, "float32")
    a, b = (get(memory, start, "float32", 128).reshape(2, 64) for start in (A, B))
    result = calls.after("register", memory)
    assert (get(result, DST, "float32", 128) == np.where(a[0] > b[0], a, b).ravel()).all()
    assert (result[1024:1032] == packed(a[0] > b[0])).all()


def test_selection_in_each_mode(calls, rng):
    memory, truths = with_bits(rng, "float32")
    a, b = (get(memory, start, "float32", 150) for start in (A, B))
    for case, mode, chosen in (
        ("Select", 0, np.where(np.resize(truths[:64], 150), a, b)),
        ("Select scalar", 1, np.where(truths[:150], a, 7)),
        ("Select", 2, np.where(truths[:150], a, b)),
        ("scalar in register", 1, np.where(truths[:128], a[:128], b[0])),
    ):
        assert (calls.after(case, memory, mode=mode, count=150) == put(memory.copy(), DST, chosen)).all(), case
    result = calls.after("address in register", memory)
    assert (get(result, DST, "float32", 128) == np.where(truths[:150], a, b)[:128]).all()
    assert "VSEL_TENSOR_SCALAR_MODE" in faults(calls.launch("Select scalar", memory, mode=2, count=8))[0].help


@pytest.mark.parametrize("mode", [0, 2])
def test_masked_lanes_of_a_selection_still_use_up_bits(calls, rng, mode):
    memory, truths = with_bits(rng, "float16")
    given, expected = random_bits(rng) | {"repeats": 3, "dst_repeat": 9, "b_block": 0}, memory.copy()
    for repeat, lanes in enumerate(active_lanes(128, **given)):
        for lane in lanes:
            source = "a" if truths[lane + 128 * repeat * (mode == 2)] else "b"
            value = element(memory, given, source, "float16", repeat, lane)
            element(expected, given, "dst", "float16", repeat, lane)[:] = value
    assert (calls.after("Select bits", memory, mode=mode, **given) == expected).all()


@pytest.mark.parametrize("case", ["garbage", "address in register"])
def test_garbage_counts_only_where_it_is_selected(calls, rng, case):
    memory, past_what_was_loaded = put(filled(rng, "float32"), BITS, packed([True] * 128)), {"b": UB_BYTES}
    calls.after(case, memory, **past_what_was_loaded)
    (finding,) = faults(calls.launch(case, put(memory, BITS, packed([False] + [True] * 63)), **past_what_was_loaded))
    assert finding.kind == "uninitialized"


def test_gathers_count_bytes(calls, rng):
    indices = rng.integers(0, 1000, 300).astype("uint32")
    memory = put(filled(rng, "float16"), BITS, 2 * indices)
    expected = put(memory.copy(), DST, get(memory, A + 6, "float16", 1000)[indices])
    assert (calls.after("Gather", memory, mode=6, count=300) == expected).all()

    memory, given = put(memory, BITS, 4 * indices), random_bits(rng) | {"repeats": 3, "dst_repeat": 10}
    expected = memory.copy()
    for repeat, lanes in enumerate(active_lanes(64, **given)):
        for lane in lanes:
            value = get(memory, A, "uint32", 1000)[indices[64 * repeat + lane]]
            element(expected, given, "dst", "uint32", repeat, lane)[:] = value
    assert (calls.after("Gather bits", memory, **given) == expected).all()

    blocks = indices[:16] % 200
    result = calls.after("Gatherb", put(memory, BITS, 32 * blocks), repeats=2, dst_block=2, dst_repeat=16)
    assert (result[:1024].reshape(16, 64)[:, :32] == memory[A:].reshape(-1, 32)[blocks]).all()


@pytest.mark.parametrize("weight_per_block", [False, True])
def test_interpolation_adds_up_weighted_blocks(calls, rng, weight_per_block):
    blocks = rng.integers(0, 200, (2, 3, 8)).astype("uint32")
    memory = put(np.rint(filled(rng, "float16").view("float16")).view("uint8"), BITS, 32 * blocks)
    weights = get(memory, B, "float16", 48 if weight_per_block else 6).reshape(2, 3, -1, 1)
    sums = (memory[A:].view("float16").reshape(-1, 16)[blocks] * weights).sum(axis=1).reshape(2, 128)
    expected = put(put(memory.copy(), DST, sums[0, :100]), DST + 320, sums[1, :100])
    result = calls.after("interpolation", memory, lanes=100, mode=weight_per_block)
    assert (get(result, DST, "float16", 512) == get(expected, DST, "float16", 512)).all()


@pytest.mark.parametrize(("offset", "kind"), [(3, "invalid-instruction"), (2**20, "out-of-bounds")])
def test_a_bad_offset_is_a_finding(calls, rng, offset, kind):
    memory = put(filled(rng, "float16"), BITS, np.array([0, offset], "uint32"))
    assert {finding.kind for finding in faults(calls.launch("Gather", memory, count=2))} == {kind}


@pytest.mark.parametrize("pattern", range(1, 8))
@pytest.mark.parametrize("count", [0, 7, 150])
def test_fixed_patterns(calls, rng, pattern, count):
    memory, given = filled(rng, "float16"), {"repeats": 3, "a_block": 2, "a_repeat": 20}
    first, period = ((0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4), (0, 1))[pattern - 1]
    lanes = range(first, count or 128, period)
    kept = np.concatenate([element(memory, given, "a", "float16", turn, lane) for turn in range(3) for lane in lanes])
    run = calls.launch("fixed pattern", memory, mode=pattern, count=count, **given)
    assert not faults(run) and run.outputs["told"][0] == kept.size
    assert (run.outputs["memory"] == put(memory.copy(), DST, kept)).all()


@pytest.mark.parametrize(("count", "pitch"), [(0, 0), (0, 1), (70, 0), (300, 2)])
def test_a_pattern_of_ones_own(calls, rng, count, pitch):
    memory, truths = with_bits(rng, "float32")
    width = count or 64
    x = get(memory, A, "float32", 1000)
    kept = np.concatenate([x[64 * turn :][:width][truths[256 * pitch * turn :][:width]] for turn in range(2)])
    run = calls.launch("own pattern", memory, count=count, repeats=2, b_repeat=pitch)
    assert not faults(run) and run.outputs["told"][0] == kept.size
    assert (run.outputs["memory"] == put(memory.copy(), DST, kept)).all()

"""Sums and extremes, and the registers that hold them."""

import numpy as np
import pytest
from support.lanes import DST, A, Calls, active_lanes, element, faults, filled, get, put, random_bits, random_strides

STRIDES = "dst_repeat, a_block, a_repeat"
# By call: the lanes in a group of halves, and what it makes of them.
GROUPED = {
    f"PairReduceSum(D(half), A(half), repeats, bits, {STRIDES})": (2, sum),
    f"ReducePairElem<ReduceType::SUM>(D(half), A(half), bits, repeats, {STRIDES})": (2, sum),
    f"BlockReduceSum(D(half), A(half), repeats, bits, {STRIDES})": (16, sum),
    f"BlockReduceMax(D(half), A(half), repeats, bits, {STRIDES})": (16, max),
    f"ReduceDataBlock<ReduceType::MIN>(D(half), A(half), bits, repeats, {STRIDES})": (16, min),
    f"WholeReduceSum(D(half), A(half), bits, repeats, {STRIDES})": (128, sum),
    f"ReduceRepeat<ReduceType::SUM>(D(half), A(half), bits, repeats, {STRIDES})": (128, sum),
    f"WholeReduceMin(D(half), A(half), bits, repeats, {STRIDES}, ReduceOrder::ORDER_ONLY_VALUE)": (128, min),
}
REFILL = "Duplicate(B(float), 0.0f, 2048)"  # the work buffer is left holding nothing that may be stored
CASES = {
    **{call: call for call in GROUPED},
    "RepeatReduceSum": "RepeatReduceSum(D(half), A(half), repeats, lanes, 0, 1, 1, 8)",
    "WholeReduceMax": f"WholeReduceMax(D(half), A(half), bits, repeats, {STRIDES}, ReduceOrder(mode))",
    "ReduceSum": "ReduceSum(D(float), A(float), B(float), count); told[0] = GetAccVal<float>()",
    "masked sum": f"ReduceSum(D(float), A(float), B(float), lanes, repeats, a_repeat); {REFILL}",
    "ReduceMax": f"ReduceMax(D(half), A(half), B(half), count, mode); {REFILL}",
    "masked minimum": f"ReduceMin(D(float), A(float), B(float), bits, repeats, a_repeat, true); {REFILL}",
    "work buffer": "ReduceMax(D(half), A(half), B(half), count)",
    "extreme register": """
        WholeReduceMax(D(float), A(float), 64, repeats, 1, 1, 8);
        float value, index;
        GetReduceMaxMinCount(value, index);
        told[0] = value, told[1] = __builtin_bit_cast(uint32_t, index)""",
    "unset register": "told[0] = GetAccVal<float>() > 0",
    "two in a row": """
        WholeReduceMax(D(float), A(float), 64, 1, 1, 1, 8);
        WholeReduceMin(B(float), A(float), 64, 1, 1, 1, 8)""",
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Calls(tmp_path_factory.mktemp("reductions"), CASES)


def whole_numbers(rng, dtype, limit=9):
    """Their sums are exact in any order."""
    return np.rint(filled(rng, dtype, -limit, limit).view(dtype) + 0.0).astype(dtype).view("uint8")


def values_by_repeat(memory, dtype, given):
    lanes = active_lanes(256 // np.dtype(dtype).itemsize, **given)
    return [
        {lane: float(element(memory, given, "a", dtype, repeat, lane)[0]) for lane in active}
        for repeat, active in enumerate(lanes)
    ]


@pytest.mark.parametrize("call", GROUPED)
@pytest.mark.slow
def test_groups_with_an_active_lane_give_a_result_and_others_write_nothing(calls, rng, call):
    (size, function), memory = GROUPED[call], whole_numbers(rng, "float16")
    for bits in ({"low": 2**64 - 1, "high": 2**64 - 1}, random_bits(rng), {"low": 0x0F00_0000_0006, "high": 0}):
        given = random_strides(rng) | bits | {"dst_repeat": int(rng.integers(1, 4))}
        expected = memory.copy().view("float16")
        for repeat, values in enumerate(values_by_repeat(memory, "float16", given)):
            for group in {lane // size for lane in values}:
                members = [value for lane, value in values.items() if lane // size == group]
                expected[repeat * given["dst_repeat"] * 128 // size + group] = function(members)
        assert (calls.after(call, memory, **given).view("float16") == expected).all(), given


def test_a_sum_is_a_tree_that_rounds_at_each_level(calls, rng):
    memory = put(filled(rng, "float16"), A, np.array([2048, 1, 1, 1], "float16"))
    assert get(calls.after("RepeatReduceSum", memory, lanes=4, dst=2), 2, "float16", 1) == 2050


@pytest.mark.parametrize("order", range(4))
def test_an_extreme_comes_with_the_first_lane_that_has_it(calls, rng, order):
    memory, given = whole_numbers(rng, "float16"), random_bits(rng) | {"repeats": 5, "dst_repeat": 1, "a_block": 2}
    result = calls.after("WholeReduceMax", memory, mode=order, **given)
    expected = []
    for values in values_by_repeat(memory, "float16", given):
        lane = max(values, key=values.get)
        bits = int(np.float16(values[lane]).view("uint16"))
        expected += ([bits, lane], [lane, bits], [bits], [lane, 0])[order]
    as_numbers = [0 if bits == 0x8000 else bits for bits in expected]
    assert get(result, DST, "uint16", len(expected)).tolist() == as_numbers


@pytest.mark.parametrize("count", [1, 64, 100, 2000])
def test_a_sum_of_so_many_elements_touches_only_its_result(calls, rng, count):
    memory = whole_numbers(rng, "float32")
    total = get(memory, A, "float32", count).sum()
    run = calls.launch("ReduceSum", memory, count=count, dst=4)
    assert not faults(run) and run.outputs["told"][0] == total
    assert (run.outputs["memory"].values.view("float32") == put(memory.copy(), 4, total).view("float32")).all()


@pytest.mark.parametrize("repeats", [1, 7, 300])
def test_a_masked_sum_may_have_more_than_255_repeats(calls, rng, repeats):
    memory, given = whole_numbers(rng, "float32"), {"lanes": 5, "repeats": repeats, "a_repeat": 1}
    total = sum(sum(values.values()) for values in values_by_repeat(memory, "float32", given))
    assert get(calls.after("masked sum", memory, **given), DST, "float32", 1) == total


@pytest.mark.parametrize("count", [3, 128, 129, 4000])
def test_the_largest_of_so_many_and_its_index(calls, rng, count):
    memory = whole_numbers(rng, "float16", 99)
    x = get(memory, A, "float16", count)
    result = calls.after("ReduceMax", memory, count=count, mode=1)
    assert (get(result, DST, "float16", 1), get(result, 2, "uint16", 1)) == (x.max(), x.argmax())
    alone = calls.after("ReduceMax", memory, count=count)
    assert get(alone, DST, "float16", 1) == x.max() and (alone[2:32] == memory[2:32]).all()


def test_a_masked_index_counts_the_elements_that_strides_skip(calls, rng):
    memory, given = filled(rng, "float32"), random_bits(rng) | {"repeats": 9, "a_repeat": 11}
    by_repeat = enumerate(values_by_repeat(memory, "float32", given))
    value, index = min((x, repeat * 88 + lane) for repeat, values in by_repeat for lane, x in values.items())
    result = calls.after("masked minimum", memory, **given)
    assert (get(result, DST, "float32", 1), get(result, 4, "uint32", 1)) == (value, index)


def test_the_work_buffer_is_overwritten(calls, rng):
    (finding,) = faults(calls.launch("work buffer", filled(rng, "float16"), count=1000))
    assert finding.kind == "overlap"


def test_the_extreme_register_covers_all_the_repeats(calls, rng):
    memory = whole_numbers(rng, "float32", 9999)
    x, run = get(memory, A, "float32", 6 * 64), calls.launch("extreme register", memory, repeats=6)
    assert not faults(run) and run.outputs["told"][:2].values.tolist() == [x.max(), x.argmax()]


def test_a_register_that_nothing_has_written_is_a_finding(calls, rng):
    (finding,) = faults(calls.launch("unset register", filled(rng, "float32")))
    assert finding.kind == "uninitialized" and "sum register" in finding.message


def test_writing_a_register_twice_needs_no_barrier(calls, rng):
    run = calls.launch("two in a row", filled(rng, "float32"))
    assert not faults(run) and "auto sync" not in run.timeline.op.values

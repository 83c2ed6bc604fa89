"""Masks, repeats, strides and overlaps, and the arithmetic of the calls that work lane by lane."""

import numpy as np
import pytest
from support.lanes import DST, A, B, Calls, faults, filled, get, lane_by_lane, put, random_bits, random_strides

TYPES = {"half": "float16", "float": "float32", "int16_t": "int16", "int32_t": "int32", "uint16_t": "uint16"}
# By call: its element type, its operands, and what it makes of them.
ARITHMETIC = {
    "Add": ("int16_t", "a b", lambda a, b: a + b),
    "Sub": ("half", "a b", lambda a, b: a - b),
    "Mul": ("int32_t", "a b", lambda a, b: a * b),
    "Div": ("float", "a b", lambda a, b: a / b),
    "Max": ("half", "a b", max),
    "Min": ("float", "a b", min),
    "And": ("uint16_t", "a b", lambda a, b: a & b),
    "Or": ("int16_t", "a b", lambda a, b: a | b),
    "AddRelu": ("int16_t", "a b", lambda a, b: max(a + b, 0)),
    "SubRelu": ("float", "a b", lambda a, b: max(a - b, 0)),
    "MulAddDst": ("float", "dst a b", lambda old, a, b: a * b + old),
    "FusedMulAdd": ("half", "dst a b", lambda old, a, b: a * old + b),
    "FusedMulAddRelu": ("float", "dst a b", lambda old, a, b: max(a * old + b, 0)),
    "Exp": ("float", "a", np.exp),
    "Ln": ("float", "a", np.log),
    "Abs": ("half", "a", abs),
    "Reciprocal": ("float", "a", lambda a: 1 / a),
    "Sqrt": ("half", "a", np.sqrt),
    "Rsqrt": ("float", "a", lambda a: a**-0.5),
    "Relu": ("int32_t", "a", lambda a: max(a, 0)),
    "Not": ("uint16_t", "a", lambda a: ~a),
    "Adds": ("half", "a 3", lambda a: a + 3),
    "Muls": ("int32_t", "a 3", lambda a: a * 3),
    "Maxs": ("int16_t", "a 3", lambda a: max(a, 3)),
    "Mins": ("float", "a 3", lambda a: min(a, 3)),
    "LeakyRelu": ("float", "a 3", lambda a: a if a > 0 else 3 * a),
    "Axpy": ("float", "dst a 3", lambda old, a: old + 3 * a),
    "ShiftLeft": ("uint16_t", "a 3", lambda a: int(a) * 8 % 2**16),
    "ShiftRight": ("int32_t", "a 3", lambda a: a // 8),
}


def written(name, form):
    cpp_type, operands, _ = ARITHMETIC[name]
    words = [word if word.isdigit() else f"{word.upper()}({cpp_type})" for word in operands.split() if word != "dst"]
    strides = "two" if "b" in operands else "one"
    return f"{name}(D({cpp_type}), {', '.join(words)}, {form.format(strides)})"


CASES = {
    **{f"{name} count": written(name, "count") for name in ARITHMETIC},
    **{f"{name} bits": written(name, "bits, repeats, {}") for name in ARITHMETIC},
    "half": "Add(D(half), A(half), B(half), lanes, repeats, two)",
    "float": "Add(D(float), A(float), B(float), lanes, repeats, two)",
    "counter": """
        SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(count);
        Add<float, false>(D(float), A(float), B(float), MASK_PLACEHOLDER, 1, two);
        SetMaskNorm(); ResetMask()""",
    "left set": """
        Abs(B(float), B(float), lanes, 0, one);
        Add<float, false>(D(float), A(float), B(float), MASK_PLACEHOLDER, repeats, two)""",
    "reset": """
        set_vector_mask(0, 7); Abs(B(float), B(float), 0);
        Add<float, false>(D(float), A(float), B(float), MASK_PLACEHOLDER, repeats, two)""",
    "still counting": "SetMaskCount(); Add(D(float), A(float), B(float), 64, 1, two); SetMaskNorm()",
    "widening": "MulAddDst(D(float), A(half), B(half), count)",
    "rounded shift": "ShiftRight(D(int16_t), A(int16_t), mode, 128, 1, one, true)",
    "copy": "Copy(D(float), A(float), lanes, repeats, {dst_block, a_block, dst_repeat, a_repeat})",
    "counted copy": """
        SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(count);
        Copy<float, false>(D(float), A(float), MASK_PLACEHOLDER, repeats, {1, a_block, dst_repeat, a_repeat});
        SetMaskNorm()""",
    "by address": """
        using Tensor = const LocalTensor<float>&;
        void (*binary)(Tensor, Tensor, Tensor, const int32_t&) = Add;
        void (*with_scalar)(Tensor, Tensor, const float&, const int32_t&) = Muls;
        void (*unary)(Tensor, Tensor, const int32_t&) = Abs;
        binary(D(float), A(float), B(float), 8), with_scalar(D(float), D(float), 2, 8), unary(D(float), D(float), 8)""",
    "duplicate": "Duplicate(D(half), half(1.5f), bits, repeats, dst_block, dst_repeat)",
    "duplicate NaN": "Duplicate(D(float), __builtin_bit_cast(float, 0xff800001u), count)",
    "indices": "CreateVecIndex(D(int32_t), -5, count)",
    "masked indices": "CreateVecIndex(D(half), half(2), lanes, repeats, dst_block, dst_repeat)",
    "operators": """
        auto z = D(float), x = A(float), y = B(float);
        z.SetSize(128); x.SetSize(128);
        z = x * y;
        z = z - x;
        B(uint8_t) = x < y""",
    "bfloat16": "Add(D(bfloat16_t), A(bfloat16_t), B(bfloat16_t), 64)",
    "and on words": "And(D(int32_t), A(int32_t), B(int32_t), count)",
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Calls(tmp_path_factory.mktemp("lanes"), CASES)


def added(memory, dtype="float32", **given):
    return lane_by_lane(memory, np.add, dtype, {"a": dtype, "b": dtype}, **given)


def only_fault(run):
    (finding,) = faults(run)
    return finding


@pytest.mark.parametrize("name", ARITHMETIC)
@pytest.mark.slow
def test_each_call_with_a_count_and_with_bits(calls, rng, name):
    cpp_type, operands, function = ARITHMETIC[name]
    dtype = TYPES[cpp_type]
    memory = filled(rng, dtype, 0 if name in ("Ln", "Sqrt", "Rsqrt") or "u" in dtype else -90, 80)
    sources = {word: dtype for word in operands.split() if not word.isdigit()}
    strides = random_strides(rng) | {"dst_repeat": 24}
    for form, given in (("count", {"count": 150}), ("bits", strides | random_bits(rng))):
        expected = lane_by_lane(memory, function, dtype, sources, **given)
        result = calls.after(f"{name} {form}", memory, **given)
        np.testing.assert_allclose(result.view(dtype), expected.view(dtype), rtol=1e-6 if cpp_type == "float" else 0)


@pytest.mark.parametrize("cpp_type", ["half", "float"])
def test_any_strides_and_any_number_of_lanes(calls, rng, cpp_type):
    memory = filled(rng, TYPES[cpp_type])
    for lanes in (0, 1, 8, 16, 23, 48, 64, 65, 128, 200) * 2:
        given = random_strides(rng) | {"lanes": lanes}
        assert (calls.after(cpp_type, memory, **given) == added(memory, TYPES[cpp_type], **given)).all(), given


def test_counter_mode_ignores_the_repeats_and_keeps_the_strides(calls, rng):
    memory = filled(rng, "float32")
    for count in (0, 5, 64, 65, 128, 200, 255):
        given = random_strides(rng) | {"count": count}
        assert (calls.after("counter", memory, **given) == added(memory, **given)).all(), given


def test_a_call_with_a_mask_leaves_it_set_and_one_with_a_count_resets_it(calls, rng):
    memory = filled(rng, "float32")
    assert (calls.after("left set", memory, lanes=10, repeats=2) == added(memory, lanes=10, repeats=2)).all()
    assert (calls.after("reset", memory, repeats=2) == added(memory, lanes=64, repeats=2)).all()
    assert "SetMaskNorm" in only_fault(calls.launch("still counting", memory)).help


def test_the_second_source_may_accumulate(calls, rng):
    memory = filled(rng, "float16")
    given = {"lanes": 100, "repeats": 20, "b": DST, "dst_repeat": 0, "b_repeat": 0}
    assert (calls.after("half", memory, **given) == added(memory, "float16", **given)).all()


@pytest.mark.parametrize(
    ("given", "severity", "words"),
    [
        ({"a": DST, "dst_repeat": 0, "a_repeat": 0}, "warning", "accumulates"),
        ({"dst": A + 256}, "error", "an earlier repeat"),
        ({"dst": A, "a_repeat": 0}, "error", "an earlier repeat"),
        ({"dst": A - 32}, "warning", "partly overlaps"),
    ],
)
def test_other_overlaps_are_findings_and_run_repeat_by_repeat(calls, rng, given, severity, words):
    memory, given = filled(rng, "float32"), given | {"lanes": 64, "repeats": 4}
    run = calls.launch("float", memory, **given)
    assert only_fault(run).severity == severity and words in only_fault(run).message
    assert (run.outputs["memory"] == added(memory, **given)).all()


@pytest.mark.parametrize(
    "given", [{"dst": A}, {"dst": A, "b": A + 128, "lanes": 32}, {"dst": A - 256}, {"dst": B, "a": B}]
)
def test_work_in_place_is_no_finding(calls, rng, given):
    memory, given = filled(rng, "float32"), {"lanes": 64, "repeats": 4} | given
    assert (calls.after("float", memory, **given) == added(memory, **given)).all()


def test_a_field_that_does_not_fit_wraps_and_is_reported_if_it_is_used(calls, rng):
    memory = filled(rng, "float32")
    for given, kept in (({"repeats": 258}, {"repeats": 2}), ({"repeats": 2, "a_repeat": 264}, {"repeats": 2})):
        run = calls.launch("float", memory, lanes=64, **given)
        assert "8 bits" in only_fault(run).message
        assert (run.outputs["memory"] == added(memory, lanes=64, **kept)).all()
    assert (calls.after("float", memory, lanes=8, a_repeat=264, dst_block=0) == added(memory, lanes=8)).all()


@pytest.mark.parametrize(
    ("case", "given", "words"),
    [
        ("float", {"lanes": 64, "a": A + 4}, "4 bytes past a 32-byte boundary"),
        ("float", {"lanes": 64, "dst_block": 0}, "dstBlkStride of 0"),
        ("Add count", {"count": -1}, "a count of -1 elements"),
        ("bfloat16", {}, "cannot work on bfloat16_t"),
        ("rounded shift", {"mode": 17}, "shifts by 17 bits"),
    ],
)
def test_limits(calls, rng, case, given, words):
    assert words in only_fault(calls.launch(case, filled(rng, "float32"), **given)).message


def test_a_float_destination_takes_products_of_halves(calls, rng):
    memory = put(filled(rng, "float16"), DST, rng.normal(size=200).astype("float32"))
    a, b = (get(memory, start, "float16", 150).astype("float32") for start in (A, B))
    expected = put(memory.copy(), DST, a * b + get(memory, DST, "float32", 150))
    assert (calls.after("widening", memory, count=150) == expected).all()


def test_a_shift_can_round(calls, rng):
    memory = filled(rng, "int16", -30000, 30000)
    expected = np.floor(get(memory, A, "int16", 128) / 32 + 0.5)
    assert (get(calls.after("rounded shift", memory, mode=5), DST, "int16", 128) == expected).all()


def test_and_counts_halves_of_words(calls, rng):
    memory = filled(rng, "int32", -1e9, 1e9)
    run = calls.launch("and on words", memory, count=20)
    expected = put(memory.copy(), DST, get(memory, A, "int32", 10) & get(memory, B, "int32", 10))
    assert (run.outputs["memory"] == expected).all() and any("twice" in finding.help for finding in run.findings)


def test_copies_and_fills(calls, rng):
    memory, given = filled(rng, "float32"), {"repeats": 3, "dst_block": 2, "dst_repeat": 20, "a_block": 0}
    copied = lane_by_lane(memory, lambda a: a, "float32", {"a": "float32"}, lanes=50, **given)
    assert (calls.after("copy", memory, lanes=50, **given) == copied).all()
    bits = random_bits(rng)
    duplicated = lane_by_lane(memory, lambda: 1.5, "float16", {}, **bits, **given)
    assert (calls.after("duplicate", memory, **bits, **given) == duplicated).all()
    assert (get(calls.after("duplicate NaN", memory, count=3), DST, "uint32", 3) == 0xFF800001).all()
    indices = put(memory.copy(), DST, np.arange(-5, 195, dtype="int32"))
    assert (calls.after("indices", memory, count=200) == indices).all()
    numbers = iter([2 + 128 * repeat + lane for repeat in range(3) for lane in range(40)])
    masked = lane_by_lane(memory, lambda: next(numbers), "float16", {}, lanes=40, **given)
    assert (calls.after("masked indices", memory, lanes=40, **given) == masked).all()


def test_in_counter_mode_a_copy_takes_the_count_in_each_repeat(calls, rng):
    memory = filled(rng, "float32")
    rows = [get(memory, A + 32 * turn, "float32", 400).reshape(-1, 16)[:, :8].ravel()[:100] for turn in range(2)]
    result = calls.after("counted copy", memory, count=100, repeats=2, a_block=2, a_repeat=1, dst_repeat=20)
    assert (result == put(put(memory.copy(), DST, rows[0]), DST + 640, rows[1])).all()


def test_a_call_can_be_taken_by_its_address(calls, rng):
    memory = filled(rng, "float32")
    expected = abs(2 * (get(memory, A, "float32", 8) + get(memory, B, "float32", 8)))
    assert (calls.after("by address", memory) == put(memory.copy(), DST, expected)).all()


def test_operators_work_on_whole_tensors(calls, rng):
    memory = filled(rng, "float32")
    x, y = (get(memory, start, "float32", 128) for start in (A, B))
    expected = put(put(memory.copy(), DST, x * y - x), B, np.packbits(x < y, bitorder="little"))
    assert (calls.after("operators", memory) == expected).all()

"""Cast and the other calls that change the element type, against exact fractions."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support.lanes import DST, A, B, Calls, faults, filled, get, lane_by_lane, put, random_bits

NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
ROUNDED = (RINT, FLOOR, CEIL, ROUND, TRUNC)
TYPES = {"half": np.float16, "float": np.float32, "bfloat16_t": ml_dtypes.bfloat16, "uint8_t": np.uint8}
TYPES |= {f"int{bits}_t": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)}
MODES = {
    ("float", "half"): (NONE, *ROUNDED, ODD),
    **{("float", to): ROUNDED for to in ("float", "bfloat16_t", "int64_t", "int32_t", "int16_t")},
    **dict.fromkeys((("half", "int32_t"), ("half", "int16_t"), ("bfloat16_t", "int32_t")), ROUNDED),
    ("int64_t", "float"): ROUNDED,
    **dict.fromkeys((("half", "int8_t"), ("half", "uint8_t"), ("int32_t", "float")), (NONE, *ROUNDED)),
    ("int16_t", "half"): (NONE, *ROUNDED),
    **{(source, "float"): (NONE,) for source in ("half", "bfloat16_t", "int16_t")},
    **dict.fromkeys((("int8_t", "half"), ("uint8_t", "half"), ("int64_t", "int32_t")), (NONE,)),
    **{("int32_t", to): (NONE,) for to in ("int64_t", "int16_t")},
}
CASES = {
    **{(src, dst): f"Cast(D({dst}), A({src}), RoundMode(mode), count)" for src, dst in MODES},
    "strided": "Cast(D(float), A(half), RoundMode::CAST_NONE, bits, repeats, one)",
    "to int4": "Cast(D(int4b_t), A(half), RoundMode::CAST_FLOOR, count)",
    "from int4": "Cast(D(half), A(int4b_t), RoundMode::CAST_NONE, count)",
    "no such pair": "Cast(D(int8_t), A(float), RoundMode::CAST_RINT, 64)",
    "scaled": "if (mode) SetDeqScale(half(0.125f)); Cast(D(half), A(int32_t), RoundMode::CAST_NONE, count)",
    "AddReluCast": "AddReluCast(D(half), A(float), B(float), count)",
    "SubReluCast": "SubReluCast(D(int8_t), A(int16_t), B(int16_t), count)",
    "MulCast": "MulCast(D(uint8_t), A(half), B(half), count)",
    "AddDeqRelu": """
        SetDeqScale(half(0.5f)); AddDeqRelu(D(half), A(int32_t), B(int32_t), 96);
        Duplicate(A(int32_t), 0, 96); Duplicate(B(int32_t), 0, 96)""",
    "one scale": "SetDeqScale(0.5f, -3, true); CastDeq<int8_t, int16_t, false, false>(D(int8_t), A(int16_t), 256)",
    "table": """
        VdeqInfo info;
        for (int i = 0; i < 16; ++i) info.vdeqScale[i] = i / 4.0f, info.vdeqOffset[i] = i;
        SetDeqScale(B(uint64_t), info);
        CastDeq(D(uint8_t), A(int16_t), 256)""",
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Calls(tmp_path_factory.mktemp("casts"), CASES)


def whole(x, mode):
    away = math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1)
    odd = math.floor(x) | (x != math.floor(x))
    return (round(x), round(x), math.floor(x), math.ceil(x), away, math.trunc(x), odd)[mode]


def converted(value, dtype, mode):
    exact = Fraction(value.item() if isinstance(value, np.integer) else float(value))
    if issubclass(dtype, np.integer):
        return min(max(whole(exact, mode), np.iinfo(dtype).min), np.iinfo(dtype).max)
    if isinstance(value, dtype):
        return whole(exact, mode)
    spacing = Fraction(2) ** (math.frexp(exact)[1] - 1 - ml_dtypes.finfo(dtype).nmant)
    return float(whole(exact / spacing, mode) * spacing)


@pytest.mark.parametrize(("src", "dst"), MODES)
@pytest.mark.slow
def test_each_conversion_in_each_mode(calls, rng, src, dst):
    source, target, count = TYPES[src], TYPES[dst], 140
    if issubclass(source, np.integer):
        values = rng.integers(np.iinfo(source).min, np.iinfo(source).max, count, source)
        values[::2] >>= 4 * values.itemsize + 1
    else:
        values = np.r_[np.arange(-10, 10) / 2, (rng.uniform(-1, 1, (40, 3)) * [9, 300, 60000]).ravel()].astype(source)
    memory = put(filled(rng, "float32"), A, values)
    for mode in MODES[src, dst]:
        result = calls.after((src, dst), memory, mode=mode, count=count)
        assert get(result, DST, target, count).tolist() == [converted(value, target, mode) for value in values], mode
        assert (result[count * np.dtype(target).itemsize :] == memory[count * np.dtype(target).itemsize :]).all()
    if lacking := set(range(7)) - set(MODES[src, dst]):
        run = calls.launch((src, dst), memory, mode=min(lacking), count=count)
        assert "does nothing" in faults(run)[0].message and (run.outputs["memory"] == memory).all()


def test_lanes_follow_the_wider_type(calls, rng):
    memory = filled(rng, "float16")
    given = random_bits(rng) | {"repeats": 3, "a_block": 2, "a_repeat": 4, "dst_block": 3, "dst_repeat": 30}
    expected = lane_by_lane(memory, float, "float32", {"a": "float16"}, **given)
    assert (calls.after("strided", memory, **given) == expected).all()


def test_in_place_it_can_narrow_and_can_widen_from_the_upper_half(calls, rng):
    memory = filled(rng, "float32")
    narrowed = calls.after(("float", "half"), memory, count=512, a=DST)
    assert (get(narrowed, DST, "float16", 512) == get(memory, DST, "float32", 512).astype("float16")).all()
    memory = filled(rng, "float16")
    widened = calls.after(("half", "float"), memory, count=512, a=1024)
    assert (get(widened, DST, "float32", 512) == get(memory, 1024, "float16", 512)).all()
    (finding,) = faults(calls.launch(("half", "float"), memory, count=512, a=DST))
    assert "earlier repeat" in finding.message


def test_int4_is_packed_two_to_a_byte(calls, rng):
    memory = filled(rng, "float16", -10, 10)
    nibbles = np.clip(np.floor(get(memory, A, "float16", 300)), -8, 7).astype(int)
    packed = (nibbles[::2] % 16 + 16 * (nibbles[1::2] % 16)).astype("uint8")
    assert (calls.after("to int4", memory, count=300) == put(memory.copy(), DST, packed)).all()
    assert (get(calls.after("from int4", put(memory, A, packed), count=300), DST, "float16", 300) == nibbles).all()
    assert "pair of int4b_t" in faults(calls.launch("to int4", memory, count=7))[0].message


def test_a_pair_of_types_that_the_chip_lacks(calls, rng):
    (finding,) = faults(calls.launch("no such pair", filled(rng, "float32")))
    assert "cannot convert float to int8_t" in finding.message and "half" in finding.help


def test_int32_becomes_half_by_the_scale_that_was_set(calls, rng):
    memory = filled(rng, "int32", -4e5, 4e5)
    expected = (get(memory, A, "int32", 99) / 8).astype("float16")
    assert (get(calls.after("scaled", memory, mode=1, count=99), DST, "float16", 99) == expected).all()
    assert "SetDeqScale" in faults(calls.launch("scaled", memory, count=99))[0].help


@pytest.mark.parametrize(
    ("name", "src", "dst", "function"),
    [
        ("AddReluCast", "float32", "float16", lambda a, b: np.maximum(a + b, 0)),
        ("SubReluCast", "int16", "int8", lambda a, b: np.clip(a - b, 0, 127)),
        ("MulCast", "float16", "uint8", lambda a, b: np.clip(np.rint(a * b), 0, 255)),
        ("AddDeqRelu", "int32", "float16", lambda a, b: np.maximum((a + b) / 2, 0)),
    ],
)
def test_arithmetic_that_narrows(calls, rng, name, src, dst, function):
    memory = filled(rng, src, *((-20, 20) if name == "MulCast" else (-150, 150)))
    a, b = (get(memory, start, src, 96).astype("float32") for start in (A, B))
    assert (get(calls.after(name, memory, count=96), DST, dst, 96) == function(a, b).astype(dst)).all()


def test_quantising_fills_half_of_each_block(calls, rng):
    memory = filled(rng, "int16", -300, 300)
    x, before = get(memory, A, "int16", 256).reshape(16, 16), memory[:512].reshape(16, 32)
    lower = calls.after("one scale", memory)[:512].reshape(16, 32)
    assert (lower[:, :16].view("int8") == np.clip(np.rint(x / 2) - 3, -128, 127)).all()
    upper = calls.after("table", memory)[:512].reshape(16, 32)
    assert (upper[:, 16:] == np.clip(np.rint(x * np.arange(16) / 4) + np.arange(16), 0, 255)).all()
    assert (lower[:, 16:] == before[:, 16:]).all() and (upper[:, :16] == before[:, :16]).all()

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support.vector import BOTH, Case, blank, column, make_test, numbers

from npuviz.isa.rounding import RoundMode, convert

A2A3, A5 = ("a2a3",), ("a5",)
ties = np.array([[-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.7, -2.7]], np.float32)
wild = np.array([[300, -200, np.inf, -np.inf, np.nan, 5]], np.float16)
x = numbers(np.float32, 3, 21, low=-2, high=2)
scale, offset = numbers(np.float32, 3, 1, low=50, high=90), numbers(np.float32, 3, 1, low=90, high=140)
small = numbers(np.int8, 3, 21, low=-128, high=127)


def case(options, source, wanted, dtype, archs=BOTH):
    return Case(f"TCVT(d, x, {options})", {"x": source}, {"d": np.array(wanted, dtype, ndmin=2)}, archs)


test_convert = make_test([
    case("RoundMode::CAST_RINT", ties, [-2, -2, 0, 0, 2, 2, 3, -3], np.int32),
    case("RoundMode::CAST_ROUND", ties, [-3, -2, -1, 1, 2, 3, 3, -3], np.int32),
    case("RoundMode::CAST_FLOOR", ties, [-3, -2, -1, 0, 1, 2, 2, -3], np.int64),
    case("RoundMode::CAST_CEIL", ties, [-2, -1, 0, 1, 2, 3, 3, -2], np.float32),
    case("RoundMode::CAST_TRUNC", ties, [-2, -1, 0, 0, 1, 2, 2, -2], np.int16),
    case("RoundMode::CAST_NONE", ties, [-2, -1, 0, 0, 1, 2, 2, -2], np.int32),
    case("RoundMode::CAST_NONE", x, x, np.float16),
    case("RoundMode::CAST_ODD", np.float32([[2048.5, 2050.5, 2052]]), [2050, 2050, 2052], np.float16),
    case("RoundMode::CAST_RINT", x, x, ml_dtypes.bfloat16),
    case("RoundMode::CAST_RINT", x, x, ml_dtypes.float8_e4m3fn, A5),
    case("RoundMode::CAST_NONE", x.astype(ml_dtypes.float8_e5m2), x.astype(ml_dtypes.float8_e5m2), np.float32, A5),
    case("RoundMode::CAST_RINT", np.float32([[1e6, -1e6]]), [np.inf, -np.inf], np.float16, A2A3),
    case("RoundMode::CAST_RINT", np.float32([[1e6, -1e6]]), [65504, -65504], np.float16, A5),
    case("RoundMode::CAST_RINT", np.float32([[3e9, -3e9, np.nan]]), [2**31 - 1, -(2**31), 0], np.int32),
    case("RoundMode::CAST_RINT, SaturationMode::ON", wild, [127, -128, 127, -128, 0, 5], np.int8),
    case("tmp, RoundMode::CAST_RINT", wild, [44, 56, -1, 0, 0, 5], np.int8),
    case("tmp, RoundMode::CAST_RINT, SaturationMode::ON", wild, [255, 0, 255, 0, 0, 5], np.uint8),
    case("RoundMode::CAST_NONE", np.int32([[40000, -1]]), [40000 - 65536, -1], np.int16),
    case("RoundMode::CAST_NONE", small, small, np.float16),
    Case(
        "TQUANT<QuantType::INT8_SYM>(d, x, s, tmp)", {"x": x, "s": column(scale)},
        {"d": np.rint(x * scale).clip(-128, 127).astype(np.int8)},
        python="TQUANT(d, x, s, tmp, quantType=QuantType.INT8_SYM)",
    ),
    Case(
        "TQUANT<QuantType::INT8_ASYM>(d, x, s, &z)", {"x": x, "s": column(scale), "z": column(offset)},
        {"d": np.rint(x * scale + offset).clip(0, 255).astype(np.uint8)}, A5,
        python="TQUANT(d, x, s, z, quantType=QuantType.INT8_ASYM)",
    ),
    Case(
        "TDEQUANT(d, x, s, z)", {"x": small, "s": column(scale), "z": column(offset)}, {"d": (small - offset) * scale}
    ),
    # Two elements to a byte, the first in the low bits.
    Case(
        "TCVT(d, x, RoundMode::CAST_RINT)", {"x": np.float16([[1, -2, 9, -9]]), "d": blank(ml_dtypes.int4, 1, 4)},
        {"d": np.uint8([[0xE1, 0x87]])}, A2A3,
    ),
    Case(
        "TCVT(n, x, RoundMode::CAST_RINT); pipe_barrier(PIPE_V); TCVT(d, n, RoundMode::CAST_NONE)",
        {"x": np.float16([[1, -2, 9, -9]]), "n": blank(ml_dtypes.int4, 1, 4)},
        {"d": np.float16([[1, -2, 7, -8]])}, A2A3,
    ),
])  # fmt: skip


def rounded_exactly(value, precision_bits, mode):
    """Round with rational arithmetic, for results in the normal range."""
    value = Fraction(value)
    exponent = max(power for power in range(-20, 64) if 2**power <= abs(value))
    spacing = Fraction(2) ** (exponent + 1 - precision_bits)
    below, above = math.floor(value / spacing), math.ceil(value / spacing)
    by_distance = sorted((below, above), key=lambda whole: (abs(whole * spacing - value), -abs(whole)))
    choices = {
        "CAST_RINT": round(value / spacing),
        "CAST_ROUND": by_distance[0],
        "CAST_FLOOR": below,
        "CAST_CEIL": above,
        "CAST_TRUNC": min(below, above, key=abs),
        "CAST_ODD": below if below % 2 else above,
    }
    return float(choices[mode.name] * spacing)


@pytest.mark.parametrize("mode", list(RoundMode)[1:])
@pytest.mark.parametrize(
    ("source", "target", "precision_bits"),
    [
        (np.float32, np.float16, 11),
        (np.float32, ml_dtypes.bfloat16, 8),
        (np.int32, np.float32, 24),
        (np.int64, np.float32, 24),
    ],
)
@pytest.mark.slow
def test_rounding_to_floats_matches_rational_arithmetic(rng, source, target, precision_bits, mode):
    # Values at, and one step to either side of, the halfway points between the target's numbers.
    spare_bits = {np.float32: 24, np.int32: 30, np.int64: 62}[source] - precision_bits
    heads = rng.integers(2 ** (precision_bits - 1), 2**precision_bits, 40) * rng.choice([-1, 1], 40)
    tails = np.array([0, 1, 2 ** (spare_bits - 1) - 1, 2 ** (spare_bits - 1), 2 ** (spare_bits - 1) + 1])
    values = ((heads << spare_bits)[:, None] + tails).ravel()
    values = (values / 2**20).astype(source) if source is np.float32 else values.astype(source)
    got = convert(values, np.dtype(target), mode, saturate=False)
    assert got.astype(float).tolist() == [rounded_exactly(value, precision_bits, mode) for value in values.tolist()]


def test_rounding_towards_zero_never_overflows():
    huge = np.float32([1e6, -1e6, np.inf])
    assert convert(huge, np.dtype("float16"), RoundMode.CAST_TRUNC, saturate=False).tolist() == [65504, -65504, np.inf]
    with np.errstate(over="ignore"):
        down = convert(huge, np.dtype("float16"), RoundMode.CAST_FLOOR, saturate=False)
    assert down.tolist() == [65504, -np.inf, np.inf]

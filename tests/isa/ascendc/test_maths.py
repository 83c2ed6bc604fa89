"""High-level maths and activations, against Python's own functions."""

import math

import numpy as np
import pytest
from support.high_level import Bench

bench = Bench()


def gelu(x):
    return 0.5 * x * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def digamma(x, step=1e-6):
    return (math.lgamma(x + step) - math.lgamma(x - step)) / (2 * step)


WIDE, UNIT, POSITIVE = (-6, 6), (-0.98, 0.98), (1, 50)
OF_ONE = {
    "Ceil": (math.ceil, WIDE),
    "Floor": (math.floor, WIDE),
    "Round": (round, WIDE),
    "Trunc": (math.trunc, WIDE),
    "Frac": (lambda x: math.modf(x)[0], WIDE),
    "Sign": (lambda x: math.copysign(1, x), WIDE),
    **{name: (getattr(math, name.lower()), WIDE) for name in "Sin Cos Tan Atan Sinh Cosh Tanh Asinh Erf Erfc".split()},
    **{name: (getattr(math, name.lower()), UNIT) for name in "Asin Acos Atanh".split()},
    **{name: (getattr(math, name.lower()), POSITIVE) for name in "Acosh Log Log2 Log10".split()},
    "Lgamma": (math.lgamma, WIDE),
    "Digamma": (digamma, WIDE),
    "Sigmoid": (lambda x: 0.5 + math.tanh(x / 2) / 2, WIDE),
    "Silu": (lambda x: x / (1 + math.exp(-x)), WIDE),
    "Gelu": (gelu, WIDE),
    "FasterGelu": (lambda x: x / (1 + math.exp(-1.702 * x)), WIDE),
}
VIEWS = {np.float32: "F", np.float16: "H"}
CALLS = {
    (name, dtype): bench.case(f"{name}({view}(u), {view}(a), n)") for name in OF_ONE for dtype, view in VIEWS.items()
}


def each(function, *arrays):
    return np.array([function(*map(float, values)) for values in zip(*arrays, strict=True)])


@pytest.mark.parametrize(("name", "dtype"), CALLS)
@pytest.mark.slow
def test_a_function_of_one_tensor_writes_its_count_and_no_more(rng, name, dtype):
    function, domain = OF_ONE[name]
    x = rng.uniform(*domain, 77).astype(dtype)
    x[x == np.rint(x)] += 0.25  # the poles of the gamma function
    CALLS[name, dtype](x, n=77).check("u", each(function, x), dtype)


OTHERS = {
    "Sin(F(u), F(a), tmp, n)": lambda a, b: math.sin(a),
    "Sin(F(u), first(F(a), n), tmp)": lambda a, b: math.sin(a),
    "Sin<float, true>(F(u), first(F(a), n))": lambda a, b: math.sin(a),
    "Power(F(u), F(b), F(a), n)": lambda a, b: b**a,
    "Power(F(u), F(a), 3.0f, tmp, n)": lambda a, b: a**3,
    "Power(F(u), 2.0f, first(F(a), n))": lambda a, b: 2**a,
    "Fmod(F(u), F(a), F(b), n)": math.fmod,
    "ClampMax(F(u), F(a), 1.5f, n)": lambda a, b: min(a, 1.5),
    "ClampMin(F(u), F(a), tmp, 1.5f, n)": lambda a, b: max(a, 1.5),
    "Exp<float, 0>(F(u), F(a), n)": lambda a, b: math.exp(a),
    "Exp<float, 15>(F(u), F(a), tmp, n)": lambda a, b: math.exp(a),
    "Exp<float, 2>(F(u), F(a), n)": lambda a, b: math.exp(a // 1) * (1 + a % 1 + (a % 1) ** 2 / 2),
    "Swish(F(u), F(a), n, 0.5f)": lambda a, b: a / (1 + math.exp(-a / 2)),
    "GeGLU(F(u), F(b), F(a), n)": lambda a, b: b * gelu(a),
    "ReGlu(F(u), F(b), F(a), tmp, n)": lambda a, b: b * max(a, 0),
    "SwiGLU(F(u), F(b), F(a), 0.5f, n)": lambda a, b: b * a / (1 + math.exp(-a / 2)),
    "Floor(F(u), F(b), n); Axpy(F(u), F(a), 2.0f, tmp, n)": lambda a, b: b // 1 + 2 * a,
}
OTHER_CALLS = {snippet: bench.case(snippet) for snippet in OTHERS}


@pytest.mark.parametrize("snippet", OTHERS)
def test_the_other_forms(rng, snippet):
    a, b = rng.uniform(-4, 4, 100).astype("f"), rng.uniform(0.5, 3, 100).astype("f")
    OTHER_CALLS[snippet](a, b, n=100).check("u", each(OTHERS[snippet], a, b))


second_gelu = bench.case("FasterGeluV2(F(u), F(a), n)")


def test_the_second_fast_gelu_stays_near_the_true_one():
    x = np.linspace(-5, 5, 200, dtype="f")
    np.testing.assert_allclose(second_gelu(x, n=200).get("u", "f", 200), each(gelu, x), atol=0.03)


@pytest.mark.parametrize(
    ("name", "x", "wanted"),
    [
        ("Round", [0.5, 1.5, 2.5, -0.5], [0, 2, 2, 0]),
        ("Sign", [0, np.nan, -np.inf], [0, 0, -1]),
        ("Lgamma", [0, -2, np.inf, np.nan], [np.inf, np.inf, np.inf, np.nan]),
        ("Digamma", [1, 0, -3], [-np.euler_gamma, -np.inf, np.nan]),
        ("Sigmoid", [-1e30, 1e30], [0, 1]),
    ],
)
def test_edges(name, x, wanted):
    CALLS[name, np.float32](np.array(x, "f"), n=len(x)).check("u", wanted)


integer_power = bench.case("Power(AS(int32_t, u), AS(int32_t, a), AS(int32_t, b), n)")
exclusive_or = bench.case("Xor(AS(int16_t, u), AS(int16_t, a), AS(int16_t, b), n)")


def test_integers(rng):
    base, exponent = np.array([[-3, 7, 5, -1, 1, 0, 3], [3, 0, -2, -3, -4, 2, 21]], "i4")
    integer_power(base, exponent, n=7).check("u", [-27, 1, 0, -1, 1, 0, 3**21 % 2**32], np.int32)
    a, b = rng.integers(-(2**15), 2**15, (2, 50)).astype("i2")
    exclusive_or(a, b, n=50).check("u", a ^ b, np.int16)

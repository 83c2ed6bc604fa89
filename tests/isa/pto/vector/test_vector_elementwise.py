import math

import numpy as np
from support.vector import BOTH, Case, blank, column, make_test, numbers

a, b, c = (numbers(np.float32, 3, 21) for _ in range(3))
positive = numbers(np.float32, 3, 21, low=0.5)
h, g = numbers(np.float16, 3, 21), numbers(np.float16, 3, 21)
i, j = numbers(np.int16, 3, 21, low=-999, high=999), numbers(np.int16, 3, 21, low=1)
m, n = numbers(np.int32, 3, 21, low=-999, high=999), numbers(np.int32, 3, 21, low=1)
big = np.array([[2**62 + 1, -(2**62) - 3, 7, -7]], np.int64)
A5 = ("a5",)


def each(function, dtype, *arrays):
    """Work a result out in plain Python, one element at a time."""
    return np.array(np.frompyfunc(function, len(arrays), 1)(*(x.astype(object) for x in arrays)).tolist(), dtype)


def case(call, wanted, x, y=None, archs=BOTH, tmp=None, **options):
    others = ({} if y is None else {"y": y}) | ({"tmp": blank(tmp, 8, 248, cols=256)} if tmp else {})
    return Case(call, {"x": x} | others, {"d": wanted}, archs, tolerance=1e-5, **options)


def towards_zero(p, q):
    return abs(p) // abs(q) * (1 if (p < 0) == (q < 0) else -1)


def partly(function, whole, part):
    out = whole.copy()
    rows, cols = part.shape
    out[:rows, :cols] = function(whole[:rows, :cols], part)
    return out


test_elementwise = make_test([
    case("TADD(d, x, y)", h + g, h, g),
    case("TSUB(d, x, y)", i - j, i, j),
    case("TMUL(d, x, y)", m * n, m, n),
    case("TDIV(d, x, y)", a / b, a, b),
    case("TDIV(d, x, y)", each(towards_zero, np.int64, big, big[:, ::-1]), big, big[:, ::-1], A5),
    case("TMAX(d, x, y)", each(max, np.float32, a, b), a, b),
    case("TMIN(d, x, y)", each(min, np.float32, a, b), a, b),
    case("TAND(d, x, y)", i & j, i, j),
    case("TOR(d, x, y)", i | j, i, j),
    case("TXOR(d, x, y, tmp)", i ^ j, i, j, tmp=np.int16),
    case("TSHL(d, x, y)", m * 2**n, m, n),
    case("TSHR(d, x, y)", m // 2**n, m, n),
    case("TFMOD(d, x, y)", each(math.fmod, np.float32, a, b), a, b),
    case("TREM(d, x, y, tmp)", each(lambda p, q: p % q, np.int32, m, -n), m, -n),
    case("TPOW(d, x, y, tmp)", each(pow, np.float32, positive, b / 4), positive, b / 4),
    case("TPOW(d, x, y, tmp)", each(pow, np.int32, -n, n), -n, n),
    case("TPRELU(d, x, y, tmp)", each(lambda p, q: p if p > 0 else p * q, np.float32, a, b), a, b, tmp=np.uint8),
    case("TABS(d, x)", abs(a), a),
    case("TNEG(d, x)", -m, m),
    case("TNOT(d, x)", -i - 1, i),
    case("TRELU(d, x)", a * (a > 0), a),
    case("TEXP(d, x)", each(math.exp, np.float32, a), a),
    case("TLOG(d, x)", each(math.log, np.float32, positive), positive),
    case("TSQRT(d, x)", positive**0.5, positive),
    case("TRSQRT(d, x)", positive**-0.5, positive),
    case("TRSQRT(d, x, tmp)", positive**-0.5, positive),
    case("TRECIP(d, x)", 1 / a, a),
    case("TADDS(d, x, 2.5)", a + 2.5, a),
    case("TSUBS(d, x, 3)", i - 3, i),
    case("TMULS(d, x, -2)", m * -2, m),
    case("TDIVS(d, x, 4)", a / 4, a),
    case("TDIVS(d, 4, x)", 4 / a, a),
    case("TDIVS(d, x, 7)", each(lambda p: towards_zero(p, 7), np.int32, m), m, archs=("a2a3",)),
    case("TDIVS(d, x, 7)", each(lambda p: towards_zero(p, 7), np.int32, m), m, archs=A5, last_pipe="S"),
    Case("TMULS(x, x, 2)", {"x": column(a[:, :1])}, {"x": 2 * a[:, :1]}),
    case("TMAXS(d, x, 1)", a.clip(1), a),
    case("TMINS(d, x, 1)", a.clip(None, 1), a),
    case("TANDS(d, x, 12)", i & 12, i),
    case("TORS(d, x, 12)", i | 12, i),
    case("TXORS(d, x, 12, tmp)", i ^ 12, i, tmp=np.int16),
    case("TSHLS(d, x, 3)", i * 8, i),
    case("TSHRS(d, x, 3)", i // 8, i),
    case("TFMODS(d, x, 2)", each(lambda p: math.fmod(p, 2), np.float32, a), a),
    case("TREMS(d, x, 7, tmp)", m % 7, m),
    case("TPOWS(d, x, 3, tmp)", a * a * a, a),
    case("TLRELU(d, x, 0.25)", np.maximum(a, a / 4), a),
    case("TSUBRELU(d, x, y)", (a - b).clip(0), a, b),
    case("TADDRELUCONV(d, x, y)", (a + b).clip(0).astype(np.float16), a, b),
    case("TSUBRELUCONV(d, x, y)", (i - j).clip(0, 127).astype(np.int8), i, j),
    case("TADDDEQRELU(d, x, y, 0.5, tmp)", ((m + n) / 2).clip(0).astype(np.float16), m, n, tmp=np.int32),
    Case("TFUSEDMULADD(d, x, y)", {"d": c, "x": a, "y": b}, {"d": a * c + b}),
    Case("TFUSEDMULADDRELU(d, x, y)", {"d": c, "x": a, "y": b}, {"d": (a * c + b).clip(0)}),
    Case("TMULADDDST(d, x, y)", {"d": c, "x": a, "y": b}, {"d": a * b + c}),
    Case("TAXPY(d, x, 3)", {"d": c, "x": h}, {"d": c + 3 * h.astype(np.float32)}),
    case("TPARTADD(d, x, y)", partly(np.add, a, b[:2]), a, b[:2]),
    case("TPARTMUL(d, x, y)", partly(np.multiply, a, b[:2, :5]), b[:2, :5], a),
    case("TPARTMAX(d, x, y)", partly(np.maximum, a, b[:, :5]), a, b[:, :5]),
    case("TPARTMIN(d, x, y)", a, a, blank(np.float32, 3, 0)),
    *(
        Case(
            f"{name}(d, x, y, k, p, q)",
            {"x": a, "y": b[:2], "p": m, "q": n[:2]},
            {"d": partly(pick, a, b[:2]), "k": np.vstack([np.where(pick(a, b) == a, m, n)[:2], m[2:]])},
        )
        for name, pick in (("TPARTARGMAX", np.maximum), ("TPARTARGMIN", np.minimum))
    ),
    case("TCMP(d, x, y, CmpMode::LT)", np.packbits(a < b, 1, "little"), a, b),
    case("TCMPS(d, x, 1, CmpMode::GE)", np.packbits(h >= 1, 1, "little"), h),
    case("TCMPS(d, x, y, CmpMode::NE)", np.packbits(n != n[0, 0], 1, "little"), n, n[:1, :1]),
    case("TCMP(d, x, y, CmpMode::GT)", np.packbits(m > n, 1, "little"), m, n, A5),
    Case("TSEL(d, k, x, y, tmp)", {"k": np.packbits(c > 0, 1, "little"), "x": a, "y": b}, {"d": np.where(c > 0, a, b)}),
    Case("TSELS(d, k, x, tmp, 5)", {"k": np.packbits(c > 0, 1, "little"), "x": h}, {"d": np.where(c > 0, h, 5)}),
    # The side that is not chosen may be garbage.
    Case("TSEL(d, k, x, y, tmp)", {"k": np.full((3, 3), 255, np.uint8), "x": a, "y": blank(b.dtype, 3, 21)}, {"d": a}),
])  # fmt: skip

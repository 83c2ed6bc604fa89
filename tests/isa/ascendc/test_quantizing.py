"""High-level quantisation, and the calls that filter by a mask, against NumPy."""

import numpy as np
from support.high_level import UNTOUCHED, Bench

bench = Bench()

quantizing = bench.case("""
    AscendQuant(AS(int8_t, u), F(a), 4.0f, 0.5f, 64);
    AscendQuant(AS(int8_t, v), first(F(a), 64), tmp, first(F(b), 32), 1.0f);
    AscendQuant(AS(int8_t, w), F(a), F(b), F(c), 32, 32, 64)""")


def test_quantising_rounds_to_even_and_saturates(rng):
    x = (rng.integers(-200, 200, (2, 32)) / 4).astype("f")
    scale, offset = rng.integers(1, 5, (2, 32)).astype("f")
    result = quantizing(x, scale, offset)
    for name, wanted in zip("uvw", (x * 4 + 0.5, x * scale + 1, x * scale + offset), strict=True):
        result.check(name, np.clip(np.rint(wanted), -128, 127), np.int8)


dequantizing = bench.case("""
    AscendDequant(F(u), AS(int32_t, a), F(b), {3, 16, 16});
    AscendDequant(F(v), AS(int32_t, a), 0.5f, tmp, {1, 48, 8});
    AscendDequant(F(w), AS(int32_t, a), first(F(b), 16), 40);
    AscendDequant(H(y), first(AS(int32_t, a), 48), first(AS(uint64_t, c), 16));
    AscendDequant<half, uint64_t, DeQuantMode::DEQUANT_WITH_MULTI_ROW>(
        H(z), AS(int32_t, a), AS(uint64_t, c), {2, 8, 5})""")


def test_dequantising(rng):
    x, scale = rng.integers(-999, 999, (3, 16)).astype("i4"), rng.uniform(0.1, 2, 16).astype("f")
    result = dequantizing(x, scale, scale.view("u4").astype("u8") | np.uint64(1 << 46))
    result.check("u", x * scale)
    result.check("v", x / 2)
    result.check("w", (x * scale).ravel()[:40])
    result.check("y", x * scale, np.float16)
    padded = result.raw("z", "f2", 2, 16)
    np.testing.assert_allclose(padded[:, :5], x[0].reshape(2, 8)[:, :5] * scale[:5], 1e-3)
    assert (padded[:, 5:].copy().view("u1") == UNTOUCHED).all()


widening = bench.case("""
    const auto bytes = first(AS(int8_t, a), 256);
    AscendAntiQuant<int8_t, half, false>(H(u), bytes, H(b), H(c), tmp, 4, {2, 64, 2, 64});
    AscendAntiQuant<int8_t, half, true>(H(v), bytes, H(b), H(c), 64, {4, 2, 4, 2});
    AscendAntiQuant<int4b_t, half, false>(H(w), first(AS(int4b_t, a), 512), half(1), half(0.5), 8)""")


def test_anti_quantising_by_groups(rng):
    x = rng.integers(-128, 128, (4, 64)).astype("i1")
    offset, scale = rng.integers(1, 5, (2, 128)).astype("f2")
    result = widening(x, offset, scale)
    result.check("u", (x + offset.reshape(2, 64).repeat(2, 0)) * scale.reshape(2, 64).repeat(2, 0), np.float16)
    result.check("v", (x + offset[:8].reshape(4, 2).repeat(32, 1)) * scale[:8].reshape(4, 2).repeat(32, 1), np.float16)
    nibbles = [(byte >> shift & 15 ^ 8) - 8 for byte in x.tobytes() for shift in (0, 4)]
    result.check("w", (np.array(nibbles) + 1) / 2, np.float16)


selecting = bench.case("""
    SelectWithBytesMask<float, uint8_t, false>(F(u), F(a), -1.0f, b, tmp, {3, 16, 32});
    Select(F(v), -1.0f, F(a), AS(bool, b), tmp, {3, 16, 32})""")
hiding_garbage = bench.case("Select(F(u), F(tmp)[2048], 0.0f, a, tmp, {1, 32, 32})")


def test_selecting_by_bytes(rng):
    x, mask = rng.normal(size=(3, 16)).astype("f"), rng.integers(0, 2, (3, 32)).astype("u1")
    result = selecting(x, mask)
    result.check("u", np.where(mask[:, :16], -1, x))
    result.check("v", np.where(mask[:, :16], x, -1))


def test_garbage_goes_only_where_the_mask_lets_it():
    hiding_garbage(np.ones(32, "u1")).check("u", np.zeros(32))
    assert [finding.kind for finding in hiding_garbage(np.arange(32, dtype="u1")).findings] == ["uninitialized"]


dropping = bench.case("DropOut(F(u), F(a), b, 0.5f, {3, n, k})")


def test_dropping_out_by_bytes_and_by_bits(rng):
    x, keep = rng.normal(size=(3, 256)).astype("f"), rng.integers(0, 2, (3, 256)).astype("u1")
    for cols in (256, 48):
        part = x[:, :cols].copy()
        for mask in (keep, np.packbits(keep, 1, bitorder="little")):
            dropping(part, mask, n=cols, k=mask.shape[1]).check("u", 2 * part * keep[:, :cols])

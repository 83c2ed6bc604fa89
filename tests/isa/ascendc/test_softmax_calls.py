"""The softmax calls, against a softmax of whole rows in NumPy."""

import numpy as np
import pytest
from support.high_level import Bench

bench = Bench("""
constexpr SoftmaxConfig BARE{true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
#define SHAPE SoftMaxShapeInfo{m, n, m, k}
#define TILING SoftMaxFlashV2TilingFunc(SHAPE, 4, 4, tmp.GetSize())
""")
ROWS, WIDTH, COLS = 5, 48, 41
SHAPE = {"m": ROWS, "n": WIDTH, "k": COLS}


@pytest.fixture
def x(rng):
    """The padding is larger than the rest, so that it would show in a maximum."""
    values = rng.normal(0, 2, (ROWS, WIDTH))
    values[:, COLS:] = 7
    return values.astype("f2").astype("f")


def parts(x, cols=COLS):
    largest = x[:, :cols].max(1, keepdims=True).astype(float)
    powers = np.exp(x - largest)
    return powers, powers[:, :cols].sum(1, keepdims=True), largest


def blocks(column, lanes=8):
    return np.repeat(column, lanes, 1)


WHOLE = {
    ("f4", "f4"): bench.case("SoftMax<float>(F(u), F(v), F(w), F(a), tmp, {}, SHAPE)"),
    ("f2", "f2"): bench.case("SoftMax<half>(H(u), H(v), H(w), H(a), SoftMaxTiling{}, SHAPE)"),
    ("f2", "f4"): bench.case("SoftMax<half, true>(H(u), F(v), F(w), H(a), tmp, {}, SHAPE)"),
}


@pytest.mark.parametrize("types", WHOLE)
@pytest.mark.slow
def test_softmax_gives_each_rows_sum_and_maximum_a_block(x, types):
    data, statistics = map(np.dtype, types)
    powers, total, largest = parts(x)
    result = WHOLE[types](x.astype(data), **SHAPE)
    result.check("u", powers / total, data)
    result.check("v", blocks(total, 32 // statistics.itemsize), statistics)
    result.check("w", blocks(largest, 32 // statistics.itemsize), statistics)


by_own_shape = bench.case("""
    auto src = F(a);
    const uint32_t padded[] = {1, m, n}, original[] = {1, m, k};
    src.SetShapeInfo(ShapeInfo(3, padded, 3, original, DataFormat::ND));
    SoftMax(F(u), src, SoftMaxTiling{})""")
in_nz = bench.case("SoftMax<float, false, false, true>(F(u), F(v), F(w), F(a), tmp, {}, SHAPE)")
logarithm = bench.case("LogSoftMax(F(u), F(v), F(w), F(a), tmp, {}, SHAPE)")
simple = bench.case("SimpleSoftMax(F(u), F(b), F(c), F(a), SoftMaxTiling{}, SHAPE)")


def test_the_other_whole_forms(x):
    powers, total, largest = parts(x)
    by_own_shape(x, **SHAPE).check("u", powers / total)
    logarithm(x, **SHAPE).check("u", np.log10(powers / total))
    simple(x, blocks(total).astype("f"), blocks(largest).astype("f"), **SHAPE).check("u", powers / total)

    def strips(matrix):
        return np.stack(np.split(matrix, WIDTH // 16, 1))

    in_nz(strips(x), **SHAPE).check("u", strips(powers / total))


FLASH = {
    "first": bench.case("""
        LocalTensor<float> none;
        SoftmaxFlash(F(u), F(w), F(y), F(a), none, none, none, SoftMaxTiling{}, false, SHAPE);
        SoftmaxFlash(F(v), F(w), F(y), F(b), F(z), F(w), F(y), tmp, {}, true, SHAPE)"""),
    "second": bench.case("""
        LocalTensor<float> none;
        SoftmaxFlashV2<float, false>(F(u), F(w), F(y), F(a), none, none, none, TILING, SHAPE);
        SoftmaxFlashV2<float, true>(F(v), F(w), F(y), F(b), F(z), F(w), F(y), tmp, TILING, SHAPE)"""),
    "bare": bench.case("""
        SoftmaxFlashV2<float, false, false, false, false, BARE>(
            F(u), F(w), F(y), F(a), F(z), F(w), F(y), TILING, SHAPE);
        SoftmaxFlashV2<float, true, false, false, false, BARE>(
            F(v), F(c), F(w), F(y), F(b), F(z), F(w), F(y), TILING, SHAPE)"""),
}


@pytest.mark.parametrize("form", FLASH)
def test_two_blocks_of_a_running_softmax_make_the_whole(rng, x, form):
    later = rng.permuted(x + np.float32(0.5), axis=0)
    result, lanes = FLASH[form](x, later, **SHAPE), 1 if form == "bare" else 8
    left, right = (result.get(name, "f", ROWS, WIDTH)[:, :COLS] for name in "uv")
    powers, total, largest = parts(np.hstack([x[:, :COLS], later[:, :COLS]]), 2 * COLS)
    joined = np.hstack([left * result.get("z", "f", ROWS, lanes)[:, :1], right])
    np.testing.assert_allclose(joined, powers / total if form == "first" else powers, 1e-5)
    result.check("w", blocks(total, lanes))
    result.check("y", blocks(largest, lanes))


third = bench.case("""
    SoftMaxParams params{m, n, m, n, 1, 8, 0.5f};
    SoftmaxFlashV3<half, float>(H(u), F(c), F(w), F(y), H(a), H(z), F(c), F(w), F(y), SoftMaxTiling{}, params);
    params.loopCnt = 2;
    SoftmaxFlashV3<half, float, true>(H(v), F(c), F(w), F(y), H(b), H(z), F(c), F(w), F(y), tmp, {}, params)""")


def test_the_third_running_softmax_undoes_the_shift_of_each_part(rng):
    """Its input has had `alpha` times its own mean taken from each eighth of each block."""
    scores = rng.normal(0, 1, (8, 16, 64)) + rng.normal(0, 0.5, (8, 16, 1))
    shifted = (scores - 0.5 * scores.mean(2, keepdims=True)).reshape(8, 1024).astype("f2")
    result = third(shifted[:, :512].copy(), shifted[:, 512:].copy(), m=8, n=512)
    left, right = (result.get(name, "f2", 8, 512) for name in "uv")
    joined = np.hstack([left * result.get("z", "f2", 8, 16)[:, :1], right]) / result.get("w", "f", 8, 8)[:, :1]
    powers, total, _ = parts(scores.reshape(8, 1024), 1024)
    np.testing.assert_allclose(joined, powers / total, 1e-2)
    result.check_flows()


gradient = bench.case("""
    SoftmaxGrad(F(u), F(b), F(a), SoftMaxTiling{}, false, SHAPE);
    SoftmaxGradFront(F(v), F(b), F(a), tmp, {}, SHAPE)""")


def test_the_gradient_is_the_jacobians_product(rng, x):
    powers, total, _ = parts(x, WIDTH)
    y, dy = (powers / total).astype("f"), rng.normal(size=x.shape).astype("f")
    result = gradient(y, dy, m=ROWS, n=WIDTH, k=WIDTH)
    result.check("u", [(np.diag(row) - np.outer(row, row)) @ grad for row, grad in zip(y, dy, strict=True)])
    result.check("v", blocks((y * dy).sum(1, keepdims=True)))


adjusted = bench.case("""
    SoftMax(F(u), F(w), F(y), F(a), tmp, {}, SHAPE);
    v.SetValue(0, AdjustSoftMaxRes(F(u), F(y), 0x42c80000, 0.25f, SHAPE))""")


@pytest.mark.parametrize("rows", [[], [1, 4]])
def test_rows_with_a_given_maximum_are_replaced(x, rows):
    x[rows, 3] = 100
    powers, total, _ = parts(x)
    wanted = powers / total
    wanted[rows] = 0.25
    result = adjusted(x, **SHAPE)
    result.check("u", wanted)
    assert result.get("v", "u1", 1) == bool(rows)

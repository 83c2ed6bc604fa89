"""The normalisations, against NumPy, and their gradients against differences."""

import numpy as np
import pytest
from support.high_level import Bench

bench = Bench("""
#define TILING {.bLength = 1, .sLength = m, .hLength = n, .originalHLength = k}
constexpr WelfordUpdateConfig KEEPING{true};
constexpr LayerNormConfig NO_BETA{.isNoBeta = true};
""")
ROWS, WIDTH, EPSILON = 6, 32, 0.125


@pytest.fixture
def data(rng):
    return [rng.normal(1, 2, shape).astype("f2").astype("f") for shape in ((ROWS, WIDTH), WIDTH, WIDTH, (ROWS, WIDTH))]


def normalised(x, cols=None):
    part = x[:, :cols].astype(float)
    return (x - part.mean(1, keepdims=True)) / np.sqrt(part.var(1, keepdims=True) + EPSILON)


LAYER = {
    np.float32: bench.case("LayerNorm<float, true>(F(u), F(v), F(w), F(a), F(b), F(c), tmp, 0.125f, TILING)"),
    np.float16: bench.case("LayerNorm(H(u), H(v), H(w), H(a), H(b), H(c), half(0.125), LayerNormTiling TILING)"),
}


@pytest.mark.parametrize("dtype", LAYER)
@pytest.mark.parametrize("cols", [WIDTH, 27])
@pytest.mark.slow
def test_layer_norm(data, dtype, cols):
    x, gamma, beta, _ = data
    result = LAYER[dtype](*(item.astype(dtype) for item in data), m=ROWS, n=WIDTH, k=cols)
    result.check("u", normalised(x, cols) * gamma + beta, dtype)
    result.check("v", x[:, :cols].mean(1), dtype)
    result.check("w", x[:, :cols].var(1), dtype)


with_rstd = bench.case("""
    LocalTensor<float> none;
    LayerNorm<float, float, false, NO_BETA>(F(u), F(v), F(w), F(a), F(b), none, 0.125f, tmp, {m, k, n}, {})""")
given_moments = bench.case("Normalize(F(u), F(v), F(d), F(e), F(a), F(b), F(c), 0.125f, {m, k, n})")
rms = bench.case("RmsNorm(F(u), F(a), F(b), tmp, 0.125f, TILING)")
deep = bench.case("DeepNorm(F(u), F(v), F(w), F(a), F(d), F(c), F(b), tmp, 1.5f, 0.125f, TILING)")


def test_its_relatives(data):
    (x, gamma, beta, gx), shape = data, {"m": ROWS, "n": WIDTH, "k": 27}
    mean, variance = x[:, :27].mean(1), x[:, :27].var(1)
    result = with_rstd(*data, **shape)
    result.check("u", normalised(x, 27) * gamma)
    result.check("v", mean)
    result.check("w", (variance + EPSILON) ** -0.5)
    result = given_moments(x, gamma, beta, mean, variance, **shape)
    result.check("u", normalised(x, 27) * gamma + beta)
    result.check("v", (variance + EPSILON) ** -0.5)
    rms(*data, **shape).check("u", x / np.sqrt((x[:, :27] ** 2).mean(1, keepdims=True) + EPSILON) * gamma)
    deep(*data, **shape).check("u", normalised(1.5 * x + gx, 27) * gamma + beta)


batch = bench.case(
    "BatchNorm(F(u), F(v), F(w), F(a), F(b), F(c), tmp, 0.125f, {.originalBLength = m, .meanVarSize = n})"
)
group = bench.case("GroupNorm(F(u), F(v), F(w), F(a), F(b), F(c), tmp, 0.125f, {.n = 2, .c = 6, .hw = 13, .g = 3})")


def test_batch_norm(data):
    x, gamma, beta, _ = data
    result = batch(*data, m=ROWS, n=WIDTH)
    result.check("u", (normalised(x.T) * gamma[:ROWS] + beta[:ROWS]).T)
    result.check("w", x.var(0))


def test_group_norm_pads_each_channel(rng, data):
    x, (gamma, beta) = rng.normal(1, 2, (2, 6, 13)).astype("f"), data[1:3]
    padding = ((0, 0), (0, 0), (0, 3))
    result = group(np.pad(x, padding), gamma, beta)
    wanted = normalised(x.reshape(6, 26)).reshape(x.shape) * gamma[:6, None] + beta[:6, None]
    result.check("u", np.pad(wanted, padding))
    result.check("v", x.reshape(6, 26).mean(1))


gradients = bench.case("""
    LayerNormGrad(F(u), F(v), F(c), F(a), F(d), F(e), F(b), tmp, 0.125f, TILING);
    LayerNormGradBeta(F(w), F(y), F(v), F(c), tmp, TILING)""")


def test_the_gradients_agree_with_differences(data):
    x, gamma, _, dy = data
    result = gradients(x, gamma, dy, x.var(1), x.mean(1), m=ROWS, n=WIDTH, k=WIDTH)
    slopes = [
        ((normalised(x + nudge) - normalised(x - nudge)) * gamma * dy).sum(1) / 2e-5 for nudge in np.eye(WIDTH) * 1e-5
    ]
    result.check("u", np.transpose(slopes))
    result.check("w", (normalised(x) * dy).sum(0))
    result.check("y", dy.sum(0))


UPDATES = """
    for (uint32_t i = 0; i < m; ++i)
      WelfordUpdate(F(b), F(c), F(b), F(c), F(a)[i * n], {1, n, i + 1 < m ? n : k, 1.0f / (i + 1)});
    WelfordFinalizePara para{m, n, m, k, m - 1, n - k, 1.0f / n, 1.0f / ((m - 1) * n + k)};
"""
WELFORD = [
    bench.case(UPDATES + "WelfordFinalize(F(u), F(v), F(b), F(c), tmp, para)"),
    bench.case(UPDATES + "WelfordFinalize(F(u), F(v), F(b), F(c), AS(int32_t, d), para)"),
]


@pytest.mark.parametrize("form", [0, 1])
@pytest.mark.parametrize("last", [WIDTH, 11])
def test_welford_gives_the_mean_and_variance_of_all_that_it_saw(data, form, last):
    x, zeros = data[0], np.zeros(WIDTH, "f")
    counts = np.where(np.arange(WIDTH) < last, ROWS, ROWS - 1).astype("i4")
    result = WELFORD[form](x, zeros, zeros, counts, m=ROWS, n=WIDTH, k=last)
    seen = x.ravel()[: counts.sum()]
    result.check("u", [seen.mean()] + [0] * 7)
    result.check("v", [seen.var()] + [0] * 7)


keeping = bench.case("WelfordUpdate<half, float, false, KEEPING>(F(u), F(v), F(b), F(c), H(a), tmp, {1, 32, 20, 0.5f})")


def test_welford_can_copy_the_lanes_that_take_nothing(data):
    x, mean, square = data[0][0], data[1], data[2]
    result, is_taken = keeping(x.astype("f2"), mean, square), np.arange(WIDTH) < 20
    result.check("u", np.where(is_taken, (x + mean) / 2, mean))
    result.check("v", square + is_taken * (x - mean) ** 2 / 2)

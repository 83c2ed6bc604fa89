"""High-level reductions, sequences, broadcasts, padding, transposes and sorting, against NumPy."""

import numpy as np
import pytest
from support.high_level import Bench

bench = Bench("constexpr CumSumConfig DOWN{.isLastAxis = false};")

REDUCTIONS = {"Sum": np.sum, "Mean": np.mean, "Prod": np.prod, "Max": np.max, "Min": np.min, "Any": np.any}
REDUCTIONS |= {"All": np.all}
PATTERNS = {
    name: bench.case(f"""
        const uint32_t shape[] = {{m, n}};
        Reduce{name}<float, Pattern::Reduce::AR>(F(u), F(a), tmp, shape, true);
        Reduce{name}<float, Pattern::Reduce::RA, true>(F(v), F(a), shape, true)""")
    for name in REDUCTIONS
}


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize(("rows", "cols"), [(5, 3), (3, 75)])
@pytest.mark.slow
def test_a_pattern_reduces_padded_rows_or_their_columns(rng, name, rows, cols):
    x = rng.uniform(0.8, 1.2, (rows, cols)).astype("f")
    x = (x > 1).astype("f") if name in ("Any", "All") else x
    result = PATTERNS[name](np.pad(x, ((0, 0), (0, -cols % 8)), constant_values=np.nan), m=rows, n=cols)
    result.check("u", REDUCTIONS[name](x, 1))
    result.check("v", REDUCTIONS[name](x, 0))


of_rows = bench.case("Sum(H(u), H(a), {m, n, k}); Mean<half, float>(H(v), H(a), tmp, {m, n, k})")
xor_sum = bench.case("ReduceXorSum(AS(int16_t, u), AS(int16_t, a), AS(int16_t, b), n)")


def test_sums_and_means(rng):
    x = rng.normal(size=(3, 160)).astype("f2")
    result = of_rows(x, m=3, n=160, k=150)
    result.check("u", x[:, :150].sum(1, float), np.float16)
    result.check("v", x[:, :150].mean(1, float), np.float16)
    a, b = rng.integers(0, 256, (2, 400)).astype("i2")
    xor_sum(a, b, n=40).check("u", [(a ^ b)[:40].sum()], np.int16)
    xor_sum(a, b, n=400).check("u", [32767], np.int16)


progressions = bench.case("Arange(F(u), 1.5f, 0.25f, n); ArithProgression<int16_t>(AS(int16_t, v), -3, 2, n)")


@pytest.mark.parametrize(("count", "floats", "shorts"), [(5, 5, 5), (13, 16, 13), (70, 72, 80)])
def test_a_progression_past_one_block_fills_its_last_block(count, floats, shorts):
    result = progressions(n=count)
    result.check("u", 1.5 + np.arange(floats) / 4)
    result.check("v", 2 * np.arange(shorts) - 3, np.int16)


running = bench.case("CumSum(F(u), F(v), F(a), tmp, {m, n}); CumSum<float, DOWN>(F(w), F(y), F(a), {m, n})")


def test_running_sums(rng):
    x = rng.normal(size=(5, 24)).astype("f")
    result = running(x, m=5, n=24)
    result.check("u", x.cumsum(1))
    result.check("v", x[-1].cumsum())
    result.check("w", x.cumsum(0))
    result.check("y", [])


broadcasts = bench.case("""
    const uint32_t to[] = {m, n}, column[] = {m, 1}, row[] = {1, 16}, rows[] = {m, 16}, one[] = {1};
    Broadcast<float, 2, 1>(F(u), F(a), to, column);
    BroadCast<float, 2, 0>(F(v), F(a), rows, row, tmp);
    BroadCast<float, 1, 0>(F(w), F(a)[3], &n, one);
    Broadcast<uint8_t, 2, 1>(y, a, to, column, tmp)""")


def test_broadcasts(rng):
    x = rng.normal(size=16).astype("f")
    result = broadcasts(x, m=5, n=11)
    result.check("u", np.tile(x[:5, None], 11))
    result.check("v", np.tile(x, (5, 1)))
    result.check("w", [x[3]] * 11)
    result.check("y", np.tile(x.view("u1")[:5, None], 11), np.uint8)


padding = bench.case("""
    Pad(F(u), F(a), {1, 2, -7}, tmp, {.srcHeight = 8, .srcWidth = 13, .srcOriWidth = 13});
    Pad(F(v), F(u), {0, 2, 9}, PadTiling{.srcHeight = 8, .srcWidth = 16, .srcOriWidth = 14});
    UnPad(F(w), F(u), {0, 3}, UnPadTiling{.srcHeight = 8, .srcWidth = 16})""")


def test_padding(rng):
    x = rng.normal(size=(8, 13)).astype("f")
    result, padded = padding(x), np.pad(x, ((0, 0), (1, 2)), constant_values=-7)
    result.check("u", padded)
    result.check("v", np.pad(padded[:, :14], ((0, 0), (0, 2)), constant_values=9))
    result.check("w", padded[:, :13])


transposing = bench.case("""
    ConfusionTransposeTiling tiling{.param1 = 2, .param2 = 3, .param3 = 32, .param4 = 16, .param6 = 1, .param7 = 1};
    if (k == 7) tiling = {.param1 = 96, .param2 = 32};
    ConfusionTranspose(H(u), H(a), tmp, TransposeType(k), tiling)""")


def nz(matrices):
    return np.stack(np.split(matrices, matrices.shape[-1] // 16, -1), -3)


@pytest.mark.parametrize("kind", range(1, 8))
def test_transposes(rng, kind):
    split = rng.normal(size=(2, 3, 16, 32)).astype("f2")  # batch, head, position, depth
    swapped = split.swapaxes(1, 2)
    merged = swapped.reshape(2, 16, 96)
    source, wanted = {
        1: (nz(split), swapped),
        2: (nz(split), nz(swapped)),
        3: (nz(merged), nz(split)),
        4: (nz(merged), split),
        5: (nz(split), merged),
        6: (nz(split), nz(merged)),
        7: (split, split.reshape(96, 32).T),
    }[kind]
    transposing(source, k=kind).check("u", wanted, np.float16)


def there_and_back(packed):
    return bench.case(f"""
        static constexpr TransDataConfig there{{DataFormat::NCDHW, DataFormat::{packed}}};
        static constexpr TransDataConfig back{{DataFormat::{packed}, DataFormat::NCDHW}};
        const auto plain = MakeLayout(MakeShape(3, 18, 2, 1, 5), MakeStride());
        const auto other = MakeLayout(MakeShape(), MakeStride());
        const LocalTensor<uint8_t> large(TPosition::VECCALC, tmp.GetPhyAddr(), 32768);
        TransData<there>(H(u), H(a), large, TransDataParams{{plain, other}});
        TransData<back>(H(v), H(u), large, TransDataParams{{other, plain}})""")


LAYOUTS = {name: there_and_back(name) for name in ("NDC1HWC0", "FRACTAL_Z_3D")}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_convolutions_layouts_pad_with_zeros(rng, layout):
    x = rng.normal(size=(3, 18, 2, 16)).astype("f2")
    wanted = np.zeros((3, 2, 2, 5, 16) if layout == "NDC1HWC0" else (2, 2, 5, 16, 16))
    for n, c, d, w in np.ndindex(3, 18, 2, 5):
        wanted[(n, d, c // 16, w, c % 16) if layout == "NDC1HWC0" else (d, c // 16, w, n, c % 16)] = x[n, c, d, w]
    result = LAYOUTS[layout](x)
    result.check("u", wanted, np.float16)
    assert (result.get("v", "f2", *x.shape)[..., :5] == x[..., :5]).all()


def sorting(view, scores, is_full):
    return bench.case(f"""
        LocalTensor<{scores}> joined, room = {view}(tmp);
        Concat(joined, {view}(a), room, n / 16);
        Sort<{scores}, {is_full}>({view}(w), joined, AS(uint32_t, b), room, n / 32);
        Extract({view}(u), AS(uint32_t, v), {view}(w), n / 32);
        AS(uint32_t, y).SetValue(0, GetSortLen<{scores}>(n) * sizeof({scores}))""")


SORTS = {(np.float32, 160): sorting("F", "float", "true"), (np.float16, 32): sorting("H", "half", "false")}


@pytest.mark.parametrize(("dtype", "length"), SORTS)
def test_sorting_is_downwards_and_stable(rng, dtype, length):
    scores, indices = rng.integers(-9, 9, 160).astype(dtype), rng.permutation(160).astype("u4")
    order = sorted(range(160), key=lambda i: (i // length, -scores[i]))
    result = SORTS[dtype, length](scores, indices, n=160)
    result.check("u", scores[order], dtype)
    result.check("v", indices[order], np.uint32)
    result.check("y", [160 * 8], np.uint32)


top_k = bench.case("""
    TopK<float, true, true>(F(u), AS(int32_t, v), F(a), AS(int32_t, b), AS(bool, c), tmp, 8, {}, {3, 64, 50});
    TopK<float, false, false, false, TopKMode::TOPK_NSMALL>(F(w), AS(int32_t, y), F(a), {}, {}, 3, TopkTiling{},
                                                            {6, 32, 30}, false)""")


def test_top_k(rng):
    x, names = rng.permutation(192).reshape(3, 64).astype("f"), np.arange(100, 164, dtype="i4")
    result = top_k(x, names, np.array([False, True, False]))
    order = np.argsort(-x[:, :50])[:, :8]
    result.check("u", np.take_along_axis(x, order, 1))
    result.check("v", [names[order[0]], [50] * 8, names[order[2]]], np.int32)
    result.check("w", np.sort(x.reshape(6, 32)[:, :30])[:, :3])
    result.check("y", np.argsort(x.reshape(6, 32)[:, :30])[:, :3], np.int32)

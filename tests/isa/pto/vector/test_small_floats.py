"""Conversions to and from hifloat8_t and the 4-bit floats, and quantisation to the MX formats."""

import ml_dtypes
import numpy as np
import pytest
from support import KERNELS, kinds, mx

import npuviz
from npuviz import pto

BF16, BYTES = ml_dtypes.bfloat16, np.arange(256, dtype=np.uint8)
SIZES = {"float4_e2m1x2_t": [0, 0.5, 1, 1.5, 2, 3, 4, 6], "float4_e1m2x2_t": np.arange(8) / 4}


def vec(dtype, rows, cols, address, valid=(None, None), name=None):
    tile = pto.Tile(pto.TileType.Vec, dtype, rows, cols, None, *valid, name=name)
    pto.TASSIGN(tile, address)
    return tile


@npuviz.kernel(arch="a5")
def convert(x, out, count, mode):
    source, target = vec(x.dtype, 1, 4096, 0, (1, count)), vec(out.dtype, 1, 4096, 0x8000, (1, count))
    pto.TLOAD(source, pto.GlobalTensor(x, (count,)))
    mx.hand_over(pto.PIPE_MTE2, pto.PIPE_V)
    pto.TCVT(target, source, mode)
    mx.hand_over(pto.PIPE_V, pto.PIPE_MTE3)
    pto.TSTORE(pto.GlobalTensor(out, (count,)), target)


def converted(x, dtype, count, mode=pto.RoundMode.CAST_RINT):
    size = -(-count // 2) if dtype in (pto.float4_e2m1x2_t, pto.float4_e1m2x2_t) else count
    run = convert.launch(x, np.zeros(size, dtype), count, int(mode), block_dim=1)
    assert kinds(run) == []
    return run.outputs["out"].values


def test_hifloat8_has_the_published_values():
    values = converted(BYTES.view(pto.hifloat8_t), np.float32, 256)
    # Its precision tapers: 3 bits of fraction for exponents up to 3 in size, 2 up to 7, 1 up to 15, and then none.
    bits = {exponent: 3 - (abs(exponent) > 3) - (abs(exponent) > 7) - (exponent < -15) for exponent in range(-22, 16)}
    sizes = [2.0**exponent * (1 + step / 2**count) for exponent, count in bits.items() for step in range(2**count)]
    assert sorted(values[:128]) == [0, *sizes[:-1], np.inf]
    np.testing.assert_array_equal(values[129:], -values[1:128])
    np.testing.assert_array_equal(values[[0x01, 0x08, 0x18, 0x6E, 0x6F, 0x80]], [2**-22, 1, 0.5, 2**15, np.inf, np.nan])


def test_hifloat8_rounds_to_nearest_with_ties_away():
    sizes = np.sort(npuviz.unpack(BYTES[:128].view(pto.hifloat8_t)))[:-1]
    ties = (sizes[1:] + sizes[:-1]) / 2
    x = np.float32([*sizes, *ties, *np.nextafter(ties, np.float32(0)), 40959, 40960, np.inf, np.nan])
    wanted = np.float32([*sizes, *sizes[1:], *sizes[:-1], 2**15, np.inf, np.inf, np.nan])
    got = npuviz.unpack(converted(np.r_[x, -x], pto.hifloat8_t, 2 * len(x)))
    np.testing.assert_array_equal(got, np.r_[wanted, -wanted])


def test_e2m1_agrees_with_ml_dtypes():
    x = np.r_[np.arange(-512, 512) / 64, -0.0, np.inf].astype(BF16)
    assert converted(x, pto.float4_e2m1x2_t, len(x)).tobytes() == mx.paired(x).tobytes()
    codes = np.stack([BYTES & 15, BYTES >> 4], axis=1).ravel()
    assert converted(BYTES.view(pto.float4_e2m1x2_t), BF16, 512).tobytes() == codes.view(mx.E2M1).astype(BF16).tobytes()


@pytest.mark.parametrize("name", SIZES)
@pytest.mark.parametrize("mode", ["CAST_FLOOR", "CAST_CEIL", "CAST_TRUNC", "CAST_ROUND"])
def test_4_bit_floats_round_as_asked(name, mode):
    x, ladder = np.arange(-128, 128) / 16, np.r_[-np.array(SIZES[name])[:0:-1], SIZES[name]]
    inside = x.clip(ladder[0], ladder[-1])
    low, high = ladder[ladder.searchsorted(inside, "right") - 1], ladder[ladder.searchsorted(inside)]
    goes_up = {
        "CAST_FLOOR": False,
        "CAST_CEIL": True,
        "CAST_TRUNC": x < 0,
        "CAST_ROUND": np.where(2 * inside == low + high, x > 0, 2 * inside > low + high),
    }[mode]
    got = converted(x.astype(BF16), getattr(pto, name), len(x), pto.RoundMode[mode])
    np.testing.assert_array_equal(npuviz.unpack(got), np.where(goes_up, high, low))


def test_an_odd_last_element_is_read_but_not_made():
    assert npuviz.unpack(converted(np.ones(3, BF16), pto.float4_e2m1x2_t, 3)).tolist() == [1, 1, 0, 0]
    assert converted(mx.paired([1, 2, 3, 4]), BF16, 3).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: npuviz.pack([1, 2, 3], "float4_e2m1x2_t"), "must be even"),
        (lambda: npuviz.pack([1], "half"), "use `.astype`"),
        (lambda: npuviz.pack(["1"], "hifloat8_t"), "needs numbers"),
        (lambda: npuviz.unpack(BYTES), "say which they are"),
    ],
)
def test_packing_says_what_is_wrong(call, message):
    with pytest.raises(npuviz.ArgumentError, match=message):
        call()


def reference(x, element, axis, rounds_up):
    """Quantise as the OCP's specification says, or with the least scale at which nothing saturates."""
    largest, x = float(ml_dtypes.finfo(element).max), np.moveaxis(x.astype(float), axis, -1)
    sizes = np.abs(x).reshape(len(x), -1, 32).max(axis=-1)
    exponents = (
        np.ceil(np.log2(sizes / largest)) if rounds_up else np.floor(np.log2(sizes)) - np.floor(np.log2(largest))
    )
    elements = (x / 2 ** exponents.repeat(32, -1)).clip(-largest, largest).astype(element)
    return (np.moveaxis(values.astype(np.float32), -1, axis) for values in (elements, 2**exponents))


@npuviz.kernel(arch="a5")
def quantise(x, out, scales, axis, algorithm, is_flat):
    (rows, cols), is_fp8 = x.shape, out.dtype == mx.E4M3
    shape = (1, scales.size) if is_flat else scales.shape
    numbers, elements = vec(x.dtype, rows, cols, 0, name="numbers"), vec(out.dtype, rows, cols, 0x8000, name="elements")
    exponents = vec(mx.E8M0, shape[0], max(32, shape[1]), 0x10000, shape, "exponents")
    largest, factors = (vec(x.dtype, 1, 512, address) for address in (0x18000, 0x20000))
    pto.TLOAD(numbers, pto.GlobalTensor(x, x.shape))
    mx.hand_over(pto.PIPE_MTE2, pto.PIPE_V)
    kind = pto.QuantType.MXFP8 if is_fp8 else pto.QuantType.MXFP4_E2M1
    pto.TQUANT(elements, numbers, exponents, largest, factors, quantType=kind, scaleAlg=algorithm, axis=axis)
    mx.hand_over(pto.PIPE_V, pto.PIPE_MTE3)
    pto.TSTORE(pto.GlobalTensor(out, x.shape), elements)
    pto.TSTORE(pto.GlobalTensor(scales, shape), exponents)


def quantised(x, element, axis, algorithm, is_flat=False):
    out = mx.paired(np.zeros(x.shape)) if element is mx.E2M1 else np.zeros(x.shape, element)
    scales = np.ones([size // 32 if at == axis else size for at, size in enumerate(x.shape)], mx.E8M0)
    return quantise.launch(x, out, scales, axis, algorithm, is_flat, block_dim=1)


def assert_as_reference(run, x, element, axis, rounds_up):
    elements, scales = reference(x, element, axis, rounds_up)
    got = run.outputs["out"].values
    np.testing.assert_array_equal(npuviz.unpack(got) if element is mx.E2M1 else got.astype(np.float32), elements)
    np.testing.assert_array_equal(run.outputs["scales"].values.astype(np.float32), scales)


@pytest.mark.parametrize(
    ("dtype", "element"),
    [("float32", mx.E4M3), ("float16", mx.E4M3), (BF16, mx.E4M3), ("float16", mx.E2M1), (BF16, mx.E2M1)],
)
@pytest.mark.parametrize(("axis", "is_flat"), [(0, False), (1, False), (1, True)])
@pytest.mark.parametrize("algorithm", [0, 1])
def test_quantisation(rng, dtype, element, axis, is_flat, algorithm):
    x = (rng.standard_normal((64, 128)) * rng.lognormal(0, 2, (64, 1))).astype(dtype)
    run, is_ignored = quantised(x, element, axis, algorithm, is_flat), algorithm and is_flat and element is mx.E2M1
    assert ["ignores QuantScaleAlg::NV" in finding.message for finding in run.findings] == [True] * is_ignored
    assert_as_reference(run, x, element, axis, algorithm and not is_ignored)


@pytest.mark.parametrize(("algorithm", "of_infinity"), [(0, 247), (1, 254)])
def test_the_scales_of_zeros_infinity_and_nan(algorithm, of_infinity):
    x = np.float32([[0], [np.inf], [np.nan]]).repeat(32, 1)
    assert quantised(x, mx.E4M3, 1, algorithm).outputs["scales"].values.tobytes() == bytes([0, of_infinity, 255])


@pytest.mark.parametrize("axis", [0, 1])
def test_an_element_comes_from_its_group(rng, axis):
    run = quantised(rng.standard_normal((64, 64)).astype("float16"), mx.E4M3, axis, 0)
    group = np.zeros((64, 64), bool)
    group[np.s_[40, :32] if axis else np.s_[32:, 5]] = True
    np.testing.assert_array_equal(run.why("out", (40, 5)).inputs["x"], group)


@pytest.mark.parametrize("axis", [0, 1])
def test_scales_are_put_into_boxes(rng, axis):
    @npuviz.kernel(arch="a5")
    def kernel(x):
        plain, tmp = vec(np.uint8, 1, 128, 0), vec(np.uint8, 1, 128, 1024)
        boxes = pto.Tile(pto.TileType.Vec, np.uint8, 32, 4, slayout=pto.SLayout.RowMajor, fractal_size=32)
        pto.TASSIGN(boxes, 512)
        pto.TLOAD(plain, pto.GlobalTensor(x, (128,)))
        mx.hand_over(pto.PIPE_MTE2, pto.PIPE_V)
        pto.TMOV(boxes, plain if axis else vec(np.uint8, 4, 32, 0), tmp, axis=axis)

    scales = rng.integers(0, 255, (32, 4), np.uint8)
    run = kernel.launch(scales if axis else scales.T.copy(), block_dim=1)
    run.seek(len(run.timeline.step))
    assert run.tile("boxes", order="memory").values.tobytes() == mx.stored(scales.view(mx.E8M0), "MX_A_ZZ").tobytes()


@pytest.mark.slow
def test_quantisation_from_cpp(rng):
    x = rng.standard_normal((64, 64)).astype("float16")
    kernel = npuviz.load(KERNELS / "matrix/mx.cpp", "quantise", arch="a5")
    run = kernel.launch(x, mx.paired(0 * x), np.ones((2, 64), mx.E8M0), block_dim=1)
    assert kinds(run) == []
    assert_as_reference(run, x, mx.E2M1, 0, rounds_up=True)

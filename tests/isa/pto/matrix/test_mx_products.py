"""Products in A5's MX formats, against NumPy."""

import numpy as np
import pytest
from support import KERNELS, kinds, mx

import npuviz
from npuviz import pto

LAYOUTS = [("MX_A_ND", "MX_B_ND"), ("MX_A_DN", "MX_B_DN"), ("MX_A_ZZ", "MX_B_NN")]
NARROWINGS = {"e2m1": mx.paired, "e4m3": lambda x: x.astype(mx.E4M3), "e5m2": lambda x: x.astype(mx.E5M2)}


@pytest.mark.parametrize("layouts", LAYOUTS)
@pytest.mark.parametrize("name", NARROWINGS)
@pytest.mark.parametrize("transposed", [False, True])
def test_a_scaled_product(rng, layouts, name, transposed):
    numbers = mx.operands(rng, 64, 192, 128)
    run = mx.launch(numbers, NARROWINGS[name], layouts, transposed=transposed)
    assert kinds(run) == []
    np.testing.assert_array_equal(run.outputs["out"], mx.expected(*numbers))


def test_4_bit_operands_take_half_the_room(rng):
    numbers = mx.operands(rng, 256, 512, 64)  # all of L0A, and all of its scales' buffer
    run = mx.launch(numbers)
    assert kinds(run) == []
    np.testing.assert_array_equal(run.outputs["out"], mx.expected(*numbers))


def test_scales_may_exceed_what_a_float_could_hold_with_their_elements(rng):
    a, a_scales, b, b_scales = mx.operands(rng, 16, 64, 64)
    run = mx.launch((a, a_scales * 2.0**125, b, b_scales * 2.0**-125))
    np.testing.assert_array_equal(run.outputs["out"], mx.expected(a, a_scales, b, b_scales))


def test_scales_that_lie_elsewhere_are_an_error(rng):
    run = mx.launch(mx.operands(rng, 16, 64, 64), misplaces=True)
    (finding,) = (finding for finding in run.findings if finding.kind == "invalid-instruction")
    assert "reads the scales of `left` at L0A_MX 0x0040" in finding.message
    assert "TGET_SCALE_ADDR(left_scales, left)" in finding.help  # which the other tests do


def test_a2a3_has_no_scale_tiles():
    @npuviz.kernel(arch="a2a3")
    def kernel():
        scales, source = pto.TileLeftScale(mx.E8M0, 16, 2), pto.Tile(pto.TileType.Mat, mx.E8M0, 16, 32)
        pto.TASSIGN(scales, 0)
        pto.TASSIGN(source, 0)
        pto.TMOV(scales, source)

    assert "exists on a5, but not on a2a3" in kernel.launch(block_dim=1, core_type="cube").findings[0].message


def test_hifloat8_is_multiplied_and_quantised_to(rng):
    @npuviz.kernel(arch="a5")
    def kernel(x, out):
        mat, total = pto.Tile(pto.TileType.Mat, x.dtype, 32, 32), pto.TileAcc(np.float32, 32, 32)
        left, right = pto.TileLeft(x.dtype, 32, 32), pto.TileRight(x.dtype, 32, 32)
        for tile in (mat, left, right, total):
            pto.TASSIGN(tile, 0)
        pto.TLOAD(mat, pto.GlobalTensor(x, (32, 32)))
        mx.hand_over(pto.PIPE_MTE2, pto.PIPE_MTE1)
        pto.TMOV(left, mat)
        pto.TMOV(right, mat)
        mx.hand_over(pto.PIPE_MTE1, pto.PIPE_M)
        pto.TMATMUL(total, left, right)
        mx.hand_over(pto.PIPE_M, pto.PIPE_FIX)
        pto.TSTORE(pto.GlobalTensor(out, (32, 32)), total, int(np.float32(0.5).view(np.uint32)))

    x = rng.integers(-1, 2, (32, 32))
    run = kernel.launch(npuviz.pack(x, "hifloat8_t"), npuviz.pack(0 * x, "hifloat8_t"), block_dim=1)
    assert kinds(run) == [] and abs(x @ x).max() <= 16  # so that every half of a sum is exact
    np.testing.assert_array_equal(npuviz.unpack(run.outputs["out"]), x @ x / 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("element", "name", "layouts"),
    [
        ("float4_e2m1x2_t", "e2m1", LAYOUTS[0]),
        ("float8_e4m3_t", "e4m3", LAYOUTS[1]),
        ("float8_e5m2_t", "e5m2", LAYOUTS[2]),
    ],
)
def test_from_cpp(rng, element, name, layouts):
    a, a_scales, b, b_scales = numbers = mx.operands(rng, 32, 128, 64)
    entry = f"multiply<{element}, Layout::{layouts[0]}, Layout::{layouts[1]}>"
    kernel, narrow = npuviz.load(KERNELS / "matrix/mx.cpp", entry, arch="a5"), NARROWINGS[name]
    rest = mx.stored(a_scales, layouts[0]), narrow(b), mx.stored(b_scales, layouts[1]), np.zeros((32, 64), np.float32)
    run = kernel.launch(narrow(a), *rest, block_dim=1)
    assert kinds(run) == []
    np.testing.assert_array_equal(run.outputs["out"], 2 * mx.expected(*numbers))
    if name == "e2m1":
        with pytest.raises(npuviz.ArgumentError, match=r"npuviz.pack\(array, 'float4_e2m1x2_t'\)"):
            kernel.launch(a.astype(mx.E2M1), *rest, block_dim=1)
        for given in (npuviz.pack(a.astype(mx.E2M1), "float4_e2m1x2_t"), narrow(a).view(np.uint8)):
            np.testing.assert_array_equal(kernel.launch(given, *rest, block_dim=1).outputs["out"], run.outputs["out"])


@pytest.mark.slow
def test_auto_mode_places_the_scales(rng):
    a, a_scales, b, b_scales = numbers = mx.operands(rng, 32, 128, 64)
    entry = "multiply<float4_e2m1x2_t, Layout::MX_A_ND, Layout::MX_B_ND>"
    kernel = npuviz.load(KERNELS / "matrix/mx.cpp", entry, arch="a5", defines={"__PTO_AUTO__": None})
    arrays = mx.paired(a), mx.stored(a_scales, "MX_A_ND"), mx.paired(b), mx.stored(b_scales, "MX_B_ND")
    run = kernel.launch(*arrays, np.zeros((32, 64), np.float32), block_dim=1)
    assert not [finding for finding in run.findings if finding.severity == "error"]
    np.testing.assert_array_equal(run.outputs["out"], 2 * mx.expected(*numbers))

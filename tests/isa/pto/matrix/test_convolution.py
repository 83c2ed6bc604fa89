"""ConvTiles and TIMG2COL, against convolutions and transposes done directly."""

import numpy as np
import pytest
from support import kinds
from support.matrix import final, launch, loaded, messages, random, settle, tile

import npuviz
from npuviz import pto
from npuviz.pto import TLOAD, GlobalTensor, Layout, TileType


def conv_tile(layout, dtype, shape, address=0, loc=TileType.Mat):
    made = pto.ConvTile(loc, dtype, Layout[layout], shape)
    pto.TASSIGN(made, address)
    return made


def grouped(x, unit):
    """Turn [N, C, ...] into [N, C1, ..., C0]."""
    x = np.pad(x, [(0, 0), (0, -x.shape[1] % unit)] + [(0, 0)] * (x.ndim - 2))
    return np.moveaxis(x.reshape(len(x), -1, unit, *x.shape[2:]), 2, -1).copy()


def as_filter(w, unit):
    """Turn [N, C, ...] into [C1, ..., N, C0], with N in whole boxes."""
    return np.moveaxis(grouped(np.pad(w, [(0, -len(w) % 16)] + [(0, 0)] * (w.ndim - 1)), unit), 0, -2).copy()


def convolved(x, w, stride, dilation, borders, pad):
    x = np.pad(x[0].astype(float), [(0, 0), borders[2:], borders[:2]], constant_values=pad)
    reach = [(size - 1) * step + 1 for size, step in zip(w.shape[2:], dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (1, 2))
    windows = windows[:, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    return np.einsum("cyxij,ncij->yxn", windows, w.astype(float)).reshape(-1, len(w))


def described(fmap, size, taps, channels, stride=(1, 1), dilation=(1, 1), borders=(0, 0, 0, 0)):
    for name, pair in {"Fmap": size, "Filter": taps, "Stride": stride, "Dilation": dilation}.items():
        getattr(fmap, f"Set{name}H")(pair[0])
        getattr(fmap, f"Set{name}W")(pair[1])
    fmap.SetPadListArray(borders)
    fmap.SetChannelSize(channels)
    return fmap


@pytest.mark.parametrize(("arch", "dtype"), [("a2a3", np.half), ("a2a3", np.int8), ("a5", np.float32)])
@pytest.mark.parametrize(
    ("stride", "dilation", "borders", "pad", "mode"),
    [((1, 1), (1, 1), (1, 1, 1, 1), 0, "A_MANUAL"), ((2, 1), (1, 2), (0, 2, 1, 3), 2, "B_AUTO")],
)
def test_a_convolution_in_two_halves_of_k(rng, arch, dtype, stride, dilation, borders, pad, mode):
    unit, mode = 32 // np.dtype(dtype).itemsize, pto.SetFmatrixMode[f"FMATRIX_{mode}"]
    x, w = random(rng, (1, 2 * unit, 7, 9), dtype), random(rng, (32, 2 * unit, 3, 2), dtype)
    expected = convolved(x, w, stride, dilation, borders, pad)[5:]
    m, k = len(expected), 6 * unit

    def body(x, w, y):
        fmap, weights = conv_tile("NC1HWC0", dtype, x.shape), conv_tile("FRACTAL_Z", dtype, w.shape, 0x10000)
        TLOAD(fmap, GlobalTensor(x, x.shape, layout=Layout.NC1HWC0))
        TLOAD(weights, GlobalTensor(w, w.shape, layout=Layout.FRACTAL_Z))
        described(fmap, (7, 9), (3, 2), 2 * unit, stride, dilation, borders).SetPadValue(pad)
        fmap.SetDstStride(-(-m // 16))
        for set_up in (pto.SETFMATRIX, pto.SET_IMG2COL_PADDING, pto.SET_IMG2COL_RPT):
            set_up(fmap, mode=mode)
        left, right = tile("Left", dtype, 80, k, None, (m, k)), tile("Right", dtype, k, 32, None)
        acc = tile("Acc", y.dtype, 80, 32, None, (m, 32), compact=pto.CompactMode.Normal)
        for start, multiply in ((0, pto.TMATMUL), (k, pto.TMATMUL_ACC)):
            settle()
            pto.TIMG2COL(left, fmap, 5, start, mode=mode)
            pto.TEXTRACT(right, weights, start, 0)
            settle()
            multiply(acc, left, right)
        settle()
        pto.TSTORE(GlobalTensor(y, y.shape), acc)

    y = np.zeros(expected.shape, np.int32 if dtype == np.int8 else np.float32)
    run = launch(body, grouped(x, unit), as_filter(w, unit), y, arch=arch)
    np.testing.assert_array_equal(run.outputs["y"], expected)
    assert kinds(run) == []


def test_a_move_to_left_spoils_the_feature_map_register_on_a2a3():
    def body(again):
        fmap, left = (
            described(conv_tile("NC1HWC0", np.half, (1, 1, 4, 4, 16)), (4, 4), (1, 1), 16),
            tile("Left", np.half, 16, 16, None),
        )
        pto.SETFMATRIX(fmap)
        pto.TMOV(left, tile("Mat", np.half, 16, 16, "NZ"))
        if again:
            pto.SETFMATRIX(fmap)
        pto.TIMG2COL(left, fmap)

    assert "has no size for its feature map" in messages(launch(body, 0))
    assert messages(launch(body, 1)) == ""


def test_what_is_not_modelled_is_refused():
    def body():
        fmap = described(conv_tile("NC1HWC0", np.half, (1, 1, 4, 4, 16)), (4, 4), (1, 1), 16)
        fmap.SetTranspose(True)
        pto.TIMG2COL(tile("Left", np.half, 16, 16, None), fmap, mode=pto.SetFmatrixMode.FMATRIX_A_AUTO)

    with pytest.raises(npuviz.UnsupportedError, match="SetTranspose"):
        launch(body)


@pytest.mark.parametrize(
    ("source", "layout", "shape", "reference"),
    [
        ("NCHW", "NC1HWC0", (1, 2, 20, 3, 5), lambda x: grouped(x[0], 16)),
        ("NHWC", "NC1HWC0", (1, 2, 3, 5, 20), lambda x: grouped(np.moveaxis(x[0], -1, 1), 16)),
        ("NCDHW", "NDC1HWC0", (2, 20, 2, 3, 5), lambda x: grouped(x, 16).swapaxes(1, 2)),
        ("NCHW", "FRACTAL_Z", (1, 32, 20, 3, 2), lambda x: as_filter(x[0], 16).reshape(-1, 2, 16, 16)),
        ("NCDHW", "FRACTAL_Z_3D", (16, 20, 2, 3, 2), lambda x: as_filter(x, 16).reshape(-1, 1, 16, 16)),
    ],
)
def test_a5_splits_channels_as_it_loads(rng, source, layout, shape, reference):
    x = random(rng, shape, np.half)
    expected = reference(x)

    def body(x):
        TLOAD(conv_tile(layout, np.half, expected.shape), GlobalTensor(x, shape, layout=Layout[source]))

    run = launch(body, x, arch="a5")
    np.testing.assert_array_equal(final(run, "L1", np.half)[: expected.size], expected.ravel())
    assert kinds(run) == []
    assert "exists on a5" in messages(launch(body, x))


def test_a_conv_tile_takes_a_corner_of_a_larger_tensor(rng):
    x = random(rng, (2, 3, 3, 5, 6, 16), np.half)

    def body(x):
        tensor = GlobalTensor(x, (2, 2, 2, 3, 4), (4320, 1440, 480, 96, 16), Layout.NDC1HWC0)
        TLOAD(conv_tile("NDC1HWC0", np.half, (2, 2, 2, 3, 4)), tensor)

    expected = x[:, :2, :2, :3, :4].ravel()
    np.testing.assert_array_equal(final(launch(body, x), "L1", np.half)[: expected.size], expected)


@pytest.mark.parametrize(
    ("before", "after", "shape", "reference"),
    [
        ("NCHW", "NC1HWC0", (2, 16, 2, 4), lambda x: grouped(x, 8)),
        ("GNCHW", "GNC1HWC0", (2, 2, 8, 1, 3), lambda x: np.stack([grouped(group, 4) for group in x])),
        ("NC1HWC0", "NCHW", (2, 2, 2, 4, 8), lambda x: np.moveaxis(x, -1, 2).reshape(2, 16, 2, 4)),
        ("NC1HWC0", "FRACTAL_Z", (16, 2, 1, 3, 8), lambda x: np.moveaxis(x, 0, -2).reshape(6, 1, 16, 8)),
        ("GNC1HWC0", "FRACTAL_Z", (2, 16, 2, 1, 3, 8), lambda x: np.moveaxis(x, 1, -2).reshape(12, 1, 16, 8)),
        ("NCDHW", "FRACTAL_Z_3D", (3, 12, 2, 2, 2), lambda x: as_filter(x, 8).swapaxes(0, 1).reshape(-1, 1, 16, 8)),
    ],
)
def test_ttrans_changes_a_convolution_layout(rng, before, after, shape, reference):
    x = rng.permutation(np.prod(shape)).reshape(shape).astype(np.float32)
    expected = reference(x)

    def body(x):
        loaded("Vec", x)
        src = conv_tile(before, np.float32, shape, 0, TileType.Vec)
        dst = conv_tile(after, np.float32, expected.shape, 0x8000, TileType.Vec)
        pto.TTRANS(dst, src, tile("Vec", np.float32, 16, 16, address=0x10000))

    run = launch(body, x.reshape(1, -1))
    np.testing.assert_array_equal(final(run, "UB", np.float32, 0x8000)[: expected.size], expected.ravel())
    assert kinds(run) == []

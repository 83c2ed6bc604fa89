"""The intrinsics for copies and the cube, with plain pointers in a PTO file."""

import numpy as np
import pytest

import npuviz
from npuviz.testing import assert_clean

PRODUCT = """
    __global__ AICORE void product(__gm__ half* a, __gm__ half* b, __gm__ float* bias, __gm__ half* c) {
        auto a1 = (__cbuf__ half*)0, b1 = (__cbuf__ half*)4096;
        auto bias1 = (__cbuf__ float*)8192;
        auto a2 = (__ca__ half*)512;
        auto b2 = (__cb__ half*)0;
        auto sum = (__cc__ float*)1024;
        copy_gm_to_cbuf_multi_nd2nz_b16(a1, a, 0, 1, 32, 16, 0, 16, 32, 1, 0);
        load_gm_to_cbuf(b1, b, 0, 1, 0, 0, 0, inc);
        copy_gm_to_cbuf(bias1, bias, 0, 1, 2, 0, 0, PAD_NONE);
        pipe_barrier(PIPE_ALL);
        set_fmatrix(1 << 16 | 32);
        img2colv2_cbuf_to_ca(a2, a1, 16, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, false, false, 16);
        load_cbuf_to_cb(b2, b1, 0, 1, 0, 0, 0, true, inc);
        copy_cbuf_to_bt(64, bias1, 0, 1, 1, 0, 0);
        pipe_barrier(PIPE_ALL);
        mad(sum, a2, b2, 64, 32, 16, 16, 3, false, true, false);
        set_nd_para(1);
        copy_matrix_cc_to_gm(c, sum, 0, 16, 32, 16, 32, 3, F322F16, 1, false, true);
    }
"""


def test_a_product_from_intrinsics_alone(load_cpp, rng):
    a, b, bias = (rng.integers(-5, 6, shape).astype("f2") for shape in ((32, 16), (16, 16), 16))
    arguments = a, b, bias.astype("f4"), np.zeros((32, 16), "f2")
    run = load_cpp(PRODUCT).launch(*arguments)
    np.testing.assert_array_equal(run.outputs["c"], np.maximum(a @ b + bias, 0))
    assert_clean(run)
    with pytest.raises(npuviz.UnsupportedError, match="load_gm_to_cbuf on a5"):
        load_cpp(PRODUCT, arch="a5").launch(*arguments)


def test_the_atomic_mode_governs_tile_stores_until_one_sets_its_own(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void stores(__gm__ float* x, __gm__ float* out) {
            using Row = GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>>;
            Tile<TileType::Vec, float, 1, 8> tile;
            TASSIGN(tile, 0);
            set_mov_pad_val(0x40400000);
            copy_gm_to_ubuf_align_b32((__ubuf__ float*)0, x, 0, 1, 20, 1, 2, 0, 0);
            pipe_barrier(PIPE_ALL);
            Row first(out), second(out + 8), third(out + 16);
            set_atomic_max();
            set_atomic_f32();
            TSTORE(first, tile);
            TSTORE<decltype(tile), Row, AtomicType::AtomicAdd>(second, tile);
            TSTORE(third, tile);
        }
    """)
    run = kernel.launch(np.arange(5, dtype="f4"), np.full((3, 8), 2, "f4"))
    row = np.array([3, 0, 1, 2, 3, 4, 3, 3])
    np.testing.assert_array_equal(run.outputs["out"], [np.maximum(row, 2), row + 2, row])
    assert_clean(run)

"""A product in an MX format, and NumPy's idea of these formats."""

import ml_dtypes
import numpy as np

import npuviz
from npuviz import pto

E2M1, E4M3, E5M2, E8M0 = (
    ml_dtypes.float4_e2m1fn,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e8m0fnu,
)


def paired(numbers):
    """Round to E2M1 with ml_dtypes, and put the first of each two in the low bits of a byte."""
    codes = np.asarray(numbers, np.float32).astype(E2M1).view(np.uint8)
    return (codes[..., ::2] | codes[..., 1::2] << 4).view(pto.float4_e2m1x2_t)


def operands(rng, m, k, n):
    """Give a, its scales, b and its scales as floats that every format holds, and whose products sum exactly."""
    a, b = (rng.choice([-3, -1.5, -0.5, 0, 1, 2, 6], shape).astype(np.float32) for shape in ((m, k), (k, n)))
    return a, 2.0 ** rng.integers(-2, 3, (m, k // 32)), b, 2.0 ** rng.integers(-2, 3, (k // 32, n))


def expected(a, a_scales, b, b_scales):
    return (a * a_scales.repeat(32, 1)) @ (b * b_scales.repeat(32, 0))


def stored(scales, layout):
    """Lay out a matrix of scales as global memory holds it."""
    lines = (scales if layout.startswith("MX_A") else scales.T).astype(E8M0)
    if layout in ("MX_A_ZZ", "MX_B_NN"):
        return lines.reshape(-1, 16, lines.shape[1] // 2, 2).swapaxes(1, 2).copy()
    twos = lines.reshape(len(lines), -1, 2)
    return twos.copy() if layout in ("MX_A_ND", "MX_B_DN") else twos.swapaxes(0, 1).copy()


def hand_over(source, target):
    pto.set_flag(source, target, 0)
    pto.wait_flag(source, target, 0)


@npuviz.kernel(arch="a5")
def multiply(a, a_scales, b, b_scales, out, k, a_is_transposed, left_layout, right_layout, misplaces):
    (m, n), groups, mat = out.shape, k // 32, pto.TileType.Mat
    by_rows, by_cols = (pto.BLayout.RowMajor, pto.SLayout.RowMajor), (pto.BLayout.ColMajor, pto.SLayout.ColMajor)
    a_mat = pto.Tile(mat, a.dtype, m, k, *((by_rows[0], m, k, by_cols[1]) if a_is_transposed else ()))
    b_mat = pto.Tile(mat, b.dtype, k, n)
    a_scale_mat = pto.Tile(mat, E8M0, m, groups, by_rows[0], slayout=by_rows[1], fractal_size=32)
    b_scale_mat = pto.Tile(mat, E8M0, groups, n, by_cols[0], slayout=by_cols[1], fractal_size=32)
    left, right, total = pto.TileLeft(a.dtype, m, k), pto.TileRight(b.dtype, k, n), pto.TileAcc(np.float32, m, n)
    left_scales, right_scales = pto.TileLeftScale(E8M0, m, groups), pto.TileRightScale(E8M0, groups, n)
    for number, tile in enumerate((a_mat, b_mat, a_scale_mat, b_scale_mat)):
        pto.TASSIGN(tile, number << 16)
    for tile in (left, right, total):
        pto.TASSIGN(tile, 0 if k > 256 else 1024)
    pto.TGET_SCALE_ADDR(right_scales, right)
    if misplaces:
        pto.TASSIGN(left_scales, 0)
    else:
        pto.TGET_SCALE_ADDR(left_scales, left)

    pto.TLOAD(a_mat, pto.GlobalTensor(a, (m, k), layout=pto.Layout.DN if a_is_transposed else pto.Layout.ND))
    pto.TLOAD(b_mat, pto.GlobalTensor(b, (k, n)))
    pto.TLOAD(a_scale_mat, pto.GlobalTensor(a_scales, a_scales.shape, layout=pto.Layout(left_layout)))
    pto.TLOAD(b_scale_mat, pto.GlobalTensor(b_scales, b_scales.shape, layout=pto.Layout(right_layout)))
    hand_over(pto.PIPE_MTE2, pto.PIPE_MTE1)
    for dst, src in ((left, a_mat), (right, b_mat), (left_scales, a_scale_mat), (right_scales, b_scale_mat)):
        pto.TMOV(dst, src)
    hand_over(pto.PIPE_MTE1, pto.PIPE_M)
    pto.TMATMUL_MX(total, left, left_scales, right, right_scales)
    hand_over(pto.PIPE_M, pto.PIPE_FIX)
    pto.TSTORE(pto.GlobalTensor(out, (m, n)), total)


def launch(numbers, narrow=paired, layouts=("MX_A_ND", "MX_B_ND"), *, transposed=False, misplaces=False):
    a, a_scales, b, b_scales = numbers
    arrays = (
        narrow(a.T.copy() if transposed else a),
        stored(a_scales, layouts[0]),
        narrow(b),
        stored(b_scales, layouts[1]),
    )
    out, codes = np.zeros((len(a), b.shape[1]), np.float32), [pto.Layout[name].value for name in layouts]
    return multiply.launch(*arrays, out, len(b), transposed, *codes, misplaces, block_dim=1)

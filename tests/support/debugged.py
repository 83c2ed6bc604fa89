"""Runs that the debugger's tests ask questions of, in C++ and in Python."""

import numpy as np

import npuviz
from npuviz import examples, pto
from npuviz.pto import PIPE_MTE2, PIPE_MTE3, PIPE_V
from support import hand_over

WIDTH = 64


def row_at(address):
    row = pto.Tile(pto.TileType.Vec, pto.half, 1, WIDTH)
    pto.TASSIGN(row, address)
    return row


def fill(tile, array, start):
    pto.TLOAD(tile, pto.GlobalTensor(array + start, (WIDTH,)))


@npuviz.kernel
def python_add(x, y, z, n):
    xs, ys, zs = ([row_at((2 * array + s) * 2 * WIDTH) for s in range(2)] for array in range(3))
    block, blocks = pto.get_block_idx(), pto.get_block_num()
    first = n // WIDTH * block // blocks
    for t in range(first, n // WIDTH * (block + 1) // blocks):
        s = (t - first) % 2
        fill(xs[s], x, t * WIDTH)
        fill(ys[s], y, t * WIDTH)
        hand_over(PIPE_MTE2, PIPE_V)
        pto.TADD(zs[s], xs[s], ys[s])
        hand_over(PIPE_V, PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(z + t * WIDTH, (WIDTH,)), zs[s])
        hand_over(PIPE_MTE3, PIPE_MTE2)


def add(language, x=None, y=None, n=None):
    """Add 12 rows of 64 on 3 cores."""
    x = (np.arange(12 * WIDTH) / 4).astype("float16").reshape(12, WIDTH) if x is None else x
    y = x[::-1] * 3 if y is None else y
    kernel = python_add if language == "python" else npuviz.load(examples.path("pingpong_add"), defines={"TILE": WIDTH})
    return kernel.launch(x, y, np.zeros_like(x), n or x.size, block_dim=3)


def gemm(a, b, **options):
    (m, k), n = a.shape, b.shape[1]
    kernel = npuviz.load(examples.path("double_buffered_gemm"))
    return kernel.launch(a, b, np.zeros((m, n), "float32"), m, k, n, block_dim=2, **options)


def softmax(x):
    return npuviz.load(examples.path("softmax")).launch(x, np.zeros_like(x), *x.shape, block_dim=2)


def steps_where(run, **columns):
    chosen = np.ones(run.timeline.sizes["step"], bool)
    for name, value in columns.items():
        chosen &= run.timeline[name].values == value
    return np.flatnonzero(chosen).tolist()

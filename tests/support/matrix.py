"""Helpers for the tests of data movement and matrix products."""

import numpy as np

import npuviz
from npuviz import pto
from npuviz.pto import BLayout, SLayout

LAYOUTS = {
    None: (None, None),
    "ND": (BLayout.RowMajor, SLayout.NoneBox),
    "DN": (BLayout.ColMajor, SLayout.NoneBox),
    "NZ": (BLayout.ColMajor, SLayout.RowMajor),
    "ZN": (BLayout.RowMajor, SLayout.ColMajor),
}


def offsets(layout, rows, cols, unit):
    """Give the offset of each element of a matrix, where `unit` elements make 32 bytes."""
    r, c = np.indices((rows, cols))
    h, w = (unit, 16) if layout == "ZN" else (16, unit)
    (a, i), (b, j) = divmod(r, h), divmod(c, w)
    return {
        "ND": r * cols + c,
        "DN": c * rows + r,
        "NZ": b * rows * w + r * w + j,
        "ZZ": a * cols * h + b * h * w + i * w + j,
        "ZN": a * cols * h + c * h + i,
    }[layout]


def random(rng, shape, dtype):
    """Give small whole numbers, whose sums and products are exact in every type."""
    return rng.integers(-4, 5, shape).astype(dtype)


def tile(loc, dtype, rows, cols, layout="ND", valid=(None, None), address=0, **options):
    blocks, box = LAYOUTS[layout]
    made = pto.Tile(pto.TileType[loc], dtype, rows, cols, blocks, *valid, box, **options)
    pto.TASSIGN(made, address)
    return made


def settle():
    pto.pipe_barrier(pto.PIPE_ALL)


def loaded(loc, pointer, layout="ND", address=0, size=None):
    """Load a whole 2-D array into a new tile, which may be larger."""
    made = tile(loc, pointer.dtype, *(size or pointer.shape), layout, pointer.shape, address)
    pto.TLOAD(made, pto.GlobalTensor(pointer, pointer.shape))
    settle()
    return made


def operands_of(a, b):
    left, right = tile("Left", a.dtype, *a.shape, None), tile("Right", b.dtype, *b.shape, None)
    pto.TMOV(left, loaded("Mat", a, "NZ", 0x40000))
    pto.TMOV(right, loaded("Mat", b, "NZ", 0x50000))
    settle()
    return left, right


def acc_of(a, b):
    """Multiply two 2-D arrays of whole boxes."""
    acc = tile("Acc", np.int32 if a.dtype == np.int8 else np.float32, a.shape[0], b.shape[1], None)
    pto.TMATMUL(acc, *operands_of(a, b))
    settle()
    return acc


def launch(body, *arrays, arch="a2a3", **options):
    return npuviz.kernel(body, arch=arch).launch(*arrays, **{"block_dim": 1, **options})


def final(run, memory, dtype, address=0, core=0):
    """Give a buffer as the run left it, from a byte address."""
    run.seek(run.timeline.sizes["step"])
    return run.memory(memory).values[core, address:].view(dtype)


def messages(run):
    return "\n".join(finding.message for finding in run.findings if finding.severity != "note")

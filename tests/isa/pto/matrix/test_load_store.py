"""Loads and stores, against PTO's offset formulas written out element by element."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from support import kinds
from support.matrix import acc_of, final, launch, messages, offsets, random, tile

import npuviz
from npuviz import pto
from npuviz.pto import TLOAD, TSTORE, GlobalTensor, Layout, TileType, pipe_barrier

ARCHS = ["a2a3", "a5"]
DTYPES = [np.int8, np.float16, np.float32]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("arch", "loc", "source", "layout"),
    [
        *itertools.product(ARCHS, ["Vec", "Mat"], ["ND"], ["ND"]),
        *itertools.product(ARCHS, ["Vec", "Mat"], ["DN"], ["DN"]),
        *itertools.product(ARCHS, ["Vec", "Mat"], ["NZ"], ["NZ"]),
        *itertools.product(ARCHS, ["Mat"], ["ND"], ["NZ"]),
        *itertools.product(ARCHS, ["Mat"], ["DN"], ["ZN"]),
        ("a5", "Mat", "DN", "NZ"),
    ],
)
@pytest.mark.slow
def test_a_load_puts_each_element_where_the_layout_says(rng, arch, loc, source, layout, dtype):
    matrix, unit = random(rng, (32, 64), dtype), 32 // np.dtype(dtype).itemsize
    stored = np.empty(matrix.size, dtype)
    stored[offsets(source, 32, 64, unit)] = matrix

    def body(x):
        shape = (64 // unit, 2, 16, unit) if source == "NZ" else (32, 64)
        TLOAD(tile(loc, dtype, 64, 96, layout, (32, 64), 512), GlobalTensor(x, shape, layout=Layout[source]))

    run = launch(body, stored, arch=arch)
    memory = final(run, "UB" if loc == "Vec" else "L1", dtype, 512)
    np.testing.assert_array_equal(memory[offsets(layout, 64, 96, unit)[:32, :64]], matrix)
    assert kinds(run) == []


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("layout", ["ND", "DN"])
def test_five_strided_dimensions_go_in_and_out(rng, arch, layout):
    x, shape = random(rng, (3, 3, 4, 9, 11), np.float32), (2, 2, 3, 5, 7)
    strides = [stride // 4 for stride in x.strides]
    if layout == "DN":
        shape, strides = (*shape[:3], 7, 5), (*strides[:3], 1, strides[3])

    def body(x, y):
        t = tile("Vec", np.float32, 64, 64, layout, (60, 7) if layout == "ND" else (7, 60))
        TLOAD(t, GlobalTensor(x, shape, strides, Layout[layout]))
        pipe_barrier(pto.PIPE_ALL)
        TSTORE(GlobalTensor(y, shape, strides, Layout[layout]), t)

    run = launch(body, x, np.zeros_like(x), arch=arch)
    expected = np.zeros_like(x)
    part = expected[:2, :2, :3, :5, :7] = x[:2, :2, :3, :5, :7]
    np.testing.assert_array_equal(run.outputs["y"], expected)
    np.testing.assert_array_equal(final(run, "UB", np.float32)[: 60 * 64].reshape(60, 64)[:, :7], part.reshape(60, 7))
    assert kinds(run) == []


@pytest.mark.parametrize(("loc", "layout"), [("Vec", "NZ"), ("Mat", "NZ"), ("Mat", "ND"), ("Mat", "DN")])
def test_a_store_undoes_a_load_and_keeps_the_gaps(rng, loc, layout):
    x = random(rng, (4, 1024), np.float16)
    shape, strides = {"NZ": ((4, 2, 16, 16), (1024, 256, 16, 1)), "ND": ((4, 512), (1024, 1))}.get(
        layout, ((512, 4), (1, 1024))
    )

    def body(x, y):
        valid = (32, 64) if layout == "NZ" else shape
        t = tile(loc, np.float16, valid[0] + 16 - valid[0] % 16, valid[1] + 16 - valid[1] % 16, layout, valid)
        TLOAD(t, GlobalTensor(x, shape, strides, Layout[layout]))
        pipe_barrier(pto.PIPE_ALL)
        TSTORE(GlobalTensor(y, shape, strides, Layout[layout]), t)

    run = launch(body, x, np.zeros_like(x))
    np.testing.assert_array_equal(run.outputs["y"], np.where(np.arange(1024) < 512, x, 0))
    assert kinds(run) == []


@pytest.mark.parametrize(
    ("dtype", "pad", "value"),
    [
        (np.float32, pto.PadValue.Zero, 0),
        (np.float32, pto.PadValue.Min, -np.inf),
        (ml_dtypes.bfloat16, pto.PadValue.Max, np.inf),
        (np.int16, pto.PadValue.Min, -32768),
        (np.uint8, pto.PadValue.Max, 255),
        (np.float16, pto.PadValueCustom(-1.5, np.float16), -1.5),
    ],
)
def test_padding_reaches_only_the_next_block(dtype, pad, value):
    unit = 32 // np.dtype(dtype).itemsize

    def body(x):
        TLOAD(tile("Vec", dtype, 2, 2 * unit, valid=(2, 3), pad=pad), GlobalTensor(x, (2, 3)))

    run = launch(body, np.ones((2, 3), dtype))
    np.testing.assert_array_equal(final(run, "UB", dtype)[2 * unit : 3 * unit], [1] * 3 + [value] * (unit - 3))
    assert (final(run, "UB", np.uint8)[32:64] == 0xFF).all()


def test_without_a_pad_value_the_rest_of_the_block_is_spoiled():
    def body(x, y):
        whole = tile("Vec", np.float32, 1, 8)
        TLOAD(whole, GlobalTensor(x, (1, 8)))
        pipe_barrier(pto.PIPE_ALL)
        TLOAD(tile("Vec", np.float32, 1, 8, valid=(1, 3)), GlobalTensor(x, (1, 3)))
        pipe_barrier(pto.PIPE_ALL)
        TSTORE(GlobalTensor(y, (1, 8)), whole)

    assert kinds(launch(body, np.ones(8, np.float32), np.zeros(8, np.float32))) == ["uninitialized"]


@pytest.mark.parametrize(("arch", "second_row"), [("a2a3", 8), ("a5", 16)])
def test_a_row_shorter_than_the_tensor_steps_as_each_chip_does(arch, second_row):
    def body(x):
        TLOAD(tile("Vec", np.int32, 2, 8), GlobalTensor(x, (2, 16)))

    run = launch(body, np.arange(32, dtype=np.int32), arch=arch)
    assert final(run, "UB", np.int32)[8] == second_row
    assert "pairs a 2x16 tensor" in str(run.findings)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.float16, ml_dtypes.bfloat16])
def test_atomic_stores_from_several_cores_add_up(rng, dtype):
    x = random(rng, (3, 32), dtype)

    def body(x, y):
        t = tile("Vec", dtype, 1, 32)
        TLOAD(t, GlobalTensor(x + 32 * pto.get_block_idx(), (1, 32)))
        pipe_barrier(pto.PIPE_ALL)
        TSTORE(GlobalTensor(y, (1, 32)), t, atomic=pto.AtomicType.AtomicAdd)

    run = launch(body, x, np.ones(32, dtype), block_dim=3)
    np.testing.assert_array_equal(run.outputs["y"].values.astype(int), x.astype(int).sum(0) + 1)
    assert kinds(run) == []


@pytest.mark.parametrize(
    ("arch", "layout", "shape", "arrange"),
    [
        ("a2a3", "ND", (32, 48), lambda c: c),
        ("a2a3", "NZ", (3, 2, 16, 16), lambda c: c.reshape(32, 3, 16).transpose(1, 0, 2)),
        ("a5", "NZ", (6, 2, 16, 8), lambda c: c.reshape(32, 6, 8).transpose(1, 0, 2)),
        ("a2a3", "NC1HWC0", (1, 3, 4, 8, 16), lambda c: c.reshape(32, 3, 16).transpose(1, 0, 2)),
        ("a5", "NHWC", (1, 1, 4, 8, 48), lambda c: c),
        ("a5", "NCHW", (1, 1, 48, 4, 8), lambda c: c.T),
        ("a5", "NCDHW", (1, 48, 1, 4, 8), lambda c: c.T),
    ],
)
def test_a_product_is_stored_in_each_layout(rng, arch, layout, shape, arrange):
    a, b = random(rng, (32, 16), np.float16), random(rng, (16, 48), np.float16)

    def body(a, b, c):
        TSTORE(GlobalTensor(c, shape, layout=Layout[layout]), acc_of(a, b))

    run = launch(body, a, b, np.zeros(32 * 48, np.float32), arch=arch)
    np.testing.assert_array_equal(run.outputs["c"], arrange(a.astype(np.float32) @ b).ravel())
    assert kinds(run) == []
    assert run.timeline["pipe"][-1] == "FIX"


def test_moving_nothing_is_no_fault():
    def body(x):
        TLOAD(tile("Vec", np.float32, 2, 8, valid=(0, 0)), GlobalTensor(x, (0, 8)))

    assert messages(launch(body, np.ones(8, np.float32))) == ""


def test_a_prefetch_leaves_nothing_to_rely_on():
    def body(x, y):
        t = tile("Vec", np.float32, 2, 8)
        pto.TPREFETCH(t, GlobalTensor(x, (16, 8)))
        pipe_barrier(pto.PIPE_ALL)
        TSTORE(GlobalTensor(y, (2, 8)), t)

    assert kinds(launch(body, np.ones(128, np.float32), np.zeros(16, np.float32))) == ["uninitialized"]
    assert "out-of-bounds" in kinds(launch(body, np.ones(100, np.float32), np.zeros(16, np.float32)))


@pytest.mark.parametrize(
    ("arch", "statement", "expected"),
    [
        ("a2a3", lambda x: TLOAD(tile("Vec", np.float32, 16, 16), GlobalTensor(x, (16, 16))), "cannot pair half"),
        ("a2a3", lambda x: TLOAD(tile("Vec", np.half, 16, 16, "NZ"), GlobalTensor(x, (16, 16))), "ND tensor"),
        ("a2a3", lambda x: TLOAD(tile("Left", np.half, 16, 16, None), GlobalTensor(x, (16, 16))), "cannot load into"),
        ("a2a3", lambda x: TLOAD(tile("Mat", np.half, 16, 16, "NZ"), GlobalTensor(x, (32, 16))), "loads 32x16"),
        (
            "a2a3",
            lambda x: TLOAD(tile("Mat", np.half, 2, 16, valid=(2, 9)), GlobalTensor(x, (2, 9))),
            "multiples of 16",
        ),
        (
            "a2a3",
            lambda x: TLOAD(tile("Mat", np.half, 16, 16, "NZ"), GlobalTensor(x, (2, 16), (65536, 1))),
            "65,536 elements apart",
        ),
        (
            "a2a3",
            lambda x: TLOAD(tile("Mat", np.half, 16, 16, "NZ"), GlobalTensor(x, (16, 16), layout=Layout.DN)),
            "from DN to NZ exists on a5, but not on a2a3",
        ),
        (
            "a5",
            lambda x: TLOAD(tile("Vec", np.half, 1, 16), GlobalTensor(x, (16,), (2,))),
            "ignores the tensor's stride",
        ),
        ("a5", lambda x: TSTORE(GlobalTensor(x, (16, 16)), tile("Mat", np.half, 16, 16)), "exists on a2a3"),
        ("a2a3", lambda x: TSTORE(GlobalTensor(x, (1, 16)), tile("Vec", np.half, 1, 16), relu=1), "only to an Acc"),
        (
            "a2a3",
            lambda x: TSTORE(GlobalTensor(x.view(np.uint16), (1, 16)), tile("Vec", np.uint16, 1, 16), atomic=1),
            "cannot add uint16_t atomically",
        ),
        ("a2a3", lambda x: pto.copy_ubuf_to_cbuf(0, 0, 0, 1, 1, 0, 0), "`copy_ubuf_to_cbuf` exists on a5"),
    ],
)
def test_broken_limits_are_findings(arch, statement, expected):
    assert expected in messages(launch(lambda x: statement(x), np.zeros(1024, np.float16), arch=arch))


def test_views_alias_their_source():
    def body(x, y):
        whole = tile("Vec", np.int32, 4, 16, address=256)
        TLOAD(whole, GlobalTensor(x, (4, 16)))
        pipe_barrier(pto.PIPE_ALL)
        tall, corner = pto.Tile(TileType.Vec, np.int32, 8, 8), pto.Tile(TileType.Vec, np.int32, 4, 16, None, 2, 8)
        pto.TRESHAPE(tall, whole)
        pto.TSUBVIEW(corner, whole, 2, 8)
        TSTORE(GlobalTensor(y, (8, 8)), tall)
        TSTORE(GlobalTensor(y + 64, (2, 8)), corner)

    x = np.arange(64, dtype=np.int32).reshape(4, 16)
    run = launch(body, x, np.zeros(80, np.int32))
    np.testing.assert_array_equal(run.outputs["y"], [*x.ravel(), *x[2:, 8:].ravel()])
    with pytest.raises(npuviz.CompileError, match="one size, not 32 and 64 bytes"):
        launch(lambda: pto.TRESHAPE(tile("Vec", np.int32, 1, 8), tile("Vec", np.int32, 2, 8)))

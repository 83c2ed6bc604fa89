"""Moves between Vec tiles and between the cores of a block, and fills of Mat tiles."""

import numpy as np
import pytest
from support import kinds
from support.matrix import acc_of, final, launch, loaded, messages, offsets, random, settle, tile

from npuviz import pto
from npuviz.pto import TEXTRACT, TINSERT, TLOAD, TMOV, GlobalTensor, Layout

ARCHS = ["a2a3", "a5"]


def laid_out(matrix, layout):
    flat = np.empty(matrix.size, matrix.dtype)
    flat[offsets(layout, *matrix.shape, 32 // matrix.itemsize)] = matrix
    return flat.reshape(1, -1)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("layout", ["ND", "NZ"])
@pytest.mark.parametrize(("shape", "at"), [((16, 32), (16, 16)), ((5, 16), (0, 32)), ((1, 1), (7, 0))])
def test_a_window_is_extracted_and_inserted(arch, layout, shape, at):
    x = np.arange(32 * 64).reshape(32, 64).astype(np.int16)

    def body(x):
        loaded("Vec", x)
        large, small = tile("Vec", np.int16, 32, 64, layout), tile("Vec", np.int16, 16, 32, layout, shape, 0x2000)
        TEXTRACT(small, large, *at)
        settle()
        TINSERT(large, small, 0, 0)

    run = launch(body, laid_out(x, layout), arch=arch)
    x[: shape[0], : shape[1]] = x[at[0] :, at[1] :][: shape[0], : shape[1]].copy()
    if (arch, layout, shape) == ("a5", "NZ", (1, 1)):
        x[0, 1:16] = -1  # A5 inserts the whole block, never-written bytes and all
    np.testing.assert_array_equal(final(run, "UB", np.int16)[offsets(layout, 32, 64, 16)], x)
    assert kinds(run) == []
    extracting = run.timeline["pipe"].values[run.timeline.op.values == "TEXTRACT"]
    assert list(extracting) == (["V", "S", "V"] if shape == (1, 1) else ["V"])


@pytest.mark.parametrize(("arch", "copied"), [("a2a3", 8), ("a5", 3)])
def test_tmov_copies_what_both_have_valid_in_each_chips_unit(arch, copied):
    x = np.arange(64, dtype=np.float32).reshape(4, 16)

    def body(x, zeros):
        loaded("Vec", zeros, address=0x1000)
        TMOV(tile("Vec", np.float32, 4, 16, valid=(2, 3), address=0x1000), loaded("Vec", x))

    expected = np.zeros_like(x)
    expected[:2, :copied] = x[:2, :copied]
    run = launch(body, x, np.zeros_like(x), arch=arch)
    np.testing.assert_array_equal(final(run, "UB", np.float32, 0x1000)[:64], expected.ravel())


@pytest.mark.parametrize(
    ("arch", "move", "layout", "rows"),
    [("a5", TMOV, "NZ", 32), ("a5", TMOV, "NZ", 33), ("a5", TMOV, "ZN", 32), ("a2a3", TEXTRACT, "NZ", 48)],
)
def test_plain_rows_become_boxes(rng, arch, move, layout, rows):
    x = random(rng, (32, 48), np.half)

    def body(x):
        compact = pto.CompactMode.RowPlusOne if rows == 33 else pto.CompactMode.Null
        move(tile("Vec", np.half, rows, 48, layout, (32, 48), 0x2000, compact=compact), loaded("Vec", x))

    run = launch(body, x, arch=arch)
    np.testing.assert_array_equal(final(run, "UB", np.half, 0x2000)[offsets(layout, rows, 48, 16)[:32]], x)
    assert kinds(run) == []


def test_an_odd_number_of_bytes_spoils_the_scratch_space_on_a2a3():
    def body(x, y):
        kept = loaded("Vec", x, address=184 * 1024)
        TEXTRACT(tile("Vec", np.int8, 16, 32, "NZ", (16, 31), 0x1000), loaded("Vec", x))
        settle()
        pto.TSTORE(GlobalTensor(y, y.shape), kept)

    assert kinds(launch(body, np.ones((16, 32), np.int8), np.zeros((16, 32), np.int8))) == ["overlap"]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (lambda a: TEXTRACT(tile("Vec", np.half, 4, 16, address=4096), a, 0, 4), "column 4"),
        (lambda a: TINSERT(a, tile("Vec", np.half, 4, 16, address=4096), 30, 0), "covers 4x16 elements from (30, 0)"),
        (lambda a: TMOV(tile("Vec", np.half, 32, 32, "DN", address=4096), a), "copies the bytes of the ND tile"),
        (lambda a: TMOV(tile("Vec", np.half, 16, 32, address=4096), a), "copies the 32x32 tile"),
        (lambda a: TMOV(pto.Tile(pto.TileType.Vec, np.half, 32, 32), a), "which has no address"),
        (lambda a: pto.TPRINT(pto.Tile(pto.TileType.Vec, np.half, 32, 32)), "which has no address"),
        (lambda a: TMOV(tile("Mat", np.half, 32, 32), a), "from Vec to Mat exists on a5"),
    ],
)
def test_broken_limits_are_findings(statement, expected):
    assert expected in messages(launch(lambda: statement(tile("Vec", np.half, 32, 32)), core_type="vector"))


def test_mat_tiles_are_filled_and_padded_by_mte2(rng):
    x = random(rng, (5, 20), np.half)

    def body(x):
        t = tile("Mat", np.half, 32, 48, "NZ", (5, 20))
        pto.TEXPANDS(t, 7)
        pto.TEXPANDS(tile("Mat", np.half, 16, 16, "NZ", (1, 1), 0x1000), 7)
        settle()
        TLOAD(t, GlobalTensor(x, x.shape, layout=Layout.ND))
        pto.TFILLPAD(t, t)

    run = launch(body, x)
    np.testing.assert_array_equal(final(run, "L1", np.half)[offsets("NZ", 32, 48, 16)], np.pad(x, [(0, 27), (0, 28)]))
    assert (final(run, "L1", np.half, 0x1000)[:256] == 7).all()
    assert set(run.timeline["pipe"].values) == {"S", "MTE2"}
    assert kinds(run) == []


@pytest.mark.parametrize(
    ("mode", "layout", "parts"),
    [
        ("SingleModeVec0", "ND", [np.s_[:, :], None]),
        ("SingleModeVec1", "DN", [None, np.s_[:, :]]),
        ("DualModeSplitM", "ND", [np.s_[:16], np.s_[16:]]),
        ("DualModeSplitN", "ND", [np.s_[:, :32], np.s_[:, 32:]]),
        ("SingleModeVec1", "NZ", [None, np.s_[:, :]]),
    ],
)
def test_a5_hands_a_product_to_the_vector_cores(rng, mode, layout, parts):
    a, b = random(rng, (32, 16), np.half), random(rng, (16, 64), np.half)

    def body(a, b):
        if pto.is_cube():
            TMOV(tile("Vec", np.float32, 32, 64, layout), acc_of(a, b), mode=pto.AccToVecMode[mode])

    run = launch(body, a, b, arch="a5")
    for core, part in enumerate(parts):
        got = final(run, "UB", np.float32, core=core)[offsets(layout, 32, 64, 8)]
        expected = np.full((32, 64), np.nan)
        if part:
            values = (a.astype(np.float32) @ b)[part]
            expected[: values.shape[0], : values.shape[1]] = values
        np.testing.assert_array_equal(got, expected)
    assert kinds(run) == []


@pytest.mark.parametrize("layout", ["ND", "NZ", "ZN"])
@pytest.mark.parametrize("signals", [False, True])
def test_a5_vector_cores_each_fill_half_of_a_mat_tile(rng, layout, signals):
    x = random(rng, (32, 32), np.half)

    def body(x):
        mat = tile("Mat", np.half, 32, 32, layout)
        if pto.is_cube():
            for event in (0, 16) * signals:
                pto.wait_intra_block(pto.PIPE_MTE1, event)
            pto.copy_cbuf_to_ubuf(0x1000, 0, 0, 1, 64, 0, 0)
            return
        half = pto.get_subblockid()
        TLOAD(tile("Vec", np.half, 1, 512), GlobalTensor(x + 512 * half, (1, 512)))
        settle()
        TINSERT(mat, tile("Vec", np.half, 16, 32, layout), 16 * half, 0)
        if signals:
            pto.set_intra_block(pto.PIPE_MTE3, 0)

    run = launch(body, np.stack([laid_out(part, layout) for part in np.split(x, 2)]), arch="a5")
    np.testing.assert_array_equal(final(run, "L1", np.half)[offsets(layout, 32, 32, 16)], x)
    assert ("race" in kinds(run)) == (not signals)
    if signals:
        np.testing.assert_array_equal(final(run, "UB", np.half, 0x1000)[offsets(layout, 32, 32, 16)], x)

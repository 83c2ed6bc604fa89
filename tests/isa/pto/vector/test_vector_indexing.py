"""Gathering, scattering and sorting."""

import numpy as np
import pytest
from support import hand_over, kinds
from support.vector import Case, Operand, blank, make_test, numbers

import npuviz
from npuviz import pto

A2A3, A5 = ("a2a3",), ("a5",)
a = numbers(np.float32, 4, 16)
whole = Operand(a, cols=16)
indices = numbers(np.int32, 3, 5, low=0, high=64)
distinct = np.int32([[9, 0, 63], [17, 2, 40]])
scores, labels = numbers(np.float32, 1, 128).round(), np.arange(128, dtype=np.uint32)[None]


def scattered(places, values):
    out = np.zeros(64, np.float32)
    out[places] = values
    return out.reshape(4, 16)


def entries(values, names, group):
    """Sort each group of scores, largest first and equal ones in order, into 8-byte entries."""
    pairs = list(zip(values.ravel().tolist(), names.ravel().tolist(), strict=True))
    ordered = [
        pair for at in range(0, len(pairs), group) for pair in sorted(pairs[at : at + group], key=lambda p: -p[0])
    ]
    layout = np.dtype({"names": ["score", "index"], "formats": [values.dtype, "u4"], "offsets": [0, 4]})
    out = np.zeros(len(ordered), layout)
    out["score"], out["index"] = zip(*ordered, strict=True)
    return out.view(values.dtype)[None]


def bits(values):
    return values.view(f"u{values.itemsize}")


def sorting(call, wanted, python="", **operands):
    return Case(call, operands | {"d": blank(wanted.dtype, *wanted.shape)}, {"d": bits(wanted)}, python=python)


lists = entries(scores, labels, 32)
first, second, third = lists[:, :64], lists[:, 64:128], lists[:, 128:192]
room = blank(np.float32, 1, 256)
# Its last score is in the middle of the second list's.
high, low = entries(np.float32([9, 7, 5, 4]), np.arange(4), 4), entries(np.float32([8, 6, 2, 1]), np.arange(4, 8), 4)

test_indexing = make_test([
    Case(
        "TGATHER(d, x, k, tmp)", {"x": whole, "k": indices, "tmp": blank(np.int32, 8, 256)}, {"d": a.ravel()[indices]}
    ),
    Case(
        "TGATHER<D, X, MaskPattern::P1010>(d, x)", {"x": a}, {"d": a[:, 1::2].reshape(1, -1)},
        python="TGATHER(d, x, maskPattern=MaskPattern.P1010)",
    ),
    Case(
        "TGATHER<D, X, MaskPattern::P0100, GatherAxis::GATHER_COL>(d, x)", {"x": a}, {"d": a[2:3]},
        python="TGATHER(d, x, maskPattern=MaskPattern.P0100, axis=GatherAxis.GATHER_COL)",
    ),
    *(
        Case(
            "TGATHER<D, X, K, N, TMP, CmpMode::GT>(d, x, k, n, tmp, 100)",
            {"x": np.float32([[1, 5, 3, 7]]), "k": np.uint32([[3]]), "tmp": blank(np.uint8, 1, 8)},
            {"d": np.int32([[101, 103]]), "n": np.int32([[count]])}, archs,
            python="TGATHER(d, x, k, n, tmp, 100, cmpMode=CmpMode.GT)",
        )
        for archs, count in ((A2A3, 2), (A5, 8))
    ),
    Case("TGATHERB(d, x, k)", {"x": whole, "k": np.uint32([[96, 0]])}, {"d": np.hstack([a[1:2, 8:], a[:1, :8]])}),
    Case(
        "TSCATTER(d, x, k)", {"x": a[:2, :3], "k": distinct, "d": blank(np.float32, 4, 16, cols=16)},
        {"d": scattered(distinct, a[:2, :3])},
    ),
    Case(
        "TSCATTER<MaskPattern::P0010>(d, x)", {"x": a[:, :4]}, {"d": scattered(np.s_[1::4], a[:, :4].ravel())},
        python="TSCATTER(d, x, maskPattern=MaskPattern.P0010)",
    ),
    Case(
        "TSCATTER<MaskPattern::P1010, ScatterAxis::SCATTER_COL>(d, x)", {"x": a[1::2]},
        {"d": a * np.float32([[0], [1]] * 2)},
        python="TSCATTER(d, x, maskPattern=MaskPattern.P1010, axis=ScatterAxis.SCATTER_COL)",
    ),
    sorting("TSORT32(d, x, k)", lists, x=scores, k=labels),
    sorting(
        "TSORT32(d, x, k, tmp)", entries(scores[:, :45].astype(np.float16), labels[:, :45], 32),
        x=scores[:, :45].astype(np.float16), k=labels[:, :45],
    ),
    sorting("TMRGSORT(d, x, 64)", entries(scores, labels, 128), x=lists),
    sorting(
        "MrgSortExecutedNumList n; TMRGSORT<D, T, X, Y, Z, false>(d, n, t, x, y, z)",
        entries(scores[:, :96], labels[:, :96], 96)[:, :40], "TMRGSORT(d, t, x, y, z)",
        t=room, x=first, y=second, z=third,
    ),
    sorting(
        "MrgSortExecutedNumList n; TMRGSORT<D, T, X, Y, true>(d, n, t, x, y);"
        "if (n.mrgSortList0 != 4 || n.mrgSortList1 != 2) __builtin_trap()",
        entries(np.float32([9, 8, 7, 6, 5, 4]), np.array([0, 4, 1, 5, 2, 3]), 6),
        "TMRGSORT(d, t, x, y, exhausted=True)", t=room, x=high, y=low,
    ),
])  # fmt: skip

TABLE = numbers(np.float32, 6, 8)
NAMED = np.int32([4, 0, 7, 4, 1, 2, 3, 5])


def look_up(arch, call, named=NAMED):
    """Run `call(tile, table, indices)` on an 8x8 tile of ones, between the flags that a vector instruction needs."""

    @npuviz.kernel(arch=arch)
    def kernel(table, named, out):
        tile, where = pto.Tile(pto.TileType.Vec, np.float32, 8, 8), pto.Tile(pto.TileType.Vec, np.int32, 8, 8)
        pto.TASSIGN(tile, 0)
        pto.TASSIGN(where, 256)
        pto.TLOAD(tile, pto.GlobalTensor(out, (8, 8)))
        pto.TLOAD(where, pto.GlobalTensor(named, (8, 8)))
        hand_over(pto.PIPE_MTE2, pto.PIPE_V)
        call(tile, pto.GlobalTensor(table, (6, 8)), where)
        hand_over(pto.PIPE_V, pto.PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(out, (8, 8)), tile)

    return kernel.launch(TABLE, np.resize(named, (8, 8)), np.ones((8, 8), np.float32), block_dim=1)


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
@pytest.mark.parametrize(
    ("oob", "rows"), [("Clamp", NAMED.clip(0, 5)), ("Wrap", NAMED % 6), ("Zero", NAMED.clip(0, 6))]
)
def test_mgather_takes_rows(arch, oob, rows):
    run = look_up(arch, lambda *operands: pto.MGATHER(*operands, oob=pto.GatherOOB[oob]))
    assert not kinds(run)
    np.testing.assert_array_equal(run.outputs["out"], np.vstack([TABLE, np.zeros(8)])[rows])


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
def test_mgather_takes_elements(arch, rng):
    named = rng.integers(0, 48, (8, 8), np.int32)
    run = look_up(arch, lambda *operands: pto.MGATHER(*operands, mode=pto.Coalesce.Elem), named)
    assert not kinds(run)
    np.testing.assert_array_equal(run.outputs["out"], TABLE.ravel()[named])


def test_an_index_beyond_the_table_is_named():
    run = look_up("a2a3", pto.MGATHER)
    assert any("finds index 7 in `where`, but the table has 6 rows" in found.message for found in run.findings)


@pytest.mark.parametrize("arch", ["a2a3", "a5"])
@pytest.mark.parametrize("atomic", ["NONE", "Add"])
def test_mscatter_skips_and_accumulates(arch, atomic):
    def call(tile, table, where):
        pto.MSCATTER(table, tile, where, atomic=pto.ScatterAtomicOp[atomic], oob=pto.ScatterOOB.Skip)

    run = look_up(arch, call, np.int32([4, 0, 7, 4, 9, 9, 9, 9]))
    wanted = TABLE.copy()
    for row in (4, 0, 4):
        wanted[row] = 1 + (wanted[row] if atomic == "Add" else 0)
    assert not kinds(run)
    np.testing.assert_array_equal(run.outputs["table"], wanted)


def test_cpp_gathers_rows_and_scatters_elements(load_cpp):
    kernel = load_cpp("""
        template <typename T, int Rows> using Global = GlobalTensor<T, Shape<1, 1, 1, Rows, 8>, Stride<1, 1, 1, 8, 1>>;
        __global__ AICORE void kernel(__gm__ float* table, __gm__ int32_t* named, __gm__ float* out) {
          Tile<TileType::Vec, float, 1, 8> row;
          Tile<TileType::Vec, int32_t, 1, 8> where;
          TASSIGN(row, 0); TASSIGN(where, 32);
          Global<float, 6> from(table); Global<float, 1> to(out); Global<int32_t, 1> indices(named);
          TLOAD(where, indices);
          set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
          Tile<TileType::Vec, int32_t, 1, 8, BLayout::RowMajor, 1, 1> first;
          TRESHAPE(first, where);
          MGATHER(row, from, first);
          MSCATTER<Coalesce::Elem, ScatterAtomicOp::Add>(to, row, where);
        }""")
    run = kernel.launch(TABLE, NAMED, np.zeros(8, np.float32), block_dim=1)
    assert not kinds(run)
    np.testing.assert_allclose(run.outputs["out"], np.bincount(NAMED, TABLE[4]), 1e-6)


def test_mgather_fills_a_mat_tile():
    @npuviz.kernel
    def kernel(table, named):
        rows = pto.Tile(pto.TileType.Mat, np.float32, 16, 8)
        pto.TASSIGN(rows, 0)
        pto.MGATHER(rows, pto.GlobalTensor(table, (6, 8)), pto.GlobalTensor(named, (1, 16)))

    named = np.arange(16, dtype=np.int32) * 5 % 6
    run = kernel.launch(TABLE, named, block_dim=1)
    run.seek(run.timeline.sizes["step"])
    assert not kinds(run)
    np.testing.assert_array_equal(run.tile("rows"), TABLE[named])

"""Tiles that share bytes, fields that overflow, NaN and offsets that wrap, each beside its correct twin."""

import re

import numpy as np
import pytest
from support import hand_over, kinds

import npuviz
from npuviz import pto
from npuviz.api.run import record_of

X = np.linspace(1, 2, 4096, dtype="f4")


def vec(address, rows=8, cols=64, dtype="f4", *more, **options):
    tile = pto.Tile(pto.TileType.Vec, dtype, rows, cols, *more, **options)
    pto.TASSIGN(tile, address)
    return tile


def column(address, rows=8):
    return vec(address, rows, 1, "f4", pto.BLayout.ColMajor)


def run(lines, tiles, x=X, arch="a2a3", barriers=True, **options):
    """Run calls on tiles, which `tiles` makes. `load` and `store` move a tile's valid region."""

    @npuviz.kernel(arch=arch)
    def kernel(x, out):
        def tensor(pointer, tile):
            return pto.GlobalTensor(pointer.view(tile.DType), (tile.GetValidRow(), tile.GetValidCol()))

        names = eval(f"dict({tiles})", globals())
        helpers = {
            "load": lambda tile: pto.TLOAD(tile, tensor(x, tile)),
            "store": lambda tile: pto.TSTORE(tensor(out, tile), tile),
            "x": x,
        }
        for number, line in enumerate(lines.split(";")):
            exec(compile("\n" * number + line.strip(), "calls", "exec"), vars(pto) | helpers, names)
            if barriers:
                pto.pipe_barrier(pto.PIPE_ALL)

    return kernel.launch(x, np.zeros_like(x), **options)


def complaints(launched):
    return [finding for finding in launched.findings if finding.severity != "note"]


IN_PLACE = [  # a call, its tiles with AT for one address, an address that is wrong, and one that is right
    ("TTRANS(b, a, t)", "a=vec(0, 8, 8), b=vec(AT, 8, 8), t=vec(8192, 8, 16)", 128, 256),
    ("TTRANS(a, a, t)", "a=vec(0, 16, 16), t=vec(AT, 16, 16)", 512, 1024),
    ("TABS(b, a)", "a=vec(256), b=vec(AT)", 512, 0),
    ("TMOV(b, a)", "a=vec(256), b=vec(AT)", 512, 0),
    ("TCVT(b, a, RoundMode.CAST_NONE)", "a=vec(1024, dtype='f2'), b=vec(AT)", 1024, 0),
    ("TROWEXPANDMUL(b, a, s, t)", "a=vec(0), b=vec(4096), s=column(8192), t=vec(AT)", 0, 16384),
    ("TROWEXPANDMUL(a, a, s)", "a=vec(AT), s=column(8192)", 184 * 1024, 0),
    ("TCOLEXPANDSUB(a, a, r)", "a=vec(0), r=vec(AT, 1)", 0, 2048),
    ("TRECIP(b, a)", "a=vec(256), b=vec(AT)", 0, 4096),
    ("TXOR(b, a, a, t)", "a=vec(0, dtype='i2'), b=vec(4096, dtype='i2'), t=vec(AT, dtype='i2')", 4096, 8192),
    ("TCOLMAX(r, a)", "a=vec(0), r=vec(AT, 1)", 256, 0),
    ("TSCATTER(b, a, maskPattern=MaskPattern.P0101)", "a=vec(0, 1), b=vec(AT, 1, 128)", 0, 256),
    ("TROWSUM(s, a, t)", "a=vec(0, 8, 256), t=vec(AT, 8, 256), s=column(32768)", 1024, 0),
]


@pytest.mark.parametrize(("call", "tiles", "wrong", "right"), IN_PLACE)
def test_operands_that_must_be_apart(call, tiles, wrong, right):
    assert kinds(run(call, tiles.replace("AT", str(wrong)))) == ["invalid-instruction"]
    assert kinds(run(call, tiles.replace("AT", str(right)))) == []


@pytest.mark.parametrize(("arch", "expected"), [("a2a3", []), ("a5", ["invalid-instruction"])])
def test_only_a_transpose_through_tmp_works_in_place(arch, expected):
    assert kinds(run("TTRANS(a, a, t)", "a=vec(0, 16, 16), t=vec(4096, 16, 16)", arch=arch)) == expected


@pytest.mark.parametrize("shift", range(-576, 577, 96))
def test_a_shifted_result_is_reported_just_when_repeat_by_repeat_gives_other_values(shift):
    memory = np.arange(1, 1025.0)
    source, target = 256, 256 + shift // 4
    meant = -memory[source : source + 128]
    for start in (0, 64):
        memory[target + start :][:64] = -memory[source + start :][:64]
    is_spoiled = not np.array_equal(memory[target : target + 128], meant)
    assert bool(kinds(run("TNEG(b, a)", f"a=vec(1024, 2), b=vec({1024 + shift}, 2)"))) == is_spoiled


@pytest.mark.parametrize(
    "call", ["TROWEXPANDMUL(b, a, s)", "TDIVS(b, a, 3)", "TRECIP(b, a)", "TRSQRT(b, a, t)", "TTRANS(b, a, t)"]
)
def test_a_barrier_between_stages_does_not_cover_the_result(call):
    tiles = "a=vec(0, 16, 16), b=vec(4096, 16, 16), t=vec(8192, 16, 16), s=column(16384, 16), c=vec(20480)"
    assert kinds(run(f"{call}; TABS(b, b)", tiles, barriers=False)) == ["race"]
    assert not run(f"{call}; pipe_barrier(PIPE_V); TABS(b, b)", tiles, barriers=False).findings
    assert not run(f"TABS(c, c); {call}; TABS(c, c)", tiles, barriers=False).findings


@pytest.mark.parametrize(
    ("shape", "fits"), [((255, 8), True), ((256, 8), False), ((2, 2040), True), ((2, 2048), False)]
)
def test_a_column_broadcast_has_8_bits_for_its_rows_and_their_distance(shape, fits):
    tiles = f"a=vec(0, *{shape}), r=vec(65536, 1, {shape[1]})"
    assert kinds(run("TCOLEXPANDADD(a, a, r)", tiles)) == ([] if fits else ["invalid-instruction"])
    assert kinds(run(f"a.SetValidShape(*{shape}); TCOLEXPANDADD(a, a, r)", tiles)) == []


@pytest.mark.parametrize("stores", [False, True])
@pytest.mark.parametrize(("rows", "gap", "fits"), [(2, 65535, True), (2, 65536, False), (1, 65536, True)])
def test_the_gap_of_an_l1_copy_has_16_bits(stores, rows, gap, fits):
    @npuviz.kernel
    def kernel(x):
        tile = pto.Tile(pto.TileType.Mat, "f2", 16, 16, pto.BLayout.RowMajor, rows, 16)
        pto.TASSIGN(tile, 0)
        tensor = pto.GlobalTensor(x, (rows, 16), (16 * (gap + 1), 1))
        pto.TLOAD(tile, pto.GlobalTensor(x, (rows, 16)) if stores else tensor)
        hand_over(pto.PIPE_MTE2, pto.PIPE_MTE3)
        pto.TSTORE(tensor if stores else pto.GlobalTensor(x, (rows, 16)), tile)

    assert kinds(kernel.launch(np.zeros(16 * 65538, "f2"))) == ([] if fits else ["invalid-instruction"])


PAIR = "a=vec(0), b=vec(1024), c=vec(8192)"


@pytest.mark.parametrize(
    ("lines", "tiles", "words"),
    [
        ("load(a); load(b); TADD(c, a, b); store(c)", PAIR, "`TLOAD` overwrites `a` through `b`"),
        ("load(a); TABS(b, a); TADD(c, a, b); store(c)", "a=vec(0), b=vec(0), c=vec(8192)", "`TABS` overwrites `a`"),
        ("TEXPANDS(a, 1); load(b); store(b); store(a)", PAIR, "`TSTORE` reads `a`"),
        (
            "load(a); load(k); TROWSUM(s, a, t); store(k)",
            "a=vec(0, 8, 128), k=vec(4096, 8, 128), t=vec(4096, 8, 128), s=column(8192)",
            "`TROWSUM` overwrites `k` through its working space `t`",
        ),
    ],
)
def test_a_live_tile_that_is_overwritten(lines, tiles, words):
    (finding,) = complaints(run(lines, tiles))
    assert finding.kind == "overlap" and words in re.sub(r"names\['(.)'\]", r"\1", finding.message)


@pytest.mark.parametrize(
    ("lines", "tiles"),
    [
        ("load(a); store(a); load(b); store(b); load(a); store(a)", PAIR),
        ("load(a); TABS(b, b); store(b); store(a)", "a=vec(0), b=vec(512, 2)"),
        ("load(a); load(b); store(a)", "a=vec(0), b=vec(512, 2)"),
        ("load(a); TSUBVIEW(b, a, 2, 0); load(b); store(b); store(a)", "a=vec(0), b=vec(9216, 2)"),
        ("load(a); TRESHAPE(b, a); load(b); store(b); store(a)", "a=vec(0), b=vec(9216, 4, 128)"),
        ("TEXPANDS(a, 0); load(b); store(b); store(a)", "a=vec(0), b=vec(512, 2)"),
        ("load(a); TABS(b, a); TABS(b, a); store(b)", "a=vec(0), b=vec(0)"),
        (
            "load(a); TFILLPAD(b, a); TEXP(b, b); store(b); store(a)",
            "a=vec(0, valid_cols=40), b=vec(0, pad=pto.PadValue.Zero)",
        ),
        (
            "load(a); store(a); load(b); store(b); a.SetValidRow(2); load(a); a.SetValidRow(8); TABS(c, a)",
            PAIR,
        ),
    ],
)
def test_reused_room_and_views_are_clean(lines, tiles):
    assert not complaints(run(lines, tiles))


def with_first(value):
    return np.r_[np.float32(value), X[1:]]


APART = "a=vec(0), b=vec(4096), h=vec(8192, dtype='f2'), s=column(16384), t=vec(20480)"


@pytest.mark.parametrize(
    ("lines", "maker"),
    [
        ("load(a); TSUB(b, a, a); TDIV(b, b, b); TADD(b, b, a); store(b)", "TDIV"),
        ("load(a); TNEG(b, a); TSQRT(b, b); TCVT(h, b, RoundMode.CAST_RINT); store(h)", "TSQRT"),
        ("TEXPANDS(a, float('-inf')); TROWMAX(s, a, t); TROWEXPANDSUB(a, a, s); store(a)", "TROWEXPANDSUB"),
        ("load(a); TNEG(a, a); TLOG(b, a); TSQRT(a, a); store(a)", "TSQRT"),
        ("load(a); TNEG(b, a); TLOG(b, b); TADDS(a, a, b.GetValue(0)); store(a)", "TLOG"),
    ],
)
def test_a_nan_is_blamed_on_its_maker(lines, maker):
    (finding,) = complaints(run(lines, APART))
    assert finding.kind == "nan" and finding.message.startswith(f"`{maker}`")


@pytest.mark.parametrize(
    ("lines", "x"),
    [
        ("load(a); TADD(a, a, a); store(a)", with_first("nan")),
        ("load(a); TADD(a, a, a); TSUB(a, a, a); store(a)", with_first("inf")),
        ("load(a); TEXP(a, a); store(a)", with_first(100)),
        ("load(a); TMULS(a, a, float('nan')); store(a)", X),
        ("TEXPANDS(a, float('nan')); TABS(a, a); store(a)", X),
        ("load(a); TSQRT(a, a); a.SetValidRow(1); store(a)", np.r_[with_first("nan")[:64], -X[64:]]),
        ("load(a); TSQRT(b, a); store(b); store(a)", -X),
    ],
)
def test_other_values_that_are_not_finite_are_clean(lines, x):
    assert not complaints(run(lines, APART, x))


@pytest.mark.parametrize(
    ("offset", "words"),
    [(2**32 - 64, "-64 elements has wrapped"), (-(2**31) + 64, "probably wrapped"), (-64, ""), (2**20, "")],
)
def test_an_offset_far_outside_is_said_to_have_wrapped(offset, words):
    (finding,) = complaints(run(f"TLOAD(a, GlobalTensor(x + {offset}, (8, 64)))", "a=vec(0)"))
    assert finding.kind == "out-of-bounds"
    assert words in finding.message and ("wrapped" in finding.message) == bool(words)


@pytest.mark.parametrize(("index", "expected"), [("i8", []), ("u4", ["wrapped-offset"]), ("i4", ["out-of-bounds"])])
def test_an_offset_into_a_huge_array(index, expected):
    @npuviz.kernel
    def kernel(x):
        tile = vec(0, 1, 64, "i1")
        for offset in (np.arange(6) * 10**9).astype(index):
            pto.TLOAD(tile, pto.GlobalTensor(x + offset, (64,)))
            pto.pipe_barrier(pto.PIPE_MTE2)

    launched = kernel.launch(np.broadcast_to(np.int8(0), 6 * 10**9), values=False)
    assert kinds(launched) == expected
    assert all("has wrapped" in finding.message for finding in complaints(launched))


def test_a_saved_run_keeps_views_and_inner_barriers(tmp_path):
    launched = run("load(a); TRESHAPE(b, a); TRECIP(c, b)", "a=vec(0), b=vec(0), c=vec(4096)")
    launched.save(tmp_path / "run.npuviz")
    record = record_of(npuviz.open_run(tmp_path / "run.npuviz"))
    assert any(instruction.barrier == "inside" for instruction in record.instructions)
    assert record.bindings == record_of(launched).bindings

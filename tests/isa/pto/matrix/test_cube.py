"""Matrix products, and the fix pipe that takes their results away."""

import ml_dtypes
import numpy as np
import pytest
from support import kinds
from support.matrix import acc_of, final, launch, loaded, messages, offsets, operands_of, random, settle, tile

from npuviz import pto
from npuviz.pto import TEXTRACT, TLOAD, TMATMUL, TMOV, TSTORE, GlobalTensor, Layout

ARCHS = ["a2a3", "a5"]
E4M3, E5M2, BF16 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.bfloat16
COMPACT = pto.CompactMode.Normal


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def result_type(dtype):
    return np.int32 if dtype == np.int8 else np.float32


@pytest.mark.parametrize(
    ("arch", "left", "right"),
    [(arch, dtype, dtype) for arch in ARCHS for dtype in (np.int8, np.float16, BF16, np.float32)]
    + [("a5", E4M3, E4M3), ("a5", E5M2, E4M3)],
)
def test_products_accumulate_in_every_type(rng, arch, left, right):
    a, b = random(rng, (32, 64), left), random(rng, (64, 96), right)

    def body(a, b, c):
        acc, (x, y) = tile("Acc", c.dtype, 32, 96, None), operands_of(a, b)
        TMATMUL(acc, x, y)
        pto.TMATMUL_ACC(acc, acc, x, y)
        pto.TMATMUL_ACC(acc, x, y)
        settle()
        TSTORE(GlobalTensor(c, c.shape), acc)

    run = launch(body, a, b, np.zeros((32, 96), result_type(left)), arch=arch)
    np.testing.assert_array_equal(run.outputs["c"], 3 * product(a, b))
    unit = 32 // a.itemsize
    np.testing.assert_array_equal(final(run, "L0A", left)[offsets("ZZ" if arch == "a2a3" else "NZ", 32, 64, unit)], a)
    np.testing.assert_array_equal(final(run, "L0B", right)[offsets("ZN", 64, 96, unit)], b)
    np.testing.assert_array_equal(final(run, "L0C", result_type(left))[offsets("NZ", 32, 96, 16)], 3 * product(a, b))
    assert kinds(run) == []


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize("layout", ["NZ", "ZN"])
def test_compact_tiles_multiply_ragged_windows(rng, arch, dtype, layout):
    a, b, (m, k, n) = random(rng, (96, 128), dtype), random(rng, (128, 96), dtype), (19, 37, 35)

    def mat(pointer, address):
        shape = pointer.shape if layout == "NZ" else pointer.shape[::-1]
        made = tile("Mat", dtype, *shape, layout, address=address)
        TLOAD(made, GlobalTensor(pointer, shape, layout=Layout.ND if layout == "NZ" else Layout.DN))
        return made

    def body(a, b, c):
        left = tile("Left", dtype, 64, 64, None, (m, k), compact=COMPACT)
        right = tile("Right", dtype, 64, 64, None, (k, n), compact=COMPACT)
        acc = tile("Acc", c.dtype, 64, 64, None, (m, n), compact=COMPACT)
        left.SetKAligned(layout == "ZN")
        x, y = mat(a, 0), mat(b, 0x10000)
        settle()
        TEXTRACT(left, x, 32, 64)
        TEXTRACT(right, y, 64, 32)
        settle()
        TMATMUL(acc, left, right)
        settle()
        TSTORE(GlobalTensor(c, c.shape), acc)

    given = (a, b) if layout == "NZ" else (a.T.copy(), b.T.copy())
    run = launch(body, *given, np.zeros((m, n), result_type(dtype)), arch=arch)
    np.testing.assert_array_equal(run.outputs["c"], product(a[32:, 64:][:m, :k], b[64:, 32:][:k, :n]))
    assert kinds(run) == []


@pytest.mark.parametrize(
    ("arch", "shape", "culprit"),
    [
        ("a2a3", (16, 32, 32), "acc"),
        ("a2a3", (32, 16, 32), "left"),
        ("a2a3", (32, 32, 16), "right"),
        ("a2a3", (17, 17, 17), None),
        ("a5", (32, 16, 32), None),
        ("a5", (16, 32, 16), "left"),
    ],
)
def test_a_tile_that_should_be_compact_is_misread_and_reported(rng, arch, shape, culprit):
    m, k, n = shape
    a, b = random(rng, (32, 32), np.float16), random(rng, (32, 32), np.float16)

    def body(a, b, c):
        left, right = pto.TileLeft(np.half, 32, 32, m, k), pto.TileRight(np.half, 32, 32, k, n)
        acc = pto.TileAcc(np.float32, 32, 32, m, n)
        for operand in (left, right, acc):
            pto.TASSIGN(operand, 0)
        TMOV(left, loaded("Mat", a, "NZ"))
        TMOV(right, loaded("Mat", b, "NZ", 0x1000))
        settle()
        TMATMUL(acc, left, right)
        settle()
        TSTORE(GlobalTensor(c, c.shape), acc)

    run = launch(body, a, b, np.zeros((m, n), np.float32), arch=arch)
    assert np.array_equal(run.outputs["c"], product(a[:m, :k], b[:k, :n])) == (culprit is None)
    if culprit:
        assert run.findings[0].kind == "layout-mismatch"
        assert f"elements of `{culprit}`" in messages(run)
    else:
        assert kinds(run) == []


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("rows", [1, 16])
def test_bias_is_added_to_every_row_of_a_product(rng, arch, rows):
    a, b, bias = (random(rng, shape, np.float16) for shape in ((rows, 256), (256, 32), (1, 32)))
    first, more = (pto.TGEMV_BIAS, pto.TGEMV_ACC) if rows == 1 else (pto.TMATMUL_BIAS, pto.TMATMUL_ACC)

    def body(a, b, bias, c):
        left, right = tile("Left", np.half, rows, 256, None), tile("Right", np.half, 256, 32, None)
        table, acc = tile("Bias", np.float32, 1, 32, address=64), tile("Acc", np.float32, 16, 32, None, (rows, 32))
        TMOV(left, loaded("Mat", a, "ND" if rows == 1 else "NZ"))
        TMOV(right, loaded("Mat", b, "NZ", 0x10000))
        TMOV(table, loaded("Mat", bias, address=0x20000))
        settle()
        first(acc, left, right, table)
        settle()
        more(acc, acc, left, right)
        settle()
        TSTORE(GlobalTensor(c, c.shape), acc)

    run = launch(body, a, b, bias, np.zeros((rows, 32), np.float32), arch=arch)
    np.testing.assert_array_equal(run.outputs["c"], 2 * product(a, b) + bias)
    assert kinds(run) == []


@pytest.mark.parametrize(("arch", "bits"), [("a2a3", 11), ("a5", 10)])
@pytest.mark.parametrize("to_even", [False, True])
def test_tf32_rounds_the_operands(arch, bits, to_even):
    steps = np.arange(256).reshape(16, 16) / 4
    a = (1 + steps / 2**bits).astype(np.float32)

    def body(a, b, c):
        acc = tile("Acc", np.float32, 16, 16, None)
        TMATMUL(acc, *operands_of(a, b), tf32=pto.RoundMode.CAST_RINT if to_even else pto.RoundMode.CAST_ROUND)
        settle()
        TSTORE(GlobalTensor(c, c.shape), acc)

    run = launch(body, a, np.eye(16, dtype=np.float32), np.zeros_like(a), arch=arch)
    np.testing.assert_array_equal(
        run.outputs["c"], 1 + (np.rint(steps) if to_even else np.floor(steps + 0.5)) / 2**bits
    )


def test_garbage_in_one_row_spoils_only_that_row(rng):
    def body(a, b, c):
        left, right = tile("Left", np.half, 16, 16, None), tile("Right", np.half, 16, 16, None)
        acc = tile("Acc", np.float32, 16, 16, None, c.shape)
        TMOV(left, loaded("Mat", a, "NZ", size=(16, 16)))
        TMOV(right, loaded("Mat", b, "NZ", 0x1000))
        settle()
        TMATMUL(acc, left, right)
        settle()
        TSTORE(GlobalTensor(c, c.shape), acc)

    a, b = random(rng, (15, 16), np.float16), random(rng, (16, 16), np.float16)
    assert kinds(launch(body, a, b, np.zeros((15, 16), np.float32))) == []
    assert kinds(launch(body, a, b, np.zeros((16, 16), np.float32))) == ["uninitialized"]


def word(scale=0.0, offset=0, signed=False, shift=1):
    return int(np.float32(scale).view(np.uint32)) | (shift - 1) << 32 | offset % 512 << 37 | signed << 46


@pytest.mark.parametrize(
    ("arch", "source", "dtype", "quant", "relu", "reference"),
    [
        ("a2a3", np.half, np.half, None, 0, lambda c: c),
        ("a2a3", np.half, BF16, None, 1, lambda c: c.clip(0)),
        ("a2a3", np.half, np.int8, word(1.5, -3, True), 0, lambda c: (np.rint(1.5 * c) - 3).clip(-128, 127)),
        ("a2a3", np.int8, np.uint8, word(4, 100), 0, lambda c: (4 * c + 100).clip(0, 255)),
        ("a2a3", np.int8, np.half, word(0.25), 1, lambda c: c.clip(0) / 4),
        ("a2a3", np.int8, np.half, word(1 + 2**-11), 0, lambda c: c),  # a scale has ten bits of mantissa
        ("a2a3", np.int8, np.int16, word(shift=3), 0, lambda c: c // 8),
        ("a5", np.half, E4M3, word(8), 0, lambda c: (8 * c).clip(-448, 448)),
        ("a5", np.int8, BF16, word(0.5), 0, lambda c: c / 2),
    ],
)
@pytest.mark.parametrize("route", ["TSTORE", "TSTORE_FP", "TMOV", "TMOV_FP"])
@pytest.mark.slow
def test_the_fix_pipe_converts_and_quantises(rng, route, arch, source, dtype, quant, relu, reference):
    a, b = random(rng, (16, 32), source), random(rng, (32, 64), source)
    by_column = route.endswith("_FP") and quant is not None

    def body(a, b, words, c):
        acc, how = acc_of(a, b), quant
        if by_column:
            TMOV(how := tile("Scaling", np.uint64, 1, 64, address=128), loaded("Mat", words, address=0x20000))
        target = GlobalTensor(c, c.shape) if route.startswith("TSTORE") else tile("Mat", dtype, 16, 64, "NZ")
        getattr(pto, route if by_column else route.removesuffix("_FP"))(target, acc, how, relu=relu)

    run = launch(body, a, b, np.full((1, 64), quant or 0, np.uint64), np.zeros((16, 64), dtype), arch=arch)
    in_l1 = final(run, "L1", dtype)[offsets("NZ", 16, 64, 32 // np.dtype(dtype).itemsize)]
    got = run.outputs["c"].values if route.startswith("TSTORE") else in_l1
    np.testing.assert_array_equal(got, reference(product(a, b)).astype(np.float32).astype(dtype))
    assert kinds(run) == []


def test_windows_of_a_product_take_their_own_columns_scales(rng):
    a, b, scales = random(rng, (32, 32), np.int8), random(rng, (32, 64), np.int8), np.arange(1, 65) / 8

    def body(a, b, words):
        acc, fp = acc_of(a, b), tile("Scaling", np.uint64, 1, 64)
        TMOV(fp, loaded("Mat", words, address=0x20000))
        pto.TEXTRACT_FP(tile("Mat", np.half, 16, 32, "NZ"), acc, fp, 16, 32)
        pto.TINSERT_FP(tile("Mat", np.half, 48, 96, "NZ", address=0x1000), acc, fp, 16, 32)

    run = launch(body, a, b, np.array([[word(scale) for scale in scales]], np.uint64))
    expected = (product(a, b) * scales).astype(np.half)
    np.testing.assert_array_equal(final(run, "L1", np.half)[offsets("NZ", 16, 32, 16)], expected[16:, 32:])
    np.testing.assert_array_equal(final(run, "L1", np.half, 0x1000)[offsets("NZ", 48, 96, 16)[16:, 32:]], expected)


def cube(loc, dtype=np.half, rows=32, cols=32, **options):
    return tile(loc, dtype, rows, cols, None, **options)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (
            lambda: TMATMUL(cube("Acc", np.int32), cube("Left"), cube("Right")),
            "cannot multiply half by half into int32",
        ),
        (
            lambda: TMATMUL(cube("Acc", np.float32), cube("Left", E4M3), cube("Right", E4M3)),
            "8-bit floats exists on a5",
        ),
        (lambda: TMATMUL(cube("Acc", np.float32), cube("Left", valid=(0, 32)), cube("Right")), "m=0"),
        (lambda: TMATMUL(cube("Acc", np.float32), cube("Right"), cube("Left")), "in L0A, but it is in L0B"),
        (lambda: TEXTRACT(cube("Left"), cube("Mat", rows=64), 8, 0), "row 8"),
        (lambda: TEXTRACT(cube("Right"), cube("Mat"), 0, 16), "covers 32x32 elements from (0, 16)"),
        (lambda: TMOV(cube("Left"), tile("Mat", np.half, 32, 32)), "in layout NZ or ZN"),
        (lambda: TMOV(cube("Left"), cube("Mat", np.float32)), "cannot convert float"),
        (lambda: TMOV(cube("Left"), cube("Acc", np.float32)), "no path from L0C to L0A"),
        (lambda: TMOV(cube("Vec"), cube("Acc", np.float32)), "from Acc to Vec exists on a5"),
        (lambda: TMOV(cube("Mat", np.int8), cube("Acc", np.float32)), "cannot convert a float result to int8_t"),
        (lambda: TMOV(cube("Mat", np.int8), cube("Acc", np.float32), word(1)), "other signedness"),
    ],
)
def test_broken_limits_are_findings(statement, expected):
    assert expected in messages(launch(statement, core_type="cube"))


@pytest.mark.parametrize(
    ("multiply", "store", "expected"),
    [
        ("Final", "Final", []),
        ("Unspecified", "Unspecified", ["race"]),
        ("Partial", "Final", ["deadlock"]),
        ("Final", "Partial", ["deadlock"]),
    ],
)
def test_unit_flags_make_m_and_fix_take_turns(rng, multiply, store, expected):
    a, b = random(rng, (64, 16), np.half), random(rng, (16, 64), np.half)

    def body(a, b, c):
        acc, operands = tile("Acc", np.float32, 64, 64, None), operands_of(a, b)
        for turn, work in enumerate((TMATMUL, pto.TMATMUL_ACC)):
            work(acc, *operands, phase=pto.AccPhase[multiply])
            TSTORE(GlobalTensor(c + turn * 4096, (64, 64)), acc, phase=pto.STPhase[store])

    run = launch(body, a, b, np.zeros((2, 64, 64), np.float32))
    assert sorted(set(kinds(run, ["error"]))) == expected
    if not expected:
        np.testing.assert_array_equal(run.outputs["c"], [product(a, b), 2 * product(a, b)])

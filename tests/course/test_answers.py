"""For every puzzle, wrong and lazy answers fail for a reason that teaches, and other right ones pass."""

# ruff: noqa: E501 (one answer to a line)

import re
from textwrap import indent

import pytest
from support.lessons import LESSONS, check, solution

pytestmark = pytest.mark.slow


def python(parameters, body):
    return f"@npuviz.kernel\ndef attempt({parameters}):\n{indent(body, '    ')}\n"


def cpp(parameters, body):
    return f"""%%pto attempt
#include <pto/pto-inst.hpp>
using namespace pto;
template <int Rows, int Cols, int Pitch = Cols>
using Part = GlobalTensor<float, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, Pitch, 1>>;
AICORE void hand_over(pipe_t from, pipe_t to) {{
  set_flag(from, to, EVENT_ID3);
  wait_flag(from, to, EVENT_ID3);
}}
__global__ AICORE void attempt({parameters}) {{
{body}
}}"""


def with_barriers(lesson):
    """Put `pipe_barrier(PIPE_ALL)` in the place of every flag."""
    return re.sub(r"\b(set_flag|wait_flag|hand_over)\(.*\)", "pipe_barrier(PIPE_ALL)", solution(lesson))


def in_one_go(rows, work):
    """No loop, and so no tile is used again."""
    body = f"""tile = Tile(TileType.Vec, float32_t, {rows}, 8)
TASSIGN(tile, 0)
TLOAD(tile, GlobalTensor(x, ({rows}, 8)))
set_flag(PIPE_MTE2, PIPE_V, 0); wait_flag(PIPE_MTE2, PIPE_V, 0)
{work}
set_flag(PIPE_V, PIPE_MTE3, 0); wait_flag(PIPE_V, PIPE_MTE3, 0)
TSTORE(GlobalTensor(out, ({rows}, 8)), tile)"""
    return python("x, out", body)


def shares(start, end, guard="pass", width=8):
    edits = [("n * core // cores", start), ("n * (core + 1) // cores", f"{end}\n    {guard}")]
    return solution(7, *edits, ("1, 8, valid", f"1, {width}, valid"))


def shifted(*lines):
    """Lesson 8, with something else subtracted than each row's maximum."""
    return solution(8, ("TROWMAX(column, rows, tmp)\n    TROWEXPANDSUB(rows, rows, column)", "\n    ".join(lines)))


SCALAR_LOOPS = {
    1: python("x, out", "for r in range(2, 6):\n  for c in range(8, 16): out[16 * r + c] = x[16 * r + c]"),
    2: python("x, y, out", "for i in range(32): out[i] = x[i] + y[i]"),
    3: cpp("__gm__ float* x, __gm__ float* y, __gm__ float* out", "for (int i = 0; i < 32; ++i) out[i] = x[i] + y[i];"),
    4: python("x, out", "for i, value in enumerate(-np.array([x[i] for i in range(24)])): out[i] = value"),
    5: python("x, out", "for i in range(32): out[i] = x[i] ** 2"),
    6: python("x, out", "for i in range(48): out[i] = 2 * x[i]"),
    7: python("x, out, n", "for i in range(get_block_idx(), n, 20): out[i] = 2 * x[i]"),
    8: shifted("TADDS(rows, rows, -max(x[i] for i in range(64)))"),
    9: python("a, b, c", "for i in range(16): c[i] = sum(a[k] * b[16 * k + i] for k in range(48))"),
    10: python("x, y, z", "for i in range(96): z[i] = x[i] + y[i]"),
    11: python("q, k, v, scores, weights, out", "out[0] = np.exp(q[0] * k[0]) * v[0]"),
    12: python("stream, x, out, n", "for i in range(n): out[i] = 3 * x[i]"),
}
ON_ELEMENTS = """set_flag(PIPE_MTE2, PIPE_S, 0); wait_flag(PIPE_MTE2, PIPE_S, 0)
    for i in range(32): a.SetValue(i, a.GetValue(i) + b.GetValue(i))"""
ROW_BY_ROW = """tile = Tile(TileType.Vec, float32_t, 1, 8)
for row in range(2, 6):
    TASSIGN(tile, 32 * row)
    TLOAD(tile, GlobalTensor(x + 16 * row + 8, (8,)))
    set_flag(PIPE_MTE2, PIPE_MTE3, row); wait_flag(PIPE_MTE2, PIPE_MTE3, row)
    TSTORE(GlobalTensor(out + 16 * row + 8, (8,)), tile)"""
STORE_THRICE = """import *
def TSTORE(*operands):
    for _ in range(3):
        npuviz.pto.TSTORE(*operands)
        pipe_barrier(PIPE_MTE3)
"""
WHOLE_K = [
    ("a1, b1 = Tile(TileType.Mat, half, 16, 16), Tile(TileType.Mat, half, 16, 16)", "a1, b1 = Tile(TileType.Mat, half, 16, 48), Tile(TileType.Mat, half, 48, 16)"),
    ("TileLeft(half, 16, 16), TileRight(half, 16, 16)", "TileLeft(half, 16, 48), TileRight(half, 48, 16)"),
    ("(b1, 512)", "(b1, 2048)"),
    ("range(0, 48, 16)", "[0]"),
    ("k, (16, 16), (48", "k, (16, 48), (48"),
    ("16 * k, (16, 16)", "16 * k, (48, 16)"),
]  # fmt: skip
ONE_VECTOR_CORE = """if get_subblockid() == 0:
            softmax(scores, weights)
            hand_over(PIPE_MTE3, PIPE_MTE2)
            softmax(scores + 128, weights + 128)"""
CEILING = "-(-n // cores)"
SUBTRACT = "TROWEXPANDSUB(rows, rows, column)"

# The lesson, the answer, the reason, and words of the verdict.
WRONG = [
    *((lesson, source, "no_scalar_work", "one element at a time") for lesson, source in SCALAR_LOOPS.items()),
    *((lesson, with_barriers(lesson), "no_full_barrier", "Use a flag") for lesson in LESSONS),
    (1, python("x, out", ROW_BY_ROW), "at_most_transfers", "4 pieces"),
    (2, solution(2, ("total, 256", "total, 64")), "tiles_apart", "`a` and `total` overlap"),
    (2, solution(2, ("total, 256", "total, 128")), "tiles_apart", "`b` and `total` overlap"),
    (2, solution(2, ("TADD(total", "TADD(a"), ("8)), total)", "8)), a)")), "three_tiles", "a tile each"),
    (2, solution(2, ("total, 256", "total, 288")), "fits_in", "ends at byte 416"),
    (2, solution(2, ("total, 256", "total, 260")), "misaligned", "32"),
    (3, solution(3, ("TADD(a, a, b)", ON_ELEMENTS)), "no_scalar_work", "`a`"),
    (3, solution(3, ("b, 128", "b, 64"), ("    TLOAD(b", "    pipe_barrier(PIPE_MTE2)\n    TLOAD(b")), "values", "overwrites `a`"),
    (3, solution(3, ("wait_flag(PIPE_MTE2, PIPE_V, 0)", "# npuviz: ignore[race]")), "race", "TADD"),
    (3, solution(3, ("    TSTORE(", "    TSTORE(GlobalTensor(x, (4, 8)), a)\n    TSTORE(")), "never_written", "`x[0, 0]`"),
    (4, solution(4, ("now it is\n    wait_flag(PIPE_MTE3, PIPE_MTE2, 0)", "")), "flag-leak", "set_flag"),
    (4, in_one_go(3, "TNEG(tile, tile)"), "reuses_buffers", "use them again"),
    (5, in_one_go(4, "TMUL(tile, tile, tile)"), "reuses_buffers", "use them again"),
    (5, solution(5, ("        TMUL", "        TASSIGN(result, 32 + 32 * row)\n        TMUL")), "reuses_buffers", "`out`"),
    (6, in_one_go(6, "TMULS(tile, tile, 2)"), "reuses_buffers", "use them again"),
    (6, solution(6, ("range(2)", "range(6)"), ("row % 2", "row")), "reuses_buffers", "use them again"),
    (6, solution(6, ("row % 2", "0")), "loads_overlap_compute", "take turns"),
    (7, shares("0", "n", "if core: return", 160), "at_most_per_core", "Core 0 handles 137"),
    (7, shares("core * (n // cores)", "n if core == 19 else start + n // cores", width=32), "at_most_per_core", "Core 19"),
    (7, shares("core * (n // cores + 1)", "start + n // cores + 1"), "out-of-bounds", "core 19"),
    (7, solution(7, ("import *\n", STORE_THRICE)), "each_written_once", "3 times"),
    (8, shifted("TADDS(rows, rows, -26)"), "values", "rows lie far apart"),
    (8, shifted("TROWMIN(column, rows, tmp)", SUBTRACT), "values", "within a row"),
    (8, shifted("TMULS(rows, rows, 1 / 16)", "pipe_barrier(PIPE_V)", "TROWSUM(column, rows, tmp)", "TMULS(rows, rows, 16)", "pipe_barrier(PIPE_V)", SUBTRACT), "values", "far apart"),
    (8, solution(8, ("    TLOAD(", "    TLOAD(tmp, GlobalTensor(x, (4, 16)))\n    TLOAD(")), "each_read_once", "2 times"),
    (9, solution(9, *WHOLE_K), "split_along_k", "in slices"),
    (9, solution(9, ("k == 0", "False")), "values", "This warning may be the cause"),
    (10, solution(10, ("event_t(t % 2)", "event_t(0)")), "loads_overlap_compute", "take turns"),
    (11, solution(11, ("softmax(scores + mine, weights + mine)", ONE_VECTOR_CORE)), "both_vector_cores", "its own rows"),
    (11, solution(11, ("sync(PIPE_MTE3", "sync(PIPE_V")), "race", "weights"),
    (11, solution(11, ("wait_flag_dev(1)", "SYNCALL(SyncCoreType.Mix)"), ("ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 1))", "SYNCALL(SyncCoreType.Mix)")), "no_full_barrier", "Use a flag"),
    (12, solution(12, ("WIDTH = 32", "WIDTH = 256")), "at_most_per_core", "Core 0 handles 137"),
    (12, solution(12, ("std::min(WIDTH, n - start)", "start + WIDTH < n ? WIDTH : n % WIDTH")), "values", "n = 32"),
]  # fmt: skip

XYO = "__gm__ float* x, __gm__ float* y, __gm__ float* out"
BLOCK_IN_CPP = """Tile<TileType::Vec, float, 4, 8> tile;
TASSIGN(tile, 4096);
Part<4, 8, 16> from(&x[40]), to(&out[40]);
TLOAD(tile, from); hand_over(PIPE_MTE2, PIPE_MTE3); TSTORE(to, tile);"""
ADD_IN_CPP = """Tile<TileType::Vec, float, 4, 8> tiles[3];
for (int i = 0; i < 3; ++i) TASSIGN(tiles[i], 256 - 128 * i);
Part<4, 8> gx(x), gy(y), to(out);
TLOAD(tiles[0], gx); TLOAD(tiles[1], gy); hand_over(PIPE_MTE2, PIPE_V);
TADD(tiles[2], tiles[1], tiles[0]); hand_over(PIPE_V, PIPE_MTE3); TSTORE(to, tiles[2]);"""
SQUARES_IN_CPP = """Tile<TileType::Vec, float, 1, 8> tile;
TASSIGN(tile, 1024);
for (int row = 0; row < 4; ++row) {
  Part<1, 8> from(x + 8 * row), to(out + 8 * row);
  if (row) wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  TLOAD(tile, from); hand_over(PIPE_MTE2, PIPE_V);
  TMUL(tile, tile, tile); hand_over(PIPE_V, PIPE_MTE3); TSTORE(to, tile);
  if (row < 3) set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
}"""
BY_SCALARS = """hand = lambda source, target: (set_flag(source, target, 1), wait_flag(source, target, 1))
    hand(PIPE_V, PIPE_S)
    for r in range(4):
        row = Tile(TileType.Vec, half, 1, 16)
        TSUBVIEW(row, rows, r, 0)
        TADDS(row, row, -column.GetValue(r))"""

RIGHT = [
    (1, cpp("__gm__ float* x, __gm__ float* out", BLOCK_IN_CPP)),
    (2, cpp(XYO, ADD_IN_CPP)),
    (2, solution(2, ("    pipe_barrier(PIPE_MTE2)\n", ""), ("a, 0", "a, 256"), ("total, 256", "total, 0"))),
    (3, cpp(XYO, ADD_IN_CPP)),
    (3, solution(3, ("PIPE_V, 0", "PIPE_V, EVENT_ID5"), ("    TADD", "    # not pipe_barrier(PIPE_ALL), nor out[i] = x[i]\n    TADD"))),
    (4, solution(4, ("TNEG(tile, tile)", "TMULS(tile, tile, -1)"), ("range(3)", "(2, 1, 0)"))),
    (5, cpp("__gm__ float* x, __gm__ float* out", SQUARES_IN_CPP)),
    (5, solution(5, ("result, 32", "result, 8192"))),
    (6, solution(6, ("range(2)", "range(3)"), ("row % 2", "row % 3"), ("TMULS(tile, tile, 2)", "TADD(tile, tile, tile)"))),
    (7, shares(f"core * {CEILING}", f"min(n, start + {CEILING})", "if start >= n: return")),
    (7, shares("8 * core", "min(n, start + 8)", "if end <= start: return")),
    (7, shares("core * (n // cores) + min(core, n % cores)", "start + n // cores + (core < n % cores)")),
    (8, shifted("TROWMAX(column, rows, tmp)", "TROWEXPAND(tmp, column)", "pipe_barrier(PIPE_V)", "TSUB(rows, rows, tmp)")),
    (8, shifted("TROWMAX(column, rows, tmp)", BY_SCALARS)),
    (9, solution(9, ("range(0, 48, 16)", "(32, 16, 0)"), ("k == 0", "k == 32"), ("total, total,", "total,"))),
    (10, solution(10, ("    wait_flag(PIPE_MTE3, PIPE_V, s);\n", ""), ("    TLOAD(xs", "    wait_flag(PIPE_MTE3, PIPE_V, s);\n    TLOAD(xs"))),
    (11, solution(11, ("dev(1)", "dev(5)"), ("Msg(2, 1)", "Msg(2, 5)"), ("get_subblockid()", "(1 - get_subblockid())"))),
    (12, solution(12, ("std::min(WIDTH, n - start)", "start + WIDTH > n ? n % WIDTH : WIDTH"), ("WIDTH = 32", "WIDTH = 16"))),
]  # fmt: skip


@pytest.mark.parametrize(("lesson", "source", "reason", "words"), WRONG, ids=[f"{row[0]}-{row[2]}" for row in WRONG])
def test_a_wrong_or_lazy_answer_fails(shell, lesson, source, reason, words):
    verdict = check(shell, lesson, source)
    assert (verdict.reason, words in verdict.message) == (reason, True), verdict


@pytest.mark.parametrize(("lesson", "source"), RIGHT, ids=[str(lesson) for lesson, _ in RIGHT])
def test_another_right_answer_passes(shell, lesson, source):
    assert check(shell, lesson, source)


def test_every_lesson_has_both():
    assert {row[0] for row in WRONG} == {row[0] for row in RIGHT} == set(LESSONS)

"""The vector instructions' limits, their tmp tiles, and the sync that hides inside them."""

import numpy as np
import pytest
from support import kinds
from support.vector import Case, Operand, blank, column, complaints, numbers, run_in_python

a, m, wide = numbers(np.float32, 4, 20), numbers(np.int32, 4, 20, low=0), numbers(np.float32, 4, 200)
out = blank(np.float32, 4, 20)


@pytest.mark.parametrize(
    ("call", "operands", "wanted"),
    [
        ("TABS(x, x)", {"x": m}, "error[invalid-instruction]: `TABS` cannot work on int32_t"),
        (
            "TADD(d, x, y)",
            {"d": out, "x": a, "y": m},
            "error[invalid-instruction]: `TADD` mixes int32_t `y` with float `d`",
        ),
        (
            "TADD(d, x, y)",
            {"d": out, "x": a, "y": a[:2]},
            "error[invalid-instruction]: `TADD` uses 4x20 elements of `y`",
        ),
        (
            "TADD(d, x, y)",
            {"d": out, "x": a, "y": wide},
            "warning[invalid-instruction]: `TADD` uses 4x20 elements of `y`",
        ),
        ("TADDS(d, x, 1)", {"d": out, "x": wide}, "`TADDS` does nothing on a2a3"),
        ("TRECIP(x, x)", {"x": a}, "`TRECIP` cannot work in place on a2a3"),
        ("TANDS(x, x, 1)", {"x": m}, "`TANDS` cannot work in place on a2a3"),
        ("TCMP(d, x, x, CmpMode.LT)", {"d": blank(np.uint8, 4, 3), "x": m}, "tests int32_t for equality on a2a3"),
        ("TCMP(d, x, x, 9)", {"d": blank(np.uint8, 4, 3), "x": a}, "is given 9, which is no CmpMode"),
        (
            "TCVT(d, x, RoundMode.CAST_RINT)",
            {"d": blank(np.int8, 4, 20), "x": a},
            "cannot convert float to int8_t on a2a3",
        ),
        ("TPARTADD(d, x, y)", {"d": out, "x": a[:2], "y": a[:, :3]}, "writes 4x20 elements from 2x20 and 4x3"),
        ("TROWSUM(d, x, t)", {"d": out, "x": wide, "t": out}, "needs rows of 256 bytes in `t`, but they have 96"),
        (
            "TROWEXPANDADD(d, x, y)",
            {"d": out, "x": a, "y": a[:, :1]},
            "broadcasts `y`, which is ND with 1 valid columns",
        ),
        ("TFILLPAD(d, x)", {"d": out, "x": a}, "needs `d` to have a PadValue"),
        (
            "TGATHER(d, x, k, tmp)",
            {"d": out, "x": a, "k": m * 0 + 96},
            "finds index 96 in `k`, but `x` has 96 elements",
        ),
        ("TSORT32(d, x, k)", {"d": out, "x": wide[:, :64], "k": m}, "makes 64 entries of 8 bytes for each row"),
        ("TSORT32(d, x, k)", {"d": out, "x": a, "k": m}, "leaves out the last 20 elements of `x`"),
        ("TINTERLEAVE(d, d, x, x)", {"d": out, "x": a}, "exists on a5, but not on a2a3"),
    ],
)
def test_a_broken_limit_is_named(call, operands, wanted):
    assert any(wanted in complaint for complaint in complaints(call, **operands))


@pytest.mark.parametrize("call", ["TABS(x, x)", "TANDS(x, x, 1)", "TCMP(k, x, x, CmpMode.LT)"])
def test_a5_has_fewer_limits(call):
    assert not complaints(call, "a5", x=m, k=blank(np.uint8, 4, 3))


def test_the_valid_region_of_a_tmp_tile_does_not_matter():
    assert not complaints("t.SetValidShape(99, 99); TROWMAX(d, x, t)", d=blank(np.float32, 4, 1), x=a, t=out)


@pytest.mark.parametrize(("arch", "spoiled"), [("a2a3", True), ("a5", False)])
def test_a_tmp_tile_loses_its_contents_on_a2a3(arch, spoiled):
    found = complaints("TROWMAX(d, x, t)", arch, {"t": wide}, d=blank(np.float32, 4, 1), x=wide, t=wide)
    assert any("warning[overlap]" in complaint for complaint in found) == spoiled


@pytest.mark.parametrize(("extra", "spoiled"), [("", True), (", tmp", False)])
def test_a_row_broadcast_without_tmp_overwrites_the_top_of_ub(extra, spoiled):
    call = (
        "TASSIGN(t, 184 * 1024); TEXPANDS(t, 1); pipe_barrier(PIPE_V);"
        f"TROWEXPANDADD(x, x, y{extra}); pipe_barrier(PIPE_V); TABS(d, t)"
    )
    assert bool(complaints(call, results={"d": a}, t=out, x=a, y=column(a[:, :1]))) == spoiled


def test_garbage_spoils_only_what_depends_on_it():
    # The last row of x is never loaded.
    call = "x.SetValidShape(4, 20); d.SetValidShape(4, 1); TROWSUM(d, x, tmp)"
    operands = {"x": Operand(a[:3], rows=4), "d": blank(np.float32, 4, 1)}
    assert not complaints(call, results={"d": a[:3, :1]}, **operands)
    assert "warning[uninitialized]" in complaints(call, results={"d": a[:, :1]}, **operands)[0]


@pytest.mark.parametrize(("arch", "wanted"), [("a2a3", []), ("a5", ["race"])])
def test_an_integer_row_sum_makes_the_scalar_pipe_wait_on_a2a3(arch, wanted):
    run = run_in_python(Case("TROWSUM(d, x, tmp); d.GetValue(0)", {"x": m}, {"d": m[:, :1]}), arch)
    assert kinds(run, ["error"]) == wanted


def test_hidden_steps_keep_the_name_that_the_user_wrote():
    timeline = run_in_python(Case("TSHL(d, x, x)", {"x": m}, {"d": m})).timeline
    assert timeline["pipe"].values[timeline["op"].values == "TSHL"].tolist() == ["V", "S", "V"]


@pytest.mark.parametrize(("call", "pipe"), [("TCI(d, 0)", "V"), ("TCI(d, 0, tmp)", "S")])
def test_tci_needs_a_flag_from_its_own_pipe(call, pipe):
    assert "race" in kinds(run_in_python(Case(call, {}, {"d": m[:1]}, last_pipe=pipe)), ["error"])


@pytest.mark.parametrize(("first", "wanted"), [("TROWMAX(d, x, tmp)", []), ("TABS(d, y)", ["race"])])
def test_a_reduction_ends_in_a_barrier(first, wanted):
    case = Case(f"{first}; TNEG(d, d)", {"x": a, "y": a[:, :1]}, {"d": a[:, :1]})
    assert kinds(run_in_python(case)) == wanted


@pytest.mark.parametrize(
    "call", ["TADDS(x, y, 1)", "TROWMAX(y, x, tmp)", "TROWEXPANDMUL(x, y, y)", "TGATHER(x, y, k, tmp)"]
)
def test_an_empty_region_is_no_fault(call):
    assert not complaints(call, y=a, x=blank(np.float32, 0, 20, rows=4), k=blank(np.int32, 0, 20, rows=4))

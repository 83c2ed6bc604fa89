"""Breakpoints, watchpoints and the other stops, against the timeline and against stepping through every state."""

import numpy as np
import pytest
from support.debugged import WIDTH, add, gemm, softmax, steps_where

import npuviz
from npuviz import pto

LANGUAGES = pytest.mark.parametrize("language", ["c++", "python"])


def stops(run, until="breakpoint"):
    """Give the steps that the run stops after, having seen that going backwards finds the same."""
    run.seek(0)
    forwards = [stop.position - 1 for stop in iter(lambda: run.resume(until), None)]
    run.seek(last := run.timeline.sizes["step"])
    backwards = [stop.position - 1 for stop in iter(lambda: run.reverse(until), None)]
    assert backwards[::-1] == [step for step in forwards if step < last - 1]
    return forwards


def only(run, point):
    found = stops(run)
    point.remove()
    return found


@LANGUAGES
def test_breakpoints_on_a_line_an_instruction_and_a_core(language):
    run = add(language)
    adds = steps_where(run, op="TADD")
    line = int(run.timeline["line"][adds[0]])
    assert len(adds) == 12
    assert only(run, run.break_at(line)) == adds
    assert only(run, run.break_at(op="TADD")) == adds
    assert only(run, run.break_at(core=2)) == steps_where(run, core=2)
    assert only(run, run.break_at(line, core=1)) == steps_where(run, op="TADD", core=1)
    run.core = 2
    assert only(run, run.break_at(line, core="focus")) == steps_where(run, op="TADD", core=2)

    points = run.break_at(op="TADD"), run.break_at(op="TSTORE")
    assert run.breakpoints == points
    assert stops(run) == sorted(adds + steps_where(run, op="TSTORE"))
    points[1].enabled = False
    run.seek(adds[4])
    stop = run.resume()
    assert (stop.breakpoint, run.position, run.core) == (points[0], adds[4] + 1, run.timeline["core"][adds[4]])
    run.seek(adds[-1] + 1)
    assert run.resume() is None and run.position == run.timeline.sizes["step"]


def test_a_line_that_issues_nothing_moves_down_and_a_call_counts():
    run = add("c++")
    assert run.break_at(41, file="pingpong_add.cpp").line == 42  # a comment
    run = add("python")
    run.step()
    helper, caller = run.stack
    assert (helper.function, caller.function) == ("fill", "python_add")
    assert len(only(run, run.break_at(caller.line))) == 12
    assert len(only(run, run.break_at(helper.line))) == 24


@LANGUAGES
@pytest.mark.slow
def test_conditions(language):
    run = add(language)
    adds = {core: steps_where(run, op="TADD", core=core) for core in range(3)}
    assert only(run, run.break_at(op="TADD", when="t == 6")) == [adds[1][2]]
    assert only(run, run.break_at(when="op == 'TADD' and s == 1 and core != 1")) == sorted(
        adds[0][1::2] + adds[2][1::2]
    )
    assert only(run, run.break_at(op="TADD", when=lambda run: run.locals["t"] == 11)) == [adds[2][3]]
    large = "run.tile(f'xs[{int(s)}]').max() > 170"  # the last two rows
    assert only(run, run.break_at(op="TADD", when=large)) == adds[2][2:]


def test_a_condition_that_fails_leaves_the_run_where_it_was():
    run = add("c++")
    run.seek(5)
    run.break_at(op="TSTORE", when=lambda run: 1 / 0)
    with pytest.raises(npuviz.ArgumentError, match=r"condition failed at step \d+, on core 0: ZeroDivisionError"):
        run.resume()
    assert (run.position, run.core) == (5, 0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: run.break_at(), "needs a line"),
        (lambda run: run.break_at(9000), "nothing at or below line 9000"),
        (lambda run: run.break_at(44, file="other.cpp"), "not among the run's files"),
        (lambda run: run.break_at(44, op="TLOAD"), "line 44 issues no TLOAD"),
        (lambda run: run.break_at(op="TMUL"), "no instruction 'TMUL'; it has .*TADD"),
        (lambda run: run.break_at(core=3), "from 0 to 2"),
        (lambda run: run.break_at(when="t =="), "not a Python expression"),
        (lambda run: run.break_at(when="tt == 1"), "uses `tt`, which is not among: .* t\\b"),
        (lambda run: run.break_at(when=3), "function of the run or an expression"),
        (lambda run: run.watch("zz"), "Arrays: x, y, z. Buffers: UB, Regs. Tiles: .*zs"),
        (lambda run: run.watch("z", (12, 0)), "12 is outside `z`"),
        (lambda run: run.watch("z", (1, 2, 3)), "too many parts"),
        (lambda run: run.watch("z", 1.5), "integers and slices"),
        (lambda run: run.watch("z", on="touch"), '"write", "read" or "change"'),
        (lambda run: run.resume("end"), "until must be one of"),
    ],
)
@pytest.mark.slow
def test_bad_stops_are_refused(call, words):
    run = add("c++")
    with pytest.raises(npuviz.ArgumentError, match=words):
        call(run)
    assert run.breakpoints == ()


def changing(run, read):
    """The oracle: look after every step."""
    states = []
    for position in range(run.timeline.sizes["step"] + 1):
        run.seek(position)
        states.append(read().values.tobytes())
    return [step for step in range(len(states) - 1) if states[step] != states[step + 1]]


@LANGUAGES
@pytest.mark.slow
def test_watchpoints_stop_where_the_bytes_change(language, rng):
    run = add(language)
    for _ in range(3):
        row, col, start, core = (int(rng.integers(most)) for most in (11, WIDTH, 12 * WIDTH - 200, 3))
        cases = [
            (("z", (row, col)), {}, lambda row=row, col=col: run.gm["z"][row, col]),
            (("z", np.s_[row::2, col:]), {}, lambda row=row, col=col: run.gm["z"][row::2, col:]),
            (("ys[1]",), {"core": core}, lambda core=core: run.tile("ys[1]", core)),
            (("zs[0]", (0, col)), {"core": core}, lambda core=core, col=col: run.tile("zs[0]", core)[0, col]),
            (
                ("UB", slice(start, start + 200)),
                {"core": core},
                lambda c=core, at=start: run.memory("UB")[c, at : at + 200],
            ),
        ]
        for arguments, options, read in cases:
            expected = changing(run, read)
            assert expected and only(run, run.watch(*arguments, **options, on="change")) == expected


@LANGUAGES
def test_a_write_that_changes_nothing_and_a_read(language):
    run = add(language, np.ones((12, WIDTH), "float16"))
    adds = steps_where(run, op="TADD", core=1)
    assert only(run, run.watch("zs[0]", core=1)) == adds[::2]
    assert only(run, run.watch("zs[0]", core=1, on="change")) == adds[:1]
    assert only(run, run.watch("xs[1]", core=1, on="read")) == adds[1::2]
    assert only(run, run.watch("y", -1, on="read")) == steps_where(run, op="TLOAD", core=2)[-1:]


def test_a_watchpoint_sees_through_strides():
    run = gemm(np.ones((128, 64), "float16"), np.ones((64, 256), "float16"))
    assert only(run, run.watch("c", (5, 130))) == steps_where(run, op="TSTORE", core=1)


@LANGUAGES
def test_nan_and_infinity_stop_where_they_arise(language):
    x, y = np.ones((2, 12, WIDTH), "float16")
    x[5, 7] = y[5, 7] = 60000  # the sum overflows
    y[9, 3] = np.nan
    run = add(language, x, y)
    overflow, load = steps_where(run, op="TADD", core=1)[1], steps_where(run, op="TLOAD", core=2)[3]
    assert stops(run, "nan") == sorted([overflow, load])
    run.seek(overflow)
    assert run.resume("nan").reason == "infinity in zs[1][0, 7]"
    assert add(language).resume("nan") is None


def test_never_written_bytes_are_nan_only_once_they_get_out():
    @npuviz.kernel
    def copy(z):
        a, b = (pto.Tile(pto.TileType.Vec, pto.half, 1, 16) for _ in range(2))
        pto.TASSIGN(a, 0)
        pto.TASSIGN(b, 32)
        pto.TMOV(b, a)
        pto.pipe_barrier(pto.PIPE_ALL)
        pto.TSTORE(pto.GlobalTensor(z, (16,)), b)

    assert copy.launch(np.zeros(16, "float16")).resume("nan")[::2] == (3, "NaN in z[0]")
    assert softmax(np.ones((3, 5), "float32")).resume("nan") is None


def test_every_finding_is_visited_in_order_and_back():
    @npuviz.kernel
    def faulty(x):
        tile = pto.Tile(pto.TileType.Vec, pto.half, 1, 16)
        pto.TASSIGN(tile, 0)
        pto.TLOAD(tile, pto.GlobalTensor(x + 8, (16,)))
        pto.TABS(tile, tile)
        pto.wait_flag(pto.PIPE_V, pto.PIPE_MTE3, 0)

    run = faulty.launch(np.zeros(16, "float16"))
    forwards = list(iter(lambda: run.resume("finding"), None))
    assert sorted(stop.reason.partition(":")[0] for stop in forwards) == sorted(
        f"{finding.severity}[{finding.kind}]" for finding in run.findings
    )
    assert len(forwards) >= 3 and [stop.position for stop in forwards] == sorted(stop.position for stop in forwards)
    assert list(iter(lambda: run.reverse("finding"), None)) == forwards[-2::-1]


def test_a_finding_with_no_step_before_it_is_found():
    run = npuviz.kernel(lambda: pto.wait_flag(pto.PIPE_V, pto.PIPE_MTE3, 0)).launch()
    assert "deadlock" in run.resume("finding").reason

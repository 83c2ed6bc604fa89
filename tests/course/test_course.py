"""Every starter fails for its stated reason, every solution passes, and verdicts speak to the student."""

import numpy as np
import pytest
from support import ROOT
from support.lessons import LESSONS, attempt, check, execute, solution, starter

import npuviz
from npuviz.api.run import debugger_of
from npuviz.course import puzzles
from npuviz.debugger.commands.edits import RunEdited

# Why each starter fails, and words of that verdict.
STARTERS = {
    1: ("values", "`out[0, 0]` is"),
    2: ("tiles_apart", "`a` and `b` overlap"),
    3: ("race", "before"),
    4: ("deadlock", "`wait_flag(PIPE_MTE3, PIPE_MTE2, 0)"),
    5: ("race", "overwrite"),
    6: ("loads_overlap_compute", "no load runs"),
    7: ("values", "Nothing stored it"),
    8: ("values", "is nan"),
    9: ("values", "`c[0, 0]`"),
    10: ("race", "Your answer, 'race', is right."),
    11: ("race", "weights"),
    12: ("out-of-bounds", "It happens on core 4."),
}


def test_every_lesson_is_listed():
    found = sorted(path.stem for path in (ROOT / "notebooks").glob("[0-9]*.ipynb"))
    assert found == [name for name, _ in LESSONS.values()]


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.slow
def test_the_starter_fails_and_the_solution_passes(shell, lesson):
    (reason, words), puzzle = STARTERS[lesson], LESSONS[lesson][1]
    for seed in range(2):
        verdict = check(shell, lesson, starter(lesson), seed=seed)
        assert (verdict.reason, words in verdict.message) == (reason, True), verdict
        assert check(shell, lesson, solution(lesson), seed=seed)
    assert puzzle.hint()._repr_html_().count("<details>") == len(puzzle.hints) > 1


def test_a_verdict_opens_at_the_store_of_the_first_wrong_element(shell):
    verdict = check(shell, 7, solution(7, ("tile, 2)", "tile, 3 if core == 7 else 2)")))
    step = verdict.run.timeline.isel(step=verdict.run.position - 1)
    assert (verdict.run.core, step.core, step.op) == (7, 7, "TSTORE")
    assert f"`out[{verdict.run.outputs['out'].size * 7 // 20}]`" in verdict.message
    assert "on core 7" in verdict.message


def test_inputs_are_fresh(shell):
    first, second = (check(shell, 3, solution(3), seed=None).run.outputs["x"] for _ in range(2))
    assert not first.equals(second)


def test_rounded_up_shares_fail_every_time_with_the_length_and_the_core(shell):
    shares = [
        ("n * core // cores", "core * -(-n // cores)"),
        ("n * (core + 1) // cores", "min(n, start - -n // cores)"),
    ]
    for seed in range(3):
        message = check(shell, 7, solution(7, *shares), seed=seed).message
        assert "`n = 81`" in message and "core 17" in message, message


@pytest.mark.parametrize(
    ("lesson", "edit", "cited"),
    [
        (9, ("hand_over(PIPE_M, PIPE_FIX)", "hand_over(PIPE_M, PIPE_ALL)"), "hand_over(PIPE_M, PIPE_ALL)"),
        (11, ("        wait_flag_dev(1)\n", ""), "softmax(scores + mine"),
        (11, ("product(weights, v, out)", "product(weights, k, out)"), "product(weights, k, out)"),
    ],
)
def test_a_verdict_cites_the_students_own_cell(shell, lesson, edit, cited):
    source = solution(lesson, edit)
    line = next(number for number, text in enumerate(source.split("\n"), 1) if cited in text)
    verdict = check(shell, lesson, source)
    assert f"line {line}" in verdict.message.lower(), verdict
    assert all(line in finding.lines[:2] for finding in verdict.run.findings[:1] if finding.severity == "error")


@pytest.mark.parametrize(
    "line", ["out[:] = x + y", "out[:] = 2 * x", "out[:] = np.add(x, y)", "out[0] = x.sum()", "out[:] = x[:]", "a + b"]
)
def test_numpy_in_a_kernel_is_explained(shell, line):
    with pytest.raises(npuviz.CompileError, match=r"(?s)cell:\d+.*NumPy does not work inside a kernel.*TLOAD"):
        check(shell, 3, solution(3, ("TADD(a, a, b)", line)))


def test_the_repair_is_held_back_until_the_last_hint(shell):
    hidden, shown = (check(shell, 3, starter(3), fix=fix).run for fix in (False, True))
    assert "set_flag" not in str(hidden.findings) and not debugger_of(hidden).focus.offers_fix
    assert "set_flag(PIPE_MTE2, PIPE_V, 0)" in str(shown.findings) and debugger_of(shown).focus.offers_fix
    before_the_last, _, after = puzzles.pipes.hint()._repr_html_().rpartition("<summary>")
    assert "fix=True" in after and "fix=True" not in before_the_last


def test_running_again_from_the_debugger_does_not_give_the_repair_away(shell):
    debugger = debugger_of(check(shell, 3, starter(3)).run)
    ((file, text),) = debugger.focus.record.launch.sources.items()
    listed = debugger.apply(RunEdited([[file, text, text.replace("b, 128", "b, 256")]]))["findings"]
    assert listed["findings"] and not listed["offers_fix"] and "set_flag" not in str(listed)


def test_the_word_comes_first(shell):
    verdicts = [check(shell, 10, solution(10), answer=answer) for answer in (None, "?", "deadlock", " Race")]
    assert [verdict.reason for verdict in verdicts] == ["answer", "answer", "answer", ""]
    assert [verdict.message.split()[0] for verdict in verdicts] == ["Give", "Give", "The", "Your"]


@pytest.mark.parametrize(
    "edit", [("TADD(", "TADD(oops, "), ("%%pto attempt", "%%pto attempt --nope"), ("%%pto attempt", "%%pto attempt '")]
)
def test_a_cell_that_did_not_compile_is_not_graded(shell, edit):
    attempt(shell, 10, solution(10))
    with pytest.raises(npuviz.Error):
        execute(shell, solution(10, edit))
    with pytest.raises(npuviz.CompileError, match="`attempt` did not compile"):
        puzzles.bug_hunt.check(shell.user_ns["attempt"], answer="race")
    assert check(shell, 10, solution(10))


def test_the_magic_binds_a_kernel_and_points_at_the_cells_lines(shell):
    execute(shell, "%%pto -D N=7 --arch a5\n__global__ void fill(int* x) {\n  *x = N + __NPU_ARCH__;\n}")
    run = shell.user_ns["fill"].launch(np.zeros(1, "int32"))
    assert (run.outputs["x"].item(), run.timeline.line.item()) == (3517, 3)
    with pytest.raises(npuviz.CompileError, match=r"^cell:3:\d+: use of undeclared identifier 'oops'"):
        execute(shell, "%%pto\n__global__ void fill() {\n  oops;\n}")
    with pytest.warns(UserWarning, match="runs its earlier text"):
        assert shell.user_ns["fill"].launch(np.zeros(1, "int32")).outputs["x"] == 3517
    for line in ("--nope", "not-a-name", "'"):
        with pytest.raises(npuviz.ArgumentError, match="Usage"):
            execute(shell, f"%%pto {line}\n;")

"""Every starter fails for its stated reason, and every solution passes."""

import nbformat
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from support import ROOT, kinds

import npuviz
from npuviz import examples
from npuviz.course import Puzzle, conditions, flag_playground, playground, puzzles

# Each lesson's puzzle, why its starter fails, and words of that verdict.
LESSONS = {
    "01-tiles": ("tiles", "values", "`out[0, 0]` is"),
    "02-addresses": ("addresses", "values", "stored it"),
    "03-pipes": ("pipes", "race", "before"),
    "04-deadlock": ("deadlock", "deadlock", "MTE3→MTE2"),
    "05-reusing-a-buffer": ("reuse", "race", "overwrite"),
    "06-ping-pong": ("ping_pong", "loads_overlap_compute", "no load runs"),
    "07-twenty-cores": ("cores", "values", "Nothing stored it"),
    "08-reductions": ("softmax", "values", "is nan"),
    "09-the-cube": ("cube", "values", "`c[0, 0]`"),
    "10-bug-hunt": ("bug_hunt", "race", "zs["),
    "11-attention": ("attention", "race", "weights"),
    "12-your-own-kernel": ("own_kernel", "out-of-bounds", "past the end"),
}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "npuviz")
    yield shell
    InteractiveShell.clear_instance()


def execute(shell, source):
    if source.startswith("%%pto"):
        line, _, body = source.partition("\n")
        return shell.run_cell_magic("pto", line.removeprefix("%%pto"), body)
    return shell.ex(source)


def attempt(shell, lesson, solved, *edits):
    """Give a lesson's starter or solution, after the cells that define its helpers."""
    cells = [cell for cell in nbformat.read(ROOT / f"notebooks/{lesson}.ipynb", 4).cells if cell.cell_type == "code"]
    (source,) = [cell.source for cell in cells if "starter" in cell.metadata.get("tags", ())]
    for cell in [cells[0], *(cell for cell in cells if cell.source.startswith("def hand_over"))]:
        execute(shell, cell.source)
    if solved:
        (file,) = (ROOT / "notebooks/solutions").glob(f"{lesson}.*")
        source = (source.partition("\n")[0] + "\n" if file.suffix == ".cpp" else "") + file.read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    execute(shell, source)
    return shell.user_ns["attempt"]


def test_every_lesson_is_listed():
    assert sorted(path.stem for path in (ROOT / "notebooks").glob("[0-9]*.ipynb")) == list(LESSONS)


@pytest.mark.parametrize("lesson", LESSONS)
@pytest.mark.slow
def test_the_starter_fails_and_the_solution_passes(shell, lesson):
    name, reason, words = LESSONS[lesson]
    puzzle = getattr(puzzles, name)
    starter, solution = attempt(shell, lesson, False), attempt(shell, lesson, True)
    for seed in range(3):
        verdict = puzzle.check(starter, answer=puzzle.answer, seed=seed)
        assert (verdict.reason, words in verdict.message) == (reason, True), verdict
        assert puzzle.check(solution, answer=puzzle.answer, seed=seed)
    assert puzzle.hint()._repr_html_().count("<details>") == len(puzzle.hints) > 1


SLOW_STORE = """
def TSTORE(*operands):
    for _ in range(3):
        npuviz.pto.TSTORE(*operands)
        pipe_barrier(PIPE_MTE3)
"""


@pytest.mark.parametrize(
    ("lesson", "edit", "reason"),
    [
        ("02-addresses", ("total, 256", "total, 288"), "fits_in"),
        ("02-addresses", ("total, 256", "total, 260"), "misaligned"),
        ("03-pipes", ("    TADD", "    pipe_barrier(PIPE_ALL)\n    TADD"), "no_full_barrier"),
        ("04-deadlock", ("now it is\n    wait_flag(PIPE_MTE3, PIPE_MTE2, 0)", ""), "flag-leak"),
        ("06-ping-pong", ("import *\n", "import *\n" + SLOW_STORE), "at_most_cycles"),
        ("07-twenty-cores", ("import *\n", "import *\n" + SLOW_STORE), "each_written_once"),
        ("08-reductions", ("    TLOAD(", "    TLOAD(tmp, GlobalTensor(x, (4, 16)))\n    TLOAD("), "each_read_once"),
        ("10-bug-hunt", ("TADD", "TADD"), "answer"),
    ],
)  # fmt: skip
def test_right_values_are_not_enough(shell, lesson, edit, reason):
    assert getattr(puzzles, LESSONS[lesson][0]).check(attempt(shell, lesson, True, edit), seed=0).reason == reason


def test_a_verdict_opens_at_the_store_of_the_first_wrong_element(shell):
    kernel = attempt(shell, "07-twenty-cores", True, ("tile, 2)", "tile, 3 if core == 7 else 2)"))
    verdict = puzzles.cores.check(kernel, seed=0)
    step = verdict.run.timeline.isel(step=verdict.run.position - 1)
    assert (verdict.run.core, step.core, step.op) == (7, 7, "TSTORE")
    assert f"`out[{verdict.run.outputs['out'].size * 7 // 20}]`" in verdict.message


def test_inputs_are_fresh_and_a_teachers_text_stays_text(shell):
    kernel = attempt(shell, "03-pipes", True)
    first, second = (puzzles.pipes.check(kernel).run.outputs["x"] for _ in range(2))
    assert not first.equals(second)
    assert (
        "<b>"
        not in Puzzle("t", dict, dict, hints=["<b>"], conditions=[conditions.no_full_barrier]).hint()._repr_html_()
    )
    with pytest.raises(npuviz.ArgumentError, match="missing"):
        puzzles.pipes.check(lambda: None)


def test_the_magic_binds_a_kernel_and_points_at_the_cells_lines(shell):
    execute(shell, "%%pto -D N=7 --arch a5\n__global__ void fill(int* x) {\n  *x = N + __NPU_ARCH__;\n}")
    run = shell.user_ns["fill"].launch(np.zeros(1, "int32"))
    assert (run.outputs["x"].item(), run.timeline.line.item()) == (3517, 3)
    with pytest.raises(npuviz.CompileError, match=r"^cell:3:\d+: use of undeclared identifier 'oops'"):
        execute(shell, "%%pto fill\n__global__ void k() {\n  oops;\n}")
    assert shell.user_ns["fill"].launch(np.zeros(1, "int32")).outputs["x"] == 3517
    for line in ("--nope", "not-a-name", "'"):
        with pytest.raises(npuviz.ArgumentError, match="Usage"):
            execute(shell, f"%%pto {line}\n;")


@pytest.fixture(scope="module")
def add():
    return npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 16})


def test_a_playground_launches_again_when_a_control_moves(add):
    x = np.ones(160, "float16")
    box = playground(lambda cores=2: add.launch(x, x, x, 160, block_dim=cores), "tiling", cores=(0, 5))
    (slider,), status, panel = box.children[0].children, box.children[1], box.children[2]
    assert panel.children[-1].maps["arrays"][2]["owner"] == [0] * 5 + [1] * 5
    slider.value = 5
    assert panel.children[-1].maps["arrays"][2]["owner"] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    slider.value = 0
    assert "block_dim must be" in status.value


def test_each_flag_line_can_be_switched_off(add):
    x = np.ones(96, "float16")
    box, results = flag_playground(add, x, x, x, 96), []
    for switch in box.children[0].children:
        switch.value = False
        results.append(kinds(box.run)[0])
        switch.value = True
    sets, waits = "deadlock", "race"
    assert results == [sets, sets, waits, sets, waits, waits, sets, sets, waits, sets, "flag-leak", "flag-leak"]
    assert kinds(box.run) == []

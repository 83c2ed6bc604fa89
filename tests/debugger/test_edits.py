"""Editing a kernel in the debugger, and reloading one whose files have changed."""

import runpy
import warnings
from dataclasses import replace

import numpy as np
import pytest
from support import debugged
from support.saved import reopened

import npuviz
from npuviz import examples
from npuviz.debugger.commands.breakpoints import ToggleBreakpoint
from npuviz.debugger.screen import Screen
from npuviz.ui.web.server import Server

X = (np.arange(12 * 64) / 4).astype("float16")
PYTHON = """
import npuviz
from npuviz import pto
from support import hand_over
from support.debugged import fill, row_at

@npuviz.kernel
def scale(x, z):
    row = row_at(0)
    for t in range(4):
        fill(row, x, t * 64)
        hand_over(pto.PIPE_MTE2, pto.PIPE_V)
        pto.TMULS(row, row, 2)
        hand_over(pto.PIPE_V, pto.PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(z + t * 64, (64,)), row)
        hand_over(pto.PIPE_MTE3, pto.PIPE_MTE2)
"""


class Session:
    """A screen that follows the debugger from run to run, as a notebook's does."""

    def __init__(self, run):
        self.screen = Screen(run._debugger, "all", is_in_notebook=True)
        self.turn_to(run._debugger)

    def turn_to(self, debugger):
        self.screen.turn_to(debugger)
        debugger.watch(self.nothing, self.turn_to)

    def nothing(self):
        pass

    def send(self, *command):
        self.screen.receive(command[0], command[1:])
        return self.screen.changes()["status"]["error"]

    def edit(self, old, new, saves=False):
        path, text = next(iter(self.focus.record.launch.sources.items()))
        assert old in text
        return self.send("RunEdited", [[path, text, text.replace(old, new)]], saves)

    @property
    def focus(self):
        return self.screen.debugger.focus

    @property
    def run(self):
        return self.screen.debugger.run()

    @property
    def notes(self):
        return " ".join(note["text"] for note in self.screen.debugger.frame()["origin"]["notes"])


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "scale.py"
    path.write_text(PYTHON)
    return path


def scaled(script):
    return runpy.run_path(str(script))["scale"].launch(X[:256], X[:256] * 0)


def at_third_multiply(run):
    run.seek(debugged.steps_where(run, op="TMULS")[2] + 1)
    return run


@pytest.mark.slow
def test_core_breakpoints_and_place_survive_shifted_and_rewritten_lines(tmp_path):
    path = tmp_path / "add.cpp"
    path.write_bytes(examples.path("pingpong_add").read_bytes().replace(b"\n", b"\r\n"))
    before = path.read_bytes()
    run = npuviz.load(path, defines={"TILE": 64}).launch(X, X * 3, X * 0, X.size, block_dim=3)
    step = debugged.steps_where(run, op="TADD", core=1)[2]
    line = int(run.timeline.line[step])
    run._debugger.apply(ToggleBreakpoint(0, line))
    run.break_at(op="TSTORE", when="t == 9 and run.core == 2")
    run.watch("z", 700).enabled = False
    run.core = 1
    run.seek(step + 1)

    session = Session(run)
    assert session.edit("TADD(zs[s]", "// the difference\n\n    TSUB(zs[s]", saves=True) == ""
    new = session.run
    assert (new.core, new.locals["t"], new.stack[0].line) == (1, run.locals["t"], line + 2)
    assert [(point.line, point.enabled) for point in new.breakpoints] == [(line + 2, True), (None, True), (None, False)]
    new.breakpoints[0].remove()
    new.seek(0)
    assert new.resume().core == 2 and new.locals["t"] == 9
    np.testing.assert_array_equal(new.outputs["z"], X - X * 3)
    np.testing.assert_array_equal(run.outputs["z"], X + X * 3)
    assert path.read_bytes() == before.replace(b"TADD(zs[s]", b"// the difference\r\n\r\n    TSUB(zs[s]")


def test_a_deleted_line_leaves_the_nearest_place_before_it(script):
    session = Session(at_third_multiply(scaled(script)))
    assert session.edit("        pto.TMULS(row, row, 2)\n", "") == ""
    assert "old place is gone" in session.focus.notice and session.run.locals["t"] == 2
    assert session.run.stack[-1].line == PYTHON.split("\n").index("        hand_over(pto.PIPE_MTE2, pto.PIPE_V)") + 1


def test_a_breakpoint_that_an_edit_strands_comes_back_with_the_next(script):
    run = scaled(script)
    run.break_at(op="TMULS")
    session = Session(run)
    session.edit("TMULS", "TADDS")
    assert list(map(str, session.run.breakpoints)) == ["TMULS (not in this run)"] and session.run.resume() is None
    session.edit("TADDS", "TMULS")
    assert session.run.reverse().reason == "TMULS"


def test_an_edit_that_does_not_build_or_whose_file_has_changed_writes_nothing(script):
    session = Session(run := at_third_multiply(scaled(script)))
    assert "SyntaxError" in session.edit("row, 2)", "row, 2", saves=True)
    script.write_text(PYTHON + "# theirs\n")
    assert "has changed on disk" in session.edit("row, 2)", "row, 3)", saves=True)
    assert session.run is run and "`scale.py` has changed on disk" in session.notes

    assert session.edit("row, 2)", "row, 3)") == "" and "not saved" in session.notes
    assert "has changed on disk" in session.send("SaveEdits")
    assert "since this edit began" in session.send("RunEdited", [[str(script), PYTHON, PYTHON + "\n"]], True)
    assert script.read_text() == PYTHON + "# theirs\n"

    assert session.send("RunFromDisk") == "" and "not saved" not in session.notes and "changed" not in session.notes
    np.testing.assert_array_equal(session.run.outputs["z"], X[:256] * 2)
    assert session.edit("row, 2)", "row, 5)", saves=True) == ""
    assert script.read_text() == PYTHON.replace("row, 2)", "row, 5)") + "# theirs\n"


def test_a_shipped_example_is_never_written_and_a_saved_or_served_run_is_not_edited(script, tmp_path):
    session = Session(debugged.add("cpp"))
    assert "part of npuviz" in session.screen.debugger.frame()["origin"]["files"][0]["why_not_saved"]
    run = scaled(script)
    assert "cannot be launched again" in Session(reopened(run, tmp_path)).edit("row, 2)", "row, 3)")
    with Server(run._debugger, 0) as server:
        answer = server.answer("RunEdited", [[[str(script), PYTHON, PYTHON + "\n"]], True], None, -1)
    assert "only in a notebook" in answer["pieces"]["status"]["error"] and script.read_text() == PYTHON


@pytest.mark.slow
@pytest.mark.parametrize("language", ["c++", "python"])
def test_a_launch_of_a_changed_file_warns_until_the_kernel_is_reloaded(script, tmp_path, language):
    if language == "python":
        changing, kernel = script, runpy.run_path(str(script))["scale"]
    else:
        changing = tmp_path / "factor.h"  # it has no code, so it is not among the run's sources
        changing.write_text("#define FACTOR (1, 2)\n")
        (tmp_path / "k.cpp").write_text(
            '#include "factor.h"\n__global__ AICORE void k(__gm__ half* x, __gm__ half* z) { z[4] = x[4] * FACTOR; }'
        )
        kernel = npuviz.load(tmp_path / "k.cpp")

    def result():
        return kernel.launch(X[:256], X[:256] * 0).outputs["z"][4]

    original = changing.read_text()
    changing.write_text(original.replace(", 2)", ", 2 +)"))
    with pytest.raises(npuviz.CompileError):
        kernel.reload()
    changing.write_text(original.replace(", 2)", ", 3)"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        assert [result(), result()] == [2, 2]
    assert [f"{changing} has changed" in str(one.message) and one.filename == __file__ for one in caught] == [True] * 2
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert kernel.reload() is kernel and result() == 3


def test_fix_gives_the_repair_that_python_does_unless_it_is_hidden(script):
    script.write_text(PYTHON.replace("        hand_over(pto.PIPE_MTE2, pto.PIPE_V)\n", ""))
    session = Session(run := scaled(script))
    assert session.send("FindRepair") == ""
    added = [text for sort, text in session.screen.debugger.frame()["repair"]["diff"] if sort == "added"]
    assert added and added == [line for line in run.repair().diff.split("\n")[2:] if line.startswith("+")]
    assert session.send("OpenRepair") == "" and "not saved" in session.notes
    np.testing.assert_array_equal(session.run.outputs["z"], X[:256] * 2)
    assert not session.screen.debugger.frame()["findings"]["offers_fix"]

    run._debugger.show(replace(run._focus, offers_fix=False))
    session = Session(run)
    session.edit("row, 2)", "row, 3)")
    assert not session.screen.debugger.frame()["findings"]["offers_fix"]
    assert "no repair is offered" in session.send("FindRepair")


def test_fix_says_when_it_finds_no_repair(script):
    script.write_text(PYTHON.replace("range(4)", "range(5)"))  # out of bounds
    session = Session(scaled(script))
    assert session.send("FindRepair") == ""
    shown = session.screen.debugger.frame()["repair"]
    assert "No repair was found" in shown["sentence"] and "diff" not in shown

"""The debugger's behaviour, with no screen: commands in, frames out, against the run's public timeline."""

import gc
import json
import random
import re
import subprocess
import sys
import weakref

import numpy as np
import pytest
from support import KERNELS, ROOT
from support.debugged import add, steps_where

import npuviz
from npuviz.debugger.commands import BY_NAME
from npuviz.debugger.commands.breakpoints import (
    AddBreakpoint,
    AddWatchpoint,
    RemoveBreakpoint,
    SwitchBreakpoint,
    ToggleBreakpoint,
    WatchTraced,
)
from npuviz.debugger.commands.looks import OpenTab, PickTile, ShowValuesOf, ZoomTimeline
from npuviz.debugger.commands.moves import (
    ChoosePipe,
    GoToCore,
    GoToCount,
    GoToEnd,
    GoToStart,
    NextCore,
    Play,
    RunUntil,
    Step,
    StepOnPipe,
    Tick,
)
from npuviz.debugger.commands.questions import FollowLink, ShowWrongStore, ToggleFindings, TraceNamed
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.screen import Screen


@pytest.fixture(scope="module")
def run():
    return add("python")


@pytest.fixture
def debugger(run):
    return Debugger(run._record)


def place(debugger):
    return debugger.focus.position, debugger.focus.core


def test_stepping_visits_each_instruction_of_the_core_in_both_directions(run, debugger):
    debugger.apply(GoToCore(1))
    positions = [step + 1 for step in steps_where(run, core=1)]
    for count, position in enumerate(positions, 1):
        toolbar = debugger.apply(Step(1))["toolbar"]
        assert (toolbar["done"], toolbar["total"], *place(debugger)) == (count, len(positions), position, 1)
    for position in [*positions[-2::-1], 0, 0]:
        debugger.apply(Step(-1))
        assert place(debugger) == (position, 1)


def test_stepping_keeps_to_a_pipe(run, debugger):
    on_v = [step + 1 for step in steps_where(run, core=0, pipe="V")]
    assert debugger.apply(ChoosePipe("V"))["toolbar"]["pipe"] == "V"
    debugger.apply(Step(1))
    assert place(debugger) == (on_v[0], 0)
    debugger.apply(ChoosePipe(""))
    debugger.apply(StepOnPipe(1))
    assert place(debugger) == (on_v[1], 0)


def test_the_slider_the_ends_and_the_cores(run, debugger):
    debugger.apply(NextCore(-1))
    debugger.apply(GoToCount(7))
    assert place(debugger) == (steps_where(run, core=2)[6] + 1, 2)
    debugger.apply(GoToEnd())
    assert place(debugger) == (run.timeline.sizes["step"], 2)
    debugger.apply(GoToStart())
    assert place(debugger) == (0, 2)


def test_playing_pauses_at_a_breakpoint_and_at_the_end_and_then_starts_again(run, debugger):
    def play():
        frame = debugger.apply(Play())
        while frame["toolbar"]["playing"]:
            frame = debugger.apply(Tick())
        return frame

    debugger.apply(AddBreakpoint(op="TSTORE", core="focus"))
    assert play()["tabs"]["notice"] == "Stopped at TSTORE on the core in focus"
    assert place(debugger) == (steps_where(run, op="TSTORE", core=0)[0] + 1, 0)
    debugger.apply(SwitchBreakpoint(0, False))
    play()
    assert place(debugger) == (run.timeline.sizes["step"], 0)
    assert debugger.apply(Play())["toolbar"]["playing"] and place(debugger) == (0, 0)
    assert debugger.apply(OpenTab("map"))["toolbar"]["playing"]
    assert not debugger.apply(Step(1))["toolbar"]["playing"]


def test_a_click_in_the_margin_sets_a_breakpoint_and_another_removes_it(run, debugger):
    adds = steps_where(run, op="TADD", core=0)
    line = int(run.timeline["line"][adds[0]])
    assert [point["at"] for point in debugger.apply(ToggleBreakpoint(0, line))["breakpoints"]["points"]] == [(0, line)]
    debugger.apply(RunUntil("breakpoint"))
    assert place(debugger) == (adds[0] + 1, 0)
    assert debugger.apply(ToggleBreakpoint(0, line))["breakpoints"]["points"] == []
    assert debugger.apply(RunUntil("breakpoint"))["tabs"]["notice"] == "No later breakpoint"


def test_typed_conditions_and_watchpoints(run, debugger):
    debugger.apply(AddBreakpoint(op="TADD", condition=" t == 9 "))
    variables = dict(debugger.apply(RunUntil("breakpoint"))["variables"]["frames"][0]["locals"])
    assert (variables["t"], debugger.focus.core) == ("9", 2)
    debugger.apply(RemoveBreakpoint(0))
    debugger.apply(AddWatchpoint("z[11, 0]"))
    debugger.apply(RunUntil("breakpoint"))
    assert place(debugger) == (steps_where(run, op="TSTORE", core=2)[-1] + 1, 2)


def test_tracing_a_value_following_it_and_watching_it(run, debugger):
    frame = debugger.apply(TraceNamed("z[5, 3]"))
    assert frame["tabs"]["open"] == "why"
    assert [link["op"] for link in frame["chain"]["links"]] == ["TSTORE", "TADD", "TLOAD", "TLOAD", "input", "input"]
    debugger.apply(FollowLink(1))
    assert place(debugger) == (steps_where(run, op="TADD", core=1)[1] + 1, 1)
    assert [point["text"] for point in debugger.apply(WatchTraced())["breakpoints"]["points"]] == ["writes to z[5, 3]"]


def test_going_to_the_store_of_a_wrong_value():
    run = add("python")
    expected = run.outputs["z"].values
    expected[[2, 9], 3] += 100
    run.compare({"z": expected})
    assert run._debugger.apply(ShowWrongStore(1))["tile"]["name"] == "z"
    assert (run.position, run.core) == (steps_where(run, op="TSTORE", core=2)[1] + 1, 2)


def test_picking_a_card_pins_it_until_it_is_picked_again(debugger):
    cards = debugger.apply(GoToEnd())["cards"]["cards"]
    key = next(key for key, card in cards.items() if card["name"] == "xs[0]")
    assert debugger.apply(PickTile(key))["tile"]["name"] == "xs[0]"
    assert debugger.apply(ShowValuesOf("y"))["tile"]["name"] == "y"
    assert debugger.apply(PickTile(key))["cards"]["pinned"]
    assert not debugger.apply(PickTile(key))["cards"]["pinned"]


def test_a_run_opens_on_its_error_which_can_be_closed():
    x = np.ones((6, 256), "float32")
    run = npuviz.load(KERNELS / "faults/pingpong_refill.cpp", defines={"BUG": 1}).launch(x, x, 6)
    debugger = run._debugger
    debugger.show(debugger.focus.opened())
    assert run.position == run.findings[0].step + 1 and len(debugger.frame()["marks"]["faults"]) == 3
    assert debugger.apply(ToggleFindings())["marks"]["faults"] == []
    run.seek(0)
    assert debugger.focus.opened().position == 0


@pytest.mark.slow
def test_a_frame_is_plain_data_and_depends_only_on_the_focus(run, debugger):
    chance = random.Random(0)
    moves = [Step(1), Step(-1), NextCore(1), GoToCount(20), RunUntil("wait"), ZoomTimeline(1), ZoomTimeline(-1)]
    frames = [(debugger.apply(chance.choice(moves)), debugger.focus) for _ in range(25)]
    for frame, focus in frames:
        fresh = Debugger(run._record)
        fresh.show(focus)
        assert json.dumps(dict(frame), allow_nan=False) == json.dumps(dict(fresh.frame()))


def test_a_screen_gets_only_what_changed_and_only_its_own_errors(debugger):
    screen, other = Screen(debugger, "all"), Screen(debugger, "source")
    assert "listing" in screen.changes() and "lifetimes" not in screen.changes()
    screen.receive("Step", [1])
    assert {"listing", "heading", "slots"}.isdisjoint(changes := screen.changes()) and "sentence" in changes
    screen.receive("OpenTab", ["map"])
    assert "lifetimes" in screen.changes()
    for name, arguments, words in [
        ("Fly", [], "no command 'Fly'"),
        ("GoToCore", [9], "core must be a whole number from 0 to 2"),
        ("TraceNamed", ["nothing[0]"], "nothing on core 0 is named"),
        ("ShowFinding", [5], "IndexError"),
    ]:
        before = place(debugger)
        screen.receive(name, arguments)
        assert words in screen.changes()["status"]["error"] and place(debugger) == before
        assert other.changes()["status"]["error"] == ""


def test_two_views_of_a_run_that_is_playing_take_one_step_between_them(debugger):
    screens = Screen(debugger, "all"), Screen(debugger, "source")
    screens[0].receive("Play")
    for screen, seen in [(screen, screen.changes()["status"]["serial"]) for screen in screens]:
        screen.receive("Tick", seen=seen)
    assert debugger.frame()["toolbar"]["done"] == 1


def test_a_dropped_run_is_freed_at_once():
    run = add("python")
    run.break_at(op="TADD", when="t == 2")
    run.resume()
    dict(run._debugger.frame())
    gc.disable()
    try:
        debugger = weakref.ref(run._debugger)
        del run
        assert debugger() is None
    finally:
        gc.enable()


def test_the_screens_send_every_command_and_no_other():
    scripts = [*(ROOT / "npuviz/ui/paint").glob("*.js"), ROOT / "npuviz/ui/web/static/toolbar.js"]
    text = "".join(path.read_text() for path in scripts if path.name != "launches.js")  # a list has its own commands
    offered = (ROOT / "npuviz/debugger/views/origin.py").read_text()  # the banner's buttons come with their commands
    assert set(BY_NAME) <= set(re.findall(r'"(\w+)"', text + offered))
    assert set(re.findall(r'\bact\(\s*"(\w+)"', text)) - {"painted", "look"} <= set(BY_NAME)


@pytest.mark.slow
def test_the_debugger_and_its_server_need_no_widgets():
    code = """if True:
        import sys, npuviz.debugger.screen
        assert "bokeh" not in sys.modules
        import npuviz.ui.web.server
        assert not {"ipywidgets", "anywidget"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)

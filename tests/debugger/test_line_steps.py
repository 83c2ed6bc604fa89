"""Moves by source line, against a plain list of every line that each core runs."""

import random
from typing import NamedTuple

import numpy as np
import pytest
from support import KERNELS, debugged

import npuviz
from npuviz import examples, pto
from npuviz.api.run import debugger_of, record_of
from npuviz.debugger.commands.breakpoints import ToggleBreakpoint
from npuviz.debugger.commands.moves import GoToCore, GoToStart, RunToLine, RunUntil, StepInto, StepOut, StepOver


def attention():
    q = np.ones((128, 64), "float16")
    floats = [np.zeros(q.shape, "float32") for _ in range(3)]
    kernel = npuviz.load(examples.path("flash_attention"))
    return kernel.launch(q, q, q, floats[0], floats[1], q * 0, floats[2], 128, block_dim=2)


def scaler():
    x = np.ones(768, "float16")
    return npuviz.load(KERNELS / "own_code/scale.cpp").launch(x, x * 0, block_dim=2)


@pytest.fixture(scope="module", params=[attention, scaler])
def run(request):
    return request.param()


class Node(NamedTuple):
    calls: tuple  # outermost first
    step: int


def tree_walk(record, core):
    """List each line that a core runs, a call before its inside. No loop of these kernels has a body of one line."""
    groups = []
    for step in sorted(record.steps_of(core), key=lambda step: record.issued[step]):
        calls = record.instructions[step].stack[::-1]
        if groups and groups[-1][0] == calls:
            groups[-1][1].append(step)
        else:
            groups.append((calls, [step]))
    nodes, before = [], ()
    for calls, steps in groups:
        stop = ([step for step in steps if record.instructions[step].works] or steps)[-1]
        nodes += [Node(calls[:depth], stop) for depth in range(1, len(calls) + 1) if calls[:depth] != before[:depth]]
        before = calls
    return nodes


def is_at(debugger, node):
    focus = debugger.focus
    file, line = debugger.frame()["marks"]["done"]["at"][0]
    shown = (list(focus.record.launch.sources)[file], line)
    return (focus.position, focus.core, shown) == (node.step + 1, focus.record.core[node.step], node.calls[-1][:2])


def start(run, core):
    debugger = debugger_of(run)
    debugger.apply(GoToStart())
    debugger.apply(GoToCore(core))
    return debugger


@pytest.mark.slow
@pytest.mark.parametrize("core", [0, 1])
def test_every_move_from_every_line(run, core):
    debugger, nodes = start(run, core), tree_walk(record_of(run), core)
    assert max(len(node.calls) for node in nodes) > 1
    for at, node in enumerate(nodes):
        debugger.apply(StepInto())
        assert is_at(debugger, node)
        here = debugger.focus
        for command, deepest in ((StepInto, 99), (StepOver, len(node.calls)), (StepOut, len(node.calls) - 1)):
            for direction, others in ((1, nodes[at + 1 :]), (-1, nodes[:at][::-1])):
                debugger.apply(command(direction))
                if wanted := next((other for other in others if len(other.calls) <= deepest), None):
                    assert is_at(debugger, wanted)
                else:
                    assert run.position == (record_of(run).steps if direction == 1 else 0)
                debugger.show(here)
    for _ in range(2):
        assert debugger.apply(StepInto())["tabs"]["notice"] == "No later line on this core"
    debugger.apply(StepInto(-1))
    assert is_at(debugger, nodes[-1])


@pytest.mark.slow
def test_a_margin_breakpoint_stops_once_for_each_visit_of_any_core(run):
    record = record_of(run)
    nodes = [node for core in range(len(record.launch.cores)) for node in tree_walk(record, core)]
    for file, line in sorted({node.calls[-1][:2] for node in nodes}):
        debugger, toggle = start(run, 0), ToggleBreakpoint(list(record.launch.sources).index(file), line)
        visits = sorted((node for node in nodes if node.calls[-1][:2] == (file, line)), key=lambda node: node.step)
        debugger.apply(toggle)
        for direction, expected in ((1, visits), (-1, visits[-2::-1])):
            for node in expected:
                debugger.apply(RunUntil("breakpoint", direction))
                assert is_at(debugger, node)
        assert debugger.apply(RunUntil("breakpoint", -1))["tabs"]["notice"] == "No earlier breakpoint"
        debugger.apply(toggle)


@pytest.mark.slow
def test_running_to_a_line_keeps_to_the_core_if_it_can(run):
    record, chosen = record_of(run), random.Random(0)
    walks = [tree_walk(record, core) for core in range(len(record.launch.cores))]
    everywhere = sorted((node for walk in walks for node in walk), key=lambda node: node.step)
    debugger, here = start(run, 0), walks[0][0]
    debugger.apply(StepInto())
    for _ in range(150):
        place, direction, core = chosen.choice(everywhere).calls[-1][:2], chosen.choice([1, 1, -1]), run.core
        own = walks[core][::direction]
        others = [node for node in everywhere[::direction] if record.core[node.step] != core]
        ahead = own[own.index(here) + 1 :] + [node for node in others if direction * (node.step - here.step) > 0]
        frame = debugger.apply(RunToLine(list(record.launch.sources).index(place[0]), place[1], direction))
        wanted = next((node for node in ahead if node.calls[-1][:2] == place), None)
        assert frame["tabs"]["notice"].startswith("No core runs") == (wanted is None)
        here = wanted or here
        assert is_at(debugger, here) and not run.breakpoints


@npuviz.kernel
def one_line_loops(x):
    row = debugged.row_at(0)
    for turn in range(3):
        pto.TEXPANDS(row, turn)
    for turn in range(3, 5):
        fill_twice(row, x + 16 * turn)


def fill_twice(row, x):
    for start in (0, 64):
        debugged.fill(row, x, start)


def test_each_turn_of_a_loop_of_one_line_is_a_visit():
    run = one_line_loops.launch(np.ones(256, "float16"))
    turns = []
    while not debugger_of(run).apply(StepOver())["tabs"]["notice"]:
        turns.append(run.locals["turn"])
    assert turns == [0, 1, 2, 3, 4]
    with pytest.raises(npuviz.ArgumentError, match="1 or -1, not 0"):
        debugger_of(run).apply(StepOver(0))


def test_a_line_that_completes_early_is_still_ahead():
    @npuviz.kernel
    def kernel(x):
        slow, quick = debugged.row_at(0), debugged.row_at(128)
        pto.TLOAD(slow, pto.GlobalTensor(x, (64,)))
        pto.TEXPANDS(quick, 0)

    run = kernel.launch(np.ones(64, "float16"))
    assert run.timeline.op.values.tolist() == ["TEXPANDS", "TLOAD"]
    for command, position in ((StepOver(), 2), (StepOver(), 1), (StepOver(-1), 2)):
        debugger_of(run).apply(command)
        assert run.position == position
    run.break_at(op="TEXPANDS")
    assert run.resume().position == 1

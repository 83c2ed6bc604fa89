"""All that works on a PTO run works on an Ascend C one, in the user's names."""

import numpy as np
import pytest
from support.debugged import steps_where
from support.hammer import hammer
from support.saved import pictures, reopened

import npuviz
from npuviz import examples
from npuviz.debugger.commands.moves import RunUntil, Step

X, Y = np.random.default_rng(0).standard_normal((2, 3 * 4 * 64)).astype("float16")


@pytest.fixture
def run():
    return npuviz.load(examples.path("queue_add"), defines={"TILE": 64}).launch(X, Y, 0 * X, X.size, block_dim=3)


def test_a_card_goes_round_its_states_beside_its_partner(run):
    debugger, states = run._debugger, []
    groups = debugger.frame()["slots"]["groups"]
    names = {key: card["name"] for key, card in debugger.frame()["cards"]["cards"].items()}
    assert [[(names[slot["key"]], slot["label"]) for slot in group["slots"]] for group in groups] == [
        [(f"{queue}[0]", "ping"), (f"{queue}[1]", "pong")] for queue in ("inQueueX", "inQueueY", "outQueueZ")
    ]
    for _ in steps_where(run, core=0):
        state = debugger.apply(Step(1))["cards"]["cards"][groups[0]["slots"][1]["key"]]["in_queue"]
        states += [state] * (state not in states[-1:])
    assert states == ["free", *["allocated", "queued", "dequeued", "free"] * 2]


def test_a_wait_is_told_by_its_queue(run):
    frame = run._debugger.apply(RunUntil("wait"))
    sentence = "".join(text for text, _ in frame["sentence"]["parts"])
    assert "V waits for the EnQue of inQueueX[0] at line 37" in sentence and "#0" not in sentence
    assert [mark["note"] for mark in frame["marks"]["pipes"] if mark["pipe"] == "V"] == ["waits for EnQue"]


def test_breakpoints_variables_provenance_and_the_profile(run):
    run.break_at(op="Add", core=1, when="tile == 3")
    run.resume()
    assert [frame.function for frame in run.stack] == ["Compute", "Process", "queue_add"]
    np.testing.assert_array_equal(run.tile("outQueueZ[1]")[0], (X + Y)[448:512])
    assert [(link.op, link.name, link.index) for link in run.why("z", 450)] == [
        ("DataCopy", "z", (450,)),
        ("Add", "outQueueZ[1]", (0, 2)),
        ("DataCopy", "inQueueY[1]", (0, 2)),
        ("DataCopy", "inQueueX[1]", (0, 2)),
        ("input", "x", (450,)),
        ("input", "y", (450,)),
    ]
    assert "`DataCopy`" in run.profile().bottleneck


def test_it_is_saved_shared_and_asked_every_question(run, tmp_path, rng):
    opened = reopened(run, tmp_path)
    for position in (0, 40, 131):
        run.seek(position)
        opened.seek(position)
        assert pictures(opened) == pictures(run)
    run.to_html(tmp_path / "page.html", cores=0)
    hammer(run, rng)


@pytest.mark.slow
def test_a_sweep_keeps_the_switch_of_the_automatic_sync(load_ascendc):
    text = """
    extern "C" __global__ __aicore__ void kernel(GM_ADDR x) {
      GlobalTensor<float> xGm;
      xGm.SetGlobalBuffer((__gm__ float*)x);
      LocalTensor<float> a(TPosition::VECIN, 0, 64);
      DataCopy(a, xGm, N);
      xGm.SetValue(63, a.GetValue(0));
    }"""
    for auto_sync, errors in ((True, 0), (False, 1)):
        kernel = load_ascendc(text, defines={"N": 8}, auto_sync=auto_sync)
        results = npuviz.sweep(kernel, (np.ones(64, "float32"),), defines={"N": [8, 16]}, max_workers=1)
        assert results["errors"].values.tolist() == [errors] * 2

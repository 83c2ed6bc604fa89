"""View data, with no browser."""

import base64
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KERNELS, hand_over

import npuviz
from npuviz import examples, pto
from npuviz.debugger.commands import parse
from npuviz.debugger.screen import Screen
from npuviz.debugger.views import memory, sentence, source, tiling, timeline, values
from npuviz.debugger.views.pipes import short_flag_name
from npuviz.isa.base import INNER_EVENT, Flag
from npuviz.pto import PIPE_MTE2, PIPE_MTE3, PIPE_V
from npuviz.query.coverage import NOBODY, SEVERAL, coverages
from npuviz.query.slots import Slots


def add(slots=2, tiles=6, cores=2):
    x = np.random.default_rng(0).standard_normal(4096 * tiles * cores).astype("float16")
    kernel = npuviz.load(examples.path("pingpong_add.cpp"), defines={"SLOTS": slots})
    return kernel.launch(x, x, np.zeros_like(x), x.size, block_dim=cores)


def groups(run):
    return sorted([slot.tile.name for slot in group] for group in Slots(run._record, 0).groups)


def vec(address, rows=1, cols=8):
    tile = pto.Tile(pto.TileType.Vec, "float32", rows, cols)
    pto.TASSIGN(tile, address)
    return tile


@pytest.mark.parametrize(("slots", "tiles"), [(1, 6), (2, 6), (3, 6), (2, 1)])
@pytest.mark.slow
def test_buffers_are_grouped_at_any_depth(slots, tiles):
    assert groups(add(slots, tiles)) == [[f"{name}[{s}]" for s in range(slots)] for name in ("xs", "ys", "zs")]


def test_the_gemms_buffers_are_grouped_in_every_memory():
    a = np.ones((256, 256), "float16")
    run = npuviz.load(KERNELS / "bench/tiled_gemm.cpp").launch(a, a, a.astype("f4"), 256)
    assert groups(run) == sorted([["acc"], *([f"{name}[0]", f"{name}[1]"] for name in ("a0", "a1", "b0", "b1"))])


def test_buffers_are_grouped_by_their_use_whatever_their_names():
    @npuviz.kernel
    def unrolled(x, y, out):
        cat, dog, other, scaled, shifted, red, blue = (vec(32 * number) for number in range(7))
        pto.TLOAD(other, pto.GlobalTensor(y, (8,)))
        for turn in range(4):
            if turn % 2:
                pto.TLOAD(dog, pto.GlobalTensor(x + 8 * turn, (8,)))
                pto.TMULS(scaled, dog, 2)
            else:
                pto.TLOAD(cat, pto.GlobalTensor(x + 8 * turn, (8,)))
                pto.TMULS(scaled, cat, 2)
            pto.TMULS(shifted, scaled, 2)
            pto.TADD(blue if turn % 2 else red, shifted, other)
            pto.TSTORE(pto.GlobalTensor(out + 8 * turn, (8,)), blue if turn % 2 else red)

    run = unrolled.launch(*np.zeros((3, 32), "float32"))
    assert groups(run) == [["cat", "dog"], ["other"], ["red", "blue"], ["scaled"], ["shifted"]]


def test_one_moment_of_double_buffering():
    run = add()
    for _ in range(11):
        run.step()
    focus = run._focus
    assert sentence.text(focus) == (
        "V has taken MTE3→V #0 at line 43; now MTE2 loads xs[1] from x, V adds xs[0] and ys[0] into zs[0], "
        "while MTE3 waits for V→MTE3 #0 (to be set at line 46)."
    )
    marks = {mark["pipe"]: mark for mark in source.marks(focus)["pipes"]}
    assert {pipe: (mark["at"][0][1], mark["state"]) for pipe, mark in marks.items()} == {
        "MTE2": (38, "runs"),
        "V": (44, "runs"),
        "MTE3": (48, "waits"),
    }
    assert marks["MTE3"]["release"] == {"pipe": "V", "at": [(0, 46)]}
    cards = memory.cards(focus)
    states = {
        card["name"]: [user["verb"] for user in card["users"]] or card["rest"] for card in cards["cards"].values()
    }
    assert states == {
        "xs[0]": ["reads"],
        "ys[0]": ["reads"],
        "zs[0]": ["computes"],
        "xs[1]": ["fills"],
        "ys[1]": "unwritten",
        "zs[1]": "unwritten",
    }
    assert cards["flows"][0]["from"] == {"part": "x[4096:8192]"}
    (arrow,) = timeline.cursor(focus)["arrows"]
    assert [timeline.lanes(run._record, 0)[arrow[end]][1] for end in ("from", "to")] == ["V", "MTE3"]
    tile = values.picture(focus)
    np.testing.assert_array_equal(np.frombuffer(base64.b64decode(tile["values"]), "float32"), run.tile("ys[0]")[0])


def test_the_wait_buttons_stop_wherever_a_wait_begins_to_block():
    run = add(tiles=3)
    expected, seen = [], set()
    for _ in range(int((run.timeline.core == 0).sum())):
        run.step()
        if fresh := {wait for wait in run.waits if wait.core == 0} - seen:
            seen |= fresh
            expected.append(run.position)
    run.seek(0)
    for direction, stops in ((1, expected), (-1, expected[-2::-1])):
        for position in stops:
            (run.resume if direction > 0 else run.reverse)("wait")
            assert run.position == position


blocks = st.tuples(
    st.integers(0, 2), st.integers(-8, 130), st.integers(1, 4), st.integers(1, 8), st.sampled_from([8, 11, 16])
)


@given(st.lists(blocks, min_size=1, max_size=6))
def test_coverage_agrees_with_counting_every_element(stores):
    @npuviz.kernel
    def scatter(out):
        for core, offset, rows, cols, pitch in stores:
            if core == pto.get_block_idx():
                tile = vec(0, 4)
                tile.SetValidShape(rows, cols)
                pto.TSTORE(pto.GlobalTensor(out + offset, (rows, cols), (pitch, 1)), tile)

    times, owner = np.zeros(128, int), np.full(128, NOBODY)
    for core, offset, rows, cols, pitch in stores:
        for at in (offset + row * pitch + col for row in range(rows) for col in range(cols)):
            if 0 <= at < 128:
                times[at] += 1
                owner[at] = core if owner[at] in (NOBODY, core) else SEVERAL
    run = scatter.launch(np.zeros((8, 16), "float32"), block_dim=3)
    cover = coverages(run._record)[0]
    for cells, expected in ((cover.times, times), (cover.owner, owner)):
        elements = cells.repeat(np.diff(cover.row_edges), 0).repeat(np.diff(cover.col_edges), 1)
        np.testing.assert_array_equal(elements.ravel(), expected)
    verdict = tiling.maps(run._focus)["arrays"][0]["verdict"]
    assert (f"{(times == 0).sum()} never written" in verdict) == (0 in times)


def test_a_gap_of_one_element_shows_among_thousands_of_tiles():
    @npuviz.kernel
    def holed(out):
        tile = vec(0)
        for at in range(pto.get_block_idx(), 2000, 2):
            tile.SetValidCol(8 - (at == 1234))
            pto.TSTORE(pto.GlobalTensor(out + 8 * at, (tile.GetValidCol(),)), tile)

    focus = holed.launch(np.zeros(16000, "float32"), block_dim=2)._focus
    (array,) = tiling.maps(focus)["arrays"]
    (cell,) = np.flatnonzero(np.array(array["flags"]) & 1)
    assert len(array["flags"]) <= 720 and array["xs"][cell] <= 1234 * 8 + 7 < array["xs"][cell + 1]
    focus = replace(focus, zoom=timeline.zoom_range(focus)[0])
    assert len(timeline.bars(focus, timeline.window(focus))["bars"]) < 10


@npuviz.kernel
def odd(x, sort):
    tile = pto.Tile(pto.TileType.Vec, "float32", 2, 8, name="<script>&")
    if sort != "unassigned":
        pto.TASSIGN(tile, {"outside": 1 << 20, "negative": -64}.get(sort, 0))
    if sort == "empty" or (sort == "idle core" and pto.get_block_idx() == 0):
        return
    tile.SetValidShape(*{"nothing valid": (0, 0), "too much valid": (3, 9)}.get(sort, (2, 8)))
    pto.TLOAD(tile, pto.GlobalTensor(x + (1 << 45 if sort == "wild" else 0), (2, 8)))
    hand_over(PIPE_MTE2, PIPE_V)
    if sort == "deadlock":
        pto.wait_flag(PIPE_MTE3, PIPE_V, 0)
    pto.TLOG(tile, tile)
    x[0] = tile.GetValue(0)


@pytest.mark.parametrize(
    "sort",
    [
        "plain",
        "unassigned",
        "outside",
        "negative",
        "empty",
        "idle core",
        "nothing valid",
        "too much valid",
        "wild",
        "deadlock",
    ],
)
@pytest.mark.parametrize("options", [{"block_dim": 2}, {"core_type": "mix"}, {"max_steps": 2}])
@pytest.mark.slow
def test_every_panel_draws_every_step_of_odd_runs(sort, options):
    run = odd.launch(np.arange(-1, 15, dtype="float32"), sort, **options)
    screen = Screen(run._debugger, "all")
    commands = [("ShowFinding", index) for index in range(len(run.findings))] + [("GoToStart",), *[("Step", 1)] * 7]
    commands += [("NextCore", 1), ("RunUntil", "wait", -1), ("ZoomTimeline", 1), ("StepOnPipe", -1), ("GoToEnd",)]
    for name, *arguments in commands:
        screen.receive(name, arguments)
        pieces = json.loads(json.dumps(screen.changes(), allow_nan=False))
        assert (pieces["status"]["error"], pieces["status"]["position"]) == ("", run.position)
    still = run._repr_mimebundle_()
    assert "<script>" not in still["text/html"]
    assert not ElementTree.fromstring(still["image/svg+xml"]).findall(".//{*}script")


def test_python_moves_every_open_panel_of_its_own_run_only():
    run, other = add(), add()
    panels = [run.panel(name) for name in ("all", "controls", "source", "memory", "timeline", "tiling", "findings")]
    bystander = other.panel("all")
    run.seek(77)
    assert [panel.children[-1].status["position"] for panel in panels] == [77] * 7
    assert bystander.children[-1].status["position"] == 0
    panels[2].close()
    run.seek(3)
    assert run.panel("source").children[-1].status["position"] == 3


def test_a_wait_in_a_flag_helper_is_shown_at_its_caller():
    run = odd.launch(np.zeros(16, "float32"), "plain")
    run.seek(1)
    (mark,) = [mark for mark in source.marks(run._focus)["pipes"] if mark["pipe"] == "V"]
    file, line = mark["at"][0]
    assert "hand_over(" in source.listing(run._focus)["files"][file]["text"].split("\n")[line - 1]
    assert f"to be set at line {line}" in sentence.text(run._focus)


@pytest.mark.slow
def test_attention_is_legible(rng):
    q, k, v = rng.standard_normal((3, 64, 64)).astype("float16")
    written = [np.zeros((64, 64), dtype) for dtype in ("float32", "float32", "float16", "float32")]
    run = npuviz.load(examples.path("flash_attention")).launch(q, k, v * 100, *written, 64)
    debugger, times = run._debugger, run.timeline
    overhead = run._record.launch.target.costs.launch_cycles
    assert debugger.frame()["bars"]["overhead"] == overhead and debugger.frame()["cursor"]["now"] == 0
    assert debugger.frame()["bars"]["left"] == 0

    def shades_of_the_weights(scale):
        frame = debugger.apply(parse("ScaleColours", [scale]))
        assert frame["tile"]["name"] == "s"
        return len(set(base64.b64decode(frame["tile"]["shades"])))

    frame = debugger.apply(parse("GoToStep", [int(np.flatnonzero(times.op == "TEXP")[-1])]))
    assert frame["cursor"]["now"] == times.end[run.position - 1] - overhead
    assert shades_of_the_weights("run") < 10 < 100 < shades_of_the_weights("tile")
    assert frame["slots"]["memories"][0]["scratch_end"] == frame["lifetimes"]["memories"][0]["high_water"]
    assert frame["lifetimes"]["memories"][0]["highest"].endswith("'s own scratch")


def test_the_heat_map_follows_the_run_again_after_the_store_that_compare_blames():
    run = add()
    run.compare({"z": 1000})
    assert run._debugger.frame()["tile"]["subject"] == "z"
    run.back()
    assert run._debugger.frame()["tile"]["subject"] is None


def test_a_flag_inside_an_instruction_has_no_number():
    record = add()._record
    assert [short_flag_name(record, Flag("V", "S", event)) for event in (INNER_EVENT, 3)] == ["V", "V #3"]


def test_a_core_that_is_in_its_first_scalar_code_has_started_and_one_that_waits_has_not():
    x = np.ones(49 * 4096, "float16")
    run = npuviz.load(examples.path("pingpong_add")).launch(x, x, x, x.size, block_dim=49)
    assert sentence.text(run._focus) == "Core 0 starts: S runs the kernel's first lines."
    run.core = 48
    assert "has not started: its block waits" in sentence.text(run._focus)

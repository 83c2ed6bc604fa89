"""Profiles, against sums over the public timeline and against what a change to the chip does."""

import json
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from engine.test_engine import launch, programs
from hypothesis import given
from support import KERNELS, hand_over
from support.vta import layer

import npuviz
from npuviz import examples, pto, vta
from npuviz.debugger.views import timeline


def add(slots, n=2**19, cores=4, arch="a2a3", **options):
    x = np.zeros(n, "float16")
    kernel = npuviz.load(KERNELS / "bench/stream_add.cpp", defines={"SLOTS": slots}, arch=arch)
    return kernel.launch(x, x, x, n, block_dim=cores, values=False, **options)


def gemm(arch="a2a3", cores=4, **defines):
    a = np.zeros((512, 512), "float16")
    kernel = npuviz.load(examples.path("tunable_gemm.cpp"), defines={"ROWS": 128, "COLS": 256, **defines}, arch=arch)
    return kernel.launch(a, a, np.zeros(a.shape, "float32"), 512, block_dim=cores, values=False)


def test_busy_and_stall_are_sums_over_the_timeline():
    run = add(1, cores=20)
    profile, steps = run.profile(), run.timeline.to_dataframe()
    steps["cycles"] = steps["end"] - steps["start"]
    for name, chosen in (("busy", steps["op"].str.startswith("T")), ("stall", steps["op"] == "wait_flag")):
        for (core, pipe), cycles in steps[chosen].groupby(["core", "pipe"])["cycles"].sum().items():
            assert profile.cores[name].sel(core=core, pipe=pipe) == cycles
        for line, cycles in steps[chosen].groupby("line")["cycles"].sum().items():
            assert profile.lines[name].sel(line=line) == cycles
    assert profile.cycles == steps["end"].max()
    assert profile.pipes["share"].sel(pipe="V") == pytest.approx(
        steps["cycles"][steps["op"] == "TADD"].sum() / 20 / profile.cycles
    )


def assert_unbroken(run):
    """Each step of the path starts as the one before it ends, or as soon as the program could issue it from then."""
    profile, record = run.profile(), run._record
    path, costs = profile.critical_path["step"].values, record.launch.target.costs

    def issuing(step, since):
        rows = [row for row in record.rows_of(record.core[step]) if since <= record.issued[row] <= record.issued[step]]
        scalar = sum(record.instructions[row].scalar_cycles for row in rows)
        return scalar + max(0, record.issued[step] - since) * costs.issue_cycles

    assert profile.critical_path["cycles"].sum() == profile.cycles - record.first_time
    for before, step in pairwise(path):
        if record.core[step] == record.core[before]:
            delay = issuing(step, record.issued[before])
        elif record.setter[step] == before:
            delay = costs.cross_core_cycles
        else:
            delay = costs.next_block_cycles + issuing(step, 0)
        assert before < step and record.start[step] <= record.end[before] + delay
    assert record.start[path[0]] == record.first_time + issuing(path[0], 0)


@given(programs)
@pytest.mark.slow
def test_the_critical_path_of_any_program_is_unbroken(program):
    run = launch(program, cores=2)
    assert run.profile().bottleneck.endswith(".")
    if run.timeline.sizes["step"]:
        assert_unbroken(run)


def test_the_critical_path_passes_full_queues_and_blocks_that_wait_for_a_core():
    chip = npuviz.Chip(cube_cores=3, queue_depths={"MTE1": 2, "M": 1})
    run = gemm(chip, cores=8, SLOTS=2, PANEL=128)
    assert_unbroken(run)
    assert len(set(run.profile().critical_path["core"].values)) == 3


@pytest.mark.parametrize("slots", [1, 2])
def test_slowing_an_instruction_costs_as_often_as_it_is_on_the_critical_path(slots):
    run, slower = (add(slots, arch=npuviz.Chip(vector={"TADD": {"fixed": fixed}})) for fixed in (24, 27))
    times = int((run.profile().critical_path["op"] == "TADD").sum())
    assert times == (16 if slots == 1 else 1)
    assert slower.profile().cycles - run.profile().cycles == 3 * times


@pytest.mark.parametrize("cores", [1, 20, 48])
@pytest.mark.slow
def test_a_second_buffer_is_faster(cores):
    assert add(2, 2**21, cores).profile().cycles < add(1, 2**21, cores).profile().cycles


def test_the_picture_shows_why_a_second_buffer_is_faster():
    one, two = add(1), add(2)
    assert "longest for V at line 24" in one.profile().bottleneck
    assert "stalls" not in two.profile().bottleneck
    scenes = [
        timeline.bars(run._focus, (run._record.first_time + 2000, run._record.first_time + 6000)) for run in (one, two)
    ]
    underlined = [{scene["lanes"][part["lane"]]["pipe"] for part in scene["critical"]} for scene in scenes]
    assert underlined == [{"MTE2", "V"}, {"MTE2"}]
    both = npuviz.side_by_side({"<one>": one, "two": two})
    assert "two takes 0.7" in repr(both)
    assert "<one>" not in both._repr_html_()
    assert "<one>: core 0" in "".join(ElementTree.fromstring(both._repr_svg_()).itertext())


@npuviz.kernel
def lopsided(x):
    tile = pto.Tile(pto.TileType.Vec, "float32", 1, 8192)
    pto.TASSIGN(tile, 0)
    pto.TLOAD(tile, pto.GlobalTensor(x, (8192,)))
    hand_over(pto.PIPE_MTE2, pto.PIPE_V)
    for _ in range(200 if pto.get_block_idx() == 2 else 50):
        pto.TEXP(tile, tile)
    pto.pipe_barrier(pto.PIPE_ALL)


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (lambda: add(2, 2**22), "bottleneck is MTE2 (load)"),
        (lambda: add(2, 2**23, 48), "to sharing the bandwidth"),
        (lambda: add(2, 2**14), "the bottleneck is uneven load"),
        (lambda: gemm(PANEL=256), "pipes that wait for each other"),
        (lambda: gemm(npuviz.Chip(cube_box_cycles=4), PANEL=256, SLOTS=2), "bottleneck is M (matmul)"),
        (
            lambda: lopsided.launch(np.zeros(8192, "float32"), block_dim=4),
            "uneven load (the average core has work for 44%",
        ),
        (lambda: add(2, max_steps=300), "did not finish"),
        (lambda: add(2, schedule="random"), "no meaningful times"),
        (lambda: launch([]), "no pipe did any work"),
    ],
)
@pytest.mark.slow
def test_the_sentence_names_the_bottleneck(run, words):
    profile = run().profile()
    assert words in profile.bottleneck
    assert profile.bottleneck in repr(profile)
    assert "estimated" in profile._repr_html_() or "random" in profile._repr_html_()


@pytest.mark.slow
def test_a5_is_uncalibrated_wherever_a_time_is_shown():
    profile = add(2, arch="a5").profile()
    assert all("uncalibrated" in shown for shown in (repr(profile), profile._repr_html_(), profile._repr_svg_()))
    assert "uncalibrated" in profile.pipes.attrs["unit"]


def test_only_runs_stand_side_by_side():
    for runs in ((), (launch([]),), (launch([]), 3)):
        with pytest.raises(npuviz.ArgumentError, match="runs"):
            npuviz.side_by_side(*runs)


def test_a_long_timeline_is_a_raster_of_bounded_size():
    run = add(1, 2**24, 1)
    focus, profile = run._focus, run.profile()
    lowest, highest = timeline.zoom_range(focus)
    for zoom in range(highest, lowest - 1, -1):
        scene = timeline.bars(focus, timeline.window(replace(focus, zoom=zoom)))
        assert len(json.dumps(scene)) < 200_000
    assert not scene["bars"]
    for raster in scene["rasters"]:
        busy = profile.cores["busy"].sel(core=0, pipe=raster["pipe"]) / profile.cores["elapsed"][0]
        assert np.mean(raster["busy"]) == pytest.approx(100 * float(busy), abs=1)
        assert set(run.timeline["pipe"].values[raster["rows"]]) == {raster["pipe"]}


def attention():
    q, floats = np.zeros((192, 64), "float16"), np.zeros((192, 64), "float32")
    return npuviz.load(examples.path("flash_attention.cpp")).launch(
        q, q, q, floats, floats, q, floats, 192, block_dim=3
    )


@npuviz.kernel
def by_unit_flags(out):
    a, b, c = pto.TileLeft("float16", 64, 64), pto.TileRight("float16", 64, 64), pto.TileAcc("float32", 64, 64)
    for tile in (a, b, c):
        pto.TASSIGN(tile, 0)
    for _ in range(4):
        pto.TMATMUL(c, a, b, phase=3)
        pto.TSTORE(pto.GlobalTensor(out, (64, 64)), c, phase=3)


@pytest.mark.parametrize(
    ("make", "pipes"),
    [
        (attention, {"M", "FIX", "V", "MTE3"}),
        (lambda: by_unit_flags.launch(np.zeros((64, 64), "float32")), {"M", "FIX"}),
        (lambda: vta.launch(*layer(slots=1)[:2]), {"load", "compute", "store"}),
    ],
)
@pytest.mark.slow
def test_waits_between_cores_and_inside_instructions_are_not_work(make, pipes, tmp_path):
    run = make()
    profile, record = run.profile(), run._record
    assert_unbroken(run)
    assert pipes <= set(profile.critical_path["pipe"].values)
    alone = sum(instruction.cycles for instruction in record.instructions if instruction.works)
    alone += sum(instruction.scalar_cycles for instruction in record.instructions)
    assert profile.cores["busy"].sum() == alone + profile.lines["contention"].sum()
    run.save(tmp_path / "run.npuviz")
    assert repr(npuviz.open_run(tmp_path / "run.npuviz").profile()) == repr(profile)


def test_a_line_of_several_instructions_is_named_for_its_costliest():
    @npuviz.kernel
    def kernel():
        tile = pto.Tile(pto.TileType.Vec, "float32", 1, 8192)
        pto.TASSIGN(tile, 0)
        pto.TABS(tile, tile), pto.TDIV(tile, tile, tile), pto.TEXP(tile, tile)

    profile = kernel.launch().profile()
    assert "most of all with `TDIV`" in profile.bottleneck
    assert profile.lines["op"].item() == "TDIV, TEXP, TABS"
    assert "TDIV (+2) on V" in repr(profile)

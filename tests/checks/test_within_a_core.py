"""The rules of one core, the text of findings, witnesses and schedules."""

import numpy as np
import pytest
from support import KERNELS, hand_over, kinds

import npuviz
from npuviz import pto
from npuviz.pto import PIPE_ALL, PIPE_MTE2, PIPE_MTE3, PIPE_S, PIPE_V, TABS, TLOAD, TSTORE, GlobalTensor
from npuviz.testing import assert_clean

X = -np.arange(1, 9, dtype="f4")


def tiles(count):
    made = [pto.Tile(pto.TileType.Vec, "float32", 1, 8, name=f"t{index}") for index in range(count)]
    for index, tile in enumerate(made):
        pto.TASSIGN(tile, 32 * index)
    return made


def absolute(first=lambda: hand_over(PIPE_MTE2, PIPE_V), second=lambda: hand_over(PIPE_V, PIPE_MTE3), **options):
    @npuviz.kernel
    def kernel(x, y):
        a, b = tiles(2)
        TLOAD(a, GlobalTensor(x, (8,)))
        first()
        TABS(b, a)
        second()
        TSTORE(GlobalTensor(y, (8,)), b)

    return kernel.launch(X, np.zeros(8, "f4"), **options)


def test_a_race_leads_with_the_call_of_a_helper(tmp_path):
    (tmp_path / "kernel.cpp").write_text("""#include <pto/pto-inst.hpp>
        using namespace pto; using Row = Tile<TileType::Vec, float, 1, 8>;
        using Gm = GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>>;
        AICORE void fetch(Row& to, __gm__ float* from) {
          Gm source(from); TLOAD(to, source);
        }
        __global__ AICORE void kernel(__gm__ float* x) {
          Row a, b; TASSIGN(a, 0); TASSIGN(b, 0);
          fetch(a, x);
          TABS(b, b);
        }
    """)
    (finding,) = npuviz.load(tmp_path / "kernel.cpp").launch(X, block_dim=3).findings
    assert (finding.lines, finding.cores) == ((9, 10, 5), (0, 1, 2))
    assert str(finding).split("\n") == [
        "error[race]: `TABS` can write `b` before `TLOAD` has written `a`, which shares its bytes",
        "    --> kernel.cpp:9 (core 0, and 2 more cores)",
        "   9 | fetch(a, x);",
        "     | ^^^^^ MTE2 writes UB 0x0000..0x0020 (`a`)",
        "     |   in fetch, at kernel.cpp:5: Gm source(from); TLOAD(to, source);",
        "  10 | TABS(b, b);",
        "     | ^^^^ V writes UB 0x0000..0x0020 (`b`), and no flag orders that after the write",
        "     = help: make V wait for MTE2: just before line 10, add "
        "`set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);`",
    ]


@pytest.mark.parametrize(("used", "advice"), [(3, "EVENT_ID3"), (8, "pipe_barrier(PIPE_ALL)")])
def test_the_help_offers_a_free_event(used, advice):
    run = absolute(first=lambda: None, second=lambda: [hand_over(PIPE_MTE2, PIPE_V, event) for event in range(used)])
    assert advice in run.findings[0].help


def test_a_witness_swaps_the_accesses_and_says_what_changes():
    run = absolute(second=lambda: None)
    (finding,) = run.findings
    witness = finding.witness()
    orders = [[op for op in each.timeline.op.values if op in ("TABS", "TSTORE")] for each in (run, witness)]
    assert orders[0] == orders[1][::-1]
    assert isinstance(witness, npuviz.Run)
    assert list(witness.changed) == ["y"] and witness.changed["y"].all()
    assert "`y` changes in 8 of its 8 elements, from y[0] to y[7]" in str(witness)
    assert [np.array_equal(each.outputs["y"], -X) for each in (run, witness)].count(True) == 1
    assert witness.findings[0].lines == finding.lines


@pytest.mark.parametrize(("arch", "expected"), [("a2a3", ["race"]), ("a5", [])])
def test_vector_work_needs_barriers_only_on_a2a3(arch, expected):
    @npuviz.kernel(arch=arch)
    def chain():
        a, b, c = tiles(3)
        pto.TEXPANDS(a, 1.0)
        TABS(b, a)
        TABS(c, b)

    run = chain.launch()
    assert (kinds(run, ["warning"]), kinds(run, ["error"])) == (expected, [])
    for finding in run.findings:
        assert finding.help.count("line") == 2
        with pytest.raises(npuviz.UnsupportedError, match="both accesses are on V"):
            finding.witness()


@pytest.mark.parametrize(("rows", "expected"), [(144, ["race"]), (160, [])])
def test_only_small_products_need_a_barrier(rows, expected):
    @npuviz.kernel
    def twice():
        a, b, c = pto.TileLeft("float16", rows, 16), pto.TileRight("float16", 16, 16), pto.TileAcc("float32", rows, 16)
        for tile in (a, b, c):
            pto.TASSIGN(tile, 0)
        pto.TMATMUL(c, a, b)
        pto.TMATMUL_ACC(c, c, a, b)

    assert kinds(twice.launch()) == expected


@pytest.mark.parametrize("ending", ["nothing", "flag", "no flag"])
def test_a_scalar_write_needs_a_flag_only_for_another_pipe(ending):
    @npuviz.kernel
    def fill(y):
        (tile,) = tiles(1)
        for index in range(8):
            tile.SetValue(index, index)
            y[index] = tile.GetValue(index)
        pto.dcci(y, pto.SINGLE_CACHE_LINE)
        if ending == "flag":
            hand_over(PIPE_S, PIPE_MTE3)
        if ending != "nothing":
            TSTORE(GlobalTensor(y, (8,)), tile)

    findings = fill.launch(X).findings
    assert [finding.kind for finding in findings] == ["race"] * (ending == "no flag")
    for finding in findings:
        with pytest.raises(npuviz.UnsupportedError, match="finishes a scalar write"):
            finding.witness()


def test_never_written_bytes_matter_only_if_they_get_out():
    @npuviz.kernel
    def peek(looks):
        a, b = tiles(2)
        TABS(b, a)
        hand_over(PIPE_V, PIPE_S)
        if looks:
            b.GetValue(0)

    assert kinds(peek.launch(False)) == []
    (finding,) = peek.launch(True).findings
    assert finding.message == "`TABS` reads bytes of `t0` that were never written, and they reach the scalar unit"
    with pytest.raises(npuviz.UnsupportedError, match="only a race"):
        finding.witness()


def test_a_full_barrier_where_one_flag_would_do():
    (note,) = absolute(first=lambda: pto.pipe_barrier(PIPE_ALL)).findings
    assert (note.kind, note.severity) == ("unneeded-sync", "note")
    assert "pto.set_flag(PIPE_MTE2, PIPE_V, pto.EVENT_ID0)" in note.help


def test_of_two_flags_that_do_one_job_one_is_idle():
    @npuviz.kernel
    def doubled(x):
        (tile,) = tiles(1)
        TLOAD(tile, GlobalTensor(x, (8,)))
        hand_over(PIPE_MTE2, PIPE_MTE3, 0)
        hand_over(PIPE_MTE2, PIPE_MTE3, 1)
        TSTORE(GlobalTensor(x, (8,)), tile)
        pto.pipe_barrier(PIPE_ALL)

    (note,) = doubled.launch(X).findings
    assert "MTE2→MTE3 flag orders nothing" in note.message


def test_a_loop_too_short_to_reuse_a_buffer_draws_no_note():
    x = np.ones(8192, "float16")
    assert not npuviz.load(KERNELS / "bench/stream_add.cpp").launch(x, x, x, x.size).findings


def test_random_schedules_differ_but_repeat_and_keep_the_result(rng):
    x, y = rng.standard_normal((2, 8192 * 8)).astype("float16")
    kernel = npuviz.load(KERNELS / "bench/stream_add.cpp")
    runs = [kernel.launch(x, y, x, x.size, block_dim=2, schedule="random", seed=seed) for seed in (0, 1, 2, 0)]
    assert len({tuple(run.timeline.line.values) for run in runs}) == 3
    assert {run.outputs["z"].values.tobytes() for run in runs} == {(x + y).tobytes()}
    assert all((run.timeline.end.diff("step") >= 0).all() for run in runs)


def test_random_schedules_expose_a_race():
    runs = [absolute(first=lambda: None, schedule="random", seed=seed) for seed in range(12)]
    assert {bool(np.isnan(run.outputs["y"]).any()) for run in runs} == {True, False}
    assert {tuple(kinds(run)) for run in runs} == {("race",)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedule": "fast"}, '"estimated" or "random"'),
        ({"seed": 1}, "only with"),
        ({"schedule": "random", "seed": -1}, "seed"),
    ],
)
def test_bad_schedules_are_refused(options, message):
    with pytest.raises(npuviz.ArgumentError, match=message):
        absolute(**options)


def test_a_stopped_launch_still_has_its_races():
    @npuviz.kernel
    def endless(x):
        a, b = tiles(2)
        while True:
            TLOAD(a, GlobalTensor(x, (8,)))
            TABS(b, a)

    assert set(kinds(endless.launch(X, max_steps=5000))) == {"limit", "race"}


def test_assert_clean():
    assert_clean(absolute(first=lambda: pto.pipe_barrier(PIPE_ALL)))
    leaky = absolute(first=lambda: (hand_over(PIPE_MTE2, PIPE_V), pto.set_flag(PIPE_V, PIPE_S, 0)))
    with pytest.raises(AssertionError, match=r"warning\[flag-leak\]"):
        assert_clean(leaky)
    assert_clean(leaky, ignore=["flag-leak"])
    assert_clean(leaky, allow_warnings=True)
    with pytest.raises(AssertionError, match=r"error\[race\]"):
        assert_clean(absolute(first=lambda: None), allow_warnings=True)
    with pytest.raises(npuviz.ArgumentError, match="takes the run"):
        assert_clean(leaky.findings)

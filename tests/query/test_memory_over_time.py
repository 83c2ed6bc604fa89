"""Memory maps, layouts, raw bytes, changes and histories, and the pictures of them."""

import base64
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.debugged import WIDTH, add, gemm, steps_where
from support.hammer import hammer

import npuviz
from npuviz import pto
from npuviz.debugger.commands.looks import ReadAs, ShowAsStored, ShowChanges, ShowValuesOf, ZoomValues
from npuviz.debugger.commands.questions import TracePoint
from npuviz.debugger.views import highlight, lifetimes, values

LANGUAGES = pytest.mark.parametrize("language", ["c++", "python"])


def tile_at(address, width):
    tile = pto.Tile(pto.TileType.Vec, pto.half, 1, width)
    pto.TASSIGN(tile, address)
    return tile


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_lifetimes_against_following_every_byte(seed):
    rng = np.random.default_rng(seed)
    # Each move is (from, to, blocks of 32 bytes); with nothing to come from, it fills.
    moves = [(rng.choice([None, *range(8)]), *rng.integers((0, 1), (8, 4)).tolist()) for _ in range(12)]

    @npuviz.kernel
    def shuffle():
        for source, target, blocks in moves:
            if source is None:
                pto.TEXPANDS(tile_at(32 * target, 16 * blocks), 1.0)
            else:
                pto.TABS(tile_at(32 * target, 16 * blocks), tile_at(32 * source, 16 * blocks))

    run = shuffle.launch()
    start, end = run.timeline["start"].values, run.timeline["end"].values
    owner, last_read, needed = {}, [-1] * 12, {}
    for step, (source, target, blocks) in enumerate(moves):
        for block in () if source is None else range(source, source + blocks):
            if block in owner:
                last_read[owner[block]], needed[owner[block], block] = step, step
        for block in range(target, target + blocks):
            owner[block], needed[step, block] = step, step
    live = [{block for (born, block), dies in needed.items() if start[born] <= now < end[dies]} for now in start]
    found = run.memory_map("UB")
    assert found.last_read.values.tolist() == last_read
    assert found.address.values.tolist() == [32 * target for _, target, _ in moves]
    assert found.attrs["peak_live_bytes"] == 32 * max(map(len, live))
    assert found.attrs["high_water_bytes"] == 32 * max(max(source or 0, to) + blocks for source, to, blocks in moves)


def test_aliases_and_the_history_of_a_tile_that_another_overwrites():
    @npuviz.kernel
    def overlap():
        wide, inner, apart = tile_at(0, 64), tile_at(32, 16), tile_at(128, 16)
        for value, tile in enumerate((wide, apart, inner)):
            pto.TEXPANDS(tile, float(value + 1))

    run = overlap.launch()
    found = run.memory_map("UB")
    assert found.attrs["aliases"] == {"wide": ["inner"], "inner": ["wide"]}
    assert found.aliased.values.tolist() == [True, False, True]
    history = run.history("wide")
    assert history.step.values.tolist() == [0, 2]
    assert history[1, 0].values.tolist() == [1] * 16 + [3] * 16 + [1] * 32
    (picture,) = lifetimes.picture(run._focus)["memories"]
    assert [band["shares"] for band in picture["bands"]] == [["inner"], ["wide"], []]


@LANGUAGES
def test_a_history_and_what_the_last_step_changed(language):
    run = add(language)
    x, z = run.outputs["x"].values, run.outputs["z"].values
    history = run.history("xs[1]", core=2)
    assert history.dims == ("step", "row", "col") and history.op.values.tolist() == ["TLOAD"] * 2
    np.testing.assert_array_equal(history[:, 0], x[[9, 11]])
    assert run.history("xs[1]", 2, steps=slice(int(history.step[1]), None)).sizes["step"] == 1
    assert run.position == 0 and run.changes == {}

    run.core = 2
    run.seek(steps_where(run, op="TADD", core=2)[2] + 1)
    (name, change), *others = run.changes.items()
    assert name == "zs[0]" and not others
    np.testing.assert_array_equal([change.before[0], change.after[0]], z[[8, 10]])
    assert change.changed.all()


def test_a_name_that_moves_keeps_its_own_history():
    @npuviz.kernel
    def moving():
        tile, other = tile_at(0, 16), tile_at(0, 16)
        pto.TEXPANDS(tile, 1.0)
        pto.TASSIGN(tile, 64)
        pto.TEXPANDS(tile, 2.0)
        pto.TEXPANDS(other, 3.0)

    assert moving.launch().history("tile")[:, 0, 0].values.tolist() == [1, 2]


def test_tiles_as_they_lie_in_memory(rng):
    a, b = rng.normal(size=(128, 64)).astype("float16"), rng.normal(size=(64, 128)).astype("float16")
    run = gemm(a, b)
    run.seek(run.timeline.sizes["step"])
    boxes = a.reshape(8, 16, 4, 16)
    for name, layout, stored in (
        ("aL1[0]", "NZ", boxes.transpose(2, 0, 1, 3)),
        ("aL0[0]", "ZZ", boxes.transpose(0, 2, 1, 3)),
        ("bL0[0]", "ZN", b.reshape(4, 16, 8, 16).transpose(0, 2, 3, 1)),
    ):
        raw = run.tile(name, order="memory")
        assert raw.attrs["layout"] == layout
        np.testing.assert_array_equal(raw, stored.ravel())
        np.testing.assert_array_equal(run.tile(name).values[raw.row, raw.col], raw)
        np.testing.assert_array_equal(run.memory(raw.attrs["memory"], "half")[0].sel(address=raw.address), raw)


def test_any_bytes_as_any_type():
    run = add("c++")
    run.seek(run.timeline.sizes["step"])
    raw = run.outputs["x"].values.tobytes()
    np.testing.assert_array_equal(run.read("x", "int32", 3, 19), np.frombuffer(raw[3:19], "int32"))
    assert run.read("xs[1]", "bfloat16_t", core=2).values.tobytes() == raw[-2 * WIDTH :]
    edge = run.read("UB", "uint16", 12 * WIDTH - 2, 12 * WIDTH + 2)
    assert edge.written.values.tolist() == [True, False] and edge.address[0] == 12 * WIDTH - 2
    for arguments, words in ((("x", "int32", 0, 6), "not a whole number"), (("UB", "text"), "not a dtype")):
        with pytest.raises(npuviz.ArgumentError, match=words):
            run.read(*arguments)
    with pytest.raises(npuviz.ArgumentError, match="whole on-chip buffer"):
        run.memory_map("xs[0]")


def shown(run):
    data = values.picture(run._focus)
    return data, np.frombuffer(base64.b64decode(data["values"]), data["carrier"]).reshape(data["rows"], data["cols"])


@pytest.mark.parametrize("shape", [(1000, 1000), (999_999,), (7, 11, 3000), (1500, 1500)])
def test_a_large_array_is_rasterised_for_its_zoom(shape, rng):
    x = rng.random(shape, "float32")
    row, col = divmod(x.size * 2 // 3, shape[-1])
    x.reshape(-1, shape[-1])[row, col] = np.nan
    run = npuviz.kernel(lambda x: None).launch(x)
    run._debugger.apply(ShowValuesOf("x"))
    data, cells = shown(run)
    assert len(json.dumps(data)) < 150_000 and data["sampled"] == (x.size > 2**20)
    assert data["sampled"] or np.argwhere(np.isnan(cells)).tolist() == [
        [row // data["grid"].down, col // data["grid"].across]
    ]
    run._debugger.apply(ZoomValues([row, row + 1, col, col + 9]))
    np.testing.assert_array_equal(shown(run)[1][0], x.reshape(-1, shape[-1])[row, col : col + 9])
    run._debugger.apply(TracePoint(row, col))
    assert run._focus.chain.links[0].index == np.unravel_index(x.size * 2 // 3, shape)


def test_the_heat_map_through_each_lens(rng):
    a = rng.normal(size=(128, 64)).astype("float16")
    run = gemm(a, a.T)
    run.seek(steps_where(run, op="TLOAD", core=0)[0] + 1)
    np.testing.assert_array_equal(shown(run)[1], a)
    run._debugger.apply(ShowAsStored(True))
    run._debugger.apply(ShowChanges(True))
    data, cells = shown(run)
    np.testing.assert_array_equal(cells[1], a[16:32, :16].ravel())
    assert data["origin"] == "TLOAD changed 8,192 of 8,192 in aL1[0]" and set(base64.b64decode(data["flags"])) == {1}
    run._debugger.apply(TracePoint(1, 17))
    assert run._focus.chain.links[-1].index == (17, 1)
    run._debugger.apply(ShowValuesOf("L1"))
    run._debugger.apply(ReadAs("uint32_t"))
    assert shown(run)[1].tobytes()[: a.nbytes] == run.tile("aL1[0]", order="memory").values.tobytes()


def test_a_run_without_values_shows_none_and_still_answers():
    run = gemm(np.ones((128, 64), "float16"), np.ones((64, 128), "float16"), values=False)
    run.seek(30)
    run.panel("all")
    assert "no values" in values.picture(run._focus)["missing"]
    assert [link.value for link in run.why("c", (0, 0))] == [None] * 8
    run.watch("c")
    assert run.resume().position - 1 == steps_where(run, op="TSTORE")[0]
    for call in (lambda: run.resume("nan"), lambda: run.history("sum"), lambda: run.compare({"c": 0})):
        with pytest.raises(npuviz.UnsupportedError, match="no values"):
            call()


def test_highlighting():
    def marked(text):
        lines = text.split("\n")
        found = highlight.spans(text, frozenset({"TADD"}))
        return [(lines[line][start:stop], sort) for line, spans in found.items() for start, stop, sort in spans]

    cpp = marked('\n/* \U0001f600\nfor */ for (int i = 0x1f;;) TADD(a, "if");')
    assert {("for */", "comment"), ("for", "keyword"), ("int", "type"), ("0x1f", "number"), ("TADD", "op")} <= set(cpp)
    assert ("if", "string") in cpp
    assert marked("def f():\n    TADD(a // 2)  # b") == [
        ("def", "keyword"),
        ("TADD", "op"),
        ("2", "number"),
        ("# b", "comment"),
    ]


@pytest.mark.parametrize(
    "array",
    [np.float32(1)[...], np.zeros((0, 3)), np.ones(3, bool), np.zeros(2, "i2,f4"), np.ones((2, 1, 3), "complex64")],
    ids=["scalar", "empty", "bool", "structs", "complex"],
)
@pytest.mark.slow
def test_every_pane_works_on_odd_arrays_and_wild_addresses(array, rng):
    @npuviz.kernel
    def wild(x):
        pto.TEXPANDS(tile_at(2**40, 16), 1.0)
        pto.TEXPANDS(tile_at(-64, 64), 1.0)

    hammer(wild.launch(array), rng)
    hammer(npuviz.kernel(lambda x: None).launch(array), rng)


def test_the_bytes_of_an_array_of_structs_go_by_their_addresses():
    run = npuviz.kernel(lambda x: None).launch(np.zeros(2, "i2,f4"))
    run._debugger.apply(ShowValuesOf("x"))
    data, cells = shown(run)
    assert (cells.size, data["address"], data["shape"]) == (12, 0, None)

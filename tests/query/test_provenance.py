"""`why` and `compare`. Which inputs matter is known from the mathematics, and from spoiling all the others."""

import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support.debugged import WIDTH, add, gemm, softmax, steps_where

import npuviz
from npuviz import examples, pto
from npuviz.isa.base import Instruction
from npuviz.isa.operands import Access
from npuviz.isa.pattern import pattern
from npuviz.query.dependence import reaches, used_by

LANGUAGES = pytest.mark.parametrize("language", ["c++", "python"])


def mask(shape, index):
    chosen = np.zeros(shape, bool)
    chosen[index] = True
    return chosen


@LANGUAGES
def test_the_chain_of_a_sum(language):
    run = add(language)
    x, y, z = (run.outputs[name].values[7, 5] for name in "xyz")
    chain = run.why("z", (7, 5))
    assert [(link.op, link.name, link.index, link.value) for link in chain] == [
        ("TSTORE", "z", (7, 5), z),
        ("TADD", "zs[1]", (0, 5), x + y),
        ("TLOAD", "ys[1]", (0, 5), y),
        ("TLOAD", "xs[1]", (0, 5), x),
        ("input", "x", (7, 5), x),
        ("input", "y", (7, 5), y),
    ]
    assert chain[1].sources == (chain[3], chain[2]) and chain.complete and run.position == 0
    assert repr(run.why("z", 7 * WIDTH + 5)) == repr(chain)
    assert f"zs[1][0, 5] = {z}: TADD" in repr(chain)
    chain[1].go()
    assert (run.position - 1, run.core) == (steps_where(run, op="TADD", core=1)[3], 1)
    assert [link.op for link in run.why("zs[1]", (0, 5))][:2] == ["TADD", "TLOAD"]
    assert [link.op for link in run.why("z", (7, 5), position=run.position)] == ["input"]
    run.seek(0)
    assert [link.op for link in run.why("UB", 3)] == ["never written"]


def test_a_product_comes_of_a_row_and_a_column(rng):
    a, b = rng.integers(-4, 5, (256, 192)).astype("float16"), rng.integers(-4, 5, (192, 256)).astype("float16")
    chain = gemm(a, b).why("c", (133, 201))
    np.testing.assert_array_equal(chain.inputs["a"], mask(a.shape, 133))
    np.testing.assert_array_equal(chain.inputs["b"], mask(b.shape, np.s_[:, 201]))
    sums = [link.value for link in chain if link.op.startswith("TMATMUL")]
    assert sums == [a[133, :k].astype(float) @ b[:k, 201].astype(float) for k in (192, 128, 64)]
    cut = gemm(a, b).why("c", (133, 201), max_links=3)
    assert not cut.complete and "max_links" in repr(cut)


def test_a_softmax_comes_of_its_row(rng):
    x = rng.normal(size=(19, 37)).astype("float32")
    np.testing.assert_array_equal(softmax(x).why("y", (17, 2)).inputs["x"], mask(x.shape, 17))


def test_attention_across_cube_and_vector_cores(rng):
    kernel, floats = npuviz.load(examples.path("flash_attention")), np.zeros((128, 64), "float32")

    def launch(q, k, v):
        return kernel.launch(q, k, v, floats, floats, floats.astype("float16"), floats, 128, block_dim=2)

    inputs = dict(zip("qkv", rng.standard_normal((3, 128, 64)).astype("float16"), strict=True))
    run = launch(**inputs)
    used = run.why("out", (100, 9)).inputs
    assert {name: int(chosen.sum()) for name, chosen in used.items()} == {"q": 64, "k": 128 * 64, "v": 128}
    spoiled = launch(**{name: np.where(used[name], values, np.nan) for name, values in inputs.items()})
    assert spoiled.outputs["out"][100, 9] == run.outputs["out"][100, 9]


def test_scalar_code_ends_a_chain_and_says_so():
    @npuviz.kernel
    def poke(z):
        tile = pto.Tile(pto.TileType.Vec, pto.half, 1, 16)
        pto.TASSIGN(tile, 0)
        pto.TEXPANDS(tile, 2.0)
        pto.pipe_barrier(pto.PIPE_ALL)
        tile.SetValue(3, 5.0)
        pto.pipe_barrier(pto.PIPE_ALL)
        pto.TSTORE(pto.GlobalTensor(z, (16,)), tile)

    run = poke.launch(np.zeros(16, "float16"))
    assert run.why("z", 3)[1].value == 5 and "scalar code, which is not traced" in repr(run.why("z", 3))
    assert [link.op for link in run.why("z", 4)] == ["TSTORE", "TEXPANDS"]
    assert len(run.why("z", slice(2, 5))[0].sources) == 2


@given(st.integers(0, 2**32 - 1))
def test_dependence_is_exact_for_any_product_of_rows_and_columns(seed):
    rng = np.random.default_rng(seed)
    source, target = (tuple(rng.integers(1, 7, 2).tolist()) for _ in range(2))
    rows, cols = (rng.random((*target, size)) < 0.4 for size in source)
    uses = rows[..., None] & cols[..., None, :]
    accesses = [(Access("UB", -1, 0, pattern(np.dtype("uint8"), shape, (shape[1], 1))),) for shape in (source, target)]
    known = reaches(Instruction("V", 1, "", *accesses, flow=lambda marks: (marks * uses).max(axis=(2, 3))))
    outputs = rng.random(target) < 0.3
    found = used_by(known[0, 0], outputs, source) if known else np.zeros(source, bool)
    np.testing.assert_array_equal(found, uses[outputs].any(axis=0))


@LANGUAGES
def test_compare_names_the_cores_and_tiles_and_goes_to_the_first_store(language):
    run = add(language)
    expected = (run.outputs["x"] + run.outputs["y"]).values
    assert run.compare({"z": expected}).ok and run.position == 0
    expected[5, 60:], expected[10, 1] = -1, np.nan
    result = run.compare({"z": expected}, rtol=0.01, atol=0)
    assert not result
    np.testing.assert_array_equal(result["z"].wrong, mask(expected.shape, np.s_[5, 60:]) | np.isnan(expected))
    assert [(store.part, store.count, store.core, store.tile) for store in result.stores] == [
        ("z[5, 60:64]", 4, 1, "zs[1]"),
        ("z[10, 1]", 1, 2, "zs[0]"),
    ]
    first = steps_where(run, op="TSTORE", core=1)[1]
    assert (run.position - 1, run.core, result["z"].step[5, 61], result["z"].core[0, 0]) == (first, 1, first, -1)
    assert "5 of 768 are wrong" in repr(result) and "cores 1 and 2" in repr(result)


def test_compare_says_what_nothing_wrote_and_keeps_labels():
    x = xr.DataArray(np.ones((12, WIDTH), "float16"), dims=("<b>", "col"))
    kernel = npuviz.load(examples.path("pingpong_add"), defines={"TILE": WIDTH})
    run = kernel.launch(x, x, x * 0, 9 * WIDTH, block_dim=3)
    result = run.compare({"z": (x + x).T})
    assert result["z"].wrong.dims == x.dims and run.position == 0
    assert [(store.part, store.step) for store in result.stores] == [("z[9:12, 0:64]", None)]
    assert "Nothing wrote 192 of them" in result._repr_html_()


def test_compare_is_exact_for_large_integers():
    run = npuviz.kernel(lambda z: None).launch(np.array([2**60, 5]))
    assert run.compare({"z": [2**60 + 1, 5]})["z"].wrong.values.tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: run.compare(np.zeros(3)), "by parameter name"),
        (lambda run: run.compare({"w": 0}), "they are: x, y, z"),
        (lambda run: run.compare({"z": np.zeros(768)}), r"shape \(12, 64\), but the expected array has \(768,\)"),
        (lambda run: run.compare({"z": "abc"}), "not numbers"),
        (lambda run: run.compare({"z": 0}, rtol=-1), "rtol must be"),
        (lambda run: run.why("z"), "say which element"),
        (lambda run: run.why("z", 768), "outside `z`"),
        (lambda run: run.why("z", 0, position=10**6), "the position"),
    ],
)
def test_bad_questions_are_refused(call, words):
    with pytest.raises(npuviz.ArgumentError, match=words):
        call(add("c++"))


def test_a_gathered_row_comes_of_the_table_and_its_index():
    @npuviz.kernel
    def gather(table, named):
        rows = pto.Tile(pto.TileType.Mat, np.float32, 16, 8)
        pto.TASSIGN(rows, 0)
        pto.MGATHER(rows, pto.GlobalTensor(table, (6, 8)), pto.GlobalTensor(named, (1, 16)))

    named = np.arange(16, dtype=np.int32) * 5 % 6
    run = gather.launch(np.ones((6, 8), "float32"), named)
    chain = run.why("rows", (9, 2), position=run.timeline.sizes["step"])
    assert [(link.name, link.index) for link in chain[0].sources] == [("named", (9,)), ("table", (named[9], 2))]


@pytest.mark.slow
def test_compare_tells_rounding_from_a_fault_and_its_advice_works(rng):
    a, b = rng.standard_normal((2, 256, 256)).astype("float16")
    run, expected = gemm(a, b), a.astype("float32") @ b.astype("float32")
    errors = np.abs(run.outputs["c"].values.astype(float) - expected)
    words = repr(run.compare({"c": expected}, atol=0))
    assert "of the size of rounding in `float`" in words and "wrong" not in words
    assert f"The largest error is {errors[~np.isclose(run.outputs['c'], expected, 1.3e-6, 0)].max():.2g}" in words
    assert run.compare({"c": expected}, atol=float(re.search(r"atol=([^`]+)", words)[1])).ok

    for fault in (0.01, np.nan):  # what one product more or less would do, and worse
        faulty = expected.copy()
        faulty[200, 7] += fault
        words = repr(run.compare({"c": faulty}, atol=0))
        assert "rounding" not in words and re.search(r"largest error is (0\.0\d+|inf): `c\[200, 7\]`", words)

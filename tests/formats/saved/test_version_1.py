"""Files that npuviz 0.1 saved. They are never made again: every later version must open them whole.

`v1/expected.json` has what the launches themselves answered, before they were saved.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from support.saved import answers, assert_same, digest, reopened

import npuviz

FOLDER = Path(__file__).parent / "v1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def opened(name):
    return npuviz.open_run(FOLDER / f"{name}.npuviz")


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_it_opens_as_it_was_launched_and_saves_again(name, tmp_path):
    expected = EXPECTED[name]
    assert digest((FOLDER / f"{name}.npuviz").read_bytes()) == expected["file"]
    run = opened(name)
    assert answers(run, expected["memories"]) == expected["answers"]
    assert_same(run, reopened(run, tmp_path), stops=1)


def test_the_add_has_its_values_labels_source_and_provenance():
    run, x = opened("add"), np.arange(512, dtype="float16").reshape(8, 64)
    z = run.outputs["z"]
    assert z.dims == ("tile", "lane") and z.tile.values.tolist() == list("abcdefgh") and (z == 3 * x).all()
    chain = [link for link in run.why("z", (5, 7)) if link.step is not None]
    assert [(link.op, link.value) for link in chain[:2]] == [("TSTORE", 3 * x[5, 7]), ("TADD", 3 * x[5, 7])]
    assert sorted((link.op, link.value) for link in chain[2:]) == [("TLOAD", x[5, 7]), ("TLOAD", 2 * x[5, 7])]
    chain[1].go()
    assert (run.core, run.locals["t"], run.locals["s"]) == (1, 5, 1) and (run.tile("zs[1]") == 3 * x[5]).all()
    assert "TADD(zs[s], xs[s], ys[s]);" in run._record.launch.sources[chain[1].file].split("\n")[chain[1].line - 1]


def test_the_attention_is_numpys():
    run = opened("attention")
    q, k, v = (run.gm[name].values.astype(float) for name in "qkv")
    weights = np.exp(q @ k.T / 8)
    np.testing.assert_allclose(run.outputs["out"], weights / weights.sum(1, keepdims=True) @ v, atol=2e-3)
    assert {link.name for link in run.why("out", (3, 4)) if link.op == "input"} == {"q", "k", "v"}


def test_the_queues_have_their_calls_views_and_chosen_blocks():
    run, x = opened("queues-on-a-device"), np.arange(1024).reshape(8, 128)
    assert {"DataCopy", "EnQue", "DeQue", "Add", "FreeTensor"} <= set(run.timeline.op.values)
    z = run.outputs["z"].values.reshape(8, 128)
    assert (z[[1, 7]] == x[[1, 7]] + 2).all() and not z[[0, 2, 3, 4, 5, 6]].any()
    assert (run.outputs["rows"].values[2048:] == z.ravel()).all()
    assert [core.block for core in run._record.launch.cores] == [1, 7]

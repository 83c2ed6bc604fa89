"""Faults from public bug reports. Each kernel has one with -DBUG=1, on the lines marked `@site`, and none without."""

import json

import numpy as np
import pytest
from support import KERNELS, kinds
from support.advice import follow
from support.hammer import hammer

import npuviz

FOLDER = KERNELS / "faults"
CASES = {case["name"]: case for case in json.loads((FOLDER / "cases.json").read_text())}


def launch(path, bug, **options):
    case, rng = CASES[path.stem], np.random.default_rng(0)
    args = {
        arg["name"]: arg["value"]
        if "value" in arg
        else (rng.integers(-3, 4, arg["shape"]) * (arg["role"] == "in")).astype(arg["dtype"])
        for arg in case["args"]
    }
    kernel = npuviz.load(path, defines={"BUG": bug})
    return kernel.launch(args=args, block_dim=case["block_dim"], core_type=case["core_type"], **options), args


def assert_right(name, run, args):
    assert kinds(run) == []
    for output, formula in CASES[name]["expect"].items():
        np.testing.assert_allclose(run.outputs[output], eval(formula, {"np": np}, args), rtol=1e-5)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_the_fault_is_found_at_its_sites(name):
    case, path = CASES[name], FOLDER / f"{name}.cpp"
    sites = {number for number, text in enumerate(path.read_text().split("\n"), 1) if "@site" in text}
    run, _ = launch(path, 1)
    assert any(finding.kind == case["fault"] and sites <= set(finding.lines) for finding in run.findings)
    assert set(kinds(run)) <= {case["fault"], *case["also"]}
    assert kinds(launch(path, 1, schedule="random", seed=1)[0]) == kinds(run)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_the_twin_is_clean_and_right_under_any_schedule(name):
    for options in ({}, {"schedule": "random", "seed": 1}, {"schedule": "random", "seed": 2}):
        assert_right(name, *launch(FOLDER / f"{name}.cpp", 0, **options))


@pytest.mark.parametrize("name", ["vector_chain", "index_ramp", "scalar_patch", "l1_refill", "unprimed_slot"])
def test_the_help_mends_it(name, tmp_path):
    path, mended = FOLDER / f"{name}.cpp", tmp_path / f"{name}.cpp"
    mended.write_text(follow(path.read_text(), launch(path, 1)[0].findings))
    assert_right(name, *launch(mended, 1))


@pytest.mark.parametrize("name", CASES)
def test_every_pane_works_on_the_faulty_run(name, rng):
    hammer(launch(FOLDER / f"{name}.cpp", 1)[0], rng)

"""Faults from public bug reports. Each kernel has one with -DBUG=1, on the lines marked `@site`, and none without."""

import json

import numpy as np
import pytest
from support import KERNELS, kinds
from support.advice import follow
from support.hammer import hammer

import npuviz

CASES = {
    case["name"]: case | {"path": folder / f"{case['name']}.cpp"}
    for folder in (KERNELS / "faults", KERNELS / "ascendc", KERNELS / "scalar_unit", KERNELS / "operands")
    for case in json.loads((folder / "cases.json").read_text())
}
IN_ASCENDC = [name for name, case in CASES.items() if case["path"].parent.name == "ascendc"]
ON_THE_SCALAR_UNIT = [name for name, case in CASES.items() if case["path"].parent.name == "scalar_unit"]


def launch(path, bug, auto_sync=True, **options):
    case, rng = CASES[path.stem], np.random.default_rng(0)
    args = {
        arg["name"]: arg["value"]
        if "value" in arg
        else (rng.integers(-3, 4, arg["shape"]) * (arg["role"] == "in")).astype(arg["dtype"])
        for arg in case["args"]
    }
    kernel = npuviz.load(path, defines={"BUG": bug}, auto_sync=auto_sync)
    return kernel.launch(args=args, block_dim=case["block_dim"], core_type=case["core_type"], **options), args


def assert_right(name, run, args):
    assert kinds(run) == []
    for output, formula in CASES[name]["expect"].items():
        np.testing.assert_allclose(run.outputs[output], eval(formula, {"np": np}, args), rtol=1e-5)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_the_fault_is_found_at_its_sites(name):
    case, path = CASES[name], CASES[name]["path"]
    sites = {number for number, text in enumerate(path.read_text().split("\n"), 1) if "@site" in text}
    run, _ = launch(path, 1)
    fault = "queue" if case["fault"] == "any" else case["fault"]
    assert any(finding.kind == fault and sites <= set(finding.lines) for finding in run.findings)
    assert set(kinds(run)) <= {fault, *case["also"]}
    assert kinds(launch(path, 1, schedule="random", seed=1)[0]) == kinds(run)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_the_twin_is_clean_and_right_under_any_schedule(name):
    for options in ({}, {"schedule": "random", "seed": 1}, {"schedule": "random", "seed": 2}):
        assert_right(name, *launch(CASES[name]["path"], 0, **options))


@pytest.mark.parametrize("name", IN_ASCENDC)
@pytest.mark.slow
def test_automatic_sync_changes_neither_verdict(name):
    path = CASES[name]["path"]
    assert kinds(launch(path, 1, auto_sync=False)[0]) == kinds(launch(path, 1)[0])
    assert_right(name, *launch(path, 0, auto_sync=False))


@pytest.mark.parametrize(
    "name", ["vector_chain", "index_ramp", "scalar_patch", "l1_refill", "unprimed_slot", *ON_THE_SCALAR_UNIT]
)
@pytest.mark.slow
def test_the_help_mends_it(name, tmp_path):
    path, mended = CASES[name]["path"], tmp_path / f"{name}.cpp"
    mended.write_text(follow(path.read_text(), launch(path, 1)[0].findings))
    assert_right(name, *launch(mended, 1))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_every_pane_works_on_the_faulty_run(name, rng):
    hammer(launch(CASES[name]["path"], 1)[0], rng)

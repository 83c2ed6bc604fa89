"""`Run.repair`: proved on mutants of right kernels, and on the kernels whose help was once wrong."""

import re
import runpy
import subprocess
from random import Random

import numpy as np
import pytest
from support import KERNELS, kinds, mutants
from support.advice import follow_words
from support.saved import reopened

import npuviz
from npuviz import examples

pytestmark = pytest.mark.slow


def sample(name, count):
    """Take the first mutants that compile and draw an error, in a seeded order."""
    found = list(mutants.mutants(mutants.SUBJECTS[name].path.read_text()))
    return Random(name).sample(found, len(found)), count


@pytest.mark.parametrize("name", mutants.SUBJECTS)
def test_a_sample_of_mutants_is_repaired_to_the_right_values_and_speed(name, tmp_path):
    order, left = sample(name, 3)
    for mutant in order:
        if verdict := mutants.repaired(name, mutant, tmp_path):
            assert (mutant.name, verdict.trouble) == (mutant.name, "")
            assert verdict.slowdown <= 1.05, mutant.name
            if not (left := left - 1):
                break
    assert not left


@pytest.mark.parametrize("name", [name for name in mutants.SUBJECTS if name not in ("softmax", "layer_norm", "top_k")])
def test_with_no_sync_at_all_the_repair_is_near_the_speed_of_the_original(name, tmp_path):
    verdict = mutants.repaired(name, mutants.without_sync(mutants.SUBJECTS[name].path.read_text()), tmp_path)
    assert verdict.trouble == ""
    assert verdict.slowdown <= 1.15


@pytest.mark.parametrize(
    ("name", "change"),
    [
        pytest.param("static_add", "line 22 raised", id="in a destructor that is called at no line of a function"),
        pytest.param("tunable_gemm", "line 51 lowered", id="between two copies that would else overlap"),
    ],
)
def test_a_line_that_slipped_is_put_back(name, change, tmp_path):
    (mutant,) = (one for one in mutants.mutants(mutants.SUBJECTS[name].path.read_text()) if one.name == change)
    verdict = mutants.repaired(name, mutant, tmp_path)
    assert verdict.trouble == "" and verdict.slowdown <= 1.05


def without_wait(tmp_path):
    source = examples.path("pingpong_add").read_text().replace("    wait_flag(PIPE_MTE2, PIPE_V, s);\n", "")
    return mutants.launch(mutants.SUBJECTS["pingpong_add"], source, tmp_path)


def test_one_deleted_wait_is_one_finding_that_leads_with_the_cause(tmp_path):
    run = without_wait(tmp_path)
    (finding,) = run.findings
    assert finding.message.startswith("a wait for MTE2→V is missing, so `TADD` can read")
    assert {span.effect for span in finding.evidence.spans} == {"", "flag-overflow", "flag-leak"}
    assert "the same edit cures this flag-leak" in str(finding)
    assert str(reopened(run, tmp_path).findings) == str(run.findings)


def test_a_repair_writes_nothing_and_its_kernel_takes_other_arguments(tmp_path):
    run = without_wait(tmp_path)
    before = (tmp_path / "kernel.cpp").read_text()
    repair = run.repair()
    assert (tmp_path / "kernel.cpp").read_text() == before
    assert repair and not repair.remaining and "holds for these arguments" in str(repair)
    x = np.arange(4096 * 7).astype("f2")
    other = repair.kernel.launch(x, -x, 0 * x + 1, x.size, block_dim=3)
    assert kinds(other) == [] and not other.outputs["z"].values.any()
    subprocess.run(["git", "apply", "-"], input=repair.diff.encode(), cwd=tmp_path, check=True)
    assert (
        kinds(mutants.launch(mutants.SUBJECTS["pingpong_add"], (tmp_path / "kernel.cpp").read_text(), tmp_path)) == []
    )
    with pytest.raises(npuviz.UnsupportedError, match="opened from a file"):
        reopened(run, tmp_path).repair()


def ones(size, dtype="f4"):
    return np.ones(size, dtype)


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("mixed_race_help_deadlocks", [ones(256, "f2")], "both vector cores, each of which must signal"),
        ("missing_wait_help_does_not_compile", [ones(128), ones(128)], "event_t(j)"),
        ("missing_wait_help_deadlocks", [ones(128), ones(128)], "event_t(loaded)"),
        ("one_vector_signals_wrong_cause", [], "core 2 never sends it, and it needs a signal from both vector cores"),
        ("help_cites_only_helper", [ones(128)], "just after line 8, add"),
    ],
)
def test_help_that_is_followed_to_the_letter_gives_a_clean_run(name, arguments, words, tmp_path):
    path = KERNELS / f"help/{name}.cpp"
    (finding,) = npuviz.load(path).launch(*arguments).findings
    assert words in str(finding)
    (tmp_path / "k.cpp").write_text(follow_words(path.read_text(), finding.help))
    assert kinds(npuviz.load(tmp_path / "k.cpp", include_dirs=[path.parent]).launch(*arguments)) == []


COPY = """\
'''A kernel.'''
import npuviz
{imports}


@npuviz.kernel
def copy(x, y):
    tile = {prefix}Tile({prefix}TileType.Vec, "float32", 1, 8)
    {prefix}TASSIGN(tile, 0)
    for start in range(0, 32, 8):
        {prefix}TLOAD(tile, {prefix}GlobalTensor(x + start, (8,)))
        {between}
        {prefix}TSTORE({prefix}GlobalTensor(y + start, (8,)), tile)
"""
X = np.arange(32, dtype="f4")


def launch_python(folder, source):
    (folder / "k.py").write_text(source)
    return runpy.run_path(str(folder / "k.py"))["copy"].launch(X, 0 * X)


@pytest.mark.parametrize(
    ("imports", "prefix"),
    [
        ("from npuviz.pto import *", ""),
        ("from npuviz import pto", "pto."),
        ("import npuviz.pto as ops", "ops."),
        ("from npuviz.pto import TASSIGN, TLOAD, TSTORE, GlobalTensor, Tile, TileType", ""),
    ],
)
def test_a_python_kernel_is_mended_with_the_names_that_it_has(imports, prefix, tmp_path):
    source = COPY.format(imports=imports, prefix=prefix, between="")
    run = launch_python(tmp_path, source)
    assert ("EVENT_ID" in str(run.findings)) != ("Tile," in imports)
    assert run.repair().run.outputs["y"].values.tolist() == X.tolist()
    followed = follow_words(source, "; ".join(finding.help for finding in run.findings))
    assert kinds(launch_python(tmp_path, followed)) == []


def test_tidy_narrows_full_barriers_and_drops_idle_sync(tmp_path):
    between = "pipe_barrier(PIPE_V)\n        pipe_barrier(PIPE_ALL)"
    source = COPY.format(imports="from npuviz.pto import *", prefix="", between=between)
    run = launch_python(
        tmp_path, source + "        set_flag(PIPE_MTE3, PIPE_MTE2, 0); wait_flag(PIPE_MTE3, PIPE_MTE2, 0)\n"
    )
    assert not run.repair() and "nothing to repair" in str(run.repair())
    repair = run.repair(tidy=True)
    assert re.findall(r"^\+ .*", repair.diff, re.MULTILINE) == [
        "+        set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0)"
    ]
    assert not repair.run.findings and repair.run.outputs["y"].values.tolist() == X.tolist()


def test_a_fault_with_no_fix_remains_beside_one_that_is_repaired(tmp_path):
    source = COPY.format(imports="from npuviz.pto import *", prefix="", between="").replace("0, 32, 8", "0, 40, 8")
    repair = launch_python(tmp_path, source).repair()
    assert repair and {finding.kind for finding in repair.remaining} == {"out-of-bounds"}
    again = repair.run.repair()
    assert not again and again.diff == "" and again.run is repair.run and "No repair was found" in str(again)


def test_edits_that_do_not_hold_in_a_real_launch_are_never_offered(tmp_path):
    """The planner cannot see that the kernel has its own meaning for the name `wait_flag`."""
    source = COPY.format(imports="from npuviz.pto import *", prefix="", between="wait_flag = lambda *_: None")
    run = launch_python(tmp_path, source)
    assert all(finding.edits for finding in run.findings)
    repair = run.repair()
    assert not repair and repair.diff == "" and repair.remaining == run.findings


def test_a_priming_set_that_slipped_into_a_loop_is_moved_back_and_not_given_a_wait(tmp_path):
    name = "double_buffered_gemm"
    (mutant,) = (
        one for one in mutants.mutants(mutants.SUBJECTS[name].path.read_text()) if one.name == "line 23 lowered"
    )
    verdict = mutants.repaired(name, mutant, tmp_path)
    assert verdict.trouble == "" and "is in the wrong place" in verdict.run.findings[0].message

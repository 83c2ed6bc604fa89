"""Puzzles that a teacher writes: a slip is understood, or refused by name, and never passes silently."""

import re

import numpy as np
import pytest
from support import ROOT

import npuviz
from npuviz import examples
from npuviz.course import Puzzle, conditions
from npuviz.pto import (
    PIPE_MTE2,
    PIPE_MTE3,
    PIPE_V,
    TASSIGN,
    TLOAD,
    TMULS,
    TSTORE,
    GlobalTensor,
    Tile,
    TileType,
    float32_t,
    set_flag,
    wait_flag,
)


@npuviz.kernel
def third(x, out):
    tile = Tile(TileType.Vec, float32_t, 1, 8)
    TASSIGN(tile, 64)
    TLOAD(tile, GlobalTensor(x, (8,)))
    set_flag(PIPE_MTE2, PIPE_V, 0)
    wait_flag(PIPE_MTE2, PIPE_V, 0)
    TMULS(tile, tile, 1 / 3)
    set_flag(PIPE_V, PIPE_MTE3, 0)
    wait_flag(PIPE_V, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(out, (8,)), tile)


def puzzle(**changes):
    usual = {
        "inputs": lambda rng: {"x": rng.uniform(10, 40, 8).astype("float32"), "out": np.zeros(8, "float32")},
        "expected": lambda x, out: {"out": x.astype(float) / 3},
        "tolerance": 1e-6,
    }
    return Puzzle("A third", **usual | changes)


def test_expected_may_work_in_place():
    def expected(x, out):
        x /= 3
        out[:] = x
        return {"out": out}

    assert puzzle(expected=expected).check(third)
    assert puzzle(expected=expected).check(npuviz.kernel(lambda x, out: None)).reason == "values"


def test_a_mismatch_shows_two_different_numbers():
    message = puzzle(tolerance=0).check(third, seed=0).message
    actual, right = re.search(r"is (\S+), but should be (\S+)", message).groups()
    assert actual != right and "tolerance is 0" in message


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (conditions.fits_in("ub", 64), "ends at byte 96 of UB"),
        (lambda run: False, "does not hold"),
        (lambda run: np.False_, "does not hold"),
        (lambda run: "it is slow", "The values are right, but it is slow."),
        (lambda run: ("it has {braces}", np.int64(0)), "but it has {braces}."),
        (conditions.at_most_cycles(10), "the aim is 10 or fewer"),
        (conditions.stored_from("out", "L0C"), "made in L0C"),
        (lambda run: True, "Passed"),
        (lambda run: None, "Passed"),
    ],
)
def test_what_a_condition_may_give(condition, words):
    for given in (condition, [condition], iter([condition])):
        assert words in repr(puzzle(conditions=given).check(third))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"conditions": [conditions.fits_in("UBB", 64)]}, "memory 'UBB'"),
        ({"conditions": [conditions.each_read_once("y")]}, "array 'y'"),
        ({"conditions": [conditions.each_read_once]}, "`each_read_once` gave"),
        ({"conditions": [lambda run: 0]}, "gave 0"),
        ({"conditions": ["no_full_barrier"]}, "must be functions"),
        ({"expected": lambda x, out: x / 3}, "`expected` must give a dict"),
        ({"expected": lambda x, out: {"z": x}}, "array 'z'"),
        ({"expected": lambda x, out: {"out": x[:3]}}, r"shape \(8,\)"),
        ({"tolerance": -1}, "tolerance"),
    ],
)
def test_a_slip_is_refused_by_name(changes, words):
    with pytest.raises(npuviz.ArgumentError, match=words):
        puzzle(**changes).check(third)


def test_one_hint_is_one_and_stays_text():
    html = puzzle(hints="one <b>hint").hint()._repr_html_()
    assert html.count("<details>") == 1 and "<b>" not in html


@pytest.mark.slow
def test_an_ascend_c_kernel_is_graded_by_the_same_conditions():
    def inputs(rng):
        x, y = rng.integers(1, 99, (2, 32768)).astype("float16")
        return {"x": x, "y": y, "z": np.zeros_like(x), "n": x.size}

    asked = [conditions.no_full_barrier, conditions.loads_overlap_compute, conditions.reuses_buffers("x", 16384)]
    rules = [conditions.no_scalar_work("x", "y", "z"), conditions.tiles_apart]
    add = npuviz.load(examples.path("queue_add.cpp"))
    for most, reason in [(16384, ""), (8192, "at_most_per_core")]:
        shared = conditions.at_most_per_core("z", most)
        task = Puzzle("Add", inputs, lambda x, y, **_: {"z": x + y}, 2, [*asked, shared], rules=rules)
        assert task.check(add).reason == reason


@pytest.mark.slow
def test_an_operator_takes_its_inputs_and_attributes_by_name():
    operator = npuviz.load_operator(ROOT / "tests/projects/custom_op")
    for sign, reason in [(-1, ""), (1, "values")]:
        task = Puzzle(
            "Soft shrink",
            lambda rng: {"x": rng.standard_normal(100, "float32"), "y": np.zeros(100, "float32"), "lambd": 0.25},
            lambda x, y, lambd, sign=sign: {"y": x + sign * np.clip(x, -lambd, lambd)},
            conditions=conditions.each_written_once("y"),
            rules=conditions.no_scalar_work("x", "y"),
        )
        assert task.check(operator).reason == reason


def test_a_plain_function_is_refused():
    with pytest.raises(npuviz.ArgumentError, match="missing"):
        puzzle().check(lambda: None)

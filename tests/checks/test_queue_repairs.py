"""One wrong queue call gives one finding, whose edits restore the values and the time."""

from random import Random

import pytest
from support import queue_mutants

pytestmark = pytest.mark.slow
# One for each way of mending.
CHOSEN = [
    ("queue_add", "line 37 deleted"),
    ("queue_add", "line 37 after line 44"),  # into another function
    ("queue_add", "line 42 on inQueueY"),  # a `DeQue`
    ("queue_add", "line 47 after line 44"),  # before the last use
    ("cube_matmul", "line 41 after line 39"),  # into a loop
    ("cube_matmul", "line 41 after line 42"),  # after the function that dequeues it
    ("cube_matmul", "line 71 on queueA2"),  # another queue runs out of events
    ("matmul_leaky_relu", "line 63 deleted"),
    ("matmul_leaky_relu", "line 61 after line 59"),
    ("matmul_leaky_relu", "line 63 after line 64"),
    ("queue_styles", "line 39 after line 36"),  # a `DeQue` before its `EnQue`
    ("queue_styles", "line 44 after line 42"),  # before a use under another name
    ("queue_styles", "line 12 deleted"),
]


@pytest.mark.parametrize(("name", "change"), CHOSEN)
def test_each_way_of_mending(tmp_path, name, change):
    (mutant,) = (mutant for mutant in queue_mutants.mutants(name) if mutant.name == change)
    assert queue_mutants.outcome(name, mutant, tmp_path) == "repaired"


@pytest.mark.parametrize("name", [name for name in queue_mutants.SUBJECTS if name != "queue_styles"])
def test_a_sample_of_the_examples_mutants(tmp_path, name):
    mutants, repaired = list(queue_mutants.mutants(name)), 0
    Random(0).shuffle(mutants)
    while repaired < 2:
        mutant = mutants.pop()
        outcome = queue_mutants.outcome(name, mutant, tmp_path)
        assert outcome in ("repaired", "harmless", "does not compile"), (mutant.name, outcome)
        repaired += outcome == "repaired"

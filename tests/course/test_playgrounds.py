"""Controls that launch a kernel again."""

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import examples
from npuviz.course import flag_playground, playground


@pytest.fixture(scope="module")
def add():
    return npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 16})


def test_a_playground_launches_again_when_a_control_moves(add):
    x = np.ones(160, "float16")
    box = playground(lambda cores=2: add.launch(x, x, x, 160, block_dim=cores), "tiling", cores=(0, 5))
    (slider,), status, panel = box.children[0].children, box.children[1], box.children[2]
    assert panel.children[-1].maps["arrays"][2]["owner"] == [0] * 5 + [1] * 5
    slider.value = 5
    assert panel.children[-1].maps["arrays"][2]["owner"] == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    slider.value = 0
    assert "block_dim must be" in status.value


def test_each_flag_line_can_be_switched_off(add):
    x = np.ones(96, "float16")
    box, results = flag_playground(add, x, x, x, 96), []
    for switch in box.children[0].children:
        switch.value = False
        results.append(kinds(box.run)[0])
        switch.value = True
    sets, waits = "deadlock", "race"
    assert results == [sets, sets, waits, sets, waits, waits, sets, sets, waits, sets, "flag-leak", "flag-leak"]
    assert kinds(box.run) == []

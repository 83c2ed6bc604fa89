"""A flag that can be set twice is an error, unless sets and waits alternate in the program."""

import numpy as np
import pytest
from support import hand_over

import npuviz
from npuviz import pto
from npuviz.pto import PIPE_MTE2, PIPE_MTE3


@npuviz.kernel
def copy(x, out, alternate):
    for row in range(4):
        tile = pto.Tile(pto.TileType.Vec, "float32", 1, 8)
        pto.TASSIGN(tile, 32 * row)
        pto.TLOAD(tile, pto.GlobalTensor(x + 8 * row, (8,)))
        if alternate:
            hand_over(PIPE_MTE2, PIPE_MTE3)
            hand_over(PIPE_MTE2, PIPE_MTE3)
        else:
            pto.set_flag(PIPE_MTE2, PIPE_MTE3, 0)
            pto.set_flag(PIPE_MTE2, PIPE_MTE3, 0)
            pto.wait_flag(PIPE_MTE2, PIPE_MTE3, 0)
            pto.wait_flag(PIPE_MTE2, PIPE_MTE3, 0)
        pto.TSTORE(pto.GlobalTensor(out + 8 * row, (8,)), tile)


@pytest.mark.parametrize("schedule", ["estimated", "random"])
@pytest.mark.parametrize(("alternate", "expected"), [(True, ["warning"]), (False, ["error"])])
def test_severity(schedule, alternate, expected):
    run = copy.launch(*np.ones((2, 32), "float32"), alternate, schedule=schedule)
    assert [finding.severity for finding in run.findings if finding.kind == "flag-overflow"] == expected


def test_a_launch_that_is_cut_short_anywhere_is_no_worse():
    for max_steps in range(1, 24):
        run = copy.launch(*np.ones((2, 32), "float32"), True, max_steps=max_steps)
        assert [finding.kind for finding in run.findings if finding.severity == "error"] == ["limit"]

"""A flag that can be set twice is an error, unless work spaces the sets out as shipped kernels assume."""

import numpy as np
import pytest
from support import hand_over

import npuviz
from npuviz import pto
from npuviz.pto import PIPE_MTE2, PIPE_MTE3


@npuviz.kernel
def copy(x, out, loads_between):
    tiles = [pto.Tile(pto.TileType.Vec, "float32", 1, 8) for _ in range(4)]
    for row, tile in enumerate(tiles):
        pto.TASSIGN(tile, 32 * row)
        if not loads_between:
            pto.TLOAD(tile, pto.GlobalTensor(x + 8 * row, (8,)))
    for row, tile in enumerate(tiles):
        if loads_between:
            pto.TLOAD(tile, pto.GlobalTensor(x + 8 * row, (8,)))
        if row % 2:
            hand_over(PIPE_MTE2, PIPE_MTE3)
        else:
            hand_over(PIPE_MTE2, PIPE_MTE3)
        pto.TSTORE(pto.GlobalTensor(out + 8 * row, (8,)), tile)


@pytest.mark.parametrize("schedule", ["estimated", "random"])
@pytest.mark.parametrize(("loads_between", "expected"), [(True, ["warning"]), (False, ["error", "error"])])
def test_severity(schedule, loads_between, expected):
    run = copy.launch(*np.ones((2, 32), "float32"), loads_between, schedule=schedule)
    assert [finding.severity for finding in run.findings if finding.kind == "flag-overflow"] == expected

"""Loaded profiles and sweeps in a real JupyterLab."""

import pytest
from playwright.sync_api import expect
from support.msprof import merged_trace, written

pytestmark = pytest.mark.xdist_group("browser")

SWEEP = """
import numpy as np, npuviz
from npuviz.pto import *

@npuviz.kernel
def copy(x, z, n):
    tile = Tile(TileType.Vec, half, 1, n)
    TASSIGN(tile, 0)
    TLOAD(tile, GlobalTensor(x, (1, n)))
    set_flag(PIPE_MTE2, PIPE_MTE3, 0)
    wait_flag(PIPE_MTE2, PIPE_MTE3, 0)
    TSTORE(GlobalTensor(z, (1, n)), tile)

results = npuviz.sweep(
    copy, lambda n: (np.ones(n, "f2"), np.zeros(n, "f2"), n), sizes={"n": [64, 128]}, max_workers=1,
    expected=lambda x: {"z": x},
)
print("ok:", results.ok.values)
npuviz.plot_sweep(results)
"""


def test_a_cells_kernel_is_swept_and_a_trace_is_stepped_through(lab, tmp_path):
    path = written(tmp_path, "trace.json", merged_trace(["core2.veccore0"]))
    with lab.notebook(SWEEP, f"loaded = npuviz.load_profile({str(path)!r})\nloaded", "loaded.panel()") as book:
        cell = book.run(0)
        expect(cell.locator('.npuviz-sweep[data-ready="true"] canvas').first).to_be_visible()
        expect(cell).to_contain_text("ok: [ True  True]")
        expect(cell.locator(".npuviz-still")).to_be_hidden()

        expect(book.run(1).locator(".npuviz-profile")).to_contain_text("simulator cycles")
        book.run(2)
        panel = book.debugger(2)
        for _ in range(2):
            panel.get_by_role("button", name="Step").click()
        expect(panel.locator(".npuviz-count")).to_have_text("2 / 6")
        expect(panel.get_by_role("status")).to_contain_text("V waits for MTE2→V #1 (to be set at line 13)")
        expect(panel).to_contain_text("simulator cycles")
        expect(panel.get_by_role("button", name="0 errors")).to_be_hidden()
        assert not book.problems

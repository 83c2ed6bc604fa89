"""Remakes the manual's screenshots in a real JupyterLab."""

import tempfile
from pathlib import Path

from support import ROOT
from support.lab import running_lab

SETUP = """
import numpy as np, npuviz
from npuviz import examples
rng = np.random.default_rng(0)
x, y = rng.standard_normal((2, 20 * 4 * 4096)).astype("float16")
a, b = rng.standard_normal((2, 768, 768)).astype("float16")
add, gemm = (npuviz.load(examples.path(name)) for name in ("pingpong_add", "double_buffered_gemm"))
def after(run, steps):
    for _ in range(steps):
        run.step(core=3)
    return run
"""
SHOTS = {
    "debugger": ("Light", "after(add.launch(x, y, x * 0, x.size, block_dim=20), 35)"),
    "gemm": ("Dark", "after(gemm.launch(a, b, a.astype('f4'), 768, 768, 768, block_dim=12), 219)"),
}

if __name__ == "__main__":
    cells = [SETUP, *(code for _, code in SHOTS.values())]
    with tempfile.TemporaryDirectory() as home, running_lab(Path(home)) as lab, lab.notebook(*cells, scale=1.5) as book:
        book.run(0)
        for cell, (name, (theme, _)) in enumerate(SHOTS.items(), 1):
            book.command("apputils:change-theme", theme=f"JupyterLab {theme}")
            book.wait_for_kernel()
            book.run(cell)
            debugger = book.debugger(cell)
            book.page.wait_for_timeout(3000)
            debugger.screenshot(path=ROOT / f"docs/images/{name}.png")

"""A million steps, against the released version, which is taken from the repository's history."""

import os
import subprocess
import sys
import tempfile

from support import ROOT

from benchmarks.measuring import Row

_RELEASED = "9d699ca"
_SCRIPT = """
import time, numpy as np, npuviz
kernel = npuviz.load(npuviz.examples.path("pingpong_add.cpp"), defines={"TILE": 64})
x, y, z = (np.ones(64 * 83_340, "float16") for _ in range(3))
kernel.launch(x, y, z, 64 * 2000, block_dim=2).findings
start = time.process_time()
run = kernel.launch(x, y, z, x.size, block_dim=20, progress=False)
assert (run.outputs["z"] == 2).all() and not run.findings
print(time.process_time() - start)
"""


def _seconds(folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return float(subprocess.check_output([sys.executable, "-c", _SCRIPT], cwd=folder, env=environment))


def rows():
    archive = subprocess.run(["git", "archive", _RELEASED, "npuviz"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        yield f"| A million steps: this checkout does not have {_RELEASED} | | | | |"
        return
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
        times = [min(seconds) for seconds in zip(*([_seconds(ROOT), _seconds(folder)] for _ in range(2)), strict=True)]
    yield Row("A million steps of small tiles", times[0], f"npuviz at {_RELEASED}", times[1], 0.25)

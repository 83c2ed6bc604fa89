"""Seeking in a million steps, and the memory that they take. Each run has a process of its own."""

from functools import partial

import numpy as np
import psutil
import xarray as xr

from benchmarks import workloads
from benchmarks.measuring import Row, in_own_process, peak_bytes, timed

_RUNS = {
    "small tiles, 20 cores": workloads.small_tiles,
    "small tiles, 1 core": partial(workloads.small_tiles, 1),
    "GEMM, n = 5376": partial(workloads.gemm, 5376),
}
_SEEKS = 12


def _measure(name):
    work = _RUNS[name]()
    arrays = [value for value in work.arguments if isinstance(value, np.ndarray)]
    arrays[-1][...] = 0  # untouched pages would not count as the user's
    xr.DataArray(arrays[0], {"at": 0})  # the first one imports whatever array libraries are installed
    before = psutil.Process().memory_info().rss
    launch_seconds, run = timed(work.launch)
    checks_seconds, _ = timed(lambda: run.findings)
    steps = run._record.steps

    def seek(position, look):
        run.seek(position)
        return look()

    # The steps just before a checkpoint need the longest replay.
    starts = [checkpoint.position for checkpoint in run._record.checkpoints.kept[1:]] or [steps]
    rng, rows = np.random.default_rng(0), []
    looks = {
        "`tile`": lambda: run.tile(work.tile),
        "`gm`": lambda: run.gm[work.output],
        "`memory`": lambda: run.memory(work.memory),
    }
    for label, look in looks.items():
        count = _SEEKS if label == "`tile`" else _SEEKS // 4
        positions = [steps, *(rng.choice(starts, count) - 1).tolist()]
        slowest = max(timed(partial(seek, position, look))[0] for position in positions)
        rows.append(Row(f"Slowest seek, then {label}: {name}", slowest, "its launch", launch_seconds, 0.01))
        if label == "`tile`":
            peak = peak_bytes() - before
    work.verify(run)
    history, user = run._record.checkpoints.size_bytes, sum(array.nbytes for array in arrays)
    sizes = " | ".join(f"{size / 1e6:.0f} MB" for size in (user, user + arrays[-1].nbytes, history, peak))
    target = 550 if "GEMM" in name else 250
    verdict = f"{target} MB" + ", **missed**" * (peak > target * 1e6)
    return rows, f"| {name} | {steps:,} | {launch_seconds:.1f} s | {checks_seconds:.1f} s | {sizes} | {verdict} |"


def measured():
    """Give each run's rows of the first table, and its line of the second."""
    for name in _RUNS:
        yield in_own_process(_measure, name)

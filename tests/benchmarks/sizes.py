"""The size of a saved run, and the memory that saving and comparing take. Each has a process of its own."""

import tempfile
from pathlib import Path

import numpy as np
import psutil

import npuviz
from benchmarks import workloads
from benchmarks.measuring import in_own_process, peak_bytes


def _line(work, size_bytes, baseline, baseline_bytes, target):
    ratio = size_bytes / baseline_bytes
    verdict = f"{target:g}x" + ", **missed**" * (ratio > target)
    return (
        f"| {work} | {size_bytes / 1e6:.0f} MB | {baseline}: {baseline_bytes / 1e6:.0f} MB | {ratio:.2f}x | {verdict} |"
    )


def _saved_bytes(run):
    with tempfile.TemporaryDirectory() as folder:
        run.save(Path(folder, "run.npuviz"))
        return Path(folder, "run.npuviz").stat().st_size


def _add(size, **options):
    x = np.ones(size, "float16")
    kernel = npuviz.load(npuviz.examples.path("pingpong_add.cpp"), defines=options.pop("defines", {}))
    return kernel.launch(x, x, x, size, progress=False, **options), x + x


def _saved_gemm():
    work = workloads.gemm(1024)
    arrays = sum(array.nbytes for array in work.arguments[:3])
    return _line("A saved GEMM, n = 1024", _saved_bytes(work.launch()), "its arrays", arrays, 3)


def _saving_blocks():
    run, _ = _add(64 * 4000, block_dim=4000, defines={"TILE": 64})
    launched = peak_bytes()
    _saved_bytes(run)
    return _line("The peak of `save` on 4,000 blocks", peak_bytes(), "their launch", launched, 1.5)


def _comparing():
    run, expected = _add(4000 * 4096, block_dim=20)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before = psutil.Process().memory_info().rss
    assert run.compare({"z": expected}).ok
    return _line("The extra memory of `compare`", peak_bytes() - before, "the output", expected.nbytes, 3)


def lines():
    yield "| What | Size | Baseline | Ratio | Target |\n|---|---|---|---|---|"
    yield from map(in_own_process, (_saved_gemm, _saving_blocks, _comparing))

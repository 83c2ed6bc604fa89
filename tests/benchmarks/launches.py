"""From `launch`, or from an edit, to outputs and findings."""

import subprocess
import tempfile
import time
from pathlib import Path

import npuviz
from benchmarks import workloads
from benchmarks.measuring import Row, duration, fastest
from npuviz import examples, targets
from npuviz.frontends.cpp import toolchain

_ASCENDC_AND_PTO = ("queue_add.cpp", "pingpong_add.cpp")  # the same tiles, and about as many lines
_ENDLESS = """
#include <pto/pto-inst.hpp>
__global__ AICORE void endless() {{
  pto::Tile<pto::TileType::Vec, float, 1, 64> tile;
  TASSIGN(tile, 0);
  for (;;) {{ {} }}
}}
"""


def _scaling(name, usual, baseline, target, larger_name, larger, growth):
    usual.verify()
    seconds, numpy_seconds = fastest(usual.whole, usual.numpy, rounds=9)
    yield Row(name, seconds, baseline, numpy_seconds, target)
    larger.verify()
    larger_seconds, seconds = fastest(larger.whole, usual.whole, rounds=3)
    yield Row(larger_name, larger_seconds * 10 / growth, "the row above", seconds, 11)


def gemm():
    name, larger = "`tiled_gemm.cpp`, n = 1024", "Ten times the work (n = 2304, scaled by 10/11.4)"
    usual, growth = workloads.gemm(1024), (2304 / 1024) ** 3
    return _scaling(name, usual, "NumPy float32 `a @ b`", 4, larger, workloads.gemm(2304), growth)


def stream_add():
    name, usual, larger = "`stream_add.cpp`, 2^22 values", workloads.stream_add(2**22), workloads.stream_add(10 * 2**22)
    return _scaling(name, usual, "NumPy float16 `x + y`", 2, "Ten times the work", larger, 10)


def ascendc():
    works = [workloads.queue_add(name) for name in _ASCENDC_AND_PTO]
    for work in works:
        work.verify()
    seconds, baseline = fastest(*(work.whole for work in works), rounds=9)
    yield Row("`queue_add.cpp` (Ascend C), 1,040 tiles", seconds, "`pingpong_add.cpp` (PTO)", baseline, 1.5)


def scalar():
    work = workloads.scalar_loop()
    work.verify()
    x = work.arguments[0].tolist()
    out = [0.0] * len(x)

    def plain_python():
        total = 0.0
        for i in range(len(x)):
            total += x[i]
            out[i] = total

    seconds, baseline = fastest(work.whole, plain_python, rounds=9)
    yield Row("`scalar_loop.cpp`, n = 20,480", seconds, "the same loop in Python", baseline, 100)


def blocks():
    many, few = workloads.small_tiles(2048), workloads.small_tiles()
    seconds, baseline = fastest(many.whole, few.whole, rounds=2)
    yield Row("A million steps of small tiles on 2,048 blocks", seconds, "on 20 blocks", baseline, 1.2)


def endless():
    loops = {
        "flags": "set_flag(PIPE_V, PIPE_S, EVENT_ID0); wait_flag(PIPE_V, PIPE_S, EVENT_ID0);",
        "adds of never-written tiles": "TADD(tile, tile, tile); pipe_barrier(PIPE_V);",
    }
    for name, body in loops.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "endless.cpp").write_text(_ENDLESS.format(body))
            kernel = npuviz.load(Path(folder, "endless.cpp"))

        def named(kernel=kernel):
            findings = kernel.launch(block_dim=workloads.CORES, progress=False).findings
            assert any("this is an endless loop" in finding.message for finding in findings)

        (seconds,) = fastest(named, rounds=2)
        yield f"| An endless loop of {name}, named | {duration(seconds)} | | | 2 s{', **missed**' * (seconds > 2)} |"


def _after_an_edit(source, folder, workload):
    edited = Path(folder, source.name)

    def edit_to_result():
        edited.write_text(f"{source.read_text()}\nlong edited = {time.time_ns()};\n")
        workload(edited).whole()

    edit_to_result()
    return edit_to_result


def edit():
    name, source, _ = workloads.reference_source()
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder, "empty.cpp")
        empty.write_text("#include <algorithm>\n")

        def compile_empty():
            flags = toolchain._language(targets.by_name("a2a3"))
            command = [toolchain.zig_folder() / "zig", "clang", "-x", "c++", *flags, "-c", empty, "-o", f"{empty}.o"]
            subprocess.run(command, check=True)

        seconds, baseline = fastest(_after_an_edit(source, folder, workloads.reference), compile_empty)
        yield Row(f"Edit to result, {name}", seconds, "compiling `<algorithm>`", baseline, 1)
        adds = (_after_an_edit(examples.path(name), folder, workloads.example_add) for name in _ASCENDC_AND_PTO)
        seconds, baseline = fastest(*adds)
        yield Row("Edit to result, `queue_add.cpp` (Ascend C)", seconds, "`pingpong_add.cpp` (PTO)", baseline, 1.5)

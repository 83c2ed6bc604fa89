"""Checking generated code, where every step has a line of its own."""

import tempfile
from pathlib import Path

import numpy as np

import npuviz
from benchmarks.measuring import Row, fastest
from npuviz.api.run import record_of
from npuviz.checks import check

_HEAD = """#include <pto/pto-inst.hpp>
using namespace pto;
__global__ AICORE void k(__gm__ float* x, __gm__ float* y) {
  Tile<TileType::Vec, float, 1, 64> a, b;
  TASSIGN(a, 0);
  TASSIGN(b, 256);
  GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>> gx(x), gy(y);
"""
_WORK = {"TLOAD(a, gx)": ("MTE2", "V"), "TADD(b, a, a)": ("V", "MTE3"), "TSTORE(gy, b)": ("MTE3", "MTE2")}
_FLAG = "  set_flag(PIPE_{0}, PIPE_{1}, EVENT_ID0);\n  wait_flag(PIPE_{0}, PIPE_{1}, EVENT_ID0);\n"
# The sync after each instruction, and the copies of the three in the smaller kernel.
_FORMS = {"flags": (_FLAG, 100), "barriers": ("  pipe_barrier(PIPE_ALL);\n", 100), "no sync": ("", 30)}


def _checker(sync, copies):
    body = "".join(f"  {call};\n{sync.format(*pipes)}" for call, pipes in _WORK.items())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "unrolled.cpp")
        path.write_text(_HEAD + body * copies + "}\n")
        kernel = npuviz.load(path, max_compile_seconds=600)
        record = record_of(kernel.launch(np.ones(64, "float32"), np.ones(64, "float32")))

    def check_and_print():
        findings = check(record)
        assert any(finding.severity == "error" for finding in findings) == (not sync)
        return str(findings)

    return record.steps, check_and_print


def rows():
    for name, (sync, copies) in _FORMS.items():
        (few, small), (many, large) = _checker(sync, copies), _checker(sync, 10 * copies)
        small_seconds, large_seconds = fastest(small, large, rounds=3)
        yield Row(f"Checking {many:,} unrolled lines with {name}", large_seconds, f"{few:,} lines", small_seconds, 15)

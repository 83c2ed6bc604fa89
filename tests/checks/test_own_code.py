"""A finding, a breakpoint and the source panel lead with the user's own line."""

from pathlib import Path

import numpy as np
import pytest
from support import KERNELS, debugged
from support.saved import reopened

import npuviz
from npuviz import pto
from npuviz.api.run import debugger_of

PRELUDE = """#pragma once
#include <pto/pto-inst.hpp>
using namespace pto;
using Row = Tile<TileType::Vec, float, 1, 8>;
using Gm = GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>>;
"""
# Each instruction is misaligned or out of bounds, so each draws a finding. A mark names the line that must lead.
FILES = {
    "vendor/library.h": PRELUDE
    + """
AICORE inline void library_copy(Row& row, __gm__ float* x) {
  Gm past(x + 100);
  TLOAD(row, past);
  pipe_barrier(PIPE_ALL);
  Gm first(x);
  TSTORE(first, row);
}""",
    "helpers.h": """#pragma once
#include <library.h>
AICORE inline void load_and_clear(Row& row, __gm__ float* x) {
  Gm past(x + 200);
  TLOAD(row, past);
  pipe_barrier(PIPE_ALL);
  TEXPANDS(row, 0.0f);
}""",
    "parts/body.h": """#pragma once
#include "../helpers.h"
AICORE inline void body(Row& row, __gm__ float* x) {
  Gm past(x + 300), first(x);
  TLOAD(row, past);  // leads: body
  pipe_barrier(PIPE_ALL);
  TSTORE(first, row);
}""",
    "kernel.cpp": """#include "parts/body.h"
AICORE void thin(Row& row, __gm__ float* x) {
  Gm past(x + 400);
  TLOAD(row, past);
}
AICORE void thick(Row& row, __gm__ float* x) {
  Gm past(x + 500);
  TLOAD(row, past);  // leads: thick
  pipe_barrier(PIPE_ALL);
  TEXPANDS(row, 0.0f);
}
__global__ AICORE void kernel(__gm__ float* x) {
  Row row;
  TASSIGN(row, 0);
  library_copy(row, x);  // leads: library_copy
  load_and_clear(row, x);  // leads: load_and_clear
  body(row, x);
  thin(row, x);  // leads: thin
  thick(row, x);
}""",
}


def line_at(file, line):
    return Path(file).read_text().split("\n")[line - 1]


def shown(run):
    """Give the text of the lines that the source panel marks as done, the leading one first."""
    frame = debugger_of(run).frame()
    files = frame["listing"]["files"]
    return [files[file]["text"].split("\n")[line - 1].strip() for file, line in frame["marks"]["done"]["at"]]


@pytest.mark.slow
def test_each_sort_of_function(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    launched = npuviz.load(tmp_path / "kernel.cpp", include_dirs=[tmp_path / "vendor"]).launch(np.ones(8, "f4"))
    for run in (launched, reopened(launched, tmp_path)):
        findings = [finding for finding in run.findings if finding.kind == "out-of-bounds"]
        leads = {line_at(*finding.sites[0][:2]).partition("leads: ")[2]: finding for finding in findings}
        assert set(leads) == {"library_copy", "load_and_clear", "body", "thin", "thick"}
        for name in ("library_copy", "load_and_clear", "thin"):
            assert line_at(*leads[name].sites[1][:2]) == "  TLOAD(row, past);"
        text = str(leads["library_copy"]).split("\n")
        assert text[1] == "    --> kernel.cpp:15 (core 0)" and text[3].startswith("     | ^^^^^^^^^^^^ ")
        assert text[4] == "     |   in library_copy, at library.h:9: TLOAD(row, past);"

    anywhere = launched.break_at(op="TLOAD")
    launched.resume()
    assert shown(launched) == ["library_copy(row, x);  // leads: library_copy", "TLOAD(row, past);"]
    anywhere.remove()
    launched.break_at(5, file="helpers.h")
    launched.resume()
    assert shown(launched)[0] == "TLOAD(row, past);"


@pytest.mark.slow
def test_the_methods_of_an_ascend_c_class_are_its_body():
    x = np.ones(384, "float16")
    run = npuviz.load(KERNELS / "own_code/scale.cpp").launch(x[:256], x * 0)
    finding = next(finding for finding in run.findings if finding.kind == "out-of-bounds")
    assert "DataCopy(x, xGm" in line_at(*finding.sites[0][:2])
    run.break_at(op="Muls")
    run.resume()
    assert shown(run)[:2] == ["Double(y, x);", "Muls(to, from, half(2), TILE);"]


def test_a_python_helper_in_another_module():
    @npuviz.kernel
    def kernel(x):
        row = debugged.row_at(0)
        debugged.fill(row, x, 0)
        pto.TABS(row, row)

    run = kernel.launch(np.ones(64, "float16"))
    race, listed = run.findings[0], debugger_of(run).frame()["findings"]["findings"][0]["spans"][0]
    assert listed["where"] == f"test_own_code.py:{race.lines[0]}"
    assert listed["label"].endswith(f"(in `fill`, at debugged.py:{race.lines[2]})")
    assert [line_at(*site[:2]).strip()[:9] for site in race.sites] == ["debugged.", "pto.TABS(", "pto.TLOAD"]

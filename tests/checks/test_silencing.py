"""Comments that silence a finding."""

import runpy

import numpy as np
import pytest
from support import kinds
from support.saved import reopened

import npuviz
from npuviz.testing import assert_clean

PYTHON = """import npuviz
from npuviz.pto import *
@npuviz.kernel
def kernel(x):
    row = Tile(TileType.Vec, "float32", 1, 8)
    TASSIGN(row, 0)  {elsewhere}
    TLOAD(
        row, GlobalTensor(x, (8,))
    )  {load}
    TABS(row, row)  {use}
"""


def launch(tmp_path, **comments):
    (tmp_path / "kernel.py").write_text(PYTHON.format(**{"elsewhere": "", "load": "", "use": ""} | comments))
    return runpy.run_path(str(tmp_path / "kernel.py"))["kernel"].launch(np.ones(8, "f4"))


@pytest.mark.parametrize("comments", [{"use": "# npuviz: ignore[race]"}, {"load": "#npuviz:ignore[ queue, race ] why"}])
def test_a_comment_on_either_line_silences_a_race(tmp_path, comments):
    launched = launch(tmp_path, **comments)
    for run in (launched, reopened(launched, tmp_path)):
        assert_clean(run)
        assert [finding.kind for finding in run.findings.silenced] == ["race"]
        assert repr(run).endswith(": 1 silenced>") and str(run.findings) == "no findings\n\n1 silenced"
        assert run.resume("finding") is None


@pytest.mark.parametrize(
    ("comments", "found"),
    [
        ({"elsewhere": "# npuviz: ignore[race]"}, ["race"]),
        ({"use": "# npuviz: ignore[deadlock]"}, ["race"]),
        ({"use": '; "# npuviz: ignore[race]"'}, ["race"]),
        ({"use": "# npuviz: ignore[Race]"}, ["race", "ignore-comment"]),
        ({"use": "# npuviz: ignore"}, ["race", "ignore-comment"]),
        ({"use": "# npuviz: ignore[race, rce]"}, ["ignore-comment"]),
    ],
)
def test_what_does_not_silence_it(tmp_path, comments, found):
    assert kinds(launch(tmp_path, **comments)) == found


@pytest.mark.slow
def test_cpp_comments_of_both_forms_and_not_strings(tmp_path):
    (tmp_path / "kernel.cpp").write_text("""#include <pto/pto-inst.hpp>
        /* A comment
           of two lines. */
        AICORE void put(__gm__ int* x) { x[40] = 1; }
        __global__ AICORE void kernel(__gm__ int* x) {
          x[10] = 1;  // npuviz: ignore[out-of-bounds]
          x[20] = 1;  /* npuviz: ignore[out-of-bounds] */
          x[30] = sizeof("// npuviz: ignore[out-of-bounds]");
          put(x);  // npuviz: ignore[out-of-bounds]
        }""")
    findings = npuviz.load(tmp_path / "kernel.cpp").launch(np.zeros(4, "i4")).findings
    assert [finding.lines[0] for finding in findings if finding.kind == "out-of-bounds"] == [8]
    assert [finding.lines[0] for finding in findings.silenced] == [6, 7, 9]

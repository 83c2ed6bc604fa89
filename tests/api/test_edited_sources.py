"""A launch can be made again from other source text, with no file written."""

import runpy

import numpy as np
import pytest

import npuviz
from npuviz.api.run import Run, record_of

PYTHON = """\
import npuviz
import {helpers}
from npuviz.pto import *

STEP = 2
TOTAL = STEP * 3
launches = []


class Writer:
    def write(self, x):
        x[2] = 30


def make(first):
    @npuviz.kernel
    def fill(x):
        x[0] = first + TOTAL
        {helpers}.second(x)
        Writer().write(x)

    return fill


launches.append(make(1).launch(np.zeros(3, "int32")))
"""


def edited(run, file, old, new):
    record = record_of(run)
    assert old in record.launch.sources[str(file)]
    return Run(record.relaunch.edited({str(file): record.launch.sources[str(file)].replace(old, new)}))


@pytest.fixture
def script(tmp_path, monkeypatch, request):
    helpers = f"helpers_{abs(hash(request.node.name))}"
    (tmp_path / f"{helpers}.py").write_text("def second(x):\n    x[1] = 20\n")
    (tmp_path / "k.py").write_text(PYTHON.format(helpers=helpers))
    monkeypatch.syspath_prepend(tmp_path)
    launches = runpy.run_path(str(tmp_path / "k.py"), {"np": np})["launches"]
    return launches, {"kernel": tmp_path / "k.py", "helpers": tmp_path / f"{helpers}.py"}


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("kernel", "first + TOTAL", "first - TOTAL", [-5, 20, 30]),
        ("kernel", "STEP = 2", "import math\nSTEP = math.isqrt(25)", [16, 20, 30]),
        ("kernel", "= 30", "= 31", [7, 20, 31]),
        ("helpers", "20", "21", [7, 21, 30]),
    ],
)
def test_a_python_kernel_follows_an_edit_and_its_script_does_not_run_again(script, file, old, new, expected):
    launches, files = script
    assert edited(launches[0], files[file], old, new).outputs["x"].values.tolist() == expected
    assert len(launches) == 1
    assert record_of(launches[0]).relaunch.again().final_arrays[0].view("int32").tolist() == [7, 20, 30]


@pytest.mark.parametrize(
    ("old", "new", "error"), [("x[0] =", "x[0] = =", "k.py:18: SyntaxError"), ("fill(x)", "fill(x, n=1)", "parameters")]
)
def test_an_edit_that_cannot_be_followed_is_refused(script, old, new, error):
    with pytest.raises(npuviz.Error, match=error):
        edited(script[0][0], script[1]["kernel"], old, new)


def test_a_header_is_edited_in_memory_and_the_device_is_left_alone(tmp_path):
    (header := tmp_path / "put.h").write_text("void put(__gm__ int* x) { x[0] += 1; }\n")
    (tmp_path / "k.cpp").write_text('#include "put.h"\n__global__ void k(__gm__ int* x) { put(x); }\n')
    x = npuviz.Device().array(np.full(1, 10, "int32"))
    run = npuviz.load(tmp_path / "k.cpp").launch(x)
    assert edited(run, header, "+= 1", "+= 5").outputs["x"].values.tolist() == [15]
    assert np.asarray(x).tolist() == [11]
    assert "+= 1" in header.read_text()
    with pytest.raises(npuviz.ArgumentError, match="parameters"):
        edited(run, tmp_path / "k.cpp", "int* x)", "int* x, int n)")

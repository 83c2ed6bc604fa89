"""`npuviz run` and `npuviz.hosting` on scripts for torch_npu, with the real PyTorch."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import KERNELS, ROOT
from support.hosts import HOST_MARKS, PROJECTS, npuviz_run

import npuviz

pytestmark = [
    *HOST_MARKS,
    pytest.mark.skipif(not find_spec("torch") and not os.environ.get("CI"), reason="needs torch"),
]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROJECTS / "torch_ctypes", tmp_path / "残差 project"))


def test_the_project_passes_unedited(capfd):
    status, out, err = npuviz_run(capfd, "test.py")
    assert status == 0 and out.endswith("PASS\n") and "3 launches" in err and "warning" not in err


def test_with_a_flag_deleted_it_prints_the_race_and_saves_it(capfd):
    kernel = Path("kernel.cpp")
    kernel.write_text(kernel.read_text().replace("    wait_flag(PIPE_V, PIPE_MTE3, event);\n", ""))
    status, _, err = npuviz_run(capfd, "--save", "out", "test.py")
    assert status == 1 and "error[race]: a wait for V→MTE3 #0 is missing, so `TSTORE` can read `sumTile`" in err
    assert npuviz.open_run("out/0000-residual_leaky.npuviz").findings[0].kind == "race"


LAUNCHES = """
import time
import pytest, torch
from test import build, load, pointer

@pytest.fixture(scope="module")
def add():
    library = load("./residual_leaky_jit.so")
    def call(out, x, y):
        pointers = [item if isinstance(item, int) else pointer(item) for item in (out, x, y)]
        library.call_kernel(1, torch.npu.current_stream(), *pointers, 16, 1.0)
    return call

def test_views_of_one_tensor_and_a_temporary(add):
    rows = torch.ones(3, 16, device="npu", dtype=torch.half)
    add(rows[1], rows[0], (rows[0] * 2).data_ptr())
    rows[1] += 1
    add(rows[2], rows[1], rows[1])
    assert rows[:, 0].tolist() == [1, 4, 8]

def test_streams_and_times(add):
    x, side, (start, end) = torch.ones(16).half().npu(), torch.npu.Stream(), [torch.npu.Event(True) for _ in "12"]
    began = time.perf_counter()
    start.record()
    add(x, x, x)
    end.record()
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        add(x, x, x)
    torch.npu.synchronize()
    assert 0 < start.elapsed_time(end) < 0.1 and x[0] == 4 and began
"""


def test_under_pytest_xdist_tensors_act_as_on_the_cpu_and_launches_from_every_worker_are_checked(capfd):
    Path("test_launches.py").write_text(LAUNCHES)
    shutil.copy(KERNELS / "hosts/tensors_on_npu.py", "test_tensors.py")
    build = "bisheng -shared -xcce --npu-arch=dav-2201 kernel.cpp -o residual_leaky_jit.so"
    Path("run.sh").write_text(f"{build} && '{sys.executable}' -m pytest -n 2")
    status, out, err = npuviz_run(capfd, "--strict", "run.sh")
    assert status == 0 and " 25 passed" in out, out + err
    assert "4 launches" in err and err.count("timings are not a device's") == 1


NOTEBOOK = """
import importlib.util, os, runpy, shutil
import npuviz, torch

before = dict(os.environ)
for chip, cores in (("910B4", 20), ("910B1", 24)):
    with npuviz.hosting(npuviz.Device(chip)) as device:
        runpy.run_path("test.py", run_name="__main__")
    assert len(device.runs) == 3 and len(set(device.runs[2].timeline.core.values)) == 2 * cores
    assert device.runs[0].outputs["out"].size == 30 and "3 launches" in str(device)
    assert os.environ == before and not shutil.which("bisheng") and not importlib.util.find_spec("torch_npu")
    assert not hasattr(torch, "npu") and not hasattr(torch.ones(1), "npu")
    weight = torch.ones(2, requires_grad=True)
    weight.sum().backward()
"""


def test_hosting_lends_the_stand_ins_for_one_block_only():
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("PASS")) == (0, 2), done.stderr


def test_hosting_leaves_a_real_installation_alone_and_cannot_be_nested(tmp_path, monkeypatch):
    with npuviz.hosting(npuviz.Device()), pytest.raises(npuviz.ArgumentError, match="inside another"):
        npuviz.hosting(npuviz.Device()).__enter__()
    (tmp_path / "torch_npu.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(npuviz.UnsupportedError, match="of its own"):
        npuviz.hosting(npuviz.Device()).__enter__()

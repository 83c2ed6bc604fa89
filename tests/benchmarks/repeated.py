"""One small launch, a thousand times over: what each costs beyond its steps, and whether memory grows."""

import contextlib
import io
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

import npuviz
from benchmarks.measuring import duration, fastest
from npuviz import cli, examples
from npuviz.hosts.report import Report

_WARM_UP, _COUNTED, _BATCH = 100, 1000, 100
_TILE, _VALUES = 64, 128
_TARGET_SECONDS = 0.005
_HOST = f"""
#include "acl/acl.h"
#include "{examples.path("pingpong_add.cpp")}"
int main() {{
  void *x, *z, *stream;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtCreateStream(&stream);
  aclrtMalloc(&x, {2 * _VALUES}, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&z, {2 * _VALUES}, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(x, {2 * _VALUES}, 0, {2 * _VALUES});
  for (int i = 0; i <= {_WARM_UP + _COUNTED}; ++i) {{
    add<<<1, nullptr, stream>>>((half*)x, (half*)x, (half*)z, {_VALUES});
    aclrtSynchronizeStream(stream);
  }}
}}
"""


class _Meter:
    """Is told of each launch, and takes readings after the warm-up."""

    def __init__(self):
        self._launches, self._seconds, self._resident_bytes = 0, [], []

    def tick(self):
        if self._launches >= _WARM_UP and self._launches % _BATCH == 0:
            process = psutil.Process()
            hosts = sum(sum(child.cpu_times()[:2]) for child in process.children(recursive=True))
            self._seconds.append(time.process_time() + hosts)
            self._resident_bytes.append(process.memory_info().rss)
        self._launches += 1

    def result(self):
        assert self._launches > _WARM_UP + _COUNTED
        return np.median(np.diff(self._seconds)) / _BATCH, self._resident_bytes[-1] - self._resident_bytes[0]


def _launcher(values):
    add, device = npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": _TILE}), npuviz.Device()
    x, z = device.array(np.zeros(values, "float16")), device.array(np.zeros(values, "float16"))

    def launch_and_check():
        run = add.launch(x, x, z, values)
        assert all(finding.severity == "note" for finding in run.findings)
        return run

    return launch_and_check


def _on_a_device():
    meter, launch = _Meter(), _launcher(_VALUES)
    for _ in range(_WARM_UP + _COUNTED + 1):
        launch()
        meter.tick()
    return meter.result()


def _under_run(*options):
    meter, of_launch = _Meter(), Report.of_launch

    def metered(*arguments):
        of_launch(*arguments)
        meter.tick()

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("host.cpp").write_text(_HOST)
        with mock.patch.object(Report, "of_launch", metered), contextlib.redirect_stderr(io.StringIO()) as told:
            status = cli.main(["run", f"-DTILE={_TILE}", *options, "host.cpp"])
    assert status == 0, told.getvalue()
    return meter.result()


def _cost_of_the_steps():
    """Give the small launch's steps, and their time at the rate of a long launch."""
    small, large = _launcher(_VALUES), _launcher(500 * _VALUES)
    few, many = (launch().timeline.sizes["step"] for launch in (small, large))
    small_seconds, large_seconds = fastest(small, large, rounds=3)
    return few, few * (large_seconds - small_seconds) / (many - few)


def lines():
    steps, steps_seconds = _cost_of_the_steps()
    yield f"| A launch of {steps} steps | Time | Beyond its steps | Target | Growth over {_COUNTED:,} launches |"
    yield "|---" * 5 + "|"
    ways = {
        "On a `Device`": (_on_a_device,),
        "Under `npuviz run`": (_under_run,),
        "Under `npuviz run --save`": (_under_run, "--save", "out"),
    }
    for name, work in ways.items():
        # In a process of its own, where no memory that other work has freed can hide growth.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, grown_bytes = pool.submit(*work).result()
        beyond = seconds - steps_seconds
        target = "" if "--save" in work else duration(_TARGET_SECONDS) + ", **missed**" * bool(beyond > _TARGET_SECONDS)
        yield f"| {name} | {duration(seconds)} | {duration(beyond)} | {target} | {grown_bytes / 1e6:.1f} MB |"

"""Sweeps, in local processes, on other executors and on a Dask cluster."""

import multiprocessing
import os
import re
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
import xarray as xr
from support import KERNELS

import npuviz
from npuviz import pto
from npuviz.debugger.views import sweep as chart

STREAM_ADD = KERNELS / "bench/stream_add.cpp"


@pytest.fixture
def threads():
    with ThreadPoolExecutor(1) as executor:
        yield executor


def make_add_arguments():
    def arguments(n):
        x = (np.arange(n) % 100).astype("float16")
        return x, x, np.zeros_like(x), n

    return arguments


def make_copy():
    """Functions made in a function, like those of a notebook's cell, cannot be pickled by name."""

    @npuviz.kernel
    def copy(x, z, fault):
        tile = pto.Tile(pto.TileType.Vec, pto.float32_t, 1, 8)
        pto.TASSIGN(tile, 64)
        pto.TLOAD(tile, pto.GlobalTensor(x, (1, 8)))
        if fault != 1:
            pto.set_flag(pto.PIPE_MTE2, pto.PIPE_MTE3, 0)
        pto.wait_flag(pto.PIPE_MTE2, pto.PIPE_MTE3, 0)
        if fault != 2:
            pto.TSTORE(pto.GlobalTensor(z, (1, 8)), tile)

    def arguments(case):
        if case == "dies":
            os._exit(9)
        fault = ["sound", "hangs", "wrong", "also sound"].index(case)
        return {"x": np.ones(8, "float32"), "z": np.zeros(8, "float32"), "fault": fault}

    return copy, arguments


def sweep_copy(cases, **options):
    return npuviz.sweep(*make_copy(), sizes={"case": cases}, expected=lambda x: {"z": x}, **options)


@pytest.mark.slow
def test_a_sweep_gives_what_single_launches_give():
    arguments, grid = make_add_arguments(), {"sizes": {"n": [8192 * 4, 8192 * 8]}, "block_dim": range(1, 3)}
    results = npuviz.sweep(
        STREAM_ADD, arguments, defines={"SLOTS": [1, 2]}, expected=lambda x, y: {"z": x + y}, max_workers=2, **grid
    )
    assert results.microseconds.dims == ("SLOTS", "n", "block_dim") and results.ok.all() and results.correct.all()
    assert (results.cycles.sel(SLOTS=2) < results.cycles.sel(SLOTS=1)).all()
    assert results.buffer_bytes.sel(memory="UB", n=8192 * 4, block_dim=1).values.tolist() == [3 << 14, 6 << 14]
    profile = npuviz.load(STREAM_ADD, defines={"SLOTS": 1}).launch(*arguments(8192 * 8), block_dim=2).profile()
    point = results.sel(SLOTS=1, n=8192 * 8, block_dim=2)
    assert point.microseconds == profile.microseconds and point.buffer_use.item() == 0.25
    assert point.pipe_use.to_series().to_dict() == profile.pipes.share.to_series().to_dict()


@pytest.mark.slow
def test_a_loaded_kernel_keeps_its_text_and_a_point_may_fail_to_compile(tmp_path, threads):
    (path := tmp_path / "add.cpp").write_text(STREAM_ADD.read_text())
    kernel = npuviz.load(path, defines={"SLOTS": 1})
    path.write_text("edited since")
    results = npuviz.sweep(
        kernel,
        make_add_arguments(),
        defines={"SLOTS": [2, "two"]},
        sizes={"n": 8192},
        expected=lambda a, b, c, count: {"z": a + b},
        executor=threads,
    )
    assert results.ok.values.tolist() == [True, False] and results.n == 8192
    assert results.failure[1].item().startswith("CompileError") and np.isnan(results.pipe_use[1]).all()


@pytest.mark.slow
def test_no_kind_of_failure_loses_another_point():
    results = sweep_copy(["sound", "dies", "hangs", "wrong", "raises", "also sound"], max_workers=1)
    assert results.ok.values.tolist() == [True, False, False, False, False, True]
    assert results.cycles.notnull().values.tolist() == [True, False, False, True, False, True]
    assert "process died with EXIT(9)" in results.failure.sel(case="dies").item()
    assert results.failure.sel(case="raises").item().startswith("ValueError")
    assert results.findings.sel(kind="deadlock").values.tolist() == [0, 0, 1, 0, 0, 0]
    kernel, arguments = make_copy()
    assert results.first_finding.sel(case="hangs") == kernel.launch(args=arguments("hangs")).findings[0].message
    assert not results.errors.sel(case="wrong") and not results.correct.sel(case="wrong")
    [line] = chart.chart(results, "microseconds", None).lines
    assert [bool(fault) for fault in line.faults] == (~results.ok).values.tolist() and line.faults[3] == "wrong values"


@pytest.mark.slow
def test_a_pool_that_breaks_loses_only_the_guilty_point():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        results = sweep_copy(["sound", "dies", "also sound"], executor=executor, max_workers=1)
    assert results.ok.values.tolist() == [True, False, True]


@pytest.mark.slow
def test_on_a_dask_cluster(threads):
    distributed = pytest.importorskip("distributed")
    import dask

    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        distributed.Client(cluster) as client,
    ):
        results = sweep_copy(["sound", "hangs", "dies"], executor=client.get_executor())
        compiled = npuviz.sweep(npuviz.load(STREAM_ADD), make_add_arguments(), sizes={"n": [8192]}, executor=client)
    xr.testing.assert_identical(results.isel(case=[0, 1]), sweep_copy(["sound", "hangs"], executor=threads))
    assert "KilledWorker" in results.failure.sel(case="dies").item() and compiled.ok.all()


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["last worker dies", "no worker", "cluster closes"])
def test_a_dask_cluster_with_nobody_left_gives_the_points_done_and_the_cause(fate, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "processes": False, "protocol": "inproc://", "dashboard_address": None}
    options |= {"n_workers": int(fate != "no worker"), "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}

    class Bar:
        def show(self, fraction, text):
            if text.startswith("1 of") and fate != "no worker":
                cluster.scale(0) if fate == "last worker dies" else cluster.close()

        def close(self):
            pass

    def arguments(n):
        if n:
            distributed.Event("never").wait(2)
        return ()

    monkeypatch.setattr("npuviz.api.sweeps.grid.open_bar", Bar)
    kernel = npuviz.kernel(lambda: pto.pipe_barrier(pto.PIPE_V))
    warned = pytest.warns(UserWarning, match="no worker") if fate == "no worker" else nullcontext()
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, timeout=1) as client, warned:
        results = npuviz.sweep(kernel, arguments, sizes={"n": range(6)}, executor=client, max_wait_seconds=0.5)
    failures = results.failure.values.tolist()
    assert ("" in failures) == (fate != "no worker") and any(failures)
    cause = "no more work|scheduler" if fate == "cluster closes" else "had no worker for 0.5 seconds"
    assert all(re.search(cause, failure) for failure in failures if failure)


def test_an_executor_that_is_shut_down_is_named_as_the_cause(threads):
    threads.shutdown()
    with pytest.warns(UserWarning, match="takes no more work: .*after shutdown"):
        assert not sweep_copy(["sound"], executor=threads).ok.any()


def test_a_function_may_make_the_kernel(threads):
    def make(FLAGS):
        return npuviz.kernel(lambda: [pto.set_flag(pto.PIPE_V, pto.PIPE_S, event) for event in range(FLAGS)] and None)

    results = npuviz.sweep(make, defines={"FLAGS": np.array([1, 3])}, executor=threads, values=False)
    assert results.cycles[1] - results.cycles[0] == 2 and "correct" not in results


def test_an_interrupt_keeps_the_points_that_were_done(threads, monkeypatch):
    class Bar:
        def show(self, fraction, text):
            raise KeyboardInterrupt

        def close(self):
            pass

    monkeypatch.setattr("npuviz.api.sweeps.grid.open_bar", Bar)
    with pytest.raises(KeyboardInterrupt, match="after 1 point") as caught:
        sweep_copy(["sound", "also sound"], executor=threads)
    assert sorted(caught.value.results.failure.values) == ["", "the sweep was interrupted"]


def test_a_sweep_in_which_nothing_ran_warns(threads):
    with pytest.warns(UserWarning, match="every point.*ValueError"):
        assert not sweep_copy(["raises"], executor=threads).ok.any()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kernel": "missing.cpp"}, "no such file"),
        ({"kernel": 3}, "takes a kernel"),
        ({"defines": {"N": [1]}}, "Python kernel has no defines"),
        ({"sizes": {"case": []}}, "distinct"),
        ({"sizes": {"case": [1, 1]}}, "distinct"),
        ({"sizes": [1, 2]}, "dict of lists"),
        ({"sizes": {"n": [1]}}, "takes `case`, but the grid has only: n"),
        ({"sizes": {"case": [1], "n": [1]}}, "`n` would change nothing"),
        ({"sizes": {"cycles": [1]}}, "is taken"),
        ({"n": [1]}, "no option `n`"),
        ({"arch": "a5"}, "given as a file"),
        ({"expected": {"z": 0}, "values": False}, "no outputs to check"),
        ({"expected": {"z": threading.Lock()}}, "cannot be sent"),
        ({"executor": "dask"}, "must be a concurrent"),
        ({"max_workers": 0}, "max_workers must be a whole number from 1"),
    ],
)
def test_a_faulty_call_is_refused_before_anything_runs(changes, cause):
    kernel, arguments = make_copy()
    with pytest.raises(npuviz.Error, match=cause):
        npuviz.sweep(**{"kernel": kernel, "arguments": arguments, "sizes": {"case": ["sound"]}} | changes)


def test_the_plot_has_a_line_for_each_point_of_the_other_dimensions(threads):
    results = sweep_copy(["sound", "hangs", "wrong"], block_dim=[2, 1], executor=threads)
    drawn = chart.chart(results, "cycles", "block_dim")
    assert drawn.ticks == [1, 2] and [line.label for line in drawn.lines] == ["case=sound", "case=hangs", "case=wrong"]
    assert drawn.lines[2].values == results.cycles.sel(case="wrong", block_dim=[1, 2]).values.tolist()
    assert "estimated time" in repr(npuviz.plot_sweep(results.isel(case=0, block_dim=0)))
    assert "block_dim=1, MTE2" in repr(npuviz.plot_sweep(results, "pipe_use"))
    for options, cause in [({"y": "failure"}, "y must be one of"), ({"x": "n"}, "x must be one of")]:
        with pytest.raises(npuviz.ArgumentError, match=cause):
            npuviz.plot_sweep(results, **options)

"""Progress, interrupts and limits."""

import gc
import io
import os
import subprocess
import sys
import tracemalloc
import weakref

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from support import ROOT, kinds

import npuviz
from npuviz import checks, examples, pto
from npuviz.api import limits, progress
from npuviz.engine import checkpoints, state
from npuviz.frontends import worker

X = np.arange(64 * 400, dtype="float16")


@pytest.fixture(scope="module")
def add():
    kernel = npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64})
    return lambda **options: kernel.launch(X, X, X * 0, X.size, block_dim=2, **options)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def eager_bar(monkeypatch):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    monkeypatch.setattr(progress, "_INTERVAL_SECONDS", 0)


def test_a_terminal_gets_a_bar_that_fills_and_is_then_wiped(add, eager_bar, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    add()
    _, *frames, wipe, last = sys.stderr.getvalue().split("\r")
    filled = [frame.count("#") for frame in frames]
    assert filled == sorted(filled) and filled[0] < 3 and filled[-1] > 17
    assert "256 steps, about" in frames[0] and wipe == " " * len(frames[-1].rstrip()) and not last


@pytest.mark.parametrize(("stream", "options"), [(io.StringIO, {}), (Terminal, {"progress": False})])
def test_no_bar_in_a_log_or_when_it_is_not_wanted(add, eager_bar, monkeypatch, stream, options):
    monkeypatch.setattr(sys, "stderr", stream())
    add(**options)
    assert not sys.stderr.getvalue()


INTERRUPTED_CELL = """
import signal, npuviz
from npuviz import pto
from npuviz.api import progress
from npuviz.ui.jupyter.progress import NotebookBar
progress._DELAY_SECONDS = 0
show = NotebookBar.show
NotebookBar.show = lambda *arguments: (show(*arguments), signal.raise_signal(signal.SIGINT))
NotebookBar.close = lambda self: None

@npuviz.kernel
def endless():
    while True:
        pto.pipe_barrier(pto.PIPE_ALL)

endless.launch()
"""


@pytest.mark.slow
def test_a_notebook_shows_a_bar_and_keeps_an_interrupted_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    cells = [nbformat.v4.new_code_cell(code) for code in (INTERRUPTED_CELL, "import sys; print(sys.last_value.run)")]
    book = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(book, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    (bar, error), (printed,) = (cell.outputs for cell in book.cells)
    assert "<progress" in bar.data["text/html"] and "256 steps of at most 500,000" in bar.data["text/plain"]
    assert error.ename == "Interrupted" and "of 256 (stopped early)" in printed.text


@pytest.mark.parametrize("writes", [1, 150, 380])
def test_an_interrupt_within_a_step_leaves_the_true_past(add, monkeypatch, writes):
    monkeypatch.setattr(checkpoints, "_SPACING_STEPS", 256)
    whole, write, calls = add(), state.State._write, iter(range(1, 10**6))

    def interrupted(*arguments):
        write(*arguments)
        if next(calls) == writes:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(npuviz.Interrupted) as caught:
        patch.setattr(state.State, "_write", interrupted)
        add()
    part = caught.value.run
    for position in (part._record.steps, part._record.steps // 2):
        whole.seek(position), part.seek(position)
        assert part.gm["z"].equals(whole.gm["z"]) and part.memory("UB").equals(whole.memory("UB"))
    assert not kinds(part)


def test_history_keeps_to_its_budget_and_changes_no_value(add, monkeypatch):
    monkeypatch.setattr(checkpoints, "_SPACING_STEPS", 256)
    ample, tight = add(), add(history_bytes=50_000)
    assert 0 < tight._record.checkpoints.size_bytes <= 50_000 < ample._record.checkpoints.size_bytes
    ample.seek(3000), tight.seek(3000)
    assert ample.gm["z"].equals(tight.gm["z"])


def test_a_dropped_run_frees_its_arrays_at_once(add):
    gc.disable()
    try:
        run = add()
        output = weakref.ref(run._record.final_arrays[2])
        del run
        assert output() is None
    finally:
        gc.enable()


@npuviz.kernel
def reader(x, stride, count):
    for at in range(count):
        assert x[at * stride] == 0


def test_polling_what_nothing_changes_is_stopped_but_reading_an_array_is_not():
    x = np.zeros(2000, "int32")
    run = reader.launch(x, 0, 2000, max_scalar_seconds=0.1)
    assert kinds(run) == ["limit"] and "read unchanging memory" in run.findings[0].message
    assert not reader.launch(x, 1, 2000, max_scalar_seconds=0.1).findings
    assert not reader.launch(x, 0, 2000).findings


def test_arrays_too_large_to_copy_are_refused_but_can_be_timed():
    huge = np.broadcast_to(np.int32(0), 1 << 36)
    with pytest.raises(npuviz.Error, match=r"copying the arrays, 262,144 MiB in all.*values=False"):
        reader.launch(huge, 0, 0, max_memory_bytes=1 << 30)
    assert reader.launch(huge, 0, 0, values=False).timeline.sizes["step"] == 0
    with pytest.raises(npuviz.Error, match="too large to copy"):
        reader.launch(huge, 0, 1, values=False)


@npuviz.kernel
def hoarder():
    hoard = []
    while True:
        hoard.append(bytearray(32768))
        pto.pipe_barrier(pto.PIPE_ALL)


def test_a_launch_that_outgrows_its_memory_is_stopped_and_kept(monkeypatch):
    monkeypatch.setattr(limits, "_INTERVAL_SECONDS", 0)
    run = hoarder.launch(max_memory_bytes=8 << 20, max_steps=100_000)
    assert kinds(run) == ["limit"] and "8 MiB of memory, which is `max_memory_bytes`" in run.findings[0].message
    assert 0 < run.timeline.sizes["step"] < 100_000


def test_checks_that_run_out_of_memory_do_not_pass(add, monkeypatch):
    def refused(_):
        raise MemoryError

    monkeypatch.setattr(checks, "Analysis", refused)
    assert kinds(add(), ("error",)) == ["limit"]


UNDER_A_CAP = """
import resource, numpy as np, npuviz, psutil
from npuviz import pto

@npuviz.kernel
def hoarder(x):
    hoard = []
    while True:
        hoard.append(bytearray(32768))
        pto.pipe_barrier(pto.PIPE_ALL)

@npuviz.kernel
def writer(x):
    x[0] = 1

cap = psutil.Process().memory_info().vms + (400 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for size in (1 << 30, 200 << 20):
    try:
        print(writer.launch(np.broadcast_to(np.uint8(0), size)).findings[0].message)
    except npuviz.Error as error:
        print(error)
# Last, because the allocator may keep the hoard's addresses.
print(hoarder.launch(np.zeros(8)).findings[0].message)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.slow
def test_under_a_cap_on_addresses(tmp_path):
    (tmp_path / "capped.py").write_text(UNDER_A_CAP)
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "MALLOC_ARENA_MAX": "1"}
    done = subprocess.run([sys.executable, tmp_path / "capped.py"], env=environment, capture_output=True, text=True)
    too_large, no_room_to_write, endless = done.stdout.splitlines()
    assert "was stopped because" in endless and "that this process is allowed" in endless
    assert "copying the arrays" in too_large
    assert "the system refused it more memory" in no_room_to_write


@pytest.mark.parametrize("option", [{"history_bytes": -1}, {"max_memory_bytes": 0}, {"progress": "no"}])
def test_bad_options(option):
    with pytest.raises(npuviz.Error, match=next(iter(option))):
        hoarder.launch(**option)


@pytest.mark.slow
@pytest.mark.parametrize("loop", ["while (n) sum = sum + 1;", "again: sum = sum + 1; if (n) goto again;"])
def test_an_interrupt_stops_a_scalar_loop_too(load_cpp, monkeypatch, loop):
    kernel = load_cpp(f"__global__ AICORE void spin(long n) {{ volatile long sum = 0; {loop} }}")
    threads, take = [], worker.Worker.take

    def interrupt():
        raise KeyboardInterrupt

    def interrupted(self, reply):
        threads.append(self.thread)
        return take(self, reply, interrupt)

    monkeypatch.setattr(worker.Worker, "take", interrupted)
    with pytest.raises(npuviz.Interrupted):
        kernel.launch(1, max_scalar_seconds=100_000)
    threads[0].join(60)
    assert not threads[0].is_alive()


def peak_bytes_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_comparing_takes_little_more_than_the_arrays_and_saving_frees_finished_blocks(tmp_path):
    x, kernel = np.ones(400 * 4096, "float16"), npuviz.load(examples.path("pingpong_add.cpp"))
    run, expected = kernel.launch(x, x, x, x.size, block_dim=400), x + x
    assert not run.findings and run.compare({"z": expected})
    comparison, peak = peak_bytes_of(lambda: run.compare({"z": expected}))
    assert comparison.ok and (comparison["z"]["step"] == -1).all() and peak < 4 * x.nbytes
    all_buffers = 400 * 2 * 192 * 1024
    assert peak_bytes_of(lambda: run.save(tmp_path / "run.npuviz"))[1] < all_buffers / 2

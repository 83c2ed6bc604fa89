import inspect
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from support import ROOT, hand_over, kinds

import npuviz
from npuviz import examples, pto
from npuviz.pto import PIPE_MTE2, PIPE_MTE3, PIPE_V, set_flag, wait_flag


def row_at(address, width=64):
    row = pto.Tile(pto.TileType.Vec, pto.half, 1, width)
    pto.TASSIGN(row, address)
    return row


@npuviz.kernel
def add(x, y, z, n):
    xs, ys, zs = ([row_at((2 * array + s) * 128) for s in range(2)] for array in range(3))
    for s in range(2):
        set_flag(PIPE_V, PIPE_MTE2, s)
        set_flag(PIPE_MTE3, PIPE_V, s)
    block, blocks = pto.get_block_idx(), pto.get_block_num()
    for turn, t in enumerate(range(n // 64 * block // blocks, n // 64 * (block + 1) // blocks)):
        s = turn % 2
        wait_flag(PIPE_V, PIPE_MTE2, s)
        pto.TLOAD(xs[s], pto.GlobalTensor(x + t * 64, (64,)))
        pto.TLOAD(ys[s], pto.GlobalTensor(y + t * 64, (64,)))
        hand_over(PIPE_MTE2, PIPE_V, s)
        wait_flag(PIPE_MTE3, PIPE_V, s)
        pto.TADD(zs[s], xs[s], ys[s])
        set_flag(PIPE_V, PIPE_MTE2, s)
        hand_over(PIPE_V, PIPE_MTE3, s)
        pto.TSTORE(pto.GlobalTensor(z + t * 64, (64,)), zs[s])
        set_flag(PIPE_MTE3, PIPE_V, s)
    for s in range(2):
        wait_flag(PIPE_V, PIPE_MTE2, s)
        wait_flag(PIPE_MTE3, PIPE_V, s)


def line_of(text):
    """Give the first line of this file that starts with the text."""
    lines = inspect.getsource(inspect.getmodule(line_of) or line_of).split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.strip().startswith(text))


def test_python_and_cpp_give_the_same_run(rng):
    x, y = rng.standard_normal((2, 64 * 11)).astype("float16")
    chip = npuviz.Chip(scalar_operation_cycles=0, branch_cycles=0)  # a Python kernel's own code takes no time
    kernels = add, npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64}, arch=chip)
    python, cpp = (kernel.launch(x, y, np.zeros_like(x), x.size, block_dim=3) for kernel in kernels)
    assert python.outputs["z"].values.tobytes() == (x + y).tobytes()
    xr.testing.assert_equal(python.timeline.drop_vars(["file", "line"]), cpp.timeline.drop_vars(["file", "line"]))
    for run in (python, cpp):
        run.seek(90)
    xr.testing.assert_identical(python.tile("zs[1]", core=2), cpp.tile("zs[1]", core=2))
    adds = python.timeline.isel(step=python.timeline.op == "TADD")
    assert (set(adds.file.values), set(adds.line.values)) == ({__file__}, {line_of("pto.TADD(zs[s]")})


def test_arguments_keep_their_labels_and_are_never_changed(rng):
    wide = rng.standard_normal((64, 4)).astype("float16")
    x, y = wide.T[::2], wide.T[1::2].astype(">f2")
    z = xr.DataArray(np.zeros((2, 64), "float16"), {"batch": ["a", "b"]}, ("batch", "feature"))
    run = add.launch(x, y, args={"n": np.int64(128), "z": z})
    xr.testing.assert_equal(run.outputs["z"], z + (x + y))
    assert not z.any() and not run.gm["z"].any()
    run.outputs["z"][:] = 0
    assert run.outputs["z"].any() and list(run.outputs) == ["x", "y", "z"]


def test_a_torch_tensor_is_taken_by_its_methods():
    class Tensor:
        def __init__(self, device):
            self.device = SimpleNamespace(type=device)

        def detach(self):
            return self

        def numpy(self):
            return np.ones(64, "float16")

    assert (add.launch(Tensor("cpu"), Tensor("cpu"), Tensor("cpu"), 64).outputs["z"] == 2).all()
    with pytest.raises(npuviz.ArgumentError, match=r"\.cpu\(\)"):
        add.launch(Tensor("npu"), Tensor("cpu"), Tensor("cpu"), 64)


def test_scalar_reads_steer_control_flow():
    @npuviz.kernel
    def collatz(start, out):
        value, steps = start[pto.get_block_idx()], 0
        while value != 1:
            value, steps = value * 3 + 1 if value % 2 else value // 2, steps + 1
        out[16 * pto.get_block_idx()] = steps

    run = collatz.launch(np.array([6, 27], "int32"), np.zeros(32, "int32"), block_dim=2)
    assert run.outputs["out"].values[::16].tolist() == [8, 111]


def test_the_core_type_is_inferred(rng):
    @npuviz.kernel
    def matmul(a, b, c):
        staged = {name: pto.Tile(pto.TileType.Mat, pto.half, 16, 16) for name in "ab"}
        left, right, total = pto.TileLeft(pto.half, 16, 16), pto.TileRight(pto.half, 16, 16), pto.TileAcc("f4", 16, 16)
        for address, tile in zip((0, 512, 0, 0, 0), (*staged.values(), left, right, total), strict=True):
            pto.TASSIGN(tile, address)
        pto.TLOAD(staged["a"], pto.GlobalTensor(a, (16, 16)))
        pto.TLOAD(staged["b"], pto.GlobalTensor(b, (16, 16)))
        hand_over(PIPE_MTE2, pto.PIPE_MTE1)
        pto.TMOV(left, staged["a"])
        pto.TMOV(right, staged["b"])
        hand_over(pto.PIPE_MTE1, pto.PIPE_M)
        pto.TMATMUL(total, left, right)
        hand_over(pto.PIPE_M, pto.PIPE_FIX)
        pto.TSTORE(pto.GlobalTensor(c, (16, 16)), total)

    a, b = rng.integers(-3, 4, (2, 16, 16)).astype("float16")
    run = matmul.launch(a, b, np.zeros((16, 16), "f4"))
    assert (run.core_type, kinds(run)) == ("cube", [])
    np.testing.assert_array_equal(run.outputs["c"], a @ b)
    run.seek(2)
    np.testing.assert_array_equal(run.tile("staged['b']"), b)
    assert "invalid-instruction" in kinds(matmul.launch(a, b, np.zeros((16, 16), "f4"), core_type="vector"))
    assert npuviz.kernel(lambda: pto.is_cube()).launch().core_type == "mix"


def test_a_tile_follows_its_latest_binding():
    @npuviz.kernel
    def slide(x):
        window = row_at(0)
        for step in range(3):
            pto.TASSIGN(window, 128 * step)
            pto.TLOAD(window, pto.GlobalTensor(x + 64 * step, (64,)))

    run, seen = slide.launch(np.arange(192, dtype="float16")), []
    for _ in range(3):
        run.step()
        seen.append((run.tile("window").attrs["address"], run.tile("window")[0, 0].item()))
    assert seen == [(0, 0), (128, 64), (256, 128)]


def test_an_exception_in_the_body_names_its_line():
    @npuviz.kernel
    def broken(x):
        pto.TADD(row_at(0), x, 3)

    with pytest.raises(
        npuviz.CompileError, match=rf"py:{line_of('pto.TADD(row_at(0), x')}: TypeError: `src0` of TADD must be a Tile"
    ):
        broken.launch(np.zeros(4))


def test_what_is_not_modelled_is_refused_by_name():
    with pytest.raises(npuviz.UnsupportedError, match="TPUT"):
        npuviz.kernel(lambda: pto.TPUT()).launch()
    with pytest.raises(npuviz.Error, match="only inside"):
        pto.get_block_idx()


def test_endless_loops_end_in_a_finding():
    @npuviz.kernel
    def endless(issuing):
        hand_over(PIPE_V, PIPE_MTE2)
        while True:
            if issuing:
                pto.pipe_barrier(PIPE_V)

    spinning, issuing = endless.launch(False, block_dim=4, max_scalar_seconds=0.1), endless.launch(True, max_steps=3000)
    assert kinds(spinning) == kinds(issuing) == ["limit"]
    assert spinning.findings[0].lines[0] - line_of("while True:") in (0, 1)
    assert spinning.timeline.sizes["step"] == 2


@pytest.mark.parametrize("language", ["python", "c++"])
@pytest.mark.slow
def test_ctrl_c_stops_a_launch_and_loses_nothing(load_cpp, language):
    @npuviz.kernel
    def spin(x, for_ever):
        x[0] = 5
        while x[0] and for_ever:
            pass

    source = "__global__ void spin(int* x, bool for_ever) { x[0] = 5; while (x[0] && for_ever); }"
    kernel, x = spin if language == "python" else load_cpp(source), np.zeros(1, "int32")
    before = set(threading.enumerate())
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            signal.setitimer(signal.ITIMER_REAL, 1.0)
            kernel.launch(x, True, block_dim=3, max_steps=10**9)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert caught.value.run.outputs["x"][0] == 5
    assert "deadlock" not in kinds(caught.value.run)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert kernel.launch(x, False).outputs["x"][0] == 5


@pytest.mark.slow
def test_importing_npuviz_loads_no_heavy_package():
    code = "import sys, npuviz, npuviz.pto; print({'bokeh', 'ipywidgets', 'IPython', 'wasmtime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"

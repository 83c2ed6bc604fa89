"""Bank conflicts, rows in global memory, scalar work and the waits between cores and blocks.

The expected values are the vendor's: its guide to bank conflicts, and the times in asc-devkit's `data_copy` sample.
"""

import numpy as np
import pytest
from targets.test_timing import KIB, Vec, placed

import npuviz
from npuviz import pto


def own_cycles(run):
    return run.profile().cores.attrs["cycles"]


def lengths(run, op):
    steps = run.timeline
    return (steps["end"] - steps["start"]).values[steps["op"].values == op].tolist()


def cpp(tmp_path, text, **options):
    (tmp_path / "kernel.cpp").write_text(text)
    return npuviz.load(tmp_path / "kernel.cpp", **options)


@pytest.mark.parametrize(("second", "turns"), [(16 * KIB, 2), (64 * KIB, 2), (16 * KIB + 256, 1), (0, 1)])
def test_two_sources_in_one_bank_group_take_turns(second, turns):
    def kernel():
        a, b, c = (placed(pto.Tile(Vec, "float32", 1, 4096), at) for at in (0, second, 128 * KIB))
        pto.TMAX(c, a, b)

    run = npuviz.kernel(kernel).launch(values=False)
    assert lengths(run, "TMAX") == [23 + 64 * turns]
    assert run.profile().lines["conflicts"].sum() == 64 * (turns - 1)
    assert lengths(npuviz.kernel(kernel, arch=npuviz.Chip(bank_conflict_cycles=0)).launch(values=False), "TMAX") == [87]


@pytest.mark.slow
def test_strided_blocks_take_the_turns_that_the_vendor_gives(tmp_path):
    kernel = cpp(
        tmp_path,
        """#include "kernel_operator.h"
        __global__ __vector__ void strided(int to, int from) {
            AscendC::LocalTensor<half> x(AscendC::TPosition::VECIN, 0, 16384);
            AscendC::LocalTensor<half> y(AscendC::TPosition::VECIN, 65536, 16384);
            AscendC::Adds(y, x, half(0), 128, 100, {uint16_t(to), uint16_t(from), 1, 1});
        }""",
    )
    for strides, turns in {(1, 1): 1, (16, 1): 8, (8, 1): 4, (1, 16): 8, (1, 8): 4, (17, 17): 1}.items():
        assert lengths(kernel.launch(*strides, values=False), "Adds") == [26 + 100 * turns]


def loading(rows, cols, pitch, loads):
    @npuviz.kernel
    def kernel(x):
        tile = placed(pto.Tile(Vec, "float16", rows, cols))
        for turn in range(loads):
            start = pto.get_block_idx() * rows * pitch + turn * cols
            pto.TLOAD(tile, pto.GlobalTensor(x + start, (rows, cols), (pitch, 1)))

    return kernel.launch(np.zeros(48 * rows * pitch, "float16"), block_dim=48, values=False)


@pytest.mark.parametrize(
    ("rows", "cols", "pitch", "loads", "microseconds"),
    [(1, 64, 12288, 192, 548.2), (64, 1024, 12288, 12, 202.7), (64, 1024, 12287, 11, 259.0)],
)
def test_rows_load_in_the_published_time(rows, cols, pitch, loads, microseconds):
    share = 48 * rows * cols * loads / 12288**2  # of the published matrix
    assert own_cycles(loading(rows, cols, pitch, loads)) / 1850 / share == pytest.approx(microseconds, rel=0.15)


def test_short_rows_cost_by_the_row():
    def kernel(x, cols):
        pto.TLOAD(placed(pto.Tile(Vec, "float16", 512, cols)), pto.GlobalTensor(x, (512, cols), (1024, 1)))

    chip, x = npuviz.Chip(row_cycles=10), np.zeros(2**19, "float16")
    for cols in (16, 64):
        assert lengths(npuviz.kernel(kernel, arch=chip).launch(x, cols, values=False), "TLOAD") == [210 + 5120]


@pytest.mark.parametrize("drains", [False, True])
def test_a_start_up_overlaps_the_same_instruction_unless_the_pipe_drains(drains, tmp_path):
    def kernel(x):
        for turn in range(3):
            pto.TLOAD(placed(pto.Tile(Vec, "float16", 1, 512), turn * KIB), pto.GlobalTensor(x, (512,)))
            if drains:
                pto.pipe_barrier(pto.PIPE_MTE2)

    twin = f"""#include <pto/pto-inst.hpp>
        using namespace pto;
        __global__ AICORE void kernel(__gm__ half* x) {{
            Tile<TileType::Vec, half, 1, 512> tile;
            GlobalTensor<half, Shape<1, 1, 1, 1, 512>, Stride<512, 512, 512, 512, 1>> source(x);
            for (int turn = 0; turn < 3; ++turn) {{
                TASSIGN(tile, turn * 1024);
                TLOAD(tile, source);
                if ({int(drains)}) pipe_barrier(PIPE_MTE2);
            }}
        }}"""
    for each in (npuviz.kernel(kernel), cpp(tmp_path, twin)):
        first, *later = lengths(each.launch(np.zeros(512, "float16")), "TLOAD")
        assert later == [first if drains else first - 210 + 16] * 2


@pytest.mark.slow
def test_scalar_code_takes_time_that_is_the_kernels_own(tmp_path):
    text = """__global__ AICORE void sum(__gm__ int* y, int n) {
        int total = 0;
        for (int i = 0; i < n; ++i) total += i * i;
        y[0] = total;
    }"""
    kernel = cpp(tmp_path, text, arch=npuviz.Chip(scalar_operation_cycles=1, branch_cycles=4))
    for n in (1000, 100_000):
        profile = kernel.launch(np.zeros(1, "int32"), n).profile()
        assert profile.cores.attrs["launch_cycles"] == 18_500
        assert profile.cycles - 18_500 == pytest.approx(n * (4 + 4), rel=0.13)  # <, *, += and ++; and the branch
        assert "bottleneck is S (scalar)" in profile.bottleneck and "line 4" in profile.bottleneck


def test_a_signal_takes_time_to_reach_another_core():
    def kernel():
        for _ in range(5):
            pto.SYNCALL()

    slow, quick = (
        npuviz.kernel(kernel, arch=npuviz.Chip(cross_core_cycles=cycles)).launch(block_dim=2, core_type="vector")
        for cycles in (1100, 100)
    )
    assert own_cycles(slow) - own_cycles(quick) == 5 * 1000


def test_a_block_that_waits_for_a_core_takes_time_to_start():
    def kernel():
        tile = placed(pto.Tile(Vec, "float32", 1, 64))
        pto.TABS(tile, tile)

    chip = npuviz.Chip(vector_cores=2, clock_mhz=1000, next_block_us=2)
    one, five = (npuviz.kernel(kernel, arch=chip).launch(block_dim=blocks, values=False) for blocks in (2, 10))
    assert own_cycles(five) == 5 * own_cycles(one) + 4 * 2000
    assert "the bottleneck is starting block after block" in five.profile().bottleneck
    assert five.profile().gains[0].cycles == 4 * 2000

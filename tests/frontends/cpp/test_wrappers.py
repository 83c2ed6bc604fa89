"""A host wrapper's launches give one run, and each starts as a launch of its own would."""

import numpy as np
import pytest
from support import kinds
from support.saved import assert_same, reopened

from npuviz import load

ONE_TYPE = """#include <pto/pto-inst.hpp>
using namespace pto;
using Row = GlobalTensor<float, Shape<1, 1, 1, 1, 16>, Stride<16, 16, 16, 16, 1>>;
__global__ AICORE void copy(float* from, float* to, bool loads) {
  Tile<TileType::Vec, float, 1, 16> tile;
  TASSIGN(tile, 64);
  Row source(from + 16 * block_idx), target(to + 16 * block_idx);
  if (loads) TLOAD(tile, source);
  set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
  TSTORE(target, tile);
}
__global__ AICORE void leak() {
  set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
}
__global__ AICORE void who(float* ids) { ids[16 * block_idx] = get_coreid(); }
__global__ AICORE void meet() { SYNCALL(); }
void wrapper(float* x, float* y, float* z, int blocks, int what) {
  copy<<<blocks, nullptr, nullptr>>>(x, y, true);
  if (what == 2) leak<<<blocks, nullptr, nullptr>>>();
  if (what == 3) who<<<blocks, nullptr, nullptr>>>(y);
  if (what == 4) meet<<<blocks, nullptr, nullptr>>>();
  copy<<<blocks, nullptr, nullptr>>>(y, z, what != 1);
}
"""
RIGHT, STALE, LEAKS, IDS, MEETS = range(5)


def compiled(folder, text):
    (folder / "kernel.cpp").write_text(text)
    return load(folder / "kernel.cpp", "wrapper")


@pytest.fixture(scope="module")
def wrapper(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("wrapper"), ONE_TYPE)


def launched(kernel, blocks, what, **options):
    x = np.arange(16 * blocks, dtype="f4")
    return kernel.launch(x, x * 0, x * 0, blocks, what, **options)


def faults(run):
    return kinds(run, ["error", "warning"])


@pytest.mark.parametrize("blocks", [2, 110])
@pytest.mark.slow
def test_on_chip_memory_starts_each_launch_never_written(wrapper, blocks, tmp_path):
    for options in ({}, {"schedule": "random"}):
        run = launched(wrapper, blocks, RIGHT, **options)
        assert faults(run) == [] and (run.outputs["z"] == run.outputs["x"]).all()
    run = launched(wrapper, blocks, STALE)
    assert faults(run) == ["uninitialized"] and np.isnan(run.outputs["z"]).all()
    assert len(run.findings[0].cores) == blocks and run.memory_map("UB").sizes and run.profile()
    if blocks == 2:
        assert_same(run, reopened(run, tmp_path), stops=2)


def test_each_launch_runs_in_waves_on_the_chips_own_cores(wrapper):
    run = launched(wrapper, 110, IDS)
    steps, ids = run.timeline, run.outputs["z"].values[::16]
    assert len(set(ids[:48])) == 48 and set(ids[48:]) <= set(ids[:48])
    loads, stores = (steps.where(steps.op == op, drop=True) for op in ("TLOAD", "TSTORE"))
    assert max((loads.start <= time).sum() - (stores.end <= time).sum() for time in loads.start.values[::5]) == 48
    run.seek(steps.sizes["step"])
    assert run.locals["loads"]
    assert faults(launched(wrapper, 48, MEETS)) == []
    assert "only 48 run at once" in launched(wrapper, 49, MEETS).findings[0].message


def test_a_flag_that_is_left_set_carries_over_and_its_help_mends_it(wrapper, tmp_path):
    finding = launched(wrapper, 2, LEAKS).findings[0]
    assert (finding.kind, finding.severity, finding.lines[:2]) == ("flag-leak", "error", (14, 10))
    (edit,), lines = finding.edits, ONE_TYPE.split("\n")
    lines.insert({"insert_before": edit.line - 1, "insert_after": edit.line}[edit.action], edit.text)
    assert faults(launched(compiled(tmp_path, "\n".join(lines)), 2, LEAKS)) == []


def test_each_kernel_runs_on_the_cores_that_it_declares_and_with_new_registers(load_ascendc):
    source = """
        __aicore__ void note(int* out, int core) { out[16 * core] = 100 * GetBlockNum() + GetTaskRatio(); }
        __global__ __vector__ void vectors(int* out) { SyncAll(); note(out, GetBlockIdx()); }
        __global__ __cube__ void cubes(int* out) { note(out, GetBlockIdx()); }
        template <int N> __global__ __mix__(1, N) void mixed(int* out) {
            SyncAll<false>();
            note(out, GetBlockIdx() + (g_coreType == AIC ? 8 : 0));
        }
        __global__ __aicore__ void fill(GM_ADDR out, bool leaves_modes) {
            TPipe* none = GetTPipePtr();
            GlobalTensor<float> target;
            target.SetGlobalBuffer((float*)out);
            LocalTensor<float> ones(TPosition::VECCALC, 0, 8);
            Duplicate(ones, none ? 7.f : 1.f, 8);
            PipeBarrier<PIPE_ALL>();
            DataCopy(target, ones, 8);
            if (leaves_modes) { TPipe pipe; SetAtomicAdd<float>(); }
        }
        void wrapper(int* a, int* b, int* c, int* d, GM_ADDR e) {
            vectors<<<47, nullptr, nullptr>>>(a);
            cubes<<<30, nullptr, nullptr>>>(b);
            mixed<1><<<2, nullptr, nullptr>>>(c);
            mixed<2><<<3, nullptr, nullptr>>>(d);
            for (int i = 0; i < 2; ++i) fill<<<1, nullptr, nullptr>>>(e, !i);
        }
    """
    run = load_ascendc(source, "wrapper").launch(*np.zeros((4, 50, 16), "i4"), np.zeros(8, "f4"))
    assert run.core_type == "mix" and kinds(run, ["error"]) == []
    a, b, c, d = (run.outputs[name].values[:, 0].tolist() for name in "abcd")
    assert (a, b) == ([4701] * 47 + [0] * 3, [3001] * 30 + [0] * 20)
    assert (c[:11], d[:12]) == ([201, 201, *[0] * 6, 201, 201, 0], [*[302] * 6, 0, 0, 301, 301, 301, 0])
    assert (run.outputs["e"] == 1).all()


def test_undeclared_kernels_are_inferred_and_those_written_as_mixed_stay_so(load_cpp):
    source = """
        __global__ AICORE void meet() { SYNCALL<SyncCoreType::Mix>(); }
        __global__ AICORE void plain(int* out) { out[16 * block_idx] += 1; }
        __global__ AICORE void halves(int* out) {
        #ifdef __DAV_VEC__
            out[16 * (2 * block_idx + get_subblockid())] += 1;
        #endif
        }
        __global__ AICORE void on_cube(int* out) {
        #ifdef __DAV_CUBE__
            out[16 * block_idx] += 1;
        #endif
        }
        void wrapper(int* a, int* b, int* c) {
            meet<<<2, nullptr, nullptr>>>();
            plain<<<3, nullptr, nullptr>>>(a);
            halves<<<2, nullptr, nullptr>>>(b);
            on_cube<<<2, nullptr, nullptr>>>(c);
        }
    """
    run = load_cpp(source, "wrapper").launch(*np.zeros((3, 4, 16), "i4"))
    assert [run.outputs[name].values[:, 0].tolist() for name in "abc"] == [[1, 1, 1, 0], [1] * 4, [1, 1, 0, 0]]
    assert faults(run) == []


def test_a_pto_kernel_that_counts_its_blocks_vector_cores_stays_mixed(load_cpp):
    source = """
        __global__ AICORE void meet() { SYNCALL<SyncCoreType::Mix>(); }
        __global__ AICORE void counts(int* out) {
        #ifdef __DAV_VEC__
            Tile<TileType::Vec, float, 1, 8> tile;
            TASSIGN(tile, 0);
            TEXPANDS(tile, 0.f);
            *out = get_subblockdim();
        #endif
        }
        void wrapper(int* out) { meet<<<1, nullptr, nullptr>>>(); counts<<<1, nullptr, nullptr>>>(out); }
    """
    assert load_cpp(source, "wrapper").launch(np.zeros(1, "i4")).outputs["out"] == 2

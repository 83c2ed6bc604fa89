"""Event<> and TSYNC, and the includes that real kernels begin with."""

import numpy as np
import pytest
from support import kinds

ADD = """
    #include <acl/acl.h>
    #include <runtime/rt_ffts.h>
    #include <pto/npu/a2a3/TLoad.hpp>
    #include "pto/common/constants.hpp"
    #include "kernel_operator.h"
    using Row = GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>>;
    __global__ [aicore] void twice(float* x, float* y) {
        Tile<TileType::Vec, float, 1, 64> a, b;
        TASSIGN(a, 0); TASSIGN(b, 256);
        Row in(x + 64 * AscendC::GetBlockIdx()), out(y + 64 * AscendC::GetBlockIdx());
        Event<Op::TLOAD, Op::TADD> unused, loaded = TLOAD(a, in);
        Event<Op::TADD, Op::TMUL> added;
        Event<Op::TMUL, Op::TSTORE_VEC> done;
        added = TADD(b, a, a, loaded);
        TMUL(b, b, a, added);
        done.Record();
        TSYNC(done);
        TSTORE(out, b);
    }
"""


@pytest.mark.parametrize(("arch", "barriers"), [("a2a3", 1), ("a5", 0)])
@pytest.mark.slow
def test_events_become_flags_and_barriers(load_cpp, rng, arch, barriers):
    x = rng.random(128, np.float32)
    run = load_cpp(ADD, arch=arch).launch(x, np.zeros_like(x), core_type="vector", block_dim=2)
    np.testing.assert_array_equal(run.outputs["y"], (x + x) * x)
    assert kinds(run) == []
    ops = list(run.timeline.op.values[run.timeline.core == 0])
    assert [ops.count(op) for op in ("set_flag", "wait_flag", "pipe_barrier")] == [2, 2, barriers]


def test_each_event_of_a_pair_of_pipes_takes_the_next_id(load_cpp):
    run = load_cpp(ADD.replace("a, a, loaded", "a, a, unused")).launch(np.ones(64, "f4"), np.ones(64, "f4"))
    run.seek(run.timeline.sizes["step"])
    assert "deadlock" in kinds(run)
    assert [(wait.event, wait.line) for wait in run.waits if wait.pipe == "V"] == [(0, 14)]


def test_an_instantiation_that_the_entry_does_not_need_is_not_compiled(load_cpp):
    source = """
        template <int N> __global__ AICORE void put(int* out) { static_assert(N < 9); *out = N; }
        template __global__ AICORE void put<9>(int* out);
    """
    assert load_cpp(source, "put<3>").launch(np.zeros(1, "i4")).outputs["out"].item() == 3


def test_a_file_included_through_a_link_is_rewritten_too(load_cpp, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/put.h").write_text("[aicore] inline void put(int* out) { *out = 4; }")
    (tmp_path / "link").symlink_to("real")
    kernel = load_cpp('#include "link/put.h"\n__global__ AICORE void run(int* out) { put(out); }')
    assert kernel.launch(np.zeros(1, "i4")).outputs["out"] == 4

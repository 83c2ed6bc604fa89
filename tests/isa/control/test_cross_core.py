"""SYNCALL, A5's flags within a block, and host wrappers with several launches."""

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import pto

# Each core writes its own cache line, later the higher its number, and then reads its neighbour's.
ROTATE = """
    __global__ AICORE void rotate(int* mine, int* seen, int* counter, int each) {
    #ifdef __DAV_CUBE__
        const int me = get_block_idx() * each;
    #else
        const int me = get_block_idx() * each + (each == 3) + get_subblockid();
    #endif
        for (int i = 0; i <= 9 * me; ++i) mine[me * 16] = i;
        dcci(mine + me * 16, SINGLE_CACHE_LINE);
        GlobalTensor<int, Shape<1, 1, 1, 1, 16>, Stride<1, 1, 1, 16, 1>> workspace(counter);
        if (each == 3) SYNCALL<SyncAllMode::MODE, SyncCoreType::Mix>(workspace);
        else SYNCALL<SyncAllMode::MODE, SyncCoreType::AIVOnly>(workspace);
        seen[me * 16] = mine[(me + 1) % (get_block_num() * each) * 16];
    }
"""


@pytest.mark.parametrize(("arch", "mode"), [("a2a3", "Hard"), ("a5", "Hard"), ("a2a3", "Soft")])
@pytest.mark.slow
def test_syncall_orders_every_core(load_cpp, arch, mode):
    kernel = load_cpp(ROTATE, arch=arch, defines={"MODE": mode})
    for core_type, each in [("vector", 1), ("mix", 3)]:
        lines = np.zeros((2 * each, 16), "i4")
        run = kernel.launch(lines, lines, np.zeros(16, "i4"), each, block_dim=2, core_type=core_type)
        np.testing.assert_array_equal(run.outputs["seen"][:, 0], np.roll(9 * np.arange(2 * each), -1))
        assert run.outputs["counter"][0] == (2 * each if mode == "Soft" else 0)
        assert "SYNCALL" in run.timeline.op
        assert kinds(run, ["error"]) == []


def test_syncall_that_one_core_skips_is_a_deadlock():
    @npuviz.kernel
    def meet(last):
        if pto.get_block_idx() <= last:
            pto.SYNCALL()

    assert kinds(meet.launch(2, block_dim=3)) == []
    assert "deadlock" in kinds(meet.launch(1, block_dim=3))


def test_intra_block_flags_are_one_to_one():
    @npuviz.kernel(arch="a5")
    def relay(x, to):
        if pto.is_cube():
            pto.wait_intra_block(pto.PIPE_S, 3)
            x[16] = x[0] + 1
            pto.set_intra_block(pto.PIPE_S, to)
        elif pto.get_subblockid() == 0:
            x[0] = 1
            pto.set_intra_block(pto.PIPE_S, 3)
        else:
            pto.wait_intra_block(pto.PIPE_S, 5)
            x[32] = x[16] + 1

    run = relay.launch(np.zeros(48, "i4"), 5 + 16)
    assert list(run.outputs["x"][::16]) == [1, 2, 3]
    assert kinds(run, ["error"]) == []
    assert "deadlock" in kinds(relay.launch(np.zeros(48, "i4"), 5))


def test_intra_block_flags_are_not_on_a2a3():
    run = npuviz.kernel(lambda: pto.set_intra_block(pto.PIPE_S, 0)).launch()
    assert "a5" in run.findings[0].message


def test_a_wrapper_runs_its_launches_in_turn(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void square(long* x) { x[8 * block_idx] = block_idx * block_idx + block_num; }
        __global__ AICORE void total(long* x, long* sum, int n) { while (n--) *sum += x[8 * n] * get_block_num(); }
        void both(long* x, long* sum, int n, void* stream) {
            square<<<n, nullptr, stream>>>(x);
            total<<<1, nullptr, stream>>>(x, sum, n);
        }
    """, "both")  # fmt: skip
    run = kernel.launch(np.zeros(40, "i8"), np.zeros(1, "i8"), 5, None)
    assert run.outputs["sum"] == sum(i * i + 5 for i in range(5))
    assert kinds(run, ["error"]) == []
    run = kernel.launch(np.zeros(800, "i8"), np.zeros(1, "i8"), 100, None)
    assert run.outputs["sum"] == sum(i * i + 100 for i in range(100)) and kinds(run, ["error"]) == []
    assert kernel.launch(np.zeros(40, "i8"), np.zeros(1, "i8"), 5, None, blocks=[0, 2]).outputs["sum"] == 5 + 9
    with pytest.raises(npuviz.UnsupportedError, match=r"kernel.cpp:5: .*more than 4,096 cores"):
        kernel.launch(np.zeros(40_000, "i8"), np.zeros(1, "i8"), 5000, None)


def test_syncall_in_a_smaller_launch_waits_only_for_its_own_cores(load_cpp):
    source = """
        __global__ AICORE void meet(long* x) { SYNCALL(); x[8 * block_idx] += block_num; }
        void both(long* x) { meet<<<3, nullptr, nullptr>>>(x); meet<<<2, nullptr, nullptr>>>(x); }
    """
    run = load_cpp(source, "both").launch(np.zeros(24, "i8"))
    assert list(run.outputs["x"][::8]) == [5, 5, 3]
    assert kinds(run) == []


def test_a_store_to_the_ffts_address_is_a_signal(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void signal(uint64_t* ffts, uint64_t* out) {
            set_ffts_base_addr((uint64_t)ffts);
        #ifdef __DAV_CUBE__
            st_dev(getFFTSMsg(2, 3), ffts, 0);
        #else
            wait_flag_dev(3);
            st_dev(7, out, 64 * get_subblockid());
        #endif
        }
    """)
    run = kernel.launch(None, np.zeros(16, "u8"))
    assert list(run.outputs["out"][::8]) == [7, 7]
    assert kinds(run) == []


def test_running_cores_have_ids_of_their_own(load_cpp):
    kernel = load_cpp("__global__ AICORE void who(long* ids) { ids[8 * block_idx] = get_coreid(); }")
    ids = kernel.launch(np.zeros((30, 8), "i8"), block_dim=30, core_type="cube").outputs["ids"].values[:, 0]
    assert list(ids[:24]) == list(range(24))
    assert set(ids[24:]) < set(range(24))

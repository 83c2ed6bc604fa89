"""Each way of ordering cores carries data between them with no finding, and is needed."""

import numpy as np
import pytest
from support.ascendc_cases import Cases, complaints

# Each core publishes its number in x. `collect` then copies its neighbour's to out. y is the workspace.
CASES = Cases(
    """
    GlobalTensor<int32_t> shared, workspace, outGm;
    shared.SetGlobalBuffer((int32_t*)x), workspace.SetGlobalBuffer((int32_t*)y), outGm.SetGlobalBuffer((int32_t*)out);
    TPipe pipe;
    TBuf<> dataBuf, scratchBuf;
    pipe.InitBuffer(dataBuf, 32), pipe.InitBuffer(scratchBuf, 512);
    auto data = dataBuf.Get<int32_t>(), scratch = scratchBuf.Get<int32_t>();
    const int me = GetBlockIdx(), cores = GetBlockNum() * GetTaskRation(), next = (me + 1) % cores;
    auto copy = [&](GlobalTensor<int32_t> to, GlobalTensor<int32_t> from) {
      PipeBarrier<PIPE_ALL>();
      DataCopy(data, from, 8);
      PipeBarrier<PIPE_ALL>();
      DataCopy(to, data, 8);
    };
    auto publish = [&] { copy(shared[8 * me], shared[512 + 8 * me]); };
    auto collect = [&] { copy(outGm[8 * me], shared[8 * next]); };
    """,
    nothing="publish(); collect();",
    hard="publish(); SyncAll(); collect();",
    mixed="publish(); SyncAll<false>(); collect();",
    soft="SyncAll(workspace, scratch); publish(); SyncAll(workspace, scratch); collect();",
    flags="publish(); CrossCoreSetFlag<0, PIPE_MTE3>(p[0]); CrossCoreWaitFlag(p[0]); collect();",
    by_cube="""
        publish();
        if (npuviz_is_cube()) CrossCoreWaitFlag(1), CrossCoreSetFlag<2, PIPE_FIX>(2);
        else CrossCoreSetFlag<2, PIPE_MTE3>(1), CrossCoreWaitFlag(2);
        collect();""",
    mailboxes="""
        IBSet(workspace, scratch, me, 1);
        IBWait(workspace, scratch, next, 1);
        publish();
        IBSet(workspace, scratch, me, 1);
        IBWait(workspace, scratch, next, 1);
        collect();""",
    group="""
        GroupBarrier<PipeMode::MTE3_MODE> barrier(y, cores, cores);
        barrier.Arrive(me), barrier.Wait(me);
        publish();
        barrier.Arrive(me), barrier.Wait(me);
        collect();""",
    by_word="""
        publish();
        TQueSync<PIPE_MTE3, PIPE_S> stored;
        stored.SetFlag(0), stored.WaitFlag(0);
        WriteGmByPassDCache((int32_t*)y + 32 * me, 1);
        while (!ReadGmByPassDCache((int32_t*)y + 32 * next)) {}
        collect();""",
    in_turn="""
        InitDetermineComputeWorkspace(workspace, scratch);
        for (int round = 0; round < 2; ++round) {
          WaitPreBlock(workspace, scratch);
          const int turn = round * cores + me;
          copy(outGm[8 * turn], turn ? outGm[8 * turn - 8] : shared[512]);
          NotifyNextBlock(workspace, scratch);
        }""",
    filled="""
        p[0] ? InitGlobalMemory(outGm, p[1], 7) : InitOutput(outGm, p[1], 7);
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(outGm);
        DataSyncBarrier<MemDsbT::DDR>(), ICachePreLoad(2), SetNextTaskStart(), WaitPreTaskEnd();""",
    from_scalar="CrossCoreSetFlag<0, PIPE_S>(0); CrossCoreWaitFlag(0);",
)
loaded = CASES.fixture()
NUMBERS = np.arange(1, 513, dtype="i4")


def launch(case, *numbers, workspace=0, size=512, core_type="vector", block_dim=4, **options):
    arrays = np.r_[0 * NUMBERS, NUMBERS], np.full(512, workspace, "i4"), np.zeros(size, "i4")
    return CASES.launch(case, numbers, *arrays, core_type=core_type, block_dim=block_dim, **options)


@pytest.mark.parametrize("schedule", ["estimated", "random"])
@pytest.mark.parametrize(
    ("case", "core_type", "blocks"),
    [
        *((case, "vector", 4) for case in ("hard", "soft", "flags", "mailboxes", "group", "by_word")),
        *(("hard", "mix", 2), ("mixed", "mix", 2), ("by_cube", "mix", 1)),
    ],
)
@pytest.mark.slow
def test_a_core_sees_what_its_neighbour_published(case, core_type, blocks, schedule):
    run = launch(case, core_type=core_type, block_dim=blocks, schedule=schedule)
    count = 8 * blocks * (2 if core_type == "mix" else 1)
    np.testing.assert_array_equal(run.outputs["out"][:count], np.roll(NUMBERS[:count], -8))
    assert complaints(run) == []


def test_with_no_sync_that_is_a_race():
    assert launch("nothing").findings[0].kind == "race"


@pytest.mark.parametrize("schedule", ["estimated", "random"])
def test_blocks_take_turns_whatever_the_workspace_held(schedule):
    run = launch("in_turn", workspace=-5, schedule=schedule)
    np.testing.assert_array_equal(run.outputs["out"][:64], np.tile(NUMBERS[:8], 8))
    assert complaints(run) == []


@pytest.mark.parametrize(("which", "count"), [(0, 5003), (1, 20001), (1, 3)])
def test_global_memory_is_filled_to_the_element(which, count):
    run = launch("filled", which, count, size=count + 9, block_dim=1)
    np.testing.assert_array_equal(run.outputs["out"], [7] * count + [0] * 9)
    assert complaints(run) == []


def test_the_soft_barrier_needs_a_zeroed_workspace():
    assert all("to start at 0" in message for message in complaints(launch("soft", workspace=1)) or [""])


def test_flags_outside_the_manual_draw_warnings():
    assert complaints(launch("flags", 17)) == ["`CrossCoreSetFlag` uses flag 17, which becomes flag 1"]
    assert "PIPE_S" in complaints(launch("from_scalar"))[0]


def test_a_barrier_of_vector_cores_does_not_make_a_kernel_mixed(load_ascendc):
    kernel = load_ascendc("__global__ __aicore__ void meet() { LocalMemAllocator<> ub; SyncAll(); }")
    assert kernel.launch(block_dim=48).core_type == "vector"

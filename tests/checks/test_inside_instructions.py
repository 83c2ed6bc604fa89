"""What the scalar unit reads inside an instruction, and the flags that instructions use for themselves."""

import numpy as np
import pytest
from support import hand_over, kinds
from support.advice import follow
from support.ascendc_cases import Cases
from support.python_source import kernel_from

import npuviz
from npuviz import pto

TABLE = np.arange(16 * 8, dtype="float32").reshape(16, 8)
PICKS = np.array([3, 1, 4, 15, 9, 2, 6, 5], "int32")
PROLOGUE = """
    which, sizes = Tile(TileType.Vec, int32_t, 1, 8), Tile(TileType.Vec, int32_t, 8, 8, valid_cols=1)
    rows, more = Tile(TileType.Vec, float32_t, 8, 8), Tile(TileType.Vec, float32_t, 8, 8)
    wide = Tile(TileType.Vec, float32_t, 8, 16)
    for number, tile in enumerate((which, sizes, rows, more, wide)):
        TASSIGN(tile, 512 * number)
    TLOAD(which, GlobalTensor(picks, (1, 8)))
    TEXPANDS(rows, 1)
    TEXPANDS(more, 2)
    whole = GlobalTensor(table, (16, 8))
"""


def launch(kernel, **options):
    return kernel.launch(TABLE, PICKS, **options)


def assert_mended(tmp_path, body, kind):
    kernel, source = kernel_from(tmp_path / "faulty.py", "table, picks", PROLOGUE + body)
    run = launch(kernel)
    assert kinds(run) == kinds(run, ["error"]) == [kind]
    assert kinds(launch(kernel_from(tmp_path / "mended.py", source=follow(source, run.findings[:1]))[0])) == []
    return run.findings[0]


def test_loaded_indices_need_a_flag_to_the_scalar_unit_and_not_a_barrier(tmp_path):
    finding = assert_mended(tmp_path, "    MGATHER(rows, whole, which)\n", "race")
    assert "PIPE_MTE2, PIPE_S" in finding.help


def test_the_lengths_of_a_ragged_concatenation_are_read_by_the_scalar_unit(tmp_path):
    body = "    TEXPANDS(sizes, 12)\n    pipe_barrier(PIPE_V)\n    TCONCAT(wide, rows, more, sizes, sizes)\n"
    assert "PIPE_V, PIPE_S" in assert_mended(tmp_path, body, "race").help


def tiles():
    which, rows = pto.Tile(pto.TileType.Vec, "int32", 1, 8), pto.Tile(pto.TileType.Vec, "float32", 8, 8)
    pto.TASSIGN(which, 0)
    pto.TASSIGN(rows, 256)
    return which, rows


@pytest.mark.parametrize("by", ["S", "MTE2", "MTE2 through V"])
def test_indices_may_be_replaced_as_soon_as_a_gather_is_issued(by):
    @npuviz.kernel
    def kernel(table, picks, out):
        which, rows = tiles()
        for turn in range(2):
            if by == "S":
                for index in range(8):
                    which.SetValue(index, picks[8 * turn + index])
            else:
                pto.TLOAD(which, pto.GlobalTensor(picks + 8 * turn, (1, 8)))
                hand_over(pto.PIPE_MTE2, pto.PIPE_S if by == "MTE2" else pto.PIPE_V, 1)
            pto.MGATHER(rows, pto.GlobalTensor(table, (16, 8)), which)
            pto.TSTORE(pto.GlobalTensor(out + 64 * turn, (8, 8)), rows)

    picks = np.r_[PICKS, PICKS[::-1]]
    for seed in range(3):
        run = kernel.launch(TABLE, picks, np.zeros_like(TABLE), schedule="random", seed=seed)
        assert kinds(run) == []
        np.testing.assert_array_equal(run.outputs["out"], TABLE[picks])


def test_a_flag_before_each_row_scatter_cannot_overflow():
    @npuviz.kernel
    def kernel(table, picks):
        which, rows = tiles()
        pto.TEXPANDS(rows, 1)
        for turn in range(3):
            for index in range(8):
                which.SetValue(index, index + turn)
            hand_over(pto.PIPE_S, pto.PIPE_MTE3, 1)
            pto.MSCATTER(pto.GlobalTensor(table, (16, 8)), rows, which)

    assert kinds(launch(kernel)) == []


@pytest.mark.parametrize(
    ("call", "source", "target"),
    [
        ("TROWEXPAND(more, rows)", "S", "V"),
        ("TTRANS(more, rows, wide)", "V", "S"),
        ("MSCATTER(whole, rows, which)", "MTE3", "MTE2"),
        ("MSCATTER(whole, rows, which)", "MTE3", "S"),
        ("MGATHER(rows, whole, which)", "MTE2", "V"),
        ("MGATHER(rows, whole, which)", "S", "MTE3"),
        ("MGATHER(which, GlobalTensor(picks, (1, 8)), which, mode=Coalesce.Elem, oob=GatherOOB.Wrap)", "MTE2", "S"),
    ],
)
def test_event_0_cannot_be_held_across_a_call_that_uses_it(call, source, target, tmp_path):
    flag = f"PIPE_{source}, PIPE_{target}, EVENT_ID0"
    body = f"    pipe_barrier(PIPE_ALL)\n    set_flag({flag})\n    {call}\n    wait_flag({flag})\n"
    assert call.partition("(")[0] in assert_mended(tmp_path, body, "flag-overflow").message


def test_event_0_is_free_around_such_a_call_and_on_other_pipes(tmp_path):
    pair = "    set_flag(PIPE_V, PIPE_S, 0)\n    wait_flag(PIPE_V, PIPE_S, 0)\n"
    held = "    set_flag(PIPE_V, PIPE_MTE2, 0)\n{}    wait_flag(PIPE_V, PIPE_MTE2, 0)\n"
    body = held.format(pair + "    TROWEXPAND(more, rows)\n" + pair)
    assert kinds(launch(kernel_from(tmp_path / "kernel.py", "table, picks", PROLOGUE + body)[0])) == []


ASCENDC = Cases(
    """TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TBuf<> room;
    pipe.InitBuffer(queue, 1, 256);
    pipe.InitBuffer(room, 256);
    GlobalTensor<int32_t> counters;
    counters.SetGlobalBuffer((__gm__ int32_t*)x);""",
    across_a_call="""
        SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
        SyncAll(counters, room.Get<int32_t>());
        WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
    """,
    within_a_queue="""
        LocalTensor<int32_t> tensor = queue.AllocTensor<int32_t>();
        queue.EnQue(tensor);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        tensor = queue.DeQue<int32_t>();
        queue.FreeTensor(tensor);
    """,
    allocated="""
        const TEventID id = pipe.AllocEventID<HardEvent::MTE3_MTE2>();
        SetFlag<HardEvent::MTE3_MTE2>(id);
        SyncAll(counters, room.Get<int32_t>());
        WaitFlag<HardEvent::MTE3_MTE2>(id);
    """,
)
loaded = ASCENDC.fixture()


@pytest.mark.slow
def test_a_hand_numbered_flag_meets_those_of_ascendc(tmp_path):
    arrays, faulty = np.zeros((3, 32), "int32"), ["across_a_call", "within_a_queue"]
    assert kinds(ASCENDC.launch("allocated", [], *arrays)) == []
    runs = [ASCENDC.launch(case, [], *arrays) for case in faulty]
    assert [kinds(run, ["error"]) for run in runs] == [["flag-overflow"]] * 2
    (tmp_path / "mended.cpp").write_text(follow(ASCENDC.text, [run.findings[0] for run in runs]))
    mended = npuviz.load(tmp_path / "mended.cpp")
    assert [kinds(mended.launch(*arrays, number, *[0] * 12)) for number in range(2)] == [[], []]

"""The scalar unit's data cache, in Python and in Ascend C. `test_fault_kernels.py` has the cases in PTO C++."""

import numpy as np
import pytest
from support import hand_over, kinds
from support.advice import follow
from support.ascendc_cases import Cases
from support.python_source import kernel_from

import npuviz
from npuviz import pto

# Each is a kernel's body, for two cores. It is faulty without the lines that end in "# needed", and clean with them.
BODIES = {
    "another core loads a scalar store": """
        if me == 0:
            for i in range(32):
                ws[i] = i
            dcci(ws, SINGLE_CACHE_LINE)
            dcci(ws + 31, SINGLE_CACHE_LINE)  # needed
        SYNCALL()
        if me == 1:
            TLOAD(tile, GlobalTensor(ws, (1, 32)))
    """,
    "the same core loads it": """
        if me == 0:
            ws[3] = 1
            dsb(DSB_DDR)
            dcci(ws, ENTIRE_DATA_CACHE, CACHELINE_UB)
            dcci(ws, SINGLE_CACHE_LINE, CACHELINE_OUT)  # needed
            TLOAD(tile, GlobalTensor(ws, (1, 32)))
    """,
    "the flush comes after the barrier": """
        if me == 0:
            ws[0] = 1
            dcci(ws, SINGLE_CACHE_LINE)  # needed
        SYNCALL()
        dcci(ws, SINGLE_CACHE_LINE)
        out[16 * me] = ws[0]
    """,
    "a neighbour's read fetched the line": """
        if me == 0:
            old = ws[15]
            TEXPANDS(half_line, 7)
            set_flag(PIPE_V, PIPE_MTE3, 1)
            wait_flag(PIPE_V, PIPE_MTE3, 1)
            TSTORE(GlobalTensor(ws, (1, 8)), half_line)
            pipe_barrier(PIPE_ALL)
            dcci(ws, SINGLE_CACHE_LINE)  # needed
            out[0] = ws[0] + old
    """,
    "cores take turns in one line": """
        if me == 0:
            ws[0] = 1
            dcci(ws, SINGLE_CACHE_LINE)  # needed
        SYNCALL()
        if me == 1:
            ws[1] = 2
    """,
    "the end of the kernel undoes a tile store": """
        if me == 0:
            TEXPANDS(half_line, 7)
            ws[8] = 1
            dcci(ws, SINGLE_CACHE_LINE)  # needed
            pipe_barrier(PIPE_ALL)
            TSTORE(GlobalTensor(ws, (1, 8)), half_line)
    """,
    "a tile store is still in flight": """
        if me == 0:
            TEXPANDS(half_line, 7)
            pipe_barrier(PIPE_ALL)
            TSTORE(GlobalTensor(ws, (1, 8)), half_line)
            pipe_barrier(PIPE_ALL)  # needed
            ws[8] = 1
    """,
    "a poll that succeeds at once never flushes": """
        if me == 0:
            ws[0] = 1
            dcci(ws, SINGLE_CACHE_LINE)
        else:
            for _ in range(8):
                pipe_barrier(PIPE_ALL)
            seen = 0
            while not seen:
                dcci(ws, SINGLE_CACHE_LINE)  # needed
                seen = ws[0]
    """,
    "a polled flag is flushed but its data is not": """
        if me == 0:
            ws[16] = 5
            dcci(ws + 16, SINGLE_CACHE_LINE)  # needed
            ws[0] = 1
            dcci(ws, SINGLE_CACHE_LINE)
        else:
            while not ws[0]:
                dcci(ws, SINGLE_CACHE_LINE)
            out[0] = ws[16]
    """,
    "a polled flag is never flushed": """
        if me == 0:
            ws[16] = 5
            ws[0] = 1
            dcci(0, ENTIRE_DATA_CACHE)  # needed
        else:
            while not ws[0]:
                dcci(ws, SINGLE_CACHE_LINE)
            out[0] = ws[16]
    """,
    "an element scatter stores through the cache": """
        if me == 0:
            TCI(half_line, 0)
            MSCATTER(GlobalTensor(ws, (1, 32)), half_line, half_line, mode=Coalesce.Elem)
            dcci(0, ENTIRE_DATA_CACHE)  # needed
            TLOAD(tile, GlobalTensor(ws, (1, 32)))
    """,
}
PROLOGUE = """
        me, tile, half_line = get_block_idx(), Tile(TileType.Vec, int32_t, 1, 32), Tile(TileType.Vec, int32_t, 1, 8)
        TASSIGN(tile, 0)
        TASSIGN(half_line, 256)"""


def launch(kernel, **options):
    return kernel.launch(np.zeros(32, "int32"), np.zeros(32, "int32"), block_dim=2, **options)


@pytest.mark.parametrize("name", BODIES)
def test_a_missing_flush_is_found_and_its_edits_mend_it(name, tmp_path):
    twin, source = kernel_from(tmp_path / "twin.py", "ws, out", PROLOGUE + BODIES[name])
    faulty = "\n".join(line for line in source.split("\n") if not line.endswith("# needed"))
    kernel = kernel_from(tmp_path / "faulty.py", source=faulty)[0]
    for options in ({"schedule": "random", "seed": 1}, {}):
        assert kinds(launch(twin, **options)) == []
        run = launch(kernel, **options)
        assert kinds(run) == ["data-cache"]
    assert "dcci-insert-for-scalar" in run.findings[0].help
    assert kinds(launch(kernel_from(tmp_path / "mended.py", source=follow(faulty, run.findings[:1]))[0])) == []


def test_rounds_of_polling_that_flush_now_and_then_are_clean():
    @npuviz.kernel
    def kernel(ws, out):
        me = pto.get_block_idx()
        for turn in range(1, 7):
            if turn % 2 == me:
                ws[16 * me + 1], ws[16 * me] = 10 * turn, turn
                pto.dcci(ws + 16 * me, pto.SINGLE_CACHE_LINE)
                continue
            spins = 0
            while ws[16 * (1 - me)] < turn:
                spins += 1
                if spins % 4 == 0:
                    pto.dcci(ws + 16 * (1 - me), pto.SINGLE_CACHE_LINE)
            out[16 * me + turn] = ws[16 * (1 - me) + 1]

    assert kinds(launch(kernel)) == []


def tile_store(pointer, count):
    tile = pto.Tile(pto.TileType.Vec, "int32", 1, count)
    pto.TASSIGN(tile, 0)
    pto.TEXPANDS(tile, 7)
    hand_over(pto.PIPE_V, pto.PIPE_MTE3)
    pto.TSTORE(pto.GlobalTensor(pointer, (1, count)), tile)


@pytest.mark.parametrize(("index", "errors"), [(8, ["data-cache"]), (16, [])])
def test_a_scalar_store_cannot_share_a_line_with_another_cores_tile_store(index, errors):
    @npuviz.kernel
    def kernel(ws, out):
        if pto.get_block_idx():
            ws[index] = 1
        else:
            tile_store(ws, 8)

    assert kinds(launch(kernel), ["error"]) == kinds(launch(kernel)) == errors


def test_a_flag_that_keeps_a_write_back_from_undoing_a_store_is_not_called_unneeded():
    @npuviz.kernel
    def kernel(ws):
        tile_store(ws, 8)
        hand_over(pto.PIPE_MTE3, pto.PIPE_S)
        ws[8] = 1
        pto.dcci(ws, pto.SINGLE_CACHE_LINE)
        tile_store(ws + 16, 8)

    assert "unneeded-sync" not in kinds(kernel.launch(np.zeros(32, "int32")), ["note"])


def goes_wrong_in_a_cache(program):
    """Run on write-back caches that never evict, and compare each read and the end with plain memory."""
    plain, memory, caches, dirty = np.zeros(32, int), np.zeros(32, int), [{}, {}], set()

    def flush(core, lines):
        for line in [line for line in lines if line in caches[core]]:
            held = caches[core].pop(line)
            if (core, line) in dirty:
                dirty.remove((core, line))
                memory[16 * line : 16 * line + 16] = held

    for value, (core, action, at) in enumerate(program, 1):
        line, block = at // 16, slice(at // 8 * 8, at // 8 * 8 + 8)
        if action in ("read", "write"):
            held = caches[core].setdefault(line, memory[16 * line : 16 * line + 16].copy())
        if action == "write":
            plain[at] = held[at % 16] = value
            dirty.add((core, line))
        elif action == "store":
            plain[block] = memory[block] = value
        elif action.startswith("flush"):
            flush(core, [line] if action == "flush" else [0, 1])
        elif (held[at % 16] != plain[at]) if action == "read" else (memory[block] != plain[block]).any():
            return True
    flush(0, [0, 1])
    flush(1, [0, 1])
    return bool((memory != plain).any())


def test_nothing_that_goes_wrong_in_a_simulated_cache_is_missed(rng):
    @npuviz.kernel
    def kernel(ws, out):
        tile = pto.Tile(pto.TileType.Vec, "int32", 1, 8)
        pto.TASSIGN(tile, 0)
        pto.TEXPANDS(tile, 7)
        for core, action, at in program:
            pto.SYNCALL()
            block = pto.GlobalTensor(ws + at // 8 * 8, (1, 8))
            if core != pto.get_block_idx():
                continue
            if action == "read":
                ws[at]
            elif action == "write":
                ws[at] = 1
            elif action == "load":
                pto.TLOAD(tile, block)
            elif action == "store":
                pto.TSTORE(block, tile)
            else:
                pto.dcci(ws + at, pto.SINGLE_CACHE_LINE if action == "flush" else pto.ENTIRE_DATA_CACHE)

    actions, verdicts = ["read", "write", "write", "load", "store", "flush", "flush all"], []
    for _ in range(60):
        program = [(rng.integers(2), str(rng.choice(actions)), int(rng.choice([0, 1, 8, 16]))) for _ in range(6)]
        verdicts.append((goes_wrong_in_a_cache(program), kinds(launch(kernel)) != []))
    assert (True, False) not in verdicts
    # The simulation tries one order of the last write-backs, and a later write can hide a loss from it.
    assert verdicts.count((False, True)) <= 6
    assert min(verdicts.count((True, True)), verdicts.count((False, False))) >= 10


def test_a_saved_run_keeps_the_flushes_and_the_edits(tmp_path):
    body = PROLOGUE + BODIES["another core loads a scalar store"].replace("ws + 31", "ws")
    run = launch(kernel_from(tmp_path / "kernel.py", "ws, out", body)[0])
    run.save(tmp_path / "run.npuviz")
    opened = npuviz.open_run(tmp_path / "run.npuviz")
    assert opened.findings[0].edits == run.findings[0].edits != ()
    before, after = ([(step.cached, step.flush) for step in item._record.instructions] for item in (run, opened))
    assert before == after


ASCENDC = Cases(
    """GlobalTensor<int32_t> ws, result;
    ws.SetGlobalBuffer((__gm__ int32_t*)x);
    result.SetGlobalBuffer((__gm__ int32_t*)out);
    const int me = GetBlockIdx();""",
    handed_on="""
        if (me == 0) {
          ws.SetValue(0, 5);
          if (p[0]) DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(ws);
        }
        SyncAll();
        result.SetValue(16 * me, ws.GetValue(0));
    """,
    bypassed="""
        WriteGmByPassDCache((__gm__ int32_t*)x + me, 5);
        SyncAll();
        result.SetValue(16 * me, ReadGmByPassDCache((__gm__ int32_t*)x + 1 - me));
        SyncAll();
        st_dev(6, (__gm__ int32_t*)x + me, 0);
        SyncAll();
        result.SetValue(16 * me + 1, ld_dev((__gm__ int32_t*)x + 1 - me, 0));
    """,
    volatile="""
        if (me == 0) WriteGmByPassDCache((__gm__ int32_t*)x, 5);
        while (*(volatile __gm__ int32_t*)x != 5) {
          if (p[0]) DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(result);
        }
    """,
)
loaded = ASCENDC.fixture()


def in_ascendc(case, flushes):
    return ASCENDC.launch(case, [flushes], *np.zeros((3, 32), "int32"), block_dim=2, core_type="vector")


@pytest.mark.parametrize("case", ["handed_on", "volatile"])
def test_ascendc_needs_its_flush(case):
    assert kinds(in_ascendc(case, False)) == ["data-cache"]
    assert kinds(in_ascendc(case, True)) == []


def test_calls_that_go_past_the_cache_need_no_flush():
    assert kinds(in_ascendc("bypassed", False)) == []


@pytest.mark.slow
def test_the_edits_mend_ascendc(tmp_path):
    (tmp_path / "mended.cpp").write_text(follow(ASCENDC.text, in_ascendc("handed_on", False).findings))
    run = npuviz.load(tmp_path / "mended.cpp").launch(*np.zeros((3, 32), "int32"), *[0] * 13, block_dim=2)
    assert kinds(run) == []

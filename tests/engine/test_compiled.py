"""The compiled loops give the record that their plain twins give."""

from functools import cache
from random import Random

import numpy as np
import pytest
from support import KERNELS, kinds
from support.mutants import SUBJECTS
from support.saved import plain

import npuviz
from npuviz.checks import clocks
from npuviz.engine.compiled import loop, scheduler
from npuviz.engine.history import History
from npuviz.isa.rows import Rows

pytestmark = pytest.mark.slow


def addresses(step):
    return [(*access[:3], access.pattern.runs.tobytes(), *access[4:]) for access in step.accesses]


def described(run):
    record = run._record
    steps = [
        (step.op, step.phrase, step.cycles, step.stack, step.problems, addresses(step), step.waits, step.sets)
        for step in record.instructions
    ]
    columns = {name: getattr(record, name).tolist() for name in ("core", "issued", "start", "end", "setter")}
    names = "steps joint_setters untaken_sets unfinished_cores bindings remarks cut_short".split()
    found = columns | {name: getattr(record, name) for name in names}
    found |= {"instructions": steps, "findings": str(run.findings), "exposures": plain(record.garbage.exposures)}
    if record.has_values:
        middle = History(record).at(record.steps // 2)
        memories = record.launch.target.kinds[record.launch.cores[0].kind].memories
        found["middle"] = [middle.on_chip(0, memory).contents().tobytes() for memory in memories]
        found["arrays"] = [array.tobytes() for array in record.final_arrays]
    rows = range(0, record.steps, 1 + record.steps // 8)
    found["variables"] = [repr([*map(dict, record.variables.at(record.core[row], record.issued[row]))]) for row in rows]
    return found


@pytest.fixture
def both_ways(monkeypatch):
    monkeypatch.setattr(clocks, "_MIN_COMPILED_STEPS", 0)

    def compare(launch):
        quick = launch()
        assert isinstance(quick._record.instructions, Rows), "the compiled scheduler did not run"
        seen = described(quick)
        with monkeypatch.context() as patch:
            patch.setenv("NPUVIZ_PLAIN", "1")
            slow = launch()
            assert isinstance(slow._record.instructions, list)
            for name, expected in described(slow).items():
                assert seen[name] == expected, name
        return quick

    return compare


@cache
def interpreter(language, arch="a2a3"):
    return npuviz.load(KERNELS / f"engine/{language}_interpreter.cpp", arch=arch)


@pytest.mark.parametrize("language", ["pto", "ascendc"])
@pytest.mark.parametrize("seed", range(24))
def test_random_kernels(language, seed, both_ways, monkeypatch):
    chance = Random(seed)
    monkeypatch.setattr(scheduler, "_ROUND_STEPS", chance.choice([3, 256]))
    ops = chance.choice([range(16), [0, 1, 2, 3, 3, 4, 5, 6, 7, 9, 9, 11, 12], [0, 1, 3, 4, 5, 6, 11, 11, 14, 15]])
    program = [(chance.choice(ops), chance.randrange(6), chance.randrange(6)) for _ in range(chance.randint(2, 14))]
    arguments = np.arange(32, dtype="int32") % 8, np.array(program, "int32"), len(program), chance.choice([1, 3, 9])
    options = {"block_dim": chance.choice([1, 2, 3]), "max_steps": chance.choice([200, 100_000, 100_000])}
    both_ways(lambda: interpreter(language).launch(*arguments, **options, core_type="vector"))


@pytest.mark.parametrize("name", SUBJECTS)
def test_examples(name, both_ways):
    subject = SUBJECTS[name]
    kernel, arguments = npuviz.load(subject.path, defines=dict(subject.defines)), subject.arguments()
    both_ways(lambda: kernel.launch(*arguments, **subject.options))


@pytest.mark.parametrize("cache_mib", [0, 0.002, 0.05])
@pytest.mark.parametrize("values", [True, False])
def test_crowded_blocks_that_share_a_small_cache(cache_mib, values, both_ways, rng):
    chip = npuviz.Chip("910B4", cache_mib=cache_mib, cube_cores=2, vector_cores=4, queue_depths={"MTE2": 2})
    kernel = npuviz.load(KERNELS / "bench/tiled_gemm.cpp", arch=chip)
    a = rng.standard_normal((512, 512)).astype("float16")
    both_ways(lambda: kernel.launch(a, a.T, np.zeros(a.shape, "float32"), 512, block_dim=5, values=values))


def test_it_is_built_with_nothing_but_the_wheel():
    assert loop.load() is not None


@pytest.fixture
def questions(monkeypatch):
    """Count the times that a program pauses for a reply."""
    asked, reply = [], scheduler.CompiledScheduler._reply

    def counting(self, core):
        asked.extend([found] if (found := reply(self, core)) else [])
        return found

    monkeypatch.setattr(scheduler.CompiledScheduler, "_reply", counting)
    return asked


def test_a_scalar_loop_pauses_once_a_tile_and_every_access_is_a_step(both_ways, questions, rng):
    x = rng.standard_normal(3072).astype("float32")
    kernel = npuviz.load(KERNELS / "bench/scalar_loop.cpp")
    run = both_ways(lambda: kernel.launch(x, np.zeros_like(x), x.size))
    assert len(questions) <= 8 and not kinds(run)
    np.testing.assert_array_equal(run.outputs["out"], np.cumsum(x))
    writes = np.flatnonzero(run.timeline["op"].values == "SetValue")
    assert len(writes) == x.size
    run.seek(int(writes[1500]) + 1)
    assert run.locals["i"] == 1500 - 1024 and run.locals["total"] == np.cumsum(x)[1500]
    np.testing.assert_array_equal(run.tile("sums").values[0, 475:478], np.cumsum(x)[[1499, 1500, 477]])


@pytest.mark.parametrize("if_stale", ["", 'npuviz_refuse("a read that is out of date")'])
def test_bytes_that_change_under_a_window_are_read_as_they_are(if_stale, both_ways, load_cpp, monkeypatch):
    kernel = load_cpp(f"""
        AICORE void meet(int flag) {{
          ffts_cross_core_sync(PIPE_MTE3, 1 | flag << 8);
          wait_flag_dev(flag);
        }}
        extern "C" __global__ AICORE void kernel(__gm__ int32_t* shared, __gm__ int32_t* seen) {{
          int32_t first = shared[0];
          meet(0);
          if (get_block_idx()) shared[32] = 7;
          meet(1);
          if (shared[32] != 7) {if_stale};
          seen[32 * get_block_idx()] = first + shared[32];
        }}
    """)
    attempts, begin = [], scheduler.CompiledScheduler.run
    monkeypatch.setattr(scheduler.CompiledScheduler, "run", lambda *given: attempts.append(1) or begin(*given))
    run = both_ways(lambda: kernel.launch(np.ones(64, "int32"), np.zeros(64, "int32"), block_dim=2, core_type="vector"))
    assert run.outputs["seen"].values[[0, 32]].tolist() == [8, 8] and len(attempts) == 2


ENDLESS = """
    extern "C" __global__ AICORE void kernel(uint32_t n) {
      Tile<TileType::Vec, float, 1, 64> tile;
      TASSIGN(tile, 0);
      static uint32_t lap;
      for (uint32_t side = 0; lap < n; side ^= 1, lap += STEP) {
        TADD(tile, tile, tile);
        pipe_barrier(PIPE_V);
        set_flag(PIPE_V, PIPE_S, event_t(side));
        wait_flag(PIPE_V, PIPE_S, event_t(side));
      }
    }
"""


def test_a_loop_that_repeats_one_state_is_named_at_once(load_cpp):
    run = load_cpp(ENDLESS, defines={"STEP": 0}).launch(5, block_dim=2)
    (limit,) = [finding for finding in run.findings if finding.severity == "error"]
    assert limit.kind == "limit" and "this is an endless loop" in limit.message and 6 <= limit.lines[0] <= 9
    assert run._record.steps < 50_000


def test_a_long_loop_whose_only_change_is_a_static_counter_runs_to_its_end(load_cpp):
    run = load_cpp(ENDLESS, defines={"STEP": 1}).launch(12_000)
    assert run._record.steps == 48_000 and not kinds(run, ["error"])

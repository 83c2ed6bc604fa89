"""The variables that each instruction was issued with."""

import dataclasses
import enum
import json
import math
import types

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from support import reference_kernel

import npuviz
from npuviz import pto
from npuviz.frontends.cpp import replay
from npuviz.record.variables import Variables


def issued(run, core=0, op=None):
    """List a core's instructions in program order, each with its frames."""
    record = run._record
    rows = sorted(record.rows_of(core), key=record.issued.__getitem__)
    pairs = [(record.instructions[row], record.variables.at(core, int(record.issued[row]))) for row in rows]
    assert all(len(frames) == len(instruction.stack) for instruction, frames in pairs)
    return [(instruction, frames) for instruction, frames in pairs if op in (None, instruction.op)]


def innermost(run, core=0, op=None):
    return [dict(frames[0]) for _, frames in issued(run, core, op)]


def test_the_reference_kernel_under_its_host_wrapper():
    x = np.ones(40960, np.float16)
    run = npuviz.load(reference_kernel(), "call_kernel").launch(20, None, x, x.copy(), x.copy(), 40960)
    adds = issued(run, 3, "TADD")
    seen = [(frames[0]["i"], frames[0]["pingpong_flag"], frames[0]["iterOffset"]) for _, frames in adds]
    assert seen == [(i, i % 2, 3 * 2048 + i * 512) for i in range(4)]
    assert adds[0][1][2] == {"blockDim": 20, "stream": "nullptr", "x": "x", "y": "y", "z": "z", "N": 40960}
    assert "i" not in innermost(run, 3)[-1]


def test_every_sort_of_cpp_variable(load_cpp):
    kernel = load_cpp("""
        #include <array>
        #include <tuple>
        enum class Mode : int8_t { A = -1, B = 3 };
        struct Base { long base = -5; };
        struct Pair : Base { short a = 1; std::array<uint8_t, 2> b{2, 200}; };
        template <int N, Mode M> void run(__gm__ half* x, float scale) {
          constexpr unsigned W = N * 2;
          static constexpr float Z = 1.5f;
          const bool odd = N % 2;
          half h = 0.25; bfloat16_t b = -3; double d = 1e300; uint64_t u = ~0ul; int8_t tiny = -128;
          Mode unnamed = Mode(7); event_t event = EVENT_ID1;
          __gm__ half *ahead = x + 4096, *behind = x - 1, *none = nullptr;
          __gm__ uint8_t* bytes = (__gm__ uint8_t*)x + 6;
          int grid[2][2] = {{1, 2}, {3, 4}}, &corner = grid[1][1], many[1000] = {};
          Pair pair;
          std::tuple<int, int> inner{1, 2};
          Tile<TileType::Vec, half, 1, 16> tile;
          pipe_barrier(PIPE_V);
        }
        __global__ AICORE void k(__gm__ half* x, float scale) { run<3, Mode::A>(x, scale); }
    """)
    (values,) = innermost(kernel.launch(np.zeros(8, np.float16), 0.5))
    assert values == {
        **{"N": 3, "M": -1, "x": "x", "scale": 0.5, "W": 6, "Z": 1.5, "odd": True, "h": 0.25, "b": -3.0, "d": 1e300},
        **{"u": 2**64 - 1, "tiny": -128, "unnamed": 7, "event": 1},
        **{"ahead": "x + 4096", "behind": "x - 1", "none": "nullptr", "bytes": "x + 6 bytes"},
        **{"grid[0][0]": 1, "grid[0][1]": 2, "grid[1][0]": 3, "grid[1][1]": 4, "corner": 4},
        **{f"many[{i}]": 0 for i in range(32)},
        **{"pair.base": -5, "pair.a": 1, "pair.b[0]": 2, "pair.b[1]": 200},
    }
    assert [repr(values[name]) for name in ("M", "event", "unnamed", "odd")] == ["Mode::A", "EVENT_ID1", "7", "True"]


def test_scope_shadowing_and_unset_variables(load_cpp):
    kernel = load_cpp("""
        struct P { int a, b, c[4]; };
        int slow(int n) { pipe_barrier(PIPE_M); return n; }
        void fill(int& out) { out = 9; }
        __global__ AICORE void k(int n) {
          for (int i = 0; i < 2; ++i) {
            pipe_barrier(PIPE_V);
            int late; P p;
            pipe_barrier(PIPE_V);
            fill(late); p.b = i; P copy = p;
            { float n = 0.5; pipe_barrier(PIPE_V); } { Tile<TileType::Vec, half, 1, 16> n; pipe_barrier(PIPE_V); }
          }
          int result = slow(4);
          pipe_barrier(PIPE_V);
        }
    """)
    steps = issued(kernel.launch(7, core_type="mix"), 1)
    expected = []
    for i in range(2):
        filled = {"i": i, "late": 9, "p.b": i, "copy.b": i}
        expected += [{"n": 7, "i": i}, {"n": 7, "i": i}, {**filled, "n": 0.5}, filled]
    assert [frames[-1] for _, frames in steps] == [*expected, {"n": 7}, {"n": 7, "result": 4}]


def test_methods_lambdas_packs_and_recursion_across_files(load_cpp, tmp_path):
    (tmp_path / "helper.h").write_text(
        "inline void down(int depth) { if (depth) down(depth - 1); pipe_barrier(PIPE_V); }\n"
        "template <typename... T> void pack(T... all) { [all...] { pipe_barrier(PIPE_V); }(); }\n"
    )
    kernel = load_cpp("""
        #include "helper.h"
        struct Job {
          int count = 2, unset;
          void go(int by) { int copied = 5; [&, copied](int q) { count += by + copied; down(q); }(1); }
        };
        __global__ AICORE void k(int n) { Job op; op.go(n); pack(n, 0.5f); }
    """)
    (first, frames), (_, second), (_, third) = issued(kernel.launch(3))
    assert [frame.file.rpartition("/")[2] for frame in first.stack] == ["helper.h"] * 2 + ["kernel.cpp"] * 3
    assert frames == (
        {"depth": 0},
        {"depth": 1},
        {"copied": 5, "this.count": 10, "by": 3, "q": 1},
        {"this.count": 10, "by": 3, "copied": 5},
        {"n": 3, "op.count": 10},
    )
    assert second == frames[1:]
    assert third[:2] == ({}, {"all[0]": 3, "all[1]": 0.5})


def test_control_flow_that_reads_memory_agrees_with_what_the_kernel_prints(load_cpp, rng):
    kernel = load_cpp("""
        __global__ AICORE void k(__gm__ int* lengths, int n) {
          int total = 0;
          for (int row = get_block_idx(); row < n; row += 2)
            for (int j = 0, length = lengths[row]; j < length; ++j) {
              total += j ^ row;
              lengths[row] = -1;
              printf("%d %d %d %d", row, j, length, total);
            }
        }
    """)
    lengths = rng.integers(0, 60, 120, np.int32)
    run = kernel.launch(lengths, lengths.size, block_dim=2)
    for core in range(2):
        steps = [(step.prints, frames[0]) for step, frames in issued(run, core) if step.prints]
        assert len(steps) == lengths[core::2].sum()
        assert all(printed == "{row} {j} {length} {total}".format(**values) for printed, values in steps)


def test_auto_mode_gives_its_flags_the_variables_of_what_follows(load_cpp):
    kernel = load_cpp("""
        __global__ AICORE void k(__gm__ float* x) {
          for (int i = 0; i < 3; ++i) {
            Tile<TileType::Vec, float, 1, 8> t;
            GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>> g(x + 8 * i);
            int stage = 0; TLOAD(t, g);
            stage = 1; TADD(t, t, t);
            stage = 2; TSTORE(g, t);
          }
        }
    """)
    steps = issued(kernel.launch(np.ones(24, np.float32)))
    assert sum(step.op == "auto sync" for step, _ in steps) >= 12
    assert all(frames[0]["stage"] == step.frame.line - 5 for step, frames in steps)
    assert [frames[0]["i"] for step, frames in steps if step.op == "TSTORE"] == [0, 1, 2]


@pytest.mark.parametrize("ending", ["for (;;) {}", "n /= n - n;", "wait_flag(PIPE_MTE2, PIPE_S, EVENT_ID0); n = *x;"])
def test_a_run_that_ends_badly_keeps_its_variables(load_cpp, ending):
    kernel = load_cpp(f"""
        __global__ AICORE void k(__gm__ int* x, int n) {{
          for (int i = 0; i < n; ++i) pipe_barrier(PIPE_V);
          {ending}
        }}
    """)
    run = kernel.launch(np.zeros(1, np.int32), 3, max_scalar_seconds=0.01)
    assert run.findings[0].severity == "error"
    assert [values["i"] for values in innermost(run, op="pipe_barrier")] == [0, 1, 2]


def test_a_long_run_can_be_asked_in_any_order_and_packed(load_cpp, rng, monkeypatch):
    monkeypatch.setattr(replay, "_PART", 1000)
    kernel = load_cpp("__global__ AICORE void k(int n) { for (int i = 0; i < n; ++i) pipe_barrier(PIPE_V); }")
    record = kernel.launch(20_000)._record
    assert len(set(record.instructions)) == 2  # the first turn has less code before it
    places = [0, 4095, 4096, 19_999, *rng.integers(0, 20_000, 50).tolist()]
    assert [record.variables.at(0, place)[0]["i"] for place in places] == places
    words, arrays = record.variables.pack()
    again = Variables.unpack(json.loads(json.dumps(words)), arrays)
    assert [again.at(0, place) for place in places] == [({"n": 20_000, "i": place},) for place in places]
    assert again.at(0, 20_000) == again.at(1, 0) == ()


class Mode(enum.IntEnum):
    FAST = 2


@dataclasses.dataclass(slots=True)
class Cursor:
    row: int = 0


class Worker:
    def __init__(self):
        self.cursor, self.done, self.me = Cursor(), [], None

    def step(self, by):
        self.cursor.row += by
        self.done.append(by)
        pto.pipe_barrier(pto.PIPE_V)


def test_python_variables_are_those_of_the_launch_and_the_body_runs_once():
    calls, table = [], {"scale": 0.5}

    @npuviz.kernel
    def kernel(x, n):
        calls.append(None)
        ahead, raw, mode, sizes = x + 4, x.view(np.uint8) + 6, Mode.FAST, np.array([1, 2])  # noqa: F841
        tile, scale, huge = pto.Tile(pto.TileType.Vec, pto.half, 1, 16), table["scale"], 2**64 - 1  # noqa: F841
        worker = Worker()
        for i in range(n):
            sizes[0] = 10 + i
            worker.step(x[i])

    run = kernel.launch(np.array([5, 7], np.int32), 2)
    table["scale"] = 9
    _, (method, outer) = issued(run, op="pipe_barrier")[1]
    state = {"cursor.row": 12, "done[0]": 5, "done[1]": 7, "me": "None"}
    assert method == {"by": 7, **{f"self.{name}": value for name, value in state.items()}}
    assert outer == {
        **{"x": "x", "n": 2, "ahead": "x + 4", "raw": "x + 6 bytes", "mode": 2, "sizes[0]": 11, "sizes[1]": 2},
        **{"scale": 0.5, "huge": 2**64 - 1, "i": 1, "calls[0]": "None", "table['scale']": 0.5},
        **{f"worker.{name}": value for name, value in state.items()},
    }
    assert repr(outer["mode"]) == "Mode.FAST"
    assert len(calls) == 1


class Touchy:
    @property
    def __dict__(self):
        raise RuntimeError

    def __getattr__(self, name):
        raise RuntimeError


def test_python_objects_are_not_disturbed_and_libraries_are_not_looked_into():
    @npuviz.kernel
    def kernel():
        touchy, library, plain = Touchy(), xr.DataArray([1]), types.SimpleNamespace(n=1)  # noqa: F841
        for shape in [(2, 1), (1, 2), 100, 1]:
            array = np.zeros(shape, int)  # noqa: F841
            pto.pipe_barrier(pto.PIPE_V)

    names = [[name for name in values if "shape" not in name] for values in innermost(kernel.launch())]
    arrays = [["array[0][0]", "array[1][0]"], ["array[0][0]", "array[0][1]"], [], ["array[0]"]]
    assert names == [["plain.n", *expected] for expected in arrays]


scalars = st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text(max_size=3)
nested = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner), max_leaves=4
)


def flattened(name, value, nesting=0):
    if not isinstance(value, list | dict):
        return {name: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    parts = [flattened(f"{name}[{key!r}]", item, nesting + 1) for key, item in items if nesting < 3]
    return {path: leaf for part in parts for path, leaf in part.items()}


@given(st.lists(st.tuples(st.sampled_from(["bind", "append", "pop", "first", "nothing"]), nested), max_size=12))
@pytest.mark.slow
def test_python_variables_follow_any_series_of_changes(changes):
    expected = []

    def note(plain, box):
        expected.append(repr(sorted((flattened("plain", plain) | flattened("box", box)).items())))

    @npuviz.kernel
    def kernel():
        plain, box = 0, []
        for action, value in changes:
            if action == "bind":
                plain = value
            elif action == "append":
                box.append(value)
            elif action != "nothing":
                box[:1] = [value] if action == "first" else []
            if action == "first":
                pto.pipe_barrier(pto.PIPE_V)
                note(plain, box)
                del plain
                plain = value
            note(plain, box)
            pto.pipe_barrier(pto.PIPE_V)

    seen = [
        [item for item in row.items() if item[0].startswith(("plain", "box"))] for row in innermost(kernel.launch())
    ]
    assert [repr(sorted(row)) for row in seen] == expected


@given(st.data())
def test_damaged_packed_variables_are_refused_or_harmless(data):
    @npuviz.kernel
    def kernel(name):
        for i in range(3):
            value = math.pi * i  # noqa: F841
            pto.pipe_barrier(pto.PIPE_V)

    words, arrays = kernel.launch(1, block_dim=2)._record.variables.pack()
    name = data.draw(st.sampled_from([*words, *arrays]))
    if name in words:
        words[name] = data.draw(nested)
    else:
        column = arrays[name].astype(np.int64)
        column[data.draw(st.integers(0, column.size - 1))] = data.draw(st.integers(-(2**63), 2**63 - 1))
        arrays[name] = column[data.draw(st.integers(0, 1)) :]
    try:
        variables = Variables.unpack(words, arrays)
    except ValueError:
        return
    assert all(isinstance(variables.at(core, place), tuple) for core in range(2) for place in range(4))

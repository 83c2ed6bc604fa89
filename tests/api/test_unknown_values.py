"""With `values=False`, a C++ kernel may read values so long as no instruction's issue depends on them."""

import numpy as np
import pytest
from support import KERNELS, kinds

import npuviz

pytestmark = pytest.mark.slow

X = np.arange(1, 65, dtype="float32")


def assert_same_order_and_times(kernel, *arguments, **options):
    whole, quick = (kernel.launch(*arguments, **options, values=values) for values in (True, False))
    for name in ("core", "op", "line", "start", "end"):
        np.testing.assert_array_equal(quick.timeline[name], whole.timeline[name])
    assert kinds(quick) == kinds(whole) and not quick._record.has_values
    return quick


def test_a_multiplier_that_is_read_from_a_tile_shows_as_no_number():
    run = assert_same_order_and_times(npuviz.load(KERNELS / "engine/scale_by_first.cpp"), X)
    step = int(np.flatnonzero(run.timeline["op"] == "TMULS")[0])
    run.seek(step + 1)
    assert "factor" not in run.locals and "x" in run.locals and "nan" in run._record.instructions[step].phrase


def test_a_scalar_loop_over_arrays_that_are_never_copied():
    x = np.broadcast_to(np.float32(1), 1 << 34)
    run = npuviz.load(KERNELS / "bench/scalar_loop.cpp").launch(x, x, 4096, values=False)
    assert np.count_nonzero(run.timeline["op"] == "GetValue") == 4096 and not kinds(run)


def test_ascend_c_with_members_helpers_and_the_maths_library(load_ascendc):
    kernel = load_ascendc("""
        struct Stats { float mean, spread; };
        class Norm {
         public:
          __aicore__ void run(GM_ADDR data, GM_ADDR tiling) {
            GlobalTensor<float> rows;
            rows.SetGlobalBuffer((__gm__ float*)data);
            pipe.InitBuffer(queue, 2, 128);
            for (int row = 0; row < *(__gm__ int*)tiling; ++row) {
              LocalTensor<float> x = queue.AllocTensor<float>();
              DataCopy(x, rows[32 * row], 32);
              queue.EnQue(x);
              x = queue.DeQue<float>();
              stats = measure(x);
              Muls(x, x, 1 / stats.spread, 32);
              rows.SetValue(32 * row, half(stats.mean) + rows(32 * row + 1));
              queue.FreeTensor(x);
            }
          }
         private:
          __aicore__ Stats measure(const LocalTensor<float>& x) {
            float sum = 0;
            for (int i = 0; i < 32; ++i) sum += x(i) + 7 / int(x.GetValue(i));
            return {sum / 32, sqrtf(sum) + expf(-sum)};
          }
          TPipe pipe;
          Stats stats;
          TQue<TPosition::VECIN, 1> queue;
        };
        extern "C" __global__ __aicore__ void norm(GM_ADDR data, GM_ADDR tiling) { Norm().run(data, tiling); }
    """)
    assert_same_order_and_times(kernel, X, np.int32([2]))


USES = [
    "if (value == 42) pipe_barrier(PIPE_V);",
    "for (int i = 0; i < twice(value); ++i) pipe_barrier(PIPE_V);",
    "switch (int(value)) { case 1: pipe_barrier(PIPE_V); break; case 5: pipe_barrier(PIPE_MTE2); }",
    "x[int(value)] = 1;",
    "row.SetValue(int(value), 1);",
    "Data moved(x + int(value)); TLOAD(row, moved);",
    "Tile<TileType::Vec, float, 1, 64, BLayout::RowMajor, 1, -1> part(value); TASSIGN(part, 0);",
    "set_flag(PIPE_V, PIPE_S, event_t(value));",
    "struct { float all[5]; } one{0, 0, value}, other; other = one; if (other.all[2] > 1) pipe_barrier(PIPE_V);",
    "static float kept; kept = sqrtf(value); if (kept > 1 && x) pipe_barrier(PIPE_V);",
    "float (*through)(float) = twice; if (through(value) > 1) pipe_barrier(PIPE_V);",
    "int exponent; frexpf(value, &exponent); if (exponent) pipe_barrier(PIPE_V);",
    "x[0] = value; if (x[0] > 1) pipe_barrier(PIPE_V);",
    "const bool both = x && value > 1; if (both) pipe_barrier(PIPE_V);",
    'printf("%f", value);',
]


@pytest.fixture(scope="module")
def dependent(tmp_path_factory):
    cases = "\n".join(f"if (use == {number}) {{ {use} }}" for number, use in enumerate(USES))
    path = tmp_path_factory.mktemp("unknown") / "kernel.cpp"
    path.write_text(f"""
        #include <pto/pto-inst.hpp>
        #include <cmath>
        #include <cstdio>
        using namespace pto;
        using Data = GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>>;
        AICORE float twice(float value) {{ return 2 * value; }}
        extern "C" __global__ AICORE void kernel(__gm__ float* x, int use) {{
          Tile<TileType::Vec, float, 1, 64> row;
          TASSIGN(row, 0);
          Data data(x);
          TLOAD(row, data);
          pipe_barrier(PIPE_ALL);
          float value = row.GetValue(0), known = value;
          known = x[3];
          if (twice(known) > 1) pipe_barrier(PIPE_ALL);
        #line 1
        {cases}
        }}
    """)
    return npuviz.load(path)


@pytest.mark.parametrize("use", range(len(USES)), ids=USES)
def test_what_could_change_the_steps_is_refused_at_its_line(dependent, use):
    with pytest.raises(npuviz.UnsupportedError, match=rf"kernel.cpp:{use + 1}: with values=False.*values=True"):
        dependent.launch(X, use, values=False)


def test_a_variable_that_is_given_a_known_value_may_be_branched_on(dependent):
    assert_same_order_and_times(dependent, X, -1)

"""Auto mode: npuviz places the tiles and adds the sync."""

import numpy as np
import pytest
from support import kinds

import npuviz

AUTO = {"__PTO_AUTO__": 1}
# Twenty rounds of 32 KiB tiles, which fit only if their room is used again. `total` lives through them all.
STREAM = """
    using Row = Tile<TileType::Vec, float, 1, 8192>;
    using Global = GlobalTensor<float, Shape<1, 1, 1, 1, 8192>, Stride<1, 1, 1, 8192, 1>>;
    AICORE void square(Row dst, Row src) { TMUL(dst, src, src); }
    __global__ AICORE void squares(float* x, float* y, float* sum) {
        Row total;
        TEXPANDS(total, 0.0f);
        for (int i = 0; i < 20; ++i) {
            Row a, b;
            TASSIGN(a, 0);
            Global in(x + 8192 * i), out(y + 8192 * i);
            TLOAD(a, in);
            square(b, a);
            TADD(total, total, b);
            TSTORE(out, b);
        }
        Global out(sum);
        TSTORE(out, total);
    }
"""


def test_tiles_are_placed_and_ordered(load_cpp, rng):
    kernel, x = load_cpp(STREAM, defines=AUTO), rng.integers(-9, 9, (20, 8192)).astype("f4")
    for options in [{}, {"schedule": "random"}]:
        run = kernel.launch(x, np.zeros_like(x), x[0], **options)
        np.testing.assert_array_equal(run.outputs["y"], x * x)
        np.testing.assert_array_equal(run.outputs["sum"], (x * x).sum(0))
        assert kinds(run) == []


def test_auto_mode_is_inferred_only_where_nothing_is_done_by_hand(load_cpp):
    x = np.full((20, 8192), 3, "f4")
    run = load_cpp(STREAM.replace("TASSIGN(a, 0);", "")).launch(x, x.copy(), x[0].copy())
    assert (run.outputs["y"] == 9).all()
    assert [finding.kind for finding in run.findings] == ["auto-mode"]
    assert "invalid-instruction" in kinds(load_cpp(STREAM).launch(x, x, x[0]))


def test_what_the_scalar_unit_writes_is_ordered_too(load_cpp):
    source = """
        __global__ AICORE void count(int* out) {
            Tile<TileType::Vec, int, 1, 8> row;
            for (int i = 0; i < 8; ++i) row.SetValue(i, i);
            TADDS(row, row, 1);
            row.SetValue(0, row.GetValue(7));
            GlobalTensor<int, Shape<1, 1, 1, 1, 8>, Stride<1, 1, 1, 8, 1>> global(out);
            TSTORE(global, row);
        }
    """
    run = load_cpp(source, defines=AUTO).launch(np.zeros(8, "i4"))
    assert list(run.outputs["out"]) == [8, 2, 3, 4, 5, 6, 7, 8]
    assert kinds(run) == []


def test_tiles_that_cannot_fit_are_refused(load_cpp):
    source = """
        __global__ AICORE void fill() {
            Tile<TileType::Vec, float, 1, 8192> rows[7];
            for (auto& row : rows) TEXPANDS(row, 0.0f);
        }
    """
    with pytest.raises(npuviz.UnsupportedError, match=r":3: .*do not fit"):
        load_cpp(source, defines=AUTO).launch()

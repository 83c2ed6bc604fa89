"""Products that are saved as their distance from an estimate.

`v2/gemm.npuviz` is never made again. `v2/expected.json` has what its launch answered, before it was saved.
"""

import json
import math
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import KERNELS
from support.saved import answers, assert_same, digest, members, pingpong, reopened, write_members

import npuviz
from npuviz.formats.saved import products

FOLDER = Path(__file__).parent / "v2"


def version_of(path):
    return json.loads(members(path)["npuviz-run"])["version"]


@pytest.mark.slow
def test_the_fixture_opens_as_it_was_launched_and_saves_again(tmp_path):
    path, expected = FOLDER / "gemm.npuviz", json.loads((FOLDER / "expected.json").read_text("utf-8"))
    assert digest(path.read_bytes()) == expected["file"] and version_of(path) == 2
    run = npuviz.open_run(path)
    assert answers(run, ["L0C", "L1"]) == expected["answers"]
    assert_same(run, reopened(run, tmp_path), stops=1)


@pytest.mark.slow
def test_a_gemm_is_saved_small_and_bit_for_bit_but_a_small_run_keeps_to_version_1(tmp_path, rng):
    a, b = rng.standard_normal((2, 512, 512)).astype("float16")
    a[3, 70], b[200, 5], a[9] = np.inf, np.nan, 0
    run = npuviz.load(KERNELS / "bench/tiled_gemm.cpp").launch(a, b, np.zeros(a.shape, "float32"), 512, block_dim=2)
    opened = reopened(run, tmp_path)
    assert version_of(tmp_path / "run.npuviz") == 2 and (tmp_path / "run.npuviz").stat().st_size < 3 * 4 * a.nbytes
    for position in rng.integers(0, run._record.steps, 6).tolist():
        run.seek(position), opened.seek(position)
        assert opened.memory("L0C").values.tobytes() == run.memory("L0C").values.tobytes()
    pingpong().save(tmp_path / "add.npuviz")
    assert version_of(tmp_path / "add.npuviz") == 1


def by_the_recipe(a, b, total):
    """docs/run-format.md, in exact fractions."""
    bits = (53 - math.ceil(math.log2(a.shape[1]))) // 2

    def rounded(line):
        line = [float(value) if np.isfinite(float(value)) else 0 for value in line]
        unit = Fraction(2) ** (max(math.frexp(max(map(abs, line)))[1], -100) - bits)
        return [round(Fraction(value) / unit) * unit for value in line]

    rows, columns = [rounded(row) for row in a], [rounded(column) for column in b.T]
    exact = [[float(sum(x * y for x, y in zip(row, column, strict=True))) for column in columns] for row in rows]
    result = np.array(exact).astype(total.dtype) + total
    is_kept = np.isfinite(result) & (np.abs(result) >= 2.0**-100)
    return np.where(is_kept, result.view("int32"), 0)


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float32", "int8"])
@pytest.mark.parametrize("depth", [1, 5, 64])
def test_the_estimate_is_the_manuals_and_any_result_comes_back(dtype, depth, rng):
    with np.errstate(all="ignore"):
        scale = 40 if dtype == "int8" else 10.0 ** rng.integers(-45, 39, (4, 1))
        a, b = (
            (rng.standard_normal((4, depth)) * scale).astype(dtype),
            (rng.standard_normal((depth, 6)) * 9).astype(dtype),
        )
        total = (rng.standard_normal((4, 6)) * 9).astype("int32" if dtype == "int8" else "float32")
        estimate = products.estimate([a, b, total])
        np.testing.assert_array_equal(estimate, by_the_recipe(a, b, total))
    result = estimate + rng.integers(-127, 128, estimate.shape, "int32")
    result.flat[:4] = estimate.flat[0] - np.int32(128), -(2**31), 2**31 - 1, 0
    packed = np.frombuffer(products.packed(result.view(total.dtype), estimate), "uint8")
    np.testing.assert_array_equal(products.unpacked(packed, estimate), result)


def test_distances_that_lie_outside_the_pool_are_refused(tmp_path):
    contents = members(FOLDER / "gemm.npuviz")
    document = json.loads(contents["run.json"])
    start, size = document["written"]["values"]["differences"]
    width, pool = document["written"]["values"]["width"], bytearray(contents["pool/0"])
    values = np.frombuffer(pool[start : start + size], f"<i{width}").cumsum()
    values[values.argmin()] = -2 - (len(pool) - 8)
    pool[start : start + size] = np.diff(values, prepend=0).astype(f"<i{width}").tobytes()
    with pytest.raises(npuviz.SourceError, match="damaged: written"):
        npuviz.open_run(write_members(tmp_path / "bad.npuviz", contents | {"pool/0": bytes(pool)}))

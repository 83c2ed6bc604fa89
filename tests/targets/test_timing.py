"""The timing model, against figures published for real devices, and as data that a user changes."""

import json
import pickle

import numpy as np
import pytest

import npuviz
from npuviz import examples, pto
from npuviz.isa import catalog
from npuviz.targets import CHIPS

KIB = 1024
Vec, Mat = pto.TileType.Vec, pto.TileType.Mat


def placed(tile, address=0):
    pto.TASSIGN(tile, address)
    return tile


def cycles(body, arch="a2a3", cores=1, values=False):
    """Give the time that the last instruction of `body(x)` takes."""
    x = np.zeros(2**20, "float16")
    run = npuviz.kernel(lambda x: body(x), arch=arch).launch(x, block_dim=cores, values=values)
    assert values or "invalid-instruction" not in [finding.kind for finding in run.findings]
    return int(run.timeline["end"][-1] - run.timeline["start"][-1])


def vector_cycles(op, dtype, rows, cols, arch="a2a3"):
    def body(_):
        a, b, c = (placed(pto.Tile(Vec, dtype, rows, cols), 64 * KIB * at) for at in range(3))
        sources = (a, b) if op in "TADD TSUB TMUL TMAX TMIN TDIV TAND TOR".split() else (a,)
        getattr(pto, op)(c, *sources, *{"TMULS": [2], "TMAXS": [2], "TLRELU": [2], "TMRGSORT": [64]}.get(op, []))

    return cycles(body, arch)


# Cycles per repeat and fixed cycles on a 910B3, from pto-isa's cost model.
LINES = {
    **{"TADD": (2.11, 24), "TSUB": (2.11, 24), "TMUL": (2.3, 25), "TMAX": (2.01, 23), "TDIV": (4.03, 31)},
    **{"TEXP": (2, 31), "TLOG": (2, 33), "TMULS": (1, 26), "TMAXS": (1, 23), "TRELU": (1, 23), "TLRELU": (1.03, 26)},
    **{"TRSQRT": (1.07, 24), "TAND": (2.03, 20), "TOR": (2.03, 20), "TMRGSORT": (78, 20)},
}


@pytest.mark.parametrize("op", LINES)
@pytest.mark.parametrize("repeats", [1, 32])
def test_vector_instructions_follow_their_measured_lines(op, repeats):
    dtype, per_repeat = ("int16", 128) if op in ("TAND", "TOR") else ("float32", 256 if op == "TMRGSORT" else 64)
    slope, fixed = LINES[op]
    assert vector_cycles(op, dtype, 1, repeats * per_repeat) == pytest.approx(slope * repeats + fixed, rel=0.1)


@pytest.mark.parametrize(
    ("op", "dtype", "rows", "cols", "measured"),
    [
        ("TADD", "int32", 64, 64, 151),
        ("TADD", "float16", 16, 256, 92),
        ("TADD", "int16", 64, 64, 167),
        ("TMIN", "float16", 64, 64, 167),
        ("TMUL", "int32", 64, 64, 152),
        ("TMUL", "int16", 64, 64, 168),
        ("TMUL", "float16", 16, 256, 96),
        ("TRSQRT", "float16", 64, 64, 58),
    ],
)
def test_narrow_rows_and_other_types(op, dtype, rows, cols, measured):
    assert vector_cycles(op, dtype, rows, cols) == pytest.approx(measured, rel=0.1)


def load(kib, stride_kib=0):
    def body(x):
        tile = placed(pto.Tile(Vec, "float16", 1, kib * KIB // 2))
        pto.TLOAD(tile, pto.GlobalTensor(x + pto.get_block_idx() * stride_kib * KIB // 2, (kib * KIB // 2,)))

    return body


@pytest.mark.parametrize(
    ("arch", "kib", "gib_per_s"),
    [("910B3", 1, 7.93), ("910B3", 8, 57.4), ("910B3", 128, 178.84), ("910B1", 2, 13.48), ("910B1", 64, 77.05)],
)
def test_one_core_loads_at_the_measured_rate(arch, kib, gib_per_s):
    seconds = cycles(load(kib), arch) / npuviz.Chip(arch).figures["clock_mhz"] / 1e6
    assert kib * KIB / seconds / 2**30 == pytest.approx(gib_per_s, rel=0.1)


def in_l1(rows, cols):
    return placed(pto.Tile(Mat, "float16", rows, cols, pto.BLayout.ColMajor, rows, cols, pto.SLayout.RowMajor))


def acc(rows, cols):
    return placed(pto.TileAcc("float32", rows, cols))


@pytest.mark.parametrize(
    ("body", "kib", "gib_per_s"),
    [
        (lambda x: pto.TLOAD(in_l1(128, 64), pto.GlobalTensor(x, (128, 64))), 16, 93.19),
        (lambda x: pto.TMOV(placed(pto.TileLeft("float16", 16, 32)), in_l1(16, 32)), 1, 286.91),
        (lambda x: pto.TMOV(placed(pto.TileRight("float16", 64, 256)), in_l1(64, 256)), 32, 218.77),
        (lambda x: pto.TSTORE(pto.GlobalTensor(x, (64, 128)), acc(64, 128)), 16, 199.44),
        (lambda x: pto.TSTORE(pto.GlobalTensor(x, (2048,)), placed(pto.Tile(Vec, "float16", 1, 2048))), 4, 37.91),
    ],
)
def test_the_other_paths_move_at_the_measured_rates(body, kib, gib_per_s):
    assert kib * KIB / cycles(body) * 1850e6 / 2**30 == pytest.approx(gib_per_s, rel=0.1)


@pytest.mark.parametrize(("n", "operations_per_cycle"), [(16, 3369.8), (528, 7887.0)])
def test_the_cube_multiplies_at_the_measured_rate(n, operations_per_cycle):
    def body(_):
        pto.TMATMUL(acc(32, n), placed(pto.TileLeft("float16", 32, 16)), placed(pto.TileRight("float16", 16, n)))

    assert 2 * 32 * 16 * n / cycles(body) == pytest.approx(operations_per_cycle, rel=0.1)


def test_a_gather_costs_by_the_row():
    def gather(rows):
        types = ("float32", "float32", "int32", "int32")
        return cycles(
            lambda _: pto.TGATHER(*(placed(pto.Tile(Vec, of, rows, 64), at * 16 * KIB) for at, of in enumerate(types))),
            values=True,
        )

    assert (gather(40) - gather(8)) / 32 == pytest.approx(46.6, rel=0.1)


def test_cores_share_the_memory_and_the_cache():
    chip = {"clock_mhz": 1000, "memory_gb_per_s": 512, "cache_gb_per_s": 2048, "call_cycles": 0}
    together = 32 * 64 * KIB
    assert cycles(load(64, 64), npuviz.Chip(**chip), 32) == pytest.approx(together / 512, abs=1)
    assert cycles(load(64, 64), npuviz.Chip(**chip, warm=True), 32) == pytest.approx(together / 2048, abs=1)
    assert cycles(load(64, 64), npuviz.Chip(**chip, warm=True, cache_mib=1), 32) == pytest.approx(together / 512, abs=1)
    assert cycles(load(64, 0), npuviz.Chip(**chip), 32) == pytest.approx(together * 31 / 32 / 2048, abs=1)


@pytest.mark.parametrize(
    ("n", "microseconds", "percents"),
    [(1536, 38.8, (54.5, 42.2, 72.2, 7.7)), (3072, 206.7, (79.0, 62.0, 90.9, 5.8))],
)
@pytest.mark.slow
def test_a_gemm_with_the_published_tiling_takes_the_published_time(n, microseconds, percents):
    defines = {"ROWS": 128, "COLS": 256, "PANEL": 256, "SLOTS": 2}
    a, c = np.zeros((n, n), "float16"), np.zeros((n, n), "float32")
    kernel = npuviz.load(examples.path("tunable_gemm.cpp"), defines=defines)
    profile = kernel.launch(a, a, c, n, block_dim=24, values=False).profile()
    assert profile.microseconds == pytest.approx(microseconds, rel=0.2)
    shares = profile.pipes["share"].sel(pipe=["M", "MTE1", "MTE2", "FIX"]).values
    assert 100 * shares == pytest.approx(percents, abs=15)


def test_presets_set_the_cores_and_the_clock():
    timeline = npuviz.kernel(load(1), arch="Ascend910B4").launch(np.zeros(512, "float16"), block_dim=41).timeline
    assert timeline.attrs["clock_mhz"] == 1500
    assert (timeline["start"] < 11 * 1500).sum() == 40


def test_overrides_change_only_their_own_chip():
    chip = npuviz.Chip(
        vector={"TEXP": {"fixed": 100}},
        transfers={"GM->UB": {"startup_cycles": 1000, "bytes_per_cycle": 64}},
    )
    assert vector_cycles("TEXP", "float32", 1, 64, chip) == 102
    assert vector_cycles("TEXP", "float16", 1, 128, chip) == 104
    assert cycles(load(4), chip) == 1064
    assert vector_cycles("TEXP", "float32", 1, 64) == 33


def test_every_vector_instruction_can_be_given_a_cost():
    names = {item.name for item in catalog.declarations() if item.pipe == "V" and item.name.startswith("T")}
    assert names - set(npuviz.Chip().figures["vector"]) == set()


@pytest.mark.parametrize("name", CHIPS)
def test_figures_survive_json_and_pickle(name):
    figures = npuviz.Chip(name).figures
    assert pickle.loads(pickle.dumps(npuviz.Chip(**json.loads(json.dumps(figures))))).figures == figures


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"clock": 1}, "did you mean 'clock_mhz'"),
        ({"clock_mhz": 0}, "clock_mhz must be a number from 1"),
        ({"memory_gb_per_s": float("nan")}, "memory_gb_per_s must be"),
        ({"cube_cores": 2.5}, "cube_cores must be a whole number"),
        ({"vector_cores": 1}, "from 2"),
        ({"warm": "no"}, "True or False"),
        ({"queue_depths": {"V": 0}}, r"queue_depths\['V'\] must be"),
        ({"queue_depths": {"S": 4}}, "has no 'S'"),
        ({"vector": {"TADDD": {}}}, "did you mean 'TADD"),
        ({"vector": {"TADD": (1, 2)}}, "a dict with keys such as 'per_repeat'"),
        ({"transfers": {"GM->UB": {"bytes_per_cycle": {0: 1}}}}, "a size in"),
        ({"transfers": {"GM->UB": {"bytes_per_cycle": -1}}}, "must be a number"),
    ],
)
def test_bad_figures_are_refused_by_name(figures, words):
    with pytest.raises(npuviz.ArgumentError, match=words):
        npuviz.Chip(**figures)


def test_an_unknown_chip_lists_the_known_ones():
    with pytest.raises(npuviz.ArgumentError, match="910B3"):
        npuviz.Chip("910Z")

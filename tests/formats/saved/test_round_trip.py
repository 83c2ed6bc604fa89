"""A saved run opens as the run that it was."""

import dataclasses
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
import xarray as xr
from support import KERNELS, ROOT, hand_over, kinds
from support.saved import assert_same, pingpong, plain, reopened
from support.vta import layer

import npuviz
from npuviz import examples, pto, vta
from npuviz.formats.saved import arrays, document, flows, schema
from npuviz.formats.saved.codecs import Struct
from npuviz.pto import PIPE_MTE2, PIPE_MTE3, PIPE_V
from npuviz.record.finding import Evidence
from npuviz.record.launch import GlobalArray
from npuviz.record.steps import Record
from npuviz.targets.costs import Costs


def vec(address, valid_cols=8):
    tile = pto.Tile(pto.TileType.Vec, "float32", 1, 8, valid_cols=valid_cols)
    pto.TASSIGN(tile, address)
    return tile


@npuviz.kernel
def double(x, out, fault=""):
    tile, result = vec(0, 5 if fault == "uninitialized" else 8), vec(32)
    pto.TLOAD(tile, pto.GlobalTensor(x + 6 * (fault == "out-of-bounds"), (1, tile.GetValidCol())))
    if fault == "deadlock":
        pto.wait_flag(PIPE_MTE2, PIPE_V, 3)
    if fault != "race":
        hand_over(PIPE_MTE2, PIPE_V)
    if fault == "flag-leak":
        pto.set_flag(PIPE_MTE2, PIPE_V, 1)
    while fault == "limit":
        hand_over(PIPE_MTE2, PIPE_V)
    pto.TADD(result, vec(0), vec(0))
    hand_over(PIPE_V, PIPE_MTE3)
    if fault == "interrupt" and x[0] == 0:
        raise KeyboardInterrupt
    pto.TSTORE(pto.GlobalTensor(out, (1, 8)), result)


@npuviz.kernel
def idle(x):
    pass


X = np.arange(8, dtype="float32")


@pytest.mark.slow
def test_every_step_of_a_cpp_kernel(tmp_path):
    run = pingpong(tiles=3, cores=1)
    assert_same(run, reopened(run, tmp_path), stops=run._record.steps)


@pytest.mark.slow
def test_a_mixed_launch_with_fractal_layouts_and_cross_core_flags(tmp_path, rng):
    q, k, v = rng.standard_normal((3, 64, 64)).astype("float16")
    floats = np.zeros((64, 64), "float32")
    run = npuviz.load(examples.path("flash_attention.cpp")).launch(q, k, v, floats, floats, q, floats, 64)
    assert_same(run, reopened(run, tmp_path))


def test_a_vta_stream(tmp_path):
    run = vta.launch(*layer()[:2])
    opened = reopened(run, tmp_path)
    assert_same(run, opened)
    assert plain(vars(opened._record.launch.target.words)) == plain(vars(run._record.launch.target.words))
    assert opened._record.launch.tables == run._record.launch.tables


def test_instructions_whose_data_chooses_their_bytes(tmp_path, rng):
    x, top = rng.standard_normal((3, 70)).astype("float32"), np.zeros((3, 4), "float32")
    run = npuviz.load(examples.path("top_k.cpp")).launch(x, top, top.astype("uint32"), 3, 70, 4)
    assert_same(run, reopened(run, tmp_path))


@pytest.mark.parametrize("fault", ["race", "deadlock", "out-of-bounds", "uninitialized", "flag-leak", "limit"])
@pytest.mark.slow
def test_a_faulty_run(tmp_path, fault):
    run = double.launch(X, X, fault, max_steps=20)
    opened = reopened(run, tmp_path)
    assert fault in kinds(opened)
    assert_same(run, opened)


def test_an_interrupted_run_and_an_empty_one(tmp_path):
    with pytest.raises(npuviz.Interrupted) as stopped:
        double.launch(X, X, "interrupt")
    assert stopped.value.run.timeline.sizes["step"]
    for run in (stopped.value.run, idle.launch(X)):
        assert_same(run, reopened(run, tmp_path))


def test_a_witness_needs_the_kernel_but_can_itself_be_saved(tmp_path):
    run = double.launch(X, X, "race")
    with pytest.raises(npuviz.UnsupportedError, match="a saved run holds no program"):
        reopened(run, tmp_path).findings[0].witness()
    witness = run.findings[0].witness()
    assert_same(witness, reopened(witness, tmp_path))


def test_without_values_no_array_is_in_the_file(tmp_path):
    run, bare = pingpong(), pingpong(values=False)
    assert_same(bare, reopened(bare, tmp_path))
    opened = reopened(run, tmp_path, values=False)
    xr.testing.assert_identical(opened.timeline, run.timeline)
    with pytest.raises(npuviz.UnsupportedError, match="no values"):
        opened.outputs["z"]
    pool = np.load(tmp_path / "run.npuviz")["pool/0"]
    assert not any(array.values[:8].tobytes() in pool for array in run.outputs.values())


def test_an_opened_run_saves_to_the_same_bytes(tmp_path):
    reopened(pingpong(), tmp_path).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "run.npuviz").read_bytes()


def test_copies_and_repeats_take_no_room(tmp_path, rng):
    x = rng.standard_normal(8192 * 16).astype("float16")
    npuviz.load(KERNELS / "bench/stream_add.cpp").launch(x, x, x, x.size).save(tmp_path / "run")
    assert (tmp_path / "run").stat().st_size < 3.1 * x.nbytes  # x, the sums in UB, and z at the end


@pytest.mark.slow
def test_opening_needs_no_source_file_compiler_or_scheduler(tmp_path, load_cpp):
    source = 'extern "C" __global__ AICORE void k(__gm__ int* out) { out[0] = 7; printf("größe %d\\n", 3); }'
    load_cpp(source).launch(np.zeros(1, "int32")).save(tmp_path / "run")
    (tmp_path / "kernel.cpp").unlink()
    script = """if True:
        import sys
        sys.modules.update(wasmtime=None, ziglang=None)
        import npuviz.engine.scheduler as engine, npuviz.checks as checks, npuviz
        engine.Scheduler.run = checks.Analysis = None
        sys.addaudithook(lambda event, args: event == "open" and "kernel.cpp" in str(args[0]) and sys.exit(event))
        run = npuviz.open_run("run")
        run.seek(run.timeline.sizes["step"])
        print(run.gm["out"].item(), len(run.findings), "out[0] = 7" in str(run._record.launch.sources))
    """
    env = {**os.environ, "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
    assert done.stdout == "größe 3\n7 0 True\n", done.stderr


GRID = xr.DataArray(np.arange(6.0).reshape(2, 3), dims=("row", "列"))
LABELLED = {
    "none": GRID,
    "numbers and text": GRID.assign_coords(
        row=["a", "</b>"], 列=("列", [0.5, np.nan, 2], {"units": "m", "range": [0, 2]}), both=GRID > 2, head=3
    ),
    "times": GRID.assign_coords(row=np.array(["2026-01-01", "NaT"], "datetime64[s]"), 列=np.arange(3).astype("m8[ms]")),
    "objects": GRID.assign_coords(row=np.array(["a", None], object), 列=np.array([b"x", b"yy", b""])),
    "stacked": GRID.assign_coords(row=["a", "b"], 列=[5, 6, 7]).stack(cell=["row", "列"]),
    "other names": GRID.rename({"row": 0, "列": ("a", 1)}),
    "scalar": xr.DataArray(np.float32(2), {"head": "first"}),
}


@pytest.mark.parametrize("name", LABELLED)
def test_a_dataarray_keeps_its_labels(tmp_path, name):
    xr.testing.assert_identical(reopened(idle.launch(LABELLED[name]), tmp_path).gm["x"], LABELLED[name].rename("x"))


def test_labels_that_are_not_data_become_text_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="PosixPath|WindowsPath"):
        opened = reopened(idle.launch(GRID.assign_coords(row=[tmp_path, tmp_path / "b"])), tmp_path)
    assert opened.gm["x"].row.values.tolist() == [str(tmp_path), str(tmp_path / "b")]


STRUCT = np.dtype([("n", "u1"), ("shape", "i4", (2, 3)), ("inner", [("scale", ml_dtypes.bfloat16)])], align=True)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint64", "complex64", ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.int4, "V3", STRUCT]
)
@pytest.mark.parametrize("shape", [(2, 3), (0, 4), ()])
def test_an_array_keeps_its_type_and_shape(tmp_path, dtype, shape):
    x = np.ones((*shape, np.dtype(dtype).itemsize), "uint8").view(dtype).reshape(shape)
    run = idle.launch(x)
    got = reopened(run, tmp_path).outputs["x"].values
    assert (got.dtype, got.shape, got.tobytes()) == (x.dtype, shape, run._record.launch.arrays[0].data.tobytes())


# What a file does not hold field by field, and why that loses nothing.
APART = {
    "Instruction": {
        "compute": "`written` has its results",
        "flow": "in `flows`",
        "form": "only saves time",
        "moved_from": "only saves time",
        "element": "only saves time",
        "overlap_cycles": "only repairs read it",
        "parted_cycles": "only repairs read it",
        "message": "only a running program takes it",
    },
    "GlobalArray": {"has_values": "whether `data` is there", "placed": "only the checks read it"},
    "Finding": {"evidence": "its fields stand beside the finding's own"},
    "Evidence": {"sources": "the launch's", "make_witness": "needs the program", "own_code": "the record's"},
    "Record": {
        "garbage": "only the checks read it",
        "checkpoints": "History makes its own",
        "relaunch": "needs the program",
        "has_values": "whether `written` is there",
    },
}


def test_every_field_is_saved_or_known_not_to_be():
    """Failing here? Add the field to saved/schema.py, with the default that older files mean, and to its page."""
    structs = {item.make: item for module in (schema, flows) for item in vars(module).values() if type(item) is Struct}
    structs = {made: struct for made, struct in structs.items() if made is not dict and isinstance(made, type)}
    structs |= {GlobalArray: arrays._GLOBAL_ARRAY, Record: document.RECORD, npuviz.Finding: schema.FINDING}
    structs[Evidence] = schema.FINDING
    assert len(structs) > 20 and Costs not in structs
    for made, struct in structs.items():
        names = made._fields if issubclass(made, tuple) else [field.name for field in dataclasses.fields(made)]
        known = {field.attribute for field in struct.fields.values()} | {*struct.unsaved, *APART.get(made.__name__, ())}
        assert set(names) <= known, f"{made.__name__} has fields that a saved run would lose"


def test_the_formats_page_names_every_key():
    page = (ROOT / "docs/run-format.md").read_text("utf-8")
    modules = (arrays, document, flows, schema)
    keys = {key for module in modules for item in vars(module).values() if type(item) is Struct for key in item.fields}
    assert len(keys) > 100 and {key for key in keys if f"`{key}`" not in page} == set()


def test_profiles_traces_and_memory_over_time_work_once_opened_on_a_users_own_chip(tmp_path):
    def answers(run):
        run.to_trace(tmp_path / "trace.json")
        run.seek(60)
        data = [run.history("zs[0]"), run.memory_map("UB"), run.compare({"z": np.zeros(512)})["z"], run.tile("xs[0]")]
        return data, [repr(run.profile()), (tmp_path / "trace.json").read_text()]

    x = np.arange(512, dtype="float16")
    chip = npuviz.Chip("910B3", clock_mhz=1000, issue_cycles=3, launch_us=7)
    run = npuviz.load(examples.path("pingpong_add"), arch=chip, defines={"TILE": 64}).launch(x, x, x, 512, block_dim=2)
    (data, words), (expected_data, expected_words) = answers(reopened(run, tmp_path)), answers(run)
    assert words == expected_words and all(map(lambda one, other: one.identical(other), data, expected_data))


def test_provenance_variables_and_stops_work_once_opened(tmp_path):
    def answers(run):
        run.break_at(op="TADD", when="t == 2")
        run.resume()
        return run.position, dict(run.locals), [(link.op, link.step, link.index) for link in run.why("z", 200)]

    run = pingpong()
    position, variables, chain = answers(reopened(run, tmp_path))
    assert (position, variables, chain) == answers(run) and variables["t"] == 2
    assert [op for op, *_ in chain if op != "input"] == ["TSTORE", "TADD", "TLOAD", "TLOAD"]

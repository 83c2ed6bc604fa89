"""Comparing a run with its saved copy, and editing saved files."""

import dataclasses
import hashlib
import json
import zipfile
from functools import cache

import numpy as np
import xarray as xr

import npuviz
from npuviz import examples
from npuviz.isa.pattern import Pattern
from npuviz.query.dependence import reaches

_NOT_SAVED = {"compute", "resolve", "flow", "form", "moved_from", "element", "overlap_cycles", "parted_cycles"}


def pingpong(tiles=4, cores=2, **options):
    x, y = np.random.default_rng(0).standard_normal((2, 64 * tiles * cores)).astype("float16")
    kernel = npuviz.load(examples.path("pingpong_add.cpp"), defines={"TILE": 64})
    return kernel.launch(x, y, np.zeros_like(x), x.size, block_dim=cores, **options)


def reopened(run, folder, **options):
    run.save(folder / "run.npuviz", **options)
    return npuviz.open_run(folder / "run.npuviz")


def plain(value):
    """Turn our objects into something that == compares by content."""
    if isinstance(value, Pattern):
        return value.dtype, plain(value.offsets())
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def described(instruction):
    names = {field.name for field in dataclasses.fields(instruction)} - _NOT_SAVED
    return plain({name: getattr(instruction, name) for name in names} | {"flow": reaches(instruction)})


def pictures(run):
    """Give all that the debugger shows at the run's position, but for whether its source can be edited."""
    frame = {name: piece for name, piece in run._debugger.frame().items() if name != "origin"}
    frame["findings"] = frame["findings"] | {"offers_fix": None}
    return {name: json.dumps(piece) for name, piece in frame.items()}


def assert_same(run, opened, stops=6):
    record, copy = run._record, opened._record
    assert list(map(cache(described), copy.instructions)) == list(map(cache(described), record.instructions))
    for name in ("core", "issued", "start", "end", "setter", "joint_setters", "untaken_sets", "remarks", "bindings"):
        assert plain(getattr(copy, name)) == plain(getattr(record, name)), name
    assert opened.findings == run.findings and str(opened.findings) == str(run.findings)
    xr.testing.assert_identical(opened.timeline, run.timeline)
    for core, issued in zip(record.core.tolist(), record.issued.tolist(), strict=True) if record.variables else ():
        assert repr([*map(dict, copy.variables.at(core, issued))]) == repr(
            [*map(dict, record.variables.at(core, issued))]
        )

    launch = record.launch
    memories = {name for core in launch.cores for name in launch.target.kinds[core.kind].memories}
    positions = np.random.default_rng(0).permutation(record.steps + 1)[:stops].tolist()
    for number, position in enumerate([*positions, record.steps]):
        for each in (run, opened):
            each.seek(position)
            each.core = number % len(launch.cores)
        assert opened.waits == run.waits
        assert pictures(opened) == pictures(run)
        for name in memories if record.has_values else ():
            first, second = run.memory(name), opened.memory(name)
            assert np.array_equal(first, second) and np.array_equal(first.written, second.written), (name, position)
        for name in run.gm if record.has_values else ():
            assert plain(opened.gm[name].values) == plain(run.gm[name].values), (name, position)
            assert plain(opened.outputs[name].values) == plain(run.outputs[name].values)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, contents, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def digest(array):
    return hashlib.sha256(np.ascontiguousarray(array).tobytes()).hexdigest()[:16]


def answers(run, memories):
    """Ask what a file fixes, and nothing that a later version may word or draw otherwise."""
    timeline = run.timeline
    found = {
        "timeline": {name: digest(timeline[name].values.astype("<i8")) for name in ("core", "line", "start", "end")},
        "ops": digest(" ".join(timeline.op.values).encode()),
        "findings": [[item.kind, item.severity, item.message, item.help, item.step] for item in run.findings],
        "moments": [],
    }
    for quarter in range(1, 5):
        run.seek(position := timeline.sizes["step"] * quarter // 4)
        run.core = int(timeline.core[position - 1])
        moment = {
            "stack": [f"{frame.file}:{frame.line}" for frame in run.stack],
            "locals": repr(dict(run.locals)),
            "waits": repr([(wait.core, wait.pipe, wait.line) for wait in run.waits]),
        }
        for name in memories:
            memory = run.memory(name)
            moment[name] = f"{digest(memory.values)} {int(memory.written.sum())}"
        found["moments"].append(moment | {name: digest(run.gm[name].values) for name in (run.gm if memories else ())})
    return found

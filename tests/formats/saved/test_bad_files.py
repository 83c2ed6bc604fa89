"""Whatever is in a file, opening it gives a run that works or an error that names the cause."""

import copy
import json
import pickle
import random
import tracemalloc
import zipfile

import numpy as np
import pytest
import xarray as xr
from support.saved import members, pictures, pingpong, write_members

import npuviz


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "good.npuviz"
    pingpong(tiles=3, max_steps=70).save(path)  # cut short, so it has findings and rows that never completed
    return path


def refused(path, cause, **options):
    with pytest.raises(npuviz.SourceError, match=cause) as error:
        npuviz.open_run(path, **options)
    assert path.name in str(error.value) and len(str(error.value)) < 500


def edited(good, path, change):
    contents = members(good)
    change(document := json.loads(contents["run.json"]))
    return write_members(path, contents | {"run.json": json.dumps(document)})


def test_foreign_files(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    path = tmp_path / "other"
    refused(path, "no such file")
    refused(tmp_path, "it is a folder")
    for content, cause in [
        (b"", "it is empty"),
        (pickle.dumps(Trap()), "not a run that npuviz saved"),
        (b"<!DOCTYPE html><html>", "opens in a browser"),
        (b"#include <pto/pto-inst.hpp>", "starts with b'#include"),
    ]:
        path.write_bytes(content)
        refused(path, cause)
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    refused(tmp_path / "arrays.npz", "another kind of ZIP file")
    assert not (tmp_path / "ran").exists()


def test_truncated_anywhere(good, tmp_path):
    whole, path = good.read_bytes(), tmp_path / "short"
    for size in [*range(1, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:size])
        refused(path, "truncated")


def test_a_newer_version_is_refused_before_anything_else_is_read(tmp_path):
    label = json.dumps({"version": 3, "writer": "npuviz 9.0"})
    refused(write_members(tmp_path / "new", {"npuviz-run": label}), "version 3 .*npuviz 9.0.*upgrade npuviz")


def test_unknown_members_and_keys_and_another_zip_program_do_no_harm(good, tmp_path):
    contents = members(edited(good, tmp_path / "more", lambda document: document["launch"].update(later=[1])))
    contents = dict(reversed(contents.items())) | {"pool/": b"", "../outside": b"?"}
    opened = npuviz.open_run(write_members(tmp_path / "more", contents, zipfile.ZIP_DEFLATED))
    assert pictures(opened) == pictures(npuviz.open_run(good))


def saves(run, path, max_bytes):
    try:
        run.save(path, max_bytes=max_bytes)
    except npuviz.ArgumentError:
        return False
    return True


def test_the_limit_can_be_set_and_what_is_saved_under_it_opens(good, tmp_path):
    refused(good, "too large.*max_bytes=100,000", max_bytes=100_000)
    run, path = npuviz.open_run(good, max_bytes=2**26), tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(npuviz.ArgumentError, match=r"not saved.*max_bytes.*values=False"):
        run.save(path, max_bytes=100_000)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    least = next(limit for limit in (2**power for power in range(17, 27)) if saves(run, path, limit))
    assert npuviz.open_run(path, max_bytes=least).findings == run.findings
    for bad in (0, "1GB", None, float("nan")):
        with pytest.raises(npuviz.ArgumentError, match="max_bytes must be"):
            npuviz.open_run(good, max_bytes=bad)


@pytest.mark.parametrize("name", ["npuviz-run", "run.json", "pool/0"])
@pytest.mark.parametrize("lies", [False, True])
def test_a_member_that_inflates_hugely_is_never_inflated(good, tmp_path, name, lies):
    with zipfile.ZipFile(path := tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member, data in members(good).items():
            archive.writestr(member, bytes(30 << 20) if member == name else data)
            if lies:
                archive.getinfo(member).file_size = len(data)
    tracemalloc.start()
    refused(path, "cannot be unpacked" if lies else "too large", max_bytes=200 << 20)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 5 << 20


def setting(*path, to):
    def change(document):
        for key in path[:-1]:
            document = document[key]
        document[path[-1]] = to

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (setting("pool_bytes", to=10**15), "too large: its 1,000,000,000,000,000 bytes"),
        (setting("launch", "block_dim", to=10**12), "blocks are more than the chip takes"),
        (setting("launch", "target", "memories", 0, 1, "size_bytes", to=2**50), "too large: cores with"),
        (setting("shared", "patterns", 0, "extents", to=[10**6, 10**6]), "too large: an access"),
        (setting("shared", "tiles", 0, "rows", to=2**31), "too large: a tile"),
        (setting("instructions", "distinct", "count", to=10**12), "too large: its tables"),
        (setting("launch", "arrays", 0, "shape", to=[10**12]), "are not an array of float16"),
        (setting("launch", "arrays", 0, "dtype", to="object"), "launch: arrays: dtype: expected an element type"),
        (setting("launch", "arrays", 0, "data", to=[0, 10**9]), "outside the pool"),
        (setting("launch", "block_dim", to=1), "a row's core"),
        (setting("steps", to=10**6), "1,000,000 steps, but only"),
        (lambda document: document.update(end=document["issued"]), "damaged"),
        (lambda document: document["written"].update(values=document["core"]), "the steps make"),
        (lambda document: document.pop("findings"), "findings is missing"),
    ],
)
def test_absurd_and_inconsistent_claims(good, tmp_path, change, cause):
    refused(edited(good, tmp_path / "edited", change), cause)


@pytest.mark.slow
def test_changed_bytes_never_give_another_run(good, tmp_path):
    whole, path, chance = good.read_bytes(), tmp_path / "changed", random.Random(0)
    original, outcomes = npuviz.open_run(good), set()
    for _ in range(150):
        data = bytearray(whole)
        # Half go to the ends, where the ZIP file's own tables are.
        data[chance.choice([chance.randrange(len(data)), chance.randrange(-200, 80)])] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
        try:
            npuviz.open_run(path).save(path)
        except npuviz.SourceError:
            outcomes.add("refused")
        else:
            assert path.read_bytes() == whole
            outcomes.add("the same")
    assert outcomes == {"refused", "the same"} and original.findings


def places(data, path=()):
    """List the paths into a document, with few items of each long list."""
    items = data.items() if isinstance(data, dict) else enumerate(data[:2]) if isinstance(data, list) else ()
    return [place for key, item in items for place in ((*path, key), *places(item, (*path, key)))]


def use(run, folder):
    str(run.findings), repr(run), run._repr_mimebundle_()
    assert isinstance(run.timeline, xr.Dataset)
    for position in (run._record.steps // 2, run._record.steps):
        run.seek(position)
        pictures(run), run.waits, run._record.has_values and (dict(run.gm), dict(run.outputs))
    run.save(folder / "again")


@pytest.mark.slow
def test_a_changed_document_or_pool_is_refused_or_works(good, tmp_path, rounds=120):
    contents, chance, refusals = members(good), random.Random(0), 0
    original = json.loads(contents["run.json"])
    paths = places(original)
    for _ in range(rounds):
        document, pool = copy.deepcopy(original), bytearray(contents["pool/0"])
        if chance.random() < 0.2:
            pool[chance.randrange(len(pool))] = chance.randrange(256)
        else:
            value = chance.choice([None, True, -1, 0, 1, 3, 2**31, 2**70, 0.5, "", "GM", "int8", [], [0], {}])
            setting(*chance.choice(paths), to=value)(document)
        path = write_members(tmp_path / "changed", contents | {"run.json": json.dumps(document), "pool/0": pool})
        try:
            run = npuviz.open_run(path)
        except npuviz.SourceError:
            refusals += 1
        else:
            use(run, tmp_path)
    assert 0.5 * rounds < refusals < rounds

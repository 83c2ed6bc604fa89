"""Trials that cover only some steps give the notes that trials of the whole program do."""

import linecache
import random

import numpy as np
import pytest

import npuviz
from npuviz import pto
from npuviz.api.run import record_of
from npuviz.checks import check, rehearsal

WORK = {
    "MTE2": "TLOAD(tiles[{}], rows[{}])",
    "V": "TABS(tiles[{}], tiles[{}])",
    "MTE3": "TSTORE(rows[{}], tiles[{}])",
    "S": "tiles[{}].SetValue(0, {})",
}
HEAD = """def kernel(x):
 tiles = [Tile(TileType.Vec, "float32", 1, 8) for _ in range(12)]
 rows = [GlobalTensor(x + 8 * at, (1, 8)) for at in range(12)]
 for at in range(12): TASSIGN(tiles[at], 32 * at)
"""


def sync(rng, source, target, events):
    if rng.random() < 0.15:
        return ["pipe_barrier(PIPE_ALL)"]
    if source == target:
        return [f"pipe_barrier(PIPE_{source})"] * (source != "S")
    flag = f"(PIPE_{source}, PIPE_{target}, {rng.randrange(events)})"
    return [f"set_flag{flag}", f"wait_flag{flag}"]


def oversynchronised(seed):
    """Each instruction is ordered after the one before, whether or not they share a tile."""
    rng, lines, previous = random.Random(seed), [], "S"
    places, events = rng.choice([2, 5, 12]), rng.choice([1, 8, 8])
    for _ in range(25):
        pipe = rng.choice(["MTE2", "V", "MTE3"] * 3 + ["S"])
        lines += sync(rng, previous, pipe, events)
        if rng.random() < 0.2:
            lines += sync(rng, *rng.sample(list(WORK), 2), events)
        lines.append(WORK[pipe].format(rng.randrange(places), rng.randrange(places)))
        previous = pipe
    start, lines = rng.randrange(len(lines)), [f" {line}" for line in lines]
    if seed % 4 == 0:
        looped = [" for _ in range(2):", "  pipe_barrier(PIPE_ALL)", "  TABS(tiles[0], tiles[1])"]
        lines[start:start] = [*looped, "  pipe_barrier(PIPE_ALL)"]
    source, name = HEAD + "\n".join(lines) + "\n", f"<oversynchronised {seed}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    words = dict(vars(pto))
    exec(compile(source, name, "exec"), words)
    return record_of(npuviz.kernel(words["kernel"]).launch(np.ones(96, "f4"), core_type="vector"))


def notes(monkeypatch, record, between, few):
    monkeypatch.setattr(rehearsal, "_STEPS_BETWEEN_STATES", between)
    monkeypatch.setattr(rehearsal, "_FEW_STEPS", few)
    return [str(finding) for finding in check(record) if finding.kind == "unneeded-sync"]


@pytest.mark.slow
def test_local_trials_agree_with_whole_ones(monkeypatch):
    count = 0
    for seed in range(30):
        record = oversynchronised(seed)
        whole = notes(monkeypatch, record, 10**6, 10**6)
        assert notes(monkeypatch, record, 1 + seed % 5, 0) == whole, seed
        count += len(whole)
    assert count > 200

"""Right kernels, and each way of getting one of their sync lines wrong. Tests take a sample, and the benchmark all."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

import npuviz
from npuviz import examples
from support import KERNELS, ROOT

_CALLS = "set_flag|wait_flag|pipe_barrier|ffts_cross_core_sync|wait_flag_dev|hand_over|AscendC::(Set|Wait)Flag<.*>"
_SYNC = re.compile(rf"\s*({_CALLS})\(.*\);\s*(//.*)?$")
_REFERENCE = ROOT.parent / "shared/seeds/002_25bc56b9ca9ee6c7.txt"


class Subject(NamedTuple):
    path: Path
    arguments: Callable
    options: dict
    defines: tuple = ()


def _normal(dtype, *shape):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def _zeros(dtype, *shape):
    return np.zeros(shape, dtype)


def _example(name, arguments, **options):
    return Subject(examples.path(name), arguments, options)


def _add(size):
    return lambda: (_normal("f2", size), _normal("f2", size)[::-1].copy(), _zeros("f2", size), size)


def _ring():
    return _normal("f4", 13, 4096), _zeros("f4", 13, 4096), 13


def _attention():
    written = (_zeros(dtype, 192, 64) for dtype in ("f4", "f4", "f2", "f4"))
    return *_normal("f2", 3, 192, 64), *written, 192


SUBJECTS = {
    "pingpong_add": _example("pingpong_add", _add(4096 * 15), block_dim=2),
    "double_buffered_gemm": _example(
        "double_buffered_gemm",
        lambda: (_normal("f2", 256, 320), _normal("f2", 320, 256), _zeros("f4", 256, 256), 256, 320, 256),
        block_dim=2,
    ),
    "tunable_gemm": _example(
        "tunable_gemm", lambda: (*_normal("f2", 2, 512, 512), _zeros("f4", 512, 512), 512), block_dim=2
    ),
    "flash_attention": _example("flash_attention", _attention, block_dim=3),
    "softmax": _example("softmax", lambda: (_normal("f4", 37, 301), _zeros("f4", 37, 301), 37, 301), block_dim=2),
    "layer_norm": _example(
        "layer_norm",
        lambda: (_normal("f4", 37, 301), *_normal("f4", 2, 301), _zeros("f4", 37, 301), 37, 301, 1e-3),
        block_dim=2,
    ),
    "top_k": _example(
        "top_k", lambda: (_normal("f4", 9, 301), _zeros("f4", 9, 11), _zeros("u4", 9, 11), 9, 301, 11), block_dim=2
    ),
    "ragged_mean": _example(
        "ragged_mean", lambda: (_normal("f4", 5, 20, 64), np.int32([20, 1, 0, 9, 16]), _zeros("f4", 5, 64)), block_dim=2
    ),
    "static_add": Subject(KERNELS / "help/static_add.cpp", _add(4096 * 9), {}),
    "ring_of_three": Subject(KERNELS / "help/rings.cpp", _ring, {}),
    "ring_with_prefetch": Subject(KERNELS / "help/rings.cpp", _ring, {}, (("SLOTS", 4), ("AHEAD", 2))),
}
if _REFERENCE.exists():
    SUBJECTS["reference"] = Subject(_REFERENCE, _add(20 * 2048), {"block_dim": 20})


class Mutant(NamedTuple):
    name: str
    source: str


def _misdirected(line, random):
    if "HardEvent" in line:
        return re.sub(r"(HardEvent::)(\w+)_(\w+)", r"\1\3_\2", line)
    pipes = re.findall(r"PIPE_\w+", line)
    if "(from, to" in line:
        return line.replace("(from, to", "(to, from")
    if len(pipes) == 2 and random.random() < 0.5:
        return re.sub(r"(PIPE_\w+), (PIPE_\w+)", r"\2, \1", line)
    is_cube = any(pipe in ("PIPE_M", "PIPE_MTE1", "PIPE_FIX") for pipe in pipes)
    others = {"PIPE_MTE2", *(("PIPE_M", "PIPE_MTE1", "PIPE_FIX") if is_cube else ("PIPE_V", "PIPE_MTE3"))} - set(pipes)
    return line.replace(random.choice(pipes), random.choice(sorted(others)), 1) if pipes else None


def _renumbered(line, random):
    if "_READY" in line or "flag));" in line:
        return (
            re.sub(r"\w+(\)+;)", r"5\1", line, count=1)
            if "ffts" in line or "_dev" in line
            else _with_event(line, random)
        )
    return _with_event(line, random)


def _with_event(line, random):
    event = random.choice([f"EVENT_ID{number}" for number in (0, 1, 3) if f"EVENT_ID{number}" not in line])
    return re.sub(r"(_flag\(\w+, \w+, |Flag<.*>\().*\);", rf"\g<1>{event});", line)


def mutants(source, seed=0):
    """Each sync line is deleted, misdirected, renumbered, moved up and moved down."""
    random, lines = Random(seed), source.split("\n")
    for at in (at for at, line in enumerate(lines) if _SYNC.match(line)):
        before, line, after = lines[:at], lines[at], lines[at + 1 :]
        variants = {"deleted": before + after}
        for name, change in (("misdirected", _misdirected), ("renumbered", _renumbered)):
            if (changed := change(line, random)) not in (None, line):
                variants[name] = [*before, changed, *after]
        rest = before + after
        places = [
            place
            for place in range(1, len(rest))
            if rest[place - 1].partition("//")[0].rstrip().endswith((";", "{", "}"))
        ]
        places = [place for place in places if not rest[place].strip().startswith("else")]
        for name, nearby in (
            ("raised", [p for p in places if at - 6 <= p < at]),
            ("lowered", [p for p in places if at < p <= at + 6]),
        ):
            if nearby:
                place = random.choice(nearby)
                variants[name] = [*rest[:place], line, *rest[place:]]
        yield from (Mutant(f"line {at + 1} {name}", "\n".join(own)) for name, own in variants.items())


def without_sync(source):
    kept = "\n".join(line for line in source.split("\n") if not _SYNC.match(line))
    return Mutant("with no sync", kept.replace(", pipe_barrier(PIPE_V);", ";"))


def own_cycles(run):
    """Leave out the launch's overhead, which would hide a slower kernel."""
    timeline = run.timeline
    return int(timeline["end"].max() - timeline["start"].min())


def launch(subject, source, folder):
    (path := folder / "kernel.cpp").write_text(source)
    return npuviz.load(path, defines=dict(subject.defines)).launch(*subject.arguments(), **subject.options)


@cache
def original(name):
    subject = SUBJECTS[name]
    return npuviz.load(subject.path, defines=dict(subject.defines)).launch(*subject.arguments(), **subject.options)


class Verdict(NamedTuple):
    run: npuviz.Run
    repair: object
    trouble: str  # empty if the repair is clean and right
    slowdown: float
    seconds: float  # of processor time, for the findings and the repair


def repaired(name, mutant, folder):
    """Give None for a mutant that does not compile, or that draws no error."""
    try:
        run = launch(SUBJECTS[name], mutant.source, folder)
    except npuviz.CompileError:
        return None
    start = sum(os.times()[:4])
    if not any(finding.severity == "error" for finding in run.findings):
        return None
    repair, right = run.repair(), original(name)
    seconds = sum(os.times()[:4]) - start
    if repair.remaining:
        return Verdict(run, repair, repr(repair), 0, seconds)
    wrong = [key for key, values in right.outputs.items() if not values.equals(repair.run.outputs[key])]
    trouble = f"wrong values in {wrong}" if wrong else ""
    return Verdict(run, repair, trouble, own_cycles(repair.run) / own_cycles(right), seconds)

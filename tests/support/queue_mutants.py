"""Right Ascend C kernels, and each way of getting one of their queue calls wrong."""

import re
from functools import cache

import numpy as np

import npuviz
from npuviz import examples
from support import KERNELS
from support.mutants import Mutant, Subject, launch, own_cycles

_CALL = re.compile(r"(\w+)(?:\.|->)(EnQue|DeQue|FreeTensor)\b")
_REACH_LINES = 12


def _subject(path, inputs, output, *sizes):
    """`inputs` and `output` give each array's type and shape."""

    def arguments():
        rng = np.random.default_rng(0)
        arrays = (rng.standard_normal(shape).astype(dtype) for dtype, *shape in inputs)
        return *arrays, np.zeros(output[1:], output[0]), *sizes

    return Subject(path, arguments, {})


def _example(name, *arguments):
    return _subject(examples.path(name), *arguments)


_SQUARE = ("f2", 256, 256)
SUBJECTS = {
    "queue_add": _example("queue_add", [("f2", 24576)] * 2, ("f2", 24576), 24576),
    "row_softmax": _example("row_softmax", [("f4", 137, 301)], ("f4", 137, 301), 137, 301),
    "cube_matmul": _example("cube_matmul", [("f2", 256, 320), ("f2", 320, 256)], ("f4", 256, 256), 256, 320, 256),
    "matmul_leaky_relu": _example(
        "matmul_leaky_relu", [_SQUARE, _SQUARE, ("f4", 256)], ("f4", 256, 256), 256, 256, 256
    ),
    "queue_styles": _subject(KERNELS / "help/queue_styles.cpp", [("f4", 256)], ("f4", 256)),
}


def mutants(name):
    """Each call is deleted, given each other queue, and moved to each place nearby."""
    source = SUBJECTS[name].path.read_text()
    lines, queues = source.split("\n"), {call[1] for call in _CALL.finditer(source)}
    for at, line in enumerate(lines):
        if not (call := _CALL.search(line)):
            continue
        rest = lines[:at] + lines[at + 1 :]
        variants = {"deleted": rest}
        for other in queues - {call[1]}:
            variants[f"on {other}"] = [*rest[:at], line.replace(call[1], other), *rest[at:]]
        for place in range(max(1, at - _REACH_LINES), min(len(rest), at + _REACH_LINES + 1)):
            if place != at and rest[place - 1].partition("//")[0].rstrip().endswith((";", "{", "}")):
                variants[f"after line {place + (place > at)}"] = [*rest[:place], line, *rest[place:]]
        yield from (Mutant(f"line {at + 1} {how}", "\n".join(own)) for how, own in sorted(variants.items()))


@cache
def _original(name):
    subject = SUBJECTS[name]
    return npuviz.load(subject.path).launch(*subject.arguments())


def _is_right(run, name):
    return all(values.equals(run.outputs[key]) for key, values in _original(name).outputs.items())


def outcome(name, mutant, folder):
    """Give "does not compile", "harmless", "repaired", or else what went wrong."""
    try:
        run = launch(SUBJECTS[name], mutant.source, folder)
    except npuviz.CompileError:
        return "does not compile"
    faults = [finding for finding in run.findings if finding.severity != "note"]
    if not faults:
        return "harmless" if _is_right(run, name) else "wrong values, and no finding"
    if len(faults) > 1 or not faults[0].edits:
        return f"not one finding with edits: {faults}"
    repair = run.repair()
    if repair.remaining or not _is_right(repair.run, name):
        return f"not mended by: {faults[0].help}"
    slowdown = own_cycles(repair.run) / own_cycles(_original(name))
    return "repaired" if slowdown <= 1.05 else f"{slowdown:.2f} times as slow after: {faults[0].help}"

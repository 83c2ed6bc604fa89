"""Describes the public names, signatures and command-line flags as plain data.

To pin a release, run `python tests/released/surface.py > tests/released/COMMIT.json` in a checkout of it.
"""

import argparse
import inspect
import json
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np

import npuviz
from npuviz import cli, pto

MODULES = ["npuviz", "npuviz.pto", "npuviz.vta", "npuviz.testing", "npuviz.course", "npuviz.course.conditions"]
# Users are given these, and never call their constructors.
GIVEN = {"Buffer", "Finding", "Interrupted", "Kernel", "LoadedProfile", "Profile", "Run", "Verdict", "Witness"}
PROTOCOLS = {"__bool__", "__call__", "__enter__", "__getitem__", "__iter__", "__len__", "__setitem__"}


def parameters(function):
    """Give each one's name, kind and default."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # written in C
        return None
    return [[item.name, item.kind.name, _default(item.default)] for item in found]


def _default(value):
    if value is inspect.Parameter.empty:
        return None
    return repr(value) if isinstance(value, int | float | str | tuple | None) else "..."


def members(name, subject):
    """Describe what npuviz itself gives a class or an object, and not what it inherits from a library."""
    owner = subject if isinstance(subject, type) else type(subject)
    ours = [base for base in owner.__mro__ if base.__module__.startswith("npuviz")]
    names = {key for base in ours for key in (*vars(base), *inspect.get_annotations(base))}
    names |= set() if subject is owner else set(getattr(subject, "__dict__", ()))
    for key in sorted(key for key in names if not key.startswith("_") or key in PROTOCOLS):
        member = inspect.getattr_static(subject, key, None)
        yield f"{name}.{key}", parameters(member) if inspect.isfunction(member) else None
    if hasattr(owner, "_fields"):  # a tuple's order counts too
        yield f"{name} as a tuple", [[field, "POSITIONAL_ONLY", None] for field in owner._fields]


def named():
    for module in map(import_module, MODULES):
        for key in module.__all__:
            value, name = getattr(module, key), f"{module.__name__}.{key}"
            is_ours = callable(value) and getattr(value, "__module__", "").startswith("npuviz")
            yield name, parameters(value) if is_ours and key not in GIVEN else None
            if is_ours and isinstance(value, type):
                yield from members(name, value)
    yield "npuviz.examples.path", parameters(npuviz.examples.path)
    for key, value in vars(npuviz.course.puzzles).items():
        if isinstance(value, npuviz.course.Puzzle):
            yield f"npuviz.course.puzzles.{key}", None


@npuviz.kernel
def _stuck(x):
    tile = pto.Tile(pto.TileType.Vec, pto.float32_t, 1, 8)
    pto.TASSIGN(tile, 0)
    pto.TLOAD(tile, pto.GlobalTensor(x, pto.Shape(1, 8), pto.Stride(8, 1)))
    pto.wait_flag(pto.PIPE_MTE2, pto.PIPE_V, 0)


def returned():
    """Describe the objects whose classes have no public name."""
    x = np.ones(8, "float32")
    run = _stuck.launch(x)
    breakpoint_, stop, chain = run.break_at(op="TLOAD"), run.resume(), run.why("tile", (0, 0))
    comparison, stack = run.compare({"x": -x}), run.stack
    run.seek(run.timeline.sizes["step"])
    with tempfile.TemporaryDirectory() as folder:
        run.to_trace(trace := Path(folder, "trace.json"))
        loaded = npuviz.load_profile(trace)
    found = {
        "run.findings": run.findings,
        "finding.sites[0]": run.findings[0].sites[0],
        "run.break_at()": breakpoint_,
        "run.resume()": stop,
        "run.stack[0]": stack[0],
        "run.waits[0]": run.waits[0],
        "run.why()": chain,
        "run.why()[0]": chain[0],
        "run.compare()": comparison,
        "run.compare().stores[0]": comparison.stores[0],
        "run.channels()": run.channels(),
        "npuviz.side_by_side()": npuviz.side_by_side(run, loaded),
    }
    for name, value in found.items():
        yield from members(name, value)


def commands():
    """Describe each command's arguments, as the parser that `main` builds has them."""
    with (
        mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit) as parse,
        suppress(SystemExit),
    ):
        cli.main([])
    top = parse.call_args.args[0]
    for command, parser in {"": top, **top._subparsers._group_actions[0].choices}.items():
        for action in parser._actions:
            for flag in action.option_strings or [action.dest]:
                yield f"$ npuviz {command} {flag}", [[f"nargs={action.nargs}", "FLAG", _default(action.default)]]


def surface():
    return dict([*named(), *returned(), *commands()])


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in surface().items())
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")

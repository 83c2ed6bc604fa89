"""Running whole programs."""

import os
import shutil
from typing import NamedTuple

import pytest

from npuviz.cli import main
from support import ROOT

PROJECTS = ROOT / "tests/projects"
# One worker runs them all, as each would otherwise build the library and the headers for itself.
HOST_MARKS = [
    pytest.mark.slow,
    pytest.mark.xdist_group("hosts"),
    pytest.mark.skipif(not shutil.which("g++") and not os.environ.get("CI"), reason="host programs need g++"),
]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def npuviz_run(capfd, *words):
    """Run the command in this process, which spares each test the imports and the builds that are cached."""
    capfd.readouterr()
    return Outcome(main(["run", *map(str, words)]), *capfd.readouterr())

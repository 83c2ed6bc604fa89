"""Helpers that several test files use."""

from pathlib import Path

import pytest

from npuviz import pto

ROOT = Path(__file__).parents[2]
KERNELS = ROOT / "tests/kernels"


def reference_kernel():
    """Give the path of the vendor's ping-pong add, which is not ours to ship."""
    found = sorted((ROOT.parent / "shared/seeds").glob("002_*.txt"))
    if not found:
        pytest.skip("the vendor's reference kernel is not beside this checkout")
    return found[0]


def hand_over(source, target, event=0):
    """In a Python kernel: order the target pipe's later work after the source pipe's earlier work."""
    pto.set_flag(source, target, event)
    pto.wait_flag(source, target, event)


def kinds(run, severities=("error", "warning")):
    return [finding.kind for finding in run.findings if finding.severity in severities]

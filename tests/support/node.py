"""The packages in tests/package.json."""

import os

import pytest

from support import ROOT


def node_package(name):
    """Give the folder of one of them."""
    folder = ROOT / "tests/node_modules" / name
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{name} is not installed: run `npm ci --prefix tests`")
    return folder

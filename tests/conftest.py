import os
import textwrap

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from support.lab import _FLAGS, CHROMIUM, running_lab

import npuviz

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if {"lab", "browser"} & set(item.fixturenames):
        item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session", autouse=True)
def build_cache(tmp_path_factory):
    """Keep builds out of the user's cache, and start from none."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NPUVIZ_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def load_cpp(tmp_path):
    """Load C++ text. Its first line is line 1, and PTO is already included."""

    def load(body, entry=None, **options):
        path = tmp_path / "kernel.cpp"
        path.write_text(
            "#include <pto/pto-inst.hpp>\nusing namespace pto;\n#line 1\n" + textwrap.dedent(body).lstrip("\n")
        )
        return npuviz.load(path, entry, **options)

    return load


@pytest.fixture
def load_ascendc(tmp_path):
    """Load Ascend C text. Its first line is line 1, and its header and namespace are already in use."""

    def load(body, entry=None, **options):
        path = tmp_path / "kernel.cpp"
        head = '#include "kernel_operator.h"\nusing namespace AscendC;\n#line 1\n'
        path.write_text(head + textwrap.dedent(body).lstrip("\n"))
        return npuviz.load(path, entry, **options)

    return load


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    if CHROMIUM is None:
        if os.environ.get("CI"):
            pytest.fail("CI must run the browser tests, but there is no chromium on PATH")
        pytest.skip("no chromium on PATH, and NPUVIZ_CHROMIUM is not set")
    with running_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and not os.environ.get("CI"):
        pytest.skip("no chromium on PATH, and NPUVIZ_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS.split())

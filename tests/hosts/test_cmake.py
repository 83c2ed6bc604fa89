"""A project's own CMake build, under `npuviz run`."""

import os
import shutil

import pytest
from support.hosts import HOST_MARKS, PROJECTS, npuviz_run

pytestmark = [
    *HOST_MARKS,
    pytest.mark.skipif(not shutil.which("cmake") and not os.environ.get("CI"), reason="needs CMake"),
]


@pytest.mark.parametrize("form", ["language", "library", "simulator"])
def test_it_builds_and_runs(form, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROJECTS / "cmake_forms", tmp_path / "算子 one"))
    script = f"cmake -B build -DFORM={form} && cmake --build build && build/fill"
    status, out, err = npuviz_run(capfd, "--", "bash", "-c", script)
    assert status == 0 and out.endswith("result 7\n") and "1 launch: no findings" in err, out + err

"""Paths as people really have them."""

import json
import os
import shutil

import numpy as np
import pytest
from support import KERNELS

import npuviz
from npuviz.cli import main, values
from npuviz.frontends.program import Parameter

GBK = os.fsdecode("算子".encode("gbk"))  # as a zip from Chinese Windows leaves a name
PARAMETERS = [Parameter("x", "pointer"), Parameter("n", "number")]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(path, value=7):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    np.save(path, np.array([value]))
    return path


@pytest.mark.parametrize("folder", ["size=4096", "n=4096", "{run}", "[1]", "a,b", "12:30", "~$old", GBK], ids=ascii)
def test_an_array_is_read_from_any_folder(folder):
    path = saved(f"{folder}/x.npy")
    assert values.parse([path, f"x={path}:int64:1"], PARAMETERS) == ([[7]], {"x": [7]})
    assert values.parse([f"[{path}, {path},int8:1]"], PARAMETERS) == ([[[7], [7], [0]]], {})


def test_a_path_that_could_also_be_a_name_is_not_guessed():
    saved("x=a/x.npy", 1), saved("a/x.npy", 2)
    with pytest.raises(npuviz.ArgumentError, match=r"write \./x=a/x\.npy or x=\./a/x\.npy"):
        values.parse(["x=a/x.npy"], PARAMETERS)
    assert values.parse(["./x=a/x.npy", "x=./a/x.npy"], PARAMETERS) == ([[1]], {"x": [2]})
    with pytest.raises(npuviz.SourceError, match=r"cannot read size=1/x\.npy"):
        values.parse(["size=1/x.npy"], PARAMETERS)


@pytest.mark.slow
def test_a_kernel_under_a_name_that_is_not_utf8(capsysbinary, monkeypatch):
    os.mkdir(GBK)
    path = os.path.abspath(shutil.copy(KERNELS / "faults/pingpong_refill.cpp", f"{GBK}/{GBK}.cpp"))
    x = np.ones((6, 256), "f4")
    run = npuviz.load(path, defines={"BUG": 1}).launch(x, x, 6)
    run.save(f"{GBK}/{GBK}.npuviz"), run.to_trace(f"{GBK}/trace.json"), run.to_html(f"{GBK}/page.html")
    for one in (run, npuviz.open_run(f"{GBK}/{GBK}.npuviz")):
        assert one.findings[0].sites[0].file == path and "TLOAD(" in str(one.findings)
        print(one, one.findings, one.stack, one.profile(), one._repr_mimebundle_())
    assert npuviz.load_profile(f"{GBK}/trace.json").timeline.sizes["step"] == run.timeline.sizes["step"]

    monkeypatch.chdir(GBK)
    arguments = [f"{GBK}.cpp", "float32:6x256", "float32:6x256", "6", "-DBUG"]
    assert main(["check", *arguments, "--sarif", "found.sarif"]) == 1
    with open("found.sarif") as file:
        assert "%CB%E3%D7%D3.cpp" in json.dumps(json.load(file)["runs"][0]["results"])
    main(["fix", *arguments, "--write"])
    assert main(["check", *arguments]) == 0

    with open("main.cpp", "w") as file, open("header.h", "wb") as header:
        file.write('#include "header.h"\n'), header.write("// 核\nint a = b;\n".encode("gbk"))
    with pytest.raises(npuviz.CompileError, match=r"header\.h:2:.*undeclared identifier 'b'\n +2 \| int a") as caught:
        npuviz.load("main.cpp")
    print(caught.value)

"""A fault in the call raises an error that names its cause. A fault in the kernel is a finding."""

import numpy as np
import pytest
from support import kinds

import npuviz
from npuviz import examples

X = np.zeros(4096, "float16")


@pytest.fixture(scope="module")
def add():
    return npuviz.load(examples.path("pingpong_add.cpp"))


def test_files_that_are_not_source(tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "empty.cpp").touch()
    for name, error, words in [
        ("missing.cpp", npuviz.SourceError, "no such file: .*missing.cpp"),
        (".", npuviz.SourceError, "is a folder"),
        ("x.npy", npuviz.SourceError, "binary file"),
        ("empty.cpp", npuviz.EntryError, "no kernel"),
    ]:
        with pytest.raises(error, match=words):
            npuviz.load(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"arch": "910"}, "arch must be one of 'a2a3', 'a5'"),
        ({"defines": ["N=1"]}, "defines must be a dict"),
        ({"defines": {"-o x": 1}}, "not a macro name"),
        ({"defines": {"N": "1\n#include <x>"}}, "one line"),
        ({"include_dirs": ["no such folder"]}, "not a folder"),
    ],
)
def test_bad_load_options(options, words):
    with pytest.raises(npuviz.Error, match=words):
        npuviz.load(examples.path("pingpong_add.cpp"), **options)


@pytest.mark.parametrize(
    ("statement", "error", "words"),
    [
        ('#include "tiling.h"', npuviz.SourceError, "cannot find the include file 'tiling.h'; pass its folder"),
        ("int a = b;", npuviz.CompileError, "undeclared identifier 'b'"),
        ("Tile<TileType::Vec, float, 1, 7> odd;", npuviz.CompileError, "multiple of 32 bytes"),
        ("TADD(t, t);", npuviz.CompileError, "no matching function for call to 'TADD'"),
        ("TPREFETCH_ASYNC(t, t);", npuviz.UnsupportedError, "does not model `?TPREFETCH_ASYNC"),
    ],
)
def test_a_compile_error_starts_at_the_users_line(load_cpp, statement, error, words):
    with pytest.raises(error) as caught:
        load_cpp(f"__global__ AICORE void k() {{\nTile<TileType::Vec, float, 1, 8> t;\n{statement}\n}}").launch()
    first, quoted = str(caught.value).split("\n")[:2]
    assert caught.match(words) and "kernel.cpp:3:" in first and quoted.endswith(statement)


def test_a_function_that_is_defined_nowhere(load_cpp):
    with pytest.raises(npuviz.UnsupportedError, match="elsewhere"):
        load_cpp("void elsewhere(int); __global__ AICORE void k() { elsewhere(1); }").launch()


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((X, X, X), {}, r"add\(half\* x, half\* y, half\* z, uint32_t n\) takes 4 arguments, but got 3: missing `n`"),
        ((X, X, X, 1, 2), {}, "takes 4 arguments, but got 5"),
        ((X, X.astype("float32"), X, 1), {}, r"`half\* y` needs an array of float16, not float32"),
        ((X, [1.0], X, 1), {}, r"`half\* y` needs a NumPy array"),
        ((X, X, X, X), {}, "`uint32_t n` needs a number, not an array"),
        ((X, X, X, -1), {}, "whole number from 0 to 4294967295"),
        ((X, X, X, 1.5), {}, "whole number"),
        ((X, X, X), {"n": 1}, r"as args=\{'n'"),
        ((X, X, X, 1), {"args": {"n": 1}}, "both by position and in args"),
        ((X, X, X), {"args": {"m": 1}}, "has no parameter 'm'"),
        ((X, X, X, 1), {"core_type": "aiv"}, "core_type must be"),
        *[
            ((X, X, X, 1), {"block_dim": bad}, "block_dim must be a whole number from 1 to 65535")
            for bad in (0, -1, 2.0, "20", True, 65536)
        ],
    ],
)
def test_bad_launch_arguments(add, arguments, options, words):
    with pytest.raises(npuviz.ArgumentError, match=words):
        add.launch(*arguments, **options)


def test_bad_questions_leave_the_run_where_it_was(add):
    run = add.launch(X, X, X, X.size)
    run.seek(5)
    for question, words in [
        (lambda: run.seek(-1), "from 0 to 20"),
        (lambda: run.seek(21), "from 0 to 20"),
        (lambda: run.step(core=1), "core must be"),
        (lambda: run.back(pipe="M"), "vector core has no pipe 'M'"),
        (lambda: run.memory("L1"), "have no 'L1'; they have UB"),
        (lambda: run.memory("UB", "float17"), "not a dtype"),
        (lambda: run.panel("heat"), "no panel 'heat'"),
    ]:
        with pytest.raises(npuviz.Error, match=words):
            question()
    with pytest.raises(KeyError, match="they are: x, y, z"):
        run.outputs["w"]
    assert (run.position, run.core) == (5, 0)


FAULTS = """
    int deeper(int n) { volatile int padding[64] = {n}; return deeper(n + 1) + padding[0]; }
    __global__ AICORE void k(__gm__ int* x, int fault) {
      x[0] = 1;
      int local[2];
      if (fault == 1) *(int*)0xdeadbeef = 1;
      if (fault == 2) *(int*)nullptr = 1;
      if (fault == 3) x[1L << 30] = 1;
      if (fault == 4) local[fault << 28] = 1;
      if (fault == 5) x[0] = 1 / (fault - 5);
      if (fault == 6) for (;;);
      if (fault == 7) for (;;) pipe_barrier(PIPE_V);
      if (fault == 8) deeper(0);
    }
"""


def test_faults_in_scalar_code_are_findings(load_cpp):
    kernel = load_cpp(FAULTS)
    expected = ["out-of-bounds"] * 4 + ["trap"] + ["limit"] * 3
    for fault, kind in enumerate(expected, 1):
        run = kernel.launch(np.zeros(1, "int32"), fault, max_steps=5000, max_scalar_seconds=0.05)
        assert kinds(run) == [kind]
        assert run.findings[0].lines[0] == (1 if fault == 8 else fault + 4)
        assert run.outputs["x"] == 1
        assert kind in run._repr_mimebundle_()["text/plain"]
    assert kinds(kernel.launch(np.zeros(1, "int32"), 0)) == []
    assert kinds(kernel.launch(None, 0)) == ["out-of-bounds"]

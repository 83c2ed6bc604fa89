"""`npuviz check`."""

import json

import ml_dtypes
import numpy as np
import pytest
from support import KERNELS

from npuviz.cli import main, values
from npuviz.frontends.program import Parameter

REFILL = str(KERNELS / "faults/pingpong_refill.cpp")
ARRAYS = ["float32:6x256", "float32:6x256"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    x = np.arange(1536, dtype="f4")
    np.save("x.npy", x)
    np.save("objects.npy", np.array([None]), allow_pickle=True)
    np.save("brain.npy", x.astype(ml_dtypes.bfloat16))
    x.tofile("x.bin")
    (tmp_path / "odd.bin").write_bytes(b"123")
    (tmp_path / "empty.npy").write_bytes(b"")
    (tmp_path / "short.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:200])
    (tmp_path / "saved.bin").write_bytes((tmp_path / "x.npy").read_bytes())


def test_a_clean_kernel_exits_with_0(capsys):
    assert main(["check", REFILL, "x.npy", "-DBUG=0", "--arch", "a5", "out=x.bin", "n=6", "--core-type", "vector"]) == 0
    assert capsys.readouterr().out.startswith("kernel: no findings (a5, vector, 1 core, ")


def test_an_error_exits_with_1_and_reads_as_json(capsys):
    assert main(["check", REFILL, *ARRAYS, "6", "-D", "BUG", "--entry", "kernel", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    race = report["findings"][0]
    assert (race["kind"], race["severity"], race["lines"], race["cores"]) == ("race", "error", [28, 24], [0])
    assert race["sites"][0]["file"] == REFILL and race["text"].startswith("error[race]")
    assert report["counts"] == {"error": 1, "warning": 0, "note": 1}


def test_warnings_fail_only_when_strict(capsys):
    twice = ["check", REFILL, *ARRAYS, "6", "-DBUG=0", "--block-dim", "2"]
    assert (main(twice), main([*twice, "--strict"])) == (0, 1)
    assert "warning[race]: cores 0 and 1 both write" in capsys.readouterr().out


def test_include_folders_and_printing(tmp_path, capsys):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/at.h").write_text("#include <pto/pto-inst.hpp>\n#include <cstdio>\nconstexpr int AT = 4;")
    (tmp_path / "k.cpp").write_text(
        '#include "at.h"\n__global__ void k(int* x, int by) { printf("hi"); x[AT + by] = 1; }'
    )
    assert main(["check", "k.cpp", "-I", "headers", "--json", "int32:4", "-1"]) == 0
    assert json.loads(capsys.readouterr().out)["counts"]["error"] == 0
    assert main(["check", "k.cpp", "-Iheaders", "int32:4", "0x0"]) == 1


def test_a_python_kernel(tmp_path, capsys):
    (tmp_path / "k.py").write_text("import npuviz\n@npuviz.kernel\ndef poke(x, at):\n    x[at] = 1\n")
    assert [main(["check", "k.py", "int32:1", at]) for at in "01"] == [0, 1]
    assert main(["check", "k.py", "--entry", "peek"]) == 2
    assert "choose one with --entry: poke" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("missing.npy", "cannot read missing.npy: No such file"),
        ("empty.npy", "not a whole .npy file"),
        ("short.npy", "not a whole .npy file"),
        ("objects.npy", "not a whole .npy file"),
        ("brain.npy", "does not say what its 2-byte values are"),
        ("x.npy:int32", "holds float32, not int32"),
        ("odd.bin", "3 bytes, which is not a whole number of float32"),
        ("saved.bin", "is a .npy file"),
        ("x.bin:float32:7x256", "do not make the shape"),
        ("float16:1536", "needs an array of float32"),
        ("float33:4", "no dtype is called 'float33'"),
        ("float32:1,536", "cannot read the shape"),
        ("float32:99999999999x99999999999", "does not fit in memory"),
        ("x.csv", "cannot read the argument 'x.csv'"),
        ("n=6", "`n` is given twice"),
        ("--fast", "no option --fast"),
        ("--block-dim=0", "missing `out`"),
    ],
)
@pytest.mark.slow
def test_misuse_exits_with_2_and_names_the_cause(argument, cause, capsys):
    assert main(["check", REFILL, "-DBUG=0", argument, "x.npy", "n=6"]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out


def test_files_keep_their_values():
    x = np.arange(1536, dtype="f4")
    np.save("turned.npy", np.asfortranarray(x.reshape(6, 256).astype(">f4")))
    texts = [
        "turned.npy",
        "x.bin:float:6x256",
        "brain.npy:bfloat16",
        "x.bin",
        "int8:3",
        "float16:3:zeros",
        "1e3",
        "None",
    ]
    (turned, raw, brain, untyped, *rest), _ = values.parse(texts, [Parameter("x", "pointer")])
    np.testing.assert_array_equal(turned, x.reshape(6, 256))
    np.testing.assert_array_equal(raw, x.reshape(6, 256))
    assert (brain.tobytes(), untyped.tobytes()) == (x.astype(ml_dtypes.bfloat16).tobytes(), x.tobytes())
    assert [np.asarray(value).tolist() for value in rest] == [[0, 0, 0], [0, 0, 0], 1000.0, None]

"""`npuviz check --save`, `--html` and `npuviz view`."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.request

import pytest
from support import KERNELS, ROOT

import npuviz
from npuviz.cli import main

FAULTY = ["check", str(KERNELS / "faults/vector_chain.cpp"), "-DBUG", *["float32:64"] * 3, "64", "--strict"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_check_writes_both_files_whatever_it_finds(tmp_path, capsys):
    assert main([*FAULTY, "--json", "--save", "run.npuviz", "--html", "run.html"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert [str(item) for item in npuviz.open_run("run.npuviz").findings] == [
        item["text"] for item in report["findings"]
    ]
    assert main(["view", "run.npuviz", "--html", "again.html"]) == 0
    assert "warning[race]" in capsys.readouterr().out
    assert (tmp_path / "again.html").read_bytes() == (tmp_path / "run.html").read_bytes()


def test_check_without_values(capsys):
    assert main([*FAULTY, "--no-values", "--arch", "910B3"]) == 1
    assert re.search(r"note\[unchecked\].*\(910B3, vector", capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*FAULTY, "--html", "missing/run.html"], "there is no folder"),
        ([*FAULTY, "--save", "."], "it is a folder"),
        ([*FAULTY, "--html", "x.npy"], "would replace an input"),
        ([*FAULTY, "--html", "one", "--save", "one"], "another output"),
        (["view", "nothing"], "no such file"),
        (["view", "x.npy"], "not a run that npuviz saved"),
        (["view", "run", "--html", "run"], "would replace an input"),
    ],
)
def test_misuse_exits_with_2_and_writes_nothing(tmp_path, capsys, arguments, cause):
    (tmp_path / "x.npy").write_text("mine")
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.slow
def test_view_serves_whoever_has_the_address_until_interrupted(capsys):
    main([*FAULTY, "--save", "run"])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["view", "run", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "cannot listen on port" in capsys.readouterr().err

    def fetch(url, request=None):
        data = None if request is None else json.dumps(request).encode()
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, data, timeout=30) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            return error.code

    command = [sys.executable, "-m", "npuviz", "view", "run", "--no-browser"]
    with subprocess.Popen(
        command, env={**os.environ, "PYTHONPATH": str(ROOT)}, stdout=subprocess.PIPE, text=True
    ) as view:
        try:
            url = next(found[0] for line in view.stdout if (found := re.search(r"http://127\.0\.0\.1:\S+", line)))
            assert fetch(url).startswith(b"<!DOCTYPE html>")
            move = {"action": "Step", "arguments": [1], "since": -1}
            assert fetch(url[:-1]) == fetch(url.rpartition("/")[0], move) == 404 and fetch(url, []) == 400
            assert json.loads(fetch(url, move))["pieces"]["toolbar"]["done"] == 1
            condition = ["", "TEXP", "", "False"]
            answer = json.loads(fetch(url, {"action": "AddBreakpoint", "arguments": condition, "since": -1}))
            assert "only in a notebook" in answer["pieces"]["status"]["error"]
        finally:
            view.send_signal(signal.SIGINT)
    assert view.returncode == 0

"""The notebooks, the manual's examples and the built package."""

import ast
import importlib
import os
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient
from packaging.requirements import Requirement
from support import ROOT

from npuviz.cli import main
from npuviz.cli.lab import copy_notebooks

# Following the tutorial leaves an untitled notebook among the project's own.
NOTEBOOKS = [
    path
    for path in sorted((ROOT / "notebooks").rglob("*.ipynb"))
    if ".ipynb_checkpoints" not in path.parts and not path.name.startswith("Untitled")
]
# A translation has the same code, as tests/course/test_translations.py checks.
ORIGINALS = [path for path in NOTEBOOKS if path.parent.name == "notebooks"]


@pytest.mark.parametrize("path", ORIGINALS, ids=lambda path: path.name)
@pytest.mark.slow
def test_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    book = nbformat.read(path, 4)
    NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert any("npuviz-still" in output.get("data", {}).get("text/html", "") for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_notebook_is_committed_without_outputs(path):
    committed = subprocess.run(["git", "show", f"HEAD:./{path.name}"], cwd=path.parent, capture_output=True, text=True)
    book = nbformat.reads(committed.stdout or path.read_text(), 4)
    assert "widgets" not in book.metadata
    assert not any(cell.get("outputs") for cell in book.cells)


def python_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))


CALL_THE_TESTS = "\n[test() for name, test in list(globals().items()) if name.startswith('test_')]"
# The pages about findings have a test of their own, which also checks the messages that they quote.
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if python_in(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_the_manuals_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text(python_in(page) + CALL_THE_TESTS)
    subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, check=True, env={**os.environ, "PYTHONPATH": str(ROOT)}
    )


def test_the_tutorial_quotes_what_its_reader_sees(tmp_path, monkeypatch, capsys):
    page = ROOT / "docs/tutorial.md"
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    exec(python_in(page), {})
    printed = capsys.readouterr().out
    finding, comparison = re.findall(r"```text\n(.*?)```", page.read_text(), re.DOTALL)
    assert finding in printed
    assert comparison in printed

    command, answer = re.search(r"```console\n\$ (.*?)\n(.*?)```", page.read_text(), re.DOTALL).groups()
    monkeypatch.chdir(tmp_path)
    assert main(command.split()[1:]) == 0
    assert capsys.readouterr().out == answer


@pytest.mark.slow
def test_the_manual_builds_strictly(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "-q", "-d", tmp_path], cwd=ROOT, check=True)
    assert (tmp_path / "index.html").is_file()


def test_no_regular_expression_needs_a_later_python_than_the_oldest():
    """ruff and mypy do not look inside them. Possessive repeats and atomic groups came with 3.11."""
    for path in (ROOT / "npuviz").rglob("*.py"):
        calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call) and node.args)
        patterns = (call.args[0] for call in calls if getattr(getattr(call.func, "value", None), "id", "") == "re")
        for node in (node for pattern in patterns for node in ast.walk(pattern) if isinstance(node, ast.Constant)):
            plain = re.sub(r"\\.|\[\^?\]?(?:\\.|[^]])*\]", "x", str(node.value))
            assert not re.search(r"[*+?}]\+|\(\?>", plain), f"{path}:{node.lineno}"


def test_binder_pins_satisfy_the_package():
    tomllib = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    pins = dict(line.lower().split("==") for line in (ROOT / "binder/requirements.txt").read_text().splitlines()[1:])
    for needed in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[needed.name] in needed.specifier


def test_copying_the_notebooks_never_overwrites(tmp_path):
    assert tmp_path / "start.ipynb" in copy_notebooks(tmp_path)
    (tmp_path / "start.ipynb").write_text("mine")
    assert copy_notebooks(tmp_path) == []
    assert main(["lab", "--copy-only", str(tmp_path)]) == 0
    assert (tmp_path / "start.ipynb").read_text() == "mine"


def test_a_folder_that_cannot_hold_notebooks(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["lab", str(tmp_path / "file")]) == 2
    assert "cannot copy the notebooks" in capsys.readouterr().err


MAIN_JOB = """
import pathlib, numpy as np, npuviz
from npuviz import examples
from npuviz.cli.lab import copy_notebooks
assert pathlib.Path(npuviz.__file__).is_relative_to(pathlib.Path.cwd())
x = np.ones(8192, "float16")
run = npuviz.load(examples.path("pingpong_add.cpp")).launch(x, x, x, x.size, block_dim=2)
assert (run.outputs["z"] == 2).all() and run.panel("all") and copy_notebooks(pathlib.Path("out"))
from npuviz.course import set_language
set_language("zh_CN")
"""


@pytest.mark.slow
def test_the_wheel_holds_all_that_the_main_job_needs(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "npuviz/py.typed" in wheel.namelist()
        wheel.extractall(tmp_path / "with space")
    subprocess.run([sys.executable, "-c", MAIN_JOB], cwd=tmp_path / "with space", check=True)

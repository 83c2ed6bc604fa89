"""Each page under docs/findings shows a broken kernel, its message and its fix. All three must be true."""

import re

import pytest
from support import ROOT

from npuviz.cli import main
from npuviz.record.kinds import KINDS

PAGES = sorted(page for page in (ROOT / "docs/findings").glob("*.md") if page.stem != "README")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.slow
def test_page(page, tmp_path, monkeypatch, capsys):
    source, console, diff = re.findall(r"```\w+\n(.*?)```", page.read_text(), re.DOTALL)
    command, message = console.split("\n", 1)
    arguments = command.split()[2:]
    monkeypatch.syspath_prepend(tmp_path)

    def check(text, folder):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / arguments[1]).write_text(text)
        return main(arguments), capsys.readouterr().out

    assert f"[{page.stem}]" in message
    assert message in check(source, "broken")[1]
    old, new = ("".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != drop) for drop in "+-")
    status, printed = check(source.replace(old, new), "fixed")
    assert status == 0
    assert f"[{page.stem}]" not in printed


def test_the_index_has_every_page_and_every_kind_that_the_source_names():
    index = (ROOT / "docs/findings/README.md").read_text()
    listed = set(re.findall(r"^\| \[?([a-z-]+)", index, re.MULTILINE))
    source = "".join(path.read_text() for path in (ROOT / "npuviz").rglob("*.py"))
    # A kind is written where a problem or a finding is made. One that is passed by a constant's name is not seen.
    kinds = set(re.findall(r'(?:\bProblem\(|\bmake\(\s*[\w.]*record,)\s*"([a-z-]+)"', source))
    pages = {page.stem for page in PAGES}
    assert pages <= kinds, "the search above has missed some kinds"
    assert kinds <= listed
    assert listed == set(KINDS), "each kind needs its few words in npuviz/record/kinds.py"

"""Each page under docs/findings shows a broken kernel, its message and its fix. All three must be true."""

import re

import pytest
from support import ROOT

from npuviz.cli import main

PAGES = sorted(page for page in (ROOT / "docs/findings").glob("*.md") if page.stem != "README")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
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

"""`npuviz view` on the folder that `npuviz run --save` writes. The folder here is in version 1 of that format."""

import json
import os

import pytest
from support.launches import copy_of_saved

from npuviz.cli import main
from npuviz.formats import launch_index
from npuviz.ui.web.server import Server


@pytest.fixture
def out(tmp_path):
    return copy_of_saved(tmp_path)


@pytest.fixture
def view(out, capsys, monkeypatch):
    """Give the status, what was printed, and the pieces that a page has after some commands."""

    def run(*words, commands=()):
        pieces = {}

        def serve(server):
            since = -1
            for action, *arguments in [("open",), *commands]:
                answer = server.answer(action, arguments, None, since)
                since = answer["version"]
                pieces.update(answer["pieces"])

        monkeypatch.setattr(Server, "serve_forever", serve)
        status = main(["view", str(out), "--no-browser", *map(str, words)])
        return status, "".join(capsys.readouterr()), pieces

    return run


def edit(out, change):
    index = out / "launches.jsonl"
    index.write_bytes(change(index.read_bytes()))


def test_it_lists_each_cause_once_and_opens_on_the_first_error(view):
    status, text, pieces = view()
    assert status == 0 and "3 launches, an estimated" in text and "2 errors and 1 warning" in text
    assert text.count("error[race]: ") == 1 and "In launch 1 and 1 more:" in text and "In the host:" in text
    assert [row["kernel"] for row in pieces["launches"]["launches"]] == ["add", "racing_add", "racing_add"]
    assert (pieces["launches"]["open"], pieces["heading"]["name"], pieces["findings"]["open"]) == (1, "racing_add", 0)


def test_a_page_opens_any_launch_and_steps_through_it(view):
    pieces = view(commands=[("OpenLaunch", 0), ("Step", 1), ("OpenLaunch", 3)])[2]
    assert (pieces["heading"]["name"], pieces["toolbar"]["done"]) == ("add", 1)
    assert "from 0 to 2, not 3" in pieces["launches"]["error"]
    assert view("--launch", 2)[2]["launches"]["open"] == 2


@pytest.mark.slow
def test_html_holds_one_launch(view, out):
    assert "holds launch 1" in view("--html", out / "page.html")[1]
    assert "<title>racing_add " in (out / "page.html").read_text()
    assert view("--html", out / "page.html", "--launch", 0)[0] == 0
    assert "<title>add " in (out / "page.html").read_text()
    for words in (["--html", out / "launches.jsonl"], ["--html", out / "0000-add.npuviz"], ["--launch", -1]):
        assert view(*words)[0] == 2
    assert view()[0] == 0


def test_a_list_that_is_cut_anywhere_keeps_its_whole_lines(out):
    whole = (out / "launches.jsonl").read_bytes()
    for size in range(whole.index(b"\n"), len(whole), 37):
        edit(out, lambda _, size=size: whole[:size])
        index, kept = launch_index.LaunchIndex(out), whole[: size + 1].count(b"\n") - 1
        assert len(index.launches) + len(index.host_findings) == kept
        assert index.is_torn == (b"\n" not in whole[size - 1 : size + 1])


def test_a_torn_end_is_said_and_an_editors_habits_and_later_keys_are_harmless(view, out):
    edit(out, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n") + b'{"later": 1}\n{"launch": {"ke\0\0')
    status, text, _ = view()
    assert status == 0 and "3 launches" in text and "its last entry is missing" in text


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda data: b"", "it is empty"),
        (lambda data: data.decode().encode("utf-16"), "in UTF-8"),
        (lambda data: data.replace(b": 1}", b": 2}", 1), "version 2 of the format"),
        (lambda data: data.replace(b'{"launch"', b'{launch"', 1), "line 2 is damaged"),
        (lambda data: data.replace(b'"error"', b'"fatal"', 1), "line 3 is damaged (launch: findings: severity:"),
        (lambda data: data.replace(b'"estimated_us":', b'"estimated_us": NaN, "_":', 1), "expected a number"),
        (lambda data: data + b"[" * 100_000 + b"\n", "line 6 is damaged"),
        (lambda data: data + b" " * (17 << 20), "line 6 is over 16 MiB"),
    ],
)
def test_a_damaged_list_is_refused_by_its_cause(view, out, change, told):
    edit(out, change)
    status, text, _ = view()
    assert status == 2 and told in text


def test_another_folder_and_a_list_that_is_no_file_are_refused(view, out):
    (out / "launches.jsonl").unlink()
    assert "did not write this folder" in view()[1]
    os.mkfifo(out / "launches.jsonl")
    assert "not a regular file" in view()[1]


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("gone.npuviz", "no such file"),
        (None, "could not save it"),
        ("0000-add.npuviz", "not the run that is listed"),
        *((name, "not one inside the folder") for name in ("../outside", "link", "..", "", "a\0", "\x1b[2J")),
    ],
)
def test_a_launch_that_cannot_be_opened_leaves_the_others(view, out, name, told):
    (out / "link").symlink_to((out / "0001-racing_add.npuviz").rename(out.parent / "outside"))
    edit(out, lambda data: data.replace(b'"0001-racing_add.npuviz"', json.dumps(name).encode()))
    status, text, pieces = view(commands=[("Step", 1), ("OpenLaunch", 2)])
    assert status == 0 and told in text and "\x1b" not in text and pieces["launches"]["open"] == 2
    assert view("--launch", 1)[0] == 2


def test_a_strangers_words_cannot_command_or_flood_the_terminal(view, out):
    words = json.dumps("\x1b]0;x\x07\n\ud800" + "w" * 100_000).encode()
    edit(out, lambda data: data.replace(b'"add"', words).replace(b'"text": "', b'"text": ' + words[:-1]))
    status, text, _ = view()
    assert status == 0 and text.replace("\n", "").isprintable() and len(text) < 30_000

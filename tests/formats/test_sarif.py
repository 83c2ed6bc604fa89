"""`--sarif`, and silenced findings on the command line."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from support import KERNELS
from support.sarif import file_of, path_of, replaced, valid_run

import npuviz
from npuviz.cli import main
from npuviz.formats.sarif import SarifLog
from npuviz.record.edits import Edit, apply_edits
from npuviz.record.finding import Evidence, Finding

RACY = """import npuviz  # 加法 🙂
from npuviz.pto import *
@npuviz.kernel
def kernel(x):
    row = Tile(TileType.Vec, "float32", 1, 8)
    TASSIGN(row, 0)
    TLOAD(row, GlobalTensor(x, (8,)))
    TABS(row, row)  # 🙂"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def only_change(run):
    (change,) = run["results"][0]["fixes"][0]["artifactChanges"]
    return file_of(run, change["artifactLocation"]), change["replacements"]


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_race_has_its_places_its_rule_and_a_fix_that_mends_it(tmp_path, monkeypatch, newline, encoding):
    file, text = tmp_path / "算子 #1/my kernel.py", RACY.replace("\n", newline)
    file.parent.mkdir()
    file.write_bytes(text.encode(encoding))
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(file.parent)
    command = ["check", file.name, "float32:8", "--sarif", "out.sarif"]
    assert main(command) == 1
    run = valid_run("out.sarif")
    (result,), (rule,) = run["results"], run["tool"]["driver"]["rules"]
    places = [location["physicalLocation"] for location in result["locations"] + result["relatedLocations"]]
    assert [place["region"]["startLine"] for place in places] == [7, 8]
    assert places[0]["artifactLocation"]["uri"] == "%E7%AE%97%E5%AD%90%20%231/my%20kernel.py"
    assert result["level"] == "error" and result["message"]["text"].endswith("See also [my kernel.py:8](1).")
    assert path_of(rule["helpUri"]).read_text().startswith("# race") and ".md" not in rule["help"]["markdown"]

    changed, replacements = only_change(run)
    changed.write_bytes(replaced(text, replacements).encode(encoding))
    assert main(command) == 0 and valid_run("out.sarif")["results"] == []


@pytest.mark.slow
def test_the_fix_of_a_cpp_file_is_its_edits(tmp_path):
    source = (KERNELS / "faults/pingpong_refill.cpp").read_text()
    text = ("// 双缓冲\n" + source.rstrip()).replace("\n", "\r\n")
    (tmp_path / "k.cpp").write_bytes(text.encode("utf-8-sig"))
    assert main(["check", "k.cpp", "float32:6x256", "float32:6x256", "6", "-DBUG", "--sarif", "out.sarif"]) == 1
    x = np.ones((6, 256), "f4")
    edits = npuviz.load("k.cpp", defines={"BUG": 1}).launch(x, x * 0, 6).findings[0].edits
    assert replaced(text, only_change(valid_run("out.sarif"))[1]) == apply_edits(text, edits) != text


def test_any_edits_give_what_apply_edits_gives(tmp_path):
    chance, log, cases = random.Random(0), SarifLog(), []
    for number in range(150):
        lines, newline = (
            chance.choices(["a;", "", "🙂 é\f;", "}"], k=chance.randint(0, 4)),
            chance.choice(["\n", "\r\n"]),
        )
        text = newline.join([*lines, "🙂 end"]) + chance.choice(["", newline])
        file = tmp_path / f"{number}.cpp"
        file.write_bytes(text.encode(chance.choice(["utf-8", "utf-8-sig"])))
        actions = ["insert_before", "insert_after", "replace", "delete"]
        chosen = chance.sample(range(1, len(lines) + 2), chance.randint(1, len(lines) + 1))
        edits = tuple(Edit(str(file), line, chance.choice(actions), "new();", indent=" ") for line in chosen)
        evidence = Evidence((), {str(file): text.replace("\r\n", "\n")})
        finding = Finding("race", "error", "{0}", "help", (), 0, evidence, edits)
        log.add(finding)
        cases.append((text, edits))
    log.add(replace(finding, evidence=Evidence((), {str(file): "what was launched"})))
    log.write(tmp_path / "out.sarif")
    *results, of_a_changed_file = valid_run("out.sarif")["results"]
    for (text, edits), result in zip(cases, results, strict=True):
        assert replaced(text, result["fixes"][0]["artifactChanges"][0]["replacements"]) == apply_edits(text, edits)
    assert "fixes" not in of_a_changed_file and of_a_changed_file["message"]["text"].startswith("{{0}}")


def test_check_counts_what_is_silenced_and_passes(tmp_path, capsys):
    (tmp_path / "k.py").write_text(RACY + " npuviz: ignore[race]")
    assert main(["check", "k.py", "float32:8", "--strict", "--sarif", "out.sarif"]) == 0
    assert capsys.readouterr().out.startswith("kernel: no findings, 1 silenced (")
    assert [result["suppressions"] for result in valid_run("out.sarif")["results"]] == [[{"kind": "inSource"}]]
    assert main(["check", "k.py", "float32:8", "--json"]) == 0
    assert [finding["kind"] for finding in json.loads(capsys.readouterr().out)["silenced"]] == ["race"]
    assert main(["check", "k.py", "float32:8", "--sarif", "k.py"]) == 2

"""What `npuviz run` writes for other programs to read."""

import json
import shutil

from support.hosts import HOST_MARKS, PROJECTS, npuviz_run
from support.sarif import valid_run

from npuviz.cli import main

pytestmark = HOST_MARKS


def test_run_reports_each_cause_once_and_counts_what_is_silenced(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = shutil.copytree(PROJECTS / "acl_host", tmp_path / "project")
    lines = (project / "kernel.cpp").read_text().split("\n")
    header = next(number for number, line in enumerate(lines) if "__global__" in line)
    at = next(number for number in range(header, len(lines)) if lines[number].endswith("{"))
    lines[at] += " get_sys_cnt();"
    lines.insert(at + 1, "set_flag(PIPE_MTE3, PIPE_S, EVENT_ID5);  // npuviz: ignore[flag-leak]")
    (project / "kernel.cpp").write_text("\n".join(lines))
    options = ["--strict", "--sarif", "out.sarif", "--json", "out.json", "--save", "saved"]
    status, _, err = npuviz_run(capfd, *options, project / "main.cpp", project / "kernel.cpp")
    assert status == 0 and "1 note and 1 silenced" in err and "warning[" not in err
    results = valid_run("out.sarif")["results"]
    assert [(item["ruleId"], "suppressions" in item) for item in results] == [("timer", False), ("flag-leak", True)]
    assert results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "project/kernel.cpp"
    assert [item["kind"] for item in json.loads((tmp_path / "out.json").read_text())["silenced"]] == ["flag-leak"]
    assert main(["view", "saved", "--html", "page.html"]) == 0 and "1 silenced" in capfd.readouterr().out

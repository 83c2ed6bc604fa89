"""`npuviz run` on C++ hosts."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import KERNELS, ROOT
from support.hosts import HOST_MARKS, PROJECTS, npuviz_run

import npuviz
from npuviz.cli import main

pytestmark = HOST_MARKS
RIGHT = "Ascend910B1: 0 2.5 67.5\n"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Built as a project's own script would: an object, a library, and a program that links to it."""
    folder = shutil.copytree(KERNELS / "hosts", tmp_path_factory.mktemp("hosts") / "算子 one")
    (folder / "build.sh").write_text("""set -e
        cd "$(dirname "$0")"
        source "$ASCEND_HOME_PATH/bin/setenv.bash"
        bisheng -xcce --cce-aicore-arch=dav-c220-vec -O2 -mllvm -cce-aicore-stack-size=0x8000 -MD -c kernels.cpp
        "$ASCEND_TOOLKIT_HOME/bin/bisheng" --cce-fatobj-link -shared kernels.o -o libkernels.so
        bisheng -xc++ -std=c++17 scenarios.cpp -I"$ASCEND_HOME_PATH/include" -L. -L"$ASCEND_HOME_PATH/lib64" \\
            -lkernels -lascendcl -lruntime -Wl,-rpath,'$ORIGIN' -o scenarios
        rm kernels.cpp""")
    assert main(["run", "--", "bash", str(folder / "build.sh")]) == 0
    assert (folder / "kernels.d").read_text().endswith("算子\\ one/shapes.h\n")
    return folder / "scenarios"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("files", [("acl_host/main.cpp", "acl_host/kernel.cpp"), ("single_asc/axpby.asc",)])
def test_a_project_passes_unedited(capfd, files):
    status, out, err = npuviz_run(capfd, *(PROJECTS / file for file in files))
    assert (status, out) == (0, "PASS\n") and err.endswith(": no findings\n")


@pytest.mark.skipif(not Path("/usr/include/gtest").is_dir() and not os.environ.get("CI"), reason="needs GoogleTest")
def test_googletest_and_the_cpu_simulators_calls(capfd):
    status, out, err = npuviz_run(capfd, KERNELS / "hosts/on_the_cpu_simulator.cpp", "--gtest_color=no")
    assert status == 0 and "[  PASSED  ] 2 tests." in out and "2 launches" in err


def test_templates_structs_stored_pointers_and_launches_by_name(capfd, program):
    status, out, err = npuviz_run(capfd, "--arch", "910B3", program, "by-name", "halves", "secure")
    assert status == 0 and err.startswith("npuviz: 3 launches: 1 note\n")
    assert out == "refused\nfrom the host\nfrom the kernel\nhalf 4.5\nstatus 0\nAscend910B3: 104 105 67.5\n"


def test_one_cause_is_printed_once_and_each_launch_is_saved(capfd, program):
    status, _, err = npuviz_run(capfd, "--save", "out", "--json", "report.json", program, "race", "thrice")
    assert status == 1 and err.count("--> kernels.cpp") == 1 and "error[race] in launch 0 and 2 more" in err
    report = json.loads(Path("report.json").read_text())
    assert (report["launches"], report["counts"]["error"], report["findings"][0]["count"]) == (3, 1, 3)
    runs = [npuviz.open_run(path) for path in sorted(Path("out").glob("*.npuviz"))]
    assert [run.findings[0].kind for run in runs] == ["race"] * 3 and "TLOAD(tile, source)" in str(runs[2].findings)
    assert (runs[0].outputs["x"] == np.arange(32)).all()

    Path("out/notes.txt").write_text("mine")
    assert npuviz_run(capfd, "--save", "out", program)[:2] == (0, f"status 0\n{RIGHT}")
    assert sorted(os.listdir("out")) == ["0000-scale.npuviz", "launches.jsonl", "notes.txt"]


@pytest.mark.parametrize(
    ("words", "status", "told"),
    [
        ("no-sync", 0, "warning[host]: `aclrtMemcpy` reads what the launch of `scale<"),
        ("no-sync halves", 0, "the host never waits for `aclrtMemcpyAsync`"),
        ("two-streams", 0, "or order the two streams with an event"),
        ("two-streams event", 0, "2 launches: no findings"),
        ("unfilled", 0, "reads bytes of `x` that nothing has written (128 in `aclrtMalloc#0`)"),
        ("unfilled cleared", 0, "1 launch: no findings"),
        ("short", 0, "warning[out-of-bounds]: `TLOAD` reads 4 elements past the end of `x`, which has 28"),
        ("far", 1, "error[out-of-bounds]: `TLOAD` reads 16 elements past the end of `x`, which has 32"),
        ("freed", 1, "error[use-after-free]: `TLOAD` reads `x` after its memory has been freed"),
        ("host-pointer", 1, "which lies in no allocation; the nearest is `aclrtMalloc#0`"),
        ("long-copy", 1, "outside an allocation (bytes 0 to 256 of `aclrtMalloc#1`, which has 128)"),
        ("free-twice", 1, "`aclrtFree` frees memory a second time (`aclrtMalloc#1`)"),
        ("free-host", 0, "1 launch: 1 warning"),
        ("race fail", 7, "error[race]"),
        ("unmodelled", 2, "kernels.cpp:35: npuviz does not model `comm::TPUT`"),
        ("absent", 2, "the host launches `absent`, but none of its files defines such a kernel"),
    ],
)
def test_what_goes_wrong_is_named(capfd, program, words, status, told):
    outcome = npuviz_run(capfd, program, *words.split())
    assert told in outcome.err and outcome.status == status


def test_a_launch_that_passes_its_limit_names_the_commands_own_option(capfd, program):
    status, out, err = npuviz_run(capfd, "--max-steps", "9", program)
    assert status == 1 and "status 507014" in out and "`max_steps` is --max-steps" in err
    assert npuviz_run(capfd, "--max-steps", "99", program).status == 0


def test_a_hosted_device_lists_the_hosts_findings(program):
    with npuviz.hosting(npuviz.Device()) as device:
        subprocess.run([program, "no-sync"], check=False)
    assert "In the host:\nwarning[host]" in str(device)


def test_strict_fails_on_a_warning_and_a_host_hears_of_a_deadlock(capfd, program):
    assert npuviz_run(capfd, "--strict", program, "no-sync")[:2] == (1, RIGHT)
    status, out, err = npuviz_run(capfd, program, "hang")
    assert status == 1 and "status 507014" in out and "error[deadlock]" in err


def test_the_time_between_events_is_the_estimate_and_says_so(capfd, program):
    _, out, err = npuviz_run(capfd, "--save", "out", program, "time", "thrice")
    launches = [json.loads(line)["launch"] for line in Path("out/launches.jsonl").read_text().splitlines()[1:]]
    assert float(out.split()[2]) == pytest.approx(sum(launch["estimated_us"] for launch in launches) / 1000, rel=1e-4)
    assert err.count("npuviz's estimate") == 1


def is_gone(pid_file):
    return not psutil.pid_exists(int(Path(pid_file).read_text()))


def test_a_crash_leaves_the_launches_so_far_and_no_process(capfd, program):
    status, _, err = npuviz_run(capfd, "--save", "out", program, "orphan", "crash")
    assert status == 128 + signal.SIGSEGV and "Segmentation fault" in err and is_gone("orphan.pid")
    assert (npuviz.open_run("out/0000-scale.npuviz").outputs["out"] == 2.5 * np.arange(32)).all()


def test_a_host_that_hangs_is_stopped_when_its_time_is_up(capfd, program):
    status, _, err = npuviz_run(capfd, "--timeout", "0.5", program, "sleep")
    assert status == 124 and "over 0.5 seconds" in err
    assert not [child for child in psutil.Process().children() if child.name() == "scenarios"]


@pytest.mark.parametrize(("words", "sent"), [("sleep", signal.SIGTERM), ("endless", signal.SIGINT)])
def test_an_interrupt_leaves_the_launches_so_far_and_no_process(program, words, sent):
    command = [sys.executable, "-m", "npuviz", "run", "--save", "out", program, "orphan", "ready", words]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, stderr=subprocess.PIPE) as process:
        while not Path("ready").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(sent)
        told = process.communicate(timeout=120)[1]
    assert b"an interrupt" in told and b"device" not in told and process.returncode == 128 + sent
    assert is_gone("orphan.pid") and not npuviz.open_run("out/0000-scale.npuviz").findings


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (
            '#include "acl/acl.h"\nint main() { aclmdlRICaptureBegin(0); }',
            "main.cpp:2: npuviz does not model `aclmdlRI",
        ),
        ('#include "acl/acl_op.h"\n', "main.cpp:1: npuviz does not model `acl/acl_op.h`"),
        ('extern "C" int rtKernelLaunch(); int main() { rtKernelLaunch(); }', "does not model `rtKernelLaunch`"),
        ('#include "kernel_operator.h"\nAscendC::SortConfig config;', "does not model `AscendC::SortConfig`"),
        ("void Launch(int); int main() { Launch(1); }", "none of its files defines these:\n  Launch(int)\n"),
        ("int main() { retrun 0; }", "main.cpp:1:14: error: use of undeclared identifier 'retrun'"),
    ],
)
def test_a_call_that_we_lack_is_refused_by_name_and_a_typo_is_the_users(capfd, source, told):
    Path("main.cpp").write_text(source)
    status, _, err = npuviz_run(capfd, "main.cpp")
    assert status == 2 and told in err


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_host_files_as_people_save_them(capfd, encoding):
    Path("主 程序.cpp").write_text('// 誠\r\n#include <cstdio>\r\nint main() { std::puts(WORD "好"); }', encoding)
    assert npuviz_run(capfd, "-D", 'WORD="你"', "主 程序.cpp")[:2] == (0, "你好\n")


def test_misuse_is_refused_before_anything_is_lost(capfd, program):
    Path("out").mkdir()
    Path("out/0000-mine.npuviz").write_text("mine")
    for words, told in (
        ((), "needs a program"),
        (("absent.py",), "no such file"),
        (("absent.cpp",), "no such file"),
        (("absent-command",), "cannot start absent-command"),
        (("--save", "out", program), "could replace 0000-mine.npuviz"),
        (("--timeout", "0", program), "--timeout"),
        (("--arch", "a5", program), "was built for a2a3, but the device is an a5"),
    ):
        status, _, err = npuviz_run(capfd, *words)
        assert status == 2 and told in err
    assert Path("out/0000-mine.npuviz").read_text() == "mine"
    alone = subprocess.run([program], capture_output=True, text=True)
    assert "start this program with `npuviz run`" in alone.stderr

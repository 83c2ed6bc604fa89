"""`npuviz run`: run a user's whole program against a modelled device."""

import argparse
import json
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from npuviz.api.device import Device, state_of
from npuviz.api.execution import Interrupted
from npuviz.cli.outputs import check_outputs
from npuviz.formats.launch_folder import LaunchFolder
from npuviz.formats.sarif import SarifLog
from npuviz.targets import CHIPS
from npuviz.util import files
from npuviz.util.errors import ArgumentError, SourceError, UnsupportedError
from npuviz.util.numbers import positive_number, whole_number

if TYPE_CHECKING:
    from npuviz.hosts.report import Cause, Report

_EPILOG = """\
examples:
  npuviz run test_add.py            a torch_npu script
  npuviz run main.cpp kernel.cpp    an ACL or GoogleTest program; its own arguments follow its files
  npuviz run add.asc
  npuviz run -- bash run.sh         any command, such as pytest or make

The host code runs with your rights. Only kernels run in the sandbox.

Exit status: the program's, if that is not 0; else 1 if there is an error, 2 if something could not be run, and 0.
"""
_OPTION_FOR = {"max_steps": "--max-steps", "core_type": "--core-type"}  # a finding's help names those of `launch`
_TIMED_OUT = 124  # as for the command `timeout`


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "run",
        help="run a whole program, and check each kernel that it launches",
        description="Run a program that is written for an Ascend NPU, as it is, and check each launch.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("--arch", default="a2a3", help=f"one of {', '.join(CHIPS)}; default: a2a3")
    option("--save", type=Path, metavar="DIR", help="save every launch in this folder, for `npuviz view`")
    option("--strict", action="store_true", help="exit with 1 on warnings too")
    option("--json", type=Path, metavar="FILE", help="write the findings to this file")
    option("--sarif", type=Path, metavar="FILE", help="write the findings as SARIF, for code scanning")
    option("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro")
    option("-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="search a folder for headers")
    option("--no-auto-sync", action="store_true", help="for Ascend C: as built with --cce-auto-sync=off")
    option("--core-type", choices=("vector", "cube", "mix"), help="for every kernel; default: as built, or inferred")
    option("--max-steps", type=int, metavar="N", help="stop a launch after this many instructions")
    option("--timeout", type=float, metavar="S", help="stop the program after this many seconds")
    option("program", nargs=argparse.REMAINDER, metavar="PROGRAM", help="a script, source files or a command")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    if sys.platform != "linux":
        raise UnsupportedError("`npuviz run` needs Linux, as the vendor's toolkit does")
    from npuviz.hosts.process import Stop
    from npuviz.hosts.report import Report

    words = options.program[1:] if options.program[:1] == ["--"] else options.program
    if not words:
        raise ArgumentError("run needs a program; see `npuviz run --help`")
    if words[0].endswith(".py") and not Path(words[0]).is_file():
        raise SourceError(f"no such file: {words[0]}")
    if options.timeout is not None:
        positive_number("--timeout", options.timeout, below=10**8)
    if options.max_steps is not None:
        whole_number("--max-steps", options.max_steps, lowest=1)
    check_outputs([options.json, options.sarif], Path(words[0]))
    device, report, stop = Device(options.arch), Report(sarif=SarifLog() if options.sarif else None), Stop()
    try:
        with stop.armed(options.timeout):
            status = _host(words, options, device, report)
    except KeyboardInterrupt as interrupt:
        if isinstance(interrupt, Interrupted):
            report.of_launch(interrupt.run)
        is_late = stop.signal == signal.SIGALRM
        reason = f"it ran for over {options.timeout:g} seconds" if is_late else "of an interrupt"
        print(f"npuviz: the program was stopped because {reason}", file=sys.stderr)
        status = _TIMED_OUT if is_late else 128 + (stop.signal or signal.SIGINT)
    if status < 0:
        hint = ". One cause of that is host code that uses a pointer to the device's memory" * (
            status == -signal.SIGSEGV
        )
        print(f"npuviz: the program was ended by signal {-status} ({signal.strsignal(-status)}){hint}", file=sys.stderr)
        status = 128 - status
    if report.sarif:
        script = next((word for word in words if os.path.isfile(word)), words[0])
        for finding in report.host_findings:
            report.sarif.add_of_host(finding, script)
        ending = [f"the program ended with status {status}"] if status else []
        report.sarif.write(options.sarif, [*report.refusals, *ending])
    return _finish(options, report, status)


def _host(words: Sequence[str], options: argparse.Namespace, device: Device, report: "Report") -> int:
    from npuviz.hosts import process, toolkit
    from npuviz.hosts.requests import Hosting
    from npuviz.hosts.server import Server

    state = state_of(device)
    state.launches.keeps_runs = False
    switches = [
        *(f"-D{macro}" for macro in options.defines),
        *(f"-I{Path(folder).absolute()}" for folder in options.include_dirs),
        *["--cce-auto-sync=off"] * options.no_auto_sync,
    ]
    with tempfile.TemporaryDirectory(prefix="npuviz-") as scratch:
        command = _command(words, switches, state.target.name, Path(scratch))
        report.folder = LaunchFolder(options.save) if options.save else None  # only now, as it drops older launches
        with closing(Server(Hosting(state, report, options.core_type, options.max_steps))) as server:
            changes = toolkit.environment(server.path, state.target.name, switches, os.environ)
            return process.run(command, os.environ | changes, server)


def _command(words: Sequence[str], switches: Sequence[str], arch: str, scratch: Path) -> list[str]:
    from npuviz.hosts.compiler import bisheng
    from npuviz.hosts.compiler.options import SOURCE_SUFFIXES

    if words[0].endswith(".py"):
        return [sys.executable, *words]
    if sources := list(takewhile(lambda word: word.endswith(SOURCE_SUFFIXES), words)):
        program = scratch / Path(sources[0]).stem
        bisheng.build_program(sources, switches, arch, program)
        return [str(program), *words[len(sources) :]]
    if words[0].endswith(".sh") and Path(words[0]).is_file():
        return ["bash", *words]
    return list(words)


def _finish(options: argparse.Namespace, report: "Report", program_status: int) -> int:
    print(f"npuviz: {report.summary()}", file=sys.stderr)
    for name, option in _OPTION_FOR.items():
        if any(f"`{name}" in cause.finding.help for cause in report.causes.values()):
            print(f"npuviz: here, the option for `{name}` is {option}", file=sys.stderr)
    if options.save and report.launches:
        print(f"npuviz: to step through them, run `npuviz view {options.save}`", file=sys.stderr)
    counts = report.counts
    has_faults = counts["error"] or (options.strict and counts["warning"])
    status = program_status or (1 if has_faults else 2 if report.refusals else 0)
    if options.json:
        findings, silenced = (list(map(_fields, causes.values())) for causes in (report.causes, report.silenced))
        whole = {"status": status, "program_status": program_status, "launches": report.launches, "counts": counts}
        with files.writing(options.json) as file:
            lists = {"findings": findings, "silenced": silenced, "refusals": report.refusals}
            file.write(json.dumps(whole | lists, indent=2).encode())
    return status


def _fields(cause: "Cause") -> dict[str, object]:
    sites = [{"file": file, "line": line} for file, line in cause.finding.sites]
    return cause.finding._asdict() | {"sites": sites, "first_launch": cause.first_launch, "count": cause.count}

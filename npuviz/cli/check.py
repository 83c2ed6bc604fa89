"""`npuviz check`: launch a kernel and print its findings."""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from npuviz.api.run import Run, record_of
from npuviz.cli import launch_options
from npuviz.cli.outputs import check_outputs
from npuviz.formats.sarif import SarifLog
from npuviz.isa.base import SEVERITIES, Severity
from npuviz.record.finding import Finding
from npuviz.util.phrases import counted

_EPILOG = f"""\
{launch_options.ARGUMENTS_HELP}
Exit status: 0 if there is no error, 1 if there is, 2 if the kernel could not be launched or a file written.

examples:
  npuviz check add.cpp --block-dim 20 x.npy y.npy z=float16:40960 totalLength=40960
  npuviz check AddCustom/ float16:8x2048 y.npy --attr alpha=2
"""


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "check",
        help="find a kernel's races, deadlocks and memory faults",
        description="Launch a kernel once, and print its findings.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    launch_options.add_to(parser)
    option = parser.add_argument
    option("--strict", action="store_true", help="exit with 1 on warnings too")
    option("--json", action="store_true", help="print one JSON object instead of text")
    option("--sarif", type=Path, metavar="FILE", help="write the findings as SARIF, for code scanning")
    option("--html", type=Path, metavar="PAGE", help="write the debugger as one web page, whatever is found")
    option("--save", type=Path, metavar="RUN", help="save the run for `npuviz view`, whatever is found")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    check_outputs([options.html, options.save, options.sarif], options.file)
    with redirect_stdout(sys.stderr):  # what the kernel prints must not mix with the report
        run = launch_options.launch(options, "check")
        severities = [finding.severity for finding in run.findings]
    counts = {severity: severities.count(severity) for severity in SEVERITIES}
    print(json.dumps(_report(run, counts), indent=2) if options.json else _text(run, counts))
    if options.sarif:
        _write_sarif(run, options.sarif)
    if options.save:
        run.save(options.save)
    if options.html:
        run.to_html(options.html)
    return int(bool(counts["error"] or (options.strict and counts["warning"])))


def _write_sarif(run: Run, path: Path) -> None:
    log = SarifLog()
    for finding in run.findings:
        log.add(finding)
    for finding in run.findings.silenced:
        log.add(finding, is_silenced=True)
    log.write(path)


def _text(run: Run, counts: dict[Severity, int]) -> str:
    record = record_of(run)
    launch = record.launch
    tally = ", ".join(counted(count, severity) for severity, count in counts.items() if count) or "no findings"
    tally += f", {len(run.findings.silenced)} silenced" * bool(run.findings.silenced)
    setting = f"{launch.target.chip or launch.target.name}, {launch.core_type}, {counted(len(launch.cores), 'core')}"
    return "\n\n".join(
        [*map(str, run.findings), f"{launch.name}: {tally} ({setting}, {counted(record.steps, 'step')})"]
    )


def _report(run: Run, counts: dict[Severity, int]) -> dict[str, Any]:
    launch = record_of(run).launch
    return {
        "kernel": launch.name,
        "arch": launch.target.name,
        "core_type": launch.core_type,
        "block_dim": launch.block_dim,
        "steps": record_of(run).steps,
        "counts": counts,
        "findings": [_fields(finding) for finding in run.findings],
        "silenced": [_fields(finding) for finding in run.findings.silenced],
    }


def _fields(finding: Finding) -> dict[str, Any]:
    fields = {
        name: getattr(finding, name) for name in ("kind", "severity", "message", "help", "lines", "cores", "step")
    }
    return fields | {"sites": [site._asdict() for site in finding.sites], "text": str(finding)}

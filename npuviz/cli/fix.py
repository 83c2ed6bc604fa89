"""`npuviz fix`: repair a kernel's sync, and print the diff."""

import argparse
import sys
from collections.abc import Callable
from contextlib import redirect_stdout

from npuviz.api.run import record_of
from npuviz.checks.repairing import repaired
from npuviz.cli import launch_options
from npuviz.util import diffs, source_files
from npuviz.util.paths import printable
from npuviz.util.phrases import listed

_EPILOG = f"""\
{launch_options.ARGUMENTS_HELP}
Only the diff goes to the standard output, so it can be piped to `git apply`.

Exit status: 0 if no error is left, 1 if one is, 2 if the kernel could not be launched or a file written.

example:
  npuviz fix add.cpp --block-dim 20 x.npy y.npy z=float16:40960 totalLength=40960 --write
"""


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "fix",
        help="repair a kernel's flags and barriers",
        description="Launch a kernel, make its findings' edits, prove them by a second launch, and print the diff.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    launch_options.add_to(parser)
    option = parser.add_argument
    option("--write", action="store_true", help="make the edits in the files too")
    option("--tidy", action="store_true", help="also drop sync that orders nothing, and narrow barriers on all pipes")
    option("--strict", action="store_true", help="exit with 1 if a warning is left, too")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    with redirect_stdout(sys.stderr):  # what the kernel prints must not mix with the diff
        run = launch_options.launch(options, "fix")
        repair = repaired(record_of(run), run.findings, tidy=options.tidy)
    if texts := repair.texts:
        sys.stdout.flush()
        sys.stdout.buffer.write(diffs.unified(texts))
        sys.stdout.flush()
    print(repair.verdict, *repair.remaining, sep="\n\n", file=sys.stderr)
    if texts and options.write:
        source_files.rewrite(*({file: pair[side] for file, pair in texts.items()} for side in (0, 1)))
        print(f"Wrote {printable(listed(texts))}.", file=sys.stderr)
    return int(any(options.strict or finding.severity == "error" for finding in repair.remaining))

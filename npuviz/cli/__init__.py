"""The `npuviz` command. Each subcommand's module has an `add_parser`, which sets a `run` that gives the exit status."""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from npuviz.cli import check, dap, fix, lab, run, view
from npuviz.util.errors import Error

_COMMANDS = (run, check, fix, view, dap, lab)
_MISUSE = 2


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="npuviz", description="See, learn and debug Ascend NPU kernels, with no NPU.")
    parser.add_argument("--version", action="version", version=f"npuviz {version('npuviz')}")
    subparsers = parser.add_subparsers(required=True, metavar="command")
    for command in _COMMANDS:
        command.add_parser(subparsers.add_parser)
    options, extra = parser.parse_known_args(argv)
    options.extra = extra
    if options.extra and not getattr(options, "takes_extra", False):
        parser.error(f"unrecognized arguments: {' '.join(options.extra)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a CI log need not be Unicode
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"npuviz: warning: {message}", file=sys.stderr)
            status: int = options.run(options)
    except Error as error:
        print(f"npuviz: {error}", file=sys.stderr)
        return _MISUSE
    except MemoryError:  # a traceback would exit with 1, which says that the kernel has an error
        print("npuviz: this needs more memory than the process may use", file=sys.stderr)
        return _MISUSE
    return status

"""`npuviz dap`: be an editor's debug adapter, on standard input and output."""

import argparse
import io
import os
import shlex
import sys
import zipfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any, NoReturn

from npuviz.api.run import Run, debugger_of, open_run
from npuviz.cli import check, launch_options
from npuviz.debugger.debugger import Debugger
from npuviz.formats.launch_folder import INDEX
from npuviz.ui.dap.adapter import Adapter
from npuviz.ui.dap.wire import Console, Wire, field
from npuviz.util.errors import ArgumentError, SourceError


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add(
        "dap",
        help="be the debug adapter of an editor, such as VS Code",
        description="Speak the Debug Adapter Protocol on standard input and output. An editor starts this by itself.",
    )
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    runs: list[Run] = []  # a debugger holds its run only weakly, and conditions use it

    def launch(asked: dict[str, Any]) -> Debugger:
        runs.append(_launch(asked))
        return debugger_of(runs[-1])

    wire = _private_wire()
    console = io.TextIOWrapper(io.BufferedWriter(Console(wire)), "utf-8", errors="replace", line_buffering=True)
    with suppress(BrokenPipeError), redirect_stdout(console):
        Adapter(wire, launch).serve()
    return 0


def _private_wire() -> Wire:
    """Take standard input and output for the protocol alone, so that no kernel or child process can touch them."""
    wire = Wire(open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return wire


def _launch(asked: dict[str, Any]) -> Run:
    if folder := field(asked, "cwd", str, ""):
        try:
            os.chdir(folder)
        except OSError as error:
            raise SourceError(f"cannot work in {folder}: {error.strerror}") from None
    program = Path(field(asked, "program", str)).expanduser().absolute()
    words = _words(asked.get("args") or [])
    if (program / INDEX).is_file():
        raise ArgumentError(f"{program} holds a program's launches; give one of its .npuviz files as `program`")
    try:
        if program.suffix != ".npuviz" and not (program.is_file() and zipfile.is_zipfile(program)):
            return _launch_as_check(program, words)
        if words:
            raise ArgumentError("a saved run takes no `args`")
        return open_run(program)
    finally:
        sys.stdout.flush()


def _words(args: object) -> list[str]:
    """Take a list, or one string as it would be typed in a shell."""
    if isinstance(args, str):
        try:
            return shlex.split(args)
        except ValueError as error:
            raise ArgumentError(f"`args` cannot be split into words: {error}") from None
    if not isinstance(args, list) or not all(type(word) in (str, int, float) for word in args):
        raise ArgumentError("`args` must be a list of the words of `npuviz check`, or one string of them")
    return [str(word) for word in args]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"in `args`: {message}")


def _launch_as_check(program: Path, words: list[str]) -> Run:
    parser = _Parser(add_help=False, allow_abbrev=False)
    check.add_parser(lambda *_, **__: parser)
    options, extra = parser.parse_known_args([str(program), *words])
    options.extra = extra
    return launch_options.launch(options, "check")

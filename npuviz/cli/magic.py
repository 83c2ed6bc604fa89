"""The `%%pto` and `%%ascendc` cell magics: C++ in a cell becomes a kernel."""

import argparse
import keyword
import re
import shlex
from pathlib import Path
from typing import Any, NoReturn

from npuviz.api.arguments import parse_defines
from npuviz.api.kernel import Kernel, load, program_of
from npuviz.api.outdated import OutdatedKernel
from npuviz.util.errors import ArgumentError, Error

_USAGE = "[NAME] [--entry ENTRY] [--arch ARCH] [-D NAME=VALUE] [-I FOLDER] [--no-auto-sync]"
# An `.asc` file is Ascend C even with no include. Otherwise the includes tell the language.
_FILES = {"pto": "cell.cpp", "ascendc": "cell.asc"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"{message}. Usage: %%{self.prog} {_USAGE}")


def _options(magic: str, line: str) -> argparse.Namespace:
    parser = _Parser(magic, add_help=False)
    parser.add_argument("name", nargs="?")
    parser.add_argument("--entry")
    parser.add_argument("--arch", default="a2a3")
    parser.add_argument("-D", action="append", default=[], dest="defines")
    parser.add_argument("-I", action="append", default=[], dest="folders")
    parser.add_argument("--no-auto-sync", action="store_false", dest="auto_sync")
    try:
        words = shlex.split(line)
    except ValueError as error:
        parser.error(str(error))
    options = parser.parse_args(words)
    if options.name and (not options.name.isidentifier() or keyword.iskeyword(options.name)):
        parser.error(f"{options.name!r} cannot be the name of a variable")
    return options


def compile_cell(line: str, cell: str, magic: str = "pto") -> tuple[str, Kernel]:
    """Give the variable to bind, and the kernel."""
    from npuviz.util import build_cache

    options = _options(magic, line)
    # The magic's own line is kept, so that the lines are numbered as the cell's are.
    text = f"// %%{magic} {options.name or ''}\n{cell}"
    path = build_cache.obtain(
        f"cell-{build_cache.digest(text)}/{_FILES[magic]}", lambda out: out.write_bytes(text.encode())
    )
    defines = parse_defines(options.defines)
    try:
        kernel = load(
            path,
            options.entry,
            arch=options.arch,
            defines=defines,
            include_dirs=[Path.cwd(), *options.folders],
            auto_sync=options.auto_sync,
        )
    except Error as error:
        raise type(error)(str(error).replace(str(path.resolve()), "cell").replace(path.name, "the cell")) from None
    return options.name or program_of(kernel).name.partition("<")[0].rpartition("::")[2], kernel


def _meant_names(magic: str, line: str, cell: str) -> list[str]:
    """Give the variables that a cell which failed may have been meant to bind."""
    try:
        name = _options(magic, line).name
    except ArgumentError:
        first_word = re.match(r"\s*(\w+)", line)
        name = first_word and first_word[1]
    return [name] if name else re.findall(r"\bvoid\s+(\w+)", cell)


def register(shell: Any) -> None:
    _register(shell, "pto", "PTO C++")
    _register(shell, "ascendc", "Ascend C")


def _register(shell: Any, magic: str, language: str) -> None:
    def run(line: str, cell: str) -> Kernel:
        try:
            name, kernel = compile_cell(line, cell, magic)
        except BaseException:  # an interrupt leaves the old kernel behind too
            for name in _meant_names(magic, line, cell):
                if isinstance(old := shell.user_ns.get(name), Kernel):
                    shell.user_ns[name] = OutdatedKernel(old, name)
            raise
        shell.user_ns[name] = kernel
        return kernel

    run.__doc__ = (
        f"Compile the cell as {language}, and bind the kernel to NAME, or else to its own name.\n\n%%{magic} {_USAGE}"
    )
    run._ipython_magic_no_var_expand = True  # type: ignore[attr-defined]  # noqa: SLF001 (IPython's name)
    shell.register_magic_function(run, "cell", magic)

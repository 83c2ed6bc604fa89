"""The `%%pto` cell magic: C++ in a cell becomes a kernel."""

import argparse
import keyword
import shlex
from pathlib import Path
from typing import Any, NoReturn

from npuviz.api.arguments import parse_defines
from npuviz.api.kernel import Kernel, load, program_of
from npuviz.util.errors import ArgumentError, Error

_USAGE = "%%pto [NAME] [--entry ENTRY] [--arch ARCH] [-D NAME=VALUE] [-I FOLDER]"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"{message}. Usage: {_USAGE}")


def _options(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False)
    parser.add_argument("name", nargs="?")
    parser.add_argument("--entry")
    parser.add_argument("--arch", default="a2a3")
    parser.add_argument("-D", action="append", default=[], dest="defines")
    parser.add_argument("-I", action="append", default=[], dest="folders")
    try:
        words = shlex.split(line)
    except ValueError as error:
        parser.error(str(error))
    options = parser.parse_args(words)
    if options.name and (not options.name.isidentifier() or keyword.iskeyword(options.name)):
        parser.error(f"{options.name!r} cannot be the name of a variable")
    return options


def compile_cell(line: str, cell: str) -> tuple[str, Kernel]:
    """Give the variable to bind, and the kernel."""
    from npuviz.frontends.cpp import cache

    options = _options(line)
    # The magic's own line is kept, so that the lines are numbered as the cell's are.
    text = f"// %%pto {options.name or ''}\n{cell}"
    path = cache.obtain(f"cell-{cache.digest(text)}/cell.cpp", lambda out: out.write_bytes(text.encode()))
    defines = parse_defines(options.defines)
    try:
        kernel = load(
            path, options.entry, arch=options.arch, defines=defines, include_dirs=[Path.cwd(), *options.folders]
        )
    except Error as error:
        raise type(error)(str(error).replace(str(path.resolve()), "cell").replace(path.name, "the cell")) from None
    return options.name or program_of(kernel).name.partition("<")[0].rpartition("::")[2], kernel


def register(shell: Any) -> None:
    def pto(line: str, cell: str) -> Kernel:
        name, kernel = compile_cell(line, cell)
        shell.user_ns[name] = kernel
        return kernel

    pto.__doc__ = f"Compile the cell as PTO C++, and bind the kernel to NAME, or else to its own name.\n\n{_USAGE}"
    pto._ipython_magic_no_var_expand = True  # type: ignore[attr-defined]  # noqa: SLF001 (IPython's name)
    shell.register_magic_function(pto, "cell")

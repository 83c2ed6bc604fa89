"""The words of a command that say which kernel to launch, and with what."""

import argparse
import runpy
import sys
from pathlib import Path
from typing import Any

from npuviz.api.arguments import parse_defines
from npuviz.api.kernel import Kernel, load, program_of
from npuviz.api.run import Run
from npuviz.cli import values
from npuviz.frontends.program import Parameter
from npuviz.hosts.operators.operator import definition_of, load_operator
from npuviz.targets import CHIPS, by_name
from npuviz.util.errors import ArgumentError, CompileError, EntryError, Error, SourceError

ARGUMENTS_HELP = """\
Give the kernel's arguments in order, or as name=value:
  40960, 0.5, none        a number, or a null pointer
  x.npy                   an array saved by NumPy
  x.bin[:dtype[:shape]]   raw bytes, of the parameter's type unless one is given
  float16:20x2048         a made-up array: random floats or zero integers, unless :zeros or :random follows
  [x.npy,y.npy]           a list of tensors
"""


def add_to(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    sources = "PTO C++, Ascend C, a .py file that defines an @npuviz.kernel, or the folder of an operator project"
    option("file", type=Path, metavar="FILE", help=sources)
    option("values", nargs="*", default=[], metavar="ARG", help="the kernel's arguments; see below")
    option(
        "--entry", metavar="NAME", help="the kernel, template instance, host wrapper or operator, if there are several"
    )
    pairs: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME=VALUE"}
    option("--attr", dest="attrs", help="an operator's attribute", **pairs)
    option("--output", dest="outputs", help="an operator's output, as a shape such as 20x2048 or as an array", **pairs)
    option("--arch", help=f"one of {', '.join(CHIPS)}; default: a2a3")
    option("--block-dim", type=int, metavar="N", help="the number of blocks; default: 1")
    option("--core-type", choices=("vector", "cube", "mix"), help="default: inferred")
    option("-D", dest="defines", action="append", default=[], metavar="NAME[=VALUE]", help="define a macro")
    option("-I", dest="include_dirs", action="append", default=[], metavar="DIR", help="search a folder for headers")
    option("--no-auto-sync", action="store_true", help="for Ascend C: as built with --cce-auto-sync=off")
    option("--max-steps", type=int, metavar="N", help="stop the launch after this many instructions")
    option("--max-scalar-seconds", type=float, metavar="S", help="stop scalar code that runs this long by itself")
    option("--no-values", action="store_true", help="skip the arithmetic, and the checks that need it")
    parser.set_defaults(takes_extra=True)


def launch(options: argparse.Namespace, command: str) -> Run:
    # argparse hands over the arguments that follow an option as extras.
    if unknown := [text for text in options.extra if text.startswith("-") and not text[1:].lstrip(".")[:1].isdigit()]:
        raise ArgumentError(f"{command} has no option {unknown[0]}; see `npuviz {command} --help`")
    names = ("block_dim", "core_type", "max_steps", "max_scalar_seconds")
    settings = {name: given for name in names if (given := getattr(options, name)) is not None}
    launcher = _launch_operator if options.file.expanduser().is_dir() else _launch_kernel
    return launcher(options, [*options.values, *options.extra], {"values": not options.no_values, **settings})


def _launch_kernel(options: argparse.Namespace, texts: list[str], settings: dict[str, Any]) -> Run:
    if options.attrs or options.outputs:
        raise ArgumentError("--attr and --output are for the folder of an operator project")
    kernel = _python_kernel(options) if options.file.suffix.lower() == ".py" else _cpp_kernel(options)
    positional, named = values.parse(texts, program_of(kernel).parameters)
    return kernel.launch(*positional, args=named, **settings)


def _launch_operator(options: argparse.Namespace, texts: list[str], settings: dict[str, Any]) -> Run:
    operator = load_operator(
        options.file,
        options.entry,
        arch="a2a3" if options.arch is None else options.arch,
        defines=parse_defines(options.defines),
        include_dirs=options.include_dirs,
        auto_sync=False if options.no_auto_sync else None,
    )
    definition = definition_of(operator)
    positional, named = values.parse(texts, [Parameter(operand.name, "pointer") for operand in definition.inputs])
    attrs = values.attributes(options.attrs, [item.name for item in definition.attributes if item.kind == "String"])
    return operator.launch(*positional, args=named, attrs=attrs, outputs=values.outputs(options.outputs), **settings)


def _cpp_kernel(options: argparse.Namespace) -> Kernel:
    defines = parse_defines(options.defines)
    arch = "a2a3" if options.arch is None else options.arch
    folders, auto_sync = options.include_dirs, not options.no_auto_sync
    return load(options.file, options.entry, arch=arch, defines=defines, include_dirs=folders, auto_sync=auto_sync)


def _python_kernel(options: argparse.Namespace) -> Kernel:
    file = options.file
    if options.defines or options.include_dirs or options.no_auto_sync:
        raise ArgumentError("-D, -I and --no-auto-sync are for C++ kernels")
    if not file.is_file():
        raise SourceError(f"there is no file {file}")
    sys.path.insert(0, str(file.resolve().parent))  # as `python FILE` does, so that it finds its neighbours
    try:
        names = runpy.run_path(str(file))
    except Error:
        raise
    except (Exception, SystemExit) as error:
        raise CompileError(f"running {file} raised {type(error).__name__}: {error}") from error
    kernels = {name: value for name, value in names.items() if isinstance(value, Kernel)}
    entry = next(iter(kernels)) if options.entry is None and len(kernels) == 1 else options.entry
    if entry not in kernels:
        choice = f"choose one with --entry: {', '.join(kernels)}" if kernels else "mark one with @npuviz.kernel"
        raise EntryError(f"{file} has no {f'kernel `{entry}`' if entry else 'single kernel'}; {choice}")
    target = program_of(kernels[entry]).target
    if options.arch is not None and (
        (asked := by_name(options.arch)).name != target.name or asked.chip not in ("", target.chip)
    ):
        raise ArgumentError(
            f"`{entry}` is for {target.chip or target.name}; a Python kernel chooses with @npuviz.kernel(arch=...)"
        )
    return kernels[entry]

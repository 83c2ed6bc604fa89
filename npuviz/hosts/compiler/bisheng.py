"""The command itself."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from npuviz.frontends.cpp import dialect, vendor_names
from npuviz.frontends.cpp.compile_limits import Rejection
from npuviz.hosts.compiler import library, native, objects
from npuviz.hosts.compiler.options import Options, Source, parse
from npuviz.util.errors import ArgumentError, CompileError, Error, SourceError, UnsupportedError

ARCH_VARIABLE = "NPUVIZ_ARCH"  # the family to build for, where the command line names none
SWITCHES_VARIABLE = "NPUVIZ_SWITCHES"
_VENDORS_CALL = re.compile(r"acl[A-Z]\w*|acl(?:rt|nn|op|mdl|prof|rtc)\w+|ACL_\w+|rt[A-Z]\w+|Hccl\w+")
_VENDORS_HEADER = re.compile(r"'((?:acl|aclnn|runtime|hccl|torch_npu|tiling|register|graph)[/_][^']*)' file not found")
_MAX_LINES = 40


def main(arguments: Sequence[str]) -> int:
    if set(arguments) & {"--version", "-v", "-V"} and all(word.startswith("-") for word in arguments):
        print(f"npuviz {version('npuviz')}, standing in for bisheng with clang")
        return 0
    try:
        switches = shlex.split(os.environ.get(SWITCHES_VARIABLE, ""))
        build(parse([*arguments, *switches]), os.environ.get(ARCH_VARIABLE, "a2a3"))
    except Error as error:
        print(f"bisheng (npuviz): {error}", file=sys.stderr)
        return 1
    return 0


def build_program(sources: Sequence[str], switches: Sequence[str], arch: str, output: Path) -> None:
    """Build source files that come with no build script."""
    options = parse([*switches, *sources, "-o", str(output)])
    texts = (source for one in options.sources for source in objects.read(one, options).values())
    if any(header.startswith("gtest/") for source in texts for header in dialect.includes(source)):
        options.inputs += ["-lgtest_main", "-lgtest"]  # the first is an archive, so a `main` of the user's comes first
    build(options, arch)


def build(options: Options, usual_arch: str) -> None:
    sources = options.sources
    if not sources and all(str(word).startswith("-") for word in options.inputs):
        raise ArgumentError("no input files")
    if options.only_compiles and options.output and len(sources) > 1:
        raise ArgumentError("with -c and several sources, -o cannot name all their object files")
    with tempfile.TemporaryDirectory(prefix="npuviz-") as scratch, _explained():
        outputs: dict[Source | str, Path] = {
            source: (options.output or Path(f"{source.path.stem}.o"))
            if options.only_compiles
            else Path(scratch, f"{n}.o")
            for n, source in enumerate(sources)
        }
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            arch = options.arch or usual_arch
            for job in [pool.submit(objects.compile_source, one, options, arch, outputs[one]) for one in sources]:
                job.result()
        if not options.only_compiles:
            inputs = [outputs.get(item, item) for item in options.inputs]
            # A kernel that is launched by name has no symbol by which the linker would keep its library.
            native.link(
                "-Wl,--no-as-needed", *map(str, inputs), *library.link_options(), "-o", options.output or "a.out"
            )


@contextmanager
def _explained() -> Iterator[None]:
    """Refuse by name what we lack of the vendor's, and pass the user's own errors on."""
    try:
        yield
    except Rejection as rejection:
        output = str(rejection)
        if lacked := _lacked(output):
            raise UnsupportedError(
                "\n".join(f"{where}npuviz does not model `{name}`" for name, where in lacked.items())
            ) from None
        if re.search(r"'gtest/[^']*' file not found|cannot find -lgtest", output):
            raise SourceError("this program needs GoogleTest; on Debian or Ubuntu, install libgtest-dev") from None
        if undefined := dict.fromkeys(re.findall(r"undefined reference to .(.*).$", output, re.MULTILINE)):
            heading = "the host program did not build, because none of its files defines these:"
            advice = "name every source file and library that its own build uses, and give that build's macros with -D"
            names = [f"  {name}" for name in undefined][:_MAX_LINES]
            raise CompileError("\n".join([heading, *names, advice])) from None
        lines = [line for line in output.splitlines() if not line.startswith("In file included from <built-in>")]
        raise CompileError("\n".join(["the host program did not build:", *lines[:_MAX_LINES]])) from None


def _lacked(output: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for where, message in re.findall(r"^(.+?:\d+):\d+: (?:fatal )?error: (.*)", output, re.MULTILINE):
        header, name = _VENDORS_HEADER.match(message), vendor_names.unknown_name(message)
        if header or (_VENDORS_CALL.fullmatch(name) and not _is_declared(name)):
            found.setdefault(header[1] if header else name, f"{where}: ")
        elif "::" in (qualified := vendor_names.lacked(message, is_ascendc=True)):
            found.setdefault(qualified, f"{where}: ")
    for name in re.findall(r"undefined reference to .(\w+)", output):
        if _VENDORS_CALL.fullmatch(name):
            found.setdefault(name, "")
    return found


def _is_declared(name: str) -> bool:
    """If so, it is an include that is missing."""
    return any(re.search(rf"\b{name}\b", header.read_text("utf-8")) for header in native.INCLUDE.rglob("*.h"))

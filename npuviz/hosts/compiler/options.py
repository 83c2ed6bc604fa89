"""Reads `bisheng`'s command line."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from npuviz.targets import FAMILIES, Target
from npuviz.util.errors import ArgumentError, UnsupportedError, errors_in
from npuviz.util.phrases import listed
from npuviz.util.text import decode

SOURCE_SUFFIXES = (".asc", ".cce", ".cpp", ".cc", ".cxx", ".c")
_WITH_VALUE = ("-isystem", "-idirafter", "-iquote", "-include", "-MF", "-MT", "-MQ", *"-o -x -I -D -U -L -l".split())
_CHIP_OPTION = re.compile(r"--(?:npu-arch|npu-soc|cce-aicore-arch|cce-soc-version)=(.*)")
_DROPPED = re.compile(r"--?cce-|-Xhost-|-Xaicore-|--?asc-|--sanitizer|-W(?![la],)|-stdlib=|-O|-g|-f(?i:pi[ce])$")
_BUILT = re.compile(r"\.(?:o|a|so[.\d]*)$")
_FOR_LINKER = re.compile(r"-Wl,|-(?:shared|static.*|pthread|fopenmp.*|rdynamic|pie|no-pie|s|fuse-ld=.*)$")


class Source(NamedTuple):
    path: Path
    language: str  # as `-x` gave it, or empty


@dataclass
class Options:
    inputs: list[Source | str] = field(default_factory=list)  # sources, and the linker's words, in order
    output: Path | None = None
    only_compiles: bool = False
    macros: list[str] = field(default_factory=list)
    include_dirs: list[Path] = field(default_factory=list)
    standard: str = ""
    for_clang: list[str] = field(default_factory=list)
    dependency_file: list[str] = field(default_factory=list)  # the options that ask for one
    arch: str | None = None
    core_type: str | None = None
    auto_sync: bool = True

    @property
    def sources(self) -> list[Source]:
        return [item for item in self.inputs if isinstance(item, Source)]


def parse(arguments: Sequence[str]) -> Options:
    options, language = Options(), ""
    words = _expanded(arguments)
    for word in words:
        if word in ("-mllvm", "-Xlinker", "-Xclang"):
            value = next(words, "")
            options.inputs += [word, value] if word == "-Xlinker" else []
            options.for_clang += [word, value] if word == "-Xclang" else []
        elif name := next((name for name in _WITH_VALUE if word.startswith(name)), None):
            if (value := word.removeprefix(name) or next(words, "")) == "":
                raise ArgumentError(f"the option {name} needs a value")
            language = value if name == "-x" else language
            _take(options, name, value)
        elif word.startswith("-"):
            _switch(options, word)
        elif word.endswith(SOURCE_SUFFIXES) or (language not in ("", "none") and not _BUILT.search(word)):
            options.inputs.append(Source(Path(word).absolute(), language))
        else:
            options.inputs.append(word)
    return options


def _expanded(arguments: Sequence[str]) -> Iterator[str]:
    for word in arguments:
        if word.startswith("@") and Path(word[1:]).is_file():
            with errors_in(Path(word[1:])):
                yield from shlex.split(decode(Path(word[1:]).read_bytes()))
        else:
            yield word


def _take(options: Options, name: str, value: str) -> None:
    match name:
        case "-o":
            options.output = Path(value).absolute()
        case "-I" | "-isystem" | "-iquote" | "-idirafter":
            options.include_dirs.append(Path(value).resolve())
        case "-D":
            options.macros.append(value if "=" in value else f"{value}=1")
        case "-U":
            options.macros = [macro for macro in options.macros if macro.partition("=")[0] != value]
        case "-L" | "-l":
            options.inputs.append(name + value)
        case "-MF" | "-MT" | "-MQ":
            options.dependency_file += [name, value]
        case "-include":
            options.for_clang += [name, value]


def _switch(options: Options, word: str) -> None:
    if chip := _CHIP_OPTION.fullmatch(word):
        _choose_chip(options, word, chip[1])
    elif word.startswith("--cce-soc-core-type="):
        options.core_type = {"cubecore": "cube", "veccore": "vector"}.get(word.partition("=")[2].lower(), "mix")
    elif word.startswith("--cce-auto-sync"):
        options.auto_sync = not word.endswith(("=off", "=false"))
    elif re.fullmatch(r"--cce-pto-auto\S*", word):
        options.macros.append("__PTO_AUTO__=1")
    elif word == "-c":
        options.only_compiles = True
    elif word in ("-E", "-S", "-M", "-MM"):
        raise UnsupportedError(f"npuviz's `bisheng` compiles and links, and does not model the option {word}")
    elif word in ("-MD", "-MMD", "-MP"):
        options.dependency_file.append(word)
    elif word.startswith("-std="):
        options.standard = word
    elif _FOR_LINKER.match(word):
        options.inputs.append(word)
    elif not _DROPPED.match(word):
        options.for_clang.append(word)


def _choose_chip(options: Options, word: str, value: str) -> None:
    options.arch = next((name for name, family in FAMILIES.items() if _is_of(family, value.upper())), None)
    if options.arch is None:
        raise UnsupportedError(f"npuviz does not model the chip of {word}; it has {listed(FAMILIES)}")
    if value.startswith("dav-"):
        options.core_type = "vector" if value.endswith("-vec") else "cube" if value.endswith("-cube") else "mix"


def _is_of(family: Target, chip: str) -> bool:
    """A chip goes by the number in one of its macros, as dav-2201 and dav-c220-vec do, or by a product's name."""
    if number := re.fullmatch(r"DAV-(\w+)(?:-VEC|-CUBE)?", chip):
        return not {f"__NPU_ARCH__={number[1]}", f"__DAV_{number[1]}__"}.isdisjoint(family.macros)
    name = chip.removeprefix("ASCEND")
    return name != "910" and any(product.startswith(name) for product in family.products)  # the plain 910 is older

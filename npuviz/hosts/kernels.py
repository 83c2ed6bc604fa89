"""The kernels that hosts have asked for, and their arguments as hosts send them."""

import re
import struct
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from npuviz import targets
from npuviz.api.device_state import DevicePointer
from npuviz.frontends.cpp.build import Unit
from npuviz.frontends.cpp.compile_limits import CompileLimits
from npuviz.frontends.cpp.operator_project import KEY, host_files
from npuviz.frontends.cpp.program import CppProgram
from npuviz.frontends.program import Parameter
from npuviz.hosts.compiler.module import Module
from npuviz.isa.dtypes import Array
from npuviz.util.errors import ArgumentError

# No option of `load` can be passed here, so these are wider than its own.
_MAX_SOURCE_BYTES, _MAX_COMPILE_SECONDS, _MAX_COMPILE_BYTES = 64 << 20, 300, 8 << 30


class _Sort(IntEnum):
    """`NpuvizSort` in include/npuviz/host_api.h."""

    BYTES, SIGNED, UNSIGNED, REAL = range(4)


_FORMATS = {_Sort.SIGNED: "=q", _Sort.UNSIGNED: "=Q", _Sort.REAL: "=d"}


class Loaded(NamedTuple):
    program: CppProgram
    core_type: str | None  # what the compiler's options ask for, unless the kernel has its own idea


@lru_cache(maxsize=64)
def load(packed: bytes, signature: str, tiling_key: int | None) -> Loaded:
    module = Module.unpacked(packed)
    texts = {Path(path): source for path, source in module.texts.items()}
    macros = (*module.macros, *([] if tiling_key is None else [f"{KEY}={tiling_key}"]))
    limits = CompileLimits(_MAX_SOURCE_BYTES, _MAX_COMPILE_SECONDS, _MAX_COMPILE_BYTES)
    folders = tuple(map(Path, module.include_dirs))
    hosts = host_files(texts, folders, _MAX_SOURCE_BYTES)
    unit = Unit(texts, targets.by_name(module.arch), macros, folders, limits, hosts, is_only_for_kernels=True)
    program = CppProgram.of_unit(unit, entry_of(signature), auto_sync=module.auto_sync)
    # For a whole core, Ascend C's compiler looks at what a kernel uses. PTO's is a mixed one if it tells them apart.
    is_open = module.core_type == "mix" and (unit.is_ascendc or not any(map(unit.is_written_for, unit.target.kinds)))
    return Loaded(program, None if is_open or program.declares_cores else module.core_type)


def entry_of(signature: str) -> str:
    """Take the name and template arguments out of a demangled signature: `void ns::add<half, 8>(half*)`."""
    name, depth = signature.replace("(anonymous namespace)::", "").removeprefix("void "), 0
    for bracket in reversed(list(re.finditer(r"[()]", name))):
        depth += 1 if bracket[0] == ")" else -1
        if not depth:
            return name[: bracket.start()]
    return name


def split(words: Sequence[int], payload: bytes) -> tuple[list[bytes | int | float], str]:
    """Give a launch's arguments, and the kernel's signature, which follows them."""
    values: list[bytes | int | float] = []
    at = 0
    for sort, size_bytes in zip(words[::2], words[1::2], strict=True):
        data, at = payload[at : at + size_bytes], at + size_bytes
        values.append(data if sort == _Sort.BYTES else struct.unpack(_FORMATS[_Sort(sort)], data)[0])
    return values, payload[at:].decode(errors="replace")


def arguments(
    program: CppProgram,
    given: Sequence[bytes | int | float],
    pointer: Callable[[int], DevicePointer],
    read_host: Callable[[int, int], Array],
) -> list[object]:
    if len(given) != len(program.parameters):
        raise ArgumentError(f"`{program.name}` takes {len(program.parameters)} arguments, and is given {len(given)}")

    def converted(parameter: Parameter, value: bytes | int | float) -> object:
        if parameter.kind == "struct":  # ACLRT_LAUNCH_KERNEL takes a pointer to it
            return read_host(value, parameter.size_bytes).tobytes() if isinstance(value, int) else value
        if parameter.kind == "number":
            return _number(parameter, value)
        address = int.from_bytes(value, "little") if isinstance(value, bytes) else int(value)
        return pointer(address) if address else None

    return [converted(*pair) for pair in zip(program.parameters, given, strict=True)]


def _number(parameter: Parameter, value: bytes | int | float) -> Array:
    """Convert as C++ does."""
    if not isinstance(value, bytes):
        return np.array(value).astype(parameter.dtype)
    if parameter.dtype is None or len(value) != parameter.dtype.itemsize:
        raise ArgumentError(f"`{parameter.spelling} {parameter.name}` is given {len(value)} bytes")
    return np.frombuffer(value, parameter.dtype).reshape(())

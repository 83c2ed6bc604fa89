"""The entry that PyPTO generates and its runtime calls: `kernel_entry(int64_t* args)`.

`args` holds a pointer to a descriptor for each tensor and the bits of each scalar. include/pypto/tensor.h and
intrinsic.h declare what is laid out here.
"""

import re
import struct
from collections.abc import Sequence
from math import prod
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from npuviz.frontends.program import ArrayArgument, Parameter
from npuviz.isa.dtypes import BY_CPP_NAME
from npuviz.util.errors import ArgumentError

ENTRY = "kernel_entry"
_MAX_VALUES, _MAX_DIMS = 48, 5
_DTYPES = "float32 float16 int32 int16 int8 uint8 bfloat16 int64 uint64 uint16 uint32 bool".split()
_DESCRIPTOR = struct.Struct("<4QiIB3B5IQ5I36x")
_CONTEXTS = struct.Struct("<iii4x")

_OTHER_HALF = {"aic": ("aiv", "vector"), "aiv": ("aic", "cube")}
_USE = re.compile(r"(?:(\w+)(\.u64)?\s*=\s*([^;=]*?))?\bargs\[(\d+)\]")
_GM = r"(?:(?:const|volatile|__gm__)\s+)*"


def is_defined(code: str) -> bool:
    return bool(re.search(rf"\bvoid\s+{ENTRY}\s*\(", code))


def is_entry(name: str, declared: Sequence[Parameter]) -> bool:
    return name.strip() == ENTRY and [item.spelling.endswith("int64_t*") for item in declared] == [True]


def partner(path: Path) -> tuple[str, Path] | None:
    """Give the other half of `aic/NAME_aic.cpp` or `aiv/NAME_aiv.cpp`, if it is there, with its kind of core."""
    own = path.parent.name
    if own not in _OTHER_HALF or not path.stem.endswith(f"_{own}"):
        return None
    other, kind = _OTHER_HALF[own]
    file = path.parent.parent / other / f"{path.stem.removesuffix(own)}{other}{path.suffix}"
    return (kind, file) if file.is_file() else None


def parameters(code: str) -> list[Parameter]:
    """Name and type the elements of `args` after the variables that the source unpacks them into."""
    found: dict[int, Parameter] = {}
    for variable, is_bits, cast, digits in _USE.findall(code):
        index = int(digits)
        if index < _MAX_VALUES and variable and index not in found:
            parameter = _parameter(code, variable, bool(is_bits), cast)
            if parameter and all(parameter.name != other.name for other in found.values()):
                found[index] = parameter
    count = max((int(use[3]) + 1 for use in _USE.findall(code) if int(use[3]) < _MAX_VALUES), default=0)
    known = [found.get(index, Parameter(f"arg{index}", "any")) for index in range(count)]
    return [*known, Parameter("...", "rest")] if re.search(r"\bargs\[\D", code) or not known else known


def _parameter(code: str, variable: str, is_bits: bool, cast: str) -> Parameter | None:
    if is_bits:
        union = re.search(rf"(\w+)\s+val;\s*}}\s*{variable}\b", code)
        dtype = BY_CPP_NAME.get(union[1]) if union else None
        return Parameter(variable.removesuffix("_conv"), "number", dtype, union[1]) if union and dtype else None
    if re.search(r"Tensor\s*\*", cast):
        element = re.search(rf"<\s*{_GM}(\w+)\s*\*\s*>\(\s*{variable}->buffer\.addr", code)
        spelling = element[1] if element else "void"
        dtype = None if spelling == "uint8_t" else BY_CPP_NAME.get(spelling)
        return Parameter(variable.removesuffix("_tensor"), "pointer", dtype, f"{spelling}*")
    return Parameter(variable, "any")


def _descriptor(array: ArrayArgument) -> bytes:
    shape = array.shape or (1,)
    if len(shape) > _MAX_DIMS:
        raise ArgumentError(f"a tensor of `{ENTRY}` has at most {_MAX_DIMS} dimensions, but one has shape {shape}")
    unused, size = [0] * (_MAX_DIMS - len(shape)), prod(shape)
    strides = [prod(shape[dim + 1 :]) for dim in range(len(shape))]
    dtype = _DTYPES.index(array.dtype.name if array.dtype.name in _DTYPES else "uint8")
    buffer = (array.pointer, size * array.dtype.itemsize)
    return _DESCRIPTOR.pack(*buffer, 0, 0, 0, len(shape), dtype, 0, 1, 0, *shape, *unused, size, *strides, *unused)


def _bits(value: object) -> int:
    if isinstance(value, Integral | None):
        return int(value or 0) % 2**64
    if not isinstance(value, Real | np.generic | np.ndarray) or np.asarray(value).nbytes > 8:
        raise ArgumentError(f"`{ENTRY}` takes arrays and numbers, not {type(value).__name__}")
    number = np.asarray(value, None if isinstance(value, np.generic | np.ndarray) else np.float32)
    return _bits(int(number)) if number.dtype.kind == "i" else int.from_bytes(number.tobytes(), "little")


def pack(values: Sequence[object], block_idx: int, block_num: int, subblock: int, address: int) -> bytes:
    """Lay out the one argument, `args`, followed by all that it leads to."""
    if len(values) > _MAX_VALUES:
        raise ArgumentError(f"`{ENTRY}` takes at most {_MAX_VALUES} arguments, but got {len(values)}")
    start = address + 8 * (1 + _MAX_VALUES + 2)
    words, data = [], _CONTEXTS.pack(block_idx, block_num, subblock)
    for value in values:
        words.append(start + len(data) if isinstance(value, ArrayArgument) else _bits(value))
        data += _descriptor(value) if isinstance(value, ArrayArgument) else b""
    words = [address + 8, *words, *[0] * (_MAX_VALUES - len(words)), start, start + 8]
    return struct.pack(f"<{len(words)}Q", *words) + data

"""A kernel's arguments, as they are written on a command line."""

import json
import os
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from math import prod
from pathlib import Path
from tokenize import TokenError

import numpy as np

from npuviz.frontends.program import Parameter
from npuviz.isa.dtypes import BY_CPP_NAME, Array, DType, is_float, numpy_name
from npuviz.util.errors import ArgumentError, SourceError

_NAMED = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_FILE = re.compile(r"(.*\.(npy|bin))(?::([^:]*)(?::([^:]*))?)?", re.DOTALL | re.IGNORECASE)
_MADE_UP = re.compile(r"(\w+):([^:]*)(?::(zeros|random))?")
_MAX_COMMAS = 16  # in one path
_WORDS = {"none": None, "null": None, "nullptr": None, "true": True, "false": False}
_DTYPES = {numpy_name(dtype): dtype for dtype in BY_CPP_NAME.values()} | BY_CPP_NAME
_FORMS = "a number, none, x.npy, x.bin[:dtype[:shape]], a struct as JSON, or a dtype and shape such as float16:20x2048"


def parse(texts: Sequence[str], parameters: Sequence[Parameter]) -> tuple[list[object], dict[str, object]]:
    """Give the values to pass by position, and those to pass by name."""
    positional: list[object] = []
    named: dict[str, object] = {}
    places = {parameter.name: place for place, parameter in enumerate(parameters)}
    for text in texts:
        name, text = _name_and_value(text, places)
        if name in named:
            raise ArgumentError(f"`{name}` is given twice")
        place = places.get(name, len(parameters)) if name else len(positional)
        value = _value(text, parameters[place].dtype if place < len(parameters) else None, place)
        if name:
            named[name] = value
        else:
            positional.append(value)
    return positional, named


def _name_and_value(text: str, names: Container[str]) -> tuple[str, str]:
    """`size=4096/x.npy` may name a parameter, or a folder. The files that exist tell which."""
    if not (match := _NAMED.fullmatch(text)):
        return "", text
    name, value = match.groups()
    if name in names and _is_file(text) and _is_file(value):
        raise ArgumentError(f"{text!r} is a file, and so is what follows `{name}=`; write ./{text} or {name}=./{value}")
    is_missing = name not in names and _FILE.fullmatch(value) and not _is_file(value)
    return ("", text) if _is_file(text) or is_missing else (name, value)


def _is_file(text: str) -> bool:
    return bool((match := _FILE.fullmatch(text)) and os.path.isfile(os.path.expanduser(match[1])))


def outputs(texts: Sequence[str]) -> dict[str, object]:
    """Read each NAME=VALUE, where a value is an array, a shape such as 20x2048, or a list of those."""

    def output(text: str) -> object:
        if text.startswith("[") and text.endswith("]"):
            return list(map(output, _items(text)))
        return _shape(text) if re.fullmatch(r"[\dx]+", text) else _value(text, None, 0)

    return {name: output(text) for name, text in _pairs("--output", texts).items()}


def attributes(texts: Sequence[str], strings: Container[str]) -> dict[str, object]:
    """Read each NAME=VALUE. The values of `strings` stay text, and the others are JSON or single numbers."""

    def attribute(name: str, text: str) -> object:
        if name in strings:
            return text
        with suppress(ArgumentError, ValueError, RecursionError):
            return json.loads(text) if text.startswith("[") else _value(text, None, 0)
        return text  # the operator says what it needs

    return {name: attribute(name, text) for name, text in _pairs("--attr", texts).items()}


def _pairs(option: str, texts: Sequence[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        if not (match := _NAMED.fullmatch(text)):
            raise ArgumentError(f"{option} needs NAME=VALUE, not {text!r:.60}")
        if match[1] in pairs:
            raise ArgumentError(f"`{match[1]}` is given twice")
        pairs[match[1]] = match[2]
    return pairs


def _value(text: str, wanted: DType | None, seed: int) -> object:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith("[") and text.endswith("]"):
        return [_value(item, None, 1000 * (seed + 1) + index) for index, item in enumerate(_items(text))]
    if text.startswith("{") and not _FILE.fullmatch(text):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ArgumentError(f"cannot read the struct {text!r:.60} as JSON: {error}") from None
    if match := _FILE.fullmatch(text):
        path, suffix, dtype, shape = match.groups()
        read = _npy if suffix.lower() == "npy" else _raw
        try:
            array = read(Path(os.path.expanduser(path)), _dtype(dtype) if dtype else None, wanted)
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror}") from None
        if shape is not None and prod(_shape(shape)) != array.size:
            raise SourceError(f"{path} holds {array.size:,} {array.dtype} values, which do not make the shape {shape}")
        return array if shape is None else array.reshape(_shape(shape))
    if match := _MADE_UP.fullmatch(text):
        return _made_up(_dtype(match[1]), _shape(match[2]), match[3], seed)
    for number in (int, lambda digits: int(digits, 0), float):
        try:
            return number(text)
        except ValueError:
            continue
    raise ArgumentError(f"cannot read the argument {text!r}: write {_FORMS}")


def _items(text: str) -> list[str]:
    """Split a list at its commas, except those in the path of a file that exists."""
    parts, items = text[1:-1].split(","), []
    while parts:
        joined = (",".join(parts[:count]).strip() for count in range(1, min(len(parts), _MAX_COMMAS + 1) + 1))
        items.append(item := next(filter(_is_file, joined), parts[0].strip()))
        del parts[: item.count(",") + 1]
    return list(filter(None, items))


def _dtype(name: str) -> DType:
    if name not in _DTYPES:
        raise ArgumentError(f"no dtype is called {name!r}; use {', '.join(map(numpy_name, BY_CPP_NAME.values()))}")
    return _DTYPES[name]


def _shape(text: str) -> tuple[int, ...]:
    # No commas: 40,960 could be one extent or two.
    if not re.fullmatch(r"[0-9]{1,18}(x[0-9]{1,18}){0,15}", text):
        raise ArgumentError(f"cannot read the shape {text!r}: write it like 40960 or 20x2048")
    return tuple(map(int, text.split("x")))


def _made_up(dtype: DType, shape: tuple[int, ...], fill: str | None, seed: int) -> Array:
    """Floats are random, so that racing cores write different values. Integers may be indices, so they are zero."""
    try:
        if fill == "zeros" or (fill is None and not is_float(dtype)):
            return np.zeros(shape, dtype)
        random = np.random.default_rng(seed)
        return (random.random(shape, np.float32) if is_float(dtype) else random.integers(0, 8, shape, np.uint8)).astype(
            dtype
        )
    except (MemoryError, ValueError):
        raise ArgumentError(f"an array of {prod(shape):,} {dtype} values does not fit in memory") from None


def _npy(path: Path, dtype: DType | None, wanted: DType | None) -> Array:
    try:
        # Mapped, so that a damaged header cannot ask for more memory than the file has.
        array = np.array(np.lib.format.open_memmap(path, "r"))
    except (ValueError, OverflowError, SyntaxError, TokenError) as error:
        raise SourceError(f"{path} is not a whole .npy file of numbers: {error}") from None
    if array.dtype.kind == "V" and not array.dtype.names:  # how NumPy saves bfloat16 and the 8-bit floats
        known = dtype or wanted
        if known is None or known.itemsize != array.dtype.itemsize:
            raise SourceError(
                f"{path} does not say what its {array.dtype.itemsize}-byte values are: write {path}:dtype"
            )
        return array.view(known)
    if dtype is not None and dtype != array.dtype.newbyteorder("="):
        raise SourceError(f"{path} holds {array.dtype}, not {dtype}")
    return array


def _raw(path: Path, dtype: DType | None, wanted: DType | None) -> Array:
    data, dtype = path.read_bytes(), dtype or wanted or np.dtype(np.uint8)
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        raise SourceError(f"{path} is a .npy file, not raw bytes: rename it to end in .npy")
    if len(data) % dtype.itemsize:
        raise SourceError(f"{path} has {len(data):,} bytes, which is not a whole number of {dtype} values")
    return np.frombuffer(data, dtype)

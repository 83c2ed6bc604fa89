"""Looks inside a kernel's lists, dicts and objects, without running any of their code."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import partial
from inspect import getattr_static
from itertools import islice
from types import GetSetDescriptorType, MemberDescriptorType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from npuviz.record.variables import MAX_ELEMENTS

Reader: TypeAlias = Callable[[Any], Sequence[Any]]  # lists what is in any container of one type
_FIRST = slice(MAX_ELEMENTS)


class Opaque:
    """What has nothing to show."""


def opened(value: Any) -> tuple[Reader, list[str | None]] | None:
    """Give a container's reader, and what each thing that it lists adds to the name. Keys are listed too, as None."""
    sort = type(value)
    if issubclass(sort, list | tuple):
        read: Reader = _read_list if issubclass(sort, list) else _read_tuple
        fields = getattr(sort, "_fields", ())
        return read, [f".{fields[at]}" if at < len(fields) else f"[{at}]" for at in range(len(read(value)))]
    if sort is np.ndarray:
        if value.size > MAX_ELEMENTS or value.dtype.hasobject:
            return None
        return partial(_read_array, value.shape), ["".join(f"[{i}]" for i in at) for at in np.ndindex(value.shape)]
    if issubclass(sort, dict):
        read, spelling = _read_dict, "[{!r}]"
    elif not _is_users(sort):
        return None
    elif isinstance(field := getattr_static(value, "__dict__", None), GetSetDescriptorType | MemberDescriptorType):
        read, spelling = lambda item: _read_dict(field.__get__(item)), ".{}"
    else:
        read, spelling = partial(_read_slots, _slots(sort)), ".{}"
    keys = (contents := read(value))[: len(contents) // 2]
    return read, [None] * len(keys) + [spelling.format(key) if type(key) in (str, int) else None for key in keys]


def _is_users(sort: type) -> bool:
    """Say whether a class holds the kernel's own state, as a library's does not."""
    if issubclass(sort, Opaque | type):
        return False
    if sort is SimpleNamespace or is_dataclass(sort):
        return True
    module = str(sort.__module__)
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.partition(".")[0] not in sys.stdlib_module_names and "-packages" not in file


def _read_list(value: list[Any]) -> Sequence[Any]:
    return list.__getitem__(value, _FIRST)


def _read_tuple(value: tuple[Any, ...]) -> Sequence[Any]:
    return tuple.__getitem__(value, _FIRST)


def _read_array(shape: tuple[int, ...], value: Any) -> Sequence[Any]:
    return value.ravel().tolist() if value.shape == shape else [None] * (MAX_ELEMENTS + 1)  # which nothing matches


def _read_dict(value: dict[Any, Any]) -> Sequence[Any]:
    return [*islice(dict.keys(value), MAX_ELEMENTS), *islice(dict.values(value), MAX_ELEMENTS)]


def _slots(sort: type) -> dict[str, Any]:
    fields = (item for owner in sort.__mro__ for item in vars(owner).items())
    return {name: field for name, field in fields if type(field) is MemberDescriptorType}


def _read_slots(fields: Mapping[str, Any], value: object) -> Sequence[Any]:
    found = {}
    for name, field in fields.items():
        try:
            found[name] = field.__get__(value)
        except AttributeError:
            continue
    return _read_dict(found)

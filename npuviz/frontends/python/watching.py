"""Logs a Python kernel's variables as it runs. It cannot be run again to see them: it may have side effects."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from functools import partial
from itertools import compress, count, islice
from operator import is_not
from types import FrameType, MemberDescriptorType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from npuviz.frontends.program import ArrayArgument, Request
from npuviz.isa.dtypes import DType
from npuviz.isa.operands import locate
from npuviz.isa.variables import MAX_ELEMENTS, MAX_LEAVES, Kind, Layout, Log, real_bits

_MAX_NESTING = 3
_MAX_TEXT = 200
_Entry: TypeAlias = tuple[int, int, int]  # kind, number and text
_Reader: TypeAlias = Callable[[], list[Any]]


class Address:
    """What is shown as a place in an array."""

    _address: int
    dtype: DType


class Opaque:
    """What has nothing to show."""


def _slots(value: object) -> dict[str, Any]:
    fields = (item for owner in type(value).__mro__ for item in vars(owner).items())
    return {name: field for name, field in fields if type(field) is MemberDescriptorType}


def _read_slots(value: object, fields: Mapping[str, Any]) -> list[Any]:
    found = {}
    for name, field in fields.items():
        try:
            found[name] = field.__get__(value)
        except AttributeError:
            continue
    return _read_mapping(found)


def _read_mapping(mapping: dict[Any, Any]) -> list[Any]:
    return [*islice(dict.keys(mapping), MAX_ELEMENTS), *islice(dict.values(mapping), MAX_ELEMENTS)]


def _open(value: Any) -> tuple[_Reader, list[str | None]] | None:
    """Give a function that lists what is now in a container, and what each of those things adds to its name."""
    sort = type(value)
    if issubclass(sort, list | tuple):
        base: Any = list if issubclass(sort, list) else tuple
        read: _Reader = partial(base.__getitem__, value, slice(MAX_ELEMENTS))
        fields = getattr(sort, "_fields", None)
        return read, [f".{fields[index]}" if fields else f"[{index}]" for index in range(len(read()))]
    if sort is np.ndarray:
        if value.size > MAX_ELEMENTS or value.dtype.hasobject:
            return None
        return lambda: value.ravel().tolist(), ["".join(f"[{i}]" for i in index) for index in np.ndindex(value.shape)]
    if issubclass(sort, dict):
        read, spelling = partial(_read_mapping, value), "[{!r}]"
    elif callable(value) or issubclass(sort, Opaque | ModuleType):
        return None
    elif sort.__dictoffset__:
        read, spelling = partial(_read_mapping, object.__getattribute__(value, "__dict__")), ".{}"
    elif hasattr(sort, "__slots__"):
        read, spelling = partial(_read_slots, value, _slots(value)), ".{}"
    else:
        return None
    keys = (contents := read())[: len(contents) // 2]
    return read, [None] * len(keys) + [spelling.format(key) if type(key) in (str, int) else None for key in keys]


class _Frame:
    """One function's variables, as they were last seen."""

    def __init__(self) -> None:
        self.readers: list[_Reader] = []
        self.seen: list[object] = []  # the locals' names, their values, then all that the readers gave
        self.leaves: dict[int, int] = {}  # variables, by their place in `seen`
        self.scope: tuple[int, ...] = ()

    def look(self, variables: Mapping[str, object]) -> list[object]:
        now = [*variables, *variables.values()]
        for read in self.readers:
            now.append(read)  # so that nothing can seem to move from one container to the next
            now += read()
        return now


class Watcher:
    """One core's log."""

    def __init__(self, request: Request) -> None:
        self._variables = request.variables
        self._arrays = {
            locate(value.pointer)[0]: (self._variables.texts(request.array_name(value.pointer)), value.dtype.itemsize)
            for value in request.values
            if isinstance(value, ArrayArgument)
        }
        self._frames: dict[tuple[int, int], _Frame] = {}
        self._latest: dict[int, _Entry] = {}
        self._layout: Layout | None = None
        self._issued = 0
        self._moments = array("q")  # start and layout
        self._entries = array("q")  # variable, moment, kind, number and text

    def note(self, frames: Sequence[FrameType], instructions: int) -> None:
        """Log what has changed, before these frames issue so many instructions."""
        entries = len(self._entries)
        layout = tuple([self._look_at(frame, len(frames) - index) for index, frame in enumerate(frames)])
        if len(self._entries) > entries or layout != self._layout:
            self._layout = layout
            self._moments.extend((self._issued, self._variables.layouts(layout)))
        self._issued += instructions

    def finish(self) -> None:
        """Let go of the kernel's objects."""
        self._frames, self._latest = {}, {}

    def log(self, _count: int) -> Log:
        start, layout = np.array(self._moments).reshape(-1, 2).T
        return Log.of(np.append(start, self._issued), layout, *np.array(self._entries).reshape(-1, 5).T)

    def _look_at(self, frame: FrameType, depth: int) -> tuple[int, ...]:
        key, variables = (depth, id(frame.f_code)), frame.f_locals
        state = self._frames.get(key) or self._frames.setdefault(key, _Frame())
        now = state.look(variables)
        if len(now) != len(state.seen) or not self._update(state, now):
            self._explore(state, key, variables)
        return state.scope

    def _update(self, state: _Frame, now: list[object]) -> bool:
        """Log the new values, if it is only values that have changed."""
        for place in compress(count(), map(is_not, now, state.seen)):
            if place in state.leaves and (entry := self._entry(now[place])):
                self._set(state.leaves[place], entry)
            elif not (isinstance(now[place], Opaque) and isinstance(state.seen[place], Opaque)):
                return False
        state.seen = now
        return True

    def _explore(self, state: _Frame, key: tuple[int, int], variables: Mapping[str, object]) -> None:
        state.readers, state.leaves, state.seen = [], {}, [*variables, *variables.values()]
        for place, name in enumerate(variables, len(variables)):
            # Names such as `.0` are the compiler's.
            for path, at in islice(self._inside(state, name, place, 0), MAX_LEAVES * name.isidentifier()):
                if entry := self._entry(state.seen[at]):
                    state.leaves[at] = self._variables.variables((path, key))
                    self._set(state.leaves[at], entry)
        state.scope = tuple(state.leaves.values())

    def _inside(self, state: _Frame, path: str, place: int, nesting: int) -> Iterator[tuple[str, int]]:
        yield path, place
        if place not in state.leaves and nesting < _MAX_NESTING and (opened := _open(state.seen[place])):
            read, suffixes = opened
            first = len(state.seen) + 1
            state.readers.append(read)
            state.seen += [read, *read()]
            for at, suffix in enumerate(suffixes, first):
                if suffix is not None:
                    yield from self._inside(state, path + suffix, at, nesting + 1)

    def _set(self, variable: int, entry: _Entry) -> None:
        if self._latest.get(variable) != entry:
            self._latest[variable] = entry
            self._entries.extend((variable, len(self._moments) // 2, *entry))

    def _entry(self, value: Any) -> _Entry | None:
        sort, texts = type(value), self._variables.texts
        if issubclass(sort, np.generic):
            sort = type(value := value.item())
        if issubclass(sort, Enum):
            name = texts(f"{sort.__name__}.{value.name}")
            is_number = isinstance(value, int) and abs(value) < 2**63
            return (Kind.NAMED, int(value), name) if is_number else (Kind.TEXT, 0, name)
        if issubclass(sort, int):
            if -(2**63) <= value < 2**63:
                return Kind.BOOL if sort is bool else Kind.SIGNED, value, 0
            return (Kind.UNSIGNED, value - 2**64, 0) if 0 < value < 2**64 else self._entry(hex(value))
        if issubclass(sort, float):
            return Kind.REAL, real_bits(value), 0
        if issubclass(sort, Address):
            return self._pointer(value._address, value.dtype.itemsize)
        if issubclass(sort, str | np.dtype | None):
            text = str(value)
            return Kind.TEXT, 0, texts(text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…")
        return None

    def _pointer(self, address: int, element_bytes: int) -> _Entry:
        index, offset = locate(address)
        if index not in self._arrays:
            return Kind.ADDRESS, (address + 2**63) % 2**64 - 2**63, 0
        name, own_bytes = self._arrays[index]
        if own_bytes == element_bytes and not offset % element_bytes:
            return Kind.ELEMENTS, offset // element_bytes, name
        return Kind.BYTES, offset, name

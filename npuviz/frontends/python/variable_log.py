"""Logs a Python kernel's variables as it runs. It cannot be run again to see them: it may have side effects."""

from abc import abstractmethod
from array import array
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from itertools import compress, count, islice
from operator import is_not
from types import FrameType, FunctionType, MethodType
from typing import Any, TypeAlias

import numpy as np

from npuviz.frontends.program import ArrayArgument, Request
from npuviz.frontends.python.containers import Opaque, Reader, opened
from npuviz.isa.dtypes import DType
from npuviz.isa.operands import locate
from npuviz.record.variables import MAX_LEAVES, Kind, Layout, Log, real_bits

_MAX_NESTING = 3
_MAX_TEXT = 200
_Entry: TypeAlias = tuple[int, int, int]  # kind, number and text
_Key: TypeAlias = tuple[int, int, int]  # a frame: its depth, its code, and how many locals it has bound


class Address:
    """What is shown as a place in an array."""

    dtype: DType

    @abstractmethod
    def __operand__(self) -> int:
        """Give the address."""


def _is_as_blank(new: object, old: object) -> bool:
    """Say whether one thing that had nothing to show has given way to another."""
    sort = type(new)
    return sort is type(old) and issubclass(sort, Opaque | range | FunctionType | MethodType)


class _Frame:
    """One function's variables, as they were last seen."""

    def __init__(self) -> None:
        self.seen: list[object] = []  # the locals' names, their values, then what is in each container
        self.containers: dict[int, tuple[type, Reader, int]] = {}  # by place in `seen`, with where their contents end
        self.leaves: dict[int, int] = {}  # variables, by their place in `seen`
        self.scope: tuple[int, ...] = ()

    def look(self, variables: Mapping[str, object]) -> list[object] | None:
        """Give what would now be seen, unless that is laid out in another way."""
        now = [*variables, *variables.values()]
        for place, (sort, read, end) in self.containers.items():
            if type(now[place]) is not sort:
                return None
            now += read(now[place])
            if len(now) != end:
                return None
        return now if len(now) == len(self.seen) else None


class Watcher:
    """One core's log."""

    def __init__(self, request: Request) -> None:
        self._variables = request.variables
        self._arrays = {
            locate(value.pointer)[0]: (self._variables.texts(request.array_name(value.pointer)), value.dtype.itemsize)
            for value in request.values
            if isinstance(value, ArrayArgument)
        }
        self._frames: dict[_Key, _Frame] = {}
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
        # A function that is called again binds its locals one by one again. Each stage is followed by itself.
        key = (depth, id(frame.f_code), len(variables := frame.f_locals))
        state = self._frames.get(key) or self._frames.setdefault(key, _Frame())
        now = state.look(variables)
        if now is None or not self._update(state, now):
            self._explore(state, key, variables)
        return state.scope

    def _update(self, state: _Frame, now: list[object]) -> bool:
        """Log the new values, if it is only values that have changed."""
        for place in compress(count(), map(is_not, now, state.seen)):
            if place in state.leaves and (entry := self._entry(now[place])):
                self._set(state.leaves[place], entry)
            elif place not in state.containers and not _is_as_blank(now[place], state.seen[place]):
                return False
        state.seen = now
        return True

    def _explore(self, state: _Frame, key: _Key, variables: Mapping[str, object]) -> None:
        state.containers, state.leaves, state.seen = {}, {}, [*variables, *variables.values()]
        for place, name in enumerate(variables, len(variables)):
            # Names such as `.0` are the compiler's.
            for path, at in islice(self._inside(state, name, place, 0), MAX_LEAVES * name.isidentifier()):
                if entry := self._entry(state.seen[at]):
                    state.leaves[at] = self._variables.variables((path, key))
                    self._set(state.leaves[at], entry)
        state.scope = tuple(state.leaves.values())

    def _inside(self, state: _Frame, path: str, place: int, nesting: int) -> Iterator[tuple[str, int]]:
        yield path, place
        value = state.seen[place]
        if place not in state.leaves and nesting < _MAX_NESTING and (container := opened(value)):
            (read, suffixes), first = container, len(state.seen)
            state.seen += read(value)
            state.containers[place] = (type(value), read, len(state.seen))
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
            return self._pointer(value.__operand__(), value.dtype.itemsize)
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

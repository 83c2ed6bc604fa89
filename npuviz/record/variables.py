"""A program's scalar variables over a run, as a log of changes.

A moment is a stretch of one core's instructions over which nothing changes. Each moment has a layout, which says
what is in scope in each frame, and each variable has an entry for the moments at which it takes a new value.
"""

import struct
from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import IntEnum
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.targets import Core

Value: TypeAlias = bool | int | float | str
Frames: TypeAlias = tuple[Mapping[str, Value], ...]  # innermost first
Layout: TypeAlias = tuple[tuple[int, ...], ...]  # each frame's variables, innermost first
_T = TypeVar("_T", bound=Hashable)
MAX_ELEMENTS = 32  # that are shown of an array
MAX_LEAVES = 256  # numbers that are shown of one variable
_MOMENT_BITS = 32
_FIRST_LOOK = 4096  # instructions
_LOOK_AHEAD = 8  # times as far as is needed
_INTEGER, _REAL = struct.Struct("<q"), struct.Struct("<d")


class Kind(IntEnum):
    """How an entry's number and text make a value. Saved runs hold these numbers."""

    UNSET = 0
    BOOL = 1
    SIGNED = 2
    UNSIGNED = 3
    REAL = 4  # the number is the bits of a double
    TEXT = 5
    NAMED = 6  # the number, shown as the text
    ELEMENTS = 7  # a pointer, so many elements into the array that the text names
    BYTES = 8  # the same in bytes
    ADDRESS = 9  # a pointer into no array


class Named(int):
    """An enumerator. It compares as its number, and shows as its name."""

    name: str

    def __repr__(self) -> str:
        return self.name


def _named(number: int, text: str) -> Named:
    value = Named(number)
    value.name = text
    return value


def _pointer(number: int, text: str, unit: str = "") -> str:
    return f"{text} {'-' if number < 0 else '+'} {abs(number)}{unit}" if number else text


def real_bits(value: float) -> int:
    return int(_INTEGER.unpack(_REAL.pack(value))[0])


_MEANINGS: tuple[Callable[[int, str], Value], ...] = (
    lambda number, text: text,
    lambda number, text: bool(number),
    lambda number, text: number,
    lambda number, text: number % 2**64,
    lambda number, text: _REAL.unpack(_INTEGER.pack(number))[0],
    lambda number, text: text,
    _named,
    _pointer,
    lambda number, text: _pointer(number, text, " bytes"),
    lambda number, text: f"{number % 2**64:#06x}" if number else "nullptr",
)


class Numbering(Generic[_T]):
    """Numbers things in the order in which they are first seen."""

    def __init__(self, items: Sequence[_T] = ()) -> None:
        self.items = list(items)
        self._numbers = {item: number for number, item in enumerate(items)}

    def __call__(self, item: _T) -> int:
        number = self._numbers.setdefault(item, len(self.items))
        if number == len(self.items):
            self.items.append(item)
        return number


class Log(NamedTuple):
    """The first instructions of one core."""

    start: Array  # of each moment, as a place in the core's program; then the end of the last
    layout: Array  # of each moment
    key: Array  # of each entry: its variable, then 32 bits of its moment. In increasing order
    kind: Array
    number: Array
    text: Array

    @staticmethod
    def of(
        start: Array, layout: Array, variable: Array, moment: Array, kind: Array, number: Array, text: Array
    ) -> "Log":
        """Make a log of entries that are in order of time."""
        key = variable.astype(np.int64) << _MOMENT_BITS | moment
        order = np.argsort(key, kind="stable")
        columns = (start, layout, key[order], kind[order], number[order], text[order])
        return Log(*(column.astype(dtype, copy=False) for column, dtype in zip(columns, _DTYPES, strict=True)))


_DTYPES = (np.int64, np.int32, np.int64, np.uint8, np.int64, np.int32)
NO_LOG = Log(np.zeros(1, np.int64), *(np.zeros(0, dtype) for dtype in _DTYPES[1:]))

# Gives a log that covers at least so many instructions, or all of them if there are fewer.
Source: TypeAlias = Callable[[int], Log]


class _Scope:
    """The variables that a frame can see. Most frames stay as they are from one moment to the next."""

    def __init__(self, names: list[str], variables: Sequence[int]) -> None:
        self.names = names
        self._variables = np.array(variables, np.int64)
        self._latest: dict[int, tuple[tuple[int, bytes], Mapping[str, Value]]] = {}  # by core

    def values(self, core: int, log: Log, ends: Array, texts: Sequence[str]) -> Mapping[str, Value]:
        """`ends` has, for each variable, the place in the log that follows its latest entry."""
        state = (log.key.size, ends.tobytes())  # a core's log may have given way to a longer one
        if (latest := self._latest.get(core)) and latest[0] == state:
            return latest[1]
        found: dict[str, Value] = {}
        if log.key.size:
            rows = ends - 1
            kinds = log.kind[rows] * ((log.key[rows] >> _MOMENT_BITS == self._variables) & (rows >= 0))
            entries = zip(self.names, kinds.tolist(), log.number[rows].tolist(), log.text[rows].tolist(), strict=True)
            found = {name: _MEANINGS[kind](number, texts[text]) for name, kind, number, text in entries if kind}
        self._latest[core] = (state, values := MappingProxyType(found))
        return values


class Variables:
    """The variables of all the cores of a launch. Front ends fill it; a core's log is made when it is first needed."""

    def __init__(self, cores: Sequence[Core] = ()) -> None:
        self._cores = cores
        self.variables: Numbering[tuple[str, Hashable]] = Numbering()  # a name, and what tells it from its namesakes
        self.layouts: Numbering[Layout] = Numbering()
        self.texts: Numbering[str] = Numbering([""])
        self.sources: dict[Core, Source] = {}
        self._logs: dict[int, Log] = {}
        self._latest: dict[int, tuple[int, int, Frames]] = {}  # by core: a moment's start, its end and its values
        self._scopes: dict[int, tuple[Array, list[_Scope]]] = {}  # by layout, after the lowest key of each variable
        self._shared_scopes: dict[tuple[int, ...], _Scope] = {}

    def at(self, core: int, issued: int) -> Frames:
        """Give the variables as they were when an instruction was issued: one mapping for each frame of its stack."""
        start, end, frames = self._latest.get(core, (0, 0, ()))
        if start <= issued < end:
            return frames
        log = self._log(core, issued + 1)
        moment = int(log.start.searchsorted(issued, "right")) - 1
        if not 0 <= moment < log.layout.size:
            return ()
        frames = self._frames(core, log, moment)
        self._latest[core] = (int(log.start[moment]), int(log.start[moment + 1]), frames)
        return frames

    def _log(self, core: int, count: int) -> Log:
        log = self._logs.get(core, NO_LOG)
        if log.start[-1] < count and core < len(self._cores) and (source := self.sources.get(self._cores[core])):
            wanted = max(count * _LOOK_AHEAD, _FIRST_LOOK)
            log = self._logs[core] = source(wanted)
            if log.start[-1] < wanted:
                del self.sources[self._cores[core]]
        return log

    def _frames(self, core: int, log: Log, moment: int) -> Frames:
        layout = int(log.layout[moment])
        if layout not in self._scopes:
            frames = self.layouts.items[layout]
            for frame in frames:
                if frame not in self._shared_scopes:
                    self._shared_scopes[frame] = _Scope([self.variables.items[item][0] for item in frame], frame)
            keys = np.array([variable for frame in frames for variable in frame], np.int64) << _MOMENT_BITS
            self._scopes[layout] = keys, [self._shared_scopes[frame] for frame in frames]
        keys, scopes = self._scopes[layout]
        ends, mappings, at = log.key.searchsorted(keys + moment, "right"), [], 0
        for scope in scopes:
            mappings.append(scope.values(core, log, ends[at : (at := at + len(scope.names))], self.texts.items))
        return tuple(mappings)

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Give everything as JSON data and flat arrays, in which the cores' logs follow each other."""
        cores = sorted({*range(len(self._cores)), *self._logs})
        logs = [self._log(core, 1 << _MOMENT_BITS) for core in cores]
        words = {
            "names": [name for name, _ in self.variables.items],
            "layouts": [[list(frame) for frame in layout] for layout in self.layouts.items],
            "texts": list(self.texts.items),
        }
        arrays = {
            "core": np.array(cores, np.int64),
            "moments": np.array([log.layout.size for log in logs], np.int64),
            "entries": np.array([log.key.size for log in logs], np.int64),
        }
        for index, name in enumerate(Log._fields):
            arrays[name] = np.concatenate([NO_LOG[index][:0], *(log[index] for log in logs)])
        return words, arrays

    @classmethod
    def unpack(cls, words: Mapping[str, Any], arrays: Mapping[str, Array]) -> "Variables":
        """Undo `pack`. Raises ValueError for data that it cannot have made."""
        made = cls()
        try:
            names, texts = words["names"], words["texts"]
            layouts = [tuple(map(tuple, layout)) for layout in words["layouts"]]
            columns = {name: arrays[name] for name in ("core", "moments", "entries", *Log._fields)}
            _require(all(type(word) is str for word in (*names, *texts)))
            used = [variable for layout in layouts for frame in layout for variable in frame]
            _require(all(type(variable) is int and 0 <= variable < len(names) for variable in used))
        except (KeyError, TypeError):
            raise ValueError("the variables are incomplete") from None
        _require(all(column.ndim == 1 and column.dtype.kind in "iu" for column in columns.values()))
        for name, limit in (("layout", len(layouts)), ("kind", len(Kind)), ("text", len(texts))):
            _require(bool(((columns[name] >= 0) & (columns[name] < limit)).all()))
        moments, entries = columns["moments"].tolist(), columns["entries"].tolist()
        _require(columns["core"].size == len(moments) == len(entries) and min([0, *moments, *entries]) == 0)
        parts = []
        sizes = ([count + 1 for count in moments], moments, *[entries] * 4)
        for name, dtype, counts in zip(Log._fields, _DTYPES, sizes, strict=True):
            _require(columns[name].size == sum(counts))
            parts.append(np.split(columns[name].astype(dtype, copy=False), np.cumsum(counts[:-1], dtype=int)))
        made.variables = Numbering([(name, number) for number, name in enumerate(names)])
        made.layouts, made.texts = Numbering(layouts), Numbering(texts)
        made._logs = dict(zip(columns["core"].tolist(), map(Log, *parts), strict=False))
        _require(all((np.diff(column) >= 0).all() for log in made._logs.values() for column in (log.start, log.key)))
        return made


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the variables are inconsistent")

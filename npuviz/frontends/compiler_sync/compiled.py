"""Adds the compiler's sync to whole batches, with sync.cpp to say where."""

import weakref
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from npuviz.frontends.compiler_sync.plain import EVENT, ORDERED_AFTER, Orderings, is_followed, ranges_of
from npuviz.isa.base import Flag, Instruction, Item, Stream
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, REGISTERS
from npuviz.isa.rows import Batch, Rows
from npuviz.isa.runs import spread
from npuviz.util import native

_PIPES = list(ORDERED_AFTER)
_BARRIERS = {"pipe": 1, "core": 2}
_SOURCE_BITS = 3
_FAR = 1 << 60  # a wild address may not fit in 64 bits


def load() -> native.Library | None:
    return native.library(Path(__file__).with_name("sync.cpp"))


class Descriptions:
    """A launch's templates, as `Description` in sync.cpp. The first stands for all that the compiler passes over."""

    def __init__(self, library: native.Library, orderings: Orderings) -> None:
        self.library, self.orderings = library, orderings
        self.words = array("q", (len(_PIPES), 0, 0, 0, 0, 0, 0))
        self.flags = {
            Flag(source, pipe, EVENT): len(_PIPES) * _PIPES.index(source) + _PIPES.index(pipe)
            for source in _PIPES
            for pipe in _PIPES
        }
        self._buffers = {(REGISTERS, -1): 0}
        self._starts: dict[Instruction, int] = {}

    def start(self, item: Item) -> int:
        if not isinstance(item, Instruction) or item.pipe not in ORDERED_AFTER:
            return 0
        if item not in self._starts:
            self._starts[item] = len(self.words)
            sets = [signal.flag for signal in item.sets if signal.route == "self"]
            reads, writes = ranges_of(item) if is_followed(item) else ([], [])
            self.words.extend((_PIPES.index(item.pipe), _BARRIERS.get(item.barrier or "", 0), is_followed(item)))
            self.words.extend(map(len, (item.waits, sets, reads, writes)))
            self.words.extend(self.flags.setdefault(flag, len(self.flags)) for flag in (*item.waits, *sets))
            for memory, index, low, high in reads + writes:
                buffer = self._buffers.setdefault((memory, index), len(self._buffers))
                ends = (max(-_FAR, min(end, _FAR)) for end in (low, high))
                self.words.extend((buffer, *ends, memory == GM or item.element is not None))
        return self._starts[item]


class CompiledSync:
    """A Stream that adds to another."""

    def __init__(self, descriptions: Descriptions, stream: Stream, added: bytearray) -> None:
        """`added` is given the number of instructions put before each of the stream's own."""
        self._descriptions, self._stream, self._added = descriptions, stream, added
        function = descriptions.library.function
        self._find, self._core = function("find_sync", 8), native.checked(function("new_core", 0)())
        self._free = weakref.finalize(self, function("free_core", 1), self._core)

    def fetch(self, reply: bytes) -> Sequence[Item]:
        batch = self._stream.fetch(reply)
        if not batch or not self._free.alive:
            return ()
        rows: Rows[Item] = Rows.of(batch)
        # A sort is a template with what goes before it.
        keys = rows.number.astype(np.int64) << _SOURCE_BITS | self._sources(rows)
        sorts = np.flatnonzero(np.bincount(keys))
        sort = np.searchsorted(sorts, keys)
        groups = [self._group(rows.templates[key >> _SOURCE_BITS], key) for key in sorts.tolist()]
        counts = np.array([len(group) for group in groups], np.int64)
        is_step = np.array([isinstance(group[-1], Instruction) for group in groups])
        self._added += (counts[sort[is_step[sort]]] - 1).astype(np.uint8).data
        if counts.max() == 1:
            return batch
        _, number = spread((np.cumsum(counts) - counts)[sort], counts[sort])
        own, shift, value = (
            np.cumsum(counts[sort]) - 1,
            np.zeros(len(number), np.int64),
            np.zeros(len(number), np.uint64),
        )
        shift[own], value[own] = rows.shift, rows.value
        longer = Rows([item for group in groups for item in group], number, shift, value)
        return Batch.of_rows(longer, like=batch) if isinstance(batch, Batch) else list(longer)

    def close(self) -> None:
        self._stream.close()
        self._free()

    def _sources(self, rows: Rows[Item]) -> Array:
        """Give, for each row, a bit for each source that it must be ordered after."""
        descriptions, sources = self._descriptions, np.empty(len(rows), np.uint8)
        starts = [descriptions.start(item) for item in rows.templates]
        columns = [np.ascontiguousarray(column, np.int64) for column in (starts, rows.number, rows.shift)]
        known = descriptions.words.buffer_info()[0], len(descriptions.flags)
        given = *map(native.address_of, columns), len(rows), native.address_of(sources)
        native.checked(self._find(self._core, *known, *given))
        return sources

    def _group(self, item: Item, sources: int) -> list[Item]:
        if not isinstance(item, Instruction) or not sources % (1 << _SOURCE_BITS):
            return [item]
        wanted = (source for place, source in enumerate(ORDERED_AFTER[item.pipe]) if sources >> place & 1)
        between = self._descriptions.orderings.between
        return [*(step for source in wanted for step in between(source, item.pipe, item.stack)), item]

"""Which steps touch which bytes of a buffer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from npuviz.engine.state import peer_of
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.isa.relocation import moves
from npuviz.isa.rows import Rows
from npuviz.isa.runs import spread
from npuviz.record.steps import Record

READ, WRITE, CLOBBER = range(3)
_FAR = 1 << 62  # a wild address may not fit in 64 bits
_Tables = dict[tuple[str, int, tuple[str, int] | None], Array]  # by memory, array and peer


class Store(NamedTuple):
    """An array in global memory, or one core's buffer."""

    memory: str
    number: int  # of the array or of the core


def store_of(record: Record, core: int, access: Access) -> Store:
    if access.memory == GM:
        return Store(GM, access.array)
    return Store(access.memory, core if access.peer is None else peer_of(record.launch.target, core, access.peer))


def byte_runs(access: Access) -> Array:
    return np.asarray(access.pattern.runs + max(-_FAR, min(access.address, _FAR)))


def overlap(starts: Array, stops: Array, runs: Array) -> Array:
    """Say which of these byte ranges share a byte with some sorted and disjoint [start, stop) rows."""
    return np.asarray(np.searchsorted(runs[:, 1], starts, "right") < np.searchsorted(runs[:, 0], stops))


def meets(access: Access, runs: Array) -> bool:
    own = byte_runs(access)
    return bool(overlap(own[:, 0], own[:, 1], runs).any())


def elements_in(access: Access, runs: Array) -> Array:
    """Mask the elements of an access that have a byte in the runs."""
    starts = access.pattern.offsets() + access.address
    return overlap(starts, starts + access.pattern.dtype.itemsize, runs)


def without(runs: Array, others: Array) -> Array:
    """Give the parts of some runs that the others do not cover."""
    edges = np.union1d(runs, others)
    starts, stops = edges[:-1], edges[1:]
    kept = overlap(starts, stops, runs) & ~overlap(starts, stops, others)
    return np.stack([starts[kept], stops[kept]], axis=1)


def _by_store(templates: Sequence[Instruction]) -> _Tables:
    """Tabulate the accesses: template, place among its accesses, role, low, high, and whether it moves."""
    rows: dict[Any, list[int]] = defaultdict(list)
    for number, template in enumerate(templates):
        reads, writes = len(template.reads), len(template.writes)
        for place, access in enumerate(template.accesses):
            if -_FAR < access.low < access.high < _FAR:
                role = (place >= reads) + (place >= reads + writes)
                key = access.memory, access.array, access.peer
                rows[key] += number, place, role, access.low, access.high, moves(template, access)
    return {key: np.array(table, np.int64).reshape(-1, 6) for key, table in rows.items()}


def _expanded(table: Array, steps: Array, instructions: Rows[Instruction]) -> Array:
    """Give each step the rows of its template, as moved, with the step in the template's place."""
    counts, number = np.bincount(table[:, 0], minlength=len(instructions.templates)), instructions.number
    steps = steps[(counts > 0)[number[steps]]]
    which, places = spread(np.searchsorted(table[:, 0], number[steps]), counts[number[steps]])
    rows = table[places]
    rows[:, 0] = steps[which]
    rows[:, 3:5] += (rows[:, 5] * instructions.shift[rows[:, 0]])[:, None]
    return np.asarray(rows[:, :5])


class Uses(NamedTuple):
    """The completed accesses to one store, in order."""

    step: Array
    place: Array  # among the instruction's accesses
    role: Array
    low: Array
    high: Array


class Touches:
    """Indexes each store when it is first asked about."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._uses: dict[Store, Uses] = {}

    @cached_property
    def _tables(self) -> _Tables:
        return _by_store(self._record.rows.templates)

    def of(self, store: Store) -> Uses:
        if store not in self._uses:
            parts = [_expanded(table, steps, self._record.rows) for table, steps in self._sources(store)]
            rows = np.concatenate([np.zeros((0, 5), np.int64), *parts])
            if len(self._uses) > 64:
                self._uses.clear()
            self._uses[store] = Uses(*rows[np.lexsort((rows[:, 1], rows[:, 0]))].T.copy())
        return self._uses[store]

    def _sources(self, store: Store) -> Iterator[tuple[Array, Array]]:
        record, launch = self._record, self._record.launch
        for (memory, array, peer), table in self._tables.items():
            if memory == GM and store == (GM, array):
                yield table, np.arange(record.steps)
            elif memory == store.memory != GM and peer is None:
                yield table, record.steps_of(store.number)
            elif memory == store.memory and peer and peer_of(launch.target, store.number, peer) == store.number:
                yield from ((table, record.steps_of(core)) for core in launch.block_mates(store.number))

    def near(self, store: Store, runs: Array, *, writes: bool) -> list[tuple[int, int]]:
        """List the (step, place) of the writes, or of the reads, whose extent reaches into these runs."""
        uses = self.of(store)
        if not len(runs):
            return []
        found = np.flatnonzero((uses.low < runs[-1, 1]) & (uses.high > runs[0, 0]))
        found = found[((uses.role[found] != READ) == writes) & overlap(uses.low[found], uses.high[found], runs)]
        return list(zip(uses.step[found].tolist(), uses.place[found].tolist(), strict=True))

    def steps(self, store: Store, runs: Array, *, writes: bool) -> Array:
        """Give the steps that write, or that read, a byte of these runs."""
        touches: dict[Access, bool] = {}
        found = []
        for step, place in self.near(store, runs, writes=writes):
            access = self._record.instructions[step].accesses[place]
            if access not in touches:
                touches[access] = meets(access, runs)
            if touches[access]:
                found.append(step)
        return np.unique(np.array(found, np.int64))

    def last_writers(self, store: Store, runs: Array, position: int) -> tuple[list[tuple[int, int, Array]], Array]:
        """Give the (step, place, runs) of the writes whose bytes are there at a position, and what none wrote."""
        uses = self.of(store)
        found = []
        # The writer is nearly always recent, so look back in growing strides.
        stop, stride = int(np.searchsorted(uses.step, position)), 64
        while stop and len(runs):
            start = max(0, stop - stride)
            near = (uses.role[start:stop] != READ) & overlap(uses.low[start:stop], uses.high[start:stop], runs)
            for use in start + np.flatnonzero(near)[::-1]:
                step, place = int(uses.step[use]), int(uses.place[use])
                if meets(access := self._record.instructions[step].accesses[place], runs):
                    rest = without(runs, byte_runs(access))
                    found.append((step, place, without(runs, rest)))
                    if not len(runs := rest):
                        break
            stop, stride = start, stride * 8
        return found, runs

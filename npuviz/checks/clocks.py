"""Vector clocks within one core.

A clock has one entry per lane: the position in the core's program up to which that lane's work is known to be complete.
Each pipe is a lane. The issuing pipe's writes to on-chip memory are one more, because issuing does not publish them.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from npuviz.checks.compiled_clocks import CompiledClocks
from npuviz.isa.base import USERS_ORIGINS, Flag, Gate, Stack
from npuviz.isa.dtypes import Array
from npuviz.record.steps import Record

Clock: TypeAlias = tuple[int, ...]

ISSUER, POSTED = 0, -1  # the first lane and the last
_MIN_COMPILED_STEPS = 4096  # fewer are not worth the wait for a first build


class Role(NamedTuple):
    """What an instruction does for the order within its core."""

    lane: int
    waits: tuple[Flag, ...] = ()
    sets: tuple[Flag, ...] = ()
    barrier: str | None = None
    gate: Gate | None = None


class Source(NamedTuple):
    """A call in the kernel, or one of the steps that it issues."""

    stack: Stack
    op: str
    role: Role
    works: bool  # it touches memory
    acquires: bool  # it waits for another core
    releases: bool  # it signals another core
    is_users: bool  # it is the user's to change, as a queue's flag or the compiler's barrier is not


# An instruction's position in the program, that of the issuing pipe's last instruction before it, and its role.
Step: TypeAlias = tuple[int, int, Role]


class Knowledge(NamedTuple):
    """What a core's pipes know, part of the way through its program."""

    known: list[Clock]  # by lane
    heard: list[int]  # the issuing pipe's last instruction that each pipe has caught up with
    issuer: dict[int, Clock]  # by position
    pending_sets: dict[Flag, deque[Clock]]
    flips: list[tuple[int, Clock]]  # the last flip of each gate bit, in masks

    @classmethod
    def none(cls, lanes: int) -> "Knowledge":
        return cls([(-1,) * lanes] * lanes, [-1] * lanes, {}, defaultdict(deque), [])

    def copy(self) -> "Knowledge":
        """`issuer` grows with the program, so it is shared. Advancing a copy spoils the copies that are further on."""
        pending_sets = defaultdict(deque, {flag: sets.copy() for flag, sets in self.pending_sets.items() if sets})
        return Knowledge(self.known.copy(), self.heard.copy(), self.issuer, pending_sets, self.flips.copy())


def advance_clocks(steps: Iterable[Step], knowledge: Knowledge) -> Iterator[Clock]:
    """Give what each step knows when it touches memory, and add to `knowledge`. Causes must come before effects."""
    known, heard, issuer, pending_sets, flips = knowledge
    lanes = len(known)
    for at, after, (lane, waits, sets, barrier, gate) in steps:
        clock = known[lane]
        if after > heard[lane] and lane != ISSUER:
            heard[lane] = after
            clock = tuple(map(max, clock, issuer[after]))
        for flag in waits:
            clock = tuple(map(max, clock, pending_sets[flag].popleft()))
        if gate:
            for mask, flipped in flips:
                if mask & gate.mask:
                    clock = tuple(map(max, clock, flipped))
            if gate.flips:
                flips[:] = [(mask & ~gate.mask, flipped) for mask, flipped in flips if mask & ~gate.mask]
                flips.append((gate.mask, (*clock[:lane], at, *clock[lane + 1 :])))
        if barrier == "core":
            clock = (at,) * lanes
        yield clock
        if lane == ISSUER:
            issuer[at] = clock = (at, *clock[1:POSTED], at if barrier else clock[POSTED])
            for flag in sets:
                pending_sets[flag].append((*clock[:POSTED], at))
        elif sets or barrier:
            # A set tells others that this pipe's work is complete, but the pipe itself does not wait for that.
            done = (*clock[:lane], at, *clock[lane + 1 :])
            for flag in sets:
                pending_sets[flag].append(done)
            if barrier:
                clock = (*clock[:lane], at - 1, *clock[lane + 1 :]) if barrier == "inside" else done
        known[lane] = clock


class Program(NamedTuple):
    """The steps of all the cores that ran the same calls, in an order in which one of them did."""

    rows: Array  # (cores, steps)
    at: Array
    after: Array
    sources: Array

    def steps(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, int, int]]:
        """Give each step's `at`, `after` and source."""
        part = slice(start, stop)
        return zip(self.at[part].data, self.after[part].data, self.sources[part].data, strict=True)


class Programs:
    """A record's steps, reduced to what orders them."""

    def __init__(self, record: Record) -> None:
        self.record = record
        target = record.launch.target
        kinds = dict.fromkeys(core.kind for core in record.launch.cores)
        self.pipes = list(dict.fromkeys([target.issue_pipe, *(p for kind in kinds for p in target.kinds[kind].pipes)]))
        self.lanes = len(self.pipes) + 1
        self.sources, self.source_of_template = self._sources()
        self.source = self.source_of_template[record.rows.number[: record.steps]]  # by step
        self.lane = self.column([source.role.lane for source in self.sources], np.int64)
        self.distinct = list(self._distinct())

    def column(self, by_source: Iterable[object], dtype: type = bool) -> Array:
        """Spread one value per source over the steps."""
        return np.asarray(np.array(list(by_source), dtype)[self.source])

    def _sources(self) -> tuple[list[Source], Array]:
        forms = self.record.rows.templates
        numbers: dict[tuple[object, ...], int] = {}
        index = [
            numbers.setdefault(
                (i.stack, i.op, i.pipe, i.waits, i.sets, i.barrier, i.gate, bool(i.reads or i.writes or i.clobbers)),
                len(numbers),
            )
            for i in forms
        ]
        examples = [forms[first] for first in np.unique(index, return_index=True)[1].tolist()]
        crossing = {signal.flag for example in examples for signal in example.sets if signal.route != "self"}
        sources = []
        for example in examples:
            waits = tuple(flag for flag in example.waits if flag not in crossing)
            sets = tuple(signal.flag for signal in example.sets if signal.flag not in crossing)
            role = Role(self.pipes.index(example.pipe), waits, sets, example.barrier, example.gate)
            crosses = len(waits) < len(example.waits), len(sets) < len(example.sets)
            is_users = example.origin in USERS_ORIGINS
            sources.append(Source(example.stack, example.op, role, bool(example.accesses), *crosses, is_users))
        return sources, np.array(index, np.int64)

    def _distinct(self) -> Iterator[Program]:
        record = self.record
        core, issued = record.core[: record.steps], record.issued[: record.steps]
        in_order = np.argsort(core << 40 | issued, kind="stable")
        signature = (self.source << 32 | issued)[in_order]
        bounds = np.searchsorted(core[in_order], np.arange(len(record.launch.cores) + 1)).tolist()
        starts: dict[bytes, list[int]] = defaultdict(list)
        for start, stop in pairwise(bounds):
            if stop > start:
                starts[signature[start:stop].tobytes()].append(start)
        for key, firsts in starts.items():
            rows = in_order[np.add.outer(firsts, np.arange(len(key) // signature.itemsize))]
            at = issued[rows[0]]
            after = np.maximum.accumulate(np.r_[-1, np.where(self.lane[rows[0]] == ISSUER, at, -1)[:-1]])
            as_run = np.argsort(rows[0])
            rows = rows[:, as_run]
            yield Program(rows, at[as_run], after[as_run], self.source[rows[0]])

    def clocks(self) -> Array:
        """Give every step's clock."""
        clocks = np.empty((self.record.steps, self.lanes), np.int32)
        roles = [source.role for source in self.sources]
        is_long = sum(len(program.at) for program in self.distinct) >= _MIN_COMPILED_STEPS
        compiled = CompiledClocks.of(roles, self.lanes) if is_long else None
        for program in self.distinct:
            if compiled:
                clocks[program.rows] = compiled.clocks(program)
                continue
            steps = ((at, after, roles[source]) for at, after, source in program.steps())
            entries = chain.from_iterable(advance_clocks(steps, Knowledge.none(self.lanes)))
            clocks[program.rows] = np.fromiter(entries, np.int32, len(program.at) * self.lanes).reshape(-1, self.lanes)
        return clocks

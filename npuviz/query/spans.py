"""Splits each step's time into waiting and working, from the record's times alone."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from npuviz.isa.base import OTHER_CORES, Instruction
from npuviz.isa.dtypes import Array
from npuviz.record.steps import Record


def _disjoint(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Sort intervals, and trim each to what the earlier ones leave. In a measured trace, a pipe's steps overlap."""
    order = np.argsort(starts, kind="stable")
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    return np.maximum(starts, np.r_[starts[:1], ends[:-1]]), ends


class Cover(NamedTuple):
    """The union of some intervals, as a running total: `covered[i]` cycles of it lie before `times[i]`."""

    times: Array
    covered: Array

    @classmethod
    def of(cls, starts: Array, ends: Array) -> "Cover":
        if not len(starts):
            return cls(np.zeros(1), np.zeros(1))
        starts, ends = _disjoint(starts, ends)
        totals = np.cumsum(ends - starts)
        return cls(
            np.column_stack([starts, ends]).ravel().astype(float),
            np.column_stack([totals - (ends - starts), totals]).ravel().astype(float),
        )

    def shares(self, edges: Array) -> Array:
        """Give the part of each stretch between two edges that is covered."""
        return np.asarray(np.diff(np.interp(edges, self.times, self.covered)) / np.diff(edges))


class Spans:
    """A step stalls from `start` until `began`, and works from then until `end`. Sets and barriers do neither.

    Before a step is issued, the scalar unit works for its `scalar` cycles.
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        self.start, self.end = record.start[: record.steps], record.end[: record.steps]
        forms, index = record.rows.templates, record.rows.number
        traits = np.array([_traits(instruction) for instruction in forms], np.int64).reshape(-1, 9).T
        self.cycles, self.scalar, self.conflicts = (trait[index[: record.steps]] for trait in traits[:3])
        self.works, self._blocks, self._drains, self._gated, self._shares, self.crosses = (
            trait.astype(bool)[index[: record.steps]] for trait in traits[3:]
        )
        self._covers: dict[tuple[int, str], tuple[Cover, Cover]] = {}

    @cached_property
    def releaser(self) -> Array:
        """For each step, the one that it had to wait for at the head of its pipe; else -1."""
        record = self.record
        found = record.setter[: record.steps].astype(np.int64)
        for core in np.unique(record.core[: record.steps][self._drains]).tolist():
            steps = record.steps_of(core)
            places = np.flatnonzero(self._drains[steps[1:]])
            found[steps[places + 1]] = steps[places]
        flipped: dict[int, dict[tuple[int, bool], int]] = defaultdict(dict)
        for step in np.flatnonzero(self._gated).tolist():
            gate, last = record.instructions[step].gate, flipped[int(record.core[step])]
            assert gate
            others = (at for (mask, raised), at in last.items() if mask & gate.mask and raised != gate.raised)
            found[step] = max(found[step], max(others, default=-1))
            if gate.flips:
                last[gate.mask, gate.raised] = step
        arrived = self.end[found] + self.crosses * record.launch.target.costs.cross_core_cycles
        return np.where((found >= 0) & (arrived > self.start), found, -1)

    @cached_property
    def began(self) -> Array:
        released = np.where(self.releaser >= 0, np.minimum(self.end[self.releaser], self.end), self.start)
        return np.where(self.works | ~self._blocks, released, self.end)

    @property
    def busy(self) -> Array:
        return np.asarray((self.end - self.began) * self.works)

    @property
    def stall(self) -> Array:
        return np.asarray(self.began - self.start)

    @property
    def contention(self) -> Array:
        """The part of `busy` that a transfer lost to the others."""
        return np.asarray(np.maximum(0, self.busy - self.cycles) * self._shares)

    def totals(self, lanes: Array, count: int) -> tuple[Array, Array]:
        """Given each step's lane, give the cycles for which each lane works, and those for which it only stalls."""
        stride = int(self.end.max(initial=0)) + 1  # lanes are laid end to end, so that one pass does them all

        def covered(chosen: Array, starts: Array) -> Array:
            offsets = lanes[chosen].astype(np.int64) * stride
            starts, ends = _disjoint(starts[chosen] + offsets, self.end[chosen] + offsets)
            return np.bincount(ends // stride, ends - starts, count).astype(float)

        busy = covered(self.works, self.began)
        return busy, covered(self.works | self._blocks, self.start) - busy

    def covers(self, core: int, pipe: str) -> tuple[Cover, Cover]:
        """Give the times at which a pipe works, and those at which it works or stalls."""
        if (core, pipe) not in self._covers:
            steps = self.record.steps_of(core, pipe)
            work, either = steps[self.works[steps]], steps[self.works[steps] | self._blocks[steps]]
            self._covers[core, pipe] = (
                Cover.of(self.began[work], self.end[work]),
                Cover.of(self.start[either], self.end[either]),
            )
        return self._covers[core, pipe]


def _traits(instruction: Instruction) -> tuple[int, ...]:
    drains, gated = instruction.barrier == "core", instruction.gate is not None
    blocks = drains or gated or bool(instruction.waits)
    crosses = any(flag.source == OTHER_CORES for flag in instruction.waits)
    times = instruction.cycles, instruction.scalar_cycles, instruction.conflict_cycles
    return *times, instruction.works, blocks, drains, gated, instruction.shared_bytes > 0, crosses

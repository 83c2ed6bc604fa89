"""Works out a core's clocks again with some of its sync changed, to see whether all stays ordered.

Generated code has a candidate on every other line, so a trial covers only the steps that its change can matter to. It
starts from a state that was kept just before the change, and ends after the last step that needs anything which the
changed sync conveyed. Trials are cheapest when they go from the end of the program to its start.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import tee
from operator import ge
from typing import NamedTuple, TypeAlias

import numpy as np

from npuviz.checks.clocks import ISSUER, POSTED, Knowledge, Program, Role, advance_clocks
from npuviz.isa.base import INNER_EVENT, Flag
from npuviz.isa.dtypes import Array

Substitutes: TypeAlias = Mapping[int, tuple[Role, ...]]  # by source: what to issue in its place

_CHUNK_STEPS = 64
_STEPS_BETWEEN_STATES = 16
_FEW_STEPS = 64  # are run sooner than it is worked out which of them matter


class Failure(NamedTuple):
    """Why a change cannot be made. With neither field, the budget ran out."""

    lanes: tuple[int, int] | None = None  # the first lane that another no longer waits for, and that other
    overflowing: Flag | None = None  # a flag that could be set again before it is taken


@dataclass
class Budget:
    steps: int


class BySource:
    """Finds the steps of some sources without a look at the others."""

    def __init__(self, sources: Array, count: int) -> None:
        self._order = np.argsort(sources.astype(np.min_scalar_type(count)), kind="stable")  # narrow types sort by radix
        self._bounds = np.r_[0, np.cumsum(np.bincount(sources, minlength=count))]

    def of(self, source: int) -> Array:
        return self._order[self._bounds[source] : self._bounds[source + 1]]

    def of_all(self, sources: Sequence[int]) -> Array:
        return np.sort(np.concatenate([self.of(source) for source in sources]))

    def firsts(self) -> Array:
        return np.asarray(self._order[self._bounds[:-1][np.diff(self._bounds) > 0]])


@dataclass
class _State:
    step: int  # the next
    knowledge: Knowledge
    taken: dict[Flag, tuple[int, int]]  # the lane and position of each flag's latest wait

    def copy(self) -> "_State":
        return _State(self.step, self.knowledge.copy(), dict(self.taken))


class Rehearsal:
    """One program's trials. `roles` has what each source issues, with the changes that have been kept."""

    def __init__(
        self, program: Program, roles: Sequence[tuple[Role, ...]], clocks: Array, needs: Array, budget: Budget
    ) -> None:
        """`clocks` and `needs` are by the record's rows."""
        self._program, self._roles, self._budget = program, roles, budget
        self._clocks, self._needs_by_row = clocks, needs
        self._steps = BySource(program.sources, len(roles))
        self._stops = np.unique(self._steps.firsts() // _STEPS_BETWEEN_STATES * _STEPS_BETWEEN_STATES).tolist()
        self._states = [self._start()]
        self._added_sets: dict[Flag, list[int]] = defaultdict(list)

    def failure(self, substitutes: Substitutes) -> Failure | None:
        changed = self._steps.of_all(list(substitutes))
        if not len(changed):
            return None
        state = self._state_before(int(changed[0]))
        if isinstance(state, Failure):
            return state
        before = list(state.knowledge.known)
        if failure := self._run(state, int(changed[-1]) + 1, substitutes):
            return failure
        end = len(self._program.at)
        if end - state.step <= _FEW_STEPS:
            return self._run(state, end, substitutes)
        # A flag that overflows as things are makes every trial fail, but for one that changes this very flag.
        standing = self._standing_failure
        if standing and standing.overflowing in self._flags_of(substitutes):
            return self._run(state, end, substitutes)
        return self._run(state, self._reach(state, substitutes, changed, before), substitutes) or standing

    def keep(self, substitutes: Substitutes) -> None:
        """Call it when a change that did not fail is put into `roles`."""
        for source, roles in substitutes.items():
            steps = self._steps.of(source)
            if len(steps):
                self._standing_failure = None
            for flag in (flag for role in roles for flag in role.sets):
                for step in steps.tolist():
                    insort(self._added_sets[flag], step)

    def _start(self) -> _State:
        return _State(0, Knowledge.none(self._clocks.shape[1]), {})

    def _state_before(self, step: int) -> _State | Failure:
        """Later states are dropped, since a trial may change what they rest on."""
        while self._states[-1].step > step:
            self._states.pop()
        for stop in self._stops[bisect_right(self._stops, self._states[-1].step) : bisect_right(self._stops, step)]:
            state = self._states[-1].copy()
            if failure := self._run(state, stop, {}):
                return failure
            self._states.append(state)
        return self._states[-1].copy()

    @cached_property
    def _standing_failure(self) -> Failure | None:
        return self._run(self._start(), len(self._program.at), {})

    @cached_property
    def _needs(self) -> Array:
        return np.asarray(reduce(np.maximum, (self._needs_by_row[rows] for rows in self._program.rows)))

    def _listed_needs(self, start: int, stop: int) -> Iterator[list[int] | None]:
        """Give None for a step that needs nothing. Most trials fail within a few steps, so convert little at a time."""
        for low in range(start, stop, _CHUNK_STEPS):
            needs = self._needs[low : min(low + _CHUNK_STEPS, stop)].tolist()
            yield from (need if max(need) >= 0 else None for need in needs)

    def _run(self, state: _State, stop: int, substitutes: Substitutes) -> Failure | None:
        """Take a state on to a step."""
        start, taken, budget = state.step, state.taken, self._budget
        state.step = stop
        needs = self._listed_needs(start, stop)
        steps, copy = tee(
            ((at, after, role), need)
            for (at, after, source), need in zip(self._program.steps(start, stop), needs, strict=True)
            for role in substitutes.get(source) or self._roles[source]
        )
        clocks = advance_clocks((step for step, _ in copy), state.knowledge)
        for ((at, _, role), wanted), clock in zip(steps, clocks, strict=True):
            budget.steps -= 1
            if budget.steps < 0:
                return Failure()
            if wanted and not all(map(ge, clock, wanted)):
                lane = next(lane for lane, known in enumerate(clock) if known < wanted[lane])
                return Failure((ISSUER if lane == len(clock) + POSTED else lane, role.lane))
            for flag in role.waits:
                taken[flag] = role.lane, at
            for flag in role.sets:
                if flag in taken and flag.event != INNER_EVENT and clock[taken[flag][0]] < taken[flag][1]:
                    return Failure(overflowing=flag)
        return None

    def _flags_of(self, substitutes: Substitutes) -> set[Flag]:
        return {flag for source in substitutes for role in self._roles[source] for flag in role.waits + role.sets}

    def _reach(self, state: _State, substitutes: Substitutes, changed: Array, before: Sequence[Sequence[int]]) -> int:
        """Give the step from which on nothing can be missing for want of the changed sync.

        Whatever came after that sync still knows all that its pipes knew `before`, and had no more from it than its
        own clocks held. So only the positions between those two can have been lost.
        """
        old = [role for source in substitutes for role in self._roles[source] if role.waits or role.barrier]
        if not old:
            return state.step
        kept = np.min([before[role.lane] for role in old], axis=0).tolist()
        conveyed = self._clocks[self._program.rows[0, changed]].max(axis=0).tolist()
        for role in old:
            if role.barrier:  # it also tells of its own pipe's work
                for lane in (role.lane, POSTED) if role.lane == ISSUER else (role.lane,):
                    conveyed[lane] = max(conveyed[lane], int(self._program.at[changed].max()))
        lasts = [state.step - 1]
        for lane, (low, high) in enumerate(zip(kept, conveyed, strict=True)):
            if low < high:
                lasts.append(int(self._last_needs[lane, low + 1 : high + 1].max()))
        added = {flag for roles in substitutes.values() for role in roles for flag in role.waits}
        for flag, (lane, at) in state.taken.items():
            if flag in added or kept[lane] < at <= conveyed[lane]:
                lasts += self._next_sets(flag, state.step)
        return max(lasts) + 1

    @cached_property
    def _last_needs(self) -> Array:
        """By lane and position, the last step that needs just that; else -1."""
        lasts = np.full((self._needs.shape[1], int(self._program.at.max()) + 1), -1, np.int32)
        for own, needs in zip(lasts, self._needs.T, strict=True):
            steps = np.flatnonzero(needs >= 0)
            np.maximum.at(own, needs[steps], steps)
        return lasts

    @cached_property
    def _sets(self) -> dict[Flag, list[int]]:
        """The steps that set each flag. Those that have been removed since are dropped as they are met."""
        sources = defaultdict(list)
        for source, roles in enumerate(self._roles):
            for flag in (flag for role in roles for flag in role.sets):
                sources[flag].append(source)
        return {flag: self._steps.of_all(own).tolist() for flag, own in sources.items()}

    def _next_sets(self, flag: Flag, start: int) -> Iterator[int]:
        """Give the next of the kernel's own, and the next that was added."""
        for steps in (self._sets.get(flag, []), self._added_sets[flag]):
            place = bisect_left(steps, start)
            while place < len(steps) and not self._does_set(steps[place], flag):
                del steps[place]
            yield from steps[place : place + 1]

    def _does_set(self, step: int, flag: Flag) -> bool:
        return any(flag in role.sets for role in self._roles[self._program.sources[step]])

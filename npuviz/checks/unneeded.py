"""Flags and barriers that order nothing, and full barriers where less would do.

Each is tried in turn: the clocks are worked out again without it, and with every earlier suggestion taken, so that all
the notes can be followed together.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from npuviz.checks.advice import Advice, Advisor, set_of, wait_for
from npuviz.checks.analysis import Analysis
from npuviz.checks.clocks import ISSUER, Role, Source
from npuviz.checks.order import Subset
from npuviz.checks.placement import Piece
from npuviz.checks.rehearsal import Budget, BySource, Failure, Rehearsal, Substitutes
from npuviz.checks.rewriting import edits_for
from npuviz.isa.base import INNER_EVENT, Frame
from npuviz.isa.dtypes import Array
from npuviz.record.edits import PipeBarrier, Statement
from npuviz.record.finding import Finding, Span, make, span_of

_BUDGET_STEPS = 1_000_000  # for all the trials together; what is left untried gets no note


def notes(analysis: Analysis, advisor: Advisor) -> Iterator[Finding]:
    if analysis.footprints.complete and any(source.works for source in analysis.programs.sources):
        yield from _Trials(analysis, advisor).findings()


class _Trials:
    def __init__(self, analysis: Analysis, advisor: Advisor) -> None:
        self._analysis, self._advisor = analysis, advisor
        self._record, self._programs = analysis.record, analysis.programs
        self._sources = analysis.programs.sources
        self._works = self._record.works[: self._record.steps]
        self._roles: list[tuple[Role, ...]] = [(source.role,) for source in self._sources]
        self._budget, needs = Budget(_BUDGET_STEPS), self._all_needs()
        self._rehearsals: dict[int, list[Rehearsal]] = defaultdict(list)  # by source
        for program in self._programs.distinct:
            rehearsal = Rehearsal(program, self._roles, analysis.order.clocks, needs, self._budget)
            for source in np.unique(program.sources).tolist():
                self._rehearsals[source].append(rehearsal)

    def findings(self) -> Iterator[Finding]:
        kept, steps = [], BySource(self._programs.source, len(self._sources))
        for group in self._candidates():
            rows = steps.of_all(group)
            if not len(rows) or self._is_for_other_launches(group, rows):
                continue
            failure = self._try({number: (Role(self._sources[number].role.lane),) for number in group})
            if failure is None:
                yield self._idle(group, rows)
            elif self._sources[group[0]].role.barrier == "core" and failure.lanes:
                kept.append((group, rows, failure.lanes))
        for group, rows, (source, target) in kept:
            yield from self._lighter(group, rows, source, target)

    def _all_needs(self) -> Array:
        """To what keeps a core's own accesses apart, add all that other cores might be relying on."""
        record, order, programs = self._record, self._analysis.order, self._programs
        needs = self._analysis.conflicts.needs

        def require(rows: Array, lane: int, earlier: Array) -> None:
            wanted = (earlier >= 0) & (programs.lane[rows] != lane)
            needs[rows[wanted], lane] = np.maximum(needs[rows[wanted], lane], record.issued[earlier[wanted]])

        if len(order.acquires):
            needs = needs.copy()
            rows = np.union1d(np.flatnonzero(self._works), order.releases)
            for lane, acquires in order.last_acquires(rows):
                require(rows, lane, acquires)
            work, rows = Subset(programs, np.flatnonzero(self._works)), order.releases
            for lane in range(len(programs.pipes)):
                require(rows, lane, work.last(record.core[rows], lane, order.clocks[rows, lane]))
        return needs

    def _place(self, source: Source) -> Frame | None:
        """Give the line that the user would delete: a helper that only synchronises is deleted where it is called."""
        working = self._record.working_functions
        return next((frame for frame in source.stack if (frame.file, frame.function) in working), None)

    def _candidates(self) -> list[list[int]]:
        """Group the sources that stand or fall together: a barrier's line, or a flag's sets and waits."""
        shapes = defaultdict(set)
        for source in self._sources:
            _, waits, sets, barrier, _ = source.role
            alone = source.is_users and not (source.works or source.acquires or source.releases)
            alone &= len(waits) + len(sets) + bool(barrier) == 1 and all(f.event != INNER_EVENT for f in waits + sets)
            shapes[source.op].add((bool(waits), bool(sets)) if alone else None)
        lines: dict[object, list[int]] = defaultdict(list)
        for number, source in enumerate(self._sources):
            lane, waits, sets, barrier, _ = source.role
            if waits or sets or barrier:
                lines[self._place(source), source.op, lane, barrier, (*waits, *sets, ())[0][:2]].append(number)
        group_of = {number: group for group in lines.values() for number in group}
        pairs, source_of = self._analysis.flag_pairs, self._programs.source
        taken = pairs.wait >= 0
        for link in np.unique(source_of[pairs.setter[taken]] << 32 | source_of[pairs.wait[taken]]).tolist():
            one, other = group_of.get(link >> 32), group_of.get(link & 0xFFFFFFFF)
            if one and other and one is not other:
                one += other
                group_of.update(dict.fromkeys(other, one))
        # Sync that is part of a larger instruction is not the user's to remove.
        plain = {op for op, seen in shapes.items() if len(seen) == 1 and None not in seen}
        groups = map(sorted, {id(group): group for group in group_of.values()}.values())
        chosen = [group for group in groups if all(self._sources[number].op in plain for number in group)]
        # Of two that do the same job, drop the dearer, or else the later.
        return sorted(chosen, key=lambda group: (self._sources[group[0]].role.barrier != "core", -group[0]))

    @cached_property
    def _spans_of_work(self) -> tuple[Array, Array]:
        """The positions in the program of the first and last work, by core and pipe."""
        record, lane = self._record, self._programs.lane
        work = np.flatnonzero(self._works)
        shape = (len(record.launch.cores), len(self._programs.pipes))
        first, last = np.full(shape, np.iinfo(np.int64).max), np.full(shape, -1)
        np.minimum.at(first, (record.core[work], lane[work]), record.issued[work])
        np.maximum.at(last, (record.core[work], lane[work]), record.issued[work])
        return first, last

    def _is_for_other_launches(self, group: Sequence[int], rows: Array) -> bool:
        """Spot sync that orders nothing here and still has a purpose."""
        record, lane, (first, last) = self._record, self._programs.lane, self._spans_of_work
        core, issued = record.core[rows], record.issued[rows]
        if ((lane[rows] == ISSUER) & (issued > last.max(axis=1)[core])).any():
            return True  # it drains the pipes at the end, which a persistent runtime needs
        setters = [self._sources[number] for number in group if self._sources[number].role.sets]
        if setters and setters[0].role.lane == ISSUER and (last[:, ISSUER] >= 0).any():
            return True  # the vendor's own code follows every scalar access with such a flag
        if len({self._place(setter) for setter in setters}) < 2:
            return False
        waits = rows[record.setter[rows] >= 0]
        sets = record.setter[waits]
        after_work = first[record.core[sets], lane[sets]] < record.issued[sets]
        # A primed loop that did not come round to its first buffer again.
        return not (after_work & (last[record.core[waits], lane[waits]] > record.issued[waits])).any()

    def _try(self, substitutes: Substitutes) -> Failure | None:
        """Keep them if all stays ordered."""
        if self._budget.steps < 0:
            return Failure()
        rehearsals = dict.fromkeys(rehearsal for number in substitutes for rehearsal in self._rehearsals[number])
        for rehearsal in rehearsals:
            if failure := rehearsal.failure(substitutes):
                return failure
        for number, roles in substitutes.items():
            self._roles[number] = roles
        for rehearsal in rehearsals:
            rehearsal.keep(substitutes)
        return None

    def _spans(self, rows: Array, label: str) -> list[Span]:
        rows = rows[self._record.core[rows] == self._record.core[rows].min()]
        rows = rows[np.argsort(self._record.issued[rows])]
        firsts = rows[np.sort(np.unique(self._programs.source[rows], return_index=True)[1])].tolist()
        spans: dict[object, Span] = {}
        for row in firsts:
            instruction = self._record.instructions[row]
            text = label or f"{instruction.pipe} {instruction.phrase}"
            spans.setdefault((instruction.stack, instruction.op), span_of(self._record, row, text))
        return list(spans.values())

    def _note(self, rows: Array, message: str, advice: Advice, label: str = "") -> Finding:
        cores = np.unique(self._record.core[rows]).tolist()
        return make(
            self._record, "unneeded-sync", "note", message, advice.help, self._spans(rows, label), cores, advice.edits
        )

    def _idle(self, group: Sequence[int], rows: Array) -> Finding:
        role = self._sources[group[0]].role
        if role.barrier:
            what = f"this barrier on {'all pipes' if role.barrier == 'core' else self._programs.pipes[role.lane]}"
            help = "remove it, unless other arguments or another chip need it"
        else:
            flag = (*role.waits, *role.sets)[0]
            what = f"this {flag.source}→{flag.target} flag"
            help = "remove its sets and waits, unless other arguments need them"
        advice = Advice(help, edits_for(self._record.launch.language, [], self._pieces(group)))
        return self._note(rows, f"in this launch, {what} orders nothing that is not ordered without it", advice)

    def _piece(self, source: Source) -> Piece | None:
        place = self._place(source)
        return self._advisor.placement.pieces(source.stack, source.op)[source.stack.index(place)] if place else None

    @cached_property
    def _sources_under(self) -> dict[Piece | None, set[int]]:
        """For each statement, the sources that it leads to."""
        under = defaultdict(set)
        for number, source in enumerate(self._sources):
            for piece in self._advisor.placement.pieces(source.stack, source.op):
                under[piece].add(number)
        return under

    def _pieces(self, group: Sequence[int]) -> list[Piece]:
        """Give the statements that make a group's calls; none if one of them does more."""
        pieces, members = dict.fromkeys(self._piece(self._sources[number]) for number in group), set(group)
        are_own = all(piece and piece.is_plain_call and self._sources_under[piece] <= members for piece in pieces)
        return [piece for piece in pieces if piece and are_own]

    def _lighter(self, group: Sequence[int], rows: Array, source: int, target: int) -> Iterator[Finding]:
        """Try, in place of a barrier on all pipes, the one flag or barrier whose lack showed first."""
        pipes, advisor = self._programs.pipes, self._advisor
        roles: tuple[Role, ...]
        added: list[Statement]
        if source == target:
            roles, added = (Role(source, barrier="pipe"),), [PipeBarrier(pipes[source])]
        elif flag := advisor.fresh(pipes[source], pipes[target]):
            roles = (Role(source, sets=(flag,)), Role(target, waits=(flag,)))
            added = [set_of(flag), wait_for(flag)]
        else:
            return
        if not self._try(dict.fromkeys(group, (*roles, Role(ISSUER)))):
            whom = "its own earlier work" if source == target else pipes[source]
            message = f"this barrier stops every pipe, but in this launch only {pipes[target]} has to wait, for {whom}"
            pieces = self._pieces(group)
            if len(pieces) == 1:
                advice = advisor.rewrite(pieces[0], "before", added, in_its_place=True)
            else:
                advice = Advice(f"replace it with `{advisor.spelled(self._sources[group[0]].stack[0].file, *added)}`")
            yield self._note(rows, message, advice, "every pipe drains here")

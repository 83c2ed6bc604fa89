"""A launch as something to try changes on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from npuviz.checks.placement import Piece, Placement
from npuviz.checks.planning.places import Course, Paths, Slot, Values, Visit
from npuviz.checks.planning.simulation import Core, Entry, Hopeless, Outcome, Score, Simulation
from npuviz.checks.planning.traces import Op, Trace, Traces
from npuviz.checks.rewriting import Insertion
from npuviz.engine.routing import Router
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, USERS_ORIGINS, Flag, Instruction, Signal
from npuviz.record.edits import CrossCoreSet, CrossCoreWait, PipeBarrier, SetFlag, Statement, WaitFlag

# The calls that do nothing but synchronise, and so may be moved or deleted.
_SYNC_CALLS = frozenset(
    "set_flag wait_flag pipe_barrier ffts_cross_core_sync wait_flag_dev set_intra_block wait_intra_block "
    "SetFlag WaitFlag PipeBarrier CrossCoreSetFlag CrossCoreWaitFlag".split()
)
# All the trials of one plan may simulate this many steps, and so many more for each step of the traces.
_BUDGET_STEPS, _BUDGET_PASSES = 400_000, 24
_LOOKUP_STEPS = 8  # that take as long as looking up a step's variables
_WINDOW_STEPS = 800  # beyond the first fault, on which rival changes are compared
_SAME_SPEED = 1.003


@dataclass(frozen=True, eq=False)
class Addition:
    """One new statement. `ops` has what it does at each visit, by trace. A helper's later steps have no `text`."""

    slot: Slot
    text: str
    statement: Statement | None
    ops: Sequence[Sequence[Op]]

    @property
    def insertion(self) -> Insertion:
        return Insertion(*self.slot, self.text, self.statement)


@dataclass(frozen=True, eq=False)
class Change:
    """What one cause calls for."""

    why: str
    added: tuple[Addition, ...] = ()
    removed: tuple[Piece, ...] = ()
    serves: "Change | None" = None  # it is needed only because of that one
    is_mend: bool = False  # of sync that the kernel has


Plan: TypeAlias = tuple[Change, ...]
Balance: TypeAlias = dict[tuple[int, Flag], int]  # by trace and flag, the sets less the waits; never 0


class Tried(NamedTuple):
    plan: Plan
    outcome: Outcome


class Model:
    def __init__(self, traces: Traces, placement: Placement) -> None:
        self.traces, self.record, self.pipes = traces, traces.record, traces.pipes
        self.language, self.target = self.record.launch.language, self.record.launch.target
        forms = self.record.forms[0]
        self.paths = Paths(placement, forms)
        self.courses = [Course(trace, self.paths, self._variables_of(trace)) for trace in traces.all]
        self.users_flags = {
            flag
            for form in forms
            for flag in flags_of(form)
            if form.origin in USERS_ORIGINS and flag.event != INNER_EVENT
        }
        self._router = Router([self.record.launch.cores[trace.core] for trace in traces.all])
        self._budget = _BUDGET_STEPS + _BUDGET_PASSES * traces.steps
        self._values: dict[tuple[int, int], Sequence[Values]] = {}

    @property
    def is_spent(self) -> bool:
        return self._budget <= 0

    def _variables_of(self, trace: Trace):  # type: ignore[no-untyped-def]
        return lambda step, depth: self.variables(trace.number, step, depth)

    def variables(self, trace: int, step: int, depth: int) -> Values | None:
        if self.record.variables is None or step < 0:
            return None
        if (trace, step) not in self._values:
            self._budget -= _LOOKUP_STEPS
            self._values[trace, step] = self.record.variables.at(self.traces.all[trace].core, step)
        frames = self._values[trace, step]
        return frames[-1 - depth] if depth < len(frames) else None

    def visits(self, slot: Slot) -> list[list[Visit]]:
        """Give them by trace."""
        visits = [course.visits(slot) for course in self.courses]
        idle = [trace for trace in self.traces.all if not trace.ops]
        if idle and _is_always_reached(slot):  # so a core that issues nothing passes it too
            for trace in idle:
                peers = [own for other, own in zip(self.traces.all, visits, strict=True) if other.kind == trace.kind]
                visits[trace.number] = [Visit(0, 0, -1, 0)] if any(own and not own[0].depth for own in peers) else []
        return visits

    def counts(self, slot: Slot) -> list[int]:
        return [len(own) for own in self.visits(slot)]

    @cached_property
    def steps_under(self) -> list[dict[Piece, list[int]]]:
        """For each trace, the steps of each statement that does nothing but synchronise."""
        is_sync = {self.paths.number(form): True for form in self.record.forms[0]}
        for form in self.record.forms[0]:
            is_sync[self.paths.number(form)] &= _only_synchronises(form)
        working = {stop.piece for number, path in enumerate(self.paths.all) if not is_sync[number] for stop in path}
        pieces = [
            [piece for piece, _ in path if piece not in working and piece.is_plain_call] for path in self.paths.all
        ]
        found: list[dict[Piece, list[int]]] = [defaultdict(list) for _ in self.courses]
        for course, own in zip(self.courses, found, strict=True):
            for step, number in enumerate(course.path_numbers):
                for piece in pieces[number]:
                    own[piece].append(step)
        return [dict(own) for own in found]

    @cached_property
    def sync_lines(self) -> dict[Piece, set[Op]]:
        lines: dict[Piece, set[Op]] = defaultdict(set)
        for trace, own in zip(self.traces.all, self.steps_under, strict=True):
            for piece, steps in own.items():
                lines[piece].update(trace.ops[step] for step in steps)
        return dict(lines)

    def op(self, statement: Statement, event: int | None = None) -> Op:
        """`event` is the value, where the statement has an expression."""
        lane = self.pipes.index
        if isinstance(statement, PipeBarrier):
            return Op(0, barrier="core") if statement.pipe == "ALL" else Op(lane(statement.pipe), barrier="pipe")
        assert isinstance(statement, SetFlag | WaitFlag | CrossCoreSet | CrossCoreWait)
        number = int(statement.event) if event is None else event
        match statement:
            case SetFlag(source, target):
                return Op(lane(source), sets=(Signal(Flag(source, target, number)),))
            case WaitFlag(source, target):
                return Op(lane(target), waits=(Flag(source, target, number),))
            case CrossCoreSet(pipe, route):
                return Op(lane(pipe), sets=(Signal(Flag(OTHER_CORES, "", number), route),))  # type: ignore[arg-type]
            case CrossCoreWait():
                return Op(0, waits=(Flag(OTHER_CORES, "", number),))

    def addition(self, slot: Slot, statement: Statement, events: Sequence[Sequence[int]] | None = None) -> Addition:
        if events is None:
            ops = [[self.op(statement)] * count for count in self.counts(slot)]
        else:
            known = {event: self.op(statement, event) for own in events for event in set(own)}
            ops = [[known[event] for event in own] for own in events]
        return Addition(slot, self.language.spell(statement, slot.piece.outline), statement, ops)

    def can_hold(self, slot: Slot, *pipes: str) -> bool:
        """Say whether a statement for these pipes may be written there: every core that passes it must have them."""
        if slot.piece.first.block.is_closed or (slot.side == "after" and "return" in slot.piece.last.jumps):
            return False
        kinds = {trace.kind for trace, count in zip(self.traces.all, self.counts(slot), strict=True) if count}
        return bool(kinds) and all(pipe in self.target.kinds[kind].pipes for kind in kinds for pipe in pipes)

    @cached_property
    def _used_events(self) -> dict[tuple[str, str], set[int]]:
        used = defaultdict(set)
        for form in self.record.forms[0]:
            for source, target, event in flags_of(form):
                used[source, target].add(0 if event == INNER_EVENT and target else event)  # a library's own is on 0
        return used

    def free_events(self, source: str, target: str, plan: Plan) -> list[int]:
        """List the ids between two pipes that neither the kernel nor the plan uses."""
        chip, taken = self.target, set(self._used_events[source, target])
        removed = {op.site for change in plan for piece in change.removed for op in self.sync_lines[piece]}
        if removed:
            kept = (form for form in self.record.forms[0] if self._site(form) not in removed)
            events = (flag.event for form in kept for flag in flags_of(form) if flag[:2] == (source, target))
            taken = {0 if event == INNER_EVENT and target else event for event in events}
        ops = {op for change in plan for addition in change.added for own in addition.ops for op in set(own)}
        taken |= {flag.event for op in ops for flag in flags_of(op) if flag[:2] == (source, target)}
        # The barrier over all cores takes the cross-core flags from 11 on.
        ids = min(chip.counter_ids, 11) if source == OTHER_CORES else chip.event_ids - self.language.reserved_events
        return [event for event in range(ids) if event not in taken]

    def _site(self, form: Instruction) -> int:
        return self.traces.sites[form.stack, form.op, form.pipe]

    @cached_property
    def _tallies(self) -> list[Counter[Signal | Flag]]:
        return [_tally(trace.ops) for trace in self.traces.all]

    def _removed_steps(self, plan: Plan, trace: int) -> set[int]:
        under = self.steps_under[trace] if any(change.removed for change in plan) else {}
        return {step for change in plan for piece in change.removed for step in under.get(piece, ())}

    def balance(self, plan: Plan) -> Balance:
        tallies = [tally.copy() for tally in self._tallies]
        for trace, tally in zip(self.traces.all, tallies, strict=True):
            tally.subtract(_tally(trace.ops[step] for step in self._removed_steps(plan, trace.number)))
            tally.update(_tally(op for change in plan for item in change.added for op in item.ops[trace.number]))
        totals: Counter[tuple[int, Flag]] = Counter()
        uneven: Balance = {}
        for number, tally in enumerate(tallies):
            for item, count in tally.items():
                if isinstance(item, Flag):
                    totals[number, item] -= count
                    continue
                senders, receivers = self._router.parties(number, item)
                counts = [tallies[sender][item] for sender in senders]
                if number == next((sender for sender in senders if tallies[sender][item]), None):
                    totals.update(dict.fromkeys(((receiver, item.flag) for receiver in receivers), min(counts)))
                    if min(counts) < max(counts):
                        uneven[number, item.flag] = min(counts) - max(counts)
        wrong = uneven | {key: total for key, total in totals.items() if total}
        return {key: total for key, total in wrong.items() if total < 0 or key[1] in self.users_flags or plan}

    @cached_property
    def _entries(self) -> list[list[Entry]]:
        return [
            [
                (at, op, cycles, trace.needs.get(at, ()), None)
                for at, (op, cycles) in enumerate(zip(trace.ops, trace.cycles, strict=True))
            ]
            for trace in self.traces.all
        ]

    def entries(self, plan: Plan, trace: int, limit: int | None = None) -> Iterator[Entry]:
        """Give a trace's steps as they would be with a plan, up to one of its own."""
        own, cycles = self._entries[trace], self.target.costs.sync_cycles
        stop = len(own) if limit is None else min(limit, len(own))
        removed = self._removed_steps(plan, trace)
        additions = (addition for change in plan for addition in change.added)
        news = sorted(
            (visit.at, visit.rank, addition.slot.gap, order, op, addition)
            for order, addition in enumerate(additions)
            if addition.ops[trace]
            for visit, op in zip(self.visits(addition.slot)[trace][: stop + 1], addition.ops[trace], strict=False)
            if visit.at <= stop
        )
        done, position = 0, -1.0
        for at, _, _, _, op, addition in [*news, (stop, 0, 0, 0, None, None)]:
            yield from (entry for entry in own[done:at] if entry[0] not in removed) if removed else own[done:at]
            done, position = at, max(position, at - 1) + 1 / 4096
            if op:
                yield position, op, cycles, (), addition

    def simulation(self, plan: Plan, bound: Score | None = None) -> Simulation:
        added = {op for change in plan if change.is_mend for item in change.added for own in item.ops for op in own}
        return Simulation(self.traces, self.users_flags.union(*map(flags_of, added)), bound)

    def spend(self, steps: int) -> None:
        self._budget -= steps

    def run(self, plan: Plan, limit: int | None = None, bound: Score | None = None) -> Outcome | None:
        """Give None if the plan scores worse than `bound`."""
        simulation = self.simulation(plan, bound)
        cores = [Core(simulation, trace, self.entries(plan, trace.number, limit)) for trace in self.traces.all]
        try:
            return simulation.run(cores, is_whole=limit is None)
        except Hopeless:
            return None
        finally:
            self.spend(simulation.steps + 2 * sum(len(change.added) for change in plan) + 20)

    def tried(self, plan: Plan) -> Tried:
        outcome = self.run(plan)
        assert outcome
        return Tried(plan, outcome)

    def window(self, first_fault: float) -> int | None:
        limit = int(first_fault) + _WINDOW_STEPS
        return limit if 2 * limit < max(len(trace.ops) for trace in self.traces.all) else None

    def best(self, plans: Iterable[Plan], current: Tried, first_fault: float) -> Tried | None:
        """Give the one with the fewest faults, if that is fewer than now; of those the fastest, and then the first."""
        limit = self.window(first_fault)
        start = self.run(current.plan, limit) if limit else current.outcome
        assert start
        bound, ranked = start.score, []
        for plan in plans:
            if outcome := self.run(plan, limit, bound):
                ranked.append(Tried(plan, outcome))
                bound = outcome.score
            if self.is_spent:
                break
        ranked = [item for item in ranked if item.outcome.score == bound]
        while ranked:
            fastest = min(item.outcome.cycles for item in ranked)
            chosen = next(item for item in ranked if item.outcome.cycles <= fastest * _SAME_SPEED)
            whole = self.tried(chosen.plan) if limit else chosen
            if whole.outcome.score < current.outcome.score:
                return whole
            ranked = [item for item in ranked if item is not chosen] if limit and not self.is_spent else []
        return None


def flags_of(step: Instruction | Op) -> tuple[Flag, ...]:
    return (*step.waits, *(signal.flag for signal in step.sets))


def _tally(ops: Iterable[Op]) -> Counter[Signal | Flag]:
    tally: Counter[Signal | Flag] = Counter()
    for op, count in Counter(ops).items():
        tally.update(dict.fromkeys((*op.waits, *op.sets), count))
    return tally


def _only_synchronises(form: Instruction) -> bool:
    return form.origin == "compiler" or (form.origin in USERS_ORIGINS and form.op in _SYNC_CALLS and not form.works)


def _is_always_reached(slot: Slot) -> bool:
    """Say whether only a directive stands between its function's start and it."""
    text = slot.piece.outline.text
    for node in slot.piece.first.around():
        is_inner = node is slot.piece.first
        if not is_inner and text[node.start] != "#" and node.sort != "group":
            return False
        if any(other.jumps for other in node.block.nodes[: node.index + (is_inner and slot.side == "after")]):
            return False
    return True

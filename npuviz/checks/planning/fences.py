"""Orders two pipes of a core by a set with its wait right after it, or one pipe by a barrier.

Such a pair needs no priming and no variable, and yet it can keep a loop's buffers in parallel use. Between a load and
the add that follows it, a pair from V to MTE2 holds the next load back only for the add before this one.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import accumulate, count, permutations

from npuviz.checks.clocks import ISSUER
from npuviz.checks.planning.model import Addition, Change, Model, Plan, Tried, flags_of
from npuviz.checks.planning.places import Slot
from npuviz.checks.planning.simulation import (
    Clock,
    Core,
    Entry,
    Example,
    Fault,
    Simulation,
    Sort,
    fault_of,
    merged,
    raised,
)
from npuviz.checks.planning.traces import Need, Trace
from npuviz.checks.rewriting import SIDES
from npuviz.isa.base import Flag
from npuviz.record.edits import PipeBarrier, SetFlag, WaitFlag

_MAX_ROUNDS = 8
_MAX_RIVALS = 6  # other slots that are tried for one pair
_WORTH_A_MOVE = 1.01  # how much longer the kernel must take without it


class _Work:
    """Where each pipe of one core does its work."""

    def __init__(self, trace: Trace) -> None:
        self._steps: dict[int, list[int]] = defaultdict(list)
        for step, instruction in enumerate(trace.instructions):
            if instruction.works:
                self._steps[trace.ops[step].lane].append(step)
        self._totals = {lane: [0, *accumulate(trace.cycles[at] for at in own)] for lane, own in self._steps.items()}
        self.lanes = sorted(self._steps)

    def between(self, lane: int, low: int, high: int) -> tuple[int, list[int]]:
        """Give the cycles of a pipe's work from one step up to another, and the first and last steps of that work."""
        steps = self._steps.get(lane, [])
        start, stop = bisect_left(steps, low), bisect_left(steps, high)
        if start >= stop:
            return 0, []
        return self._totals[lane][stop] - self._totals[lane][start], [steps[start], steps[stop - 1]]


class Fences:
    def __init__(self, model: Model, base: Plan) -> None:
        """`base` is the plan that is to be added to."""
        self._model, self._base = model, base
        self._work = [_Work(trace) for trace in model.traces.all]
        self._pairs: dict[Change, tuple[int, int, list[Slot]]] = {}  # each one's lanes, and the slots that would do
        self._events: dict[tuple[str, str], list[int]] = {}
        self._taken: Counter[tuple[str, str]] = Counter()

    def covered(self, tried: Tried) -> Tried:
        """Add to a plan until all is ordered within each core."""
        model = self._model
        for _ in range(_MAX_ROUNDS):
            plan = self._with_pairs(tried, "race", "one pipe")
            # The pairs that the data needs may be enough for the flags too, so those wait for another round.
            if plan == tried.plan:
                plan = self._with_pairs(tried, "hasty")
            if plan == tried.plan and (plan := self._with_replies(tried)) == tried.plan:
                break
            tried = model.tried(plan)
        return tried

    def _with_pairs(self, tried: Tried, *sorts: Sort) -> Plan:
        model, wanted = self._model, {fault for fault in tried.outcome.of(*sorts) if fault.site >= 0}
        added: list[Change] = []
        if wanted:
            simulation = model.simulation(tried.plan)
            entries = {trace: model.entries(tried.plan, trace.number) for trace in model.traces.all}
            simulation.run([_FencingCore(simulation, *item, self, wanted, added) for item in entries.items()])
            model.spend(simulation.steps)
        return (*tried.plan, *added)

    def _with_replies(self, tried: Tried) -> Plan:
        """Where a new statement's flag can be set again too soon, put a pair the other way after its wait.

        If only the set is new, that pair goes before it.
        """
        hasty = {fault.flag for fault in tried.outcome.of("hasty")}
        replied = {change.serves for change in tried.plan}
        plan: list[Change] = []
        for change in tried.plan:
            uses = [
                (bool(op.waits), flag, addition.slot)
                for addition in (change.added if change not in replied else ())
                for op in {op for own in addition.ops for op in own}
                for flag in flags_of(op)
                if flag in hasty
            ]
            if not uses:
                plan.append(change)
                continue
            is_wait, flag, slot = max(uses, key=lambda use: use[0])
            lane = self._model.pipes.index
            reply = self.pair(lane(flag.target), lane(flag.source), [slot], serves=change)
            plan += (change, reply) if is_wait else (reply, change)
        return tuple(plan)

    def pair(self, source: int, target: int, slots: list[Slot], serves: Change | None = None) -> Change:
        model, slot = self._model, slots[0]
        pipes = model.pipes[source], model.pipes[target]
        if pipes not in self._events:
            self._events[pipes] = model.free_events(*pipes, self._base)
        added: tuple[Addition, ...]
        if source == target:
            added = (model.addition(slot, PipeBarrier(pipes[0])),)
        elif events := self._events[pipes]:
            flag = Flag(*pipes, events[self._taken[pipes] % len(events)])
            self._taken[pipes] += 1
            added = model.addition(slot, SetFlag(*flag)), model.addition(slot, WaitFlag(*flag))
        else:
            added = (model.addition(slot, PipeBarrier()),)
        change = Change("" if source == target else f"make {pipes[1]} wait for {pipes[0]}", added, serves=serves)
        self._pairs[change] = source, target, slots
        return change

    def slots_between(self, trace: Trace, first: int, second: int, source: int, target: int) -> list[Slot]:
        """List the slots that are passed between two steps, those first that make the least other work wait."""
        model, work, course = self._model, self._work[trace.number], self._model.courses[trace.number]
        one, other = course.path(first), course.path(second)
        shared_blocks = {stop.piece.first.block for stop in one} & {stop.piece.first.block for stop in other}
        shared_depth = max((stop.depth for stop in other if stop.piece.first.block in shared_blocks), default=0)
        later = [second, *work.between(source, first + 1, second)[1][:1]]
        earlier = [first, *work.between(target, first + 1, second)[1][1:]]
        slots = {
            Slot(stop.piece, side): (stop.depth, path[:level])
            for side, steps in zip(SIDES, (later, earlier), strict=True)
            for path in map(course.path, steps)
            for level, stop in reversed(list(enumerate(path)))
        }
        ranks = {}
        for order, (slot, (depth, outer)) in enumerate(slots.items()):
            visits = course.visits(slot)
            low, high = (bisect_right(visits, step, key=lambda visit: visit.at) for step in (first, second))
            is_foreign = depth > shared_depth and model.paths.has_several_callers(slot.piece)
            if low == high or is_foreign or not model.can_hold(slot, model.pipes[source], model.pipes[target]):
                continue
            waiting = min(
                work.between(source, first + 1, at)[0]
                + work.between(target, at, second)[0]
                + trace.instructions[at].overlap_cycles
                for at in (visits[low].at, visits[high - 1].at)
            )
            if source == target:  # a pipe works in order anyway, so its barrier goes just before the later access
                waiting = second - visits[high - 1].at
            is_cramped = slot.piece.first.block.is_bare
            around = [stop.piece.first.sort for stop in outer]
            loops = around.count("loop") * (source != target)
            ranks[slot] = waiting, loops, depth > shared_depth, is_cramped, around.count("branch"), order
        return sorted(ranks, key=ranks.__getitem__)

    def moved(self, tried: Tried) -> Tried:
        """The best slot for the first two accesses need not be the best for the whole run."""
        for change in [change for change in tried.plan if change in self._pairs and not change.serves]:
            source, target, slots = self._pairs[change]
            for slot in slots[1:_MAX_RIVALS] if source != target and max(self._model.counts(slots[0])) > 1 else ():
                if self._model.is_spent:
                    return tried
                statements = [addition.statement for addition in change.added if addition.statement]
                moved = Change(change.why, tuple(self._model.addition(slot, item) for item in statements))
                plan = tuple(moved if item is change else item for item in tried.plan if item.serves is not change)
                attempt = self._model.tried(plan)
                if attempt.outcome.cycles * _WORTH_A_MOVE < tried.outcome.cycles:
                    attempt = self._model.tried(self._with_replies(attempt))
                    is_faster = attempt.outcome.cycles * _WORTH_A_MOVE < tried.outcome.cycles
                    if is_faster and attempt.outcome.score <= tried.outcome.score:
                        self._pairs[moved] = source, target, [slot]
                        tried, change = attempt, moved
        return tried

    def lone_pairs(self, example: Example) -> Iterator[Change]:
        """Give the pairs, between any two pipes at work, that are passed between the two accesses of a race."""
        assert example.need
        trace = self._model.traces.all[example.trace]
        for source, target in permutations(self._work[trace.number].lanes, 2):
            for slot in self.slots_between(trace, example.need.at, int(example.at), source, target)[:_MAX_RIVALS]:
                self._taken.clear()
                yield self.pair(source, target, [slot])

    def visits(self, change: Change, trace: int) -> Iterator[tuple[int, Addition]]:
        for visit in self._model.visits(change.added[0].slot)[trace]:
            yield from ((visit.at, addition) for addition in change.added)


class _FencingCore(Core):
    """Adds a pair wherever a need is not met, and goes on as if it had always been there."""

    def __init__(
        self,
        simulation: Simulation,
        trace: Trace,
        entries: Iterable[Entry],
        fences: Fences,
        wanted: set[Fault],
        added: list[Change],
    ) -> None:
        super().__init__(simulation, trace, self._with_added(entries))
        self._fences, self._wanted, self._added = fences, wanted, added
        self._knew: dict[float, Clock] = {}
        self._hopeless: set[Fault] = set()

    def _with_added(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        coming: list[tuple[int, int, Addition]] = []
        known, order, done = 0, count(), -1.0
        for entry in entries:
            for change in self._added[known:]:
                for at, addition in self._fences.visits(change, self.trace.number):
                    if at > done:
                        heappush(coming, (at, next(order), addition))
            known = len(self._added)
            while coming and coming[0][0] <= entry[0]:
                at, _, addition = heappop(coming)
                done = max(done, at - 1) + 1 / 4096
                yield done, addition.ops[self.trace.number][0], 1, (), addition
            done = entry[0]
            yield entry

    def completed(self, at: float, clock: Clock) -> None:
        self._knew[at] = clock

    def unmet(self, entry: Entry, need: Need, clock: Clock) -> Clock:
        fault = fault_of(self.trace, entry[1], need)
        if fault not in self._wanted or fault in self._hopeless:
            return clock
        if not self._add(need.at, int(entry[0]), need.lane, entry[1].lane):
            self._hopeless.add(fault)
            return clock
        clock = merged(clock, self._knew.get(need.at, clock))
        return raised(clock, need.column, need.at)

    def set_too_soon(self, flag: Flag, sender: int, entry: Entry, column: int, wait_at: float) -> None:
        fault = Fault("hasty", flag, entry[1].site)
        if fault in self._wanted and wait_at == int(wait_at):
            self._wanted -= {other for other in self._wanted if other.site == fault.site}
            self._add(int(wait_at), int(entry[0]), column - self.trace.offset, entry[1].lane)

    def _add(self, first: int, second: int, source: int, target: int) -> bool:
        if source == target == ISSUER or not (
            slots := self._fences.slots_between(self.trace, first, second, source, target)
        ):
            return False
        self._added.append(self._fences.pair(source, target, slots))
        return True

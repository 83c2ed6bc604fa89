"""Orders work by a set after one statement and a wait before another, as between cores, or around a ring of buffers."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from npuviz.checks.planning.events import Expression, expressions
from npuviz.checks.planning.model import Addition, Change, Model, Plan, Tried
from npuviz.checks.planning.places import Slot
from npuviz.checks.planning.simulation import Example, Fault, Sort
from npuviz.checks.planning.traces import Need, Trace
from npuviz.isa.base import OTHER_CORES
from npuviz.isa.operands import GM
from npuviz.record.edits import CrossCoreSet, CrossCoreWait, Event, SetFlag, WaitFlag

_MAX_HANDOVERS = 24
_MAX_TRIES = 6  # for each
_MAX_BUFFERS = 4


class _Ends(NamedTuple):
    """The k-th visit of `wait` takes the set of the visit of `set` that is `lag` earlier."""

    set: Slot
    wait: Slot
    lag: int


def between_cores(model: Model, tried: Tried) -> Tried:
    return _with_handovers(model, tried, "handover") if model.traces.knows_handovers else tried


def in_rings(model: Model, tried: Tried) -> Tried:
    """Give each buffer of a loop an event of its own, as people do by hand."""
    return _with_handovers(model, tried, "race")


def _with_handovers(model: Model, tried: Tried, sort: Sort) -> Tried:
    hopeless: set[Fault] = set()
    for _ in range(_MAX_HANDOVERS):
        faults = [item for item in tried.outcome.of(sort).items() if item[0] not in hopeless]
        faults = [item for item in faults if sort == "race" or not _are_two_writes(model, item[1])]
        if not faults or model.is_spent:
            break
        # What a read needs comes first, since a round trip of those often frees the buffers too.
        fault, example = min(faults, key=lambda item: (sort == "handover" and _overwrites(model, item[1]), item[1].at))
        options = (model.tried((*tried.plan, change)) for change in _Handover(model, tried.plan, example).changes())
        stuck = tried.outcome.score[0]
        better = (item for item in islice(options, _MAX_TRIES) if item.outcome.score[0] <= stuck)
        if found := next((item for item in better if fault not in item.outcome.faults), None):
            tried = found
        else:
            hopeless.add(fault)
    return tried


def _writes_shared(model: Model, trace: int, step: float) -> bool:
    return any(access.memory == GM or access.peer for access in model.traces.all[trace].instructions[int(step)].writes)


def _overwrites(model: Model, example: Example) -> bool:
    return bool(example.need and not _writes_shared(model, example.need.trace, example.need.at))


def _are_two_writes(model: Model, example: Example) -> bool:
    """Cores that write the same bytes mostly have a wrong offset, which a new flag would only hide."""
    is_sum = model.traces.all[example.trace].instructions[int(example.at)].atomic
    return not _overwrites(model, example) and _writes_shared(model, example.trace, example.at) and not is_sum


class _Handover:
    def __init__(self, model: Model, plan: Plan, example: Example) -> None:
        assert example.need
        self._model, self._plan, self._need, self._step = model, plan, example.need, int(example.at)
        self._sender, self._receiver = model.traces.all[example.need.trace], model.traces.all[example.trace]
        self._source = model.pipes[example.need.lane]
        self._target = model.pipes[self._receiver.ops[self._step].lane]
        self._is_local = self._sender is self._receiver

    def changes(self) -> Iterator[Change]:
        balanced = self._model.balance(self._plan).keys()
        for ends in self._ends():
            for change in self._local(ends) if self._is_local else self._crossing(ends):
                if self._model.balance((*self._plan, change)).keys() <= balanced:
                    yield change

    def _ends(self) -> list[_Ends]:
        """Give pairs of slots that are passed equally often: the innermost first, and those in shared helpers last."""
        model, sender, receiver = self._model, self._sender, self._receiver
        first, second = self._widened(sender, self._need.at, 1), self._widened(receiver, self._step, -1)
        sets = [Slot(piece, "after") for piece, _ in reversed(model.courses[sender.number].path(first))]
        waits = [Slot(piece, "before") for piece, _ in reversed(model.courses[receiver.number].path(second))]
        pipes = (self._source, self._target) if self._is_local else ()
        pairs = [
            (one, other)
            for one, other in product(sets, waits)
            if model.can_hold(one, self._source, *pipes) and model.can_hold(other, *pipes)
            if model.counts(one)[sender.number] == model.counts(other)[receiver.number]
        ]
        found = [_Ends(one, other, lag) for one, other in pairs if (lag := self._lag(one, other)) >= 0]
        return sorted(found, key=lambda ends: sum(_awkwardness(model, slot) for slot in ends[:2]))

    def _widened(self, trace: Trace, step: int, direction: int) -> int:
        """Go on over the same pipe's next statements in the block, so that one flag serves them all."""
        course, lane = self._model.courses[trace.number], trace.ops[step].lane
        while self._is_local and 0 <= step + direction < len(trace.ops):
            here, there = course.path(step), course.path(step + direction)
            if not (here and there and trace.ops[step + direction].lane == lane and here[:-1] == there[:-1]):
                break
            if (there[-1].piece.first.index - here[-1].piece.first.index) * direction <= 0:
                break
            step += direction
        return step

    def _needs(self) -> Iterator[tuple[int, Need]]:
        """Give those like the one to be met: between the same two calls."""
        sender, receiver = self._sender, self._receiver
        sites = receiver.ops[self._step].site, sender.ops[self._need.at].site
        for step, needs in receiver.needs.items():
            if receiver.ops[step].site == sites[0]:
                yield from ((step, n) for n in needs if n.trace == sender.number and sender.ops[n.at].site == sites[1])

    def _lag(self, one: Slot, other: Slot) -> int:
        sets = [visit.at for visit in self._model.visits(one)[self._sender.number]]
        waits = [visit.at for visit in self._model.visits(other)[self._receiver.number]]
        return min(bisect_right(waits, step) - 1 - bisect_right(sets, need.at) for step, need in self._needs())

    def _once_around(self, trace: Trace, step: int) -> tuple[Slot, Slot] | None:
        """Give the slots before and after the innermost statement around a step that runs only once."""
        for piece, _ in reversed(self._model.courses[trace.number].path(step)):
            slots = Slot(piece, "before"), Slot(piece, "after")
            if all(self._model.counts(slot)[trace.number] == 1 and self._model.can_hold(slot) for slot in slots):
                return slots
        return None

    def _crossing(self, ends: _Ends) -> Iterator[Change]:
        model, sender, receiver = self._model, self._sender, self._receiver
        free = model.free_events(OTHER_CORES, "", self._plan)
        one, other = (model.record.launch.cores[trace.core] for trace in (sender, receiver))
        if not free or (one.kind != other.kind and one.block != other.block):
            return
        launch = model.record.launch
        routes = ["partners"] if one.kind != other.kind else ["siblings", "peers"][one.block != other.block :]
        if (launch.sample.grid_size if launch.sample else launch.block_dim) > model.target.resident_blocks(
            launch.core_type
        ):
            routes = [route for route in routes if route != "peers"]  # the blocks could never all be there at once
        for route in routes:
            signal, wait = CrossCoreSet(self._source, route, free[0]), CrossCoreWait(free[0])
            added = [model.addition(ends.set, signal), model.addition(ends.wait, wait)]
            if ends.lag:
                start, end = self._once_around(sender, self._need.at), self._once_around(receiver, self._step)
                if not start or not end or ends.lag > model.target.counter_capacity:
                    return
                added += [model.addition(start[0], signal), model.addition(end[1], wait)] * ends.lag
            yield Change(self._why(route), tuple(added))

    def _why(self, route: str) -> str:
        one, other = self._sender.kind, self._receiver.kind
        if route != "partners":
            return f"give each core its own part of the array; or make all the {one} cores wait for each other"
        if one == "cube":
            return "make the vector cores wait for the cube core"
        return f"make the {other} core wait for both vector cores, each of which must signal, even with no work to do"

    def _local(self, ends: _Ends) -> Iterator[Change]:
        model, pipes = self._model, (self._source, self._target)
        free = model.free_events(*pipes, self._plan)
        loop = self._once_around(self._receiver, self._step)
        if not free or (ends.lag and not loop):
            return
        why = f"make {self._target} wait for {self._source}"
        for sets, waits, events in self._numberings(ends, free):
            added = [self._statement(ends.set, SetFlag, sets), self._statement(ends.wait, WaitFlag, waits)]
            if ends.lag and loop:
                added += [model.addition(loop[0], SetFlag(*pipes, event)) for event in events]
                added += [model.addition(loop[1], WaitFlag(*pipes, event)) for event in events]
            yield Change(why + ", with an event for each buffer" * (len(events) > 1), tuple(added))

    def _statement(self, slot: Slot, sort: type[SetFlag | WaitFlag], event: Expression | int) -> Addition:
        model = self._model
        text: Event = event if isinstance(event, int) else model.language.as_event(event.text)
        values = None if isinstance(event, int) else event.values
        return model.addition(slot, sort(self._source, self._target, text), values)

    def _numberings(self, ends: _Ends, free: list[int]) -> Iterator[tuple[Expression | int, Expression | int, range]]:
        """Give the events of the set and of the wait, and the ids that they take."""
        model, sender = self._model, self._sender
        site = sender.ops[self._need.at].site
        written = {item.writes[:1] for item, op in zip(sender.instructions, sender.ops, strict=True) if op.site == site}
        buffers = ends.lag or min(len(written), _MAX_BUFFERS)
        first = next((event for event in free if set(range(event, event + buffers)) <= set(free)), None)
        if buffers > 1 and first is not None:
            waits = list(expressions(model, ends.wait, buffers))
            for sets in expressions(model, ends.set, buffers):
                takes_turns = all(own[buffers:] == own[:-buffers] for own in sets.values)
                is_whole = len({value for own in sets.values for value in own}) == buffers
                matching = next((item for item in waits if item.values == sets.values), None)
                if takes_turns and is_whole and matching:
                    yield _from(first, sets), _from(first, matching), range(first, first + buffers)
                    break
        if ends.lag <= 1:
            yield free[0], free[0], range(free[0], free[0] + 1)


def _awkwardness(model: Model, slot: Slot) -> int:
    return 2 * model.paths.has_several_callers(slot.piece) + slot.piece.first.block.is_bare


def _from(first: int, expression: Expression) -> Expression:
    if not first:
        return expression
    return Expression(f"{first} + {expression.text}", [[first + value for value in own] for own in expression.values])

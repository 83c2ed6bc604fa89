"""Runs traces against their flags, to learn what is left unordered and about how long they take.

The rules are those of `checks/clocks.py`. Here the steps come in program order, since no launch has run them.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from npuviz.checks.clocks import ISSUER
from npuviz.checks.planning.traces import Need, Op, Trace, Traces
from npuviz.engine.routing import Router
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Flag

Clock: TypeAlias = tuple[float, ...]
# A step's position, which lies between two whole numbers if it is planned; what it does; its cycles; what it needs;
# and the part of the plan that it comes from.
Entry: TypeAlias = tuple[float, Op, int, Sequence[Need], object]
Score: TypeAlias = tuple[int, int, int]  # flags out of balance, other errors, and warnings
# A flag is "hasty" if it is set again while a wait that comes earlier in the program may be yet to take it.
Sort: TypeAlias = Literal["stuck", "leak", "race", "handover", "overflow", "one pipe", "hasty"]
OF_FLAGS: tuple[Sort, ...] = ("stuck", "leak", "overflow")  # which only a change to the flag's own lines can cure
ERRORS: tuple[Sort, ...] = (*OF_FLAGS, "race", "handover")
_RANKS: dict[Sort, int] = {"stuck": 0, "leak": 0, "race": 1, "handover": 1, "overflow": 1, "one pipe": 2, "hasty": 2}


class Fault(NamedTuple):
    sort: Sort
    flag: Flag | None = None
    site: int = -1  # of the later access
    lane: int = -1  # of the earlier


class Example(NamedTuple):
    """Where a fault first shows."""

    trace: int
    at: float
    need: Need | None = None
    origin: object = None


class Outcome(NamedTuple):
    faults: dict[Fault, Example]
    score: Score
    cycles: int

    def of(self, *sorts: Sort) -> dict[Fault, Example]:
        return {fault: example for fault, example in self.faults.items() if fault.sort in sorts}


class Hopeless(Exception):
    """The score has passed the bound that it was given."""


def fault_of(trace: Trace, op: Op, need: Need) -> Fault:
    sort: Sort = "handover" if need.trace != trace.number else "one pipe" if need.lane == op.lane else "race"
    return Fault(sort, None, op.site, need.lane)


def merged(one: Clock, other: Clock) -> Clock:
    return tuple(map(max, one, other))


def raised(clock: Clock, column: int, at: float) -> Clock:
    return (*clock[:column], at, *clock[column + 1 :])


class Simulation:
    def __init__(self, traces: Traces, users_flags: set[Flag], bound: Score | None = None) -> None:
        launch = traces.record.launch
        self.traces, self.users_flags, self.target = traces, users_flags, launch.target
        self.allows_hasty = launch.language.sets_may_alternate
        self.steps = 0
        self._router = Router([launch.cores[trace.core] for trace in traces.all])
        self._signals: list[tuple[Clock, int]] = []
        self._faults: dict[Fault, Example] = {}
        self._score, self._bound = [0, 0, 0], bound
        self.cores: Sequence[Core] = ()

    def run(self, cores: "Sequence[Core]", *, is_whole: bool = True) -> Outcome:
        """A wait that would never end is noted, and then passes. Traces that are not whole end where they may."""
        self.cores = cores
        while unfinished := [core for core in cores if not core.is_done]:
            if any([core.advance() for core in unfinished]):  # noqa: C419 (each must have its turn)
                continue
            core = min(unfinished, key=lambda core: (core.lacking()[1].source == OTHER_CORES, core.lacking()[0][0]))
            entry, flag = core.lacking()
            if is_whole or (flag.source != OTHER_CORES and core.is_held) or not any(c.is_issued for c in cores):
                self.note(Fault("stuck", flag), Example(core.trace.number, entry[0], None, entry[4]))
            core.let_pass(flag)
        for core in cores if is_whole else ():
            core.note_leaks(len(core.trace.ops))
        return Outcome(self._faults, self.score, max(max(core.free_at) for core in cores))

    @property
    def score(self) -> Score:
        return self._score[0], self._score[1], self._score[2]

    def note(self, fault: Fault, example: Example) -> None:
        if fault not in self._faults:
            self._faults[fault] = example
            self._score[_RANKS[fault.sort]] += 1
            if self._bound and self.score > self._bound:
                raise Hopeless

    def send(self, core: "Core", entry: Entry, clock: Clock, time: int) -> None:
        for signal in entry[1].sets:
            if signal.route == "self":
                core.receive(signal.flag, clock, time, core.trace.number, entry)
                continue
            self._signals.append((clock, time))
            for receiver, flag, setters in self._router.send(core.trace.number, signal, len(self._signals) - 1):
                clocks, times = zip(*(self._signals[setter] for setter in setters), strict=True)
                joint = tuple(map(max, clock, *clocks))
                self.cores[receiver].receive(flag, joint, max(times), core.trace.number, entry)


class Core:
    def __init__(self, simulation: Simulation, trace: Trace, entries: Iterable[Entry]) -> None:
        self.trace, self._simulation = trace, simulation
        self._entries: Iterator[Entry] = iter(entries)
        lanes = simulation.traces.lanes
        self._issuer: Clock = (-1,) * simulation.traces.width  # what the program knows as it issues
        self._known: list[Clock] = [self._issuer] * lanes
        self._heard: list[Clock] = [self._issuer] * lanes
        self._posted = trace.offset + lanes - 1
        self._now = 0
        self.free_at = [0] * lanes
        self._tokens: dict[Flag, deque[tuple[Clock, int]]] = defaultdict(deque)
        self._sets: dict[Flag, int] = defaultdict(int)
        self._takers: dict[Flag, list[tuple[int, float]]] = defaultdict(list)
        self._flips: list[tuple[int, Clock, int]] = []
        self._stalled: dict[int, deque[tuple[Entry, Clock, int]]] = {}  # by lane, behind a wait
        self._last_at: float = -1  # the position of the last entry that was issued
        self.is_issued = False

    @property
    def is_done(self) -> bool:
        return self.is_issued and not self._stalled

    @property
    def is_held(self) -> bool:
        return ISSUER in self._stalled

    def advance(self) -> bool:
        """Go on until the program has to wait, and say whether anything was done."""
        stalled, steps = self._stalled, self._simulation.steps
        self._drain()
        issue_cycles = self._simulation.target.costs.issue_cycles
        while ISSUER not in stalled:
            entry = next(self._entries, None)
            if entry is None:
                self.is_issued = True
                break
            lane = entry[1].lane
            self._now += issue_cycles
            if entry[0] != self._last_at + 1:
                entry = (*entry[:2], entry[2] + self._change_of_overlap(entry[0]), *entry[3:])
            self._last_at = entry[0]
            if lane in stalled or not self._complete(entry, self._issuer, self._now):
                stalled.setdefault(lane, deque()).append((entry, self._issuer, self._now))
            elif stalled and entry[1].sets:
                self._drain()
        return self._simulation.steps > steps or self.is_done

    def _change_of_overlap(self, at: float) -> int:
        """Say how many more cycles a step takes because the plan has added or removed what came just before it."""
        if at % 1:
            return 0
        instructions = self.trace.instructions
        if self._last_at % 1:
            return instructions[int(at)].overlap_cycles
        follows = self._last_at >= 0 and instructions[int(self._last_at)].op == instructions[int(at)].op
        return -instructions[int(at)].parted_cycles if follows else 0

    def _drain(self) -> None:
        steps = -1
        while steps != self._simulation.steps:
            steps = self._simulation.steps
            for lane, queue in list(self._stalled.items()):
                while queue and self._complete(*queue[0]):
                    queue.popleft()
                if not queue:
                    del self._stalled[lane]

    def lacking(self) -> tuple[Entry, Flag]:
        """Give the blocked wait that comes first in the program, and its flag."""
        heads = sorted((queue[0][0] for queue in self._stalled.values()), key=lambda entry: entry[0])
        return next((entry, flag) for entry in heads for flag in entry[1].waits if not self._tokens[flag])

    def let_pass(self, flag: Flag) -> None:
        self._sets[flag] += 1
        self._tokens[flag].append((self._issuer, 0))

    def note_leaks(self, at: float) -> None:
        for flag, tokens in self._tokens.items():
            if tokens and flag in self._simulation.users_flags:
                self._simulation.note(Fault("leak", flag), Example(self.trace.number, at))

    def receive(self, flag: Flag, clock: Clock, time: int, sender: int, entry: Entry) -> None:
        simulation, takers = self._simulation, self._takers[flag]
        target = simulation.target
        capacity = target.counter_capacity if flag.source == OTHER_CORES else target.flag_capacity
        older = self._sets[flag] - capacity if capacity and flag.event != INNER_EVENT else -1
        if older >= len(takers):
            simulation.note(Fault("overflow", flag), Example(sender, entry[0], None, entry[4]))
        elif older >= 0 and clock[takers[older][0]] < takers[older][1]:
            self.set_too_soon(flag, sender, entry, *takers[older])
        self._sets[flag] += 1
        self._tokens[flag].append((clock, time))

    def set_too_soon(self, flag: Flag, sender: int, entry: Entry, column: int, wait_at: float) -> None:
        is_hasty = flag.source != OTHER_CORES and wait_at < entry[0]
        if not (is_hasty and self._simulation.allows_hasty):
            fault = Fault("hasty" if is_hasty else "overflow", flag, entry[1].site)
            self._simulation.note(fault, Example(sender, entry[0], None, entry[4]))

    def unmet(self, entry: Entry, need: Need, clock: Clock) -> Clock:
        """Is told of a need that nothing meets. Gives the clock to go on with."""
        self._simulation.note(fault_of(self.trace, entry[1], need), Example(self.trace.number, entry[0], need))
        return clock

    def completed(self, at: float, clock: Clock) -> None:
        """Is told what each step knew."""

    def _complete(self, entry: Entry, issuer: Clock, issued: int) -> bool:
        at, (lane, waits, sets, barrier, gate, _, ends_launch), cycles, needs, _ = entry
        tokens, column = self._tokens, self.trace.offset + lane
        if waits and not all(tokens[flag] for flag in waits):
            return False
        if barrier == "core" and any(other != ISSUER for other in self._stalled):
            return False
        self._simulation.steps += 1
        clock, time = self._known[lane], max(issued, self.free_at[lane])
        if issuer is not self._heard[lane]:
            self._heard[lane] = issuer
            clock = merged(clock, issuer)
        for flag in waits:
            token, ready = tokens[flag].popleft()
            clock, time = merged(clock, token), max(time, ready)
            self._takers[flag].append((column, at))
        for mask, flipped, ready in self._flips if gate else ():
            if gate and mask & gate.mask:
                clock, time = merged(clock, flipped), max(time, ready)
        if barrier == "core":
            clock, time = tuple(map(max, clock, *self._known)), max(time, *self.free_at)
            offset = self.trace.offset
            clock = (*clock[:offset], *[at] * len(self._known), *clock[self._posted + 1 :])
        for need in needs:
            if clock[need.column] < need.at:
                clock = self.unmet(entry, need, clock)
        self.completed(at, clock)
        self.free_at[lane] = time = time + cycles
        if ends_launch:
            self.note_leaks(at)
        if gate and gate.flips:
            self._flips = [(mask & ~gate.mask, old, end) for mask, old, end in self._flips if mask & ~gate.mask]
            self._flips.append((gate.mask, raised(clock, column, at), time))
        if lane == ISSUER:
            clock = raised(clock, column, at)
            if sets:
                self._simulation.send(self, entry, raised(clock, self._posted, at), time)
            self._issuer = self._heard[lane] = clock = raised(clock, self._posted, at) if barrier else clock
            self._now = max(self._now, time)
        else:
            if sets:
                self._simulation.send(self, entry, raised(clock, column, at), time)
            if barrier:
                clock = raised(clock, column, at - 1 if barrier == "inside" else at)
        self._known[lane] = clock
        return True

"""Mends the sync that a kernel has: a missing half of a pair, a wrong pipe or event, a line in the wrong place."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from npuviz.checks.placement import Piece
from npuviz.checks.planning.events import Copy, expressions
from npuviz.checks.planning.model import Addition, Balance, Change, Model, Tried, flags_of
from npuviz.checks.planning.places import Slot
from npuviz.checks.planning.simulation import ERRORS, OF_FLAGS, Example, Outcome
from npuviz.checks.planning.traces import Op, Trace
from npuviz.checks.rewriting import SIDES, line_name
from npuviz.isa.base import OTHER_CORES, Flag
from npuviz.record.edits import CrossCoreSet, CrossCoreWait, Event, SetFlag, Statement, WaitFlag
from npuviz.util.phrases import listed

_MAX_MENDS = 12
_MAX_PIECES = 120  # nearest to the fault, beside which a statement is tried
_MAX_SUSPECTS = 16
_ROUTES = ("partners", "siblings", "peers")


class _Lack(NamedTuple):
    """Flags that one statement could bring into balance."""

    flags: tuple[Flag, ...]
    needs_sets: bool


def mended(model: Model, tried: Tried) -> Iterator[Tried]:
    """Give the plan after each mend, for as long as one leaves fewer faults."""
    for _ in range(_MAX_MENDS):
        if not any(tried.outcome.score[:2]) or not model.sync_lines or model.is_spent:
            return
        if not (better := _Mender(model, tried).best()):
            return
        yield (tried := better)


def stripped(model: Model, tried: Tried) -> Tried | None:
    """Remove every line that deals with the pipes whose flags are beyond mending, so that they can be planned anew."""
    flags = [fault.flag for fault in tried.outcome.of(*OF_FLAGS) if fault.flag]
    flags += (flag for _, flag in model.balance(()))
    broken = {_channel(flag) for flag in flags if flag.target or model.traces.knows_handovers}
    gone: list[Piece] = []
    covered: set[Op] = set()
    for piece, ops in model.sync_lines.items():  # a helper's call comes before the lines inside it
        if any(_channel(flag) in broken for op in ops - covered for flag in flags_of(op)):
            gone.append(piece)
            covered |= ops
    if not gone:
        return None
    names = sorted(f"cross-core flag {one}" if source == OTHER_CORES else f"{source}→{one}" for source, one in broken)
    change = Change(f"the sets and waits of {listed(names)} do not pair up", removed=tuple(gone), is_mend=True)
    return model.tried((change,))


def _channel(flag: Flag) -> tuple[str, str]:
    return (flag.source, str(flag.event)) if flag.source == OTHER_CORES else flag[:2]


def _names(flags: Iterable[Flag]) -> str:
    flags = sorted(set(flags))
    if len({flag[:2] for flag in flags}) > 1:
        return "this flag"
    first = flags[0]
    return str(first) if len(flags) == 1 else "the cross-core flags" if not first.target else "→".join(first[:2])


def _follows_work(trace: Trace, step: int) -> bool:
    lane = trace.ops[step].lane
    return any(trace.ops[earlier].lane == lane and trace.instructions[earlier].works for earlier in range(step))


def _lacks(balance: Balance) -> list[_Lack]:
    groups: dict[tuple[object, bool], set[Flag]] = defaultdict(set)
    for (_, flag), surplus in balance.items():
        # A line in a helper may serve any flags, one in a loop those of its pipes, and a third only its own.
        for scope in (flag.source == OTHER_CORES, flag[:2], flag):
            groups[scope, surplus < 0].add(flag)
    lacks = (_Lack(tuple(sorted(flags)), needs_sets) for (_, needs_sets), flags in groups.items())
    return list(dict.fromkeys(lacks))[:_MAX_SUSPECTS]


class _Mender:
    def __init__(self, model: Model, tried: Tried) -> None:
        self._model, self._tried, self._plan = model, tried, tried.plan
        self._balance = model.balance(tried.plan)
        self._copies: dict[tuple[Piece, bool], Copy] = {}
        gone = {op for change in tried.plan for piece in change.removed for op in model.sync_lines[piece]}
        self._lines = {piece: ops for piece, ops in model.sync_lines.items() if gone.isdisjoint(ops)}
        self._broken = {flag for _, flag in self._balance}
        self._fault = self._first_fault(tried.outcome)

    def best(self) -> Tried | None:
        """Try the likelier sorts of mend first, and the rest only if errors remain, or a new warning."""
        best = None
        for changes in (
            self._replacements,
            self._unprimings,
            self._insertions,
            self._primings,
            self._moves,
            self._deletions,
        ):
            plans = ((*self._plan, change) for change in changes() if self._may_judge(change))
            found = self._model.best(plans, best or self._tried, self._fault.at)
            if found and found.outcome.score[:2] < self._tried.outcome.score[:2]:
                best = found
            if (
                best
                and not any(best.outcome.score[:2])
                and best.outcome.faults.keys() <= self._tried.outcome.faults.keys()
            ):
                break
        return best

    def _may_judge(self, change: Change) -> bool:
        ops = [op for piece in change.removed for op in self._lines[piece]]
        ops += (own[0] for addition in change.added for own in addition.ops if own)
        return self._model.traces.knows_handovers or all(flag.target for op in ops for flag in flags_of(op))

    def _first_fault(self, outcome: Outcome) -> Example:
        """A flag that is out of balance may show far from the cause, which is where sets and waits stop alternating."""
        examples = list(outcome.of(*ERRORS).values())
        for number in {number for number, flag in self._balance if flag.target}:
            pending: Counter[Flag] = Counter()
            for at, op, *_ in self._model.entries(self._plan, number):
                pending.update(signal.flag for signal in op.sets)
                pending.subtract(op.waits)
                if any(flag in self._broken and pending[flag] not in (0, 1) for flag in flags_of(op)):
                    examples.append(Example(number, at))
                    break
        return min(examples, key=lambda example: example.at)

    @cached_property
    def _distances(self) -> dict[Piece, float]:
        """How near each statement comes to the first fault. Those of other cores come last."""
        model = self._model
        nearest: dict[Piece, float] = {}
        for number, course in enumerate(model.courses):
            steps = sorted(range(len(course.path_numbers)), key=lambda step: -abs(step - self._fault.at))
            for path, step in {course.path_numbers[step]: step for step in steps}.items():
                distance = abs(step - self._fault.at) + (number != self._fault.trace) * _MAX_PIECES / 4
                for piece, _ in model.paths.all[path]:
                    nearest[piece] = min(distance, nearest.get(piece, distance))
        return nearest

    @cached_property
    def _slots(self) -> list[Slot]:
        pieces = sorted(self._distances, key=self._distances.__getitem__)[:_MAX_PIECES]
        slots = [Slot(piece, side) for piece in pieces for side in SIDES]
        return [slot for slot in slots if self._model.can_hold(slot)]

    def _slots_for(self, flags: Sequence[Flag], *, is_set: bool) -> list[Slot]:
        """A set is best just after its work and a wait just before its own, in as many loops as its partner."""
        model, lines = self._model, self._dealing_with(set(map(_channel, flags)))
        blocks, loops = {piece.first.block for piece in lines}, {model.paths.loops_around[piece] for piece in lines}

        def rank(slot: Slot) -> tuple[int, ...]:
            first, sign = min(visits[0] for visits in model.visits(slot) if visits), 1 if is_set else -1
            is_foreign = slot.piece.first.block not in blocks
            return (
                is_foreign and model.paths.has_several_callers(slot.piece),
                model.paths.loops_around[slot.piece] not in loops,
                slot.piece.first.block.is_bare or slot.piece.last.ends_in_comma,
                sign * first.at,
                slot.side != ("after" if is_set else "before"),
                is_foreign,
                first.depth,
            )

        return sorted(self._slots, key=rank)

    def _dealing_with(self, channels: set[tuple[str, str]]) -> list[Piece]:
        lines = self._lines.items()
        pieces = [piece for piece, ops in lines if any(_channel(f) in channels for op in ops for f in flags_of(op))]
        return sorted(pieces, key=lambda piece: self._distances.get(piece, 0))[:_MAX_SUSPECTS]

    @cached_property
    def _suspects(self) -> list[Piece]:
        """The lines that deal with the flags at fault; or with none, those for the pipes of the first race."""
        outcome = self._tried.outcome
        flags = self._broken | {fault.flag for fault in outcome.of(*OF_FLAGS) if fault.flag}
        if flags:
            return self._dealing_with(set(map(_channel, flags)))
        need, trace = self._fault.need, self._model.traces.all[self._fault.trace]
        if need is None:
            return []
        if need.trace != trace.number:
            return self._dealing_with({_channel(flag) for flag in self._model.users_flags if not flag.target})
        source, target = self._model.pipes[need.lane], self._model.pipes[trace.ops[int(self._fault.at)].lane]
        return self._dealing_with({f[:2] for f in self._model.users_flags if f.source == source or f.target == target})

    def _copy(self, piece: Piece, *, is_opposite: bool = False) -> Copy:
        if (piece, is_opposite) not in self._copies:
            self._copies[piece, is_opposite] = Copy(self._model, piece, is_opposite=is_opposite)
        return self._copies[piece, is_opposite]

    def _name(self, piece: Piece) -> str:
        return line_name(self._model.record.launch, piece.outline.file, piece.line)

    def _balances(self, change: Change, flags: Iterable[Flag]) -> bool:
        """Say whether a change brings these flags into balance, and takes no other out of it."""
        return {flag for _, flag in self._model.balance((*self._plan, change))} <= self._broken.difference(flags)

    def _insertions(self) -> Iterator[Change]:
        for lack in _lacks(self._balance):
            what = "a set of" if lack.needs_sets else "a wait for"
            why, seen = f"{what} {_names(lack.flags)} is missing", set()
            for slot in self._slots_for(lack.flags, is_set=lack.needs_sets):
                for added in self._statements(slot, lack, self._balance):
                    change, effect = Change(why, added, is_mend=True), self._effect(added)
                    if effect not in seen and self._balances(change, lack.flags):
                        seen.add(effect)
                        yield change

    def _effect(self, added: Sequence[Addition]) -> object:
        """Is equal for two ways of writing the same thing between the same steps."""
        steps = tuple(tuple(visit.at for visit in own) for own in self._model.visits(added[0].slot))
        return steps, tuple(tuple(map(tuple, addition.ops)) for addition in added)

    def _replacements(self) -> Iterator[Change]:
        for piece in self._suspects:
            ops, slot = self._lines[piece], Slot(piece, "before")
            balance = self._model.balance((*self._plan, Change("", removed=(piece,))))
            own = {flag for op in ops for flag in flags_of(op)}
            is_set = any(op.sets for op in ops)
            seen = set()
            for lack in _lacks(balance) if is_set != any(op.waits for op in ops) else ():
                for added in self._statements(slot, lack, balance, piece):
                    why = self._how_wrong(piece, own, lack)
                    change, effect = Change(why, added, (piece,), is_mend=True), self._effect(added)
                    if effect not in seen and self._balances(change, {*lack.flags, *own}):
                        seen.add(effect)
                        yield change

    def _how_wrong(self, piece: Piece, own: set[Flag], lack: _Lack) -> str:
        is_set, line = any(op.sets for op in self._lines[piece]), self._name(piece)
        if is_set == lack.needs_sets and {flag[:2] for flag in own} == {flag[:2] for flag in lack.flags}:
            return f"{line} " + (
                "signals from the wrong pipe or in the wrong mode" if own == set(lack.flags) else "has the wrong event"
            )
        wanted = f"{'a set of' if lack.needs_sets else 'a wait for'} {_names(lack.flags)}"
        return f"{line} {'sets' if is_set else 'waits for'} {_names(own)}, where {wanted} is needed"

    def _moves(self) -> Iterator[Change]:
        for piece in self._suspects:
            copy = self._copy(piece)
            flags = sorted({flag for op in copy.ops for flag in flags_of(op)})
            is_set = any(op.sets for op in copy.ops)
            balance = self._model.balance((*self._plan, Change("", removed=(piece,))))
            channels = set(map(_channel, flags))
            lack = _Lack(tuple(sorted({flag for _, flag in balance if _channel(flag) in channels})), is_set)
            why = f"{self._name(piece)} is in the wrong place"
            seen = set()
            for slot in self._slots_for(flags, is_set=is_set):
                if slot.piece == piece:
                    continue
                is_as_often = self._model.counts(slot) == self._model.counts(Slot(piece, "before"))
                same = copy.at(slot) if (self._fits(slot, lack, balance, 1) if lack.flags else is_as_often) else ()
                # The line's own words may mean something else there, if they did not where it stands.
                others = self._statements(slot, lack, balance, piece) if self._broken.intersection(lack.flags) else ()
                for added in [same] if same else others:
                    change, effect = Change(why, added, (piece,), is_mend=True), self._effect(added)
                    if effect not in seen and self._balances(change, lack.flags):
                        seen.add(effect)
                        yield change

    def _deletions(self) -> Iterator[Change]:
        for piece in self._suspects if self._tried.outcome.of(*OF_FLAGS) else ():
            flags = {flag for op in self._lines[piece] for flag in flags_of(op)}
            deed = "sets" if any(op.sets for op in self._lines[piece]) else "waits for"
            change = Change(f"{self._name(piece)} {deed} {_names(flags)} needlessly", removed=(piece,), is_mend=True)
            if self._balances(change, flags):
                yield change

    def _unprimings(self) -> Iterator[Change]:
        """A set before its pipe has done any work says that a buffer is free. With a race, it may not be."""
        for change in self._deletions() if self._tried.outcome.of("race") else ():
            sets = [
                (trace, under.get(change.removed[0], ()))
                for trace, under in zip(self._model.traces.all, self._model.steps_under, strict=True)
            ]
            if all(trace.ops[step].sets and not _follows_work(trace, step) for trace, steps in sets for step in steps):
                yield change

    def _primings(self) -> Iterator[Change]:
        """A loop that waits for its own previous round needs sets before it, and waits after it."""
        model, stuck = self._model, self._tried.outcome.of("stuck")
        for channel in dict.fromkeys(_channel(fault.flag) for fault in stuck if fault.flag and fault.flag.target):
            own = {fault.flag: item for fault, item in stuck.items() if fault.flag and fault.flag[:2] == channel}
            example = min(own.values(), key=lambda item: item.at)
            path = model.courses[example.trace].path(int(example.at))
            drained = [flag for flag in sorted(own) if not self._balance.get((example.trace, flag))]
            drained += sorted(
                f for (at, f), n in self._balance.items() if (at, f[:2], n) == (example.trace, channel, 1)
            )
            for loop in (piece for piece, _ in path if piece.first.sort == "loop"):
                added = [model.addition(Slot(loop, "before"), SetFlag(*flag)) for flag in sorted(own)]
                added += [model.addition(Slot(loop, "after"), WaitFlag(*flag)) for flag in drained]
                change = Change(f"the first wait for {_names(own)} needs a set of its own", tuple(added), is_mend=True)
                if all(model.can_hold(item.slot, *channel) for item in added) and self._balances(change, own):
                    yield change

    def _fits(self, slot: Slot, lack: _Lack, balance: Balance, statements: int) -> bool:
        """Say whether a slot is passed just often enough. Signals between cores are not counted here."""
        if not lack.flags[0].target:
            return True
        counts = self._model.counts(slot)
        return all(
            count * statements == sum(abs(balance.get((trace, flag), 0)) for flag in lack.flags)
            for trace, count in enumerate(counts)
        )

    def _statements(
        self, slot: Slot, lack: _Lack, balance: Balance, replaced: Piece | None = None
    ) -> Iterator[tuple[Addition, ...]]:
        """Give what might be written at a slot for a lack. The kernel's own spellings come first."""
        model, flags = self._model, lack.flags
        is_local, is_one_channel = bool(flags[0].target), len({flag[:2] for flag in flags}) == 1
        if self._fits(slot, lack, balance, 1):
            for piece in self._dealing_with(set(map(_channel, flags))):
                copy = self._copy(piece, is_opposite=any(op.sets for op in self._lines[piece]) != lack.needs_sets)
                is_apt = piece != replaced and set(flags) <= {flag for op in copy.ops for flag in flags_of(op)}
                if is_apt and len(added := copy.at(slot)) == 1:
                    yield added
            if len(flags) == 1:
                yield from ((model.addition(slot, item),) for item in self._spellings(slot, lack, flags[0].event))
            elif is_one_channel:
                limit = model.target.event_ids if is_local else model.target.counter_ids
                for text, values in expressions(model, slot, limit):
                    if {value for own in values for value in own} == {flag.event for flag in flags}:
                        spellings = self._spellings(slot, lack, model.language.as_event(text) if is_local else text)
                        yield from ((model.addition(slot, item, values),) for item in spellings)
        is_new = replaced is None
        if len(flags) > 1 and is_new and is_local and is_one_channel and self._fits(slot, lack, balance, len(flags)):
            each = (self._spellings(slot, lack, flag.event) for flag in flags)
            yield from (tuple(model.addition(slot, item) for item in row) for row in zip(*each, strict=True))

    def _spellings(self, slot: Slot, lack: _Lack, event: Event) -> list[Statement]:
        model, (source, target, _) = self._model, lack.flags[0]
        if target:
            sort = SetFlag if lack.needs_sets else WaitFlag
            return [sort(source, target, event)] if model.can_hold(slot, source, target) else []
        if not lack.needs_sets:
            return [CrossCoreWait(event)]
        passing = (trace for trace, count in zip(model.traces.all, model.counts(slot), strict=True) if count)
        pipes = self._signalling_pipes[next(passing).number]
        return [CrossCoreSet(pipe, route, event) for pipe in pipes for route in _ROUTES if model.can_hold(slot, pipe)]

    @cached_property
    def _signalling_pipes(self) -> list[list[str]]:
        """For each trace, the pipes whose work another core waits for; or else the one that stores."""
        model = self._model
        lanes: list[set[int]] = [set() for _ in model.traces.all]
        for trace in model.traces.all:
            for need in (need for own in trace.needs.values() for need in own if need.trace != trace.number):
                lanes[need.trace].add(need.lane)
        stores = {"cube": "FIX", "vector": "MTE3"}
        return [
            list(dict.fromkeys([stores.get(trace.kind, "S"), *(model.pipes[lane] for lane in sorted(own))]))
            for trace, own in zip(model.traces.all, lanes, strict=True)
        ]

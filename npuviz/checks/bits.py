"""Help for a target whose flags are bits of the working instructions, where there is no statement to add."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from npuviz.checks.advice import Advisor, named
from npuviz.isa.base import Flag, Instruction
from npuviz.isa.operands import Access
from npuviz.record.finding import Span, span_of
from npuviz.record.steps import Record

_MAX_DISTANCE = 256  # in instructions, between a wait and the work that it is for


class Bits:
    """One flag's sets and waits on one core, in program order. The k-th wait takes the k-th set."""

    def __init__(self, record: Record, advisor: Advisor, core: int, flag: Flag) -> None:
        self._record, self._advisor, self._flag = record, advisor, flag
        self._words = record.launch.target.words
        self._set_bit, self._wait_bit = self._words.flag_bits[flag.source][flag.target]
        rows = record.rows_of(core)
        self._rows: list[int] = rows[np.argsort(record.issued[rows])].tolist()
        self._place = {row: place for place, row in enumerate(self._rows)}
        self._program = [record.instructions[row] for row in self._rows]
        self._sets = [at for at, item in enumerate(self._program) for signal in item.sets if signal.flag == flag]
        self._waits = [at for at, item in enumerate(self._program) if flag in item.waits]

    def _on(self, bit: str, place: int) -> str:
        instruction = self._program[place]
        return f"`{bit}` on the {named(instruction)} at {self._advisor.line(instruction.frame)}"

    def _last_without(self, pipe: str, having: list[int], stop: int) -> int | None:
        taken = set(having)
        return next((at for at in range(stop - 1, -1, -1) if self._program[at].pipe == pipe and at not in taken), None)

    def _lacks(self, bit: str, *places: int) -> list[Span]:
        return [span_of(self._record, self._rows[place], f"this has no `{bit}`") for place in dict.fromkeys(places)]

    def _one_more_wait(self, after: int, stop: int) -> tuple[str, list[Span]] | None:
        """Find the first and last instructions before `stop` that could take a spare set made from `after` on."""
        last = self._last_without(self._flag.target, self._waits, stop)
        if last is None or bisect_left(self._sets, last) <= (taken := bisect_left(self._waits, last)):
            return None
        start = max(after, self._sets[taken], *self._waits[:taken][-1:]) + 1
        # An earlier instruction that does the same work is another iteration's, and has no need to wait.
        others = (at for at in range(start, last) if self._program[at].pipe == self._flag.target)
        first = next((at for at in others if _work(self._program[at]) != _work(self._program[last])), last)
        sooner = f", or as early as {self._advisor.line(self._program[first].frame)}" * (first != last)
        return f"set {self._on(self._wait_bit, last)}{sooner}", self._lacks(self._wait_bit, first, last)

    def for_race(self, first_row: int, second_row: int) -> tuple[str, list[Span]]:
        """Say how to order two instructions. If all that is missing is a wait, also point at where it can go."""
        first, second = self._place[first_row], self._place[second_row]
        has_set = bisect_left(self._sets, first) < bisect_left(self._sets, second)
        if has_set and len(self._sets) > len(self._waits) and (found := self._one_more_wait(first, second + 1)):
            return (
                f"{self._flag.source} gives {self._flag.target} more {self._words.flag}s than it takes: {found[0]}",
                found[1],
            )
        if first not in self._sets and second not in self._waits:
            return f"set {self._on(self._set_bit, first)}, and {self._on(self._wait_bit, second)}", []
        return (
            f"the k-th `{self._wait_bit}` of {self._flag.target} takes the k-th `{self._set_bit}` of "
            f"{self._flag.source}, and here that is an earlier one: look for one too many, or add a pair between them"
        ), []

    def for_deadlock(self, row: int) -> tuple[str, str, list[Span]]:
        """Say why a wait never ends and what to do, and point at the instruction that lacks a bit, if one does."""
        wait, noun = self._place[row], self._words.flag
        needed, given = bisect_right(self._waits, wait), bisect_left(self._sets, wait)
        instruction = self._program[wait]
        reason = (
            f"the {named(instruction)} at {self._advisor.line(instruction.frame)} needs {noun} number {needed:,}, "
            f"but {self._flag.source} gives {f'only {given:,}' if given else 'none'} before it"
        )
        if len(self._sets) >= max(needed, len(self._waits)):
            late = self._on(self._set_bit, self._sets[needed - 1])
            return reason, f"{late} comes too late: move that bit to an earlier instruction", []
        # Once a set is missing, each wait takes the next one's. The first that this holds up is nearest the cause.
        early = next((at for number, at in enumerate(self._waits) if bisect_left(self._sets, at) <= number), wait)
        place = self._unannounced(early)
        place = self._last_without(self._flag.source, self._sets, early) if place is None else place
        otherwise = f"if it needs no {noun}, clear {self._on(self._wait_bit, early)}"
        if place is None:
            first = f"start {self._flag.source} with an instruction that has `{self._set_bit}`"
            return reason, f"{first}; or {otherwise}", []
        return reason, f"set {self._on(self._set_bit, place)}; or {otherwise}", self._lacks(self._set_bit, place)

    def _unannounced(self, last_wait: int) -> int | None:
        """Find work that a wait is there for, and that no set follows before the work that the next wait is for."""
        needs = [self._last_rival(wait) for wait in self._waits[: bisect_right(self._waits, last_wait)]]
        for need, following in zip(needs, [*needs[1:], last_wait], strict=True):
            if need is None or following is None or following <= need:
                return None
            if bisect_left(self._sets, need) == bisect_left(self._sets, following):
                return need
        return None

    def _last_rival(self, place: int) -> int | None:
        waiter = self._program[place]
        for at in range(place - 1, max(-1, place - _MAX_DISTANCE), -1):
            other = self._program[at]
            if other.pipe == self._flag.source and (
                _overlap(other.writes, waiter.accesses) or _overlap(other.reads, waiter.writes)
            ):
                return at
        return None

    def for_leak(self) -> tuple[str, list[Span]]:
        at_end = f"end {self._flag.target} with an instruction that has `{self._wait_bit}`"
        take, spans = self._one_more_wait(0, len(self._program)) or (at_end, [])
        return f"the next run's waits would pass early: {take}; or clear a `{self._set_bit}` that is not needed", spans


def _work(instruction: Instruction) -> tuple[str, ...]:
    return instruction.op, *(access.memory for access in instruction.accesses)


def _overlap(some: Sequence[Access], others: Sequence[Access]) -> bool:
    return any(a[:2] == b[:2] and a.low < b.high and b.low < a.high for a in some for b in others)


def bits_of(record: Record, advisor: Advisor, core: int, source: str, target: str) -> Bits | None:
    """Give None unless the flag between these pipes is a pair of bits."""
    has_bits = target in record.launch.target.words.flag_bits.get(source, ())
    return Bits(record, advisor, core, Flag(source, target, 0)) if has_bits else None

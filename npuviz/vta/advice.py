"""Advice for VTA, whose pushes and pops of dependency tokens are bits of the working instructions."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npuviz.checks.advice import Advice, Advisor, SyncInInstructions, named, set_of, wait_for
from npuviz.isa.base import Flag, Instruction
from npuviz.isa.operands import Access
from npuviz.record.edits import Edit, SetFlag, Statement, WaitFlag
from npuviz.record.finding import span_of
from npuviz.vta.chip import WORDS
from npuviz.vta.isa.fields import Operation

_MAX_DISTANCE = 256  # in instructions, between a wait and the work that it is for


class VtaLanguage(SyncInInstructions):
    """The source is the stream's disassembly, so an edit replaces one instruction's line."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._operations = operations

    def bit_for(self, statement: Statement) -> str:
        """Give the name of the dependency bit that does it."""
        assert isinstance(statement, SetFlag | WaitFlag)
        push, pop = WORDS.flag_bits[statement.source][statement.target]
        return str(push if isinstance(statement, SetFlag) else pop)

    def adding(self, statement: Statement, instruction: Instruction) -> Edit:
        file, line, _ = instruction.frame
        changed = replace(self._operations[line - 1], **{self.bit_for(statement): True})
        return Edit(file, line, "replace", str(changed), (statement,))

    def for_race(self, advisor: Advisor, first_row: int, second_row: int) -> Advice:
        record = advisor.record
        first, second = record.instructions[first_row], record.instructions[second_row]
        if second.pipe not in WORDS.flag_bits.get(first.pipe, ()):
            stages = f"{first.pipe} and {second.pipe}"
            return Advice(f"{stages} share no queue: pass a {WORDS.flag} through the pipe between them")
        queue = _Queue(self, advisor, int(record.core[second_row]), Flag(first.pipe, second.pipe, 0))
        advice = queue.for_race(first_row, second_row)
        return advice if second.writes else advice.within(f"{named(second)} {second.phrase}; ")

    def for_deadlock(self, advisor: Advisor, row: int, flag: Flag) -> tuple[str, Advice]:
        return _Queue(self, advisor, int(advisor.record.core[row]), flag).for_deadlock(row)

    def for_leak(self, advisor: Advisor, core: int, flag: Flag) -> Advice:
        return _Queue(self, advisor, core, flag).for_leak()


class _Queue:
    """The sets and waits of one dependency queue, in program order. The k-th wait takes the k-th set."""

    def __init__(self, language: VtaLanguage, advisor: Advisor, core: int, flag: Flag) -> None:
        record = self._record = advisor.record
        self._language, self._advisor, self._flag = language, advisor, flag
        self._set, self._wait = set_of(flag), wait_for(flag)
        self._set_bit, self._wait_bit = language.bit_for(self._set), language.bit_for(self._wait)
        rows = record.rows_of(core)
        self._rows: list[int] = rows[np.argsort(record.issued[rows])].tolist()
        self._place = {row: place for place, row in enumerate(self._rows)}
        self._program = [record.instructions[row] for row in self._rows]
        self._sets = [at for at, item in enumerate(self._program) for signal in item.sets if signal.flag == flag]
        self._waits = [at for at, item in enumerate(self._program) if flag in item.waits]

    def _on(self, bit: str, place: int) -> str:
        instruction = self._program[place]
        return f"`{bit}` on the {named(instruction)} at {self._advisor.line(instruction.frame)}"

    def _add(self, statement: Statement, place: int, *candidates: int) -> Advice:
        """Set a bit at `place`, and point at the instructions that could have it."""
        bit = self._language.bit_for(statement)
        edit = self._language.adding(statement, self._program[place])
        spans = (span_of(self._record, self._rows[at], f"this has no `{bit}`") for at in dict.fromkeys(candidates))
        return Advice(f"set {self._on(bit, place)}", (edit,), tuple(spans))

    def _last_without(self, pipe: str, having: list[int], stop: int) -> int | None:
        taken = set(having)
        return next((at for at in range(stop - 1, -1, -1) if self._program[at].pipe == pipe and at not in taken), None)

    def _one_more_wait(self, after: int, stop: int) -> Advice | None:
        """Find the first and last instructions before `stop` that could take a spare set made from `after` on."""
        last = self._last_without(self._flag.target, self._waits, stop)
        if last is None or bisect_left(self._sets, last) <= (taken := bisect_left(self._waits, last)):
            return None
        start = max(after, self._sets[taken], *self._waits[:taken][-1:]) + 1
        # An earlier instruction that does the same work is another iteration's, and has no need to wait.
        others = (at for at in range(start, last) if self._program[at].pipe == self._flag.target)
        first = next((at for at in others if _work(self._program[at]) != _work(self._program[last])), last)
        sooner = f", or as early as {self._advisor.line(self._program[first].frame)}" * (first != last)
        return self._add(self._wait, last, first, last).within(after=sooner)

    def for_race(self, first_row: int, second_row: int) -> Advice:
        first, second = self._place[first_row], self._place[second_row]
        has_set = bisect_left(self._sets, first) < bisect_left(self._sets, second)
        if has_set and len(self._sets) > len(self._waits) and (found := self._one_more_wait(first, second + 1)):
            return found.within(f"{self._flag.source} gives {self._flag.target} more {WORDS.flag}s than it takes: ")
        if first not in self._sets and second not in self._waits:
            push, pop = self._add(self._set, first), self._add(self._wait, second)
            return Advice(f"{push.help}, and {self._on(self._wait_bit, second)}", push.edits + pop.edits, ())
        help = (
            f"the k-th `{self._wait_bit}` of {self._flag.target} takes the k-th `{self._set_bit}` of "
            f"{self._flag.source}, and here that is an earlier one: look for one too many, or add a pair between them"
        )
        return Advice(help, spans=())

    def for_deadlock(self, row: int) -> tuple[str, Advice]:
        wait, noun = self._place[row], WORDS.flag
        needed, given = bisect_right(self._waits, wait), bisect_left(self._sets, wait)
        instruction = self._program[wait]
        reason = (
            f"the {named(instruction)} at {self._advisor.line(instruction.frame)} needs {noun} number {needed:,}, "
            f"but {self._flag.source} gives {f'only {given:,}' if given else 'none'} before it"
        )
        if len(self._sets) >= max(needed, len(self._waits)):
            late = self._on(self._set_bit, self._sets[needed - 1])
            return reason, Advice(f"{late} comes too late: move that bit to an earlier instruction")
        # Once a set is missing, each wait takes the next one's. The first that this holds up is nearest the cause.
        early = next((at for number, at in enumerate(self._waits) if bisect_left(self._sets, at) <= number), wait)
        place = self._work_without_a_set(early)
        place = self._last_without(self._flag.source, self._sets, early) if place is None else place
        otherwise = f"if it needs no {noun}, clear {self._on(self._wait_bit, early)}"
        if place is None:
            first = f"start {self._flag.source} with an instruction that has `{self._set_bit}`"
            return reason, Advice(f"{first}; or {otherwise}")
        return reason, self._add(self._set, place, place).within(after=f"; or {otherwise}")

    def _work_without_a_set(self, last_wait: int) -> int | None:
        """Find work that a wait is there for, and that no set follows before the work that the next wait is for."""
        needs = [self._last_conflict(wait) for wait in self._waits[: bisect_right(self._waits, last_wait)]]
        for need, following in zip(needs, [*needs[1:], last_wait], strict=True):
            if need is None or following is None or following <= need:
                return None
            if bisect_left(self._sets, need) == bisect_left(self._sets, following):
                return need
        return None

    def _last_conflict(self, place: int) -> int | None:
        waiter = self._program[place]
        for at in range(place - 1, max(-1, place - _MAX_DISTANCE), -1):
            other = self._program[at]
            if other.pipe == self._flag.source and (
                _overlap(other.writes, waiter.accesses) or _overlap(other.reads, waiter.writes)
            ):
                return at
        return None

    def for_leak(self) -> Advice:
        at_end = f"end {self._flag.target} with an instruction that has `{self._wait_bit}`"
        advice = self._one_more_wait(0, len(self._program)) or Advice(at_end)
        otherwise = f"; or clear a `{self._set_bit}` that is not needed"
        return advice.within("the next run's waits would pass early: ", otherwise)


def _work(instruction: Instruction) -> tuple[str, ...]:
    return instruction.op, *(access.memory for access in instruction.accesses)


def _overlap(some: Sequence[Access], others: Sequence[Access]) -> bool:
    return any(a[:2] == b[:2] and a.low < b.high and b.low < a.high for a in some for b in others)

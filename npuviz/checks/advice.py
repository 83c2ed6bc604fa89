"""A finding's help, as edits and as words. The words are made from the edits, so that the two cannot disagree."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from npuviz.checks.placement import Placement
from npuviz.isa.base import INNER_EVENT, NOWHERE, OTHER_CORES, Flag, Frame, Instruction, Stack
from npuviz.isa.operands import GM, Access
from npuviz.record.edits import Action, CrossCoreWait, Edit, PipeBarrier, SetFlag, Statement, WaitFlag
from npuviz.record.finding import Span, source_line
from npuviz.record.language import Language
from npuviz.record.steps import Record, callers_of_all
from npuviz.targets import Target
from npuviz.util.paths import short_name
from npuviz.util.phrases import listed


class Advice(NamedTuple):
    help: str
    edits: tuple[Edit, ...] = ()
    spans: tuple[Span, ...] | None = None  # instructions to point at, besides those at fault

    def within(self, before: str = "", after: str = "") -> "Advice":
        """Put more words around the help."""
        return self._replace(help=before + self.help + after)


def together(parts: Sequence[Advice]) -> Advice:
    """Join changes that are all needed. Half a fix is none, so if one part has no edits, the whole has none."""
    edits = tuple(edit for part in parts for edit in part.edits) if all(part.edits for part in parts) else ()
    return Advice("; ".join(part.help for part in parts), edits)


class SyncInInstructions(Language, ABC):
    """A language whose sets and waits are fields of the working instructions.

    It has no statement to add or remove, so it gives its own advice. Two pipes share one flag, so all the races
    between them have one cause.
    """

    @abstractmethod
    def for_race(self, advisor: "Advisor", first_row: int, second_row: int) -> Advice:
        """Say how to order two instructions of one core. If only a wait is missing, `spans` says where it can go."""

    @abstractmethod
    def for_deadlock(self, advisor: "Advisor", row: int, flag: Flag) -> tuple[str, Advice]:
        """Say why a wait never ends, and what to do."""

    @abstractmethod
    def for_leak(self, advisor: "Advisor", core: int, flag: Flag) -> Advice:
        """Say what to do about a flag that is left set."""


def named(instruction: Instruction) -> str:
    return f"a {instruction.op}" if " " in instruction.op else f"`{instruction.op}`"


def flag_name(target: Target, flag: Flag) -> str:
    """Where a pair of pipes has only one flag, its number says nothing."""
    return f"a {flag.source}→{flag.target} {target.words.flag}" if target.event_ids == 1 else str(flag)


def set_of(flag: Flag, event: str = "") -> Statement:
    """`event` is the kernel's own expression, to be used in place of the flag's number."""
    return SetFlag(flag.source, flag.target, event or flag.event)


def wait_for(flag: Flag, event: str = "") -> Statement:
    if flag.source == OTHER_CORES:
        return CrossCoreWait(flag.event)
    return WaitFlag(flag.source, flag.target, event or flag.event)


class Advisor:
    """Says what code to add, and where. It never offers one event twice, so all of a run's help can be followed."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.placement = Placement(record.launch)
        self._language = record.launch.language
        self.own_advice = self._language if isinstance(self._language, SyncInInstructions) else None

    @cached_property
    def _taken(self) -> dict[tuple[str, str], set[int]]:
        taken = defaultdict(set)
        for instruction in self.record.distinct[0]:
            for flag in (*instruction.waits, *(signal.flag for signal in instruction.sets)):
                taken[flag.source, flag.target].add(0 if flag.event == INNER_EVENT and flag.target else flag.event)
        return taken

    def fresh(self, source: str, target: str) -> Flag | None:
        """Give a flag between these pipes that the launch never used, if there is one."""
        chip, taken = self.record.launch.target, self._taken[source, target]
        ids = range(chip.counter_ids if source == OTHER_CORES else chip.event_ids - self._language.reserved_events)
        event = next((event for event in ids if event not in taken), None)
        if event is None:
            return None
        taken.add(event)
        return Flag(source, target, event)

    def hand_over(self, source: str, target: str, *, and_back: bool = False) -> list[Statement]:
        """Make `target` wait for `source`: with a new flag, or with a barrier if every event is in use."""
        and_back = and_back and not self._language.sets_may_alternate
        flags = [self.fresh(source, target), *([self.fresh(target, source)] if and_back else [])]
        if not all(flags):
            return [PipeBarrier()]
        return [statement for flag in flags if flag for statement in (set_of(flag), wait_for(flag))]

    def event_as_written(self, instruction: Instruction) -> str:
        """Give the event of a set or a wait as the kernel spells it, or nothing if that is unclear."""
        frame = instruction.frame
        return self._language.event_in(source_line(self.record.launch.sources, frame.file, frame.line), instruction.op)

    def edit(self, action: Action, frame: Frame, *statements: Statement) -> Edit:
        """Give an edit at a call's line. `placement` has yet to fit it to the source."""
        return Edit(frame.file, frame.line, action, " ".join(map(self._language.spell, statements)), statements)

    def add_before(self, instruction: Instruction, *statements: Statement) -> Advice:
        return self._add([(self.edit("insert_before", instruction.frame, *statements), instruction.op)])

    def add_after(self, instruction: Instruction, *statements: Statement) -> Advice:
        return self._add([(self.edit("insert_after", instruction.frame, *statements), instruction.op)])

    def add_before_caller(self, caller: Frame, *statements: Statement) -> Advice:
        return self._add([(self.edit("insert_before", caller, *statements), "")])

    def add_before_each(self, instructions: Sequence[Instruction], statement: Statement) -> Advice:
        calls = sorted(instructions, key=lambda item: item.frame)
        return self._add([(self.edit("insert_before", call.frame, statement), call.op) for call in calls])

    def _add(self, additions: Sequence[tuple[Edit, str]]) -> Advice:
        """Word edits that differ only in their places. Each comes with the name of the call that it is next to."""
        places = dict.fromkeys(self.line(edit, op) for edit, op in additions)
        example = additions[0][0]
        side = "before" if example.action == "insert_before" else "after"
        fitted = [self.placement.at_statement(edit) for edit, _ in additions]
        edits = tuple(dict.fromkeys(edit for part in fitted for edit in part)) if all(fitted) else ()
        return Advice(f"just {side} {listed(places)}, add `{example.text}`", edits)

    def add_before_loop(self, wait: Instruction, statement: Statement, *, only_once: bool) -> Advice:
        """Of nested loops, the right one is known only if the statement is needed just once: it is the outermost."""
        edit = self.edit("insert_before", wait.frame, statement)
        loops = self.placement.loops_around(wait.stack)
        edits = self.placement.at_lines(edit, *loops[0]) if loops and (only_once or len(loops) == 1) else ()
        return Advice(f"before the loop around {self.line(edit)}, add `{edit.text}`", edits)

    def add_at_end(self, core: int, launch_number: int, *statements: Statement) -> Advice:
        """Add them after a core's last call, or the loops around it. The function's end may be other cores' too."""
        calls = self._last_calls(core, launch_number)
        edit = self.edit("insert_after", calls[0] if calls else NOWHERE, *statements)
        loops = self.placement.loops_around(calls)
        edits = self.placement.at_lines(edit, *loops[0]) if loops else self.placement.at_statement(edit)
        return Advice(f"at the end, add `{edit.text}`", edits)

    def _last_calls(self, core: int, launch_number: int) -> Stack:
        """Give the stack of a core's last instruction in a launch, without the helper functions that it is in."""
        record = self.record
        rows = record.rows_of(core)
        rows = rows[record.launch_number[rows] == launch_number]
        issued = (record.instructions[row] for row in rows[record.issued[rows].argsort()].tolist())
        own = [instruction for instruction in issued if not instruction.between_launches]
        shared = callers_of_all(own) if record.launch_number.any() else record.shared_callers
        return own[-1].stack[-1 - len(shared) :] if own else ()

    def line(self, frame: Frame | Edit, op: str = "") -> str:
        """Name a line; and the call in it, if other code comes first."""
        sources = self.record.launch.sources
        text = source_line(sources, frame.file, frame.line).strip()
        place = f"line {frame.line}" + (
            "" if frame.file == next(iter(sources), "") else f" of {short_name(frame.file)}"
        )
        before, found, _ = text.partition(op or "\n")
        return f"the `{op}` on {place}" if found and re.search(r"[;)]|\belse\b", before) else place

    def at(self, instruction: Instruction) -> str:
        return self.line(instruction.frame, instruction.op)

    def name(self, access: Access) -> str:
        if access.memory == GM:
            return f"`{self.record.launch.arrays[access.array].name}`"
        return f"`{access.tile.name}`" if access.tile else f"{access.memory} {access.low:#06x}"

    def extent(self, access: Access, low: int, high: int) -> str:
        """Name some bytes of an access's buffer. In an array they are counted in elements of the kernel's type."""
        if access.memory != GM:
            unit = self.record.launch.target.memories[access.memory].element_bytes
            return access.memory + (f"[{low // unit}:{-(-high // unit)}]" if unit > 1 else f" {low:#06x}..{high:#06x}")
        unit = access.pattern.dtype.itemsize
        first, stop = low // unit, -(-high // unit)
        return f"{self.record.launch.arrays[access.array].name}[{first if stop == first + 1 else f'{first}:{stop}'}]"

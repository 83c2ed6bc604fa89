"""A finding's help, as edits and as words. The words are made from the edits, so that the two cannot disagree."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from npuviz.checks.placement import Piece, Placement
from npuviz.checks.rewriting import Insertion, Side, edits_for, in_words, line_name
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Flag, Frame, Instruction
from npuviz.isa.operands import GM, Access
from npuviz.record.edits import Edit, SetFlag, Statement, WaitFlag
from npuviz.record.finding import Span, source_line
from npuviz.record.language import Language
from npuviz.record.steps import Record
from npuviz.targets import Target

# Ends a help in general words, for a fault that no planned change cures.
NO_EDIT = "; npuviz found no edit that is sure to do it"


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


def set_of(flag: Flag) -> Statement:
    return SetFlag(*flag)


def wait_for(flag: Flag) -> Statement:
    return WaitFlag(*flag)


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
        for instruction in self.record.rows.templates:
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

    def reserve(self, edits: Iterable[Edit]) -> None:
        """Keep `fresh` from giving an event that these edits take."""
        for statement in (statement for edit in edits for statement in edit.statements):
            if isinstance(statement, SetFlag):
                events = (
                    [statement.event]
                    if isinstance(statement.event, int)
                    else range(self.record.launch.target.event_ids)
                )
                self._taken[statement.source, statement.target].update(events)

    def spelled(self, file: str, *statements: Statement) -> str:
        where = self.placement.outline(file)
        return self._language.separator.join(self._language.spell(statement, where) for statement in statements)

    def add_before(self, instruction: Instruction, *statements: Statement) -> Advice:
        return self._add(instruction, "before", statements)

    def add_after(self, instruction: Instruction, *statements: Statement) -> Advice:
        return self._add(instruction, "after", statements)

    def _add(self, instruction: Instruction, side: Side, statements: Sequence[Statement]) -> Advice:
        piece = self.placement.piece(instruction.frame, instruction.op)
        if piece is None or piece.first.blocks or piece.first.is_conditional or piece.last.jumps:
            text = self.spelled(instruction.frame.file, *statements)
            return Advice(f"just {side} {self.at(instruction)}, add `{text}`")
        return self.rewrite(piece, side, statements)

    def rewrite(
        self, piece: Piece, side: Side, statements: Sequence[Statement], *, in_its_place: bool = False
    ) -> Advice:
        added = [Insertion(piece, side, self._language.spell(item, piece.outline), item) for item in statements]
        edits = edits_for(self._language, added, [piece] * in_its_place)
        return Advice(in_words(self.record.launch, edits), edits)

    def line(self, frame: Frame | Edit, op: str = "") -> str:
        """Name a line; and the call in it, if other code comes first."""
        text = source_line(self.record.launch.sources, frame.file, frame.line).strip()
        place = line_name(self.record.launch, frame.file, frame.line)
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

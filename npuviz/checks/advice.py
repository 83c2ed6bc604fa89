"""The words of a finding's help. This is the one place in the checks that spells instructions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from npuviz.isa.base import OTHER_CORES, Flag, Frame, Instruction
from npuviz.isa.operands import GM, Access
from npuviz.record.finding import source_line
from npuviz.record.steps import Record
from npuviz.targets import Target
from npuviz.util.paths import short_name
from npuviz.util.phrases import listed

_MODES = {"peers": 0, "siblings": 1, "partners": 2}


def named(instruction: Instruction) -> str:
    return f"a {instruction.op}" if " " in instruction.op else f"`{instruction.op}`"


def flag_name(target: Target, flag: Flag) -> str:
    """Where a pair of pipes has only one flag, its number says nothing."""
    return f"a {flag.source}→{flag.target} {target.words.flag}" if target.event_ids == 1 else str(flag)


def code(*statements: str) -> str:
    return f"`{' '.join(statements)}`"


class Advisor:
    """Writes code to add, and where. It never offers one event twice, so that all of a run's help can be followed."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @cached_property
    def _taken(self) -> dict[tuple[str, str], set[int]]:
        taken = defaultdict(set)
        for instruction in self._record.distinct[0]:
            for flag in (*instruction.waits, *(signal.flag for signal in instruction.sets)):
                taken[flag.source, flag.target].add(flag.event)
        return taken

    def fresh(self, source: str, target: str) -> Flag | None:
        """Give a flag between these pipes that the launch never used, if there is one."""
        chip, taken = self._record.launch.target, self._taken[source, target]
        ids = range(chip.counter_ids if source == OTHER_CORES else chip.event_ids)
        event = next((event for event in ids if event not in taken), None)
        if event is None:
            return None
        taken.add(event)
        return Flag(source, target, event)

    def set(self, flag: Flag, event: str = "") -> str:
        return f"set_flag({_arguments(flag, event)});"

    def wait(self, flag: Flag, event: str = "") -> str:
        if flag.source == OTHER_CORES:
            return f"wait_flag_dev({flag.event});"
        return f"wait_flag({_arguments(flag, event)});"

    def signal(self, flag: Flag, pipe: str, route: str) -> str:
        return f"ffts_cross_core_sync(PIPE_{pipe}, getFFTSMsg({_MODES[route]}, {flag.event}));"

    def barrier(self, pipe: str = "ALL") -> str:
        return f"pipe_barrier(PIPE_{pipe});"

    def pair(self, source: str, target: str, *, and_back: bool = False) -> str:
        """Give code that makes `target` wait for `source`: a new flag, or a barrier if every event is in use."""
        flags = [self.fresh(source, target), *([self.fresh(target, source)] if and_back else [])]
        if not all(flags):
            return code(self.barrier())
        return code(*(statement for flag in flags if flag for statement in (self.set(flag), self.wait(flag))))

    def event_as_written(self, instruction: Instruction) -> str:
        """Give the last argument of a set or a wait as the kernel spells it, or nothing if that is unclear."""
        frame = instruction.frame
        line = source_line(self._record.launch.sources, frame.file, frame.line)
        calls = re.findall(rf"\b{re.escape(instruction.op)}\s*\([^,()]*,[^,()]*,((?:[^(),]|\([^()]*\))*)\)", line)
        return calls[0].strip() if len(calls) == 1 else ""

    def line(self, frame: Frame, op: str = "") -> str:
        """Name a line; and the call in it, if other code comes first."""
        sources = self._record.launch.sources
        text = source_line(sources, frame.file, frame.line).strip()
        place = f"line {frame.line}" + (
            "" if frame.file == next(iter(sources), "") else f" of {short_name(frame.file)}"
        )
        before, found, _ = text.partition(op or "\n")
        return f"the `{op}` on {place}" if found and re.search(r"[;)]|\belse\b", before) else place

    def at(self, instruction: Instruction) -> str:
        return self.line(instruction.frame, instruction.op)

    def lines(self, instructions: Sequence[Instruction]) -> str:
        places = dict.fromkeys(self.at(item) for item in sorted(instructions, key=lambda item: item.frame))
        return listed(places)

    def name(self, access: Access) -> str:
        if access.memory == GM:
            return f"`{self._record.launch.arrays[access.array].name}`"
        return f"`{access.tile.name}`" if access.tile else f"{access.memory} {access.low:#06x}"

    def extent(self, access: Access, low: int, high: int) -> str:
        """Name some bytes of an access's buffer. In an array they are counted in elements of the kernel's type."""
        if access.memory != GM:
            unit = self._record.launch.target.memories[access.memory].element_bytes
            return access.memory + (f"[{low // unit}:{-(-high // unit)}]" if unit > 1 else f" {low:#06x}..{high:#06x}")
        unit = access.pattern.dtype.itemsize
        first, stop = low // unit, -(-high // unit)
        return f"{self._record.launch.arrays[access.array].name}[{first if stop == first + 1 else f'{first}:{stop}'}]"


def _arguments(flag: Flag, event: str) -> str:
    return f"PIPE_{flag.source}, PIPE_{flag.target}, {event or f'EVENT_ID{flag.event}'}"

"""Where bytes that nothing had written were used, and where they got out."""

from dataclasses import dataclass, field
from typing import NamedTuple

from npuviz.isa.base import Instruction, Stack
from npuviz.isa.operands import Access

# Each on-chip byte has a mark. Those above DEFINED name the line that first used the never-written bytes behind it.
NEVER_WRITTEN, DEFINED = 0, 1
_LAST_MARK = 255


class Origin(NamedTuple):
    """The first use of never-written bytes by one line."""

    step: int
    access: Access


class Exposure(NamedTuple):
    """Values made from never-written bytes reached global memory or the program."""

    step: int
    origin: Origin
    elements: int


@dataclass
class Garbage:
    """Where never-written bytes were used, and where they got out. Filled by the launch and only read by replays."""

    origins: dict[int, Origin] = field(default_factory=dict)  # by mark
    exposures: list[Exposure] = field(default_factory=list)
    _marks: dict[tuple[Stack, int], int] = field(default_factory=dict)

    def mark_for(self, step: int, instruction: Instruction, operand: int) -> int:
        key = (instruction.stack, operand)
        if key not in self._marks:
            # Lines beyond the 254th share the last mark, and with it that mark's origin.
            self._marks[key] = min(DEFINED + 1 + len(self._marks), _LAST_MARK)
            self.origins.setdefault(self._marks[key], Origin(step, instruction.reads[operand]))
        return self._marks[key]

"""Unit flags: one bit per 512 bytes of L0C, by which M and FIX take turns with no `set_flag`."""

from enum import IntEnum

from npuviz.isa.base import Instruction
from npuviz.isa.operands import Access
from npuviz.isa.table import Call, choices


@choices
class AccPhase(IntEnum):
    Unspecified = 0
    Partial = 2
    Final = 3


@choices
class STPhase(IntEnum):
    Unspecified = 0
    Partial = 2
    Final = 3


def add_gate(call: Call, step: Instruction, result: Access, phase: int) -> None:
    """Make M wait for the bits of these bytes to be clear, or FIX for them to be set. A Final phase then flips them."""
    if phase:
        raise call.unsupported("with a unit flag")

"""Unit flags: one bit per 512 bytes of L0C, by which M and FIX alternate with no `set_flag`."""

from enum import IntEnum

from npuviz.isa.base import Gate, Instruction
from npuviz.isa.operands import Access
from npuviz.isa.table import Call, choices

_UNIT_BYTES = 512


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
    if not phase:
        return
    call.insist(phase in (AccPhase.Partial, AccPhase.Final), f"has phase {phase}, which does not exist")
    size_bytes, mask = call.target.memories["L0C"].size_bytes, 0
    for start, stop in (result.pattern.runs + result.address).clip(0, size_bytes).tolist():
        mask |= (1 << -(-stop // _UNIT_BYTES)) - (1 << start // _UNIT_BYTES)
    step.gate = Gate(mask, raised=call.pipe == "FIX", flips=phase == AccPhase.Final)

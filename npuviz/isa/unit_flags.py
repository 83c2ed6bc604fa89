"""Unit flags: one bit per 512 bytes of L0C, by which M and FIX alternate with no `set_flag`."""

from enum import IntEnum

import numpy as np

from npuviz.isa.base import Gate, Instruction
from npuviz.isa.operands import Access
from npuviz.isa.table import Call, choices

_UNIT_BYTES = 512
_FRACTAL_BYTES = 1024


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
    # The flags are those of whole fractals, however few of their rows and columns are used.
    fractals = (result.pattern.runs + np.array([0, _FRACTAL_BYTES - 1])) // _FRACTAL_BYTES * _FRACTAL_BYTES
    for start, stop in (fractals + result.address).clip(0, size_bytes).tolist():
        mask |= (1 << -(-stop // _UNIT_BYTES)) - (1 << start // _UNIT_BYTES)
    step.gate = Gate(mask, raised=call.pipe == "FIX", flips=phase == AccPhase.Final)

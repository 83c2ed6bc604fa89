"""What all the instructions that move data have in common."""

from functools import lru_cache

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, OnChip, Tensor, Tile
from npuviz.isa.pattern import Pattern
from npuviz.isa.table import Call, shape_text

_MAX_ELEMENTS = 1 << 24


def unchanged(values: Array) -> Array:
    return values


def copy(call: Call, source: Access, target: Access, phrase: str, form: str = "") -> Instruction:
    """Copy element by element between two accesses of one shape, on the call's pipe. `form` may have its own cost."""
    costs, size_bytes, rows = call.target.costs, target.pattern.size_bytes, 0
    if GM in (source.memory, target.memory):
        outside = source.pattern if source.memory == GM else target.pattern
        size_bytes, rows = _traffic(outside, costs.sector_bytes, costs.line_bytes)
    if source.memory == target.memory:
        cycles = costs.vector_cycles("TMOV", "", 1, size_bytes)
    else:
        cycles = costs.transfer_cycles(source.memory, target.memory, size_bytes, form, rows)
    step = Instruction(call.pipe, cycles, phrase, (source,), (target,), compute=unchanged, flow=worst_in_place)
    step.shared_bytes = size_bytes if GM in (source.memory, target.memory) else 0
    return step


@lru_cache(maxsize=2048)
def _traffic(elements: Pattern, sector_bytes: int, line_bytes: int) -> tuple[int, int]:
    """Give the bytes that an access to global memory pays for, and its rows if they lie apart.

    The first row is taken to start a line, so that a call costs the same at every address.
    """
    if len(elements.runs) < 2:
        return elements.size_bytes, 0
    starts, stops = (elements.runs - elements.low).T
    sectors_bytes = min(-((starts - stops) // sector_bytes).sum() * sector_bytes, stops[-1])
    touched, needed = (stops - 1) // line_bytes - starts // line_bytes + 1, -((starts - stops) // line_bytes)
    return max(elements.size_bytes, round(sectors_bytes * touched.sum() / needed.sum())), len(starts)


def block_elements(operand: Tile | Tensor | OnChip) -> int:
    """Give C0: the number of elements in a 32-byte block."""
    return BLOCK_BYTES // operand.dtype.itemsize


def insist_plausible(call: Call, *extents: int) -> None:
    """Stop before building an access from sizes that have wrapped or were never set."""
    size = 1
    for extent in extents:
        size *= max(1, extent)
    call.insist(min(extents) >= 0 and size <= _MAX_ELEMENTS, f"would move {shape_text(extents)} elements")

"""What all the instructions that move data have in common."""

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, OnChip, Tensor, Tile
from npuviz.isa.table import Call, shape_text

_MAX_ELEMENTS = 1 << 24


def unchanged(values: Array) -> Array:
    return values


def copy(call: Call, source: Access, target: Access, phrase: str, form: str = "") -> Instruction:
    """Copy element by element between two accesses of one shape, on the call's pipe. `form` may have its own cost."""
    costs, size_bytes = call.target.costs, target.pattern.size_bytes
    if source.memory == target.memory:
        cycles = costs.vector_cycles("TMOV", "", 1, size_bytes)
    else:
        cycles = costs.transfer_cycles(source.memory, target.memory, size_bytes, form)
    step = Instruction(call.pipe, cycles, phrase, (source,), (target,), compute=unchanged, flow=worst_in_place)
    step.shared_bytes = size_bytes if GM in (source.memory, target.memory) else 0
    return step


def block_elements(operand: Tile | Tensor | OnChip) -> int:
    """Give C0: the number of elements in a 32-byte block."""
    return BLOCK_BYTES // operand.dtype.itemsize


def insist_plausible(call: Call, *extents: int) -> None:
    """Stop before building an access from sizes that have wrapped or were never set."""
    size = 1
    for extent in extents:
        size *= max(1, extent)
    call.insist(min(extents) >= 0 and size <= _MAX_ELEMENTS, f"would move {shape_text(extents)} elements")

"""Fills of the cube's buffers with a 32-bit pattern, and of the scratch space in UB that fills global memory."""

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.cce.transfers import FRACTAL_BYTES, idle, moved_dtype, stride_field
from npuviz.isa.copying import insist_plausible
from npuviz.isa.dtypes import U32, cpp_name, scalar
from npuviz.isa.operands import BLOCK_BYTES, GM, OnChip
from npuviz.isa.table import Call, declare

# The unit of the lengths, the pipe, and where that pipe's loads come from, whose cost a fill is given.
_WAYS = {"L1": (BLOCK_BYTES, "MTE2", GM), "L0A": (FRACTAL_BYTES, "MTE1", "L1"), "L0B": (FRACTAL_BYTES, "MTE1", "L1")}


def fill_fields(config: int) -> list[int]:
    """Unpack the count, the length and the gap."""
    return [config >> shift & 0x7FFF for shift in (0, 16, 32)]


def fill(call: Call, dst: OnChip, bits: int, count: int, length: int, gap: int) -> Instruction:
    call.insist(dst.memory in _WAYS, f"cannot fill `{dst.name}` in {dst.memory}", "it fills L1, L0A and L0B")
    unit_bytes, call.pipe, source = _WAYS[dst.memory]
    call.require_aligned(dst)
    if call.written_as:
        message = f"cannot fill a tensor of {cpp_name(dst.dtype)}"
        call.insist(dst.dtype.itemsize in (2, 4), message, "use `ReinterpretCast` to see it as a 16-bit type")
    count, length = call.field("repeatTimes", count, 15), call.field("blockNum", length, 15)
    gap = stride_field(call, "dstGap", gap, 15, count)
    if not count * length:
        return idle(call)
    dtype = moved_dtype(call, dst)
    unit = unit_bytes // dtype.itemsize
    insist_plausible(call, count, length * unit)
    target = dst.strided((count, length * unit), ((length + gap) * unit, 1), 1, dtype)
    block = np.full(BLOCK_BYTES // 4, bits % 2**32, U32).view(dtype)
    cycles = call.target.costs.transfer_cycles(source, dst.memory, target.pattern.size_bytes)
    return Instruction(
        call.pipe, cycles, f"fills {dst.name}", writes=(target,), compute=lambda: np.resize(block, target.pattern.shape)
    )


def _fill_by_config(call: Call, dst: OnChip, config: int, bits: int) -> Instruction:
    return fill(call, dst, bits, *fill_fields(config))


def _fill_ub(call: Call, dst: OnChip, count: int, value: float) -> Instruction:
    """Unlike `Duplicate`, this takes any element type and leaves the mask alone."""
    call.insist(count > 0, "finds no room in UB", "leave some of UB out of every `InitBuffer`, besides its last 8 KiB")
    target, element = dst.strided((1, count), (0, 1), 1), scalar(value, dst.dtype)
    cycles = call.target.costs.vector_cycles("TEXPANDS", "", 1, target.pattern.size_bytes)
    return Instruction("V", cycles, f"fills {dst.name} with {value:g}", writes=(target,), compute=lambda: element)


declare("fill blocks", "MTE2", "Fill bursts of L1, L0A or L0B.", fill)
for _name in ("create_ca_matrix", "create_cb_matrix", "create_ca_matrix_bf16", "create_cb_matrix_bf16"):
    declare(_name, "MTE1", "Fill bursts of fractals.", _fill_by_config, is_intrinsic=True)
declare("fill UB", "V", "Fill the scratch space of a call that stores a constant.", _fill_ub)

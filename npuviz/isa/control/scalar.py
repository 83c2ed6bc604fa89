"""The scalar unit's own reads and writes, through pointers and through GetValue and SetValue."""

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Element, Instruction
from npuviz.isa.control import scalar_atomics
from npuviz.isa.dtypes import U8, UNSIGNED
from npuviz.isa.operands import GM, Access, OnChip, Tile, locate
from npuviz.isa.pattern import pattern
from npuviz.isa.table import Call, declare, instruction

LOAD, STORE = "scalar load", "scalar store"
ACCESSES = (LOAD, STORE, "GetValue", "SetValue")
MAX_ELEMENT_BYTES = 8
# The calls whose loads and stores go past the data cache, or that flush it for themselves.
UNCACHED_CALLS = ("ld_dev", "st_dev", "ReadGmByPassDCache", "WriteGmByPassDCache", "TSYNC_CVID")


def _bytes_at(call: Call, memory: str, pointer: int, size_bytes: int) -> Access:
    has_memory = memory == GM or memory in call.target.kinds[call.kind].memories
    call.insist(has_memory, f"goes through a pointer to {memory}, which a {call.kind} core does not have")
    dtype = UNSIGNED.get(size_bytes, U8)
    array, address = locate(pointer) if memory == GM else (-1, pointer)
    return Access(memory, array, address, pattern(dtype, (1, size_bytes // dtype.itemsize), (0, 1)))


def _cycles(call: Call, access: Access) -> int:
    """Take it that the rest of a line of global memory is used too."""
    costs, lines = call.target.costs, access.pattern.size_bytes / call.target.cache_line_bytes
    return costs.scalar_access_cycles + (round(lines * costs.scalar_miss_cycles) if access.memory == GM else 0)


def _phrase(step: Instruction) -> str:
    """Say what a step does to an element on chip."""
    (access,), verb = step.accesses, "writes" if step.writes else "reads"
    if access.tile is None:
        return f"{verb} {access.memory} {access.address:#06x}"
    index = (access.address - (access.tile.address or 0)) // access.pattern.dtype.itemsize
    return f"{verb} element {index} of {access.tile.name}"


def _read(call: Call, access: Access, array: str = "") -> Instruction:
    cycles, cached = _cycles(call, access), access.memory == GM
    step = Instruction("S", cycles, f"reads {array}", reads=(access,), replies=True, cached=cached)
    step.phrase = step.phrase if cached else _phrase(step)
    return step


def _write(call: Call, access: Access, data: bytes, array: str = "") -> Instruction:
    values = np.frombuffer(data, access.pattern.dtype).reshape(1, -1)
    cycles, cached = _cycles(call, access), access.memory == GM
    step = Instruction("S", cycles, f"writes {array}", writes=(access,), compute=lambda: values, cached=cached)
    step.phrase = step.phrase if cached else _phrase(step)
    return step


def make_template(step: Instruction) -> bool:
    """Let an access stand for those to other elements, and with other values. Say whether it can."""
    if len(step.accesses) == 1 and 0 < step.accesses[0].pattern.size_bytes <= MAX_ELEMENT_BYTES:
        step.element = Element(_phrase, {})
    return step.element is not None


def _place(call: Call, memory: str, pointer: int, size_bytes: int, tensor: OnChip | None) -> Access:
    """`tensor` is given where the pointer comes from one of Ascend C's."""
    if tensor and tensor.buffer and size_bytes == tensor.dtype.itemsize:
        return tensor.strided((1, 1), (0, 1), 1)
    return _bytes_at(call, memory, pointer, size_bytes)


def _load(
    call: Call, memory: str, array: str, pointer: int, size_bytes: int, tensor: OnChip | None = None
) -> Instruction:
    return _read(call, _place(call, memory, pointer, size_bytes, tensor), array)


def _store(
    call: Call,
    memory: str,
    array: str,
    pointer: int,
    data: bytes,
    tensor: OnChip | None = None,
    atomic: int = 0,
    expected: int = 0,
) -> Instruction:
    """`atomic` and `expected` are as `scalar_atomics.step` takes them."""
    access = _place(call, memory, pointer, len(data), tensor)
    if atomic:
        return scalar_atomics.step(call, access, array, atomic, data, expected)
    return _write(call, access, data, array)


declare(LOAD, "S", "Read through a pointer.", _load)
declare(STORE, "S", "Write through a pointer.", _store)


def _element(call: Call, tile: Tile, offset: int) -> Access:
    call.insist_in("UB", tile)
    # The scalar unit reads any element, wherever the tile starts.
    call.problems[:] = [problem for problem in call.problems if problem.kind != "misaligned"]
    return tile.strided((1, 1), (0, 1), 1, (tile.address or 0) + offset * tile.dtype.itemsize)


@instruction(pipe="S")
def GetValue(call: Call, tile: Tile, offset: int) -> Instruction:
    """Read the element at this offset in a tile's memory. It waits for no pipe."""
    return _read(call, _element(call, tile, offset))


@instruction(pipe="S")
def SetValue(call: Call, tile: Tile, offset: int, value: float) -> Instruction:
    """Write the element at this offset in a tile's memory. It waits for no pipe."""
    data = dtypes.scalar(value, tile.dtype).tobytes()
    return _write(call, _element(call, tile, offset), data)

"""Reads the operands of include/npuviz/fields.hpp and buffers.hpp out of a record."""

import struct

from npuviz.frontends.cpp.build import Build
from npuviz.frontends.program import Request
from npuviz.isa.base import NOWHERE, Stack
from npuviz.isa.dtypes import BY_RECORD_NAME, DType
from npuviz.isa.operands import (
    LAYOUTS,
    MEMORY_OF_TILE_TYPE,
    SLOT_STATES,
    TENSOR_LAYOUTS,
    Holder,
    Mask,
    OnChip,
    Tensor,
    Tile,
    conv_tile,
)
from npuviz.util.errors import UnsupportedError

_TILE_FIELDS = struct.Struct("<8s24q")  # the runtime adds the variable and the offset in it
_TENSOR_FIELDS = struct.Struct("<8s12q")
_ON_CHIP_FIELDS, _MASK_FIELDS = struct.Struct("<8s11q"), struct.Struct("<3Q")
MEMORIES = ("UB", "L1", "L0A", "L0B", "L0C", "Bias", "Scaling", "GM")
TILE_TYPES = "Vec Mat Left Right Acc Bias Scaling ScaleLeft ScaleRight Ctrl".split()
_BLOCK_LAYOUTS, _BOX_LAYOUTS = ("RowMajor", "ColMajor"), ("NoneBox", "RowMajor", "ColMajor")
_OWN_BUFFER = -2  # see include/npuviz/buffers.hpp
_OWN_BUFFERS = ("A slab", "B slab", "A block", "B block", "C block", "bias row", "bias table", "scales")


def read_tile(record: bytes, at: int, stack: Stack, build: Build) -> tuple[Tile, int]:
    """Give the tile whose fields start at this offset, and the offset after them."""
    dtype, sort, rows, cols, blocks, box, box_bytes, pad, compact, *rest = _TILE_FIELDS.unpack_from(record, at)
    dynamic_rows, dynamic_cols, address, valid_rows, valid_cols, k_aligned, layout, rank, *shape, variable, offset = (
        rest
    )
    tile_type = TILE_TYPES[sort]
    declared, names = build.variables[variable] if variable >= 0 else ("", dict[str, str]())
    common = (
        names.get(str(offset)) or (f"{tile_type} tile" if address == -1 else f"{tile_type}@{address:#06x}"),
        declared,
        MEMORY_OF_TILE_TYPE.get(tile_type, tile_type),
        None if address == -1 else address,
        _dtype(stack, dtype),
    )
    if rank:
        return conv_tile(*common, TENSOR_LAYOUTS[layout], tuple(shape[:rank])), at + _TILE_FIELDS.size
    tile = Tile(
        *common,
        *(rows, cols, valid_rows, valid_cols),
        LAYOUTS[_BLOCK_LAYOUTS[blocks], _BOX_LAYOUTS[box]],
        *(box_bytes, pad, compact),
        k_aligned=bool(k_aligned),
        dynamic=(bool(dynamic_rows), bool(dynamic_cols)),
    )
    return tile, at + _TILE_FIELDS.size


def read_tensor(record: bytes, at: int, moved_bytes: int, stack: Stack, request: Request) -> tuple[Tensor, int]:
    """Give the tensor whose fields start at this offset, and the offset after them."""
    dtype, layout, pointer, *extents = _TENSOR_FIELDS.unpack_from(record, at)
    pointer = request.local(pointer + moved_bytes)
    name, shape, strides = request.array_name(pointer), tuple(extents[:5]), tuple(extents[5:])
    tensor = Tensor(name, pointer, _dtype(stack, dtype), shape, strides, TENSOR_LAYOUTS[layout])
    return tensor, at + _TENSOR_FIELDS.size


def object_name(build: Build, variable: int, offset: int) -> tuple[str, str]:
    """Give what the user calls a queue, a TBuf or a tensor, and where that is declared; or nothing.

    They are nearly always members of the kernel's one object, whose own name would say nothing.
    """
    if variable == _OWN_BUFFER:
        return _OWN_BUFFERS[offset], ""
    declared, names = build.variables[variable] if variable >= 0 else ("", dict[str, str]())
    name = names.get(str(offset), "")
    root, _, member = name.partition(".")
    return member if member and "[" not in root else name, declared


def read_on_chip(record: bytes, at: int, stack: Stack, build: Build) -> tuple[OnChip, int]:
    dtype_name, address, place, start, size_bytes, *rest = _ON_CHIP_FIELDS.unpack_from(record, at)
    variable, offset, slot, state, tensor_variable, tensor_offset, scope = rest
    memory, dtype, buffer = MEMORIES[place], _dtype(stack, dtype_name), None
    if size_bytes >= 0:
        name, declared = object_name(build, variable, offset)
        name = f"{name}[{slot}]" if name and slot >= 0 else name or f"{memory}@{start:#06x}"
        cols = size_bytes // dtype.itemsize
        buffer = Tile(name, declared, memory, start, dtype, 1, cols, 1, cols, is_allocation=True)
    tensor_name = object_name(build, tensor_variable, tensor_offset)[0]
    holder = Holder(tensor_name, scope) if tensor_name else None
    return OnChip(memory, address, dtype, buffer, SLOT_STATES[state], holder), at + _ON_CHIP_FIELDS.size


def read_mask(record: bytes, at: int) -> tuple[Mask, int]:
    high, low, is_counter = _MASK_FIELDS.unpack_from(record, at)
    return Mask(high, low, bool(is_counter)), at + _MASK_FIELDS.size


def _dtype(stack: Stack, name: bytes) -> DType:
    text = name.rstrip(b"\0").decode()
    if text not in BY_RECORD_NAME:
        raise refusal(stack, "tiles or tensors of this element type")
    return BY_RECORD_NAME[text]


def refusal(stack: Stack, what: str) -> UnsupportedError:
    frame = stack[0] if stack else NOWHERE
    return UnsupportedError(f"{frame.file}:{frame.line}: npuviz does not model {what}")

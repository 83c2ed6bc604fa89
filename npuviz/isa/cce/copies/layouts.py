"""Copies that rearrange on the way: from rows (ND) to columns of blocks (NZ) and back, and slices."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.cce.transfers import FRACTAL_ROWS, Place, columns, idle, moved_dtype, stride_field, take_path, transfer
from npuviz.isa.copying import insist_plausible
from npuviz.isa.dtypes import F32, DType
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, OnChip, Tensor
from npuviz.isa.table import Call, declare, shape_text

_MAX_ROWS = 16384
_MAX_BURSTS_IN_UB = 255  # of each copy that the vendor's code issues for a conversion into UB
_MAX_DIMENSIONS = 8


class _NdToNz(NamedTuple):
    """Nd2NzParams. The strides of columns and rows in the destination are in blocks, and the others in elements."""

    matrices: int
    rows: int
    cols: int
    src_matrix: int
    src_row: int
    dst_column: int
    dst_row: int
    dst_matrix: int


def _checked(call: Call, given: _NdToNz) -> _NdToNz:
    matrices, rows = call.field("ndNum", given.matrices, 12), call.field("nValue", given.rows, 16)
    fields = _NdToNz(
        matrices,
        rows,
        call.field("dValue", given.cols, 16),
        stride_field(call, "srcNdMatrixStride", given.src_matrix, 16, matrices),
        stride_field(call, "srcDValue", given.src_row, 16, rows),
        call.field("dstNzC0Stride", given.dst_column, 16),
        stride_field(call, "dstNzNStride", given.dst_row, 16, rows),
        stride_field(call, "dstNzMatrixStride", given.dst_matrix, 16, matrices),
    )
    for what, value in (("nValue", rows), ("dstNzC0Stride", fields.dst_column), ("dstNzNStride", fields.dst_row)):
        call.require(value <= _MAX_ROWS, f"has {value:,} as its {what}, but the limit is {_MAX_ROWS:,}")
    insist_plausible(call, *fields[:3])
    return fields


def _nd_to_nz(call: Call, dst: OnChip, src: Tensor, *numbers: int) -> Instruction:
    take_path(call, dst, src, [(GM, "L1"), (GM, "UB")])
    given = _NdToNz(*numbers)
    fields = _checked(call, given)
    if 0 in fields[:3]:
        return idle(call)
    dtype = moved_dtype(call, src)
    call.insist(dtype.itemsize <= 4, "cannot convert 64-bit elements to NZ")
    block = BLOCK_BYTES // dtype.itemsize
    width = 16 if dst.memory == "UB" and dtype == F32 else block
    extents = fields.matrices, fields.rows, -(-fields.cols // width), width
    strides = fields.dst_matrix, fields.dst_row * block, fields.dst_column * block, 1
    source = src.strided(fields[:3], (fields.src_matrix, fields.src_row, 1), 2, dtype)
    short = -fields.cols % width
    if dst.memory == "UB":
        _warn_of_departures(call, given, width // block, width)
        step = transfer(call, dst, src, columns(dst, dtype, extents, strides, 0, fields.cols), source)
        # The manual promises zeros here, and the vendor's code does not write them.
        step.clobbers = (columns(dst, dtype, extents, strides, fields.cols, fields.cols + short),) if short else ()
        return step
    # Measured on rows that lie apart. Those that follow each other are taken to load as fast as a plain copy.
    form = "converting" if source.high - source.low > source.pattern.size_bytes else ""
    step = transfer(call, dst, src, dst.strided(extents, strides, 2, dtype), source, form=form)
    if short:
        step.compute = step.flow = lambda values: np.pad(values, ((0, 0), (0, short)))
    return step


def _warn_of_departures(call: Call, given: _NdToNz, row_blocks: int, width: int) -> None:
    """The vendor builds this conversion from plain copies, which follow its manual only in the usual case."""
    is_usual = (given.matrices, given.src_matrix, given.dst_matrix, given.dst_row) == (1, 0, 0, row_blocks)
    call.require(
        is_usual and (given.rows <= _MAX_BURSTS_IN_UB or given.src_row == given.cols),
        "converts to NZ in UB in a way that the vendor's manual and its code for this chip disagree on",
        f"npuviz follows the manual. They agree for one matrix, with both matrix strides 0, a dstNzNStride of "
        f"{row_blocks} for rows of {width} elements, and at most {_MAX_BURSTS_IN_UB} rows if those lie apart",
        "warning",
    )


def _nz_to_nd(call: Call, dst: Tensor, src: OnChip, atomic: int, *numbers: int) -> Instruction:
    """Store matrices whose columns lie in groups of 16, whatever their type."""
    take_path(call, dst, src, [("UB", GM)])
    matrices, rows, cols, src_matrix, src_column, dst_row, dst_matrix = numbers
    shape = call.field("ndNum", matrices, 12), call.field("nValue", rows, 16), call.field("dValue", cols, 16)
    if 0 in shape:
        return idle(call)
    insist_plausible(call, *shape)
    dtype, width = moved_dtype(call, src, atomic), FRACTAL_ROWS
    call.insist(dtype.itemsize == src.dtype.itemsize > 1, "converts only 16-bit and 32-bit elements from NZ")
    extents = *shape[:2], -(-shape[2] // width), width
    src_matrix = stride_field(call, "srcNdMatrixStride", src_matrix, 16, shape[0])
    src_column = stride_field(call, "srcNStride", src_column, 16, extents[2])
    source = columns(src, dtype, extents, (src_matrix * width * width, width, src_column * width, 1), 0, shape[2])
    dst_matrix = stride_field(call, "dstNdMatrixStride", dst_matrix, 16, shape[0])
    dst_row = stride_field(call, "dstDStride", dst_row, 16, shape[1])
    return transfer(call, dst, src, dst.strided(shape, (dst_matrix, dst_row, 1), 2, dtype), source, atomic)


class _Slice(NamedTuple):
    """A SliceInfo: one dimension of a slice. The first is the innermost."""

    first: int
    last: int
    gap: int
    blocks: int
    extent: int


def _sliced(place: Place, dtype: DType, slices: list[_Slice], burst: int) -> tuple[tuple[int, ...], Access]:
    """Give the number of pieces along each dimension, outermost first, and the elements."""
    counts: list[int] = []
    strides: list[int] = []
    start, pitch, piece = 0, 1, burst
    for first, last, gap, _, extent in slices:
        counts.insert(0, max(0, (last - first + 1 + gap) // (piece + gap)))
        strides.insert(0, (piece + gap) * pitch)
        start, pitch, piece = start + first * pitch, pitch * extent, 1
    access = place.strided((*counts, burst), (*strides, 1), len(counts), dtype)
    return tuple(counts), access._replace(address=access.address + start * dtype.itemsize)


def _slice_copy(call: Call, dst: Place, src: Place, atomic: int, *numbers: int) -> Instruction:
    """`numbers` has the destination's SliceInfo and then the source's, for each dimension."""
    take_path(call, dst, src, [(GM, "UB"), ("UB", GM)])
    slices = [_Slice(*numbers[at : at + 5]) for at in range(0, len(numbers), 5)]
    call.insist(1 <= len(slices) // 2 <= _MAX_DIMENSIONS, f"takes slices of 1 to {_MAX_DIMENSIONS} dimensions")
    atomic = atomic if isinstance(dst, Tensor) else 0
    dtype = moved_dtype(call, src, atomic)
    call.insist(dtype.itemsize == src.dtype.itemsize, "cannot combine a slice in a type of another size")
    burst = slices[1].blocks * BLOCK_BYTES // dtype.itemsize
    call.require(slices[0].blocks == slices[1].blocks, "needs the same burstLen in its two slices")
    if not burst:
        return idle(call)
    room, target = _sliced(dst, dtype, slices[0::2], burst)
    pieces, source = _sliced(src, dtype, slices[1::2], burst)
    insist_plausible(call, *pieces, burst)
    call.insist(room == pieces, f"takes {shape_text(pieces)} bursts, but has places for {shape_text(room)}")
    in_ub = source if isinstance(dst, Tensor) else target
    call.require(
        not np.any((in_ub.address + in_ub.pattern.offsets()[:, 0]) % BLOCK_BYTES),
        f"has bursts that start off a {BLOCK_BYTES}-byte boundary in UB",
        f"make that slice's startIndex, stride and shapeValue multiples of {BLOCK_BYTES // dtype.itemsize}",
    )
    return transfer(call, dst, src, target, source, atomic)


for _suffix in ("b8", "b16", "b32s"):
    declare(f"copy_gm_to_cbuf_multi_nd2nz_{_suffix}", "MTE2", "Load matrices as NZ.", _nd_to_nz, is_intrinsic=True)
declare("copy to NZ", "MTE2", "Load matrices as NZ, into L1 or UB.", _nd_to_nz)
declare("copy from NZ", "MTE3", "Store NZ matrices in UB as rows.", _nz_to_nd)
declare("slice copy", "MTE2", "Copy a slice of a tensor, between global memory and UB.", _slice_copy)

"""High-level calls that only move elements: broadcasts, padding and transposes."""

from enum import IntEnum

import numpy as np

from npuviz.isa.ascendc.library import NO_ROOM, LibraryCall, Room, Steps, library_call, per_block
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import F16, F32, I16, I32, U16, U32, Array, scalar
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip, round_up
from npuviz.isa.pattern import listed

_WIDE = (F16, F32, I16, U16, I32, U32)
_BOX = 16  # the side of a fractal


def _moves(job: LibraryCall, phrase: str, read: Access, write: Access, room: Room = NO_ROOM) -> Steps:
    return job.steps(phrase, [read], [write], lambda x: x, worst_in_place, passes=2, room=room)


def _broadcast_room(src: OnChip, src_size: int, rows: int, cols: int, along_rows: bool) -> Room:
    # Bytes are widened to halves and back.
    cast_bytes = 2 * (round_up(src_size, 16) + round_up(rows * cols, 16)) if src.dtype.itemsize == 1 else 0
    if src_size in (1, rows * cols):
        return Room(cast_bytes, cast_bytes)
    if not along_rows:
        return Room(cast_bytes + BLOCK_BYTES, cast_bytes + BLOCK_BYTES)
    # Each element is first spread over a block, and a ragged row is first built in whole blocks.
    element_bytes = max(2, src.dtype.itemsize)
    is_ragged = cols * element_bytes % BLOCK_BYTES
    row_bytes = BLOCK_BYTES + (round_up(cols * element_bytes, BLOCK_BYTES) if is_ragged else 0)
    return Room(cast_bytes + row_bytes * BLOCK_BYTES // element_bytes, cast_bytes + row_bytes * round_up(rows, 8))


@library_call
def Broadcast(
    job: LibraryCall, axis: int, rows: int, cols: int, src_rows: int, src_cols: int, dst: OnChip, src: OnChip
) -> Steps:
    job.call.insist(src.dtype.itemsize <= 4, f"cannot work on elements of {src.dtype.itemsize} bytes")
    src_size = src_rows * src_cols
    if src_size in (1, rows * cols):
        shape = (rows, cols) if src_size > 1 else (1, 1)
    else:
        shape = (rows, 1) if axis else (1, cols)
        message = f"cannot stretch axis {axis} of {src_rows}x{src_cols} elements to make {rows}x{cols}"
        job.call.insist((src_rows, src_cols) == shape, message, "the source must be 1 long on that axis, and no other")
        if not axis:
            job.needs_whole_blocks("last axis", cols, F16 if src.dtype.itemsize == 1 else src.dtype)
    # A lone element is read by the scalar unit, and so needs no alignment.
    read = src.strided(shape, (0, 1), 1) if src_size == 1 else job.matrix(src, *shape)
    write = job.matrix(dst, rows, cols)
    job.needs_apart(write, read)
    room = _broadcast_room(src, src_size, rows, cols, bool(axis))
    return _moves(job, f"broadcasts {src.name} to {rows}x{cols} into {dst.name}", read, write, room)


@library_call
def Pad(
    job: LibraryCall, rows: int, width: int, cols: int, left: int, right: int, value: int, dst: OnChip, src: OnChip
) -> Steps:
    """Rows of whole blocks keep their width, and have filler put after their `cols` elements. Others grow."""
    job.takes(src, _WIDE)
    job.needs_tiling("PadTiling", srcHeight=rows, srcWidth=width, srcOriWidth=cols)
    padded = round_up(width, per_block(src.dtype))
    if padded == width:
        job.call.require(not left, "cannot pad on the left rows that are whole blocks already", "set `leftPad` to 0")
        left = 0
    else:
        cols = width
    message = f"is asked to pad rows of {cols} to {left + cols + right}, but can pad them only to {padded}"
    job.call.insist(left + cols + right == padded or (padded == width and cols + right < padded), message)

    def pad(x: Array, filler: Array | int) -> Array:
        result = np.zeros((rows, padded), x.dtype)
        result[:, left : left + width] = x
        result[:, :left] = result[:, left + cols : left + cols + right] = filler
        return result

    return job.steps(
        f"pads the rows of {src.name} with {value} into {dst.name}",
        [job.matrix(src, rows, width)],
        [job.matrix(dst, rows, padded)],
        lambda x: pad(x, scalar(value, src.dtype)),
        lambda marks: pad(marks, 0),
        passes=2 if padded == width else 6,
        room=NO_ROOM if padded == width else Room(BLOCK_BYTES, 2 * round_up(rows, _BOX) * padded * src.dtype.itemsize),
    )


@library_call
def UnPad(job: LibraryCall, rows: int, width: int, right: int, dst: OnChip, src: OnChip) -> Steps:
    job.takes(src, _WIDE)
    job.needs_tiling("UnPadTiling", srcHeight=rows, srcWidth=width)
    job.needs_whole_blocks("`srcWidth`", width, src.dtype)
    job.call.insist(right < width, f"is asked to drop {right} elements from rows of {width}")
    read, write = job.matrix(src, rows, width - right, width), job.matrix(dst, rows, width - right)
    phrase = f"drops the last {right} of each row of {src.name} into {dst.name}"
    return job.steps(phrase, [read], [write], lambda x: x, worst_in_place, passes=2, barriers="none")


class _Transpose(IntEnum):
    """The values of TransposeType that the high-level call takes on A2."""

    NZ2ND_0213 = 1
    NZ2NZ_0213 = 2
    NZ2NZ_012_WITH_N = 3
    NZ2ND_012_WITH_N = 4
    NZ2ND_012_WITHOUT_N = 5
    NZ2NZ_012_WITHOUT_N = 6
    ND2ND_ONLY = 7


def _offsets(matrix: Array, row: Array, col: Array, rows: int, cols: int, *, is_nz: bool) -> Array:
    """Place elements in a stack of matrices whose columns are padded to whole fractals."""
    cols = round_up(cols, _BOX)
    within = col // _BOX * rows * _BOX + row * _BOX + col % _BOX if is_nz else row * cols + col
    return np.asarray(matrix * rows * cols + within)


def _head_offsets(kind: _Transpose, batches: int, heads: int, length: int, depth: int) -> tuple[Array, Array]:
    """Give where each element of [batch, head, position, depth] lies in the source, and in the destination."""
    batch, head, position, at = np.indices((batches, heads, length, depth), sparse=True)
    to_nz = kind.name.startswith("NZ2NZ")

    def split(is_nz: bool) -> Array:
        return _offsets(batch * heads + head, position, at, length, depth, is_nz=is_nz)

    def merged(is_nz: bool) -> Array:
        return _offsets(batch, position, head * depth + at, length, heads * depth, is_nz=is_nz)

    if kind.name.endswith("0213"):
        return split(True), _offsets(batch * length + position, head, at, heads, depth, is_nz=to_nz)
    return (merged(True), split(to_nz)) if kind.name.endswith("WITH_N") else (split(True), merged(to_nz))


@library_call
def ConfusionTranspose(job: LibraryCall, kind_number: int, dst: OnChip, src: OnChip, *params: int) -> Steps:
    """`params` are the first fields of the tiling. Their meanings depend on the kind."""
    job.takes(src, _WIDE)
    is_known = min(_Transpose) <= kind_number <= max(_Transpose)
    job.call.insist(is_known, f"has no `TransposeType` {kind_number} on {job.call.target.name}")
    kind, phrase = _Transpose(kind_number), f"transposes {src.name} into {dst.name}"
    if kind == _Transpose.ND2ND_ONLY:
        rows, cols = params[1:3]
        job.needs_tiling("ConfusionTransposeTiling", param1=rows, param2=cols)
        job.call.require(rows % _BOX == cols % _BOX == 0, f"needs multiples of 16 rows and columns, not {rows}x{cols}")
        return _moves(job, phrase, job.strided(src, (cols, rows), (1, cols)), job.matrix(dst, cols, rows))
    field = 4 if kind.name.endswith("0213") else 7 if kind == _Transpose.NZ2NZ_012_WITH_N else 6
    job.needs_tiling("ConfusionTransposeTiling", **{f"param{number}": params[number] for number in (1, 2, 3, field)})
    batches, heads, depth = params[1:4]
    length = params[field] * (1 if field == 4 else _BOX)
    job.needs_plausible(src, (batches, heads, length, depth))
    accesses = []
    for operand, offsets in zip((src, dst), _head_offsets(kind, batches, heads, length, depth), strict=True):
        job.call.require_aligned(operand)
        accesses.append(operand.covering(listed(src.dtype, offsets.reshape(-1, depth) * src.dtype.itemsize)))
    box_bytes = _BOX * _BOX * src.dtype.itemsize
    return _moves(job, phrase, accesses[0], accesses[1], Room(box_bytes, 2 * box_bytes))

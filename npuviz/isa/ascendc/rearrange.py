"""High-level calls that only move elements: broadcasts and padding."""

import numpy as np

from npuviz.isa.ascendc.library import NO_ROOM, LibraryCall, Room, Steps, library_call, per_block
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import F16, F32, I16, I32, U16, U32, Array, scalar
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip, round_up

WIDE_TYPES = (F16, F32, I16, U16, I32, U32)


def moves(job: LibraryCall, phrase: str, read: Access, write: Access, room: Room = NO_ROOM) -> Steps:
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
    return moves(job, f"broadcasts {src.name} to {rows}x{cols} into {dst.name}", read, write, room)


@library_call
def Pad(
    job: LibraryCall, rows: int, width: int, cols: int, left: int, right: int, value: int, dst: OnChip, src: OnChip
) -> Steps:
    """Rows of whole blocks keep their width, and have filler put after their `cols` elements. Others grow."""
    job.takes(src, WIDE_TYPES)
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
        room=NO_ROOM if padded == width else Room(BLOCK_BYTES, 2 * round_up(rows, 16) * padded * src.dtype.itemsize),
    )


@library_call
def UnPad(job: LibraryCall, rows: int, width: int, right: int, dst: OnChip, src: OnChip) -> Steps:
    job.takes(src, WIDE_TYPES)
    job.needs_tiling("UnPadTiling", srcHeight=rows, srcWidth=width)
    job.needs_whole_blocks("`srcWidth`", width, src.dtype)
    job.call.insist(right < width, f"is asked to drop {right} elements from rows of {width}")
    read, write = job.matrix(src, rows, width - right, width), job.matrix(dst, rows, width - right)
    phrase = f"drops the last {right} of each row of {src.name} into {dst.name}"
    return job.steps(phrase, [read], [write], lambda x: x, worst_in_place, passes=2, barriers="none")

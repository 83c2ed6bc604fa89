"""Vector intrinsics that move elements to other lanes in a fixed way."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Instruction
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import MAX_ELEMENTS, Strided, insist_dtype, repeat_count
from npuviz.isa.cce.vector.lanes import BLOCKS, REPEAT_BYTES, Lanes
from npuviz.isa.cce.vector.steps import bytes_at, cycles_like, declare_vector, idle, step, vector_intrinsic
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip
from npuviz.isa.pattern import listed
from npuviz.isa.table import Call

_ROWS = 16  # of a transposition


def _moving(
    call: Call, like: str, phrase: str, read: Access, write: Access, move: Function, *used: Access
) -> Instruction:
    repeats = -(-write.pattern.size_bytes // REPEAT_BYTES)
    return step(cycles_like(call, like, write.pattern.dtype, repeats), phrase, [read], [write], move, move, used)


@vector_intrinsic("vbrcb")
def _broadcast(call: Call, dst: OnChip, src: OnChip, dst_block: int, dst_repeat: int, repeats: int) -> Instruction:
    """Each of 8 consecutive elements fills a block."""
    insist_dtype(call, src, dst)
    lanes = Lanes.full(REPEAT_BYTES // dst.dtype.itemsize, repeat_count(call, repeats))
    if not lanes.total:
        return idle(call)
    call.require_aligned(src)
    read = src.covering(Lanes.full(BLOCKS, lanes.repeats).packed(src.dtype))
    write = Strided(dst, dst_block, dst_repeat, "dst", (16, 12)).cover(call, lanes)
    overlap.check_apart(call, write, read)
    phrase = f"spreads each element of {src.name} over a block of {dst.name}"
    return _moving(call, "TMOV", phrase, read, write, lambda x: x.repeat(lanes.per_repeat // BLOCKS, axis=1))


@vector_intrinsic("vtranspose")
def _transpose(call: Call, dst: OnChip, src: OnChip) -> Instruction:
    insist_dtype(call, src, dst)
    call.require_aligned(dst)
    call.require_aligned(src)
    read, write = (side.strided((_ROWS, _ROWS), (_ROWS, 1), 1) for side in (src, dst))
    return _moving(call, "TTRANS", f"transposes {src.name} into {dst.name}", read, write, lambda x: x.T.copy())


def _blocks(call: Call, starts: Sequence[OnChip], role: str, repeats: int, stride: int, upper_half: bool) -> Access:
    """Cover 16 blocks for each repeat, or a half of each if the elements are bytes."""
    for start in starts:
        call.require_aligned(start)
    first, dtype = starts[0], starts[0].dtype
    call.require(dtype.itemsize == 1 or not upper_half, f"is given {role}HighHalf, which is only for 8-bit elements")
    # A single repeat is displaced by the stride.
    turns = np.arange(repeats) + (repeats == 1)
    repeat_offsets = turns * call.field(f"{role}RepStride", stride, 16) * BLOCK_BYTES
    block_offsets = np.array([start.address - first.address for start in starts])
    within = np.arange(_ROWS) + _ROWS * upper_half if dtype.itemsize == 1 else np.arange(0, BLOCK_BYTES, dtype.itemsize)
    offsets = repeat_offsets[:, None, None] + block_offsets[:, None] + within
    access = first.covering(listed(dtype, offsets.reshape(repeats, -1)))
    return access if all(start.buffer == first.buffer for start in starts) else access._replace(tile=None)


def _transpose_blocks(call: Call, *fields: Any) -> Instruction:
    """Each repeat takes 16 blocks as the rows of a matrix, and lays its columns through 16 other blocks."""
    targets, sources = fields[:_ROWS], fields[_ROWS : 2 * _ROWS]
    repeats, dst_stride, src_stride, dst_upper, src_upper = fields[2 * _ROWS :]
    insist_dtype(call, *sources, *targets)
    repeats = repeat_count(call, repeats)
    if not repeats:
        return idle(call)
    read = _blocks(call, sources, "src", repeats, src_stride, src_upper)
    write = _blocks(call, targets, "dst", repeats, dst_stride, dst_upper)
    lanes = Lanes.full(read.pattern.shape[1], repeats)
    overlap.check_repeats_apart(call, write, lanes, read, lanes)

    def move(x: Array) -> Array:
        return x.reshape(repeats, _ROWS, -1).swapaxes(1, 2).reshape(repeats, -1)

    return _moving(call, "TTRANS", f"transposes blocks of {sources[0].name} into {targets[0].name}", read, write, move)


for _bits in (8, 16, 32):
    declare_vector(f"scatter_vnchwconv_b{_bits}", _transpose_blocks)


@vector_intrinsic("transpose channels")
def _transpose_channels(call: Call, dst: OnChip, src: OnChip, work: OnChip, *fields: int) -> Instruction:
    """Transpose between NCHW and NHWC."""
    images, channels, pixels, to_nhwc = fields
    insist_dtype(call, src, dst)
    channels, pixels = call.field("cSize", channels, 12), call.field("hSize * wSize", pixels, 12)
    size = images * channels * pixels
    call.insist(0 <= size <= MAX_ELEMENTS, f"is given {size:,} elements")
    if not size:
        return idle(call)
    plane_bytes = pixels * src.dtype.itemsize
    call.require(not plane_bytes % BLOCK_BYTES, f"needs hSize * wSize to fill whole blocks, not {plane_bytes} bytes")
    for operand in (dst, src, work):
        call.require_aligned(operand)
    rows = channels if to_nhwc else pixels
    read, write = (side.strided((images, size // images), (size // images, 1), 1) for side in (src, dst))
    overlap.check_apart(call, write, read)
    unit_bytes = BLOCK_BYTES * (32 if src.dtype.itemsize == 1 else _ROWS)
    used = [bytes_at(work, unit_bytes * (channels + 2 if to_nhwc else 2 * channels + 1))] if channels > 1 else []

    def move(x: Array) -> Array:
        return x.reshape(images, rows, -1).swapaxes(1, 2).reshape(images, -1)

    phrase = f"transposes {src.name} to {'NHWC' if to_nhwc else 'NCHW'} in {dst.name}"
    return _moving(call, "TTRANS", phrase, read, write, move, *used)

"""High-level calls that keep or replace elements by a mask."""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, accurately, library_call
from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import F16, Array, scalar
from npuviz.isa.operands import OnChip
from npuviz.targets.costs import REPEAT_BYTES


@library_call
def SelectWithBytesMask(
    job: LibraryCall,
    rows: int,
    cols: int,
    mask_cols: int,
    reuses_mask: bool,
    keeps_where_set: bool,
    other: float,
    *tensors: OnChip,
) -> Steps:
    dst, src, mask = tensors
    job.takes(src)
    job.needs_within("`srcLastAxis`", cols, "`maskLastAxis`", mask_cols)
    job.needs_whole_blocks("`srcLastAxis`", cols, src.dtype)

    def kept(flags: Array) -> Array:
        return np.asarray((flags != 0) == keeps_where_set)

    (work,) = job.steps(
        f"selects from {src.name} and {other:g} by {mask.name} into {dst.name}",
        [job.matrix(src, rows, cols), job.matrix(mask, rows, cols, mask_cols)],
        [job.matrix(dst, rows, cols)],
        lambda x, flags: np.where(kept(flags), x, scalar(other, x.dtype)),
        worst_in_place,
        passes=3,
        room=Room(REPEAT_BYTES, rows * cols * F16.itemsize, "warning"),
        # A mask with longer rows than the source's is packed in its own place.
        spoils=[job.matrix(mask, rows, cols)] if reuses_mask and mask_cols != cols else [],
    )

    def resolve(_: Array, flags: Array) -> Instruction:
        """Garbage that the mask replaces goes no further."""
        is_kept = kept(flags)
        return replace(work, flow=lambda x, marks: np.maximum(x * is_kept, marks), problems=())

    return [replace(work, resolve=resolve)]


class _DropOutMode(IntEnum):
    BY_SHAPE = 0
    PADDED_BYTES = 1
    BYTES = 2
    BITS = 3
    PADDED_BITS = 4


def _mode_by_shape(cols: int, mask_cols: int) -> _DropOutMode:
    if mask_cols >= cols:
        return _DropOutMode.BYTES if mask_cols == cols else _DropOutMode.PADDED_BYTES
    return _DropOutMode.BITS if 8 * mask_cols == cols else _DropOutMode.PADDED_BITS


@library_call
def DropOut(job: LibraryCall, mode: int, rows: int, cols: int, mask_cols: int, keep: float, *tensors: OnChip) -> Steps:
    """The mask has a byte for each element, by which it is multiplied, or a bit, the least significant first."""
    dst, src, mask = tensors
    job.takes(src)
    job.call.insist(mode <= max(_DropOutMode), f"has no `dropOutMode` {mode}")
    job.call.insist(keep > 0, f"is given {keep:g} as its `keepProb`, which must be above 0")
    mode = mode or _mode_by_shape(cols, mask_cols)
    by_bits = mode in (_DropOutMode.BITS, _DropOutMode.PADDED_BITS)
    if mode in (_DropOutMode.BYTES, _DropOutMode.BITS):
        rows, cols = 1, rows * cols
    gain = float(scalar(1 / keep, src.dtype))

    def compute(x: Array, flags: Array) -> Array:
        if by_bits:
            return np.where(np.unpackbits(flags, axis=1, count=cols, bitorder="little"), x * gain, 0)
        return np.asarray(x * flags * gain)

    return job.steps(
        f"drops elements of {src.name} by {mask.name} into {dst.name}",
        [job.matrix(src, rows, cols), job.matrix(mask, rows, -(-cols // 8) if by_bits else cols, mask_cols)],
        [job.matrix(dst, rows, cols)],
        accurately(compute),
        lambda x, flags: np.maximum(x, np.repeat(flags, 8, axis=1)[:, :cols] if by_bits else flags),
        passes=3,
        room=Room() if by_bits else Room(REPEAT_BYTES, rows * cols * F16.itemsize, "warning"),
    )

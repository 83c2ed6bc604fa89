"""High-level conversions between reals and small integers, by a scale and an offset."""

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, library_call, per_block
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, I4, I8, U8, U64, Array, DType
from npuviz.isa.operands import BLOCK_BYTES, OnChip, round_up

Factor = OnChip | float  # a scale or an offset: one for each channel, or one for all


def _values(factors: tuple[Factor, ...], tensors: tuple[Array, ...]) -> list[Array]:
    given = iter(tensors)
    return [next(given) if isinstance(factor, OnChip) else np.array(factor) for factor in factors]


@library_call
def AscendQuant(
    job: LibraryCall, count: int, channels: int, dst: OnChip, src: OnChip, scale: Factor, offset: Factor
) -> Steps:
    """The arithmetic is in half precision, whatever the source's type, and that decides how results round."""
    job.takes(src)
    job.call.insist(channels > 0 and count % channels == 0, f"cannot split {count:,} elements into rows of {channels}")
    if isinstance(scale, OnChip):
        job.needs_whole_blocks("`scaleCount`", channels, src.dtype)

    def compute(x: Array, *tensors: Array) -> Array:
        times, plus = (value.astype(F16) for value in _values((scale, offset), tensors))
        return np.asarray(np.nan_to_num(np.rint(x.astype(F16) * times + plus)).clip(-128, 127))

    reads = [job.matrix(src, count // channels, channels)]
    reads += [job.row(factor, channels) for factor in (scale, offset) if isinstance(factor, OnChip)]
    return job.steps(
        f"quantises {src.name} into {dst.name}",
        reads,
        [job.matrix(dst, count // channels, channels)],
        compute,
        worst_in_place,
        passes=4,
        room=Room(BLOCK_BYTES, count * F16.itemsize),
    )


@library_call
def AscendDequant(
    job: LibraryCall, folds_row: bool, rows: int, width: int, cols: int, dst: OnChip, src: OnChip, scale: Factor
) -> Steps:
    """Of a 64-bit scale, the low half is a float and the high half is not used."""
    job.takes(dst, (F16, BF16, F32))
    job.needs_within("`calCount`", cols, "`n`", width)
    job.needs_whole_blocks("`n`", width, src.dtype)
    if folds_row and rows == 1 and cols % per_block(dst.dtype) == 0 and width % cols == 0:
        rows, width = width // cols, cols
    reads = [job.matrix(src, rows, cols, width)]
    if isinstance(scale, OnChip):
        job.takes(scale, (U64,) if dst.dtype == F16 else (F32, BF16))
        reads.append(job.strided(scale, (1, cols), (0, 2), 1, F32) if scale.dtype == U64 else job.row(scale, cols))
    write = job.matrix(dst, rows, cols, round_up(width, per_block(dst.dtype)))
    job.needs_apart(write, reads[0])
    return job.steps(
        f"dequantises {src.name} into {dst.name}",
        reads,
        [write],
        lambda x, *tensors: x.astype(F32) * _values((scale,), tensors)[0].astype(F32),
        worst_in_place,
        passes=3,
        room=Room(cols * F32.itemsize, (rows + 1) * width * F32.itemsize, "warning"),
    )


def _unpacked(pairs: Array) -> Array:
    """Give the signed 4-bit numbers of each byte, the low one first."""
    signed = pairs.view(I8)
    return np.stack([signed << 4 >> 4, signed >> 4], axis=2).reshape(len(pairs), -1)


@library_call
def AscendAntiQuant(
    job: LibraryCall,
    is_transposed: bool,
    count: int,
    k: int,
    groups: int,
    dst: OnChip,
    src: OnChip,
    offset: Factor,
    scale: Factor,
) -> Steps:
    """The source is k by n, or if transposed n by k. Along k, each of so many groups shares a scale and an offset."""
    job.takes(src, (I8, I4))
    job.takes(dst, (F16, BF16))
    job.call.insist(k > 0 and count % k == 0, f"cannot split {count:,} elements by a `k` of {k}")
    job.call.insist(groups > 0 and k % groups == 0, f"cannot split a `k` of {k} into {groups} groups")
    n, is_packed = count // k, src.dtype == I4
    rows, cols = (n, k) if is_transposed else (k, n)
    job.call.insist(not (is_packed and cols % 2), f"cannot pack rows of {cols} int4b_t into whole bytes")
    src_cols = cols // 2 if is_packed else cols
    reads = [job.strided(src, (rows, src_cols), (src_cols, 1), 1, U8 if is_packed else I8)]
    for factor in (offset, scale):
        if isinstance(factor, OnChip) and is_transposed:
            reads.append(job.strided(factor, (n, groups, k // groups), (groups, 1, 0), 1))
        elif isinstance(factor, OnChip):
            reads.append(job.strided(factor, (groups, k // groups, n), (n, 0, 1), 2))
    working: DType = F16 if dst.dtype == F16 else F32

    def compute(x: Array, *tensors: Array) -> Array:
        plus, times = (value.astype(working) for value in _values((offset, scale), tensors))
        return np.asarray(((_unpacked(x) if is_packed else x).astype(working) + plus) * times)

    write = job.matrix(dst, rows, cols)
    job.needs_apart(write, reads[0])
    return job.steps(
        f"dequantises {src.name} into {dst.name}",
        reads,
        [write],
        compute,
        lambda x, *factors: worst_in_place(np.repeat(x, cols // src_cols, axis=1), *factors),
        passes=4,
        room=Room(BLOCK_BYTES, count * F32.itemsize) if dst.dtype == BF16 else Room(),
    )

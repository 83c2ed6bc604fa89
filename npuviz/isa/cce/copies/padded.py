"""Copies whose bursts are any number of bytes long. In UB each burst takes whole blocks."""

from collections.abc import Sequence

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.cce.transfers import Place, idle, moved_dtype, stride_field, take_path, transfer
from npuviz.isa.copying import insist_plausible
from npuviz.isa.dtypes import U8, U32, UNSIGNED, Array, DType, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, OnChip, Tensor, round_up
from npuviz.isa.pattern import listed, pattern
from npuviz.isa.table import Call, declare

_ARBITRARY = -1  # in place of the bits of a padding value


def _checked(call: Call, src: Place, fields: Sequence[int], bits: int) -> tuple[int, ...]:
    """`bits` is the width of the fields in the struct that the kernel used."""
    count, size_bytes, src_gap, dst_gap = fields
    count, size_bytes = call.field("blockCount", count, 12), call.field("blockLen", size_bytes, min(bits, 21))
    call.require(
        size_bytes % src.dtype.itemsize == 0,
        f"has a blockLen of {size_bytes:,} bytes, which is not a whole number of {cpp_name(src.dtype)}",
        f"blockLen is in bytes: multiply the number of elements by {src.dtype.itemsize}",
        "warning",
    )
    insist_plausible(call, count, size_bytes)
    gaps = stride_field(call, "srcStride", src_gap, bits, count), stride_field(call, "dstStride", dst_gap, bits, count)
    return count, size_bytes, *gaps


def _in_gm(tensor: Tensor, dtype: DType, count: int, size_bytes: int, gap_bytes: int) -> Access:
    cols = size_bytes // dtype.itemsize
    rows = tensor.strided((count, cols), (cols + gap_bytes // dtype.itemsize, 1), 1, dtype)
    if gap_bytes % dtype.itemsize == 0:
        return rows
    offsets = np.arange(count)[:, None] * (size_bytes + gap_bytes) + np.arange(cols) * dtype.itemsize
    return rows._replace(pattern=listed(dtype, offsets))


def _in_ub(place: OnChip, dtype: DType, count: int, start: int, stop: int, pitch_bytes: int) -> Access:
    """Cover the bytes from `start` to `stop` of each burst."""
    shape = count, (stop - start) // dtype.itemsize
    return place.covering(pattern(dtype, shape, (pitch_bytes // dtype.itemsize, 1)), start)


def _load(
    call: Call, dst: OnChip, src: Tensor, unit_bytes: int, left: int, right: int, *rest: int, field_bits: int = 32
) -> Instruction:
    """`left` and `right` count elements of `unit_bytes`. `rest` is the padding's bits, and then the four fields."""
    bits, *fields = rest
    take_path(call, dst, src, [(GM, "UB")])
    count, size_bytes, src_gap, dst_gap = _checked(call, src, fields, field_bits)
    for side, elements in (("leftPadding", left), ("rightPadding", right)):
        message = f"has a {side} of {elements:,} elements, but pads at most {BLOCK_BYTES} bytes on a side"
        help = f"keep it from 0 to {BLOCK_BYTES // unit_bytes}, and fill the rest with `Duplicate`"
        check = call.require if 0 <= elements < 256 else call.insist
        check(0 <= elements * unit_bytes <= BLOCK_BYTES, message, help)
    if not count * size_bytes:
        return idle(call)

    # The hardware has no 64-bit form, and pads such elements in halves.
    word_bytes = min(unit_bytes, 4)
    dtype = moved_dtype(call, src)
    if size_bytes % word_bytes or dtype.itemsize != word_bytes:
        dtype = U8 if size_bytes % word_bytes else UNSIGNED[word_bytes]
    start = left * unit_bytes
    stop = start + size_bytes
    end = round_up(stop + right * unit_bytes, BLOCK_BYTES)
    pitch_bytes = end + dst_gap * BLOCK_BYTES
    target = _in_ub(dst, dtype, count, start, stop, pitch_bytes)
    step = transfer(call, dst, src, target, _in_gm(src, dtype, count, size_bytes, src_gap))
    spans = [(first, last) for first, last in ((0, start), (stop, end)) if first < last]
    margins = tuple(_in_ub(dst, dtype, count, *span, pitch_bytes) for span in spans)
    if not margins:
        return step
    if left == right == 0:
        # Whatever the padding value, the rest of the last block repeats the burst's first element.
        columns = (np.arange(stop, end, dtype.itemsize) % word_bytes % size_bytes) // dtype.itemsize
        step.writes += margins
        step.compute = step.flow = lambda values: (values, values[:, columns])
    elif bits == _ARBITRARY:
        step.clobbers = margins
    else:
        word = np.array([bits % 2**32], U32).view(U8)
        rows = [word[np.arange(*span) % word_bytes].view(dtype) for span in spans]
        _add_fillers(step, margins, [np.tile(row, (count, 1)) for row in rows])
    return step


def _add_fillers(step: Instruction, margins: tuple[Access, ...], fillers: list[Array]) -> None:
    step.writes += margins
    step.compute = lambda values: (values, *fillers)
    step.flow = lambda marks: (marks, *[np.zeros((), marks.dtype)] * len(margins))


def _store(call: Call, dst: Tensor, src: OnChip, atomic: int, *fields: int, field_bits: int = 32) -> Instruction:
    take_path(call, dst, src, [("UB", GM)])
    count, size_bytes, src_gap, dst_gap = _checked(call, src, fields, field_bits)
    if not count * size_bytes:
        return idle(call)
    dtype = moved_dtype(call, src, atomic)
    dtype = U8 if size_bytes % dtype.itemsize else dtype
    source = _in_ub(src, dtype, count, 0, size_bytes, round_up(size_bytes, BLOCK_BYTES) + src_gap * BLOCK_BYTES)
    return transfer(call, dst, src, _in_gm(dst, dtype, count, size_bytes, dst_gap), source, atomic)


for _bits in (8, 16, 32):
    declare(f"copy_gm_to_ubuf_align_b{_bits}", "MTE2", "Load bursts of bytes, and pad them.", _load, is_intrinsic=True)
    declare(f"copy_ubuf_to_gm_align_b{_bits}", "MTE3", "Store bursts of bytes.", _store, is_intrinsic=True)

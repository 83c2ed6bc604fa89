"""Reads a vector instruction's mask, repeat count and strides, and checks their limits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from npuviz.isa.base import Problem
from npuviz.isa.cce.vector.lanes import REPEAT_BYTES, Lanes, first_bits
from npuviz.isa.dtypes import UNSIGNED, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, Access, Mask, OnChip
from npuviz.isa.table import Call, Rejected

# Several times what UB holds. A count beyond it is negative or uninitialised, and is not built.
MAX_ELEMENTS = 1 << 20
_NORMAL_MODE_HELP = "call `SetMaskNorm()` or `set_mask_norm()` first; or, if the count is meant, ask for one repeat"


class Strided(NamedTuple):
    """An operand with its strides, which count blocks."""

    start: OnChip
    block_stride: int
    repeat_stride: int
    role: str  # as in the names of Ascend C's parameters: "dst", "src0"
    stride_bits: tuple[int, int]

    def cover(self, call: Call, lanes: Lanes, per_block: int = 0) -> Access:
        """A stride that is never taken may be anything."""
        call.require_aligned(self.start)
        dtype, block_stride, repeat_stride = self.start.dtype, 1, 0
        if lanes.bits.bit_length() > (per_block or BLOCK_BYTES // dtype.itemsize):
            block_stride = call.field(f"{self.role}BlkStride", self.block_stride, self.stride_bits[0])
        if lanes.repeats > 1:
            repeat_stride = call.field(f"{self.role}RepStride", self.repeat_stride, self.stride_bits[1])
        if self.role == "dst" and not block_stride:
            message = "is given a dstBlkStride of 0, whose effect is undefined; here it counts as 1"
            call.require(False, message, "give it 1 to write blocks end to end", "warning")
            block_stride = 1
        elements = lanes.laid_out(dtype, block_stride * BLOCK_BYTES, repeat_stride * BLOCK_BYTES, per_block)
        return self.start.covering(elements)

    def as_bits(self, size_bytes: int) -> "Strided":
        return self._replace(start=self.start._replace(dtype=UNSIGNED[size_bytes]))


class Repeated(NamedTuple):
    """What `Repeated` of include/npuviz/cce/vector/operands.hpp puts in a record."""

    mask: Mask
    repeats: int
    operands: tuple[Strided, ...]  # the destination first

    @classmethod
    def read(cls, fields: Sequence[Any]) -> "Repeated":
        mask, repeats, repeat_bits, *rest = fields
        is_binary = len(rest) == 9
        roles = ("dst", "src0", "src1") if is_binary else ("dst", "src")
        bits = 8 if is_binary else 16, repeat_bits
        triples = zip(rest[::3], rest[1::3], rest[2::3], roles, strict=False)
        return cls(mask, repeats, tuple(Strided(*triple, bits) for triple in triples))

    def lanes(self, call: Call) -> Lanes:
        widest = max(operand.start.dtype.itemsize for operand in self.operands)
        return masked_lanes(call, self.mask, self.repeats, REPEAT_BYTES // widest)


def masked_lanes(call: Call, mask: Mask, repeats: int, per_repeat: int) -> Lanes:
    if mask.is_counter:
        count = mask.low - (mask.low >> 63 << 64)
        help = "check the count; in counter mode the mask register holds it, until `SetMaskNorm` or `set_mask_norm`"
        call.insist(0 <= count <= MAX_ELEMENTS, f"is given a count of {count:,} elements", help)
        lanes = Lanes.counted(per_repeat, count)
        # Code that is written for counter mode passes 0 or 1, or the number of repeats that its count needs.
        if count and repeats > lanes.repeats:
            message = (
                f"`{call.name}` asks for {repeats:,} repeats, but the mask was left in counter mode, "
                f"so it works on {count:,} elements and ignores that number"
            )
            call.problems.append(Problem("vector-mask", message, _NORMAL_MODE_HELP, "warning"))
        return lanes
    return Lanes.full(per_repeat, repeat_count(call, repeats)).only(lane_bits(mask, per_repeat))


def counted_rows(call: Call, mask: Mask, repeats: int) -> Lanes:
    """A few instructions differ in counter mode: the repeat count holds, and each repeat has the mask's many lanes."""
    call.insist(mask.low * max(1, repeats) <= MAX_ELEMENTS, f"is given {repeats:,} repeats of {mask.low:,} elements")
    return Lanes.full(mask.low, repeats)


def lane_bits(mask: Mask, per_repeat: int) -> int:
    return (mask.high << 64 | mask.low) & first_bits(per_repeat)


def repeat_count(call: Call, repeats: int) -> int:
    return call.field("repeat count", repeats, 8)


def insist_dtype(call: Call, first: OnChip, *others: OnChip) -> None:
    """Check that the operands are of one type, and that the chip has the instruction for it."""
    call.require_dtype(first, call.dtypes())
    if first.dtype not in call.dtypes():
        raise Rejected
    for other in others:
        message = f"mixes {cpp_name(other.dtype)} `{other.name}` with {cpp_name(first.dtype)} `{first.name}`"
        call.insist(other.dtype == first.dtype, message, "these operands must have one element type")

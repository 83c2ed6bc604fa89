"""Gathers by offsets, and the packing of the elements that a pattern of bits picks."""

import numpy as np

from npuviz.isa.base import Instruction, worst_of_all
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import Strided, counted_rows, insist_dtype, masked_lanes, repeat_count
from npuviz.isa.cce.vector.lanes import BLOCKS, REPEAT_BYTES, Lanes
from npuviz.isa.cce.vector.registers import KEPT
from npuviz.isa.cce.vector.steps import cycles_like, deferred, idle, run_at, step, vector_intrinsic
from npuviz.isa.dtypes import I64, U8, U32, U64, Array, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, Access, Mask, OnChip
from npuviz.isa.pattern import listed
from npuviz.isa.table import Call

# What each of the fixed patterns 1 to 7 keeps of every four lanes.
_FIXED_PATTERNS = ("", "5", "a", "1", "2", "4", "8", "f")


def _gather(call: Call, write: Access, dst: OnChip, src: OnChip, table: OnChip, entries: Lanes) -> Instruction:
    """Each of the table's entries is the offset of an element, or of a block, in bytes from `src`."""
    call.require_aligned(table)
    offsets, dtype = table.covering(entries.packed(U32)), dst.dtype
    each = write.pattern.shape[1] // entries.shape[1]
    cycles = cycles_like(call, "TGATHER" if each == 1 else "TGATHERB", dtype, entries.repeats)
    phrase = f"gathers from {src.name}, at the offsets in {table.name}, into {dst.name}"

    def resolve(call: Call, values: Array) -> Instruction:
        # An address has 32 bits, so an offset can lead backwards.
        starts, unit = (values + np.uint32(src.address % 2**32)).astype(I64) - src.address, each * dtype.itemsize
        if (stray := values[(starts + src.address) % unit != 0]).size:
            message = f"is given the offset {int(stray[0]):,} in `{table.name}`, which leads off a {unit}-byte boundary"
            call.require(False, message, f"offsets count bytes: multiply an index of {cpp_name(dtype)} by {unit}")
        places = (starts[..., None] + np.arange(0, unit, dtype.itemsize)).reshape(write.pattern.shape)
        read = src.covering(listed(dtype, places))
        overlap.check_apart(call, write, read)
        return step(
            *(cycles, phrase, [offsets, read], [write]),
            lambda _, x: x,
            lambda offset_marks, marks: np.maximum(offset_marks.repeat(each, axis=1), marks),
        )

    return deferred(call, cycles, phrase, [offsets], resolve)


@vector_intrinsic("vgather")
def _gather_elements(
    call: Call, mask: Mask, dst: OnChip, table: OnChip, src: OnChip, dst_repeat: int, repeats: int
) -> Instruction:
    insist_dtype(call, dst)
    lanes = masked_lanes(call, mask, repeats, REPEAT_BYTES // dst.dtype.itemsize)
    if not lanes.total:
        return idle(call)
    return _gather(call, Strided(dst, 1, dst_repeat, "dst", (8, 16)).cover(call, lanes), dst, src, table, lanes)


@vector_intrinsic("vgatherb")
def _gather_blocks(
    call: Call, dst: OnChip, table: OnChip, src: OnChip, dst_repeat: int, dst_block: int, repeats: int
) -> Instruction:
    insist_dtype(call, dst)
    lanes = Lanes.full(REPEAT_BYTES // dst.dtype.itemsize, repeat_count(call, repeats))
    if not lanes.total:
        return idle(call)
    write = Strided(dst, dst_block or 1, dst_repeat, "dst", (8, 16)).cover(call, lanes)
    return _gather(call, write, dst, src, table, Lanes.full(BLOCKS, lanes.repeats))


@vector_intrinsic("vreducev2")
def _keep(call: Call, mask: Mask, dst: OnChip, src: OnChip, bits: OnChip, *fields: int) -> Instruction:
    """Pack the elements that a fixed pattern picks, or for pattern 0 those whose bits are set, and count them.

    In normal mode the mask is ignored.
    """
    repeats, src_block, number, src_repeat, bits_repeat = fields
    insist_dtype(call, src, dst)
    call.insist(0 <= number < len(_FIXED_PATTERNS), f"is given pattern {number}", "the fixed patterns are 1 to 7")
    repeats = call.field("repeat count", repeats, 16)
    lanes = (
        counted_rows(call, mask, repeats)
        if mask.is_counter
        else Lanes.full(REPEAT_BYTES // src.dtype.itemsize, repeats)
    )
    width, source = lanes.per_repeat, Strided(src, src_block, src_repeat, "src0", (8, 16))
    call.require_aligned(dst)
    cycles = call.target.costs.vector_cycles("TGATHER", "mask", 1, lanes.total * src.dtype.itemsize)
    picker = f"pattern {number}" if number else bits.name
    phrase = f"packs the elements of {src.name} that {picker} picks into {dst.name}"

    def packing(read: Access, *pickers: Access) -> Instruction:
        count = read.pattern.size_bytes // src.dtype.itemsize

        def flow(marks: Array, *picker_marks: Array) -> tuple[Array, Array]:
            doubt = worst_of_all(*picker_marks) if picker_marks else np.zeros((), marks.dtype)
            return np.maximum(marks.reshape(1, -1), doubt), doubt

        writes = [run_at(dst, count), KEPT.holding(U64)]
        return step(cycles, phrase, [read, *pickers], writes, lambda x, *_: (x.reshape(1, -1), np.array(count)), flow)

    if number or not lanes.total:
        return packing(source.cover(call, lanes.only(int((_FIXED_PATTERNS[number] or "0") * (width // 4 + 1), 16))))
    call.require_aligned(bits)
    whole = source.cover(call, lanes)
    pitch_bytes = call.field("src1RepeatStride", bits_repeat, 8) * BLOCK_BYTES
    octets = bits.strided((repeats, -(-width // 8)), (pitch_bytes, 1), 1, U8)

    def resolve(_: Call, values: Array) -> Instruction:
        picked = np.unpackbits(values, axis=1, count=width, bitorder="little").astype(bool)
        return packing(src.covering(listed(src.dtype, whole.pattern.offsets()[picked].reshape(1, -1))), octets)

    return deferred(call, cycles, phrase, [octets], resolve)

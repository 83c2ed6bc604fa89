"""Copies in bursts, between global memory and a core's buffers."""

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.operands import BLOCK_BYTES, GM, OnChip, Tensor
from npuviz.isa.table import Call, intrinsic


def _bursts(call: Call, dst: OnChip | Tensor, src: OnChip | Tensor, *fields: int) -> Instruction:
    count, blocks, src_gap, dst_gap = fields
    per_block = BLOCK_BYTES // src.dtype.itemsize
    shape = call.field("count of bursts", count, 12), call.field("burst length", blocks, 16) * per_block
    read, write = (
        side.strided(shape, ((blocks + gap) * per_block, 1), 1, src.dtype)
        for side, gap in ((src, src_gap), (dst, dst_gap))
    )
    size_bytes = read.pattern.size_bytes
    return Instruction(
        call.pipe,
        call.target.costs.transfer_cycles(read.memory, write.memory, size_bytes),
        f"loads {dst.name} from {src.name}" if read.memory == GM else f"stores {src.name} to {dst.name}",
        reads=(read,),
        writes=(write,),
        compute=lambda values: values,
        flow=worst_in_place,
        shared_bytes=size_bytes,
    )


@intrinsic(pipe="MTE2")
def copy_gm_to_ubuf(call: Call, dst: OnChip, src: Tensor, *fields: int) -> Instruction:
    """Load bursts of 32-byte blocks, with gaps between them."""
    return _bursts(call, dst, src, *fields)


@intrinsic(pipe="MTE3")
def copy_ubuf_to_gm(call: Call, dst: Tensor, src: OnChip, *fields: int) -> Instruction:
    """Store bursts of 32-byte blocks, with gaps between them."""
    return _bursts(call, dst, src, *fields)

"""The intrinsics that Python kernels have too, and which therefore take on-chip addresses as numbers."""

from npuviz.isa.base import Instruction, Problem
from npuviz.isa.cce.copies.fill import fill, fill_fields
from npuviz.isa.copying import copy, insist_plausible
from npuviz.isa.dtypes import U8
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip, Tensor
from npuviz.isa.pattern import pattern
from npuviz.isa.table import WRONG_CORE_HELP, Call, instruction


def _on_chip(call: Call, memory: str, address: int, count: int, size_bytes: int, pitch_bytes: int) -> Access:
    insist_plausible(call, count, size_bytes)
    call.insist(0 <= pitch_bytes < 1 << 32, f"has bursts that lie {pitch_bytes} bytes apart")
    if address % BLOCK_BYTES:
        message = f"`{call.op}` uses {memory} {address:#06x}, which is not on a {BLOCK_BYTES}-byte boundary"
        call.problems.append(Problem("misaligned", message))
    return Access(memory, -1, address, pattern(U8, (count, size_bytes), (pitch_bytes, 1)))


def _blocks(call: Call, memory: str, address: int, count: int, blocks: int, gap: int) -> Access:
    return _on_chip(call, memory, address, count, blocks * BLOCK_BYTES, (blocks + gap) * BLOCK_BYTES)


def _insist_kind(call: Call, kind: str) -> None:
    call.insist(call.kind == kind, f"runs on a {kind} core, not a {call.kind} core", WRONG_CORE_HELP)


@instruction(pipe="MTE3")
def copy_cbuf_to_gm(
    call: Call, dst: Tensor, src: int, sid: int, count: int, blocks: int, src_gap: int, dst_gap: int
) -> Instruction:
    """Copy `count` bursts from L1 to global memory. Their length and the gaps are in 32-byte blocks."""
    _insist_kind(call, "cube")
    source = _blocks(call, "L1", src, count, blocks, src_gap)
    target = dst.strided(source.pattern.shape, ((blocks + dst_gap) * BLOCK_BYTES, 1), 1, U8)
    return copy(call, source, target, f"stores L1 {src:#06x} to {dst.name}")


@instruction(pipe="MTE3")
def copy_ubuf_to_gm_align_v2(
    call: Call, dst: Tensor, src: int, sid: int, count: int, size_bytes: int, cache: int, dst_pitch: int, src_pitch: int
) -> Instruction:
    """Copy `count` bursts from UB to global memory. Their length and the pitches are in bytes."""
    _insist_kind(call, "vector")
    source = _on_chip(call, "UB", src, count, size_bytes, src_pitch)
    call.insist(0 <= dst_pitch < 1 << 40, f"has bursts that lie {dst_pitch} bytes apart")
    target = dst.strided(source.pattern.shape, (dst_pitch, 1), 1, U8)
    return copy(call, source, target, f"stores UB {src:#06x} to {dst.name}")


@instruction(pipe="MTE1")
def copy_cbuf_to_ubuf(
    call: Call, dst: int, src: int, receiver: int, count: int, blocks: int, src_gap: int, dst_gap: int
) -> Instruction:
    """Copy `count` bursts from L1 to the UB of one of the block's vector cores, in 32-byte blocks."""
    _insist_kind(call, "cube")
    call.insist(receiver in (0, 1), f"names vector core {receiver}, but a block has only 0 and 1")
    target = _blocks(call, "UB", dst, count, blocks, dst_gap)._replace(peer=("vector", receiver))
    phrase = f"moves L1 {src:#06x} to UB {dst:#06x} on vector core {receiver}"
    return copy(call, _blocks(call, "L1", src, count, blocks, src_gap), target, phrase)


@instruction(pipe="MTE3")
def copy_ubuf_to_cbuf(
    call: Call, dst: int, src: int, sid: int, count: int, blocks: int, src_gap: int, dst_gap: int
) -> Instruction:
    """Copy `count` bursts from UB to the L1 of the block's cube core, in 32-byte blocks."""
    _insist_kind(call, "vector")
    target = _blocks(call, "L1", dst, count, blocks, dst_gap)._replace(peer=("cube", 0))
    phrase = f"moves UB {src:#06x} to L1 {dst:#06x} on the cube core"
    return copy(call, _blocks(call, "UB", src, count, blocks, src_gap), target, phrase)


@instruction(pipe="MTE2")
def create_cbuf_matrix(call: Call, dst: int, config: int, bits: int) -> Instruction:
    """Fill bursts of L1 with a 32-bit pattern. `config` has their count, length and gap at bits 0, 16 and 32."""
    _insist_kind(call, "cube")
    return fill(call, OnChip("L1", dst, U8), bits, *fill_fields(config))

"""Stores to global memory."""

from enum import IntEnum
from math import prod

from npuviz.isa.atomics import store_as
from npuviz.isa.base import Instruction
from npuviz.isa.copying import block_elements, copy
from npuviz.isa.dtypes import F32, I32, cpp_name
from npuviz.isa.operands import Access, Tensor, Tile
from npuviz.isa.pairs import both_in_pairs
from npuviz.isa.pto.matrix import bursts
from npuviz.isa.pto.matrix.fixpipe import Fixup, fix
from npuviz.isa.pto.matrix.limits import insist_same_size
from npuviz.isa.table import Call, choices, instruction, shape_text
from npuviz.targets import Feature

_MAX_ACC_COLS = 4095


@choices
class AtomicType(IntEnum):
    AtomicNone = 0
    AtomicAdd = 1


@instruction(pipe="MTE3")
def TSTORE(
    call: Call, dst: Tensor, src: Tile, quant: int | None = None, *, atomic: int = 0, relu: int = 0, phase: int = 0
) -> Instruction:
    """Store a Vec, Mat or Acc tile to global memory, or add it there atomically.

    From Acc it runs on FIX, which can convert, apply ReLU, and quantise by the 64-bit word `quant`.
    """
    fixup = Fixup(quant, relu, phase)
    if src.memory == "L0C":
        return _store_result(call, dst, src, fixup, atomic)
    call.insist(src.memory in ("UB", "L1"), f"cannot store from {src.memory}")
    if src.memory == "L1":
        call.insist_chip_has(Feature.L1_TO_GM, "from a Mat tile")
    fixup.insist_unused(call)
    insist_same_size(call, src, dst)
    if src.layout in ("ND", "DN") and 1 in (src.rows, src.cols):
        # A single row or column is the same in both layouts, and a store follows the tile's.
        dst = dst._replace(layout=src.layout)
    src, dst = both_in_pairs(src, dst)
    src = src._replace(dtype=dst.dtype) if atomic else src
    target, source = bursts.pair(call, src, dst)
    return store_as(call, copy(call, source, target, f"stores {src.name} to {dst.name}"), atomic, src.name, dst.name)


@instruction(pipe="FIX")
def TSTORE_FP(call: Call, dst: Tensor, src: Tile, fp: Tile, *, atomic: int = 0, relu: int = 0) -> list[Instruction]:
    """Store an Acc tile, quantising each column by its own word in the Scaling tile `fp`."""
    call.insist_in("L0C", src)
    store = _store_result(call, dst, src, Fixup(fp, relu), atomic)
    if not call.rules.scaled_store_has_barrier:
        return [store]
    return [Instruction("FIX", call.target.costs.sync_cycles, "passes a barrier", barrier="pipe"), store]


def _store_result(call: Call, dst: Tensor, src: Tile, fixup: Fixup, atomic: int) -> Instruction:
    call.pipe = "FIX"
    layouts = call.target.instructions.acc_store_layouts
    call.insist(
        dst.layout in layouts,
        f"cannot store an Acc tile to the {dst.layout} tensor in `{dst.name}` on {call.target.name}",
        f"it takes {', '.join(layouts)}",
    )
    call.require(
        src.valid_rows >= 1 and 1 <= src.valid_cols <= _MAX_ACC_COLS,
        f"stores {shape_text(src.valid)} elements of `{src.name}`, but needs a row and 1 to {_MAX_ACC_COLS} columns",
    )
    target = _result_in(call, dst, src)
    store = fix(call, src.region(*target.pattern.shape), target, fixup, f"stores {src.name} to {dst.name}")
    return store_as(call, store, atomic, src.name, dst.name)


def _result_in(call: Call, dst: Tensor, src: Tile) -> Access:
    """Cover the place of an Acc tile's valid region. The tensor gives only the distance between rows or columns."""
    (s0, s1, s2, s3, s4), (_, t1, t2, t3, t4), (rows, cols) = dst.shape, dst.strides, src.valid
    room = {
        "ND": (s3, s4),
        "NZ": (s2 * s3, s0 * s1 * s4),
        "NC1HWC0": (s0 * s2 * s3, s1 * s4),
        "NDC1HWC0": (s0 * s3 * s4, s1 * s2 * _channel_block(dst)),
        "NHWC": (s1 * s2 * s3, s4),
        "NCHW": (s1 * s3 * s4, s2),
        "NCDHW": (s0 * s3 * s4, s1),
    }[dst.layout]
    call.require(
        rows <= room[0] and cols == room[1],
        f"pairs a {shape_text(room)} tensor in `{dst.name}` with the valid {shape_text(src.valid)} of `{src.name}`",
        "the two must match: the chip takes both extents from the tile",
    )
    if dst.layout in ("ND", "NHWC"):
        batches = prod(dst.shape[:3]) if dst.layout == "ND" else s0
        call.require(batches == 1, f"stores one matrix, but the tensor in `{dst.name}` is {shape_text(dst.shape)}")
        return dst.strided((rows, cols), (t3, 1), 1)
    if dst.layout in ("NCHW", "NCDHW"):
        return dst.strided((rows, cols), (1, t2 if dst.layout == "NCHW" else t1), 1)
    width = _channel_block(dst) if dst.layout == "NDC1HWC0" else s4
    call.insist(
        width == _channel_block(dst) or (dst.dtype == F32 and width == 16),
        f"cannot store {cpp_name(dst.dtype)} in boxes {width} wide; they must be {_channel_block(dst)} wide",
    )
    pitch_rows = {"NZ": s2 * s3, "NC1HWC0": s0 * t1 // (t3 or 1), "NDC1HWC0": s0 * t2 // (t4 or 1)}[dst.layout]
    return dst.strided((rows, -(-cols // width), width), (width, pitch_rows * width, 1), 1)


def _channel_block(tensor: Tensor) -> int:
    return 16 if tensor.dtype == I32 else block_elements(tensor)

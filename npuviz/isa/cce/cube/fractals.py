"""Loads of whole fractals, which are 16 rows of 32 bytes, into the cube's buffers."""

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.cce.cube import nibbles
from npuviz.isa.cce.transfers import (
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    Place,
    idle,
    insist_known_cube,
    memory_of,
    moved_dtype,
    stride_field,
    take_path,
    transfer,
)
from npuviz.isa.dtypes import I4, Array, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, OnChip
from npuviz.isa.table import Call, declare

FROM_L1 = [("L1", "L0A"), ("L1", "L0B")]
_FROM_GM = [(GM, "L1"), (GM, "L0A"), (GM, "L0B")]
_NIBBLE_SQUARE = 64


def _fields(call: Call, start: int, repeats: int, stride: int, gap: int, descends: int) -> tuple[int, int, int, int]:
    """Give the start, the repeats, and the steps from one repeat to the next in the source and the destination."""
    insist_known_cube(call)
    repeats = call.field("repeatTimes", repeats, 8)
    stride, gap = stride_field(call, "srcStride", stride, 16, repeats), stride_field(call, "dstGap", gap, 16, repeats)
    return call.field("startIndex", start, 16), repeats, -stride if descends else stride, 1 + gap


def _later(access: Access, offset_bytes: int) -> Access:
    return access._replace(address=access.address + offset_bytes)


def _load(call: Call, dst: OnChip, src: Place, transposes: int, *numbers: int) -> Instruction:
    take_path(call, dst, src, FROM_L1 + _FROM_GM)
    start, repeats, src_step, dst_step = _fields(call, *numbers)
    dtype = moved_dtype(call, src)
    call.insist(dtype.itemsize <= 4, f"cannot load {cpp_name(dtype)}")
    if transposes:
        call.require(memory_of(src) != GM, "transposes only from L1, so it ignores ifTranspose", severity="warning")
        call.require(
            dtype.itemsize == 2 or memory_of(src) == GM,
            f"transposes only 16-bit elements, not {cpp_name(src.dtype)}",
            "use `LoadDataWithTranspose`",
        )
    if not repeats:
        return idle(call)
    width, fractal = BLOCK_BYTES // dtype.itemsize, FRACTAL_BYTES // dtype.itemsize
    inner = (1, width) if transposes and dtype.itemsize == 2 and memory_of(src) != GM else (width, 1)
    source = src.strided((repeats, FRACTAL_ROWS, width), (src_step * fractal, *inner), 2, dtype)
    target = dst.strided((repeats, FRACTAL_ROWS, width), (dst_step * fractal, width, 1), 2, dtype)
    return transfer(call, dst, src, target, _later(source, start * FRACTAL_BYTES))


def _load_transposed(call: Call, dst: OnChip, src: OnChip, fractal_gap: int, *numbers: int) -> Instruction:
    """Each repeat joins consecutive fractals into a square, transposes that, and cuts it into fractals again."""
    take_path(call, dst, src, FROM_L1[1:] if src.dtype == I4 else FROM_L1)
    start, repeats, src_step, dst_step = _fields(call, *numbers)
    dtype = moved_dtype(call, src)
    call.insist(dtype.itemsize <= 4, f"cannot load {cpp_name(dtype)}")
    if not repeats:
        return idle(call)
    parts = 4 if src.dtype == I4 else 1 if dtype.itemsize == 2 else 2
    width, fractal = BLOCK_BYTES // dtype.itemsize, FRACTAL_BYTES // dtype.itemsize
    src_step, dst_step = src_step * parts * fractal, dst_step * fractal
    part_step = (1 + stride_field(call, "dstFracGap", fractal_gap, 16, parts)) * fractal
    if dtype.itemsize == 4:  # the two fractals lie side by side; narrower elements' lie one below the other
        source = src.strided((repeats, parts, width, FRACTAL_ROWS), (src_step, fractal, 1, width), 3, dtype)
        target = dst.strided((repeats, FRACTAL_ROWS, parts, width), (dst_step, width, part_step, 1), 2, dtype)
    else:
        inner = (width, 1) if src.dtype == I4 else (1, width)
        source = src.strided((repeats, parts * FRACTAL_ROWS, width), (src_step, *inner), 2, dtype)
        target = dst.strided((repeats, parts, FRACTAL_ROWS, width), (dst_step, part_step, width, 1), 3, dtype)
    step = transfer(call, dst, src, target, _later(source, start * parts * FRACTAL_BYTES))
    step.phrase = f"transposes {src.name} into {dst.name}"
    if src.dtype == I4:
        step.compute, step.flow = _transposed_nibbles, _transposed_nibbles_flow
    return step


def _transposed_squares(values: Array) -> Array:
    return values.reshape(-1, _NIBBLE_SQUARE, _NIBBLE_SQUARE).swapaxes(1, 2).reshape(values.shape)


def _transposed_nibbles(pairs: Array) -> Array:
    return nibbles.packed(_transposed_squares(nibbles.unpacked(pairs)))


def _transposed_nibbles_flow(marks: Array) -> Array:
    moved = _transposed_squares(marks.repeat(2, axis=1))
    return np.asarray(np.maximum(moved[:, 0::2], moved[:, 1::2]))


for _path in ("cbuf_to_ca", "cbuf_to_cb", "cbuf_to_ca_s4", "cbuf_to_cb_s4", "gm_to_ca", "gm_to_cb", "gm_to_cbuf"):
    declare(f"load_{_path}", "MTE1", "Load fractals.", _load, is_intrinsic=True)
for _path in ("ca_transpose", "cb_transpose", "cb_transpose_s4"):
    declare(f"load_cbuf_to_{_path}", "MTE1", "Load squares, transposed.", _load_transposed, is_intrinsic=True)

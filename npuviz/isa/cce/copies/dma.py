"""Copies in bursts of whole blocks, with gaps between the bursts."""

from functools import partial

from npuviz.isa.base import Instruction
from npuviz.isa.cce.transfers import Path, Place, idle, memory_of, moved_dtype, stride_field, take_path, transfer
from npuviz.isa.copying import insist_plausible
from npuviz.isa.dtypes import F16, F32, I4, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, GM
from npuviz.isa.table import Call, declare

_INTRINSICS = {
    "copy_gm_to_ubuf": (GM, "UB"),
    "copy_ubuf_to_gm": ("UB", GM),
    "copy_ubuf_to_ubuf": ("UB", "UB"),
    "copy_gm_to_cbuf": (GM, "L1"),
    "copy_cbuf_to_bt": ("L1", "Bias"),
    "copy_cbuf_to_fbuf": ("L1", "Scaling"),
}
_PATHS = (*_INTRINSICS.values(), ("L1", GM))
# The length of a burst and the gap in its destination count these. Elsewhere they count blocks.
_UNIT_BYTES = {"Bias": 64, "Scaling": 128}


def _bursts(
    paths: tuple[Path, ...], call: Call, dst: Place, src: Place, count: int, length: int, *rest: int
) -> Instruction:
    src_gap, dst_gap, atomic = rest
    take_path(call, dst, src, paths)
    count, length = call.field("blockCount", count, 12), call.field("blockLen", length, 16)
    src_gap = stride_field(call, "srcStride", src_gap, 16, count)
    dst_gap = stride_field(call, "dstStride", dst_gap, 16, count)
    if not count * length:
        return idle(call)
    if count > 1 and memory_of(dst) == "Scaling":
        raise call.unsupported("with several bursts to the Fixpipe buffer")

    atomic = atomic if memory_of(dst) == GM else 0
    dtype = moved_dtype(call, src, atomic)
    widens = (src.dtype, dst.dtype, memory_of(dst)) == (F16, F32, "Bias")
    if call.written_as:
        message = f"cannot convert {cpp_name(src.dtype)} to {cpp_name(dst.dtype)}"
        call.insist(widens or src.dtype == dst.dtype, message, "only a half on its way to the bias table converts")
    dst_dtype, unit_bytes = F32 if widens else dtype, _UNIT_BYTES.get(memory_of(dst), BLOCK_BYTES)
    cols = length * unit_bytes // dtype.itemsize
    insist_plausible(call, count, cols)
    source = src.strided((count, cols), (cols + src_gap * BLOCK_BYTES // dtype.itemsize, 1), 1, dtype)
    target = dst.strided((count, cols), (cols + dst_gap * unit_bytes // dst_dtype.itemsize, 1), 1, dst_dtype)
    return transfer(call, dst, src, target, source, atomic)


def _counted(call: Call, dst: Place, src: Place, count: int, atomic: int) -> Instruction:
    """The vendor's manual says that the count is rounded down, and its CPU twin asserts, so this is a warning."""
    unit_bytes = _UNIT_BYTES.get(memory_of(dst), BLOCK_BYTES)
    unit = unit_bytes * 2 if src.dtype == I4 else unit_bytes // src.dtype.itemsize
    length, dropped = divmod(count, unit)
    if dropped:
        help = f"round the count up to {count - dropped + unit:,}, if both tensors have room for that"
        if {memory_of(dst), memory_of(src)} == {GM, "UB"}:
            help = f"use `DataCopyPad`, which takes a length in bytes; or {help}"
        message = (
            f"is given {count:,} elements but moves only whole blocks of {unit_bytes} bytes, "
            f"so it drops the last {dropped}"
        )
        call.require(False, message, help, "warning")
    return _bursts(_PATHS, call, dst, src, 1, length, 0, 0, atomic)


for _name, _path in _INTRINSICS.items():
    declare(_name, "MTE2", "Copy bursts of blocks.", partial(_bursts, (_path,)), is_intrinsic=True)
declare("burst copy", "MTE2", "Copy bursts, by the path that the operands choose.", partial(_bursts, _PATHS))
declare("counted copy", "MTE2", "Copy as many whole blocks as a count of elements fills.", _counted)

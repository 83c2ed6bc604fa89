"""Moves between tiles."""

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import cpp_name
from npuviz.isa.matrix.transfer import fix_pipe_dtypes, unchanged
from npuviz.isa.operands import Tile
from npuviz.isa.table import Call, instruction

_PIPES = {("UB", "UB"): "V", ("L1", "L0A"): "MTE1", ("L1", "L0B"): "MTE1", ("L0C", "L1"): "FIX"}
_A5_ONLY = {("L0C", "UB"), ("UB", "L1")}


@instruction(pipe="V")
def TMOV(call: Call, dst: Tile, src: Tile) -> Instruction:
    """Copy a tile: Vec to Vec on V, Mat to Left or Right on MTE1, Acc to Mat on FIX. The layout becomes `dst`'s."""
    path = (src.memory, dst.memory)
    if path in _A5_ONLY and call.target.name == "a5":
        raise call.unsupported(f"from {src.memory} to {dst.memory}")
    call.insist(path in _PIPES, f"has no path from {src.memory} to {dst.memory}")
    call.pipe = _PIPES[path]
    call.require(
        (dst.rows, dst.cols) == (src.rows, src.cols) or (call.pipe == "V" and call.target.name == "a5"),
        f"copies the {src.rows}x{src.cols} tile `{src.name}` to the {dst.rows}x{dst.cols} tile `{dst.name}`",
        "the two tiles must have one shape",
    )
    if call.pipe == "FIX":
        fix_pipe_dtypes(call, src, dst.dtype)
        shape = src.valid
    else:
        same = dst.dtype == src.dtype or (call.pipe == "V" and dst.dtype.itemsize == src.dtype.itemsize)
        call.insist(same, f"cannot convert {cpp_name(src.dtype)} `{src.name}` to {cpp_name(dst.dtype)} `{dst.name}`")
        src = src._replace(dtype=dst.dtype)
        # MTE1 moves whole boxes whatever is valid; V moves what both tiles have valid.
        shape = (
            dst.stored
            if call.pipe == "MTE1"
            else (min(src.valid_rows, dst.valid_rows), min(src.valid_cols, dst.valid_cols))
        )
    source, target = src.region(*shape), dst.region(*shape)
    costs, size = call.target.costs, target.pattern.size_bytes
    cycles = costs.vector_cycles(call.op, size) if call.pipe == "V" else costs.transfer_cycles(*path, size)
    return Instruction(
        call.pipe,
        cycles,
        f"moves {src.name} to {dst.name}",
        (source,),
        (target,),
        compute=unchanged,
        flow=worst_in_place,
    )

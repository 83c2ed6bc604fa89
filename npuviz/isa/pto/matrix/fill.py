"""TEXPANDS and TFILLPAD on a Mat tile, where MTE2 does the work."""

from collections.abc import Sequence

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction
from npuviz.isa.copying import block_elements
from npuviz.isa.operands import GM, Access, Tile, round_up
from npuviz.isa.pairs import in_pairs
from npuviz.isa.table import Call

_ROW_ALIGNED_PADDING = 3  # a CompactMode


def fill_mat(call: Call, dst: Tile, scalar: float) -> Instruction:
    """Fill the whole tile, valid or not."""
    return _fill(call, [dst.region(dst.rows, dst.cols)], scalar, f"fills {dst.name} with {scalar:g}")


def fill_pad_mat(call: Call, dst: Tile, src: Tile, pad: int) -> Instruction:
    """Zero the rows below the valid region, and the columns of boxes beyond it. Nothing is copied from `src`."""
    call.pipe = "MTE2"
    call.insist(dst.layout == "NZ", f"pads a Mat tile only in layout NZ, but `{dst.name}` is {dst.layout}")
    call.insist(pad in (0, 1), "pads a Mat tile only with zeros")
    call.require(src.address == dst.address, f"pads the Mat tile `{dst.name}` in place, and ignores `{src.name}`")
    dst = in_pairs(dst)
    rows, cols = dst.valid_rows, round_up(dst.valid_cols, block_elements(dst))
    if dst.compact == _ROW_ALIGNED_PADDING:
        regions = [dst.region(round_up(rows, 16) - rows, cols, rows, 0)]
    else:
        regions = [
            dst.region(max(0, dst.rows - rows), cols, rows, 0),
            dst.region(dst.rows, max(0, dst.cols - cols), 0, cols),
        ]
    return _fill(call, regions, 0, f"pads {dst.name} with zeros")


def _fill(call: Call, regions: Sequence[Access], scalar: float, phrase: str) -> Instruction:
    call.pipe = "MTE2"
    values = [dtypes.scalar(scalar, regions[0].pattern.dtype)]
    writes = tuple(region for region in regions if region.pattern.size_bytes)
    cycles = call.target.costs.transfer_cycles(GM, "L1", sum(region.pattern.size_bytes for region in writes))
    return Instruction("MTE2", cycles, phrase, writes=writes, compute=lambda: values * len(writes))

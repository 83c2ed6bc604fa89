"""Moves from an Acc tile to a Mat tile, or on some chips to a Vec tile of the block's vector cores."""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from npuviz.isa.base import Compute, Instruction
from npuviz.isa.copying import block_elements
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access, Tile, round_up
from npuviz.isa.pto.matrix.fixpipe import Fixup, fix
from npuviz.isa.pto.matrix.limits import require_inside
from npuviz.isa.table import Call, choices, shape_text
from npuviz.targets import Feature

Index = tuple[int, int]


@choices
class AccToVecMode(IntEnum):
    SingleModeVec0 = 0
    SingleModeVec1 = 1
    DualModeSplitM = 2
    DualModeSplitN = 3


def insert_result(call: Call, dst: Tile, src: Tile, at: Index | None, fixup: Fixup, mode: int) -> Instruction:
    """Move all of `src` to a place in `dst`. TMOV gives no place."""
    _check_path(call, dst, mode)
    rows, cols = src.valid
    if dst.layout == "NZ":
        rows, cols = src.rows, round_up(cols, 32 if mode == AccToVecMode.DualModeSplitN else dst.box[1])
    # Only TMOV trusts the tile's own rows, and only where the compiler can see that fewer are valid.
    fixed_pitch = at is None and not src.dynamic[0] and src.valid_rows < src.rows
    source = src.stored_as(src.rows if fixed_pitch else round_up(rows, 16), src.cols).region(rows, cols)
    return _deliver(call, source, dst, at or (0, 0), src.valid, fixup, mode, 0)


def extract_result(call: Call, dst: Tile, src: Tile, at: Index, fixup: Fixup, mode: int) -> Instruction:
    """Fill the valid region of `dst` from a place in `src`."""
    _check_path(call, dst, mode)
    wanted = "NZ" if dst.memory == "L1" else "ND"
    call.insist(dst.layout == wanted, f"needs `{dst.name}` in layout {wanted}, not {dst.layout}")
    rows, cols = valid = src.valid if mode >= AccToVecMode.DualModeSplitM else dst.valid
    require_inside(call, src, valid, *at)
    stored = src if dst.memory == "UB" else src.stored_as(src.rows, src.cols)
    source = stored.region(rows, round_up(cols, max(dst.box[1], block_elements(dst))), *at)
    return _deliver(call, source, dst, (0, 0), valid, fixup, mode, at[1])


def _check_path(call: Call, dst: Tile, mode: int) -> None:
    call.pipe = "FIX"
    if dst.memory == "UB":
        call.insist_chip_has(Feature.L0C_TO_UB, "from Acc to Vec")
    elif dst.layout != "NZ":
        call.insist_chip_has(Feature.L0C_TO_PLAIN_L1, f"from Acc to an {dst.layout} tile")
    call.insist(dst.layout in ("ND", "DN", "NZ"), f"cannot move an Acc tile to the {dst.layout} tile `{dst.name}`")
    call.insist(mode in range(4 if dst.memory == "UB" else 1), f"has no AccToVecMode {mode} for `{dst.name}`")


def _deliver(
    call: Call, source: Access, dst: Tile, at: Index, valid: Index, fixup: Fixup, mode: int, first_col: int
) -> Instruction:
    assert source.tile
    phrase, shape = f"moves {source.tile.name} to {dst.name}", source.pattern.shape
    if mode < AccToVecMode.DualModeSplitM:
        require_inside(call, dst, valid, *at)
        target = dst.region(*shape, *at)
        if dst.memory == "UB":
            target, phrase = target._replace(peer=("vector", mode)), f"{phrase} on vector core {mode}"
        return fix(call, source, target, fixup, phrase, first_col)

    axis = mode - AccToVecMode.DualModeSplitM
    call.insist(
        fixup.quant is None and dst.dtype == source.pattern.dtype and dst.layout != "DN",
        "cannot convert, quantise or transpose a result that it splits between two vector cores",
    )
    call.insist(shape[axis] % 2 == 0, f"cannot split a {shape_text(shape)} result in half")
    require_inside(call, dst, (valid[0] // 2, valid[1]) if axis == 0 else (valid[0], valid[1] // 2), *at)
    half = dst.region(shape[0] // (2 - axis), shape[1] // (1 + axis), *at)
    step = fix(call, source, half, fixup, f"splits {source.tile.name} into {dst.name} on both vector cores")
    assert step.compute
    writes = tuple(half._replace(peer=("vector", subblock)) for subblock in range(2))
    return replace(step, writes=writes, compute=_halved(step.compute, axis), flow=_halved(step.flow, axis))


def _halved(whole: Compute, axis: int) -> Compute:
    def halves(values: Array) -> list[Array]:
        return np.split(np.asarray(whole(values)), 2, axis)

    return halves

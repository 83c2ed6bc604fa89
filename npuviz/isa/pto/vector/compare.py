"""Comparisons, and selection by their results. A mask has one bit for each element, the first in the lowest."""

from enum import IntEnum

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import F16, I16, I32, U8, U16, Array, number_text
from npuviz.isa.operands import Access, Tile, round_up
from npuviz.isa.pto import in_place, inner_flags
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    Steps,
    check_row_major,
    check_tiles,
    check_valid,
    choice,
    rows_of,
    scratch,
    step,
)
from npuviz.isa.table import Call, choices, instruction


@choices
class CmpMode(IntEnum):
    """Which comparison to make."""

    EQ, NE, LT, LE, GT, GE = range(6)


_TESTS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
SIGNS = ("==", "!=", "<", "<=", ">", ">=")


def comparison(call: Call, src: Tile, mode: int) -> Function:
    """Give the test that the device really makes."""
    mode = choice(call, CmpMode, mode)
    if call.rules.compares_only_floats and src.dtype == I32 and mode > CmpMode.NE:
        message = f"tests int32_t for equality on {call.target.name}, although {mode.name} is asked for"
        call.require(False, message, "convert the tiles to float first")
        mode = CmpMode.EQ
    test = _TESTS[mode]
    if call.rules.compares_only_floats and src.dtype in (I16, U16):
        return lambda a, b: test(a.view(F16), b.view(F16))
    return test


def _mask(call: Call, mask: Tile, rows: int, cols: int) -> Access:
    check_row_major(call, mask)
    return rows_of(mask, U8, rows, -(-cols // 8))


def _compare(call: Call, dst: Tile, src: Tile, test: Function, phrase: str, *others: Access) -> Instruction:
    rows, cols = src.valid
    check_valid(call, (rows, dst.valid_cols), dst)

    def flow(*marks: Array) -> Array:
        padded = np.pad(np.asarray(worst_in_place(*marks)), ((0, 0), (0, round_up(cols, 8) - cols)))
        return np.asarray(padded.reshape(rows, -1, 8).max(axis=2))

    return step(
        call,
        f"marks in {dst.name} where {phrase}",
        [src.valid_region(), *others],
        [_mask(call, dst, rows, cols)],
        lambda *values: np.packbits(test(*values), axis=1, bitorder="little"),
        flow,
    )


@instruction(pipe="V")
def TCMP(call: Call, dst: Tile, src0: Tile, src1: Tile, cmpMode: int) -> Instruction:
    """Compare two tiles, into a mask of one bit for each element."""
    check_tiles(call, call.dtypes(), src0, src1)
    check_valid(call, src0.valid, src1)
    test = comparison(call, src0, cmpMode)
    return _compare(call, dst, src0, test, f"{src0.name} {SIGNS[cmpMode]} {src1.name}", src1.region(*src0.valid))


@instruction(pipe="V")
def TCMPS(call: Call, dst: Tile, src0: Tile, src1: Tile | float, mode: int) -> Steps:
    """Compare a tile with a scalar, or with the first element of another tile, into a mask."""
    check_tiles(call, call.dtypes(), src0, *([src1] if isinstance(src1, Tile) else []))
    test, left = comparison(call, src0, mode), f"{src0.name} {SIGNS[mode]}"
    if not isinstance(src1, Tile):
        value = dtypes.scalar(src1, src0.dtype)
        return _compare(call, dst, src0, lambda x: test(x, value), f"{left} {number_text(value)}")
    work = _compare(call, dst, src0, test, f"{left} the first element of {src1.name}", src1.region(1, 1))
    if not call.rules.vector_needs_scalar_help:
        return work
    # Pipe S fetches the element, once V and MTE2 have finished.
    return [*scalar_handover.scalar_waits(call, "V", "MTE2"), work]


def _bits(mask: Array, cols: int) -> Array:
    return np.unpackbits(mask, axis=1, count=cols, bitorder="little")


def _select(call: Call, dst: Tile, mask: Tile, tmp: Tile, chosen: Tile, other: Tile | float) -> Instruction:
    tiles = [chosen, other] if isinstance(other, Tile) else [chosen]
    check_tiles(call, call.dtypes(), dst, *tiles)
    rows, cols = dst.valid
    value = np.zeros((), dst.dtype) if isinstance(other, Tile) else dtypes.scalar(other, dst.dtype)
    otherwise = other.name if isinstance(other, Tile) else number_text(value)
    reads = (_mask(call, mask, rows, cols), *(tile.region(rows, cols) for tile in tiles))
    work = step(
        call,
        f"takes {chosen.name} where {mask.name} is set and {otherwise} elsewhere, into {dst.name}",
        reads,
        [dst.valid_region()],
        lambda bits, a, b=value: np.where(_bits(bits, cols), a, b),
        clobbers=scratch(call, tmp, 8),
        barrier="inside",
    )
    # tmp is written before each row of a choice between tiles, and once for a choice with a scalar.
    rewrites_tmp = isinstance(other, Tile) and rows > 1
    in_place.check_tmp(call, work.clobbers, work.reads + (work.writes if rewrites_tmp else ()))

    def resolve(mask_bytes: Array, *_: Array) -> Instruction:
        """Garbage on the side that is not chosen goes nowhere, so the flow depends on the mask."""
        bits = _bits(np.array(mask_bytes), cols)
        return inner_flags.changed(
            work, flow=lambda marks, a, b=0: np.maximum(marks.repeat(8, axis=1)[:, :cols], np.where(bits, a, b))
        )

    return inner_flags.changed(work, resolve=resolve) if work.reads else work


@instruction(pipe="V")
def TSEL(call: Call, dst: Tile, selMask: Tile, src0: Tile, src1: Tile, tmp: Tile) -> Instruction:
    """Take src0 where the mask's bit is set, and src1 elsewhere."""
    return _select(call, dst, selMask, tmp, src0, src1)


@instruction(pipe="V")
def TSELS(call: Call, dst: Tile, mask: Tile, src: Tile, tmp: Tile, scalar: float) -> Steps:
    """Take src where the mask's bit is set, and a scalar elsewhere. On A2A3, V first waits for pipe S."""
    check_valid(call, dst.valid, src)
    work = _select(call, dst, mask, tmp, src, scalar)
    return inner_flags.relay(call, "S", work) if call.rules.vector_needs_scalar_help else work

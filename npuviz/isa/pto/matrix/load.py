"""Loads from global memory."""

from math import prod

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.coded import PAIRS
from npuviz.isa.copying import block_elements, copy, insist_plausible
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access, Tensor, Tile, round_up
from npuviz.isa.pairs import both_in_pairs
from npuviz.isa.pto.matrix import bursts, scales
from npuviz.isa.pto.matrix.convolution import load_convolution
from npuviz.isa.pto.matrix.limits import insist_same_size
from npuviz.isa.table import Call, instruction, shape_text
from npuviz.targets import Feature

_CONVERSIONS = {("ND", "NZ"), ("DN", "ZN"), ("DN", "NZ")}


@instruction(pipe="MTE2")
def TLOAD(call: Call, dst: Tile, src: Tensor) -> Instruction:
    """Load a tensor from global memory into a Vec or Mat tile, and pad each line to the next 32 bytes.

    Into Mat, ND may become NZ and DN may become ZN, or NZ on A5. A ConvTile takes the convolution layouts,
    and a Mat tile of scales the MX layouts.
    """
    call.insist(dst.memory in ("UB", "L1"), f"cannot load into {dst.memory}", "load into a Mat tile, then TMOV it")
    insist_same_size(call, dst, src)
    if dst.conv:
        return load_convolution(call, dst, src)
    if scales.is_load(dst, src):
        source, target, tail = scales.load(call, dst, src)
        return _padded(copy(call, source, target, f"loads {dst.name} from {src.name}"), tail, np.zeros((), dst.dtype))
    dst, src = both_in_pairs(dst, src)
    converts = dst.memory == "L1" and ((src.layout, dst.layout) in _CONVERSIONS or _is_line(call, dst, src))
    source, target = _converted(call, dst, src) if converts else bursts.pair(call, dst, src)
    # Measured on lines that lie apart. Those that follow each other are taken to load as fast as a plain copy.
    form = "converting" if converts and source.high - source.low > source.pattern.size_bytes else ""
    load = copy(call, source, target, f"loads {dst.name} from {src.name}", form)
    tail = _block_tail(dst, *target.pattern.shape)
    if tail.pattern.size_bytes and dst.memory == "UB" and not dst.pad:
        load.clobbers = (tail,)
    elif tail.pattern.size_bytes:
        takes_pad = dst.memory == "UB" or not (call.rules.l1_transfers_blocks or converts)
        filler = dst.pad_value() if takes_pad else np.zeros((), dst.dtype)
        return _padded(load, tail, filler)
    return load


def _padded(load: Instruction, tail: Access, filler: Array) -> Instruction:
    if tail.pattern.size_bytes:
        load.writes, load.compute, load.flow = (*load.writes, tail), lambda values: (values, filler), _with_tail
    return load


def _with_tail(marks: Array) -> tuple[Array, Array]:
    return marks, np.zeros((), marks.dtype)


def _is_line(call: Call, dst: Tile, src: Tensor) -> bool:
    """Say whether this is a single row or column that the chip loads to L1 as if it were converting it."""
    lines = {"ND": dst.rows, "DN": dst.cols}.get(dst.layout)
    return call.rules.l1_transfers_blocks and lines == 1 and src.layout == dst.layout


def _converted(call: Call, dst: Tile, src: Tensor) -> tuple[Access, Access]:
    if (src.layout, dst.layout) == ("DN", "NZ"):
        call.insist_chip_has(Feature.LOAD_DN_TO_NZ, "from DN to NZ")
        call.insist(dst.dtype not in PAIRS, "cannot turn 4-bit floats from DN to NZ", "load them into a ZN tile")
    call.insist(prod(src.shape[:3]) == 1, f"converts layouts only for 2-D tensors, not {shape_text(src.shape)}")
    rows, cols = src.shape[3:]
    lines, pitch = (rows, src.strides[3]) if src.layout == "ND" else (cols, src.strides[4])
    if call.rules.converting_load_follows_tile:
        rows, cols = (rows, dst.valid_cols) if dst.layout == "NZ" else (dst.valid_rows, cols)
    if bits := call.rules.converting_load_pitch_bits:
        limit = (1 << bits) - 1
        call.require(
            lines == 1 or 0 < pitch <= limit,
            f"converts a tensor in `{src.name}` whose lines lie {pitch:,} elements apart; it takes 1 to {limit:,}",
        )
        pitch &= limit
        call.field("length of a line", cols if src.layout == "ND" else rows, bits)
    call.require(
        0 < rows <= dst.rows and 0 < cols <= dst.cols,
        f"loads {shape_text((rows, cols))} elements into the {dst.rows}x{dst.cols} tile `{dst.name}`",
    )
    insist_plausible(call, rows, cols)
    strides = (pitch, 1) if src.layout == "ND" else (1, pitch)
    return src.strided((rows, cols), strides, 1, dst.dtype), dst.region(rows, cols)


def _block_tail(tile: Tile, rows: int, cols: int) -> Access:
    """Cover what lies between the end of each line and the next 32-byte boundary."""
    unit = block_elements(tile)
    if tile.layout in ("ND", "NZ"):
        return tile.region(rows, round_up(cols, unit) - cols, 0, cols)
    return tile.region(round_up(rows, unit) - rows, cols, rows, 0)


@instruction(pipe="MTE2")
def TPREFETCH(call: Call, dst: Tile, src: Tensor) -> Instruction:
    """Read a tensor only to warm the cache. The Vec tile is scratch space, and what it then holds is unspecified."""
    call.insist_in("UB", dst)
    source = src.strided(src.shape, (*src.strides[:4], 1), 4)
    rows, cols = src.shape[3:]
    used = min(dst.size_bytes, rows * round_up(cols, block_elements(src)) * src.dtype.itemsize) // dst.dtype.itemsize
    return Instruction(
        "MTE2",
        call.target.costs.transfer_cycles(GM, "UB", source.pattern.size_bytes),
        f"prefetches {src.name} through {dst.name}",
        reads=(source,),
        clobbers=(dst.packed((1, used)),),
        shared_bytes=source.pattern.size_bytes,
    )

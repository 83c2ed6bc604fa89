"""Moves between global memory and tiles."""

from enum import IntEnum
from math import prod

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, Array, DType, cpp_name
from npuviz.isa.operands import BLOCK_BYTES, GM, Access, Tensor, Tile, round_up
from npuviz.isa.table import Call, choices, instruction, shape_text

_MAX_BURSTS = 4095


@choices
class AtomicType(IntEnum):
    AtomicNone = 0
    AtomicAdd = 1


@choices
class ReluPreMode(IntEnum):
    NoRelu = 0
    NormalRelu = 1


def unchanged(values: Array) -> Array:
    return values


def _require_shape(call: Call, tile: Tile, tensor: Tensor, rows: int, cols: int) -> None:
    call.require(
        tile.valid == (rows, cols),
        f"pairs a {rows}x{cols} tensor in `{tensor.name}` with the valid {shape_text(tile.valid)} of `{tile.name}`",
        "the two must match: the row count comes from the tensor and the row length from the tile",
    )
    call.require(
        min(*tensor.shape, *tile.valid) > 0,
        f"moves an empty region of `{tile.name}`",
        "skip it when there is nothing to move",
    )


def _plain(call: Call, tile: Tile, tensor: Tensor) -> tuple[Access, Access]:
    """Pair up an ND or DN tensor with a tile of the same layout, one burst per row (or column, for DN).

    The tensor gives the number of bursts and the tile their length, so a mismatch moves the wrong bytes, as on a chip.
    """
    s0, s1, s2, s3, s4 = tensor.shape
    t0, t1, t2, t3, t4 = tensor.strides
    by_rows = tile.layout == "ND"
    bursts, declared, pitch, length = (s3, s4, t3, tile.valid_cols) if by_rows else (s4, s3, t4, tile.valid_rows)
    count = s0 * s1 * s2 * bursts
    _require_shape(call, tile, tensor, *((count, declared) if by_rows else (declared, count)))
    call.insist(count * length <= 1 << 24, f"would move {count} bursts of {length} elements")
    if call.target.name == "a2a3":
        call.require(bursts <= _MAX_BURSTS, f"moves {bursts} rows at once, but the limit is {_MAX_BURSTS}")
        pitch += length - declared  # the chip is given the gap between bursts, not their pitch
    if by_rows:
        return tensor.strided((s0, s1, s2, bursts, length), (t0, t1, t2, pitch, 1), 4, tile.dtype), tile.region(
            count, length
        )
    return tensor.strided((length, s0, s1, s2, bursts), (1, t0, t1, t2, pitch), 1, tile.dtype), tile.region(
        length, count
    )


def _fractal(call: Call, tile: Tile, tensor: Tensor, dtype: DType) -> tuple[Access, Access]:
    """Pair up an NZ tensor, [s0, s1, s2, 16, C0], with an NZ tile."""
    s0, s1, s2, s3, s4 = tensor.shape
    _require_shape(call, tile, tensor, s2 * s3, s0 * s1 * s4)
    rows = tile.valid_rows
    call.insist(rows * s0 * s1 * s4 <= 1 << 24, f"would move {rows} rows of {s0 * s1 * s4} elements")
    memory = tensor.strided((rows, s0, s1, s4), (s4, *tensor.strides[:2], 1), 1, dtype)
    return memory, tile.region(rows, s0 * s1 * s4)


def _matrix(call: Call, tensor: Tensor, rows: int, cols: int, dtype: DType) -> Access:
    """Cover a 2-D tensor whose layout the move converts."""
    call.insist(prod(tensor.shape[:3]) == 1, f"converts layouts only for 2-D tensors, not {shape_text(tensor.shape)}")
    strides = (tensor.strides[3], 1) if tensor.layout == "ND" else (1, tensor.strides[4])
    return tensor.strided((rows, cols), strides, 1, dtype)


def _same_layout(call: Call, tile: Tile, tensor: Tensor) -> tuple[Access, Access]:
    if tensor.layout not in ("ND", "DN", "NZ"):
        raise call.unsupported(f"with a tensor in layout {tensor.layout}")
    if (
        tile.layout != tensor.layout
        and tile.layout in ("ND", "DN")
        and 1 in (tile.rows, tile.cols)
        and call.op == "TSTORE"
    ):
        # A single row or column is the same in both layouts, and a store follows the tile's.
        tensor = tensor._replace(layout=tile.layout)
    call.insist(
        tile.layout == tensor.layout,
        f"cannot pair the {tensor.layout} tensor in `{tensor.name}` with the {tile.layout} tile `{tile.name}`",
    )
    return _fractal(call, tile, tensor, tile.dtype) if tile.layout == "NZ" else _plain(call, tile, tensor)


def _insist_same_size(call: Call, tile: Tile, tensor: Tensor) -> None:
    call.insist(
        tile.dtype.itemsize == tensor.dtype.itemsize,
        f"cannot pair {cpp_name(tensor.dtype)} in `{tensor.name}` with {cpp_name(tile.dtype)} in `{tile.name}`",
        "the tile and the tensor need elements of one size",
    )


def _block_tail(tile: Tile, rows: int, cols: int) -> Access:
    """Cover what lies between the end of each burst and the next 32-byte boundary."""
    unit = BLOCK_BYTES // tile.dtype.itemsize
    if tile.layout in ("ND", "NZ"):
        return tile.region(rows, round_up(cols, unit) - cols, 0, cols)
    return tile.region(round_up(rows, unit) - rows, cols, rows, 0)


@instruction(pipe="MTE2")
def TLOAD(call: Call, dst: Tile, src: Tensor) -> Instruction:
    """Load a tensor from global memory into a Vec or Mat tile. Into Mat, ND may become NZ and DN may become ZN."""
    call.insist(dst.memory in ("UB", "L1"), f"cannot load into {dst.memory}", "load into a Mat tile, then TMOV it")
    _insist_same_size(call, dst, src)
    if dst.memory == "L1" and (src.layout, dst.layout) in (("ND", "NZ"), ("DN", "ZN")):
        rows, cols = src.shape[3:]
        call.require(
            rows <= dst.rows and cols <= dst.cols,
            f"loads {rows}x{cols} elements into the {dst.rows}x{dst.cols} tile `{dst.name}`",
        )
        source, target = _matrix(call, src, rows, cols, dst.dtype), dst.region(rows, cols)
    else:
        source, target = _same_layout(call, dst, src)
    cycles = call.target.costs.transfer_cycles(GM, dst.memory, source.pattern.size_bytes)
    load = Instruction("MTE2", cycles, f"loads {dst.name} from {src.name}", (source,), (target,), compute=unchanged)
    tail = _block_tail(dst, *target.pattern.shape)
    if tail.pattern.size_bytes and dst.memory == "UB" and not dst.pad:
        load.clobbers = (tail,)
    elif tail.pattern.size_bytes:
        filler = dst.pad_value() if dst.memory == "UB" else np.zeros((), dst.dtype)
        load.writes, load.compute = (target, tail), lambda values: (values, filler)
    return load


def fix_pipe_dtypes(call: Call, src: Tile, dtype: DType) -> None:
    """Check a conversion that the fix pipe makes on the way out of the accumulator."""
    allowed = (F32, F16, BF16) if src.dtype == F32 else (src.dtype,)
    call.insist(
        dtype in allowed, f"cannot turn the {cpp_name(src.dtype)} accumulator `{src.name}` into {cpp_name(dtype)}"
    )


def _relu(values: Array) -> Array:
    return np.asarray(np.maximum(values, values.dtype.type(0)))


@instruction(pipe="MTE3")
def TSTORE(call: Call, dst: Tensor, src: Tile, *, atomic: int = 0, relu: int = 0) -> Instruction:
    """Store a Vec, Mat or Acc tile to global memory, or add it there atomically. From Acc it runs on FIX."""
    call.insist(src.memory in ("UB", "L1", "L0C"), f"cannot store from {src.memory}")
    if src.memory == "L0C":
        call.pipe = "FIX"
        fix_pipe_dtypes(call, src, dst.dtype)
        if dst.layout == "NZ":
            target, source = _fractal(call, src, dst, dst.dtype)
        elif dst.layout == "ND":
            _require_shape(call, src, dst, *dst.shape[3:])
            target, source = _matrix(call, dst, *src.valid, dst.dtype), src.valid_region()
        else:
            raise call.unsupported(f"from Acc to a tensor in layout {dst.layout}")
    else:
        call.insist(not relu, "applies ReLU only to an Acc tile")
        _insist_same_size(call, src, dst)
        target, source = _same_layout(call, src, dst)
    convert = _relu if relu else unchanged
    cycles = call.target.costs.transfer_cycles(src.memory, GM, target.pattern.size_bytes)
    store = Instruction(
        call.pipe,
        cycles,
        f"stores {src.name} to {dst.name}",
        (source,),
        (target,),
        compute=convert,
        flow=worst_in_place,
    )
    if atomic:
        store.phrase, store.atomic, store.reads = f"adds {src.name} to {dst.name}", True, (source, target)
        store.compute = lambda values, old: old + convert(values).astype(old.dtype)
    return store

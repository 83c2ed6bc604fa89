"""Elementwise instructions whose sources may cover only part of the destination."""

import numpy as np

from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import F32, I32, U32, Array
from npuviz.isa.operands import Access, Tile
from npuviz.isa.pto.vector.common import (
    FLOATS,
    WORDS,
    check_tiles,
    check_valid,
    step,
)
from npuviz.isa.table import Call, declare, shape_text


def _parts(call: Call, dst: Tile, src0: Tile, src1: Tile) -> list[Access]:
    shapes = [(min(tile.valid_rows, dst.valid_rows), min(tile.valid_cols, dst.valid_cols)) for tile in (src0, src1)]
    call.insist(
        0 in dst.valid or (dst.valid in shapes and shapes == [src0.valid, src1.valid]),
        f"writes {shape_text(dst.valid)} elements from {shape_text(src0.valid)} and {shape_text(src1.valid)}",
        "one source's valid region must be the destination's, and the other's no larger",
    )
    return [src0.region(*shapes[0]), src1.region(*shapes[1])]


def _overlap(a: Array, b: Array) -> tuple[slice, ...]:
    return tuple(slice(extent) for extent in np.minimum(a.shape, b.shape))


def _merged(function: Function) -> Function:
    """Apply `function` where both arrays have elements, and copy the larger one elsewhere."""

    def merge(a: Array, b: Array) -> Array:
        both, out = _overlap(a, b), np.array(a if a.size >= b.size else b)
        out[both] = function(a[both], b[both])
        return out

    return merge


def _partial(name: str, function: np.ufunc, noun: str) -> None:
    def build(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
        check_tiles(call, call.dtypes(), dst, src0, src1)
        phrase = f"puts the {noun} of {src0.name} and {src1.name}, or the one that is valid, into {dst.name}"
        reads = _parts(call, dst, src0, src1)
        return step(call, phrase, reads, [dst.valid_region()], _merged(function), _merged(np.maximum))

    declare(name, "V", f"Take the {noun} where both tiles are valid, and elsewhere copy the one that is.", build)


_partial("TPARTADD", np.add, "sum")
_partial("TPARTMUL", np.multiply, "product")
_partial("TPARTMAX", np.maximum, "larger")
_partial("TPARTMIN", np.minimum, "smaller")


def _partial_with_indices(name: str, first_wins: np.ufunc, noun: str) -> None:
    def compute(a: Array, b: Array, a_indices: Array, b_indices: Array) -> list[Array]:
        both = _overlap(a, b)
        wins = first_wins(a[both], b[both])
        pick = _merged(lambda first, second: np.asarray(np.where(wins, first, second)))
        return [pick(a, b), pick(a_indices, b_indices)]

    def flow(a: Array, b: Array, a_indices: Array, b_indices: Array) -> list[Array]:
        worst = _merged(np.maximum)
        return [worst(a, b), np.maximum(worst(a, b), worst(a_indices, b_indices))]

    def build(call: Call, dst: Tile, src0: Tile, src1: Tile, dstIdx: Tile, src0Idx: Tile, src1Idx: Tile) -> Instruction:
        check_tiles(call, FLOATS, dst, src0, src1)
        check_tiles(call, (I32, U32) if dst.dtype == F32 else WORDS, dstIdx, src0Idx, src1Idx)
        for values, indices in ((dst, dstIdx), (src0, src0Idx), (src1, src1Idx)):
            check_valid(call, values.valid, indices)
        reads = _parts(call, dst, src0, src1)
        reads += [src0Idx.region(*reads[0].pattern.shape), src1Idx.region(*reads[1].pattern.shape)]
        phrase = f"puts the {noun} of {src0.name} and {src1.name} into {dst.name}, and its index into {dstIdx.name}"
        ends_with_copy = src0.valid_cols == src1.valid_cols and src0.valid_rows != src1.valid_rows
        writes = [dst.valid_region(), dstIdx.region(*dst.valid)]
        return step(call, phrase, reads, writes, compute, flow, barrier="inside" if ends_with_copy else "pipe")

    declare(name, "V", f"Like {name.replace('ARG', '')}, and also keep the index that goes with the {noun}.", build)


_partial_with_indices("TPARTARGMAX", np.greater_equal, "larger")
_partial_with_indices("TPARTARGMIN", np.less_equal, "smaller")

"""Elementwise instructions that do several operations at once."""

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.arithmetic import Function, relu
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import F16, F32, I8, I16, I32, Array, DType, cpp_name, number_text
from npuviz.isa.operands import Tile
from npuviz.isa.pto.vector.common import (
    FLOATS,
    check_row_major,
    check_tiles,
    check_valid,
    scratch_rows,
    step,
)
from npuviz.isa.pto.vector.elementwise import check_extents, elementwise
from npuviz.isa.rounding import RoundMode, convert
from npuviz.isa.table import Call, declare, instruction

_NARROWER: dict[DType, DType] = {F32: F16, F16: I8, I16: I8}


def _accumulating(name: str, function: Function, doc: str, phrase: str) -> None:
    def build(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
        return elementwise(call, function, phrase, dst, dst, src0, src1)

    declare(name, "V", doc, build)


_accumulating("TFUSEDMULADD", lambda dst, a, b: a * dst + b, "Compute src0 * dst + src1.", "puts {1} * {0} + {2}")
_accumulating("TMULADDDST", lambda dst, a, b: a * b + dst, "Compute src0 * src1 + dst.", "puts {1} * {2} + {0}")
_accumulating(
    "TFUSEDMULADDRELU", lambda dst, a, b: relu(a * dst + b),
    "Take the ReLU of src0 * dst + src1.", "puts the ReLU of {1} * {0} + {2}",
)  # fmt: skip


@instruction(pipe="V")
def TSUBRELU(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
    """Take the ReLU of src0 - src1."""
    return elementwise(call, lambda a, b: relu(a - b), "puts the ReLU of {} - {}", dst, src0, src1)


@instruction(pipe="V")
def TAXPY(call: Call, dst: Tile, src: Tile, scalar: float) -> Instruction:
    """Add a multiple of src to dst. A float dst may take a half src."""
    check_tiles(call, FLOATS, dst, *([] if (dst.dtype, src.dtype) == (F32, F16) else [src]))
    check_row_major(call, src)
    check_extents(call, dst, src)
    factor, out = dtypes.scalar(scalar, src.dtype), dst.valid_region()
    phrase = f"adds {number_text(factor)} * {src.name} to {dst.name}"
    product_type = np.float64 if call.rules.fuses_multiply_add else dst.dtype
    return step(call, phrase, [out, src.region(*dst.valid)], [out], lambda y, x: y + x.astype(product_type) * factor)


def _narrowing(name: str, function: np.ufunc, sign: str) -> None:
    def build(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
        check_tiles(call, tuple(_NARROWER), src0, src1)
        check_row_major(call, dst)
        call.insist(
            _NARROWER.get(src0.dtype) == dst.dtype,
            f"cannot turn {cpp_name(src0.dtype)} into {cpp_name(dst.dtype)}",
            "it turns float into half, and half or int16_t into int8_t",
        )
        check_valid(call, dst.valid, src0, src1)

        def compute(a: Array, b: Array) -> Array:
            exact = relu(function(a.astype(F32), b.astype(F32)))
            return convert(exact, dst.dtype, RoundMode.CAST_RINT, saturate=dst.dtype == I8)

        phrase = f"puts the ReLU of {src0.name} {sign} {src1.name} into {dst.name}"
        return step(call, phrase, [src0.region(*dst.valid), src1.region(*dst.valid)], [dst.valid_region()], compute)

    declare(name, "V", f"Take the ReLU of src0 {sign} src1, and convert it to a narrower type.", build)


_narrowing("TADDRELUCONV", np.add, "+")
_narrowing("TSUBRELUCONV", np.subtract, "-")


@instruction(pipe="V")
def TADDDEQRELU(call: Call, dst: Tile, src0: Tile, src1: Tile, deqScale: float, tmp: Tile) -> Instruction:
    """Add two int32 tiles, scale the sum, and take its ReLU as half. A2A3 overwrites both sources."""
    check_tiles(call, (I32,), src0, src1)
    check_tiles(call, (F16,), dst)
    check_valid(call, dst.valid, src0, src1)
    reads = [src0.region(*dst.valid), src1.region(*dst.valid)]
    staged = call.rules.vector_stages_in_ub
    used = [*reads, *scratch_rows(call, tmp, dst.valid_rows, 4 * dst.valid_cols)] if staged else []
    saturate = call.rules.saturates_16_bit_floats

    def compute(a: Array, b: Array) -> Array:
        return convert(relu((a + b).astype(F32) * np.float32(deqScale)), F16, RoundMode.CAST_RINT, saturate=saturate)

    phrase = f"puts the ReLU of ({src0.name} + {src1.name}) * {deqScale:g} into {dst.name}"
    return step(call, phrase, reads, [dst.valid_region()], compute, clobbers=used, barrier="pipe")

"""Vector instructions that work element by element."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, I8, I16, I32, U8, U16, U32, Array, DType, cpp_name
from npuviz.isa.operands import Tile
from npuviz.isa.table import Call, declare, instruction, shape_text

Function = Callable[..., Array]
Types = Mapping[str, Sequence[DType]]  # by target

_ALL_INTEGERS = (I8, U8, I16, U16, I32, U32)
_ANY = (F16, F32, BF16, *_ALL_INTEGERS)
ARITHMETIC: Types = {"a2a3": (F16, F32, I16, I32), "a5": _ANY}
FLOATS: Types = {"a2a3": (F16, F32), "a5": (F16, F32)}
_SIGNED: Types = {"a2a3": (F16, F32, I16, I32), "a5": (F16, F32, BF16, I8, I16, I32)}
_BITS: Types = {"a2a3": _ALL_INTEGERS, "a5": _ALL_INTEGERS}


def elementwise(call: Call, function: Function, types: Types, phrase: str, dst: Tile, *sources: Tile) -> Instruction:
    """Apply `function` over the destination's valid region, which governs every operand."""
    call.insist_in("UB", dst, *sources)
    call.require_dtype(dst, types[call.target.name])
    for tile in (dst, *sources):
        call.require(tile.layout == "ND", f"needs `{tile.name}` to be row-major, but it is {tile.layout}")
    for source in sources:
        call.insist(
            source.dtype == dst.dtype,
            f"mixes {cpp_name(source.dtype)} `{source.name}` with {cpp_name(dst.dtype)} `{dst.name}`",
            "all its tiles must have one element type",
        )
        call.require(
            source.valid == dst.valid,
            f"writes {shape_text(dst.valid)} valid elements of `{dst.name}`, "
            f"but `{source.name}` has {shape_text(source.valid)}",
            "give the tiles the same valid region",
        )
    out = dst.valid_region()
    return Instruction(
        "V",
        call.target.costs.vector_cycles(call.op, out.pattern.size_bytes),
        phrase,
        reads=tuple(source.region(*dst.valid) for source in sources),
        writes=(out,),
        compute=function,
        flow=worst_in_place,
    )


def _in_float32(function: Function) -> Function:
    """Round once, from float32, where NumPy would round a narrow type at every stage."""
    return lambda *values: function(*(value.astype(np.float32) for value in values))


def _divide(a: Array, b: Array) -> Array:
    if dtypes.is_float(a.dtype):
        return np.asarray(a / b)
    return np.asarray(np.trunc(a / b).astype(np.int64))


def _binary(name: str, function: Function, types: Types, doc: str, phrase: str) -> None:
    def build(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
        return elementwise(
            call, function, types, f"{phrase.format(src0.name, src1.name)} into {dst.name}", dst, src0, src1
        )

    declare(name, "V", doc, build)


def _unary(name: str, function: Function, types: Types, noun: str) -> None:
    def build(call: Call, dst: Tile, src: Tile) -> Instruction:
        return elementwise(call, function, types, f"puts the {noun} of {src.name} into {dst.name}", dst, src)

    declare(name, "V", f"Take the {noun} of each element.", build)


def _with_scalar(name: str, function: Function, types: Types, doc: str, phrase: str) -> None:
    def build(call: Call, dst: Tile, src: Tile, scalar: float) -> Instruction:
        value = dtypes.scalar(scalar, src.dtype)
        text = f"{phrase.format(src.name, f'{float(value):g}')} into {dst.name}"
        return elementwise(call, lambda values: function(values, value), types, text, dst, src)

    declare(name, "V", doc, build)


_binary("TADD", np.add, ARITHMETIC, "Add two tiles.", "adds {} and {}")
_binary("TSUB", np.subtract, ARITHMETIC, "Subtract the second tile from the first.", "puts {} minus {}")
_binary("TMUL", np.multiply, ARITHMETIC, "Multiply two tiles.", "multiplies {} by {}")
_binary("TDIV", _divide, {"a2a3": (F16, F32), "a5": _ANY}, "Divide the first tile by the second.", "divides {} by {}")
_binary("TMAX", np.maximum, ARITHMETIC, "Take the larger of each pair.", "puts the larger of {} and {}")
_binary("TMIN", np.minimum, ARITHMETIC, "Take the smaller of each pair.", "puts the smaller of {} and {}")
_binary("TAND", np.bitwise_and, _BITS, "Take the bitwise AND of two tiles.", "puts {} AND {}")
_binary("TOR", np.bitwise_or, _BITS, "Take the bitwise OR of two tiles.", "puts {} OR {}")

_unary("TABS", np.abs, _SIGNED, "absolute value")
_unary("TNEG", np.negative, _SIGNED, "negative")
_unary("TNOT", np.invert, _BITS, "bitwise NOT")
_unary("TRELU", lambda x: np.maximum(x, x.dtype.type(0)), dict.fromkeys(FLOATS, (F16, F32, I32)), "ReLU")
_unary("TEXP", _in_float32(np.exp), FLOATS, "exponential")
_unary("TLOG", _in_float32(np.log), FLOATS, "natural logarithm")
_unary("TSQRT", np.sqrt, FLOATS, "square root")
_unary("TRSQRT", _in_float32(lambda x: 1 / np.sqrt(x)), FLOATS, "reciprocal square root")
_unary("TRECIP", lambda x: _divide(np.ones((), x.dtype), x), ARITHMETIC, "reciprocal")

_with_scalar("TADDS", np.add, ARITHMETIC, "Add a scalar to a tile.", "adds {} and {}")
_with_scalar("TSUBS", np.subtract, ARITHMETIC, "Subtract a scalar from a tile.", "puts {} minus {}")
_with_scalar("TMULS", np.multiply, ARITHMETIC, "Multiply a tile by a scalar.", "multiplies {} by {}")
_with_scalar(
    "TMAXS", np.maximum, ARITHMETIC, "Raise each element to at least a scalar.", "puts the larger of {} and {}"
)
_with_scalar(
    "TMINS", np.minimum, ARITHMETIC, "Lower each element to at most a scalar.", "puts the smaller of {} and {}"
)
_with_scalar(
    "TLRELU", lambda x, slope: np.where(x > 0, x, x * slope), FLOATS,
    "Multiply the negative elements by a scalar.", "puts the leaky ReLU of {} with slope {}",
)  # fmt: skip


@instruction(pipe="V")
def TDIVS(call: Call, dst: Tile, dividend: Tile | float, divisor: Tile | float) -> Instruction:
    """Divide a tile by a scalar, or a scalar by a tile."""
    if isinstance(dividend, Tile) and not isinstance(divisor, Tile):
        value = dtypes.scalar(divisor, dividend.dtype)
        phrase = f"divides {dividend.name} by {float(value):g} into {dst.name}"
        return elementwise(call, lambda values: _divide(values, value), ARITHMETIC, phrase, dst, dividend)
    if isinstance(divisor, Tile) and not isinstance(dividend, Tile):
        value = dtypes.scalar(dividend, divisor.dtype)
        phrase = f"divides {float(value):g} by {divisor.name} into {dst.name}"
        return elementwise(call, lambda values: _divide(value, values), ARITHMETIC, phrase, dst, divisor)
    raise TypeError("TDIVS takes one tile and one number after its destination")


@instruction(pipe="V")
def TEXPANDS(call: Call, dst: Tile, scalar: float) -> Instruction:
    """Fill a tile's valid region with a scalar."""
    if dst.memory == "L1":
        raise call.unsupported("on a Mat tile")
    call.insist_in("UB", dst)
    call.require_dtype(dst, _ANY)
    value, out = dtypes.scalar(scalar, dst.dtype), dst.valid_region()
    cycles = call.target.costs.vector_cycles(call.op, out.pattern.size_bytes)
    return Instruction("V", cycles, f"fills {dst.name} with {float(value):g}", writes=(out,), compute=lambda: value)

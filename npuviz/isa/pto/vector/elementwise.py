"""Vector instructions that work element by element."""

from collections.abc import Sequence

import numpy as np

from npuviz.isa import arithmetic, dtypes, halves
from npuviz.isa.arithmetic import Function, bitwise, divide, in_float32, shifted
from npuviz.isa.base import Barrier, Instruction
from npuviz.isa.dtypes import is_float, number_text
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile
from npuviz.isa.pto import in_place, inner_flags
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import (
    LONGS,
    Steps,
    check_apart,
    check_row_major,
    check_types,
    check_valid,
    insist_dtype,
    scratch,
    scratch_rows,
    step,
)
from npuviz.isa.table import Call, declare, instruction, shape_text

# These do not look at the layout, and so also work on column-major tiles whose valid elements are consecutive.
_ANY_LAYOUT = ("TADDS", "TSUBS", "TMULS", "TDIVS", "TMAXS", "TMINS", "TLRELU", "TRECIP", "TNEG", "TSHLS", "TSHRS")


def _is_one_run(tile: Tile) -> bool:
    return tile.layout == "DN" and (tile.cols == 1 or tile.valid == (tile.rows, tile.cols))


def check_extents(call: Call, dst: Tile, *sources: Tile) -> None:
    """The destination's valid region governs every operand."""
    if call.op in call.rules.skipped_unless_regions_match and 0 not in dst.valid:
        for source in sources:
            call.insist(
                source.valid == dst.valid,
                f"does nothing on {call.target.name}, because `{dst.name}` has {shape_text(dst.valid)} valid elements "
                f"and `{source.name}` has {shape_text(source.valid)}",
                "make the tiles' valid regions agree",
            )
    check_valid(call, dst.valid, *sources)


def elementwise(
    call: Call,
    function: Function,
    phrase: str,
    dst: Tile,
    *operands: Tile | float,
    clobbers: Sequence[Access] = (),
    barrier: Barrier | None = None,
) -> Instruction:
    """Apply `function` to tiles and scalars of the destination's type. `phrase` has a {} for each operand."""
    tiles = [operand for operand in operands if isinstance(operand, Tile)]
    if call.op in _ANY_LAYOUT and all(_is_one_run(tile) for tile in (dst, *tiles)):
        call.insist_in("UB", dst, *tiles)
    else:
        check_row_major(call, dst, *tiles)
    check_types(call, call.dtypes(), dst, *tiles)
    check_extents(call, dst, *tiles)
    scalars = {at: dtypes.scalar(value, dst.dtype) for at, value in enumerate(operands) if not isinstance(value, Tile)}

    def compute(*values: dtypes.Array) -> dtypes.Array:
        remaining = iter(values)
        return function(*(scalars[at] if at in scalars else next(remaining) for at in range(len(operands))))

    names = [value.name if isinstance(value, Tile) else number_text(scalars[at]) for at, value in enumerate(operands)]
    work = step(
        call,
        f"{phrase.format(*names)} into {dst.name}",
        [tile.region(*dst.valid) for tile in tiles],
        [dst.valid_region()],
        compute if scalars else function,
        clobbers=clobbers,
        barrier=barrier,
    )
    return in_place.check_own_tmp(call, work)


def _binary(name: str, function: Function, doc: str, phrase: str) -> None:
    def build(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
        return elementwise(call, function, phrase, dst, src0, src1)

    declare(name, "V", doc, build)


def _unary(name: str, function: Function, noun: str) -> None:
    def build(call: Call, dst: Tile, src: Tile) -> Instruction:
        return elementwise(call, function, f"puts the {noun} of {{}}", dst, src)

    declare(name, "V", f"Take the {noun} of each element.", build)


def _with_scalar(name: str, function: Function, doc: str, phrase: str, *, barrier: Barrier | None = None) -> None:
    def build(call: Call, dst: Tile, src: Tile, scalar: float) -> Instruction:
        if barrier:
            check_apart(call, dst, src)
        return elementwise(call, function, phrase, dst, src, scalar, barrier=barrier)

    declare(name, "V", doc, build)


def _shift(name: str, shift: np.ufunc, side: str) -> None:
    def build(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Steps:
        insist_dtype(call, dst, call.dtypes())
        return scalar_handover.on_scalar_pipe(call, elementwise(call, shifted(shift), phrase, dst, src0, src1))

    def by_scalar(call: Call, dst: Tile, src: Tile, scalar: int) -> Instruction:
        insist_dtype(call, dst, call.dtypes())
        return elementwise(call, shifted(shift), phrase, dst, src, scalar)

    phrase = f"shifts {{}} {side} by {{}}"
    declare(name, "V", f"Shift the first tile {side} by the second. On A2A3, pipe S does it while V waits.", build)
    declare(f"{name}S", "V", f"Shift a tile {side} by a scalar.", by_scalar)


_binary("TADD", halves.add, "Add two tiles.", "adds {} and {}")
_binary("TSUB", halves.subtract, "Subtract the second tile from the first.", "puts {} minus {}")
_binary("TMUL", halves.multiply, "Multiply two tiles.", "multiplies {} by {}")
_binary("TDIV", divide, "Divide the first tile by the second.", "divides {} by {}")
_binary("TMAX", np.maximum, "Take the larger of each pair.", "puts the larger of {} and {}")
_binary("TMIN", np.minimum, "Take the smaller of each pair.", "puts the smaller of {} and {}")
_binary("TAND", bitwise(np.bitwise_and), "Take the bitwise AND of two tiles.", "puts {} AND {}")
_binary("TOR", bitwise(np.bitwise_or), "Take the bitwise OR of two tiles.", "puts {} OR {}")
_shift("TSHL", np.left_shift, "left")
_shift("TSHR", np.right_shift, "right")

_unary("TABS", np.abs, "absolute value")
_unary("TNEG", np.negative, "negative")
_unary("TNOT", bitwise(np.invert), "bitwise NOT")
_unary("TRELU", arithmetic.relu, "ReLU")
_unary("TEXP", in_float32(np.exp), "exponential")
_unary("TLOG", in_float32(np.log), "natural logarithm")
_unary("TSQRT", np.sqrt, "square root")

_with_scalar("TADDS", np.add, "Add a scalar to a tile.", "adds {} and {}")
_with_scalar("TSUBS", np.subtract, "Subtract a scalar from a tile.", "puts {} minus {}")
_with_scalar("TMULS", np.multiply, "Multiply a tile by a scalar.", "multiplies {} by {}")
_with_scalar("TMAXS", np.maximum, "Raise each element to a scalar.", "puts the larger of {} and {}")
_with_scalar("TMINS", np.minimum, "Lower each element to a scalar.", "puts the smaller of {} and {}")
_with_scalar("TANDS", bitwise(np.bitwise_and), "AND a tile with a scalar.", "puts {} AND {}", barrier="inside")
_with_scalar("TORS", bitwise(np.bitwise_or), "OR a tile with a scalar.", "puts {} OR {}", barrier="inside")
_with_scalar(
    "TFMODS", np.fmod,
    "Take the remainder of division by a scalar, with the dividend's sign.", "puts {} fmod {}", barrier="pipe",
)  # fmt: skip
_with_scalar(
    "TLRELU",
    arithmetic.leaky_relu,
    "Multiply the negative elements by a scalar.",
    "puts the leaky ReLU of {} with slope {}",
)


def _reciprocal_root(x: dtypes.Array) -> dtypes.Array:
    return np.asarray(1 / np.sqrt(x))


@instruction(pipe="V")
def TRSQRT(call: Call, dst: Tile, src: Tile, tmp: Tile | None = None) -> Instruction:
    """Take the reciprocal square root of each element."""
    # Unless it is one operation, the root is rounded too.
    function = in_float32(_reciprocal_root) if call.rules.has_reciprocal_root and not tmp else _reciprocal_root
    phrase = "puts the reciprocal square root of {}"
    used = scratch(call, tmp, BLOCK_BYTES)
    return elementwise(call, function, phrase, dst, src, clobbers=used, barrier="inside" if tmp else None)


@instruction(pipe="V")
def TDIVS(call: Call, dst: Tile, dividend: Tile | float, divisor: Tile | float) -> Steps:
    """Divide a tile by a scalar, or a scalar by a tile. Pipe S divides integers, once V has finished."""
    if isinstance(dividend, Tile) == isinstance(divisor, Tile):
        raise TypeError("TDIVS takes one tile and one number after its destination")
    # In place, PTO multiplies by the reciprocal, which is one operation.
    is_staged = not isinstance(dividend, Tile) or dividend.address != dst.address
    barrier: Barrier | None = "inside" if is_staged else None
    work = elementwise(call, divide, "divides {} by {}", dst, dividend, divisor, barrier=barrier)
    if not is_float(dst.dtype):
        if call.rules.vector_needs_scalar_help or dst.dtype in LONGS:
            return scalar_handover.on_scalar_pipe(call, work)
        return inner_flags.relay(call, "V", inner_flags.as_scalar(call, work))  # V does not wait for the result
    if isinstance(divisor, Tile):
        check_apart(call, dst, divisor)
    return work


@instruction(pipe="V")
def TRECIP(call: Call, dst: Tile, src: Tile) -> Steps:
    """Take the reciprocal of each element."""
    return TDIVS(call, dst, 1, src)


def _whole_scratch(call: Call, tmp: Tile, dst: Tile) -> list[Access]:
    return scratch_rows(call, tmp, dst.valid_rows, dst.valid_cols * dst.dtype.itemsize)


def _staged(
    call: Call,
    function: Function,
    phrase: str,
    used: list[Access],
    dst: Tile,
    *operands: Tile | float,
    barrier: Barrier = "pipe",
) -> Instruction:
    check_apart(call, dst, *(operand for operand in operands if isinstance(operand, Tile)))
    return elementwise(call, function, phrase, dst, *operands, clobbers=used, barrier=barrier)


@instruction(pipe="V")
def TXOR(call: Call, dst: Tile, src0: Tile, src1: Tile, tmp: Tile) -> Instruction:
    """Take the bitwise XOR of two tiles."""
    used = _whole_scratch(call, tmp, dst)
    function = bitwise(np.bitwise_xor)
    check_apart(call, dst, src0, src1, severity="warning")
    return elementwise(call, function, "puts {} XOR {}", dst, src0, src1, clobbers=used, barrier="inside")


@instruction(pipe="V")
def TXORS(call: Call, dst: Tile, src: Tile, scalar: float, tmp: Tile) -> Instruction:
    """XOR a tile with a scalar."""
    used = _whole_scratch(call, tmp, dst)
    return _staged(call, bitwise(np.bitwise_xor), "puts {} XOR {}", used, dst, src, scalar, barrier="inside")


@instruction(pipe="V")
def TFMOD(call: Call, dst: Tile, src0: Tile, src1: Tile) -> Instruction:
    """Take the remainder of division, with the dividend's sign."""
    return _staged(call, np.fmod, "puts {} fmod {}", [], dst, src0, src1)


@instruction(pipe="V")
def TREM(call: Call, dst: Tile, src0: Tile, src1: Tile, tmp: Tile) -> Instruction:
    """Take the remainder of division, with the divisor's sign."""
    used = scratch(call, tmp, dst.cols * dst.dtype.itemsize + -(-dst.valid_cols // 8))
    return _staged(call, arithmetic.remainder, "puts {} modulo {}", used, dst, src0, src1)


@instruction(pipe="V")
def TREMS(call: Call, dst: Tile, src: Tile, scalar: float, tmp: Tile) -> Instruction:
    """Take the remainder of division by a scalar, with the divisor's sign."""
    used = scratch(call, tmp, dst.valid_cols * dst.dtype.itemsize)
    return _staged(call, arithmetic.remainder, "puts {} modulo {}", used, dst, src, scalar)


@instruction(pipe="V")
def TPRELU(call: Call, dst: Tile, src0: Tile, src1: Tile, tmp: Tile) -> Instruction:
    """Multiply the first tile's negative elements by the second tile."""
    check_apart(call, dst, src0)
    check_apart(call, dst, src1, severity="warning")
    used = scratch_rows(call, tmp, dst.valid_rows + 1, -(-dst.valid_cols // 8))
    if used:
        message = f"needs more valid rows in `{tmp.name}` than the {dst.valid_rows} of `{dst.name}`"
        help = "give it a row for each row's mask, and one more"
        if tmp.rows > dst.valid_rows:  # the row is there, and is used whether or not it is valid
            call.require(tmp.valid_rows > dst.valid_rows, f"{message}, or a debug build stops here", help, "warning")
        else:
            call.require(False, message, help)
    phrase = "puts the leaky ReLU of {} with slopes {}"
    return elementwise(call, arithmetic.leaky_relu, phrase, dst, src0, src1, clobbers=used, barrier="inside")


def _power(call: Call, dst: Tile, base: Tile, exp: Tile | float, tmp: Tile) -> Steps:
    used = _whole_scratch(call, tmp, dst) if is_float(dst.dtype) else []
    if is_float(dst.dtype):
        # The base is read again only to mend the results of zero and negative ones.
        check_apart(call, dst, base, severity="warning")
        check_apart(call, dst, *([exp] if isinstance(exp, Tile) else []))
    work = elementwise(call, arithmetic.power, "puts {} to the power {}", dst, base, exp, clobbers=used)
    return (
        scalar_handover.scalar_last(call, work) if is_float(dst.dtype) else scalar_handover.on_scalar_pipe(call, work)
    )


@instruction(pipe="V")
def TPOW(call: Call, dst: Tile, base: Tile, exp: Tile, tmp: Tile) -> Steps:
    """Raise the first tile to the powers in the second. On A2A3, pipes S and V wait for each other."""
    return _power(call, dst, base, exp, tmp)


@instruction(pipe="V")
def TPOWS(call: Call, dst: Tile, base: Tile, exp: float, tmp: Tile) -> Steps:
    """Raise a tile to a scalar power. On A2A3, pipes S and V wait for each other."""
    return _power(call, dst, base, exp, tmp)

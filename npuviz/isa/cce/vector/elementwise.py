"""Vector intrinsics that work lane by lane."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from npuviz.isa import dtypes, halves
from npuviz.isa.arithmetic import Function, in_float32, leaky_relu, relu
from npuviz.isa.base import Instruction
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import Repeated, Strided, counted_rows, insist_dtype, repeat_count
from npuviz.isa.cce.vector.lanes import REPEAT_BYTES, Lanes
from npuviz.isa.cce.vector.steps import add_bank_conflicts, cycles_like, declare_vector, idle, step, vector_intrinsic
from npuviz.isa.dtypes import F16, F32, I16, I32, I64, Array, cpp_name, number_text
from npuviz.isa.operands import Access, OnChip
from npuviz.isa.table import Call

# With a repeat stride of 0, these may take their own earlier results as their second source.
_ACCUMULATING = frozenset({"vadd", "vsub", "vmul", "vmax", "vmin", "vaddrelu", "vsubrelu"})
_ACCUMULATING_HELP = (
    "only Add, Sub, Mul, Max, Min, AddRelu and SubRelu on half, float or int32_t are sure to accumulate, "
    "with the destination as their second source"
)


def lane_by_lane(
    call: Call, like: str, phrase: str, function: Function, lanes: Lanes, dst: Strided, *sources: Strided
) -> Instruction:
    """`like` is the tile instruction that costs the same, and `phrase` has a place for each source."""
    if not lanes.total:
        return idle(call)
    write, reads = dst.cover(call, lanes), [source.cover(call, lanes) for source in sources]
    words = f"{phrase.format(*(source.start.name for source in sources))} into {dst.start.name}"
    passes = lanes.repeats * -(-lanes.per_repeat * dst.start.dtype.itemsize // REPEAT_BYTES)
    work = step(cycles_like(call, like, dst.start.dtype, passes), words, reads, [write], function)
    add_bank_conflicts(call, like, passes, work)
    is_carried = [_check_overlap(call, lanes, dst, write, *pair) for pair in zip(sources, reads, strict=True)]
    return overlap.in_turn(work, lanes, is_carried) if any(is_carried) or overlap.revisits(write) else work


def _check_overlap(call: Call, lanes: Lanes, dst: Strided, write: Access, source: Strided, read: Access) -> bool:
    """Say whether a repeat reads an earlier one's result through this source."""
    if not overlap.reads_earlier_result(write, lanes, read, lanes):
        overlap.check_within_repeats(call, write, read, lanes)
        return False
    may_accumulate = call.op in _ACCUMULATING and source.role == "src1" and dst.start.dtype != I16
    if may_accumulate and 0 in (dst.repeat_stride, source.repeat_stride):
        return True
    if dst.repeat_stride == source.repeat_stride == 0 and write.address == read.address:
        message = f"accumulates in `{dst.start.name}` from repeat to repeat, in a form that the vendor does not support"
        call.require(False, message, _ACCUMULATING_HELP, "warning")
    else:
        overlap.report_earlier_result(call, read)
    return True


def _starts(operands: Sequence[Strided]) -> list[OnChip]:
    return [operand.start for operand in operands]


def _plain(name: str, like: str, phrase: str, function: Function) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        given = Repeated.read(fields)
        insist_dtype(call, *_starts(given.operands))
        return lane_by_lane(call, like, phrase, function, given.lanes(call), *given.operands)

    declare_vector(name, build)


_plain("vadd", "TADD", "adds {} and {}", halves.add)
_plain("vsub", "TSUB", "takes {1} from {0}", halves.subtract)
_plain("vmul", "TMUL", "multiplies {} by {}", halves.multiply)
_plain("vdiv", "TDIV", "divides {} by {}", np.divide)
_plain("vmax", "TMAX", "takes the larger of {} and {}", np.maximum)
_plain("vmin", "TMIN", "takes the smaller of {} and {}", np.minimum)
_plain("vaddrelu", "TADD", "puts the ReLU of {} + {}", lambda a, b: relu(a + b))
_plain("vsubrelu", "TSUBRELU", "puts the ReLU of {} - {}", lambda a, b: relu(a - b))
_plain("vexp", "TEXP", "puts the exponential of {}", np.exp)
_plain("vln", "TLOG", "puts the logarithm of {}", np.log)
_plain("vabs", "TABS", "puts the absolute value of {}", np.abs)
_plain("vrec", "TRSQRT", "puts the reciprocal of {}", np.reciprocal)
_plain("vsqrt", "TSQRT", "puts the square root of {}", np.sqrt)
_plain("vrsqrt", "TRSQRT", "puts the reciprocal square root of {}", in_float32(lambda x: 1 / np.sqrt(x)))
_plain("vrelu", "TRELU", "puts the ReLU of {}", relu)
_plain("vnot", "TNOT", "puts the inverted bits of {}", np.invert)


@vector_intrinsic("vcopy")
def _copy(call: Call, *fields: Any) -> Instruction:
    given = Repeated.read(fields)
    insist_dtype(call, *_starts(given.operands))
    lanes = (
        counted_rows(call, given.mask, repeat_count(call, given.repeats))
        if given.mask.is_counter
        else given.lanes(call)
    )
    return lane_by_lane(call, "TMOV", "copies {}", np.asarray, lanes, *given.operands)


def _bitwise(name: str, like: str, sign: str, function: Function) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        given = Repeated.read(fields)
        start = given.operands[0].start
        call.require_dtype(start, call.dtypes())
        message = f"counts 16-bit elements, although `{start.name}` holds {cpp_name(start.dtype)}"
        call.require(start.dtype.itemsize != 4, message, "its count must be twice the number of elements", "note")
        given = given._replace(operands=tuple(operand.as_bits(2) for operand in given.operands))
        return lane_by_lane(call, like, f"puts {{}} {sign} {{}}", function, given.lanes(call), *given.operands)

    declare_vector(name, build)


_bitwise("vand", "TAND", "&", np.bitwise_and)
_bitwise("vor", "TOR", "|", np.bitwise_or)


def _with_scalar(name: str, like: str, phrase: str, function: Function) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        given = Repeated.read(fields[:-1])
        insist_dtype(call, *_starts(given.operands))
        value = dtypes.scalar(fields[-1], given.operands[0].start.dtype)
        words = phrase.format("{}", number_text(value))
        return lane_by_lane(call, like, words, lambda x: function(x, value), given.lanes(call), *given.operands)

    declare_vector(name, build)


_with_scalar("vadds", "TADDS", "adds {} and {}", np.add)
_with_scalar("vmuls", "TMULS", "multiplies {} by {}", np.multiply)
_with_scalar("vmaxs", "TMAXS", "takes the larger of {} and {}", np.maximum)
_with_scalar("vmins", "TMINS", "takes the smaller of {} and {}", np.minimum)
_with_scalar("vlrelu", "TLRELU", "puts the leaky ReLU of {}, with a slope of {},", leaky_relu)


def _shift(call: Call, given: Repeated, distance: float, direction: str, function: Function) -> Instruction:
    insist_dtype(call, *_starts(given.operands))
    width = 8 * given.operands[0].start.dtype.itemsize
    call.require(0 <= distance <= width, f"shifts by {distance:g} bits", f"it can shift by 0 to {width}")
    bits = int(distance) if 0 <= distance <= width else width
    phrase = f"shifts {{}} {direction} by {bits}"
    return lane_by_lane(
        call, "TSHLS", phrase, lambda x: function(x.astype(I64), bits), given.lanes(call), *given.operands
    )


@vector_intrinsic("vshl")
def _shift_left(call: Call, *fields: Any) -> Instruction:
    return _shift(call, Repeated.read(fields[:-1]), fields[-1], "left", np.left_shift)


@vector_intrinsic("vshr")
def _shift_right(call: Call, *fields: Any) -> Instruction:
    """Signed integers may be rounded, by adding the last bit that is shifted out."""
    given, (distance, rounds) = Repeated.read(fields[:-2]), fields[-2:]
    if rounds and given.operands[0].start.dtype in (I16, I32):
        return _shift(call, given, distance, "right, with rounding,", lambda x, bits: x + (1 << bits >> 1) >> bits)
    return _shift(call, given, distance, "right", np.right_shift)


def _onto_destination(call: Call, given: Repeated, like: str, phrase: str, function: Function) -> Instruction:
    """The destination is a source too. One of float may take sources of half."""
    dst, *sources = given.operands
    widens = call.op in ("vmla", "vaxpy") and (dst.start.dtype, sources[0].start.dtype) == (F32, F16)
    insist_dtype(call, *_starts(sources if widens else given.operands))

    def compute(old: Array, *values: Array) -> Array:
        return function(old, *(value.astype(old.dtype, copy=False) for value in values))

    return lane_by_lane(call, like, phrase, compute, given.lanes(call), dst, *given.operands)


def _fused(name: str, like: str, phrase: str, function: Function) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        return _onto_destination(call, Repeated.read(fields), like, phrase, function)

    declare_vector(name, build)


_fused("vmla", "TMULADDDST", "puts {1} * {2} + {0}", lambda old, a, b: a * b + old)
_fused("vmadd", "TFUSEDMULADD", "puts {1} * {0} + {2}", lambda old, a, b: a * old + b)
_fused("vmaddrelu", "TFUSEDMULADDRELU", "puts the ReLU of {1} * {0} + {2}", lambda old, a, b: relu(a * old + b))


@vector_intrinsic("vaxpy")
def _add_multiple(call: Call, *fields: Any) -> Instruction:
    given = Repeated.read(fields[:-1])
    factor = dtypes.scalar(fields[-1], given.operands[1].start.dtype)
    phrase = f"puts {{}} + {number_text(factor)} * {{}}"
    return _onto_destination(call, given, "TAXPY", phrase, lambda old, x: old + x * factor)

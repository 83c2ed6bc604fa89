"""Vector intrinsics that change the element type."""

from dataclasses import replace
from typing import Any

import numpy as np

from npuviz.isa.arithmetic import Function, relu
from npuviz.isa.base import Instruction
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.elementwise import lane_by_lane
from npuviz.isa.cce.vector.fields import Repeated, Strided
from npuviz.isa.cce.vector.lanes import Lanes
from npuviz.isa.cce.vector.steps import cycles_like, declare_vector, idle, run_at, step, vector_intrinsic
from npuviz.isa.dtypes import BF16, F16, F32, I4, I8, I16, I32, I64, U8, U16, U32, U64, Array, DType, cpp_name, is_float
from npuviz.isa.operands import BLOCK_BYTES, OnChip, reserved_scratch
from npuviz.isa.rounding import RoundMode, convert, packed_nibbles, to_whole, unpacked_nibbles
from npuviz.isa.table import Call

# In the order of Ascend C's RoundMode, which is not PTO's. A letter ends the intrinsic's name, but for the first.
_MODES = tuple(RoundMode[f"CAST_{name}"] for name in "NONE RINT FLOOR CEIL ROUND TRUNC ODD".split())
_LETTERS = "-rfcazo"
_TYPES = {"f32": F32, "f16": F16, "bf16": BF16, "s64": I64, "s32": I32, "s16": I16, "s8": I8, "u8": U8, "s4": I4}
# The intrinsics that there are, by source and destination.
_CONVERSIONS = {
    "f32": {"f32": "rfcaz", "f16": "-rfcazo", "bf16": "rfcaz", "s64": "rfcaz", "s32": "rfcaz", "s16": "rfcaz"},
    "f16": {"f32": "-", "s32": "rfcaz", "s16": "rfcaz", "s8": "-rfcaz", "u8": "-rfcaz", "s4": "-rfcaz"},
    "bf16": {"f32": "-", "s32": "rfcaz"},
    "s64": {"f32": "rfcaz", "s32": "-"},
    "s32": {"f32": "-rfcaz", "s64": "-", "s16": "-"},
    "s16": {"f32": "-", "f16": "-rfcaz"},
    "s8": {"f16": "-"},
    "u8": {"f16": "-"},
    "s4": {"f16": "-"},
}
_MODES_OF = {
    (_TYPES[src], _TYPES[dst]): [_MODES[_LETTERS.index(letter)] for letter in letters]
    for src, targets in _CONVERSIONS.items()
    for dst, letters in targets.items()
}
_UNSET_SCALE = -1  # what include/npuviz/cce/vector/convert.hpp starts the register with


def _narrowed(x: Array, dtype: DType, mode: RoundMode = RoundMode.CAST_RINT) -> Array:
    """Integers saturate, and floats overflow to infinity."""
    return convert(x, dtype, mode, saturate=not is_float(dtype))


def _convert(call: Call, given: Repeated, mode: RoundMode) -> Instruction:
    dst, src = given.operands
    lanes, dtype = given.lanes(call), dst.start.dtype
    if I4 in (dtype, src.start.dtype):
        return _nibbles(call, lanes, dst, src, mode)

    def compute(x: Array) -> Array:
        return to_whole(x, mode) if x.dtype == dtype else _narrowed(x, dtype, mode)

    phrase = "rounds {}" if dtype == src.start.dtype else f"converts {{}} to {cpp_name(dtype)}"
    return lane_by_lane(call, "TCVT", phrase, compute, lanes, dst, src)


def _nibbles(call: Call, lanes: Lanes, dst: Strided, src: Strided, mode: RoundMode) -> Instruction:
    pairs = lanes.grouped(2)
    help = "a byte holds two int4b_t, so the count must be even, and a mask must take both or neither"
    call.insist(2 * pairs.total == lanes.total, "is given half of a pair of int4b_t", help)
    if not lanes.total:
        return idle(call)
    cycles = cycles_like(call, "TCVT", F16, lanes.repeats)
    phrase = f"converts {src.start.name} to {cpp_name(dst.start.dtype)} into {dst.start.name}"
    if dst.start.dtype == I4:
        read, write = src.cover(call, lanes), dst.as_bits(1).cover(call, pairs)
        overlap.check_repeats_apart(call, write, pairs, read, lanes)
        return step(
            *(cycles, phrase, [read], [write]),
            lambda x: packed_nibbles(x, mode),
            lambda marks: np.maximum(marks[:, ::2], marks[:, 1::2]),
        )
    read, write = src.as_bits(1).cover(call, pairs), dst.cover(call, lanes)
    overlap.check_repeats_apart(call, write, lanes, read, pairs)
    return step(cycles, phrase, [read], [write], unpacked_nibbles, lambda marks: marks.repeat(2, axis=1))


def _declare_conversion(src_name: str, dst_name: str, letter: str) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        given = Repeated.read(fields)
        typed = (
            operand._replace(start=operand.start._replace(dtype=_TYPES[name]))
            for operand, name in zip(given.operands, (dst_name, src_name), strict=True)
        )
        return _convert(call, given._replace(operands=tuple(typed)), _MODES[_LETTERS.index(letter)])

    declare_vector(f"vconv_{src_name}2{dst_name}{letter.strip('-')}", build)


for _src, _targets in _CONVERSIONS.items():
    for _dst, _letters in _targets.items():
        for _letter in _letters:
            _declare_conversion(_src, _dst, _letter)


@vector_intrinsic("any conversion")
def _cast(call: Call, *fields: Any) -> Instruction:
    """Cast picks the intrinsic by its types and its RoundMode. Where there is none, it does nothing."""
    given, (mode, scale) = Repeated.read(fields[:-2]), fields[-2:]
    dst, src = (operand.start.dtype for operand in given.operands)
    if (src, dst) == (I32, F16):
        return _scaled_to_half(call, *fields[:-2], scale)
    possible = [to for source, to in (*_MODES_OF, (I32, F16)) if source == src]
    pair = f"{cpp_name(src)} to {cpp_name(dst)}"
    help = f"{cpp_name(src)} converts to {', '.join(map(cpp_name, possible)) or 'nothing'}"
    call.insist(dst in possible, f"cannot convert {pair} on {call.target.name}", help)
    call.insist(0 <= mode < len(_MODES), f"is given {mode}, which is no RoundMode")
    modes = _MODES_OF[src, dst]
    message = f"cannot convert {pair} with {_MODES[mode].name}, and so does nothing"
    call.insist(_MODES[mode] in modes, message, f"it takes {', '.join(item.name for item in modes)}")
    return _convert(call, given, _MODES[mode])


def _require_scale(call: Call, register: int) -> None:
    message = "uses a scale that the kernel has not set, and so whatever an earlier kernel left"
    call.require(register != _UNSET_SCALE, message, "call `SetDeqScale` or `set_deqscale` first")


def _half_scale(call: Call, register: int) -> Array:
    _require_scale(call, register)
    return np.array(register & 0xFFFF, U16).view(F16).astype(F32)


@vector_intrinsic("vconv_deq")
def _scaled_to_half(call: Call, *fields: Any) -> Instruction:
    given, scale = Repeated.read(fields[:-1]), _half_scale(call, fields[-1])
    _insist_types(call, given, {I32: (F16,)})
    phrase = f"converts {{}} * {scale:g} to half"
    return lane_by_lane(call, "TCVT", phrase, lambda x: x.astype(F32) * scale, given.lanes(call), *given.operands)


@vector_intrinsic("add, scale and relu")
def _add_scale_relu(call: Call, *fields: Any) -> Instruction:
    """AddDeqRelu keeps its partial results in its sources, and in the scratch at the end of UB."""
    given, scale = Repeated.read(fields[:-1]), _half_scale(call, fields[-1])
    _insist_types(call, given, {I32: (F16,)})
    lanes, phrase = given.lanes(call), f"puts the ReLU of ({{}} + {{}}) * {scale:g}"
    work = lane_by_lane(
        call, "TADDDEQRELU", phrase, lambda a, b: relu((a + b).astype(F32) * scale), lanes, *given.operands
    )
    used = (*work.reads, reserved_scratch(min(4 * lanes.total, 8 * 1024)))
    return replace(work, clobbers=used, barrier="pipe") if lanes.total else work


def _insist_types(call: Call, given: Repeated, allowed: dict[DType, tuple[DType, ...]]) -> None:
    dst, src, *others = (operand.start.dtype for operand in given.operands)
    pairs = ", ".join(f"{cpp_name(source)} into {cpp_name(to)}" for source in allowed for to in allowed[source])
    holds = dst in allowed.get(src, ()) and all(other == src for other in others)
    call.insist(holds, f"cannot turn {cpp_name(src)} into {cpp_name(dst)}", f"it turns {pairs}")


def _narrowing(name: str, phrase: str, function: Function, allowed: dict[DType, tuple[DType, ...]]) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        given = Repeated.read(fields)
        _insist_types(call, given, allowed)
        dtype = given.operands[0].start.dtype

        def compute(a: Array, b: Array) -> Array:
            return _narrowed(function(a.astype(F32), b.astype(F32)), dtype)

        return lane_by_lane(call, "TADDRELUCONV", phrase, compute, given.lanes(call), *given.operands)

    declare_vector(name, build)


def _declare_narrowing(stem: str, phrase: str, function: Function, pairs: str) -> None:
    """There is an intrinsic for each pair of types, and a step for Ascend C's call that takes them all."""
    allowed: dict[DType, tuple[DType, ...]] = {}
    for pair in pairs.split():
        src, dst = pair.split(">")
        _narrowing(f"{stem}_{src}2{dst}", phrase, function, {_TYPES[src]: (_TYPES[dst],)})
        allowed[_TYPES[src]] = (*allowed.get(_TYPES[src], ()), _TYPES[dst])
    _narrowing(f"any {stem}", phrase, function, allowed)


_declare_narrowing("vaddreluconv", "puts the ReLU of {} + {}", lambda a, b: relu(a + b), "f32>f16 f16>s8 s16>s8")
_declare_narrowing("vsubreluconv", "puts the ReLU of {} - {}", lambda a, b: relu(a - b), "f32>f16 f16>s8 s16>s8")
_declare_narrowing("vmulconv", "multiplies {} by {}", np.multiply, "f16>s8 f16>u8")


def _quantised(x: Array, settings: Array) -> Array:
    """A 64-bit setting has a float scale, of which 19 bits count, a 9-bit offset, and a bit for a signed result."""
    scale = (settings & 0xFFFFE000).astype(U32).view(F32)
    offset = (settings.view(I64) << 18) >> 55
    shifted = np.clip(np.rint(x.astype(F32) * scale), -256, 255).astype(I64) + offset
    return np.asarray(np.where(settings >> 46 & 1, np.clip(shifted, -128, 127), np.clip(shifted, 0, 255)))


def _declare_quantising(name: str, has_table: bool, upper_half: bool) -> None:
    def build(call: Call, *fields: Any) -> Instruction:
        """Each block of 16 sources fills half of a block. A table has a setting for each of the 16."""
        given, register = Repeated.read(fields[:-1]), fields[-1]
        _insist_types(call, given, {I16: (I8, U8)})
        _require_scale(call, register)
        (dst, src), lanes = given.operands, given.lanes(call)
        if not lanes.total:
            return idle(call)
        write, read = dst.cover(call, lanes, per_block=16), src.cover(call, lanes)
        write = write._replace(address=write.address + 16 * upper_half)
        overlap.check_repeats_apart(call, write, lanes, read, lanes)
        cycles, phrase = (
            cycles_like(call, "TCVT", I16, lanes.repeats),
            f"quantises {src.start.name} into {dst.start.name}",
        )
        if not has_table:
            return step(cycles, phrase, [read], [write], lambda x: _quantised(x, np.array([register], I64).view(U64)))
        table = run_at(OnChip("UB", (register & 0x3FFF) * BLOCK_BYTES, U64), 16)
        entry = np.nonzero(lanes.active())[1].reshape(lanes.shape) % 16
        return step(
            *(cycles, phrase, [read, table], [write]),
            lambda x, settings: _quantised(x, settings[0, entry]),
            lambda marks, settings: np.maximum(marks, settings[0, entry]),
        )

    declare_vector(name, build)


_declare_quantising("vconv_deqs162b8l", has_table=False, upper_half=False)
_declare_quantising("vconv_deqs162b8h", has_table=False, upper_half=True)
_declare_quantising("vconv_vdeqs162b8l", has_table=True, upper_half=False)
_declare_quantising("vconv_vdeqs162b8h", has_table=True, upper_half=True)

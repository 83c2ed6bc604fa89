"""Comparisons, which make a bit for each lane. The first lane has a byte's lowest bit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import Repeated, Strided, insist_dtype
from npuviz.isa.cce.vector.lanes import Lanes
from npuviz.isa.cce.vector.registers import COMPARE_MASK
from npuviz.isa.cce.vector.steps import cycles_like, declare_vector, idle, step
from npuviz.isa.dtypes import I32, U8, Array, number_text
from npuviz.isa.operands import Access
from npuviz.isa.table import Call

_TESTS = {
    "lt": ("<", np.less),
    "gt": (">", np.greater),
    "eq": ("==", np.equal),
    "le": ("<=", np.less_equal),
    "ge": (">=", np.greater_equal),
    "ne": ("!=", np.not_equal),
}


def _test(call: Call, mode: str, sources: Sequence[Strided], scalar: float | None) -> tuple[str, Function]:
    """Give the test that the device really makes, in words and as a function of the sources."""
    first, *others = (source.start for source in sources)
    insist_dtype(call, first, *others)
    if first.dtype == I32 and mode != "eq":
        message = f"tests int32_t for equality on {call.target.name}, although {mode.upper()} is asked for"
        call.require(False, message, "convert the operands to float first")
        mode = "eq"
    sign, test = _TESTS[mode]
    if scalar is None:
        return f"{first.name} {sign} {others[0].name}", test
    value = dtypes.scalar(scalar, first.dtype)
    return f"{first.name} {sign} {number_text(value)}", lambda x: test(x, value)


def _marking(call: Call, phrase: str, test: Function, lanes: Lanes, reads: list[Access], write: Access) -> Instruction:
    def compute(*values: Array) -> Array:
        return np.packbits(lanes.spread(test(*values), False), axis=1, bitorder="little")

    def flow(*marks: Array) -> Array:
        return np.asarray(lanes.spread(worst_in_place(*marks), 0).reshape(lanes.repeats, -1, 8).max(axis=2))

    cycles = cycles_like(call, "TCMP" if len(reads) > 1 else "TCMPS", reads[0].pattern.dtype, lanes.repeats)
    return step(cycles, phrase, reads, [write], compute, flow)


def _compare(call: Call, mode: str, given: Repeated, scalar: float | None, counted: bool) -> Instruction:
    """It works on whole repeats whatever the mask is, and packs their bits whatever the destination's strides are."""
    dst, *sources = given.operands
    words, test = _test(call, mode, sources, scalar)
    masked = given._replace(operands=tuple(sources)).lanes(call)
    lanes = Lanes.full(masked.per_repeat, masked.repeats)
    if counted and (left_over := masked.total % lanes.per_repeat):
        message = f"leaves out the last {left_over} of its {masked.total:,} elements, as it takes whole repeats only"
        call.require(False, message, f"round the count up to a multiple of {lanes.per_repeat}", "warning")
        lanes = lanes._replace(repeats=lanes.repeats - 1)
    if not lanes.total:
        return idle(call)
    call.require_aligned(dst.start)
    reads, octets = [source.cover(call, lanes) for source in sources], lanes.grouped(8)
    write = dst.start.covering(octets.packed(U8))
    for read in reads:
        overlap.check_repeats_apart(call, write, octets, read, lanes)
    return _marking(call, f"marks in {dst.start.name} where {words}", test, lanes, reads, write)


def _declare_comparisons(mode: str) -> None:
    def of_tensors(call: Call, *fields: Any, counted: bool = False) -> Instruction:
        return _compare(call, mode, Repeated.read(fields), None, counted)

    def with_scalar(call: Call, *fields: Any, counted: bool = False) -> Instruction:
        return _compare(call, mode, Repeated.read(fields[:-1]), fields[-1], counted)

    def into_register(call: Call, *fields: Any) -> Instruction:
        """It takes one repeat. The record's destination only keeps the sources in their places."""
        given = Repeated.read(fields)
        sources, masked = given.operands[1:], given.lanes(call)
        words, test = _test(call, mode, sources, None)
        lanes = masked._replace(repeats=min(masked.repeats, 1), last_bits=masked.bits)
        if not lanes.total:
            return idle(call)
        reads, write = [source.cover(call, lanes) for source in sources], COMPARE_MASK.holding(U8)
        phrase = f"marks in the compare mask where {words}"
        return _marking(call, phrase, test, lanes._replace(per_repeat=8 * COMPARE_MASK.size_bytes), reads, write)

    declare_vector(f"vcmpv_{mode}", of_tensors)
    declare_vector(f"vcmpvs_{mode}", with_scalar)
    declare_vector(f"vcmp_{mode}", into_register)


for _mode in _TESTS:
    _declare_comparisons(_mode)

"""Selection between two sources, by the bits that a comparison makes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction, worst_of_all
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import Repeated, Strided, insist_dtype
from npuviz.isa.cce.vector.lanes import REPEAT_BYTES, Lanes
from npuviz.isa.cce.vector.registers import COMPARE_MASK
from npuviz.isa.cce.vector.steps import cycles_like, deferred, idle, step, vector_intrinsic
from npuviz.isa.dtypes import U8, U32, Array, number_text
from npuviz.isa.operands import Access, OnChip, reserved_scratch
from npuviz.isa.table import Call

_SAME_BITS, _WITH_SCALAR, _RUNNING_BITS = range(3)  # the values of SELMODE


def _select(
    call: Call,
    lanes: Lanes,
    operands: Sequence[Strided],
    bits: OnChip | None,
    other: Array | Access | None,
    *used: Access,
) -> Instruction:
    """Without `bits`, every repeat goes by the compare mask. `other` is a scalar, or the place of one."""
    dst, *sources = operands
    octets = lanes.grouped(8)
    if bits:
        call.require_aligned(bits)
        chooser, chooser_name = bits.covering(octets.packed(U8)), bits.name
    else:
        elements = octets.laid_out(U8, REPEAT_BYTES // 8, 0)
        chooser, chooser_name = COMPARE_MASK.holding(U8)._replace(pattern=elements), COMPARE_MASK.name
    write, reads = dst.cover(call, lanes), [source.cover(call, lanes) for source in sources]
    for read in reads:
        overlap.check_repeats_apart(call, write, lanes, read, lanes)
    otherwise = sources[1].start.name if other is None else "a scalar"
    if isinstance(other, Access):
        reads.append(other)
    elif other is not None:
        otherwise = number_text(other)

    def chosen(octet_values: Array) -> Array:
        return lanes.pick(np.unpackbits(octets.spread(octet_values, 0), axis=1, bitorder="little"))

    work = step(
        cycles_like(call, "TSEL", dst.start.dtype, lanes.repeats),
        f"takes {sources[0].start.name} where {chooser_name} is set and {otherwise} elsewhere, into {dst.start.name}",
        [chooser, *reads],
        [write],
        lambda octet_values, a, b=other: np.where(chosen(octet_values), a, b),
        worst_of_all,
        clobbers=used,
    )

    def resolve(octet_values: Array, *_: Array) -> Instruction:
        """Garbage on the side that is not chosen goes nowhere, so the flow depends on the bits."""
        takes_first = chosen(octet_values)

        def flow(octet_marks: Array, a: Array, b: Array | int = 0) -> Array:
            bit_marks = lanes.pick(octets.spread(octet_marks, 0).repeat(8, axis=1))
            return np.asarray(np.maximum(bit_marks, np.where(takes_first, a, b)))

        return replace(work, flow=flow)

    return replace(work, resolve=resolve)


def _selection_lanes(call: Call, given: Repeated, tensors: Sequence[Strided], mode: int) -> Lanes:
    call.insist(0 <= mode <= _RUNNING_BITS, f"is given {mode}, which is no SELMODE")
    insist_dtype(call, *(operand.start for operand in tensors))
    return given._replace(operands=tuple(tensors)).lanes(call)


@vector_intrinsic("vsel")
def _select_by_register(call: Call, *fields: Any) -> Instruction:
    """The compare mask holds the bits in mode 0, the scalar in mode 1, and the address of the bits in mode 2."""
    given, mode = Repeated.read(fields[:-1]), fields[-1]
    dst, first, second = given.operands
    lanes = _selection_lanes(call, given, (dst, first) if mode == _WITH_SCALAR else given.operands, mode)
    if not lanes.total:
        return idle(call)
    if mode == _SAME_BITS:
        return _select(call, lanes, given.operands, None, None)
    if mode == _WITH_SCALAR:
        return _select(call, lanes, (dst, first), second.start, COMPARE_MASK.holding(dst.start.dtype, 1))

    def resolve(call: Call, address: Array) -> Instruction:
        return _select(call, lanes, given.operands, OnChip("UB", int(address[0, 0]), U8), None)

    cycles = cycles_like(call, "TSEL", dst.start.dtype, lanes.repeats)
    return deferred(call, cycles, f"selects into {dst.start.name}", [COMPARE_MASK.holding(U32, 1)], resolve)


@vector_intrinsic("select by tensor")
def _select_by_tensor(call: Call, *fields: Any) -> Instruction:
    """Select in modes 1 and 2. It loads the compare mask by way of the scratch at the end of UB."""
    given, (mode, bits, scalar) = Repeated.read(fields[:-3]), fields[-3:]
    lanes, dtype = _selection_lanes(call, given, given.operands, mode), given.operands[0].start.dtype
    has_scalar = len(given.operands) == 2
    wanted = "VSEL_TENSOR_SCALAR_MODE" if has_scalar else "VSEL_TENSOR_TENSOR_MODE"
    message = f"is given a {'scalar' if has_scalar else 'tensor'} as src1, which its selMode does not take"
    call.insist(has_scalar == (mode == _WITH_SCALAR), message, f"give it SELMODE::{wanted}")
    if not lanes.total:
        return idle(call)
    used = reserved_scratch(32 * (dtype.itemsize if has_scalar else 4))
    other = dtypes.scalar(scalar, dtype) if has_scalar else None
    return _select(call, lanes, given.operands, bits, other, used)

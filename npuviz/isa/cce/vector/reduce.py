"""Sums and extremes of each pair of lanes, each block, each repeat, or all the repeats."""

from typing import Any, NamedTuple

import numpy as np

from npuviz.isa.arithmetic import Function
from npuviz.isa.base import Instruction, worst_of_all
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import MAX_ELEMENTS, Repeated, Strided, insist_dtype, lane_bits
from npuviz.isa.cce.vector.lanes import BLOCKS, REPEAT_BYTES, Lanes
from npuviz.isa.cce.vector.registers import EXTREME, SUM, as_words
from npuviz.isa.cce.vector.steps import cycles_like, declare_vector, idle, run_at, step, vector_intrinsic
from npuviz.isa.dtypes import U32, UNSIGNED, Array, DType
from npuviz.isa.operands import BLOCK_BYTES, Access, round_up
from npuviz.isa.table import Call

_VALUE_INDEX, _INDEX_VALUE, _ONLY_VALUE, _ONLY_INDEX = range(4)  # the values of Order_t and of ReduceOrder


class _Reduction(NamedTuple):
    noun: str
    neutral: float  # what a masked lane counts as
    along_rows: Function


def _tree_sum(rows: Array) -> Array:
    """Add neighbours until one is left, rounding each sum. The rows' length is a power of two."""
    while rows.shape[-1] > 1:
        rows = rows[..., ::2] + rows[..., 1::2]
    return rows[..., 0]


_SUM = _Reduction("sum", 0, _tree_sum)
_MAXIMUM = _Reduction("maximum", -np.inf, lambda rows: rows.max(axis=-1))
_MINIMUM = _Reduction("minimum", np.inf, lambda rows: rows.min(axis=-1))
_BY_NUMBER = (_SUM, _MAXIMUM, _MINIMUM)  # the values of ReduceType


def _operands(call: Call, given: Repeated) -> tuple[Strided, Strided, Lanes]:
    dst, src = given.operands
    insist_dtype(call, src.start, dst.start)
    return dst, src, given.lanes(call)


def _results(call: Call, dst: Strided, results: Lanes, dtype: DType, alignment_bytes: int = 0) -> Access:
    """The destination's stride counts the results of a whole repeat."""
    repeat_bytes = results.per_repeat * dtype.itemsize
    call.require_aligned(dst.start, alignment_bytes or repeat_bytes)
    stride = call.field("dstRepStride", dst.repeat_stride, 16) if results.repeats > 1 else 1
    return dst.start.covering(results.laid_out(dtype, BLOCK_BYTES, stride * repeat_bytes))


def _of_groups(call: Call, given: Repeated, reduction: _Reduction, group: str) -> Instruction:
    """A group with no active lane writes nothing."""
    dst, src, lanes = _operands(call, given)
    if not lanes.total:
        return idle(call)
    dtype = src.start.dtype
    size = {"pair": 2, "block": lanes.per_repeat // BLOCKS, "repeat": lanes.per_repeat}[group]
    results = lanes.grouped(size)
    read, write = src.cover(call, lanes), _results(call, dst, results, dtype, BLOCK_BYTES * (group == "pair"))
    overlap.check_repeats_apart(call, write, results, read, lanes)

    def groups(values: Array, filler: float) -> Array:
        return lanes.spread(values, filler).reshape(lanes.repeats, -1, size)

    return step(
        _cycles(call, reduction, dtype, lanes.repeats, whole=group == "repeat"),
        f"puts the {reduction.noun} of each {group} of {src.start.name} into {dst.start.name}",
        [read],
        [write],
        lambda x: results.pick(reduction.along_rows(groups(x, reduction.neutral))),
        lambda marks: results.pick(groups(marks, 0).max(axis=-1)),
    )


def _cycles(call: Call, reduction: _Reduction, dtype: DType, repeats: int, whole: bool = True) -> int:
    if not whole:
        return cycles_like(call, "TPAIRREDUCESUM", dtype, repeats)
    return call.target.costs.vector_cycles("TROWSUM" if reduction is _SUM else "TROWMAX", "", repeats, REPEAT_BYTES)


def _declare_grouped(name: str, reduction: _Reduction, group: str) -> None:
    declare_vector(name, lambda call, *fields: _of_groups(call, Repeated.read(fields), reduction, group))


_declare_grouped("vcpadd", _SUM, "pair")
_declare_grouped("vcgadd", _SUM, "block")
_declare_grouped("vcgmax", _MAXIMUM, "block")
_declare_grouped("vcgmin", _MINIMUM, "block")


@vector_intrinsic("vcadd")
def _sum_repeats(call: Call, *fields: Any) -> Instruction:
    """In mode 1 the repeats' sums are added in turn, into the sum register, and the destination is not written."""
    given = Repeated.read(fields[:-1])
    if not fields[-1]:
        return _of_groups(call, given, _SUM, "repeat")
    _, src, lanes = _operands(call, given)
    if not lanes.total:
        return idle(call)

    def compute(x: Array) -> Array:
        total = np.add.accumulate(_tree_sum(lanes.spread(x, 0)), dtype=x.dtype)[-1]
        return as_words(total, np.zeros((), U32))

    cycles, phrase = _cycles(call, _SUM, src.start.dtype, lanes.repeats), f"takes the sum of {src.start.name}"
    return step(cycles, phrase, [src.cover(call, lanes)], [SUM.holding(U32)], compute, worst_of_all)


def _extremes(reduction: _Reduction, lanes: Lanes, x: Array) -> tuple[Array, Array]:
    """Give each repeat's extreme, and the first active lane that has it."""
    grid = lanes.spread(x, reduction.neutral)
    best = reduction.along_rows(grid)
    return best, (((grid == best[:, None]) | np.isnan(grid)) & lanes.active()).argmax(axis=1)


def _overall(reduction: _Reduction, best: Array, lane: Array, pitch: int) -> Array:
    """Give the extreme register. Its index counts elements, where repeats start `pitch` of them apart."""
    repeat = int(best.argmax() if reduction is _MAXIMUM else best.argmin())
    return as_words(best[repeat], np.array((repeat * pitch + int(lane[repeat])) % 2**32, U32))


def _extreme_of_repeats(call: Call, reduction: _Reduction, *fields: Any) -> Instruction:
    given, order = Repeated.read(fields[:-1]), fields[-1]
    call.insist(0 <= order <= _ONLY_INDEX, f"is given {order}, which is no order of value and index")
    dst, src, lanes = _operands(call, given)
    if not lanes.total:
        return idle(call)
    dtype = src.start.dtype
    results = Lanes.full(2 if order <= _INDEX_VALUE else 1, lanes.repeats)
    read, write = src.cover(call, lanes), _results(call, dst, results, U32 if order == _ONLY_INDEX else dtype)
    overlap.check_repeats_apart(call, write, results, read, lanes)

    def compute(x: Array) -> tuple[Array, Array]:
        best, lane = _extremes(reduction, lanes, x)
        index = lane.astype(UNSIGNED[dtype.itemsize]).view(dtype)
        columns = ((best, index), (index, best), (best,), (lane,))[order]
        return np.stack(columns, axis=1), _overall(reduction, best, lane, lanes.per_repeat)

    def flow(marks: Array) -> tuple[Array, Array]:
        return lanes.spread(marks, 0).max(axis=1, keepdims=True), worst_of_all(marks)

    phrase = f"puts the {reduction.noun} of each repeat of {src.start.name} into {dst.start.name}"
    cycles = _cycles(call, reduction, dtype, lanes.repeats)
    return step(cycles, phrase, [read], [write, EXTREME.holding(U32)], compute, flow)


declare_vector("vcmax", lambda call, *fields: _extreme_of_repeats(call, _MAXIMUM, *fields))
declare_vector("vcmin", lambda call, *fields: _extreme_of_repeats(call, _MINIMUM, *fields))


def _work_elements(reduction: _Reduction, lanes: Lanes, with_index: bool) -> int:
    """Each round keeps a result for each repeat. With an index, the next round's go after them, from a new block."""
    if reduction is _SUM:
        return lanes.repeats
    start, count = 0, 2 * lanes.repeats
    while with_index and count > 2:
        start, count = round_up(start + count, lanes.per_repeat // BLOCKS), 2 * -(-count // lanes.per_repeat)
    return start + count


@vector_intrinsic("reduce in rounds")
def _reduce_in_rounds(call: Call, *fields: Any) -> Instruction:
    """ReduceMax, ReduceMin, and ReduceSum with a mask. The record's destination is their work buffer."""
    given, (number, with_index) = Repeated.read(fields[:-2]), fields[-2:]
    reduction, (work, src) = _BY_NUMBER[number], given.operands
    insist_dtype(call, src.start, work.start)
    dtype, per_repeat = src.start.dtype, REPEAT_BYTES // src.start.dtype.itemsize
    if given.mask.is_counter:
        lanes = given.lanes(call)
    else:
        call.insist(0 <= given.repeats <= MAX_ELEMENTS // per_repeat, f"is given {given.repeats:,} repeats")
        lanes = Lanes.full(per_repeat, given.repeats).only(lane_bits(given.mask, per_repeat))
    if not lanes.total:
        return idle(call)
    call.require_aligned(work.start)

    def compute(x: Array) -> Array:
        if reduction is not _SUM:
            return _overall(reduction, *_extremes(reduction, lanes, x), src.repeat_stride * per_repeat // BLOCKS)
        sums = _tree_sum(lanes.spread(x, 0))
        while sums.size > 1:
            sums = _tree_sum(np.pad(sums, (0, -sums.size % per_repeat)).reshape(-1, per_repeat))
        return as_words(sums[0], np.zeros((), U32))

    return step(
        _cycles(call, reduction, dtype, lanes.repeats) + _cycles(call, reduction, dtype, 1) * (lanes.repeats > 1),
        f"takes the {reduction.noun} of {src.start.name}",
        [src.cover(call, lanes)],
        [(SUM if reduction is _SUM else EXTREME).holding(U32)],
        compute,
        worst_of_all,
        clobbers=[run_at(work.start, _work_elements(reduction, lanes, with_index))],
    )

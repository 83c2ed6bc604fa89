"""Softmax over rows: whole, in the running forms that flash attention uses, and its gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from npuviz.isa.ascendc.library import CALLS, Builder, LibraryCall, Room, Steps, accurately, across, per_block
from npuviz.isa.base import Compute, worst_in_place
from npuviz.isa.dtypes import F16, F32, Array
from npuviz.isa.operands import Access, OnChip
from npuviz.targets.costs import REPEAT_BYTES

_NZ_WIDTH = 16
_PARTS = 8  # SoftmaxFlashV3 shifts each eighth of a row by an amount of its own


@dataclass(frozen=True)
class _Rows:
    """The matrix of one call. Its fields after the first are those of SoftmaxRows in high_level/softmax.hpp."""

    job: LibraryCall
    count: int
    width: int  # with the padding, which is computed like the rest but counts towards no sum or maximum
    cols: int
    nz_rows: int  # the height of a strip of the NZ layout, or 0 for ND
    has_bare_statistics: bool  # a row's sum or maximum is one element, where it usually fills a block
    is_basic_block: bool
    lacks_tiling: bool

    def check(self) -> None:
        call = self.job.call
        help = "pass a `SoftMaxShapeInfo` with all four fields, or call `SetShapeInfo` on the source"
        call.insist(self.count > 0 and self.width > 0, "is given no shape", help)
        self.job.needs_within("`oriSrcK`", self.cols, "`srcK`", self.width)
        help = "fill it with `SoftMaxFlashV2TilingFunc`"
        call.require(not self.lacks_tiling, "is given an empty `SoftMaxTiling`, which this form does not redo", help)
        if self.is_basic_block:
            message = f"has `isBasicBlock` set for {self.count} rows of {self.width}"
            help = "unset it, or use a multiple of 8 rows and of 64 columns"
            call.require(self.count % 8 == 0 and self.width % 64 == 0, message, help)

    def matrix(self, operand: OnChip) -> Access:
        self.job.takes(operand)
        if not self.nz_rows:
            self.job.needs_whole_blocks("`srcK`", self.width, operand.dtype)
            return self.job.matrix(operand, self.count, self.width)
        message = f"is given {self.width} as its `srcK`, which in the NZ layout must be a multiple of {_NZ_WIDTH}"
        self.job.call.insist(self.width % _NZ_WIDTH == 0, message)
        extents = self.count, self.width // _NZ_WIDTH, _NZ_WIDTH
        return self.job.strided(operand, extents, (_NZ_WIDTH, self.nz_rows * _NZ_WIDTH, 1))

    def statistic(self, operand: OnChip) -> Access:
        return self.job.matrix(operand, self.count, 1 if self.has_bare_statistics else per_block(operand.dtype))

    def maximum(self, x: Array) -> Array:
        return np.asarray(x[:, : self.cols].max(axis=1, keepdims=True))

    def sum(self, x: Array) -> Array:
        return np.asarray(x[:, : self.cols].sum(axis=1, keepdims=True))

    def spread(self, statistic: Array) -> Array:
        return _repeated(statistic, self.width)

    def steps(
        self, phrase: str, reads: list[Access], writes: list[Access], formula: Compute, flow: Compute, passes: int
    ) -> Steps:
        # A row needs a repeat and a block for its reductions, and a copy as floats unless it can work in place.
        needs_copy = reads[0].pattern.dtype == F16 or self.nz_rows
        row_bytes = REPEAT_BYTES + 32 if not self.nz_rows else 64
        row_bytes += F32.itemsize * self.width if needs_copy else 0
        room = Room(row_bytes, row_bytes * self.count)
        return self.job.steps(
            phrase, reads, writes, accurately(formula), flow, passes=passes, room=room, barriers="before"
        )


def _repeated(block: Array, cols: int) -> Array:
    """Repeat each row's block along it. Its elements should all be equal, but the hardware does not assume so."""
    return block[:, np.arange(cols) % block.shape[1]]


def _on_rows(build: Callable[..., Steps]) -> Builder:
    """Declare the call that the decorated function is named after, and give it its checked shape."""

    def with_rows(job: LibraryCall, *operands: Any) -> Steps:
        rows = _Rows(job, *operands[:7])
        rows.check()
        return build(rows, *operands[7:])

    CALLS[build.__name__] = with_rows
    return with_rows


def _by_row(rows: _Rows, outputs: int) -> Compute:
    """The flow to a matrix and its statistics, from a matrix and any earlier statistics."""

    def flow(x: Array, *earlier: Array) -> list[Array]:
        of_row = worst_in_place(across(x, rows.cols), *map(across, earlier))
        return [np.maximum(x, of_row)] + [of_row] * (outputs - 1)

    return flow


def _whole(rows: _Rows, what: str, finish: Callable[[Array, Array], Array], *operands: OnChip) -> Steps:
    """`finish` makes the result from the source less its maximum, and the sum."""
    dst, src, *statistics = operands

    def formula(x: Array) -> list[Array]:
        largest = rows.maximum(x)
        total = rows.sum(np.exp(x - largest))
        return [finish(x - largest, total), total, largest][: 1 + len(statistics)]

    writes = [rows.matrix(dst), *map(rows.statistic, statistics)]
    phrase = f"takes the {what} of each row of {src.name} into {dst.name}"
    return rows.steps(phrase, [rows.matrix(src)], writes, formula, _by_row(rows, len(writes)), 7)


@_on_rows
def SoftMax(rows: _Rows, dst: OnChip, src: OnChip, *sum_and_max: OnChip) -> Steps:
    return _whole(rows, "softmax", lambda x, total: np.exp(x) / total, dst, src, *sum_and_max)


@_on_rows
def LogSoftMax(rows: _Rows, dst: OnChip, src: OnChip, *sum_and_max: OnChip) -> Steps:
    """The vendor's logarithm here is to base 10."""
    rows.job.needs_apart(rows.matrix(dst), rows.matrix(src))
    return _whole(rows, "log10 of the softmax", lambda x, total: np.log10(np.exp(x) / total), dst, src, *sum_and_max)


@_on_rows
def SimpleSoftMax(rows: _Rows, dst: OnChip, src: OnChip, sums: OnChip, maxima: OnChip) -> Steps:
    reads = [rows.matrix(src), rows.statistic(sums), rows.statistic(maxima)]
    return rows.job.steps(
        f"takes the softmax of {src.name} by {maxima.name} and {sums.name} into {dst.name}",
        reads,
        [rows.matrix(dst)],
        accurately(lambda x, total, largest: np.exp(x - rows.spread(largest)) / rows.spread(total)),
        lambda x, total, largest: worst_in_place(x, rows.spread(total), rows.spread(largest)),
        passes=4,
        room=Room(32, F32.itemsize * rows.count * rows.width) if src.dtype == F16 else Room(),
        barriers="inside",
    )


def _updated(rows: _Rows, x: Array, old_sum: Array, old_max: Array) -> tuple[Array, Array, Array, Array]:
    """Give the exponentials, the running sum and maximum, and the factor by which earlier exponentials shrink."""
    largest = np.maximum(old_max, rows.maximum(x))
    exponentials, shrink = np.exp(x - rows.spread(largest)), np.exp(old_max - largest)
    return exponentials, shrink * old_sum + rows.sum(exponentials), largest, shrink


@_on_rows
def SoftmaxFlash(rows: _Rows, dst: OnChip, src: OnChip, sums: OnChip, maxima: OnChip, *update: OnChip) -> Steps:
    """`update` is empty for a first block. Later it is expMax, and the earlier sums and maxima."""
    if not update:
        return _whole(rows, "softmax", lambda x, total: np.exp(x) / total, dst, src, sums, maxima)
    writes = [rows.matrix(dst), *map(rows.statistic, (sums, maxima, update[0]))]

    def formula(x: Array, old_sum: Array, old_max: Array) -> list[Array]:
        exponentials, total, largest, shrink = _updated(rows, x, old_sum, old_max)
        earlier_share = _repeated(shrink * old_sum / total, writes[3].pattern.shape[1])
        return [exponentials / rows.spread(total), total, largest, earlier_share]

    phrase = f"carries a softmax on over the rows of {src.name} into {dst.name}"
    reads = [rows.matrix(src), *map(rows.statistic, update[1:])]
    return rows.steps(phrase, reads, writes, formula, _by_row(rows, len(writes)), 9)


@_on_rows
def SoftmaxFlashV2(rows: _Rows, dst: OnChip, src: OnChip, sums: OnChip, maxima: OnChip, *update: OnChip) -> Steps:
    """As SoftmaxFlash, with no division. `update` may end with a tensor for the maxima of this block alone."""
    if not update:
        return _whole(rows, "unscaled softmax", lambda x, _: np.exp(x), dst, src, sums, maxima)
    shrinks, old_sums, old_maxima, *own_maxima = update
    writes = [rows.matrix(dst), *map(rows.statistic, (sums, maxima, shrinks, *own_maxima))]

    def formula(x: Array, old_sum: Array, old_max: Array) -> list[Array]:
        *results, shrink = _updated(rows, x, old_sum, old_max)
        return [*results, _repeated(shrink, writes[3].pattern.shape[1]), rows.maximum(x)][: len(writes)]

    def flow(x: Array, old_sum: Array, old_max: Array) -> list[Array]:
        own = across(x, rows.cols)
        largest = np.maximum(own, across(old_max))
        return [np.maximum(x, largest), np.maximum(largest, across(old_sum)), largest, largest, own][: len(writes)]

    phrase = f"carries an unscaled softmax on over the rows of {src.name} into {dst.name}"
    reads = [rows.matrix(src), rows.statistic(old_sums), rows.statistic(old_maxima)]
    return rows.steps(phrase, reads, writes, formula, flow, 7)


def _means_of_parts(x: Array) -> Array:
    """The vendor's partial means: the first 512 columns go by 64 to a part, and the rest by 8 to each in turn."""
    first, rest = x[:, :512].reshape(len(x), _PARTS, 64), x[:, 512:].reshape(len(x), -1, _PARTS, 8)
    return np.asarray((first.sum(axis=2) + rest.sum(axis=(1, 3))) * _PARTS / x.shape[1])


@_on_rows
def SoftmaxFlashV3(rows: _Rows, block: int, parts: int, alpha: float, dst: OnChip, src: OnChip, *rest: OnChip) -> Steps:
    """`rest` is the means, sums and maxima; and after a first block, expMax and the earlier three."""
    call = rows.job.call
    rows.job.takes(src, (F16,))
    call.insist(rows.width >= 512 and rows.width % 64 == 0, "needs rows of a multiple of 64 elements, from 512 up")
    call.insist(parts == _PARTS, f"is given {parts} as its `splitMeanCnt`, which must be {_PARTS}")
    if rows.cols != rows.width:
        raise call.unsupported("on padded rows")
    writes = [rows.matrix(dst), *map(rows.statistic, rest[:4])]

    def formula(x: Array, *earlier: Array) -> list[Array]:
        gain = np.float64(alpha) / (1 - alpha)
        own_mean = x.mean(axis=1, keepdims=True)
        x = x - np.repeat((own_mean - _means_of_parts(x)) * gain, rows.width // _PARTS, axis=1)
        if not earlier:
            exponentials = np.exp(x - rows.maximum(x))
            return [exponentials, own_mean, rows.sum(exponentials), rows.maximum(x)]
        old_mean, old_sum, old_max = earlier
        mean = (own_mean + old_mean * (block - 1)) / block
        shifted = x + rows.spread((own_mean - mean) * gain)
        exponentials, total, largest, shrink = _updated(rows, shifted, old_sum, old_max + (old_mean - mean) * gain)
        return [exponentials, mean, total, largest, _repeated(shrink, per_block(F16))]

    phrase = f"takes a shifted, unscaled softmax of each row of {src.name} into {dst.name}"
    reads = [rows.matrix(src), *map(rows.statistic, rest[4:])]
    return rows.steps(phrase, reads, writes, formula, _by_row(rows, len(writes)), 11)


@_on_rows
def SoftmaxGrad(rows: _Rows, dst: OnChip, grad: OnChip, src: OnChip, stops_at_sum: bool) -> Steps:
    reads = [rows.matrix(src), rows.matrix(grad)]
    if stops_at_sum:
        return rows.steps(
            f"sums {grad.name} times {src.name} along each row into {dst.name}",
            reads,
            [rows.statistic(dst)],
            lambda y, dy: rows.sum(y * dy),
            lambda y, dy: across(np.maximum(y, dy), rows.cols),
            3,
        )
    return rows.steps(
        f"takes {grad.name} back through the softmax {src.name} into {dst.name}",
        reads,
        [rows.matrix(dst)],
        lambda y, dy: (dy - rows.sum(y * dy)) * y,
        lambda y, dy: worst_in_place(y, dy, across(np.maximum(y, dy), rows.cols)),
        5,
    )


@_on_rows
def AdjustSoftMaxRes(rows: _Rows, dst: OnChip, row: int, value: float) -> Steps:
    """Fill one row. The header has read the maxima, as the vendor's does, to choose it."""
    whole = rows.matrix(dst)
    assert whole.pattern.strided
    extents, strides, _ = whole.pattern.strided
    start = dst._replace(address=dst.address + row * strides[0] * dst.dtype.itemsize)
    return rows.job.steps(
        f"fills row {row} of {dst.name} with {value:g}",
        [],
        [start.strided((1, *extents[1:]), strides, 1)],
        lambda: np.array(value),
        worst_in_place,
        passes=1,
        barriers="none",
    )

"""Normalisations: of rows (LayerNorm and its relatives), of groups of channels, and down a batch."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, accurately, across, down, library_call
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import F32, Array
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip, round_up


class Shape(NamedTuple):
    """Rows of `width` elements, of which the first `cols` count and the rest are padding."""

    rows: int
    width: int
    cols: int

    def room(self, copies: int, statistics: int = 0) -> Room:
        """Room for copies of a row as floats, or at most of every row, and for some numbers about each row."""
        row_bytes = copies * self.width * F32.itemsize
        fixed_bytes = statistics * round_up(self.rows * F32.itemsize, BLOCK_BYTES)
        return Room(row_bytes + fixed_bytes, row_bytes * self.rows + fixed_bytes, "warning")

    def mean(self, x: Array) -> Array:
        return np.asarray(x[:, : self.cols].mean(axis=1, keepdims=True))

    def moments(self, x: Array) -> tuple[Array, Array]:
        mean = self.mean(x)
        return mean, self.mean((x - mean) ** 2)


def tiled_shape(job: LibraryCall, struct: str, x: OnChip, b: int, s: int, h: int, original_h: int) -> Shape:
    job.takes(x)
    job.needs_tiling(struct, bLength=b, sLength=s, hLength=h, originalHLength=original_h)
    job.needs_within("`originalHLength`", original_h, "`hLength`", h)
    job.needs_whole_blocks("`hLength`", h, x.dtype)
    return Shape(b * s, h, original_h)


def _given_shape(job: LibraryCall, x: OnChip, rows: int, cols: int, width: int) -> Shape:
    job.takes(x)
    job.needs_within("`rLength`", cols, "`rLengthWithPadding`", width)
    job.needs_whole_blocks("`rLengthWithPadding`", width, x.dtype)
    return Shape(rows, width, cols)


def _spoiled(source: Access, is_reused: bool) -> list[Access]:
    """Only floats can be worked on in their own place."""
    return [source] if is_reused and source.pattern.dtype == F32 else []


def _phrase(x: OnChip, dst: OnChip, each: str = "row") -> str:
    return f"normalises each {each} of {x.name} into {dst.name}"


@library_call
def LayerNorm(
    job: LibraryCall, b: int, s: int, h: int, original_h: int, reuses_source: bool, epsilon: float, *tensors: OnChip
) -> Steps:
    dst, means, variances, src, gammas, betas = tensors
    shape = tiled_shape(job, "LayerNormTiling", src, b, s, h, original_h)

    def formula(x: Array, gamma: Array, beta: Array) -> list[Array]:
        mean, variance = shape.moments(x)
        return [(x - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance]

    def flow(x: Array, *weights: Array) -> list[Array]:
        of_row = across(x, shape.cols)
        return [worst_in_place(x, of_row, *weights), of_row, of_row]

    reads = [job.matrix(src, shape.rows, h), job.row(gammas, h), job.row(betas, h)]
    writes = [job.matrix(dst, shape.rows, h), job.column(means, shape.rows), job.column(variances, shape.rows)]
    spoils = _spoiled(reads[0], reuses_source)
    room = shape.room(3 - len(spoils), statistics=2)
    return job.steps(_phrase(src, dst), reads, writes, accurately(formula), flow, passes=12, room=room, spoils=spoils)


@library_call
def DeepNorm(
    job: LibraryCall,
    b: int,
    s: int,
    h: int,
    original_h: int,
    reuses_source: bool,
    alpha: float,
    epsilon: float,
    *tensors: OnChip,
) -> Steps:
    """The third result is the variance, as in the vendor's sample, although its parameter is called rstd."""
    dst, means, variances, src, sublayer, gammas, betas = tensors
    shape = tiled_shape(job, "DeepNormTiling", src, b, s, h, original_h)

    def formula(x: Array, gx: Array, gamma: Array, beta: Array) -> list[Array]:
        mean, variance = shape.moments(alpha * x + gx)
        return [(alpha * x + gx - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance]

    def flow(x: Array, gx: Array, *weights: Array) -> list[Array]:
        of_row = across(np.maximum(x, gx), shape.cols)
        return [worst_in_place(x, gx, of_row, *weights), of_row, of_row]

    reads = [job.matrix(src, shape.rows, h), job.matrix(sublayer, shape.rows, h), job.row(gammas, h), job.row(betas, h)]
    writes = [job.matrix(dst, shape.rows, h), job.column(means, shape.rows), job.column(variances, shape.rows)]
    if not reuses_source:
        job.needs_apart(writes[0], reads[0])
    spoils = _spoiled(reads[0], reuses_source)
    room = shape.room(3 - len(spoils))
    return job.steps(_phrase(src, dst), reads, writes, accurately(formula), flow, passes=14, room=room, spoils=spoils)


@library_call
def RmsNorm(job: LibraryCall, b: int, s: int, h: int, original_h: int, epsilon: float, *tensors: OnChip) -> Steps:
    dst, src, gammas = tensors
    shape = tiled_shape(job, "RmsNormTiling", src, b, s, h, original_h)
    reads, write = [job.matrix(src, shape.rows, h), job.row(gammas, h)], job.matrix(dst, shape.rows, h)
    job.needs_apart(write, reads[1])
    return job.steps(
        _phrase(src, dst),
        reads,
        [write],
        accurately(lambda x, gamma: x / np.sqrt(shape.mean(x**2) + epsilon) * gamma),
        lambda x, gamma: worst_in_place(x, across(x, shape.cols), gamma),
        passes=7,
        room=shape.room(1 if src.dtype == F32 else 2),
    )


class _Weights(NamedTuple):
    """Gamma and beta, of which a call's configuration may leave out either. The header passes 1 or 0 for those."""

    gamma: OnChip | float
    beta: OnChip | float

    def reads(self, job: LibraryCall, width: int) -> list[Access]:
        return [job.row(weight, width) for weight in self if isinstance(weight, OnChip)]

    def apply(self, x: Array, *values: Array) -> Array:
        given = iter(values)
        gamma, beta = (next(given) if isinstance(weight, OnChip) else weight for weight in self)
        return np.asarray(x * gamma + beta)


@library_call
def LayerNormWithRstd(
    job: LibraryCall,
    rows: int,
    cols: int,
    width: int,
    epsilon: float,
    gamma: OnChip | float,
    beta: OnChip | float,
    *tensors: OnChip,
) -> Steps:
    dst, means, rstds, src = tensors
    shape, weights = _given_shape(job, src, rows, cols, width), _Weights(gamma, beta)

    def formula(x: Array, *values: Array) -> list[Array]:
        mean, variance = shape.moments(x)
        rstd = 1 / np.sqrt(variance + epsilon)
        return [weights.apply((x - mean) * rstd, *values), mean, rstd]

    def flow(x: Array, *marks: Array) -> list[Array]:
        return [worst_in_place(x, across(x, cols), *marks), across(x, cols), across(x, cols)]

    reads = [job.matrix(src, rows, width), *weights.reads(job, width)]
    writes = [job.matrix(dst, rows, width), job.column(means, rows), job.column(rstds, rows)]
    job.needs_apart(writes[0], reads[0])
    return job.steps(_phrase(src, dst), reads, writes, accurately(formula), flow, passes=12, room=shape.room(2))


@library_call
def Normalize(
    job: LibraryCall,
    rows: int,
    cols: int,
    width: int,
    epsilon: float,
    gamma: OnChip | float,
    beta: OnChip | float,
    *tensors: OnChip,
) -> Steps:
    dst, rstds, means, variances, src = tensors
    shape, weights = _given_shape(job, src, rows, cols, width), _Weights(gamma, beta)

    def formula(x: Array, mean: Array, variance: Array, *values: Array) -> list[Array]:
        rstd = 1 / np.sqrt(variance + epsilon)
        return [weights.apply((x - mean) * rstd, *values), rstd]

    def flow(*marks: Array) -> list[Array]:
        return [worst_in_place(*marks), marks[2]]

    reads = [job.matrix(src, rows, width), job.column(means, rows), job.column(variances, rows)]
    reads += weights.reads(job, width)
    writes = [job.matrix(dst, rows, width), job.column(rstds, rows)]
    job.needs_apart(writes[0], reads[0])
    return job.steps(_phrase(src, dst), reads, writes, accurately(formula), flow, passes=6, room=shape.room(2))


@library_call
def BatchNorm(job: LibraryCall, batch: int, width: int, epsilon: float, *tensors: OnChip) -> Steps:
    """The vendor's gamma and beta have an element for each sample of the batch, not for each feature."""
    dst, means, variances, src, gammas, betas = tensors
    job.takes(src)
    job.needs_tiling("BatchNormTiling", originalBLength=batch, meanVarSize=width)
    job.needs_whole_blocks("`meanVarSize`", width, src.dtype)

    def formula(x: Array, gamma: Array, beta: Array) -> list[Array]:
        mean, variance = x.mean(axis=0, keepdims=True), x.var(axis=0, keepdims=True)
        return [(x - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance]

    def flow(x: Array, *weights: Array) -> list[Array]:
        return [worst_in_place(down(x), *weights), down(x), down(x)]

    reads = [job.matrix(src, batch, width), job.column(gammas, batch), job.column(betas, batch)]
    writes = [job.matrix(dst, batch, width), job.row(means, width), job.row(variances, width)]
    room = Room(3 * batch * BLOCK_BYTES, 3 * batch * width * F32.itemsize, "warning")
    return job.steps(_phrase(src, dst, "column"), reads, writes, accurately(formula), flow, passes=12, room=room)


@library_call
def GroupNorm(
    job: LibraryCall, n: int, c: int, g: int, hw: int, reuses_source: bool, epsilon: float, *tensors: OnChip
) -> Steps:
    """Each channel is padded to whole blocks. The padding counts towards the mean, so it must be zero."""
    dst, means, variances, src, gammas, betas = tensors
    job.takes(src)
    job.needs_tiling("GroupNormTiling", n=n, c=c, g=g, hw=hw)
    job.call.insist(c % g == 0, f"cannot split {c} channels into {g} groups")
    channels, pitch = c // g, round_up(hw, BLOCK_BYTES // src.dtype.itemsize)
    shape = Shape(n * g, channels * pitch, channels * pitch)
    reads = [job.matrix(src, shape.rows, shape.width)]
    reads += [job.strided(weight, (n, g, channels, pitch), (0, channels, 1, 0), 2) for weight in (gammas, betas)]
    is_data = np.arange(shape.width) % pitch < hw

    def formula(x: Array, gamma: Array, beta: Array) -> list[Array]:
        mean = x.sum(axis=1, keepdims=True) / (channels * hw)
        variance = ((x - mean)[:, is_data] ** 2).mean(axis=1, keepdims=True)
        return [np.where(is_data, (x - mean) / np.sqrt(variance + epsilon) * gamma + beta, 0), mean, variance]

    def flow(x: Array, *weights: Array) -> list[Array]:
        return [worst_in_place(across(x), *weights) * is_data, across(x), across(x)]

    writes = [job.matrix(dst, shape.rows, shape.width), job.column(means, n * g), job.column(variances, n * g)]
    spoils = _spoiled(reads[0], reuses_source)
    room, phrase = shape.room(3 - len(spoils)), _phrase(src, dst, "group")
    return job.steps(phrase, reads, writes, accurately(formula), flow, passes=12, room=room, spoils=spoils)

"""The gradients of LayerNorm."""

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, accurately, across, down, library_call
from npuviz.isa.ascendc.norms import tiled_shape
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import F32, Array
from npuviz.isa.operands import OnChip


@library_call
def LayerNormGrad(job: LibraryCall, b: int, s: int, h: int, original_h: int, epsilon: float, *tensors: OnChip) -> Steps:
    dst, normalised, grad, src, variances, means, gammas = tensors
    shape = tiled_shape(job, "LayerNormGradTiling", src, b, s, h, original_h)

    def formula(dy: Array, x: Array, variance: Array, mean: Array, gamma: Array) -> list[Array]:
        rstd = 1 / np.sqrt(variance + epsilon)
        unit, scaled = (x - mean) * rstd, dy * gamma
        # The mean of `unit` is zero if `mean` is the row's own, which the call does not assume.
        through_variance = shape.mean(scaled * unit) * (unit - shape.mean(unit))
        return [(scaled - shape.mean(scaled) - through_variance) * rstd, unit]

    def flow(dy: Array, x: Array, variance: Array, mean: Array, gamma: Array) -> list[Array]:
        unit = worst_in_place(x, variance, mean)
        own = worst_in_place(unit, dy, gamma)
        return [np.maximum(own, across(own, shape.cols)), unit]

    reads = [job.matrix(grad, shape.rows, h), job.matrix(src, shape.rows, h)]
    reads += [job.column(variances, shape.rows), job.column(means, shape.rows), job.row(gammas, h)]
    writes = [job.matrix(dst, shape.rows, h), job.matrix(normalised, shape.rows, h)]
    phrase = f"takes {grad.name} back through the normalisation of {src.name} into {dst.name}"
    return job.steps(phrase, reads, writes, accurately(formula), flow, passes=30, room=shape.room(4))


@library_call
def LayerNormGradBeta(job: LibraryCall, b: int, s: int, h: int, original_h: int, *tensors: OnChip) -> Steps:
    gamma_grad, beta_grad, normalised, grad = tensors
    shape = tiled_shape(job, "LayerNormGradBetaTiling", grad, b, s, h, original_h)
    least_bytes = (2 if grad.dtype == F32 else 4) * h * F32.itemsize
    return job.steps(
        f"sums the gradients of gamma and beta down {grad.name} into {gamma_grad.name} and {beta_grad.name}",
        [job.matrix(normalised, shape.rows, h), job.matrix(grad, shape.rows, h)],
        [job.row(gamma_grad, h), job.row(beta_grad, h)],
        accurately(lambda unit, dy: [(unit * dy).sum(axis=0), dy.sum(axis=0)]),
        lambda unit, dy: [down(np.maximum(unit, dy)), down(dy)],
        passes=3,
        room=Room(least_bytes, least_bytes, "warning"),
    )

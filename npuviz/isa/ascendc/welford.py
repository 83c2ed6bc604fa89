"""Welford's running mean and variance, kept lane by lane and then combined."""

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, accurately, library_call, per_block
from npuviz.isa.base import worst_of_all
from npuviz.isa.dtypes import F32, Array
from npuviz.isa.operands import OnChip
from npuviz.targets.costs import REPEAT_BYTES


@library_call
def WelfordUpdate(
    job: LibraryCall, length: int, count: int, weight: float, copies_rest: bool, *tensors: OnChip
) -> Steps:
    """Only the first `count` lanes take an element. The others may be copied from the earlier means and squares."""
    means, squares, old_means, old_squares, src = tensors
    job.takes(src)
    job.takes(means, (F32,))
    job.needs_within("`abComputeLength`", count, "`abLength`", length)
    written = length if copies_rest else count

    def with_rest(new: Array, old: Array) -> Array:
        return np.hstack([new, old[:, count:]])

    def compute(x: Array, old_mean: Array, old_square: Array) -> list[Array]:
        """The documented recurrence, in floats."""
        gap = x - old_mean[:, :count]
        mean = old_mean[:, :count] + gap * np.float32(weight)
        return [with_rest(mean, old_mean), with_rest(old_square[:, :count] + gap * (x - mean), old_square)]

    def flow(x: Array, old_mean: Array, old_square: Array) -> list[Array]:
        mean = np.maximum(x, old_mean[:, :count])
        return [with_rest(mean, old_mean), with_rest(np.maximum(mean, old_square[:, :count]), old_square)]

    return job.steps(
        f"takes {src.name} into the running means in {means.name} and squares in {squares.name}",
        [job.row(src, count), job.row(old_means, written), job.row(old_squares, written)],
        [job.row(means, written), job.row(squares, written)],
        compute,
        flow,
        passes=6,
        room=Room(REPEAT_BYTES, count * F32.itemsize, "warning"),
    )


@library_call
def WelfordFinalize(
    job: LibraryCall,
    rounds: int,
    length: int,
    head_count: int,
    head_length: int,
    tail_count: int,
    tail_length: int,
    per_lane: float,
    per_element: float,
    *tensors: OnChip,
) -> Steps:
    """How many elements each lane has seen is in a last tensor, or else in the head's and the tail's counts."""
    mean_out, variance_out, means, squares, *counts = tensors
    job.needs_whole_blocks("`abLength`", length, F32)
    reads = [job.row(operand, length) for operand in (means, squares, *counts)]
    is_even = not counts and not (tail_count and tail_length)
    is_first = np.arange(per_block(F32)) == 0  # the rest of each result's block is zeroed

    def formula(mean: Array, square: Array, *given: Array) -> list[Array]:
        ragged = np.where(np.arange(length) < head_length, head_count, tail_count)
        seen = given[0] if given else rounds if is_even else ragged
        overall = mean.sum() * per_lane if is_even else (mean * seen).sum() * per_element
        variance = (square + seen * (mean - overall) ** 2).sum() * per_element
        return [np.where(is_first, overall, 0), np.where(is_first, variance, 0)]

    def flow(mean: Array, square: Array, *given: Array) -> list[Array]:
        return [worst_of_all(mean, *given) * is_first, worst_of_all(mean, square, *given) * is_first]

    phrase = f"combines the lanes of {means.name} and {squares.name} into {mean_out.name} and {variance_out.name}"
    writes = [job.row(mean_out, per_block(F32)), job.row(variance_out, per_block(F32))]
    room = Room(4 * REPEAT_BYTES, 2 * length * F32.itemsize, "warning")
    return job.steps(phrase, reads, writes, accurately(formula), flow, passes=10, room=room)

"""Which elements of an instruction's inputs each element of its outputs is made from.

An instruction's `flow` gives every output the largest mark that it depends on. Marking the inputs with their row or
column numbers turns that around: an output depends on the elements in some rows and some columns of each input.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Compute, Instruction, worst_of_all
from npuviz.isa.dtypes import Array

Shape = tuple[int, int]
# Finding the gaps between an output's first and last row takes one probe for each row. Beyond this many elements in
# all the probes together, it is taken to have none.
_MAX_PROBED = 1 << 25


class Span(NamedTuple):
    """For each output element, the rows (or columns) of one input that it uses. The arrays broadcast to the output."""

    start: Array
    stop: Array  # 0 where it uses nothing
    members: Array | None = None  # by input row, then output element: whether it is used. None if there are no gaps


Reach = tuple[Span, Span]  # rows and columns
Reaches = Mapping[tuple[int, int], Reach]  # by write and read; a pair with no dependence is left out


@dataclass(frozen=True, eq=False)
class KnownFlow:
    """Stands in for the flow of an instruction that was saved. As a flow it is the coarsest."""

    reaches: Reaches

    def __call__(self, *marks: Array) -> Array:
        return worst_of_all(*marks)


def reaches(instruction: Instruction) -> Reaches:
    """Give the same object for instructions of one flow and the same shapes, as far as memory allows."""
    if isinstance(instruction.flow, KnownFlow):
        return instruction.flow.reaches
    reads = tuple(access.pattern.shape for access in instruction.reads)
    return _probed(instruction.flow, reads, tuple(access.pattern.shape for access in instruction.writes))


@lru_cache(maxsize=256)
def _probed(flow: Compute, reads: tuple[Shape, ...], writes: tuple[Shape, ...]) -> Reaches:
    found = {}
    for read, shape in enumerate(reads):
        if not writes or 0 in shape:
            continue

        def probe(marks: Array, read: int = read) -> list[Array]:
            inputs = [np.zeros(other, np.uint32) for other in reads]
            inputs[read][...] = marks
            outputs = flow(*inputs)
            many = [outputs] if isinstance(outputs, np.ndarray | np.generic) else outputs
            return [np.asarray(many[min(write, len(many) - 1)]) for write in range(len(writes))]

        work = sum(rows * cols for rows, cols in reads + writes)
        by_row = _spans(lambda marks: probe(marks[:, None]), shape[0], work)
        for write, reach in enumerate(zip(by_row, _spans(probe, shape[1], work), strict=True)):
            if reach[0].stop.any():
                found[write, read] = reach
    return found


def _spans(probe: Callable[[Array], list[Array]], size: int, work: int) -> list[Span]:
    numbers = np.arange(1, size + 1, dtype=np.uint32)
    spans = [
        Span(_squeezed(size - reversed_.astype(np.int32)), _squeezed(stop.astype(np.int32)))
        for reversed_, stop in zip(probe(numbers[::-1]), probe(numbers), strict=True)
    ]
    if size * (work + 4096) > _MAX_PROBED or all((span.stop - span.start < 3).all() for span in spans):
        return spans
    answers = [[_squeezed(answer > 0) for answer in probe(numbers == number)] for number in numbers]
    for write, (start, stop, _) in enumerate(spans):
        used = [answer[write] for answer in answers]
        if (sum(answer.astype(np.int32) for answer in used) < stop - start).any():
            spans[write] = Span(start, stop, np.stack(np.broadcast_arrays(*used)))
    return spans


def _squeezed(values: Array) -> Array:
    """Keep one row, or one column, of an array whose rows or columns are all alike."""
    values = np.atleast_2d(values)
    values = values[:1] if (values == values[:1]).all() else values
    return np.array(values[:, :1] if (values == values[:, :1]).all() else values)


def used_by(reach: Reach, outputs: Array, shape: Shape) -> Array:
    """Mask the elements of an input of this shape that the masked outputs are made from."""
    bounds = [np.broadcast_to(bound, outputs.shape)[outputs] for span in reach for bound in span[:2]]
    if reach[0].members is None and reach[1].members is None:
        return summed(shape, np.stack(bounds, axis=1)[bounds[1] > 0]) > 0
    rows, cols = (
        _members(span, size, outputs, bounds[2 * axis : 2 * axis + 2]).astype(np.float32)
        for axis, (span, size) in enumerate(zip(reach, shape, strict=True))
    )
    return np.asarray(rows @ cols.T > 0)


def summed(shape: Shape, rectangles: Array, weights: Array | int = 1) -> Array:
    """Give each cell the total weight of the rectangles over it, which are rows of (top, bottom, left, right)."""
    corners = np.zeros((shape[0] + 1, shape[1] + 1), np.int64)
    top, bottom, left, right = rectangles.T
    for rows, cols, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(corners.ravel(), rows * (shape[1] + 1) + cols, sign * weights)
    return np.asarray(corners.cumsum(0).cumsum(1)[:-1, :-1])


def _members(span: Span, size: int, outputs: Array, bounds: Sequence[Array]) -> Array:
    if span.members is not None:
        return np.broadcast_to(span.members, (size, *outputs.shape))[:, outputs]
    numbers = np.arange(size)[:, None]
    return np.asarray((bounds[0] <= numbers) & (numbers < bounds[1]))

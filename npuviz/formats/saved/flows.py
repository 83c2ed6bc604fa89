"""What each instruction's output elements are made from, for provenance."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from npuviz.formats.saved.archive import Damaged
from npuviz.formats.saved.arrays import ARRAY
from npuviz.formats.saved.codecs import COUNT, Field, Struct, converted, indexed, many, mapping, row
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.query.dependence import KnownFlow, Reaches, Span, reaches

_Shapes = tuple[tuple[int, int], ...]

SPAN = Struct(Span, start=ARRAY, stop=ARRAY, members=Field(ARRAY, None))
_REACHES = mapping(row(COUNT, COUNT), row(SPAN.codec, SPAN.codec))
FLOWS = indexed(many(converted(_REACHES, lambda found: found, KnownFlow)))


def _shapes(instruction: Instruction) -> tuple[_Shapes, ...]:
    return tuple(tuple(access.pattern.shape for access in side) for side in (instruction.writes, instruction.reads))


def capture(instructions: Sequence[Instruction]) -> tuple[list[Reaches], list[int]]:
    """Give the distinct flows, and each instruction's place among them."""
    distinct: dict[Hashable, tuple[int, Reaches]] = {}
    numbers: dict[Hashable, int] = {}
    index = []
    for instruction in instructions:
        key = (instruction.flow, _shapes(instruction))
        if key not in numbers:
            found = _fitted(reaches(instruction), *key[1])
            arrays = (array for reach in found.values() for span in reach for array in span)
            content = (*found, *(None if array is None else (array.shape, array.tobytes()) for array in arrays))
            numbers[key] = distinct.setdefault(content, (len(distinct), found))[0]
        index.append(numbers[key])
    return [found for _, found in distinct.values()], index


def _fitted(found: Reaches, writes: _Shapes, reads: _Shapes) -> Reaches:
    """Coarsen a flow that is not of its write's shape. Opening would refuse it, and the run would be lost."""
    return {
        (write, read): (_or_whole(rows, reads[read][0], writes[write]), _or_whole(cols, reads[read][1], writes[write]))
        for (write, read), (rows, cols) in found.items()
    }


def _or_whole(span: Span, size: int, output: tuple[int, int]) -> Span:
    return span if _fits(span, size, output) else Span(np.zeros((1, 1), np.int32), np.full((1, 1), size, np.int32))


def restore(instructions: Sequence[Instruction], flows: Sequence[KnownFlow], index: Array) -> None:
    if len(index) != len(instructions):
        raise Damaged(f"flows: there are {len(index):,} for {len(instructions):,} instructions")
    for instruction, number in zip(instructions, index.tolist(), strict=True):
        instruction.flow = flows[number]
    for number, (writes, reads) in set(zip(index.tolist(), map(_shapes, instructions), strict=True)):
        for (write, read), reach in flows[number].reaches.items():
            if write >= len(writes) or read >= len(reads):
                raise Damaged("flows: one names an access that its instruction does not have")
            if not all(_fits(span, size, writes[write]) for span, size in zip(reach, reads[read], strict=True)):
                raise Damaged("flows: one does not fit its instruction's accesses")


def _fits(span: Span, size: int, output: tuple[int, int]) -> bool:
    def spreads(array: Any, shape: tuple[int, ...]) -> bool:
        return array.ndim == len(shape) and all(n in (1, m) for n, m in zip(array.shape, shape, strict=True))

    if span.members is not None and not (span.members.dtype == bool and spreads(span.members, (size, *output))):
        return False
    return all(
        bound.dtype.kind == "i" and spreads(bound, output) and np.all((bound >= 0) & (bound <= size))
        for bound in (span.start, span.stop)
    )

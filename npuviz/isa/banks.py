"""Bank conflicts in UB. Neighbouring blocks of 32 bytes lie in neighbouring bank groups, round and round.

In one cycle, a group gives one block to the vector pipe and takes one from it. The others wait their turn.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from npuviz.isa.operands import BLOCK_BYTES, Access
from npuviz.isa.pattern import Pattern
from npuviz.targets.costs import REPEAT_BYTES, Costs

_SAMPLED_CYCLES = 16  # strides are even, so an instruction's first cycles stand for all
_Placed = tuple[Pattern, int]  # with the number of its first block


def turns(costs: Costs, per_repeat: float, write: Access, reads: Sequence[Access]) -> float:
    """Give the mean number of blocks that the busiest group has to serve at once, in an elementwise instruction."""
    operands = [write, *(read for read in reads if read.pattern.shape == write.pattern.shape)]
    lanes = REPEAT_BYTES // max(operand.pattern.dtype.itemsize for operand in operands) // max(1, round(per_repeat))
    origin = operands[-1].address // BLOCK_BYTES
    sources = tuple((read.pattern, read.address // BLOCK_BYTES - origin) for read in operands[1:])
    return _turns(costs.bank_groups, max(1, lanes), write.pattern, sources)


@lru_cache(maxsize=1024)
def _turns(groups: int, lanes: int, written: Pattern, sources: tuple[_Placed, ...]) -> float:
    def busiest(blocks: Iterable[int]) -> int:
        return max(Counter(block % groups for block in blocks).values(), default=1)

    each = []
    for cycle, blocks in enumerate(_blocks(written, lanes)):
        read = {first + block for source, first in sources for block in _blocks(source, lanes)[cycle]}
        each.append(max(busiest(blocks), busiest(read)))
    return sum(each) / len(each) if each else 1.0


@lru_cache(maxsize=1024)
def _blocks(elements: Pattern, lanes: int) -> list[list[int]]:
    """List the blocks that each cycle touches, when it takes so many elements of a row."""
    rows = elements.offsets()[:_SAMPLED_CYCLES, : _SAMPLED_CYCLES * lanes] // BLOCK_BYTES
    cycles = [row[start : start + lanes] for row in rows for start in range(0, len(row), lanes)]
    return [np.unique(blocks).tolist() for blocks in cycles[:_SAMPLED_CYCLES]]

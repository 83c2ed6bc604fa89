"""Which lanes of which repeats an instruction works on, and where their elements lie.

A repeat is 8 blocks of 32 bytes of the widest operand. A lane is one element's place in a repeat.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import Array, DType
from npuviz.isa.operands import BLOCK_BYTES
from npuviz.isa.pattern import Pattern, listed, pattern

BLOCKS = 8
REPEAT_BYTES = BLOCKS * BLOCK_BYTES


def first_bits(count: int) -> int:
    return (1 << count) - 1


class Lanes(NamedTuple):
    """The active lanes, as a row for each repeat; or as one row, if the last repeat has fewer than the others."""

    per_repeat: int
    repeats: int
    bits: int  # lane 0 is the lowest
    last_bits: int  # of the last repeat: fewer, in counter mode

    @classmethod
    def full(cls, per_repeat: int, repeats: int) -> "Lanes":
        return cls(per_repeat, repeats, first_bits(per_repeat), first_bits(per_repeat))

    @classmethod
    def counted(cls, per_repeat: int, count: int) -> "Lanes":
        repeats = -(-count // per_repeat)
        last_bits = first_bits(count - (repeats - 1) * per_repeat)
        return cls(per_repeat, repeats, first_bits(per_repeat) if repeats > 1 else last_bits, last_bits)

    @property
    def total(self) -> int:
        return (self.repeats - 1) * self.bits.bit_count() + self.last_bits.bit_count() if self.repeats else 0

    @property
    def shape(self) -> tuple[int, int]:
        return (self.repeats, self.bits.bit_count()) if self.bits == self.last_bits else (1, self.total)

    def active(self) -> Array:
        """Give a boolean for each lane of each repeat."""
        return _active(self)

    def only(self, bits: int) -> "Lanes":
        return self._replace(bits=self.bits & bits, last_bits=self.last_bits & bits)

    def grouped(self, size: int) -> "Lanes":
        """Make one lane of each so many neighbours. It is active if any of them is."""
        groups = range(self.per_repeat // size)
        bits, last_bits = (
            sum(bool(lanes >> group * size & first_bits(size)) << group for group in groups)
            for lanes in (self.bits, self.last_bits)
        )
        return Lanes(len(groups), self.repeats, bits, last_bits)

    def spread(self, values: Array, filler: float) -> Array:
        """Put the active lanes' values in their places among all the lanes."""
        if values.size == self.repeats * self.per_repeat:
            return values.reshape(self.repeats, self.per_repeat)
        grid = np.full((self.repeats, self.per_repeat), filler, values.dtype)
        grid[self.active()] = values.ravel()
        return grid

    def pick(self, grid: Array) -> Array:
        """Undo `spread`."""
        return (grid if grid.size == self.total else grid[self.active()]).reshape(self.shape)

    def repeat_numbers(self) -> Array:
        """Give the repeat that each active lane is in, end to end."""
        return np.nonzero(self.active())[0]

    def laid_out(self, dtype: DType, block_bytes: int, repeat_bytes: int, per_block: int = 0) -> Pattern:
        """Cover the active lanes of an operand whose blocks, and whose repeats, start so many bytes apart."""
        return _laid_out(self, dtype, block_bytes, repeat_bytes, per_block or BLOCK_BYTES // dtype.itemsize)

    def packed(self, dtype: DType) -> Pattern:
        return self.laid_out(dtype, BLOCK_BYTES, self.per_repeat * dtype.itemsize)


@lru_cache(maxsize=256)
def _active(lanes: Lanes) -> Array:
    def row(bits: int) -> Array:
        packed = np.frombuffer(bits.to_bytes(-(-lanes.per_repeat // 8), "little"), np.uint8)
        return np.unpackbits(packed, count=lanes.per_repeat, bitorder="little")

    active = np.empty((lanes.repeats, lanes.per_repeat), bool)
    active[:-1], active[-1:] = row(lanes.bits), row(lanes.last_bits)
    return active


@lru_cache(maxsize=512)
def _laid_out(lanes: Lanes, dtype: DType, block_bytes: int, repeat_bytes: int, per_block: int) -> Pattern:
    """The usual layouts are strided views, which the engine reads and writes in place."""
    size, width = dtype.itemsize, lanes.bits.bit_count()
    blocks_touch = block_bytes == per_block * size or width <= per_block
    if lanes.bits != lanes.last_bits:
        if lanes.bits == first_bits(width) and blocks_touch and repeat_bytes == width * size:
            return pattern(dtype, lanes.shape, (0, 1), 1)
    elif lanes.bits == first_bits(width):
        if blocks_touch:
            return pattern(dtype, lanes.shape, (repeat_bytes // size, 1), 1)
        if width % per_block == 0:
            extents = lanes.repeats, width // per_block, per_block
            return pattern(dtype, extents, (repeat_bytes // size, block_bytes // size, 1), 1)
    repeat, lane = np.nonzero(lanes.active())
    offsets = repeat * repeat_bytes + lane // per_block * block_bytes + lane % per_block * size
    return listed(dtype, offsets.astype(np.int64).reshape(lanes.shape))

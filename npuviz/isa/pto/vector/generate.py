"""Instructions that make a tile out of nothing but scalars."""

import numpy as np

from npuviz.isa import dtypes
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import I32, U32, U64, Array, number_text
from npuviz.isa.operands import Tile
from npuviz.isa.pto import inner_flags
from npuviz.isa.pto.matrix.fill import fill_mat
from npuviz.isa.pto.vector.common import WORDS, check_tiles, scratch, step
from npuviz.isa.table import Call, instruction

_LOW_WORD = 0xFFFFFFFF
# Philox 4x32, from "Parallel random numbers: as easy as 1, 2, 3" (SC11).
_PHILOX_MULTIPLIERS, _PHILOX_KEY_STEPS = (0xD2511F53, 0xCD9E8D57), (0x9E3779B9, 0xBB67AE85)
_LANES = 64  # counters that TRANDOM works on at a time


@instruction(pipe="V")
def TEXPANDS(call: Call, dst: Tile, scalar: float) -> Instruction:
    """Fill a tile's valid region with a scalar. A Mat tile is filled by pipe MTE2."""
    if dst.memory == "L1":
        return fill_mat(call, dst, scalar)
    call.insist_in("UB", dst)
    call.require_dtype(dst, call.dtypes())
    value = dtypes.scalar(scalar, dst.dtype)
    return step(call, f"fills {dst.name} with {number_text(value)}", [], [dst.valid_region()], lambda: value)


@instruction(pipe="S")
def TCI(call: Call, dst: Tile, start: int, tmp: Tile | None = None, *, descending: int = 0) -> Instruction:
    """Fill a row with consecutive integers. It runs on pipe S, or on V if it is given a tmp tile."""
    call.insist_in("UB", dst)
    call.require_dtype(dst, WORDS)
    call.require(dst.rows == 1, f"needs a tile of one row, but `{dst.name}` has {dst.rows}")
    first = -int(start) if descending and tmp and call.rules.descends_by_negating else int(start)
    values = (np.arange(dst.valid_cols) * (-1 if descending else 1) + first % 2**32)[None]
    phrase = f"counts {'down' if descending else 'up'} from {first} in {dst.name}"
    used = scratch(call, tmp, 768 if dst.dtype.itemsize == 4 else 1792)
    out = dst.region(1, dst.valid_cols)
    work = step(call, phrase, [], [out], lambda: values, clobbers=used, barrier="inside" if descending else "pipe")
    return work if tmp else inner_flags.as_scalar(call, work)


@instruction(pipe="V")
def TTRI(call: Call, dst: Tile, diagonal: int, *, upper: int = 0) -> Instruction:
    """Put ones on and below a diagonal, or with `upper` on and above it, and zeros elsewhere."""
    check_tiles(call, call.dtypes(), dst)
    rows, cols = dst.valid

    def compute() -> Array:
        distance = np.arange(cols) - np.arange(rows)[:, None]
        return np.asarray(distance >= diagonal if upper else distance <= diagonal)

    phrase = f"puts ones on and {'above' if upper else 'below'} diagonal {diagonal} of {dst.name}"
    return step(call, phrase, [], [dst.valid_region()], compute, barrier="pipe")


def _words(value: int) -> tuple[int, int]:
    return value & _LOW_WORD, value >> 32 & _LOW_WORD


def _philox(key: tuple[int, ...], counter: tuple[int, ...], distances: Array, rounds: int) -> Array:
    """Give four words for each counter at these distances from the first."""
    words, carry = [], distances.astype(U64)
    for word in counter:
        carry = carry + np.uint64(word)
        words.append(carry & _LOW_WORD)
        carry >>= 32
    for number in range(rounds):
        keys = [(word + number * stride) & _LOW_WORD for word, stride in zip(key, _PHILOX_KEY_STEPS, strict=True)]
        a, b = words[0] * _PHILOX_MULTIPLIERS[0], words[2] * _PHILOX_MULTIPLIERS[1]
        words = [b >> 32 ^ words[1] ^ keys[0], b & _LOW_WORD, a >> 32 ^ words[3] ^ keys[1], a & _LOW_WORD]
    return np.stack(words, axis=-1)


@instruction(pipe="V")
def TRANDOM(call: Call, dst: Tile, key: int, counter: int, counterHigh: int = 0, *, rounds: int = 10) -> Instruction:
    """Fill a tile with Philox random bits, from a 64-bit key and a counter in two 64-bit halves."""
    check_tiles(call, (I32, U32), dst)
    call.insist(rounds in (7, 10), f"is asked for {rounds} rounds", "it has 7 or 10")
    rows, cols = dst.valid
    # Every batch of a row but the last uses up all its counters.
    per_row = (cols - 1) // (4 * _LANES) * _LANES + (cols - 1) % _LANES + 1
    distances = np.arange(rows)[:, None] * per_row + np.arange(-(-cols // 4))

    def compute() -> Array:
        return _philox(_words(key), _words(counter) + _words(counterHigh), distances, rounds).reshape(rows, -1)[
            :, :cols
        ]

    return step(call, f"fills {dst.name} with random bits", [], [dst.valid_region()], compute)

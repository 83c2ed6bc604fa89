"""Instructions that make a tile out of nothing but scalars."""

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import I16, I32, U16, U32
from npuviz.isa.operands import Tile
from npuviz.isa.table import Call, instruction
from npuviz.isa.vector.common import is_a2a3, scratch, step


@instruction(pipe="S")
def TCI(call: Call, dst: Tile, start: int, tmp: Tile | None = None, *, descending: int = 0) -> Instruction:
    """Fill a row with consecutive integers. It runs on pipe S, or on V if it is given a tmp tile."""
    call.insist_in("UB", dst)
    call.require_dtype(dst, (I16, U16, I32, U32))
    call.require(dst.rows == 1, f"needs a tile of one row, but `{dst.name}` has {dst.rows}")
    out = dst.region(1, dst.valid_cols)
    # A2A3's vector form counts up and then negates, so it descends from -start.
    first = -int(start) if descending and tmp and is_a2a3(call) else int(start)
    ramp = np.arange(dst.valid_cols) * (-1 if descending else 1)
    values = (ramp + first % 2**32).astype(dst.dtype)[None]
    phrase = f"counts {'down' if descending else 'up'} from {first} in {dst.name}"
    if tmp is None:
        cycles = call.target.costs.scalar_access_cycles + dst.valid_cols
        return Instruction("S", cycles, phrase, writes=(out,), compute=lambda: values)
    used = [scratch(call, tmp, 768 if dst.dtype.itemsize == 4 else 1792)] if is_a2a3(call) else []
    return step(call, phrase, [], [out], lambda: values, clobbers=used, barrier=True)

"""What the FIX pipe does to a product on its way out of L0C: ReLU, conversion and quantisation."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.copying import copy
from npuviz.isa.dtypes import F8_E4M3, F16, F32, I8, I16, I32, U8, U64, Array, DType, cpp_name, named
from npuviz.isa.operands import GM, Access, Tile
from npuviz.isa.pto.matrix.unit_flags import add_gate
from npuviz.isa.table import Call, choices

_CONVERTED = {"float": "float half bfloat16_t", "int32_t": "int32_t"}
_SATURATES_AT: dict[DType, float] = {F16: 65504, F8_E4M3: 448}
_SIGNED_BIT = 46


@choices
class ReluPreMode(IntEnum):
    NoRelu = 0
    NormalRelu = 1


class Fixup(NamedTuple):
    """The options of a move out of L0C."""

    quant: int | Tile | None = None  # one word for all the columns, or a Scaling tile with a word for each
    relu: int = 0
    phase: int = 0

    def insist_unused(self, call: Call) -> None:
        call.insist(self.quant is None and not self.relu, "applies ReLU and quantisation only to an Acc tile")


def fix(call: Call, source: Access, target: Access, fixup: Fixup, phrase: str, first_col: int = 0) -> Instruction:
    """Move from L0C. `first_col` is the first column's place in a Scaling tile."""
    call.pipe = "FIX"
    quant, before, after = fixup.quant, source.pattern.dtype, target.pattern.dtype
    table = _CONVERTED if quant is None else call.target.instructions.quantisations
    allowed = named(table.get(cpp_name(before), ""))
    call.insist(
        after in allowed,
        f"cannot {'convert' if quant is None else 'quantise'} a {cpp_name(before)} result to {cpp_name(after)}",
        f"on {call.target.name} it gives {', '.join(map(cpp_name, allowed)) or 'nothing from that type'}",
    )
    step = copy(call, source, target, phrase)
    add_gate(call, step, source, fixup.phase)
    if after == F32 and target.memory != GM:
        quant = None  # only a store can scale float to float
    step.compute = partial(_fixed, after, bool(fixup.relu))
    if isinstance(quant, Tile):
        call.insist_in("Scaling", quant)
        step.reads += (quant._replace(dtype=U64).packed((1, source.pattern.shape[1]), first_col),)
    elif quant is not None:
        step.compute = partial(step.compute, words=np.array([quant % 2**64], U64))
        if after in (I8, U8):
            call.require(
                (quant >> _SIGNED_BIT & 1) == (after == I8),
                f"quantises to {cpp_name(after)}, but bit {_SIGNED_BIT} of its word asks for the other signedness",
                f"set bit {_SIGNED_BIT} for int8_t, and clear it for uint8_t",
                "warning",
            )
    return step


def _fixed(dtype: DType, relu: bool, values: Array, words: Array | None = None) -> Array:
    if relu:
        values = np.maximum(values, values.dtype.type(0))
    return values if words is None else _quantised(values, words, dtype)


def _quantised(values: Array, words: Array, dtype: DType) -> Array:
    """Apply quantisation words: bits 13-31 are a float's top bits, 32-35 a shift, 37-45 an offset, 46 the sign."""
    if dtype == I16:
        return np.asarray(np.clip(values >> ((words >> 32 & 15) + 1).astype(I32), -(2**15), 2**15 - 1))
    scaled = values.astype(F32) * (words & 0xFFFFE000).astype(np.uint32).view(F32)
    if dtype not in (I8, U8):
        largest = _SATURATES_AT.get(dtype, np.inf)
        return np.asarray(np.clip(scaled, -largest, largest))
    offset = ((words >> 37 & 511).astype(I32) ^ 256) - 256
    lowest = np.where(words >> _SIGNED_BIT & 1, -128, 0)
    return np.asarray(np.clip(np.rint(np.clip(scaled, -256, 255)).astype(I32) + offset, lowest, lowest + 255))

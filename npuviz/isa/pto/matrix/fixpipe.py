"""The options of PTO's moves out of L0C: ReLU, conversion and quantisation."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.copying import copy
from npuviz.isa.dtypes import F32, U64, cpp_name, named
from npuviz.isa.operands import GM, Access, Tile
from npuviz.isa.quantisation import fixed, require_signedness
from npuviz.isa.table import Call, choices
from npuviz.isa.unit_flags import add_gate

_CONVERTED = {"float": "float half bfloat16_t", "int32_t": "int32_t"}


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
    step.compute = partial(fixed, after, bool(fixup.relu))
    if isinstance(quant, Tile):
        call.insist_in("Scaling", quant)
        step.reads += (quant._replace(dtype=U64).packed((1, source.pattern.shape[1]), first_col),)
    elif quant is not None:
        step.compute = partial(step.compute, words=np.array([quant % 2**64], U64))
        require_signedness(call, quant, after)
    return step

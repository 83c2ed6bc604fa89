"""Vector intrinsics that work lane by lane."""

from collections.abc import Callable

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Mask, OnChip
from npuviz.isa.table import Call, declare


def _binary(name: str, function: Callable[[Array, Array], Array], phrase: str) -> None:
    def build(call: Call, mask: Mask, dst: OnChip, a: OnChip, b: OnChip, repeats: int, *strides: int) -> Instruction:
        if not mask.is_counter or strides != (1, 1, 1, 8, 8, 8):
            raise call.unsupported("with a bit mask or strides")
        write, *reads = (operand.strided((1, mask.low), (0, 1), 1) for operand in (dst, a, b))
        cycles = call.target.costs.vector_cycles("TADD", "", 1, write.pattern.size_bytes)
        words = f"{phrase.format(a.name, b.name)} into {dst.name}"
        return Instruction("V", cycles, words, tuple(reads), (write,), compute=function, flow=worst_in_place)

    declare(name, "V", phrase.format("`a`", "`b`").capitalize(), build, is_intrinsic=True)


_binary("vadd", np.add, "adds {} and {}")
_binary("vsub", np.subtract, "takes {1} from {0}")
_binary("vmul", np.multiply, "multiplies {} by {}")
_binary("vmax", np.maximum, "takes the larger of {} and {}")
_binary("vmin", np.minimum, "takes the smaller of {} and {}")

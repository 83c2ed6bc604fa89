"""The registers in which the vector unit leaves results. Data decides them, so they are a small memory of the core."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction, worst_in_place
from npuviz.isa.cce.vector.steps import bytes_at, cycles_like, declare_vector, run_at, step, vector_intrinsic
from npuviz.isa.dtypes import U8, U32, U64, Array, DType
from npuviz.isa.operands import REGISTERS, Access, OnChip, Tile
from npuviz.isa.pattern import pattern
from npuviz.isa.table import Call


class Register(NamedTuple):
    name: str
    address: int
    size_bytes: int = 8

    def holding(self, dtype: DType, count: int = 0) -> Access:
        """Cover its first elements, or all of it."""
        cols = self.size_bytes // dtype.itemsize
        tile = Tile(self.name, "", REGISTERS, self.address, dtype, 1, cols, 1, cols)
        return Access(REGISTERS, -1, self.address, pattern(dtype, (1, count or cols), (0, 1), 1), tile)


SUM = Register("the sum register", 0)
EXTREME = Register("the extreme register", 32)  # the value's bits, then its index, in 32 bits each
KEPT = Register("the count register", 64)
MERGED = Register("the merge register", 96)  # 16 bits for each list
COMPARE_MASK = Register("the compare mask", 128, 16)


def as_words(*values: Array) -> Array:
    """Give the bits of some numbers as a row of 32-bit words."""
    return np.array([[np.asarray(value).view(f"u{value.itemsize}").item() for value in values]], U32)


def _declare_reader(name: str, register: Register) -> None:
    def build(call: Call) -> Instruction:
        cycles = call.target.costs.scalar_access_cycles
        return Instruction("S", cycles, f"reads {register.name}", reads=(register.holding(U64),), replies=True)

    declare_vector(name, build, pipe="S")


_declare_reader("get_acc_val", SUM)
_declare_reader("get_max_min_cnt", EXTREME)
_declare_reader("get_rsvd_cnt", KEPT)
_declare_reader("get_vms4_sr", MERGED)


@vector_intrinsic("store result", pipe="S")
def _store(call: Call, dst: OnChip, is_sum: bool, with_index: bool) -> Instruction:
    """The scalar unit ends a reduction by storing the result, and perhaps its index, as elements of `dst`."""
    register, dtype, count = SUM if is_sum else EXTREME, dst.dtype, 1 + with_index
    call.require_aligned(dst, dtype.itemsize)
    return Instruction(
        "S",
        call.target.costs.scalar_access_cycles,
        f"stores the result in {dst.name}",
        reads=(register.holding(U32, count),),
        writes=(run_at(dst, count),),
        compute=lambda words: words.astype(f"u{dtype.itemsize}").view(dtype),
        flow=worst_in_place,
    )


@vector_intrinsic("set_cmpmask")
def _set_compare_mask(call: Call, src: OnChip) -> Instruction:
    call.require_aligned(src)
    read, write = bytes_at(src, COMPARE_MASK.size_bytes), COMPARE_MASK.holding(U8)
    return step(
        cycles_like(call, "TMOV", U8, 1), f"loads the compare mask from {src.name}", [read], [write], np.asarray
    )


@vector_intrinsic("get_cmpmask")
def _get_compare_mask(call: Call, dst: OnChip) -> Instruction:
    call.require_aligned(dst)
    read, write = COMPARE_MASK.holding(U8), bytes_at(dst, COMPARE_MASK.size_bytes)
    return step(cycles_like(call, "TMOV", U8, 1), f"stores the compare mask in {dst.name}", [read], [write], np.asarray)

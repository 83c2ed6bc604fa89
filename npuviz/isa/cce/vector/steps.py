"""The making of the vector intrinsics' steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from npuviz.isa import banks
from npuviz.isa.base import Compute, Instruction, worst_in_place
from npuviz.isa.cce.vector.lanes import REPEAT_BYTES
from npuviz.isa.dtypes import U8, Array, DType, cpp_name
from npuviz.isa.operands import Access, OnChip
from npuviz.isa.table import Builder, Call, declare
from npuviz.targets import Feature

Steps: TypeAlias = Instruction | Sequence[Instruction]
_B = TypeVar("_B", bound=Builder)


def declare_vector(name: str, build: Builder, pipe: str = "V") -> None:
    def checked(call: Call, *operands: Any, **options: Any) -> Steps:
        call.insist_chip_has(Feature.VECTOR_REPEATS, "with masks and repeats")
        return build(call, *operands, **options)

    declare(name, pipe, build.__doc__ or "", checked, is_intrinsic=True)


def vector_intrinsic(name: str, pipe: str = "V") -> Callable[[_B], _B]:
    """A name with a space is a step that only Ascend C's calls issue."""

    def register(build: _B) -> _B:
        declare_vector(name, build, pipe)
        return build

    return register


def cycles_like(call: Call, tile_instruction: str, dtype: DType, repeats: int, turns: float = 1) -> int:
    """Estimate by the nearest of PTO's instructions, on one row of so many whole repeats."""
    return call.target.costs.vector_cycles(tile_instruction, cpp_name(dtype), 1, repeats * REPEAT_BYTES, turns=turns)


def add_bank_conflicts(call: Call, tile_instruction: str, repeats: int, work: Instruction) -> None:
    """Lengthen an elementwise step that was estimated by `cycles_like`."""
    costs, write = call.target.costs, work.writes[0]
    dtype = write.pattern.dtype
    turns = banks.turns(costs, costs.vector_cost(tile_instruction, cpp_name(dtype)).per_repeat, write, work.reads)
    work.conflict_cycles = cycles_like(call, tile_instruction, dtype, repeats, turns) - work.cycles
    work.cycles += work.conflict_cycles


def step(
    cycles: int,
    phrase: str,
    reads: Sequence[Access],
    writes: Sequence[Access],
    compute: Compute,
    flow: Compute = worst_in_place,
    clobbers: Sequence[Access] = (),
) -> Instruction:
    return Instruction("V", cycles, phrase, tuple(reads), tuple(writes), tuple(clobbers), compute, flow)


def idle(call: Call) -> Instruction:
    return Instruction("V", 1, f"has nothing to do for {call.name}")


def deferred(
    call: Call, cycles: int, phrase: str, reads: Sequence[Access], resolve: Callable[..., Instruction]
) -> Instruction:
    """Make a step that `resolve` builds, from a Call and the values of `reads`, only when its pipe reaches it."""

    def build(*values: Array) -> Instruction:
        late = replace(call, problems=[])
        return replace(resolve(late, *values), problems=tuple(late.problems))

    return Instruction("V", cycles, phrase, tuple(reads), resolve=build)


def run_at(start: OnChip, count: int, dtype: DType | None = None) -> Access:
    """Cover consecutive elements, as one row."""
    return start.strided((1, count), (0, 1), 1, dtype)


def bytes_at(start: OnChip, size_bytes: int) -> Access:
    return run_at(start, size_bytes, U8)

"""What the vector instructions share: their usual limits, and the making of a step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import TypeVar

import numpy as np

from npuviz.isa import banks
from npuviz.isa.base import Barrier, Compute, Instruction, Severity, worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, I8, I16, I32, I64, U8, U16, U32, U64, Array, DType, cpp_name
from npuviz.isa.operands import Access, Tile
from npuviz.isa.pattern import listed
from npuviz.isa.pto import in_place
from npuviz.isa.table import Call, Rejected, shape_text

Steps = Instruction | Sequence[Instruction]
Resolver = Callable[..., Instruction]  # takes a Call, and an array for each read
_E = TypeVar("_E", bound=IntEnum)

REPEAT_BYTES = 256  # what the vector pipe handles at a time

FLOATS = (F16, F32)
WORDS = (I16, U16, I32, U32)
INTEGERS = (I8, U8, *WORDS)
LONGS = (I64, U64)
NUMBERS = (F16, F32, BF16, *INTEGERS)


def choice(call: Call, enumeration: type[_E], value: int) -> _E:
    call.insist(value in set(enumeration), f"is given {value}, which is no {enumeration.__name__}")
    return enumeration(value)


def check_tiles(call: Call, allowed: Sequence[DType], first: Tile, *others: Tile) -> None:
    """Check that the tiles are row-major Vec tiles of one allowed type."""
    check_row_major(call, first, *others)
    check_types(call, allowed, first, *others)


def check_row_major(call: Call, *tiles: Tile) -> None:
    call.insist_in("UB", *tiles)
    for tile in tiles:
        call.require(tile.layout == "ND", f"needs `{tile.name}` to be row-major, but it is {tile.layout}")


def check_types(call: Call, allowed: Sequence[DType], first: Tile, *others: Tile) -> None:
    call.require_dtype(first, allowed)
    for other in others:
        call.insist(
            other.dtype == first.dtype,
            f"mixes {cpp_name(other.dtype)} `{other.name}` with {cpp_name(first.dtype)} `{first.name}`",
            "these tiles must have one element type",
        )


def insist_dtype(call: Call, tile: Tile, allowed: Sequence[DType]) -> None:
    """For an operand that has no meaning in another type."""
    call.require_dtype(tile, allowed)
    if tile.dtype not in allowed:
        raise Rejected


def check_sizes(call: Call, first: Tile, *others: Tile) -> None:
    """For instructions that only move bits: the elements must be of one size."""
    for other in others:
        call.insist(
            other.dtype.itemsize == first.dtype.itemsize,
            f"mixes {cpp_name(other.dtype)} `{other.name}` with {cpp_name(first.dtype)} `{first.name}`",
            "these tiles' elements must have one size",
        )


def check_valid(call: Call, shape: tuple[int, int], *tiles: Tile) -> None:
    """Check that each tile's valid region is the part that is used. Only a debug build minds a larger one."""
    for tile in tiles:
        call.require(
            tile.valid == shape or 0 in shape,
            f"uses {shape_text(shape)} elements of `{tile.name}`, which has {shape_text(tile.valid)} valid",
            "make the tiles' valid regions agree",
            "warning" if tile.valid_rows >= shape[0] and tile.valid_cols >= shape[1] else "error",
        )


def check_apart(call: Call, dst: Tile, *sources: Tile, severity: Severity = "error") -> None:
    """For instructions that a chip may run in stages, of which an early one writes `dst`."""
    if call.rules.vector_stages_in_ub:
        in_place.check_apart(call, dst.valid_region(), (source.region(*dst.valid) for source in sources), severity)


def retyped(tile: Tile, dtype: DType) -> Tile:
    """See a row-major tile's bytes as another type."""
    return tile._replace(dtype=dtype, cols=tile.cols * tile.dtype.itemsize // dtype.itemsize)


def rows_of(tile: Tile, dtype: DType, rows: int, cols: int) -> Access:
    """Cover the start of a row-major tile's rows, as elements of another type."""
    return retyped(tile, dtype).region(rows, cols)._replace(tile=tile)


def run_of(tile: Tile, dtype: DType, count: int, first: int = 0) -> Access:
    """Cover consecutive elements, whatever the tile's shape. Like the device, this may pass the tile's end."""
    address = (tile.address or 0) + first * dtype.itemsize
    return tile._replace(dtype=dtype).strided((1, count), (0, 1), 1, address)._replace(tile=tile)


def chosen(tile: Tile, indices: Array) -> Access:
    """Cover the elements at a 2-D array of indices, which count from the tile's address."""
    offsets_bytes = indices.astype(I64) * tile.dtype.itemsize
    return Access(tile.memory, -1, tile.address or 0, listed(tile.dtype, offsets_bytes), tile)


def _uses_scratch(call: Call, tmp: Tile) -> bool:
    call.ignore_valid_region(tmp)
    call.insist_in("UB", tmp)
    if not call.rules.vector_stages_in_ub and tmp in call.unplaced:
        call.unplaced.remove(tmp)
    return call.rules.vector_stages_in_ub


def scratch(call: Call, tmp: Tile | None, size_bytes: int) -> list[Access]:
    """Cover the start of a tmp tile. A chip that works in registers leaves such tiles alone."""
    return [run_of(tmp, U8, size_bytes)] if tmp and _uses_scratch(call, tmp) else []


def scratch_rows(call: Call, tmp: Tile, rows: int, row_bytes: int) -> list[Access]:
    """Like `scratch`, for an instruction that uses the start of each row."""
    rows_first = tmp._replace(layout="ND")
    return [rows_of(rows_first, U8, rows, row_bytes)._replace(tile=tmp)] if _uses_scratch(call, tmp) else []


def worst_of_row(marks: Array) -> Array:
    return np.asarray(marks.max(axis=1, keepdims=True, initial=0))


def worst_of_column(marks: Array) -> Array:
    return np.asarray(marks.max(axis=0, keepdims=True, initial=0))


def _cycles(call: Call, reads: Sequence[Access], writes: Sequence[Access], turns: float = 1) -> int:
    """Go by the largest operand."""
    largest = max((access.pattern for access in (*reads, *writes)), key=lambda pattern: pattern.size_bytes)
    return call.target.costs.vector_cycles(
        call.op,
        cpp_name(largest.dtype),
        largest.shape[0],
        largest.shape[1] * largest.dtype.itemsize,
        packed=largest.high - largest.low == largest.size_bytes,
        binary=len(reads) > 1,
        turns=turns,
    )


def _conflict_cycles(call: Call, reads: Sequence[Access], writes: Sequence[Access]) -> int:
    if any(access.tile and access.tile.layout != "ND" for access in (*reads, *writes)):
        return 0  # the pipe does not go along their rows
    costs, write = call.target.costs, writes[0]
    turns = banks.turns(costs, costs.vector_cost(call.op, cpp_name(write.pattern.dtype)).per_repeat, write, reads)
    return _cycles(call, reads, writes, turns) - _cycles(call, reads, writes) if turns > 1 else 0


def step(
    call: Call,
    phrase: str,
    reads: Sequence[Access],
    writes: Sequence[Access],
    compute: Compute,
    flow: Compute = worst_in_place,
    *,
    clobbers: Sequence[Access] = (),
    barrier: Barrier | None = None,
    cycles: int = 0,
) -> Instruction:
    """Make a step of pipe V. Run in stages, it may end with a `barrier` on its "pipe", or only have one "inside".

    `cycles` is for an instruction whose cost does not go by its largest operand.
    """
    if not any(access.pattern.size_bytes for access in writes):
        return idle(call)
    if flow is worst_in_place:
        aligned = (read for read in reads if read.pattern.shape == writes[0].pattern.shape and read not in clobbers)
        in_place.check_in_order(call, writes[0], aligned)
    conflict_cycles = _conflict_cycles(call, reads, writes) if flow is worst_in_place and not cycles else 0
    return Instruction(
        "V",
        (cycles or _cycles(call, reads, writes)) + conflict_cycles,
        phrase,
        reads=tuple(reads),
        writes=tuple(writes),
        clobbers=tuple(access for access in clobbers if access.pattern.size_bytes),
        compute=compute,
        flow=flow,
        barrier=barrier if call.rules.vector_stages_in_ub else None,
        conflict_cycles=conflict_cycles,
    )


def deferred(
    call: Call, phrase: str, reads: Sequence[Access], size_bytes: int, resolve: Resolver, rows: int = 1
) -> Instruction:
    """Make a step of pipe V that is built, from the values of `reads`, only when its pipe reaches it."""

    def build(*values: Array) -> Instruction:
        late = replace(call, problems=[])
        return replace(resolve(late, *values), problems=tuple(late.problems), cycles=cycles, barrier=None)

    cycles = call.target.costs.vector_cycles(call.op, "", rows, size_bytes // max(1, rows))
    return Instruction("V", cycles, phrase, tuple(reads), resolve=build) if size_bytes else idle(call)


def idle(call: Call) -> Instruction:
    return Instruction("V", 1, f"has nothing to do for {call.op}")

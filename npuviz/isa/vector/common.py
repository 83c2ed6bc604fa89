"""What the vector instructions share: their usual limits, and the making of a step."""

from collections.abc import Mapping, Sequence

from npuviz.isa.base import Compute, Instruction, worst_in_place
from npuviz.isa.dtypes import BF16, F16, F32, I8, I16, I32, I64, U8, U16, U32, U64, DType, cpp_name
from npuviz.isa.operands import Access, Tile
from npuviz.isa.table import Call

Types = Mapping[str, Sequence[DType]]  # by target

FLOATS = (F16, F32)
ARITHMETIC = (F16, F32, I16, I32)
INTEGERS = (I8, U8, I16, U16, I32, U32)
LONGS = (I64, U64)
NUMBERS = (F16, F32, BF16, *INTEGERS)


def types(a2a3: Sequence[DType], a5: Sequence[DType] | None = None) -> Types:
    return {"a2a3": a2a3, "a5": a2a3 if a5 is None else a5}


def is_a2a3(call: Call) -> bool:
    return call.target.name == "a2a3"


def check_tiles(call: Call, allowed: Types, first: Tile, *others: Tile) -> None:
    """Check that the tiles are row-major Vec tiles of one allowed type."""
    check_row_major(call, first, *others)
    check_types(call, allowed, first, *others)


def check_row_major(call: Call, *tiles: Tile) -> None:
    call.insist_in("UB", *tiles)
    for tile in tiles:
        call.require(tile.layout == "ND", f"needs `{tile.name}` to be row-major, but it is {tile.layout}")


def check_types(call: Call, allowed: Types, first: Tile, *others: Tile) -> None:
    call.require_dtype(first, allowed[call.target.name])
    for other in others:
        call.insist(
            other.dtype == first.dtype,
            f"mixes {cpp_name(other.dtype)} `{other.name}` with {cpp_name(first.dtype)} `{first.name}`",
            "these tiles must have one element type",
        )


def scratch(call: Call, tmp: Tile, size_bytes: int) -> Access:
    """Cover the start of a tmp tile. The device does not look at the tile's size, so this may pass its end."""
    call.insist_in("UB", tmp)
    return tmp._replace(dtype=U8).strided((1, size_bytes), (0, 1), 1, tmp.address or 0)._replace(tile=tmp)


def step(
    call: Call,
    phrase: str,
    reads: Sequence[Access],
    writes: Sequence[Access],
    compute: Compute,
    flow: Compute = worst_in_place,
    *,
    clobbers: Sequence[Access] = (),
    barrier: bool = False,
) -> Instruction:
    """Make a step of pipe V. `barrier` says that on A2A3 the instruction holds a `pipe_barrier(PIPE_V)`."""
    size_bytes = max(access.pattern.size_bytes for access in (*reads, *writes))
    return Instruction(
        "V",
        call.target.costs.vector_cycles(call.op, size_bytes),
        phrase,
        reads=tuple(reads),
        writes=tuple(writes),
        clobbers=tuple(access for access in clobbers if access.pattern.size_bytes),
        compute=compute,
        flow=flow,
        barrier="pipe" if barrier and is_a2a3(call) else None,
    )

"""What the intrinsics that move data share: their paths, their fields and their words."""

from collections.abc import Collection
from typing import TypeAlias

from npuviz.isa.atomics import atomic_dtype, store_as
from npuviz.isa.base import Instruction
from npuviz.isa.copying import copy
from npuviz.isa.dtypes import I4, U8, DType, cpp_name
from npuviz.isa.operands import GM, Access, OnChip, Tensor, Tile
from npuviz.isa.pattern import pattern
from npuviz.isa.table import Call

Place: TypeAlias = OnChip | Tensor
Path: TypeAlias = tuple[str, str]  # the memories, from and to

FRACTAL_BYTES = 512
FRACTAL_ROWS = 16
_PIPE_FROM = {GM: "MTE2", "UB": "V", "L1": "MTE1", "L0C": "FIX"}
_PIPES = {("UB", GM): "MTE3", ("L1", GM): "MTE3", ("L1", "Scaling"): "FIX"}


def memory_of(place: Place) -> str:
    return place.memory if isinstance(place, OnChip) else GM


def take_path(call: Call, dst: Place, src: Place, paths: Collection[Path]) -> None:
    """Insist on one of these paths, choose its pipe, and check the alignment of the ends that are on the chip."""
    path = memory_of(src), memory_of(dst)
    help = "in this form it goes from " + ", or from ".join(f"{source} to {target}" for source, target in paths)
    call.insist(path in paths, f"cannot go from `{src.name}` in {path[0]} to `{dst.name}` in {path[1]}", help)
    call.pipe = _PIPES.get(path) or _PIPE_FROM[path[0]]
    for place in (dst, src):
        if isinstance(place, OnChip):
            call.require_aligned(place)


def stride_field(call: Call, what: str, value: int, bits: int, count: int) -> int:
    """Check the field that separates `count` things. With one or none it has no effect, so any value will do."""
    return call.field(what, value, bits) if count > 1 else 0


def moved_dtype(call: Call, src: Place, atomic: int = 0) -> DType:
    """Choose the type in which to see bytes that are only moved. An atomic store sees them in the core's type."""
    own = U8 if src.dtype == I4 else src.dtype
    dtype = atomic_dtype(atomic) or own
    call.require(
        dtype == own or own == U8,
        f"stores {cpp_name(own)} atomically, but the core combines the bytes as {cpp_name(dtype)}",
        f"turn the atomic mode off before this store, or turn it on for {cpp_name(own)}",
        "warning",
    )
    return dtype


def transfer(
    call: Call, dst: Place, src: Place, target: Access, source: Access, atomic: int = 0, form: str = ""
) -> Instruction:
    """Copy element by element. `form` may have its own cost."""
    if source.memory == GM:
        phrase = f"loads {dst.name} from {src.name}"
    else:
        phrase = f"{'stores' if target.memory == GM else 'moves'} {src.name} to {dst.name}"
    return store_as(call, copy(call, source, target, phrase, form), atomic, src.name, dst.name)


def idle(call: Call) -> Instruction:
    """An instruction with a count or a length of 0 passes through its pipe and does nothing."""
    return Instruction(call.pipe, call.target.costs.sync_cycles, "does nothing, as one of its sizes is 0")


def columns(
    place: Place, dtype: DType, extents: tuple[int, ...], strides: tuple[int, ...], first: int, stop: int
) -> Access:
    """Cover a range of the columns of NZ matrices. The axes are: matrix, row, group of columns, and column."""
    whole = place.strided(extents, strides, 2, dtype)
    rows, cols = whole.pattern.shape
    if (first, stop) == (0, cols):
        return whole
    return whole._replace(pattern=pattern(dtype, extents, strides, 2, (0, rows, first, stop - first)))


def boxed(place: OnChip, dtype: DType, layout: str, stored: tuple[int, int], shape: tuple[int, int]) -> Access:
    """Cover the first `shape` elements of a matrix of `stored` elements in one of the cube's layouts."""
    box_bytes = 2 * FRACTAL_BYTES if place.memory == "L0C" else FRACTAL_BYTES
    tile = Tile("", "", place.memory, place.address, dtype, *stored, *shape, layout, box_bytes)
    return tile.valid_region()._replace(tile=place.buffer)


def insist_known_cube(call: Call) -> None:
    """Chips whose cube reads another layout give these intrinsics other operands."""
    if call.rules.left_layout != "ZZ":
        raise call.unsupported(f"on {call.target.name}")


def insist_room(call: Call, memory: str, shape: tuple[int, int], dtype: DType) -> None:
    """Stop before working on a matrix that is larger than its whole memory."""
    size_bytes, room_bytes = shape[0] * shape[1] * dtype.itemsize, call.target.memories[memory].size_bytes
    message = f"needs {size_bytes:,} bytes of {memory}, which has {room_bytes:,}"
    call.insist(size_bytes <= room_bytes, message, "work on smaller tiles of the matrices")

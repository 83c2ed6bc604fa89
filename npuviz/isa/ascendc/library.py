"""What all high-level calls share: their table, their temporary space, and the step that stands for their work.

The vendor builds each call from many vector instructions. Here one step reads the sources, writes the results by the
documented formula, and leaves garbage in the temporary space.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import ceil, prod
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from npuviz.isa.base import Barrier, Compute, Instruction, Severity
from npuviz.isa.dtypes import F16, F32, U8, Array, DType, cpp_name, is_float
from npuviz.isa.operands import BLOCK_BYTES, Access, OnChip, round_up
from npuviz.isa.runs import overlap
from npuviz.isa.table import Call, declare, shape_text

REALS = (F16, F32)
Steps: TypeAlias = list[Instruction]
# Where a call has a barrier on V, as a kernel sees it. "inside" is between its stages only.
Barriers: TypeAlias = Literal["none", "before", "inside", "after", "both"]

_BARRIER_OF: dict[Barriers, Barrier] = {"inside": "inside", "after": "pipe", "both": "pipe"}


class Room(NamedTuple):
    """The temporary space of a call, as the vendor's Get...MaxMinTmpSize gives it."""

    least_bytes: int = 0
    most_bytes: int = 0  # with which it does all its work in one round
    severity: Severity = "error"  # of giving it less than the least


NO_ROOM = Room()


@dataclass(frozen=True)
class LibraryCall:
    """One use of a high-level call."""

    call: Call
    tmp: OnChip  # with no buffer, it is the UB that the TPipe has not given out
    tmp_bytes: int

    def takes(self, operand: OnChip, allowed: Collection[DType] = REALS) -> None:
        names = ", ".join(map(cpp_name, allowed))
        message = f"cannot work on {cpp_name(operand.dtype)}, the type of `{operand.name}`, on {self.call.target.name}"
        self.call.insist(operand.dtype in allowed, message, f"it takes {names}")

    def needs_tiling(self, struct: str, **fields: int) -> None:
        """Reject a call whose shape comes only from a tiling struct, if nothing has filled that in."""
        empty = " and ".join(f"`{name}`" for name, value in fields.items() if not value)
        help = f"fill in {', '.join(f'`{name}`' for name in fields)}, which give the call its shape"
        self.call.insist(not empty, f"is given a `{struct}` with 0 in {empty}", help)

    def needs_whole_blocks(self, what: str, elements: int, dtype: DType) -> None:
        unit = per_block(dtype)
        message = f"is given {elements:,} as its {what}, which is not a whole number of {BLOCK_BYTES}-byte blocks"
        self.call.require(elements % unit == 0, message, f"pad rows of {cpp_name(dtype)} to a multiple of {unit}")

    def needs_within(self, what: str, value: int, limit_name: str, limit: int) -> None:
        message = f"is given {value:,} as its {what}, which must be from 1 to {limit_name}, here {limit:,}"
        self.call.insist(1 <= value <= limit, message)

    def needs_apart(self, write: Access, *reads: Access, breaks: bool = False) -> None:
        """For a call that the vendor does not allow in place. Many such work anyway; `breaks` if this one cannot."""
        if any(overlap(write, read) for read in reads):
            outcome = "overwrites a source that it still needs" if breaks else "the vendor does not support"
            message = f"has its destination on top of a source, which {outcome}"
            self.call.require(False, message, "give the result a tensor of its own", "error" if breaks else "warning")

    def needs_plausible(self, operand: OnChip, extents: Sequence[int]) -> None:
        """Reject a wrapped or uninitialised size before anything of that size is built."""
        size_bytes = self.call.target.memories["UB"].size_bytes
        is_plausible = min(extents) >= 0 and prod(max(1, extent) for extent in extents) <= 16 * size_bytes
        message = f"is asked for {shape_text(extents)} elements of `{operand.name}`, which UB cannot hold"
        self.call.insist(is_plausible, message, "check the count or the shape that it is given")

    def strided(
        self,
        operand: OnChip,
        extents: tuple[int, ...],
        strides: tuple[int, ...],
        row_axes: int = 1,
        dtype: DType | None = None,
    ) -> Access:
        self.call.insist(operand.memory == "UB", f"needs `{operand.name}` in UB, but it is in {operand.memory}")
        self.needs_plausible(operand, extents)
        self.call.require_aligned(operand)
        return operand.strided(extents, strides, row_axes, dtype)

    def matrix(self, operand: OnChip, rows: int, cols: int, pitch: int | None = None) -> Access:
        """Cover rows that start `pitch` elements apart, or else lie end to end."""
        return self.strided(operand, (rows, cols), (cols if pitch is None else pitch, 1))

    def row(self, operand: OnChip, count: int) -> Access:
        return self.matrix(operand, 1, count)

    def column(self, operand: OnChip, count: int) -> Access:
        """Cover consecutive elements, as one for each row of a matrix."""
        return self.matrix(operand, count, 1)

    def steps(
        self,
        phrase: str,
        reads: Sequence[Access],
        writes: Sequence[Access],
        compute: Compute,
        flow: Compute,
        *,
        passes: int,
        room: Room = NO_ROOM,
        barriers: Barriers = "after",
        spoils: Sequence[Access] = (),
    ) -> Steps:
        """`passes` is about how many vector instructions go over the data. `spoils` is also left holding garbage."""
        operands = (*reads, *writes)
        work = Instruction(
            "V",
            self._cycles(operands, passes, room),
            phrase,
            tuple(reads),
            tuple(writes),
            clobbers=(*self._temporary(room, operands), *spoils),
            compute=_shaped(compute, writes),
            flow=flow,
            barrier=_BARRIER_OF.get(barriers),
        )
        if barriers in ("before", "both"):
            return [Instruction("V", self.call.target.costs.sync_cycles, "passes a barrier", barrier="pipe"), work]
        return [work]

    def _cycles(self, operands: Sequence[Access], passes: int, room: Room) -> int:
        """Charge each pass as an addition, and begin the passes again whenever the temporary space is full."""
        size_bytes = max(access.pattern.size_bytes for access in operands)
        rounds = max(1, ceil(room.most_bytes / max(self.tmp_bytes, room.least_bytes, BLOCK_BYTES)))
        return passes * rounds * self.call.target.costs.vector_cycles("TADD", "", 1, ceil(size_bytes / rounds), turns=2)

    def _temporary(self, room: Room, operands: Sequence[Access]) -> list[Access]:
        wanted_bytes = max(room.least_bytes, room.most_bytes)
        if not wanted_bytes:
            return []
        if self.tmp_bytes < room.least_bytes:
            self._report_too_little(room)
        used = self.strided(self.tmp, (1, min(self.tmp_bytes, round_up(wanted_bytes, BLOCK_BYTES))), (0, 1), 1, U8)
        if shared := next((access for access in operands if overlap(used, access)), None):
            where = f"`{self.tmp.name}`" if self.tmp.buffer else f"the free UB at {self.tmp.address:#06x}"
            operand = f"`{shared.tile.name}`" if shared.tile else f"UB {shared.address:#06x}"
            message = f"keeps its working values in {where}, on top of its operand in {operand}"
            self.call.require(False, message, "pass it a temporary tensor that no operand overlaps")
        return [used] if self.tmp_bytes else []

    def _report_too_little(self, room: Room) -> None:
        need = f"needs at least {room.least_bytes:,} bytes of temporary space"
        help = f"pass it a temporary tensor of {round_up(room.least_bytes, BLOCK_BYTES):,} bytes or more"
        if self.tmp.buffer:
            message = f"{need}, but has {self.tmp_bytes:,} in `{self.tmp.name}`"
        else:
            message = f"{need}, but a `TPipe` leaves it {self.tmp_bytes:,} free below the last 8 KiB of UB"
        self.call.require(False, message, help, room.severity if self.tmp_bytes else "error")


def per_block(dtype: DType) -> int:
    return BLOCK_BYTES // dtype.itemsize


def accurately(formula: Compute) -> Compute:
    """Give a formula its real operands in double precision, so that only its results are rounded."""
    return lambda *inputs: formula(*(x.astype(np.float64) if is_float(x.dtype) else x for x in inputs))


def _shaped(compute: Compute, writes: Sequence[Access]) -> Compute:
    """Let a result have one row or one column, to be repeated over its destination."""
    shapes = [access.pattern.shape for access in writes]

    def shaped(*inputs: Array) -> list[Array]:
        results = compute(*inputs)
        many = [results] if isinstance(results, np.ndarray) else results
        return [np.broadcast_to(result, shape) for result, shape in zip(many, shapes, strict=True)]

    return shaped


def across(marks: Array, cols: int | None = None) -> Array:
    """For flows: give the worst mark of each row, or of its first so many columns."""
    return np.asarray(marks[:, :cols].max(axis=1, keepdims=True, initial=0))


def down(marks: Array) -> Array:
    """For flows: give the worst mark of each column."""
    return np.asarray(marks.max(axis=0, keepdims=True, initial=0))


Builder: TypeAlias = Callable[..., Steps]
_B = TypeVar("_B", bound=Builder)
CALLS: dict[str, Builder] = {}  # each takes a LibraryCall, and the operands that its header passes


def library_call(build: _B) -> _B:
    """Declare the call that the decorated function is named after."""
    CALLS[build.__name__] = build
    return build


def _build(call: Call, name: bytes, tmp: OnChip, tmp_bytes: int, *operands: Any) -> Steps:
    return CALLS[name.decode()](LibraryCall(call, tmp, tmp_bytes), *operands)


declare("high-level call", "V", "Do the work of one of Ascend C's high-level calls.", _build, is_intrinsic=True)

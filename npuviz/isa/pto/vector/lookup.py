"""MGATHER and MSCATTER: moving rows or elements between a tile and a table in global memory, by their indices."""

from enum import IntEnum
from math import prod
from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Instruction, Problem
from npuviz.isa.dtypes import I32, I64, U32, Array, cpp_name
from npuviz.isa.operands import GM, Access, Tensor, Tile, locate
from npuviz.isa.pattern import listed
from npuviz.isa.pto import inner_flags
from npuviz.isa.pto.vector import scalar_handover
from npuviz.isa.pto.vector.common import Resolver, Steps, choice, deferred, run_of, step
from npuviz.isa.table import Call, choices, instruction


@choices
class Coalesce(IntEnum):
    """Whether an index names a row of the table or an element."""

    Row, Elem = range(2)


@choices
class GatherOOB(IntEnum):
    """What MGATHER does with an index beyond the table."""

    Undefined, Clamp, Wrap, Zero = range(4)


@choices
class ScatterOOB(IntEnum):
    """What MSCATTER does with an index beyond the table."""

    Undefined, Skip, Clamp, Wrap = range(4)


@choices
class ScatterAtomicOp(IntEnum):
    """How MSCATTER combines a value with the table's. NONE is C++'s `None`."""

    NONE, Add, Max, Min = range(4)


_COMBINE = {"Add": np.add, "Max": np.maximum, "Min": np.minimum}


class _Lookup(NamedTuple):
    """How a tile's elements find theirs in a table."""

    table: Tensor
    tile: Tile
    indices: Access
    name: str  # of the indices
    by_rows: bool
    beyond: str  # a GatherOOB's or a ScatterOOB's name

    @property
    def unit(self) -> str:
        return "rows" if self.by_rows else "elements"

    def places(self, call: Call, raw: Array) -> tuple[Array, Array]:
        """Give each element's offset in the table, in elements, and whether it takes part."""
        shape, strides = self.table.shape, self.table.strides
        nz = self.table.layout == "NZ" and not call.rules.vector_reaches_gm
        rows, cols = (shape[2] * shape[3], shape[0] * shape[1] * shape[4]) if nz else (prod(shape[:4]), shape[4])
        count = rows if self.by_rows else rows * cols
        index = raw.astype(U32).astype(I64).reshape((-1, 1) if self.by_rows else raw.shape)
        inside = index < count
        if self.beyond == "Undefined" and not inside.all():
            first = raw.ravel()[inside.argmin()]
            message = f"`{call.op}` finds index {first} in `{self.name}`, but the table has {count} {self.unit}"
            call.problems.append(Problem("out-of-bounds", message, "check the indices, or ask for Clamp or Wrap"))
        elif self.beyond in ("Clamp", "Wrap"):
            index = np.minimum(index, count - 1) if self.beyond == "Clamp" else index % max(1, count)
        row, col = (index, np.arange(self.tile.valid_cols)) if self.by_rows else np.divmod(index, max(1, cols))
        if nz:
            box = col // shape[4]
            parts = box // shape[1], box % shape[1], row // shape[3], row % shape[3], col % shape[4]
            offsets = sum(part * stride for part, stride in zip(parts, strides, strict=True))
        elif not self.by_rows:
            offsets = index
        else:
            is_packed = call.rules.vector_reaches_gm and self.tile.memory != "L1"  # rows as long as the tile's
            offsets = row * (self.tile.valid_cols if is_packed else strides[3]) + col
        return np.asarray(offsets), np.broadcast_to(inside | (self.beyond not in ("Zero", "Skip")), self.tile.valid)

    def in_table(self, offsets: Array) -> Access:
        return Access(
            GM, *locate(self.table.pointer), listed(self.table.dtype, offsets[None] * self.table.dtype.itemsize)
        )


def _lookup(call: Call, table: Tensor, tile: Tile, indices: Tile | Tensor, mode: int, beyond: str) -> _Lookup:
    by_rows = choice(call, Coalesce, mode) == Coalesce.Row
    call.insist(
        table.dtype == tile.dtype,
        f"mixes {cpp_name(table.dtype)} `{table.name}` with {cpp_name(tile.dtype)} `{tile.name}`",
    )
    call.insist(indices.dtype in (I32, U32), f"needs 32-bit indices, but `{indices.name}` is {cpp_name(indices.dtype)}")
    call.insist(
        isinstance(indices, Tensor) == (tile.memory == "L1"),
        "takes its indices from global memory for a Mat tile, and from a Vec tile otherwise",
    )
    if isinstance(indices, Tensor):
        where = indices.strided((1, tile.valid_rows) if by_rows else tile.valid, (indices.strides[3], 1), 1)
    else:
        call.insist_in("UB", tile, indices)
        where = run_of(indices, indices.dtype, tile.valid_rows) if by_rows else indices.region(*tile.valid)
    return _Lookup(table, tile, where, indices.name, by_rows, beyond)


def _issue(call: Call, lookup: _Lookup, phrase: str, mover: str, resolve: Resolver, *, atomic: bool = False) -> Steps:
    """V does the work if it can. Else S reads the indices, and moves elements itself or has `mover` move rows."""
    size_bytes = lookup.tile.valid_region().pattern.size_bytes
    work = deferred(call, phrase, [lookup.indices], size_bytes, resolve)
    route = (GM, lookup.tile.memory) if mover == "MTE2" else (lookup.tile.memory, GM)
    work = inner_flags.changed(
        work, cycles=call.target.costs.transfer_cycles(*route, size_bytes), shared_bytes=size_bytes
    )
    if lookup.tile.memory == "L1":
        return inner_flags.steered(call, inner_flags.changed(work, pipe=mover))
    if call.rules.vector_reaches_gm:
        is_one_element = not lookup.by_rows and lookup.tile.valid == (1, 1) and not any(lookup.tile.dynamic)
        return inner_flags.relay(call, "V", inner_flags.as_scalar(call, work), "V") if is_one_element else work
    others = [pipe for pipe in ("V", "MTE2", "MTE3") if pipe != mover or not lookup.by_rows]
    before = scalar_handover.scalar_waits(call, *others)
    if not lookup.by_rows:
        return [*before, inner_flags.as_scalar(call, work), *scalar_handover.waiting_for(call, "S", *others)]
    work = inner_flags.changed(work, pipe=mover)
    # A gather's S does not wait for MTE2, not even before it reads the indices. A scatter's waits for every row.
    moved = inner_flags.steered(call, work) if mover == "MTE2" else inner_flags.relay(call, "S", work, "S")
    after = scalar_handover.waiting_for(call, "S", *others) if mover == "MTE2" or atomic else []
    return [*before, *moved, *after, *scalar_handover.waiting_for(call, mover, *others)]


@instruction(pipe="V")
def MGATHER(
    call: Call,
    dst: Tile,
    table: Tensor,
    indices: Tile | Tensor,
    scratch: Tensor | None = None,
    *,
    mode: int = Coalesce.Row,
    oob: int = GatherOOB.Undefined,
    simt: int = False,
) -> Steps:
    """Load the rows or elements of a table that the indices name. On A2A3, pipe S reads the indices."""
    if simt:
        raise call.unsupported("with GatherExec::Simt")
    lookup = _lookup(call, table, dst, indices, mode, choice(call, GatherOOB, oob).name)
    phrase = f"gathers the {lookup.unit} of {table.name} that {indices.name} names into {dst.name}"
    writes = [dst.valid_region()]
    if scratch:  # the tile is put together there first, in its own layout
        writes.append(Access(GM, *locate(scratch.pointer), writes[0].pattern))

    def resolve(call: Call, raw: Array) -> Instruction:
        offsets, taking_part = lookup.places(call, raw)

        def compute(_: Array, found: Array) -> list[Array]:
            values = np.zeros(dst.valid, dst.dtype)
            values[taking_part] = found[0]
            return [values] * len(writes)

        def flow(index_marks: Array, marks: Array) -> Array:
            placed = np.zeros(dst.valid, marks.dtype)
            placed[taking_part] = marks[0]
            return np.maximum(placed, index_marks.T if lookup.by_rows else index_marks)

        return step(call, phrase, [lookup.indices, lookup.in_table(offsets[taking_part])], writes, compute, flow)

    return _issue(call, lookup, phrase, "MTE2", resolve)


@instruction(pipe="V")
def MSCATTER(
    call: Call,
    table: Tensor,
    src: Tile,
    indices: Tile,
    *,
    mode: int = Coalesce.Row,
    atomic: int = ScatterAtomicOp.NONE,
    oob: int = ScatterOOB.Undefined,
) -> Steps:
    """Store rows or elements to the places in a table that the indices name. Unless it is atomic, the last one wins."""
    lookup = _lookup(call, table, src, indices, mode, choice(call, ScatterOOB, oob).name)
    operation = choice(call, ScatterAtomicOp, atomic).name
    if atomic:
        call.insist(bool(call.dtypes(operation)), f"has no atomic {operation} on {call.target.name}")
        call.require_dtype(src, call.dtypes(operation))
    phrase = f"scatters {src.name} to the {lookup.unit} of {table.name} that {indices.name} names"

    def resolve(call: Call, raw: Array) -> Instruction:
        offsets, taking_part = lookup.places(call, raw)
        distinct, which = np.unique(offsets[taking_part], return_inverse=True)
        out = lookup.in_table(distinct)

        def compute(_: Array, values: Array, old: Array | None = None) -> Array:
            new = np.empty(out.pattern.shape, src.dtype) if old is None else np.array(old)
            if atomic:
                _COMBINE[operation].at(new[0], which, values[taking_part])
            else:
                new[0, which] = values[taking_part]
            return new

        def flow(index_marks: Array, marks: Array, old: Array | None = None) -> Array:
            worst = np.zeros(out.pattern.shape, marks.dtype) if old is None else np.array(old)
            np.maximum.at(
                worst[0], which, np.maximum(marks, index_marks.T if lookup.by_rows else index_marks)[taking_part]
            )
            return worst

        work = step(
            call, phrase, [lookup.indices, src.valid_region(), *([out] if atomic else [])], [out], compute, flow
        )
        # Scalar code adds elements with a plain load and store.
        return inner_flags.changed(work, atomic=bool(atomic) and (lookup.by_rows or call.rules.vector_reaches_gm))

    return _issue(call, lookup, phrase, "MTE3", resolve, atomic=bool(atomic))

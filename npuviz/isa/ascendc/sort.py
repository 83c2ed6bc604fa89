"""High-level sorting, into the lists of isa/sorting.py and out of them."""

import numpy as np

from npuviz.isa.ascendc.library import LibraryCall, Room, Steps, across, library_call, per_block
from npuviz.isa.base import worst_in_place
from npuviz.isa.dtypes import I32, U32, U64, Array
from npuviz.isa.operands import OnChip, round_up
from npuviz.isa.sorting import ENTRY_BYTES, GROUP, descending, entries_of

_MAX_TOP_K_WIDTH = 4096


@library_call
def Sort(job: LibraryCall, is_full: bool, repeats: int, dst: OnChip, scores: OnChip, indices: OnChip) -> Steps:
    """Sort downwards, keeping equal scores in order: all of them, or else each group of 32."""
    job.takes(scores)
    repeats = job.call.field("`repeatTime`", repeats, 8)
    if not repeats:
        return []
    lists, length = (1, repeats * GROUP) if is_full else (repeats, GROUP)

    def compute(score: Array, index: Array) -> Array:
        return np.take_along_axis(entries_of(score, index), descending(score), axis=1)

    merges = ((repeats - 1).bit_length() + 1) // 2 if is_full else 0  # each takes four lists to one
    size_bytes = length * ENTRY_BYTES if merges else 0
    steps = job.steps(
        f"sorts {'' if is_full else 'each 32 of '}{scores.name} with {indices.name} into {dst.name}",
        [job.matrix(scores, lists, length), job.matrix(indices, lists, length)],
        [job.strided(dst, (lists, length), (length, 1), 1, U64)],
        compute,
        lambda score, index: across(np.maximum(score, index)),
        passes=1,
        room=Room(size_bytes, size_bytes),
        barriers="inside" if is_full else "none",
    )
    steps[-1].cycles = _sorting_cycles(job, repeats, merges)
    return steps


def _sorting_cycles(job: LibraryCall, groups: int, merges: int) -> int:
    costs, size_bytes = job.call.target.costs, groups * GROUP * ENTRY_BYTES
    first = costs.vector_cycles("TSORT32", "", 1, size_bytes // 2)
    return first + merges * costs.vector_cycles("TMRGSORT", "", 1, size_bytes)


@library_call
def Extract(job: LibraryCall, repeats: int, scores: OnChip, indices: OnChip, entries: OnChip) -> Steps:
    job.takes(scores)
    count = job.call.field("`repeatTime`", repeats, 8) * GROUP
    index_field = entries._replace(address=entries.address + ENTRY_BYTES - U32.itemsize)
    reads = [
        job.strided(entries, (1, count), (0, ENTRY_BYTES // scores.dtype.itemsize)),
        index_field.strided((1, count), (0, ENTRY_BYTES // U32.itemsize), 1, U32),
    ]
    return job.steps(
        f"splits the entries of {entries.name} into {scores.name} and {indices.name}",
        reads,
        [job.row(scores, count), job.row(indices, count)],
        lambda *fields: fields,
        lambda *marks: marks,
        passes=4,
        barriers="inside",
    )


@library_call
def TopK(
    job: LibraryCall,
    is_small: bool,
    is_largest: bool,
    k: int,
    rows: int,
    width: int,
    cols: int,
    values: OnChip,
    positions: OnChip,
    src: OnChip,
    indices: OnChip | int,
    finished: OnChip | int,
) -> Steps:
    """`indices` and `finished` are 0 where the call does not use them."""
    job.takes(src)
    job.needs_within("`n`", cols, "`inner`", width)
    job.needs_within("`k`", k, "`n`", cols)
    limit = GROUP if is_small else _MAX_TOP_K_WIDTH
    message = f"is given {width:,} as its `inner`, which must be a multiple of {GROUP}, up to {limit:,}"
    job.call.require(width % GROUP == 0 and width <= limit, message)
    reads = [job.matrix(src, rows, cols, width)]
    if isinstance(indices, OnChip):
        reads.append(job.matrix(indices, rows if is_small else 1, cols, width))
    if isinstance(finished, OnChip):
        reads.append(job.column(finished, rows))
    pitches = [k if is_small else round_up(k, per_block(dtype)) for dtype in (src.dtype, I32)]
    writes = [job.matrix(dst, rows, k, pitch) for dst, pitch in zip((values, positions), pitches, strict=True)]
    job.needs_apart(writes[0], reads[0])

    def compute(x: Array, *extras: Array) -> list[Array]:
        # NaN comes first in either direction.
        order = np.lexsort((-x if is_largest else x, ~np.isnan(x)), axis=1)[:, :k]
        chosen = order
        if isinstance(indices, OnChip):
            chosen = np.take_along_axis(np.broadcast_to(extras[0], x.shape), order, axis=1)
        if isinstance(finished, OnChip):
            chosen = np.where(extras[-1], cols, chosen)
        return [np.take_along_axis(x, order, axis=1), chosen]

    size_bytes = (rows if is_small else 2) * width * ENTRY_BYTES
    steps = job.steps(
        f"takes the {k} {'largest' if is_largest else 'smallest'} of each row of {src.name} into {values.name}",
        reads,
        writes,
        compute,
        lambda *marks: [across(marks[0]), worst_in_place(*map(across, marks))],
        passes=1,
        room=Room(size_bytes, size_bytes),
        spoils=[job.matrix(dst, rows, pitch) for dst, pitch in zip((values, positions), pitches, strict=True)],
    )
    groups = -(-width // GROUP)
    steps[-1].cycles += rows * _sorting_cycles(job, groups, ((groups - 1).bit_length() + 1) // 2)
    return steps

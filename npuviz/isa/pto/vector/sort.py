"""TSORT32 and TMRGSORT. isa/sorting.py says what a sorted list is."""

import numpy as np

from npuviz.isa.base import Instruction, worst_of_all
from npuviz.isa.dtypes import I32, U16, U32, U64, Array
from npuviz.isa.operands import Access, Tile, round_up
from npuviz.isa.pto import in_place, inner_flags
from npuviz.isa.pto.vector.common import (
    FLOATS,
    Steps,
    check_row_major,
    check_tiles,
    deferred,
    insist_dtype,
    rows_of,
    run_of,
    scratch,
    step,
)
from npuviz.isa.sorting import ENTRY_BYTES, GROUP, descending, entries_of, merged, taken, worst_of_group
from npuviz.isa.table import Call, declare, instruction

COUNTS = "TMRGSORT counts"


@instruction(pipe="V")
def TSORT32(call: Call, dst: Tile, src: Tile, idx: Tile, tmp: Tile | None = None) -> Instruction:
    """Sort each 32 elements of each row, with their indices, into a list. A shorter last group needs tmp."""
    insist_dtype(call, src, FLOATS)
    check_tiles(call, FLOATS, dst, src)
    check_row_major(call, idx)
    insist_dtype(call, idx, (U32, I32))
    rows, tail = dst.valid_rows, src.valid_cols % GROUP
    call.require(not tail or bool(tmp), f"leaves out the last {tail} elements of `{src.name}`", "give it a tmp tile")
    cols = src.valid_cols - (0 if tmp else tail)
    row_bytes = dst.cols * dst.dtype.itemsize
    call.insist(
        cols * ENTRY_BYTES <= row_bytes,
        f"makes {cols} entries of 8 bytes for each row, but a row of `{dst.name}` has {row_bytes} bytes",
        "the destination needs twice the source's columns for float, and four times for half",
    )

    # A short group is made up with NaN scores, which follow the others as far as the destination has room.
    width = min(round_up(cols, GROUP), row_bytes // ENTRY_BYTES)

    def whole_groups(values: Array, filler: float) -> Array:
        return np.pad(values, ((0, 0), (0, -cols % GROUP)), constant_values=filler)

    def compute(scores: Array, indices: Array) -> Array:
        scores, indices = whole_groups(scores, np.nan), whole_groups(indices, 0)
        order = descending(scores.reshape(rows, -1, GROUP)).reshape(rows, -1)[:, :width]
        entries = entries_of(scores, indices)
        return np.take_along_axis(entries, order + np.arange(width) // GROUP * GROUP, axis=1)

    work = step(
        call,
        f"sorts each 32 elements of {src.name}, with their indices, into {dst.name}",
        [src.region(rows, cols), idx.region(1 if idx.valid_rows == 1 else rows, cols)],
        [rows_of(dst, U64, rows, width)],
        compute,
        lambda scores, indices: worst_of_group(whole_groups(np.maximum(scores, indices), 0), GROUP)[:, :width],
        clobbers=scratch(call, tmp, min(round_up(cols, GROUP) * src.dtype.itemsize, tmp.size_bytes))
        if tmp and tail
        else (),
        barrier="pipe",
    )
    for write in work.writes:
        in_place.check_apart(call, write, work.reads, "warning")
        in_place.check_tmp(call, work.clobbers, [write, work.reads[1]])
    return work


def _list_in(tile: Tile) -> Access:
    return run_of(tile, U64, tile.valid_cols * tile.dtype.itemsize // ENTRY_BYTES)


@instruction(pipe="V")
def TMRGSORT(
    call: Call,
    dst: Tile,
    first: Tile,
    second: Tile | int,
    src1: Tile | None = None,
    src2: Tile | None = None,
    src3: Tile | None = None,
    *,
    exhausted: int = False,
) -> Steps:
    """Merge sorted lists: each four in a tile as (dst, src, blockLen), or up to four as (dst, tmp, src0, src1, ...).

    With `exhausted`, it stops when a list runs out. Only C++ has the argument that gets each list's count.
    """
    if not isinstance(second, Tile):
        return _merge_within(call, dst, first, second)
    if not src1:
        raise TypeError("TMRGSORT needs at least two lists after its tmp tile")
    tmp, sources = first, [tile for tile in (second, src1, src2, src3) if tile]
    _check_lists(call, dst, tmp, *sources)
    lists = [_list_in(tile) for tile in sources]
    total = sum(entries.pattern.shape[1] for entries in lists)
    in_place.check_tmp(call, [run_of(tmp, U64, total)], lists, "warning")
    phrase = f"merges {', '.join(tile.name for tile in sources)} into {tmp.name}"

    def merge(call: Call, *values: Array) -> Instruction:
        count = int(taken(values, dst.dtype).sum()) if values else total
        out = run_of(tmp, U64, count)
        return step(call, phrase, lists, [out], lambda *x: merged(x, dst.dtype)[:, :count], worst_of_all)

    work = deferred(call, phrase, lists, total * ENTRY_BYTES, merge) if exhausted else merge(call)
    out = _list_in(dst)
    cycles = call.target.costs.vector_cycles("TMOV", "", 1, out.pattern.size_bytes)
    copy = step(
        call,
        f"copies {tmp.name} into {dst.name}",
        [run_of(tmp, U64, out.pattern.shape[1])],
        [out],
        np.copy,
        cycles=cycles,
    )
    return [inner_flags.changed(work, barrier="pipe"), copy]


def _check_lists(call: Call, *tiles: Tile) -> None:
    check_tiles(call, FLOATS, *tiles)
    for tile in tiles:
        call.require(tile.rows == 1, f"needs tiles of one row, but `{tile.name}` has {tile.rows}")


def _merge_within(call: Call, dst: Tile, src: Tile, block_length: int) -> Instruction:
    _check_lists(call, dst, src)
    call.insist(block_length > 0, f"is given a blockLen of {block_length}")
    call.require(block_length % 64 == 0, f"needs a blockLen that 64 divides, not {block_length}", severity="warning")
    groups, left_over = divmod(src.valid_cols, 4 * block_length)
    call.require(
        not left_over,
        f"leaves out the last {left_over} elements of `{src.name}`",
        "the valid columns must be a multiple of four times blockLen",
        "warning",
    )
    call.require(groups <= 255, f"can merge 255 groups of four lists at most, not {groups}")
    entries = 4 * (block_length * src.dtype.itemsize // ENTRY_BYTES)
    read, write = (run_of(tile, U64, groups * entries) for tile in (src, dst))
    in_place.check_apart(call, write, [read], "warning")
    return step(
        call,
        f"merges each four lists of {block_length} in {src.name} into {dst.name}",
        [read],
        [write],
        lambda x: merged(np.hsplit(x.reshape(groups, entries), 4), src.dtype).reshape(1, -1),
        lambda marks: worst_of_group(marks, entries),
    )


def _counts(call: Call, *sources: Tile) -> Steps:
    """C++ asks for these before the merge, which may overwrite the lists."""
    call.op = "TMRGSORT"
    work = Instruction(
        "S",
        call.target.costs.scalar_access_cycles,
        "reads how many entries each list gives",
        reads=tuple(map(_list_in, sources)),
        compute=lambda *lists: taken(lists, sources[0].dtype).astype(U16),
        replies=True,
    )
    return [inner_flags.changed(part, op=call.op) for part in inner_flags.relay(call, "V", work)]


declare(COUNTS, "S", "Count the entries that an exhausting merge takes from each list.", _counts)

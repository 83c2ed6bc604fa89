"""The intrinsics that sort and merge. isa/sorting.py says what a sorted list is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from npuviz.isa import sorting
from npuviz.isa.base import Instruction, worst_of_all
from npuviz.isa.cce.vector import overlap
from npuviz.isa.cce.vector.fields import insist_dtype, repeat_count
from npuviz.isa.cce.vector.registers import MERGED
from npuviz.isa.cce.vector.steps import cycles_like, deferred, idle, step, vector_intrinsic
from npuviz.isa.dtypes import U16, U32, U64, Array
from npuviz.isa.operands import Access, OnChip
from npuviz.isa.sorting import ENTRY_BYTES, GROUP
from npuviz.isa.table import Call

_LISTS_BY_VALID_BITS = {3: 2, 7: 3, 15: 4}


def _rows(start: OnChip, rows: int, cols: int, pitch: int) -> Access:
    return start.strided((rows, cols), (pitch, 1), 1)


def _worst_of_row(*marks: Array) -> Array:
    return np.asarray(np.hstack(marks).max(axis=1, keepdims=True))


@vector_intrinsic("vbitsort")
def _sort_groups(call: Call, dst: OnChip, scores: OnChip, indices: OnChip, repeats: int) -> Instruction:
    insist_dtype(call, scores, dst)
    repeats = repeat_count(call, repeats)
    if not repeats:
        return idle(call)
    for operand in (dst, scores, indices):
        call.require_aligned(operand)
    sides = scores, indices._replace(dtype=U32), dst._replace(dtype=U64)
    *reads, write = (_rows(side, repeats, GROUP, GROUP) for side in sides)
    for read in reads:
        overlap.check_apart(call, write, read)

    def compute(score_values: Array, index_values: Array) -> Array:
        entries = sorting.entries_of(score_values, index_values)
        return np.take_along_axis(entries, sorting.descending(score_values), axis=1)

    phrase = f"sorts each {GROUP} elements of {scores.name}, with their indices, into {dst.name}"
    return step(cycles_like(call, "TSORT32", scores.dtype, repeats), phrase, reads, [write], compute, _worst_of_row)


@vector_intrinsic("vmrgsort4")
def _merge(call: Call, dst: OnChip, *fields: Any) -> Instruction:
    """Merge two to four lists, to their ends or until one runs out. The merge register counts what each gave."""
    sources: Sequence[OnChip] = fields[:4]
    repeats, valid_bits, stops = fields[8:]
    call.insist(valid_bits in _LISTS_BY_VALID_BITS, f"is given a validBit of {valid_bits}", "it takes 3, 7 or 15")
    sources = sources[: _LISTS_BY_VALID_BITS[valid_bits]]
    lengths = [call.field("length of a list", length, 12) for length in fields[4 : 4 + len(sources)]]
    insist_dtype(call, dst, *sources)
    repeats, total = repeat_count(call, repeats), sum(lengths)
    if not repeats or not total:
        return idle(call)
    if repeats > 1 and (stops or lengths != [lengths[0]] * 4):
        message = "repeats only on four lists of one length that it merges to their ends, and so runs once"
        call.require(False, message, "give it a repeatTimes of 1", "warning")
        repeats = 1
    call.require_aligned(dst)
    for source in sources:
        call.require_aligned(source, ENTRY_BYTES)
    lists = [_rows(side._replace(dtype=U64), repeats, size, total) for side, size in zip(sources, lengths, strict=True)]
    cycles = call.target.costs.vector_cycles("TMRGSORT", "", 1, repeats * total * ENTRY_BYTES)
    phrase = f"merges lists in {', '.join(dict.fromkeys(source.name for source in sources))} into {dst.name}"

    def merging(call: Call, *values: Array) -> Instruction:
        taken = sorting.taken(values, dst.dtype) if values else np.pad(lengths, (0, 4 - len(lengths)))
        count = int(taken.sum())
        write = _rows(dst._replace(dtype=U64), repeats, count, total)
        for read in lists:
            overlap.check_apart(call, write, read)
        return step(
            *(cycles, phrase, lists, [write, MERGED.holding(U16)]),
            lambda *entries: (sorting.merged(entries, dst.dtype)[:, :count], taken.reshape(1, 4)),
            lambda *marks: (_worst_of_row(*marks), worst_of_all(*marks) * bool(stops)),
        )

    return deferred(call, cycles, phrase, lists, merging) if stops else merging(call)

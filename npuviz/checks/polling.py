"""Reads that wait for another core's write to global memory, and so synchronise with it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from npuviz.checks.conflicts import Conflicts
from npuviz.checks.footprints import READ, Footprints
from npuviz.isa.base import Frame
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.record.steps import Hold, Issue, Record

_MAX_POLLED_BYTES = 4096
_MIN_SPINS = 16


def suspects(record: Record, footprints: Footprints, conflicts: Conflicts) -> Iterator[tuple[Frame, int, int]]:
    """Give the lines that race with another core's write and might be polling for it, each with its first such pair."""
    first, second = conflicts.first, conflicts.second
    rows, used = footprints.use_row, footprints.use_footprint
    pairs = np.flatnonzero(
        (footprints.mode[used[second]] == READ) & (record.core[rows[first]] != record.core[rows[second]])
    )
    if not len(pairs) or not any(instruction.replies for instruction in record.forms[0]):
        return
    pairs = pairs[np.argsort(second[pairs], kind="stable")]
    for pair in pairs[np.unique(footprints.source[used[second[pairs]]], return_index=True)[1]].tolist():
        write, read = int(first[pair]), int(second[pair])
        if footprints.is_global[used[read]] and footprints.accesses[used[read]].pattern.size_bytes <= _MAX_POLLED_BYTES:
            yield record.instructions[rows[read]].frame, write, read


def is_poll(record: Record, footprints: Footprints, write: int, read: int) -> bool:
    """Say whether a read waits for a write.

    One run cannot tell, since a poll may succeed at its first try. So run again with the write held back: a poll then
    repeats for ever.
    """
    write_row, read_row = footprints.use_row[[write, read]].tolist()
    core, frame = int(record.core[read_row]), record.instructions[read_row].frame
    access = footprints.accesses[footprints.use_footprint[read]]
    tries = _tries(record, core, frame, access)
    if record.cut_short or record.relaunch is None:
        return tries >= _MIN_SPINS
    budget = 2 * record.steps + 16 * _MIN_SPINS * len(record.launch.cores[:256])
    slow = Issue(int(record.core[write_row]), int(record.issued[write_row]))
    probe = record.relaunch.holding(Hold(slow, None, budget), budget)
    return probe.cut_short and _tries(probe, core, frame, access) > tries


def _tries(record: Record, core: int, frame: Frame, access: Access) -> int:
    distinct, index = record.distinct
    same = [item.frame == frame and any(read[:3] == access[:3] for read in item.reads) for item in distinct]
    return int(np.array(same, bool)[index[record.steps_of(core)]].sum())


def observed(record: Record, footprints: Footprints, polling: Array) -> dict[int, list[int]]:
    """Give, by step, the writes of other cores that a poll is the first on its core to see."""
    seen: dict[int, list[int]] = defaultdict(list)
    by_footprint = np.argsort(footprints.use_footprint, kind="stable")
    bounds = np.searchsorted(footprints.use_footprint[by_footprint], np.arange(len(polling) + 1))
    rows = np.split(footprints.use_row[by_footprint], bounds[1:-1]) if polling.any() else []
    for poll in np.flatnonzero(polling).tolist():
        writes = np.unique(np.concatenate([rows[poll][:0], *(rows[rival] for rival in footprints.rivals_of(poll))]))
        for core in np.unique(record.core[rows[poll]]).tolist():
            reads, foreign = rows[poll][record.core[rows[poll]] == core], writes[record.core[writes] != core]
            for write, place in zip(foreign.tolist(), np.searchsorted(reads, foreign).tolist(), strict=True):
                if place < len(reads):
                    seen[int(reads[place])].append(write)
    return seen

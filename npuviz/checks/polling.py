"""Reads that wait for another core's write to global memory, and so synchronise with it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from npuviz.checks.conflicts import Conflicts
from npuviz.checks.footprints import READ, Footprints
from npuviz.isa.base import Frame
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.record.steps import Hold, Issue, Record

_MAX_POLLED_BYTES = 4096
_MIN_SPINS = 16


class Poll(NamedTuple):
    """A read that waits for a write."""

    write_row: int
    read_row: int
    access: Access  # of the read
    is_stale: bool  # while it waits, it only looks in its core's data cache


def suspects(record: Record, footprints: Footprints, conflicts: Conflicts) -> Iterator[tuple[Frame, int, int]]:
    """Give the lines that race with another core's write and might be polling for it, each with its first such pair."""
    first, second = conflicts.first, conflicts.second
    rows, used = footprints.use_row, footprints.use_footprint
    pairs = np.flatnonzero(
        (footprints.mode[used[second]] == READ) & (record.core[rows[first]] != record.core[rows[second]])
    )
    if not len(pairs) or not any(instruction.replies for instruction in record.rows.templates):
        return
    pairs = pairs[np.argsort(second[pairs], kind="stable")]
    for pair in pairs[np.unique(footprints.source[used[second[pairs]]], return_index=True)[1]].tolist():
        write, read = int(first[pair]), int(second[pair])
        if footprints.is_global[used[read]] and footprints.accesses[used[read]].pattern.size_bytes <= _MAX_POLLED_BYTES:
            yield record.instructions[rows[read]].frame, write, read


def as_poll(record: Record, footprints: Footprints, write: int, read: int) -> Poll | None:
    """Give a poll if a read waits for a write.

    One run cannot tell, since a poll may succeed at its first try. So run again with the write held back: a poll then
    repeats for ever.
    """
    write_row, read_row = footprints.use_row[[write, read]].tolist()
    core, frame = int(record.core[read_row]), record.instructions[read_row].frame
    access = footprints.accesses[footprints.use_footprint[read]]
    tries = _tries(record, core, frame, access)
    if record.cut_short or record.relaunch is None:
        is_poll = len(tries) >= _MIN_SPINS
        return Poll(write_row, read_row, access, _is_stale(record, tries, access)) if is_poll else None
    budget = 2 * record.steps + 16 * _MIN_SPINS * len(record.launch.cores[:256])
    slow = Issue(int(record.core[write_row]), int(record.issued[write_row]))
    probe = record.relaunch.holding(Hold(slow, None, budget), budget)
    spins = _tries(probe, core, frame, access)
    if not probe.cut_short or len(spins) <= len(tries):
        return None
    return Poll(write_row, read_row, access, _is_stale(probe, spins[len(tries) - 1 :], access))


def _is_stale(record: Record, tries: Array, access: Access) -> bool:
    """Say whether the later half of a poll's tries go through the data cache with no flush of their line."""
    first = int(tries[(len(tries) - 1) // 2])
    size, forms, index = record.launch.target.cache_line_bytes, record.rows.templates, record.rows.number
    line = (access.array, access.address // size)
    flushes = [form.flush for form in forms]
    drops = [
        flush is not None and (flush.is_whole or (flush.array, flush.address // size) == line) for flush in flushes
    ]
    steps = record.steps_of(int(record.core[first]))
    return record.instructions[first].cached and not np.array(drops, bool)[index[steps[steps > first]]].any()


def _tries(record: Record, core: int, frame: Frame, access: Access) -> Array:
    steps = record.steps_of(core)
    reads, places = record.rows.taken(steps).accesses(
        lambda template: (read for read in template.reads if template.frame == frame and read[:2] == access[:2])
    )
    return np.asarray(steps[np.unique(places[reads.address == access.address])])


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

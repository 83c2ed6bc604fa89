"""Finds the accesses that are in order, but that a scalar unit's data cache keeps from seeing each other."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from npuviz.checks.analysis import Analysis
from npuviz.checks.cache_lines import NEVER, CacheLines
from npuviz.isa.dtypes import Array

# A store is still "unflushed" when it is read, or a read is "stale". A write-back undoes another write because it
# comes "late", because its line was fetched "early", or because nothing orders the two: within a core that write is
# still "in flight", and between cores the line is "shared".
Sort: TypeAlias = Literal["unflushed", "stale", "late", "early", "in flight", "shared"]


class Faults(NamedTuple):
    """Pairs of touches. The first of each goes through the cache that is to blame."""

    sort: Sort
    cached: Array
    other: Array


class CacheFaults:
    def __init__(self, analysis: Analysis, lines: CacheLines) -> None:
        self._analysis, self._lines = analysis, lines
        self._published = self._publishing_steps()

    def __iter__(self) -> Iterator[Faults]:
        return (faults for faults in (*self._in_reads(), *self._in_write_backs()) if len(faults.cached))

    def _before(self, first: Array, second: Array) -> Array:
        exist = (first != NEVER) & (second != NEVER)
        lanes = self._analysis.programs.lane[first[exist]]
        exist[exist] = self._analysis.order.before(first[exist], lanes, second[exist])
        return np.asarray(exist)

    def _publishing_steps(self) -> Array:
        """For each write, give the step after which others can count on its bytes being in memory.

        For a cached store that is its flush. But a poll is ordered after the store that it sees, and not after that
        store's flush. So a polled store stands for the flushes from it up to its own.
        """
        lines, steps = self._lines, self._analysis.record.steps
        published = np.where(lines.cached, lines.flush, lines.row)
        flushed = np.flatnonzero(lines.writes & (lines.flush != NEVER))
        polled = flushed[np.isin(lines.row[flushed], self._analysis.order.releases)]
        if len(polled):
            polled = polled[np.lexsort((lines.row[polled], lines.core[polled]))]
            flush = lines.core * steps + lines.flush
            place = np.searchsorted(np.maximum.accumulate(flush[polled]), flush[flushed])
            store = polled[np.minimum(place, len(polled) - 1)]
            stands = (place < len(polled)) & (lines.core[store] == lines.core[flushed])
            stands &= lines.row[store] < lines.flush[flushed]
            published[flushed[stands]] = lines.row[store[stands]]
        return published

    def _lands_before(self, writes: Array, rows: Array) -> Array:
        # The second test is for a polled store whose flush waits for the poller's answer.
        return self._before(self._published[writes], rows) & ~self._before(rows, self._lines.flush[writes])

    def _fetched_too_soon(self, writes: Array, cached: Array) -> Array:
        """Say whether the line of each cached touch can have been fetched without a write that comes before it."""
        lines = self._lines
        # A write that does not land in time is a fault of its own, and is not to be reported again here.
        landed = np.where(self._lands_before(writes, lines.row[cached]), self._published[writes], lines.row[writes])
        self._analysis.conflicts.rely_on(landed, lines.fetch[cached])
        return ~self._before(landed, lines.fetch[cached])

    def _in_reads(self) -> Iterator[Faults]:
        lines, analysis, programs = self._lines, self._analysis, self._analysis.programs
        write, read = lines.writes_and_reads()
        in_order = self._before(lines.row[write], lines.row[read])  # the rest are races
        write, read = write[in_order], read[in_order]
        unflushed = lines.cached[write] & ~self._lands_before(write, lines.row[read])
        yield Faults("unflushed", write[unflushed], read[unflushed])

        # A stale try does a poll no harm, so long as a later one is fresh.
        polls = programs.column(not analysis.polls.keys().isdisjoint(item.stack[:1]) for item in programs.sources)
        kept = lines.cached[read] & ~polls[lines.row[read]]
        write, read = write[kept], read[kept]
        stale = self._fetched_too_soon(write, read)
        yield Faults("stale", read[stale], write[stale])

    def _in_write_backs(self) -> Iterator[Faults]:
        lines = self._lines
        store, rival = lines.stores_and_rivals()
        store_first = self._before(lines.row[store], lines.row[rival])
        rival_first = self._before(lines.row[rival], lines.row[store])
        late = store_first & ~self._lands_before(store, lines.row[rival])
        yield Faults("late", store[late], rival[late])
        early = np.flatnonzero(rival_first)[self._fetched_too_soon(rival[rival_first], store[rival_first])]
        yield Faults("early", store[early], rival[early])
        unordered = ~store_first & ~rival_first & ~self._race(lines.row[store], lines.row[rival])
        one_core = lines.core[store] == lines.core[rival]
        yield Faults("in flight", store[unordered & one_core], rival[unordered & one_core])
        yield Faults("shared", store[unordered & ~one_core], rival[unordered & ~one_core])

    def _race(self, first: Array, second: Array) -> Array:
        """Say whether the calls of two steps are already reported as racing."""
        conflicts, source = self._analysis.conflicts, self._analysis.programs.source
        one, other = (source[self._analysis.footprints.use_row[uses]] for uses in (conflicts.first, conflicts.second))
        return np.isin(source[first] << 32 | source[second], np.r_[one << 32 | other, other << 32 | one])

"""Who touches each line of global memory that some scalar unit caches, and for how long each cache holds it."""

from collections.abc import Iterator

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access, array_address
from npuviz.isa.rows import Rows
from npuviz.isa.runs import Accesses, numbered, runs_of, spread
from npuviz.record.steps import Record

NEVER = -1  # in place of a step
_MAX_TOUCHES = 1 << 22


class TooManyTouches(Exception):
    """The table would be too large to hold."""


def contested_arrays(record: Record) -> set[int]:
    """Give the arrays that are written, and that a cache can hold. Only in those can a cache be wrong."""
    forms = record.rows.templates
    cached = {access.array for form in forms if form.cached for access in form.accesses if access.memory == GM}
    if not cached:
        return cached
    written = {access.array for form in forms for access in form.writes if access.memory == GM}
    return cached & written & set(range(len(record.launch.arrays)))


def first_from(groups: Array, places: Array, group: Array, place: Array) -> Array:
    """Of some items, give the index of the first in each `group` at or after each `place`, or -1."""
    if not len(groups):
        return np.full(len(group), -1, np.int64)
    size = int(max(places.max(), place.max(initial=0))) + 1
    keys = groups * size + places
    by_key = np.argsort(keys, kind="stable")
    found = np.searchsorted(keys[by_key], group * size + place)
    index = by_key[np.minimum(found, len(keys) - 1)]
    return np.where((found < len(keys)) & (groups[index] == group), index, -1)


class CacheLines:
    """A table of touches, sorted by line and then by step. A touch is a run of bytes that a step has in one line.

    A stay is the time for which one core's cache holds one line: from the access that fetches it to the next flush.
    `stay`, `fetch` and `flush` are -1 for a touch that goes past the cache. Nothing is taken to be evicted, since no
    kernel can rely on that.
    """

    def __init__(self, record: Record, arrays: set[int], fresh_reads: Array) -> None:
        """`fresh_reads` are the steps that are known to have fetched their line again, as a poll that ended has."""
        self._record = record
        self._line_bytes = record.launch.target.cache_line_bytes
        self._list_touches(arrays)
        self.core = record.core[self.row]
        self.stay, self.fetch, self.flush = np.full((3, len(self.row)), NEVER, np.int64)
        self._find_stays(fresh_reads)

    def _list_touches(self, arrays: set[int]) -> None:
        record, size = self._record, self._line_bytes
        places, index = _places(record, arrays)
        self.accesses, owner, writes, cached = _accesses_in(places, arrays)
        runs, access = runs_of(self.accesses)
        array = self.accesses.column(lambda item: item.array)[access]
        sizes = np.array([item.data.size for item in record.launch.arrays], np.int64)
        runs = np.clip(runs, 0, sizes[array, None]) + (array[:, None] + 1) * array_address(0)
        kept = np.flatnonzero(runs[:, 0] < runs[:, 1])
        kept = kept[np.argsort(access[kept], kind="stable")]
        runs, access = runs[kept], access[kept]

        # Cut the runs into pieces, one for each line that is ever cached.
        first, stop = runs[:, 0] // size, -(-runs[:, 1] // size)
        held = cached[access] > 0
        self._lines = np.unique(_spread(first[held], (stop - first)[held])[1])
        first, stop = np.searchsorted(self._lines, first), np.searchsorted(self._lines, stop)
        run, line = _spread(first, stop - first)
        bounds = np.clip(runs[run] - self._lines[line, None] * size, 0, size)

        counts, steps = np.bincount(owner[access[run]], minlength=len(places) + 1), index[: record.steps]
        row, piece = _spread((np.cumsum(counts) - counts)[steps], counts[steps])
        by_line = np.argsort(line[piece], kind="stable")  # a step's reads stay before its writes
        piece = piece[by_line]
        self.row, self.line, self.access = row[by_line], line[piece], access[run[piece]]
        self.low, self.high = bounds[piece].T
        self.writes, self.cached = writes[self.access] > 0, cached[self.access] > 0

    def _find_stays(self, fresh_reads: Array) -> None:
        touches = np.flatnonzero(self.cached)
        holder = self.line[touches] * len(self._record.launch.cores) + self.core[touches]
        by_holder = np.argsort(holder, kind="stable")
        touches, holder = touches[by_holder], holder[by_holder]
        rows = self.row[touches]
        flush = self._next_flushes(holder, rows)
        begins = (np.diff(holder, prepend=-1) != 0) | (np.diff(flush, prepend=-2) != 0)
        fetches = begins | (np.isin(rows, fresh_reads) & ~self.writes[touches])
        self.stay[touches] = np.cumsum(begins) - 1
        self.fetch[touches] = rows[fetches][np.cumsum(fetches) - 1]
        self.flush[touches] = flush

    def _next_flushes(self, holder: Array, rows: Array) -> Array:
        record, cores = self._record, len(self._record.launch.cores)
        forms, index = record.rows.templates, record.rows.number
        steps = index[: record.steps]
        whole = np.flatnonzero(np.array([_flushes_all(form) for form in forms], bool)[steps])
        pointers = [array_address(form.flush.array) + form.flush.address if form.flush else -1 for form in forms]
        line = np.array(pointers, np.int64)[steps] // self._line_bytes
        single = np.flatnonzero(np.isin(line, self._lines))
        holders = np.searchsorted(self._lines, line[single]) * cores + record.core[single]
        soonest = np.minimum(
            np.r_[whole, record.steps][first_from(record.core[whole], whole, holder % cores, rows)],
            np.r_[single, record.steps][first_from(holders, single, holder, rows)],
        )
        return np.where(soonest < record.steps, soonest, NEVER)

    def _covering(self) -> Iterator[Array]:
        """Cut a line into equal parts that no touch splits. For each part, give the touches that cover it."""
        part_bytes = int(np.gcd.reduce(np.r_[self.low, self.high, self._line_bytes]))
        for offset in range(0, self._line_bytes, part_bytes):
            yield np.flatnonzero((self.low <= offset) & (offset < self.high))

    def _nearest(self, touches: Array, wanted: Array) -> Array:
        """Along some touches, give for each the last one so far in its line that is `wanted`, or -1."""
        place = np.maximum.accumulate(np.where(wanted[touches], np.arange(len(touches)), -1))
        return np.where((place >= 0) & (self.line[touches[place]] == self.line[touches]), touches[place], -1)

    def _apart(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Keep the pairs that do not go through one cache, each once."""
        one_cache = self.cached[first] & self.cached[second] & (self.core[first] == self.core[second])
        kept = (first >= 0) & ~one_cache & (self.row[first] != self.row[second])
        keys = np.sort(first[kept] << 32 | second[kept])
        first, second = np.divmod(keys[np.diff(keys, prepend=-1) > 0], 1 << 32)
        return first, second

    def writes_and_reads(self) -> tuple[Array, Array]:
        """Pair each read with the writes whose bytes it gets, unless one cache serves both."""
        pairs = []
        for touches in self._covering():
            reads = ~self.writes[touches]
            pairs.append(self._apart(self._nearest(touches, self.writes)[reads], touches[reads]))
        return self._apart(*np.concatenate(pairs, axis=1))

    def stores_and_rivals(self) -> tuple[Array, Array]:
        """Pair each write with the cached stores next to it in its line, whose write-back might undo it.

        If these pairs are all safe then so is every other, since each orders one stay after another.
        """
        writes = np.flatnonzero(self.writes)
        pairs = []
        for touches in (writes, writes[::-1]):
            stores = self._nearest(touches, self.cached)[:-1]
            pairs.append((np.where(self.line[stores] == self.line[touches[1:]], stores, -1), touches[1:]))
        store, rival = self._apart(*np.concatenate(pairs, axis=1))
        matters = self._replacing_stays()[rival] != self.stay[store] if len(store) else np.zeros(0, bool)
        return store[matters], rival[matters]

    def _replacing_stays(self) -> Array:
        """For each write, give the stay whose stores are the next to write every one of its bytes, or -1."""
        least, most = np.full(len(self.row), len(self.row)), np.full(len(self.row), -1)
        for touches in self._covering():
            writes = touches[self.writes[touches]]
            following = np.full(len(writes), -1)
            following[:-1] = np.where(np.diff(self.line[writes]) == 0, self.stay[writes[1:]], -1)
            least[writes], most[writes] = np.minimum(least[writes], following), np.maximum(most[writes], following)
        return np.where(least == most, most, -1)


def _places(record: Record, arrays: set[int]) -> tuple[Rows[Instruction], Array]:
    """Give the distinct instructions that touch some arrays, and each row's index among them, or else their number."""
    rows = record.rows.where(lambda template: any(access.array in arrays for access in template.accesses))
    firsts, place = numbered(record.rows.number[rows], record.rows.shift[rows])
    index = np.full(len(record.rows), len(firsts))
    index[rows] = place
    return record.rows.taken(rows[firsts]), index


def _accesses_in(rows: Rows[Instruction], arrays: set[int]) -> tuple[Accesses, Array, Array, Array]:
    """Give the accesses to some arrays; and the row of each, whether it writes, and whether it goes through a cache."""

    def chosen(accesses: tuple[Access, ...]) -> list[Access]:
        return [access for access in accesses if access.memory == GM and access.array in arrays]

    accesses, owner = rows.accesses(lambda step: chosen(step.reads[step.fetched :] + step.writes))
    reads = rows.column(lambda step: len(chosen(step.reads[step.fetched :])), np.int64)
    writes = np.arange(len(owner)) - np.searchsorted(owner, owner) >= reads[owner]
    return accesses, owner, writes, rows.column(lambda step: step.cached)[owner]


def _flushes_all(instruction: Instruction) -> bool:
    """The vendor's compiler ends every kernel with a flush of the whole cache, unless it is told not to."""
    return instruction.between_launches or (instruction.flush is not None and instruction.flush.is_whole)


def _spread(starts: Array, counts: Array) -> tuple[Array, Array]:
    if counts.sum() > max(_MAX_TOUCHES, 4 * len(counts)):
        raise TooManyTouches
    return spread(starts, counts)

"""Which bytes each step touches, and which of those footprints overlap."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter

import numpy as np

from npuviz.checks.clocks import ISSUER, Programs
from npuviz.engine.state import peer_of
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, REGISTERS, Access
from npuviz.isa.pattern import merge_runs
from npuviz.isa.relocation import moves, shifted
from npuviz.isa.rows import Rows
from npuviz.isa.runs import Accesses, numbered, runs_of, spread
from npuviz.record.launch import Launch

# LINE is the cache line around a scalar store to global memory, which conflicts only with its like on another core.
READ, WRITE, ATOMIC, LINE = range(4)

_FAR = 1 << 60  # a wild address may not fit in 64 bits
_MAX_SOURCES = 512  # whose on-chip footprints are kept apart
_MAX_OVERLAPS = 1 << 23  # pairs of byte runs


def covered(runs: Array, times: int = 1) -> Array:
    """Give the bytes that lie in at least this many of the runs, as sorted and disjoint runs."""
    starts, stops = np.sort(runs[:, 0])[times - 1 :], np.sort(runs[:, 1])
    deep = np.stack([starts, stops[: len(starts)]], axis=1)
    return merge_runs(deep[deep[:, 0] < deep[:, 1]])


def shared_runs(launch: Launch, one: Access, other: Access) -> Array:
    """Give the bytes of the buffer that both accesses touch."""
    runs = np.concatenate([access.pattern.runs + access.address for access in (one, other)])
    return covered(np.clip(runs, 0, launch.size_bytes(one)), 2)


class Footprints:
    """A footprint is some bytes as one source touches them, however often and on whichever cores. A use is once."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        record = programs.record
        self._written = {access.array for template in record.rows.templates for access in template.writes}
        self.use_row, self.use_footprint, self.accesses, (self.mode, self.source, chains) = self._numbered()

        self.is_global = self.accesses.column(lambda access: access.memory == GM, bool)
        reached = {access.memory for access in self.accesses.originals if access.peer}
        # More than one core can touch these: global memory, and the buffers that a block's other cores reach into.
        self.is_shared = self.is_global | self.accesses.column(lambda access: access.memory in reached, bool)
        self.pipe = np.array([source.role.lane for source in programs.sources], np.int64)[self.source]
        self.lane = np.where(
            (self.pipe == ISSUER) & (self.mode != READ) & ~self.is_global, programs.lanes - 1, self.pipe
        )
        overtakes = np.array([pipe in record.launch.target.unordered_pipes for pipe in programs.pipes])
        # It may still be at work when its pipe's next instruction starts.
        in_order = self.accesses.column(lambda access: access.memory == REGISTERS, bool)
        self.overlaps_next = overtakes[self.pipe] & (chains == 0) & ~in_order

        self.use_owner = self._owners()

        self.complete = True
        mine, self.rivals = self._conflicts()
        self.rivals_start = np.searchsorted(mine, np.arange(len(self.accesses) + 1))

    def _numbered(self) -> tuple[Array, Array, Accesses, Array]:
        """Give each use's row and footprint; and each footprint's access, and its mode, source and `chains`."""
        record, launch = self._programs.record, self._programs.record.launch
        rows, merged = record.rows, self._merged_sources()
        # A touch is a footprint of one template. Touches of one sort differ only in their addresses.
        sorts: dict[tuple[Access, int, int, bool], int] = {}
        touches, counts, is_moved = [], [], []
        for template, source in zip(rows.templates, self._programs.source_of_template.tolist(), strict=True):
            own = {
                (sorts.setdefault((shifted(access, -access.address), mode, of, template.chains), len(sorts)), access): 0
                for in_global, of in ((False, merged[source]), (True, source))
                for access, mode in self._touches(template, in_global)
                if launch.size_bytes(access) and abs(access.address) < _FAR
            }
            touches += [(sort, one.address, moves(template, one), launch.size_bytes(one)) for sort, one in own]
            counts.append(len(own))
            is_moved.append(any(moves(template, access) for _, access in own))
        # A place is a template with a shift that matters. Most rows are at their template's one place.
        template_of, shift_of, place_of_row = _places(rows, np.array(is_moved, bool))
        sizes = np.array(counts, np.int64)
        place, touch = spread((np.cumsum(sizes) - sizes)[template_of], sizes[template_of])
        sort, address, does_move, size_bytes = np.array(touches, np.int64).reshape(-1, 4)[touch].T
        found = Accesses([key[0] for key in sorts], sort, address + does_move * shift_of[place])
        # What lies outside its buffer is reported as such, and is no race.
        low, high = (found.shift + found.column(attrgetter(end)) for end in ("pattern.low", "pattern.high"))
        inside = np.flatnonzero((low < high) & (high > 0) & (low < size_bytes))
        place, found = place[inside], found.taken(inside)
        firsts, footprint = numbered(found.which, found.shift)
        footprint = footprint[np.lexsort((footprint, found.column(lambda access: access.memory == GM), place))]

        sizes, places = np.bincount(place, minlength=len(template_of)), place_of_row[: record.steps]
        working = np.flatnonzero((sizes > 0)[places])
        use_row, at = spread((np.cumsum(sizes) - sizes)[places[working]], sizes[places[working]])
        facts = np.array([key[1:] for key in sorts], np.int64).reshape(-1, 3)[found.which[firsts]].T
        return working[use_row], footprint[at].astype(np.int64), found.taken(firsts), facts

    def _merged_sources(self) -> Sequence[int]:
        """In a long program with no loops, every line would be every other's rival: so a pipe's lines count as one."""
        lanes = [source.role.lane for source in self._programs.sources]
        if len(lanes) <= _MAX_SOURCES:
            return range(len(lanes))
        firsts: dict[int, int] = {}
        return [firsts.setdefault(lane, source) for source, lane in enumerate(lanes)]

    def _owners(self) -> Array:
        """Give the core whose buffer each use touches, or -1 for global memory."""
        record = self._programs.record
        owners = np.where(self.is_global[self.use_footprint], -1, record.core[self.use_row])
        for peer in {access.peer for access in self.accesses.originals if access.peer}:
            is_theirs = np.array([access.peer == peer for access in self.accesses.originals])
            uses = is_theirs[self.accesses.which[self.use_footprint]]
            cores, which = np.unique(owners[uses], return_inverse=True)
            owners[uses] = np.array([peer_of(record.launch.target, core, peer) for core in cores.tolist()])[which]
        return owners

    def _touches(self, instruction: Instruction, in_global: bool) -> Iterator[tuple[Access, int]]:
        if instruction.between_launches:  # what it clobbers is no access of the kernel's
            return
        for access in instruction.reads[instruction.fetched :]:
            # What an instruction also writes conflicts with everything that the read would.
            contested = (access.memory == GM) == in_global and (not in_global or access.array in self._written)
            if contested and access not in instruction.writes:
                yield access, READ
        for access in instruction.writes + instruction.clobbers:
            if (access.memory == GM) == in_global:
                yield access, ATOMIC if instruction.atomic else WRITE
                if in_global and instruction.cached and not instruction.atomic:
                    yield access, LINE

    def _flat_runs(self) -> tuple[Array, Array]:
        """Give all the byte runs in one address space, in which buffers, arrays and cache lines lie apart."""
        launch = self._programs.record.launch
        buffers: dict[tuple[str, int], int] = {}
        buffer = self.accesses.column(lambda access: buffers.setdefault(access[:2], len(buffers)))
        is_line = self.mode == LINE
        _, firsts, space = np.unique(buffer * 2 + is_line, return_index=True, return_inverse=True)
        sizes = [launch.size_bytes(self.accesses[first]) for first in firsts.tolist()]
        line_bytes = launch.target.cache_line_bytes
        bases = [0, *accumulate(size + line_bytes for size in sizes)]
        runs, owners = runs_of(self.accesses)
        in_space = space[owners]
        runs = np.clip(runs, 0, np.array(sizes, np.int64)[in_space, None])
        inside = runs[:, 0] < runs[:, 1]
        lines = is_line[owners]
        runs[lines] = (runs[lines] + (0, line_bytes - 1)) // line_bytes * line_bytes
        runs += np.array(bases, np.int64)[in_space, None]
        return runs[inside], owners[inside]

    def _conflicts(self) -> tuple[Array, Array]:
        """Give every ordered pair of footprints that share a byte and do not commute, sorted."""
        runs, owners = self._flat_runs()
        by_start = np.argsort(runs[:, 0], kind="stable")
        runs, owners = runs[by_start], owners[by_start]
        writes = self.mode[owners] != READ
        pairs = []
        # Of two runs that overlap, one starts within the other. Two reads are never paired.
        for outer, inner in ((writes, np.ones_like(writes)), (~writes, writes)):
            low = (np.cumsum(inner) - inner)[outer]
            counts = np.maximum(np.searchsorted(runs[inner, 0], runs[outer, 1]) - low, 0)
            if counts.sum() > max(_MAX_OVERLAPS, 16 * len(counts)):
                self.complete = False
                counts = np.minimum(counts, max(16, _MAX_OVERLAPS // len(counts)))
            which, partners = spread(low, counts)
            one, other = owners[outer][which], owners[inner][partners]
            pairs += [one << 32 | other, other << 32 | one]
        keys = np.sort(np.concatenate(pairs))  # np.unique hashes, which is many times slower on these
        one, other = np.divmod(keys[np.diff(keys, prepend=-1) > 0], 1 << 32)
        commute = (self.mode[one] == ATOMIC) & (self.mode[other] == ATOMIC)
        in_order = (self.pipe[one] == self.pipe[other]) & ~self.overlaps_next[other] & ~self.is_shared[one]
        return one[~commute & ~in_order], other[~commute & ~in_order]

    def rivals_of(self, footprint: int) -> Array:
        """Give the footprints whose earlier uses must be complete before this one's."""
        return self.rivals[self.rivals_start[footprint] : self.rivals_start[footprint + 1]]


def _places(rows: Rows[Instruction], is_moved: Array) -> tuple[Array, Array, Array]:
    """Give the template and the shift of each place, in order of first row; and each row's place."""
    moving = np.flatnonzero(is_moved[rows.number])
    firsts, place = numbered(rows.number[moving], rows.shift[moving])
    fixed = np.flatnonzero(~is_moved)
    # Templates come in order of first row, so the running maximum of their numbers finds those rows.
    first_rows = np.concatenate([np.searchsorted(np.maximum.accumulate(rows.number), fixed), moving[firsts]])
    order = np.argsort(first_rows)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    of_template = np.zeros(len(is_moved), np.int32)
    of_template[fixed] = rank[: len(fixed)]
    place_of_row = of_template[rows.number]
    place_of_row[moving] = rank[len(fixed) + place]
    return rows.number[first_rows[order]], rows.shift[first_rows[order]], place_of_row

"""Which bytes each step touches, and which of those footprints overlap."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from npuviz.checks.clocks import ISSUER, Programs
from npuviz.engine.state import peer_of
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, REGISTERS, Access
from npuviz.isa.pattern import merge_runs
from npuviz.isa.runs import runs_of, spread
from npuviz.record.launch import Launch

# LINE is the cache line around a scalar store to global memory, which conflicts only with its like on another core.
READ, WRITE, ATOMIC, LINE = range(4)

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
        index = record.distinct[1]
        self._written = {access.array for instruction in record.forms[0] for access in instruction.writes}
        numbers, of_distinct, counts = self._numbered()

        self.accesses = [key[0] for key in numbers]
        self.mode, self.source, chains = np.array([key[1:] for key in numbers], np.int64).reshape(-1, 3).T
        self.is_global = np.array([access.memory == GM for access in self.accesses], bool)
        reached = {access.memory for access in self.accesses if access.peer}
        # More than one core can touch these: global memory, and the buffers that a block's other cores reach into.
        self.is_shared = self.is_global | np.array([access.memory in reached for access in self.accesses], bool)
        self.pipe = np.array([source.role.lane for source in programs.sources], np.int64)[self.source]
        self.lane = np.where(
            (self.pipe == ISSUER) & (self.mode != READ) & ~self.is_global, programs.lanes - 1, self.pipe
        )
        overtakes = np.array([pipe in record.launch.target.unordered_pipes for pipe in programs.pipes])
        # It may still be at work when its pipe's next instruction starts.
        in_order = np.array([access.memory == REGISTERS for access in self.accesses], bool)
        self.overlaps_next = overtakes[self.pipe] & (chains == 0) & ~in_order

        sizes, steps = np.array(counts, np.int64), index[: record.steps]
        self.use_row, places = spread((np.cumsum(sizes) - sizes)[steps], sizes[steps])
        self.use_footprint = np.array(of_distinct, np.int64)[places]

        self.use_owner = self._owners()

        self.complete = True
        mine, self.rivals = self._conflicts()
        self.rivals_start = np.searchsorted(mine, np.arange(len(numbers) + 1))

    def _numbered(self) -> tuple[dict[tuple[Access, int, int, bool], int], list[int], list[int]]:
        """Give the footprints' numbers; those of all the distinct instructions, end to end; and how many each has."""
        record = self._programs.record
        sources = dict(zip(record.forms[0], self._programs.source_of_form.tolist(), strict=True))
        numbers: dict[tuple[Access, int, int, bool], int] = {}
        merged = self._merged_sources()
        # A form's footprints on chip are the same wherever it is moved to. Most have no others that matter.
        known: dict[Instruction, tuple[list[int], bool]] = {}
        of_distinct: list[int] = []
        counts = []

        def number(instruction: Instruction, source: int, in_global: bool) -> list[int]:
            keys = (
                (access, mode, source, instruction.chains) for access, mode in self._touches(instruction, in_global)
            )
            return sorted({numbers.setdefault(key, len(numbers)) for key in keys})

        for instruction in record.distinct[0]:
            form = instruction.form or instruction
            if form not in known:
                contested = any(access.memory == GM and access.array in self._written for access in form.accesses)
                known[form] = number(form, merged[sources[form]], False), contested
            own, contested = known[form]
            if contested:
                own = own + number(instruction, sources[form], True)
            of_distinct += own
            counts.append(len(own))
        return numbers, of_distinct, counts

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
        for peer in {access.peer for access in self.accesses if access.peer}:
            uses = np.array([access.peer == peer for access in self.accesses])[self.use_footprint]
            cores, which = np.unique(owners[uses], return_inverse=True)
            owners[uses] = np.array([peer_of(record.launch.target, core, peer) for core in cores.tolist()])[which]
        return owners

    def _touches(self, instruction: Instruction, in_global: bool) -> Iterator[tuple[Access, int]]:
        if instruction.between_launches:  # what it clobbers is no access of the kernel's
            return
        launch = self._programs.record.launch
        for access in instruction.reads[instruction.fetched :]:
            # What an instruction also writes conflicts with everything that the read would.
            contested = (access.memory == GM) == in_global and (not in_global or access.array in self._written)
            if contested and access not in instruction.writes and _is_inside(launch, access):
                yield access, READ
        for access in instruction.writes + instruction.clobbers:
            if (access.memory == GM) == in_global and _is_inside(launch, access):
                yield access, ATOMIC if instruction.atomic else WRITE
                if in_global and instruction.cached and not instruction.atomic:
                    yield access, LINE

    def _flat_runs(self) -> tuple[Array, Array]:
        """Give all the byte runs in one address space, in which buffers, arrays and cache lines lie apart."""
        launch = self._programs.record.launch
        spaces: dict[tuple[str, int, bool], int] = {}
        is_line = self.mode == LINE
        space = [
            spaces.setdefault((access.memory, access.array, line), len(spaces))
            for access, line in zip(self.accesses, is_line.tolist(), strict=True)
        ]
        firsts = np.unique(space, return_index=True)[1].tolist()
        sizes = [launch.size_bytes(self.accesses[first]) for first in firsts]
        line_bytes = launch.target.cache_line_bytes
        bases = [0, *accumulate(size + line_bytes for size in sizes)]
        runs, owners = runs_of(self.accesses)
        in_space = np.array(space, np.int64)[owners]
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


def _is_inside(launch: Launch, access: Access) -> bool:
    """Say whether an access touches its buffer at all. What lies outside is reported as such, and is no race."""
    return access.pattern.size_bytes > 0 and access.high > 0 and access.low < launch.size_bytes(access)

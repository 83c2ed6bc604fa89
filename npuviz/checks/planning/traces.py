"""A few cores' programs, reduced to what orders their steps and to what must be ordered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from npuviz.checks.clocks import Programs
from npuviz.checks.footprints import ATOMIC, LINE, READ, Footprints
from npuviz.isa.base import OTHER_CORES, Flag, Gate, Instruction, Signal, Stack
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.runs import spread

_MAX_BLOCKS = 6  # whose cores are modelled together
_MAX_CORES = 24  # that are modelled one by one
MAX_STEPS = 400_000


class Op(NamedTuple):
    """What a step does for the order. `site` numbers the call that it comes from, and is -1 if it is planned."""

    lane: int
    waits: tuple[Flag, ...] = ()
    sets: tuple[Signal, ...] = ()
    barrier: str | None = None
    gate: Gate | None = None
    site: int = -1
    ends_launch: bool = False


class Need(NamedTuple):
    """A step of some trace that must be complete first."""

    column: int  # of a clock
    at: int
    trace: int
    lane: int  # its pipe's


@dataclass(eq=False)
class Trace:
    """One core's steps, in program order."""

    number: int
    core: int
    kind: str
    offset: int  # of its lanes in a clock
    rows: Array
    instructions: list[Instruction]
    ops: list[Op]
    cycles: list[int]
    program: int  # the same for the cores that run the same calls
    needs: dict[int, list[Need]] = field(default_factory=lambda: defaultdict(list))  # by step, the latest first


class Traces:
    """One core for each distinct program; or, where cores depend on each other, one block for each distinct block."""

    def __init__(self, programs: Programs, footprints: Footprints, racing_blocks: Sequence[int], *, polls: bool):
        """`racing_blocks` have a core that races with another core. Cores that poll have an order of their own."""
        self.record = record = programs.record
        self.pipes, self.lanes = programs.pipes, programs.lanes
        self._programs, self._footprints = programs, footprints
        self.sites: dict[tuple[Stack, str, str], int] = {}
        self._ops = [self._op(form) for form in record.forms[0]]
        routes = {signal.route for op in self._ops for signal in op.sets} - {"self"}
        hears = any(flag.source == OTHER_CORES for op in self._ops for flag in op.waits)
        self.are_coupled = bool(routes or hears or racing_blocks)
        self._program_of = np.full(len(record.launch.cores), -1)
        for number, program in enumerate(programs.distinct):
            self._program_of[record.core[program.rows[:, 0]]] = number
        cores = self._blocks(racing_blocks, bool(routes & {"peers", "meeting"})) if self.are_coupled else self._cores()
        self.steps = sum(len(record.rows_of(core)) for core in cores)
        self.all = [self._trace(number, core) for number, core in enumerate(cores)] if self.steps <= MAX_STEPS else []
        self.width = self.lanes * (len(cores) if self.are_coupled else 1)
        # Whether each pair of accesses that two cores share has a known order, so that their flags can be judged.
        self.knows_handovers = not polls
        if self.all:
            self._find_needs()

    def _op(self, form: Instruction) -> Op:
        site = self.sites.setdefault((form.stack, form.op, form.pipe), len(self.sites))
        # The cores that are modelled stand for all of them.
        sets = tuple(item._replace(number=0) if item.route in ("peers", "meeting") else item for item in form.sets)
        ends_launch = form.between_launches and bool(sets)
        return Op(self.pipes.index(form.pipe), form.waits, sets, form.barrier, form.gate, site, ends_launch)

    def _cores(self) -> list[int]:
        numbers, firsts = np.unique(self._program_of, return_index=True)
        return self._as_many_as_fit([[core] for core in sorted(firsts[numbers >= 0].tolist())][:_MAX_CORES])

    def _blocks(self, racing_blocks: Sequence[int], spans_blocks: bool) -> list[int]:
        launch = self.record.launch
        index_of = {core.block: index // launch.per_block for index, core in enumerate(launch.cores)}
        distinct = np.unique(self._program_of.reshape(-1, launch.per_block), axis=0, return_index=True)[1]
        chosen = [index_of[block] for block in racing_blocks if block in index_of] + sorted(distinct.tolist())
        chosen += [min(1, launch.block_dim - 1), launch.block_dim - 1] * spans_blocks
        blocks = list(dict.fromkeys(chosen))[:_MAX_BLOCKS]
        return sorted(self._as_many_as_fit([launch.block_mates(block * launch.per_block) for block in blocks]))

    def _as_many_as_fit(self, groups: Sequence[Sequence[int]]) -> list[int]:
        steps = np.cumsum([sum(len(self.record.rows_of(core)) for core in group) for group in groups])
        return [core for group in groups[: max(1, int((steps <= MAX_STEPS).sum()))] for core in group]

    def _trace(self, number: int, core: int) -> Trace:
        record = self.record
        rows = record.rows_of(core)
        rows = rows[np.argsort(record.issued[rows])]
        instructions = [record.instructions[row] for row in rows.tolist()]
        # A transfer lasts longer while other cores use the bandwidth.
        is_timed = record.launch.target.costs.basis != "random"
        lasted = (record.end[rows] - record.start[rows]).tolist()
        cycles = [
            max(item.cycles, own) if is_timed and item.shared_bytes and not item.waits else item.cycles
            for item, own in zip(instructions, lasted, strict=True)
        ]
        ops = [self._ops[form] for form in record.forms[1][rows].tolist()]
        kind, offset = record.launch.cores[core].kind, number * self.lanes * self.are_coupled
        return Trace(number, core, kind, offset, rows, instructions, ops, cycles, int(self._program_of[core]))

    def _find_needs(self) -> None:
        footprints, record = self._footprints, self.record
        core_of_use = record.core[footprints.use_row]
        uses = [np.flatnonzero(core_of_use == trace.core) for trace in self.all]
        for trace, own in zip(self.all, uses, strict=True):
            self._within_core(trace, own)
        if self.are_coupled and self.knows_handovers:
            _Handovers(self, footprints, uses).add_needs()

    def _within_core(self, trace: Trace, uses: Array) -> None:
        """Each access needs, on each lane, the latest earlier access that it conflicts with."""
        footprints = self._footprints
        footprint, at = footprints.use_footprint[uses], self.record.issued[footprints.use_row[uses]]
        history = np.sort(footprint << 32 | at)
        starts = footprints.rivals_start
        which, places = spread(starts[footprint], np.diff(starts)[footprint])
        rivals = footprints.rivals[places]
        found = np.searchsorted(history, rivals << 32 | at[which]) - 1
        one_pipe = footprints.pipe[rivals] == footprints.pipe[footprint[which]]
        kept = (found >= 0) & (history[found] >> 32 == rivals) & (footprints.mode[rivals] != LINE)
        kept &= ~one_pipe | footprints.overlaps_next[rivals]
        latest = np.full((len(trace.ops), self.lanes), -1, np.int64)
        np.maximum.at(latest, (at[which[kept]], footprints.lane[rivals[kept]]), history[found[kept]] & 0xFFFFFFFF)
        steps, lanes = np.nonzero(latest >= 0)
        order = np.argsort(-latest[steps, lanes], kind="stable")
        for step, lane, earlier in np.stack([steps, lanes, latest[steps, lanes]], axis=1)[order].tolist():
            trace.needs[step].append(Need(trace.offset + lane, earlier, trace.number, trace.ops[earlier].lane))


class _Region(NamedTuple):
    """Some bytes as one core uses them."""

    trace: int
    access: Access
    owner: int
    mode: int


class _Handovers:
    """Works out which write each read on another core is meant to see, since with no flags nothing says so.

    Cores with one program keep to its order. Otherwise writes and reads take turns, so the k-th read is for the k-th
    write. The write comes first, unless both cores are of one kind and the source has the read first.
    """

    def __init__(self, traces: Traces, footprints: Footprints, uses: Sequence[Array]) -> None:
        self._traces, self._footprints = traces, footprints
        self._steps: dict[_Region, list[int]] = defaultdict(list)
        self._regions: dict[int, set[_Region]] = defaultdict(set)  # by footprint
        for trace, own in zip(traces.all, uses, strict=True):
            own = own[footprints.is_shared[footprints.use_footprint[own]]]
            at = traces.record.issued[footprints.use_row[own]]
            columns = np.stack([at, footprints.use_footprint[own], footprints.use_owner[own]], axis=1)
            for step, footprint, owner in columns[np.argsort(at)].tolist():
                if (mode := int(footprints.mode[footprint])) != LINE:
                    region = _Region(trace.number, footprints.accesses[footprint], owner, mode)
                    self._steps[region].append(step)
                    self._regions[footprint].add(region)

    def _pairs(self) -> Iterator[tuple[_Region, _Region]]:
        for footprint, regions in self._regions.items():
            writes = [region for region in regions if region.mode != READ]
            for rival in self._footprints.rivals_of(footprint).tolist() if writes else ():
                for other in self._regions.get(rival, ()):
                    yield from ((own, other) for own in writes if own.trace != other.trace and own.owner == other.owner)

    def add_needs(self) -> None:
        traces = self._traces
        latest: dict[tuple[int, int, int, int], int] = {}
        for write, other in set(self._pairs()):
            if write.mode == ATOMIC and other.mode != READ:
                continue  # the pair is there the other way round too
            for (first, at), (second, step) in self._in_order(write, other):
                key = second, step, first, traces.all[first].ops[at].lane
                latest[key] = max(at, latest.get(key, -1))
        for (second, step, first, lane), at in sorted(latest.items()):
            traces.all[second].needs[step].append(Need(traces.all[first].offset + lane, at, first, lane))

    def _in_order(self, write: _Region, other: _Region) -> Iterable[tuple[tuple[int, int], tuple[int, int]]]:
        """Give the neighbours that are on different cores, in the order in which the accesses are meant to come."""
        one, two = (self._traces.all[region.trace] for region in (write, other))
        writes, others = self._steps[write], self._steps[other]
        turns = min(len(writes), len(others))
        places = _place(one, writes[0]), _place(two, others[0])
        has_roles = other.mode in (READ, ATOMIC) or (one.kind == two.kind and places[0] != places[1])
        is_paired = has_roles and not len(writes) % turns and not len(others) % turns
        if one.program == two.program and not set(writes) & set(others):
            ranked = [(at, 0, one.number, at) for at in writes] + [(at, 0, two.number, at) for at in others]
        elif one.program != two.program and is_paired:
            reads_first = one.kind == two.kind and places[1] < places[0]
            ranked = [(k * turns // len(writes), reads_first, one.number, at) for k, at in enumerate(writes)]
            ranked += [(k * turns // len(others), not reads_first, two.number, at) for k, at in enumerate(others)]
        else:
            self._traces.knows_handovers = False
            return ()
        steps = [item[2:] for item in sorted(ranked)]
        return ((first, second) for first, second in pairwise(steps) if first[0] != second[0])


def _place(trace: Trace, step: int) -> list[int]:
    return [frame.line for frame in reversed(trace.instructions[step].stack)]

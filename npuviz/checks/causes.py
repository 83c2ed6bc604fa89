"""Sorts racing pairs of accesses by cause."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from npuviz.checks.analysis import Analysis
from npuviz.checks.clocks import ISSUER
from npuviz.checks.footprints import LINE, READ
from npuviz.checks.order import Subset
from npuviz.isa.base import Flag, Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access

TWO_PIPES, ONE_PIPE, TWO_CORES, TWO_WRITERS, ONE_LINE = range(5)


class Use(NamedTuple):
    """One side of one race."""

    row: int
    core: int
    instruction: Instruction
    access: Access
    writes: bool


@dataclass(eq=False)
class Cause:
    """All the races between two calls. Within a core, `first` comes first in the program."""

    sort: int
    first: Array  # uses, pair by pair
    second: Array
    example: tuple[Use, Use]
    cores: set[int]
    others: list["Cause"] = field(default_factory=list)  # that go away with this one


def use(analysis: Analysis, index: int) -> Use:
    record, footprints = analysis.record, analysis.footprints
    row, footprint = int(footprints.use_row[index]), footprints.use_footprint[index]
    writes = bool(footprints.mode[footprint] != READ)
    return Use(row, int(record.core[row]), record.instructions[row], footprints.accesses[footprint], writes)


def calls(analysis: Analysis) -> Array:
    """Give each step a number that is the same for all that one call issues to one pipe."""
    numbers: dict[object, int] = {}
    programs = analysis.programs
    keys = ((source.stack, source.op, source.role.lane) for source in programs.sources)
    return programs.column((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def causes(analysis: Analysis, call: Array) -> Iterator[Cause]:
    """Give the causes, those that the program meets first coming first."""
    record, footprints, conflicts = analysis.record, analysis.footprints, analysis.conflicts
    uses = np.stack([conflicts.first, conflicts.second])
    rows, mode = footprints.use_row[uses], footprints.mode[footprints.use_footprint[uses]]
    core, lane, pair = record.core[rows], analysis.programs.lane[rows], call[rows]
    own = core[0] == core[1]
    sort = np.select(
        [own & (lane[0] != lane[1]), own, mode[0] == LINE, (mode != READ).all(axis=0)],
        [TWO_PIPES, ONE_PIPE, ONE_LINE, TWO_WRITERS],
        TWO_CORES,
    )
    # Stores to the very same bytes share a cache line too, which adds nothing.
    kept = (sort != ONE_LINE) | ~np.isin(rows, rows[:, sort == TWO_WRITERS]).all(axis=0)
    pair[:, ~own] = np.sort(pair[:, ~own], axis=0)
    array = np.array([access.array for access in footprints.accesses], np.int64)[footprints.use_footprint[uses[0]]]
    keys = np.stack([sort, np.where(own, -1, array), *pair])
    order = np.lexsort((-record.issued[rows[0]], core[1], record.issued[rows[1]], *keys))
    order = order[kept[order]]
    groups = np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1) if len(order) else []
    for group in sorted(groups, key=lambda g: (sort[g[0]], record.issued[rows[1, g[0]]], record.issued[rows[0, g[0]]])):
        first, second = uses[:, group]
        example = use(analysis, first[0]), use(analysis, second[0])
        yield Cause(int(sort[group[0]]), first, second, example, set(np.unique(core[:, group]).tolist()))


class NewFlag:
    """A flag from a cause's first pipe to its second, just before every use of its second call."""

    def __init__(self, analysis: Analysis, cause: Cause, call: Array) -> None:
        self._analysis = analysis
        first, second = cause.example
        self._source, self._target = (int(analysis.programs.lane[use.row]) for use in (first, second))
        self.rows = np.flatnonzero(call == call[second.row])
        self.frame = second.instruction.frame
        self.takes: set[Flag] = set()  # the kernel's own flags, if all that is missing is a wait for them
        self._places = Subset(analysis.programs, self.rows)

    def cures(self, cause: Cause) -> bool:
        footprints = self._analysis.footprints
        return all(
            self.orders(
                footprints.use_row[first], footprints.lane[footprints.use_footprint[first]], footprints.use_row[second]
            )
            for first, second in ((cause.first[:1], cause.second[:1]), (cause.first, cause.second))
        )

    def orders(self, earlier: Array, lane: Array, later: Array) -> bool:
        """Say whether it would order all these pairs of steps, each within one core."""
        record, order = self._analysis.record, self._analysis.order
        core, pipe = record.core[later], order.programs.lane
        reach = np.where(pipe[later] == self._target, record.issued[later], order.clocks[later, self._target])
        place = self._places.last(core, self._target, reach)
        if (place < 0).any():
            return False
        sender = order.all_steps.last(core, self._source, record.issued[place])
        relayed = (sender >= 0) & order.locally_before(earlier, lane, sender)
        return bool(
            np.where(pipe[earlier] == self._source, record.issued[earlier] < record.issued[place], relayed).all()
        )

    def overflows(self) -> bool:
        """Say whether the flag could be set again before it is taken."""
        record, order = self._analysis.record, self._analysis.order
        rows = self.rows[np.argsort(record.core[self.rows], kind="stable")]
        again = record.core[rows[1:]] == record.core[rows[:-1]]
        previous, rows = rows[:-1][again], rows[1:][again]
        taken = np.zeros(len(rows), bool)
        for lane in (self._source, ISSUER):
            sender = order.all_steps.last(record.core[rows], lane, record.issued[rows])
            taken |= (sender >= 0) & (order.clocks[sender, self._target] >= record.issued[previous])
        return self._target != ISSUER and not taken.all()

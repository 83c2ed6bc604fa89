"""Sorts racing pairs of accesses by cause."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from npuviz.checks.analysis import Analysis
from npuviz.checks.footprints import LINE, READ
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access

TWO_PIPES, ONE_PIPE, TWO_CORES, TWO_WRITERS, ONE_LINE = range(5)
_MAX_RIVALS = 4  # of one step on one pipe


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


def _calls(analysis: Analysis) -> Array:
    """Give each step a number that is the same for all that one call issues to one pipe."""
    numbers: dict[object, int] = {}
    programs = analysis.programs
    keys = ((source.stack, source.op, source.role.lane) for source in programs.sources)
    return programs.column((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def causes(analysis: Analysis) -> Iterator[Cause]:
    """Give the causes, those that the program meets first coming first."""
    record, footprints, conflicts = analysis.record, analysis.footprints, analysis.conflicts
    uses = np.stack([conflicts.first, conflicts.second])
    rows, mode = footprints.use_row[uses], footprints.mode[footprints.use_footprint[uses]]
    core, lane, pair = record.core[rows], analysis.programs.lane[rows], _calls(analysis)[rows]
    own = core[0] == core[1]
    sort = np.select(
        [own & (lane[0] != lane[1]), own, mode[0] == LINE, (mode != READ).all(axis=0)],
        [TWO_PIPES, ONE_PIPE, ONE_LINE, TWO_WRITERS],
        TWO_CORES,
    )
    # Stores to the very same bytes share a cache line too, which adds nothing.
    kept = (sort != ONE_LINE) | ~np.isin(rows, rows[:, sort == TWO_WRITERS]).all(axis=0)
    kept &= ~own | _are_nearest(record.issued[rows[0]], rows[1] * analysis.programs.lanes + lane[0])
    pair[:, ~own] = np.sort(pair[:, ~own], axis=0)
    array = footprints.accesses.column(lambda access: access.array)[footprints.use_footprint[uses[0]]]
    keys = np.stack([sort, np.where(own, -1, array), *pair])
    order = np.lexsort((-record.issued[rows[0]], core[1], record.issued[rows[1]], *keys))
    order = order[kept[order]]
    groups = np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1) if len(order) else []
    for group in sorted(groups, key=lambda g: (sort[g[0]], record.issued[rows[1, g[0]]], record.issued[rows[0, g[0]]])):
        first, second = uses[:, group]
        example = use(analysis, first[0]), use(analysis, second[0])
        yield Cause(int(sort[group[0]]), first, second, example, set(np.unique(core[:, group]).tolist()))


def _are_nearest(earlier: Array, group: Array) -> Array:
    """Mark the last few of each group. What orders those orders the rest, of which code with no loops has many."""
    order = np.lexsort((-earlier, group))
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order)) - np.searchsorted(group[order], group[order])
    return rank < _MAX_RIVALS

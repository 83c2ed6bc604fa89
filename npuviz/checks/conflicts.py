"""Finds the pairs of conflicting accesses that nothing orders."""

from collections.abc import Iterator

import numpy as np

from npuviz.checks.clocks import ISSUER, POSTED
from npuviz.checks.footprints import LINE, READ, Footprints
from npuviz.checks.order import Order
from npuviz.isa.dtypes import Array
from npuviz.isa.runs import spread

_CHUNK_PAIRS = 1 << 17


class Conflicts:
    """Compares each use with the latest use before it of each rival footprint, on each core that could be racing it.

    Two footprints are rivals if they share a byte and their order matters. A team is a set of cores that
    synchronise with each other.

    A footprint's uses on one core lie on one pipe, so if the latest is complete, all are. "Before" is program order
    within a core, which no schedule changes, and the order of steps between cores.

    `first` and `second` are the uses that race. `needs` has the clock that each step must have for no more to.
    """

    def __init__(self, order: Order, footprints: Footprints, polling: Array) -> None:
        """`polling` marks the footprints that are there to see other cores' writes, and so do not race with them."""
        self._order, self._footprints, self._polling = order, footprints, polling
        record = order.record
        self._row, self._footprint = footprints.use_row, footprints.use_footprint
        self._core, self._issued = record.core[self._row], record.issued[self._row].astype(np.int32)
        self._cores = len(record.launch.cores)

        # A use list has one footprint's uses on one core. They are adjacent in `_uses`, oldest first.
        keys = self._footprint * self._cores + order.rank[self._core]
        self._uses = np.argsort(keys, kind="stable")
        self._use_lists, starts, use_list = np.unique(keys[self._uses], return_index=True, return_inverse=True)
        self._use_list_start: Array = starts
        self._by_issue = use_list << 32 | self._issued[self._uses]
        self._by_step = use_list << 32 | self._row[self._uses]
        self._first_uses = self._first_two_teams()

        self.needs = np.full((record.steps, order.programs.lanes), -1, np.int32)
        found = [np.empty((2, 0), np.int64)]
        for uses, rivals in self._chunks():
            found += [*self._within_team(uses, rivals), self._between_teams(uses, rivals)]
        self.first, self.second = np.concatenate(found, axis=1)

    def _chunks(self) -> Iterator[tuple[Array, Array]]:
        starts = self._footprints.rivals_start
        counts = np.diff(starts)[self._footprint]
        cuts = np.searchsorted(np.cumsum(counts), np.arange(_CHUNK_PAIRS, counts.sum(), _CHUNK_PAIRS))
        for uses in np.split(np.arange(len(counts)), cuts):
            which, places = spread(starts[self._footprint[uses]], counts[uses])
            yield uses[which], self._footprints.rivals[places]

    def _first_two_teams(self) -> Array:
        """Give each footprint's first use, and its first by another team than that one's; -1 for none."""
        first_uses = np.full((2, len(self._footprints.accesses)), -1, np.int64)
        team, uses = self._order.team[self._core], np.flatnonzero(self._footprints.is_global[self._footprint])
        for row in first_uses:
            footprints, firsts = np.unique(self._footprint[uses], return_index=True)
            row[footprints] = uses[firsts]
            uses = uses[team[uses] != team[row[self._footprint[uses]]]]
        return first_uses

    def _between_teams(self, uses: Array, rivals: Array) -> Array:
        """Nothing orders two teams, so one earlier use by any other is enough, however many there are."""
        shared = self._footprints.is_global[rivals] & ~self._polling[rivals] & ~self._polling[self._footprint[uses]]
        uses, (first, second) = uses[shared], self._first_uses[:, rivals[shared]]
        team = self._order.team
        earlier = np.where(team[self._core[first]] != team[self._core[uses]], first, second)
        return np.stack([earlier, uses])[:, (earlier >= 0) & (earlier < uses)]

    def _within_team(self, uses: Array, rivals: Array) -> Iterator[Array]:
        order, footprints = self._order, self._footprints
        core = self._core[uses]
        shared = footprints.is_shared[rivals] & ~self._polling[rivals] & ~self._polling[self._footprint[uses]]
        low, high = (
            np.searchsorted(
                self._use_lists, rivals * self._cores + np.where(shared, team[core], order.rank[core] + past)
            )
            for team, past in ((order.team_start, 0), (order.team_stop, 1))
        )
        which, use_lists = spread(low, high - low)
        one_buffer = (
            footprints.use_owner[self._uses[self._use_list_start[use_lists]]] == footprints.use_owner[uses[which]]
        )
        which, use_lists = which[one_buffer], use_lists[one_buffer]
        uses, rivals, starts = uses[which], rivals[which], self._use_list_start[use_lists]
        own = self._core[self._uses[starts]] == core[which]

        foreign, use_list = uses[~own], use_lists[~own]
        places = np.searchsorted(self._by_step, use_list << 32 | self._row[foreign]) - 1
        found = places >= starts[~own]
        earlier, foreign = self._uses[places[found]], foreign[found]
        yield np.stack([earlier, foreign])[:, ~self._before(earlier, foreign)]

        one_pipe = footprints.pipe[rivals] == footprints.pipe[self._footprint[uses]]
        own &= (footprints.mode[rivals] != LINE) & (~one_pipe | footprints.overlaps_next[rivals])
        uses, starts = uses[own], starts[own]
        places = np.searchsorted(self._by_issue, use_lists[own] << 32 | self._issued[uses]) - 1
        while (found := places >= starts).any():
            uses, starts, places = uses[found], starts[found], places[found]
            earlier = self._uses[places]
            unordered = ~self._before(earlier, uses)
            # A wait that is issued before its set can order two accesses against the program's order.
            turned = np.zeros_like(unordered)
            turned[unordered] = self._before(uses[unordered], earlier[unordered])
            yield np.stack([earlier, uses])[:, unordered & ~turned]
            uses, starts, places = uses[turned], starts[turned], places[turned] - 1

    def rely_on(self, first: Array, second: Array) -> None:
        """Add to `needs` that some steps must stay before others, though they share no byte."""
        lanes = self._order.programs.lane[first]
        local = self._order.locally_before(first, lanes, second)
        np.maximum.at(self.needs, (second[local], lanes[local]), self._order.record.issued[first[local]])

    def _before(self, first: Array, second: Array) -> Array:
        rows, lanes, later = self._row[first], self._footprints.lane[self._footprint[first]], self._row[second]
        local = self._order.locally_before(rows, lanes, later)
        places = later[local] * self.needs.shape[1] + lanes[local]
        np.maximum.at(self.needs.reshape(-1), places, self._issued[first[local]])
        # Issuing is taken to publish a scalar store to global memory, but a flag that does so is not called idle.
        stores = local & (lanes == ISSUER) & (self._footprints.mode[self._footprint[first]] != READ)
        stores[stores] = self._order.clocks[later[stores], POSTED] >= self._issued[first[stores]]
        np.maximum.at(self.needs[:, POSTED], later[stores], self._issued[first[stores]])
        return self._order.before(rows, lanes, later)

"""Happens-before: what must be complete before a step, under every schedule."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from npuviz.checks.clocks import ISSUER, POSTED, Programs
from npuviz.isa.dtypes import Array


class Subset:
    """Some of the steps, to be searched by core, lane and position in the program."""

    def __init__(self, programs: Programs, rows: Array) -> None:
        self._lanes = programs.lanes
        record = programs.record
        keys = self._key(record.core[rows], programs.lane[rows]) + record.issued[rows]
        order = np.argsort(keys)
        self._keys, self._rows = np.r_[-1, keys[order]], np.r_[-1, rows[order]]

    def _key(self, core: Array, lane: Array | int) -> Array:
        return np.asarray((core * self._lanes + lane) << 40)

    def last(self, core: Array, lane: Array | int, at: Array) -> Array:
        """Give the last of them at or before each position, or -1."""
        base = self._key(core, lane)
        found = np.maximum(np.searchsorted(self._keys, base + at, "right") - 1, 0)
        return np.where(self._keys[found] >= base, self._rows[found], -1)


class Order:
    """Clocks within each core, and for each step that hears from other cores, a snapshot of what it then knows.

    Cores that never hear from each other, even through others, are in different teams, and share no snapshot.
    """

    def __init__(
        self, programs: Programs, clocks: Array, polls: Mapping[int, Sequence[int]], shares_buffers: bool
    ) -> None:
        """`polls` gives, for a read that synchronises, the writes that it is the first to see.

        With `shares_buffers`, a block's cores are one team even if they never signal.
        """
        self._shares_buffers = shares_buffers
        self.programs, self.clocks = programs, clocks
        record = self.record = programs.record
        edges = {row: tuple(writes) for row, writes in polls.items()}
        for row in np.flatnonzero(programs.column(source.acquires for source in programs.sources)).tolist():
            edges[row] = edges.get(row, ()) + record.setters(row)
        self.acquires = np.array(sorted(edges), np.int64)
        self.releases = np.array(sorted(set().union(*set(edges.values()))), np.int64)
        self._acquires = Subset(programs, self.acquires)
        self._acquiring_lanes = np.unique(programs.lane[self.acquires]).tolist()
        self.team = self._teams(edges)
        # Cores are ranked so that each team is a range.
        self.rank = np.argsort(np.argsort(self.team, kind="stable"))
        teams = np.sort(self.team)
        self.team_start, self.team_stop = np.searchsorted(teams, self.team), np.searchsorted(teams, self.team, "right")
        self._offset = (self.rank - self.team_start) * programs.lanes  # of a core's lanes in a snapshot
        self._stored_at = np.zeros(len(edges) + 1, np.int64)  # the cores that one barrier releases share a snapshot
        self._snapshots = self._take_snapshots(edges)

    @cached_property
    def all_steps(self) -> Subset:
        return Subset(self.programs, np.arange(self.record.steps))

    def _teams(self, edges: Mapping[int, tuple[int, ...]]) -> Array:
        parent = list(range(len(self.record.launch.cores)))

        def root(core: int) -> int:
            while parent[core] != core:
                parent[core] = core = parent[parent[core]]
            return core

        core = self.record.core
        links = {(int(core[row]), int(core[setters[0]])) for row, setters in edges.items()}
        for setters in set(edges.values()):
            first, *others = core[list(setters)].tolist()
            links.update((first, other) for other in others)
        if self._shares_buffers:
            cores = self.record.launch.cores
            links.update((one, one + 1) for one in range(len(cores) - 1) if cores[one].block == cores[one + 1].block)
        for one, other in links:
            parent[root(one)] = root(other)
        return np.array([root(core) for core in range(len(parent))], np.int64)

    def last_acquires(self, rows: Array) -> list[tuple[int, Array]]:
        """For each lane that hears from other cores, give the last step that did so before each row, or -1."""
        core, own = self.record.core[rows], self.programs.lane[rows]
        return [
            (
                lane,
                self._acquires.last(
                    core, lane, np.where(own == lane, self.record.issued[rows], self.clocks[rows, lane])
                ),
            )
            for lane in self._acquiring_lanes
        ]

    def _number(self, acquires: Array) -> Array:
        """Give the index of each one's snapshot. Snapshot 0, for -1, knows nothing."""
        return np.searchsorted(self.acquires, acquires, "right")

    def _take_snapshots(self, edges: Mapping[int, tuple[int, ...]]) -> Array:
        record, lanes = self.record, self.programs.lanes
        width = int(self._offset.max()) + lanes
        snapshots, stored_at = [np.full(width, -1, np.int32)], self._stored_at
        if not edges:
            return np.stack(snapshots)
        releases = self.releases
        inherited = np.stack([self._number(rows) for _, rows in self.last_acquires(releases)], axis=1)
        own = self.clocks[releases]
        own[np.arange(len(releases)), self.programs.lane[releases]] = record.issued[releases]
        from_issuer = self.programs.lane[releases] == ISSUER
        own[from_issuer, POSTED] = record.issued[releases[from_issuer]]
        columns = self._offset[record.core[releases], None] + np.arange(lanes)
        pipes = (record.core[self.acquires] * lanes + self.programs.lane[self.acquires]).tolist()
        previous: dict[int, int] = {}
        last_setters: tuple[int, ...] = ()
        news = snapshots[0]
        for number, (row, pipe) in enumerate(zip(self.acquires.tolist(), pipes, strict=True), 1):
            if edges[row] != last_setters:  # the cores that one barrier releases come one after another
                last_setters = edges[row]
                which = np.searchsorted(releases, last_setters)
                known = set(stored_at[inherited[which].ravel()].tolist())
                news = np.max([snapshots[place] for place in known], axis=0)
                np.maximum.at(news, columns[which].ravel(), own[which].ravel().astype(np.int32))
            snapshot = np.maximum(snapshots[previous.get(pipe, 0)], news)
            if snapshot.tobytes() != snapshots[-1].tobytes():
                snapshots.append(snapshot)
            previous[pipe] = stored_at[number] = len(snapshots) - 1
        return np.stack(snapshots)

    def locally_before(self, first: Array, lane: Array, second: Array) -> Array:
        """Like `before`, through the core's own flags and barriers alone."""
        record = self.record
        return np.asarray(
            (record.core[first] == record.core[second]) & (self.clocks[second, lane] >= record.issued[first])
        )

    def before(self, first: Array, lane: Array, second: Array) -> Array:
        """Say, pair by pair, whether the work of step `first` on `lane` is always complete before step `second`."""
        record = self.record
        known = self.locally_before(first, lane, second)
        if len(self.acquires):
            open_ = np.flatnonzero(~known & (self.team[record.core[first]] == self.team[record.core[second]]))
            columns, at = self._offset[record.core[first[open_]]] + lane[open_], record.issued[first[open_]]
            for _, acquires in self.last_acquires(second[open_]):
                known[open_] |= self._snapshots[self._stored_at[self._number(acquires)], columns] >= at
        return known

"""A core's tile variables, and what each stands for at a position."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access, Tile
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError

Key = tuple[str, str]  # a variable's name, and where it is declared


@dataclass
class Variable:
    """The uses of one variable."""

    uses: list[tuple[Tile, int, Array]] = field(default_factory=list)  # its place among the accesses, and the rows
    assigned: tuple[Tile, Tile] | None = None  # at its first and last TASSIGN

    @cached_property
    def tiles(self) -> list[Tile]:
        return list(dict.fromkeys(tile for tile, _, _ in self.uses))

    @cached_property
    def _in_order(self) -> tuple[Array, Array]:
        uses = sorted(range(len(self.uses)), key=lambda use: self.uses[use][1])
        rows = np.concatenate([np.zeros(0, np.int64), *(self.uses[use][2] for use in uses)])
        order = np.argsort(rows, kind="stable")
        return rows[order], np.repeat(uses, [len(self.uses[use][2]) for use in uses])[order]

    def latest(self, position: int) -> Tile | None:
        """Give it as it was last used, if it has been."""
        rows, uses = self._in_order
        done = int(np.searchsorted(rows, position))
        return self.uses[uses[done - 1]][0] if done else None


def rows_by_form(record: Record, core: int) -> list[tuple[Instruction, Array]]:
    """List the forms of instruction by which a core touches memory, in the order of their first rows."""
    forms, index = record.forms
    rows = record.rows_of(core)
    rows = rows[record.works[rows]]
    own = index[rows].astype(np.min_scalar_type(len(forms)))  # NumPy sorts narrow integers much faster
    order = np.argsort(own, kind="stable")
    parts = np.split(rows[order], np.flatnonzero(np.diff(own[order])) + 1) if len(rows) else []
    return [(forms[index[part[0]]], part) for part in sorted(parts, key=lambda part: part[0])]


def own_tile(access: Access) -> Tile | None:
    """Give the tile of an access, unless it lies in another core's buffer."""
    return None if access.peer else access.tile


def valid_access(tile: Tile) -> Access:
    """Cover the part of a tile's valid region that lies in the tile."""
    return tile.region(min(max(tile.valid_rows, 0), tile.rows), min(max(tile.valid_cols, 0), tile.cols))


def _place(tile: Tile) -> tuple[str, int | None, int]:
    return tile.memory, tile.address, tile.size_bytes


class TileIndex:
    """The program runs far ahead of its pipes, so a binding counts from its first use, not from TASSIGN."""

    def __init__(self, record: Record, core: int) -> None:
        steps = record.steps_of(core)
        self._end = int(steps[-1]) + 1 if len(steps) else 0
        self._finished = core not in record.unfinished_cores and len(steps) == len(record.rows_of(core))
        used: dict[Key, Variable] = defaultdict(Variable)
        self.forms = rows_by_form(record, core)
        for instruction, rows in self.forms:
            for place, access in enumerate(instruction.accesses):
                if tile := own_tile(access):
                    used[tile.name, tile.declared].uses.append((tile, place, rows))
        places = {_place(tile) for variable in used.values() for tile in variable.tiles}
        self.variables: dict[Key, Variable] = {}
        for key, assigned in record.bindings.get(core, {}).items():
            # A name that only carried a tile to its real variable, such as a helper's local, is left out.
            if key in used or _place(assigned[1]) not in places:
                self.variables[key] = used[key]
                used[key].assigned = assigned
        self.variables.update(used)

    def at(self, key: Key, position: int) -> Tile:
        variable = self.variables[key]
        latest = variable.latest(position)
        if variable.assigned and (not variable.uses or (self._finished and position >= self._end)):
            last = variable.assigned[position >= self._end]
            if not latest or last.address != latest.address:
                return last
        return latest or variable.tiles[0]

    def keys_named(self, name: str) -> list[Key]:
        """Look up a name, or `name@line` for the one declared on that line."""
        return [key for key in self.variables if name in (key[0], f"{key[0]}@{key[1].rpartition(':')[2]}")]

    def names(self) -> str:
        return ", ".join(dict.fromkeys(key[0] for key in self.variables)) or "none"

    def find(self, name: str, position: int) -> Tile:
        keys = self.keys_named(name)
        if not keys:
            raise ArgumentError(f"this core has no tile named {name!r}; its tiles are: {self.names()}")
        keys = [key for key in keys if self.variables[key].latest(position)] or keys
        tiles = {self.at(key, position)._replace(declared="") for key in keys}
        if len(tiles) > 1:
            choices = " or ".join(repr(f"{key[0]}@{key[1].rpartition(':')[2]}") for key in keys)
            raise ArgumentError(f"{name!r} is ambiguous: say {choices}, by the line that declares it")
        return tiles.pop()

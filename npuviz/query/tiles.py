"""A core's tile variables, and what each stands for at a position."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

from npuviz.engine.record import Record
from npuviz.errors import ArgumentError
from npuviz.isa.operands import Access, Tile

Key = tuple[str, str]  # a variable's name, and where it is declared


@dataclass
class Variable:
    """The uses of one variable, in the order of their rows."""

    rows: list[int] = field(default_factory=list)
    tiles: list[Tile] = field(default_factory=list)
    assigned: tuple[Tile, Tile] | None = None  # at its first and last TASSIGN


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
        for row in record.rows_of(core).tolist():
            for access in record.instructions[row].accesses:
                if tile := own_tile(access):
                    variable = used[tile.name, tile.declared]
                    variable.rows.append(row)
                    variable.tiles.append(tile)
        places = {_place(tile) for variable in used.values() for tile in set(variable.tiles)}
        self.variables: dict[Key, Variable] = {}
        for key, assigned in record.bindings.get(core, {}).items():
            # A name that only carried a tile to its real variable, such as a helper's local, is left out.
            if key in used or _place(assigned[1]) not in places:
                self.variables[key] = used[key]
                used[key].assigned = assigned
        self.variables.update(used)

    def at(self, key: Key, position: int) -> Tile:
        variable = self.variables[key]
        done = bisect_left(variable.rows, position)
        if variable.assigned and (not variable.rows or (self._finished and position >= self._end)):
            last = variable.assigned[position >= self._end]
            if not done or last.address != variable.tiles[done - 1].address:
                return last
        return variable.tiles[max(done - 1, 0)]

    def keys_named(self, name: str) -> list[Key]:
        """Look up a name, or `name@line` for the one declared on that line."""
        return [key for key in self.variables if name in (key[0], f"{key[0]}@{key[1].rpartition(':')[2]}")]

    def names(self) -> str:
        return ", ".join(dict.fromkeys(key[0] for key in self.variables)) or "none"

    def find(self, name: str, position: int) -> Tile:
        keys = self.keys_named(name)
        if not keys:
            raise ArgumentError(f"this core has no tile named {name!r}; its tiles are: {self.names()}")
        keys = [key for key in keys if bisect_left(self.variables[key].rows, position)] or keys
        tiles = {self.at(key, position)._replace(declared="") for key in keys}
        if len(tiles) > 1:
            choices = " or ".join(repr(f"{key[0]}@{key[1].rpartition(':')[2]}") for key in keys)
            raise ArgumentError(f"{name!r} is ambiguous: say {choices}, by the line that declares it")
        return tiles.pop()

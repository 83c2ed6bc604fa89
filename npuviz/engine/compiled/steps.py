"""The steps that the compiled scheduler has completed, gathered into the columns of a record."""

from collections.abc import Sequence

import numpy as np

from npuviz.engine.compiled.loop import ROW
from npuviz.isa.base import Instruction, Item
from npuviz.isa.dtypes import Array
from npuviz.isa.rows import Rows

_COLUMNS = {name: np.dtype("i4") if name == "number" else ROW[name] for name in (ROW.names or ())[:-1]}
_CHUNK_ROWS = 1 << 16


class Steps:
    """Each column grows in place, so that a long run is never held twice."""

    def __init__(self) -> None:
        self._columns = {name: bytearray() for name in _COLUMNS}

    def put(self, start: int, rows: Array) -> None:
        """Make these the rows from `start` on. An interrupt may have left some of them there already."""
        for name, dtype in _COLUMNS.items():
            self._columns[name][start * dtype.itemsize :] = rows[name].astype(dtype).data

    def column(self, name: str) -> Array:
        """No row can be put while this is kept."""
        return np.frombuffer(self._columns[name], _COLUMNS[name])

    def instructions(self, templates: Sequence[Item]) -> Rows[Instruction]:
        """Give the rows with only the templates that they use, in order of first row. Call it once, last."""
        number = self.column("number")
        firsts = np.full(len(templates), len(number))
        for start in range(0, len(number), _CHUNK_ROWS):
            part = number[start : start + _CHUNK_ROWS]
            np.minimum.at(firsts, part, np.arange(start, start + len(part)))
        used = np.argsort(firsts)[: np.count_nonzero(firsts < len(number))]
        rank = np.zeros(len(templates), np.int32)
        rank[used] = np.arange(len(used))
        number[:] = rank[number]
        kept = [item for item in map(templates.__getitem__, used.tolist()) if isinstance(item, Instruction)]
        value = self.column("value") if any(item.element for item in kept) else None
        return Rows(kept, number, self.column("shift"), value)

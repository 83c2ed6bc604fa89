"""Many instructions as a few templates and columns of numbers. An `Instruction` is made only for a row that is read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar, overload

import numpy as np

from npuviz.isa import relocation
from npuviz.isa.base import Instruction, Item
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access
from npuviz.isa.runs import Accesses, numbered, spread

_T = TypeVar("_T", Instruction, Item)
_CHUNK_ROWS = 1 << 14


class Rows(Sequence[_T], Generic[_T]):
    """Row i is `templates[number[i]]`, moved by `shift[i]` bytes. See relocation.py.

    `shift` is 0 where there is nothing to move. `value` has the bytes of a scalar access to one element.
    """

    def __init__(self, templates: Sequence[_T], number: Array, shift: Array, value: Array | None = None) -> None:
        self.templates: Sequence[_T] = templates
        self.number, self.shift = number, shift
        self.value = np.zeros(len(number), np.uint64) if value is None else value
        self._made: dict[tuple[int, int, int], _T] = {}

    @classmethod
    def of(cls, items: Sequence[_T]) -> "Rows[_T]":
        """The templates come in order of first row."""
        if isinstance(items, Rows):
            return items
        numbers: dict[int, int] = {}
        templates: list[_T] = []
        columns: list[tuple[int, int, int]] = []
        places: dict[int, int] = {}
        for key, item in {id(item): item for item in items}.items():
            template, shift, value = getattr(item, "moved_from", None) or (item, 0, 0)
            if (number := numbers.setdefault(id(template), len(numbers))) == len(templates):
                templates.append(template)
            places[key] = len(columns)
            columns.append((number, shift, value))
        table = np.array(columns, "i4,i8,u8")[np.fromiter(map(places.__getitem__, map(id, items)), np.intp, len(items))]
        return cls(templates, *(table[name].copy() for name in ("f0", "f1", "f2")))

    def __len__(self) -> int:
        return len(self.shift)

    @overload
    def __getitem__(self, row: int) -> _T: ...

    @overload
    def __getitem__(self, row: slice) -> "Rows[_T]": ...

    def __getitem__(self, row: int | slice) -> "_T | Rows[_T]":
        if isinstance(row, slice):
            return self.taken(row)
        return self._item(self.number.item(row), self.shift.item(row), self.value.item(row))

    def __iter__(self) -> Iterator[_T]:
        for start in range(0, len(self), _CHUNK_ROWS):
            columns = (column[start : start + _CHUNK_ROWS].tolist() for column in (self.number, self.shift, self.value))
            yield from map(self._item, *columns)

    def _item(self, number: int, shift: int, value: int) -> _T:
        template = self.templates[number]
        if not isinstance(template, Instruction) or not (shift or template.element):
            return template
        key = number, shift, value if template.writes else 0
        if key not in self._made:
            self._made[key] = relocation.moved(template, shift, value)
        return self._made[key]

    def taken(self, rows: Array | slice) -> "Rows[_T]":
        """Give some of the rows. They stay the same objects."""
        part = Rows(self.templates, self.number[rows], self.shift[rows], self.value[rows])
        part._made = self._made
        return part

    def passing(self: "Rows[Instruction]", rows: Array) -> Iterator[Instruction]:
        """Give the instructions of some rows without keeping them, as a pass over a whole run should."""
        for start in range(0, len(rows), _CHUNK_ROWS):
            part = rows[start : start + _CHUNK_ROWS]
            templates = map(self.templates.__getitem__, self.number[part].tolist())
            yield from map(relocation.moved, templates, self.shift[part].tolist(), self.value[part].tolist())

    def column(self, of_template: Callable[[_T], object], dtype: type = bool) -> Array:
        """Spread over the rows something that does not depend on addresses or values."""
        return np.asarray(np.array([of_template(template) for template in self.templates], dtype)[self.number])

    def where(self, holds: Callable[[_T], object]) -> Array:
        """Give the rows whose template passes a test."""
        chosen = np.array([bool(holds(template)) for template in self.templates], bool)
        return np.flatnonzero(chosen[self.number]) if chosen.any() else np.empty(0, np.intp)

    @cached_property
    def shift_range(self) -> list[tuple[int, int]]:
        """The least and the greatest shift of each template. Those with no row have (0, 0)."""
        least, greatest = np.zeros((2, len(self.templates)), np.int64)
        least[self.number] = greatest[self.number] = self.shift
        np.minimum.at(least, self.number, self.shift)
        np.maximum.at(greatest, self.number, self.shift)
        return list(zip(least.tolist(), greatest.tolist(), strict=True))

    def forms(self: "Rows[Instruction]") -> tuple[list[Instruction], Array]:
        """Give the instructions but for their values and their addresses in global memory, and each row's index."""
        if not any(map(relocation.moves_on_chip, self.templates)):
            return list(self.templates), self.number
        shift = self.shift * self.column(relocation.moves_on_chip)
        firsts, index = numbered(self.number, shift)
        pairs = zip(map(self.templates.__getitem__, self.number[firsts].tolist()), shift[firsts].tolist(), strict=True)
        return [relocation.element_form(template, by) if by else template for template, by in pairs], index

    def accesses(self: "Rows[Instruction]", pick: Callable[[Instruction], Iterable[Access]]) -> tuple[Accesses, Array]:
        """Give, row by row, the accesses that are picked from each template, as moved; and the row of each."""
        picked = [list(pick(template)) for template in self.templates]
        counts = np.array([len(accesses) for accesses in picked], np.int64)
        rows = np.flatnonzero((counts > 0)[self.number])
        numbers = self.number[rows]
        owner, which = spread((np.cumsum(counts) - counts)[numbers], counts[numbers])
        pairs = [(item, access) for item, accesses in zip(self.templates, picked, strict=True) for access in accesses]
        moves = np.array([relocation.moves(*pair) for pair in pairs], bool)
        rows = rows[owner]
        return Accesses([access for _, access in pairs], which, self.shift[rows] * moves[which]), rows


class Batch(Rows[Item]):
    """What a program issues between two of its pauses.

    It need not pause to read an element that it has a window on. Such a row has the bytes that the program took, and
    the engine checks them when it gets there.
    """

    asks = False  # it waits for the reply to its last row
    window_bytes = 0  # how wide a window it would like with that reply

    @classmethod
    def of_rows(cls, rows: Rows[Item], like: "Batch | None" = None) -> "Batch":
        """`like` is one that ends as these rows do."""
        batch = cls(rows.templates, rows.number, rows.shift, rows.value)
        if like is not None:
            batch.asks, batch.window_bytes = like.asks, like.window_bytes
        return batch

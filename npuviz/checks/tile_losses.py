"""Follows one core's program, and finds the reads through a tile of bytes that were overwritten through another.

Tiles may share bytes on purpose: one takes over a dead one's room, or is a view of another. So a loss needs two tiles
that each wrote the bytes and each read them back, and that nothing shows to be views of each other.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, Access, Tile, round_up
from npuviz.record.steps import Record


class Name(NamedTuple):
    """What tells one tile, buffer or tensor from another."""

    text: str
    declared: str = ""
    address: int = 0
    rivals: Hashable = ""  # the same for those that it is compared with


Naming: TypeAlias = Callable[[Access], Name]
NO_TILE = Name("")  # writes through a bare pointer
SCRATCH = Name("working space")


class _Touch(NamedTuple):
    name: Name
    bits: int  # one for each piece of memory that it covers
    access: Access


@dataclass(eq=False)
class _Write:
    row: int
    touch: _Touch
    is_read: bool = False  # through its own tile
    is_replaced: bool = False


class Loss(NamedTuple):
    """A read through one tile that finds what another wrote."""

    row: int
    read: _Touch
    write: _Write
    own_write: _Write | None


@dataclass
class _Contents:
    """One tile's dealings with memory, as bits."""

    ever: int = 0  # written through it at some time
    own: int = 0  # written through it, and not given up since
    unread: int = 0
    writes: dict[int, _Write] = field(default_factory=dict)  # the last for each set of bits, the latest last
    waiting: list[_Write] = field(default_factory=list)  # those of them that have not been read

    def last_write(self, bits: int) -> _Write | None:
        return next((write for covered, write in reversed(self.writes.items()) if covered & bits), None)


def by_tile(access: Access) -> Name:
    tile = access.tile
    return Name(tile.name, tile.declared, tile.address or 0, tile.memory) if tile else NO_TILE


def by_tensor(access: Access) -> Name:
    tile, holder = access.tile, access.holder
    if not (tile and holder):
        return NO_TILE
    return Name(holder.name, "", tile.address or 0, (by_tile(access), holder.scope))


def working_space(instruction: Instruction) -> tuple[Access, ...]:
    """The rest of a load's last block is left undefined too, but is only padding."""
    return instruction.clobbers if instruction.pipe == "V" else ()


class _Pieces:
    """Cuts the on-chip memories wherever some access starts or ends, so that a set of bytes is a small integer."""

    def __init__(self, record: Record, accesses: Collection[Access]) -> None:
        sizes = {name: memory.size_bytes for name, memory in record.launch.target.memories.items()}
        self._ranges = dict(zip(sizes, pairwise(np.cumsum([0, *sizes.values()]).tolist()), strict=True))
        self._cuts = np.unique(np.concatenate([[0], *(self._runs(access).ravel() for access in accesses)]))

    def _runs(self, access: Access) -> Array:
        """What lies outside its memory, or outside its buffer of Ascend C's, is reported as out of bounds."""
        start, stop = self._ranges[access.memory]
        end, tile = stop - start, access.tile
        if tile and tile.is_allocation:
            end = min(end, round_up((tile.address or 0) + tile.size_bytes, BLOCK_BYTES))
        address = max(-(2**62), min(access.address, 2**62))
        return np.asarray((access.pattern.runs + address).clip(0, max(0, end)) + start)

    def bits(self, access: Access) -> int:
        places = np.searchsorted(self._cuts, self._runs(access))
        if len(places) <= 1:
            return sum((1 << stop) - (1 << start) for start, stop in places.tolist())
        edges = np.zeros(len(self._cuts), np.int8)
        np.add.at(edges, places[:, 0], 1)
        np.add.at(edges, places[:, 1], -1)
        return int.from_bytes(np.packbits(edges.cumsum() > 0, bitorder="little").tobytes(), "little")


class Follower:
    """Goes through one core's program, and keeps track of which tile each byte was last written through."""

    def __init__(self, record: Record, rows: Sequence[int], naming: Naming) -> None:
        self._record, self._rows, self._naming = record, rows, naming
        self._holders: dict[Name, int] = {}
        self._contents: dict[Name, _Contents] = defaultdict(_Contents)
        self._losses: dict[tuple[Name, _Write], Loss] = {}
        self._views: set[frozenset[Name]] = set()
        self._windows: set[Name] = set()  # tiles that are used to look at whatever lies there

    def losses(self, is_whole: bool, declared_views: Collection[tuple[str, str]]) -> list[Loss]:
        self._follow()
        for loss in self._losses.values():
            write = loss.write
            # A result that is never read through its own tile was meant for the other.
            if not write.is_read and (is_whole or write.is_replaced):
                self._views.add(frozenset((loss.read.name, write.touch.name)))
        return [
            loss
            for loss in self._losses.values()
            if loss.write.touch.name == SCRATCH or (loss.write.is_read and not self._is_meant(loss, declared_views))
        ]

    def _is_meant(self, loss: Loss, declared_views: Collection[tuple[str, str]]) -> bool:
        reader, writer = loss.read.name, loss.write.touch.name
        if reader.rivals != writer.rivals or reader in self._windows or frozenset((reader, writer)) in self._views:
            return True
        if any(self._record.instructions[row].origin == "ours" for row in (loss.row, loss.write.row)):
            return True
        one, other = loss.read.access.tile, loss.write.touch.access.tile
        assert one and other
        if reader[:2] in declared_views and (writer[:2] in declared_views or _is_within(one, other)):
            return True
        if writer[:2] in declared_views and _is_within(other, one):
            return True
        own = loss.own_write
        was_filled = own and not self._record.instructions[own.row].reads
        if own and was_filled and _is_part_of(loss.write.touch.access, own.touch.access):
            return True
        return _are_two_forms(one, other)

    def _follow(self) -> None:
        forms, index = self._record.forms
        numbers = index[self._rows].tolist()
        memories, name = self._record.launch.target.memories, self._naming

        def own(accesses: Sequence[Access]) -> list[Access]:
            return [access for access in accesses if access.memory in memories and not access.peer]

        used = {number: forms[number] for number in numbers}
        pieces = _Pieces(self._record, {access for form in used.values() for access in own(form.accesses)})
        touches = {}
        for number, form in used.items():
            reads = [_Touch(name(access), pieces.bits(access), access) for access in own(form.reads)]
            writes = [_Touch(SCRATCH, pieces.bits(access), access) for access in own(working_space(form))]
            writes += [_Touch(name(access), pieces.bits(access), access) for access in own(form.writes)]
            touches[number] = form.between_launches, reads, writes
        for row, number in zip(self._rows, numbers, strict=True):
            starts_afresh, reads, writes = touches[number]
            if starts_afresh:
                self._holders.clear()
                self._contents.clear()
            for touch in reads:
                self._read(row, touch)
            for touch in writes:
                self._write(row, touch)

    def _read(self, row: int, touch: _Touch) -> None:
        name, bits, _ = touch
        contents = self._contents[name]
        if contents.unread & bits:
            contents.unread &= ~bits
            for waiting in contents.waiting:
                waiting.is_read = bool(waiting.touch.bits & bits)
            contents.waiting = [write for write in contents.waiting if not (write.is_read or write.is_replaced)]
        if name == NO_TILE or not bits & ~self._holders.get(name, 0):
            return
        for holder, held in self._holders.items():
            if holder in (name, NO_TILE) or not held & bits:
                continue
            if lost := held & bits & contents.own:
                write = self._contents[holder].last_write(lost)
                if write and (name, write) not in self._losses:
                    self._losses[name, write] = Loss(row, touch, write, contents.last_write(lost))
            if held & bits & ~contents.ever and holder != SCRATCH:
                self._views.add(frozenset((name, holder)))
                self._windows.update([] if bits & contents.ever else [name])

    def _write(self, row: int, touch: _Touch) -> None:
        name, bits, _ = touch
        contents, held = self._contents[name], self._holders.get(name, 0)
        if bits & ~held:
            for holder in [holder for holder, theirs in self._holders.items() if theirs & bits]:
                self._holders[holder] &= ~bits
                if not self._holders[holder]:
                    del self._holders[holder]
            self._holders[name] = held | bits
        # A tile that is written again gives up what it has read and then lost.
        contents.own = contents.own & (held | contents.unread) | bits
        contents.ever |= bits
        contents.unread |= bits
        if replaced := contents.writes.pop(bits, None):
            replaced.is_replaced = True
            if contents.waiting and contents.waiting[-1] is replaced:
                contents.waiting.pop()
        contents.writes[bits] = write = _Write(row, touch)
        contents.waiting.append(write)


def _is_within(part: Tile, whole: Tile) -> bool:
    return (whole.address or 0) <= (part.address or 0) < (whole.address or 0) + whole.size_bytes


def _is_part_of(part: Access, whole: Access) -> bool:
    """Say whether one write looks like some of another's rows or columns."""
    assert part.tile and whole.tile
    has_same_rows = part.tile.dtype == whole.tile.dtype and (whole.tile.rows == 1 or part.tile.cols == whole.tile.cols)
    is_inside = whole.low <= part.low and part.high <= whole.high
    return has_same_rows and is_inside and part.pattern.size_bytes < whole.pattern.size_bytes


def _are_two_forms(one: Tile, other: Tile) -> bool:
    """Say whether two tiles look like one with and without its padding, or like one line as a row and as a column."""
    if (one.address, one.dtype) != (other.address, other.dtype):
        return False
    if (one.rows, one.cols) == (other.rows, other.cols):
        return (one.valid, one.pad) != (other.valid, other.pad)
    return (one.rows, one.cols) == (other.cols, other.rows) and 1 in (one.rows, one.cols)

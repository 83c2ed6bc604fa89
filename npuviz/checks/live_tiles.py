"""Tiles that are overwritten through another, or as working space, while their own contents are still wanted.

Tiles may share bytes on purpose: one takes over a dead one's room, or is a view of another. So a fault needs two tiles
that each wrote the bytes and each read them back, and that nothing shows to be views of each other.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from npuviz.checks.advice import named
from npuviz.isa.base import Instruction, Stack
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import BLOCK_BYTES, GM, REGISTERS, Access, Tile, round_up
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record

# Loops repeat themselves, so a program's start shows nearly all that there is to see.
_MAX_STEPS_EACH, _MAX_STEPS = 20_000, 60_000
_MAX_ACCESSES = 2048  # distinct ones, in one program


class _Name(NamedTuple):
    """What tells one tile, buffer or tensor from another."""

    text: str
    declared: str = ""
    address: int = 0
    rivals: Hashable = ""  # the same for those that it is compared with


_Naming: TypeAlias = Callable[[Access], _Name]
_NO_TILE = _Name("")  # writes through a bare pointer
_SCRATCH = _Name("working space")


class _Touch(NamedTuple):
    name: _Name
    bits: int  # one for each piece of memory that it covers
    access: Access


@dataclass(eq=False)
class _Write:
    row: int
    touch: _Touch
    is_read: bool = False  # through its own tile
    is_replaced: bool = False


class _Loss(NamedTuple):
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


class Overlaps(NamedTuple):
    findings: list[Finding]
    explained: set[Stack]  # the lines whose never-written bytes these findings account for


def overlaps(record: Record) -> Overlaps:
    """Give one finding for each pair of tiles."""
    found: dict[tuple[str, str, Stack], tuple[_Loss, list[int]]] = {}
    exposed = {record.instructions[exposure.origin.step].stack for exposure in record.garbage.exposures}
    explained: set[Stack] = set()
    for loss, cores in _losses(record):
        writer, reader = record.instructions[loss.write.row], record.instructions[loss.row]
        is_scratch = loss.write.touch.name == _SCRATCH
        if is_scratch and (reader.stack not in exposed or reader.stack in explained):
            continue  # garbage that goes nowhere is no fault
        explained.update([reader.stack] if is_scratch else [])
        cause = loss.read.name.text, loss.write.touch.name.text, writer.stack if is_scratch else ()
        found.setdefault(cause, (loss, []))[1].extend(cores)
    return Overlaps([_finding(record, loss, cores) for loss, cores in found.values()], explained)


def _losses(record: Record) -> Iterator[tuple[_Loss, list[int]]]:
    """Compare tiles and whole buffers; then, within each of Ascend C's buffers, the tensors of one function."""
    for naming in (_by_tile, _by_tensor):
        for rows, cores, is_whole in _programs(record, _contested(record, naming)):
            for loss in _Follower(record, rows, naming).losses(is_whole, _declared_views(record, cores[0])):
                yield loss, cores


def _by_tile(access: Access) -> _Name:
    tile = access.tile
    return _Name(tile.name, tile.declared, tile.address or 0, tile.memory) if tile else _NO_TILE


def _by_tensor(access: Access) -> _Name:
    tile, holder = access.tile, access.holder
    if not (tile and holder):
        return _NO_TILE
    return _Name(holder.name, "", tile.address or 0, (_by_tile(access), holder.scope))


def _working_space(instruction: Instruction) -> tuple[Access, ...]:
    """The rest of a load's last block is left undefined too, but is only padding."""
    return instruction.clobbers if instruction.pipe == "V" else ()


def _contested(record: Record, naming: _Naming) -> set[_Name]:
    """Give the tiles and buffers in which two names, or a name and some working space, may share bytes."""
    extents: dict[Hashable, dict[_Name, tuple[int, int]]] = defaultdict(dict)
    tiles: dict[_Name, _Name] = {}
    reached = {GM, REGISTERS}  # what another core writes is not in this core's program
    for form in record.forms[0]:
        reached.update(access.memory for access in form.writes if access.peer)
        names = [(naming(access), access) for access in form.reads + form.writes if access.tile]
        tiles.update((name, _by_tile(access)) for name, access in names)
        for access in _working_space(form) if naming is _by_tile else ():
            names.append((_SCRATCH._replace(address=access.address, rivals=access.memory), access))
        for name, access in names:
            if access.pattern.size_bytes and name != _NO_TILE:
                low, high = extents[name.rivals].get(name, (access.low, access.high))
                extents[name.rivals][name] = min(low, access.low), max(high, access.high)
    contested: set[_Name] = set()
    for rivals in extents.values():
        furthest, end = _NO_TILE, -inf
        for name, (low, high) in sorted(rivals.items(), key=lambda item: item[1]):
            if low < end:
                contested.update((name, furthest))
            if high > end:
                furthest, end = name, high
    return {tiles[name] for name in contested if name in tiles and tiles[name].rivals not in reached}


def _programs(record: Record, contested: Collection[_Name]) -> Iterator[tuple[list[int], list[int], bool]]:
    """Give each distinct program's steps that matter, in its order; its cores; and whether that is all of them."""
    if not contested:
        return
    forms, index = record.forms
    memories = {name.rivals for name in contested}

    def matters(form: Instruction) -> bool:
        return (
            form.between_launches
            or bool(_working_space(form))
            or any(_by_tile(access) in contested for access in form.reads + form.writes)
            or any(access.memory in memories and not access.tile for access in form.writes)
        )

    is_followed = np.array([matters(form) for form in forms], bool)
    alike: dict[bytes, tuple[Array, list[int]]] = {}
    for core in range(len(record.launch.cores)):
        rows = record.steps_of(core)
        rows = rows[is_followed[index[rows]]]
        rows = rows[np.argsort(record.issued[rows])]
        alike.setdefault(index[rows[:_MAX_STEPS_EACH]].tobytes(), (rows, []))[1].append(core)
    budget = _MAX_STEPS
    for rows, cores in alike.values():
        followed = _within_limits(record, rows[: min(budget, _MAX_STEPS_EACH)])
        budget -= len(followed)
        if followed:
            yield followed, cores, len(followed) == len(rows)


def _within_limits(record: Record, rows: Array) -> list[int]:
    forms, index = record.forms
    seen: set[tuple[str, int, object]] = set()
    for first in np.sort(np.unique(index[rows], return_index=True)[1]).tolist():
        accesses = forms[index[rows[first]]].accesses
        seen.update((access.memory, access.address, access.pattern) for access in accesses if access.memory != GM)
        if len(seen) > _MAX_ACCESSES:
            return list(rows[:first].tolist())
    return list(rows.tolist())


def _declared_views(record: Record, core: int) -> set[tuple[str, str]]:
    return {key for key, tiles in record.bindings.get(core, {}).items() if any(tile.is_view for tile in tiles)}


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


class _Follower:
    """Goes through one core's program, and keeps track of which tile each byte was last written through."""

    def __init__(self, record: Record, rows: Sequence[int], naming: _Naming) -> None:
        self._record, self._rows, self._naming = record, rows, naming
        self._holders: dict[_Name, int] = {}
        self._contents: dict[_Name, _Contents] = defaultdict(_Contents)
        self._losses: dict[tuple[_Name, _Write], _Loss] = {}
        self._views: set[frozenset[_Name]] = set()
        self._windows: set[_Name] = set()  # tiles that are used to look at whatever lies there

    def losses(self, is_whole: bool, declared_views: Collection[tuple[str, str]]) -> list[_Loss]:
        self._follow()
        for loss in self._losses.values():
            write = loss.write
            # A result that is never read through its own tile was meant for the other.
            if not write.is_read and (is_whole or write.is_replaced):
                self._views.add(frozenset((loss.read.name, write.touch.name)))
        return [
            loss
            for loss in self._losses.values()
            if loss.write.touch.name == _SCRATCH or (loss.write.is_read and not self._is_meant(loss, declared_views))
        ]

    def _is_meant(self, loss: _Loss, declared_views: Collection[tuple[str, str]]) -> bool:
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
            writes = [_Touch(_SCRATCH, pieces.bits(access), access) for access in own(_working_space(form))]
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
        if name == _NO_TILE or not bits & ~self._holders.get(name, 0):
            return
        for holder, held in self._holders.items():
            if holder in (name, _NO_TILE) or not held & bits:
                continue
            if lost := held & bits & contents.own:
                write = self._contents[holder].last_write(lost)
                if write and (name, write) not in self._losses:
                    self._losses[name, write] = _Loss(row, touch, write, contents.last_write(lost))
            if held & bits & ~contents.ever and holder != _SCRATCH:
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


def _finding(record: Record, loss: _Loss, cores: list[int]) -> Finding:
    writer, reader = record.instructions[loss.write.row], record.instructions[loss.row]
    read, write = loss.read.access, loss.write.touch.access
    victim = f"`{loss.read.name.text}`"
    where = f"{read.memory} {max(read.low, write.low):#06x}..{min(read.high, write.high):#06x}"
    is_scratch = loss.write.touch.name == _SCRATCH
    if not write.tile:
        means, help = "with its own working values", f"move {victim} clear of {where}, or pass a tmp operand"
    elif is_scratch and _by_tile(write) == _by_tile(read) and write.holder == read.holder:
        means, help = "with its own working values", f"let {named(writer)} work on a copy, or on a tmp of its own"
    else:
        name = (write.holder or write.tile).name if is_scratch else loss.write.touch.name.text
        means = f"through {'its working space ' * is_scratch}`{name}`"
        help = f"give `{name}` memory of its own, clear of {victim}"
    message = f"{named(writer)} overwrites {victim} {means}, and {named(reader)} reads {victim} afterwards"
    spans = [
        span_of(record, loss.write.row, f"{writer.pipe} writes {where}, where {victim} is still in use"),
        span_of(record, loss.row, f"{reader.pipe} reads that in place of what was put in {victim}"),
    ]
    return make(record, "overlap", "warning", message, help, spans, cores)

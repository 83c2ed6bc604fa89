"""A tile that is read with its boxes in other places than those they were written to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from npuviz.isa.base import Stack
from npuviz.isa.operands import Access, Tile
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record

_Place = tuple[str, int | None, int, int, int]
_HELP = (
    "the cube packs a tile to its valid region and most moves do not: make the tile compact (TileLeftCompact, "
    "TileRightCompact, TileAccCompact) and give it the valid shape of the product, or make it no larger than that"
)


def _place(tile: Tile) -> _Place:
    return tile.memory, tile.address, tile.rows, tile.cols, tile.dtype.itemsize


def misreads(record: Record) -> Iterator[Finding]:
    """Give one finding per pair of lines."""
    forms, index = record.rows.templates, record.rows.number
    packings: dict[_Place, set[tuple[int, int]]] = defaultdict(set)
    for instruction in forms:
        for access in instruction.reads + instruction.writes:
            if access.tile:
                packings[_place(access.tile)].add(access.tile.stored)
    suspects = {place for place, seen in packings.items() if len(seen) > 1}
    if not suspects:
        return

    def suspected(accesses: tuple[Access, ...]) -> list[tuple[_Place, Access]]:
        tiles = ((access.tile, access) for access in accesses if access.tile and not access.peer)
        return [(_place(tile), access) for tile, access in tiles if _place(tile) in suspects]

    uses = [(suspected(instruction.reads), suspected(instruction.writes)) for instruction in forms]
    disagree = cache(_disagree)
    written: dict[tuple[object, ...], tuple[int, _Place | None, Access]] = {}
    found: dict[tuple[Stack, Stack], tuple[int, Access, int, Access, list[int]]] = {}
    for row in np.flatnonzero(np.array([any(use) for use in uses])[index[: record.steps]]).tolist():
        core, (reads, writes) = int(record.core[row]), uses[index[row]]
        for place, read in reads:
            earlier, there, write = written.get((core, *place[:2]), (row, None, read))
            if there == place and disagree(write, read):
                lines = record.instructions[earlier].stack, record.instructions[row].stack
                found.setdefault(lines, (earlier, write, row, read, []))[4].append(core)
        written.update(((core, *place[:2]), (row, place, write)) for place, write in writes)
    for earlier, write, row, read, cores in found.values():
        assert write.tile and read.tile
        writer, reader = record.instructions[earlier], record.instructions[row]
        message = (
            f"`{reader.op}` looks for the elements of `{read.tile.name}` in other places than `{writer.op}` put them"
        )
        spans = [
            span_of(record, earlier, f"lays it out {_as(write.tile)}"),
            span_of(record, row, f"reads it {_as(read.tile)}"),
        ]
        yield make(record, "layout-mismatch", "error", message, _HELP, spans, cores)


def _as(tile: Tile) -> str:
    return f"as {tile.stored[0]}x{tile.stored[1]} {tile.layout}"


def _disagree(write: Access, read: Access) -> bool:
    """Say whether some valid element that both cover has two addresses."""
    assert write.tile and read.tile
    if write.tile.stored == read.tile.stored:
        return False  # a change of layout alone is a deliberate alias
    shapes = write.pattern.shape, read.pattern.shape, write.tile.valid, read.tile.valid
    shape = [min(extents) for extents in zip(*shapes, strict=True)]
    return not np.array_equal(write.tile.region(*shape).pattern.offsets(), read.tile.region(*shape).pattern.offsets())

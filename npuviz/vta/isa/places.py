"""The bytes behind VTA's addresses: DRAM as the user's buffers, and SRAM as tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from npuviz.isa.base import Problem
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access, Tile
from npuviz.isa.pattern import listed, pattern
from npuviz.vta.chip import Sram

_MAX_LISTED_BUFFERS = 8
_MAX_REMEMBERED_TILES = 64


class Refused(Exception):
    """An instruction is so wrong that it does nothing but pass its tokens."""

    def __init__(self, kind: str, message: str, help: str) -> None:
        self.problem = Problem(kind, message, help)


class Piece(NamedTuple):
    """The part of a transfer that lies in one buffer."""

    access: Access
    places: Array | None  # of its values among the transfer's, taken flat; None if it is all of them


class Dram:
    """Buffers that do not overlap, as (address, bytes), in the order of the launch's arrays."""

    def __init__(self, buffers: Sequence[tuple[int, int]]) -> None:
        self.buffers = buffers

    def cover(
        self, form: Sram, address: int, rows: int, cols: int, stride: int, last_wins: bool
    ) -> tuple[list[Piece], str]:
        """Cover rows of elements. Also give the addresses that lie in no buffer, if any do."""
        per_element = form.rows * form.cols
        whole = pattern(form.dtype, (rows, cols * form.rows, form.cols), (stride * per_element, form.cols, 1), 2)
        if not whole.size_bytes:
            return [], ""
        repeats = last_wins and rows > 1 and stride < cols
        for index, (start, size_bytes) in enumerate(self.buffers):
            if not repeats and start <= address and address + whole.high <= start + size_bytes:
                return [Piece(Access(GM, index, address - start, whole), None)], ""
        addresses = whole.offsets().ravel() + address
        left = np.arange(addresses.size)
        if repeats:
            left = left[::-1][np.unique(addresses[::-1], return_index=True)[1]]
        pieces = []
        for index, (start, size_bytes) in enumerate(self.buffers):
            offsets = addresses[left] - start
            inside = (offsets >= 0) & (offsets <= size_bytes - form.dtype.itemsize)
            if inside.any():
                pieces.append(Piece(Access(GM, index, 0, listed(form.dtype, offsets[None, inside])), left[inside]))
                left = left[~inside]
        lost = addresses[left]
        return pieces, f"{lost.min():#x}..{lost.max() + form.dtype.itemsize:#x}" if lost.size else ""

    def listing(self) -> str:
        spans = [f"{start:#x}..{start + size_bytes:#x}" for start, size_bytes in sorted(self.buffers)]
        more = len(spans) - _MAX_LISTED_BUFFERS
        return (", ".join(spans[:_MAX_LISTED_BUFFERS]) + f" and {more} more" * (more > 0)) or "none"


def check_depth(op: str, sram: Sram, stop: int, help: str) -> None:
    if stop > sram.depth:
        message = f"`{op}` reaches `{sram.name}[{stop - 1}]`, but {sram.name} has {sram.depth:,} elements"
        raise Refused("out-of-bounds", message, help)


def elements(sram: Sram, indices: Array) -> Access:
    """Cover the elements at some increasing indices, one below another."""
    first, count, per_element = int(indices[0]), len(indices), sram.rows * sram.cols
    steps = np.unique(np.diff(indices))
    if len(steps) < 2:
        step = int(steps[0]) if count > 1 else 1
        shape = pattern(sram.dtype, (count, sram.rows, sram.cols), (step * per_element, sram.cols, 1), 2)
    else:
        offsets = np.add.outer((indices - first) * per_element, np.arange(per_element)) * sram.dtype.itemsize
        shape = listed(sram.dtype, offsets.reshape(-1, sram.cols))
    return Access(sram.name, -1, first * sram.element_bytes, shape)


def range_name(sram: Sram, access: Access) -> str:
    return f"{sram.name}[{access.low // sram.element_bytes}:{access.high // sram.element_bytes}]"


class Tiles:
    """VTA has no tile variables. Each LOAD makes a tile, and other work belongs to the latest one that holds it."""

    def __init__(self) -> None:
        self._latest: dict[str, dict[Tile, None]] = {}

    def named(self, sram: Sram, access: Access, *, fresh: bool = False) -> Access:
        tiles = self._latest.setdefault(sram.name, {})
        for tile in () if fresh else reversed(tiles):
            if 0 <= access.low - (tile.address or 0) <= tile.size_bytes - (access.high - access.low):
                return access._replace(tile=tile)
        shape = ((access.high - access.low) // sram.element_bytes * sram.rows, sram.cols)
        tile = Tile(range_name(sram, access), "", sram.name, access.low, sram.dtype, *shape, *shape)
        tiles.pop(tile, None)
        tiles[tile] = None
        if len(tiles) > _MAX_REMEMBERED_TILES:
            del tiles[next(iter(tiles))]
        return access._replace(tile=tile)

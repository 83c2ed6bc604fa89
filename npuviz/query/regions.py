"""The things that a user names: an array, a tile or a whole buffer; and parts of them."""

import operator
import re
from math import prod
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from npuviz.isa.coded import PAIRS
from npuviz.isa.dtypes import BY_CPP_NAME, U8, Array, DType
from npuviz.isa.operands import GM, Access, Tile, round_up
from npuviz.isa.pairs import paired_axis
from npuviz.isa.pattern import merge_runs, pattern
from npuviz.query.cache import RecordCache
from npuviz.query.tiles import TileIndex, valid_access
from npuviz.query.touches import Store, overlap
from npuviz.record.launch import View
from npuviz.record.steps import Record
from npuviz.util.errors import ArgumentError

Index = tuple[int | slice, ...]


class Region(NamedTuple):
    name: str
    store: Store
    access: Access
    shape: tuple[int, ...]  # as the user indexes it, with 4-bit floats counted singly
    paired_axis: int | None = None  # the axis of `access` along which each of its elements is two of the user's

    @property
    def extents(self) -> tuple[int, int]:
        """The rows and columns of its picture."""
        rows, cols = unpaired(self.access.pattern.shape, self.paired_axis)
        return rows, cols

    @property
    def core(self) -> int:
        """The core to read it through."""
        return 0 if self.store.memory == GM else self.store.number


class Part(NamedTuple):
    """Some elements of a region."""

    region: Region
    label: str  # as the user would write it: "z[3, 7]"
    runs: Array  # its bytes, as [start, stop) rows


def unpaired(shape: tuple[int, ...], axis: int | None) -> tuple[int, ...]:
    """Count 4-bit floats singly. Axis 1 stands for the last."""
    if axis is None:
        return shape
    return (2 * shape[0], *shape[1:]) if axis == 0 else (*shape[:-1], 2 * prod(shape[-1:]))


def dense(store: Store, address: int, dtype: DType, rows: int, cols: int) -> Access:
    array = store.number if store.memory == GM else -1
    return Access(store.memory, array, address, pattern(dtype, (rows, cols), (cols, 1)))


def of_array(record: Record, number: int) -> Region:
    array = record.launch.arrays[number]
    return _of_view(View(array.name, number, 0, array.dtype, array.shape))


def _of_view(view: View) -> Region:
    store, rows, cols = Store(GM, view.array), prod(view.shape[:-1]), prod(view.shape[-1:])
    access, axis = dense(store, view.offset_bytes, view.dtype, rows, cols), 1 if view.dtype in PAIRS else None
    return Region(view.name, store, access, unpaired(view.shape, axis), axis)


def of_tile(core: int, tile: Tile) -> Region:
    access, axis = valid_access(tile), paired_axis(tile)
    return Region(tile.name, Store(tile.memory, core), access, unpaired(access.pattern.shape, axis), axis)


def stored_shape(tile: Tile) -> tuple[int, int]:
    return round_up(tile.stored[0], tile.box[0]), round_up(tile.stored[1], tile.box[1])


def as_stored(tile: Tile) -> Access:
    """Cover a whole tile in the order of its addresses: a row for each fractal box, or each stored row or column."""
    (rows, cols), box = stored_shape(tile), prod(tile.box)
    width = box if box > 1 else rows if tile.layout == "DN" else cols
    return tile.packed((rows * cols // max(1, width), width))


def logical_order(tile: Tile) -> Array:
    """Give, for each element of `as_stored`, its flat index in `stored_shape`."""
    return np.argsort(tile.region(*stored_shape(tile)).pattern.offsets(), axis=None)


def start(region: Region) -> int:
    return region.access.tile.address or 0 if region.access.tile else region.access.address


def size_bytes(region: Region) -> int:
    """Count a region's bytes; for a tile, valid or not."""
    return (as_stored(region.access.tile) if region.access.tile else region.access).pattern.size_bytes


def find(cache: RecordCache, name: object, core: int, position: int) -> Region:
    """Look up an array, or else a core's buffer or one of its tiles as it is bound at a position."""
    launch = cache.record.launch
    arrays = launch.named
    memories = launch.target.kinds[launch.cores[core].kind].memories
    if not isinstance(name, str):
        raise ArgumentError(f"give the name of an array, a tile or a buffer as a string, not {type(name).__name__}")
    if name in arrays:
        return _of_view(arrays[name])
    if name in memories:
        store, size_bytes = Store(name, core), launch.target.memories[name].size_bytes
        return Region(name, store, dense(store, 0, U8, 1, size_bytes), (size_bytes,))
    tiles = cache.derived(TileIndex, core)
    if not tiles.keys_named(name):
        raise ArgumentError(
            f"nothing on core {core} is named {name!r}. Arrays: {', '.join(arrays) or 'none'}. "
            f"Buffers: {', '.join(memories)}. Tiles: {tiles.names()}"
        )
    return of_tile(core, tiles.find(name, position))


def element_type(dtype: DTypeLike) -> DType:
    """Take NumPy's or C++'s name for a type."""
    try:
        element = np.dtype(BY_CPP_NAME.get(dtype, dtype) if isinstance(dtype, str) else dtype)
    except (TypeError, ValueError):
        raise ArgumentError(f"{dtype!r} is not a dtype") from None
    if element.hasobject or not element.itemsize or element.shape:
        raise ArgumentError(f"bytes cannot be read as {element}")
    return element


def checked_index(region: Region, index: object) -> list[range]:
    """Take integers and slices, as NumPy does. One integer for several dimensions counts through them all."""
    shape = region.shape
    given = () if index is None else tuple(index) if isinstance(index, tuple | list) else (index,)
    if isinstance(index, SupportsIndex) and not isinstance(index, bool) and len(shape) != 1:
        flat = _along(region, index, prod(shape))[0]
        given = np.unravel_index(flat, shape)
    if len(given) > len(shape):
        raise ArgumentError(f"`{region.name}` has shape {shape}, so the index {index!r} has too many parts")
    given += (slice(None),) * (len(shape) - len(given))
    return [_along(region, part, size) for part, size in zip(given, shape, strict=True)]


def _along(region: Region, part: object, size: int) -> range:
    try:
        if isinstance(part, bool):
            raise TypeError
        chosen = range(size)[part if isinstance(part, slice) else operator.index(part)]  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ArgumentError(f"an index is made of integers and slices, and {part!r:.60} is neither") from None
    except IndexError:
        chosen = range(0)
    if isinstance(chosen, range) and not chosen:
        raise ArgumentError(f"{part!r} is outside `{region.name}`, whose shape is {region.shape}")
    return chosen if isinstance(chosen, range) else range(chosen, chosen + 1)


def select(region: Region, index: object) -> Part:
    ranges, access = checked_index(region, index), region.access
    parts = tuple(part[0] if len(part) == 1 else slice(part.start, part.stop, part.step) for part in ranges)
    label = region.name if index is None else spelled(region.name, parts)
    if region.paired_axis is not None:
        return Part(region, label, _runs_of_pairs(region, ranges))
    if access.tile:
        return Part(region, label, element_runs(access, np.ix_(*ranges)))
    strides = [prod(region.shape[axis + 1 :]) for axis in range(len(ranges))]
    first = sum(min(part[0], part[-1]) * stride for part, stride in zip(ranges, strides, strict=True))
    steps = tuple(abs(part.step) * stride for part, stride in zip(ranges, strides, strict=True))
    dtype = access.pattern.dtype
    runs = pattern(dtype, tuple(map(len, ranges)), steps).runs + access.address + first * dtype.itemsize
    return Part(region, label, runs)


def _runs_of_pairs(region: Region, ranges: list[range]) -> Array:
    """Cover the whole bytes in which some 4-bit floats lie."""
    if region.access.tile:
        picked = (np.array(part) // (2 if axis == region.paired_axis else 1) for axis, part in enumerate(ranges))
        return element_runs(region.access, np.ix_(*picked))
    starts = np.ravel_multi_index(np.ix_(*ranges), region.shape).ravel() // 2 + region.access.address
    return merge_runs(np.stack([starts, starts + 1], axis=1))


def element_runs(access: Access, chosen: Any) -> Array:
    starts = access.pattern.offsets()[chosen].ravel() + access.address
    return merge_runs(np.stack([starts, starts + access.pattern.dtype.itemsize], axis=1))


def parsed(cache: RecordCache, text: str, core: int, position: int) -> Part:
    """Take what a user typed, such as `z[3, 7]`, `xs[0]` or `UB[0x100:0x200]`."""
    text, index = text.strip(), None
    match = re.fullmatch(r"(.+?)\s*\[([^\[\]]*)\]", text)
    if match and not cache.derived(TileIndex, core).keys_named(text):
        try:
            parts = [[int(end, 0) if end.strip() else None for end in part.split(":")] for part in match[2].split(",")]
            indices = tuple(part[0] if len(part) == 1 else slice(*part) for part in parts)
        except (ValueError, TypeError):
            raise ArgumentError(f"[{match[2]}] is not an index of integers and slices") from None
        text, index = match[1], indices[0] if len(indices) == 1 else indices
    return select(find(cache, text, core, position), index)


def spelled(name: str, index: Index) -> str:
    def part(item: int | slice) -> str:
        if isinstance(item, int):
            return str(item)
        return f"{item.start}:{'' if item.stop < 0 else item.stop}" + f":{item.step}" * (item.step not in (1, None))

    return f"{name}[{', '.join(map(part, index))}]" if index else name


def locate(record: Record, store: Store, tile: Tile | None, runs: Array) -> tuple[str, Index]:
    """Name the array or tile that holds these bytes, and the smallest block of its elements that does."""
    if store.memory == GM and 0 <= store.number < len(record.launch.arrays):
        array = record.launch.arrays[store.number]
        size = array.dtype.itemsize
        inside = np.clip(runs, 0, array.data.size)
        if len(inside := inside[inside[:, 0] < inside[:, 1]]):
            firsts, lasts = inside[:, 0] // size, (inside[:, 1] - 1) // size
            if array.dtype in PAIRS:
                return array.name, _block(2 * firsts, 2 * lasts + 1, unpaired(array.shape, 1))
            return array.name, _block(firsts, lasts, array.shape)
    elif tile:
        offsets = tile.region(*tile.stored).pattern.offsets() + (tile.address or 0)
        if (axis := paired_axis(tile)) is not None:
            offsets = offsets.repeat(2, axis)
        inside = overlap(offsets, offsets + tile.dtype.itemsize, runs)
        if len(flat := np.flatnonzero(inside)):
            return tile.name, _block(flat, flat, offsets.shape)
    return store.memory, (slice(int(runs[0, 0]), int(runs[-1, 1])),)


def _block(firsts: Array, lasts: Array, shape: tuple[int, ...]) -> Index:
    index: list[int | slice] = []
    for axis, size in enumerate(shape):
        inner = prod(shape[axis + 1 :])
        wraps = (firsts // (inner * size) != lasts // (inner * size)).any()
        low, high = (
            (0, size - 1) if wraps else (int((firsts // inner % size).min()), int((lasts // inner % size).max()))
        )
        index.append(from_to(low, high))
    return tuple(index)


def from_to(first: int, last: int) -> int | slice:
    return first if first == last else slice(first, last + 1)

"""Arrays, tiles and buffers as an editor's variables, and as its raw memory."""

import base64
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import cpp_name
from npuviz.query import labelled, regions
from npuviz.query.tiles import TileIndex
from npuviz.util.errors import ArgumentError

_PREVIEW = 6  # elements


class Elements(NamedTuple):
    """A region, or what some leading indices pick from it."""

    name: str  # by which the core in focus knows the region
    region: regions.Region
    indices: tuple[int, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.region.shape[len(self.indices) :]

    @property
    def expression(self) -> str:
        return regions.spelled(self.name, self.indices)

    def at(self, number: int) -> "Elements":
        return self._replace(indices=(*self.indices, number))


def tiles(focus: Focus) -> Iterator[Elements]:
    """Give the tiles of the core in focus. Those that share a name also have the line that declares them."""
    index = focus.derived(TileIndex, focus.core)
    for key in index.variables:
        name, declared = key
        if len(index.keys_named(name)) > 1:
            name = f"{name}@{declared.rpartition(':')[2]}"
        yield Elements(name, regions.of_tile(focus.core, index.at(key, focus.position)))


def arrays(focus: Focus) -> Iterator[Elements]:
    return (Elements(name, focus.region(name)) for name in focus.record.launch.named)


def buffers(focus: Focus) -> Iterator[Elements]:
    launch = focus.record.launch
    return (Elements(name, focus.region(name)) for name in launch.target.kinds[launch.cores[focus.core].kind].memories)


def described(focus: Focus, elements: Elements) -> Data:
    region = elements.region
    name = cpp_name(dtype) if (dtype := region.access.pattern.dtype) in CODED else str(dtype)
    sort = f"{name}[{', '.join(map(str, elements.shape))}]" if elements.shape else name
    fields = {"type": sort, "value": _preview(focus, elements), "evaluateName": elements.expression}
    if not elements.indices:
        if region.access.tile:
            fields["type"] = f"{sort} at {region.store.memory} {regions.start(region):#06x}"
        fields["memoryReference"] = f"{focus.core}:{elements.name}"
    return fields


def _preview(focus: Focus, elements: Elements) -> str:
    """Give one element, or the first few of the first row."""
    region, shape = elements.region, elements.shape
    if not focus.record.has_values:
        return "(this run has no values)"
    if 0 in shape:
        return "[]"
    *outer, column = (*elements.indices, *[0] * len(shape)) or (0,)
    row = int(np.ravel_multi_index(outer, region.shape[:-1])) if outer else 0
    part = (slice(row, row + 1), slice(column, column + (_PREVIEW if shape else 1)))
    data, written = map(np.ravel, labelled.numbers(focus.state(), region, part))
    texts = [str(value) if is_written else "unwritten" for value, is_written in zip(data, written, strict=True)]
    if not shape:
        return texts[0]
    return f"[{', '.join(texts)}{', …' * (len(texts) < prod(shape))}]"


def memory(focus: Focus, reference: str, offset: int, count: int) -> Data:
    """Read what `described` gave a reference to. A tile's bytes come as they lie, whatever its layout."""
    core, _, name = reference.partition(":")
    if not core.isdecimal() or count < 0:
        raise ArgumentError(f"{count} bytes of {reference!r:.60} cannot be read")
    region = focus.region(name, int(core))
    size_bytes = regions.size_bytes(region)
    first = min(max(offset, 0), size_bytes)
    end = min(max(offset + count, first), size_bytes)
    data = labelled.read(focus.state(), region, "uint8", first, end).values.tobytes() if first < end else b""
    return {
        "address": hex(regions.start(region) + (first if data else max(offset, 0))),
        "data": base64.b64encode(data).decode(),
        "unreadableBytes": max(0, offset + count - max(end, offset)) if data else count,
    }

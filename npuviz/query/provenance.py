"""Where a value came from: the writes that made it, followed back to the inputs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any

import numpy as np
import xarray as xr

from npuviz.isa.coded import decode
from npuviz.isa.dtypes import Array, DType, is_numeric
from npuviz.isa.operands import GM, Access
from npuviz.query import labelled, regions
from npuviz.query.cache import RecordCache
from npuviz.query.dependence import reaches, used_by
from npuviz.query.touches import Store, Touches, elements_in, store_of
from npuviz.record.steps import Record
from npuviz.util.paths import short_name

INPUT, NEVER_WRITTEN = "input", "never written"
USUAL_MAX_LINKS = 5000


@dataclass(eq=False)
class ChainLink:
    """Some elements, and the instruction that wrote them. Where none did, `op` is "input" or "never written"."""

    op: str
    step: int | None = None
    core: int | None = None
    file: str = ""
    line: int = 0
    name: str = ""
    index: regions.Index = ()
    sources: tuple["ChainLink", ...] = ()
    element: Access | None = None  # if it is just one
    note: str = ""  # why it has no sources

    @property
    def position(self) -> int:
        """Where to look at it: just after its step, or for an input, at the start."""
        return 0 if self.step is None else self.step + 1

    @property
    def label(self) -> str:
        return regions.spelled(self.name, self.index)

    @property
    def cause(self) -> str:
        labels = list(dict.fromkeys(source.label for source in self.sources))
        more = f" and {len(labels) - 4} more" if len(labels) > 4 else ""
        return f"from {', '.join(labels[:4])}{more}" if labels else self.note


@dataclass(eq=False)
class Chain:
    """The links that led to a value, the latest first and the inputs last."""

    cache: RecordCache
    asked: regions.Part
    links: list[ChainLink] = field(default_factory=list)
    input_runs: dict[int, list[Array]] = field(default_factory=dict)  # by array
    complete: bool = True  # false where `max_links` cut it short
    _values: dict[ChainLink, Any] = field(default_factory=dict)

    def value(self, link: ChainLink) -> Any:
        """Give the value as it was written, if the link is one element or a byte of 4-bit floats; else None."""
        if link not in self._values and link.element and self.cache.record.has_values:
            values = decode(self.cache.state(link.position).peek(link.core or 0, link.element)).ravel()
            self._values[link] = values[0] if len(values) == 1 else tuple(values.tolist())
        return self._values.get(link)

    def subject(self, link: ChainLink) -> str:
        value = self.value(link)
        return link.label if value is None else f"{link.label} = {labelled.number_text(value)}"

    def line_for(self, link: ChainLink) -> str:
        if link.step is None:
            return f"{self.subject(link)}: {link.op}"
        where = f"{short_name(link.file)}:{link.line}, core {link.core}, step {link.step}"
        return f"{self.subject(link)}: {link.op} ({where}) {link.cause}".rstrip()

    def input_masks(self) -> dict[str, xr.DataArray]:
        masks = {}
        for number, pieces in sorted(self.input_runs.items()):
            array = self.cache.record.launch.arrays[number]
            mask, size = np.zeros(array.data.size // array.dtype.itemsize, bool), array.dtype.itemsize
            for start, stop in np.maximum(np.concatenate(pieces), 0).tolist():
                mask[start // size : -(-stop // size)] = True
            masks[array.name] = labelled.like(array, mask)
        return masks

    def shown(self, most: int) -> Iterator[tuple[int, ChainLink] | str]:
        """Number the links, with a remark in place of the middle of a long chain."""
        count = len(self.links)
        left_out = range(most * 3 // 4, count - most // 4) if count > most else range(0)
        shown = [(number, link) for number, link in enumerate(self.links) if number not in left_out]
        for _, link in reversed(shown):
            self.value(link)  # replaying forwards is the cheap way to get them
        for number, link in shown:
            if left_out and number == left_out.stop:
                yield f"... {len(left_out):,} more links"
            yield number, link
        if not self.complete:
            yield "The chain goes on: raise `max_links` to follow it further."


def usual_position(record: Record, region: regions.Region, now: int) -> int:
    """An array is asked about as it ended, and a tile or a buffer as it is now."""
    return record.steps if region.store.memory == GM else now


def trace(cache: RecordCache, part: regions.Part, position: int, max_links: int = USUAL_MAX_LINKS) -> Chain:
    walk = _Walk(Chain(cache, part))
    walk.writers(part.region.store, part.region.access, part.runs, position)
    return walk.finished(max_links)


class _Walk:
    """Visits writes from the latest back, so that each is visited once, with all that later ones want of it."""

    def __init__(self, chain: Chain) -> None:
        self._chain, self._record = chain, chain.cache.record
        self._touches = chain.cache.derived(Touches)
        self._heap: list[tuple[int, int]] = []
        self._wanted: dict[tuple[int, int], tuple[ChainLink, Array]] = {}
        self._ends: dict[tuple[Store, bytes], ChainLink] = {}

    def writers(self, store: Store, read: Access, runs: Array, position: int) -> list[ChainLink]:
        found, rest = self._touches.last_writers(store, runs, position)
        links = []
        for step, place, part in found:
            instruction = self._record.instructions[step]
            mask = elements_in(instruction.accesses[place], part)
            if (step, place) not in self._wanted:
                link = ChainLink(instruction.op, step, int(self._record.core[step]), *instruction.frame[:2])
                self._wanted[step, place] = link, mask
                heappush(self._heap, (-step, place))
            link, wanted = self._wanted[step, place]
            wanted |= mask
            links.append(link)
        return [*links, self._end(store, read, rest)] if len(rest) else links

    def _end(self, store: Store, read: Access, runs: Array) -> ChainLink:
        key = store, runs.tobytes()
        if key not in self._ends:
            name, index = regions.locate(self._record, store, read.tile, runs)
            is_input = store.memory == GM and name != GM
            link = self._ends[key] = ChainLink(INPUT if is_input else NEVER_WRITTEN, name=name, index=index)
            if is_input:
                self._chain.input_runs.setdefault(store.number, []).append(runs)
                dtype = self._record.launch.arrays[store.number].dtype
                if all(isinstance(part, int) for part in index) or np.ptp(runs) == dtype.itemsize == 1:
                    address = max(0, int(runs[0, 0])) // dtype.itemsize * dtype.itemsize
                    link.element = regions.dense(store, address, dtype, 1, 1)
            elif store.memory == GM:
                link.op = "outside every array"
            else:
                link.core = store.number
        return self._ends[key]

    def finished(self, max_links: int) -> Chain:
        links = self._chain.links
        while self._heap:
            step, place = -self._heap[0][0], heappop(self._heap)[1]
            link, mask = self._wanted.pop((step, place))
            self._name(link, self._record.instructions[step].accesses[place], mask)
            if len(links) < max_links:
                self._follow(link, step, place, mask)
                links.append(link)
            else:
                self._chain.complete = False
        links += sorted(self._ends.values(), key=lambda link: (link.name, [_first(part) for part in link.index]))
        return self._chain

    def _name(self, link: ChainLink, access: Access, mask: Array) -> None:
        store, runs = store_of(self._record, link.core or 0, access), regions.element_runs(access, mask)
        link.name, link.index = regions.locate(self._record, store, access.tile, runs)
        if np.count_nonzero(mask) == 1:
            single = regions.dense(store, int(runs[0, 0]), self._type_written(link, store, access), 1, 1)
            link.element = single._replace(peer=access.peer)

    def _type_written(self, link: ChainLink, store: Store, access: Access) -> DType:
        """Scalar code stores bare bits, which are best read as the array's own elements."""
        launch, dtype = self._record.launch, access.pattern.dtype
        is_scalar = self._record.instructions[link.step or 0].pipe == launch.target.issue_pipe
        if is_scalar and store.memory == GM and dtype.kind == "u" and 0 <= store.number < len(launch.arrays):
            own = launch.arrays[store.number].dtype
            return own if own.itemsize == dtype.itemsize and is_numeric(own) else dtype
        return dtype

    def _follow(self, link: ChainLink, step: int, place: int, mask: Array) -> None:
        instruction = self._record.instructions[step]
        write = place - len(instruction.reads)
        if write >= len(instruction.writes):
            link.note = "leaves these bytes unspecified"
            return
        known = reaches(instruction)
        for read, access in enumerate(instruction.reads):
            if (write, read) in known and (used := used_by(known[write, read], mask, access.pattern.shape)).any():
                store = store_of(self._record, link.core or 0, access)
                link.sources += (*self.writers(store, access, regions.element_runs(access, used), step),)
        link.sources = tuple(dict.fromkeys(link.sources))
        is_scalar = instruction.pipe == self._record.launch.target.issue_pipe
        link.note = "from scalar code, which is not traced" if is_scalar else "from no tile or array"


def _first(part: int | slice) -> int:
    return part if isinstance(part, int) else int(part.start)

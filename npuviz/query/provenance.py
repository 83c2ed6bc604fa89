"""Where a value came from: the writes that made it, followed back to the inputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush
from typing import Any, overload

import numpy as np
import xarray as xr

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.query import labelled, regions
from npuviz.query.dependence import reaches, used_by
from npuviz.query.focus import Focus
from npuviz.query.touches import Store, Touches, elements_in, store_of
from npuviz.util.errors import ArgumentError
from npuviz.util.paths import short_name

INPUT, NEVER_WRITTEN = "input", "never written"
USUAL_MAX_LINKS = 5000
_MAX_PRINTED = 40


@dataclass(eq=False, repr=False)
class Link:
    """Some elements, and the instruction that wrote them. Where none did, `op` is "input" or "never written"."""

    _focus: Focus
    op: str
    step: int | None = None
    core: int | None = None
    file: str = ""
    line: int = 0
    name: str = ""
    index: regions.Index = ()
    sources: tuple["Link", ...] = ()
    _element: Access | None = None  # if it is just one
    _note: str = ""

    @cached_property
    def value(self) -> Any:
        """The value as it was written, if this is one element; else None."""
        if self._element is None or not self._focus.record.has_values:
            return None
        state = self._focus.state(0 if self.step is None else self.step + 1)
        return state.peek(self.core or 0, self._element).ravel()[0]

    def go(self) -> None:
        """Move the run to just after this step, on its core; for an input, to the start."""
        self._focus.go(0 if self.step is None else self.step + 1, self.core)

    @property
    def _label(self) -> str:
        return regions.spelled(self.name, self.index)

    @property
    def _subject(self) -> str:
        return self._label if self.value is None else f"{self._label} = {labelled.number_text(self.value)}"

    @property
    def _cause(self) -> str:
        labels = list(dict.fromkeys(source._label for source in self.sources))
        more = f" and {len(labels) - 4} more" if len(labels) > 4 else ""
        return f"from {', '.join(labels[:4])}{more}" if labels else self._note

    def __repr__(self) -> str:
        if self.step is None:
            return f"{self._subject}: {self.op}"
        where = f"{short_name(self.file)}:{self.line}, core {self.core}, step {self.step}"
        return f"{self._subject}: {self.op} ({where}) {self._cause}".rstrip()


@dataclass(eq=False, repr=False)
class Provenance(Sequence[Link]):
    """The links that led to a value, the latest first and the inputs last."""

    _focus: Focus
    _question: str
    _asked: tuple[regions.Region, Array]  # and its bytes
    _links: list[Link] = field(default_factory=list)
    _input_runs: dict[int, list[Array]] = field(default_factory=dict)
    complete: bool = True  # false where `max_links` cut it short

    @property
    def inputs(self) -> Mapping[str, xr.DataArray]:
        """For each array that the value comes from, a mask of those elements."""
        masks = {}
        for number, pieces in sorted(self._input_runs.items()):
            array = self._focus.record.launch.arrays[number]
            mask, size = np.zeros(array.data.size // array.dtype.itemsize, bool), array.dtype.itemsize
            for start, stop in np.maximum(np.concatenate(pieces), 0).tolist():
                mask[start // size : -(-stop // size)] = True
            masks[array.name] = labelled.like(array, mask)
        return masks

    @overload
    def __getitem__(self, index: int) -> Link: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Link]: ...
    def __getitem__(self, index: int | slice) -> Link | Sequence[Link]:
        return self._links[index]

    def __len__(self) -> int:
        return len(self._links)

    def _shown(self, most: int) -> Iterator[tuple[int, Link] | str]:
        """Number the links, with a remark in place of the middle of a long chain."""
        hidden = range(most * 3 // 4, len(self) - most // 4) if len(self) > most else range(0)
        shown = [(number, link) for number, link in enumerate(self._links) if number not in hidden]
        for _, link in reversed(shown):
            link.value  # noqa: B018 (replaying forwards is the cheap way to get them)
        for number, link in shown:
            if hidden and number == hidden.stop:
                yield f"... {len(hidden):,} more links"
            yield number, link
        if not self.complete:
            yield "The chain goes on: raise `max_links` to follow it further."

    def __repr__(self) -> str:
        return "\n".join(item if isinstance(item, str) else repr(item[1]) for item in self._shown(_MAX_PRINTED))


def why(focus: Focus, name: str, index: object, core: int | None, position: int | None, max_links: int) -> Provenance:
    region = regions.find(focus, name, core)
    if index is None and region.shape:
        raise ArgumentError(f"say which element of `{name}`, whose shape is {region.shape}")
    label, runs = regions.select(region, index)
    return trace(focus, label, region, runs, usual_position(focus, region) if position is None else position, max_links)


def usual_position(focus: Focus, region: regions.Region) -> int:
    return focus.record.steps if region.store.memory == GM else focus.position


def trace(focus: Focus, label: str, region: regions.Region, runs: Array, position: int, max_links: int) -> Provenance:
    walk = _Walk(Provenance(focus, label, (region, runs)))
    walk.writers(region.store, region.access, runs, position)
    return walk.finished(max_links)


class _Walk:
    """Visits writes from the latest back, so that each is visited once, with all that later ones want of it."""

    def __init__(self, chain: Provenance) -> None:
        self._chain, self._focus, self._record = chain, chain._focus, chain._focus.record
        self._touches = chain._focus.derived(Touches)
        self._heap: list[tuple[int, int]] = []
        self._wanted: dict[tuple[int, int], tuple[Link, Array]] = {}
        self._ends: dict[tuple[Store, bytes], Link] = {}

    def writers(self, store: Store, read: Access, runs: Array, position: int) -> list[Link]:
        found, rest = self._touches.last_writers(store, runs, position)
        links = []
        for step, place, part in found:
            instruction = self._record.instructions[step]
            mask = elements_in(instruction.accesses[place], part)
            if (step, place) not in self._wanted:
                link = Link(self._focus, instruction.op, step, int(self._record.core[step]), *instruction.frame[:2])
                self._wanted[step, place] = link, mask
                heappush(self._heap, (-step, place))
            link, wanted = self._wanted[step, place]
            wanted |= mask
            links.append(link)
        return [*links, self._end(store, read, rest)] if len(rest) else links

    def _end(self, store: Store, read: Access, runs: Array) -> Link:
        key = store, runs.tobytes()
        if key not in self._ends:
            name, index = regions.locate(self._record, store, read.tile, runs)
            is_input = store.memory == GM and name != GM
            link = self._ends[key] = Link(self._focus, INPUT if is_input else NEVER_WRITTEN, name=name, index=index)
            if is_input:
                self._chain._input_runs.setdefault(store.number, []).append(runs)
                dtype = self._record.launch.arrays[store.number].dtype
                if all(isinstance(part, int) for part in index):
                    address = max(0, int(runs[0, 0])) // dtype.itemsize * dtype.itemsize
                    link._element = regions.dense(store, address, dtype, 1, 1)
            elif store.memory == GM:
                link.op = "outside every array"
            else:
                link.core = store.number
        return self._ends[key]

    def finished(self, max_links: int) -> Provenance:
        links = self._chain._links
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

    def _name(self, link: Link, access: Access, mask: Array) -> None:
        store, runs = store_of(self._record, link.core or 0, access), regions.element_runs(access, mask)
        link.name, link.index = regions.locate(self._record, store, access.tile, runs)
        if np.count_nonzero(mask) == 1:
            single = regions.dense(store, int(runs[0, 0]), access.pattern.dtype, 1, 1)
            link._element = single._replace(peer=access.peer)

    def _follow(self, link: Link, step: int, place: int, mask: Array) -> None:
        instruction = self._record.instructions[step]
        write = place - len(instruction.reads)
        if write >= len(instruction.writes):
            link._note = "leaves these bytes unspecified"
            return
        known = reaches(instruction)
        for read, access in enumerate(instruction.reads):
            if (write, read) in known and (used := used_by(known[write, read], mask, access.pattern.shape)).any():
                store = store_of(self._record, link.core or 0, access)
                link.sources += (*self.writers(store, access, regions.element_runs(access, used), step),)
        link.sources = tuple(dict.fromkeys(link.sources))
        is_scalar = instruction.pipe == self._record.launch.target.issue_pipe
        link._note = "from scalar code, which is not traced" if is_scalar else "from no tile or array"


def _first(part: int | slice) -> int:
    return part if isinstance(part, int) else int(part.start)

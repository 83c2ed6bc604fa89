"""What `Run.why` gives."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

import xarray as xr

from npuviz.debugger.debugger import Debugger
from npuviz.query.provenance import Chain, ChainLink

_MAX_PRINTED = 40


class Link:
    """Some elements, and the instruction that wrote them. Where none did, `op` is "input" or "never written"."""

    def __init__(self, debugger: Debugger, chain: Chain, link: ChainLink, sources: tuple["Link", ...]) -> None:
        self._debugger, self._chain, self._link = debugger, chain, link
        self.name, self.index, self.sources = link.name, link.index, sources
        self.op, self.step, self.core, self.file, self.line = link.op, link.step, link.core, link.file, link.line

    @property
    def value(self) -> Any:
        """The value as it was written, if this is one element; else None. Two 4-bit floats in a byte give a tuple."""
        return self._chain.value(self._link)

    def go(self) -> None:
        """Move the run to just after this step, on its core; for an input, to the start."""
        self._debugger.show(self._debugger.focus.at(self._link.position, self.core))

    def __repr__(self) -> str:
        return self._chain.line_for(self._link)


class Provenance(Sequence[Link]):
    """The links that led to a value, the latest first and the inputs last.

    `complete` is false where `max_links` cut it short.
    """

    def __init__(self, debugger: Debugger, chain: Chain) -> None:
        self._chain, self.complete = chain, chain.complete
        made: dict[ChainLink, Link] = {}
        for link in reversed(chain.links):
            for source in link.sources:
                if source not in made:  # it lies beyond `max_links`
                    made[source] = Link(debugger, chain, source, ())
            made[link] = Link(debugger, chain, link, tuple(made[source] for source in link.sources))
        self._links = [made[link] for link in chain.links]

    @property
    def inputs(self) -> Mapping[str, xr.DataArray]:
        """For each array that the value comes from, a mask of those elements."""
        return self._chain.input_masks()

    @overload
    def __getitem__(self, index: int) -> Link: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Link]: ...
    def __getitem__(self, index: int | slice) -> Link | Sequence[Link]:
        return self._links[index]

    def __len__(self) -> int:
        return len(self._links)

    def __repr__(self) -> str:
        shown = self._chain.shown(_MAX_PRINTED)
        return "\n".join(item if isinstance(item, str) else self._chain.line_for(item[1]) for item in shown)

"""A run that shows what a race can do."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import xarray as xr

from npuviz.api.run import Run
from npuviz.isa.dtypes import Array
from npuviz.record.steps import Record


class Witness(Run):
    """What `Finding.witness` gives: the same launch, with a race's two accesses the other way round.

    Printing or displaying it says which output elements that changes.
    """

    def __init__(self, record: Record, original: Run, order: str) -> None:
        super().__init__(record)
        self._original = original
        self._order = order

    @cached_property
    def changed(self) -> Mapping[str, xr.DataArray]:
        """For each array that ends differently than in the first run, a mask that is true where it does."""
        masks = {}
        for name, output in self.outputs.items():
            differs = (_bytes(output) != _bytes(self._original.outputs[name])).any(axis=1)
            if differs.any():
                masks[name] = output.copy(data=differs.reshape(output.shape))
        return masks

    def __repr__(self) -> str:
        changes = [self._change(name, mask.values) for name, mask in self.changed.items()]
        return "\n".join([f"In this run, {self._order}.", *(changes or ["No output changes with these inputs."])])

    def _ipython_display_(self) -> None:
        print(self)
        super()._ipython_display_()

    def _change(self, name: str, mask: Array) -> str:
        where = np.argwhere(mask)
        first, last = (f"{name}[{', '.join(map(str, index))}]" for index in (where[0], where[-1]))
        was, now = (run.outputs[name].values[tuple(where[0])] for run in (self._original, self))
        extent = f", from {first} to {last}" if len(where) > 1 else ""
        return f"`{name}` changes in {len(where):,} of its {mask.size:,} elements{extent}: {first} is {now}, not {was}."


def _bytes(array: xr.DataArray) -> Array:
    """Give a row of bytes per element. Comparing values would call every NaN a change."""
    return np.ascontiguousarray(array.values).reshape(-1).view(np.uint8).reshape(-1, array.dtype.itemsize)

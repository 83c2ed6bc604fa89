"""What `Run.compare` gives."""

from collections.abc import Iterator, Mapping

import xarray as xr

from npuviz.debugger.views import wrong_values
from npuviz.query.comparison import Mismatches


class Comparison(Mapping[str, xr.Dataset]):
    """By array name: `wrong`, `actual`, `expected`, and for wrong elements the `core` and `step` of their store.

    `stores` are in the order of their first wrong elements.
    """

    def __init__(self, mismatches: Mismatches) -> None:
        self._mismatches, self.stores = mismatches, mismatches.stores

    @property
    def ok(self) -> bool:
        return not self.stores

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> xr.Dataset:
        return self._mismatches.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._mismatches.arrays)

    def __len__(self) -> int:
        return len(self._mismatches.arrays)

    def __repr__(self) -> str:
        return "\n".join([*self._mismatches.sentences(), *(f"  {line}" for line in self._mismatches.first_stores())])

    def _repr_html_(self) -> str:
        return wrong_values.html(self._mismatches)

"""The outcomes of a sweep as one Dataset."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import numpy as np
import xarray as xr

from npuviz.api.sweeps.point import Outcome

_ESTIMATE = {"note": "an estimate"}
# For each variable: its dtype, and its attributes.
_PLAIN: dict[str, tuple[Any, dict[str, str]]] = {
    "microseconds": (float, {"long_name": "estimated time", "units": "µs", **_ESTIMATE}),
    "cycles": (float, {"long_name": "estimated time", "units": "cycles", **_ESTIMATE}),
    "correct": (bool, {}),
    "errors": (np.int64, {}),
    "warnings": (np.int64, {}),
    "first_finding": (object, {}),
    "failure": (object, {}),
}
# For those with one more dimension: its name, and the attributes.
_LABELLED: dict[str, tuple[str, dict[str, str]]] = {
    "pipe_use": ("pipe", {"long_name": "estimated share of the time that a pipe is busy", **_ESTIMATE}),
    "buffer_bytes": ("memory", {"long_name": "high-water mark", "units": "bytes"}),
    "buffer_use": ("memory", {"long_name": "high-water mark, as a share of the buffer"}),
    "findings": ("kind", {}),
}
RESERVED = frozenset({"ok", *_PLAIN, *_LABELLED, *(dimension for dimension, _ in _LABELLED.values())})


def _coordinate(values: Sequence[Any]) -> Any:
    kinds = {"number" if isinstance(value, int | float | np.number) else type(value) for value in values}
    if kinds in ({"number"}, {str}, {np.str_}):
        return np.array(values)
    return np.fromiter(values, object, len(values))


def dataset(
    axes: Mapping[str, Sequence[Any]], fixed: Mapping[str, Any], outcomes: Sequence[Outcome], is_checked: bool
) -> xr.Dataset:
    """The outcomes are in the order of `itertools.product` over the axes."""
    dims, shape = tuple(axes), tuple(map(len, axes.values()))
    coords: dict[str, Any] = {name: _coordinate(values) for name, values in axes.items()}
    coords |= {name: ((), _coordinate([value]).reshape(())) for name, value in fixed.items()}
    results = xr.Dataset(coords=coords)
    for name, (dtype, attrs) in _PLAIN.items():
        results[name] = dims, np.array([getattr(outcome, name) for outcome in outcomes], dtype).reshape(shape), attrs
    for name, (dimension, attrs) in _LABELLED.items():
        rows = [getattr(outcome, name) for outcome in outcomes]
        labels = list(dict.fromkeys(label for row in rows for label in row))
        values = [[row.get(label, 0 if row or name == "findings" else nan) for label in labels] for row in rows]
        results.coords[dimension] = np.array(labels, str)
        results[name] = (*dims, dimension), np.array(values).reshape((*shape, len(labels))), attrs
    is_sound = (results["failure"] == "") & (results["errors"] == 0) & results["cycles"].notnull()
    results["ok"] = (is_sound & results["correct"] if is_checked else is_sound).drop_attrs()
    results["findings"] = results["findings"].astype(np.int64)
    return results if is_checked else results.drop_vars("correct")

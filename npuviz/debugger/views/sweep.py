"""One variable of a sweep as lines to plot."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from npuviz.util.errors import ArgumentError

_MAX_LINES = 32
_NOT_OF_THE_GRID = ("pipe", "memory", "kind")


class Line(NamedTuple):
    label: str
    pipe: str  # if the line is one pipe's
    values: list[float]
    faults: list[str]  # empty for a point that is sound


class Chart(NamedTuple):
    x: str
    y: str
    ticks: list[Any]
    lines: list[Line]


def _fault(point: xr.Dataset) -> str:
    def get(name: str, usual: Any) -> Any:
        return point[name].item() if name in point and not point[name].ndim else usual

    if get("ok", True):
        return ""
    finding = get("first_finding", "") if get("errors", 0) or get("correct", True) else ""
    return str(get("failure", "") or finding or "wrong values").partition("\n")[0][:160]


def chart(results: xr.Dataset, y: str, x: str | None) -> Chart:
    if not isinstance(results, xr.Dataset):
        raise ArgumentError(f"plot_sweep takes the Dataset that `sweep` gives, not {type(results).__name__}")
    numeric = [name for name, variable in results.data_vars.items() if variable.dtype.kind in "biuf"]
    if y not in numeric:
        raise ArgumentError(f"y must be one of {', '.join(map(repr, numeric))}, not {y!r}")
    if not results[y].size:
        raise ArgumentError(f"there is nothing to plot: no point has any `{y}`")
    if not results[y].ndim:
        results = results.expand_dims("point")
    sizes = {str(name): size for name, size in results[y].sizes.items()}
    x = max(sizes, key=lambda name: (name not in _NOT_OF_THE_GRID, sizes[name])) if x is None else x
    if x not in list(sizes):
        raise ArgumentError(f"x must be one of {', '.join(map(repr, sizes))}, not {x!r}")
    if results[x].dtype.kind in "iuf":
        results = results.sortby(x)
    others = {name: size for name, size in sizes.items() if name != x}
    if (count := int(np.prod(list(others.values())))) > _MAX_LINES:
        raise ArgumentError(f"that would be {count} lines; choose from {', '.join(others)} first, with `results.sel`")
    lines = []
    for index in np.ndindex(*others.values()):
        part = results.isel(dict(zip(others, index, strict=True)))
        place = {name: part[name].item() for name in others}
        label = ", ".join(
            str(value) if name in _NOT_OF_THE_GRID else f"{name}={value}" for name, value in place.items()
        )
        faults = [_fault(part.isel({x: at})) for at in range(sizes[x])]
        lines.append(Line(label, str(place.get("pipe", "")), part[y].values.astype(float).tolist(), faults))
    attrs = results[y].attrs
    title = attrs.get("long_name", y) + (f" ({attrs['units']})" if "units" in attrs else "")
    return Chart(x, title, results[x].values.tolist(), lines)


def table(drawn: Chart) -> list[list[str]]:
    """Give the same as rows of text, with "!" at the points that are not sound."""
    rows = [[drawn.x, *(f"{tick}  " for tick in drawn.ticks)]]
    for line in drawn.lines:
        cells = (f"{value:,.4g}" if abs(value) < 1e3 else f"{value:,.0f}" for value in line.values)
        rows.append(
            [line.label, *(cell + (" !" if fault else "  ") for cell, fault in zip(cells, line.faults, strict=True))]
        )
    return rows

"""A run's outputs against the values that they should have, and who wrote the wrong ones."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import BF16, F16, Array, DType, cpp_name, is_float, is_numeric
from npuviz.isa.operands import GM
from npuviz.query import labelled, regions
from npuviz.query.cache import RecordCache
from npuviz.query.rounding import LargestError, largest_error
from npuviz.query.touches import Store, Touches
from npuviz.record.launch import View
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import real_number
from npuviz.util.paths import short_name
from npuviz.util.phrases import listed

_USUAL_RTOL = {F16: 1e-3, BF16: 1.6e-2}
_MAX_PRINTED = 8
_CHUNK = 1 << 16  # elements


class Culprit(NamedTuple):
    """A store that left wrong elements; or, with no step, the wrong elements that nothing wrote."""

    array: str
    part: str  # the smallest block that holds them
    count: int  # type: ignore[assignment]
    step: int | None
    core: int | None
    tile: str
    file: str
    line: int


@dataclass(frozen=True, eq=False)
class Mismatches:
    """The outcome of comparing some arrays."""

    arrays: Mapping[str, xr.Dataset]
    stores: tuple[Culprit, ...]  # in the order of their first wrong elements
    largest: Mapping[str, LargestError]  # for each array that has wrong elements

    @property
    def is_only_rounding(self) -> bool:
        return bool(self.largest) and all(error.rounding is not None for error in self.largest.values())

    def sentences(self) -> list[str]:
        return [self._sentence(name, data) for name, data in self.arrays.items()]

    def _sentence(self, name: str, data: xr.Dataset) -> str:
        wrong, mine = data["wrong"].values, [store for store in self.stores if store.array == name]
        limits = f"(rtol {data.attrs['rtol']:g}, atol {data.attrs['atol']:g})"
        if not mine:
            return f"`{name}`: all {wrong.size:,} match {limits}."
        first, largest = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape))), self.largest[name]
        share, worst = f"`{name}`: {wrong.sum():,} of {wrong.size:,}", _element(name, data, largest.element)
        if largest.rounding is not None:
            return (
                f"{share} differ by more than the tolerance {limits}, but the differences are of the size of rounding "
                f"in `{cpp_name(largest.rounding)}`. The largest error is {largest.size:.2g}: {worst}. "
                f"Pass `atol={largest.sufficient_atol:g}` to accept them."
            )
        text = f"{share} are wrong {limits}. The first is {_element(name, data, first)}."
        if largest.element == first:
            text += f" Its error, {largest.size:.3g}, is the largest."
        else:
            text += f" The largest error is {largest.size:.3g}: {worst}."
        if cores := sorted({store.core for store in mine if store.core is not None}):
            tiles = Counter(f"`{store.tile}`" for store in mine if store.tile)
            text += f" Written by core{'s' * (len(cores) > 1)} {_some(cores)}"
            text += f" from {_some(list(tiles))}." if tiles else "."
        unwritten = sum(store.count for store in mine if store.step is None)
        return text + f" Nothing wrote {unwritten:,} of them." * bool(unwritten)

    def first_stores(self) -> list[str]:
        if self.is_only_rounding:  # no store is to blame
            return []
        more = len(self.stores) - _MAX_PRINTED
        return [*map(describe, self.stores[:_MAX_PRINTED])] + [f"... and {more:,} more in `stores`"] * (more > 0)


def _element(name: str, data: xr.Dataset, index: tuple[int, ...]) -> str:
    actual, expected = (labelled.number_text(data[key].values[index]) for key in ("actual", "expected"))
    return f"`{regions.spelled(name, index)}` = {actual}, not {expected}"


def describe(store: Culprit) -> str:
    text = f"{store.count:,} in {store.part}: "
    if store.step is None:
        return text + "never written"
    source = f" from {store.tile}" if store.tile else ""
    return text + f"core {store.core}{source} ({short_name(store.file)}:{store.line}, step {store.step})"


def _some(items: list[Any]) -> str:
    return listed(items if len(items) <= 6 else [*items[:5], f"{len(items) - 5} more"])


def compare(
    cache: RecordCache, outputs: Mapping[str, xr.DataArray], expected: object, rtol: object, atol: object
) -> Mismatches:
    if not isinstance(expected, Mapping) or not expected:
        raise ArgumentError('give the expected arrays by parameter name, as in compare({"z": x + y})')
    for option, value in (("rtol", rtol), ("atol", atol)):
        if value is not None:
            real_number(option, value, sys.float_info.max, allow_bool=True)
    names = list(outputs)
    arrays, stores, largest = {}, [], {}
    for name, given in expected.items():
        if name not in names:
            raise ArgumentError(f"no array argument is named {name!r}; they are: {', '.join(names) or 'none'}")
        view = cache.record.launch.named[name]
        array, actual = cache.record.launch.as_array(view), outputs[name]
        wanted, limits = _expected(actual, given), _tolerances(array.dtype, rtol, atol)
        wrong = _wrong(actual.values, wanted, **limits)
        step, culprits = _blame(cache, view, wrong)
        if culprits:
            core = np.r_[cache.record.core, -1].astype(np.int32)[step]
        else:
            core = np.broadcast_to(np.int32(-1), step.shape)
        columns = {"wrong": wrong, "actual": actual.values, "expected": wanted, "core": core, "step": step}
        arrays[name] = xr.Dataset({key: labelled.like(array, data) for key, data in columns.items()}, attrs=limits)
        stores += culprits
        if culprits:
            largest[name] = largest_error(cache.record, actual.values, wanted, wrong)
            if any(store.step is None for store in culprits):  # what nothing wrote, nothing rounded
                largest[name] = largest[name]._replace(rounding=None)
    return Mismatches(arrays, tuple(stores), largest)


def _expected(actual: xr.DataArray, given: Any) -> Array:
    if isinstance(given, xr.DataArray) and set(given.dims) == set(actual.dims):
        given = given.transpose(*actual.dims)
    elif hasattr(given, "detach"):  # a torch tensor, whose bfloat16 NumPy does not take
        given = given.detach().double() if given.is_floating_point() else given
    try:
        values = np.array(given)
    except (ValueError, TypeError) as error:
        raise ArgumentError(f"the expected `{actual.name}` is not an array: {error}") from None
    for what, dtype in ((f"`{actual.name}`", actual.dtype), (f"the expected `{actual.name}`", values.dtype)):
        if dtype in CODED:
            raise ArgumentError(f"{what} is packed: compare what `npuviz.unpack` gives for it, with NumPy")
        if not (is_numeric(dtype) or dtype.kind == "c"):
            raise ArgumentError(f"{what} holds {dtype}, not numbers")
    if values.shape not in (actual.shape, ()):
        raise ArgumentError(f"`{actual.name}` has shape {actual.shape}, but the expected array has {values.shape}")
    return np.broadcast_to(values, actual.shape)


def _tolerances(dtype: DType, rtol: Any, atol: Any) -> dict[str, float]:
    usual = (_USUAL_RTOL.get(dtype, 1.3e-6), 1e-5) if is_float(dtype) else (0.0, 0.0)
    return {"rtol": usual[0] if rtol is None else float(rtol), "atol": usual[1] if atol is None else float(atol)}


def _wrong(actual: Array, expected: Array, rtol: float, atol: float) -> Array:
    if actual.dtype.kind in "iub" and expected.dtype.kind in "iub" and not rtol and not atol:
        return np.asarray(actual != expected)  # float64 cannot hold every int64
    wide = complex if "c" in (actual.dtype.kind, expected.dtype.kind) else float
    wrong = np.empty(actual.size, bool)
    with np.errstate(all="ignore"):
        for start in range(0, actual.size, _CHUNK):  # widened, the whole would take many times the array's room
            ours, theirs = (values.flat[start : start + _CHUNK].astype(wide) for values in (actual, expected))
            wrong[start : start + _CHUNK] = ~np.isclose(ours, theirs, rtol, atol, equal_nan=True)
    return wrong.reshape(actual.shape)


def _blame(cache: RecordCache, array: View, wrong: Array) -> tuple[Array, list[Culprit]]:
    """Give the step that last wrote each wrong element, and those steps."""
    record, store, size = cache.record, Store(GM, array.array), array.dtype.itemsize
    if not wrong.any():
        return np.broadcast_to(np.int64(-1), wrong.size), []
    flat, steps = wrong.ravel(), np.full(wrong.size, -1, np.int64)
    runs = np.flatnonzero(np.diff(np.r_[False, flat, False])).reshape(-1, 2) * size + array.offset_bytes
    for step, place in cache.derived(Touches).near(store, runs, writes=True):
        access = record.instructions[step].accesses[place]
        access = access._replace(address=access.address - array.offset_bytes)
        if len(access.pattern.runs) == 1:
            steps[max(0, access.low // size) : -(-access.high // size)] = step
            continue
        starts = access.pattern.offsets().ravel() + access.address
        for skip in range(0, access.pattern.dtype.itemsize, size):
            elements = (starts + skip) // size
            steps[elements[(elements >= 0) & (elements < flat.size)]] = step
    steps[~flat] = -1
    elements = np.flatnonzero(flat)
    elements = elements[np.argsort(steps[elements], kind="stable")]
    starts = np.flatnonzero(np.diff(steps[elements], prepend=-2))
    order, index = np.argsort(elements[starts]), np.unravel_index(elements, array.shape or (1,))[: len(array.shape)]
    bounds = [reduce.reduceat(axis, starts) for axis in index for reduce in (np.minimum, np.maximum)]
    culprits = []
    for step, count, *ends in np.stack([steps[elements[starts]], np.diff(starts, append=len(elements)), *bounds], 1)[
        order
    ].tolist():
        part = regions.spelled(array.name, tuple(map(regions.from_to, ends[::2], ends[1::2])))
        if step < 0:
            culprits.append(Culprit(array.name, part, count, None, None, "", "", 0))
            continue
        instruction = record.instructions[step]
        tile = next((access.tile.name for access in instruction.reads if access.tile), "")
        culprits.append(Culprit(array.name, part, count, step, int(record.core[step]), tile, *instruction.frame[:2]))
    return steps, culprits

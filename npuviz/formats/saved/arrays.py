"""Element types and array arguments, with the labels of those that were DataArrays."""

import re
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import xarray as xr

from npuviz.formats.saved.archive import Damaged
from npuviz.formats.saved.codecs import (
    BYTES,
    COUNT,
    SCALAR,
    TEXT,
    Codec,
    Field,
    Reader,
    Struct,
    Writer,
    converted,
    many,
    one_of,
    plain,
    refuse,
    row,
)
from npuviz.isa.dtypes import BY_CPP_NAME, Array, DType, numpy_name
from npuviz.record.launch import GlobalArray

_DTYPE_NAME = re.compile(r"[<>|]?[a-zSUV]\w*(\[\w+\])?", re.ASCII)
SHAPE = many(COUNT)


def _write_dtype(dtype: DType, writer: Writer) -> Any:
    if dtype.subdtype:
        return _SUBARRAY.write({"of": dtype.base, "shape": dtype.shape}, writer)
    if dtype.fields is not None:
        fields = [(name, *dtype.fields[name][:2]) for name in dtype.names or ()]
        return _STRUCT.write({"fields": fields, "size_bytes": dtype.itemsize}, writer)
    return dtype.str if issubclass(dtype.type, np.flexible) or not dtype.isnative else dtype.name


def _read_dtype(data: Any, reader: Reader) -> DType:
    spelling: Any = data
    if isinstance(data, dict) and "of" in data:
        spelling = tuple(_SUBARRAY.read(data, reader).values())
    elif isinstance(data, dict):
        fields, size_bytes = _STRUCT.read(data, reader).values()
        columns = {key: [field[at] for field in fields] for at, key in enumerate(("names", "formats", "offsets"))}
        spelling = {**columns, "itemsize": size_bytes}
    elif not isinstance(data, str) or not _DTYPE_NAME.fullmatch(data):
        refuse(data, "an element type")
    try:
        dtype: DType = np.dtype(spelling)
    except (TypeError, ValueError, OverflowError):
        refuse(data, "an element type")
    # An array of objects would take a file's bytes for pointers.
    return refuse(data, "an element type of plain bytes") if dtype.hasobject or not dtype.itemsize else dtype


DTYPE = Codec(_write_dtype, _read_dtype)
_ELEMENTS = {numpy_name(dtype): dtype for dtype in BY_CPP_NAME.values()}
ELEMENT = converted(one_of(*_ELEMENTS), numpy_name, _ELEMENTS.__getitem__)
_SUBARRAY = plain(of=DTYPE, shape=SHAPE)
_STRUCT = plain(fields=many(row(TEXT, DTYPE, COUNT)), size_bytes=COUNT)


def shaped(data: Array, dtype: DType, shape: tuple[int, ...]) -> Array:
    if len(data) != prod(shape) * dtype.itemsize:
        raise Damaged(f"{len(data):,} bytes are not an array of {dtype} with the shape {shape!s:.80}")
    try:
        return data.view(dtype).reshape(shape)
    except ValueError as error:
        raise Damaged(str(error)) from None


ARRAY = converted(
    plain(data=BYTES, dtype=DTYPE, shape=SHAPE),
    lambda array: {"data": array, "dtype": array.dtype, "shape": array.shape},
    lambda saved: shaped(**saved),
)


def _write_label(value: Any, writer: Writer) -> Any:
    if isinstance(value, np.number | np.bool_ | np.str_) and not isinstance(value, np.timedelta64):
        value = value.item()
    if isinstance(value, tuple | list):
        items = [_write_label(item, writer) for item in value]
        return items if isinstance(value, tuple) else {"list": items}
    if value is None or isinstance(value, bool | int | float | str):
        return SCALAR.write(value, writer)
    warnings.warn(f"labels of type {type(value).__name__} are saved as their text", stacklevel=1)
    return str(value)


def _read_label(data: Any, reader: Reader) -> Any:
    if isinstance(data, dict) and "list" in data:
        return list(_LABELS.read(data["list"], reader))
    return None if data is None else (_LABELS if isinstance(data, list) else SCALAR).read(data, reader)


_LABEL = Codec(_write_label, _read_label)
_LABELS = many(_LABEL)
_COORD = plain(
    name=_LABEL,
    dims=_LABELS,
    values=Field(ARRAY, None),
    labels=Field(_LABELS, None),  # in place of values that are Python objects
    levels=Field(_LABELS, None),  # in place of both, for a MultiIndex: the coordinates that it is made of
    attrs=Field(many(row(_LABEL, _LABEL)), ()),
)


def _described(coords: Mapping[Hashable, Any]) -> list[dict[str, Any]]:
    described = []
    for name, coord in coords.items():
        levels = tuple(coord.to_index().names) if coord.dims == (name,) else ()
        values = np.asarray(coord)
        described.append(
            {"name": name, "dims": coord.dims, "attrs": tuple(coord.attrs.items())}
            | {"values": None, "labels": None, "levels": None}
            | (
                {"levels": levels}
                if levels and levels != (name,) and all(level in coords for level in levels)
                else {"labels": tuple(values.ravel())}
                if values.dtype.hasobject
                else {"values": values}
            )
        )
    return described


def _labelled(array: Array, dims: tuple[Hashable, ...], coords: tuple[dict[str, Any], ...]) -> xr.DataArray:
    labelled = xr.DataArray(array, dims=dims)
    for coord in coords:
        values = coord["values"]
        if coord["labels"] is not None:
            values = np.fromiter(coord["labels"], object).reshape([labelled.sizes[dim] for dim in coord["dims"]])
        if coord["levels"] is None:
            labelled.coords[coord["name"]] = xr.Variable(coord["dims"], values, dict(coord["attrs"]))
    return labelled.set_index({coord["name"]: coord["levels"] for coord in coords if coord["levels"]})


def _global_array(name: str, data: Array | None, dtype: DType, shape: tuple[int, ...], **labels: Any) -> GlobalArray:
    try:
        placeholder = np.broadcast_to(np.zeros((), dtype), shape)
        if data is None:
            array = GlobalArray(name, np.broadcast_to(np.uint8(0), placeholder.nbytes), dtype, shape, has_values=False)
        else:
            shaped(data, dtype, shape)
            array = GlobalArray(name, data, dtype, shape)
        if labels["dims"] is None:
            return array
        return replace(array, dims=labels["dims"], coords=_labelled(placeholder, **labels).coords.copy())
    except (TypeError, ValueError, KeyError, NotImplementedError) as error:
        raise Damaged(f"the shape and labels of `{name}` do not fit together ({error!s:.120})") from None


_GLOBAL_ARRAY = Struct(
    dict,
    name=TEXT,
    data=Field(BYTES, None),
    dtype=DTYPE,
    shape=SHAPE,
    dims=Field(_LABELS, None),
    coords=Field(converted(many(_COORD), _described, tuple), ()),
)
GLOBAL_ARRAY = converted(
    _GLOBAL_ARRAY.codec,
    lambda array: vars(array) | {"data": array.data if array.has_values else None, "coords": array.coords or ()},
    lambda saved: _global_array(**saved),
)

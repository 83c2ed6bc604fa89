"""C structs as NumPy's structured dtypes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import BY_CPP_NAME, Array, DType, cpp_name, is_float
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import shown

Field = tuple[str, DType, int]  # with its offset in bytes


def is_struct(dtype: DType | None) -> bool:
    return dtype is not None and dtype.names is not None and dtype not in CODED


def layout(members: Sequence[Field], size_bytes: int) -> DType:
    names, formats, offsets = zip(*members, strict=True)
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size_bytes})


def fields(dtype: DType) -> list[Field]:
    return [(name, field[0], field[1]) for name, field in (dtype.fields or {}).items()]


def numbers_in(dtype: DType) -> list[DType]:
    """List the types of a struct's fields, through its arrays and inner structs."""
    if not is_struct(dtype.base):
        return [dtype.base]
    return [number for _, part, _ in fields(dtype.base) for number in numbers_in(part)]


def to_json(dtype: DType | None) -> Any:
    if dtype is None:
        return None
    if dtype.subdtype:
        return {"of": to_json(dtype.base), "shape": dtype.shape}
    if is_struct(dtype):
        return {"fields": [(name, to_json(part), at) for name, part, at in fields(dtype)], "size": dtype.itemsize}
    return cpp_name(dtype)


def from_json(data: Any) -> Any:
    if not isinstance(data, dict):
        return BY_CPP_NAME.get(data)
    if "of" in data:
        return np.dtype((from_json(data["of"]), tuple(data["shape"])))
    return layout([(name, from_json(part), at) for name, part, at in data["fields"]], data["size"])


def filled(dtype: DType, value: Any, name: str) -> Array:
    """Copy a dict or a structured value by its fields' names, whatever its own order and padding."""
    result = np.zeros(() if isinstance(value, Mapping) else value.shape, dtype)
    _fill(result, value, name)
    return result


def _fill(target: Array, value: Any, path: str) -> None:
    if target.dtype.names is None:
        _fill_numbers(target, value, path)
    elif isinstance(value, list | tuple) and target.ndim and len(value) == len(target):
        for index, item in enumerate(value):
            _fill(target[index, ...], item, f"{path}[{index}]")
    else:
        given = list(value if isinstance(value, Mapping) else getattr(getattr(value, "dtype", None), "names", ()) or ())
        if set(given) != set(target.dtype.names):
            wanted, got = ", ".join(target.dtype.names), ", ".join(map(str, given)) or type(value).__name__
            raise ArgumentError(f"`{path}` needs the fields {wanted}, but got {got}")
        for name in given:
            _fill(target[name], value[name], f"{path}.{name}")


def _fill_numbers(target: Array, value: Any, path: str) -> None:
    try:
        given = np.asarray(value)
        with np.errstate(all="ignore"):
            target[...] = given
        fits = given.dtype.kind not in "OUSMmc" and (is_float(target.dtype) or bool((target == given).all()))
    except (TypeError, ValueError, OverflowError):
        fits = False
    if not fits:
        shape = "".join(f"[{extent}]" for extent in target.shape)
        raise ArgumentError(f"`{path}` is a {cpp_name(target.dtype)}{shape}, which cannot hold {shown(value)}")

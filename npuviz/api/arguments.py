"""Matches what was passed to `launch` with a kernel's parameters."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple, TypeGuard

import numpy as np
import xarray as xr

from npuviz.api import element_types, tensor_lists
from npuviz.api.device_state import DevicePointer, DeviceState
from npuviz.api.global_memory import GlobalMemory
from npuviz.frontends import structs
from npuviz.frontends.program import ArrayArgument, Parameter, Program
from npuviz.isa import dtypes
from npuviz.isa.coded import CODED
from npuviz.isa.dtypes import BF16, F16, U8, Array, DType
from npuviz.record.launch import GlobalArray
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import shown
from npuviz.util.phrases import listed

_ALWAYS_COPIED_BYTES = 1 << 20


class SameAs(NamedTuple):
    """An argument that is the very array of an earlier parameter."""

    name: str


def signature(program: Program) -> str:
    return f"{program.name}({', '.join(f'{item.spelling} {item.name}'.strip() for item in program.parameters)})"


def parse_defines(texts: Sequence[str]) -> dict[str, str]:
    """Read the values of `-D` options: NAME=VALUE, or NAME alone for 1."""
    return {name: value if equals else "1" for name, equals, value in (text.partition("=") for text in texts)}


def device_of(values: Iterable[object]) -> DeviceState | None:
    items = (item for value in values for item in (value if _is_list_of_arrays(value) else [value]))
    return next((pointer.device for item in items if (pointer := _on_device(item))), None)


def _on_device(value: object) -> DevicePointer | None:
    if isinstance(value, DevicePointer):
        return value
    return value.__device_pointer__() if hasattr(value, "__device_pointer__") else None


def bind(
    program: Program, positional: Sequence[object], named: Mapping[str, object], memory: GlobalMemory, *, copies: bool
) -> list[object]:
    """Give each parameter's value, and put the arrays in `memory`. Without `copies`, large ones are not copied."""
    values: list[object] = []

    def added(parameter: Parameter, value: object, *, is_listed: bool = False) -> ArrayArgument:
        if pointer := _on_device(value):
            return memory.add_pointer(parameter.name, pointer, _pointed_type(parameter, pointer))
        return memory.add_copy(as_array(parameter, value, copies), None if is_listed else _host_bytes(value))

    parameters = _spread(program.parameters, len(positional))
    for parameter, value in zip(parameters, _in_order(program, parameters, positional, named), strict=True):
        if parameter.kind == "pointer" and isinstance(value, Mapping | np.void):
            value = _filled(parameter, value)
        elif parameter.kind == "pointer" and parameter.dtype is None and _is_list_of_arrays(value):
            listed_as = (parameter._replace(name=f"{parameter.name}[{index}]") for index in range(len(value)))
            items = [added(*item, is_listed=True) for item in zip(listed_as, value, strict=True)]
            value = tensor_lists.descriptor(parameter.name, items)
        if isinstance(value, SameAs):
            values.append(values[[item.name for item in parameters].index(value.name)])
        elif parameter.kind == "number":
            values.append(_number(parameter, value))
        elif parameter.kind == "struct":
            values.append(_struct(parameter, value))
        elif _on_device(value) or is_array(value):
            values.append(added(parameter, value))
        elif parameter.kind == "any" or value is None:
            values.append(value)
        else:
            raise ArgumentError(
                f"{_named(parameter)} needs a NumPy array, or None for a null pointer, not {type(value).__name__}"
            )
    memory.finish([parameter.name for parameter in parameters])
    return values


def _pointed_type(parameter: Parameter, pointer: DevicePointer) -> DType:
    if pointer.dtype is None:
        return U8 if parameter.dtype is None else parameter.dtype
    if parameter.dtype in CODED and pointer.dtype in (U8, dtypes.I8):
        return pointer.dtype
    if not element_types.fits(parameter, pointer.dtype):
        raise ArgumentError(f"{_named(parameter)} {element_types.misfit(parameter, pointer.dtype)}")
    return pointer.dtype


def _insist_on_fit(parameter: Parameter, array: Array, *, is_tensor: bool = False) -> None:
    if not element_types.fits(parameter, dtype := array.dtype.newbyteorder("=")):
        advice = element_types.advice(parameter, array, is_tensor=is_tensor)
        raise ArgumentError(f"{_named(parameter)} {element_types.misfit(parameter, dtype)}; {advice}")


def _host_bytes(value: Any) -> range | None:
    """Give the addresses of an argument's memory, if it has no gaps and so could be a chip's array as it is."""
    if _is_tensor(value):
        is_whole = hasattr(value, "data_ptr") and value.is_contiguous()
        return range(value.data_ptr(), value.data_ptr() + value.nbytes) if is_whole else None
    array = np.asarray(value)
    is_whole = array.flags.c_contiguous and array.dtype.isnative and not structs.is_struct(array.dtype)
    return range(array.ctypes.data, array.ctypes.data + array.nbytes) if is_whole else None


def prepared(arrays: Sequence[GlobalArray], data: Sequence[Array]) -> tuple[GlobalArray, ...]:
    """Give the arrays the bytes that a host wrapper left in them, and add those that it allocated."""
    for item in data:
        item.flags.writeable = False
    given = [replace(array, data=item) for array, item in zip(arrays, data, strict=False)]
    own = enumerate(data[len(arrays) :])
    return (*given, *(GlobalArray(f"aclrtMalloc#{number}", item, item.dtype, item.shape) for number, item in own))


def _spread(parameters: Sequence[Parameter], count: int) -> Sequence[Parameter]:
    if not parameters or parameters[-1].kind != "rest":
        return parameters
    return [*parameters[:-1], *(Parameter(f"arg{index}", "any") for index in range(len(parameters) - 1, count))]


def _in_order(
    program: Program, parameters: Sequence[Parameter], positional: Sequence[object], named: Mapping[str, object]
) -> list[object]:
    if not isinstance(named, Mapping):
        raise ArgumentError(f"args must be a dict from parameter name to value, not {type(named).__name__}")
    names = [parameter.name for parameter in parameters]
    counted = f"{signature(program)} takes {len(names)} arguments, but got {len(positional) + len(named)}"
    if len(positional) > len(names):
        raise ArgumentError(counted)
    given = dict(zip(names, positional, strict=False))
    for name in named:
        if name not in names:
            raise ArgumentError(f"{signature(program)} has no parameter {name!r}")
        if name in given:
            raise ArgumentError(f"`{name}` is given both by position and in args")
    given = {item.name: item.default for item in parameters if item.default is not ...} | given | dict(named)
    if missing := [f"`{name}`" for name in names if name not in given]:
        raise ArgumentError(f"{counted}: missing {', '.join(missing)}")
    return [given[name] for name in names]


def _named(parameter: Parameter) -> str:
    return f"`{f'{parameter.spelling} {parameter.name}'.strip()}`"


def _is_tensor(value: object) -> bool:
    return hasattr(value, "detach") and hasattr(value, "numpy")


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | xr.DataArray) or _is_tensor(value)


def _is_list_of_arrays(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple) and bool(value) and all(is_array(item) or _on_device(item) for item in value)


def to_numpy(parameter: Parameter, value: Any) -> Array:
    if not _is_tensor(value):
        return np.asarray(value)
    if getattr(getattr(value, "device", None), "type", "cpu") != "cpu":
        raise ArgumentError(f"{_named(parameter)} got a tensor on {value.device}; pass `.cpu()` of it")
    if str(getattr(value, "dtype", "")).endswith("bfloat16"):  # which torch cannot hand to NumPy
        return np.asarray(value.detach().float().numpy()).astype(BF16)
    return np.asarray(value.detach().numpy())


def as_array(parameter: Parameter, value: Any, copies: bool) -> GlobalArray:
    array = to_numpy(parameter, value)
    if array.dtype.kind in "OUSMm" or array.dtype.hasobject:
        raise ArgumentError(f"{_named(parameter)} needs an array of numbers, not of {array.dtype}")
    dtype: DType = array.dtype if array.dtype.isnative else array.dtype.newbyteorder("=")
    if parameter.dtype in CODED and dtype != parameter.dtype:
        array = _as_coded(parameter, array)
        dtype = array.dtype
    else:
        _insist_on_fit(parameter, array, is_tensor=_is_tensor(value))
    if structs.is_struct(parameter.dtype) and structs.is_struct(dtype):
        array = _filled(parameter, array)
        dtype = array.dtype
    copies = copies or array.nbytes <= _ALWAYS_COPIED_BYTES
    has_values = copies or (array.flags.c_contiguous and array.dtype.isnative)
    if has_values:
        data = np.array(array, dtype, order="C", copy=copies).reshape(-1).view(np.uint8)
    else:
        data = np.broadcast_to(np.uint8(0), array.nbytes)
    data.flags.writeable = False
    if isinstance(value, xr.DataArray):
        return GlobalArray(parameter.name, data, dtype, array.shape, value.dims, value.coords.copy(), has_values)
    return GlobalArray(parameter.name, data, dtype, array.shape, has_values=has_values)


def _as_coded(parameter: Parameter, array: Array) -> Array:
    """Bare bytes stay as they are. The vendor's package en_dtypes has a hifloat8 of its own, with the same bits."""
    assert parameter.dtype is not None
    name = dtypes.cpp_name(parameter.dtype)
    if f"{array.dtype.name}_t" == name:
        return array.view(parameter.dtype)
    if array.dtype not in (U8, dtypes.I8):
        raise ArgumentError(
            f"{_named(parameter)} needs an array of {name} or of bytes, not {dtypes.numpy_name(array.dtype)}; "
            f"convert numbers with `npuviz.pack(array, '{name}')`"
        )
    return array


def _number(parameter: Parameter, value: Any) -> Array:
    dtype = parameter.dtype
    assert dtype is not None
    if is_array(value) and not len(value.shape):
        value = to_numpy(parameter, value)[()]
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, Real):
        got = "an array" if is_array(value) or _on_device(value) else shown(value)
        raise ArgumentError(f"{_named(parameter)} needs a number, not {got}")
    if element_types.is_acl_half(parameter) and isinstance(value, float):
        return dtypes.scalar(value, F16).view(dtype)
    if dtypes.is_float(dtype) or dtype in CODED:
        try:
            return dtypes.scalar(float(value), dtype)
        except OverflowError:
            raise ArgumentError(f"{_named(parameter)} needs a number that fits a double, not {shown(value)}") from None
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not low <= value <= high or value % 1:  # type: ignore[operator]
        raise ArgumentError(f"{_named(parameter)} needs a whole number from {low} to {high}, not {shown(value)}")
    return np.array(value, dtype)


def _filled(parameter: Parameter, value: Any) -> Array:
    """Lay out a dict, or a structured value, as the parameter's struct. With no layout known, keep the bytes."""
    if parameter.dtype is not None and structs.is_struct(parameter.dtype):
        return structs.filled(parameter.dtype, value, parameter.name)
    if isinstance(value, Mapping) and parameter.dtype is None and parameter.structs:
        return structs.filled(_struct_with(parameter, value), value, parameter.name)
    if isinstance(value, Mapping):
        raise ArgumentError(f"{_named(parameter)} is not a struct of plain numbers, so it cannot be given as a dict")
    return np.asarray(value)


def _struct_with(parameter: Parameter, value: Mapping[str, object]) -> DType:
    """Tell by a dict's keys which of the kernel's structs it stands for."""
    matches = {layout: name for name, layout in parameter.structs if set(layout.names or ()) == set(value)}
    if len(matches) == 1:
        return next(iter(matches))
    if matches:
        raise ArgumentError(
            f"the dict for {_named(parameter)} fits {listed(f'`{name}`' for name in matches.values())}, "
            "which lie differently in memory; pass a structured NumPy array with the layout that is meant"
        )
    name, layout = max(
        parameter.structs, key=lambda item: (len(set(item[1].names or ()) & set(value)), "Tiling" in item[0])
    )
    raise ArgumentError(
        f"the dict for {_named(parameter)} has the keys {', '.join(map(str, value))}, and none of the kernel's structs "
        f"has just those fields; the nearest is `{name}`, with {', '.join(layout.names or ())}"
    )


def _struct(parameter: Parameter, value: object) -> bytes:
    if isinstance(value, Mapping) or (isinstance(value, np.ndarray | np.void) and structs.is_struct(value.dtype)):
        value = _filled(parameter, value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        _insist_on_fit(parameter, value)
        value = value.astype(value.dtype.newbyteorder("="))
    data = value.tobytes() if isinstance(value, np.ndarray | np.void) and not value.dtype.hasobject else value
    if not isinstance(data, bytes) or len(data) != parameter.size_bytes:
        got = f"{len(data)} bytes" if isinstance(data, bytes) else type(value).__name__
        raise ArgumentError(
            f"{_named(parameter)} needs its {parameter.size_bytes} bytes, as bytes or an array, not {got}"
        )
    return data

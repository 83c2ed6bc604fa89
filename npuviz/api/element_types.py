"""Whether an array's elements are what a parameter will take them for, and what to do if they are not."""

import numpy as np

from npuviz.frontends import structs
from npuviz.frontends.program import Parameter
from npuviz.isa.dtypes import Array, DType, is_float


def is_acl_half(parameter: Parameter) -> bool:
    """Host code keeps any 16-bit float in an `aclFloat16`, which is an integer type that holds its bits."""
    return parameter.spelling.rstrip("*&").endswith("aclFloat16")


def fits(parameter: Parameter, dtype: DType) -> bool:
    """A struct takes bytes, structured values, or numbers of the one sort that all its fields have."""
    if parameter.dtype is None or dtype == parameter.dtype:
        return True
    if is_acl_half(parameter):
        return dtype.itemsize == 2
    if not structs.is_struct(parameter.dtype):
        return False
    if issubclass(dtype.type, np.void):
        return True
    part = np.empty(0, dtype).real.dtype  # of a complex number
    sorts = {_sort(field) for field in structs.numbers_in(parameter.dtype)}
    return _sort(dtype) == "1-byte integer" or sorts == {_sort(part)}


def _sort(dtype: DType) -> str:
    return f"{dtype.itemsize}-byte integer" if dtype.kind in "iu" else dtype.name


def misfit(parameter: Parameter, dtype: DType) -> str:
    """Say what is wrong, in words that follow the parameter's name."""
    if parameter.dtype is None or not structs.is_struct(parameter.dtype):
        return f"needs an array of {_wanted(parameter)}, not {dtype}"
    held = " and ".join(dict.fromkeys(field.name for field in structs.numbers_in(parameter.dtype)))
    return f"is a struct of {held}, which would misread an array of {dtype}"


def _wanted(parameter: Parameter) -> DType:
    return np.dtype("float16" if is_acl_half(parameter) else parameter.dtype)


def advice(parameter: Parameter, array: Array, *, is_tensor: bool = False) -> str:
    """Give a way to pass the array. A conversion is offered only if it keeps the values, or just rounds them."""

    def call(method: str, dtype: object) -> str:
        return f"`.{method.replace('astype', 'to')}(torch.{dtype})`" if is_tensor else f"`.{method}('{dtype}')`"

    if parameter.dtype is not None and structs.is_struct(parameter.dtype):
        fields = ", ".join(parameter.dtype.names or ())
        return f"pass a dict of {fields}, or {call('view', 'uint8')} of an array that is laid out as the struct is"
    wanted = _wanted(parameter)
    if array.dtype.names or issubclass(array.dtype.type, np.void):
        return f"if its bits are what the kernel is to read, pass {call('view', wanted)}"
    with np.errstate(all="ignore"):
        converted = array.real.astype(wanted)
        if is_float(wanted):
            is_kept = np.array_equal(np.isfinite(converted), np.isfinite(array)) and not np.iscomplexobj(array)
        else:
            is_kept = np.array_equal(converted, array)
    ways = [f"convert it with {call('astype', wanted)}"] * is_kept
    if wanted.itemsize == array.itemsize:
        ways.append(f"if its bits are what the kernel is to read, pass {call('view', wanted)}")
    return "; or, ".join(ways) or f"{wanted} cannot hold its values"

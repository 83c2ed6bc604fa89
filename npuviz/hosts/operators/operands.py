"""The inputs and outputs that a user gives an operator."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from npuviz.api import arguments
from npuviz.api.device import DeviceArray
from npuviz.frontends.program import Parameter
from npuviz.hosts.operators.definition import Definition, Operand
from npuviz.isa.dtypes import Array, DType
from npuviz.util.errors import ArgumentError
from npuviz.util.phrases import counted, listed

_MAX_DIMENSIONS = 25  # gert::Shape::kMaxDimNum


class Item(NamedTuple):
    """One tensor of an operand. What is None is still to be worked out."""

    value: Any = None  # as the user gave it
    dtype: DType | None = None
    shape: tuple[int, ...] | None = None

    @property
    def is_numbers(self) -> bool:
        """Plain numbers take the type that the OpDef asks for."""
        return self.value is not None and self.dtype is None


# An operand that is left out has no items, and only a list has more than one.
Items = dict[Operand, list[Item]]


def inputs_of(definition: Definition, values: Sequence[object], named: Mapping[str, object]) -> Items:
    if not isinstance(named, Mapping):
        raise ArgumentError(f"args must be a dict from an input's name to its value, not {type(named).__name__}")
    if len(values) > len(definition.inputs):
        raise ArgumentError(
            f"{definition} takes {counted(len(definition.inputs), 'input')}, but got {len(values)}; "
            "attributes go in `attrs`, and outputs in `outputs`"
        )
    given = {operand.name: value for operand, value in zip(definition.inputs, values, strict=False)}
    for name in named:
        if name in given:
            raise ArgumentError(f"`{name}` is given both by position and in args")
        if not definition.input_named(name):
            raise ArgumentError(f"{definition} has no input {name!r}")
    given |= named
    return {operand: _input(definition, operand, given.get(operand.name)) for operand in definition.inputs}


def _input(definition: Definition, operand: Operand, value: Any) -> list[Item]:
    if value is None:
        if not operand.is_optional:
            raise ArgumentError(f"{definition} needs its input `{operand.name}`")
        return []
    if operand.is_list:
        return [_array(operand, item) for item in _list(operand, value)]
    if isinstance(value, Real):
        return [Item(value, None, ())]
    if isinstance(value, list | tuple) and all(isinstance(item, Real) for item in value):
        return [Item(value, None, (len(value),))]
    return [_array(operand, value)]


def outputs_of(definition: Definition, given: object, inputs: Items) -> Items:
    """An output with an input's name is that input, changed in place."""
    if not isinstance(given, Mapping):
        raise ArgumentError(f"outputs must be a dict from an output's name to its shape, not {type(given).__name__}")
    names = [operand.name for operand in definition.outputs]
    for name in given:
        if name not in names:
            raise ArgumentError(
                f"{definition.name} has no output {name!r}; it has {listed(names) if names else 'none'}"
            )
        if definition.input_named(name):
            raise ArgumentError(f"{definition.name} changes its input `{name}` in place; leave it out of `outputs`")
    return {
        operand: inputs[same] if (same := definition.input_named(operand.name)) else _output(operand, given)
        for operand in definition.outputs
    }


def _output(operand: Operand, given: Mapping[str, object]) -> list[Item]:
    if operand.name not in given:
        if operand.is_list:
            raise ArgumentError(
                f"the output `{operand.name}` is a list, whose length only its caller knows; "
                f"pass outputs={{{operand.name!r}: [...]}}, with a shape or an array for each item"
            )
        return [Item()]
    value = given[operand.name]
    if value is None and operand.is_optional:
        return []
    return [_shape_or_array(operand, item) for item in (_list(operand, value) if operand.is_list else [value])]


def _list(operand: Operand, value: object) -> Sequence[object]:
    if not isinstance(value, list | tuple) or not value:
        raise ArgumentError(f"`{operand.name}` is a list of tensors, so it needs a list with at least one item")
    return value


def _shape_or_array(operand: Operand, value: object) -> Item:
    if not isinstance(value, int | np.integer | tuple | list):
        return _array(operand, value)
    extents = value if isinstance(value, tuple | list) else [value]
    if not all(isinstance(extent, int | np.integer) and 0 <= extent < 2**63 for extent in extents):
        raise ArgumentError(f"the shape of `{operand.name}` must be whole numbers from 0 up, not {value!r:.60}")
    return Item(None, None, _checked(operand, tuple(map(int, extents))))


def _array(operand: Operand, value: Any) -> Item:
    if isinstance(value, DeviceArray):
        return Item(value, value.dtype, _checked(operand, value.shape))
    if not arguments.is_array(value):
        raise ArgumentError(f"`{operand.name}` needs an array, not {type(value).__name__}")
    array = values_of(operand, value)
    return Item(value, array.dtype, _checked(operand, array.shape))


def _checked(operand: Operand, shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) > _MAX_DIMENSIONS:
        raise ArgumentError(f"`{operand.name}` has {len(shape)} dimensions, and a tensor has at most {_MAX_DIMENSIONS}")
    return shape


def values_of(operand: Operand, value: Any) -> Array:
    return arguments.to_numpy(Parameter(operand.name, "pointer"), value)


def converted(item: Item, dtype: DType) -> Item | None:
    """Give plain numbers a type, if it holds them. A floating type may round."""
    with np.errstate(all="ignore"):
        try:
            array = np.array(item.value, dtype)
        except (OverflowError, ValueError):
            return None
    is_exact = dtype.kind not in "iub" or bool((array == np.array(item.value)).all())
    return Item(array, dtype, array.shape) if is_exact else None

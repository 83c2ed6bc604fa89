"""An operator's attributes, checked against its OpDef and laid out as its host code reads them."""

import struct
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from npuviz.util.errors import ArgumentError, CompileError
from npuviz.util.phrases import listed

_WANTED = {
    "Bool": "True or False",
    "Int": "a whole number",
    "Float": "a number",
    "String": "a string",
    "ListBool": "a list of True and False",
    "ListInt": "a list of whole numbers",
    "ListFloat": "a list of numbers",
    "ListListInt": "a list of lists of whole numbers",
}
_EMPTY = {"Bool": False, "Int": 0, "Float": 0.0, "String": ""}
_FORMATS = {"Bool": "=?", "Int": "=q", "Float": "=f"}
_ZEROS = bytes(64)  # they end a string, and meet code that reads an attribute as a wider type


class Attribute(NamedTuple):
    name: str
    kind: str  # the OpDef's word: "Int", "ListFloat"
    is_optional: bool
    default: Any  # None if it has none


def settled(operator: str, attributes: Sequence[Attribute], given: object) -> dict[str, Any]:
    """Give each attribute's value, in the OpDef's order."""
    if not isinstance(given, Mapping):
        raise ArgumentError(f"attrs must be a dict from an attribute's name to its value, not {type(given).__name__}")
    names = [attribute.name for attribute in attributes]
    for name in given:
        if name not in names:
            raise ArgumentError(f"{operator} has no attribute {name!r}; it has {listed(names) if names else 'none'}")
    return {attribute.name: _value(operator, attribute, given) for attribute in attributes}


def _value(operator: str, attribute: Attribute, given: Mapping[str, object]) -> Any:
    name, kind = attribute.name, attribute.kind
    if kind not in _WANTED:
        raise CompileError(f"the OpDef of {operator} gives the attribute `{name}` no type")
    value = given.get(name, attribute.default)
    if value is None and name not in given:
        if not attribute.is_optional:
            raise ArgumentError(f"{operator} needs the attribute `{name}`, {_WANTED[kind]}")
        return _EMPTY.get(kind, [])
    try:
        return _converted(kind, value)
    except (TypeError, OverflowError, struct.error):
        raise ArgumentError(f"the attribute `{name}` must be {_WANTED[kind]}, not {value!r:.60}") from None


def _converted(kind: str, value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if kind.startswith("List") and isinstance(value, list | tuple | range):
        return [_converted(kind.removeprefix("List"), item) for item in value]
    if kind == "String" and isinstance(value, str) and "\0" not in value:
        return value
    if kind not in _FORMATS or (kind == "Bool" and value not in (0, 1)):
        raise TypeError
    return struct.unpack(_FORMATS[kind], struct.pack(_FORMATS[kind], value))[0]


def packed(attribute: Attribute, value: Any) -> bytes:
    """Lay a value out as include/npuviz_operator/tensors.hpp reads it."""
    return _packed(attribute.kind, value) + _ZEROS


def _packed(kind: str, value: Any) -> bytes:
    if kind == "String":
        return str(value).encode(errors="surrogateescape")
    if kind in _FORMATS:
        return struct.pack(_FORMATS[kind], value)
    items = [_packed(kind.removeprefix("List"), item) for item in value]
    words = [len(items)]
    if kind == "ListListInt":
        words += list(accumulate(map(len, items), initial=8 * (1 + len(items))))[:-1]
    return b"".join([*(_packed("Int", word) for word in words), *items])

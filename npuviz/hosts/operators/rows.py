"""Matching the types of a launch's operands with the rows of an OpDef."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from npuviz.hosts.operators import vendor_types
from npuviz.hosts.operators.definition import Definition, Operand
from npuviz.util.errors import ArgumentError, CompileError, UnsupportedError

_MAX_LISTED = 12


class Row(NamedTuple):
    """One allowed combination."""

    types: Mapping[Operand, int]
    formats: Mapping[Operand, int]


def matching(definition: Definition, known: Mapping[Operand, Sequence[int | None]]) -> list[Row]:
    """List the rows in which these operands have one of these types. Those with plain ND come first."""
    rows = list(_rows(definition, known))
    plain = [row for row in rows if all(row.formats[operand] in vendor_types.PLAIN_FORMATS for operand in known)]
    if rows and not plain:
        stored = next(number for number in rows[0].formats.values() if number not in vendor_types.PLAIN_FORMATS)
        raise UnsupportedError(
            f"npuviz does not model `{vendor_types.format_name(stored)}`, which {definition.name} needs for these types"
        )
    return sorted(plain, key=lambda row: sum(number != vendor_types.ND for number in row.formats.values()))


def no_match(definition: Definition, given: Mapping[Operand, str]) -> ArgumentError:
    """Say which types these operands may have."""
    allowed = dict.fromkeys(
        ", ".join(f"{operand.name} {vendor_types.spoken(row.types[operand])}" for operand in given)
        for row in _rows(definition, {})
    )
    lines = [*list(allowed)[:_MAX_LISTED], *["..."] * (len(allowed) > _MAX_LISTED)]
    got = ", ".join(f"{operand.name} {spelled}" for operand, spelled in given.items())
    return ArgumentError("\n  ".join([f"{definition.name} does not take {got}; its OpDef allows:", *lines]))


def _rows(definition: Definition, known: Mapping[Operand, Sequence[int | None]]) -> Iterator[Row]:
    operands = [*definition.inputs, *definition.outputs]
    leaders = [operand for operand in operands if not operand.follows_type]
    counts = {len(operand.types) for operand in leaders if not operand.any_type}
    if len(counts) > 1 or not all(operand.types for operand in leaders):
        listed = ", ".join(f"{len(operand.types)} for `{operand.name}`" for operand in leaders)
        raise CompileError(f"the OpDef of {definition.name} must list as many types for each operand, but has {listed}")
    for index in range(max(counts, default=1)):
        choices = [operand.types if operand.any_type else [operand.types[index]] for operand in leaders]
        choices = [
            [number for number in numbers if number in known.get(operand, numbers)]
            for operand, numbers in zip(leaders, choices, strict=True)
        ]
        formats = {operand: _format(_leader(definition, operand, "format"), index) for operand in operands}
        for numbers in product(*choices):
            chosen = dict(zip(leaders, numbers, strict=True))
            types = {operand: chosen[_leader(definition, operand, "type")] for operand in operands}
            if all(types[operand] in allowed for operand, allowed in known.items()):
                yield Row(types, formats)


def _leader(definition: Definition, operand: Operand, aspect: str) -> Operand:
    """Go along an operand's `Follow` to the input that decides its type or its format."""
    for _ in range(len(definition.inputs) + 1):
        if not (name := operand.follows_type if aspect == "type" else operand.follows_format):
            return operand
        operand = definition.input_named(name) or operand
    raise CompileError(f"in the OpDef of {definition.name}, `{operand.name}` follows no input that has a {aspect}")


def _format(operand: Operand, index: int) -> int:
    if operand.any_format or index >= len(operand.formats):
        offered = operand.formats or [vendor_types.ND]
        return next((number for number in vendor_types.PLAIN_FORMATS if number in offered), offered[0])
    return operand.formats[index]

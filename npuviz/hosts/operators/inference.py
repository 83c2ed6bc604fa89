"""Settles the type and the shape of each operand, from the OpDef and the project's own inference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from npuviz.hosts.operators import operands, rows, vendor_types
from npuviz.hosts.operators.cautions import caution
from npuviz.hosts.operators.definition import Definition, Operand
from npuviz.hosts.operators.host_program import HostProgram, Node, Tensor
from npuviz.hosts.operators.operands import Item, Items
from npuviz.hosts.operators.rows import Row
from npuviz.record.launch import Caution
from npuviz.util.errors import ArgumentError, HostError
from npuviz.util.phrases import listed


@dataclass
class Inference:
    host: HostProgram
    definition: Definition
    items: Items  # of inputs and outputs alike; `settle` fills in what they lack
    attributes: Sequence[bytes]
    cautions: list[Caution] = field(default_factory=list)  # `settle` adds to them

    def settle(self) -> Row:
        row = self._row()
        for operand, items in self.items.items():
            if items:
                dtype = vendor_types.dtype_of(row.types[operand])
                self.items[operand] = [
                    (item.is_numbers and operands.converted(item, dtype)) or item._replace(dtype=dtype)
                    for item in items
                ]
        self._settle_shapes(row)
        return row

    def node(self, row: Row) -> Node:
        inputs, outputs = (
            [list(self._tensors(operand, row)) for operand in side]
            for side in (self.definition.inputs, self.definition.outputs)
        )
        return Node(self.definition.name, inputs, outputs, self.attributes)

    def _tensors(self, operand: Operand, row: Row) -> Iterator[Tensor]:
        for item in self.items[operand]:
            number, values = row.types[operand], None
            if operand.is_read_by_host and item.value is not None:
                values = np.asarray(operands.values_of(operand, item.value), vendor_types.dtype_of(number)).tobytes()
            if item.value is None and item.dtype is None:
                number = vendor_types.UNDEFINED
            yield Tensor(operand.name, number, row.formats[operand], item.shape or (), values)

    def _output_items(self) -> list[tuple[Operand, int]]:
        return [(operand, index) for operand in self.definition.outputs for index in range(len(self.items[operand]))]

    def _row(self) -> Row:
        given = {operand: items for operand, items in self.items.items() if any(i.value is not None for i in items)}
        found = rows.matching(self.definition, {operand: _types(operand, items) for operand, items in given.items()})
        if not found:
            raise rows.no_match(self.definition, {operand: _spelled(items) for operand, items in given.items()})
        untyped = [operand for operand in self.definition.outputs if self.items[operand] and operand not in given]
        if untyped and self.definition.infers_types:
            found = self._as_inferred(found, untyped)
        for operand in untyped:
            if len(choices := {vendor_types.spoken(row.types[operand]): None for row in found}) > 1:
                raise ArgumentError(
                    f"for these inputs, {self.definition.name} allows its output `{operand.name}` to be "
                    f"{listed(choices)}; choose by passing an array, as in outputs={{{operand.name!r}: array}}"
                )
        return found[0]

    def _as_inferred(self, found: list[Row], untyped: Sequence[Operand]) -> list[Row]:
        """Keep the rows that agree with the project's type inference, if any do."""
        numbers = self.host.ask("types", self.node(found[0]))["types"]
        for (operand, _), number in zip(self._output_items(), numbers, strict=True):
            if operand not in untyped or number == vendor_types.UNDEFINED:
                continue
            if agreeing := [row for row in found if row.types[operand] == number]:
                found = agreeing
            else:
                message = (
                    f"the type inference of {self.definition.name} makes `{operand.name}` "
                    f"{vendor_types.spoken(number)}, which its OpDef does not allow for these inputs"
                )
                self.cautions.append(caution(message, "make the two agree; npuviz follows the OpDef"))
        return found

    def _settle_shapes(self, row: Row) -> None:
        places = self._output_items()
        lacking = [operand for operand, index in places if self.items[operand][index].shape is None]
        if not lacking:
            return
        example = ", ".join(f"{operand.name!r}: shape" for operand in lacking)
        advice = f"To give the shapes yourself, as a caller of aclnn does, pass outputs={{{example}}}"
        try:
            shapes = self._inferred_shapes(row)
        except HostError as error:
            raise HostError(f"{error}\n{advice}") from None
        for (operand, index), shape in zip(places, shapes, strict=True):
            if operand in lacking:
                if shape is None or min(shape, default=0) < 0:
                    reason = "has no shape inference" if shape is None else f"infers the shape {tuple(shape)}"
                    raise ArgumentError(f"{self.definition.name} {reason} for `{operand.name}`. {advice}")
                self.items[operand][index] = self.items[operand][index]._replace(shape=tuple(shape))

    def _inferred_shapes(self, row: Row) -> Sequence[Sequence[int] | None]:
        if self.definition.infers_shapes:
            shapes: list[list[int]] = self.host.ask("shapes", self.node(row))["shapes"]
            return shapes
        followed = (self.definition.input_named(operand.follows_shape) for operand, _ in self._output_items())
        return [self.items[source][0].shape if source and self.items[source] else None for source in followed]


def _types(operand: Operand, items: Sequence[Item]) -> list[int | None]:
    """List the types that an operand could have, given its values."""
    if items[0].is_numbers:
        usable = filter(vendor_types.has_dtype, set(operand.types) or range(vendor_types.UNDEFINED))
        return [number for number in usable if operands.converted(items[0], vendor_types.dtype_of(number))]
    numbers = {vendor_types.number_of(item.dtype) for item in items if item.dtype is not None}
    if len(numbers) > 1:
        raise ArgumentError(f"the arrays in `{operand.name}` need one type, but are {_spelled(items)}")
    return list(numbers)


def _spelled(items: Sequence[Item]) -> str:
    if items[0].is_numbers:
        return f"{items[0].value!r:.40}"
    return listed(dict.fromkeys(item.dtype.name for item in items if item.dtype is not None))

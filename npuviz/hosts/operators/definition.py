"""An operator's OpDef, as driver/describe.hpp gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from npuviz.hosts.operators.attributes import Attribute
from npuviz.util.errors import CompileError

_CHIPS = ("ascend910b", "ascend910_93")  # A2 and A3


@dataclass(frozen=True, eq=False)
class Operand:
    """One input or output. Its types and formats have an item for each row, which is one allowed combination."""

    name: str
    is_optional: bool
    is_list: bool
    types: Sequence[int]
    formats: Sequence[int]
    any_type: bool  # each of `types` goes with every row
    any_format: bool
    follows_type: str  # the name of the input that decides it
    follows_format: str
    follows_shape: str
    is_read_by_host: bool
    starts_as_zero: bool
    has_computed_shape: bool

    def __str__(self) -> str:
        return f"[{self.name}, ...]" if self.is_list else f"{self.name}=None" if self.is_optional else self.name


@dataclass(frozen=True)
class Definition:
    name: str
    inputs: Sequence[Operand]
    outputs: Sequence[Operand]
    attributes: Sequence[Attribute]
    chips: Sequence[str]
    kernel_function: str  # empty, unless it is not named after the operator
    kernel_file: str
    infers_types: bool
    infers_shapes: bool

    @classmethod
    def read(cls, name: str, fields: Mapping[str, Any]) -> "Definition":
        if not fields["has_tiling"]:
            raise CompileError(
                f"{name} has no tiling function for A2 or A3: neither `SetTiling` nor `IMPL_OP_OPTILING` names one"
            )
        configs: Mapping[str, Mapping[str, Any]] = fields["configs"]
        config = next((configs[chip] for chip in _CHIPS if chip in configs), next(iter(configs.values()), {}))
        inputs, outputs = (_operands(fields[side], config.get(side, ())) for side in ("inputs", "outputs"))
        # A 310B board has one memory for host and device, and tiling functions for it read any input.
        for index in range(len(inputs)) if list(configs) == ["ascend310b"] else fields["inputs_read"]:
            if 0 <= index < len(inputs):
                inputs[index] = replace(inputs[index], is_read_by_host=True)
        return cls(
            name,
            inputs,
            outputs,
            [Attribute(**attribute) for attribute in fields["attrs"]],
            list(configs),
            config.get("opInterface.value", ""),
            config.get("opFile.value", ""),
            fields["infers_types"],
            fields["infers_shapes"],
        )

    @property
    def is_for_our_chips(self) -> bool:
        return not self.chips or any(chip in _CHIPS for chip in self.chips)

    def input_named(self, name: str) -> Operand | None:
        return next((operand for operand in self.inputs if operand.name == name), None)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.inputs))})"


def _operands(general: Sequence[Mapping[str, Any]], for_chip: Sequence[Mapping[str, Any]]) -> list[Operand]:
    """Lay what a chip's config sets over the OpDef's own."""
    changes = {item["name"]: {key: value for key, value in item.items() if value} for item in for_chip}
    return [Operand(**{**item, **changes.get(item["name"], {})}) for item in general]

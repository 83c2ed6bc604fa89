"""From a tiling key that `GET_TPL_TILING_KEY` made, to the instance of a template kernel that it stands for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from npuviz.hosts.operators import vendor_types
from npuviz.util.errors import HostError, UnsupportedError

# By the numbers of ASCENDC_TPL_AIV_ONLY and its kin.
_CORE_TYPES = {0: "vector", 1: "cube", 4: "vector", 5: "cube", 7: "mix"}


class Part(NamedTuple):
    """`KeyPart` in include/npuviz_operator/template_keys.hpp."""

    name: str
    kind: str
    bits: int
    values: Sequence[int]


class Instance(NamedTuple):
    arguments: Mapping[str, str]  # as C++ spells them, by the names in the declaration
    core_type: str | None = None
    tiling_struct: str | None = None


class TemplateKeys(NamedTuple):
    declared: Sequence[Part]
    selected: Sequence[Sequence[Part]]

    @classmethod
    def read(cls, operator: str, by_name: Mapping[str, Any]) -> "TemplateKeys | None":
        """A declaration need not have its operator's name."""
        if not (fields := by_name.get(operator) or next(iter(by_name.values()), None)):
            return None
        selected = [[Part(**part) for part in parts] for parts in fields["selected"]]
        return cls([Part(**part) for part in fields["declared"]], selected)

    def instance(self, key: int) -> Instance:
        values = self._values(key)
        arguments = {
            part.name: vendor_types.cpp_name(values[part.name]) if part.kind == "type" else str(values[part.name])
            for part in self.declared
        }
        selection = next((parts for parts in self.selected if _selects(parts, values)), None)
        if selection is None:
            spelled = ", ".join(f"{name}={value}" for name, value in arguments.items())
            raise HostError(f"the tiling key {key} stands for {spelled}, which `ASCENDC_TPL_SEL` does not list")
        cores = [values[part.name] for part in self.declared if part.kind == "cores"]
        cores += [part.values[0] for part in selection if part.kind == "cores"]
        if cores and cores[0] not in _CORE_TYPES:
            raise UnsupportedError("npuviz does not model a kernel type chosen with `ASCENDC_TPL_MIX_AIC_1_1`")
        struct = next((part.name for part in selection if part.kind == "struct"), None)
        return Instance(arguments, _CORE_TYPES[cores[0]] if cores else None, struct)

    def _values(self, key: int) -> dict[str, int]:
        """The first parameter has the lowest bits."""
        values, rest = {}, key
        for part in self.declared:
            rest, number = divmod(rest, 1 << part.bits)
            if part.kind != "listed":
                values[part.name] = number
            elif number < len(part.values):
                values[part.name] = part.values[number]
        if rest or len(values) < len(self.declared):
            raise HostError(f"the tiling key {key:#x} is not one that `ASCENDC_TPL_ARGS_DECL` allows")
        return values


def _selects(parts: Sequence[Part], values: Mapping[str, int]) -> bool:
    return all(values[part.name] in part.values for part in parts if part.name in values)

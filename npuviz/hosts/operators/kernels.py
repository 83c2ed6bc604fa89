"""An operator's kernel, built for each combination of types and tiling key that is launched."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from npuviz.frontends.cpp import operator_project, text
from npuviz.frontends.cpp.build import Unit
from npuviz.frontends.cpp.program import CppProgram
from npuviz.hosts.operators import vendor_types
from npuviz.hosts.operators.cautions import caution
from npuviz.hosts.operators.definition import Definition, Operand
from npuviz.hosts.operators.rows import Row
from npuviz.hosts.operators.template_keys import Instance, TemplateKeys
from npuviz.record.launch import Caution
from npuviz.util.errors import CompileError
from npuviz.util.phrases import listed


def name_in_kernel(definition: Definition, operand: Operand) -> str:
    """An output with an input's name is told apart from it as the vendor's build does."""
    is_in_place = operand in definition.outputs and definition.input_named(operand.name)
    return f"{operand.name}_ref" if is_in_place else operand.name


class Kernels:
    def __init__(
        self,
        definition: Definition,
        unit: Unit,
        function: str,
        host_texts: Mapping[Path, str],
        keys: TemplateKeys | None,
        auto_sync: bool,
    ) -> None:
        self._definition, self._function, self._auto_sync = definition, function, auto_sync
        self._keys = keys if function in text.templates_named(unit.code) else None
        # The constants of the files that define a tiling struct come before any others of the same name.
        hosts = sorted(host_texts.items(), key=lambda item: "BEGIN_TILING_DATA_DEF" not in item[1])
        codes = {path: text.without_disabled(text.code_only(source)) for path, source in hosts}
        self._unit = replace(unit, hosts={path: code for path, code in codes.items() if path not in unit.texts})
        self._built: dict[tuple[str, ...], CppProgram] = {}

    def get(self, row: Row, key: int) -> tuple[CppProgram, str | None]:
        """Give the program, whose parameters have the OpDef's names, and the core type if the key decides it."""
        instance = self._keys.instance(key) if self._keys else Instance({})
        entry = self._function + (f"<{', '.join(instance.arguments.values())}>" if instance.arguments else "")
        macros = self._type_macros(row) | {operator_project.KEY: f"{key}UL"}
        if instance.tiling_struct:
            macros["NPUVIZ_TILING"] = instance.tiling_struct
        own = {macro.partition("=")[0] for macro in self._unit.macros}
        spelled = (*(f"{name}={value}" for name, value in macros.items() if name not in own), *self._unit.macros)
        if spelled not in self._built:
            program = CppProgram.of_unit(replace(self._unit, macros=spelled), entry, auto_sync=self._auto_sync)
            self._built[spelled] = self._renamed(program)
        return self._built[spelled], instance.core_type

    def _type_macros(self, row: Row) -> dict[str, str]:
        macros = {}
        for operand, number in row.types.items():
            name = name_in_kernel(self._definition, operand).upper()
            macros[f"DTYPE_{name}"] = vendor_types.cpp_name(number)
            macros[f"ORIG_DTYPE_{name}"] = vendor_types.type_name(number)
            macros[f"FORMAT_{name}"] = vendor_types.format_name(row.formats[operand])
        # An operand that is called `nd`, say, must not hide FORMAT_ND.
        return {name: value for name, value in macros.items() if name not in operator_project.NUMBERS}

    def cautions(self, key: int) -> Iterator[Caution]:
        tested = [spelled.rstrip("uUlL") for spelled in operator_project.tiling_keys(self._unit.code)]
        if tested and all(map(str.isdecimal, tested)) and key not in map(int, tested):
            yield caution(
                f"the tiling function sets the key {key}, but `{self._function}` tests only for {listed(tested)}",
                "the vendor's build makes a kernel for those keys alone, so set one of them, or test for this one too",
            )

    def _renamed(self, program: CppProgram) -> CppProgram:
        definition = self._definition
        names = [name_in_kernel(definition, operand) for operand in (*definition.inputs, *definition.outputs)]
        extra = ["output_shapes"] * any(operand.has_computed_shape for operand in definition.outputs)
        names += [name + "_" * (name in names) for name in (*extra, "workspace", "tiling")]
        if len(names) != len(program.parameters):
            raise CompileError(
                f"the kernel `{self._function}` has {len(program.parameters)} parameters, "
                f"but the OpDef of {definition.name} gives it {len(names)}: {', '.join(names)}"
            )
        program.parameters = [item._replace(name=name) for item, name in zip(program.parameters, names, strict=True)]
        return program

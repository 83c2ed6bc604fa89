"""A decoded stream as a Program, whose source is its disassembly."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from npuviz.frontends.program import Parameter, Request
from npuviz.isa.base import Item, Stream
from npuviz.isa.dtypes import Array
from npuviz.record.language import Language
from npuviz.record.variables import Kind, Log, Variables
from npuviz.targets import Core
from npuviz.vta import chip
from npuviz.vta.advice import VtaLanguage
from npuviz.vta.frontend.translate import Machine, Translator
from npuviz.vta.isa.fields import Operation


def disassembly(operations: Sequence[Operation]) -> str:
    return "".join(f"{operation}\n" for operation in operations)


class VtaProgram:
    parameters: Sequence[Parameter] = ()

    def __init__(self, name: str, operations: Sequence[Operation], machine: Machine) -> None:
        self.name = name
        self.target = chip.target(machine.encoding.config)
        file = f"{name}.vta"
        self.sources: Mapping[str, str] = {file: disassembly(operations)}
        self.language: Language = VtaLanguage(operations)
        translator = Translator(operations, machine, file)
        self.instructions, self.uops = translator.instructions, list(translator.uops)
        self.usual_max_steps = len(self.instructions)
        self.is_pure = False  # it is cheap to launch, and its driver reads the instructions as a list
        self._operations = operations

    def likely_core_type(self) -> str:
        return chip.KIND

    def host_plan(self, request: Request, arrays: Sequence[Array]) -> None:
        return None

    def streams(self, request: Request) -> Callable[[Core], Stream]:
        def open_stream(core: Core) -> Stream:
            request.variables.sources[core] = lambda _: self._fields(request.variables)
            return _Listed(self.instructions)

        return open_stream

    def _fields(self, variables: Variables) -> Log:
        """Log each instruction's fields, which are all the variables that a stream has."""
        layouts, entries = [], []
        for moment, instruction in enumerate(self.instructions):
            frames = []
            for frame in instruction.stack:
                fields = vars(self._operations[frame.line - 1])
                numbers = {name: variables.variables((name, None)) for name in fields}
                frames.append(tuple(numbers.values()))
                entries += [(numbers[name], moment, *_entry(variables, name, value)) for name, value in fields.items()]
            layouts.append(variables.layouts(tuple(frames)))
        return Log.of(np.arange(len(layouts) + 1), np.array(layouts), *np.array(entries, np.int64).T)


def _entry(variables: Variables, name: str, value: object) -> tuple[Kind, int, int]:
    if not isinstance(value, int):
        return Kind.UNSET if value is None else Kind.TEXT, 0, variables.texts(str(value))
    if name == "dram":
        return Kind.NAMED, value, variables.texts(hex(value))
    return Kind.BOOL if isinstance(value, bool) else Kind.SIGNED, value, 0


class _Listed:
    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items

    def fetch(self, reply: bytes) -> Sequence[Item]:
        items, self._items = self._items, ()
        return items

    def close(self) -> None:
        self._items = ()

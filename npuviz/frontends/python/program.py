"""A Python function as a Program."""

import inspect
import linecache
from collections.abc import Callable, Mapping, Sequence
from copy import copy

from npuviz.frontends.program import ArrayArgument, Parameter, Request
from npuviz.frontends.python.language import Python
from npuviz.frontends.python.operands import Pointer
from npuviz.frontends.python.recoding import recoded
from npuviz.frontends.python.tracing import Shared, Tracer
from npuviz.isa.base import Stream
from npuviz.isa.dtypes import Array
from npuviz.record.language import Language
from npuviz.targets import Core, Target
from npuviz.util import source_files
from npuviz.util.errors import ArgumentError


class PythonProgram:
    usual_max_steps = 500_000
    is_pure = False  # it may read any of Python's state

    def __init__(
        self,
        function: Callable[..., object],
        target: Target,
        sources: Mapping[str, str] | None = None,
        unedited: Mapping[str, str] | None = None,
    ) -> None:
        if (
            not inspect.isfunction(function)
            or inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
        ):
            raise ArgumentError(f"@npuviz.kernel goes on a plain function, not on {function!r}")
        self._function = function
        self.name = function.__name__
        self.target = target
        declared = inspect.signature(function).parameters.values()
        if any(item.kind in (item.VAR_POSITIONAL, item.VAR_KEYWORD) for item in declared):
            raise ArgumentError(
                f"each parameter of the kernel `{self.name}` needs a name of its own: no *args or **kwargs"
            )
        self._positional = sum(item.kind != item.KEYWORD_ONLY for item in declared)
        self.parameters: Sequence[Parameter] = [
            Parameter(item.name, "any", default=... if item.default is item.empty else item.default)
            for item in declared
        ]
        # Read now: the file may have been edited by the time of a launch.
        file = inspect.unwrap(function).__code__.co_filename
        linecache.checkcache(file)
        self._sources = dict(sources or {file: "".join(linecache.getlines(file, function.__globals__))})
        self.sources: Mapping[str, str] = self._sources
        self._unedited = dict(unedited or {})  # as they were read, those of the sources that were edited
        self._language = Python()
        self._language.meet(file, inspect.unwrap(function).__globals__)
        self.language: Language = self._language

    def on(self, target: Target) -> "PythonProgram":
        program = copy(self)
        program.target = target
        return program

    def edited(self, sources: Mapping[str, str]) -> "PythonProgram":
        function = recoded(self._function, self._sources, sources)
        unedited = {file: text for file, text in self.files_read.items() if file in sources} | self._unedited
        return PythonProgram(function, self.target, {**self._sources, **sources}, unedited)

    @property
    def files_read(self) -> Mapping[str, str]:
        return self._sources | self._unedited

    def reloaded(self) -> "PythonProgram":
        read = {file: source_files.present_text(file) for file in source_files.changed(self.files_read)}
        sources = {**self.files_read, **read}
        return PythonProgram(recoded(self._function, self._sources, sources), self.target, sources)

    def likely_core_type(self) -> str:
        return "vector"  # until the kernel shows otherwise

    def system_workspace_bytes(self, block_dim: int) -> int:
        return 0

    def host_plan(self, request: Request, arrays: Sequence[Array]) -> None:
        return None

    def streams(self, request: Request) -> Callable[[Core], Stream]:
        request = request.localized()
        shared = Shared(self.target, request, self._sources, self._language)
        values = [Pointer(*value) if isinstance(value, ArrayArgument) else value for value in request.values]
        keywords = {
            item.name: value for item, value in list(zip(self.parameters, values, strict=True))[self._positional :]
        }
        return lambda core: Tracer(lambda: self._function(*values[: self._positional], **keywords), shared, core)

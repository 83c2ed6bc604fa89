"""A C++ file as a Program."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from npuviz.errors import ArgumentError, CompileError, Error, SourceError
from npuviz.frontends.cpp import entries, text
from npuviz.frontends.cpp.build import Build, Unit
from npuviz.frontends.cpp.decode import Call, Decoder, records, refusal
from npuviz.frontends.cpp.guest import MAX_ARGUMENT_BYTES, Context, Sandbox
from npuviz.frontends.program import ArrayArgument, Parameter, Request
from npuviz.frontends.worker import Worker
from npuviz.isa.base import Item, Remark, Stream
from npuviz.targets import Core, Target

PathLike = str | os.PathLike[str]
_MAX_LAUNCHES = 1000


def _macros(defines: Mapping[str, object]) -> tuple[str, ...]:
    if not isinstance(defines, Mapping):
        raise ArgumentError(f"defines must be a dict such as {{'N': 4}}, not {type(defines).__name__}")
    macros = []
    for name, value in defines.items():
        spelled = "1" if value is None else str(int(value) if isinstance(value, bool) else value)
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name):
            raise ArgumentError(f"defines has the key {name!r}, which is not a macro name")
        if re.search(r"[\n\r\0]", spelled):
            raise ArgumentError(f"the value of {name} in defines must be one line")
        macros.append(f"{name}={spelled}")
    return tuple(macros)


def _path(path: PathLike, what: str) -> Path:
    if not isinstance(path, str | os.PathLike) or re.search(r"[\n\0]", os.fspath(path)):
        raise ArgumentError(f"{what} must be a path, not {path!r:.60}")
    return Path(path).expanduser().resolve()


class CppProgram:
    def __init__(
        self,
        path: PathLike,
        entry: str | None,
        target: Target,
        defines: Mapping[str, object],
        include_dirs: PathLike | Iterable[PathLike],
    ) -> None:
        given = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
        folders = tuple(_path(folder, "each of include_dirs") for folder in given)
        for folder in folders:
            if not folder.is_dir():
                raise SourceError(f"include_dirs names {folder}, which is not a folder")
        self.target = target
        self._unit = Unit(
            text.read_with_includes(_path(path, "the source"), folders), target, _macros(defines), folders
        )
        self.name, self._builds = entries.build_entry(self._unit, entry)
        builds = list(dict.fromkeys(build for build in self._builds.values() if isinstance(build, Build)))
        self._sandboxes = {build: Sandbox(build.wasm) for build in builds}
        self._is_wrapper = any("launch" in build.traits for build in builds)
        self.parameters: Sequence[Parameter] = builds[0].parameters
        files = dict.fromkeys([self._unit.path, *(Path(site.file) for build in builds for site in build.sites)])
        self.sources: Mapping[str, str] = {str(file): self._source(file) for file in files}

    def _source(self, file: Path) -> str:
        # A `#line` directive can name a file that does not exist.
        return self._unit.texts.get(file) or (text.read(file) if file.is_file() else "")

    def _build(self, kind: str) -> Build:
        build = self._builds[kind]
        if isinstance(build, Error):
            raise build
        return build

    def likely_core_type(self) -> str:
        traits = {kind: build.traits for kind, build in self._builds.items() if isinstance(build, Build)}
        if len(traits) == 1:
            return next(iter(traits))
        working = [kind for kind in traits if f"{kind}_work" in traits[kind]]
        if len(working) > 1 or any("cross_core_work" in found for found in traits.values()):
            return "mix"
        only_cube = self._unit.is_written_for("cube") and not self._unit.is_written_for("vector")
        return working[0] if working else "cube" if only_cube else "vector"

    def own_block_dim(self, request: Request) -> int | None:
        if not self._is_wrapper:
            return None
        kind, build = next((kind, build) for kind, build in self._builds.items() if isinstance(build, Build))
        stream = self._stream(
            build, Decoder(build, self.target, kind, request), request, Context(0, 1, 0, 1, True, True, False)
        )
        decoder = stream.decoder
        launches: list[Call] = []
        try:
            while (batch := stream.next_batch(b"")) and len(launches) < _MAX_LAUNCHES:
                calls = [(record, decoder.parse(record)) for record in records(batch[1])]
                launches += [call for _, call in calls if call.name == "launch"]
                for item in decoder.items(
                    b"".join(record for record, call in calls if call.name != "launch"), batch[0]
                ):
                    if isinstance(item, Remark) and item.halts:
                        where = "".join(f"{frame.file}:{frame.line}: " for frame in item.stack[:1])
                        raise CompileError(f"{where}in the host wrapper `{self.name}`, {item.problem.message}")
        finally:
            stream.close()
        if not launches:
            raise ArgumentError(f"with these arguments, the host wrapper `{self.name}` launches no kernel")
        if len(launches) > 1:
            raise refusal(
                launches[1].stack, "a host wrapper that launches several kernels; use one of them as the entry"
            )
        return int(launches[0].operands[0])

    def streams(self, request: Request) -> Callable[[Core], Stream]:
        kinds = self.target.kinds if request.core_type == "mix" else [request.core_type]
        decoders = {kind: Decoder(self._build(kind), self.target, kind, request) for kind in kinds}
        ub_pointers = "__ubuf__" in self._unit.code

        def open_stream(core: Core) -> Stream:
            count = request.subblock_count(self.target, core.kind)
            context = Context(core.block, request.block_dim, core.subblock, count, False, self._is_wrapper, ub_pointers)
            return self._stream(self._build(core.kind), decoders[core.kind], request, context)

        return open_stream

    def _stream(self, build: Build, decoder: Decoder, request: Request, context: Context) -> "_CppStream":
        return _CppStream(self._sandboxes[build], decoder, context, _packed(request.values), request.max_seconds)


def _packed(values: Sequence[object]) -> bytes:
    """Lay the arguments out as include/npuviz/entry.hpp expects."""
    packed = b""
    for value in values:
        if value is None or isinstance(value, ArrayArgument):
            value = np.uint64(value.pointer if value else 0)
        data = value if isinstance(value, bytes) else np.asarray(value).tobytes()
        packed += data + bytes(-len(data) % 8)
    if len(packed) > MAX_ARGUMENT_BYTES:
        raise ArgumentError(f"the arguments take {len(packed)} bytes, but the limit is {MAX_ARGUMENT_BYTES}")
    return packed


class _CppStream:
    def __init__(self, sandbox: Sandbox, decoder: Decoder, context: Context, arguments: bytes, seconds: float) -> None:
        self.decoder = decoder
        self._worker: Worker[tuple[str, bytes]] = Worker(
            lambda: sandbox.run(context, arguments, seconds, lambda batch: self._worker.hand_over(("", batch)))
        )

    def next_batch(self, reply: bytes) -> tuple[str, bytes] | None:
        """Give the name of a trap, if there was one, and records."""
        return None if self._worker.finished else self._worker.take(reply)

    def fetch(self, reply: bytes) -> Sequence[Item]:
        while batch := self.next_batch(reply):
            if items := self.decoder.items(batch[1], batch[0]):
                return items
        return ()

    def close(self) -> None:
        # A guest that is still running stops at its next exchange, or when its fuel runs out.
        self._worker.abandon()

"""A C++ file as a Program."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from npuviz.frontends import compiler_sync
from npuviz.frontends.autosync import AutoSync
from npuviz.frontends.cpp import entries, host, kernel_types, pypto_entry, text
from npuviz.frontends.cpp.build import Build, Unit
from npuviz.frontends.cpp.compile_limits import CompileLimits
from npuviz.frontends.cpp.cores import Block
from npuviz.frontends.cpp.decode import Decoder, Lasting
from npuviz.frontends.cpp.guest import MAX_ARGUMENT_BYTES, Arguments, Context, Sandbox
from npuviz.frontends.cpp.language import AscendC, Cpp
from npuviz.frontends.cpp.operands import TILE_TYPES
from npuviz.frontends.cpp.replay import Replayer
from npuviz.frontends.cpp.stream import CppStream, SharedByKind, Slots
from npuviz.frontends.program import AfterRemarks, ArrayArgument, HostPlan, Parameter, Request
from npuviz.isa.base import Stream
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import MEMORY_OF_TILE_TYPE, array_address
from npuviz.record.language import Language
from npuviz.record.launch import SYSTEM_WORKSPACE
from npuviz.targets import Core, Target
from npuviz.util.errors import ArgumentError, Error, SourceError, UnsupportedError

PathLike = str | os.PathLike[str]
# What a block has of the system's workspace. See include/ascendc/matmul/staging.hpp.
_STAGING_BYTES, _MAX_STAGING_BLOCKS = 768 << 10, 256
_MAX_SETTINGS = 8  # chips and kinds of core, whose decoded instructions are kept from launch to launch


def macros_of(defines: Mapping[str, object]) -> tuple[str, ...]:
    if not isinstance(defines, Mapping):
        raise ArgumentError(f"defines must be a dict such as {{'N': 4}}, not {type(defines).__name__}")
    macros = []
    for name, value in defines.items():
        try:
            spelled = "1" if value is None else str(int(value) if isinstance(value, bool) else value)
        except ValueError:
            raise ArgumentError(f"the value of {name} in defines has too many digits") from None
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name):
            raise ArgumentError(f"defines has the key {name!r}, which is not a macro name")
        if re.search(r"[\n\r\0]", spelled):
            raise ArgumentError(f"the value of {name} in defines must be one line")
        macros.append(f"{name}={spelled}")
    return tuple(macros)


def path_of(path: PathLike, what: str) -> Path:
    if not isinstance(path, str | os.PathLike) or re.search(r"[\n\0]", os.fspath(path)):
        raise ArgumentError(f"{what} must be a path, not {path!r:.60}")
    return Path(path).expanduser().resolve()


def folders_of(include_dirs: PathLike | Iterable[PathLike]) -> tuple[Path, ...]:
    given = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    folders = tuple(path_of(folder, "each of include_dirs") for folder in given)
    for folder in folders:
        if not folder.is_dir():
            raise SourceError(f"include_dirs names {folder}, which is not a folder")
    return folders


class CppProgram:
    language: Language = Cpp()
    usual_max_steps = 2_000_000
    is_pure = True

    def __init__(
        self,
        path: PathLike,
        entry: str | None,
        target: Target,
        defines: Mapping[str, object],
        include_dirs: PathLike | Iterable[PathLike],
        limits: CompileLimits,
        auto_sync: bool = True,
    ) -> None:
        folders = folders_of(include_dirs)
        unit = Unit.read(path_of(path, "the source"), target, macros_of(defines), folders, limits)
        self.__setstate__((unit, entry, auto_sync))

    def __getstate__(self) -> tuple[Unit, str | None, bool]:
        """Travel to another process as source text, to be compiled there."""
        return self._unit, self._entry, self._auto_sync

    def redefined(self, defines: Mapping[str, object]) -> "CppProgram":
        """Compile the same text with these macros added, or in place of those of the same name."""
        macros = {macro.partition("=")[0]: macro for macro in (*self._unit.macros, *macros_of(defines))}
        return self.of_unit(replace(self._unit, macros=tuple(macros.values())), self._entry, auto_sync=self._auto_sync)

    def edited(self, sources: Mapping[str, str]) -> "CppProgram":
        changed = {Path(file): source for file, source in sources.items() if source != self.sources.get(file)}
        unit = self._unit.edited({path: text.as_source(path, source) for path, source in changed.items()})
        program = self.of_unit(unit, self._entry, auto_sync=self._auto_sync).on(self._chip)
        # An operator's kernel goes by the names in its OpDef.
        names = {own.name: given.name for own, given in zip(self._own_parameters, self.parameters, strict=True)}
        program.parameters = [item._replace(name=names.get(item.name, item.name)) for item in program.parameters]
        return program

    @property
    def files_read(self) -> Mapping[str, str]:
        return {str(path): source for path, source in {**self._texts, **self._unit.unedited}.items()}

    def reloaded(self) -> "CppProgram":
        old = self._unit
        unit = Unit.read(old.path, old.target, old.macros, old.include_dirs, replace(old.limits))
        return self.of_unit(unit, self._entry, auto_sync=self._auto_sync)

    @classmethod
    def of_unit(cls, unit: Unit, entry: str | None, *, auto_sync: bool) -> "CppProgram":
        program = cls.__new__(cls)
        program.__setstate__((unit, entry, auto_sync))
        return program

    def __setstate__(self, state: tuple[Unit, str | None, bool]) -> None:
        unit, entry, self._auto_sync = state
        self._unit = replace(unit, limits=replace(unit.limits))  # none of it spent
        self._entry, self.target, self._chip = entry, unit.target, unit.target
        if entry is None and pypto_entry.is_defined(self._unit.code):
            entry = pypto_entry.ENTRY
        self.name, self._builds = entries.build_entry(self._unit, entry)
        self._texts = dict(self._unit.texts)
        self._add_partner()
        builds = list(dict.fromkeys(build for build in self._builds.values() if isinstance(build, Build)))
        self._sandboxes = {build: Sandbox(build.wasm, build.outside_calls) for build in builds}
        self._following: dict[Build, Sandbox] = {}  # those that follow unknown values, once they are needed
        traits = {trait for build in builds for trait in build.traits}
        self._blocks = sorted({block for build in builds for block in build.blocks})
        self._is_wrapper = "launch" in traits
        self._stages = "system_workspace" in traits
        self._kernel_blocks: Mapping[str, Block] = {}  # by symbol, where a wrapper's kernels differ in type
        if self._is_wrapper:
            self._kernel_blocks = kernel_types.of_wrapper(
                self._good_builds(), self._inferred_core_type(), is_ascendc=self._unit.is_ascendc
            )
        self.target = self._as_declared(self.target)
        self._lasting: dict[tuple[str, Target, str, bool], Lasting] = {}
        # Tiles with neither addresses nor flags mean something only in auto mode.
        self._seems_auto = "tile_work" in traits and not traits & {"manual_work", "cross_core_work"}
        if self._unit.is_ascendc and "tile_work" not in traits:
            self.language = AscendC()
        self._own_parameters = max((build.parameters for build in builds), key=len)
        self.parameters: Sequence[Parameter] = self._own_parameters
        frames = [frame for build in builds for frame in chain(build.sites, *(item.stack for item in build.remarks))]
        files = dict.fromkeys([self._unit.path, *(Path(frame.file) for frame in frames)])
        self.sources: Mapping[str, str] = {str(file): self._source(file) for file in files}

    def on(self, target: Target) -> "CppProgram":
        program = CppProgram.__new__(CppProgram)  # `copy` would compile it again
        vars(program).update(vars(self), target=self._as_declared(target), _chip=target)
        return program

    def _as_declared(self, target: Target) -> Target:
        return self._blocks[0].on(target) if len(self._blocks) == 1 and not self._kernel_blocks else target

    def _good_builds(self) -> dict[str, Build]:
        return {kind: build for kind, build in self._builds.items() if isinstance(build, Build)}

    def _add_partner(self) -> None:
        """Where the file is one half of a mixed task, take the other kind of core's build from the other half."""
        halves = [build for build in self._builds.values() if isinstance(build, Build) and build.is_task]
        if any("cross_core_work" in build.traits for build in halves) and (
            partner := pypto_entry.partner(self._unit.path)
        ):
            kind, path = partner
            unit = Unit.read(path, self.target, self._unit.macros, self._unit.include_dirs, self._unit.limits)
            unit = unit.edited({file: self._texts[file] for file in unit.texts if file in self._texts})
            self._builds[kind] = entries.build_entry(unit, pypto_entry.ENTRY)[1][kind]
            self._texts |= unit.texts

    def _source(self, file: Path) -> str:
        # A `#line` directive can name a file that does not exist.
        return self._texts.get(file) or (text.read(file, self._unit.limits.max_source_bytes) if file.is_file() else "")

    def _build(self, kind: str) -> Build:
        build = self._builds[kind]
        if isinstance(build, Error):
            raise build
        return build

    @property
    def declares_cores(self) -> bool:
        return bool(self._blocks)

    def likely_core_type(self) -> str:
        if self._kernel_blocks:
            return "mix"
        if len(self._blocks) > 1:
            raise UnsupportedError(
                f"npuviz does not model `{self.name}`, which declares several types of core, "
                "and picks one by a tiling key or a function pointer; pass `core_type`, or launch each kernel itself"
            )
        if self._blocks:
            return self._blocks[0].core_type
        if "ASCENDC_TPL_MIX_AIC_1_1" in self._unit.code:
            raise UnsupportedError(
                "npuviz does not model a kernel type chosen with `ASCENDC_TPL_MIX_AIC_1_1`; "
                "declare it with `KERNEL_TASK_TYPE_DEFAULT`, or pass `core_type` if this instance has another"
            )
        return self._inferred_core_type()

    def _inferred_core_type(self) -> str:
        traits = {kind: build.traits for kind, build in self._good_builds().items()}
        if len(traits) == 1:
            return next(iter(traits))
        working = [kind for kind in traits if f"{kind}_work" in traits[kind]]
        if len(working) > 1 or any("cross_core_work" in found for found in traits.values()):
            return "mix"
        only_cube = self._unit.is_written_for("cube") and not self._unit.is_written_for("vector")
        return working[0] if working else "cube" if only_cube else "vector"

    def system_workspace_bytes(self, block_dim: int) -> int:
        return min(block_dim, _MAX_STAGING_BLOCKS) * _STAGING_BYTES if self._stages else 0

    def host_plan(self, request: Request, arrays: Sequence[Array]) -> HostPlan | None:
        if not self._is_wrapper:
            return None
        kind, build = next(iter(self._good_builds().items()))
        vectors = self.target.kinds["vector"].per_mixed_block
        sharing = [1 if block.cubes else vectors for block in self._own_blocks(build, request)]
        context = Context(on_host=True, is_wrapper=True, first_free_array=array_address(request.given))
        shared = self._shared_by_kind(build, kind, request)
        with closing(CppStream(shared, context, _arguments(build, request, context))) as stream:
            batches = iter(lambda: stream.next_batch(b""), None)
            return host.plan(self.name, batches, shared.decoder, request, arrays, sharing)

    def _own_blocks(self, build: Build, request: Request) -> list[Block]:
        """Give the block of each kernel that a wrapper launches, unless they all have the run's."""
        is_varied = self._kernel_blocks and request.inferred
        return [self._kernel_blocks[kernel.symbol] for kernel in build.kernels] if is_varied else []

    def streams(self, request: Request) -> Callable[[Core], Stream]:
        own_blocks = self._own_blocks(next(iter(self._good_builds().values())), request)
        request = replace(request, inferred=request.inferred and not self._blocks)
        kinds = self.target.kinds if request.core_type == "mix" else [request.core_type]
        by_kind = {kind: self._shared_by_kind(self._build(kind), kind, request) for kind in kinds}
        ub_pointers = "__ubuf__" in self._unit.code

        memories = (self.target.memories.get(MEMORY_OF_TILE_TYPE.get(name, name)) for name in TILE_TYPES)
        shared = Context(
            block_num=request.block_dim,
            is_auto=self._unit.is_auto or self._seems_auto,
            is_wrapper=self._is_wrapper,
            ub_pointers=ub_pointers,
            first_free_array=array_address(request.given),
            system_workspace=array_address(request.array_names.index(SYSTEM_WORKSPACE)) if self._stages else 0,
            capacities=tuple(memory.size_bytes if memory else 0 for memory in memories),
            kernel_blocks=bytes(16 * cubes + vectors for cubes, vectors in own_blocks),
        )
        slots = Slots()
        with_sync = compiler_sync.for_launch(self.target) if self._auto_sync and self._unit.is_ascendc else None

        def open_stream(core: Core) -> Stream:
            context = shared._replace(
                block_idx=core.block,
                subblock_id=core.subblock,
                subblock_count=request.subblock_count(self.target, core.kind),
                slot=slots.take(core),
                is_cube=core.kind == "cube",
            )
            arguments = _arguments(self._build(core.kind), request, context)
            stream = CppStream(by_kind[core.kind], context, arguments, (slots, core))
            request.variables.sources[core] = stream.variables()
            if context.is_auto:
                return AutoSync(stream, self.target, stream.replay_inputs.added, inferred=not self._unit.is_auto)
            if with_sync and core.kind == "vector":
                return with_sync(stream, stream.replay_inputs.added)
            return stream

        untold = {kind: self._build(kind).remarks for kind in kinds}

        def open_with_remarks(core: Core) -> Stream:
            """The first core of each kind makes the remarks about its build."""
            remarks = untold.pop(core.kind, ())
            return AfterRemarks(remarks, open_stream(core)) if remarks else open_stream(core)

        return open_with_remarks

    def _shared_by_kind(self, build: Build, kind: str, request: Request) -> SharedByKind:
        if len(self._lasting) > _MAX_SETTINGS:
            self._lasting.clear()
        lasting = self._lasting.setdefault((kind, self.target, request.core_type, request.inferred), {})
        decoder = Decoder(build, self.target, kind, request, lasting)
        if request.follows_unknowns and build not in self._following:
            self._following[build] = Sandbox(build.following_unknowns().wasm, build.outside_calls)
        sandbox = (self._following if request.follows_unknowns else self._sandboxes)[build]
        return SharedByKind(sandbox, decoder, Replayer(build, request), request.max_seconds)


def _arguments(build: Build, request: Request, context: Context) -> Arguments:
    place = (context.block_idx, context.block_num, context.subblock_id)
    return partial(pypto_entry.pack, request.values, *place) if build.is_task else _packer(request.values)


def _packer(values: Sequence[object]) -> Arguments:
    """Lay the arguments out as include/npuviz/entry.hpp expects."""
    packed = b""
    for value in values:
        if value is None or isinstance(value, ArrayArgument):
            value = np.uint64(value.pointer if value else 0)
        data = value if isinstance(value, bytes) else np.asarray(value).tobytes()
        packed += data + bytes(-len(data) % 8)
    if len(packed) > MAX_ARGUMENT_BYTES:
        raise ArgumentError(f"the arguments take {len(packed)} bytes, but the limit is {MAX_ARGUMENT_BYTES}")
    return lambda _: packed

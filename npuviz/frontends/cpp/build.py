"""One entry of one file, compiled for one kind of core, through the cache."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from npuviz.frontends import structs
from npuviz.frontends.cpp import (
    cores,
    dialect,
    host_code,
    launch_sites,
    libraries,
    newer_cpp,
    operator_project,
    pypto_entry,
    text,
    toolchain,
    uncompilable,
    unknowns,
    vendor_names,
)
from npuviz.frontends.cpp.compile_limits import CompileLimits, Rejection
from npuviz.frontends.cpp.instrument import instrument
from npuviz.frontends.cpp.ir import Module
from npuviz.frontends.cpp.scalars import Leaf, Scalars
from npuviz.frontends.cpp.unmodelled import UnmodelledCode
from npuviz.frontends.program import Parameter
from npuviz.isa.base import Frame, Problem, Remark
from npuviz.isa.dtypes import DType
from npuviz.targets import Target, static_rules
from npuviz.util import build_cache
from npuviz.util.errors import CompileError, EntryError, SourceError, UnsupportedError

_NO_CPU_ASSERT = "NPUVIZ_NO_CPU_ASSERT"  # see include/ascendc/this_build.hpp
ASCENDC_CHIP = "__NPU_ARCH__=2201"  # see include/kernel_operator.h
_TRAITS = ("tile_work", "vector_work", "cube_work", "cross_core_work", "manual_work", "launch", "system_workspace")


@dataclass(frozen=True)
class Unit:
    """A source file with everything that decides how it compiles."""

    texts: Mapping[Path, str]  # the file itself first, then those of the user's that it includes
    target: Target
    macros: tuple[str, ...]
    include_dirs: tuple[Path, ...]
    limits: CompileLimits
    hosts: Mapping[Path, str]  # the code of the files that define its tiling struct
    is_only_for_kernels: bool = False  # its host code has been built elsewhere, and may use what we lack here
    unedited: Mapping[Path, str] = field(default_factory=dict)  # as they were read, those of `texts` that were edited

    @classmethod
    def read(
        cls, path: Path, target: Target, macros: tuple[str, ...], include_dirs: tuple[Path, ...], limits: CompileLimits
    ) -> "Unit":
        texts = text.read_with_includes(path, include_dirs, toolchain.provides, limits.max_source_bytes)
        dialect.refuse_other_languages(path, texts[path])
        hosts = operator_project.host_files(texts, include_dirs, limits.max_source_bytes)
        return cls(texts, target, macros, include_dirs, limits, hosts)

    def edited(self, edits: Mapping[Path, str]) -> "Unit":
        """Give it with this text for some files. A file that an edit newly includes is read."""
        known = {**self.texts, **edits}
        limit = self.limits.max_source_bytes
        if sum(map(len, known.values())) > limit:
            raise SourceError(f"the source is larger than {limit:,} bytes; pass `load` a larger `max_source_bytes`")
        texts = text.read_with_includes(self.path, self.include_dirs, toolchain.provides, limit, known)
        unedited = {path: self.texts[path] for path in edits if path in self.texts} | dict(self.unedited)
        return replace(self, texts=texts | known, unedited=unedited)

    @property
    def path(self) -> Path:
        return next(iter(self.texts))

    @cached_property
    def code(self) -> str:
        return "\n".join(map(text.code_only, self.texts.values()))

    def is_written_for(self, kind: str) -> bool:
        """Say whether the source tests a macro of this kind of core."""
        unit = self.target.kinds[kind].macros[0].strip("_").rpartition("_")[2]
        return bool(
            re.search(rf"\b(?:__DAV_\w*{unit}__|SPLIT_CORE_{unit}|ASCEND_IS_\w*AI[CV]|g_coreType)\b", self.code)
        )

    @cached_property
    def is_ascendc(self) -> bool:
        is_asc_file = self.path.suffix == ".asc" and not re.search(r"\bpto\b", self.code)
        return is_asc_file or any(map(dialect.is_ascendc, self.texts.values()))

    @cached_property
    def renames(self) -> dict[str, str]:
        return dialect.kernel_renames(self.code) if self.is_ascendc else {}

    @property
    def is_auto(self) -> bool:
        return any(macro.partition("=")[0] == "__PTO_AUTO__" for macro in self.macros)

    @property
    def _advice(self) -> str:
        """What a refusal adds."""
        if self.is_ascendc and ASCENDC_CHIP not in self.target.macros:
            return f'npuviz runs Ascend C only for arch="a2a3", and this is compiled for arch="{self.target.name}".'
        return ""

    def parse(self, kind: str, tail: str = "") -> tuple[Module, list[Path]]:
        """Raises UnsupportedError if `tail` names an entry that reaches something which we do not model."""
        if not self.is_ascendc and not self.is_only_for_kernels:
            return self._parse(self.texts, kind, tail)
        # With no entry yet, launches show the wrappers and the instances of a template kernel, if their code compiles.
        for keep_main in () if tail else (True, False):
            with suppress(Rejection, UnsupportedError):
                return self._parse(
                    host_code.left_out(self.texts, "", keep_launches=True, keep_main=keep_main), kind, ""
                )
        wanted = " ".join((tail, *self.macros))
        if tail and self.is_only_for_kernels:
            # Each of a program's kernels is built as it is launched, so building the others too would be quadratic.
            texts = {path: dialect.without_instantiations(source) for path, source in self.texts.items()}
            return self._parse(host_code.left_out(texts, wanted, keep_kernels=False), kind, tail)
        return self._parse(host_code.left_out(self.texts, wanted), kind, tail)

    def probe(self, kind: str, tail: str, change: Callable[[str], str]) -> Module | None:
        """Parse a changed text, only to learn something about the real one. It has limits of its own."""
        texts = {path: change(source) for path, source in self.texts.items()}
        with suppress(Rejection, UnsupportedError, CompileError):
            return replace(self, texts=texts, limits=replace(self.limits)).parse(kind, tail)[0]
        return None

    def _renames_for(self, compiler_output: str) -> set[str]:
        return {f"{name}={name}_" for name in vendor_names.own_names_that_clash(compiler_output, self.code)}

    def _parse(self, sources: Mapping[Path, str], kind: str, tail: str) -> tuple[Module, list[Path]]:
        texts = {
            path: dialect.standard(dialect.renamed(source, self.renames), instantiate=not tail)
            for path, source in sources.items()
        }
        macros = [*self.target.kinds[kind].macros, *dialect.inner_names(self.code), *self.macros]
        preamble = None
        if self.is_ascendc:
            macros += operator_project.macros(self.code, self.macros)
            preamble = operator_project.preamble(self.texts, self.code, self.hosts, macros)
            if not tail and "aclrt" in self.code:
                preamble += '\n#include "acl/whole_programs.hpp"'
        unmodelled = UnmodelledCode(self.texts, is_ascendc=self.is_ascendc, advice=self._advice)
        while True:
            try:
                ir, warnings, other_files = toolchain.to_ir(
                    texts, tail, self.target, macros, self.include_dirs, self.limits, preamble=preamble
                )
                break
            except Rejection as rejection:
                if self.is_ascendc and "ASSERT" in str(rejection) and _NO_CPU_ASSERT not in macros:
                    macros.append(_NO_CPU_ASSERT)
                elif renames := sorted(self._renames_for(str(rejection)) - set(macros)):
                    macros += renames
                elif not unmodelled.cut_out(texts, str(rejection)):
                    raise Rejection(unmodelled.unmarked(str(rejection))) from None
        module = Module(ir, warnings)
        unmodelled.refuse_if_reached(module)
        return module, other_files


@dataclass(frozen=True, eq=False)
class Build:
    name: str  # of the entry, once macros are expanded
    wasm: bytes
    parameters: Sequence[Parameter]
    sites: Sequence[Frame]
    variables: Sequence[tuple[str, Mapping[str, str]]]  # where declared; tile names by offset
    scalars: Sequence[Scalars]
    shapes: Sequence[Sequence[Leaf]]
    traits: frozenset[str]  # which of _TRAITS the entry can reach
    is_task: bool  # the entry takes its arguments as pypto_entry.py lays them out
    outside_calls: Mapping[str, str]
    blocks: Sequence[cores.Block]  # those that the kernels which the entry reaches declare
    kernels: Sequence[launch_sites.Launched]  # those that it launches, if it is a wrapper
    remarks: Sequence[Remark]  # about what the vendor's compiler would reject
    following_unknowns: Callable[[], "Build"]  # builds it again, as unknowns.py rewrites it


def build(unit: Unit, entry: str, kind: str, *, follows_unknowns: bool = False) -> Build:
    """Raises Rejection if the compiler does."""
    key = build_cache.digest(
        toolchain.fingerprint(),
        static_rules.fingerprint(),
        list(unit.texts.items()),
        list(unit.hosts.items()),
        unit.is_only_for_kernels,
        toolchain.chip_macros(unit.target),
        unit.macros,
        unit.include_dirs,
        entry,
        kind,
        follows_unknowns,
    )

    def following() -> Build:
        return build(replace(unit, limits=replace(unit.limits)), entry, kind, follows_unknowns=True)

    name = f"kernel-{key}.json"
    try:
        checksum, _, body = (build_cache.folder() / name).read_text().partition("\n")
        if checksum == build_cache.digest(body):
            fields = json.loads(body)
            if all(_file_hash(Path(path)) == known for path, known in fields["other_files"].items()):
                return _from_fields(fields, following)
    except (OSError, ValueError):
        pass  # missing or damaged: build it again
    body = json.dumps(_compile(unit, entry, kind, follows_unknowns))
    build_cache.store(name, lambda out: out.write_text(f"{build_cache.digest(body)}\n{body}"))
    return _from_fields(json.loads(body), following)


def _file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _compile(unit: Unit, entry: str, kind: str, follows_unknowns: bool) -> dict[str, Any]:
    name, bracket, arguments = entry.strip().removeprefix("::").partition("<")
    spelled = unit.renames.get(name, name) + bracket + arguments
    tail = (
        f"auto npuviz_entry = &::{spelled};\n"  # qualified, so that no intrinsic is its rival
        'extern "C" void npuviz_main(char* npuviz_arguments) { ::npuviz::call(npuviz_entry, npuviz_arguments); }'
    )
    module, other_files = unit.parse(kind, tail)
    if module.entry is None or not module.entry.is_users:
        raise EntryError(f"`{entry}` is not a function that {unit.path.name} defines")
    reachable = module.reachable(module.entry)
    ir, tables = instrument(module, unit.limits)
    kernels = []
    if "@npuviz_launch" in reachable:
        kernels = launch_sites.kernels(module, reachable, ir)
        ir = launch_sites.marked(module, ir, kernels)
    if follows_unknowns:
        ir = unknowns.followed(ir)
    parameters = module.parameters(module.entry)
    if is_task := pypto_entry.is_entry(entry, parameters):
        parameters = pypto_entry.parameters(unit.code)
    probe = partial(unit.probe, kind, tail)
    remarks = [
        *uncompilable.rejected_calls(module, unit.target, probe, is_auto=unit.is_auto),
        *newer_cpp.uses(module, unit.texts.values(), probe),
    ]
    return {
        "name": module.debug.qualified_name(module.entry.info).replace("_Float16", "half"),
        "wasm": base64.b64encode(libraries.to_wasm(ir, unit.limits)).decode(),
        "parameters": [
            (item.name, item.kind, structs.to_json(item.dtype), item.spelling, item.size_bytes) for item in parameters
        ],
        "structs": [(name, structs.to_json(layout)) for name, layout in _structs(module, parameters)],
        "is_task": is_task,
        "outside_calls": module.outside_calls(reachable),
        "blocks": cores.declared(module, reachable),
        "kernels": kernels,
        "remarks": [(asdict(problem), stack) for problem, stack, _ in remarks],
        "sites": list(tables.sites),
        "variables": tables.variables,
        "scalars": tables.scalars,
        "shapes": tables.shapes.leaves,
        "traits": [trait for trait in _TRAITS if f"@npuviz_{trait}" in reachable],
        "other_files": {str(path): _file_hash(path) for path in other_files},
    }


def _structs(module: Module, parameters: Sequence[Parameter]) -> list[tuple[str, DType]]:
    """List the structs that a pointer with no type of its own may lead to: the user's, and the API's tiling data."""
    if not any(item.kind == "pointer" and item.dtype is None for item in parameters):
        return []
    debug = module.debug
    named = ((debug.node(ref)["name"], ref) for ref in debug.named_structs())
    wanted = [(name, ref) for name, ref in named if name.endswith("Tiling") or not toolchain.is_ours(debug.file(ref))]
    return [(name, layout) for name, ref in wanted if (layout := debug.layout(ref)) is not None and layout.names]


def _from_fields(fields: Mapping[str, Any], following_unknowns: Callable[[], Build]) -> Build:
    known = tuple((name, structs.from_json(layout)) for name, layout in fields["structs"])
    return Build(
        fields["name"],
        base64.b64decode(fields["wasm"]),
        [
            Parameter(name, sort, structs.from_json(dtype), spelling, size_bytes, structs=known)
            for name, sort, dtype, spelling, size_bytes in fields["parameters"]
        ],
        [Frame(*site) for site in fields["sites"]],
        fields["variables"],
        [Scalars(*scalars) for scalars in fields["scalars"]],
        [[Leaf(*leaf) for leaf in leaves] for leaves in fields["shapes"]],
        frozenset(fields["traits"]),
        fields["is_task"],
        fields["outside_calls"],
        [cores.Block(*block) for block in fields["blocks"]],
        [launch_sites.Launched(*kernel) for kernel in fields["kernels"]],
        [Remark(Problem(**problem), tuple(Frame(*frame) for frame in stack)) for problem, stack in fields["remarks"]],
        following_unknowns,
    )

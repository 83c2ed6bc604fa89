"""Builds an operator project, and makes ready its launches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np

from npuviz.api.address_space import MAX_BYTES, UNWRITTEN
from npuviz.api.arguments import SameAs
from npuviz.api.device import DeviceArray
from npuviz.api.kernel import Kernel
from npuviz.api.launching import Call
from npuviz.api.run import Run
from npuviz.frontends.cpp.build import Unit
from npuviz.frontends.cpp.compile_limits import CompileLimits
from npuviz.frontends.cpp.program import PathLike, folders_of, macros_of, path_of
from npuviz.hosts.operators import attributes, cautions, host_build, operands, tiling
from npuviz.hosts.operators.definition import Definition, Operand
from npuviz.hosts.operators.host_program import HostProgram
from npuviz.hosts.operators.inference import Inference
from npuviz.hosts.operators.kernels import Kernels
from npuviz.hosts.operators.operands import Item
from npuviz.hosts.operators.project import MAX_SOURCE_BYTES, Project, choose
from npuviz.hosts.operators.template_keys import TemplateKeys
from npuviz.hosts.operators.tiling import Tiling
from npuviz.isa.dtypes import U8, U64, Array, DType
from npuviz.targets import Target
from npuviz.util.errors import ArgumentError, HostError

# The vendor's own kernels are large, and `load_operator` has no options for these.
_MAX_COMPILE_SECONDS, _MAX_COMPILE_BYTES = 300, 8 << 30
_WORDS_OF_A_SHAPE = 9  # a kernel that computes an output's shape writes its rank, then up to eight extents


class Settings(NamedTuple):
    target: Target
    defines: Mapping[str, object]
    include_dirs: PathLike | Iterable[PathLike]
    auto_sync: bool | None
    max_host_seconds: float


@dataclass(frozen=True)
class Launcher:
    definition: Definition
    host: HostProgram
    kernels: Kernels

    @classmethod
    def load(cls, folder: PathLike, name: str | None, settings: Settings) -> "Launcher":
        project = Project.at(path_of(folder, "the folder"))
        macros = macros_of(settings.defines)
        folders = (*folders_of(settings.include_dirs), *project.shared_headers())
        own_folders = (project.host_folder, project.kernel_folder)
        built = host_build.build(project.host_sources(name), macros, (*own_folders, *folders))
        host = HostProgram(built, settings.target, settings.max_host_seconds)
        described = host.ask("definitions")
        name = choose(list(described["operators"]), name, project.folder)
        definition = Definition.read(name, described["operators"][name])

        path, function = project.kernel(name, definition.kernel_function, definition.kernel_file)
        limits = CompileLimits(MAX_SOURCE_BYTES, _MAX_COMPILE_SECONDS, _MAX_COMPILE_BYTES)
        unit = Unit.read(path, settings.target, macros, (project.kernel_folder, *folders), limits)
        keys = TemplateKeys.read(name, described["template_keys"])
        auto_sync = project.has_auto_sync() if settings.auto_sync is None else bool(settings.auto_sync)
        return cls(definition, host, Kernels(definition, unit, function, built.texts, keys, auto_sync))

    def launch(
        self,
        values: Sequence[object],
        named: Mapping[str, object],
        attrs: object,
        outputs: object,
        options: Mapping[str, Any],
    ) -> Run:
        definition = self.definition
        items = operands.inputs_of(definition, values, named)
        items |= operands.outputs_of(definition, outputs, items)
        settled = attributes.settled(definition.name, definition.attributes, attrs)
        packed = [attributes.packed(attribute, settled[attribute.name]) for attribute in definition.attributes]
        inference = Inference(self.host, definition, items, packed)
        row = inference.settle()
        tiled = Tiling.read(self.host.ask("tiling", inference.node(row)))
        self._check_block_dim(tiled.block_dim)

        program, core_type = self.kernels.get(row, tiled.key)
        tables = (
            tiling.launch_table(definition.name, program.name, tiled, settled),
            tiling.data_table(tiled, program.parameters[-1].structs),
        )
        arguments = [self._argument(operand, items[operand], tiled) for operand in items]
        if computed := sum(operand.has_computed_shape for operand in definition.outputs):
            arguments.append(_unwritten("the outputs' shapes", (computed, _WORDS_OF_A_SHAPE), U64))
        arguments += [_unwritten("the workspace", (tiled.own_workspace_bytes,), U8), np.frombuffer(tiled.data, U8)]

        amiss = (
            *cautions.of_chip(definition),
            *inference.cautions,
            *self.kernels.cautions(tiled.key),
            *cautions.of_workspace(tiled, program.parameters[-2].name),
        )
        kernel = Kernel(program, Call((), {}, tables=tables, has_spare_bytes=True, cautions=amiss))
        return kernel.launch(*arguments, block_dim=tiled.block_dim, **{"core_type": core_type, **options})

    def _check_block_dim(self, block_dim: int) -> None:
        highest = self.host.target.max_block_dim
        if not 1 <= block_dim <= highest:
            raise HostError(
                f"the tiling function of {self.definition.name} leaves block_dim at {block_dim}; "
                f"it must give `SetBlockDim` a number from 1 to {highest:,}"
            )

    def _argument(self, operand: Operand, items: Sequence[Item], tiled: Tiling) -> object:
        if operand in self.definition.outputs and self.definition.input_named(operand.name):
            return SameAs(operand.name)
        arrays = [_array(operand, item, tiled) for item in items]
        return arrays if operand.is_list else next(iter(arrays), None)


def _array(operand: Operand, item: Item, tiled: Tiling) -> object:
    assert item.shape is not None and item.dtype is not None
    array = _unwritten(f"`{operand.name}`", item.shape, item.dtype) if item.value is None else item.value
    if not (operand.starts_as_zero and tiled.needs_atomic):  # the vendor's manual asks for both
        return array
    if not isinstance(array, DeviceArray):
        return np.zeros(item.shape, item.dtype)
    array[...] = 0
    return array


def _unwritten(what: str, shape: tuple[int, ...], dtype: DType) -> Array:
    """Give an array that takes no memory until the launch copies it."""
    if (size_bytes := prod(shape) * dtype.itemsize) > MAX_BYTES:
        raise ArgumentError(f"{what} would take {size_bytes:,} bytes, and a device has {MAX_BYTES >> 30} GiB")
    return np.broadcast_to(np.full(dtype.itemsize, UNWRITTEN, U8).view(dtype).reshape(()), shape)

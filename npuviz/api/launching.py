"""From a program and its arguments to a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from npuviz.api import arguments
from npuviz.api.device_state import DeviceState
from npuviz.api.execution import Options, execute
from npuviz.api.global_memory import GlobalMemory
from npuviz.api.launch_history import Again
from npuviz.api.pypto_runtime import Hosted, Runtime, hosted
from npuviz.api.run import Run, record_of
from npuviz.frontends.program import DeviceSlots, KernelProgram, NeedsAllocation, Program, Request, WrongCoreType
from npuviz.frontends.pypto.context import NeedsRuntime
from npuviz.isa.dtypes import U8, Array
from npuviz.record.launch import SYSTEM_WORKSPACE, Caution, GlobalArray, Launch, LeftFlag, Sample, Table, View
from npuviz.record.variables import Variables
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import shown, whole_number

# A device keeps something of every launch, so those share what they do not need.
_NO_BYTES, _NO_VARIABLES = np.zeros(0, U8), Variables()


class Grid(NamedTuple):
    """The cores that were asked for. What is None is left to the program."""

    block_dim: int | None = None
    core_type: str | None = None
    blocks: Iterable[int] | None = None


class Call(NamedTuple):
    """What a kernel is launched with."""

    positional: Sequence[object]
    named: Mapping[str, object]
    grid: Grid = Grid()
    runtime: Runtime | None = None
    max_scalar_seconds: float = 5.0
    device: DeviceState | None = None  # needed only if no argument is on it
    tables: tuple[Table, ...] = ()  # for the debugger to show
    has_spare_bytes: bool = False  # each array counts as one that aclrtMalloc made
    cautions: tuple[Caution, ...] = ()


class _Bound(NamedTuple):
    """A call's arguments, once their memory has been laid out."""

    values: Sequence[object]
    arrays: tuple[GlobalArray, ...]
    slots: DeviceSlots | None
    views: tuple[View, ...]
    overlaps: tuple[Mapping[int, int], ...]
    flags_left: tuple[LeftFlag, ...]

    @classmethod
    def of(cls, values: Sequence[object], memory: GlobalMemory) -> "_Bound":
        flags_left = memory.device.flags_left if memory.device else ()
        return cls(values, tuple(memory.arrays), memory.slots(), tuple(memory.views), memory.overlaps(), flags_left)


class Launched(NamedTuple):
    """A run's `Origin`. It holds none of the arguments, so that a device can keep it for every launch."""

    kernel: KernelProgram
    call: Call

    def edited(
        self, sources: Mapping[str, str], program: Program, request: Request, launch: Launch
    ) -> "tuple[Launched, Program, Request, Launch]":
        kernel = self.kernel.edited(sources)
        if _signature(kernel) != _signature(self.kernel):
            raise ArgumentError(f"the parameters of `{kernel.name}` have changed, so launch it anew")
        program = program.around(kernel) if isinstance(program, Hosted) else kernel
        arrays = launch.arrays[: request.given]
        bound = _Bound(request.values, arrays, request.slots, launch.views, launch.overlaps, launch.flags_left)
        return Launched(kernel, self.call), program, *_settled(kernel, program, self.call, bound, launch.core_type)


def _signature(program: Program) -> list[tuple[object, ...]]:
    return [(item.name, item.kind, item.dtype, item.size_bytes) for item in program.parameters]


def launch(kernel: KernelProgram, call: Call, options: Options) -> Run:
    device = call.device or arguments.device_of([*call.positional, *_named_values(call)])
    memory = GlobalMemory(device, call.has_spare_bytes)
    if memory.device:
        kernel = _on(memory.device, kernel, options)
    program = hosted(kernel, call.runtime, len(call.positional), call.named)
    values = arguments.bind(program, call.positional, call.named, memory, copies=options.values)
    core_type = call.grid.core_type or program.likely_core_type()
    if call.grid.blocks is not None:
        call = call._replace(grid=call.grid._replace(blocks=_listed(call.grid.blocks)))
    if memory.device:
        memory.device.launches.make_room()
    origin = Launched(kernel, call._replace(positional=(), named={}, device=None))
    while True:
        try:
            request, settled = _settled(kernel, program, call, _Bound.of(values, memory), core_type)
            run = execute(program, request, settled, options, origin)
            break
        except NeedsRuntime:
            program = Hosted(program, Runtime())
        except WrongCoreType as correction:
            core_type = correction.core_type
        except NeedsAllocation as reached:
            memory.follow(reached.pointer, [value for value in values if isinstance(value, bytes)])
    if memory.device:
        if (findings := memory.device.precedents.findings(record_of(run))) is not None:
            run = Run(record_of(run), findings)
        if (final := record_of(run).final_arrays) is not None:
            memory.write_back(final)
        is_repeatable = kernel.is_pure and not record_of(run).cut_short
        memory.device.note_launch(run, _again(program, request, settled, options, origin) if is_repeatable else None)
    return run


def _named_values(call: Call) -> Iterable[object]:
    return call.named.values() if isinstance(call.named, Mapping) else ()


def _on(device: DeviceState, program: KernelProgram, options: Options) -> KernelProgram:
    if program.target.name != device.target.name:
        raise ArgumentError(
            f"`{program.name}` is for {program.target.name}, but its arguments are on an {device.target.name} device; "
            "give the kernel and the device the same `arch`"
        )
    if not options.values:
        raise ArgumentError("a launch with values=False cannot change a device's arrays; pass it NumPy arrays")
    return program.on(device.target)


def _settled(
    kernel: KernelProgram, program: Program, call: Call, bound: _Bound, core_type: str
) -> tuple[Request, Launch]:
    arrays, grid = bound.arrays, call.grid
    names = [array.name for array in arrays]
    request = Request(bound.values, names, max_seconds=call.max_scalar_seconds, given=len(arrays), slots=bound.slots)
    request = replace(request, inferred=not grid.core_type)
    if plan := program.host_plan(request, [array.data for array in arrays]):
        arrays = arguments.prepared(arrays, plan.arrays)
    block_dim = _block_dim(program, plan.block_dim if plan else None, grid.block_dim)
    if size_bytes := kernel.system_workspace_bytes(block_dim):
        zeros = np.zeros(size_bytes, U8)
        zeros.flags.writeable = False
        arrays += (GlobalArray(SYSTEM_WORKSPACE, zeros, U8, zeros.shape),)
    names = [array.name for array in arrays]
    request = replace(request, array_names=names, block_dim=block_dim, core_type=core_type)
    sample = _sample(grid.blocks, block_dim)
    settled = Launch(
        program.name,
        program.target,
        core_type,
        len(sample.blocks) if sample else block_dim,
        arrays,
        program.sources,
        call.tables,
        program.language,
        views=bound.views,
        sample=sample,
        overlaps=bound.overlaps,
        flags_left=bound.flags_left,
        cautions=call.cautions,
    )
    return program.prepare(request.localized(), settled) if isinstance(program, Hosted) else (request, settled)


def _block_dim(program: Program, own: int | None, given: int | None) -> int:
    highest = program.target.max_block_dim
    if own is None:
        return 1 if given is None else whole_number("block_dim", given, highest, lowest=1)
    if given is not None and whole_number("block_dim", given, highest, lowest=1) != own:
        raise ArgumentError(
            f"block_dim is {given}, but the host wrapper `{program.name}` launches {own} blocks; leave it out"
        )
    return whole_number(f"the block_dim that `{program.name}` launches with", own, highest, lowest=1)


def _listed(blocks: object) -> Sequence[int]:
    if isinstance(blocks, range):
        return blocks
    if isinstance(blocks, str | bytes) or not isinstance(blocks, Iterable):
        raise ArgumentError(f"blocks must list the numbers of some blocks, such as [0, 4095], not {shown(blocks)}")
    return list(blocks)


def _sample(blocks: Iterable[int] | None, block_dim: int) -> Sample | None:
    if blocks is None:
        return None
    chosen = sorted({whole_number("each of blocks", block, block_dim - 1) for block in blocks})
    if not chosen:
        raise ArgumentError("blocks is empty; leave it out to run them all")
    return Sample(tuple(chosen), block_dim) if len(chosen) < block_dim else None


def _again(program: Program, request: Request, settled: Launch, options: Options, origin: Launched) -> Again:
    """Keep all that it takes to repeat a launch, but for its arrays' bytes."""
    emptied = tuple(replace(array, data=_NO_BYTES) for array in settled.arrays)
    quietly = options._replace(memory=None, progress=False, prints=False)
    return partial(
        _repeat, program, replace(request, variables=_NO_VARIABLES), replace(settled, arrays=emptied), quietly, origin
    )


def _repeat(
    program: Program, request: Request, emptied: Launch, options: Options, origin: Launched, inputs: Sequence[Array]
) -> Run:
    arrays = tuple(replace(array, data=data) for array, data in zip(emptied.arrays, inputs, strict=True))
    return execute(program, request, replace(emptied, arrays=arrays), options, origin)

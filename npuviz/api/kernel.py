"""Kernels, and launching them."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import overload

import numpy as np

from npuviz import targets
from npuviz.api import arguments
from npuviz.api.execution import Interrupted as Interrupted
from npuviz.api.execution import Options
from npuviz.api.launching import Call, Grid, launch
from npuviz.api.limits import MemoryLimit
from npuviz.api.pypto_runtime import Runtime
from npuviz.api.run import Run
from npuviz.engine.checkpoints import HISTORY_BYTES
from npuviz.engine.schedule import Schedule
from npuviz.frontends.program import KernelProgram
from npuviz.frontends.python.program import PythonProgram
from npuviz.util import source_files
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import positive_number, whole_number
from npuviz.util.phrases import listed


class Kernel:
    """A kernel that is ready to launch. It comes from `npuviz.load` or `@npuviz.kernel`."""

    def __init__(self, program: KernelProgram, preset: Call | None = None) -> None:
        self._program = program
        self._preset = preset or Call((), {})  # for what `launch` has no option

    def __repr__(self) -> str:
        return f"<npuviz.Kernel {arguments.signature(self._program)} for {self._program.target.name}>"

    def __call__(self, *_: object, **__: object) -> None:
        raise ArgumentError(f"a kernel is launched, not called: use `{self._program.name}.launch(...)`")

    def reload(self) -> "Kernel":
        """Read the kernel's files again, and build it from them. If that fails, it stays as it was."""
        self._program = self._program.reloaded()
        return self

    def launch(
        self,
        *positional: object,
        args: Mapping[str, object] | None = None,
        block_dim: int | None = None,
        blocks: Iterable[int] | None = None,
        core_type: str | None = None,
        runtime: Runtime | None = None,
        values: bool = True,
        schedule: str = "estimated",
        seed: int | None = None,
        max_steps: int | None = None,
        max_scalar_seconds: float = 5.0,
        max_memory_bytes: int | None = None,
        history_bytes: int = HISTORY_BYTES,
        progress: bool = True,
        **unknown: object,
    ) -> Run:
        """Run the kernel to its end, and give the run, rewound to its start.

        Args:
            positional: its arguments: NumPy arrays, DataArrays, CPU torch tensors and numbers. They are only read.
                The arrays of an `npuviz.Device` are changed in place, and the launch is then on that device.
            args: the same, by parameter name.
            block_dim: the number of blocks; 1 if left out. A host wrapper sets its own.
            blocks: the numbers of the only blocks to run, for a grid that is too large to run whole.
            core_type: "vector", "cube" or "mix"; inferred if left out.
            runtime: the symbols and the start flag, for a kernel that reads PyPTO's runtime.
            values: False skips the arithmetic. The run then has its timeline and most findings, but no values.
            schedule: "estimated" orders instructions by their estimated times. "random" gives them random times, and
                so another legal order; the timeline's cycles then mean nothing.
            seed: picks the random schedule; 0 if left out.
            max_steps: stop with a `limit` finding after this many instructions on all cores together; if left out,
                2,000,000 for C++ and 500,000 for Python, which is slower to issue them; twice that without values.
            max_scalar_seconds: the same for scalar code that runs about this long without a batch of instructions, or
                that polls memory which nothing changes.
            max_memory_bytes: the same once the launch takes this much; if left out, three quarters of what is free.
            history_bytes: the most that is kept for going back. Less makes seeking slower, and changes nothing else.
            progress: whether a launch that takes over a second shows a bar, in a notebook or a terminal.
        """
        program = self._program
        for name, value in unknown.items():
            is_parameter = any(parameter.name == name for parameter in program.parameters)
            advice = (
                f"pass the kernel's own parameter as args={{{name!r}: ...}}" if is_parameter else f"got {value!r:.40}"
            )
            raise ArgumentError(f"launch has no option `{name}`; {advice}")
        if core_type not in (None, "mix", *program.target.kinds):
            raise ArgumentError(f'core_type must be "vector", "cube" or "mix", not {core_type!r}')
        positive_number("max_scalar_seconds", max_scalar_seconds, below=10**9, allow_bool=True)
        values = _switch("values", values)
        if max_steps is None:
            max_steps = program.usual_max_steps * (1 if values else 2)
        if max_memory_bytes is not None:
            max_memory_bytes = whole_number("max_memory_bytes", max_memory_bytes, lowest=1)
        options = Options(
            whole_number("max_steps", max_steps, lowest=1),
            _schedule(schedule, seed),
            values,
            whole_number("history_bytes", history_bytes),
            MemoryLimit(max_memory_bytes),
            _switch("progress", progress),
        )
        if options.memory and values:
            options.memory.admit([*positional, *(args.values() if isinstance(args, Mapping) else ())])
        grid, named = Grid(block_dim, core_type, blocks), {} if args is None else args
        call = self._preset._replace(
            positional=positional, named=named, grid=grid, runtime=runtime, max_scalar_seconds=float(max_scalar_seconds)
        )
        _warn_of_changes(program)
        return launch(program, call, options)


def _warn_of_changes(program: KernelProgram) -> None:
    if files := source_files.changed(program.files_read):
        words = (
            f"{listed(files)} {'has' if len(files) == 1 else 'have'} changed since `{program.name}` was loaded, "
            "and this launch runs the old text. Call `kernel.reload()` first, or load it again"
        )
        # With no registry, it is given at every launch, and not only at the first from its line.
        caller = inspect.stack(0)[2]
        warnings.warn_explicit(words, UserWarning, caller.filename, caller.lineno)


def program_of(kernel: Kernel) -> KernelProgram:
    """For npuviz's own packages: what lies behind a kernel, which users are not offered."""
    return kernel._program  # noqa: SLF001


def _schedule(name: object, seed: object) -> Schedule:
    if not isinstance(name, str) or name not in ("estimated", "random"):
        raise ArgumentError(f'schedule must be "estimated" or "random", not {name!r}')
    if name == "random":
        return Schedule(0 if seed is None else whole_number("seed", seed, 2**64 - 1))
    if seed is not None:
        raise ArgumentError('a seed has an effect only with schedule="random"')
    return Schedule()


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ArgumentError(
            f"the option `{name}` must be True or False, not {value!r:.40}; "
            f"pass a parameter of that name as args={{{name!r}: ...}}"
        )
    return bool(value)


def load(
    path: str | os.PathLike[str],
    entry: str | None = None,
    *,
    arch: str | targets.Chip = "a2a3",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] | None = None,
    auto_sync: bool = True,
    max_source_bytes: int = 16 << 20,
    max_compile_seconds: float = 30.0,
    max_compile_bytes: int = 2 << 30,
) -> Kernel:
    """Compile a PTO C++ or Ascend C file, as it is. Its includes tell which.

    Args:
        path: the source file, with any extension.
        entry: a kernel, a template instance such as "add<half, 64>", or a host wrapper that uses `<<<>>>`.
            It may be left out where the file has one kernel.
        arch: "a2a3", "a5", a real chip such as "910B3", or an `npuviz.Chip`.
        defines: macros, as for `-D`.
        include_dirs: folders, as for `-I`.
        auto_sync: for Ascend C, whether the compiler's automatic sync is on, as `--cce-auto-sync` is by default.
        max_source_bytes: refuse a file that is larger than this, together with the files of yours that it includes.
        max_compile_seconds: give up once the compiler has used this much processor time.
        max_compile_bytes: the same for the memory that compiling takes.
    """
    from npuviz.frontends.cpp.compile_limits import CompileLimits
    from npuviz.frontends.cpp.program import CppProgram  # loads wasmtime

    target, limits = targets.by_name(arch), CompileLimits(max_source_bytes, max_compile_seconds, max_compile_bytes)
    if not isinstance(auto_sync, bool | np.bool_):
        raise ArgumentError(f"auto_sync must be True or False, not {auto_sync!r:.40}")
    defines = {} if defines is None else defines
    return Kernel(CppProgram(path, entry, target, defines, include_dirs or (), limits, bool(auto_sync)))


@overload
def kernel(function: Callable[..., object], /, *, arch: str | targets.Chip = "a2a3") -> Kernel: ...
@overload
def kernel(*, arch: str | targets.Chip = "a2a3") -> Callable[[Callable[..., object]], Kernel]: ...
def kernel(
    function: Callable[..., object] | None = None, /, *, arch: str | targets.Chip = "a2a3"
) -> Kernel | Callable[[Callable[..., object]], Kernel]:
    """Make a kernel of a function that uses `npuviz.pto`: `@npuviz.kernel` or `@npuviz.kernel(arch="a5")`."""
    target = targets.by_name(arch)
    if function is None:
        return lambda decorated: Kernel(PythonProgram(decorated, target))
    return Kernel(PythonProgram(function, target))

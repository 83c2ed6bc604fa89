"""Runs a program whose arguments are settled."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from npuviz.api.limits import OUT_OF_MEMORY, MemoryLimit, SpinLimit
from npuviz.api.progress import Progress
from npuviz.api.run import Run, record_of
from npuviz.api.witness import Witness
from npuviz.engine.checkpoints import HISTORY_BYTES, Checkpoints
from npuviz.engine.choice import new_scheduler
from npuviz.engine.compiled.copier import Misread
from npuviz.engine.compiled.scheduler import CompiledScheduler
from npuviz.engine.compiled.windows import Windows
from npuviz.engine.schedule import Schedule
from npuviz.engine.scheduler import Scheduler, Watch
from npuviz.engine.state import Snapshot, State
from npuviz.engine.valueless import UnknownValue, Valueless
from npuviz.frontends.program import ArrayArgument, KernelProgram, NeedsAllocation, Program, Request, WrongCoreType
from npuviz.frontends.pypto.context import NeedsRuntime
from npuviz.isa.base import Instruction, Problem
from npuviz.isa.dtypes import U8
from npuviz.isa.operands import array_address
from npuviz.isa.rows import Rows
from npuviz.query import printed
from npuviz.record.garbage import Garbage
from npuviz.record.launch import GlobalArray, Launch, Sample
from npuviz.record.steps import Hold, Record
from npuviz.record.variables import Variables
from npuviz.util.collector import no_full_collections
from npuviz.util.errors import Error, UnsupportedError

_LONG_STEPS = 200_000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a launch. `run` holds the steps that were done."""

    def __init__(self, run: Run) -> None:
        super().__init__(
            f"the launch was interrupted after {record_of(run).steps:,} steps; the kernel can be launched again, "
            "and this exception's `run` (in a notebook, `sys.last_value.run`) holds those steps"
        )
        self.run = run

    def _render_traceback_(self) -> list[str]:
        return [f"Interrupted: {self}"]


class Options(NamedTuple):
    """Those of `Kernel.launch`, checked."""

    max_steps: int
    schedule: Schedule = Schedule()
    values: bool = True
    history_bytes: int = HISTORY_BYTES
    memory: MemoryLimit | None = None  # None for the usual one
    progress: bool = True
    follows_unknowns: bool = False  # with no values, the program has been found to read some
    prints: bool = True  # whether what the kernel prints is shown


class Origin(Protocol):
    """What was launched."""

    @property
    def kernel(self) -> KernelProgram: ...

    def edited(
        self, sources: Mapping[str, str], program: Program, request: Request, launch: Launch
    ) -> "tuple[Origin, Program, Request, Launch]":
        """Build the kernel from other text, and give it the same arguments."""


def execute(program: Program, request: Request, launch: Launch, options: Options, origin: Origin | None = None) -> Run:
    try:
        return _execute(program, request, launch, options, origin)
    except UnknownValue:
        if not program.is_pure:
            raise
    return _execute(program, request, launch, options._replace(follows_unknowns=True), origin)


def _execute(program: Program, request: Request, launch: Launch, options: Options, origin: Origin | None) -> Run:
    if options.schedule.seed is not None:
        launch = replace(launch, target=replace(launch.target, costs=replace(launch.target.costs, basis="random")))
    launcher = Launcher(program, replace(request, variables=Variables(launch.cores)), launch, options, origin)
    progress, memory = Progress(launch, options.max_steps), options.memory or MemoryLimit(None)

    def new_watch() -> Watch:
        spin = SpinLimit(request.max_seconds, launch.arrays)

        def watch(latest: Rows[Instruction], steps: int, blocks_done: int) -> Problem | None:
            if options.progress:
                progress.update(latest, steps, blocks_done)
            return memory.problem(steps) or spin.problem(latest)

        return watch

    attempts = _Attempts(launcher)
    try:
        with closing(progress), no_full_collections():
            attempts.run(new_watch)
    except KeyboardInterrupt:
        printed.show(record := attempts.scheduler.record(launcher.request.variables))
        raise Interrupted(Run(record)) from None
    except MemoryError:
        attempts.scheduler.stop(OUT_OF_MEMORY)
    record = attempts.scheduler.record(launcher.request.variables, launcher)
    if options.prints:
        printed.show(record)
    if record.steps > _LONG_STEPS:
        del attempts
        gc.collect()  # frees the front end's caches before the checks begin, and spares the first seek this pause
    return Run(record)


class _Attempts:
    """A launch starts again, with fewer windows, if its program has read out-of-date bytes through one."""

    def __init__(self, launcher: "Launcher") -> None:
        self._launcher, self._windows = launcher, Windows()
        self.scheduler = launcher.scheduler(self._windows)

    def run(self, new_watch: Callable[[], Watch | None] = lambda: None) -> None:
        while True:
            try:
                return self.scheduler.run(new_watch())
            except Misread as misread:
                self._windows = self._windows.without(misread.place)
            except Error:  # the program may have come to what it is refused by such a read, not yet checked
                if not (isinstance(self.scheduler, CompiledScheduler) and self.scheduler.has_given_windows):
                    raise
                self._windows = Windows(are_barred=True)
            self.scheduler = self._launcher.scheduler(self._windows)


@contextmanager
def _as_first_launched() -> Iterator[None]:
    """A first launch starts again when it finds that it needs more. A later one has nothing to start from."""
    try:
        yield
    except (NeedsAllocation, NeedsRuntime, WrongCoreType):
        raise UnsupportedError(
            "the kernel now needs memory or a kind of core that this launch did not have; launch it anew"
        ) from None


@dataclass(frozen=True)
class Launcher:
    """All that it takes to run a launch, and to run it again in another order."""

    program: Program
    request: Request
    launch: Launch
    options: Options
    origin: Origin | None = None

    @property
    def files_read(self) -> Mapping[str, str] | None:
        return self.origin.kernel.files_read if self.origin else None

    def _state(self) -> State:
        if not self.options.values:
            return Valueless(self.launch, stands_in=self.options.follows_unknowns)
        return Checkpoints(
            self.launch.target, Snapshot.before(self.launch), Garbage(), self.options.history_bytes, replaying=False
        )

    def scheduler(self, windows: Windows) -> Scheduler[Any]:
        launch, options = self.launch, self.options
        streams = self.program.streams(replace(self.request, follows_unknowns=options.follows_unknowns))
        return new_scheduler(
            launch,
            lambda core: streams(launch.cores[core]),
            self._state(),
            options.max_steps,
            options.schedule,
            # A Python kernel's own code takes most of its time, and may not be run a second time.
            windows if self.program.is_pure else None,
        )

    def holding(self, hold: Hold, max_steps: int | None = None) -> Record:
        schedule = replace(self.options.schedule, hold=hold)
        options = self.options._replace(schedule=schedule, max_steps=max_steps or self.options.max_steps)
        return replace(self, options=options).again()

    def sharing(self, offsets: Mapping[int, int]) -> Record:
        arrays, first = list(self.launch.arrays), min(offsets)
        memory = np.zeros(max(offset + arrays[index].data.size for index, offset in offsets.items()), U8)
        for index, offset in offsets.items():
            memory[offset : offset + arrays[index].data.size] = arrays[index].data
        memory.flags.writeable = False
        arrays[first] = GlobalArray(arrays[first].name, memory, U8, memory.shape)
        moved = {array_address(index): array_address(first) + offset for index, offset in offsets.items()}
        values = [
            value._replace(pointer=moved.get(value.pointer, value.pointer))
            if isinstance(value, ArrayArgument)
            else value
            for value in self.request.values
        ]
        launch = replace(self.launch, arrays=tuple(arrays), overlaps=())
        return replace(self, request=replace(self.request, values=values), launch=launch).again()

    def unblocked(self, blocks: Sequence[int] | None, max_steps: int) -> Record:
        launch = self.launch
        if blocks is not None:
            sample = Sample(tuple(blocks), launch.sample.grid_size if launch.sample else launch.block_dim)
            launch = replace(launch, block_dim=len(blocks), sample=sample)
        options = self.options._replace(schedule=Schedule(unblocks=True), max_steps=max_steps, history_bytes=0)
        with _as_first_launched():
            return replace(self, launch=launch, options=options).again()

    def edited(self, sources: Mapping[str, str]) -> Record:
        if self.origin is None:
            raise UnsupportedError(f"`{self.launch.name}` was not built from source that can be edited")
        options = self.options._replace(schedule=replace(self.options.schedule, hold=None), prints=False)
        with _as_first_launched():
            origin, program, request, launch = self.origin.edited(sources, self.program, self.request, self.launch)
            return record_of(execute(program, request, launch, options, origin))

    def again(self) -> Record:
        again = replace(self, request=replace(self.request, variables=Variables(self.launch.cores)))
        attempts = _Attempts(again)
        attempts.run()
        return attempts.scheduler.record(again.request.variables, again)

    def witness(self, original: Record, swapped: Record, order: str) -> Witness:
        return Witness(swapped, Run(original), order)

"""Everything that happened in a launch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from npuviz.isa.base import Flag, Instruction, Remark, Stack
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Tile
from npuviz.isa.rows import Rows
from npuviz.record.garbage import Garbage
from npuviz.record.launch import Launch
from npuviz.record.own_code import OwnCode


class FlagSetting(NamedTuple):
    """One setting of a flag on one core."""

    core: int
    flag: Flag
    setters: tuple[int, ...]  # steps; several where cores signal together


class CoreRemark(NamedTuple):
    core: int
    issued: int  # instructions that the core had issued by then
    remark: Remark


class Issue(NamedTuple):
    """Names an instruction in a way that holds across schedules."""

    core: int
    issued: int  # its position in the core's program


class Hold(NamedTuple):
    """Keep one instruction from completing until another has, or until nothing else can run."""

    slow: Issue
    until: Issue | None
    patience_steps: int  # let go after this many other steps, since a core that polls can always run


class Relaunch(Protocol):
    """Runs the same launch again."""

    @property
    def files_read(self) -> Mapping[str, str] | None:
        """The text that the kernel's files had on disk when they were read; None if `edited` cannot build it."""

    def holding(self, hold: Hold, max_steps: int | None = None) -> "Record":
        """Keep to the first run's schedule, but for one instruction."""

    def sharing(self, offsets: Mapping[int, int]) -> "Record":
        """Put some arrays in one memory, at these offsets. The first of them then stands for it."""

    def unblocked(self, blocks: Sequence[int] | None, max_steps: int) -> "Record":
        """Let a wait pass whenever nothing else can run, to see the rest of the program. Runs only these blocks."""

    def edited(self, sources: Mapping[str, str]) -> "Record":
        """Build the kernel with this text for some of its files, and launch that. No file or device changes."""

    def witness(self, original: "Record", swapped: "Record", order: str) -> Any:
        """Make the public object for a run in which two accesses came in the other order."""


class Variables(Protocol):
    """The program's scalar variables."""

    def at(self, core: int, issued: int) -> Sequence[Mapping[str, bool | int | float | str]]:
        """Give them as they were when an instruction was issued: one mapping for each frame of its stack."""


@dataclass(frozen=True, eq=False)
class Record:
    """A table with one row per issued instruction.

    The first `steps` rows are the instructions that completed, in that order, so their row is their step. The rest
    never did, and are in program order per pipe. Times are in cycles, and -1 where they never came.
    """

    launch: Launch
    steps: int
    instructions: Sequence[Instruction]
    core: Array
    issued: Array  # position in its core's program
    start: Array  # when it came to the head of its pipe
    end: Array
    setter: Array  # for a wait, the step of the last set that it took; else -1
    joint_setters: Mapping[int, tuple[int, ...]]  # all the setters, for the waits that have several
    untaken_sets: Sequence[FlagSetting]
    unfinished_cores: frozenset[int]  # whose program did not reach its end
    bindings: Mapping[int, Mapping[tuple[str, str], tuple[Tile, Tile]]]  # first and last, by core and variable
    remarks: Sequence[CoreRemark]
    garbage: Garbage
    final_arrays: Sequence[Array] | None  # None if the launch was interrupted, perhaps within a step
    cut_short: bool  # a limit or an interrupt stopped it, so what is left over proves nothing
    relaunch: Relaunch | None = None
    variables: Variables | None = None
    has_values: bool = True  # if not, there is no memory to look at, and `final_arrays` is None
    checkpoints: object = None  # the engine's own, from the launch; without them, its History makes new ones

    def setters(self, row: int) -> tuple[int, ...]:
        """Give the steps whose sets a completed wait took."""
        return self.joint_setters.get(row, (int(self.setter[row]),) if self.setter[row] >= 0 else ())

    @cached_property
    def _by_core(self) -> tuple[Array, Array]:
        cores = len(self.launch.cores)
        order = np.argsort(self.core.astype(np.min_scalar_type(cores)), kind="stable")  # narrow types sort by radix
        return order, np.r_[0, np.cumsum(np.bincount(self.core, minlength=cores))]

    def rows_of(self, core: int, pipe: str | None = None) -> Array:
        """Give the rows of a core, or of one of its pipes, in increasing order."""
        order, bounds = self._by_core
        rows: Array = order[bounds[core] : bounds[core + 1]]
        if pipe is None:
            return rows
        if (core, pipe) not in self._pipe_rows:
            self._pipe_rows[core, pipe] = rows[self.pipe[rows] == pipe]
        return self._pipe_rows[core, pipe]

    def steps_of(self, core: int, pipe: str | None = None) -> Array:
        rows = self.rows_of(core, pipe)
        return rows[: np.searchsorted(rows, self.steps)]

    @cached_property
    def _pipe_rows(self) -> dict[tuple[int, str], Array]:
        return {}

    @cached_property
    def rows(self) -> Rows[Instruction]:
        """`instructions` as columns, with the templates in order of first row. Long loops of any sort have very few."""
        return Rows.of(self.instructions)

    @cached_property
    def forms(self) -> tuple[list[Instruction], Array]:
        """The instructions but for their values and addresses in global memory, and each row's index among them."""
        return self.rows.forms()

    @cached_property
    def pipe(self) -> Array:
        return self.rows.column(lambda template: template.pipe, object)

    @cached_property
    def works(self) -> Array:
        """Whether each row does more than synchronise."""
        return self.rows.column(lambda template: template.works)

    @cached_property
    def working_functions(self) -> set[tuple[str, str]]:
        """The (file, function) pairs that lead to some access, as a helper that only synchronises does not."""
        return {(frame.file, frame.function) for item in self.rows.templates if item.accesses for frame in item.stack}

    @cached_property
    def own_code(self) -> OwnCode:
        return OwnCode(self.rows.templates, self.launch.sources)

    @cached_property
    def shared_callers(self) -> Stack:
        """The calls that lead to every instruction, and so tell none apart."""
        return callers_of_all(self.rows.templates)

    @cached_property
    def launch_number(self) -> Array:
        """Which of a host wrapper's launches each row is part of, from 0. A step between two is the earlier's."""
        begins = self.rows.column(lambda template: template.between_launches and bool(template.waits))
        if not begins.any():
            return np.zeros(len(begins), np.int64)
        places = self.core << 40 | self.issued
        starts = np.sort(places[begins])
        return np.asarray(np.searchsorted(starts, places) - np.searchsorted(starts, self.core << 40))

    @cached_property
    def first_time(self) -> int:
        """When the kernel's code started: the time before it is the launch's overhead."""
        started, firsts = self.start[self.start >= 0], np.flatnonzero((self.issued == 0) & (self.start >= 0)).tolist()
        begun = [self.start.item(row) - self.instructions[row].scalar_cycles for row in firsts]
        return min([int(started.min()), *begun]) if len(started) else 0

    def time_at(self, position: int) -> int:
        """Give the time once this many steps are done."""
        return int(self.end[position - 1]) if position else self.first_time


def callers_of_all(instructions: Iterable[Instruction]) -> Stack:
    stacks = {instruction.stack[1:] for instruction in instructions if instruction.stack}
    shared = min(stacks, key=len, default=())
    while shared and any(stack[-len(shared) :] != shared for stack in stacks):
        shared = shared[1:]
    return shared

"""Runs every core's program against its pipes and flags, in order of estimated time.

This is what the two schedulers share: blocks, signals between cores, remarks and the record. The order of steps is
worked out by plain_scheduler.py, or for long C++ kernels by its twin in compiled/.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from npuviz.engine.checkpoints import Checkpoints
from npuviz.engine.routing import Router
from npuviz.engine.state import State
from npuviz.engine.waves import Waves
from npuviz.isa.base import Binding, Flag, Instruction, Problem, Remark, Signal, Stack, Stream
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access, Tile
from npuviz.isa.rows import Rows
from npuviz.record.launch import Launch
from npuviz.record.steps import CoreRemark, FlagSetting, Record, Relaunch, Variables

# After each round, it is given that round's steps, and how many steps and blocks are done. A Problem stops the launch.
Watch = Callable[[Rows[Instruction], int, int], Problem | None]


class AnyCore(Protocol):
    index: int
    stream: Stream
    clock: int
    issued: int
    queued: int
    done: bool


_C = TypeVar("_C", bound=AnyCore)


class Table(NamedTuple):
    """Those of a Record's fields that a scheduler keeps in its own way."""

    steps: int
    instructions: Sequence[Instruction]
    core: Array
    issued: Array
    start: Array
    end: Array
    setter: Array
    joint_setters: Mapping[int, tuple[int, ...]]
    untaken_sets: Sequence[FlagSetting]


class Scheduler(ABC, Generic[_C]):
    """One launch. Call `run`, then `record` once, which also works after `run` was interrupted."""

    def __init__(self, launch: Launch, open_stream: Callable[[int], Stream], state: State, max_steps: int) -> None:
        self._launch = launch
        self._open_stream = open_stream
        self._max_steps = max_steps
        self._state = state
        self._router = Router(launch.cores)
        self._per_block = launch.per_block
        self._waves = Waves(launch.block_dim, launch.per_block, launch.target.resident_blocks(launch.core_type))
        self._launch_ends: dict[tuple[Instruction, tuple[Access, ...]], Instruction] = {}
        self._cores: dict[int, _C] = {}
        self._early_tokens: dict[int, list[FlagSetting]] = defaultdict(list)  # for cores that have not started
        self._bindings: dict[int, dict[tuple[str, str], tuple[Tile, Tile]]] = defaultdict(dict)
        self._remarks: list[CoreRemark] = []
        self._halted: set[int] = set()
        self._stopped = False
        self._completed = False

    @abstractmethod
    def _rounds(self) -> Iterator[Sequence[Instruction]]:
        """Do all the steps, and give each round of them but the last."""

    @abstractmethod
    def _position(self) -> int:
        """Bring the state up to date, and give the number of steps that are done."""

    @abstractmethod
    def _last_step(self) -> tuple[int, Stack]:
        """Give its core and its call stack."""

    @abstractmethod
    def _new_core(self, index: int, now: int) -> _C: ...

    @abstractmethod
    def _issue(self, core: _C, reply: bytes) -> None:
        """Let the program run ahead until it has to wait: for its own pipe, room in a queue, or a place on the chip."""

    @abstractmethod
    def _deliver(self, core: _C, flag: Flag, setters: tuple[int, ...], arrival: int) -> None: ...

    @abstractmethod
    def _table(self) -> Table: ...

    def run(self, watch: Watch | None = None) -> None:
        try:
            with np.errstate(all="ignore"):
                self._start_blocks(self._launch.target.costs.launch_cycles)
                for latest in self._rounds():
                    self._state.passed(position := self._position())
                    problem = watch and watch(Rows.of(latest), position, self._waves.finished_blocks)
                    if problem and not self._stopped:
                        self.stop(problem)
            self._completed = True
        finally:
            for core in self._cores.values():
                core.stream.close()

    def stop(self, problem: Problem) -> None:
        """Issue nothing more, and report why at the latest step."""
        core, stack = self._last_step()
        issued = self._cores[core].issued if core in self._cores else 0
        self._remarks.append(CoreRemark(core, issued, Remark(problem, stack, "launch")))
        self._stop_issuing()

    def _stop_issuing(self) -> None:
        self._stopped = True

    def _start_blocks(self, now: int) -> None:
        while not self._stopped and (block := self._waves.admit()) is not None:
            indices = self._launch.block_mates(block * self._per_block)
            if indices[0] in self._cores:  # it is back for a wrapper's next launch
                cores = [self._cores[index] for index in indices if not self._cores[index].done]
                for core in cores:
                    core.clock = max(core.clock, now)
            else:
                cores = [self._start_core(index, now) for index in indices]
            for core in cores:
                self._issue(core, b"")

    def _start_core(self, index: int, now: int) -> _C:
        core = self._cores[index] = self._new_core(index, now)
        for token in self._early_tokens.pop(index, ()):
            self._deliver(core, token.flag, token.setters, now)
        return core

    def _gives_up_its_place(self, core: _C, instruction: Instruction) -> bool:
        """Between a wrapper's launches, blocks that have had no place yet come first."""
        if not (instruction.between_launches and instruction.waits and self._waves.is_crowded):
            return False
        self._waves.rest(core.index // self._per_block)
        return True

    def _bind(self, core: _C, binding: Binding) -> None:
        bindings, key = self._bindings[core.index], (binding.tile.name, binding.tile.declared)
        bindings[key] = (bindings[key][0] if key in bindings else binding.tile, binding.tile)

    def _remark(self, core: _C, remark: Remark) -> None:
        self._remarks.append(CoreRemark(core.index, core.issued, remark))
        if remark.halts:
            self._halted.add(core.index)
        if remark.halts == "launch":
            self._stop_issuing()

    def _exceed(self, core: _C, instruction: Instruction) -> None:
        problem = Problem(
            "limit",
            f"the launch was stopped after {self._max_steps:,} instructions; this may be an endless loop",
            "check the loop's condition, or pass a larger `max_steps` to `launch`",
        )
        self._remark(core, Remark(problem, instruction.stack, "launch"))

    def _send(self, core: _C, signal: Signal, step: int, now: int) -> None:
        if signal.route == "self":
            self._deliver(core, signal.flag, (step,), now)
            return
        arrival = now + self._launch.target.costs.cross_core_cycles
        for token in self._router.send(core.index, signal, step):
            if token.core in self._cores:
                self._deliver(self._cores[token.core], token.flag, token.setters, arrival)
            else:
                self._early_tokens[token.core].append(token)

    def _as_completed(self, core: _C, instruction: Instruction) -> Instruction:
        """Give what to run in place of an instruction whose data picks its bytes, or that ends a launch.

        The second clobbers what its core has written. Cores that wrote alike share it.
        """
        self._position()
        if instruction.resolve:
            return self._state.resolved(core.index, instruction)
        key = instruction, self._state.written_on(core.index)
        if key not in self._launch_ends:
            self._launch_ends[key] = replace(instruction, clobbers=key[1])
        return self._launch_ends[key]

    def _end_program(self, core: _C) -> None:
        core.done = True
        if not core.queued:
            self._retire(core)

    def _retire(self, core: _C) -> None:
        core.stream.close()
        block = core.index // self._per_block
        if self._waves.finish(block):
            self._retire_block(range(block * self._per_block, (block + 1) * self._per_block))

    def _retire_block(self, cores: range) -> None:
        self._state.retire(cores, self._position())

    def record(self, variables: Variables, relaunch: Relaunch | None = None) -> Record:
        table, state = self._table(), self._state
        finished = {core.index for core in self._cores.values() if core.done} - self._halted
        final = [state.array(index).data for index in range(len(self._launch.arrays))]
        return Record(
            launch=self._launch,
            **table._asdict(),
            unfinished_cores=frozenset(range(len(self._launch.cores))) - finished,
            bindings=dict(sorted(self._bindings.items())),
            remarks=self._remarks,
            garbage=state.garbage,
            final_arrays=final if self._completed and state.has_values else None,
            cut_short=self._stopped or not self._completed,
            relaunch=relaunch,
            variables=variables,
            has_values=state.has_values,
            checkpoints=state if isinstance(state, Checkpoints) else None,
        )

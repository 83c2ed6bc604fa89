"""Runs every core's program against its pipes and flags, in order of estimated time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from struct import Struct

import numpy as np

from npuviz.engine.bandwidth import SharedBandwidth
from npuviz.engine.checkpoints import Checkpoints
from npuviz.engine.cores import Pipe, RunningCore
from npuviz.engine.routing import Router
from npuviz.engine.schedule import Jitter, Schedule
from npuviz.engine.state import State
from npuviz.engine.waves import Waves
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Binding, Flag, Gate, Instruction, Problem, Remark, Stream
from npuviz.isa.operands import Access, Tile
from npuviz.record.launch import Launch
from npuviz.record.steps import CoreRemark, FlagSetting, Hold, Record, Relaunch, Variables

_ROW = Struct("5q")  # core, issued, start, end, setter
_ROUND_STEPS = 256

# Is given the instructions and the number of blocks that are done, after each round. A Problem stops the launch.
Watch = Callable[[Sequence[Instruction], int], Problem | None]


class Scheduler:
    """One launch. Call `run`, then `record` once, which also works after `run` was interrupted."""

    def __init__(
        self, launch: Launch, open_stream: Callable[[int], Stream], state: State, max_steps: int, schedule: Schedule
    ) -> None:
        self._launch = launch
        self._jitter = None if schedule.seed is None else Jitter(schedule.seed)
        self._hold, self._unblocks = schedule.hold, schedule.unblocks
        self._slowed: tuple[Pipe, int] | None = None  # the pipe that the hold has stopped, and the step when it did
        self._open_stream = open_stream
        self._max_steps = self._budget = max_steps
        self._issue_pipe = launch.target.issue_pipe
        self._issue_cycles = launch.target.costs.issue_cycles
        self._cross_core_cycles = launch.target.costs.cross_core_cycles
        self._state = state
        self._router = Router(launch.cores)
        self._per_block = launch.per_block
        self._waves = Waves(launch.block_dim, launch.per_block, launch.target.resident_blocks(launch.core_type))
        self._launch_ends: dict[tuple[Instruction, tuple[Access, ...]], Instruction] = {}
        self._cores: dict[int, RunningCore] = {}
        self._early_tokens: dict[int, list[FlagSetting]] = defaultdict(list)  # for cores that have not started
        self._heap: list[tuple[int, int, Pipe]] = []
        self._bandwidth = SharedBandwidth(launch.target.costs, [array.data.size for array in launch.arrays], self._heap)
        self._now = 0
        self._instructions: list[Instruction] = []
        self._rows = bytearray()
        self._joint_setters: dict[int, tuple[int, ...]] = {}
        self._bindings: dict[int, dict[tuple[str, str], tuple[Tile, Tile]]] = defaultdict(dict)
        self._remarks: list[CoreRemark] = []
        self._halted: set[int] = set()
        self._stopped = False
        self._completed = False

    def run(self, watch: Watch | None = None) -> None:
        try:
            with np.errstate(all="ignore"):
                self._start_blocks(self._launch.target.costs.launch_cycles)
                while self._hold and self._pending():
                    self._advance_holding(self._hold)
                while self._advance():
                    self._state.passed(len(self._instructions))
                    problem = watch and watch(self._instructions, self._waves.finished_blocks)
                    if problem and not self._stopped:
                        self.stop(problem)
            self._completed = True
        finally:
            for core in self._cores.values():
                core.stream.close()

    def stop(self, problem: Problem) -> None:
        """Issue nothing more, and report why at the latest step."""
        core, stack = (self._last_row()[0], self._instructions[-1].stack) if self._rows else (0, ())
        issued = self._cores[core].issued if core in self._cores else 0
        self._remarks.append(CoreRemark(core, issued, Remark(problem, stack, "launch")))
        self._stopped = True

    def _last_row(self) -> tuple[int, ...]:
        return _ROW.unpack(self._rows[-_ROW.size :]) if self._rows else ()

    def _advance(self) -> bool:
        """Do a round of steps, and say whether there may be more."""
        heap, bandwidth, complete = self._heap, self._bandwidth, self._complete
        for _ in range(_ROUND_STEPS):
            if (not heap or bandwidth.due <= heap[0][0]) and not self._pending():
                return False
            end, _, pipe = heappop(heap)
            complete(pipe, end)
        return True

    def _pending(self) -> bool:
        """Say whether anything will complete. If so, the next to do so is first on the heap."""
        if not self._heap or self._bandwidth.due <= self._heap[0][0]:
            self._bandwidth.settle()
        while not self._heap and self._unblocks and self._unblock():
            self._bandwidth.settle()
        return bool(self._heap)

    def _unblock(self) -> bool:
        """Let one blocked wait pass: the earliest in its program, and one within a core before one between cores."""
        blocked = [
            (flag.source == OTHER_CORES, pipes[0].queue[0][1], core.index, flag)
            for core in self._cores.values()
            for flag, pipes in core.waiters.items()
            if pipes and flag.event != INNER_EVENT
        ]
        if blocked:
            *_, index, flag = min(blocked)
            self._deliver(self._cores[index], flag, (), self._now)
        return bool(blocked)

    def _advance_holding(self, hold: Hold) -> None:
        now, _, pipe = heappop(self._heap)
        place = (pipe.core.index, pipe.queue[0][1])
        if place == hold.slow:
            self._slowed = (pipe, len(self._instructions))
        else:
            self._complete(pipe, now)
        if place == hold.until:
            self._hold = None
        if self._slowed:
            slowed, since = self._slowed
            if not self._hold or not self._pending() or len(self._instructions) - since > hold.patience_steps:
                self._hold = None
                heappush(self._heap, (now + 1, slowed.order, slowed))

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

    def _start_core(self, index: int, now: int) -> RunningCore:
        target = self._launch.target
        core = self._cores[index] = RunningCore(index, self._open_stream(index), now)
        for number, name in enumerate(target.kinds[self._launch.cores[index].kind].pipes):
            core.pipes[name] = Pipe(core, index * 64 + number, target.queue_depths[name])
        for token in self._early_tokens.pop(index, ()):
            core.tokens[token.flag].append((token.setters, now))
        return core

    def _issue(self, core: RunningCore, reply: bytes) -> None:
        """Let the program run ahead until it has to wait: for its own pipe, room in a queue, or a place on the chip."""
        while not self._stopped:
            held, core.held = core.held, None
            item = held or next(core.items, None)
            if isinstance(item, Instruction):
                if not held:
                    core.clock += item.scalar_cycles
                if item.between_launches and item.waits and self._waves.is_crowded and not held:
                    core.held = item
                    self._waves.rest(core.index // self._per_block)
                    return
                if item.fetched and item.resolve:
                    item = self._state.resolved(core.index, item)
                pipe = core.pipes[item.pipe]
                if len(pipe.queue) >= pipe.depth:
                    core.held = item
                    return
                if not self._budget:
                    self._exceed(core, item)
                    return
                self._budget -= 1
                pipe.queue.append((item, core.issued, core.clock))
                core.issued += 1
                core.queued += 1
                core.clock += self._issue_cycles
                if len(pipe.queue) == 1:
                    self._begin(pipe)
                if item.pipe == self._issue_pipe:
                    return
            elif isinstance(item, Binding):
                bindings, key = self._bindings[core.index], (item.tile.name, item.tile.declared)
                bindings[key] = (bindings[key][0] if key in bindings else item.tile, item.tile)
            elif item is not None:
                self._remark(core, item)
            elif core.index not in self._halted and (batch := core.stream.fetch(reply)):
                core.items = iter(batch)
            else:
                core.done = True
                if not core.queued:
                    self._retire(core)
                return

    def _remark(self, core: RunningCore, remark: Remark) -> None:
        self._remarks.append(CoreRemark(core.index, core.issued, remark))
        if remark.halts:
            self._halted.add(core.index)
            self._stopped = remark.halts == "launch"

    def _exceed(self, core: RunningCore, instruction: Instruction) -> None:
        problem = Problem(
            "limit",
            f"the launch was stopped after {self._max_steps:,} instructions; this may be an endless loop",
            "check the loop's condition, or pass a larger `max_steps` to `launch`",
        )
        self._remark(core, Remark(problem, instruction.stack, "launch"))

    def _begin(self, pipe: Pipe) -> None:
        """Start the instruction that has come to the head of a pipe."""
        instruction, _, issued_at = pipe.queue[0]
        pipe.ready = pipe.start = issued_at if issued_at > pipe.free_at else pipe.free_at
        pipe.setters = ()
        core = pipe.core
        for flag in instruction.waits:
            if tokens := core.tokens[flag]:
                setters, arrival = tokens.popleft()
                pipe.setters += setters
                pipe.ready = max(pipe.ready, arrival)
            else:
                pipe.needs += 1
                core.waiters[flag].append(pipe)
        if instruction.gate and not instruction.gate.is_open(core.bits):
            pipe.needs += 1
            core.gated.append((instruction.gate, pipe))
        if instruction.barrier == "core" and core.queued > 1:
            pipe.needs += 1
        if not pipe.needs:
            self._work(pipe, instruction, pipe.ready)

    def _release(self, pipe: Pipe, now: int) -> None:
        pipe.needs -= 1
        pipe.ready = max(pipe.ready, now)
        if not pipe.needs:
            self._work(pipe, pipe.queue[0][0], pipe.ready)

    def _work(self, pipe: Pipe, instruction: Instruction, start: int) -> None:
        if self._jitter:
            heappush(self._heap, (start + self._jitter.cycles(pipe.order), pipe.order, pipe))
        elif instruction.shared_bytes:
            self._bandwidth.start(instruction, self._now, start + instruction.cycles, pipe.order, pipe)
        else:
            heappush(self._heap, (start + instruction.cycles, pipe.order, pipe))

    def _deliver(self, core: RunningCore, flag: Flag, setters: tuple[int, ...], now: int) -> None:
        if waiters := core.waiters[flag]:
            pipe = waiters.popleft()
            pipe.setters += setters
            self._release(pipe, now)
        else:
            core.tokens[flag].append((setters, now))

    def _flip(self, core: RunningCore, gate: Gate, now: int) -> None:
        core.bits ^= gate.mask
        for waiting in [item for item in core.gated if item[0].is_open(core.bits)]:
            core.gated.remove(waiting)
            self._release(waiting[1], now)

    def _complete(self, pipe: Pipe, now: int) -> None:
        self._now = now
        core = pipe.core
        instruction, issued, _ = pipe.queue[0]
        step = len(self._instructions)
        if instruction.resolve:
            instruction = self._state.resolved(core.index, instruction)
        elif instruction.between_launches and instruction.sets:
            instruction = self._ending_launch(core, instruction)
        touches_memory = instruction.reads or instruction.writes or instruction.clobbers
        if touches_memory:
            reply = self._state.apply(step, core.index, instruction)
        else:
            reply = self._instructions[pipe.setters[0]].message if instruction.replies else b""
        self._instructions.append(instruction)
        setters = pipe.setters
        if len(setters) > 1:
            self._joint_setters[step] = setters
            setters = (max(setters),)
        self._rows += _ROW.pack(core.index, issued, pipe.start, now, setters[0] if setters else -1)
        pipe.queue.popleft()
        pipe.free_at = now
        core.queued -= 1
        if instruction.gate and instruction.gate.flips:
            self._flip(core, instruction.gate, now)
        if pipe.queue:
            self._begin(pipe)

        for signal in instruction.sets:
            if signal.route == "self":
                self._deliver(core, signal.flag, (step,), now)
                continue
            for token in self._router.send(core.index, signal, step):
                if token.core in self._cores:
                    self._deliver(self._cores[token.core], token.flag, token.setters, now + self._cross_core_cycles)
                else:
                    self._early_tokens[token.core].append(token)

        issuer = core.pipes[self._issue_pipe]
        if core.done:
            if not core.queued:
                self._retire(core)
        elif pipe is issuer or (core.held is not None and core.held.pipe == instruction.pipe):
            if core.clock < now:
                core.clock = now
            self._issue(core, reply)
        elif core.queued == 1 and issuer.queue and issuer.queue[0][0].barrier == "core":
            self._release(issuer, now)
        if not core.queued and (core.done or core.held):
            self._start_blocks(now + self._launch.target.costs.next_block_cycles)

    def _ending_launch(self, core: RunningCore, instruction: Instruction) -> Instruction:
        """Give the step as it clobbers what this core has written. Cores that wrote alike share it."""
        key = instruction, self._state.written_on(core.index)
        if key not in self._launch_ends:
            self._launch_ends[key] = replace(instruction, clobbers=key[1])
        return self._launch_ends[key]

    def _retire(self, core: RunningCore) -> None:
        core.stream.close()
        block = core.index // self._per_block
        if self._waves.finish(block):
            self._state.retire(range(block * self._per_block, (block + 1) * self._per_block), len(self._instructions))

    def record(self, variables: Variables, relaunch: Relaunch | None = None) -> Record:
        steps = len(self._rows) // _ROW.size
        instructions, rows = self._instructions[:steps], self._rows
        last = self._last_row()[:2]
        for core in self._cores.values():
            for pipe in core.pipes.values():
                for place, (instruction, issued, _) in enumerate(pipe.queue):
                    if (core.index, issued) != last:  # an interrupt can leave the last step queued as well
                        instructions.append(instruction)
                        rows += _ROW.pack(core.index, issued, -1 if place else pipe.start, -1, -1)
            core.pipes.clear()  # they refer to their core, and the cycle would keep its program alive
            if core.held:
                instructions.append(core.held)
                rows += _ROW.pack(core.index, core.issued, -1, -1, -1)
        core_column, issued_column, start, end, setter = np.frombuffer(rows, np.int64).reshape(-1, 5).T.copy()
        finished = {core.index for core in self._cores.values() if core.done} - self._halted
        state = self._state
        final = [state.array(index).data for index in range(len(self._launch.arrays))]
        return Record(
            launch=self._launch,
            steps=steps,
            instructions=instructions,
            core=core_column,
            issued=issued_column,
            start=start,
            end=end,
            setter=setter,
            joint_setters=self._joint_setters,
            untaken_sets=[
                FlagSetting(core.index, flag, setters)
                for core in self._cores.values()
                for flag, tokens in core.tokens.items()
                for setters, _ in tokens
            ],
            unfinished_cores=frozenset(range(len(self._launch.cores))) - finished,
            bindings=dict(self._bindings),
            remarks=self._remarks,
            garbage=state.garbage,
            final_arrays=final if self._completed and state.has_values else None,
            cut_short=self._stopped or not self._completed,
            relaunch=relaunch,
            variables=variables,
            has_values=state.has_values,
            checkpoints=state if isinstance(state, Checkpoints) else None,
        )

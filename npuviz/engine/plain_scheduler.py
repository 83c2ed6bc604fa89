"""The order of steps, worked out in Python. It takes any schedule, and is the oracle for its compiled twin."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from struct import Struct

import numpy as np

from npuviz.engine.bandwidth import SharedBandwidth
from npuviz.engine.cores import Pipe, RunningCore
from npuviz.engine.schedule import Jitter, Schedule
from npuviz.engine.scheduler import Scheduler, Table
from npuviz.engine.state import State
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Binding, Flag, Gate, Instruction, Stack, Stream
from npuviz.record.launch import Launch
from npuviz.record.steps import FlagSetting, Hold

_ROW = Struct("5q")  # core, issued, start, end, setter
_ROUND_STEPS = 256


class PlainScheduler(Scheduler[RunningCore]):
    def __init__(
        self, launch: Launch, open_stream: Callable[[int], Stream], state: State, max_steps: int, schedule: Schedule
    ) -> None:
        super().__init__(launch, open_stream, state, max_steps)
        self._jitter = None if schedule.seed is None else Jitter(schedule.seed)
        self._hold, self._unblocks = schedule.hold, schedule.unblocks
        self._slowed: tuple[Pipe, int] | None = None  # the pipe that the hold has stopped, and the step when it did
        self._budget = max_steps
        self._issue_pipe = launch.target.issue_pipe
        self._issue_cycles = launch.target.costs.issue_cycles
        self._heap: list[tuple[int, int, Pipe]] = []
        self._bandwidth = SharedBandwidth(launch.target.costs, [array.data.size for array in launch.arrays], self._heap)
        self._now = 0
        self._instructions: list[Instruction] = []
        self._rows = bytearray()
        self._joint_setters: dict[int, tuple[int, ...]] = {}

    def _rounds(self) -> Iterator[Sequence[Instruction]]:
        while self._hold and self._pending():
            self._advance_holding(self._hold)
        given = 0
        while self._advance():
            yield self._instructions[given:]
            given = len(self._instructions)

    def _position(self) -> int:
        return len(self._instructions)

    def _last_step(self) -> tuple[int, Stack]:
        return (self._last_row()[0], self._instructions[-1].stack) if self._rows else (0, ())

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

    def _new_core(self, index: int, now: int) -> RunningCore:
        target, core = self._launch.target, RunningCore(index, self._open_stream(index), now)
        for number, name in enumerate(target.kinds[self._launch.cores[index].kind].pipes):
            core.pipes[name] = Pipe(core, index * 64 + number, target.queue_depths[name])
        return core

    def _issue(self, core: RunningCore, reply: bytes) -> None:
        while not self._stopped:
            held, core.held = core.held, None
            item = held or next(core.items, None)
            if isinstance(item, Instruction):
                if not held:
                    core.clock += item.scalar_cycles
                    if item.between_launches and self._gives_up_its_place(core, item):
                        core.held = item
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
                self._bind(core, item)
            elif item is not None:
                self._remark(core, item)
            elif core.index not in self._halted and (batch := core.stream.fetch(reply)):
                core.items = iter(batch)
            else:
                self._end_program(core)
                return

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

    def _deliver(self, core: RunningCore, flag: Flag, setters: tuple[int, ...], arrival: int) -> None:
        if waiters := core.waiters[flag]:
            pipe = waiters.popleft()
            pipe.setters += setters
            self._release(pipe, arrival)
        else:
            core.tokens[flag].append((setters, arrival))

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
        if instruction.resolve or (instruction.between_launches and instruction.sets):
            instruction = self._as_completed(core, instruction)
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
            self._send(core, signal, step, now)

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

    def _table(self) -> Table:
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
        untaken = [
            FlagSetting(core.index, flag, setters)
            for core in self._cores.values()
            for flag, tokens in core.tokens.items()
            for setters, _ in tokens
        ]
        cores, issued_column, start, end, setter = np.frombuffer(rows, np.int64).reshape(-1, 5).T.copy()
        return Table(steps, instructions, cores, issued_column, start, end, setter, self._joint_setters, untaken)

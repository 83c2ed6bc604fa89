"""The order of steps, worked out in compiled code. It gives the record that plain_scheduler.py gives.

The compiled loop knows only numbers. It stops, and says what it needs, wherever a program must be run on, data decides
an instruction's bytes, a signal leaves its core, or a core ends. Values lag behind it until one is needed.
"""

import ctypes
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from npuviz.engine.bandwidth import always_hits
from npuviz.engine.compiled.copier import Copier
from npuviz.engine.compiled.loop import ROW, CoreState, ItemState, Loop, LoopState
from npuviz.engine.compiled.steps import Steps
from npuviz.engine.compiled.templates import Templates
from npuviz.engine.compiled.windows import Windows, widened
from npuviz.engine.scheduler import Scheduler, Table
from npuviz.engine.state import State
from npuviz.isa import relocation
from npuviz.isa.base import Binding, Flag, Instruction, Item, Remark, Stack, Stream
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.isa.rows import Batch, Rows
from npuviz.record.launch import Launch
from npuviz.record.steps import FlagSetting
from npuviz.util.native import address_of, checked

_NOTHING, _MORE_ITEMS, _A_LOOK, _MORE_STEPS, _RESOLVING, _SIGNALS, _RETIRING, _END = range(8)
_ROUND_STEPS = 256  # at first. A long launch can afford to be looked at less often
_MAX_ROUNDS_IN_ONE, _ROUNDS_BEFORE_GROWTH = 8, 16


class _Core(CoreState):
    index: int
    stream: Stream
    address: int
    lanes: list[int]
    window_bytes: int  # that its program would like with its next reply
    bound: Array | None  # the numbers of the items that it was last fed, if there are bindings among them


def pipes_of(launch: Launch) -> list[str]:
    return list(dict.fromkeys(pipe for kind in launch.target.kinds.values() for pipe in kind.pipes))


def _free(loop: Loop, scheduler: int, cores: list[int]) -> None:
    for core in cores:
        loop.free_core(core)
    loop.free_scheduler(scheduler)


class CompiledScheduler(Scheduler[_Core]):
    def __init__(
        self,
        launch: Launch,
        open_stream: Callable[[int], Stream],
        state: State,
        max_steps: int,
        loop: Loop,
        windows: Windows,
    ) -> None:
        super().__init__(launch, open_stream, state, max_steps)
        costs = launch.target.costs
        self._loop, self._windows, self._pipes = loop, windows, pipes_of(launch)
        rates = array("d", map(costs.bytes_per_cycle, (costs.memory_gb_per_s, costs.cache_gb_per_s)))
        hits = always_hits(costs, [item.data.size for item in launch.arrays])
        self._handle = checked(loop.new_scheduler(rates.buffer_info()[0], costs.launch_cycles, costs.cache_bytes, hits))
        self._core_addresses: list[int] = []
        weakref.finalize(self, _free, loop, self._handle, self._core_addresses)
        self._round = np.empty(_ROUND_STEPS * _MAX_ROUNDS_IN_ONE, ROW)
        shared = self._shared = LoopState.from_address(self._handle)
        shared.budget, shared.round_steps, shared.round = min(max_steps, 2**62), _ROUND_STEPS, address_of(self._round)
        shared.issue_pipe, shared.issue_cycles = self._pipes.index(launch.target.issue_pipe), costs.issue_cycles
        self._templates = Templates(loop, self._handle, self._pipes)
        self._copier = Copier(loop, state, self._templates, self._round)
        self._steps = Steps()
        self._several: list[tuple[int, ...]] = []  # the setters of the tokens that have other than one
        self.has_given_windows = False

    def _rounds(self) -> Iterator[Sequence[Instruction]]:
        shared = self._shared
        while (need := checked(self._loop.advance(self._handle))) != _END:
            core = self._cores[shared.needy_core]
            if need == _NOTHING:
                yield self._end_round()
            elif need == _RESOLVING:
                item = ItemState.from_address(self._loop.completing(self._handle))
                self._substitute(core, item, self._as_completed(core, self._instruction(item)))
            elif need == _SIGNALS:
                for signal in self._template_of(shared.steps - 1).sets:
                    self._send(core, signal, shared.steps - 1, shared.now)
            else:
                if need == _RETIRING:
                    self._retire(core)
                else:
                    self._meet(core, need, self._reply(core))
                if not core.queued and (core.done or core.holds):
                    self._start_blocks(shared.now + self._launch.target.costs.next_block_cycles)
        self._position()

    def _end_round(self) -> Rows[Instruction]:
        shared, rows = self._shared, self._round[: self._shared.round_steps]
        self._position()
        self._steps.put(shared.round_start, rows)
        shared.round_start = shared.steps
        rounds = shared.steps // (_ROUND_STEPS * _ROUNDS_BEFORE_GROWTH)
        shared.round_steps = _ROUND_STEPS * min(1 + rounds, _MAX_ROUNDS_IN_ONE)
        used = np.flatnonzero(np.bincount(rows["number"]))
        templates = [self._templates.instruction(number) for number in used.tolist()]
        return Rows(templates, np.searchsorted(used, rows["number"]), rows["shift"], rows["value"])

    def _position(self) -> int:
        self._copier.apply(self._shared.round_start, self._shared.steps)
        return self._copier.steps

    def _field(self, step: int, name: str) -> int:
        place = step - self._shared.round_start
        return int(self._round[name][place] if place >= 0 else self._steps.column(name)[step])

    def _template_of(self, step: int) -> Instruction:
        return self._templates.instruction(self._field(step, "number"))

    def _instruction(self, item: ItemState) -> Instruction:
        return relocation.moved(self._templates.instruction(item.number), item.shift, item.value)

    def _substitute(self, core: _Core, item: ItemState, instruction: Instruction) -> None:
        (number,) = self._templates.numbers([instruction])
        checked(self._loop.substitute(self._handle, core.address, ctypes.addressof(item), number))

    def _last_step(self) -> tuple[int, Stack]:
        step = self._shared.steps - 1
        return (self._field(step, "core"), self._template_of(step).stack) if step >= 0 else (0, ())

    def _stop_issuing(self) -> None:
        super()._stop_issuing()
        self._shared.stopped = True

    def _new_core(self, index: int, now: int) -> _Core:
        target = self._launch.target
        pipes = target.kinds[self._launch.cores[index].kind].pipes
        words = array("q", [word for pipe in pipes for word in (self._pipes.index(pipe), target.queue_depths[pipe])])
        address = checked(self._loop.new_core(self._handle, index, words.buffer_info()[0], len(pipes)))
        self._core_addresses.append(address)
        core = _Core.from_address(address)
        core.index, core.stream, core.address, core.lanes = index, self._open_stream(index), address, [*words[::2]]
        core.clock, core.window_bytes, core.bound = now, 0, None
        return core

    def _issue(self, core: _Core, reply: bytes) -> None:
        self._meet(core, checked(self._loop.issue(self._handle, core.address)), reply)

    def _meet(self, core: _Core, need: int, reply: bytes) -> None:
        """Give a core's program what it needs to go on issuing, until it has to wait."""
        while need != _NOTHING:
            if need == _MORE_ITEMS:
                self._note_bindings(core)
                if core.index in self._halted or not (batch := core.stream.fetch(reply)):
                    self._end_program(core)
                    return
                self._feed(core, batch)
            elif isinstance(remark := self._templates.items[core.held.number], Remark):
                core.holds = False
                self._remark(core, remark)
            elif need == _MORE_STEPS:
                core.holds = False
                self._exceed(core, self._instruction(core.held))
            elif self._gives_up_its_place(core, held := self._instruction(core.held)):
                return
            elif held.resolve:
                self._position()
                self._substitute(core, core.held, self._state.resolved(core.index, held))
            need = checked(self._loop.issue(self._handle, core.address))

    def _feed(self, core: _Core, items: Sequence[Item]) -> None:
        rows: Rows[Item] = Rows.of(items)
        guesses, core.window_bytes = (len(rows) - rows.asks, rows.window_bytes) if isinstance(rows, Batch) else (0, 0)
        numbers = self._templates.numbers(rows.templates)
        if not self._templates.bindings.isdisjoint(numbers):
            core.bound = np.array(numbers)[rows.number]
        columns = [
            np.ascontiguousarray(column, dtype)
            for column, dtype in ((rows.number, np.int32), (rows.shift, np.int64), (rows.value, np.uint64))
        ]
        addresses = numbers.buffer_info()[0], *map(address_of, columns)
        checked(self._loop.feed(self._handle, core.address, *addresses, len(rows), guesses))

    def _note_bindings(self, core: _Core) -> None:
        """Only a variable's first and last address are kept."""
        if core.bound is not None:
            passed, core.bound = core.bound[: core.next].tolist(), None
            bindings = self._templates.bindings
            for numbers in (dict.fromkeys(passed), reversed(dict.fromkeys(reversed(passed)))):
                for number in filter(bindings.__contains__, numbers):
                    self._bind(core, cast(Binding, self._templates.items[number]))

    def _reply(self, core: _Core) -> bytes:
        """Give what the program is waiting for from the step that has just completed."""
        shared = self._shared
        *_, number, shift, _, is_guess = self._round[shared.steps - 1 - shared.round_start].item()
        template = self._templates.instruction(number)
        if not template.replies or (is_guess and template.element):
            return b""
        if not template.accesses:
            return self._template_of(self._setters(shared.first_setter)[0]).message
        reply = self._copier.apply(shared.round_start, shared.steps)
        if not (core.window_bytes and template.element and self._windows.allow(template.reads[0])):
            return reply
        read = relocation.shifted(template.reads[0], shift)
        lasts = read.memory == GM and read.array not in self._templates.written_arrays
        queued = () if lasts or not core.queued else self._queued_writers(core)
        self.has_given_windows = True
        return widened(reply, self._state, core.index, read, core.window_bytes, queued, lasts)

    def _queued(self, core: _Core) -> Array:
        """Give the rows that a core has issued and not completed, pipe by pipe."""
        rows, at = np.empty(core.queued, ROW), 0
        for lane in core.lanes:
            at += self._loop.list_queued(self._handle, core.address, lane, address_of(rows) + at * ROW.itemsize)
        return rows

    def _queued_writers(self, core: _Core) -> Iterator[Instruction]:
        for number, shift in self._queued(core)[["number", "shift"]].tolist():
            if (template := self._templates.instruction(number)).accesses:
                yield relocation.moved(template, shift)

    def _deliver(self, core: _Core, flag: Flag, setters: tuple[int, ...], arrival: int) -> None:
        if len(setters) != 1 and not (self._several and self._several[-1] is setters):
            self._several.append(setters)
        setter = setters[0] if len(setters) == 1 else -len(self._several)
        checked(self._loop.deliver(self._handle, core.address, self._templates.flag(flag), setter, arrival))

    def _setters(self, setter: int) -> tuple[int, ...]:
        return (setter,) if setter >= 0 else self._several[~setter]

    def _retire(self, core: _Core) -> None:
        self._loop.end_core(self._handle, core.address)
        super()._retire(core)

    def _retire_block(self, cores: range) -> None:
        self._position()
        self._copier.forget(cores)
        super()._retire_block(cores)

    def _table(self) -> Table:
        shared, steps = self._shared, self._copier.steps
        parts = [self._round[: shared.steps - shared.round_start]]
        for core in self._cores.values():
            self._note_bindings(core)
            if core.queued:
                parts.append(self._queued(core))
            if core.holds and isinstance(self._templates.items[core.held.number], Instruction):
                held = core.held.number, core.held.shift, core.held.value, 0
                parts.append(np.array([(core.index, core.issued, -1, -1, -1, *held)], ROW))
        self._steps.put(shared.round_start, np.concatenate(parts))
        core_column, issued, start, end, setter = map(self._steps.column, ("core", "issued", "start", "end", "setter"))
        if steps < shared.steps:  # an interrupt came before their values were worked out
            start[steps:] = end[steps:] = setter[steps:] = -1
        joint = {step: setters for step, setters in self._joint_setters().items() if step < steps}
        setter[list(joint)] = [max(setters) for setters in joint.values()]
        untaken = [setting for setting in self._untaken_sets() if max(setting.setters) < steps]
        instructions = self._steps.instructions(self._templates.items)
        return Table(steps, instructions, core_column, issued, start, end, setter, joint, untaken)

    def _joint_setters(self) -> dict[int, tuple[int, ...]]:
        taken = np.empty((self._loop.list_joint(self._handle, 0), 2), np.int64)
        self._loop.list_joint(self._handle, address_of(taken))
        joint: dict[int, tuple[int, ...]] = defaultdict(tuple)
        for step, setter in taken.tolist():
            joint[step] += self._setters(setter)
        return joint

    def _untaken_sets(self) -> Iterator[FlagSetting]:
        flags = list(self._templates.flags)
        for core in self._cores.values():
            if count := self._loop.list_tokens(self._handle, core.address, 0):
                tokens = np.empty((count, 3), np.int64)
                self._loop.list_tokens(self._handle, core.address, address_of(tokens))
                for _, flag, setter in tokens[np.argsort(tokens[:, 0], kind="stable")].tolist():
                    yield FlagSetting(core.index, flags[flag], self._setters(setter))

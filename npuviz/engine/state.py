"""All the memory of a launch at one moment, and what an instruction does to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npuviz.engine.buffer import IS_CHANGED, Buffer, CopiedOnWrite, MarkedBuffer, Pages
from npuviz.engine.saved_results import SavedResults
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import U8, Array
from npuviz.isa.operands import GM, Access
from npuviz.isa.pattern import pattern
from npuviz.record.garbage import DEFINED, NEVER_WRITTEN, Exposure, Garbage
from npuviz.record.launch import Launch
from npuviz.targets import Target

_MAX_SETTLED = 1 << 12
_ONE_OUTPUT = (np.ndarray, np.generic)


class Snapshot(NamedTuple):
    """What a State starts from."""

    on_chip: Mapping[tuple[int, str], Pages]
    arrays: Sequence[Array]

    @classmethod
    def before(cls, launch: Launch) -> "Snapshot":
        return cls({}, [array.data for array in launch.arrays])


def peer_of(target: Target, core: int, peer: tuple[str, int]) -> int:
    """Give the core of this kind and subblock in a core's mixed block."""
    block = [item[1:] for item in target.cores("mix", 1)]
    return core - core % len(block) + block.index(peer)


class State:
    """Memory. Buffers come into being when first touched, and an array is copied when first written."""

    has_values = True

    def __init__(self, target: Target, snapshot: Snapshot, garbage: Garbage, *, replaying: bool) -> None:
        self._target = target
        self._base = snapshot
        self.garbage = garbage
        self._replaying = replaying
        self._on_chip: dict[tuple[int, str], MarkedBuffer] = {}
        self._arrays: dict[int, Buffer] = {}
        self._settled: dict[tuple[int, Instruction], list[tuple[MarkedBuffer, int]]] = {}

    def array(self, index: int) -> Buffer:
        if index not in self._arrays:
            exists = 0 <= index < len(self._base.arrays)
            self._arrays[index] = self._open_array(index) if exists else Buffer(np.zeros(0, np.uint8))
        return self._arrays[index]

    def _open_array(self, index: int) -> Buffer:
        return CopiedOnWrite(self._base.arrays[index])

    def on_chip(self, core: int, memory: str) -> MarkedBuffer:
        key = (core, memory)
        buffer = self._on_chip.get(key)
        if buffer is None:
            sort = self._target.memories[memory]
            buffer = self._on_chip[key] = MarkedBuffer(sort.size_bytes, self._base.on_chip.get(key), sort.fresh_byte)
        return buffer

    def _buffer(self, core: int, access: Access) -> MarkedBuffer:
        owner = core if access.peer is None else peer_of(self._target, core, access.peer)
        return self._on_chip.get((owner, access.memory)) or self.on_chip(owner, access.memory)

    def _to_write(self, core: int, access: Access) -> MarkedBuffer:
        buffer = self._buffer(core, access)
        buffer.counters[IS_CHANGED] = True
        return buffer

    def forget(self, core: int) -> None:
        """Free a finished core's buffers."""
        self._settled.clear()
        for memory in self._target.memories:
            self._on_chip.pop((core, memory), None)

    def retire(self, cores: range, position: int) -> None:
        """Take note that a block has finished. Until then, its cores may reach into each other's buffers."""
        for core in cores:
            self.forget(core)

    def written_on(self, core: int) -> tuple[Access, ...]:
        """Cover, in each of a core's buffers, from the first byte that has been written to the last."""
        spans = []
        for memory in self._target.memories:
            if (buffer := self._on_chip.get((core, memory))) and len(written := np.flatnonzero(buffer.marks)):
                low, high = int(written[0]), int(written[-1]) + 1
                spans.append(Access(memory, -1, low, pattern(U8, (1, high - low), (0, 1))))
        return tuple(spans)

    def passed(self, position: int) -> None:
        """Take note, now and then, of how many steps are done."""

    def knows(self, access: Access) -> bool:
        """Say whether the bytes of this buffer or array can be read."""
        return True

    def peek(self, core: int, access: Access) -> Array:
        if access.memory == GM:
            return self.array(access.array).read(access)
        buffer = self._buffer(core, access)
        buffer.undefined(access)
        return buffer.read(access)

    def resolved(self, core: int, instruction: Instruction) -> Instruction:
        """Give what to run in place of an instruction whose data decides which bytes it touches."""
        assert instruction.resolve
        chosen = instruction.resolve(*(self.peek(core, access) for access in instruction.reads))
        problems = instruction.problems + chosen.problems
        chosen = replace(
            chosen, op=instruction.op, stack=instruction.stack, origin=instruction.origin, problems=problems
        )
        chosen.scalar_cycles = instruction.scalar_cycles
        return self.resolved(core, chosen) if chosen.resolve else chosen

    def apply(self, step: int, core: int, instruction: Instruction) -> bytes:
        """Do an instruction's reads and writes, and give the bytes that the program is waiting for, if any."""
        if isinstance(instruction.compute, SavedResults):
            written = instruction.compute.written(step, lambda place: self.peek(core, instruction.reads[place]))
            self._clobber(core, instruction)
            for access, (values, marks) in zip(instruction.writes, written, strict=True):
                self._write(step, core, access, values, marks)
            return b""
        if self._settled and self._is_settled(core, instruction):
            self._apply_to_values(core, instruction)
            return b""
        inputs: list[Array] = []
        undefined: dict[int, Array] = {}
        for access in instruction.reads:
            if access.memory == GM:
                inputs.append(self.array(access.array).read(access))
                continue
            buffer = self._buffer(core, access)
            if (view := buffer.defined_view(access)) is not None:
                inputs.append(view)
                continue
            if (marks := buffer.undefined(access)) is not None:
                undefined[len(inputs)] = marks
            inputs.append(buffer.read(access))
        flowed = self._flow(step, instruction, undefined) if undefined else None
        if instruction.replies and instruction.writes:  # an atomic operation on global memory gives what was there
            before = inputs[0].tobytes()
            self._write(step, core, instruction.writes[0], _outputs(instruction, inputs)[0], None)
            return before
        if instruction.replies:
            if flowed is not None:
                self._expose(step, flowed[0])
            return np.asarray(instruction.compute(*inputs) if instruction.compute else inputs[0]).tobytes()

        outputs = _outputs(instruction, inputs)
        if flowed is not None:
            self._settle(core, instruction)
        if instruction.clobbers:
            self._clobber(core, instruction)
        for index, access in enumerate(instruction.writes):
            values = outputs[index].astype(access.pattern.dtype, copy=False)
            self._write(step, core, access, values, None if flowed is None else flowed[min(index, len(flowed) - 1)])
        return b""

    def _settle(self, core: int, instruction: Instruction) -> None:
        """Note the marks that an instruction starts from. If it meets the same again, it has changed none.

        Following marks is ten times the cost of small arithmetic, and a loop over garbage soon stops changing them.
        """
        if all(access.memory != GM for access in instruction.accesses):
            if len(self._settled) == _MAX_SETTLED:
                self._settled.clear()
            buffers = [self._buffer(core, access) for access in instruction.accesses]
            self._settled[core, instruction] = [(buffer, buffer.markings) for buffer in dict.fromkeys(buffers)]

    def _is_settled(self, core: int, instruction: Instruction) -> bool:
        before = self._settled.get((core, instruction))
        return before is not None and all(buffer.markings == markings for buffer, markings in before)

    def _apply_to_values(self, core: int, instruction: Instruction) -> None:
        inputs = [self._buffer(core, access).read(access) for access in instruction.reads]
        for access, values in zip(instruction.writes, _outputs(instruction, inputs), strict=False):
            self._to_write(core, access).write(access, values.astype(access.pattern.dtype, copy=False))

    def _clobber(self, core: int, instruction: Instruction) -> None:
        for access in instruction.clobbers:
            self._to_write(core, access).mark(access, np.array(NEVER_WRITTEN, np.uint8))

    def _write(self, step: int, core: int, access: Access, values: Array, marks: Array | None) -> None:
        if marks is not None:
            marks = np.broadcast_to(np.maximum(marks, DEFINED), access.pattern.shape)
        if access.memory == GM:
            self.array(access.array).write(access, values)
            if marks is not None:
                self._expose(step, marks)
            return
        buffer = self._to_write(core, access)
        if marks is None and (view := buffer.defined_view(access)) is not None and view.shape == values.shape:
            view[...] = values
            return
        buffer.write(access, values)
        if marks is None:
            buffer.mark_defined(access)
        else:
            buffer.mark(access, marks)

    def _flow(self, step: int, instruction: Instruction, undefined: Mapping[int, Array]) -> Sequence[Array]:
        """Carry the marks of the inputs' elements to the outputs' elements."""
        inputs = []
        for operand, access in enumerate(instruction.reads):
            marks = undefined.get(operand)
            if marks is None:
                inputs.append(np.full(access.pattern.shape, DEFINED, np.uint8))
                continue
            if (fresh := marks == NEVER_WRITTEN).any():
                marks = np.where(fresh, np.uint8(self.garbage.mark_for(step, instruction, operand)), marks)
            inputs.append(marks.max(axis=-1))
        outputs = instruction.flow(*inputs)
        return (np.asarray(outputs),) if isinstance(outputs, _ONE_OUTPUT) else outputs

    def _expose(self, step: int, marks: Array) -> None:
        if not self._replaying:
            for mark, count in zip(*np.unique(marks[marks > DEFINED], return_counts=True), strict=True):
                self.garbage.exposures.append(Exposure(step, self.garbage.origins[int(mark)], int(count)))


def _outputs(instruction: Instruction, inputs: Sequence[Array]) -> Sequence[Array]:
    outputs = instruction.compute(*inputs) if instruction.compute else ()
    if isinstance(outputs, _ONE_OUTPUT):
        outputs = (np.asarray(outputs),)
    # An output may be a view of what is overwritten before it.
    return [np.array(output) for output in outputs] if len(outputs) > 1 or instruction.clobbers else outputs

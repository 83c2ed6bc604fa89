"""Applies completed steps to the state. Those that only move defined bytes stay in compiled code."""

import weakref
from array import array
from collections import Counter
from functools import lru_cache

import numpy as np

from npuviz.engine import array_checkpoints
from npuviz.engine.compiled.loop import MAX_MEMORIES, NUMBER_WORD, ROW_WORDS, Loop
from npuviz.engine.compiled.templates import Templates
from npuviz.engine.state import State
from npuviz.isa import relocation
from npuviz.isa.base import Instruction, is_unknown
from npuviz.isa.copying import unchanged
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.isa.pattern import Pattern
from npuviz.util.native import address_of, checked

_FOR_PYTHON, _NO_BYTES, _UNKNOWN_LOAD, _COPY, _LOAD, _STORE = range(6)
_USES_BEFORE_PLANNING = 2  # code with no loops gains nothing from a plan
_MAX_PIECES = 1 << 20  # of all the copies
_FAR = 1 << 60
_NOWHERE = (-1, -1, 0, 0, 0, 0, 0, 0)


class Misread(Exception):
    """A program took bytes from a window that had gone out of date. Launch again with no windows on this memory."""

    def __init__(self, access: Access) -> None:
        self.place = access.memory, access.array


class Copier:
    def __init__(self, loop: Loop, state: State, templates: Templates, round_rows: Array) -> None:
        self._loop, self._state, self._templates = loop, state, templates
        self._handle = checked(loop.new_copier(array_checkpoints.PAGE_BYTES))
        weakref.finalize(self, loop.free_copier, self._handle)
        self._rows, self._words = address_of(round_rows), round_rows.view(np.int64).data
        self._uses: Counter[int] = Counter()
        self._planned: set[int] = set()
        self._memories: dict[str, int] = {}
        self._known_pieces: dict[tuple[Pattern, Pattern | None], tuple[int, int]] = {}
        self._piece_count = 0
        self._arrays: dict[int, Array | None] = {}  # the bytes that compiled code has been given
        self._buffers: dict[int, set[str]] = {}  # likewise, by core
        self.steps = 0  # that have been applied

    def apply(self, round_start: int, steps: int) -> bytes:
        """Apply the rows of this round up to a step. Give the reply to the last, if the program waits for one."""
        apply, words, reply = self._loop.apply, self._words, b""
        at, stop = self.steps - round_start, steps - round_start
        while at < stop and (at := apply(self._handle, self._rows, at, stop)) < stop:
            self.steps, first = round_start + at, at * ROW_WORDS
            number, shift, value, is_guess = words[first + NUMBER_WORD : first + ROW_WORDS]
            reply = self._apply_one(words[first], number, shift, value % 2**64, bool(is_guess))
            at += 1
        self.steps = steps
        return reply

    def _apply_one(self, core: int, number: int, shift: int, value: int, is_guess: bool) -> bytes:
        template, reply = self._templates.instruction(number), b""
        instruction = relocation.moved(template, shift, value)
        if instruction.reads or instruction.writes or instruction.clobbers:
            reply = self._state.apply(self.steps, core, instruction)
        if is_guess and template.element and _is_misread(instruction, reply, value):
            raise Misread(instruction.reads[0])
        if self._uses[number] < _USES_BEFORE_PLANNING:
            self._uses[number] += 1
            if self._uses[number] == _USES_BEFORE_PLANNING:
                self._plan(number, template)
        if number in self._planned:
            for access in instruction.accesses:
                self._attach(core, access)
        elif self._arrays:
            for access in instruction.writes:
                if access.array in self._arrays:
                    self._attach(core, access)
        return reply

    def forget(self, cores: range) -> None:
        """Call it before the state frees these cores' buffers."""
        for core in cores:
            if self._buffers.pop(core, None):
                self._loop.detach_core(self._handle, core)

    def _attach(self, core: int, access: Access) -> None:
        if access.memory == GM:
            self._attach_array(access)
        elif access.memory not in self._buffers.setdefault(core, set()) and self._state.has_values:
            buffer, memory = self._state.on_chip(core, access.memory), self._memories[access.memory]
            given = (
                address_of(buffer.data),
                buffer.data.size,
                address_of(buffer.marks),
                buffer.counters.buffer_info()[0],
            )
            fields = array("q", (*given, 0, 0, 0, 0))
            checked(self._loop.attach_buffer(self._handle, core, memory, fields.buffer_info()[0]))
            self._buffers[core].add(access.memory)

    def _attach_array(self, access: Access) -> None:
        """An array's bytes move when it is first written."""
        buffer = self._state.array(access.array)
        data = buffer.data if self._state.knows(access) and buffer.data.flags.c_contiguous else None
        if self._arrays.get(access.array) is data or (data is not None and not data.size):
            return
        pages: tuple[int, ...] = (0, 0, 0, 0)
        if isinstance(buffer, array_checkpoints.CheckpointedArray) and data is not buffer.original:
            pages = buffer.shared_state()
        place = (0, 0) if data is None else (address_of(data), data.size)
        fields = array("q", (*place, 0, 0, *pages))
        checked(self._loop.attach_array(self._handle, access.array, fields.buffer_info()[0]))
        self._arrays[access.array] = data

    def _plan(self, number: int, template: Instruction) -> None:
        """Give compiled code the fields of `Action` in copier.hpp."""
        sort = self._sort_of(template)
        words = [sort, *_NOWHERE, *_NOWHERE, 0, 0]
        if sort >= _COPY:
            if self._piece_count > _MAX_PIECES:
                return
            places = (self._place(template, accesses) for accesses in (template.reads, template.writes))
            pieces = self._pieces(template.accesses[0].pattern, template.accesses[-1].pattern)
            words = [sort, *(word for place in places for word in place), *pieces]
            self._planned.add(number)
        action = array("q", words)
        checked(self._loop.set_action(self._handle, number, action.buffer_info()[0]))

    def _sort_of(self, step: Instruction) -> int:
        if not step.accesses or not (self._state.has_values or step.replies):
            return _NO_BYTES
        if any(abs(access.address) > _FAR for access in step.accesses):
            return _FOR_PYTHON
        if len({*self._memories, *(access.memory for access in step.accesses)}) > MAX_MEMORIES:
            return _FOR_PYTHON
        if step.element and step.reads and step.reads[0].memory != GM and not self._state.has_values:
            return _UNKNOWN_LOAD
        if step.element:
            return _STORE if step.writes else _LOAD
        return _COPY if _is_plain_copy(step) else _FOR_PYTHON

    def _place(self, template: Instruction, accesses: tuple[Access, ...]) -> tuple[int, ...]:
        if not accesses:
            return _NOWHERE
        (access,) = accesses
        memory = -1 if access.memory == GM else self._memories.setdefault(access.memory, len(self._memories))
        moves, pattern = relocation.moves(template, access), access.pattern
        return memory, access.array, access.address, moves, pattern.low, pattern.high, *self._pieces(pattern, None)

    def _pieces(self, source: Pattern, target: Pattern | None) -> tuple[int, int]:
        """Give the first and the number of the pieces of a copy; or, with no target, of a pattern's runs."""
        if (source, target) not in self._known_pieces:
            runs = source.runs
            pieces = _stretches(source, target) if target else np.stack([*runs.T[[0, 0]], np.diff(runs)[:, 0]], axis=1)
            pieces = np.ascontiguousarray(pieces, np.int64)
            first = checked(self._loop.add_pieces(self._handle, address_of(pieces), len(pieces)))
            self._known_pieces[source, target] = first, len(pieces)
            self._piece_count += len(pieces)
        return self._known_pieces[source, target]


def _is_misread(step: Instruction, reply: bytes, guess: int) -> bool:
    """With no values, a program knows that what it reads on chip means nothing."""
    if is_unknown(reply):
        return step.reads[0].memory == GM
    return reply != guess.to_bytes(8, "little")[: len(reply)]


def _is_plain_copy(step: Instruction) -> bool:
    """Say whether a step copies elements as they are, each to a place of its own, and in any order."""
    if step.compute is not unchanged or step.replies or step.clobbers or not len(step.reads) == len(step.writes) == 1:
        return False
    source, target = step.accesses
    ours, theirs = source.pattern, target.pattern
    may_overlap = source.memory == target.memory and (
        source.memory == GM or (source.low < target.high and target.low < source.high)
    )
    return (
        not (may_overlap or source.peer or target.peer)
        and (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        and 0 < theirs.size_bytes == np.diff(theirs.runs).sum()
    )


@lru_cache(maxsize=64)
def _stretches(source: Pattern, target: Pattern) -> Array:
    """Give the rows (source offset, target offset, bytes) of the stretches that lie together on both sides."""
    size_bytes = source.dtype.itemsize
    by_target = np.argsort(target.offsets().ravel(), kind="stable")
    ours, theirs = source.offsets().ravel()[by_target], target.offsets().ravel()[by_target]
    starts = np.flatnonzero(np.r_[True, (np.diff(ours) != size_bytes) | (np.diff(theirs) != size_bytes)])
    return np.stack([ours[starts], theirs[starts], np.diff(starts, append=len(ours)) * size_bytes], axis=1)

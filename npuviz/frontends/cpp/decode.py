"""Turns the records of include/npuviz/abi.hpp into instructions."""

import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from npuviz.frontends.cpp import misuse, notices, scalar_work, vector_mask
from npuviz.frontends.cpp.build import Build
from npuviz.frontends.cpp.operands import read_mask, read_on_chip, read_tensor, read_tile, refusal
from npuviz.frontends.program import SUBBLOCK_NOTE, Request, endless_loop
from npuviz.frontends.pypto import reads
from npuviz.isa import catalog, pacing, relocation
from npuviz.isa.ascendc import matmul
from npuviz.isa.base import ORIGINS, Binding, Instruction, Item, Problem, Remark, Signal, Stack
from npuviz.isa.control import data_cache, scalar
from npuviz.isa.control.cross_core import NEXT_LAUNCH
from npuviz.isa.operands import GM, OnChip, Tensor, locate
from npuviz.isa.pairs import in_pairs
from npuviz.isa.pto import leftover_mask
from npuviz.targets import Target

_TILE, _TENSOR, _SIGNED, _UNSIGNED, _REAL, _BYTES, _KEYWORD, _ON_CHIP, _MASK = range(1, 10)
_WRITTEN_AS, _FEWER_CORES, _IN_CALL = range(10, 13)
_WORD = struct.Struct("<q")
_NUMBERS = {_SIGNED: _WORD, _UNSIGNED: struct.Struct("<Q"), _REAL: struct.Struct("<d")}
_MAX_REMEMBERED = 1 << 16
_MAX_LASTING = 512
# The checks keep, for each core, all the cores that it met between two launches.
_MAX_MEETING_CORES = 4096
SLOT = "slot"  # a record that asks the stream, not the engine, for the block's place on the chip

_POINTER_HELP = "check the pointer, and the index added to it"
_STOPS = {
    "stack overflow": Problem("limit", "the call stack overflowed", "look for endless recursion or a huge local array"),
    "assert": Problem("trap", "an `assert` failed"),
    "abort": Problem("trap", "the kernel called `abort`"),
}
_TRAPS = {
    "MEMORY_OUT_OF_BOUNDS": Problem(
        "out-of-bounds", "a local array or pointer is used far outside its bounds", _POINTER_HELP
    ),
    "STACK_OVERFLOW": _STOPS["stack overflow"],
    "INTEGER_DIVISION_BY_ZERO": Problem("trap", "an integer is divided by zero"),
    "INTEGER_OVERFLOW": Problem("trap", "an integer division overflows"),
    "UNREACHABLE": Problem("trap", "the kernel trapped, or a function that must return a value did not"),
}
_BAD_CALL = Problem("out-of-bounds", "the kernel called through a bad function pointer", _POINTER_HELP)
_CORRUPT = Problem(
    "out-of-bounds", "the kernel wrote outside a local array, and overwrote its own state", _POINTER_HELP
)

_CLOCK_NOTE = Problem(
    "timer",
    "the kernel reads the cycle counter, which here only counts its own readings",
    "for estimated times, see `run.timeline`",
    "note",
)


class Call(NamedTuple):
    name: str
    stack: Stack
    operands: list[Any]
    options: dict[str, Any]


def records(batch: bytes) -> list[tuple[bytes, int]]:
    """Give each record's body, and the offset of its first tensor."""
    found, words = [], memoryview(batch).cast("q")
    at, end = 0, len(words) - 1
    while at < end:
        length = words[at] if words[at] > 2 else 2
        found.append((batch[at + 2 << 3 : at + length << 3], words[at + 1]))
        at += length
    return found


class _Meanings(dict[int, Sequence[Item]]):
    """What the records with one body mean, by the offset of their first tensor."""

    __slots__ = ("count", "move")
    count: int  # of instructions
    move: relocation.Mover | None


Lasting = dict[bytes, _Meanings]  # by body, the records whose meaning does not depend on a launch's arguments


def _lasts(call: Call) -> bool:
    is_plain = call.name not in (scalar.LOAD, scalar.STORE, data_cache.DCCI, NEXT_LAUNCH, *reads.NAMES, *notices.NAMES)
    has_tensor = any(isinstance(operand, Tensor) for operand in (*call.operands, *call.options.values()))
    return is_plain and not has_tensor and (call.name in catalog.INSTRUCTIONS or call.name in ("TASSIGN", "InitBuffer"))


def _read_name(record: bytes, at: int) -> tuple[str, int]:
    """Give the name that starts at a place in a record, and the place of the word after it."""
    end = record.index(0, at)
    return record[at:end].decode(), (end // 8 + 1) * 8


def _among(signal: Signal, peers: int, subblocks: int) -> Signal:
    """Keep a signal to the cores of its own launch, where a wrapper's other launches use more."""
    if signal.route == "peers":
        return signal._replace(number=peers, subblocks=subblocks)
    return signal._replace(subblocks=subblocks) if signal.route in ("siblings", "partners") else signal


class Decoder:
    """Decodes for all the cores of one kind. Records with one body, as loops and cores make them, are decoded once."""

    def __init__(self, build: Build, target: Target, kind: str, request: Request, lasting: Lasting) -> None:
        """`lasting` is shared with the other launches of this build on such cores."""
        self._lasting = lasting
        self._build = build
        self._target = target
        self._kind = kind
        self._request = request
        self._known: dict[bytes, _Meanings] = dict(lasting)
        self._remembered = 0

    def items(self, batch: Iterable[tuple[bytes, int]], trap: str, counts: bytearray) -> list[Item]:
        """Decode records. The number of instructions that each became is added to `counts`."""
        if self._remembered > _MAX_REMEMBERED:
            self._forget()
        items: list[Item] = []
        for body, offset in batch:
            meanings = self._known.get(body)
            if meanings is not None and offset in meanings:
                items += meanings[offset]
            elif meanings is not None and meanings.move:
                meaning = meanings[offset] = meanings.move(offset)
                items += meaning
                self._remembered += 1
            else:
                try:
                    call = self.parse(body, offset)
                except (struct.error, LookupError, ValueError, OverflowError, MemoryError):
                    return [*items, Remark(_CORRUPT, (), "core")]
                if call.name == "trap":
                    return [*items, self._trap(trap, call.stack)]
                meanings = self._known[body] = self._learn(call, offset, meanings)
                # Once a core has asked another for work, a record may hold a number that only this launch knows.
                if len(self._lasting) < _MAX_LASTING and not self._request.callers.items and _lasts(call):
                    self._lasting[body] = meanings
                items += meanings[offset]
            counts.append(meanings.count)
        return [*items, self._trap(trap, ())] if trap else items

    def _learn(self, call: Call, offset: int, known: _Meanings | None) -> _Meanings:
        lead_up = scalar_work.lead_up(call.options.pop("pace", 0))
        meaning = [*self._leftover_mask(call), *self._meaning(call)]
        steps = [item for item in meaning if isinstance(item, Instruction)]
        pacing.pace(steps, self._target.costs, lead_up)
        tensors = sum(isinstance(operand, Tensor) for operand in (*call.operands, *call.options.values()))
        meanings = known if known is not None and known.count == len(steps) else _Meanings()
        meanings[offset], meanings.count = meaning, len(steps)
        can_move = tensors == 1 and len(steps) == len(meaning) and relocation.can_move(steps)
        meanings.move = relocation.mover(steps, offset) if can_move else None
        self._remembered += 1
        return meanings

    def _forget(self) -> None:
        """Drop what is cheap to make again, or else everything."""
        for meanings in self._known.values():
            if meanings.move:
                meanings.clear()
        self._remembered = sum(len(meanings) or 1 for meanings in self._known.values())
        if self._remembered > _MAX_REMEMBERED // 2:
            self._known, self._remembered = {}, 0

    def _trap(self, trap: str, stack: Stack) -> Remark:
        if trap == "OUT_OF_FUEL":
            return Remark(endless_loop(self._request), stack, "launch")
        return Remark(_TRAPS.get(trap, _BAD_CALL), stack, "core")

    def _leftover_mask(self, call: Call) -> list[Item]:
        mask = call.options.pop("leftover mask", None)
        problem = mask and leftover_mask.problem_with(mask, call.name, call.operands, self._target)
        return [Remark(problem, call.stack)] if problem and self._kind == "vector" else []

    def _meaning(self, call: Call) -> Sequence[Item]:
        name, stack, operands, options = call
        written_as, origin = options.pop("in call", ("", "written"))
        if name in ("TASSIGN", "InitBuffer"):
            tile = operands[0]._replace(is_view=bool(operands[1])) if name == "TASSIGN" else operands[0].buffer
            return [Binding(in_pairs(tile))] if tile.memory in self._target.kinds[self._kind].memories else []
        if name == "misuse":
            return [misuse.remark(self._build, written_as, stack, *operands)]
        if name in vector_mask.NAMES:
            return [vector_mask.remark(name, written_as, stack, self._build.sites[operands[0]])]
        if name in notices.NAMES:
            return notices.remarks(self._request, name, operands, stack)
        if name == "get_subblockid":
            return (
                [Remark(SUBBLOCK_NOTE, stack)] if self._request.inferred and self._request.core_type == "vector" else []
            )
        if name == "clock":
            return [Remark(_CLOCK_NOTE, stack)]
        if name == "refuse":
            raise refusal(stack, operands[0].decode(errors="replace"))
        if name in reads.NAMES:
            return [item for item in reads.read(self._request.runtime, self._target, name, operands, stack) if item]
        if name == SLOT:
            return ()
        if name == NEXT_LAUNCH:
            return self._next_launch(stack)
        if name == "wild pointer":
            message = f"a pointer to {operands[0]:#x} is used, which lies in no array or buffer"
            return [Remark(Problem("out-of-bounds", message, _POINTER_HELP), stack, "core")]
        if name in _STOPS:
            return [Remark(_STOPS[name], stack, "core")]
        if name == "host access":
            raise refusal(stack, "a host wrapper that reads or writes an array itself; use the kernel as the entry")
        if name in (scalar.LOAD, scalar.STORE):
            operands[0] = self._request.local(operands[0])
            in_ub = locate(operands[0])[0] < 0
            place = ("UB", f"UB {operands[0]:#06x}") if in_ub else (GM, self._request.array_name(operands[0]))
            operands = [*place, *operands]
        if name == data_cache.DCCI:
            operands = [self._request.array_name(operands[0]), self._request.local(operands[0]), *operands[1:]]
        if name == matmul.REQUEST:
            operands.append(self._request.callers(stack))
        if name not in catalog.INSTRUCTIONS:
            return [Remark(_CORRUPT, stack, "core")]
        op, fewer_cores = options.pop("written as", ""), options.pop("fewer cores", (0, 0))
        steps = catalog.build(name, operands, options, self._target, self._kind, stack, written_as, origin)
        if written_as and not steps and self._request.inferred and self._request.core_type != "mix":
            return self._dropped(written_as, operands, stack)
        for step in steps:
            step.op = op or step.op
            step.cached &= step.op not in scalar.UNCACHED_CALLS and origin != "ours"
            step.sets = tuple(_among(signal, *fewer_cores) for signal in step.sets)
        return steps

    def _dropped(self, name: str, operands: Sequence[Any], stack: Stack) -> Sequence[Item]:
        """Warn of a call that is for a kind of core which the launch lacks by our own guess."""
        own = self._target.kinds[self._kind].memories
        memories = [item.memory for item in operands if isinstance(item, OnChip) and item.address >= 0]
        if all(memory in own for memory in memories):
            return ()
        problem = Problem(
            "core-type",
            f"`{name}` is for the other kind of core, so it does nothing in what npuviz took for a {self._kind} kernel",
            "mark the kernel `__vector__`, `__cube__` or `__mix__(1, 2)`, or pass `core_type`",
            "warning",
        )
        return [Remark(problem, stack)]

    def _next_launch(self, stack: Stack) -> Sequence[Item]:
        per_block = len(self._target.cores(self._request.core_type, 1))
        if self._request.block_dim * per_block > _MAX_MEETING_CORES:
            what = f"a host wrapper with several launches, one on more than {_MAX_MEETING_CORES:,} cores"
            raise refusal(stack, f"{what}; launch its kernels one by one on an `npuviz.Device`")
        return catalog.build(NEXT_LAUNCH, [], {}, self._target, self._kind, stack)

    def _stack(self, sites: Sequence[int]) -> Stack:
        """A cube core's work for a vector core has the stack of the call that asked for it."""
        if sites and sites[0] < 0:
            return self._request.callers.items[~sites[0]]
        return tuple(self._build.sites[site] for site in sites)

    def parse(self, record: bytes, offset: int) -> Call:
        name, at = _read_name(record, 0)
        (depth,), at = _WORD.unpack_from(record, at), at + 8
        sites = struct.unpack_from(f"<{depth}q", record, at)
        call = Call(name, self._stack(sites), [], {})
        at, keyword = at + 8 * depth, ""
        value: Any
        while at < len(record):
            (tag,), at = _WORD.unpack_from(record, at), at + 8
            if tag == _KEYWORD:
                keyword, at = _read_name(record, at)
                continue
            if tag == _WRITTEN_AS:
                keyword = "written as"
                value, at = _read_name(record, at)
            elif tag == _FEWER_CORES:
                keyword, value, at = "fewer cores", struct.unpack_from("<2q", record, at), at + 16
            elif tag == _IN_CALL:
                keyword, (origin,) = "in call", _WORD.unpack_from(record, at)
                name, at = _read_name(record, at + 8)
                value = name, ORIGINS[origin]
            elif tag == _ON_CHIP:
                value, at = read_on_chip(record, at, call.stack, self._build)
            elif tag == _MASK:
                value, at = read_mask(record, at)
            elif tag == _TILE:
                value, at = read_tile(record, at, call.stack, self._build)
            elif tag == _TENSOR:
                value, at = read_tensor(record, at, offset, call.stack, self._request)
                offset = 0
            elif tag == _BYTES:
                (size_bytes,) = _NUMBERS[_UNSIGNED].unpack_from(record, at)
                value, at = record[at + 8 : at + 8 + size_bytes], at + 8 + -(-size_bytes // 8) * 8
            else:
                (value,), at = _NUMBERS[tag].unpack_from(record, at), at + 8
            if keyword:
                call.options[keyword], keyword = value, ""
            else:
                call.operands.append(value)
        return call

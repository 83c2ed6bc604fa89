"""Turns the records of include/npuviz/abi.hpp into instructions."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from npuviz.frontends.cpp import misuse, notices, scalar_work, vector_mask
from npuviz.frontends.cpp.build import Build
from npuviz.frontends.cpp.operands import read_mask, read_on_chip, read_tensor, read_tile, refusal
from npuviz.frontends.cpp.records import Records
from npuviz.frontends.cpp.repetition import REPEATS
from npuviz.frontends.program import SUBBLOCK_NOTE, Request, endless_loop
from npuviz.frontends.pypto import reads
from npuviz.isa import catalog, pacing, relocation
from npuviz.isa.ascendc import matmul
from npuviz.isa.base import NOWHERE, ORIGINS, Binding, Instruction, Item, Problem, Remark, Signal, Stack
from npuviz.isa.control import data_cache, scalar
from npuviz.isa.control.cross_core import NEXT_LAUNCH
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, OnChip, Tensor, Tile, locate
from npuviz.isa.pairs import in_pairs
from npuviz.isa.pto import leftover_mask
from npuviz.isa.rows import Batch
from npuviz.isa.runs import spread
from npuviz.targets import Target
from npuviz.util.errors import UnsupportedError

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
_REPEATS = Problem(
    "limit",
    "this is an endless loop: the program has come back here with every variable as it was, and has read no memory",
    "check the loop's condition, and that its body changes what the condition tests",
)
_BAD_CALL = Problem("out-of-bounds", "the kernel called through a bad function pointer", _POINTER_HELP)
_CORRUPT = Problem(
    "out-of-bounds", "the kernel wrote outside a local array, and overwrote its own state", _POINTER_HELP
)

_DEPENDS_ON_UNKNOWN = (
    "with values=False, the program cannot go on: a branch, an address, a whole-number operand or a library call here "
    "depends on a value that it read from a tile, or from an array that the kernel has written or that is too large "
    "to copy and is not contiguous. Launch with values=True, at a smaller size if need be"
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


class _Meaning(NamedTuple):
    """What a record means."""

    items: Sequence[Item]
    instruction_count: int
    offset: int
    moves: tuple[bool, ...] | None  # for each item; None if the same body at another offset must be decoded again


_NO_SENSE = _Meaning([Remark(_CORRUPT, (), "core")], 0, 0, (False,))
Lasting = dict[bytes, _Meaning]  # by body, the records whose meaning does not depend on a launch's arguments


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


def _at_element(call: Call, offset_bytes: int) -> Call:
    """Move a scalar access from the start of its tile, buffer or array to its element."""
    operands, options = call.operands, call.options
    if isinstance(operands[0], Tile):
        operands[1] += offset_bytes // operands[0].dtype.itemsize
    else:
        operands[0] += offset_bytes
    if tensor := options.get("tensor"):
        options["tensor"] = tensor._replace(address=tensor.address + offset_bytes)
    return call


def _moves(call: Call, items: Sequence[Item], steps: Sequence[Instruction]) -> tuple[bool, ...] | None:
    """Say which of a call's items move with its record's offset, or give None if they cannot be moved."""
    if call.name in scalar.ACCESSES and "atomic" not in call.options:
        is_template = len(steps) == 1 and scalar.make_template(steps[0])
        return tuple(item is steps[0] for item in items) if is_template else None
    tensors = sum(isinstance(operand, Tensor) for operand in (*call.operands, *call.options.values()))
    if not tensors:
        return (False,) * len(items)
    if tensors == 1 and len(steps) == len(items) and relocation.can_move(steps):
        return tuple(any(access.memory == GM for access in step.accesses) for step in steps)
    return None


def _expanded(meanings: Sequence[_Meaning], which: Array, rows: Array, last: Sequence[Item]) -> Batch:
    """Give the items of some records, each of which has one of these meanings, and then some more."""
    templates = [item for meaning in meanings for item in meaning.items]
    moves = np.array([flag for m in meanings for flag in m.moves or (False,) * len(m.items)], bool)
    sizes = [len(meaning.items) for meaning in meanings]
    shift, value = rows["offset"] - np.array([meaning.offset for meaning in meanings], np.int64)[which], rows["value"]
    if any(size != 1 for size in sizes):
        counts = np.array(sizes, np.int64)
        record, which = spread((np.cumsum(counts) - counts)[which], counts[which])
        shift, value = shift[record], value[record]
    moves = moves[which]
    shift, value = shift * moves, value * moves
    if last:
        which = np.append(which, np.arange(len(last)) + len(templates))
        shift, value = (np.append(column, np.zeros(len(last), column.dtype)) for column in (shift, value))
    return Batch([*templates, *last], which, shift, value)


class Decoder:
    """Decodes for all the cores of one kind. Records with one body, as loops and cores make them, are decoded once."""

    def __init__(self, build: Build, target: Target, kind: str, request: Request, lasting: Lasting) -> None:
        """`lasting` is shared with the other launches of this build on such cores."""
        self._lasting = lasting
        self._build = build
        self._target = target
        self._kind = kind
        self._request = request
        self._known: dict[bytes, _Meaning] = dict(lasting)
        self._known_at: dict[tuple[bytes, int], _Meaning] = {}  # those that do not move

    def batch(self, records: Records, trap: str, counts: bytearray) -> Batch:
        """Decode records. The number of instructions that each became is added to `counts`."""
        if len(self._known) + len(self._known_at) > _MAX_REMEMBERED:
            self._known, self._known_at = {}, {}
        rows = records.rows
        which, meanings = rows["body"].copy(), list[_Meaning]()
        last = [self._trap(trap, ())] if trap else []
        for body, first in zip(records.bodies, records.firsts, strict=True):
            meaning = self._known.get(body) or self._learn(body, rows["offset"].item(first), trap)
            if isinstance(meaning, Remark):
                rows, which, last = rows[:first], which[:first], [meaning]
                break
            meanings.append(meaning)
        for number in [number for number, meaning in enumerate(meanings) if meaning.moves is None]:
            own, body = np.flatnonzero(which == number), records.bodies[number]
            offsets, places = np.unique(rows["offset"][own], return_inverse=True)
            which[own] = len(meanings) + places
            meanings += [self._at(body, offset) for offset in offsets.tolist()]
        counts += np.array([meaning.instruction_count for meaning in meanings], np.uint8)[which].data
        return _expanded(meanings, which, rows, last)

    def _at(self, body: bytes, offset: int) -> _Meaning:
        meaning = self._known_at.get((body, offset)) or self._learn(body, offset, "")
        return _NO_SENSE if isinstance(meaning, Remark) else meaning

    def _learn(self, body: bytes, offset: int, trap: str) -> _Meaning | Remark:
        """Give a Remark for a record after which there are no more."""
        try:
            call = self.parse(body, offset)
        except (struct.error, LookupError, ValueError, OverflowError, MemoryError):
            return Remark(_CORRUPT, (), "core")
        if call.name == "trap":
            return self._trap(trap, call.stack)
        lead_up = scalar_work.lead_up(call.options.pop("pace", 0))
        items = [*self._leftover_mask(call), *self._meaning(call)]
        steps = [item for item in items if isinstance(item, Instruction)]
        pacing.pace(steps, self._target.costs, lead_up)
        meaning = _Meaning(items, len(steps), offset, _moves(call, items, steps))
        if meaning.moves is None:
            self._known_at[body, offset] = meaning
        if body not in self._known or meaning.moves is not None:
            self._known[body] = meaning
        # Once a core has asked another for work, a record may hold a number that only this launch knows.
        if len(self._lasting) < _MAX_LASTING and not self._request.callers.items and _lasts(call):
            self._lasting[body] = meaning
        return meaning

    def _trap(self, trap: str, stack: Stack) -> Remark:
        if trap == REPEATS:
            return Remark(_REPEATS, stack, "launch")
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
        if name == "unknown value":
            file, line, _ = stack[0] if stack else NOWHERE
            raise UnsupportedError(f"{file}:{line}: {_DEPENDS_ON_UNKNOWN}")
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
            place = ("UB", "") if in_ub else (GM, self._request.array_name(operands[0]))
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
        return _at_element(call, offset) if offset and call.name in scalar.ACCESSES else call

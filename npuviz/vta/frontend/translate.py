"""Turns a stream's operations into the engine's instructions, one line each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from npuviz.isa.base import Compute, Flag, Frame, Instruction, Problem, Severity, Signal
from npuviz.isa.dtypes import U32, Array
from npuviz.isa.operands import GM, Access
from npuviz.vta.chip import FETCH, WORDS
from npuviz.vta.isa import loops, transfers
from npuviz.vta.isa.encoding import Encoding
from npuviz.vta.isa.fields import DEPENDENCY_BITS, WIDENED, Alu, Finish, Gemm, Load, Loop, Operation, Store, Unknown
from npuviz.vta.isa.places import Dram, Refused, Tiles, check_depth, elements

_IDLE_CYCLES = 2
_NO_BITS = dict.fromkeys(DEPENDENCY_BITS, False)


@dataclass(frozen=True)
class Leftovers:
    """What a device's earlier runs have left in it."""

    srams: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)  # bytes by element, and which are written
    tokens: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class Machine:
    """What a stream runs on."""

    encoding: Encoding
    buffers: Mapping[int, Array]  # the bytes of DRAM, by address
    bases: Mapping[str, int] = field(default_factory=dict)  # added to the DRAM addresses of each memory's transfers
    leftovers: Leftovers = Leftovers()


def _differs(what: str, severity: Severity = "warning") -> Problem:
    help = "this run follows TVM's simulator; the FPGA design would give other values"
    return Problem("hardware-differs", what, help, severity)


def _differences(operation: Operation) -> Iterator[Problem]:
    """Name what TVM's simulator and its HLS design do differently."""
    if isinstance(operation, Load):
        padded = any(operation.x_pad + operation.y_pad)
        if padded and (not operation.x_size or operation.memory in ("WGT", "UOP")):
            yield _differs(f"`LOAD` pads {operation.memory if operation.x_size else 'rows that have no elements'}")
        if operation.x_size and operation.memory == "UOP" and operation.y_size != 1:
            yield _differs("`LOAD` has a y_size other than 1, which the FPGA design ignores for UOP")
        if operation.x_size and operation.memory == WIDENED:
            yield _differs("`LOAD` widens 8-bit values, which the FPGA design cannot", "note")
    if isinstance(operation, Alu) and operation.op == "MUL":
        yield _differs("`ALU` multiplies, which the FPGA design cannot", "note")


class Translator:
    """Follows the stream in its own order, which is also the compute stage's: so it knows the micro-ops."""

    def __init__(self, operations: Sequence[Operation], machine: Machine, file: str) -> None:
        self._machine, self._encoding, self._srams = machine, machine.encoding, machine.encoding.srams
        self._dram = Dram([(address, data.size) for address, data in machine.buffers.items()])
        self._tiles = Tiles()
        self._built: dict[tuple[Loop, bytes], Instruction] = {}
        self._filled = {name: np.zeros(sram.depth, bool) for name, sram in self._srams.items()}
        self._inherited = {name: np.zeros(sram.depth, bool) for name, sram in self._srams.items()}
        self._only_in_acc = np.zeros(self._srams["ACC"].depth, bool)  # the FPGA design's OUT has something else there
        self._last_store: tuple[Access, ...] = ()

        depth = self._srams["UOP"].depth
        words, known = machine.leftovers.srams.get("UOP", (np.zeros((depth, 4), np.uint8), np.zeros(depth, bool)))
        self._uops, self._has_uop = words.view(U32).ravel().copy(), known.copy()
        self._uop_is_late = np.zeros(depth, bool)  # a STORE may change it before it is loaded
        stores = [item for item in operations if isinstance(item, Store) and item.x_size]
        self._stored = np.array([self._span(item) for item in stores], np.int64).reshape(-1, 2)

        self.uops: dict[tuple[int, ...], None] = {}  # index, dst, src, wgt and the line that loaded it
        self.instructions = [
            self._translated(operation, Frame(file, line, "stream")) for line, operation in enumerate(operations, 1)
        ]
        self._check_finish(operations)
        self.instructions[:0] = self._resumed()

    def _base(self, operation: Load | Store) -> int:
        return self._machine.bases.get(operation.memory.replace(WIDENED, "ACC"), 0)

    def _span(self, operation: Load | Store) -> tuple[int, int]:
        start, form = self._base(operation) + operation.dram, self._encoding.in_dram.get(operation.memory)
        count = (operation.y_size - 1) * operation.stride + operation.x_size
        return start, start + count * (form.element_bytes if form else 0)

    def _translated(self, operation: Operation, frame: Frame) -> Instruction:
        try:
            work = self._work(operation, frame.line)
        except Refused as refusal:
            work = _idle(operation, refusal)
        self._track(operation, work)
        return _with_tokens(operation, frame, work)

    def _work(self, operation: Operation, line: int) -> Instruction:
        if isinstance(operation, Unknown):
            help = "the opcodes are 0 to 4; check that this is an instruction stream, from its first byte"
            raise Refused("invalid-instruction", f"the opcode `{operation.opcode}` is unknown", help)
        if isinstance(operation, Finish):
            # The host reads the results next, so the last STORE must be complete.
            phrase = "tells the host that the results are ready"
            return Instruction(operation.stage, _IDLE_CYCLES, phrase, reads=self._last_store)
        if isinstance(operation, Load | Store) and operation.x_size and operation.padded[0]:
            places = (self._encoding, self._dram, self._base(operation), self._tiles)
            if isinstance(operation, Store):
                work = transfers.store(operation, *places)
                self._last_store = work.writes or self._last_store
                return work
            work = transfers.load(operation, *places)
            if operation.memory == "UOP":
                self._learn_uops(operation, work, line)
            return work
        if isinstance(operation, Loop) and loops.iterations(operation):
            return self._loop(operation, line)
        return _idle(operation)

    def _learn_uops(self, operation: Load, work: Instruction, line: int) -> None:
        buffers = list(self._machine.buffers.values())
        parts = [read.pattern.gather(buffers[read.array], read.address, U32) for read in work.reads]
        assert work.compute
        words = work.compute(*parts)[0].ravel()
        where = slice(operation.sram, operation.sram + len(words))
        start, stop = self._span(operation)
        self._uops[where], self._has_uop[where] = words, True
        self._uop_is_late[where] = ((self._stored[:, 0] < stop) & (start < self._stored[:, 1])).any()
        for index, indices in enumerate(self._encoding.decode_uops(words).T.tolist(), operation.sram):
            self.uops.setdefault((index, *indices, line))

    def _loop(self, loop: Loop, line: int) -> Instruction:
        sram, where = self._srams["UOP"], slice(loop.uop_begin, loop.uop_end)
        check_depth(loop.name, sram, loop.uop_end, "check its range of micro-ops")
        if not self._has_uop[where].all():
            first = loop.uop_begin + int(np.argmin(self._has_uop[where]))
            message = f"`{loop.name}` was not run: it needs `UOP[{first}]`, which no LOAD has filled"
            raise Refused("uninitialized", message, "load the micro-ops earlier in the stream")
        read = self._tiles.named(sram, elements(sram, np.arange(loop.uop_begin, loop.uop_end)))
        if not self._uop_is_late[where].any():
            return self._with_uops(loop, read, self._uops[where])

        def resolve(words: Array) -> Instruction:
            try:
                work = self._with_uops(loop, read, words)
            except Refused as refusal:
                work = _idle(loop, refusal)
            return _with_tokens(loop, Frame("", line, ""), work)

        for name, (_, written) in self._machine.leftovers.srams.items():
            self._inherited[name] |= written
        self._only_in_acc[:] = False
        return Instruction(loop.stage, loops.cycles(loop), "runs micro-ops", reads=(read,), resolve=resolve)

    def _with_uops(self, loop: Loop, read: Access, words: Array) -> Instruction:
        key = (replace(loop, **_NO_BITS), words.tobytes())  # type: ignore[arg-type]
        if key not in self._built:
            work = self._built[key] = loops.build(loop, self._encoding.decode_uops(words), self._srams)
            assert work.compute
            work.compute, work.flow = partial(_but_last, work.compute), partial(_but_last, work.flow)
        work = self._built[key]
        reads, writes = (
            tuple(self._tiles.named(self._srams[access.memory], access) for access in accesses)
            for accesses in (work.reads, work.writes)
        )
        return replace(work, reads=(*reads, read), writes=writes)

    def _indices(self, access: Access) -> Array:
        size_bytes = self._srams[access.memory].element_bytes
        runs = ((access.pattern.runs + access.address) // size_bytes).tolist()
        return np.concatenate([np.arange(start, stop) for start, stop in runs])

    def _track(self, operation: Operation, work: Instruction) -> None:
        """Note what is read before it is written, and where OUT would not follow ACC."""
        problems = list(_differences(operation))
        for access in work.reads:
            if access.memory in self._machine.leftovers.srams:
                indices, written = self._indices(access), self._machine.leftovers.srams[access.memory][1]
                self._inherited[access.memory][indices] |= written[indices] & ~self._filled[access.memory][indices]
            if access.memory == "OUT" and self._only_in_acc[self._indices(access)].any():
                problems.append(_differs("`STORE` takes values that a LOAD or a reset left in ACC and no work used"))
        for access in work.writes:
            if access.memory != GM:
                self._filled[access.memory][indices := self._indices(access)] = True
                if access.memory == "OUT":
                    resets = isinstance(operation, Gemm) and operation.reset
                    self._only_in_acc[indices] = resets or isinstance(operation, Load)
        work.problems += tuple(problems)

    def _check_finish(self, operations: Sequence[Operation]) -> None:
        place = next((at for at, operation in enumerate(operations) if isinstance(operation, Finish)), None)
        if place == len(operations) - 1:
            return
        if place is None:
            place, message = -1, "the stream ends with no FINISH, so the host would never hear that it is done"
        else:
            message = "instructions follow `FINISH`, so the host cannot tell when the stream is done"
        help = "end it with FINISH; and check the file's length, or insn_count"
        self.instructions[place].problems += (Problem("invalid-instruction", message, help, "warning"),)

    def _resumed(self) -> list[Instruction]:
        """Give a first step that puts back what the stream relies on from earlier runs, if there is any."""
        leftovers, writes, values = self._machine.leftovers, [], []
        for name, wanted in self._inherited.items():
            if wanted.any():
                sram = self._srams[name]
                writes.append(elements(sram, np.flatnonzero(wanted)))
                values.append(leftovers.srams[name][0][wanted].view(sram.dtype).reshape(-1, sram.cols))
        if not writes and not leftovers.tokens:
            return []
        step = Instruction(FETCH, 1, "finds what earlier runs left", writes=tuple(writes), compute=lambda: values)
        return [replace(step, sets=tuple(map(Signal, leftovers.tokens)), barrier="pipe", op="earlier run")]


def _but_last(function: Compute, *operands: Array) -> Array | Sequence[Array]:
    return function(*operands[:-1])


def _idle(operation: Operation, refusal: Refused | None = None) -> Instruction:
    if refusal:
        return Instruction(operation.stage, _IDLE_CYCLES, f"cannot run {operation.name}", problems=(refusal.problem,))
    return Instruction(operation.stage, _IDLE_CYCLES, "only passes tokens")


def _with_tokens(operation: Operation, frame: Frame, work: Instruction) -> Instruction:
    stage, waits, sets = operation.stage, [], []
    unused = [bit for bit in DEPENDENCY_BITS if getattr(operation, bit)]
    for source, targets in WORDS.flag_bits.items():
        for target, (push, pop) in targets.items():
            if stage == source and push in unused:
                sets.append(Signal(Flag(source, target, 0)))
                unused.remove(push)
            if stage == target and pop in unused:
                waits.append(Flag(source, target, 0))
                unused.remove(pop)
    problems = tuple(
        Problem(
            "invalid-instruction",
            f"`{operation.name}` has `{bit}`, but the {stage} stage has no neighbour on that side, and ignores it",
            "the stages are load, compute and store, in that order",
            "warning",
        )
        for bit in unused
    )
    return replace(
        work, waits=tuple(waits), sets=tuple(sets), problems=work.problems + problems, op=operation.name, stack=(frame,)
    )

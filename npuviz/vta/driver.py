"""VTA's Pynq driver, as a Python object."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from npuviz.api.run import Run, record_of
from npuviz.checks.advice import flag_name
from npuviz.engine.blocked_pipes import blocked, head, lacking
from npuviz.engine.history import History
from npuviz.isa.base import Problem, Remark, Stack
from npuviz.isa.dtypes import I8
from npuviz.record.finding import Findings
from npuviz.record.garbage import NEVER_WRITTEN
from npuviz.record.launch import GlobalArray, Table
from npuviz.record.steps import CoreRemark, Record
from npuviz.util.errors import ArgumentError, UnsupportedError
from npuviz.util.numbers import whole_number
from npuviz.util.phrases import counted, listed
from npuviz.vta.chip import FETCH, STAGES, Sram
from npuviz.vta.frontend import host, registers
from npuviz.vta.frontend.host import DRAM_BYTES, PAGE_BYTES, Allocation, Buffer
from npuviz.vta.frontend.inputs import MAX_STREAM_BYTES, ConfigLike
from npuviz.vta.frontend.program import VtaProgram
from npuviz.vta.frontend.registers import AUTO_RESTART, BASES, CONTROLS, COUNT, DONE, START, STREAM, Register
from npuviz.vta.frontend.translate import Leftovers, Machine
from npuviz.vta.isa.encoding import INSTRUCTION_BYTES
from npuviz.vta.streams import encoding_of, run_program

_WORD = 2**32 - 1
_COLUMNS = ("stage", "address", "offset", "value", "meaning")


class _Hex(int):
    def __repr__(self) -> str:
        return hex(self)


class Device:
    """A VTA and its DRAM. The methods are those of the C driver, `VTAMemAlloc` to `VTADeviceRun`.

    Args:
        config, encoding: as for `launch`.
        poll_cycles: how many of the accelerator's cycles pass while the host polls once. The default is a guess.
    """

    def __init__(self, *, config: ConfigLike = None, encoding: str = "new", poll_cycles: int = 100) -> None:
        self._encoding = encoding_of(config, encoding)
        self._poll_cycles = whole_number("poll_cycles", poll_cycles, _WORD, lowest=1)
        self._buffers: list[Allocation] = []  # in the order of their addresses
        self._allocation_of: dict[Buffer, Allocation] = {}
        self._values = dict.fromkeys(registers.MEANINGS, 0)
        self._writes: list[tuple[Register, int]] = []
        self._first_write = 0  # of those since the last run
        self._is_starting = False
        self._polls = 0
        self._run: Run | None = None
        self._leftovers = Leftovers()

    def __repr__(self) -> str:
        return f"<npuviz.vta.Device with {counted(len(self._buffers), 'buffer')}>"

    def mem_alloc(self, size: int, cached: bool = True, *, phy_addr: int | None = None) -> Buffer:
        """Allocate bytes at the first free 4 KiB page; or at `phy_addr`, for a stream whose addresses are fixed."""
        size = whole_number("size", size, DRAM_BYTES, lowest=1)
        address = PAGE_BYTES if phy_addr is None else whole_number("phy_addr", phy_addr, _WORD)
        for other in self._buffers:
            if other.phy_addr < address + size and address < other.phy_addr + other.size:
                if phy_addr is not None:
                    raise ArgumentError(f"{size:,} bytes at {address:#x} would overlap {other}")
                address = -(-(other.phy_addr + other.size) // PAGE_BYTES) * PAGE_BYTES
        if address + size > _WORD + 1 or size + sum(other.size for other in self._buffers) > DRAM_BYTES:
            raise ArgumentError(f"there is no room for {size:,} bytes: DRAM has 32-bit addresses, and holds 1 GiB")
        allocation = Allocation(address, size, bool(cached))
        buffer = Buffer(allocation, self._read_stale)
        self._allocation_of[buffer] = allocation
        self._buffers = sorted([*self._buffers, allocation], key=lambda item: item.phy_addr)
        return buffer

    def mem_free(self, buffer: Buffer) -> None:
        allocation = self._own(buffer)
        allocation.is_freed = True
        self._buffers.remove(allocation)
        del self._allocation_of[buffer]

    def mem_get_phy_addr(self, buffer: Buffer) -> int:
        return self._own(buffer).phy_addr

    def _own(self, buffer: object) -> Allocation:
        if not isinstance(buffer, Buffer) or buffer not in self._allocation_of:
            raise ArgumentError(f"{buffer!r:.80} is not a buffer that this device has allocated and not freed")
        return self._allocation_of[buffer]

    def _holding(self, what: str, address: int, size: int) -> tuple[Allocation, slice]:
        for buffer in self._buffers:
            if 0 <= (offset := address - buffer.phy_addr) < buffer.size:
                if offset + size > buffer.size:
                    raise ArgumentError(f"{what}, {size:,} bytes at {address:#x}, reaches past the end of {buffer}")
                return buffer, slice(offset, offset + size)
        raise ArgumentError(f"{what} at {address:#x} is outside every buffer")

    def flush_cache(self, where: Buffer | int, size: int | None = None) -> None:
        """Write the host's changes out to DRAM: in a buffer, or in `size` bytes from a physical address."""
        self._maintain(Allocation.flush, where, size)

    def invalidate_cache(self, where: Buffer | int, size: int | None = None) -> None:
        """Drop the host's copy, so that it sees what the device has written."""
        self._maintain(Allocation.invalidate, where, size)

    def _maintain(self, action: Callable[[Allocation, slice], None], where: Buffer | int, size: int | None) -> None:
        address = self._own(where).phy_addr if isinstance(where, Buffer) else whole_number("the address", where, _WORD)
        buffer, part = self._holding("the range", address, 0 if size is None else whole_number("size", size, _WORD))
        action(buffer, slice(part.start, None) if size is None else part)

    def write_register(self, stage: str, offset: int, value: int) -> None:
        """Write a register of "fetch", "load", "compute" or "store". The run that it starts begins at the next poll."""
        register = registers.find(stage, offset)
        if register == DONE:
            raise ArgumentError("compute's register at 0x18 is the done flag, which can only be read")
        self._values[register] = value = whole_number("value", value, _WORD)
        self._writes.append((register, value))
        self._is_starting |= register == CONTROLS[FETCH] and bool(value & START)

    def read_register(self, stage: str, offset: int) -> int:
        """Read a register. Reading compute's 0x18 is one poll, and gives 1 once FINISH has run."""
        register = registers.find(stage, offset)
        return int(self._poll(1)) if register == DONE else self._values[register]

    @property
    def register_writes(self) -> Any:
        """Every write so far, as a pandas DataFrame: stage, address, offset, value and meaning."""
        rows = np.array([_row(*write) for write in self._writes], object).reshape(-1, len(_COLUMNS))
        columns = {name: ("write", column) for name, column in zip(_COLUMNS, rows.T, strict=True)}
        return xr.Dataset(columns).to_dataframe()

    def run(self, insn_phy_addr: int, insn_count: int, wait_cycles: int) -> int:
        """Start a stream, and poll up to `wait_cycles` times. Give 0 if it finished, and 1 if it timed out."""
        address, count = (
            whole_number("insn_phy_addr", insn_phy_addr, _WORD),
            whole_number("insn_count", insn_count, _WORD),
        )
        polls = whole_number("wait_cycles", wait_cycles, _WORD)
        self._stream(address, count)
        controls = {register: START if stage == FETCH else AUTO_RESTART for stage, register in CONTROLS.items()}
        for register, value in {COUNT: count, STREAM: address, **dict.fromkeys(BASES.values(), 0), **controls}.items():
            self.write_register(*register, value)
        if self._poll(polls):
            return 0
        self._remark(*_time_out(record_of(self.last_run), polls, self._poll_cycles))
        return 1

    @property
    def last_run(self) -> Run:
        """The latest run, to step through. In a notebook it displays as the debugger."""
        if self._run is None:
            raise ArgumentError("the device has not run yet")
        return self._run

    @property
    def findings(self) -> Findings:
        """The latest run's faults, and the host's: a time-out, and a forgotten flush or invalidate."""
        return self._run.findings if self._run else Findings()

    def _stream(self, address: int, count: int) -> tuple[Allocation, slice]:
        if not 0 < count * INSTRUCTION_BYTES <= MAX_STREAM_BYTES:
            raise ArgumentError(f"insn_count must be from 1 to {MAX_STREAM_BYTES // INSTRUCTION_BYTES:,}, not {count}")
        return self._holding("the stream", address, count * INSTRUCTION_BYTES)

    def _poll(self, times: int) -> bool:
        if self._is_starting:
            self._start()
        self._polls += times
        done = _finish_time(record_of(self._run)) if self._run and times else None
        return done is not None and done <= self._polls * self._poll_cycles

    def _start(self) -> None:
        for stage in STAGES[1:]:
            if (control := self._values[CONTROLS[stage]]) & AUTO_RESTART != AUTO_RESTART:
                raise UnsupportedError(
                    f"the {stage} stage's control register holds {control:#x}, and npuviz models only runs in which "
                    f"load, compute and store have all been started with {AUTO_RESTART:#x}"
                )
        holder, part = self._stream(self._values[STREAM], self._values[COUNT])
        operations = self._encoding.decode(holder.dram[part].tobytes())
        arrays = {}
        for buffer in self._buffers:
            data = buffer.dram.copy()
            data.flags.writeable = False
            arrays[buffer.phy_addr] = GlobalArray(hex(buffer.phy_addr), data, I8, data.shape)
        bases = {memory: self._values[register] for memory, register in BASES.items()}
        leftovers = (
            _leftovers(record_of(self._run), self._leftovers, self._encoding.srams) if self._run else Leftovers()
        )
        machine = Machine(self._encoding, {address: array.data for address, array in arrays.items()}, bases, leftovers)
        program = VtaProgram("stream", operations, machine)
        host.check(program.instructions, self._buffers)
        host.check_stream(program.instructions[-len(operations) :], self._buffers, holder, part)
        rows = tuple(tuple(map(str, _row(*write))) for write in self._writes[self._first_write :])
        run = run_program(program, arrays, Table("Register writes", _COLUMNS, rows))
        record = record_of(run)
        host.commit(record.instructions[: record.steps], self._buffers, record.final_arrays or ())
        self._run, self._leftovers = run, leftovers
        self._is_starting, self._polls, self._first_write = False, 0, len(self._writes)

    def _remark(self, problem: Problem, stack: Stack) -> None:
        record = record_of(self.last_run)
        if all(item.remark.problem != problem for item in record.remarks):
            self._run = Run(replace(record, remarks=[*record.remarks, CoreRemark(0, 0, Remark(problem, stack))]))

    def _read_stale(self, buffer: Allocation) -> None:
        record, name = record_of(self.last_run), hex(buffer.phy_addr)
        stores = (
            instruction.stack
            for instruction in record.instructions
            for access in instruction.writes
            if access.array >= 0 and record.launch.arrays[access.array].name == name
        )
        problem = Problem(
            host.KIND,
            f"the host reads `{name}` from its cache, which does not have what the device stored there",
            f"after the run and before reading the buffer, call `invalidate_cache({name}, {buffer.size})`",
        )
        self._remark(problem, next(stores, ()))


def _row(register: Register, value: int) -> tuple[object, ...]:
    shown = value if register == COUNT else _Hex(value)
    return register.stage, _Hex(register.address), _Hex(register.offset), shown, registers.MEANINGS[register]


def _finish_time(record: Record) -> int | None:
    steps = (step for step in range(record.steps) if record.instructions[step].op == "FINISH")
    return next((int(record.end[step]) for step in steps), None)


def _time_out(record: Record, polls: int, poll_cycles: int) -> tuple[Problem, Stack]:
    """Say what each stage is doing when the host gives up."""
    now, done = polls * poll_cycles, _finish_time(record)
    position = int(np.searchsorted(record.end[: record.steps], now, "right"))
    waiting = {wait.row for wait in blocked(record, 0, position)}
    rows = [row for stage in STAGES if (row := head(record, 0, stage, position)) is not None]
    rows.sort(key=lambda row: (row not in waiting, record.issued[row]))
    doings = []
    for row in rows:
        instruction = record.instructions[row]
        doing = f"waits for {flag_name(record.launch.target, lacking(record, row))}" if row in waiting else "is at work"
        doings.append(f"{instruction.pipe} {doing} (`{instruction.op}`, line {instruction.frame.line})")
    message = f"the run timed out after {counted(polls, 'poll')}: {listed(doings) if doings else 'every stage is idle'}"
    if done is not None:
        help = f"it was only slow: by this estimate it needs {counted(-(-done // poll_cycles), 'poll')}"
    elif record.steps < len(record.instructions):
        help = "no larger `wait_cycles` would help: see the deadlock"
    else:
        help = "no FINISH ran: check `insn_count`, and that the stream was flushed"
    return Problem("timeout", message, help), record.instructions[rows[0]].stack if rows else ()


def _leftovers(record: Record, before: Leftovers, srams: Mapping[str, Sram]) -> Leftovers:
    """Give what a run leaves in the SRAMs and the token queues. A device that hung is taken to have been reset."""
    if record.steps < len(record.instructions):
        return Leftovers()
    state, kept = History(record).at(record.steps), {}
    for name, sram in srams.items():
        buffer = state.on_chip(0, name)
        data, marks = (part[: sram.size_bytes].reshape(sram.depth, -1) for part in (buffer.contents(), buffer.marks))
        written = (marks != NEVER_WRITTEN).all(axis=1)
        old_data, old_written = before.srams.get(name, (data, written))
        kept[name] = np.where(written[:, None], data, old_data), written | old_written
    return Leftovers(kept, tuple(token.flag for token in record.untaken_sets))

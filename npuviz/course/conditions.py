"""What a puzzle can ask for beyond right values.

A condition takes a run. It gives None or True if it holds; otherwise False, a complaint, or a complaint and the step to
show. These look at what the run did, and never at the kernel's text.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from npuviz.api.run import Run, record_of
from npuviz.course.own_lines import line_of
from npuviz.course.traffic import array_named, element_name, loads_and_stores, steps, touches, transfers, working_cycles
from npuviz.course.wording import say
from npuviz.isa.base import USERS_ORIGINS
from npuviz.isa.control import scalar
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Tile
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number

__all__ = [
    "at_most_cycles",
    "at_most_per_core",
    "at_most_transfers",
    "each_read_once",
    "each_written_once",
    "fits_in",
    "loads_overlap_compute",
    "never_written",
    "no_full_barrier",
    "no_scalar_work",
    "reuses_buffers",
    "stored_from",
    "tiles_apart",
    "writes_only",
]

Complaint: TypeAlias = str | tuple[str, int] | None
Condition: TypeAlias = Callable[[Run], Complaint | bool]
Limit: TypeAlias = int | Callable[[Run], int]

_SCALAR_OPS = (scalar.LOAD, scalar.STORE, "GetValue", "SetValue")


def _counted(run: Run, name: str, wanted: Array | int, *, writes: bool) -> Complaint:
    times, last_step = touches(run, name, writes=writes)
    wrong = np.flatnonzero(times != wanted)
    if not wrong.size:
        return None
    first = int(wrong[0])
    element, count, step = element_name(run, name, first), int(times[first]), int(last_step[first])
    if not count:
        return say("`{element}` is never written." if writes else "`{element}` is never read.", element=element)
    if not np.broadcast_to(wanted, times.shape)[first]:
        text = "Line {line} writes `{element}`, which should be left alone."
    elif writes:
        text = "`{element}` is written {count} times, last by line {line}, and once is enough."
    else:
        text = "`{element}` is read {count} times, last by line {line}, and once is enough."
    return say(text, element=element, count=count, line=line_of(record_of(run), step)), step


def each_written_once(name: str) -> Condition:
    """Every element of this array is stored exactly once."""

    def each_written_once(run: Run) -> Complaint:
        return _counted(run, name, 1, writes=True)

    return each_written_once


def each_read_once(name: str) -> Condition:
    """Every element of this array is loaded exactly once."""

    def each_read_once(run: Run) -> Complaint:
        return _counted(run, name, 1, writes=False)

    return each_read_once


def writes_only(name: str, part: Any) -> Condition:
    """This part of an array, given as by `np.s_[...]`, is stored once, and the rest never."""

    def writes_only(run: Run) -> Complaint:
        wanted = np.zeros(array_named(run, name).shape, int)
        wanted[part] = 1
        return _counted(run, name, wanted.ravel(), writes=True)

    return writes_only


def never_written(*names: str) -> Condition:
    """Nothing is stored in these arrays."""

    def never_written(run: Run) -> Complaint:
        return next(filter(None, (_counted(run, name, 0, writes=True) for name in names)), None)

    return never_written


def _memory_named(run: Run, name: str) -> str:
    memories = {memory.lower(): memory for memory in (*record_of(run).launch.target.memories, GM)}
    if str(name).lower() not in memories:
        raise ArgumentError(f"the puzzle names a memory {name!r}, but the chip's are: {', '.join(memories.values())}")
    return memories[name.lower()]


def fits_in(memory: str, size_bytes: int) -> Condition:
    """No instruction touches this buffer beyond its first bytes."""

    def fits_in(run: Run) -> Complaint:
        name = _memory_named(run, memory)
        for step, instruction in steps(run):
            for access in instruction.accesses:
                if access.memory == name and access.high > size_bytes:
                    text = "`{what}` ends at byte {end} of {memory}, and the budget is {budget}."
                    what = access.tile.name if access.tile else instruction.op
                    return say(text, what=what, end=access.high, memory=name, budget=size_bytes), step
        return None

    return fits_in


def no_full_barrier(run: Run) -> Complaint:
    """`pipe_barrier(PIPE_ALL)` is not used, nor any other call that stops every pipe."""
    for step, instruction in steps(run):
        if instruction.barrier == "core" and instruction.origin in USERS_ORIGINS:
            text = (
                "Line {line} stops every pipe of the core. "
                "Use a flag, which holds back only the pipe that needs the data, while the others work on."
            )
            return say(text, line=line_of(record_of(run), step)), step
    return None


def no_scalar_work(*names: str, tile_reads: int = 0) -> Condition:
    """The scalar unit touches no element of these arrays, nor of a tile but for `tile_reads` reads on each core."""

    def no_scalar_work(run: Run) -> Complaint:
        record, arrays = record_of(run), {array_named(run, name).array: name for name in names}
        reads: dict[int, int] = defaultdict(int)
        for step, instruction in steps(run):
            if not (instruction.op in _SCALAR_OPS or instruction.cached):
                continue
            for access in instruction.accesses:
                if access.memory == GM and access.array not in arrays:
                    continue
                if access.memory != GM and not instruction.writes:
                    core = int(record.core[step])
                    reads[core] += 1
                    if reads[core] <= tile_reads:
                        continue
                name = arrays.get(access.array) or (access.tile.name if access.tile else access.memory)
                text = (
                    "Line {line} handles `{name}` one element at a time, on the scalar unit. That is the slowest part "
                    "of the core, meant for loops and addresses. Load a whole tile, work on it there, and store it."
                )
                return say(text, line=line_of(record, step), name=name), step
        return None

    return no_scalar_work


def tiles_used(run: Run) -> dict[tuple[int, str, str, int], tuple[Tile, int]]:
    """Give each tile with its first step, by its core, its variable and its address."""
    cores = record_of(run).core
    used: dict[tuple[int, str, str, int], tuple[Tile, int]] = {}
    for step, instruction in steps(run):
        for tile in (access.tile for access in instruction.accesses):
            if tile and tile.address is not None:
                used.setdefault((int(cores[step]), tile.declared, tile.name, tile.address), (tile, step))
    return used


def tiles_apart(run: Run) -> Complaint:
    """No two tiles that a core uses have a byte in common."""
    by_memory: dict[tuple[int, str], list[tuple[int, int, str, int]]] = defaultdict(list)
    for (core, _, name, address), (tile, step) in tiles_used(run).items():
        by_memory[core, tile.memory].append((address, address + tile.size_bytes, name, step))
    for (_, memory), tiles in by_memory.items():
        for (start, end, first, one_step), (inside, _, second, other_step) in combinations(sorted(tiles), 2):
            if inside < end:
                text = (
                    "The tiles `{first}` and `{second}` overlap. `{first}` takes bytes {start} to {last} of {memory}, "
                    "and `{second}` starts at byte {inside}, so writing to one changes the other."
                )
                values = {"start": start, "last": end - 1, "memory": memory, "inside": inside}
                return say(text, first=first, second=second, **values), max(one_step, other_step)
    return None


def at_most_per_core(name: str, elements: Limit) -> Condition:
    """No core loads or stores more than so many of this array's elements: a number, or a function of the run."""

    def at_most_per_core(run: Run) -> Complaint:
        most = elements(run) if callable(elements) else elements
        shares: dict[int, set[int]] = defaultdict(set)
        last_steps = {}
        for transfer in loads_and_stores(run, name):
            shares[transfer.core].update(transfer.elements.tolist())
            last_steps[transfer.core] = transfer.step
        for core, share in sorted(shares.items()):
            if len(share) > most:
                text = (
                    "Core {core} handles {count} elements of `{name}`, and no core should have more than {most}. "
                    "The kernel takes as long as its busiest core, so share the work out."
                )
                return say(text, core=core, count=len(share), name=name, most=most), last_steps[core]
        return None

    return at_most_per_core


def at_most_transfers(name: str, count: Limit) -> Condition:
    """This array takes no more than so many loads and stores in all: a number, or a function of the run."""

    def at_most_transfers(run: Run) -> Complaint:
        most = count(run) if callable(count) else count
        moves = sorted({transfer.step for transfer in loads_and_stores(run, name)})
        if len(moves) <= most:
            return None
        text = (
            "`{name}` is moved in {count} pieces, and the most allowed is {most}. "
            "Every load and store has a fixed cost, so let each one take all that it can."
        )
        return say(text, name=name, count=len(moves), most=most), moves[most]

    return at_most_transfers


def reuses_buffers(name: str, size_bytes: int) -> Condition:
    """On each core, this array's loads and stores pass through no more than so many bytes, wherever those are."""
    whole_number("size_bytes", size_bytes)

    def reuses_buffers(run: Run) -> Complaint:
        used: dict[tuple[int, str], set[int]] = defaultdict(set)
        for transfer in loads_and_stores(run, name):
            for access in (*transfer.instruction.reads, *transfer.instruction.writes):
                if access.memory == GM:
                    continue
                addresses = used[transfer.core, access.memory]
                for start, stop in (access.pattern.runs + access.address).tolist():
                    addresses.update(range(start, stop))
                if len(addresses) > size_bytes:
                    text = (
                        "At line {line}, `{name}` has taken up more than {budget} bytes of {memory}. A real array is "
                        "far larger than {memory}, so keep the tiles small, and use them again as the loop goes round."
                    )
                    line = line_of(record_of(run), transfer.step)
                    return say(text, line=line, name=name, budget=size_bytes, memory=access.memory), transfer.step
        return None

    return reuses_buffers


def stored_from(name: str, memory: str) -> Condition:
    """Every store to this array comes from that buffer. From "L0C", it holds the cube's own result."""

    def stored_from(run: Run) -> Complaint:
        wanted = _memory_named(run, memory)
        for step, _, instruction, _ in transfers(run, name, writes=True):
            if not any(access.memory == wanted for access in instruction.reads):
                text = (
                    "`{name}` should be made in {memory} and stored from there, but line {line} stores something else."
                )
                return say(text, name=name, memory=wanted, line=line_of(record_of(run), step)), step
        return None

    return stored_from


def loads_overlap_compute(run: Run) -> Complaint:
    """Some load runs while its core is computing."""
    record = record_of(run)
    computes = record.works & np.isin(record.pipe, ("V", "M"))
    for step, instruction in steps(run):
        if instruction.writes and any(access.memory == GM for access in instruction.reads):
            others = record.steps_of(int(record.core[step]))
            others = others[computes[others]]
            if ((record.start[others] < record.end[step]) & (record.end[others] > record.start[step])).any():
                return None
    return say("The pipes take turns: no load runs while the core is computing.")


def at_most_cycles(limit: int | Callable[[], int]) -> Condition:
    """The estimated time, less the launch overhead, is within a limit.

    Estimates change between versions, so prefer a function that gives one.
    """

    def at_most_cycles(run: Run) -> Complaint:
        cycles, most = working_cycles(run), limit() if callable(limit) else limit
        if cycles <= most:
            return None
        return say(
            "It takes an estimated {cycles:,} cycles, and the aim is {most:,} or fewer.", cycles=cycles, most=most
        )

    return at_most_cycles

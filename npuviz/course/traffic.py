"""What a run loaded, stored and computed. It goes by the bytes that were touched, so it holds for every language."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from npuviz.api.run import Run, record_of
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.record.launch import View
from npuviz.util.errors import ArgumentError


class Transfer(NamedTuple):
    """One step's access to an array."""

    step: int
    core: int
    instruction: Instruction
    elements: Array  # their flat indices


class Touches(NamedTuple):
    """For each element of an array, taken flat."""

    times: Array
    last_step: Array  # -1 if there is none


def steps(run: Run) -> Iterator[tuple[int, Instruction]]:
    record = record_of(run)
    return enumerate(record.instructions[: record.steps])


def array_named(run: Run, name: str) -> View:
    named = record_of(run).launch.named
    if name not in named:
        raise ArgumentError(f"the puzzle names an array {name!r}, but the kernel's are: {', '.join(named) or 'none'}")
    return named[name]


def transfers(run: Run, name: str, *, writes: bool) -> Iterator[Transfer]:
    array, cores = array_named(run, name), record_of(run).core
    unit = array.dtype.itemsize
    for step, instruction in steps(run):
        for access in instruction.writes if writes else instruction.reads:
            if access.memory != GM or access.array != array.array:
                continue
            runs = np.clip(access.pattern.runs + access.address - array.offset_bytes, 0, array.size_bytes)
            pieces = [np.arange(start // unit, -(-stop // unit)) for start, stop in runs.tolist() if start < stop]
            if pieces:
                yield Transfer(step, int(cores[step]), instruction, np.concatenate(pieces))


def loads_and_stores(run: Run, name: str) -> list[Transfer]:
    return [*transfers(run, name, writes=False), *transfers(run, name, writes=True)]


def touches(run: Run, name: str, *, writes: bool) -> Touches:
    size = int(np.prod(array_named(run, name).shape))
    found = Touches(np.zeros(size, int), np.full(size, -1))
    for transfer in transfers(run, name, writes=writes):
        found.times[transfer.elements] += 1
        found.last_step[transfer.elements] = transfer.step
    return found


def element_name(run: Run, name: str, flat: int) -> str:
    return f"{name}[{', '.join(map(str, np.unravel_index(flat, array_named(run, name).shape)))}]"


def working_cycles(run: Run) -> int:
    """Give the estimated time from the first instruction on, which leaves out the launch overhead."""
    record = record_of(run)
    return record.time_at(record.steps) - record.time_at(0)

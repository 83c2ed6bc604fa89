"""What a puzzle can ask for beyond right values.

A condition takes a run. It gives None if it holds; otherwise a complaint, or a complaint and the step to show.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from npuviz.api.run import Run, record_of
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM

__all__ = [
    "at_most_cycles",
    "each_read_once",
    "each_written_once",
    "fits_in",
    "loads_overlap_compute",
    "no_full_barrier",
    "writes_only",
]

Complaint: TypeAlias = str | tuple[str, int] | None
Condition: TypeAlias = Callable[[Run], Complaint]


class Touches(NamedTuple):
    """For each element of an array, taken flat."""

    times: Array
    last_step: Array  # -1 if there is none


def touches(run: Run, name: str, *, writes: bool) -> Touches:
    record, output = record_of(run), run.outputs[name]
    index, unit = list(run.outputs).index(name), output.dtype.itemsize
    found = Touches(np.zeros(output.size, int), np.full(output.size, -1))
    for step, instruction in enumerate(record.instructions[: record.steps]):
        for access in instruction.writes if writes else instruction.reads:
            if access.memory == GM and access.array == index:
                for start, stop in np.maximum(access.pattern.runs + access.address, 0).tolist():
                    found.times[start // unit : -(-stop // unit)] += 1
                    found.last_step[start // unit : -(-stop // unit)] = step
    return found


def element_name(run: Run, name: str, flat: int) -> str:
    return f"{name}[{', '.join(map(str, np.unravel_index(flat, run.outputs[name].shape)))}]"


def _counted(run: Run, name: str, wanted: Array | int, *, writes: bool) -> Complaint:
    times, last_step = touches(run, name, writes=writes)
    wrong = np.flatnonzero(times != wanted)
    if not wrong.size:
        return None
    first, count = int(wrong[0]), int(times[wrong[0]])
    often = {0: "never", 1: "once, and should not be"}.get(count, f"{count} times")
    verb = "written" if writes else "read"
    message = f"`{element_name(run, name, first)}` is " + (f"{verb} {often}" if count else f"never {verb}")
    return (message, int(last_step[first])) if count else message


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
        wanted = np.zeros(run.outputs[name].shape, int)
        wanted[part] = 1
        return _counted(run, name, wanted.ravel(), writes=True)

    return writes_only


def fits_in(memory: str, size_bytes: int) -> Condition:
    """No instruction touches this buffer beyond its first bytes."""

    def fits_in(run: Run) -> Complaint:
        record = record_of(run)
        for step, instruction in enumerate(record.instructions[: record.steps]):
            for access in instruction.accesses:
                if access.memory == memory and access.high > size_bytes:
                    what = f"`{access.tile.name}`" if access.tile else "an access"
                    return f"{what} ends at byte {access.high} of {memory}, and the budget is {size_bytes}", step
        return None

    return fits_in


def no_full_barrier(run: Run) -> Complaint:
    """`pipe_barrier(PIPE_ALL)` is not used."""
    record = record_of(run)
    for step, instruction in enumerate(record.instructions[: record.steps]):
        if instruction.barrier == "core":
            return f"line {instruction.frame.line} stops every pipe, where a flag would stop only one", step
    return None


def loads_overlap_compute(run: Run) -> Complaint:
    """Some load runs while its core is computing."""
    steps = run.timeline.to_dataframe()
    work = steps[steps["op"].str.startswith("T")]
    pairs = work[work["op"] == "TLOAD"].merge(work[work["pipe"].isin(["V", "M"])], on="core")
    overlap = np.minimum(pairs["end_x"], pairs["end_y"]) > np.maximum(pairs["start_x"], pairs["start_y"])
    return None if overlap.any() else "no load runs while the core is computing"


def working_cycles(run: Run) -> int:
    """Give the estimated time from the first instruction on, which leaves out the launch overhead."""
    timeline = run.timeline
    return int(timeline["end"].max() - timeline["start"].min())


def at_most_cycles(limit: int | Callable[[], int]) -> Condition:
    """The estimated time, less the launch overhead, is within a limit.

    Estimates change between versions, so prefer a function that gives one.
    """

    def at_most_cycles(run: Run) -> Complaint:
        cycles, most = working_cycles(run), limit() if callable(limit) else limit
        return None if cycles <= most else f"it takes an estimated {cycles:,} cycles, and the aim is {most:,} or fewer"

    return at_most_cycles

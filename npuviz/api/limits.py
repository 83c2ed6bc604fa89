"""How much memory a launch may take, and how long it may spin."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from time import monotonic

import numpy as np
import psutil  # type: ignore[import-untyped]

from npuviz.isa.base import Instruction, Problem
from npuviz.isa.control.scalar_atomics import EXCHANGES
from npuviz.isa.operands import GM
from npuviz.isa.rows import Rows
from npuviz.record.launch import GlobalArray
from npuviz.util import cgroups
from npuviz.util.errors import ArgumentError

_CHECKS_BYTES_PER_STEP = 250  # kept free, so that a launch that is stopped can still be checked
_POLLS_PER_SECOND = 10_000  # a count, so that the limit is the same on a busy machine
_MAX_STRAY_READS = 10_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_INTERVAL_SECONDS = 0.03
_SMALL_BYTES = 1 << 20  # a launch within this is over sooner than the system says what is free
_RESERVE_BYTES = 32 << 20
_HELP = "allow more memory, launch a smaller size, or pass `values=False`"
OUT_OF_MEMORY = Problem("limit", "the launch was stopped because the system refused it more memory", _HELP)


_process = cache(psutil.Process)  # making one reads a file


def _mib(size_bytes: int) -> str:
    return f"{max(size_bytes, 0) / 2**20:,.0f} MiB"


def _available_bytes() -> int:
    available: int = psutil.virtual_memory().available
    return min([available, *cgroups.room_bytes()])


class MemoryLimit:
    """Counts what the process takes from now on."""

    def __init__(self, limit_bytes: int | None) -> None:
        self._process = _process(os.getpid())
        self._start_bytes: int = self._process.memory_info().rss
        self._limit_bytes = limit_bytes  # if None, it is worked out once the launch has grown
        self._due = 0.0
        self._address_cap = None
        if sys.platform == "linux" and (cap := self._process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            self._address_cap = cap

    def _exceeded_by(self, more_bytes: int) -> str:
        used = self._process.memory_info()
        grown_bytes = used.rss - self._start_bytes
        if self._limit_bytes is None and grown_bytes + more_bytes > _SMALL_BYTES:
            self._limit_bytes = (_available_bytes() + grown_bytes) * 3 // 4
        if self._limit_bytes is not None and grown_bytes + more_bytes > self._limit_bytes:
            return f"{_mib(self._limit_bytes)} of memory, which is `max_memory_bytes`"
        if self._address_cap and used.vms + more_bytes + _RESERVE_BYTES > self._address_cap:
            return f"the {_mib(self._address_cap)} of addresses that this process is allowed"
        return ""

    def admit(self, arguments: Iterable[object]) -> None:
        """Refuse arrays whose copies would not fit, before any is made."""
        size_bytes = sum(size for value in arguments if isinstance(size := getattr(value, "nbytes", 0), int))
        if size_bytes and (limit := self._exceeded_by(size_bytes)):
            raise ArgumentError(f"copying the arrays, {_mib(size_bytes)} in all, would take more than {limit}; {_HELP}")

    def problem(self, steps: int) -> Problem | None:
        """Say whether the launch must stop. Asking the system is slow, so it is not asked every time."""
        if monotonic() < self._due:
            return None
        self._due = monotonic() + _INTERVAL_SECONDS
        limit = self._exceeded_by(steps * _CHECKS_BYTES_PER_STEP)
        message = f"the launch was stopped because, with its checks, it would take more than {limit}"
        return Problem("limit", message, f"look for an endless loop; else {_HELP}") if limit else None


class SpinLimit:
    """Stops a program that reads the same memory again and again while nothing computes a new value.

    Each such read is a switch between threads, so `max_steps` of them would take minutes.
    """

    def __init__(self, seconds: float, arrays: Sequence[GlobalArray]) -> None:
        self._seconds = seconds
        self._sizes = {number: array.data.nbytes for number, array in enumerate(arrays)}
        self._strayed = 0  # steps in a row that were reads outside all arrays
        self._seen: set[int] = set()
        self._polls = 0

    def problem(self, latest: Rows[Instruction]) -> Problem | None:
        self._strayed = self._strayed + len(latest) if self._all_stray(latest) else 0
        if self._strayed > _MAX_STRAY_READS:
            message = f"the program read outside its arrays {self._strayed:,} times in a row, and did nothing else"
            return Problem("limit", message, "check the end of its loop, or that its text ends with a zero")
        if any(map(_computes, latest.templates)):
            self._seen, self._polls = set(), 0
            return None
        # Each step is known by a hash of its template, its address and what it stores.
        template, stored = latest.column(id, np.uint64), latest.value * latest.column(lambda step: bool(step.writes))
        steps = ((template * _MIXER + latest.shift.view(np.uint64)) * _MIXER + stored).tolist()
        if self._seen.issuperset(steps):
            self._polls += len(latest.where(lambda step: step.replies))
        else:
            self._seen.update(steps)
            self._polls = 0
        if self._polls <= self._seconds * _POLLS_PER_SECOND:
            return None
        message = f"the program read unchanging memory {self._polls:,} times; this may be an endless loop"
        option = f"pass `launch` a `max_scalar_seconds` above {self._seconds:g}"
        return Problem("limit", message, f"check that some core writes what it waits for, or {option}")

    def _all_stray(self, steps: Rows[Instruction]) -> bool:
        """Such a read gives poison, so a search for a value, as `strlen` makes, would never end."""
        if not all(step.replies and step.reads and step.reads[0].memory == GM for step in steps.templates):
            return False
        reads, _ = steps.accesses(lambda step: step.reads[:1])
        address, size_bytes = reads.address, reads.column(lambda read: self._sizes.get(read.array, 0))
        return bool(((address < 0) | (address >= size_bytes)).all())


def _computes(instruction: Instruction) -> bool:
    """Loading from global memory, or storing or exchanging a constant, gives the same each time."""
    if instruction.replies and instruction.phrase.startswith(EXCHANGES):
        return False
    return bool(instruction.writes) and (instruction.atomic or any(read.memory != GM for read in instruction.reads))

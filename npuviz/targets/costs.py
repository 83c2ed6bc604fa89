"""Estimated instruction costs, in cycles."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

REPEAT_BYTES = 256  # what the vector pipe handles in one repeat


class Vector(NamedTuple):
    """The cycles of a vector instruction."""

    per_repeat: float
    fixed: float
    per_row: float = 0.0


class Transfer(NamedTuple):
    """One core's way from a memory to another, when no other core is in the way."""

    startup_cycles: float
    bytes_per_cycle: tuple[tuple[int, float], ...]  # after the start-up, by the size of the transfer, ascending


@dataclass(frozen=True, eq=False)
class Costs:
    """A cost table. Every figure derived from it is an estimate."""

    clock_mhz: float
    calibrated: bool  # false where the table is borrowed from another chip
    issue_cycles: int
    sync_cycles: int
    scalar_access_cycles: int
    vector: Mapping[str, Vector]  # by instruction, or by "instruction.form" for one element type or way of calling it
    vector_default: tuple[float, ...]
    cube_fixed_cycles: int
    transfers: Mapping[str, Transfer]  # by "from->to", or by "from->to.form"
    partial_repeat_cycles: int = 0  # more, where an instruction on two tiles has rows that end inside a repeat
    vector_overlap_cycles: int = 0  # less, where one follows another of its sort with no barrier between
    bank_groups: int = 16  # of UB
    bank_conflict_cycles: float = 0.0  # for each block that waits while its group serves another
    scalar_miss_cycles: int = 0  # to fetch a line of global memory, of which a scalar access pays its share
    call_cycles: int = 0  # for the scalar unit to set up an instruction that does work on another pipe
    matmul_block_cycles: int = 0  # the same, for all that the library's `Matmul` does for one product of base blocks
    scalar_operation_cycles: float = 0.0  # for each operation in a C++ kernel's own code
    branch_cycles: float = 0.0  # for each of its branches
    transfer_gap_cycles: int = 0  # what is left of a transfer's start-up, where it follows another
    row_cycles: float = 0.0  # the least that each of a transfer's rows takes, where they lie apart in global memory
    sector_bytes: int = 1  # global memory is read and written in such pieces
    line_bytes: int = 1  # a row that straddles more of these than it needs is slower in proportion
    cube_box_cycles: float = 1.0  # for a product of 16x16 results, 32 bytes deep; twice that for 4-byte elements
    cross_core_cycles: int = 0  # from a signal to another core until a wait there can take it
    launch_us: float = 0.0  # before the first instruction
    cold_start_us: float = 0.0  # more, unless it is `warm`
    next_block_us: float = 0.0  # from the end of a block until one that waited for its place starts
    warm: bool = False  # a launch that is repeated: it has no cold start, and its arrays are cached if they all fit
    # Shared by all cores:
    memory_gb_per_s: float = 1e9
    cache_gb_per_s: float = 1e9
    cache_mib: float = 0.0
    basis: str = "estimated"  # else where the times came from, such as "measured"

    @property
    def unit(self) -> str:
        """What to call a time, wherever one is shown."""
        return f"{self.basis} cycles" + (", uncalibrated" if self.basis == "estimated" and not self.calibrated else "")

    @property
    def launch_cycles(self) -> int:
        """The time at which a launch's first instructions are issued."""
        return round((self.launch_us + (0 if self.warm else self.cold_start_us)) * self.clock_mhz)

    @property
    def next_block_cycles(self) -> int:
        return round(self.next_block_us * self.clock_mhz)

    @property
    def cache_bytes(self) -> int:
        return int(self.cache_mib * 2**20)

    def bytes_per_cycle(self, gb_per_s: float) -> float:
        return gb_per_s * 1000 / self.clock_mhz

    def vector_cost(self, op: str, form: str) -> Vector:
        return self.vector.get(f"{op}.{form}") or self.vector.get(op) or Vector(*self.vector_default)

    def vector_cycles(
        self,
        op: str,
        form: str,
        rows: int,
        row_bytes: int,
        *,
        packed: bool = True,
        binary: bool = False,
        turns: float = 1,
    ) -> int:
        """Rows that are `packed` end to end share repeats, but for the narrow rows of an instruction on two tiles.

        `turns` is the number of blocks that one of UB's bank groups has to serve at once.
        """
        cost = self.vector_cost(op, form)
        per_repeat = cost.per_repeat * (1 + (turns - 1) * self.bank_conflict_cycles)
        if packed and not cost.per_row and not (binary and row_bytes < REPEAT_BYTES):
            row_bytes, rows = rows * row_bytes, 1
        cycles = cost.fixed + rows * (cost.per_row + per_repeat * ceil(row_bytes / REPEAT_BYTES))
        return max(1, round(cycles) + (self.partial_repeat_cycles if binary and row_bytes % REPEAT_BYTES else 0))

    def cube_cycles(self, m: int, k: int, n: int, element_bytes: int) -> int:
        boxes = ceil(m / 16) * ceil(n / 16) * ceil(k * element_bytes / 32)
        return self.cube_fixed_cycles + ceil(boxes * self.cube_box_cycles * (2 if element_bytes == 4 else 1))

    def transfer_cycles(self, source: str, target: str, size_bytes: int, form: str = "", rows: int = 0) -> int:
        """`rows` counts the pieces that lie apart in global memory."""
        path = f"{source}->{target}"
        transfer = self.transfers.get(f"{path}.{form}") or self.transfers[path]
        return max(_transfer_cycles(transfer, size_bytes), round(transfer.startup_cycles + rows * self.row_cycles))


@lru_cache(maxsize=4096)
def _transfer_cycles(transfer: Transfer, size_bytes: int) -> int:
    """Interpolate times between the listed sizes. Beyond them the nearest rate holds."""
    sizes, rates = np.array(transfer.bytes_per_cycle).T
    nearest = min(max(size_bytes, sizes[0]), sizes[-1])
    moving = np.interp(nearest, sizes, sizes / rates) * size_bytes / nearest
    return max(1, round(float(transfer.startup_cycles + moving)))

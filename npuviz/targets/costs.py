"""Estimated instruction costs, in cycles."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np

REPEAT_BYTES = 256  # what the vector pipe handles in one repeat


@dataclass(frozen=True, eq=False)
class Costs:
    """A cost table. Every figure derived from it is an estimate."""

    clock_mhz: float
    calibrated: bool  # false where the table is borrowed from another chip
    issue_cycles: int
    sync_cycles: int
    scalar_access_cycles: int
    vector: Mapping[str, tuple[float, float]]  # op -> (cycles per repeat, fixed cycles)
    vector_default: tuple[float, float]
    cube_fixed_cycles: int
    transfers: Mapping[tuple[str, str], tuple[tuple[int, float], ...]]  # (from, to) -> (bytes, GiB/s), by size
    launch_us: float = 0.0  # before the first instruction and after the last; a timeline leaves it out
    # Shared by all cores:
    memory_gb_per_s: float = 1e9
    cache_gb_per_s: float = 1e9
    cache_mib: float = 0.0
    warm_cache: bool = False  # the arrays start in the cache if they all fit, as in a launch that is repeated
    basis: str = "estimated"  # else where the times came from, such as "measured"

    @property
    def unit(self) -> str:
        """What to call a time, wherever one is shown."""
        return f"{self.basis} cycles" + (", uncalibrated" if self.basis == "estimated" and not self.calibrated else "")

    @property
    def launch_cycles(self) -> int:
        return round(self.launch_us * self.clock_mhz)

    def bytes_per_cycle(self, gb_per_s: float) -> float:
        return gb_per_s * 1000 / self.clock_mhz

    def vector_cycles(self, op: str, size_bytes: int) -> int:
        slope, fixed = self.vector.get(op, self.vector_default)
        return round(slope * ceil(size_bytes / REPEAT_BYTES) + fixed)

    def cube_cycles(self, m: int, k: int, n: int, element_bytes: int) -> int:
        products = ceil(m / 16) * ceil(n / 16) * ceil(k * element_bytes / 32)
        return self.cube_fixed_cycles + products * (2 if element_bytes == 4 else 1)

    def transfer_cycles(self, source: str, target: str, size_bytes: int) -> int:
        return _transfer_cycles(self.transfers[source, target], self.clock_mhz, size_bytes)


@lru_cache(maxsize=4096)
def _transfer_cycles(rates: tuple[tuple[int, float], ...], clock_mhz: float, size_bytes: int) -> int:
    """Interpolate times between measured sizes. Below them start-up dominates; above them the last rate holds."""
    sizes = [size for size, _ in rates]
    cycles = [size / (gib_per_s * 2**30) * clock_mhz * 1e6 for size, gib_per_s in rates]
    if size_bytes > sizes[-1]:
        return round(cycles[-1] * size_bytes / sizes[-1])
    return max(1, round(float(np.interp(size_bytes, sizes, cycles))))

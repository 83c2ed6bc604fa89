"""What was asked for: the kernel's sources, the chip, the cores and the arrays."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from npuviz.isa.dtypes import Array, DType
from npuviz.isa.operands import GM, Access
from npuviz.record.language import Language
from npuviz.targets import Core, Target


@dataclass(frozen=True)
class GlobalArray:
    """An array argument, as it was passed."""

    name: str
    data: Array  # its bytes, read-only
    dtype: DType
    shape: tuple[int, ...]
    dims: tuple[Hashable, ...] | None = None
    coords: Mapping[Hashable, Any] = field(default_factory=dict)
    has_values: bool = True  # if not, `data` has only the right size


class Table(NamedTuple):
    """Facts about a launch that its front end wants shown as they are."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Launch:
    name: str
    target: Target
    core_type: str
    block_dim: int
    arrays: tuple[GlobalArray, ...]
    sources: Mapping[str, str]  # text by file name, the entry's file first
    tables: tuple[Table, ...] = ()
    language: Language = field(default_factory=Language)  # spells and places the fixes that findings advise

    @cached_property
    def cores(self) -> tuple[Core, ...]:
        return self.target.cores(self.core_type, self.block_dim)

    @property
    def per_block(self) -> int:
        """The number of cores in each block."""
        return len(self.cores) // self.block_dim

    def block_mates(self, core: int) -> range:
        """Give the cores of a core's block, itself among them."""
        first = core - core % self.per_block
        return range(first, first + self.per_block)

    def size_bytes(self, access: Access) -> int:
        """Give the size of the buffer that an access is meant for; 0 if there is none."""
        if access.memory != GM:
            return self.target.memories[access.memory].size_bytes
        return self.arrays[access.array].data.size if 0 <= access.array < len(self.arrays) else 0

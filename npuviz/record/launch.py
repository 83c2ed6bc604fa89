"""What was asked for: the kernel's sources, the chip, the cores and the arrays."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from npuviz.isa.base import Flag, Problem
from npuviz.isa.dtypes import Array, DType
from npuviz.isa.operands import GM, Access
from npuviz.record.language import Language
from npuviz.targets import Core, Target

SYSTEM_WORKSPACE = "system workspace"  # the name of an array that a launch adds for the kernel's libraries


class Placed(NamedTuple):
    """Where an array lies on a device."""

    address: int
    spare_bytes: int  # that the vendor's allocator would add at its end
    is_freed: bool  # it then has no bytes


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
    placed: Placed | None = None


class View(NamedTuple):
    """A parameter that points into an array which goes by another name."""

    name: str
    array: int
    offset_bytes: int
    dtype: DType
    shape: tuple[int, ...]

    @property
    def size_bytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


class Sample(NamedTuple):
    """The blocks that were chosen from a larger grid."""

    blocks: tuple[int, ...]
    grid_size: int


class LeftFlag(NamedTuple):
    """A flag that an earlier launch on the device left set, on cores of this kind."""

    kind: str
    flag: Flag
    launch: str


class Caution(NamedTuple):
    """Something amiss in how a host set the launch up."""

    problem: Problem
    workspace: str = ""  # if given, it matters only where the kernel uses this array, or the system's workspace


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
    block_dim: int  # the number that run
    arrays: tuple[GlobalArray, ...]
    sources: Mapping[str, str]  # text by file name, the entry's file first
    tables: tuple[Table, ...] = ()
    language: Language = field(default_factory=Language)  # spells and places the fixes that findings advise
    views: tuple[View, ...] = ()
    sample: Sample | None = None
    # Plain arguments that were copied from one memory: for each such memory, their offsets in it by array.
    overlaps: tuple[Mapping[int, int], ...] = ()
    flags_left: tuple[LeftFlag, ...] = ()
    cautions: tuple[Caution, ...] = ()

    @cached_property
    def cores(self) -> tuple[Core, ...]:
        cores = self.target.cores(self.core_type, self.block_dim)
        return tuple(core._replace(block=self.sample.blocks[core.block]) for core in cores) if self.sample else cores

    @cached_property
    def named(self) -> Mapping[str, View]:
        """Each array as a whole, then each view."""
        arrays = (View(array.name, index, 0, array.dtype, array.shape) for index, array in enumerate(self.arrays))
        return {view.name: view for view in (*arrays, *self.views)}

    def as_array(self, view: View) -> GlobalArray:
        """Give the labels and first contents of one of `named`."""
        array = self.arrays[view.array]
        if array.name == view.name:
            return array
        data = array.data[view.offset_bytes : view.offset_bytes + view.size_bytes]
        return GlobalArray(view.name, data, view.dtype, view.shape, has_values=array.has_values)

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

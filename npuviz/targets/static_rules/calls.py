"""A call of an instruction as the compiler knows it: by its types alone."""

from collections.abc import Mapping
from typing import NamedTuple

DYNAMIC = -1
BLOCK_BYTES = 32


class Operand(NamedTuple):
    """The type of a tile, a ConvTile or a GlobalTensor."""

    place: str  # a TileType, or "GM"
    dtype: str  # as C++ spells it
    element_bytes: int
    layout: str  # of a tile, ND, DN, NZ, ZN, ZZ or NN; of the others, a Layout
    shape: tuple[int, ...]  # of a tile, its rows and columns
    valid: tuple[int, ...] = ()  # of a tile; of a tensor, the rows and columns that its TileShape2D was given
    box_bytes: int = 512
    pad: str = "Null"
    compact: str = "Null"
    is_conv: bool = False
    name: str = ""  # how a finding refers to it

    @property
    def rows(self) -> int:
        return self.shape[0]

    @property
    def cols(self) -> int:
        return self.shape[-1]

    @property
    def is_row_major(self) -> bool:
        return self.layout in ("ND", "ZZ", "ZN")

    @property
    def block(self) -> int:
        """The elements in 32 bytes."""
        return BLOCK_BYTES // self.element_bytes


class StaticCall(NamedTuple):
    op: str
    operands: tuple[Operand, ...]
    scalars: Mapping[str, str]  # the types of the other parameters, by their names in our headers
    options: Mapping[str, str | int]  # template arguments: an enumerator by its type's name, a number by its own
    is_auto: bool = False  # the build defines __PTO_AUTO__

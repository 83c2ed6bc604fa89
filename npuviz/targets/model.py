"""The shape of a chip's description."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from npuviz.targets.costs import Costs, Transfer
from npuviz.targets.instruction_set import Feature, InstructionSet
from npuviz.targets.rules import Rules
from npuviz.targets.words import ASCEND, Words


@dataclass(frozen=True)
class Memory:
    """An on-chip buffer. Each core that has it has its own."""

    size_bytes: int
    alignment_bytes: int
    element_bytes: int = 1  # what the chip's addresses count
    fresh_byte: int = 0xFF  # what never-written bytes read as: by default NaN in every float type, and -1


@dataclass(frozen=True)
class CoreKind:
    """One sort of core."""

    pipes: tuple[str, ...]  # the issuing pipe first, then in the order that data flows
    memories: tuple[str, ...]
    count: int  # on the chip; further blocks wait for a core to come free
    per_mixed_block: int
    macros: tuple[str, ...]  # defined when C++ is compiled for this kind


class Core(NamedTuple):
    """One logical core of a launch."""

    block: int
    kind: str
    subblock: int


@dataclass(frozen=True)
class Product:
    """A real chip of a family, such as the 910B3."""

    cube_cores: int
    clock_mhz: int
    cache_mib: int
    memory_share: float = 1.0  # of the family's bandwidth
    transfers: Mapping[str, Transfer] = field(default_factory=dict)  # those measured on this very chip


@dataclass(frozen=True, eq=False)
class Target:
    """Everything that the model needs to know about a chip."""

    name: str
    memories: Mapping[str, Memory]
    kinds: Mapping[str, CoreKind]
    issue_pipe: str  # runs the program and fills the other pipes' queues
    queue_depths: Mapping[str, int]
    event_ids: int  # per ordered pair of pipes
    counter_ids: int  # cross-core counters per core
    counter_capacity: int
    cache_line_bytes: int  # the unit in which scalar stores reach global memory
    unordered_pipes: frozenset[str]  # pipes whose instructions may overtake each other without a barrier
    max_block_dim: int
    macros: tuple[str, ...]
    costs: Costs
    chip: str = ""  # the product, if `name` does not say it all
    words: Words = ASCEND
    flag_capacity: int | None = 1  # sets that a flag holds before one is lost; None if none ever is
    rules: Rules = field(default_factory=Rules)
    instructions: InstructionSet = field(default_factory=InstructionSet)
    products: Mapping[str, Product] = field(default_factory=dict)  # by name, in capitals

    def has(self, wanted: str | Feature) -> bool:
        """Say whether the chip has an instruction or a feature."""
        return wanted not in self.instructions.lacks

    def cores(self, core_type: str, block_dim: int) -> tuple[Core, ...]:
        """List the cores of a launch, block by block. `core_type` is a kind or "mix"."""
        if core_type != "mix":
            return tuple(Core(block, core_type, 0) for block in range(block_dim))
        return tuple(
            Core(block, name, subblock)
            for block in range(block_dim)
            for name, kind in self.kinds.items()
            for subblock in range(kind.per_mixed_block)
        )

    def resident_blocks(self, core_type: str) -> int:
        """Say how many blocks run at once."""
        if core_type != "mix":
            return self.kinds[core_type].count
        return min(kind.count // kind.per_mixed_block for kind in self.kinds.values())

"""What a front end hands to the engine. Nothing here names an instruction or a chip."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import Access, Tile

Severity: TypeAlias = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # the worst first


class Frame(NamedTuple):
    """One level of a call stack in the user's source."""

    file: str
    line: int
    function: str


Stack: TypeAlias = tuple[Frame, ...]  # innermost first
NOWHERE = Frame("", 0, "")


class Flag(NamedTuple):
    """A queue of tokens on one core. The k-th wait takes the k-th token."""

    source: str  # a pipe, or OTHER_CORES
    target: str  # a pipe; empty if any may wait on it
    event: int

    def __str__(self) -> str:
        if self == REQUESTS:
            return "a request from another core"
        if self.source == OTHER_CORES:
            return "the barrier between cores" if self.event == INNER_EVENT else f"cross-core flag {self.event}"
        number = "(inside the instruction)" if self.event == INNER_EVENT else f"#{self.event}"
        return f"{self.source}→{self.target} {number}"


OTHER_CORES = "other cores"
INNER_EVENT = -1  # of a flag that an instruction uses by itself: it orders pipes, but is not the user's to balance
REQUESTS = Flag(OTHER_CORES, "S", INNER_EVENT)  # of a core that serves the others of its block


class Signal(NamedTuple):
    """The setting of a flag.

    Routes: "self" is this core's own flag. On "peers" (every core of this kind), "siblings" (those in this block) and
    "partners" (this block's cores of another kind), the receivers get a token once all the senders have signalled.
    "partner" is the block's `number`-th core of another kind, with no other sender. At a "meeting", each `number`
    arrivals, from any cores, release each other. On "peers", a `number` above 0 takes only the first so many.
    A meeting with no `number` is of all the cores. A `subblocks` above 0 leaves out each block's later cores of a kind.
    """

    flag: Flag
    route: Literal["self", "peers", "siblings", "partners", "partner", "meeting"] = "self"
    number: int = 0
    subblocks: int = 0


class Gate(NamedTuple):
    """Bits of a core by which two pipes alternate. They start lowered, and one pipe raises what the other lowers."""

    mask: int
    raised: bool  # the instruction starts once all these bits are raised; else once all are lowered
    flips: bool  # it inverts them when it completes

    def is_open(self, bits: int) -> bool:
        return bits & self.mask == (self.mask if self.raised else 0)


class Flush(NamedTuple):
    """What the scalar unit's data cache writes back and drops: the line around one byte of an array, or everything."""

    array: int = -1
    address: int = 0

    @property
    def is_whole(self) -> bool:
        return self.array < 0


@dataclass(frozen=True)
class Problem:
    """A fault that shows in one instruction by itself."""

    kind: str
    message: str
    help: str = ""
    severity: Severity = "error"


class SlotChange(NamedTuple):
    """One of a queue's buffers takes its next state."""

    buffer: Tile
    state: str  # one of SLOT_STATES


# How a step came to be issued. It was "written" as an instruction or through a pointer; it is a "call" of Ascend C's;
# it is "inside" such a call, as a queue's flag is; it is one of "ours" inside a high-level call, where the vendor's
# own steps may differ; or the "compiler" added it. Only the first two are the user's to change.
Origin: TypeAlias = Literal["written", "call", "inside", "ours", "compiler"]
ORIGINS: tuple[Origin, ...] = ("written", "call", "inside", "ours", "compiler")
USERS_ORIGINS = ORIGINS[:2]

Barrier: TypeAlias = Literal["pipe", "core", "inside"]
Compute: TypeAlias = Callable[..., Array | Sequence[Array]]


def worst_of_all(*marks: Array) -> Array:
    """The coarsest flow: every output element depends on every input element."""
    return np.array(max(mark.max(initial=0) for mark in marks))


def worst_in_place(*marks: Array) -> Array:
    """The flow of an elementwise instruction, with NumPy's broadcasting."""
    return reduce(np.maximum, marks)


class Element(NamedTuple):
    """Marks a scalar access that is the template for those to any element of its tile, buffer or array."""

    phrase: "Callable[[Instruction], str]"
    forms: "dict[int, Instruction]"  # those that have been made, by shift


@dataclass(slots=True, eq=False)
class Instruction:
    """One step's worth of work. It does not depend on the core, so cores share instances; do not change one."""

    pipe: str
    cycles: int
    phrase: str  # what it does, to follow the pipe's name: "adds x and y into z"
    reads: tuple[Access, ...] = ()
    writes: tuple[Access, ...] = ()
    clobbers: tuple[Access, ...] = ()  # left holding unspecified bytes
    compute: Compute | None = None  # one array per read in, one per write out
    flow: Compute = worst_of_all  # the same over per-element marks: each output gets the largest that it depends on
    # Where data decides which bytes are touched: takes the values of `reads` when its pipe reaches it, and gives
    # the instruction that is run and recorded in its place. Its pipe, flags and barrier must be the same.
    # If `writes` is given already, the data decides only the `flow`.
    resolve: "Callable[..., Instruction] | None" = None
    waits: tuple[Flag, ...] = ()
    sets: tuple[Signal, ...] = ()
    gate: Gate | None = None
    # Its accesses come after its waits and a "core" barrier, and before its sets and a "pipe" barrier.
    # One "inside" lies between two of its stages: it parts the pipe's earlier work from its later, but neither from it.
    barrier: Barrier | None = None  # what must drain before it completes
    replies: bool = False  # the program waits for the bytes of its one read, or of what it computes
    message: bytes = b""  # for a wait that takes its signal and `replies`, in place of a read
    atomic: bool = False  # its writes are read-modify-writes that commute with each other
    chains: bool = False  # the hardware finishes it before the next instruction of its pipe touches its output
    prints: str = ""  # text for the user, shown once by the launch
    problems: tuple[Problem, ...] = ()
    op: str = ""
    stack: Stack = ()
    shared_bytes: int = 0  # what it moves over the bandwidth that cores share, which can make it outlast `cycles`
    overlap_cycles: int = 0  # how many more it would take if any other call came just before it
    parted_cycles: int = 0  # how many fewer it would take if another of the same instruction came just before it
    conflict_cycles: int = 0  # the part of `cycles` that it loses to bank conflicts
    opaque: bool = False  # it does work whose operands are not known, as in a profile
    # It ends one of a host wrapper's launches, and clobbers what that left on the core; or it waits to begin the next.
    between_launches: bool = False
    origin: Origin = "written"
    slot: SlotChange | None = None
    cached: bool = False  # its accesses to global memory go through the scalar unit's data cache
    flush: Flush | None = None
    # So many of its first `reads` were made for it by the scalar unit, in the step before. It is resolved from them as
    # it is issued, and keeps them only for its `flow`.
    fetched: int = 0
    scalar_cycles: int = 0  # for which the scalar unit works before it issues this
    # What it is a copy of, if anything, but for its addresses in global memory and the value of a scalar store.
    form: "Instruction | None" = field(default=None, init=False, repr=False)
    # The template, shift and value that it was made from. See relocation.py.
    moved_from: "tuple[Instruction, int, int] | None" = field(default=None, init=False, repr=False)
    element: Element | None = field(default=None, init=False, repr=False)

    @property
    def frame(self) -> Frame:
        return self.stack[0] if self.stack else NOWHERE

    @property
    def accesses(self) -> tuple[Access, ...]:
        return self.reads + self.writes + self.clobbers

    @property
    def works(self) -> bool:
        return (bool(self.reads or self.writes or self.clobbers) or self.opaque) and not self.between_launches


class Binding(NamedTuple):
    """A tile was given an address. Not a step."""

    tile: Tile


class Remark(NamedTuple):
    """Something that a front end saw, for the findings. Not a step."""

    problem: Problem
    stack: Stack
    halts: Literal["core", "launch"] | None = None


Item: TypeAlias = Instruction | Binding | Remark


class Reply(bytes):
    """What a program has waited for, where there is more to say than its bytes."""

    is_unknown = False  # the launch has no values, and the bytes only stand in for them
    # The bytes around one element, which nothing that has been issued will change:
    window = b""
    before_bytes = 0  # from the window's start to the element
    lasts = False  # nothing at all is expected to change them

    @classmethod
    def unknown(cls, data: bytes) -> "Reply":
        reply = cls(data)
        reply.is_unknown = True
        return reply


def is_unknown(reply: bytes) -> bool:
    return isinstance(reply, Reply) and reply.is_unknown


class Stream(Protocol):
    """One core's program."""

    def fetch(self, reply: bytes) -> Sequence[Item]:
        """Run on and give the next items; none at the end. An instruction that `replies` ends its batch."""

    def close(self) -> None:
        """Abandon the program."""

"""What the scheduler keeps for each core and pipe."""

from collections import defaultdict, deque
from collections.abc import Iterator

from npuviz.isa.base import Flag, Gate, Instruction, Item, Stream


class Pipe:
    __slots__ = ("core", "depth", "free_at", "needs", "order", "queue", "ready", "setters", "start")

    def __init__(self, core: "RunningCore", order: int, depth: int) -> None:
        self.core = core
        self.order = order  # breaks ties in time
        self.depth = depth
        self.queue: deque[tuple[Instruction, int, int]] = deque()  # with its place in the program and its issue time
        self.free_at = 0
        # Of the instruction at the head:
        self.start = 0
        self.ready = 0  # when the tokens that it has taken arrive
        self.needs = 0  # tokens still missing
        self.setters: tuple[int, ...] = ()


class RunningCore:
    __slots__ = (
        "bits",
        "clock",
        "done",
        "gated",
        "held",
        "index",
        "issued",
        "items",
        "pipes",
        "queued",
        "stream",
        "tokens",
        "waiters",
    )

    def __init__(self, index: int, stream: Stream, clock: int) -> None:
        self.index = index
        self.stream = stream
        self.clock = clock
        self.items: Iterator[Item] = iter(())
        self.held: Instruction | None = None  # waiting for room in a full queue, or for a place on the chip
        self.pipes: dict[str, Pipe] = {}
        self.issued = 0
        self.queued = 0
        self.done = False
        self.bits = 0  # of the gates
        self.gated: list[tuple[Gate, Pipe]] = []
        self.waiters: dict[Flag, deque[Pipe]] = defaultdict(deque)
        self.tokens: dict[Flag, deque[tuple[tuple[int, ...], int]]] = defaultdict(deque)  # setters, and arrival

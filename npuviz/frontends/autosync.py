"""Auto mode's sync: flags and barriers put in wherever an instruction depends on an earlier one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from npuviz.isa.base import Flag, Instruction, Item, Problem, Remark, Signal, Stream
from npuviz.isa.operands import GM, Access
from npuviz.targets import Target

_OP = "auto sync"
_INFERRED = Problem(
    "auto-mode",
    "the kernel gives no tile an address and has no sync, so it runs in auto mode: npuviz adds both",
    'to say so, load it with `defines={"__PTO_AUTO__": 1}`; if it is not built that way, add `TASSIGN` and flags',
    "note",
)
_Span = tuple[int, int, bool, str]  # lowest byte, highest, whether it was written, and by which pipe


class AutoSync:
    """A Stream that adds to another. Dependences are judged by each access's lowest and highest byte."""

    def __init__(self, stream: Stream, target: Target, added: bytearray, *, inferred: bool) -> None:
        """`added` is given the number of instructions put before each of the stream's own."""
        self._added = added
        self._owes_note = inferred
        self._stream = stream
        self._target = target
        self._issued: Counter[str] = Counter()  # by pipe
        self._complete: dict[str, Counter[str]] = defaultdict(Counter)  # how much of each pipe's work a pipe follows
        self._last_use: dict[tuple[str, int], dict[_Span, int]] = defaultdict(dict)  # by buffer
        self._flags: Counter[tuple[str, str]] = Counter()

    def fetch(self, reply: bytes) -> Sequence[Item]:
        items: list[Item] = []
        for item in self._stream.fetch(reply):
            if isinstance(item, Instruction):
                if self._owes_note:
                    self._owes_note = False
                    items.append(Remark(_INFERRED, item.stack))
                before = list(self._before(item))
                self._added.append(len(before))
                items += before
            items.append(item)
        return items

    def close(self) -> None:
        self._stream.close()

    def _before(self, instruction: Instruction) -> Iterator[Instruction]:
        pipe = instruction.pipe
        uses = [(access, False) for access in instruction.reads]
        uses += [(access, True) for access in instruction.writes + instruction.clobbers]
        # Issuing passes on what the scalar unit has waited for, but not what it has written.
        issuer = self._target.issue_pipe
        self._complete[pipe] |= Counter({key: count for key, count in self._complete[issuer].items() if key != issuer})
        needed: Counter[str] = Counter()
        for access, writes in uses:
            for (low, high, written, source), count in self._last_use[access.memory, access.array].items():
                if (writes or written) and low < access.high and access.low < high:
                    needed[source] = max(needed[source], count)
        for source in sorted(needed, key=pipe.__eq__):
            if needed[source] > self._complete[pipe][source]:
                yield from self._order(source, instruction)
        self._issued[pipe] += 1
        if pipe not in self._target.unordered_pipes or instruction.chains:
            self._complete[pipe][pipe] = self._issued[pipe]
        for access, writes in uses:
            self._remember(access, writes, pipe)

    def _remember(self, access: Access, writes: bool, pipe: str) -> None:
        spans, low, high = self._last_use[access.memory, access.array], access.low, access.high
        if access.memory == GM:  # one span that grows, because a loop would add a new one each time
            for old in [span for span in spans if span[2:] == (writes, pipe)]:
                low, high = min(low, old[0]), max(high, old[1])
                del spans[old]
        spans[low, high, writes, pipe] = self._issued[pipe]

    def _order(self, source: str, instruction: Instruction) -> Iterator[Instruction]:
        pipe, cycles, stack = instruction.pipe, self._target.costs.sync_cycles, instruction.stack
        self._complete[pipe] |= self._complete[source] | Counter({source: self._issued[source]})
        if source == pipe:
            yield Instruction(pipe, cycles, "passes a barrier", barrier="pipe", op=_OP, stack=stack)
            return
        # A new id each time, above the kernel's own, so that these flags never collide.
        flag = Flag(source, pipe, self._target.event_ids + self._flags[source, pipe])
        self._flags[source, pipe] += 1
        yield Instruction(source, cycles, f"sets {flag}", sets=(Signal(flag),), op=_OP, stack=stack)
        yield Instruction(pipe, cycles, f"takes {flag}", waits=(flag,), op=_OP, stack=stack)

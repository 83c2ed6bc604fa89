"""Adds the compiler's sync one instruction at a time. It is the oracle for its compiled twin."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from npuviz.isa.base import Flag, Instruction, Item, Signal, Stack, Stream
from npuviz.isa.operands import REGISTERS
from npuviz.targets import Target

_OP = "auto sync"
EVENT = 7  # the one that the vendor's manual tells kernels to leave alone
ORDERED_AFTER = {"S": ("V", "MTE2", "MTE3"), "V": ("S", "V"), "MTE2": ("S",), "MTE3": ("S",)}
_MAX_RANGES = 32
_EVERYWHERE = [(memory, -1, 0, 1 << 32) for memory in ("UB", REGISTERS)]

_Range = tuple[str, int, int, int]  # memory, array, lowest byte, highest
_Done = dict[str, int]  # by pipe, how many of its instructions


class _Uses:
    """The ranges that one pipe has read, or has written, each with the count of its latest instruction to do so."""

    def __init__(self) -> None:
        self._by_buffer: dict[tuple[str, int], dict[tuple[int, int], int]] = {}

    def add(self, ranges: Sequence[_Range], count: int) -> None:
        for memory, array, low, high in ranges:
            known = self._by_buffer.setdefault((memory, array), {})
            known[low, high] = count
            if len(known) > _MAX_RANGES:  # the compiler's own analysis is no finer than this
                lows, highs = zip(*known, strict=True)
                self._by_buffer[memory, array] = {(min(lows), max(highs)): count}

    def has_later(self, ranges: Sequence[_Range], done: int) -> bool:
        """Say whether one of the pipe's instructions after the first `done` touches these bytes."""
        for memory, array, low, high in ranges:
            for (other_low, other_high), count in self._by_buffer.get((memory, array), {}).items():
                if count > done and other_low < high and low < other_high:
                    return True
        return False


class Orderings:
    """A launch's loops and cores get the same objects each time, as they do for their own instructions."""

    def __init__(self, target: Target) -> None:
        self._cycles = target.costs.sync_cycles
        self._made: dict[tuple[str, str, Stack], tuple[Instruction, ...]] = {}

    def between(self, source: str, pipe: str, stack: Stack) -> tuple[Instruction, ...]:
        if (source, pipe, stack) not in self._made:
            flag = Flag(source, pipe, EVENT)
            steps: tuple[Instruction, ...]
            if source == pipe:
                steps = (Instruction(pipe, self._cycles, "passes a barrier", barrier="pipe"),)
            else:
                steps = (
                    Instruction(source, self._cycles, f"sets {flag}", sets=(Signal(flag),)),
                    Instruction(pipe, self._cycles, f"takes {flag}", waits=(flag,)),
                )
            for step in steps:
                step.op, step.stack, step.origin = _OP, stack, "compiler"
                step.phrase += " (added by the compiler)"
            self._made[source, pipe, stack] = steps
        return self._made[source, pipe, stack]


class CompilerSync:
    """A Stream that adds to another. It follows the kernel's own flags and barriers, and adds only what they lack."""

    def __init__(self, orderings: Orderings, stream: Stream, added: bytearray) -> None:
        """`added` is given the number of instructions put before each of the stream's own."""
        self._orderings, self._stream, self._added = orderings, stream, added
        self._issued: _Done = dict.fromkeys(ORDERED_AFTER, 0)
        self._follows = {pipe: dict(self._issued) for pipe in ORDERED_AFTER}  # the work that is sure to be complete
        self._set_flags: dict[Flag, deque[_Done]] = defaultdict(deque)
        self._reads, self._writes = ({pipe: _Uses() for pipe in ORDERED_AFTER} for _ in range(2))

    def fetch(self, reply: bytes) -> Sequence[Item]:
        items: list[Item] = []
        for item in self._stream.fetch(reply):
            if isinstance(item, Instruction):
                before = list(self._sync_for(item)) if item.pipe in ORDERED_AFTER else []
                self._added.append(len(before))
                items += before
            items.append(item)
        return items

    def close(self) -> None:
        self._stream.close()

    def _sync_for(self, instruction: Instruction) -> Iterator[Instruction]:
        pipe = instruction.pipe
        self._pass_waits(instruction)
        if is_followed(instruction):
            reads, writes = ranges_of(instruction)
            for source in ORDERED_AFTER[pipe]:
                if self._must_wait(pipe, source, reads, writes):
                    for step in self._orderings.between(source, pipe, instruction.stack):
                        self._pass_waits(step)
                        self._pass_sets(step)
                        yield step
            self._issued[pipe] += 1
            self._writes[pipe].add(writes, self._issued[pipe])
            if pipe != "S":  # the scalar unit has its values before it issues anything more
                self._reads[pipe].add(reads, self._issued[pipe])
        self._pass_sets(instruction)

    def _must_wait(self, pipe: str, source: str, reads: list[_Range], writes: list[_Range]) -> bool:
        done = self._follows[pipe][source]
        if source != "S":  # issuing passes on what the scalar unit has waited for, but not what it has written
            done = max(done, self._follows["S"][source])
        if done == self._issued[source]:
            return False
        if source == pipe:
            reads, writes = ([span for span in spans if span[0] != REGISTERS] for spans in (reads, writes))
        return self._writes[source].has_later(reads + writes, done) or self._reads[source].has_later(writes, done)

    def _pass_waits(self, instruction: Instruction) -> None:
        follows = self._follows[instruction.pipe]
        for flag in instruction.waits:
            if self._set_flags[flag]:
                for source, count in self._set_flags[flag].popleft().items():
                    follows[source] = max(follows[source], count)
        if instruction.barrier == "core":
            self._follows = {pipe: dict(self._issued) for pipe in ORDERED_AFTER}

    def _pass_sets(self, instruction: Instruction) -> None:
        pipe = instruction.pipe
        if instruction.barrier == "pipe":
            self._follows[pipe][pipe] = self._issued[pipe]
        for signal in instruction.sets:
            if signal.route == "self":
                self._set_flags[signal.flag].append(self._follows[pipe] | {pipe: self._issued[pipe]})


def is_followed(instruction: Instruction) -> bool:
    return instruction.origin != "written" and bool(instruction.reads or instruction.writes or instruction.clobbers)


def ranges_of(instruction: Instruction) -> tuple[list[_Range], list[_Range]]:
    """Give what it reads and what it writes. Where data decides that, as in a gather, it may be anything in UB."""
    reads, writes = (
        [(access.memory, access.array, access.low, access.high) for access in accesses]
        for accesses in (instruction.reads, instruction.writes + instruction.clobbers)
    )
    return (reads + _EVERYWHERE, writes + _EVERYWHERE) if instruction.resolve else (reads, writes)

"""One core's run of a C++ kernel, as the engine sees it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from npuviz.frontends.cpp.decode import SLOT, Decoder, records
from npuviz.frontends.cpp.guest import QUESTION, Arguments, Context, Sandbox
from npuviz.frontends.cpp.replay import Replayer, ReplayInputs
from npuviz.frontends.worker import Worker
from npuviz.isa.base import Instruction, Item
from npuviz.record.variables import Source
from npuviz.targets import Core


@dataclass
class SharedByKind:
    """What the cores of one kind share in a launch."""

    sandbox: Sandbox
    decoder: Decoder
    replayer: Replayer
    seconds: float  # of scalar code between two batches
    is_brief: bool = True  # until one of them has needed a thread


class Slots:
    """Gives each running block the lowest place on the chip that no other has."""

    def __init__(self) -> None:
        self._taken: dict[Core, int] = {}

    def take(self, core: Core) -> int:
        by_block = {other.block: slot for other, slot in self._taken.items()}
        self._taken[core] = by_block.get(core.block, min(set(range(len(by_block) + 1)) - set(by_block.values())))
        return self._taken[core]

    def release(self, core: Core) -> None:
        self._taken.pop(core, None)


def _cut_between_launches(items: list[Item]) -> Iterator[list[Item]]:
    """End a part with each step between launches. The engine then fetches again just as that step completes."""
    start = 0
    for stop, item in enumerate(items, 1):
        if stop == len(items) or (isinstance(item, Instruction) and item.between_launches):
            yield items[start:stop]
            start = stop


class CppStream:
    def __init__(
        self, shared: SharedByKind, context: Context, arguments: Arguments, seat: tuple[Slots, Core] | None = None
    ) -> None:
        """`seat` is the core that it runs on, and where that has its place; the host has neither."""
        self._seat, self._slot = seat, context.slot
        self._is_wrapper = context.is_wrapper
        self._parts: deque[list[Item]] = deque()
        self._last: Item | None = None  # that was fetched
        self._asks_for_slot = False
        self.replay_inputs = ReplayInputs()
        self._shared = shared
        self._setting = (context, arguments, shared.seconds)
        self._worker: Worker[tuple[str, bytes]] | None = None
        self._ended_briefly = False

    def variables(self) -> Source:
        watch = partial(self._shared.sandbox.watch, *self._setting)
        return partial(self._shared.replayer.log, self.replay_inputs, watch)

    def _exchange(self, batch: bytes, purpose: int) -> bytes | None:
        reply = self._worker.hand_over(("", batch)) if self._worker else None
        if reply is not None and purpose == QUESTION:
            self.replay_inputs.note_reply(reply)
        return reply

    def next_batch(self, reply: bytes) -> tuple[str, bytes] | None:
        """Give the name of a trap, if there was one, and records."""
        shared = self._shared
        if self._ended_briefly:
            return None
        if self._worker is None:
            if shared.is_brief and (batch := shared.sandbox.run_briefly(*self._setting)) is not None:
                self._ended_briefly = True
                return "", batch
            shared.is_brief = False
            self._worker = Worker(partial(shared.sandbox.run, *self._setting, self._exchange))
        return None if self._worker.finished else self._worker.take(reply)

    def fetch(self, reply: bytes) -> Sequence[Item]:
        self._change_place()
        while not self._parts:
            batch = self.next_batch(self._slot.to_bytes(8, "little") if self._asks_for_slot else reply)
            if batch is None:
                return ()
            found = records(batch[1])
            self._asks_for_slot = bool(found) and found[-1][0].startswith(f"{SLOT}\0".encode())
            if items := self._shared.decoder.items(found, batch[0], self.replay_inputs.counts):
                self._parts.extend(_cut_between_launches(items) if self._is_wrapper else [items])
        self._last = self._parts[0][-1]
        return self._parts.popleft()

    def _change_place(self) -> None:
        """Give up the core's place at the end of a launch, and take one at the start of the next."""
        if self._seat and isinstance(self._last, Instruction) and self._last.between_launches:
            slots, core = self._seat
            if self._last.waits:
                self._slot = slots.take(core)
            else:
                slots.release(core)

    def close(self) -> None:
        # A guest that is still running stops at its next exchange, or when its fuel runs out.
        if self._worker:
            self._worker.abandon()
        if self._seat:
            slots, core = self._seat
            slots.release(core)

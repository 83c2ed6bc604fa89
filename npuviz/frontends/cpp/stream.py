"""One core's run of a C++ kernel, as the engine sees it."""

import struct
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from npuviz.frontends.cpp.decode import SLOT, Decoder
from npuviz.frontends.cpp.guest import QUESTION, Arguments, Brake, Context, Sandbox
from npuviz.frontends.cpp.records import Records
from npuviz.frontends.cpp.replay import Replayer, ReplayInputs
from npuviz.frontends.worker import Worker
from npuviz.isa.base import Instruction, Item, Reply
from npuviz.isa.rows import Batch
from npuviz.record.variables import Source
from npuviz.targets import Core

_WINDOW_HEAD = struct.Struct("<8s3q")  # `Reply` in runtime/runtime.hpp
_NARROW_BYTES, _WIDE_BYTES = 256, 16384  # of a window; as in runtime/windows.cpp
# Replies are kept, to show variables later. So that they grow only with the steps, wide windows are paid for by steps.
_WINDOW_BYTES_PER_STEP = 64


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


def _cut_between_launches(batch: Batch) -> Iterator[Batch]:
    """End a part with each step between launches. The engine then fetches again just as that step completes."""
    start = 0
    for row in batch.where(lambda item: isinstance(item, Instruction) and item.between_launches).tolist():
        yield Batch.of_rows(batch[start : row + 1])
        start = row + 1
    if start < len(batch):
        yield Batch.of_rows(batch[start:], like=batch)


def _for_guest(reply: bytes) -> bytes:
    if not isinstance(reply, Reply) or not reply.window:
        return reply
    packed = _WINDOW_HEAD.pack(reply, len(reply.window), reply.before_bytes, reply.lasts) + reply.window
    return Reply.unknown(packed) if reply.is_unknown else packed


class CppStream:
    def __init__(
        self, shared: SharedByKind, context: Context, arguments: Arguments, seat: tuple[Slots, Core] | None = None
    ) -> None:
        """`seat` is the core that it runs on, and where that has its place; the host has neither."""
        self._seat, self._slot = seat, context.slot
        self._is_wrapper = context.is_wrapper
        self._parts: deque[Batch] = deque()
        self._last: Item | None = None  # that was fetched
        self._asks = self._asks_for_slot = False
        self._window_credit_bytes = 0
        self.replay_inputs = ReplayInputs()
        self._shared = shared
        self._setting = (context, arguments, shared.seconds)
        self._worker: Worker[tuple[str, bytes]] | None = None
        self._brake = Brake()
        self._ended_briefly = False

    def variables(self) -> Source:
        watch = partial(self._shared.sandbox.watch, *self._setting)
        return partial(self._shared.replayer.log, self.replay_inputs, watch)

    def _exchange(self, batch: bytes, purpose: int) -> bytes | None:
        self._asks = purpose == QUESTION
        reply = self._worker.hand_over(("", batch)) if self._worker else None
        self._asks = False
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
            self._worker = Worker(partial(shared.sandbox.run, *self._setting, self._exchange, self._brake))
        return None if self._worker.finished else self._worker.take(reply)

    def fetch(self, reply: bytes) -> Sequence[Item]:
        self._change_place()
        if isinstance(reply, Reply) and len(reply.window) > _NARROW_BYTES:
            self._window_credit_bytes -= len(reply.window)
        while not self._parts:
            given = self.next_batch(self._slot.to_bytes(8, "little") if self._asks_for_slot else _for_guest(reply))
            if given is None:
                return ()
            records = Records.read(given[1])
            self._asks_for_slot = records.last_body().startswith(f"{SLOT}\0".encode())
            if batch := self._shared.decoder.batch(records, given[0], self.replay_inputs.counts):
                self._window_credit_bytes += _WINDOW_BYTES_PER_STEP * len(batch)
                batch.asks = self._asks and not self._asks_for_slot
                batch.window_bytes = _WIDE_BYTES if self._window_credit_bytes >= _WIDE_BYTES else _NARROW_BYTES
                self._parts.extend(_cut_between_launches(batch) if self._is_wrapper else [batch])
        part = self._parts.popleft()
        self._last = part.templates[part.number[-1]]
        return part

    def _change_place(self) -> None:
        """Give up the core's place at the end of a launch, and take one at the start of the next."""
        if self._seat and isinstance(self._last, Instruction) and self._last.between_launches:
            slots, core = self._seat
            if self._last.waits:
                self._slot = slots.take(core)
            else:
                slots.release(core)

    def close(self) -> None:
        if self._worker:
            self._worker.abandon()
            self._brake.pull()
        if self._seat:
            slots, core = self._seat
            slots.release(core)

"""One core's run of a C++ kernel, as the engine sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from npuviz.frontends.cpp.decode import Decoder, records
from npuviz.frontends.cpp.guest import QUESTION, Arguments, Context, Sandbox
from npuviz.frontends.cpp.replay import Replayer, ReplayInputs
from npuviz.frontends.worker import Worker
from npuviz.isa.base import Item
from npuviz.record.variables import Source


@dataclass
class SharedByKind:
    """What the cores of one kind share in a launch."""

    sandbox: Sandbox
    decoder: Decoder
    replayer: Replayer
    seconds: float  # of scalar code between two batches
    is_brief: bool = True  # until one of them has needed a thread


class CppStream:
    def __init__(self, shared: SharedByKind, context: Context, arguments: Arguments) -> None:
        self.on_close: Callable[[], None] = lambda: None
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
        while batch := self.next_batch(reply):
            if items := self._shared.decoder.items(records(batch[1]), batch[0], self.replay_inputs.counts):
                return items
        return ()

    def close(self) -> None:
        # A guest that is still running stops at its next exchange, or when its fuel runs out.
        if self._worker:
            self._worker.abandon()
        self.on_close()

"""Runs a core's program on a thread of its own, which never runs at the same time as the engine.

A program that reads memory has to pause, deep in its own call stack, until the engine gets that far. Keeping
programs off the main thread also leaves it free to notice Ctrl-C.
"""

from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

_T = TypeVar("_T")
_POLL_SECONDS = 0.1


class Worker(Generic[_T]):
    """The body starts at the first `take`. It gives batches with `hand_over`, and returns the last one."""

    def __init__(self, body: Callable[[], _T]) -> None:
        self._body = body
        self._batches: SimpleQueue[tuple[_T, bool] | BaseException] = SimpleQueue()
        self._replies: SimpleQueue[bytes | None] = SimpleQueue()
        self.thread = Thread(target=self._run, name="npuviz core", daemon=True)
        self.finished = False
        self.abandoned = False

    def _run(self) -> None:
        try:
            self._batches.put((self._body(), True))
        except BaseException as error:
            self._batches.put(error)

    def hand_over(self, batch: _T) -> bytes | None:
        """On the worker: give a batch and wait to go on. None means that the program must end."""
        if self.abandoned:
            return None
        self._batches.put((batch, False))
        return self._replies.get()

    def take(self, reply: bytes, while_waiting: Callable[[], None] = lambda: None) -> _T:
        """On the engine's thread: let the program go on, and wait for its next batch."""
        if self.thread.ident is None:
            try:
                self.thread.start()
            except RuntimeError as error:
                raise MemoryError(str(error)) from None
        else:
            self._replies.put(reply)
        while True:
            try:
                result = self._batches.get(timeout=_POLL_SECONDS)
            except Empty:
                while_waiting()
                continue
            if isinstance(result, BaseException):
                self.finished = True
                raise result
            batch, self.finished = result
            return batch

    def abandon(self) -> None:
        self.abandoned = True
        self._replies.put(None)

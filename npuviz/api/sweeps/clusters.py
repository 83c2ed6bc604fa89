"""Noticing that a Dask cluster has nobody left to do its work. Dask itself waits for new workers without end."""

from concurrent.futures import Executor
from time import monotonic

_ANSWER_SECONDS = 5


class Stranded(Exception):
    """The executor will finish no more points. The message says why."""


class ClusterWatch:
    def __init__(self, executor: Executor, max_seconds: float) -> None:
        # A Dask executor has no public way to its client.
        is_dasks = type(executor).__module__.startswith("distributed.")
        self._client = getattr(executor, "_client", None) if is_dasks else None
        self._max_seconds = max_seconds
        self._empty_since: float | None = None

    def check(self) -> None:
        """Call this while no point finishes. Raises Stranded once the cluster has been without workers too long."""
        if self._client is None:
            return
        try:
            lack = "" if self._client.nthreads(callback_timeout=_ANSWER_SECONDS) else "cluster had no worker"
        except Exception as error:
            lack = f"scheduler did not answer ({type(error).__name__})"
        self._empty_since = (self._empty_since or monotonic()) if lack else None
        if self._empty_since and monotonic() - self._empty_since >= self._max_seconds:
            raise Stranded(
                f"the Dask {lack} for {self._max_seconds:g} seconds; if workers died, see their logs, "
                "and if they are slow to start, pass `sweep` a larger `max_wait_seconds`"
            )

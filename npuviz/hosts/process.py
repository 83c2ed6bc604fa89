"""Runs a user's command beside the server, and leaves none of its processes behind."""

import ctypes
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

import psutil  # type: ignore[import-untyped]

from npuviz.hosts.server import Server
from npuviz.util.errors import ArgumentError

_PARENT_DEATH_SIGNAL, _ADOPT_ORPHANS = 1, 36  # Linux's PR_SET_PDEATHSIG and PR_SET_CHILD_SUBREAPER
_GRACE_SECONDS = 2
_STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)


class Stop:
    """Turns a signal, or the end of the time allowed, into KeyboardInterrupt, which a launch also stops for."""

    def __init__(self) -> None:
        self.signal: int | None = None

    @contextmanager
    def armed(self, seconds: float | None) -> Iterator[None]:
        before = {number: signal.signal(number, self._on_signal) for number in _STOPPING_SIGNALS}
        signal.setitimer(signal.ITIMER_REAL, seconds or 0)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            for number, handler in before.items():
                signal.signal(number, handler)

    def _on_signal(self, number: int, _frame: object) -> None:
        self.signal = self.signal or number
        raise KeyboardInterrupt


def run(command: Sequence[str], environment: Mapping[str, str], server: Server) -> int:
    """Give the command's exit status, or minus the signal that ended it."""
    with ExitStack() as stack:
        # The hosts end first. One that outlived its connection would report that, and not why it was stopped.
        stack.callback(server.hang_up)
        stack.enter_context(_ending_descendants())
        try:
            process = subprocess.Popen(command, env=environment, preexec_fn=_die_with_parent)
        except OSError as error:
            raise ArgumentError(f"cannot start {command[0]}: {error.strerror}") from None

        def wait() -> None:
            process.wait()
            with suppress(OSError):  # an interrupt may have closed the server
                server.stop()

        threading.Thread(target=wait, daemon=True).start()
        server.serve()
        return process.wait()


@contextmanager
def _ending_descendants() -> Iterator[None]:
    """The command shares our terminal and process group, so its processes are found by descent."""
    own = psutil.Process()
    others = set(own.children(recursive=True))
    _control(_ADOPT_ORPHANS, 1)
    try:
        yield
    finally:
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING_SIGNALS)
        for ending in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):  # again, for any that were started meanwhile
            left = [child for child in own.children(recursive=True) if child not in others]
            for child in left:
                with suppress(psutil.Error):
                    child.send_signal(ending)
            psutil.wait_procs(left, _GRACE_SECONDS)
        _control(_ADOPT_ORPHANS, 0)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _die_with_parent() -> None:
    _control(_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _control(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)

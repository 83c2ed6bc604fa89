"""The limits on one `load`, and running the compiler within them."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path

import psutil  # type: ignore[import-untyped]

from npuviz.util.errors import CompileError
from npuviz.util.numbers import positive_number

_OUT_OF_MEMORY = re.compile(
    r"LLVM ERROR: out of memory|^Allocation failed|std::bad_alloc|Cannot allocate memory|OutOfMemory", re.M
)
# A diagnostic starts with the includes that lead to it, and its notes follow it.
_DIAGNOSTIC_START = re.compile(r"^(?:In file included from .*\n)*\S.*?: (warning|error|fatal error): ", re.M)
_POLL_SECONDS = 0.1
_GROWTH = 32  # working on what the compiler wrote takes up to so many times its size


class Rejection(Exception):
    """A tool failed. Its output is the message."""


@dataclass(eq=False)
class CompileLimits:
    """What is allowed. The names are those of `load`'s options. Only the thread that made it may spend its time."""

    max_source_bytes: int
    max_compile_seconds: float
    max_compile_bytes: int

    def __post_init__(self) -> None:
        for field in fields(self):
            positive_number(field.name, getattr(self, field.name))
        self._deadline = time.thread_time() + self.max_compile_seconds  # the tools' time brings it nearer

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.thread_time()
        yield
        self._deadline += time.thread_time() - start

    def check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise self._too_slow()

    def _too_slow(self) -> CompileError:
        return CompileError(
            f"compiling did not finish in {self.max_compile_seconds:g} seconds of processor time; "
            "look for a macro or template that expands without end, or pass `load` a larger `max_compile_seconds`"
        )

    def run(self, command: Sequence[str | Path], cwd: Path | None = None) -> str:
        """Give what a tool that succeeds has warned of."""
        try:
            status, output = self._wait_for(command, cwd)
        except OSError as error:
            raise CompileError(f"the compiler could not be started: {error.strerror}") from None
        if status and _OUT_OF_MEMORY.search(output):
            raise self._too_large("the compiler ran out of memory")
        if status:
            raise Rejection(_without_warnings(output) or f"the compiler stopped with status {status}")
        return output

    def _wait_for(self, command: Sequence[str | Path], cwd: Path | None) -> tuple[int, str]:
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=cwd, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE) as process:
            try:
                _cap_memory(process.pid, int(self.max_compile_bytes))
                output = self._output_of(process)
            finally:
                process.kill()
        return process.returncode, output.decode(errors="surrogateescape")

    def _output_of(self, process: "subprocess.Popen[bytes]") -> bytes:
        """Charge a tool for its processor time. One that uses none, as when it reads a pipe, is given as long."""
        charged_seconds = idle_seconds = 0.0
        while idle_seconds <= self.max_compile_seconds:
            self.check_time()
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=_POLL_SECONDS)[1]
            with suppress(psutil.Error):  # it has ended
                tool = psutil.Process(process.pid)
                used_seconds = sum(tool.cpu_times()[:2]) - charged_seconds
                is_idle = not used_seconds and tool.status() == psutil.STATUS_SLEEPING
                idle_seconds = idle_seconds + _POLL_SECONDS if is_idle else 0
                charged_seconds += used_seconds
                self._deadline -= used_seconds
        raise CompileError(
            f"the compiler did nothing for {self.max_compile_seconds:g} seconds; "
            "look for an `#include` of a pipe or a device, or pass `load` a larger `max_compile_seconds`"
        )

    def read(self, output: Path) -> bytes:
        """Read what the compiler wrote."""
        if (size_bytes := output.stat().st_size) * _GROWTH > self.max_compile_bytes:
            raise self._too_large(f"the kernel compiles to {size_bytes:,} bytes, which is too much to work on")
        return output.read_bytes()

    def _too_large(self, what: str) -> CompileError:
        return CompileError(
            f"{what}; look for a huge array or a macro or template that expands without end, "
            f"or pass `load` a `max_compile_bytes` above {self.max_compile_bytes:,}"
        )


def _without_warnings(output: str) -> str:
    starts = list(_DIAGNOSTIC_START.finditer(output))
    bounds = [*(start.start() for start in starts), len(output)]
    parts = zip(starts, bounds[1:], strict=True)
    errors = "".join(output[start.start() : end] for start, end in parts if start[1] != "warning")
    return re.sub(r"(?m)^\d+ warnings? and (?=\d+ errors? generated)", "", output[: bounds[0]] + errors)


def _cap_memory(pid: int, size_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended
            soft, hard = resource.prlimit(pid, resource.RLIMIT_DATA)
            if soft == resource.RLIM_INFINITY or size_bytes < soft:
                resource.prlimit(pid, resource.RLIMIT_DATA, (size_bytes, hard))

"""The limits on one `load`, and running the compiler within them."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from pathlib import Path

from npuviz.util.errors import CompileError
from npuviz.util.numbers import positive_number

_OUT_OF_MEMORY = re.compile(
    r"LLVM ERROR: out of memory|^Allocation failed|std::bad_alloc|Cannot allocate memory|OutOfMemory", re.M
)
_GROWTH = 32  # working on what the compiler wrote takes up to so many times its size


class Rejection(Exception):
    """A tool failed. Its output is the message."""


@dataclass(eq=False)
class CompileLimits:
    """What is allowed. The names are those of `load`'s options."""

    max_source_bytes: int
    max_compile_seconds: float
    max_compile_bytes: int

    def __post_init__(self) -> None:
        for field in fields(self):
            positive_number(field.name, getattr(self, field.name))
        self._deadline = time.monotonic() + self.max_compile_seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._deadline += time.monotonic() - start

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise self._too_slow()

    def _too_slow(self) -> CompileError:
        return CompileError(
            f"compiling did not finish in {self.max_compile_seconds:g} seconds; "
            "look for a macro or template that expands without end, or pass `load` a larger `max_compile_seconds`"
        )

    def run(self, command: Sequence[str | Path], cwd: Path | None = None) -> None:
        try:
            status, output = self._wait_for(command, cwd)
        except subprocess.TimeoutExpired:
            raise self._too_slow() from None
        except OSError as error:
            raise CompileError(f"the compiler could not be started: {error.strerror}") from None
        if status and _OUT_OF_MEMORY.search(output):
            raise self._too_large("the compiler ran out of memory")
        if status:
            raise Rejection(output or f"the compiler stopped with status {status}")

    def _wait_for(self, command: Sequence[str | Path], cwd: Path | None) -> tuple[int, str]:
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=cwd, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE) as process:
            try:
                _cap_memory(process.pid, int(self.max_compile_bytes))
                _, output = process.communicate(timeout=min(self._deadline - time.monotonic(), 1e6))
            finally:
                process.kill()
        return process.returncode, output.decode(errors="replace")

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


def _cap_memory(pid: int, size_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended
            soft, hard = resource.prlimit(pid, resource.RLIMIT_DATA)
            if soft == resource.RLIM_INFINITY or size_bytes < soft:
                resource.prlimit(pid, resource.RLIMIT_DATA, (size_bytes, hard))

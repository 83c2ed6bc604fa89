"""Faults in a call to npuviz. A fault in the kernel itself is a finding, not an exception."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from npuviz.util.paths import printable


class Error(Exception):
    """Base of every error that npuviz raises about a call."""

    def __str__(self) -> str:
        return printable(super().__str__())

    def _render_traceback_(self) -> list[str]:
        # IPython's hook. The message names the cause; our own frames would bury it.
        return [f"{type(self).__name__}: {self}"]


class SourceError(Error):
    """A file is missing, cannot be read as what it should be, or cannot be written."""


class CompileError(Error):
    """The compiler rejected a C++ kernel, or the body of a Python kernel raised."""


class UnsupportedError(Error):
    """The kernel uses something that npuviz does not model."""


class EntryError(Error):
    """The entry does not name exactly one function that can be launched."""


class HostError(Error):
    """An operator's host code crashed, did not finish, or returned a failure."""


class ArgumentError(Error, ValueError):
    """An argument or option has the wrong number, type or value."""


@contextmanager
def errors_in(where: Path | str) -> Iterator[None]:
    """Name the file, or the place in it, in any error from reading it."""
    try:
        yield
    except SourceError as error:
        raise SourceError(f"{where}: {error}") from None
    except OSError as error:
        raise SourceError(f"cannot read {where}: {error.strerror}") from None

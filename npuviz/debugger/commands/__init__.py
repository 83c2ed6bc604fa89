"""All that a person can ask of the debugger. Importing a module declares its commands."""

from collections.abc import Sequence

from npuviz.debugger.commands import breakpoints, edits, looks, moves, questions  # noqa: F401
from npuviz.debugger.commands.base import BY_NAME, Command
from npuviz.util.errors import ArgumentError

__all__ = ["BY_NAME", "Command", "parse"]


def parse(name: str, arguments: Sequence[object]) -> Command:
    if name not in BY_NAME:
        raise ArgumentError(f"the debugger has no command {name!r:.40}")
    return BY_NAME[name](*arguments)

"""What `Run.break_at`, `watch`, `resume` and `reverse` give."""

from typing import NamedTuple

from npuviz.debugger import breakpoints
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.focus import StopPoint


class Breakpoint:
    """A place for `resume` and `reverse` to stop. Set `enabled` to False to pass it for a while.

    `line` may be below the one that was asked for, if that one issues nothing.
    """

    def __init__(self, debugger: Debugger, point: StopPoint) -> None:
        self._debugger, self._point = debugger, point
        self.file, self.line = point.file, point.line

    @property
    def enabled(self) -> bool:
        return self._point not in self._debugger.focus.disabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self._debugger.show(breakpoints.switched(self._debugger.focus, self._point, enabled))

    def remove(self) -> None:
        self._debugger.show(breakpoints.removed(self._debugger.focus, self._point))

    def __str__(self) -> str:
        return self._point.text

    def __repr__(self) -> str:
        return f"<npuviz breakpoint: {self}{'' if self.enabled else ' (disabled)'}>"


class Stop(NamedTuple):
    """Where `resume` or `reverse` stopped, and why."""

    position: int
    core: int
    reason: str
    breakpoint: Breakpoint | None = None

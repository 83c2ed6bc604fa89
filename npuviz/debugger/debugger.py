"""The one debugger under every screen."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from npuviz.debugger.commands import Command
from npuviz.debugger.focus import CheckedRecord, Focus
from npuviz.debugger.frames import Frame, Made
from npuviz.record.finding import Findings
from npuviz.record.steps import Record


class Debugger:
    """Holds the present focus, and tells its watchers when that changes.

    `run` gives the object that a breakpoint's condition knows as `run`.
    """

    def __init__(self, record: Record, findings: Findings | None = None, run: Callable[[], object] = lambda: None):
        myself = weakref.proxy(self)  # with no cycle, a large run is freed as soon as it is dropped
        self.focus = Focus(CheckedRecord(record, findings), lambda focus: myself.visiting(focus))
        self.serial = 0  # counts the changes of focus
        self._run = run
        self._made: Made = {}
        self._watchers: list[weakref.WeakMethod[Callable[[], None]]] = []

    def apply(self, command: Command) -> Frame:
        """Carry out a command. One that raises leaves the focus as it was."""
        before = replace(self.focus, is_playing=False) if command.pauses else self.focus
        self.show(command.after(before))
        return self.frame()

    def frame(self) -> Frame:
        return Frame(self.focus, self._made)

    def show(self, focus: Focus) -> None:
        self.focus = focus
        self.serial += 1
        self._watchers = [watcher for watcher in self._watchers if watcher()]
        for watcher in self._watchers:
            if method := watcher():
                method()

    def watch(self, method: Callable[[], None]) -> None:
        """Call a bound method after every change, for as long as its object lives."""
        self._watchers.append(weakref.WeakMethod(method))

    @contextmanager
    def visiting(self, focus: Focus) -> Iterator[object]:
        """Be somewhere else for a moment, and tell nobody."""
        kept = self.focus, self.serial, self._watchers
        self.focus, self._watchers = focus, []
        try:
            yield self._run()
        finally:
            self.focus, self.serial, self._watchers = kept

"""The one debugger under every screen."""

import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from npuviz.debugger.commands import Command
from npuviz.debugger.focus import CheckedRecord, Focus
from npuviz.debugger.frames import Frame, Made
from npuviz.record.finding import Findings
from npuviz.record.steps import Record
from npuviz.util.phrases import counted


class _Watcher(NamedTuple):
    changed: "weakref.WeakMethod[Callable[[], None]]"
    succeeded: "weakref.WeakMethod[Callable[[Debugger], None]] | None"


class Debugger:
    """Holds the present focus, and tells its watchers when that changes.

    `run` gives the object that a breakpoint's condition knows as `run`.
    A debugger keeps to one record. For another, such as an edited kernel's, `debug` makes its successor.
    """

    def __init__(
        self,
        record: Record,
        findings: Findings | None = None,
        run: Callable[[], object] = lambda: None,
        debug: "Callable[[Record], Debugger] | None" = None,
    ) -> None:
        myself = weakref.proxy(self)  # with no cycle, a large run is freed as soon as it is dropped
        files_read = record.relaunch.files_read if record.relaunch else None
        self.focus = Focus(CheckedRecord(record, findings), lambda focus: myself.visiting(focus), files_read=files_read)
        self.serial = 0  # counts the changes of focus
        self.run = run
        self._debug = debug or Debugger
        self._began = time.strftime("%H:%M:%S")
        self._made: Made = {}
        self._watchers: list[_Watcher] = []

    @property
    def description(self) -> str:
        """Words that tell this run from the kernel's others."""
        record = self.focus.record
        return f"`{record.launch.name}` from {self._began}, with {counted(record.steps, 'step')}"

    def apply(self, command: Command) -> Frame:
        """Carry out a command. One that raises leaves the focus as it was."""
        before = replace(self.focus, is_playing=False) if command.pauses else self.focus
        after = command.after(before)
        if after.cache is not before.cache:
            self.focus = before
            return self._hand_over(after).frame()
        self.show(after)
        return self.frame()

    def _hand_over(self, focus: Focus) -> "Debugger":
        successor = self._debug(focus.record)
        successor.focus, successor.serial = replace(focus, run_at=successor.focus.run_at), self.serial + 1
        leaving = [watcher.succeeded for watcher in self._watchers if watcher.succeeded]
        self._watchers = [watcher for watcher in self._watchers if not watcher.succeeded]
        for succeeded in leaving:
            if method := succeeded():
                method(successor)
        return successor

    def frame(self) -> Frame:
        return Frame(self.focus, self._made)

    def show(self, focus: Focus) -> None:
        self.focus = focus
        self.serial += 1
        self._watchers = [watcher for watcher in self._watchers if watcher.changed()]
        for watcher in self._watchers:
            if method := watcher.changed():
                method()

    def watch(self, changed: Callable[[], None], succeeded: "Callable[[Debugger], None] | None" = None) -> None:
        """Call a bound method after every change, for as long as its object lives, or until `succeeded` is called."""
        self._watchers.append(
            _Watcher(weakref.WeakMethod(changed), weakref.WeakMethod(succeeded) if succeeded else None)
        )

    @contextmanager
    def visiting(self, focus: Focus) -> Iterator[object]:
        """Be somewhere else for a moment, and tell nobody."""
        kept = self.focus, self.serial, self._watchers
        self.focus, self._watchers = focus, []
        try:
            yield self.run()
        finally:
            self.focus, self.serial, self._watchers = kept

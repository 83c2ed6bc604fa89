"""The widgets inside a panel, which carry its commands and frames."""

import time
from dataclasses import replace
from typing import Any

import anywidget
import traitlets

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.frames import PANES, pieces_of
from npuviz.debugger.screen import Screen
from npuviz.ui import paint
from npuviz.ui.jupyter import cells
from npuviz.ui.jupyter.replaced import Replacement
from npuviz.ui.jupyter.toolbar import Toolbar
from npuviz.ui.paint import figures

# While a cell is running, the page's acknowledgements cannot arrive. Its loops still get a frame this often.
_FRAME_SECONDS = 0.15
_TRAITS = ("setup", "status", "origin", "replaced", *pieces_of(PANES))


class _Board(anywidget.AnyWidget):
    """Paints the panes. Each piece is a trait, so a step is one message and a reloaded page gets the present state."""

    _esm, _css = paint.BOARD_SCRIPT, paint.BOARD_STYLE
    vars().update({name: traitlets.Dict().tag(sync=True) for name in _TRAITS})


class LiveView:
    """One frame is in flight at a time; of the moves made meanwhile, the last is drawn."""

    def __init__(self, debugger: Debugger, name: str) -> None:
        self.screen = Screen(debugger, name, is_in_notebook=True)
        self._replacement = Replacement(debugger.run)
        self._is_seen = False  # by a page
        self._is_stale = False
        self._busy_until = 0.0
        pieces = self.screen.changes()
        self._toolbar = (
            Toolbar(pieces.pop("heading"), pieces.pop("toolbar"), self._act) if self.screen.has_toolbar else None
        )
        self.board = _Board(setup=paint.setup(debugger.focus, self.screen.panes), **pieces)
        self.board.on_msg(self._receive)
        self.widgets = [self._toolbar.widget, self.board] if self._toolbar else [self.board]
        debugger.watch(self._changed, self._show_successor)
        if shell := cells.shell():
            shell.events.register("post_run_cell", self._after_cell)

    def follow(self, debugger: Debugger) -> None:
        """Show a run that has nothing to do with the one before."""
        self._replacement, self.board.replaced = Replacement(debugger.run), {}
        self._show_successor(debugger)

    def _show_successor(self, debugger: Debugger) -> None:
        if self.board.comm is not None:
            self.screen.turn_to(debugger)
            debugger.watch(self._changed, self._show_successor)
            self._paint()

    def close(self) -> None:
        """Pause, or the run's next panel would start out playing."""
        for widget in self.widgets:
            cells.close(widget)
        if shell := cells.shell():
            shell.events.unregister("post_run_cell", self._after_cell)
        if (debugger := self.screen.debugger).focus.is_playing:
            debugger.show(replace(debugger.focus, is_playing=False))

    def _after_cell(self, result: Any) -> None:
        self._replacement.after_cell(cells.shell().user_ns, result and result.execution_count)
        reason, shown = self._replacement.reason, self.screen.debugger.description
        words = f"This shows an earlier run: {shown}. {reason} Run this cell again to bring it up to date."
        self.board.replaced = {"text": words} if reason else {}
        self._look_at_files()

    def _look_at_files(self) -> None:
        if self.screen.debugger.frame()["origin"] != self.board.origin:
            self._paint()

    def _changed(self) -> None:
        if self._is_seen and time.monotonic() < self._busy_until:
            self._is_stale = True
        elif self.board.comm is not None:
            self._paint()

    def _paint(self) -> None:
        self._is_stale = False
        pieces = self.screen.changes()
        with self.board.hold_sync():
            for name in pieces.keys() - {"heading", "toolbar"}:
                setattr(self.board, name, pieces[name])
        if self._toolbar and "heading" in pieces:
            self._toolbar.build(pieces["heading"], pieces["toolbar"])
        elif self._toolbar and "toolbar" in pieces:
            self._toolbar.show(pieces["toolbar"])
        self._busy_until = time.monotonic() + _FRAME_SECONDS

    def _act(self, command: str, *arguments: object) -> None:
        self.screen.receive(command, arguments)

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        if message["action"] == "bokeh":
            self.board.send({"action": "bokeh"}, [figures.bokehjs()])
        elif message["action"] == "look":
            self._look_at_files()
        elif message["action"] == "painted":
            self._is_seen = True
            if message["seen"] == self.board.status["serial"]:
                self._busy_until = 0.0
                if self._is_stale:
                    self._paint()
        else:
            self.screen.receive(message["action"], message["arguments"], message["seen"])

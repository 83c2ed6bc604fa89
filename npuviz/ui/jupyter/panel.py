"""The debugger, or one panel of it, as a widget."""

import time
from dataclasses import replace
from typing import Any

import anywidget
import ipywidgets
import traitlets

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.frames import PANES, pieces_of
from npuviz.debugger.screen import Screen
from npuviz.ui import paint
from npuviz.ui.jupyter import cells
from npuviz.ui.jupyter.toolbar import Toolbar
from npuviz.ui.paint import figures

# While a cell is running, the page's acknowledgements cannot arrive. Its loops still get a frame this often.
_FRAME_SECONDS = 0.15


class _Board(anywidget.AnyWidget):
    """Paints the panes. Each piece is a trait, so a step is one message and a reloaded page gets the present state."""

    _esm, _css = paint.BOARD_SCRIPT, paint.BOARD_STYLE
    vars().update({name: traitlets.Dict().tag(sync=True) for name in ("setup", "status", *pieces_of(PANES))})


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """One frame is in flight at a time. Moves made meanwhile are not drawn, except for the last."""

    def __init__(self, debugger: Debugger, name: str) -> None:
        self._name, self._screen = name, Screen(debugger, name)
        self._is_seen = False  # by a page
        self._is_stale = False
        self._busy_until = 0.0
        pieces = self._screen.changes()
        self._toolbar = (
            Toolbar(pieces.pop("heading"), pieces.pop("toolbar"), self._act) if self._screen.has_toolbar else None
        )
        self._board = _Board(setup=paint.setup(debugger.focus, self._screen.panes), **pieces)
        self._board.on_msg(self._receive)
        super().__init__([self._toolbar.widget, self._board] if self._toolbar else [self._board])
        self.add_class("npuviz")
        debugger.watch(self._changed)

    def __repr__(self) -> str:
        return "<npuviz debugger: it needs a running kernel>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        cells.adopt(self)
        return super()._repr_mimebundle_(**options)

    def follow(self, debugger: Debugger) -> None:
        """Show another run. Only for a panel with no toolbar, which is made for one launch."""
        self._screen = Screen(debugger, self._name)
        debugger.watch(self._changed)
        self._changed()

    def close(self) -> None:
        """Pause, or the run's next panel would start out playing."""
        is_open = self.comm is not None
        super().close()
        if is_open and (debugger := self._screen.debugger).focus.is_playing:
            debugger.show(replace(debugger.focus, is_playing=False))

    def _changed(self) -> None:
        if self._is_seen and time.monotonic() < self._busy_until:
            self._is_stale = True
        elif self.comm is not None:
            self._paint()

    def _paint(self) -> None:
        self._is_stale = False
        pieces = self._screen.changes()
        with self._board.hold_sync():
            for name in pieces.keys() - {"heading", "toolbar"}:
                setattr(self._board, name, pieces[name])
        if self._toolbar and "toolbar" in pieces:
            self._toolbar.show(pieces["toolbar"])
        self._busy_until = time.monotonic() + _FRAME_SECONDS

    def _act(self, command: str, *arguments: object) -> None:
        self._screen.receive(command, arguments)

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        if message["action"] == "bokeh":
            self._board.send({"action": "bokeh"}, [figures.bokehjs()])
        elif message["action"] == "painted":
            self._is_seen = True
            if message["seen"] == self._board.status["serial"]:
                self._busy_until = 0.0
                if self._is_stale:
                    self._paint()
        else:
            self._screen.receive(message["action"], message["arguments"], message["seen"])

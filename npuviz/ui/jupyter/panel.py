"""The debugger, or one panel of it, as a widget."""

import time
import weakref
from dataclasses import replace
from typing import Any

import anywidget
import ipywidgets
import traitlets

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.frames import PANES, pieces_of
from npuviz.debugger.screen import Screen
from npuviz.debugger.views import still
from npuviz.ui import paint
from npuviz.ui.jupyter import cells
from npuviz.ui.jupyter.display import display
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
    """The widgets inside a panel. One frame is in flight at a time; of the moves made meanwhile, the last is drawn."""

    def __init__(self, debugger: Debugger, name: str) -> None:
        self._name, self.screen = name, Screen(debugger, name)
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


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """A panel that a user was given is retired, and never closed by us.

    A closed widget in one of the user's boxes would keep every widget of the notebook from loading after a reload.
    """

    def __init__(self, debugger: Debugger, name: str) -> None:
        self._name, self._debugger = name, weakref.ref(debugger)
        self._view: LiveView | None = None
        view = LiveView(debugger, name)
        super().__init__(view.widgets)
        self._view = view
        self.add_class("npuviz")
        if shell := cells.shell():
            shell.display_formatter.ipython_display_formatter.for_type(ipywidgets.Box, _display_box)

    def __repr__(self) -> str:
        return "<npuviz debugger: it needs a running kernel>"

    @property
    def debugger(self) -> Debugger | None:
        """The one on show; or in a retired panel, the one that was, if it still exists."""
        return self._view.screen.debugger if self._view else self._debugger()

    def lend(self) -> None:
        """Keep it live until the cell that is running is run again."""
        if not self._view and (debugger := self.debugger):
            self._view = LiveView(debugger, self._name)
            self._hold(self._view.widgets)
        cells.adopt(self, self._retire)

    def follow(self, debugger: Debugger) -> None:
        """Show another run."""
        self._debugger = weakref.ref(debugger)
        if self._view:
            self._view.follow(debugger)

    def still(self) -> dict[str, str]:
        if not (debugger := self.debugger):
            return {"text/plain": repr(self), "text/html": ""}
        return still.bundle(debugger.focus, self._name)

    def _retire(self) -> None:
        """Let go of the run. A few words stay, for any box that shows the panel unknown to us."""
        if view := self._view:
            debugger = view.screen.debugger
            words = f"This panel showed {debugger.description}. Its cell was run again, so run this cell again too."
            self._view, self._debugger = None, weakref.ref(debugger)
            self._hold([ipywidgets.HTML(still.prose(words))])
            view.close()

    def _hold(self, widgets: list[Any]) -> None:
        before: tuple[Any, ...] = self.children  # type: ignore[has-type]
        self.children = widgets
        for widget in before:
            cells.close(widget)

    def close(self) -> None:
        view, self._view = self._view, None
        super().close()
        if view:
            view.close()


def own_panel(debugger: Debugger) -> Panel:
    """Make a whole debugger that nobody else can put in a box, so that it can be closed with its cell's next run."""
    cells.adopt(panel := Panel(debugger, "all"))
    return panel


def _display_box(box: Any) -> None:
    """Display a panel, or a layout with panels in it, after their still pictures. The cell then keeps them live."""
    panels = [part for part in cells.parts(box) if isinstance(part, Panel) and part.comm is not None]
    if not panels:
        if not hasattr(box, "_ipython_display_"):
            raise NotImplementedError  # IPython then displays it as usual
        box._ipython_display_()
        return
    for panel in panels:
        panel.lend()
    stills = [panel.still() for panel in panels]
    bundle = {kind: "\n".join(dict.fromkeys(one[kind] for one in stills)) for kind in ("text/plain", "text/html")}
    display(bundle, lambda: box)

"""The debugger, or one panel of it, as a widget."""

import weakref
from typing import Any

import ipywidgets

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.views import still
from npuviz.ui.jupyter import cells
from npuviz.ui.jupyter.display import display
from npuviz.ui.jupyter.live_view import LiveView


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

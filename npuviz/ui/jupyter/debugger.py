"""The debugger, or one panel of it: controls and a board that follow a focus."""

import time
from typing import Any

import ipywidgets

from npuviz.query import stops
from npuviz.query.focus import Focus
from npuviz.ui.jupyter import actions, cells, figures
from npuviz.ui.jupyter.board import TABS, Board
from npuviz.ui.jupyter.controls import Controls
from npuviz.util.errors import ArgumentError, Error

_PANES = tuple(name for name in TABS if name != "pipes")
_PANELS = {
    "all": ("sentence", "source", "memory", "findings", "tabs", *TABS["pipes"], *_PANES),
    "controls": ("sentence",),
    "chip": ("sentence", "chip"),
    "pipes": ("sentence", "timeline"),
    **{name: (name,) for name in ("source", "memory", "timeline", "tiling", "findings", *_PANES)},
}
# While a cell is running, the page's acknowledgements cannot arrive. Its loops still get this many frames.
_FRAME_SECONDS = 0.15
_KEEP_PLAYING = ("tick", "play", "tile", "zoom", "core", "tab", "subject", "lens", "window", "gutter")


class Debugger(ipywidgets.VBox):  # type: ignore[misc]
    """One frame is in flight at a time. Moves made meanwhile are not drawn, except for the last."""

    def __init__(self, focus: Focus, name: str) -> None:
        if not isinstance(name, str) or name not in _PANELS:
            raise ArgumentError(f"there is no panel {name!r}; the panels are {', '.join(map(repr, _PANELS))}")
        self._focus = focus
        self._pipe: str | None = None
        self._playing = False
        self._error = ""
        self._frame = 0
        self._is_seen = False  # by a page
        self._busy_until = 0.0
        self._is_stale = False
        self._board = Board(focus, _PANELS[name])
        self._board.on_msg(self._receive)
        self._controls = Controls(focus, self._act) if name in ("all", "controls", "chip", "pipes") else None
        super().__init__([self._controls.widget, self._board] if self._controls else [self._board])
        self.add_class("npuviz")
        self._paint()
        focus.watch(self._changed)

    def __repr__(self) -> str:
        return "<npuviz debugger: it needs a running kernel>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        cells.adopt(self)
        return super()._repr_mimebundle_(**options)

    def follow(self, focus: Focus) -> None:
        """Show another run. Only for a panel with no controls, which are made for one launch."""
        self._focus = focus
        self._board.follow(focus)
        focus.watch(self._changed)
        self._changed()

    def _changed(self) -> None:
        if self._is_seen and time.monotonic() < self._busy_until:
            self._is_stale = True
        elif self.comm is not None:
            self._paint()

    def _paint(self) -> None:
        focus = self._focus
        if self._pipe and not len(focus.record.steps_of(focus.core, self._pipe)):
            self._pipe = None
        self._frame += 1
        self._is_stale = False
        step = focus.last_step()
        dwell = step is None or bool(focus.record.instructions[step].accesses)
        self._board.paint(
            {
                "frame": self._frame,
                "playing": self._playing,
                "dwell": dwell,
                "error": self._error,
                "position": focus.position,
            }
        )
        if self._controls:
            self._controls.show(self._pipe, self._playing)
        self._busy_until = time.monotonic() + _FRAME_SECONDS

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        action, value = message["action"], message.get("value")
        if action == "bokeh":
            self._board.send({"action": "bokeh"}, [figures.bokehjs()])
        elif action == "painted":
            self._is_seen = True
            if value == self._frame:
                self._busy_until = 0.0
                if self._is_stale:
                    self._paint()
        elif action != "tick" or (self._playing and value == self._frame):  # each view of this widget ticks
            self._act(action, value)

    def _act(self, action: str, value: Any = None) -> None:
        # Jupyter shows an exception in a callback nowhere.
        try:
            self._error = ""
            self._playing = self._playing and action in _KEEP_PLAYING
            self._do(action, value)
        except Exception as error:
            self._playing = False
            self._error = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
            self._board.status = {**self._board.status, "playing": False, "error": self._error}

    def _do(self, action: str, value: Any) -> None:
        focus, record = self._focus, self._focus.record
        at_end = focus.done(self._pipe) == len(focus.steps(focus.core, self._pipe))
        match action:
            case "move":
                focus.move(value, pipe=self._pipe)
            case "move on pipe":
                step = focus.last_step()
                focus.move(value, pipe=self._pipe or (None if step is None else record.instructions[step].pipe))
            case "tick":
                position, self._playing = focus.after(focus.done(self._pipe) + 1, focus.core, self._pipe), False
                if not stops.stop_on_the_way(focus, position):
                    self._playing = not at_end
                    focus.go(position)
            case "play":
                self._playing = not self._playing
                focus.go(0 if self._playing and at_end else None)
            case "start" | "end":
                focus.go(0 if action == "start" else record.steps)
            case "count":
                focus.go_to_count(value, focus.core)
            case "pipe":
                self._pipe = value or None
                focus.changed()
            case _:
                actions.act(focus, action, value)

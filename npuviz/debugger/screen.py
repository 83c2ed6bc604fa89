"""One screen's line to a debugger: messages in, and out the pieces that have changed."""

from collections.abc import Sequence
from dataclasses import replace

from npuviz.debugger import commands
from npuviz.debugger.commands.moves import Tick
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.frames import pieces_of
from npuviz.debugger.views import controls
from npuviz.debugger.views.pipes import Data
from npuviz.util.errors import ArgumentError, Error

# The whole debugger shows one of these tabs at a time, and works out only that one's panes.
_LOWER_PANES = ("map", "why", "compare", "stops", "tables")
_TABS = {"pipes": ("timeline", "tiling"), **{name: (name,) for name in (*_LOWER_PANES, "repair")}}

# The panes of each panel that a user can ask for.
PANELS = {
    "all": ("sentence", "source", "memory", "findings", "tabs", "timeline", "tiling", *_LOWER_PANES, "repair"),
    "controls": ("sentence",),
    "chip": ("sentence", "chip"),
    "pipes": ("sentence", "timeline"),
    **{name: (name,) for name in ("source", "memory", "timeline", "tiling", "findings", *_LOWER_PANES)},
}


class Screen:
    """Several screens may share a debugger. Each shows the errors of its own commands.

    Only one in a notebook may build the kernel again or write its files.
    """

    def __init__(self, debugger: Debugger, panel: str, *, is_in_notebook: bool = False) -> None:
        if not isinstance(panel, str) or panel not in PANELS:
            raise ArgumentError(f"there is no panel {panel!r}; the panels are {', '.join(map(repr, PANELS))}")
        self.debugger = debugger
        self.panes = PANELS[panel]
        self.has_toolbar = "sentence" in self.panes
        self._is_in_notebook = is_in_notebook
        self._command = self._error = ""  # its last, and why that failed
        self._sent: dict[str, Data] = {}

    def turn_to(self, debugger: Debugger) -> None:
        """Show another run. Its first changes are all of its pieces."""
        self.debugger, self._sent = debugger, {}

    def receive(self, name: str, arguments: Sequence[object] = (), seen: int | None = None) -> None:
        """Carry out a command. `seen` is the serial of the frame that was on show when it was sent."""
        debugger = self.debugger
        # Every view of a run that is playing ticks, and only the first to do so counts.
        if name == Tick.__name__ and not (debugger.focus.is_playing and seen == debugger.serial):
            return
        try:
            self._command, self._error = name, ""
            command = commands.parse(name, arguments)
            if command.needs_notebook and not self._is_in_notebook:
                raise ArgumentError("a kernel can be edited or repaired only in a notebook")
            debugger.apply(command)
        except Exception as error:  # there is no caller to raise it to
            self.refuse(name, _words(error))

    def refuse(self, command: str, reason: str) -> None:
        self._command, self._error = command, reason
        self.debugger.show(replace(self.debugger.focus, is_playing=False))

    def changes(self) -> dict[str, Data]:
        """Give the status, and the pieces on show that differ from those given before."""
        debugger, changed = self.debugger, {}
        frame, status = debugger.frame(), controls.status(debugger.focus)
        try:
            for name in self._on_show():
                if self._sent.get(name) != frame[name]:
                    changed[name] = self._sent[name] = frame[name]
        except Error as error:  # the user asked for a picture that cannot be made
            self._command, self._error = "", _words(error)
        return changed | {
            "status": status | {"serial": debugger.serial, "command": self._command, "error": self._error}
        }

    def _on_show(self) -> list[str]:
        panes = list(self.panes)
        if "tabs" in panes:
            # The first tab gives the others their height, so it is always drawn once.
            open_tabs = {self.debugger.focus.tab} if self._sent else {self.debugger.focus.tab, "pipes"}
            closed = {pane for tab, inside in _TABS.items() if tab not in open_tabs for pane in inside}
            panes = [pane for pane in panes if pane not in closed]
        around = ["origin"] * self._is_in_notebook + ["heading", "toolbar"] * self.has_toolbar
        return [*around, *pieces_of(panes)]


def _words(error: Exception) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"

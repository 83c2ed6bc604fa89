"""The memory and pipe panels, as a page for an editor to show beside the code. The editor carries its messages."""

import base64
import hashlib
from pathlib import Path
from string import Template

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.screen import Screen
from npuviz.debugger.views.pipes import Data
from npuviz.ui import paint
from npuviz.ui.dap.wire import field
from npuviz.ui.paint import figures
from npuviz.util.errors import ArgumentError

_FOLDER = Path(__file__).parent


def page() -> str:
    board = paint.BOARD_SCRIPT.replace("\nexport default", "\nconst boardModule =")
    script = f"{board}\n{{\n{paint.script(['panels'], _FOLDER)}}}"  # a block keeps the two sets of names apart
    return Template((_FOLDER / "panels.html").read_text("utf-8")).substitute(
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=paint.BOARD_STYLE,
        bokeh=base64.b64encode(figures.bokehjs()).decode(),
    )


class Panels:
    """One showing of the page."""

    def __init__(self, debugger: Debugger) -> None:
        self._screens = {name: Screen(debugger, name) for name in ("pipes", "memory")}
        self._unsent = {
            name: {"setup": paint.setup(debugger.focus, screen.panes)} for name, screen in self._screens.items()
        }

    def receive(self, message: Data) -> None:
        if (name := field(message, "panel", str)) not in self._screens:
            raise ArgumentError(f"there is no panel {name!r:.40}")
        self._screens[name].receive(
            field(message, "action", str), field(message, "arguments", list), message.get("seen")
        )

    def changes(self) -> Data:
        """Give, for each panel, the pieces that differ from those given before."""
        return {name: self._unsent.pop(name, {}) | screen.changes() for name, screen in self._screens.items()}

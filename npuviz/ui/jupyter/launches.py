"""A list of launches as a widget, above the debugger of the one that is open."""

from typing import Any

import anywidget
import ipywidgets
import traitlets

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.launch_list import LaunchList
from npuviz.ui import paint
from npuviz.ui.jupyter import cells
from npuviz.ui.jupyter.panel import Panel


class _List(anywidget.AnyWidget):
    _esm, _css = paint.script(["dom", "launches"]), paint.BOARD_STYLE
    launches = traitlets.Dict().tag(sync=True)


class LaunchesPanel(ipywidgets.VBox):  # type: ignore[misc]
    def __init__(self, launches: LaunchList) -> None:
        launches.start()
        self._launches = launches
        self._list = _List(launches=launches.data())
        self._list.on_msg(self._receive)
        self._shown: Debugger | None = None
        super().__init__([self._list])
        self._follow()
        cells.adopt(self)

    def __repr__(self) -> str:
        return "<npuviz list of launches: it needs a running kernel>"

    def _follow(self) -> None:
        debugger = self._launches.debugger
        if debugger and debugger is not self._shown:
            before: tuple[Any, ...] = self.children[1:]  # type: ignore[has-type]
            self.children, self._shown = (self._list, Panel(debugger, "all")), debugger
            for panel in before:
                cells.close(panel)

    def _receive(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self._launches.receive(message["action"], message["arguments"])
        self._list.launches = self._launches.data()
        self._follow()

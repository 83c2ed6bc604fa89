"""One client's conversation: it initializes, launches a run, asks about it, and disconnects."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from npuviz.debugger.debugger import Debugger
from npuviz.debugger.views import findings
from npuviz.debugger.views.pipes import Data
from npuviz.ui.dap.session import Handler, Session
from npuviz.ui.dap.sources import Sources
from npuviz.ui.dap.stop_points import FILTERS
from npuviz.ui.dap.wire import Wire, field
from npuviz.util.errors import ArgumentError, Error, UnsupportedError

if TYPE_CHECKING:
    from npuviz.ui.dap.panels import Panels

_CAPABILITIES = {
    "supportsConfigurationDoneRequest": True,
    "supportsStepBack": True,
    "supportsSteppingGranularity": True,
    "supportsConditionalBreakpoints": True,
    "supportsFunctionBreakpoints": True,
    "supportsDataBreakpoints": True,
    "supportsEvaluateForHovers": True,
    "supportsReadMemoryRequest": True,
    "supportsExceptionInfoRequest": True,
    "exceptionBreakpointFilters": FILTERS,
}


class Adapter:
    """`launch` takes the arguments of the request of that name, and gives the debugger of the run."""

    def __init__(self, wire: Wire, launch: Callable[[Data], Debugger]) -> None:
        self._wire, self._launch = wire, launch
        self._client: Data = {}  # what it said of itself
        self._events: list[tuple[str, Data]] = []  # to follow the response
        self._panels: Panels | None = None
        self._handlers: dict[str, Handler] = {
            "initialize": self._initialize,
            "launch": self._start,
            "disconnect": lambda _: None,
        }

    def serve(self) -> None:
        for request in self._wire.requests():
            try:
                self._wire.respond(request, self._answer(request) or {})
            except Error as error:
                self._wire.refuse(request, str(error))
            except Exception as error:  # a fault of ours must not cost the user their session
                traceback.print_exc()
                self._wire.refuse(request, f"{type(error).__name__}: {error}")
            if request.get("command") == "disconnect":
                return
            while self._events:
                self._wire.event(*self._events.pop(0))

    def _answer(self, request: Data) -> Data | None:
        command = field(request, "command", str)
        if command not in self._handlers:
            before_launch = "" if "launch" not in self._handlers else " before a launch"
            raise UnsupportedError(f"npuviz does not take the request `{command:.40}`{before_launch}")
        return self._handlers[command](field(request, "arguments", dict, {}))

    def _announce(self, event: str, body: Data) -> None:
        if event != "memory" or self._client.get("supportsMemoryEvent"):
            self._events.append((event, body))

    def _initialize(self, client: Data) -> Data:
        if field(client, "pathFormat", str, "path") != "path":
            raise UnsupportedError("npuviz takes files as paths, not as URIs")
        self._client = client
        return _CAPABILITIES

    def _start(self, asked: Data) -> None:
        """`initialized` waits for the launch, since a breakpoint is verified against what the run did."""
        stops_on_entry = field(asked, "stopOnEntry", bool, False)
        self._debugger = self._launch(asked)
        # The editor restarts a session after an edit, so the panels make no offer to run again.
        focus = replace(self._debugger.focus, files_read=None)
        self._debugger.show(focus)
        summary = f"{focus.record.launch.name}: {', '.join(findings.tally(focus)) or 'no findings'}\n"
        self._wire.print("\n\n".join([*map(str, focus.findings), summary]))
        if field(asked, "noDebug", bool, False):
            self._announce("terminated", {})
            return
        first_line, first_column = (
            int(field(self._client, name, bool, True)) for name in ("linesStartAt1", "columnsStartAt1")
        )
        sources = Sources(focus.record.launch, first_line, first_column)
        self._session = Session(self._debugger, sources, self._announce, stops_on_entry)
        del self._handlers["launch"]
        self._handlers |= self._session.handlers | {"npuviz/page": _page, "npuviz/panel": self._from_panel}
        self._debugger.watch(self._repaint)
        self._announce("initialized", {})

    def _from_panel(self, message: Data) -> None:
        from npuviz.ui.dap.panels import Panels  # loads Bokeh

        if message.get("action") == "open":
            self._panels = Panels(self._debugger)
            self._repaint()
        elif message.get("action") == "close":
            self._panels = None
        elif self._panels is None:
            raise ArgumentError("the panels are not open")
        else:
            before = self._debugger.focus
            self._panels.receive(message)
            self._session.follow(before)

    def _repaint(self) -> None:
        if self._panels:
            self._announce("npuviz/panels", self._panels.changes())


def _page(_: Data) -> Data:
    from npuviz.ui.dap import panels  # loads Bokeh

    return {"html": panels.page()}

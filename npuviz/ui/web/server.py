"""The whole debugger in a browser, with no Jupyter: a server on this machine, for whoever has its address."""

import json
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import numpy as np

from npuviz.debugger.commands.breakpoints import AddBreakpoint
from npuviz.debugger.debugger import Debugger
from npuviz.debugger.launch_list import LaunchList
from npuviz.debugger.screen import Screen
from npuviz.debugger.views.pipes import Data
from npuviz.ui import paint
from npuviz.ui.web import html
from npuviz.util.errors import ArgumentError

_MAX_REQUEST_BYTES = 1 << 16


class Server(ThreadingHTTPServer):
    """Passes commands to a debugger or a list of launches, and tells each page what has changed since it asked."""

    def __init__(self, shown: Debugger | LaunchList, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise ArgumentError(f"cannot listen on port {port}: {error}") from None
        self.path = f"/{secrets.token_urlsafe(24)}"
        self.url = f"http://127.0.0.1:{self.server_port}{self.path}"
        self._list = shown if isinstance(shown, LaunchList) else None
        self._screen: Screen | None = None
        self._lock = threading.Lock()
        self._version = 0
        # Each piece as it is now, with the version at which it last changed.
        self._pieces: dict[str, tuple[int, Data]] = {}
        if isinstance(shown, LaunchList):
            self.page = html.page(shown.listing.title, None)
            self._follow(shown)
        else:
            self.page = html.page(shown.focus.record.launch.name, None)
            shown.show(shown.focus.opened())
            self._open(shown)

    def _open(self, debugger: Debugger) -> None:
        self._screen = Screen(debugger, "all")
        self._pieces = {"setup": (self._version, paint.setup(debugger.focus, self._screen.panes))}

    def _follow(self, launches: LaunchList) -> None:
        if launches.debugger and not (self._screen and self._screen.debugger is launches.debugger):
            self._open(launches.debugger)
        self._pieces["launches"] = (self._version, launches.data())

    def handle_error(self, *details: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a tab that was closed
            super().handle_error(*details)

    def answer(self, action: str, arguments: list[Any], seen: int | None, since: int) -> Data:
        with self._lock:
            self._version += 1
            if self._list and self._list.takes(action):
                self._list.receive(action, arguments)
                self._follow(self._list)
            elif self._screen and action == AddBreakpoint.__name__ and any(arguments[3:]):
                # A condition is Python, and nothing that comes over a socket is run.
                self._screen.refuse(action, "a breakpoint can have a condition only in a notebook")
            elif self._screen and action != "open":
                self._screen.receive(action, arguments, seen)
            if self._screen:
                self._pieces |= {name: (self._version, data) for name, data in self._screen.changes().items()}
            pieces = {name: data for name, (version, data) in self._pieces.items() if version > since}
            return {"version": self._version, "pieces": pieces}


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if self._is_ours():
            self._reply("text/html; charset=utf-8", self.server.page)

    def do_POST(self) -> None:
        if not self._is_ours():
            return
        try:
            if not 0 <= (size_bytes := int(self.headers["Content-Length"])) <= _MAX_REQUEST_BYTES:
                raise ValueError
            request = json.loads(self.rfile.read(size_bytes))
            asked = str(request["action"]), list(request["arguments"]), request.get("seen"), int(request["since"])
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        answer = self.server.answer(*asked)
        self._reply("application/json", json.dumps(answer, default=np.generic.item).encode())

    def _is_ours(self) -> bool:
        """Other users of this machine, and other sites in the browser, can reach the port but do not know the path."""
        if not (is_ours := secrets.compare_digest(self.path.encode(), self.server.path.encode())):
            self.send_error(HTTPStatus.NOT_FOUND, explain="Use the whole address that `npuviz view` printed")
        return is_ours

    def _reply(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        for header in (("Content-Type", kind), ("Content-Length", str(len(body))), ("Cache-Control", "no-store")):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass

"""The whole debugger in a browser, with no Jupyter: a server on this machine, for whoever has its address."""

import json
import secrets
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import numpy as np

from npuviz.debugger.views.pipes import Data, busy_pipes, core_label
from npuviz.query.focus import Focus
from npuviz.ui.jupyter.board import _PIECES
from npuviz.ui.jupyter.debugger import Debugger
from npuviz.ui.web import shell
from npuviz.util.errors import ArgumentError

_MAX_REQUEST_BYTES = 1 << 16
_MAX_LISTED_CORES = 256


class Server(ThreadingHTTPServer):
    """Drives the notebook's own debugger, and tells each page what has changed since it last asked."""

    def __init__(self, focus: Focus, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise ArgumentError(f"cannot listen on port {port}: {error}") from None
        focus.open()
        self.path = f"/{secrets.token_urlsafe(24)}"
        self.url = f"http://127.0.0.1:{self.server_port}{self.path}"
        self.page = shell.page(focus, None)
        self._focus, self._debugger = focus, Debugger(focus, "all")
        self._lock = threading.Lock()
        self._version = 0
        self._changed_at = dict.fromkeys(["setup", "status", *(name for one in _PIECES.values() for name in one)], 0)
        self._debugger._board.observe(self._note, list(self._changed_at))

    def handle_error(self, *details: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a tab that was closed
            super().handle_error(*details)

    def _note(self, change: Data) -> None:
        self._changed_at[change["name"]] = self._version

    def answer(self, action: str, value: Any, since: int) -> Data:
        with self._lock:
            self._version += 1
            board = self._debugger._board
            if action == "break" and isinstance(value, dict) and value.get("when"):
                # A condition is Python, and nothing that comes over a socket is run.
                board.status = {**board.status, "error": "a breakpoint can have a condition only in a notebook"}
            elif action not in ("open", "painted", "bokeh"):
                self._debugger._receive(None, {"action": action, "value": value}, None)
            pieces = {name: getattr(board, name) for name, version in self._changed_at.items() if version > since}
            heading = {"heading": shell.heading(self._focus)} if action == "open" else {}
            return {"version": self._version, "pieces": pieces, "toolbar": self._toolbar(), **heading}

    def _toolbar(self) -> Data:
        focus = self._focus
        done, total, first = focus.done(), len(focus.steps(focus.core)), focus.core - _MAX_LISTED_CORES // 2
        cores = range(len(focus.record.launch.cores))[max(0, first) :][:_MAX_LISTED_CORES]
        return {
            "done": done,
            "total": total,
            "slider": (done, total),
            "core": focus.core,
            "cores": [(core, core_label(focus, core)) for core in cores],
            "pipe": self._debugger._pipe or "",
            "pipes": busy_pipes(focus, focus.core),
        }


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
            action, value, since = str(request["action"]), request.get("value"), int(request["since"])
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        answer = self.server.answer(action, value, since)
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

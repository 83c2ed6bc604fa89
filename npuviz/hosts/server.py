"""The device's end of the hosts' connections. It serves one request at a time, on the thread that calls `serve`."""

import selectors
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

from npuviz.hosts.messages import Connection, Disconnected
from npuviz.hosts.requests import Hosting, Requests

_MAX_PATH_BYTES = 100  # of a socket's address


class Server:
    """Only this user can reach it, because its socket lies in a private folder."""

    def __init__(self, hosting: Hosting) -> None:
        self._hosting = hosting
        self._hosts: dict[socket.socket, tuple[Connection, Requests]] = {}
        self._caller: Connection | None = None
        self._owned = ExitStack()
        has_room = len(tempfile.gettempdirb()) + len("/npuviz-12345678/device") <= _MAX_PATH_BYTES
        folder = self._owned.enter_context(
            tempfile.TemporaryDirectory(prefix="npuviz-", dir=None if has_room else "/tmp")
        )
        self.path = Path(folder, "device")
        self._listener = self._owned.enter_context(socket.create_server(str(self.path), family=socket.AF_UNIX))
        self._stop_reader, self._stop_writer = map(self._owned.enter_context, socket.socketpair())
        self._selector = self._owned.enter_context(selectors.DefaultSelector())
        for own in (self._listener, self._stop_reader):
            self._selector.register(own, selectors.EVENT_READ)

    def hang_up(self) -> None:
        """Leave no host waiting for a reply. Call it however `serve` ends."""
        self._listener.close()
        for host in list(self._hosts):
            self._drop(host)

    def serve(self) -> None:
        """Go on until `stop` is called."""
        while True:
            ready = [key.fileobj for key, _ in self._selector.select()]
            for host in [host for host in self._hosts if host in ready]:
                self._answer(host)
            if self._stop_reader in ready:
                return
            if self._listener in ready:
                self._accept()

    def stop(self) -> None:
        """May be called from any thread."""
        self._stop_writer.send(b"\0")

    def close(self) -> None:
        self._owned.close()

    def _accept(self) -> None:
        connection = Connection(self._listener.accept()[0])
        requests = Requests(self._hosting, connection, lambda: self._caller or connection)
        self._hosts[connection.socket] = connection, requests
        self._selector.register(connection.socket, selectors.EVENT_READ)

    def _answer(self, host: socket.socket) -> None:
        self._caller, requests = self._hosts[host]
        try:
            self._caller.reply(*requests.answer(self._caller.receive()))
        except Disconnected:
            self._drop(host)

    def _drop(self, host: socket.socket) -> None:
        self._selector.unregister(host)
        host.close()
        self._hosts.pop(host)[1].close()

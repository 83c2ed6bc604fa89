"""The protocol's messages on two streams of bytes, and the fields of a request."""

import io
import json
import threading
from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO, TypeVar

import numpy as np

from npuviz.debugger.views.pipes import Data
from npuviz.util.errors import ArgumentError

_T = TypeVar("_T")
_MAX_HEADER_BYTES, _MAX_REQUEST_BYTES = 1 << 10, 16 << 20
_SORTS = {int: "a whole number", str: "a string", bool: "true or false", list: "a list", dict: "an object"}


class Wire:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._numbers = count(1)
        self._lock = threading.Lock()  # a Python kernel prints from threads of its own

    def requests(self) -> Iterator[Data]:
        """Give each request until the client leaves. After a damaged message, the next cannot be found."""
        while (size_bytes := self._next_size()) is not None:
            try:
                message = json.loads(self._incoming.read(size_bytes))
            except (ValueError, RecursionError) as error:
                raise ArgumentError(f"the client sent a message that is not JSON: {error}") from None
            if isinstance(message, dict) and message.get("type") == "request":
                yield message

    def _next_size(self) -> int | None:
        while header := self._incoming.readline(_MAX_HEADER_BYTES):
            name, _, value = header.partition(b":")
            if name.lower() != b"content-length" or not value.strip().isdigit():
                raise ArgumentError(f"a message must begin with Content-Length, not with {header[:40]!r}")
            if int(value) > _MAX_REQUEST_BYTES:
                raise ArgumentError(f"the client sent a message of over {_MAX_REQUEST_BYTES >> 20} MiB")
            while self._incoming.readline(_MAX_HEADER_BYTES).strip():  # up to the blank line
                pass
            return int(value)
        return None

    def respond(self, request: Data, body: Data) -> None:
        self._send(_response(request) | {"success": True, "body": body})

    def refuse(self, request: Data, reason: str) -> None:
        self._send(_response(request) | {"success": False, "message": reason, "body": {}})

    def event(self, name: str, body: Data) -> None:
        self._send({"type": "event", "event": name, "body": body})

    def print(self, text: str, category: str = "console") -> None:
        self.event("output", {"category": category, "output": text})

    def _send(self, message: Data) -> None:
        with self._lock:
            data = json.dumps({"seq": next(self._numbers)} | message, default=np.generic.item).encode()
            self._outgoing.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
            self._outgoing.flush()


def _response(request: Data) -> Data:
    return {"type": "response", "request_seq": request.get("seq", 0), "command": request.get("command", "")}


class Console(io.RawIOBase):
    """Sends what is written to it to the editor's debug console."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._wire.print(bytes(data).decode(errors="replace"), "stdout")
        return len(data)


def field(fields: object, name: str, sort: type[_T], default: _T | None = None) -> _T:
    """Give one of a request's arguments. It is required unless it has a default."""
    value = fields.get(name) if isinstance(fields, dict) else None
    if value is None and default is not None:
        return default
    if not isinstance(value, sort):
        raise ArgumentError(f"`{name}` must be {_SORTS[sort]}, not {json.dumps(value):.60}")
    return value

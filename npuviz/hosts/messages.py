"""One connection to a host process. runtime/connection.cpp is its other end.

A message is a name of 24 bytes, a count of words and a count of payload bytes, then those words and bytes.
"""

import socket
import struct
from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import U8, Array

_HEADER = struct.Struct("=24sQQ")
_MAX_WORDS = 1 << 16
_MAX_REQUEST_BYTES = 1 << 28


class Disconnected(Exception):
    """The host has ended, or does not speak this protocol."""


class Message(NamedTuple):
    name: str
    words: list[int]
    payload: bytes


class Connection:
    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected

    def receive(self) -> Message:
        name, words, payload_bytes = _HEADER.unpack(self._take(_HEADER.size).data)
        if words > _MAX_WORDS or payload_bytes > _MAX_REQUEST_BYTES:
            raise Disconnected
        numbers = self._take(8 * words).view(np.uint64).tolist()
        return Message(name.rstrip(b"\0").decode(errors="replace"), numbers, self._take(payload_bytes).tobytes())

    def reply(self, status: int, value: int, text: str) -> None:
        self._send("reply", status, value % (1 << 64), np.frombuffer(text.encode(errors="replace"), U8))

    def read(self, address: int, size_bytes: int) -> Array:
        """Read the host's memory. Like `write`, this works only while the host waits for a reply."""
        self._send("read", address, size_bytes, np.zeros(0, U8))
        self._take(_HEADER.size)
        return self._take(size_bytes)

    def write(self, address: int, data: Array) -> None:
        self._send("write", address, data.size, data)

    def _send(self, name: str, first: int, second: int, payload: Array) -> None:
        try:
            self.socket.sendall(_HEADER.pack(name.encode(), 2, payload.size) + struct.pack("=QQ", first, second))
            if payload.size:
                self.socket.sendall(payload.data)
        except OSError as error:
            raise Disconnected from error

    def _take(self, size_bytes: int) -> Array:
        data = np.empty(size_bytes, U8)
        rest = memoryview(data.data)
        try:
            while rest and (count := self.socket.recv_into(rest)):
                rest = rest[count:]
        except OSError as error:
            raise Disconnected from error
        if rest:
            raise Disconnected
        return data

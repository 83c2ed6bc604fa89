"""Frames of view data, each piece kept once and compressed. static/recording.js reads them."""

import hashlib
import json
import zlib
from typing import Any

import numpy as np

from npuviz.debugger.views.pipes import Data

_LONG_CHARACTERS = 200  # a value this long is worth sharing between pieces
_GZIP = 31
_HELD_BACK_BYTES = 1 << 16  # that zlib may not have handed over yet


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.generic.item)


class Recording:
    """Lines of JSON, known by their numbers. The last is the index."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._packer = zlib.compressobj(wbits=_GZIP)
        self._packed = bytearray()

    @property
    def size_bytes(self) -> int:
        return len(self._packed) + _HELD_BACK_BYTES

    def add(self, value: Any) -> int:
        return self._line(_json(value))

    def _line(self, text: str) -> int:
        line = f"{text}\n".encode()
        if (key := hashlib.sha256(line).digest()) not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._packed += self._packer.compress(line)
        return self._numbers[key]

    def add_piece(self, piece: Data) -> int:
        texts = {key: _json(value) for key, value in piece.items()}
        apart = {key: self._line(text) for key, text in texts.items() if len(text) > _LONG_CHARACTERS}
        return self.add([{key: value for key, value in piece.items() if key not in apart}, apart])

    def finish(self, index: Data) -> bytes:
        return bytes(self._packed) + self._packer.compress(_json(index).encode()) + self._packer.flush()

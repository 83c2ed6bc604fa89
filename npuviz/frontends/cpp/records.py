"""A batch of records, as runtime/records.cpp hands it over."""

from typing import NamedTuple

import numpy as np

from npuviz.isa.dtypes import Array

_ROW = np.dtype([("body", "<i8"), ("offset", "<i8"), ("value", "<u8")])
_HEAD_WORDS = 2


class Records(NamedTuple):
    """Each body is given once, in order of its first record."""

    bodies: list[bytes]
    firsts: list[int]
    rows: Array  # of `_ROW`, one for each record

    @classmethod
    def read(cls, batch: bytes) -> "Records":
        """Where the kernel has overwritten the batch, give one record that means nothing."""
        words = memoryview(batch or bytes(8)).cast("q")
        count = words[-1]
        end = len(words) - 1 - 3 * count
        if count < 0 or end < 0:
            return _NONSENSE
        bodies, firsts, at = [], [], 0
        while at + _HEAD_WORDS <= end and words[at] > _HEAD_WORDS and 0 <= words[at + 1] < count:
            bodies.append(batch[at + _HEAD_WORDS << 3 : at + words[at] << 3])
            firsts.append(words[at + 1])
            at += words[at]
        rows = np.frombuffer(batch, _ROW, count, end << 3)
        is_whole = at == end and (not count or rows["body"].view(np.uint64).max() < len(bodies))
        return cls(bodies, firsts, rows) if is_whole else _NONSENSE

    def last_body(self) -> bytes:
        return self.bodies[self.rows["body"][-1]] if len(self.rows) else b""

    def one(self, record: int) -> "Records":
        body, *rest = self.rows[record].item()
        return Records([self.bodies[body]], [0], np.array([(0, *rest)], _ROW))


_NONSENSE = Records([b""], [0], np.zeros(1, _ROW))

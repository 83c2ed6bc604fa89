"""Tells that a guest is in an endless loop, because it has come back to the same state.

Its code is not optimised, so all its variables are in its memory. Its course depends on nothing else but replies.
"""

import hashlib
import zlib

REPEATS = "REPEATS"  # in place of the name of a trap
_LOWEST_OWN_ADDRESS, _STACK_TOP = 1 << 20, 4 << 20
_GLANCE_BYTES = 1 << 15
_MAX_KEPT = 256


class Repetition:
    """A glance at the top of the stack is cheap. Only when that has been seen before is all of memory looked at."""

    def __init__(self) -> None:
        self._seen: dict[int, bytes] = {}
        self._misses = self._pause = 0

    def forget(self) -> None:
        self._seen.clear()

    def is_seen_again(self, memory: memoryview) -> bool:
        if self._pause:
            self._pause -= 1
            return False
        glance = zlib.crc32(memory[_STACK_TOP - _GLANCE_BYTES : _STACK_TOP])
        if glance not in self._seen:
            if len(self._seen) == _MAX_KEPT:
                self.forget()
            self._seen[glance] = b""
            return False
        digest = hashlib.sha256(memory[_LOWEST_OWN_ADDRESS:]).digest()
        before, self._seen[glance] = self._seen[glance], digest
        if before and before != digest:  # something changes further down, as a static counter does
            self._misses += 1
            self._pause = 1 << self._misses
            self.forget()
        return before == digest

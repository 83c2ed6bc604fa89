"""Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 1 << 30


@contextmanager
def no_full_collections() -> Iterator[None]:
    """Walking a long record again and again would take a sixth of its launch, and more of its checks."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, _NEVER)
    try:
        yield
    finally:
        if old != _NEVER:  # else a launch on another thread set it, and puts it back
            gc.set_threshold(young, middle, old)

"""The compiled half of the engine, and the fields that Python shares with it."""

import ctypes
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from npuviz.util import native

Loop: TypeAlias = Any  # has the functions of engine.cpp
MAX_PIPES = MAX_MEMORIES = 16

# `Row` in rows.hpp.
ROW = np.dtype(
    [(name, "i8") for name in ("core", "issued", "start", "end", "setter", "number", "shift")]
    + [("value", "u8"), ("is_guess", "i8")]
)
ROW_WORDS, NUMBER_WORD = ROW.itemsize // 8, 5

_ARGUMENTS = {
    1: "free_scheduler free_core advance completing new_copier free_copier",
    2: "end_core issue list_joint detach_core",
    3: "add_templates list_tokens add_pieces set_action attach_array",
    4: "new_scheduler new_core substitute list_queued apply attach_buffer",
    5: "deliver",
    8: "feed",
}


def _words(names: str) -> list[tuple[str, Any]]:
    return [(name, ctypes.c_int64) for name in names.split()]


class ItemState(ctypes.Structure):
    _fields_ = (*_words("number shift"), ("value", ctypes.c_uint64), *_words("is_guess"))


class CoreState(ctypes.Structure):
    """The start of `Core` in scheduler.hpp."""

    _fields_ = (*_words("clock issued queued done holds next"), ("held", ItemState))


class LoopState(ctypes.Structure):
    """The start of `Scheduler` in scheduler.hpp."""

    _fields_ = _words(
        "now steps budget stopped needy_core first_setter round_start round_steps round issue_pipe issue_cycles"
    )


def load() -> Loop | None:
    library = native.library(Path(__file__).with_name("engine.cpp"))
    return library and _functions(library)


@cache
def _functions(library: native.Library) -> Loop:
    pairs = ((name, count) for count, names in _ARGUMENTS.items() for name in names.split())
    return SimpleNamespace(**{name: library.function(name, count) for name, count in pairs})

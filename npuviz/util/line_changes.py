"""Which lines of a text became which after an edit."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple


class Stretch(NamedTuple):
    """Some lines before the edit and after it, counted from 0. One of the two may be empty."""

    old: range
    new: range
    is_same: bool


def _alike_at_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def stretches(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    """Cover both texts, in order."""
    # difflib is slow on long texts, and loses its way where lines repeat, so it sees only the part that changed.
    head = _alike_at_start(old, new)
    tail = _alike_at_start(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = [
        Stretch(range(head + old_start, head + old_stop), range(head + start, head + stop), sort == "equal")
        for sort, old_start, old_stop, start, stop in SequenceMatcher(
            None, old[head:old_end], new[head:new_end]
        ).get_opcodes()
    ]
    first, last = (
        Stretch(range(head), range(head), True),
        Stretch(range(old_end, len(old)), range(new_end, len(new)), True),
    )
    return [first, *middle, last]

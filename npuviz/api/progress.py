"""Tells a person who is waiting how far a launch has come."""

import shutil
import sys
from collections.abc import Sequence
from time import monotonic
from typing import Protocol

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.rows import Rows
from npuviz.record.launch import Launch

_DELAY_SECONDS, _INTERVAL_SECONDS = 1.0, 0.2
_WIDTH = 20


class _Bar(Protocol):
    def show(self, fraction: float, text: str) -> None: ...
    def close(self) -> None: ...


class _TerminalBar:
    def __init__(self) -> None:
        self._length = 0

    def show(self, fraction: float, text: str) -> None:
        line = f"[{'#' * round(fraction * _WIDTH):-<{_WIDTH}}] {text}"[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line:{self._length}}", end="", file=sys.stderr, flush=True)
        self._length = len(line)

    def close(self) -> None:
        print(f"\r{'':{self._length}}\r", end="", file=sys.stderr, flush=True)


def open_bar() -> _Bar | None:
    """Give a bar, unless the output goes to a file, which a bar would only litter."""
    if "IPython" in sys.modules:
        from npuviz.ui.jupyter import progress

        if progress.is_in_notebook():
            return progress.NotebookBar()
    return _TerminalBar() if sys.stderr and sys.stderr.isatty() else None


class Progress:
    """Shows nothing for a short launch, and leaves nothing behind.

    How many steps a kernel will take cannot be known beforehand, so the share that is done is a guess: from the blocks
    that have finished, or the bytes that have been stored. Failing both, the bar runs to the limit on steps.
    """

    def __init__(self, launch: Launch, max_steps: int) -> None:
        self._launch, self._max_steps = launch, max_steps
        self._due = monotonic() + _DELAY_SECONDS
        self._bar: _Bar | None = None
        self._uncounted: list[tuple[Sequence[Instruction], Array]] = []  # rounds: their templates, and the uses of each
        self._stored_bytes = dict.fromkeys(range(len(launch.arrays)), 0)

    def update(self, latest: Rows[Instruction], steps: int, blocks_done: int) -> None:
        self._uncounted.append((latest.templates, np.bincount(latest.number)))
        if monotonic() < self._due:
            return
        self._bar = self._bar or open_bar()
        self._due = monotonic() + _INTERVAL_SECONDS
        share = self._share(blocks_done)
        if self._bar:
            extent = f", about {share:.0%}" if share else f" of at most {self._max_steps:,}"
            text = f"{self._launch.name:.24}: {steps:,} steps{extent}"
            self._bar.show(share or steps / self._max_steps, text)

    def _share(self, blocks_done: int) -> float:
        while self._uncounted:
            for template, uses in zip(*self._uncounted.pop(), strict=True):
                for access in template.writes:
                    if access.array in self._stored_bytes:
                        self._stored_bytes[access.array] += access.pattern.size_bytes * int(uses)
        sizes = ((stored, self._launch.arrays[index].data.size) for index, stored in self._stored_bytes.items())
        # An array that is written over and over says nothing about the end.
        filling = [(stored, size) for stored, size in sizes if 0 < stored < size]
        by_bytes = sum(stored for stored, _ in filling) / max(1, sum(size for _, size in filling))
        return min(0.99, max(by_bytes, blocks_done / self._launch.block_dim))

    def close(self) -> None:
        if self._bar:
            self._bar.close()

"""The state at any step: restore a checkpoint and replay from there."""

from bisect import bisect_right

import numpy as np

from npuviz.engine.record import Record
from npuviz.engine.state import Snapshot, State
from npuviz.errors import UnsupportedError

NO_VALUES = "this run has no values, only order and times; to see values, launch the kernel without `values=False`"
_BUDGET_BYTES = 256 << 20
_MAX_CHECKPOINTS = 128
_MIN_SPACING = 128


class History:
    """Replays lazily, leaving checkpoints behind. When they outgrow the budget, every other one is dropped."""

    def __init__(self, record: Record, budget_bytes: int = _BUDGET_BYTES) -> None:
        self._record = record
        self._budget_bytes = budget_bytes
        self._spacing = max(_MIN_SPACING, record.steps // _MAX_CHECKPOINTS)
        self._positions = [0]
        self._checkpoints = {0: record.launch.start()}
        self._state: State | None = None
        self._position = 0

    def at(self, position: int) -> State:
        """Give the state after this many steps. It is valid until the next call."""
        record = self._record
        if not record.has_values:
            raise UnsupportedError(NO_VALUES)
        nearest = self._positions[bisect_right(self._positions, position) - 1]
        # An interrupt must not leave a half-replayed state behind.
        state, self._state = self._state, None
        if state is None or not nearest <= self._position <= position:
            state = State(record.launch.target, self._checkpoints[nearest], record.garbage, replaying=True)
            self._position = nearest
        with np.errstate(all="ignore"):
            for step, core in enumerate(record.core[self._position : position].tolist(), self._position):
                instruction = record.instructions[step]
                if instruction.writes or instruction.clobbers:
                    state.apply(step, core, instruction)
                if step + 1 >= self._positions[-1] + self._spacing:
                    self._keep(step + 1, state.snapshot())
        self._state, self._position = state, position
        return state

    def _keep(self, position: int, snapshot: Snapshot) -> None:
        self._checkpoints[position] = snapshot
        self._positions.append(position)
        while len(self._positions) > 1 and self._size_bytes() > self._budget_bytes:
            self._spacing *= 2
            self._positions = self._positions[::2]
            self._checkpoints = {kept: self._checkpoints[kept] for kept in self._positions}

    def _size_bytes(self) -> int:
        sizes: dict[int, int] = {}
        for snapshot in self._checkpoints.values():
            sizes.update((id(pages), 2 * pages.data.nbytes) for pages in snapshot.on_chip.values())
            sizes.update((id(data), data.nbytes) for data in snapshot.arrays)
        return sum(sizes.values()) - sum(data.nbytes for data in self._checkpoints[0].arrays)

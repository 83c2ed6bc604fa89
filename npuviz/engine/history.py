"""The state at any step: restore a checkpoint, and replay from there only the blocks that are looked at."""

from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TypeVar

import numpy as np

from npuviz.engine.buffer import Buffer, MarkedBuffer
from npuviz.engine.checkpoints import HISTORY_BYTES, Checkpoint, Checkpoints
from npuviz.engine.record import Record
from npuviz.engine.state import State
from npuviz.engine.stretch import Stretch
from npuviz.errors import UnsupportedError

NO_VALUES = "this run has no values, only order and times; to see values, launch the kernel without `values=False`"
_MAX_CACHED = 4
_MAX_BLOCKS_ALONE = 2  # a caller that looks at more blocks than this probably wants them all

_K = TypeVar("_K")
_V = TypeVar("_V")


class _Replay:
    """Some of the steps after a checkpoint."""

    def __init__(self, record: Record, state: State, steps: Sequence[int]) -> None:
        self._record, self._state, self._steps = record, state, steps
        self._done: int | None = 0

    def reaches(self, position: int) -> bool:
        return self._done is not None and self._done <= bisect_left(self._steps, position)

    def at(self, position: int) -> State:
        steps, stop = self._steps, bisect_left(self._steps, position)
        if stop != self._done:
            done, self._done = self._done, None  # an interrupt must not leave a half-replayed state in use
            instructions, core_of, apply = self._record.instructions, self._record.core.item, self._state.apply
            with np.errstate(all="ignore"):
                for step in steps[done:stop]:
                    apply(step, core_of(step), instructions[step])
            self._done = stop
        return self._state


class History:
    """Uses the launch's checkpoints. With none, or with a budget of its own, it makes them as far as it is asked."""

    def __init__(self, record: Record, budget_bytes: int | None = None) -> None:
        self._record = record
        self._budget_bytes = HISTORY_BYTES if budget_bytes is None else budget_bytes
        self._checkpoints = record.checkpoints if budget_bytes is None else None
        self._reached = record.steps  # by the checkpoints
        self._last_steps: dict[int, int] = {}  # the block that ends at a step, if the checkpoints are our own
        self._stretches: OrderedDict[int, Stretch] = OrderedDict()
        self._replays: OrderedDict[tuple[int, int | None], _Replay] = OrderedDict()

    def at(self, position: int) -> State:
        """Give the state after this many steps, to be read. A buffer of it is valid until another step's is read."""
        if not self._record.has_values:
            raise UnsupportedError(NO_VALUES)
        return _Moment(self._record, position, self._replayed)

    def _replayed(self, position: int, core: int | None, alone: bool) -> State:
        """Give a state in which a core's buffers, or with no core the arrays, are as they were at a position."""
        checkpoints = self._reach(position)
        # A checkpoint leaves out the blocks that have finished.
        latest = position if core not in checkpoints.ends else min(position, max(0, checkpoints.ends[core] - 1))
        index = bisect_right(checkpoints.kept, latest, key=attrgetter("position"))
        checkpoint = checkpoints.kept[index - 1]
        stop = checkpoints.kept[index].position if index < len(checkpoints.kept) else self._reached
        stretch = _cached(
            self._stretches, checkpoint.position, lambda: Stretch(self._record, checkpoint.position, stop)
        )
        block = self._record.launch.cores[core].block if core is not None and alone and stretch.is_separable else None
        return self._replay(checkpoints, checkpoint, stretch, block, position).at(position)

    def _replay(
        self, checkpoints: Checkpoints, checkpoint: Checkpoint, stretch: Stretch, block: int | None, position: int
    ) -> _Replay:
        key = (checkpoint.position, block)
        if key in self._replays and not self._replays[key].reaches(position):
            del self._replays[key]
        return _cached(
            self._replays, key, lambda: _Replay(self._record, checkpoints.restored(checkpoint), stretch.steps(block))
        )

    def _reach(self, position: int) -> Checkpoints:
        if self._checkpoints and position <= self._reached:
            return self._checkpoints
        record, launch = self._record, self._record.launch
        per_block = len(launch.cores) // launch.block_dim
        state, self._checkpoints = self._checkpoints, None  # an interrupt starts it afresh
        self._stretches.clear()
        self._replays.clear()
        if state is None:
            state = Checkpoints(launch.target, launch.start(), record.garbage, self._budget_bytes, replaying=True)
            blocks = (record.core[: record.steps] // per_block).tolist()
            self._last_steps = {step: block for block, step in {b: step for step, b in enumerate(blocks)}.items()}
            self._reached = 0
        # Go well past the position, so that stepping on does not come back here each time.
        stop = min(record.steps, position + position // 8 + 4096)
        with np.errstate(all="ignore"):
            for step, core in enumerate(record.core[self._reached : stop].tolist(), self._reached):
                instruction = record.instructions[step]
                if instruction.writes or instruction.clobbers:
                    state.apply(step, core, instruction)
                if (block := self._last_steps.get(step)) is not None:
                    state.retire(range(block * per_block, (block + 1) * per_block), step + 1)
                state.passed(step + 1)
        self._checkpoints, self._reached = state, stop
        return state


class _Moment(State):
    """Replays nothing until a buffer is asked for."""

    def __init__(self, record: Record, position: int, replayed: Callable[[int, int | None, bool], State]) -> None:
        super().__init__(record.launch.target, record.launch.start(), record.garbage, replaying=True)
        self._record, self._position, self._replayed = record, position, replayed
        self._blocks: set[int] = set()

    def array(self, index: int) -> Buffer:
        launched = self._record.checkpoints
        if launched and not launched.has_written(index):
            return super().array(index)
        return self._replayed(self._position, None, False).array(index)

    def on_chip(self, core: int, memory: str) -> MarkedBuffer:
        self._blocks.add(self._record.launch.cores[core].block)
        return self._replayed(self._position, core, len(self._blocks) <= _MAX_BLOCKS_ALONE).on_chip(core, memory)


def _cached(cache: OrderedDict[_K, _V], key: _K, make: Callable[[], _V]) -> _V:
    if key not in cache:
        if len(cache) == _MAX_CACHED:
            cache.popitem(last=False)
        cache[key] = make()
    cache.move_to_end(key)
    return cache[key]

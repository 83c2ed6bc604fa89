"""The state at any step: restore a checkpoint, and replay from there only the blocks that are looked at."""

from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import attrgetter
from typing import TypeVar

import numpy as np

from npuviz.engine.buffer import Buffer, MarkedBuffer
from npuviz.engine.checkpoint_interval import CheckpointInterval
from npuviz.engine.checkpoints import HISTORY_BYTES, Checkpoints
from npuviz.engine.state import Snapshot, State
from npuviz.isa.pattern import merge_runs
from npuviz.isa.runs import runs_of
from npuviz.record.steps import Record
from npuviz.util.errors import UnsupportedError

NO_VALUES = "this run has no values, only order and times; to see values, launch the kernel without `values=False`"
_MAX_CACHED = 4
_MAX_RUNS = 1 << 20
_LONG_SHARE = 0.01  # of the run: an interval that is worth some trouble not to replay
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
        stop = bisect_left(self._steps, position)
        if stop != self._done:
            done, self._done = self._done, None  # an interrupt must not leave a half-replayed state in use
            with np.errstate(all="ignore"):
                for step in self._steps[done:stop]:
                    self._apply(step)
            self._done = stop
        return self._state

    def _apply(self, step: int) -> None:
        self._state.apply(step, self._record.core.item(step), self._record.instructions[step])


class _Stores(_Replay):
    """The stores to an array in which no byte is written twice. What they stored is still there at the end."""

    def __init__(self, record: Record, state: State, interval: CheckpointInterval, index: int, final: Buffer) -> None:
        super().__init__(record, state, interval.stores(index))
        self._index, self._final = index, final

    def _apply(self, step: int) -> None:
        for access in self._record.instructions[step].writes:
            if access.array == self._index:
                self._state.array(self._index).write(access, self._final.read(access))


class History:
    """Uses the launch's checkpoints. With none, or with a budget of its own, it makes them as far as it is asked."""

    def __init__(self, record: Record, budget_bytes: int | None = None) -> None:
        self._record = record
        self._budget_bytes = HISTORY_BYTES if budget_bytes is None else budget_bytes
        self._checkpoints = (
            kept if budget_bytes is None and isinstance(kept := record.checkpoints, Checkpoints) else None
        )
        self._reached = record.steps  # by the checkpoints
        self._last_steps: dict[int, int] = {}  # the block that ends at a step, if the checkpoints are our own
        self._intervals: OrderedDict[int, CheckpointInterval] = OrderedDict()
        self._written_once: dict[int, bool] = {}
        self._replays: OrderedDict[Hashable, _Replay] = OrderedDict()

    def at(self, position: int) -> State:
        """Give the state after this many steps, to be read. A buffer of it is valid until another step's is read."""
        if not self._record.has_values:
            raise UnsupportedError(NO_VALUES)
        return _Moment(self._record, partial(self._array, position), partial(self._on_chip, position))

    def _array(self, position: int, index: int) -> Buffer | None:
        """Give None for an array that is as it was passed."""
        record, checkpoints = self._record, self._reach(position)
        if not checkpoints.has_written(index):
            return None
        start, interval, restored = self._around(checkpoints, position)
        is_long = interval.length > record.steps * _LONG_SHARE
        if is_long and checkpoints is record.checkpoints and self._is_written_once(index):
            final = checkpoints.array(index)
            state = self._replayed(
                (start, "array", index), position, lambda: _Stores(record, restored(), interval, index, final)
            )
        else:
            state = self._replayed((start, None), position, lambda: _Replay(record, restored(), interval.steps(None)))
        return state.array(index)

    def _is_written_once(self, index: int) -> bool:
        """Say whether no byte of an array was written twice, as far as it is cheap to tell."""
        if index not in self._written_once:
            steps = self._record.rows[: self._record.steps]
            writes, _ = steps.accesses(lambda template: (one for one in template.writes if one.array == index))
            is_cheap = writes.column(lambda access: len(access.pattern.runs)).sum() <= _MAX_RUNS
            stored_bytes = writes.column(lambda access: access.pattern.size_bytes).sum()
            self._written_once[index] = is_cheap and np.diff(merge_runs(runs_of(writes)[0])).sum() == stored_bytes
        return self._written_once[index]

    def _on_chip(self, position: int, core: int, alone: bool) -> State:
        """Give a state in which a core's buffers are as they were at a position."""
        record, checkpoints = self._record, self._reach(position)
        # A checkpoint leaves out the blocks that have finished.
        latest = min(position, max(0, checkpoints.ends.get(core, position + 1) - 1))
        start, interval, restored = self._around(checkpoints, latest)
        block = core // record.launch.per_block if alone and interval.is_separable else None
        return self._replayed((start, block), position, lambda: _Replay(record, restored(), interval.steps(block)))

    def _around(self, checkpoints: Checkpoints, position: int) -> tuple[int, CheckpointInterval, Callable[[], State]]:
        """Give the position of the last checkpoint, the steps from there to the next, and a way to restore it."""
        index = bisect_right(checkpoints.kept, position, key=attrgetter("position"))
        checkpoint = checkpoints.kept[index - 1]
        start = checkpoint.position
        stop = checkpoints.kept[index].position if index < len(checkpoints.kept) else self._reached
        interval = _cached(self._intervals, start, lambda: CheckpointInterval(self._record, start, stop))
        return start, interval, partial(checkpoints.restored, checkpoint)

    def _replayed(self, key: Hashable, position: int, make: Callable[[], _Replay]) -> State:
        if key in self._replays and not self._replays[key].reaches(position):
            del self._replays[key]
        return _cached(self._replays, key, make).at(position)

    def _reach(self, position: int) -> Checkpoints:
        if self._checkpoints and position <= self._reached:
            return self._checkpoints
        record, launch = self._record, self._record.launch
        per_block = launch.per_block
        state, self._checkpoints = self._checkpoints, None  # an interrupt starts it afresh
        self._intervals.clear()
        self._replays.clear()
        if state is None:
            state = Checkpoints(
                launch.target, Snapshot.before(launch), record.garbage, self._budget_bytes, replaying=True
            )
            blocks = (record.core[: record.steps] // per_block).tolist()
            self._last_steps = {step: block for block, step in {b: step for step, b in enumerate(blocks)}.items()}
            self._reached = 0
        # Go well past the position, so that stepping on does not come back here each time.
        stop = min(record.steps, position + position // 8 + 4096)
        with np.errstate(all="ignore"):
            steps = np.arange(self._reached, stop)
            for step, core, instruction in zip(
                steps.tolist(), record.core[steps].tolist(), record.rows.passing(steps), strict=True
            ):
                if instruction.writes or instruction.clobbers:
                    state.apply(step, core, instruction)
                if (block := self._last_steps.get(step)) is not None:
                    state.retire(range(block * per_block, (block + 1) * per_block), step + 1)
                state.passed(step + 1)
        self._checkpoints, self._reached = state, stop
        return state


class _Moment(State):
    """Replays nothing until a buffer is asked for."""

    def __init__(
        self, record: Record, array: Callable[[int], Buffer | None], on_chip: Callable[[int, bool], State]
    ) -> None:
        super().__init__(record.launch.target, Snapshot.before(record.launch), record.garbage, replaying=True)
        self._cores, self._replayed_array, self._replayed_core = record.launch.cores, array, on_chip
        self._blocks: set[int] = set()

    def array(self, index: int) -> Buffer:
        return self._replayed_array(index) or super().array(index)

    def on_chip(self, core: int, memory: str) -> MarkedBuffer:
        self._blocks.add(self._cores[core].block)
        return self._replayed_core(core, len(self._blocks) <= _MAX_BLOCKS_ALONE).on_chip(core, memory)


def _cached(cache: OrderedDict[_K, _V], key: _K, make: Callable[[], _V]) -> _V:
    if key not in cache:
        if len(cache) == _MAX_CACHED:
            cache.popitem(last=False)
        cache[key] = make()
    cache.move_to_end(key)
    return cache[key]

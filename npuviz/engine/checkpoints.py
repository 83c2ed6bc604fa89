"""Memory that can be taken back to some of its earlier moments."""

from collections.abc import Mapping
from typing import NamedTuple

from npuviz.engine.array_checkpoints import CheckpointedArray, RestoredArray
from npuviz.engine.buffer import IS_CHANGED, Buffer, Pages
from npuviz.engine.state import Snapshot, State
from npuviz.record.garbage import Garbage
from npuviz.targets import Target

HISTORY_BYTES = 128 << 20
_SPACING_STEPS = 4096
_MAX_CHECKPOINTS = 512


class Checkpoint(NamedTuple):
    position: int
    on_chip: Mapping[tuple[int, str], Pages]  # of the blocks that were at work


class Checkpoints(State):
    """The state of a launch as it runs. When its checkpoints outgrow the budget, every other one is dropped."""

    def __init__(
        self, target: Target, start: Snapshot, garbage: Garbage, budget_bytes: int, *, replaying: bool
    ) -> None:
        super().__init__(target, start, garbage, replaying=replaying)
        self.kept = [Checkpoint(0, {})]
        self.size_bytes = 0
        self._budget_bytes = budget_bytes
        self._spacing = _SPACING_STEPS
        self._checkpointed: dict[int, CheckpointedArray] = {}
        self._latest: dict[tuple[int, str], Pages] = {}
        self.ends: dict[int, int] = {}  # by core: the position at which its block had finished

    def _open_array(self, index: int) -> Buffer:
        self._checkpointed[index] = CheckpointedArray(self._base.arrays[index], self.kept[-1].position, self._spend)
        return self._checkpointed[index]

    def retire(self, cores: range, position: int) -> None:
        super().retire(cores, position)
        self.ends.update(dict.fromkeys(cores, position))

    def passed(self, position: int) -> None:
        if position < self.kept[-1].position + self._spacing or not self._budget_bytes:
            return
        # A buffer that has not changed shares its pages with the checkpoint before.
        shared = {
            key: self._latest[key]
            for key, buffer in self._on_chip.items()
            if key in self._latest and not buffer.counters[IS_CHANGED]
        }
        changed = {key: buffer.pages() for key, buffer in self._on_chip.items() if key not in shared}
        self._latest = shared | changed
        for array in self._checkpointed.values():
            array.note_checkpoint(position)
        self.kept.append(Checkpoint(position, self._latest))
        self._spend(sum(pages.size_bytes for pages in changed.values()))

    def _spend(self, size_bytes: int) -> None:
        self.size_bytes += size_bytes
        while self.size_bytes > self._budget_bytes or len(self.kept) > _MAX_CHECKPOINTS:
            self._spacing *= 2
            self.kept = self.kept[::2]
            positions = [checkpoint.position for checkpoint in self.kept]
            shared = {id(pages): pages.size_bytes for _, on_chip in self.kept for pages in on_chip.values()}
            array_bytes = sum(item.keep_only(positions) for item in self._checkpointed.values())
            self.size_bytes = sum(shared.values()) + array_bytes
            self._latest = {}  # it may have been dropped, and is then no longer counted

    def has_written(self, index: int) -> bool:
        return index in self._checkpointed and self._checkpointed[index].data is not self._base.arrays[index]

    def restored(self, checkpoint: Checkpoint) -> State:
        """Give a state of its own to replay from. It is valid until this one moves on."""
        written = {index: array for index, array in self._checkpointed.items() if self.has_written(index)}
        snapshot = Snapshot(checkpoint.on_chip, self._base.arrays)
        return _Replay(self._target, snapshot, self.garbage, written, checkpoint.position)


class _Replay(State):
    def __init__(
        self,
        target: Target,
        snapshot: Snapshot,
        garbage: Garbage,
        written: Mapping[int, CheckpointedArray],
        checkpoint: int,
    ) -> None:
        super().__init__(target, snapshot, garbage, replaying=True)
        self._written, self._checkpoint = written, checkpoint

    def _open_array(self, index: int) -> Buffer:
        if index in self._written:
            return RestoredArray(self._written[index], self._checkpoint)
        return super()._open_array(index)

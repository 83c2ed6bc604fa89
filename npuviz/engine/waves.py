"""Which blocks have a place on the chip."""

from collections import Counter, deque


class Waves:
    """Blocks start in order as places come free. Each of a host wrapper's launches starts that over again."""

    def __init__(self, blocks: int, cores_per_block: int, places: int) -> None:
        self.is_crowded = blocks > places
        self.finished_blocks = 0
        self._cores_per_block, self._places = cores_per_block, places
        self._queue = deque(range(blocks))
        self._at_work: dict[int, int] = {}  # cores, by block
        self._resting: Counter[int] = Counter()  # the cores that wait for the next launch, by block

    def admit(self) -> int | None:
        """Give a free place to the next block, if there is one of each."""
        if not self._queue and not self._at_work:
            self._queue.extend(sorted(self._resting))
        if not self._queue or len(self._at_work) >= self._places:
            return None
        block = self._queue.popleft()
        self._at_work[block] = self._resting.pop(block, self._cores_per_block)
        return block

    def rest(self, block: int) -> None:
        """Take note that one of a block's cores has ended a launch, and has another to come."""
        self._resting[block] += 1
        self._leave(block)

    def finish(self, block: int) -> bool:
        """Take note that one of a block's cores has ended its program. Say whether they all have."""
        self._leave(block)
        is_over = block not in self._at_work and block not in self._resting
        self.finished_blocks += is_over
        return is_over

    def _leave(self, block: int) -> None:
        self._at_work[block] -= 1
        if not self._at_work[block]:
            del self._at_work[block]

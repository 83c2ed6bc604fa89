"""Other legal orders for the same launch. A schedule only ever changes how long instructions take."""

from dataclasses import dataclass
from random import Random

from npuviz.record.steps import Hold


@dataclass(frozen=True)
class Schedule:
    """Estimated times, or random ones if there is a seed; and perhaps one instruction held back."""

    seed: int | None = None
    hold: Hold | None = None
    unblocks: bool = False  # no legal order: where the launch would hang, a wait passes with no set


class Jitter:
    """Random durations. Each pipe keeps a pace for a while, so that it can fall several iterations behind another."""

    _PACES = (1, 8, 64, 512)
    _CHANCE_OF_NEW_PACE = 0.1

    def __init__(self, seed: int) -> None:
        self._random = Random(seed).random  # the one method whose sequence Python keeps stable
        self._paces: dict[int, int] = {}

    def cycles(self, pipe: int) -> int:
        if pipe not in self._paces or self._random() < self._CHANCE_OF_NEW_PACE:
            self._paces[pipe] = self._PACES[int(self._random() * len(self._PACES))]
        return 1 + int(self._random() * 2 * self._paces[pipe])

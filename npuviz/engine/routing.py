"""Who receives a signal, and whose signals it waits for."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from npuviz.isa.base import Signal
from npuviz.record.steps import FlagSetting
from npuviz.targets import Core


class Router:
    """Turns cross-core signals into tokens. The k-th signals of all the senders make the receivers' k-th token."""

    def __init__(self, cores: Sequence[Core]) -> None:
        self._cores = cores
        self._of_kind: dict[str, list[int]] = defaultdict(list)
        self._of_block: dict[int, list[int]] = defaultdict(list)
        for index, core in enumerate(cores):
            self._of_kind[core.kind].append(index)
            self._of_block[core.block].append(index)
        self._arrived: dict[tuple[Signal, int], dict[int, deque[int]]] = defaultdict(dict)
        self._meetings: dict[Signal, list[tuple[int, int]]] = defaultdict(list)

    def parties(self, core: int, signal: Signal) -> tuple[Sequence[int], Sequence[int]]:
        """Give the cores that must all send this signal, and the cores that then receive it."""
        block, kind, _ = self._cores[core]
        if signal.route == "self":
            return [core], [core]
        if signal.route == "meeting":
            return range(len(self._cores)), range(len(self._cores))
        if signal.route == "peers":
            peers = self._taking_part(self._of_kind[kind], signal)[: signal.number or None]
            return peers, peers
        mates = self._taking_part(self._of_block[block], signal)
        same = [other for other in mates if self._cores[other].kind == kind]
        if signal.route == "siblings":
            return same, same
        others = [other for other in mates if other not in same]
        return ([core], others[signal.number : signal.number + 1]) if signal.route == "partner" else (same, others)

    def _taking_part(self, cores: list[int], signal: Signal) -> list[int]:
        return [core for core in cores if self._cores[core].subblock < signal.subblocks] if signal.subblocks else cores

    def send(self, core: int, signal: Signal, step: int) -> Iterator[FlagSetting]:
        if signal.route == "meeting":
            self._meetings[signal].append((core, step))
            if len(self._meetings[signal]) == (signal.number or len(self._cores)):
                cores, steps = zip(*self._meetings.pop(signal), strict=True)
                yield from (FlagSetting(receiver, signal.flag, steps) for receiver in cores)
            return
        senders, receivers = self.parties(core, signal)
        arrived = self._arrived[signal, senders[0]]
        arrived.setdefault(core, deque()).append(step)
        if len(arrived) == len(senders):
            setters = tuple(sorted(arrived[sender].popleft() for sender in senders))
            for sender in senders:
                if not arrived[sender]:
                    del arrived[sender]
            yield from (FlagSetting(receiver, signal.flag, setters) for receiver in receivers)

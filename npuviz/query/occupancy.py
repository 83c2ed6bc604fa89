"""What an on-chip buffer holds over time."""

from dataclasses import dataclass

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.isa.runs import spread
from npuviz.query.cache import RecordCache
from npuviz.query.touches import READ, Store, Touches, Uses, byte_runs
from npuviz.record.steps import Record


def high_water(record: Record) -> dict[str, int]:
    """Give, for each on-chip memory that is used, the end of the highest byte that any core touches."""
    marks: dict[str, int] = {}
    for instruction in record.forms[0]:
        for access in instruction.accesses:
            if access.memory != GM and access.pattern.size_bytes:
                marks[access.memory] = max(marks.get(access.memory, 0), access.high)
    return marks


def used_memories(cache: RecordCache, core: int) -> list[str]:
    """List the buffers that a core has and that the kernel uses."""
    launch, used = cache.record.launch, cache.derived(high_water)
    return [name for name in launch.target.kinds[launch.cores[core].kind].memories if name in used]


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Each write begins a lifetime, which ends with the last read of its bytes."""

    writes: list[Access]
    written: Array  # the step
    last_read: Array  # the step; -1 if nothing reads it
    start: Array  # cycles
    end: Array
    aliases: dict[str, set[str]]  # by tile name, the others that use some of its bytes
    high_water_bytes: int
    peak_live_bytes: int
    peak_time: int


def name_of(access: Access) -> str:
    return access.tile.name if access.tile else f"{access.memory} {access.low:#06x}"


def held(cache: RecordCache, store: Store) -> Occupancy:
    return cache.derived(_occupancy, cache.derived(Touches), store)


def _occupancy(record: Record, touches: Touches, store: Store) -> Occupancy:
    uses = touches.of(store)
    uses = Uses(*(column[record.works[uses.step]] for column in uses))  # the end of a launch begins no lifetime
    numbers: dict[Access, int] = {}
    steps = uses.step.tolist()
    used = [record.instructions[step].accesses[place] for step, place in zip(steps, uses.place.tolist(), strict=True)]
    which = [numbers.setdefault(access, len(numbers)) for access in used]
    # Cut the buffer into cells that every access covers whole or not at all.
    runs = [byte_runs(access) for access in numbers]
    edges = np.unique(np.concatenate([np.zeros((1, 2), np.int64), *runs]))
    bounds, sizes = [np.searchsorted(edges, own) for own in runs], np.diff(edges)
    cells = [spread(own[:, 0], own[:, 1] - own[:, 0])[1] for own in bounds]

    is_write = uses.role != READ
    written = uses.step[is_write]
    last_read = np.full(len(written) + 1, -1)  # the extra one stands for bytes that were never written
    owner = np.full(len(sizes), -1)
    born, dies = np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.int64)
    live = _LiveBytes(np.unique(np.r_[0, record.start[uses.step], record.end[uses.step]]))
    starts, ends = (np.searchsorted(live.times, times[uses.step]).tolist() for times in (record.start, record.end))
    lifetime = 0
    for step, number, writes, start, end in zip(steps, which, is_write.tolist(), starts, ends, strict=True):
        own = cells[number]
        if writes:
            was_held = owner[own] >= 0
            live.add(born[own], dies[own], sizes[own] * was_held)
            # An instruction that works in place must not count its bytes twice.
            born[own], owner[own] = np.maximum(dies[own] * was_held, start), lifetime
            lifetime += 1
        else:
            last_read[owner[own]] = step
        dies[own] = end
    live.add(born, dies, sizes * (owner >= 0))
    in_use, last_read = live.changes.cumsum(), last_read[:-1]

    holders: dict[str, Array] = {}
    for access, own in zip(numbers, cells, strict=True):
        if access.tile:
            holders.setdefault(access.tile.name, np.zeros(len(sizes), bool))[own] = True
    return Occupancy(
        writes=[access for access, writes in zip(used, is_write, strict=True) if writes],
        written=written,
        last_read=last_read,
        start=record.start[written],
        end=record.end[np.maximum(written, last_read)],
        aliases=_aliases(holders),
        high_water_bytes=int(uses.high.max(initial=0)),
        peak_live_bytes=int(in_use.max()),
        peak_time=int(live.times[in_use.argmax()]),
    )


class _LiveBytes:
    def __init__(self, times: Array) -> None:
        self.times = times
        self.changes = np.zeros(len(times), np.int64)

    def add(self, born: Array, dies: Array, sizes: Array) -> None:
        np.add.at(self.changes, born, sizes)
        np.subtract.at(self.changes, dies, sizes)


def _aliases(holders: dict[str, Array]) -> dict[str, set[str]]:
    if not holders:
        return {}
    names, cover = np.array(list(holders), object), np.stack(list(holders.values())).astype(np.float32)
    shared = cover @ cover.T > 0
    return {name: others for name, row in zip(names, shared, strict=True) if (others := set(names[row]) - {name})}

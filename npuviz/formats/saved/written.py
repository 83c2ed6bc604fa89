"""What each step wrote, so that an opened run needs no instruction's formula."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npuviz.engine.saved_results import SavedResults
from npuviz.engine.state import Snapshot, State, peer_of
from npuviz.formats.saved.archive import Damaged, Packer
from npuviz.formats.saved.codecs import COLUMN, plain
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.record.steps import Record

_COPY = _DEFINED = -1  # in place of an offset in the pool

WRITTEN = plain(values=COLUMN, marks=COLUMN)


def capture(record: Record, pool: Packer) -> dict[str, list[int]]:
    """Replay the run, and read back each write. Give where the pool has its values, and its marks."""
    target = record.launch.target
    state = State(target, Snapshot.before(record.launch), record.garbage, replaying=True)
    forms, index = record.forms
    changes = np.array([bool(item.writes or item.clobbers) for item in forms], bool)
    steps = np.flatnonzero(changes[index[: record.steps]])
    may_copy = {item for item in forms if any(_fits(item, access) for access in item.writes)}
    values: list[int] = []
    marks: list[int] = []
    with np.errstate(all="ignore"):
        for step, core in zip(steps.tolist(), record.core[steps].tolist(), strict=True):
            instruction = record.instructions[step]
            first = (
                state.peek(core, instruction.reads[0]).tobytes()
                if (instruction.form or instruction) in may_copy
                else None
            )
            state.apply(step, core, instruction)
            for access in instruction.writes:
                data = state.peek(core, access).tobytes()
                values.append(_COPY if data == first else pool.add(data))
                owner = peer_of(target, core, access.peer) if access.peer else core
                odd = None if access.memory == GM else state.on_chip(owner, access.memory).undefined(access)
                marks.append(_DEFINED if odd is None else pool.add(odd.max(axis=-1).tobytes()))
    return {"values": values, "marks": marks}


def _fits(instruction: Instruction, write: Access) -> bool:
    return bool(instruction.reads) and instruction.reads[0].pattern.size_bytes == write.pattern.size_bytes


class Written(SavedResults):
    def __init__(self, saved: dict[str, Any], pool: Array, forms: Sequence[Instruction], index: Array) -> None:
        """`index` gives each step's place in `forms`."""
        self._values, self._marks, self._pool = saved["values"], saved["marks"], pool
        self._index, self._writes = index, [item.writes for item in forms]
        counts = np.array([len(writes) for writes in self._writes], np.int64)
        self._starts = np.r_[0, np.cumsum(counts[index])]
        if not len(self._values) == len(self._marks) == self._starts[-1]:
            raise Damaged(f"written: the steps make {self._starts[-1]:,} writes, but {len(self._values):,} are there")

        facts = [
            (access.pattern.size_bytes, access.pattern.dtype.itemsize, _fits(item, access))
            for item in forms
            for access in item.writes
        ]
        firsts = np.cumsum(counts) - counts
        which = np.repeat(firsts[index] - self._starts[:-1], counts[index]) + np.arange(len(self._values))
        size_bytes, itemsize, fits = np.array(facts, np.int64).reshape(-1, 3)[which].T
        for offsets, sizes, may_lack in ((self._values, size_bytes, fits), (self._marks, size_bytes // itemsize, True)):
            if not np.where(offsets == _COPY, may_lack, (offsets >= 0) & (offsets <= len(pool) - sizes)).all():
                raise Damaged("written: a write's bytes are neither in the pool nor a copy of what was read")

    def written(self, step: int, first_read: Callable[[], Array]) -> Sequence[tuple[Array, Array | None]]:
        found = []
        for place, access in enumerate(self._writes[self._index[step]], self._starts[step]):
            shape, at, marks_at = access.pattern.shape, self._values[place], self._marks[place]
            data = np.frombuffer(first_read().tobytes(), np.uint8) if at == _COPY else self._pool[at:]
            marks = None if marks_at == _DEFINED else np.ndarray(shape, np.uint8, self._pool[marks_at:])
            found.append((np.ndarray(shape, access.pattern.dtype, data), marks))
        return found

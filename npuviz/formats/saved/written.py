"""What each step wrote, so that an opened run needs no instruction's formula."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npuviz.engine.saved_results import SavedResults
from npuviz.engine.state import Snapshot, State, peer_of
from npuviz.formats.saved import products
from npuviz.formats.saved.archive import Damaged, Packer
from npuviz.formats.saved.codecs import COLUMN, plain
from npuviz.isa.base import Instruction
from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM, Access
from npuviz.record.steps import Record

_COPY = _DEFINED = -1  # in place of an offset in the pool
_PRODUCT = -2  # less the offset of a product's distances from its estimate
_MIN_PRODUCT_BYTES = 1 << 20  # a run with less keeps to the first version of the format

WRITTEN = plain(values=COLUMN, marks=COLUMN)


def version_for(record: Record) -> int:
    """Give the first version of the format that holds a run's values compactly."""
    sizes = record.rows.column(lambda step: products.is_product(step) and step.writes[0].pattern.size_bytes, np.int64)
    return 2 if sizes.sum() >= _MIN_PRODUCT_BYTES else 1


def capture(record: Record, pool: Packer) -> dict[str, Array]:
    """Replay the run, and read back each write. Give where the pool has its values, and its marks."""
    launch, rows = record.launch, record.rows
    state = State(launch.target, Snapshot.before(launch), record.garbage, replaying=True)
    steps = rows[: record.steps].where(lambda template: template.writes or template.clobbers)
    may_copy = [any(_fits(template, access) for access in template.writes) for template in rows.templates]
    is_product = [pool.version > 1 and products.is_product(template) for template in rows.templates]
    last_steps = np.full(launch.block_dim, -1)
    np.maximum.at(last_steps, record.core[steps] // launch.per_block, steps)
    ends_block = set(last_steps.tolist())
    values, marks = array("q"), array("q")
    with np.errstate(all="ignore"):
        for step, instruction in zip(steps.data, rows.passing(steps), strict=True):
            core, template = record.core.item(step), rows.number.item(step)
            first = state.peek(core, instruction.reads[0]).tobytes() if may_copy[template] else None
            if is_product[template]:
                estimate = products.estimate([state.peek(core, access) for access in instruction.reads])
            state.apply(step, core, instruction)
            for access in instruction.writes:
                result = state.peek(core, access)
                if is_product[template] and (distances := products.packed(result, estimate)):
                    values.append(_PRODUCT - pool.add(distances))
                else:
                    values.append(_COPY if (data := result.tobytes()) == first else pool.add(data))
                owner = peer_of(launch.target, core, access.peer) if access.peer else core
                odd = None if access.memory == GM else state.on_chip(owner, access.memory).undefined(access)
                marks.append(_DEFINED if odd is None else pool.add(odd.max(axis=-1).tobytes()))
            if step in ends_block:
                for mate in launch.block_mates(core):
                    state.forget(mate)
    return {"values": np.array(values), "marks": np.array(marks)}


def _fits(instruction: Instruction, write: Access) -> bool:
    return bool(instruction.reads) and instruction.reads[0].pattern.size_bytes == write.pattern.size_bytes


class Written(SavedResults):
    def __init__(self, saved: dict[str, Any], pool: Array, forms: Sequence[Instruction], index: Array) -> None:
        """`index` gives each step's place in `forms`."""
        self._values, self._marks, self._pool = saved["values"], saved["marks"], pool
        self._index, self._writes = index, [item.writes for item in forms]
        self._reads = [len(item.reads) for item in forms]
        counts = np.array([len(writes) for writes in self._writes], np.int64)
        self._starts = np.r_[0, np.cumsum(counts[index])]
        if not len(self._values) == len(self._marks) == self._starts[-1]:
            raise Damaged(f"written: the steps make {self._starts[-1]:,} writes, but {len(self._values):,} are there")

        facts = [
            (access.pattern.size_bytes, access.pattern.dtype.itemsize, _fits(item, access), products.is_product(item))
            for item in forms
            for access in item.writes
        ]
        firsts = np.cumsum(counts) - counts
        which = np.repeat(firsts[index] - self._starts[:-1], counts[index]) + np.arange(len(self._values))
        size_bytes, itemsize, fits, is_product = np.array(facts, np.int64).reshape(-1, 4)[which].T
        estimated = (self._values <= _PRODUCT) & (is_product > 0)
        values = np.where(estimated, _PRODUCT - self._values, self._values)
        elements = size_bytes // itemsize
        for offsets, sizes, may_lack in (
            (values, np.where(estimated, elements, size_bytes), fits),
            (self._marks, elements, True),
        ):
            if not np.where(offsets == _COPY, may_lack, (offsets >= 0) & (offsets <= len(pool) - sizes)).all():
                raise Damaged("written: a write's bytes are neither in the pool nor a copy of what was read")

    def written(self, step: int, read: Callable[[int], Array]) -> Sequence[tuple[Array, Array | None]]:
        found = []
        for place, access in enumerate(self._writes[self._index[step]], self._starts[step]):
            shape, at, marks_at = access.pattern.shape, self._values[place], self._marks[place]
            if at <= _PRODUCT:
                estimate = products.estimate([*map(read, range(self._reads[self._index[step]]))])
                data = products.unpacked(self._pool[_PRODUCT - at :], estimate)
            else:
                data = np.frombuffer(read(0).tobytes(), np.uint8) if at == _COPY else self._pool[at:]
            marks = None if marks_at == _DEFINED else np.ndarray(shape, np.uint8, self._pool[marks_at:])
            found.append((np.ndarray(shape, access.pattern.dtype, data), marks))
        return found

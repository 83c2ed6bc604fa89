"""The steps between two checkpoints, and which of them one block's buffers depend on."""

from functools import cached_property

import numpy as np

from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM
from npuviz.record.steps import Record


class CheckpointInterval:
    def __init__(self, record: Record, start: int, stop: int) -> None:
        self._record = record
        self.length = stop - start
        steps = record.rows[start:stop].where(lambda template: template.writes or template.clobbers) + start
        self._steps: list[int] = steps.tolist()
        self._rows = record.rows.taken(steps)
        self._blocks = record.core[steps] // record.launch.per_block

    @cached_property
    def _read_back(self) -> set[int]:
        """The arrays that are both written and read."""
        used = [self._rows.templates[number] for number in np.unique(self._rows.number).tolist()]
        written = {access.array for item in used for access in item.writes if access.memory == GM}
        return written & {access.array for item in used for access in item.reads}

    @cached_property
    def is_separable(self) -> bool:
        """Whether no block reads from a range of an array that another writes to."""
        if not self._read_back:
            return True
        ranges = {
            (access.array, access.low, access.high, block, writes)
            for step, block in zip(self._steps, self._blocks.tolist(), strict=True)
            for writes, accesses in enumerate(
                (self._record.instructions[step].reads, self._record.instructions[step].writes)
            )
            for access in accesses
            if access.array in self._read_back
        }
        reach = (-1, 0)
        users: tuple[set[int], set[int]] = (set(), set())  # the blocks that read, and that write, a run of overlaps
        for array, low, high, block, writes in sorted(ranges):
            if (array, low) >= reach:
                users = (set(), set())
            reach = max(reach, (array, high))
            users[writes].add(block)
            if all(users) and len(users[0] | users[1]) > 1:
                return False
        return True

    def stores(self, array: int) -> list[int]:
        places = self._rows.where(lambda template: any(access.array == array for access in template.writes))
        return [self._steps[place] for place in places.tolist()]

    def steps(self, block: int | None) -> list[int]:
        """Give the steps that change memory; or, if the interval is separable, those that one block's buffers need."""
        if block is None:
            return self._steps

        def is_needed(template: Instruction) -> bool:
            is_kept = any(access.memory != GM or access.array in self._read_back for access in template.writes)
            return is_kept or bool(template.clobbers)

        places = np.flatnonzero((self._blocks == block) & self._rows.column(is_needed))
        return [self._steps[place] for place in places.tolist()]

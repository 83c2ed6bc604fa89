"""The steps between two checkpoints, and which of them one block's buffers depend on."""

from functools import cached_property

import numpy as np

from npuviz.isa.operands import GM
from npuviz.record.steps import Record


class CheckpointInterval:
    def __init__(self, record: Record, start: int, stop: int) -> None:
        self._record = record
        self.length = stop - start
        instructions = enumerate(record.instructions[start:stop], start)
        self._steps = [step for step, instruction in instructions if instruction.writes or instruction.clobbers]
        launch = record.launch
        self._blocks = record.core[np.array(self._steps, np.int64)] // launch.per_block

    @cached_property
    def _read_back(self) -> set[int]:
        """The arrays that are both written and read."""
        distinct = set(map(self._record.instructions.__getitem__, self._steps))
        written = {access.array for item in distinct for access in item.writes if access.memory == GM}
        return written & {access.array for item in distinct for access in item.reads}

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
        instructions = self._record.instructions
        return [step for step in self._steps if any(access.array == array for access in instructions[step].writes)]

    def steps(self, block: int | None) -> list[int]:
        """Give the steps that change memory; or, if the interval is separable, those that one block's buffers need."""
        if block is None:
            return self._steps
        instructions = self._record.instructions
        return [
            step
            for step in map(self._steps.__getitem__, np.flatnonzero(self._blocks == block).tolist())
            if instructions[step].clobbers
            or any(access.memory != GM or access.array in self._read_back for access in instructions[step].writes)
        ]

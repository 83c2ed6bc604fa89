"""Memory for a launch that skips the arithmetic."""

import numpy as np

from npuviz.engine.state import Snapshot, State
from npuviz.isa.base import Instruction, Reply
from npuviz.isa.operands import GM, Access
from npuviz.record.garbage import Garbage
from npuviz.record.launch import Launch
from npuviz.util.errors import UnsupportedError


class UnknownValue(UnsupportedError):
    """The program has asked for a value that was not worked out."""


class Valueless(State):
    """Knows only the arrays that the kernel has not written, which is enough for sizes and tiling data."""

    has_values = False

    def __init__(self, launch: Launch, *, stands_in: bool = False) -> None:
        """With `stands_in`, a program that reads anything else is given zeros, and told so."""
        super().__init__(launch.target, Snapshot.before(launch), Garbage(), replaying=False)
        self._launch, self._stands_in = launch, stands_in
        self._written: set[int] = set()

    def resolved(self, core: int, instruction: Instruction) -> Instruction:
        if instruction.writes:  # it knows its bytes, and wanted the values only to follow never-written ones
            return instruction
        self._insist_on_values(core, instruction)
        return super().resolved(core, instruction)

    def apply(self, step: int, core: int, instruction: Instruction) -> bytes:
        if instruction.replies and not (self._stands_in and not all(map(self.knows, instruction.reads))):
            self._insist_on_values(core, instruction)
            return super().apply(step, core, instruction)
        for access in instruction.writes:
            self._written.add(access.array)
        if not instruction.replies:
            return b""
        zeros = [np.zeros(access.pattern.shape, access.pattern.dtype) for access in instruction.reads]
        return Reply.unknown(np.asarray(instruction.compute(*zeros) if instruction.compute else zeros[0]).tobytes())

    def knows(self, access: Access) -> bool:
        return not self._unknown(access)

    def _insist_on_values(self, core: int, instruction: Instruction) -> None:
        for access in instruction.reads:
            if unknown := self._unknown(access):
                file, line, _ = instruction.frame
                use = "the program can branch on" if instruction.replies else "decide what it does"
                raise (UnknownValue if instruction.replies else UnsupportedError)(
                    f"{file}:{line}: with values=False, `{instruction.op}` cannot run on core {core}: it reads values "
                    f"that {use} from {unknown}. Launch with values=True, at a smaller size if need be"
                )

    def _unknown(self, access: Access) -> str:
        if access.memory != GM:
            return f"`{access.tile.name}` in {access.memory}" if access.tile else access.memory
        if not 0 <= access.array < len(self._launch.arrays):
            return ""
        array = self._launch.arrays[access.array]
        if access.array in self._written:
            return f"`{array.name}`, which the kernel has written"
        return "" if array.has_values else f"`{array.name}`, which is too large to copy and is not contiguous"

"""Memory for a launch that skips the arithmetic."""

from npuviz.engine.state import Snapshot, State
from npuviz.isa.base import Instruction
from npuviz.isa.operands import GM, Access
from npuviz.record.garbage import Garbage
from npuviz.record.launch import Launch
from npuviz.util.errors import UnsupportedError


class Valueless(State):
    """Knows only the arrays that the kernel has not written, which is enough for sizes and tiling data."""

    has_values = False

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch.target, Snapshot.before(launch), Garbage(), replaying=False)
        self._launch = launch
        self._written: set[int] = set()

    def resolved(self, core: int, instruction: Instruction) -> Instruction:
        if instruction.writes:  # it knows its bytes, and wanted the values only to follow never-written ones
            return instruction
        self._insist_on_values(core, instruction)
        return super().resolved(core, instruction)

    def apply(self, step: int, core: int, instruction: Instruction) -> bytes:
        if instruction.replies:
            self._insist_on_values(core, instruction)
            return super().apply(step, core, instruction)
        for access in instruction.writes:
            self._written.add(access.array)
        return b""

    def knows(self, access: Access) -> bool:
        return not self._unknown(access)

    def _insist_on_values(self, core: int, instruction: Instruction) -> None:
        for access in instruction.reads:
            if unknown := self._unknown(access):
                file, line, _ = instruction.frame
                use = "the program can branch on" if instruction.replies else "decide what it does"
                raise UnsupportedError(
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

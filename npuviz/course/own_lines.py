"""Which line to cite: one that the student wrote, and not one in a helper that the lesson gave."""

from npuviz.isa.base import Frame, Stack
from npuviz.record.own_code import OwnCode
from npuviz.record.steps import Record
from npuviz.util.paths import is_cell, short_name


class StudentsCode(OwnCode):
    """Where the kernel is in a notebook's cell, only the lines of that cell lead."""

    def __init__(self, record: Record) -> None:
        super().__init__(record.forms[0], record.launch.sources)
        self._file = _kernels_file(record)

    def lead(self, stack: Stack) -> int:
        usual = super().lead(stack)
        if not is_cell(self._file):
            return usual
        return next((at for at in range(usual, len(stack)) if stack[at].file == self._file), usual)


def _kernels_file(record: Record) -> str:
    return next(iter(record.launch.sources), "")


def line_name(record: Record, frame: Frame) -> str:
    """Give a line's number, after its file's name if that is not the kernel's own."""
    return str(frame.line) if frame.file == _kernels_file(record) else f"{short_name(frame.file)}:{frame.line}"


def line_of(record: Record, step: int) -> str:
    instruction = record.instructions[step]
    stack = instruction.stack or (instruction.frame,)
    return line_name(record, stack[StudentsCode(record).lead(stack)])

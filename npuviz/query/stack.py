"""The call stack and the scalar variables of a step."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from npuviz.record.steps import Record

Scalar = bool | int | float | str


class StackFrame(NamedTuple):
    """One function call, with its variables as they were when the instruction was issued."""

    file: str
    line: int
    function: str
    locals: Mapping[str, Scalar]


def stack(record: Record, step: int | None) -> tuple[StackFrame, ...]:
    """List the calls that led to a step, innermost first."""
    if step is None:
        return ()
    known = record.variables.at(int(record.core[step]), int(record.issued[step])) if record.variables else ()
    return tuple(
        StackFrame(*frame, MappingProxyType(dict(known[depth]) if depth < len(known) else {}))
        for depth, frame in enumerate(record.instructions[step].stack)
    )


def visible(frames: tuple[StackFrame, ...]) -> dict[str, Scalar]:
    """Give the innermost function's variables, then those of its callers that it does not hide."""
    merged: dict[str, Scalar] = {}
    for frame in frames:
        merged |= {name: value for name, value in frame.locals.items() if name not in merged}
    return merged

"""A core's program as visits to source lines, in the order in which it was written.

Pipes complete instructions out of that order, so the next line may have completed before this one.
A direction is 1 for forwards and -1 for backwards.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npuviz.debugger.focus import Focus
from npuviz.isa.base import Stack
from npuviz.query.stack import stack
from npuviz.record.steps import Record

Line = tuple[str, int]  # file and number


class Visit(NamedTuple):
    """One execution of one line. Visits sort in the program's order, with a call before the lines inside it."""

    first: int  # the index, in the program, of its first instruction
    depth: int  # 1 in the kernel's entry


class _Stretch(NamedTuple):
    """The instructions from one visit that begins to the next."""

    first: int
    end: int
    carried: int  # the visits, from the outermost, that go on from the stretch before
    stop: int  # the step to stand after


class Program:
    """The steps of one core that have a line. Stretches are found as they are asked for, since that needs variables."""

    def __init__(self, record: Record, core: int) -> None:
        forms, index = record.rows.templates, record.rows.number
        steps = record.steps_of(core)
        steps = steps[np.array([bool(form.stack) for form in forms], bool)[index[steps]]]
        self._record = record
        self._steps = steps[np.argsort(record.issued[steps])]
        self._issued = record.issued[self._steps]
        self._stretches: dict[int, _Stretch] = {}  # by the index of each of their instructions

    def __len__(self) -> int:
        return len(self._steps)

    def visit_of(self, step: int, depth: int) -> Visit:
        """Give a step's place among the visits. One with no line counts as just after the line before it."""
        at = int(self._issued.searchsorted(self._record.issued[step], "right")) - 1
        if at < 0:
            return Visit(-1, 1)
        first = self._stretch(at).first
        return Visit(first, depth or len(self._stack(first)))

    def beyond(self, here: Visit, direction: int) -> Iterator[Visit]:
        """Give the later visits, or the earlier, the nearest first."""
        at = max(here.first, 0) if direction > 0 else min(here.first, len(self) - 1)
        while 0 <= at < len(self):
            stretch = self._stretch(at)
            for depth in range(stretch.carried + 1, len(self._stack(stretch.first)) + 1)[::direction]:
                visit = Visit(stretch.first, depth)
                if visit > here if direction > 0 else visit < here:
                    yield visit
            at = stretch.end if direction > 0 else stretch.first - 1

    def line(self, visit: Visit) -> Line:
        return self._stack(visit.first)[-visit.depth][:2]

    def stop(self, visit: Visit) -> int:
        """Give the step to stand after: a line's last work, or for a call that of the first line inside it."""
        return self._stretch(visit.first).stop

    def is_stop(self, step: int, depth: int) -> bool:
        stretch = self._stretch(self.visit_of(step, depth).first)
        return stretch.stop == step and stretch.carried < depth

    def _stack(self, at: int) -> Stack:
        return self._record.instructions[int(self._steps[at])].stack

    def _stretch(self, at: int) -> _Stretch:
        if at not in self._stretches:
            first, end = at, at + 1
            while (carried := self._carried(first)) == len(self._stack(first)):
                first -= 1
            while end < len(self) and self._carried(end) == len(self._stack(end)):
                end += 1
            own = [int(self._steps[index]) for index in range(first, end) if self._stack(index) == self._stack(first)]
            working = [step for step in own if self._record.works[step]]
            self._stretches |= dict.fromkeys(range(first, end), _Stretch(first, end, carried, (working or own)[-1]))
        return self._stretches[at]

    def _carried(self, at: int) -> int:
        """Count the visits, from the outermost, that an instruction shares with the one before it."""
        if at == 0:
            return 0
        before, now = self._stack(at - 1)[::-1], self._stack(at)[::-1]
        shared = 0
        for one, other in zip(before, now, strict=False):
            if one != other:
                if (one.file, one.function) == (other.file, other.function) and one.line < other.line:
                    return shared
                break
            shared += 1
        # A loop whose body is one line comes back with the same stack. Only its variables tell the visits apart.
        earlier, later = self._variables(at - 1), self._variables(at)
        return next((depth for depth in range(shared) if earlier[depth] != later[depth]), shared)

    def _variables(self, at: int) -> list[dict[str, object]]:
        """Give each frame's, from the outermost. Members are left out, since a call may change its caller's objects."""
        return [
            {name: value for name, value in frame.locals.items() if name.isidentifier() and value == value}  # not NaN
            for frame in reversed(stack(self._record, int(self._steps[at])))
        ]


def depth_of(frames: Stack, line: Line) -> int:
    """Give the depth at which a stack passes through a line."""
    return next(depth for depth, frame in enumerate(reversed(frames), 1) if frame[:2] == line)


def begins_visit(focus: Focus, step: int, line: Line) -> bool:
    """Say whether a step that a line leads to is the one at which that visit to the line stops."""
    program = focus.derived(Program, int(focus.record.core[step]))
    return program.is_stop(step, depth_of(focus.record.instructions[step].stack, line))


def _present(focus: Focus, program: Program) -> Visit:
    """Before a core's first step and after its last line, it is outside the kernel's entry."""
    step = focus.last_step()
    if step is None:
        return Visit(-1, 1)
    if focus.by_lines == "past the end":
        return Visit(len(program), 1)
    frames = focus.record.instructions[step].stack
    return program.visit_of(step, len(frames) - focus.lead(frames))


def _arrived(focus: Focus, program: Program, visit: Visit) -> Focus:
    return replace(focus.at_step(program.stop(visit)), depth=visit.depth, by_lines="at a line")


def stepped(focus: Focus, direction: int, levels: float) -> Focus:
    """Go to the nearest visit of the core in focus that is at most so many levels deeper than the present one."""
    program = focus.derived(Program, focus.core)
    here = _present(focus, program)
    for visit in program.beyond(here, direction):
        if visit.depth <= here.depth + levels:
            return _arrived(focus, program, visit)
    if direction < 0:
        return focus.at(0, notice="No earlier line on this core")
    return replace(focus.at(focus.record.steps, notice="No later line on this core"), by_lines="past the end")


def at_line(focus: Focus, line: Line, direction: int) -> Focus | None:
    """Go to the nearest visit to a line by the core in focus, if there is one."""
    program = focus.derived(Program, focus.core)
    visits = program.beyond(_present(focus, program), direction)
    return next((_arrived(focus, program, visit) for visit in visits if program.line(visit) == line), None)

"""Making breakpoints and watchpoints from what a user asks for."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from npuviz.debugger.focus import Focus, StopPoint
from npuviz.debugger.stop_when import condition
from npuviz.debugger.visits import begins_visit
from npuviz.isa.operands import GM
from npuviz.query.changes import written
from npuviz.query.regions import Part, parsed
from npuviz.query.touches import Touches, elements_in
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number
from npuviz.util.paths import short_name

IN_FOCUS = "focus"
_ACCESSES = {"write": "writes to", "read": "reads of", "change": "changes to"}


def added(focus: Focus, point: StopPoint) -> Focus:
    return replace(focus, breakpoints=(*focus.breakpoints, point))


def removed(focus: Focus, *points: StopPoint) -> Focus:
    return replace(focus, breakpoints=tuple(point for point in focus.breakpoints if point not in points))


def switched(focus: Focus, point: StopPoint, is_enabled: bool) -> Focus:
    return replace(focus, disabled=focus.disabled - {point} if is_enabled else focus.disabled | {point})


def breakpoint_at(
    focus: Focus, line: object = None, file: object = None, op: object = None, core: object = None, when: object = None
) -> StopPoint:
    if line is op is core is when is None:
        raise ArgumentError("a breakpoint needs a line, an op, a core or a condition (`when`)")
    if line is None and file is not None:
        raise ArgumentError("`file` says where `line` is, and no line was given")
    record, (forms, index) = focus.record, focus.record.forms
    matches = np.ones(len(forms), bool)
    words = []
    if op is not None:
        ops = dict.fromkeys(instruction.op for instruction in forms)
        if not isinstance(op, str) or op not in ops:
            raise ArgumentError(f"this run has no instruction {op!r}; it has {', '.join(ops) or 'none'}")
        matches &= [instruction.op == op for instruction in forms]
        words.append(op)
    place = None if line is None else line_of(focus, file, whole_number("the line", line, 2**31))
    if place:
        matches &= [any(frame[:2] == place for frame in instruction.stack) for instruction in forms]
        words.append(f"{short_name(place[0])}:{place[1]}")
        if not matches.any():
            raise ArgumentError(f"line {place[1]} issues no {op}")
    point = StopPoint(" at ".join(words) or "any instruction", np.flatnonzero(matches[index[: record.steps]]))
    if place:
        point = replace(point, file=place[0], line=place[1])
    if when is not None:
        spelled = when if isinstance(when, str) else getattr(when, "__name__", "a condition")
        point = replace(point, text=f"{point.text} if {spelled}", test=condition(focus, when, point.steps))
    point = replace(
        point, make_again=lambda there, line: breakpoint_at(there, line, place and place[0], op, core, when)
    )
    return _on_core(focus, point, core)


def line_breakpoint(focus: Focus, line: object, file: object, when: str | None = None) -> StopPoint:
    """Make what a click in a margin sets: it stops once each time that any core runs the line, with all it calls."""
    place = line_of(focus, file, whole_number("the line", line, 2**31))
    point = breakpoint_at(focus, line, file)
    holds = None if when is None else condition(focus, when, point.steps, place)

    def test(focus: Focus, step: int) -> bool:
        return begins_visit(focus, step, place) and (holds is None or holds(focus, step))

    point = replace(point, make_again=lambda there, line: line_breakpoint(there, line, place[0], when))
    return replace(point, text=point.text if when is None else f"{point.text} if {when}", test=test)


def _on_core(focus: Focus, point: StopPoint, core: object) -> StopPoint:
    if core is None:
        return point
    if core == IN_FOCUS:
        return replace(point, text=f"{point.text} on the core in focus", follows_focus=True)
    number = focus.checked_core(core)
    steps = point.steps[focus.record.core[point.steps] == number]
    return replace(point, text=f"{point.text} on core {number}", steps=steps)


def line_of(focus: Focus, file: object, line: int) -> tuple[str, int]:
    """Give the first line, from this one on, that issues an instruction or calls a function that does."""
    sources = list(focus.record.launch.sources)
    if file is None:
        named = sources[:1]
    elif isinstance(file, str | PurePath) and (parts := PurePath(file).parts):
        named = [name for name in sources if PurePath(name).parts[-len(parts) :] == parts or short_name(name) == file]
    else:
        named = []
    if len(named) != 1:
        trouble = "is ambiguous; give more of the path of one of" if named else "is not among the run's files:"
        raise ArgumentError(f"{file!r} {trouble} {', '.join(named or sources) or 'none'}")
    stacks = {instruction.stack for instruction in focus.record.forms[0]}
    lines = {frame.line for frames in stacks for frame in frames if frame.file == named[0] and frame.line >= line}
    if not lines:
        raise ArgumentError(f"this run issues nothing at or below line {line} of {short_name(named[0])}")
    return named[0], min(lines)


def watchpoint_on(focus: Focus, part: Part, on: object, core: int | None = None) -> StopPoint:
    if not isinstance(on, str) or on not in _ACCESSES:
        raise ArgumentError(f'`on` must be "write", "read" or "change", not {on!r}')
    store, text = part.region.store, f"{_ACCESSES[on]} {part.label}"
    steps = focus.derived(Touches).steps(store, part.runs, writes=on != "read")

    def make_again(there: Focus, _: object) -> StopPoint:
        same = parsed(there.cache, part.label, there.checked_core(part.region.core), there.position)
        return watchpoint_on(there, same, on, core)

    point = StopPoint(text, steps, test=_changes(focus, part) if on == "change" else None, make_again=make_again)
    if store.memory == GM:
        return _on_core(focus, point, core)
    return replace(point, text=f"{text} of core {part.region.core}")


def _changes(focus: Focus, part: Part) -> Callable[[Focus, int], bool]:
    focus.state()  # refuses a run with no values now, and not at the first stop

    def test(focus: Focus, step: int) -> bool:
        writes = (use for use in written(focus.cache, step) if use.store == part.region.store)
        return any(np.any(use.changed & elements_in(use.access, part.runs)) for use in writes)

    return test

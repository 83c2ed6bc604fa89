"""Breakpoints and watchpoints. Each is a list of steps, and perhaps a test to make at them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from npuviz.isa.dtypes import Array
from npuviz.isa.operands import GM
from npuviz.query import regions
from npuviz.query.changes import written
from npuviz.query.focus import Focus
from npuviz.query.stop_when import condition
from npuviz.query.touches import Touches, elements_in
from npuviz.util.errors import ArgumentError
from npuviz.util.numbers import whole_number
from npuviz.util.paths import short_name

IN_FOCUS = "focus"
_ACCESSES = {"write": "writes", "read": "reads", "change": "changes"}


@dataclass(eq=False, repr=False)
class Breakpoint:
    """A place for `resume` and `reverse` to stop. Set `enabled` to False to pass it for a while."""

    _focus: Focus
    _what: str
    _steps: Array
    _core: int | str | None = None
    _test: Callable[[int], bool] | None = None
    file: str | None = None
    line: int | None = None  # which may be below the one asked for, if that one issues nothing
    _enabled: bool = True

    @property
    def enabled(self) -> bool:
        return self._enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        self._enabled = bool(enabled)
        self._focus.redraw()

    def remove(self) -> None:
        if self in self._focus.breakpoints:
            self._focus.breakpoints.remove(self)
            self._focus.redraw()

    def _ahead(self, direction: int) -> Iterator[int]:
        """Give the steps that it may stop after, from the focus on."""
        focus, steps = self._focus, self._steps
        if self._core is not None:
            steps = steps[focus.record.core[steps] == (focus.core if self._core == IN_FOCUS else self._core)]
        return map(int, steps[steps >= focus.position] if direction > 0 else steps[steps < focus.position - 1][::-1])

    def __str__(self) -> str:
        on = {None: "", IN_FOCUS: " on the core in focus"}.get(self._core, f" on core {self._core}")  # type: ignore[arg-type]
        return self._what + on

    def __repr__(self) -> str:
        return f"<npuviz breakpoint: {self}{'' if self.enabled else ' (disabled)'}>"


def _added(point: Breakpoint) -> Breakpoint:
    point._focus.breakpoints.append(point)
    point._focus.redraw()
    return point


def break_at(focus: Focus, line: object, file: object, op: object, core: object, when: object) -> Breakpoint:
    if line is op is core is when is None:
        raise ArgumentError("a breakpoint needs a line, an op, a core or a condition (`when`)")
    if line is None and file is not None:
        raise ArgumentError("`file` says where `line` is, and no line was given")
    record, (forms, index) = focus.record, focus.record.forms
    core = core if core in (None, IN_FOCUS) else focus.checked_core(core)
    matches = np.ones(len(forms), bool)
    point = Breakpoint(focus, "", np.zeros(0, np.int64), core)
    words = []
    if op is not None:
        ops = dict.fromkeys(instruction.op for instruction in forms)
        if not isinstance(op, str) or op not in ops:
            raise ArgumentError(f"this run has no instruction {op!r}; it has {', '.join(ops) or 'none'}")
        matches &= [instruction.op == op for instruction in forms]
        words.append(op)
    if line is not None:
        point.file, point.line = place = line_of(focus, file, whole_number("the line", line, 2**31))
        matches &= [any(frame[:2] == place for frame in instruction.stack) for instruction in forms]
        words.append(f"{short_name(point.file)}:{point.line}")
        if not matches.any():
            raise ArgumentError(f"line {point.line} issues no {op}")
    point._steps, point._what = np.flatnonzero(matches[index[: record.steps]]), " at ".join(words) or "any instruction"
    if when is not None:
        point._test = condition(focus, when, point._steps)
        point._what += f" if {when if isinstance(when, str) else getattr(when, '__name__', 'a condition')}"
    return _added(point)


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


def watch(focus: Focus, name: object, index: object, core: int | None, on: object) -> Breakpoint:
    region = regions.find(focus, name, core)
    label, runs = regions.select(region, index)
    return watch_bytes(focus, label, region, runs, on, core)


def watch_bytes(
    focus: Focus, label: str, region: regions.Region, runs: Array, on: object, core: int | None = None
) -> Breakpoint:
    if not isinstance(on, str) or on not in _ACCESSES:
        raise ArgumentError(f'`on` must be "write", "read" or "change", not {on!r}')
    steps = focus.derived(Touches).steps(region.store, runs, writes=on != "read")
    is_global = region.store.memory == GM
    what = f"{_ACCESSES[on]} {'of' if on == 'read' else 'to'} {label}" + f" of core {region.core}" * (not is_global)
    test = _changes(focus, region, runs) if on == "change" else None
    return _added(Breakpoint(focus, what, steps, core if is_global else None, test))


def _changes(focus: Focus, region: regions.Region, runs: Array) -> Callable[[int], bool]:
    focus.state()  # refuses a run with no values now, and not at the first stop

    def test(step: int) -> bool:
        for use in written(focus, step):
            differs = use.changed & elements_in(use.access, runs) if use.store == region.store else False
            if np.any(differs):
                return True
        return False

    return test

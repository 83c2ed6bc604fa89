"""What an editor asks at one stop: call stacks, scopes, variables and expressions."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from npuviz.checks.advice import flag_name
from npuviz.debugger.focus import Focus
from npuviz.debugger.stop_when import scope_at
from npuviz.debugger.views.pipes import Activity, Data, activities, awaited_call, is_stuck, shown_line
from npuviz.engine.blocked_pipes import lacking
from npuviz.isa.base import Stack
from npuviz.query import regions, stack
from npuviz.ui.dap import values
from npuviz.ui.dap.sources import Sources
from npuviz.ui.dap.values import Elements
from npuviz.util.errors import ArgumentError, Error

_MAX_VARIABLES = 4096  # in one answer; a client asks for more by pages


class _Call(NamedTuple):
    """One frame of a core's stack."""

    focus: Focus
    row: int | None  # of the instruction whose variables it has
    depth: int


class _Folder(NamedTuple):
    """Something that opens into variables."""

    focus: Focus
    children: Callable[[slice], list[Data]]


class Inspection:
    """Frames and folders are numbered from 1 as they are handed out, and hold only until the next move."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._calls: list[_Call] = []
        self._folders: list[_Folder] = []
        self._expressions: dict[tuple[int, str], str] = {}  # of the variables that were listed, by folder and name

    def stack_frames(self, focus: Focus) -> list[Data]:
        """Begin at the user's own line, or at the one that was stepped to."""
        row, frames = _place(focus)
        listed = []
        for at in range(focus.lead(frames), len(frames)):
            self._calls.append(_Call(focus, row, len(frames) - at))
            file, line, function = frames[at]
            name = (function or focus.record.launch.name) + " (nothing done yet)" * (focus.last_step() is None)
            listed.append({"id": len(self._calls), "name": name} | self._sources.place(file, line))
        return listed

    def scopes(self, frame: int) -> list[Data]:
        call = self._call(frame)
        focus = call.focus
        lists: dict[str, Callable[[slice], list[Data]]] = {
            "Locals": lambda part: _locals(call)[part],
            "Tiles": partial(self._regions, focus, values.tiles),
            "Blocked pipes": lambda part: _blocked_pipes(focus)[part],
            "Global memory": partial(self._regions, focus, values.arrays),
            "Buffers": partial(self._regions, focus, values.buffers),
        }
        return [
            {"name": name, "variablesReference": self._add(focus, children), "expensive": False}
            for name, children in lists.items()
        ]

    def variables(self, reference: int, start: int = 0, count: int = 0) -> list[Data]:
        children = self._folder(reference).children(slice(start, start + min(count or _MAX_VARIABLES, _MAX_VARIABLES)))
        for child in children:
            if "type" in child:
                self._expressions[reference, child["name"]] = child["evaluateName"]
        return children

    def part(self, focus: Focus, name: str, reference: int, frame: int) -> regions.Part:
        """Give the elements that a folder's variable, or else an expression, stands for."""
        if reference:
            if (reference, name) not in self._expressions:
                self.variables(reference)
            if (reference, name) not in self._expressions:
                raise ArgumentError("only arrays, tiles and buffers can be watched")
            focus, name = self._folder(reference).focus, self._expressions[reference, name]
        elif frame:
            focus = self._call(frame).focus
        return regions.parsed(focus.cache, name, focus.core, focus.position)

    def evaluate(self, focus: Focus, text: str, frame: int, may_run_code: bool) -> Data:
        """Take a scalar's name; else an array, a tile or a buffer, with any index; else a Python expression."""
        call = self._call(frame) if frame else _Call(focus, focus.last_step(), 0)
        focus, text = call.focus, text.strip()
        scalars = stack.visible(stack.stack(focus.record, call.row)[-call.depth :])
        # A pointer is also the name of its array, whose contents say more.
        if text in scalars and text not in focus.record.launch.named:
            return {"result": _scalar_text(scalars[text]), "variablesReference": 0}
        if elements := _named(focus, text):
            variable = self._variable(focus, text, elements)
            return {"result": variable.pop("value")} | variable
        if not may_run_code:
            raise ArgumentError(f"nothing here is named `{text}`")
        try:
            with focus.run_at(focus) as run:
                names = {"run": run} if call.row is None else scope_at(focus.record, run, call.row, call.depth)
                return {"result": str(eval(text, names)), "variablesReference": 0}
        except (Exception, SystemExit) as error:
            raise ArgumentError(f"{type(error).__name__}: {error}") from error

    def _regions(self, focus: Focus, find: Callable[[Focus], Iterable[Elements]], part: slice) -> list[Data]:
        return [self._variable(focus, elements.name, elements) for elements in list(find(focus))[part]]

    def _inside(self, focus: Focus, elements: Elements, part: slice) -> list[Data]:
        return [self._variable(focus, f"[{at}]", elements.at(at)) for at in range(elements.shape[0])[part]]

    def _variable(self, focus: Focus, name: str, elements: Elements) -> Data:
        variable = {"name": name, "variablesReference": 0} | values.described(focus, elements)
        if elements.shape and elements.shape[0]:
            reference = self._add(focus, partial(self._inside, focus, elements))
            variable |= {"variablesReference": reference, "indexedVariables": elements.shape[0]}
        return variable

    def _add(self, focus: Focus, children: Callable[[slice], list[Data]]) -> int:
        self._folders.append(_Folder(focus, children))
        return len(self._folders)

    def _call(self, frame: int) -> _Call:
        if not 1 <= frame <= len(self._calls):
            raise ArgumentError(f"there is no stack frame {frame} at this stop")
        return self._calls[frame - 1]

    def _folder(self, reference: int) -> _Folder:
        if not 1 <= reference <= len(self._folders):
            raise ArgumentError(f"there are no variables {reference} at this stop")
        return self._folders[reference - 1]


def _place(focus: Focus) -> tuple[int | None, Stack]:
    """Give where a core is: at the finding on show, else at its last step, else at the first that it is to do."""
    record = focus.record
    if focus.finding is not None:
        finding = focus.findings[focus.finding]
        spans = [span for span in finding.evidence.spans if span.core == focus.core and span.stack]
        if span := next((span for span in spans if span.step in (finding.step, None)), None):
            # A wait that never ends has no step, but it has variables.
            waiting = (item.row for item in activities(focus, focus.core) if item.instruction.stack == span.stack)
            return next(waiting, None) if span.step is None else span.step, span.stack
    row, rows = focus.last_step(), record.rows_of(focus.core)
    if row is None and len(rows):
        row = int(rows[record.issued[rows].argmin()])
    return row, () if row is None else record.instructions[row].stack


def _scalar_text(value: stack.Scalar) -> str:
    return value if isinstance(value, str) else repr(value)


def _locals(call: _Call) -> list[Data]:
    frames = stack.stack(call.focus.record, call.row)
    return [
        {"name": name, "value": _scalar_text(value), "evaluateName": name, "variablesReference": 0}
        for name, value in (frames[-call.depth].locals.items() if frames else ())
    ]


def _blocked_pipes(focus: Focus) -> list[Data]:
    return [
        {"name": activity.instruction.pipe, "value": _wait_text(focus, activity), "variablesReference": 0}
        for activity in activities(focus, focus.core)
        if activity.is_blocked
    ]


def _wait_text(focus: Focus, activity: Activity) -> str:
    record, wait = focus.record, activity.instruction
    awaited = awaited_call(wait) or flag_name(record.launch.target, lacking(record, activity.row))
    text = f"waits at line {shown_line(focus, wait)} for {awaited}"
    if is_stuck(focus, activity):
        return f"{text}, for ever"
    if activity.setter is None:
        return text
    core = int(record.core[activity.setter])
    line = shown_line(focus, record.instructions[activity.setter])
    return f"{text}, from line {line}" + f" of core {core}" * (core != focus.core)


def _named(focus: Focus, text: str) -> Elements | None:
    """Read text such as `xs[0]` or `z[3, 7]`. Its last brackets are an index unless they are part of a tile's name."""
    name, _, index = text.removesuffix("]").rpartition("[")
    numbers = index.split(",")
    try:
        return Elements(text, focus.region(text))
    except Error:
        if not all(number.strip().isdecimal() for number in numbers):
            return None
    try:
        region = focus.region(name)
    except Error:
        return None
    regions.checked_index(region, tuple(map(int, numbers)))
    return Elements(name, region, tuple(map(int, numbers)))

"""An editor's breakpoints, and the search for the next place to stop."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

from npuviz.debugger import breakpoints, stops
from npuviz.debugger.focus import Focus, StopPoint
from npuviz.debugger.stop_when import condition
from npuviz.debugger.stops import Halt
from npuviz.debugger.views.pipes import Data
from npuviz.isa.base import SEVERITIES
from npuviz.query.regions import Part
from npuviz.ui.dap.sources import Sources
from npuviz.ui.dap.wire import field
from npuviz.util.errors import ArgumentError, Error

FILTERS = [{"filter": name, "label": f"{name.title()}s", "default": name != "note"} for name in SEVERITIES]
_ACCESSES = {"write": ("write",), "read": ("read",), "readWrite": ("read", "write")}


class StopPoints:
    """Each request replaces a whole group: those of one file, those on instructions, or those on data."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._groups: dict[tuple[str, Hashable], dict[StopPoint, int]] = {}  # by the reason for a stop; with ids
        self._ids = count(1)
        self._watchable: list[Part] = []  # a data breakpoint names one by its index
        self._severities = {item["filter"] for item in FILTERS if item["default"]}

    def on_lines(self, focus: Focus, arguments: Data) -> Data:
        source = field(arguments, "source", dict)

        def make(asked: Data) -> list[StopPoint]:
            line = self._sources.line(field(asked, "line", int))
            return [breakpoints.line_breakpoint(focus, line, self._sources.file(source), _condition(asked))]

        name = field(source, "sourceReference", int, 0) or field(source, "path", str)
        return self._replace(("breakpoint", name), arguments, make)

    def on_instructions(self, focus: Focus, arguments: Data) -> Data:
        def make(asked: Data) -> list[StopPoint]:
            return [breakpoints.breakpoint_at(focus, op=field(asked, "name", str), when=_condition(asked))]

        return self._replace(("function breakpoint", None), arguments, make)

    def offer(self, part: Part) -> Data:
        """Give what a client needs to set a data breakpoint on some elements."""
        self._watchable.append(part)
        return {"dataId": str(len(self._watchable) - 1), "description": part.label, "accessTypes": list(_ACCESSES)}

    def on_data(self, focus: Focus, arguments: Data) -> Data:
        return self._replace(("data breakpoint", None), arguments, partial(self._watchpoints, focus))

    def _watchpoints(self, focus: Focus, asked: Data) -> list[StopPoint]:
        number, access = field(asked, "dataId", str), field(asked, "accessType", str, "write")
        if not number.isdecimal() or int(number) >= len(self._watchable) or access not in _ACCESSES:
            raise ArgumentError("this data breakpoint was not offered in this session; set it again")
        points = [breakpoints.watchpoint_on(focus, self._watchable[int(number)], on) for on in _ACCESSES[access]]
        if when := _condition(asked):
            return [replace(point, test=condition(focus, when, point.steps)) for point in points]
        return points

    def on_findings(self, arguments: Data) -> Data:
        filters = field(arguments, "filters", list)
        self._severities = {name for name in SEVERITIES if name in filters}
        return {"breakpoints": [{"verified": name in SEVERITIES} for name in filters]}

    def _replace(self, key: tuple[str, Hashable], arguments: Data, make: Callable[[Data], list[StopPoint]]) -> Data:
        group: dict[StopPoint, int] = {}
        answers = []
        for asked in field(arguments, "breakpoints", list, []):
            answer: Data = {"id": next(self._ids), "verified": True}
            try:
                for point in make(asked):
                    group[point] = answer["id"]
                    if point.file and point.line:
                        answer["line"] = self._sources.place(point.file, point.line)["line"]
            except Error as error:
                answer |= {"verified": False, "message": str(error), "reason": "failed"}
            answers.append(answer)
        self._groups[key] = group
        return {"breakpoints": answers}

    def ahead(self, focus: Focus, direction: int) -> Iterator[Halt]:
        """Give the breakpoints up to the nearest finding, and then that finding."""
        findings = stops.ahead(focus, "finding", direction)
        finding = next((halt for halt in findings if self._stops_at(halt.there)), None)
        limit = direction * finding.there.position if finding else math.inf
        points = [point for group in self._groups.values() for point in group]
        before = limit if direction == stops.FORWARDS else math.inf
        for halt in stops.breakpoints_ahead(replace(focus, breakpoints=points, finding=None), direction, before):
            if direction * halt.there.position >= limit:
                break
            yield halt._replace(there=replace(halt.there, breakpoints=()))
        if finding:
            yield finding

    def _stops_at(self, there: Focus) -> bool:
        return there.finding is not None and there.findings[there.finding].severity in self._severities

    def reason(self, halt: Halt) -> Data:
        """Give the fields of a `stopped` event."""
        for (reason, _), group in self._groups.items():
            if halt.point in group:
                return {"reason": reason, "hitBreakpointIds": [group[halt.point]], "text": halt.reason}
        return {"reason": "exception", "description": "Paused on a finding", "text": halt.reason}


def _condition(asked: Data) -> str | None:
    return field(asked, "condition", str, "").strip() or None

"""What a click in one of the panes does to the focus."""

from dataclasses import replace
from typing import Any

from npuviz.debugger.views import timeline, values
from npuviz.query import breakpoints, provenance, regions, stops
from npuviz.query.focus import Focus, Lens


def _ask(focus: Focus, region: regions.Region, label: str, runs: Any, position: int) -> None:
    focus.provenance = provenance.trace(focus, label, region, runs, position, provenance.USUAL_MAX_LINKS)
    focus.tab = "why"


def _toggle_line(focus: Focus, file: int, line: int) -> None:
    place = breakpoints.line_of(focus, list(focus.record.launch.sources)[file], line)
    there = [point for point in focus.breakpoints if (point.file, point.line) == place]
    for point in there:
        point.remove()
    if not there:
        breakpoints.break_at(focus, place[1], place[0], None, breakpoints.IN_FOCUS, None)


def _stop_action(focus: Focus, action: str, value: Any) -> None:
    match action:
        case "gutter":
            _toggle_line(focus, *value)
        case "break":
            line, core = (value[key].strip() or None for key in ("line", "core"))
            file, _, number = (line or "").rpartition(":")
            line, core = (int(text) if text and text.isdecimal() else text or None for text in (number, core))
            breakpoints.break_at(focus, line, file or None, value["op"] or None, core, value["when"].strip() or None)
        case "watch":
            region, label, runs = regions.parsed(focus, value["what"])
            breakpoints.watch_bytes(focus, label, region, runs, value["on"])
        case "watch answer" if focus.provenance:
            breakpoints.watch_bytes(focus, focus.provenance._question, *focus.provenance._asked, "write")
            focus.tab = "stops"
        case "enable":
            focus.breakpoints[value[0]].enabled = value[1]
        case "remove":
            focus.breakpoints[value].remove()


def act(focus: Focus, action: str, value: Any) -> None:
    record = focus.record
    match action:
        case "until":
            stops.run_until(focus, *value)
        case "row":
            focus.go(min(value + 1, record.steps), int(record.core[value]))
        case "core":
            focus.go(core=focus.checked_core(value))
        case "next core":
            focus.go(core=(focus.core + value) % len(record.launch.cores))
        case "finding":
            focus.show_finding(value)
        case "findings":
            focus.show_finding(0 if focus.finding is None and focus.findings else None)
        case "link" if focus.provenance:
            focus.provenance[value].go()
        case "culprit" if focus.comparison is not None:
            focus.comparison._visit(value)
        case _:
            _look(focus, action, value)
            focus.changed()


def _look(focus: Focus, action: str, value: Any) -> None:
    """Do what changes the picture and not the position."""
    match action:
        case "tile":
            focus.tile = None if focus.tile == value and not focus.lens.subject else value
            focus.lens = replace(focus.lens, subject=None, window=None)
        case "zoom":
            lowest, highest = timeline.zoom_range(focus)
            focus.zoom = min(highest, max(lowest, focus.zoom + value))
        case "tab":
            focus.tab = value
        case "subject":
            focus.lens = Lens(value or None, changes=focus.lens.changes)
        case "lens":
            keeps_shape = "changes" in value
            focus.lens = replace(focus.lens, window=focus.lens.window if keeps_shape else None, **value)
        case "window":
            focus.lens = replace(focus.lens, window=value and tuple(value))
        case "value":
            if picked := values.element(focus, *value):
                _ask(focus, *picked, focus.position)
        case "why":
            region, label, runs = regions.parsed(focus, value)
            _ask(focus, region, label, runs, provenance.usual_position(focus, region))
        case _:
            _stop_action(focus, action, value)

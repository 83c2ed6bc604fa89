"""The source, with each pipe's line and the waits marked."""

from npuviz.debugger.focus import Focus
from npuviz.debugger.views import highlight
from npuviz.debugger.views.pipes import Data, activities, awaited_call, is_stuck, short_flag_name, shown_stack
from npuviz.engine.blocked_pipes import lacking
from npuviz.isa.base import Stack
from npuviz.record.own_code import lead_first
from npuviz.record.steps import Record
from npuviz.util.paths import short_name


def file_numbers(record: Record) -> dict[str, int]:
    """Give each file its place in the listing."""
    return {file: number for number, file in enumerate(record.launch.sources)}


def listing(focus: Focus) -> Data:
    """Give what does not change while stepping."""
    functions = {frame.file: frame.function for item in focus.record.rows.templates for frame in item.stack}

    def name(file: str) -> str:
        return f"cell with {functions[file]}" if short_name(file) == "cell" and file in functions else short_name(file)

    ops = frozenset(item.op for item in focus.record.rows.templates)
    sources = focus.record.launch.sources.items()
    return {
        "files": [{"name": name(file), "text": text, "spans": highlight.spans(text, ops)} for file, text in sources]
    }


def marks(focus: Focus) -> Data:
    record = focus.record
    files = focus.derived(file_numbers)

    def places(stack: Stack) -> list[tuple[int, int]]:
        return [(files[frame.file], frame.line) for frame in stack if frame.file in files]

    found = []
    for activity in activities(focus, focus.core):
        instruction = activity.instruction
        mark: Data = {"pipe": instruction.pipe, "at": places(shown_stack(focus, instruction)), "state": "runs"}
        if activity.is_blocked:
            flag = lacking(record, activity.row)
            mark["state"] = "stuck" if is_stuck(focus, activity) else "waits"
            mark["note"] = f"waits for {awaited_call(instruction) or short_flag_name(record, flag)}"
            if activity.setter is not None:
                setter = record.instructions[activity.setter]
                mark["release"] = {"pipe": setter.pipe, "at": places(shown_stack(focus, setter))}
        found.append(mark)
    last = focus.last_step()
    rows = record.rows_of(focus.core)
    first = shown_stack(focus, record.instructions[rows[0]]) if len(rows) else ()
    spans = () if focus.finding is None else focus.findings[focus.finding].evidence.spans
    return {
        "pipes": found,
        "done": None
        if last is None
        else {"pipe": record.instructions[last].pipe, "at": places(shown_stack(focus, record.instructions[last]))},
        "start": places(first),
        # Once the user has moved on from an open finding, the listing follows the steps again.
        "is_at_fault": focus.finding is not None and focus.at_finding(focus.finding).position == focus.position,
        "faults": [
            {"at": places(lead_first(span.stack, focus.lead(span.stack))), "label": span.label}
            for span in spans
            if span.stack
        ],
    }

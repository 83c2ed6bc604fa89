"""The panes that are plain lists: variables, breakpoints, and the tables of a launch."""

from npuviz.debugger.focus import Focus
from npuviz.debugger.views.pipes import Data
from npuviz.debugger.views.source import file_numbers
from npuviz.query import stack
from npuviz.record.steps import Record
from npuviz.util.paths import short_name

_MAX_VARIABLES, _MAX_TABLE_ROWS = 200, 500


def _text(value: stack.Scalar) -> str:
    return value if isinstance(value, str) else f"{value:.7g}" if isinstance(value, float) else repr(value)


def variables(focus: Focus) -> Data:
    """Give the stack of the step just done. The latest variables come first, because they are the loop's."""
    frames, files = stack.stack(focus.record, focus.last_step()), focus.derived(file_numbers)
    return {
        "frames": [
            {
                "function": frame.function,
                "at": (files.get(frame.file), frame.line),
                "where": f"{short_name(frame.file)}:{frame.line}",
                "locals": [(name, _text(frame.locals[name])) for name in list(frame.locals)[::-1][:_MAX_VARIABLES]],
            }
            for frame in frames
        ]
    }


def _ops(record: Record) -> list[str]:
    return sorted({instruction.op for instruction in record.rows.templates})


def breakpoints(focus: Focus) -> Data:
    files = focus.derived(file_numbers)
    return {
        "ops": focus.derived(_ops),
        "points": [
            {
                "text": point.text,
                "enabled": point not in focus.disabled,
                "at": (files.get(point.file or ""), point.line),
            }
            for point in focus.breakpoints
        ],
    }


def tables(focus: Focus) -> Data:
    return {
        "tables": [
            {
                "title": table.title,
                "columns": table.columns,
                "rows": table.rows[:_MAX_TABLE_ROWS],
                "more": max(0, len(table.rows) - _MAX_TABLE_ROWS),
            }
            for table in focus.record.launch.tables
        ]
    }

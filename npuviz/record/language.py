"""How a kernel's language spells sync statements, and where its source has room for them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from npuviz.record.edits import CrossCoreSet, CrossCoreWait, Event, PipeBarrier, SetFlag, Statement, WaitFlag

_FFTS_MODES = {"peers": 0, "siblings": 1, "partners": 2}


class Lines(NamedTuple):
    """From one line of a file to another, both included."""

    first: int
    last: int


class PlainLines(NamedTuple):
    """Lines that hold whole, unconditional statements and nothing else, so that a line can be added next to them."""

    lines: Lines
    statements: int  # how many share them
    block: Lines | None = None  # the block that they are in, if the language forbids an empty one


class Outline(NamedTuple):
    """What an edit needs to know of a source file."""

    plain: Sequence[PlainLines] = ()
    loops: Sequence[Lines] = ()


class Language:
    """Each launch names one. This one spells the chip's intrinsics and knows no syntax, so it places no edit."""

    def spell(self, statement: Statement) -> str:
        match statement:
            case SetFlag(source, target, event):
                return f"set_flag(PIPE_{source}, PIPE_{target}, {_event_id(event)});"
            case WaitFlag(source, target, event):
                return f"wait_flag(PIPE_{source}, PIPE_{target}, {_event_id(event)});"
            case PipeBarrier(pipe):
                return f"pipe_barrier(PIPE_{pipe});"
            case CrossCoreSet(pipe, route, event):
                return f"ffts_cross_core_sync(PIPE_{pipe}, getFFTSMsg({_FFTS_MODES[route]}, {event}));"
            case CrossCoreWait(event):
                return f"wait_flag_dev({event});"

    def event_in(self, line: str, op: str) -> str:
        """Give the event of the set or wait `op` as this line of source writes it, or nothing if that is unclear."""
        calls = re.findall(rf"\b{re.escape(op)}\s*\([^,()]*,[^,()]*,((?:[^(),]|\([^()]*\))*)\)", line)
        return calls[0].strip() if len(calls) == 1 else ""

    def outline(self, source: str) -> Outline:
        return Outline()


def _event_id(event: Event) -> str:
    return event if isinstance(event, str) else f"EVENT_ID{event}"

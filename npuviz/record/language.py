"""How a kernel's language spells sync statements, and where its source has room for them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from npuviz.record.edits import (
    CrossCoreSet,
    CrossCoreWait,
    Event,
    FlushCache,
    PipeBarrier,
    SetFlag,
    Statement,
    WaitFlag,
)

FFTS_MODES = {"peers": 0, "siblings": 1, "partners": 2}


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

    # The highest event ids may be the compiler's, and are then never advised.
    reserved_events = 0
    # Whether a flag may be set again as soon as its wait has been issued, and not only once that has completed.
    sets_may_alternate = False
    # Help that differs between languages. Where the last is empty, the chip has words for it.
    subblocks_help = "the vector cores of a block share `get_block_idx()`: split the work by `get_subblockid()`"
    uninitialized_help = ""

    def shared_tail_help(self, op: str, shared_bytes: int) -> str:
        """Explain it, if the way that `op` works is why two cores' stores have this many bytes in common."""
        return ""

    def spell(self, statement: Statement) -> str:
        match statement:
            case SetFlag(source, target, event):
                return f"set_flag(PIPE_{source}, PIPE_{target}, {event_id(event)});"
            case WaitFlag(source, target, event):
                return f"wait_flag(PIPE_{source}, PIPE_{target}, {event_id(event)});"
            case PipeBarrier(pipe):
                return f"pipe_barrier(PIPE_{pipe});"
            case CrossCoreSet(pipe, route, event):
                return f"ffts_cross_core_sync(PIPE_{pipe}, getFFTSMsg({FFTS_MODES[route]}, {event}));"
            case CrossCoreWait(event):
                return f"wait_flag_dev({event});"
            case FlushCache():
                return "dcci(0, ENTIRE_DATA_CACHE); dsb(DSB_DDR);"

    def event_in(self, line: str, op: str) -> str:
        """Give the event of the set or wait `op` as this line of source writes it, or nothing if that is unclear."""
        calls = re.findall(rf"\b{re.escape(op)}\s*\([^,()]*,[^,()]*,((?:[^(),]|\([^()]*\))*)\)", line)
        return calls[0].strip() if len(calls) == 1 else ""

    def outline(self, source: str) -> Outline:
        return Outline()

    def comments(self, source: str) -> Iterator[tuple[int, str]]:
        """Give each line of each comment, with its number."""
        return iter(())


def event_id(event: Event) -> str:
    return event if isinstance(event, str) else f"EVENT_ID{event}"

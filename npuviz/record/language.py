"""How a kernel's language spells sync statements, and where its source has room for them."""

from collections.abc import Iterator, Sequence

from npuviz.record.edits import (
    CrossCoreSet,
    CrossCoreWait,
    Edit,
    Event,
    FlushCache,
    PipeBarrier,
    SetFlag,
    Statement,
    WaitFlag,
)
from npuviz.record.outline import Outline

FFTS_MODES = {"peers": 0, "siblings": 1, "partners": 2}


class Language:
    """Each launch names one. This one spells the chip's intrinsics and knows no syntax, so it places no edit."""

    # The highest event ids may be the compiler's, and are then never advised.
    reserved_events = 0
    # Whether a flag may be set again as soon as its wait has been issued, and not only once that has completed.
    sets_may_alternate = False
    # Help that differs between languages. Where the last is empty, the chip has words for it.
    subblocks_help = "the vector cores of a block share `get_block_idx()`: split the work by `get_subblockid()`"
    uninitialized_help = ""
    # What parts statements on one line, what makes several of them a block, and what a block with none holds.
    separator = " "
    braces = ("", "")
    empty_block = ""

    def shared_tail_help(self, op: str, shared_bytes: int) -> str:
        """Explain it, if the way that `op` works is why two cores' stores have this many bytes in common."""
        return ""

    def spell(self, statement: Statement, where: Outline) -> str:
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

    def as_event(self, expression: str) -> str:
        """Spell a whole number of the kernel's as an event id."""
        return f"event_t({expression})"

    def imports_for(self, texts: Sequence[str], where: Outline) -> tuple[Edit, ...]:
        """Give the edits that a file needs before it can hold these statements."""
        return ()

    def outline(self, file: str, source: str) -> Outline:
        return Outline(file, source)

    def comments(self, source: str) -> Iterator[tuple[int, str]]:
        """Give each line of each comment, with its number."""
        return iter(())


def event_id(event: Event) -> str:
    return event if isinstance(event, str) else f"EVENT_ID{event}"

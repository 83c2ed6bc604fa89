"""Waits that never end."""

from collections import defaultdict
from collections.abc import Iterator

from npuviz.checks.finding import Finding, make, span_of
from npuviz.engine.record import Record
from npuviz.engine.waiting import Blocked, blocked
from npuviz.isa.base import Stack


def deadlocks(record: Record) -> Iterator[Finding]:
    """Give one finding for all the cores that hang at the same lines."""
    if record.cut_short:
        return
    halted = {item.core for item in record.remarks if item.remark.halts}
    groups: dict[tuple[Stack, ...], list[list[Blocked]]] = defaultdict(list)
    for core in sorted(set(record.core[record.steps :].tolist()) - halted):
        # The wait that comes first in the program is the cause; the later ones follow from it.
        if waits := sorted(blocked(record, core, record.steps), key=lambda wait: record.issued[wait.row]):
            groups[tuple(record.instructions[wait.row].stack for wait in waits)].append(waits)
    for on_cores in groups.values():
        waits = on_cores[0]
        first = record.instructions[waits[0].row]
        message = f"{first.pipe} waits for ever for {first.waits[0]}"
        spans = [span_of(record, wait.row, _label(record, wait)) for wait in waits]
        help = f"every `{first.op}` needs a set of its own that can run before it"
        yield make(
            record, "deadlock", "error", message, help, spans, [int(record.core[waits[0].row]) for waits in on_cores]
        )


def _label(record: Record, wait: Blocked) -> str:
    instruction = record.instructions[wait.row]
    if wait.setter is None:
        return f"{instruction.pipe} waits for {instruction.waits[0]}, which nothing will set"
    setter = record.instructions[wait.setter]
    return f"{instruction.pipe} waits for {instruction.waits[0]}; its set (line {setter.frame.line}) cannot run"

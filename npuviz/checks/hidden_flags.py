"""A kernel's own flag that is on the same event as one which a library call or a queue uses meanwhile."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from npuviz.checks.advice import Advice, Advisor, named, together
from npuviz.checks.placement import Piece
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Flag, Frame, Instruction, Stack
from npuviz.isa.dtypes import Array
from npuviz.record.edits import SetFlag, WaitFlag
from npuviz.record.finding import Finding, Span, make, span_of
from npuviz.record.steps import Record
from npuviz.util.phrases import listed

_HIDDEN_EVENT = 0  # PtoSetWaitFlag's, in pto/common/event.hpp
_STATEMENTS = ("set_flag", "wait_flag", "SetFlag", "WaitFlag")
_MAX_CALLS = 6


class _Use(NamedTuple):
    """What one instruction does to one of the chip's flags."""

    form: int
    change: int  # 1 for a set, -1 for a wait
    is_hidden: bool


def with_collisions(record: Record, advisor: Advisor, others: Iterable[Finding]) -> Iterator[Finding]:
    """Report the collisions, and then those of the other findings that are not the same fault seen again."""
    explained: set[Frame] = set()
    for flag, uses in _shared_flags(record).items():
        rows, change, is_hidden = _in_program_order(record, uses)
        holders, intruders = _collisions(record, rows, change, is_hidden)
        if len(holders):
            explained |= {record.rows.templates[use.form].frame for use in uses if use.change > 0}
            yield _finding(record, advisor, flag, uses, holders, intruders)
    for finding in others:
        is_explained = all(span.stack and span.stack[0] in explained for span in finding.evidence.spans)
        if finding.kind != "flag-overflow" or not is_explained:
            yield finding


def _shared_flags(record: Record) -> dict[Flag, list[_Use]]:
    """Give the flags that both the kernel and its libraries use."""
    uses = defaultdict(list)
    for number, form in enumerate(record.rows.templates):
        changes = [*((flag, -1) for flag in form.waits), *((signal.flag, 1) for signal in form.sets)]
        for flag, change in changes:
            if flag.source == OTHER_CORES or flag.source == flag.target:
                continue
            if flag.event == INNER_EVENT:
                uses[flag._replace(event=_HIDDEN_EVENT)].append(_Use(number, change, True))
            else:
                uses[flag].append(_Use(number, change, form.origin != "written" and form.op not in _STATEMENTS))
    return {flag: own for flag, own in uses.items() if len({use.is_hidden for use in own}) == 2}


def _in_program_order(record: Record, uses: list[_Use]) -> tuple[Array, Array, Array]:
    forms, index = record.rows.templates, record.rows.number
    change, is_hidden = np.zeros(len(forms), np.int64), np.zeros(len(forms), bool)
    for use in uses:
        change[use.form], is_hidden[use.form] = use.change, use.is_hidden
    rows = np.flatnonzero(change[index])
    rows = rows[np.lexsort((record.issued[rows], record.core[rows]))]
    return rows, change[index[rows]], is_hidden[index[rows]]


def _collisions(record: Record, rows: Array, change: Array, is_hidden: Array) -> tuple[Array, Array]:
    """Give the sets that one side has yet to wait for when the other side sets the flag, and those other sets."""
    core = record.core[rows]
    first, last = np.searchsorted(core, core), np.searchsorted(core, core, "right") - 1
    holders, intruders = [], []
    for side in (~is_hidden, is_hidden):
        own = change * side
        total = np.cumsum(own)
        outstanding = total - (total - own)[first]
        # A kernel's set that no wait ever takes is a fault of its own, and is reported as that.
        is_balanced = (outstanding[last] == 0) | ~is_hidden
        collides = ~side & (change > 0) & (outstanding > 0) & is_balanced
        last_set = np.maximum.accumulate(np.where(own > 0, np.arange(len(rows)), 0))
        holders.append(rows[last_set[collides]])
        intruders.append(rows[collides])
    return np.concatenate(holders), np.concatenate(intruders)


def _finding(
    record: Record, advisor: Advisor, flag: Flag, uses: list[_Use], holders: Array, intruders: Array
) -> Finding:
    forms, index = record.rows.templates, record.rows.number
    holder, intruder = record.instructions[holders[0]], record.instructions[intruders[0]]
    own = [forms[use.form] for use in uses if not use.is_hidden]
    if (holder.form or holder) in own:
        message = f"{named(intruder)} uses {flag} inside itself while the kernel's own set of it is outstanding"
    else:
        message = f"the kernel sets {flag} while a set of it inside {named(holder)} is outstanding"
    spans: dict[Stack, Span] = {}
    for at in np.sort(np.unique(index[intruders], return_index=True)[1])[:_MAX_CALLS].tolist():
        for row, label in ((holders[at], f"sets {flag}"), (intruders[at], "sets it again before the wait for that")):
            spans.setdefault(record.instructions[row].stack, span_of(record, row, f"{flag.source} {label}"))
    advice = _renumbering(record, advisor, flag, own)
    message += ", but a flag is one bit, so a set can be lost"
    cores = np.unique(record.core[intruders]).tolist()
    finding = make(record, "flag-overflow", "error", message, advice.help, list(spans.values()), cores, advice.edits)
    return replace(finding, step=min(int(max(holders[0], intruders[0])), record.steps))


def _renumbering(record: Record, advisor: Advisor, flag: Flag, own: list[Instruction]) -> Advice:
    """Move all the kernel's sets and waits of a flag to a free event."""
    free = advisor.fresh(flag.source, flag.target)
    if free is None:
        return Advice(f"every {flag.source}→{flag.target} event is in use, so wait for the first set before the second")
    calls = {instruction.frame: instruction for instruction in own}
    places = listed([advisor.line(frame) for frame in sorted(calls)][:_MAX_CALLS])
    places += ", and so on" if len(calls) > _MAX_CALLS else ""
    help = f"move the kernel's own {flag} to event {free.event}, which is free: change {places}"
    # A line that also serves other flags, as in a helper or a ping-pong loop, cannot be given one number.
    shared = sum(form.frame in calls for form in record.rows.templates) > len(own)
    pieces = {advisor.placement.piece(call.frame, call.op): call for call in calls.values()}
    if shared or not all(piece and _is_only(piece, call) for piece, call in pieces.items()):
        return Advice(help)
    changes = [
        advisor.rewrite(piece, "before", [SetFlag(*free) if call.sets else WaitFlag(*free)], in_its_place=True)
        for piece, call in pieces.items()
        if piece
    ]
    return Advice(help, together(changes).edits)


def _is_only(piece: Piece, call: Instruction) -> bool:
    """Say whether a statement is nothing but this set or wait."""
    return call.op in _STATEMENTS and bool(re.fullmatch(rf"(\w+(::|\.))?{call.op}\b[^;]*\)[;,]?", piece.code))

"""Flags that are set twice, or left set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from npuviz.checks.advice import Advice, Advisor, flag_name, wait_for
from npuviz.checks.analysis import Analysis
from npuviz.checks.causes import Fix
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Flag
from npuviz.isa.dtypes import Array
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import Record, Token
from npuviz.util.phrases import counted, listed

_MAX_MORE_SPANS = 6


def _capacity(record: Record, flag: Flag) -> int:
    """Give 0 for a flag that never loses a set."""
    target = record.launch.target
    return target.counter_capacity if flag.source == OTHER_CORES else target.flag_capacity or 0


def overflows(analysis: Analysis, advisor: Advisor, fixes: Sequence[Fix]) -> Iterator[Finding]:
    """Report the sets that can find their flag full."""
    record, tokens, order = analysis.record, analysis.tokens, analysis.order
    queue = tokens.core * len(tokens.flags) + tokens.flag
    checked = np.array([flag.event != INNER_EVENT for flag in tokens.flags], bool)[tokens.flag]
    capacity = np.array([_capacity(record, flag) for flag in tokens.flags], np.int64)[tokens.flag]
    older = np.arange(len(queue)) - capacity  # the token that must be gone before this one comes
    newer = np.flatnonzero(checked & (capacity > 0) & (older >= 0) & (queue[np.maximum(older, 0)] == queue))
    wait = tokens.wait[older[newer]]
    lane = analysis.programs.lane[wait]
    safe = (wait >= 0) & (
        order.before(wait, lane, tokens.setter[newer]) | _same_pipe(record, wait, tokens.setter[newer])
    )
    for place in np.flatnonzero(~safe & (wait >= 0) & np.isin(tokens.setter[newer], list(tokens.joint))).tolist():
        setters = np.array(tokens.joint[int(tokens.setter[newer[place]])])
        waits = np.full_like(setters, wait[place])
        safe[place] = order.before(waits, np.full_like(setters, lane[place]), setters).any()
    full = newer[~safe]

    groups = defaultdict(list)
    # A token too many keeps its flag full from then on, so there only the first overflow is a cause.
    has_surplus = np.isin(queue[full], queue[tokens.wait < 0])
    line = np.where(has_surplus, 0, analysis.programs.source[tokens.setter[full]])
    # Where the program has the wait between the two sets, only a slow receiver loses one. Much shipped code,
    # including what the vendor's own compiler generates, relies on that not happening.
    alternates = (capacity == 1) & (record.issued[tokens.wait[np.maximum(older, 0)]] < record.issued[tokens.setter])
    alternates[full[has_surplus]] = False
    full, line = (values[np.argsort(alternates[full], kind="stable")] for values in (full, line))  # the worst first
    for token in full[np.unique(queue[full] << 32 | line, return_index=True)[1]].tolist():
        groups[tokens.flags[tokens.flag[token]][:2], record.instructions[tokens.setter[token]].stack].append(token)
    by_timing: list[Finding] = []
    for group in sorted(groups.values(), key=lambda group: record.issued[tokens.setter[group[0]]]):
        token = group[0]
        flag, waits, sets = tokens.flags[tokens.flag[token]], tokens.wait[older[group]], tokens.setter[group]
        rows = int(tokens.setter[older[token]]), int(sets[0]), int(waits[0])
        is_local = flag.source != OTHER_CORES and (waits >= 0).all()
        cures = (
            fix
            for fix in fixes
            if flag in fix.takes or (is_local and fix.orders(waits, analysis.programs.lane[waits], sets))
        )
        cure = next(cures, None)
        finding = _overflow(record, advisor, flag, rows, tokens.core[group].tolist(), cure)
        if cure or not alternates[group].all():
            yield finding
        else:
            by_timing.append(finding)
    if by_timing:
        yield _one_warning(by_timing)


def _one_warning(findings: Sequence[Finding]) -> Finding:
    first, others = findings[0], findings[1:]
    more = f" ({counted(len(others), 'more line')} like it)" if others else ""
    more_sets = tuple(other.evidence.spans[1] for other in others[:_MAX_MORE_SPANS])
    return replace(
        first,
        severity="warning",
        message=f"{first.message} unless the wait keeps up{more}",
        cores=tuple(sorted({core for finding in findings for core in finding.cores})),
        evidence=replace(first.evidence, spans=first.evidence.spans + more_sets),
    )


def _follows(advisor: Advisor, fix: Fix) -> Advice:
    return Advice(f"fix the race at {advisor.line(fix.frame)} first; this comes from the same missing sync")


def _same_pipe(record: Record, waits: Array, sets: Array) -> Array:
    return np.asarray(
        (record.core[waits] == record.core[sets]) & (record.pipe[waits] == record.pipe[sets]) & (waits <= sets)
    )


def _overflow(
    record: Record, advisor: Advisor, flag: Flag, rows: tuple[int, int, int], cores: list[int], cure: Fix | None
) -> Finding:
    first, second, wait = rows
    setter, capacity = record.instructions[second], _capacity(record, flag)
    taker = f"the wait on {advisor.line(record.instructions[wait].frame)}" if wait >= 0 else "any wait"
    if capacity > 1:
        message = f"{flag} can be signalled {capacity + 1} times before it is taken, but counts only to {capacity}"
        advice = Advice(
            "have the receiver signal back on another flag, and the sender wait for that before it runs further ahead"
        )
    else:
        message = f"{flag} can be set again before it is taken, but a flag is one bit, so a set can be lost"
        if cure:
            advice = _follows(advisor, cure)
        elif wait >= 0 and record.issued[wait] < record.issued[second]:
            added = advisor.add_before(setter, *advisor.hand_over(flag.target, flag.source))
            advice = added.within(f"{flag.source} can run ahead of {flag.target}: ")
        else:
            other = advisor.fresh(flag.source, flag.target)
            help = "remove one of the sets, or put a wait between them"
            help += f", or move one set and its wait to event {other.event}, which is free" if other else ""
            advice = Advice(help)
    spans = [
        span_of(record, first, f"{record.instructions[first].pipe} sets {flag}"),
        span_of(record, second, f"{setter.pipe} sets it again, and nothing orders that after {taker}"),
    ]
    return make(record, "flag-overflow", "error", message, advice.help, spans, cores, advice.edits)


def leaks(record: Record, advisor: Advisor, fixes: Sequence[Fix]) -> Iterator[Finding]:
    """Report the flags that are still set on the cores that ran to their end."""
    if record.cut_short:
        return
    stuck = record.unfinished_cores | set(record.core[record.steps :].tolist())
    left: dict[tuple[int, Flag], list[Token]] = defaultdict(list)
    for token in record.unused_tokens:
        if token.core not in stuck and token.flag.event != INNER_EVENT:
            left[token.core, token.flag].append(token)
    groups = defaultdict(list)
    for (_, flag), tokens in left.items():
        groups[flag[:2], record.instructions[tokens[-1].setters[-1]].stack].append(tokens)
    for group in groups.values():
        own = sorted((tokens for tokens in group if tokens[0].core == group[0][0].core), key=lambda item: item[0].flag)
        flags, row = [tokens[0].flag for tokens in own], own[0][-1].setters[-1]
        chip, surplus = record.launch.target, max(map(len, own))
        names = [flag_name(chip, flag) for flag in flags]
        state = "still set" if chip.flag_capacity == 1 else "left over"
        message = f"{listed(names)} {'is' if len(flags) == 1 else 'are'} {state} when the kernel ends"
        core = own[0][0].core
        if cure := next((fix for fix in fixes if fix.takes.issuperset(flags)), None):
            advice = _follows(advisor, cure)
        elif advisor.own_advice:
            advice = advisor.own_advice.for_leak(advisor, core, flags[0])
        elif surplus == 1:
            advice = advisor.add_at_end(core, *map(wait_for, flags)).within("the next kernel would find it set: ")
        else:
            extra = counted(surplus, "more set")
            advice = Advice(f"there are {extra} than waits: give each set a wait, or remove the set")
        deed = f"{'sets' if chip.flag_capacity == 1 else 'gives'} {names[0]}"
        spans = [span_of(record, row, f"{record.instructions[row].pipe} {deed}, and no wait takes it")]
        spans += advice.spans or ()
        cores = (tokens[0].core for tokens in group)
        yield make(record, "flag-leak", "warning", message, advice.help, spans, cores, advice.edits)

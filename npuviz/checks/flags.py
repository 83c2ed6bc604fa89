"""Flags that are set twice, or left set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from npuviz.checks.advice import NO_EDIT, Advice, Advisor, flag_name, named
from npuviz.checks.analysis import Analysis
from npuviz.checks.folding import Symptom
from npuviz.checks.planning.cures import Cures
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, USERS_ORIGINS, Flag, Frame
from npuviz.isa.dtypes import Array
from npuviz.record.finding import Finding, make, span_of
from npuviz.record.steps import FlagSetting, Record
from npuviz.util.phrases import counted, listed

_MAX_MORE_SPANS = 6


def _capacity(record: Record, flag: Flag) -> int:
    """Give 0 for a flag that never loses a set."""
    target = record.launch.target
    return target.counter_capacity if flag.source == OTHER_CORES else target.flag_capacity or 0


def overflows(analysis: Analysis, advisor: Advisor) -> Iterator[Symptom]:
    """Report the sets that can find their flag full."""
    record, pairs, order = analysis.record, analysis.flag_pairs, analysis.order
    queue = pairs.core * len(pairs.flags) + pairs.flag
    checked = np.array([flag.event != INNER_EVENT for flag in pairs.flags], bool)[pairs.flag]
    capacity = np.array([_capacity(record, flag) for flag in pairs.flags], np.int64)[pairs.flag]
    older = np.arange(len(queue)) - capacity  # the set that must be taken before this one comes
    newer = np.flatnonzero(checked & (capacity > 0) & (older >= 0) & (queue[np.maximum(older, 0)] == queue))
    wait = pairs.wait[older[newer]]
    lane = analysis.programs.lane[wait]
    safe = (wait >= 0) & (order.before(wait, lane, pairs.setter[newer]) | _same_pipe(record, wait, pairs.setter[newer]))
    for place in np.flatnonzero(~safe & (wait >= 0) & np.isin(pairs.setter[newer], list(pairs.joint))).tolist():
        setters = np.array(pairs.joint[int(pairs.setter[newer[place]])])
        waits = np.full_like(setters, wait[place])
        safe[place] = order.before(waits, np.full_like(setters, lane[place]), setters).any()
    full = newer[~safe]

    groups = defaultdict(list)
    # A set too many keeps its flag full from then on, so there only the first overflow is a cause.
    has_surplus = np.isin(queue[full], queue[pairs.wait < 0])
    if record.cut_short or record.launch.language.sets_may_alternate:  # a stopped core never came to its last waits
        has_surplus &= ~np.isin(pairs.core[full], list(record.unfinished_cores))
    line = np.where(has_surplus, 0, analysis.programs.source[pairs.setter[full]])
    # Where the program has the wait between the two sets, only a slow receiver loses one. Much shipped code,
    # including what the vendor's own compiler generates, relies on that not happening.
    alternates = (capacity == 1) & (record.issued[pairs.wait[np.maximum(older, 0)]] < record.issued[pairs.setter])
    alternates[full[has_surplus]] = False
    if record.launch.language.sets_may_alternate:
        full, line = full[~alternates[full]], line[~alternates[full]]
    full, line = (values[np.argsort(alternates[full], kind="stable")] for values in (full, line))  # the worst first
    for pair in full[np.unique(queue[full] << 32 | line, return_index=True)[1]].tolist():
        groups[pairs.flags[pairs.flag[pair]][:2], record.instructions[pairs.setter[pair]].stack].append(pair)
    by_timing: list[Symptom] = []
    for group in sorted(groups.values(), key=lambda group: record.issued[pairs.setter[group[0]]]):
        pair = group[0]
        flag, waits, sets = pairs.flags[pairs.flag[pair]], pairs.wait[older[group]], pairs.setter[group]
        rows = int(pairs.setter[older[pair]]), int(sets[0]), int(waits[0])
        finding = _overflow(record, advisor, flag, rows, pairs.core[group].tolist())
        symptom = Symptom(finding, {pairs.flags[number] for number in pairs.flag[group].tolist()})
        if not alternates[group].all():
            yield symptom
        else:
            by_timing.append(symptom._replace(finding=replace(finding, severity="warning")))
    yield from by_timing


def with_one_warning(overflows: Sequence[Symptom], cures: Cures) -> Iterator[Symptom]:
    """Join the overflows that only a slow receiver would bring about, unless they go away with an error."""
    by_timing = []
    for symptom in overflows:
        if symptom.finding.severity == "warning" and all(map(cures.is_for_a_warning, cures.for_flags(symptom.flags))):
            by_timing.append(symptom)
        else:
            yield symptom
    if by_timing:
        flags = {flag for symptom in by_timing for flag in symptom.flags}
        yield Symptom(_one_warning([symptom.finding for symptom in by_timing]), flags)


def _one_warning(findings: Sequence[Finding]) -> Finding:
    first, others = findings[0], findings[1:]
    more = f" ({counted(len(others), 'more line')} like it)" if others else ""
    more_sets = tuple(other.evidence.spans[1] for other in others[:_MAX_MORE_SPANS])
    return replace(
        first,
        message=f"{first.message} unless the wait keeps up{more}",
        cores=tuple(sorted({core for finding in findings for core in finding.cores})),
        evidence=replace(first.evidence, spans=first.evidence.spans + more_sets),
    )


def _same_pipe(record: Record, waits: Array, sets: Array) -> Array:
    return np.asarray(
        (record.core[waits] == record.core[sets]) & (record.pipe[waits] == record.pipe[sets]) & (waits <= sets)
    )


def _overflow(record: Record, advisor: Advisor, flag: Flag, rows: tuple[int, int, int], cores: list[int]) -> Finding:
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
        if wait >= 0 and record.issued[wait] < record.issued[second]:
            advice = Advice(f"make {flag.source} wait for {flag.target} between the wait and the next set{NO_EDIT}")
        else:
            advice = Advice("remove one of the sets, put a wait between them, or give each an event of its own")
    spans = [
        span_of(record, first, f"{record.instructions[first].pipe} sets {flag}"),
        span_of(record, second, f"{setter.pipe} sets it again, and nothing orders that after {taker}"),
    ]
    return make(record, "flag-overflow", "error", message, advice.help, spans, cores, advice.edits)


def _carried(analysis: Analysis) -> Iterator[tuple[int, Flag, int, int]]:
    """Give the core, flag, set and wait where one of a wrapper's launches takes what an earlier one set."""
    record, pairs = analysis.record, analysis.flag_pairs
    is_carried = (pairs.wait >= 0) & (record.launch_number[pairs.setter] < record.launch_number[pairs.wait])
    for pair in np.flatnonzero(is_carried).tolist():
        flag, setter = pairs.flags[pairs.flag[pair]], int(pairs.setter[pair])
        if flag.event != INNER_EVENT and record.instructions[setter].origin in USERS_ORIGINS:
            yield int(pairs.core[pair]), flag, setter, int(pairs.wait[pair])


def carried_over(analysis: Analysis) -> Iterator[Symptom]:
    """Report each flag where it is first carried over. From then on, every wait takes the set before its own."""
    record = analysis.record
    firsts: dict[tuple[int, Flag], tuple[int, int]] = {}
    for core, flag, setter, wait in _carried(analysis):
        firsts.setdefault((core, flag), (setter, wait))
    groups = defaultdict(list)
    for (core, flag), (setter, wait) in firsts.items():
        groups[flag, record.instructions[setter].stack].append((core, setter, wait))
    for (flag, _), group in groups.items():
        _, setter, wait = group[0]
        earlier, later = record.launch_number[[setter, wait]].tolist()
        name, taker = flag_name(record.launch.target, flag), record.instructions[wait]
        message = f"launch {earlier} leaves {name} set, so {named(taker)} can pass before launch {later} sets it"
        help = f"wait for it before launch {earlier} ends{NO_EDIT}"
        spans = [
            span_of(record, setter, f"{record.instructions[setter].pipe} sets it, and no wait of that launch takes it"),
            span_of(record, wait, f"{taker.pipe} takes the flag that was left"),
        ]
        yield Symptom(make(record, "flag-leak", "error", message, help, spans, [item[0] for item in group]), {flag})


def leaks(analysis: Analysis, advisor: Advisor, lacking_waits: Mapping[Flag, Frame]) -> Iterator[Symptom]:
    """Report the flags that are still set on the cores that ran to their end."""
    record = analysis.record
    if record.cut_short:
        return
    stuck = record.unfinished_cores | set(record.core[record.steps :].tolist())
    carried = {(core, flag) for core, flag, _, _ in _carried(analysis)}
    left: dict[tuple[int, Flag], list[FlagSetting]] = defaultdict(list)
    for setting in record.untaken_sets:
        # A queue's flag is left set only by a misuse of the queue, which has a finding of its own.
        is_users = (
            setting.flag.event != INNER_EVENT and record.instructions[setting.setters[-1]].origin in USERS_ORIGINS
        )
        if is_users and setting.core not in stuck and (setting.core, setting.flag) not in carried:
            left[setting.core, setting.flag].append(setting)
    groups = defaultdict(list)
    for (_, flag), settings in left.items():
        groups[flag[:2], record.instructions[settings[-1].setters[-1]].stack].append(settings)
    for group in groups.values():
        own = sorted(
            (settings for settings in group if settings[0].core == group[0][0].core), key=lambda item: item[0].flag
        )
        flags, row = [settings[0].flag for settings in own], own[0][-1].setters[-1]
        chip, surplus = record.launch.target, max(map(len, own))
        names = [flag_name(chip, flag) for flag in flags]
        state = "still set" if chip.flag_capacity == 1 else "left over"
        message = f"{listed(names)} {'is' if len(flags) == 1 else 'are'} {state} when the kernel ends"
        core = own[0][0].core
        if race := lacking_waits.get(flags[0]):
            advice = Advice(f"fix the race at {advisor.line(race)} first; this comes from the same missing sync")
        elif advisor.own_advice:
            advice = advisor.own_advice.for_leak(advisor, core, flags[0])
        elif surplus == 1:
            advice = Advice(f"the next kernel would find it set, so wait for it before the end{NO_EDIT}")
        else:
            extra = counted(surplus, "more set")
            advice = Advice(f"there are {extra} than waits: give each set a wait, or remove the set")
        deed = f"{'sets' if chip.flag_capacity == 1 else 'gives'} {names[0]}"
        spans = [span_of(record, row, f"{record.instructions[row].pipe} {deed}, and no wait takes it")]
        spans += advice.spans or ()
        cores = (settings[0].core for settings in group)
        yield Symptom(make(record, "flag-leak", "warning", message, advice.help, spans, cores, advice.edits), flags)

"""What a run would gain without the costs that weigh most on it. Each gain is found by scheduling the run again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from npuviz.engine.rescheduling import Change, end_with
from npuviz.isa.base import INNER_EVENT, OTHER_CORES, Instruction
from npuviz.isa.dtypes import Array
from npuviz.query import critical, usage
from npuviz.query.spans import Spans
from npuviz.record.steps import Record
from npuviz.targets.costs import Costs

Obstacle: TypeAlias = Literal["pipe", "wait", "buffers", "bank conflicts", "blocks"]
_Place = tuple[str, int]
_WAITS_TRIED = 2
_TOLERANCE = 0.02  # of the time, within which the unchanged run must come out the same again


@dataclass(frozen=True)
class Gain:
    """The time that a kernel would save with one cost out of the way, and all else as it is."""

    obstacle: Obstacle
    name: str  # of the pipe, or of the flag or barrier; else empty
    file: str
    line: int  # that costs most; 0 if no line does
    cycles: int
    share: float  # of the kernel's own time, without the launch overhead


class _Trial(NamedTuple):
    obstacle: Obstacle
    name: str
    place: _Place
    change: Change
    costs: Costs | None = None


def gains(spans: Spans, path: Array) -> tuple[Gain, ...] | None:
    """Give the largest first. None if the run is unfinished, or its times do not follow from the costs that it has."""
    record = spans.record
    if not len(path) or record.cut_short or record.steps < len(record.instructions):
        return None
    own_cycles, end = record.time_at(record.steps) - record.first_time, end_with(record, _no_change)
    if end is None or abs(end - record.launch.target.costs.launch_cycles - own_cycles) > _TOLERANCE * own_cycles:
        return None
    found = []
    for trial in (*_pipe(spans, path), *_waits(spans, path), *_bank_conflicts(spans), *_blocks(spans, path)):
        if (sooner := end_with(record, trial.change, trial.costs)) is not None:
            found.append(Gain(trial.obstacle, trial.name, *trial.place, end - sooner, (end - sooner) / own_cycles))
    return tuple(sorted(found, key=lambda gain: -gain.cycles))


def _no_change(_: Instruction) -> dict[str, object]:
    return {}


def _place(record: Record, form: Instruction) -> _Place:
    return usage.working_frame(record, form)[:2]


def _by_form(record: Record, steps: Array, cycles: Array) -> dict[Instruction, float]:
    forms, index = record.rows.templates, record.rows.number
    totals = np.bincount(index[steps], cycles, len(forms)).tolist()
    return {form: total for form, total in zip(forms, totals, strict=True) if total}


def _ranked(record: Record, cycles: dict[Instruction, float]) -> list[_Place]:
    totals: dict[_Place, float] = defaultdict(float)
    for form, own in cycles.items():
        totals[_place(record, form)] += own
    return sorted(totals, key=totals.__getitem__, reverse=True)


def _pipe(spans: Spans, path: Array) -> Iterator[_Trial]:
    """Take away all the work of the pipe that has most of the critical path, on every kind of core that has it."""
    record, parts = spans.record, critical.parts(spans, path)
    issuer, pipes = record.launch.target.issue_pipe, record.pipe[path]
    cycles = {pipe: parts.work * (pipes == pipe) for pipe in dict.fromkeys([*pipes.tolist(), issuer])}
    cycles[issuer] = cycles[issuer] + parts.scalar
    pipe = max(cycles, key=lambda pipe: cycles[pipe].sum())

    def change(form: Instruction) -> dict[str, object]:
        fields: dict[str, object] = {"cycles": 1, "shared_bytes": 0} if form.pipe == pipe and form.works else {}
        return fields | ({"scalar_cycles": 0} if pipe == issuer and form.scalar_cycles else {})

    for place in _ranked(record, _by_form(record, path, cycles[pipe]))[:1]:
        yield _Trial("pipe", pipe, place, change)


def _may_go(record: Record, form: Instruction) -> bool:
    """Say whether a kernel could do without a wait. One that brings data forward to the next pipe has to stay."""
    if form.works or form.between_launches or form.replies:
        return False
    orders = [kind.pipes for kind in record.launch.target.kinds.values() if form.pipe in kind.pipes]
    later = {pipe for pipes in orders for pipe in pipes[pipes.index(form.pipe) + 1 :]}
    flags = [flag for flag in form.waits if flag.event != INNER_EVENT or flag.source == OTHER_CORES]
    return form.barrier == "core" or any(flag.source in (*later, OTHER_CORES) for flag in flags)


def _waits(spans: Spans, path: Array) -> Iterator[_Trial]:
    """Let the waits of one line pass at once, for the lines at which the critical path has blocked longest."""
    record = spans.record
    waits = [form for form in record.rows.templates if _may_go(record, form)]
    blocked = _by_form(record, path, spans.stall[path] * (spans.releaser[path] >= 0))
    blocked = {form: blocked[form] for form in waits if form in blocked}
    for place in _ranked(record, blocked)[:_WAITS_TRIED]:
        worst = max((form for form in blocked if _place(record, form) == place), key=blocked.__getitem__)
        chosen = [form for form in waits if _place(record, form) == place and _waited_for(form) == _waited_for(worst)]
        yield _Trial("wait", _waited_for(worst), place, _passing(chosen))
    # One buffer more ends a wait on every pipe that hands it back, though the path may show only one of them.
    returns = [form for form in waits if _is_for_a_buffer(record, form)]
    if len({_waited_for(form) for form in returns}) > 1:
        for place in _ranked(record, {form: blocked[form] for form in returns if form in blocked})[:1]:
            yield _Trial("buffers", "", place, _passing(returns))


def _is_for_a_buffer(record: Record, wait: Instruction) -> bool:
    return wait.pipe != record.launch.target.issue_pipe and all(flag.source != OTHER_CORES for flag in wait.waits)


def _waited_for(form: Instruction) -> str:
    if not form.waits:
        return "all pipes"
    flag = form.waits[0]
    return str(flag) if flag.source == OTHER_CORES else f"{flag.source}→{flag.target}"


def _passing(waits: Sequence[Instruction]) -> Change:
    """Other lines' waits for the same flags pass too, since they would take the sets that are left over."""
    chosen, flags = set(waits), {flag for form in waits for flag in form.waits}

    def change(form: Instruction) -> dict[str, object]:
        if flags.intersection(form.waits) and not form.replies:
            return {"waits": tuple(flag for flag in form.waits if flag not in flags)}
        return {"barrier": None} if form in chosen else {}

    return change


def _bank_conflicts(spans: Spans) -> Iterator[_Trial]:
    def change(form: Instruction) -> dict[str, object]:
        return {"cycles": max(1, form.cycles - form.conflict_cycles)} if form.conflict_cycles else {}

    record = spans.record
    lost = _by_form(record, np.arange(record.steps), spans.conflicts)
    for place in _ranked(record, lost)[:1]:
        yield _Trial("bank conflicts", "", place, change)


def _blocks(spans: Spans, path: Array) -> Iterator[_Trial]:
    if critical.parts(spans, path).next_block.any():
        yield _Trial("blocks", "", ("", 0), _no_change, replace(spans.record.launch.target.costs, next_block_us=0))
